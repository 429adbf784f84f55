"""Messages in the status bar, worst first. They never move the panels."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFrame, QLabel, QPlainTextEdit, QSizePolicy, QWidget

from morphosort.engine.core.problems import Problem, abbreviated_list, count_of, without_flags
from morphosort.widgets.common.controls import Placeholder, button, column, icon_tool, named, row, tool
from morphosort.widgets.common.icons import icon

_MOST = 8
Remedies = Mapping[str, Callable[[], object]]


class Level(IntEnum):
    GOOD = 0
    WARNING = 1
    ERROR = 2


_USUAL_LEVELS = dict.fromkeys(("saved", "added", "about"), Level.GOOD) | dict.fromkeys(
    ("error", "unexpected", "export", "saving"), Level.ERROR
)
_ICONS = {
    Level.GOOD: ("check-circle", "done"),
    Level.WARNING: ("alert", "warning"),
    Level.ERROR: ("alert-circle", "danger"),
}


def problem_text(problems: Sequence[Problem]) -> str:
    lines = (
        each.message + (f"\n      {abbreviated_list(each.specimens, 200)}" if each.specimens else "")
        for each in problems[:2000]
    )
    return "\n".join(lines)


def read_only_text(name: str, text: str = "") -> QPlainTextEdit:
    widget = named(QPlainTextEdit(text), name)
    widget.setReadOnly(True)
    return widget


def show_text(parent: QWidget, title: str, text: str) -> None:
    dialog = QDialog(parent)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setWindowTitle(title)
    buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
    buttons.rejected.connect(dialog.reject)
    dialog.setLayout(column(read_only_text(title, text), buttons, margin=8))
    dialog.resize(760, 420)
    dialog.open()


@dataclass(frozen=True)
class _Notice:
    text: str
    level: Level
    remedies: Remedies
    lasting: bool
    holds: Callable[[], bool]


class _Message(QLabel):
    """A notice's text, cut to two lines, with the whole in its tooltip."""

    cut = Signal(bool)

    def __init__(self, text: str) -> None:
        super().__init__()
        self._whole = " ".join(text.split())
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setWordWrap(True)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        named(self, "Notice", text)

    def resizeEvent(self, event: QResizeEvent) -> None:
        text = self.fontMetrics().elidedText(self._whole, Qt.TextElideMode.ElideRight, max(2 * self.width() - 110, 60))
        self.setText(text)
        self.cut.emit(text != self._whole)


class Notices(QWidget):
    """Shows one notice at a time: the worst, and among equals the newest. A button leads through the others."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setFixedHeight(2 * self.fontMetrics().lineSpacing() + 8)
        self._slot = Placeholder()
        self.setLayout(column(self._slot))
        self._posted: dict[str, _Notice] = {}

    @property
    def _ranked(self) -> list[str]:
        return sorted(self._posted, key=lambda key: self._posted[key].level)[::-1]

    @property
    def texts(self) -> list[str]:
        return [self._posted[key].text for key in self._ranked]

    def post(
        self,
        key: str,
        text: str,
        remedies: Remedies | None = None,
        *,
        lasting: bool = False,
        level: Level | None = None,
        while_: Callable[[], bool] = lambda: True,
    ) -> None:
        """Show a notice, replacing any with the same key.

        It leaves once `while_` is false, and a lasting one has no Dismiss.
        """
        text = without_flags(text)
        if key in self._posted and self._posted[key].text == text and lasting:
            return
        self._posted.pop(key, None)
        passing = [each for each in self._ranked if not self._posted[each].lasting]
        if len(passing) >= _MOST:
            del self._posted[passing[-1]]
        level = _USUAL_LEVELS.get(key, Level.WARNING) if level is None else level
        self._posted[key] = _Notice(text, level, remedies or {}, lasting, while_)
        # Good news answers what the user has just done, so it is seen even if something worse is waiting.
        self._show(self._ranked.index(key) if level is Level.GOOD else 0)

    def post_problems(self, key: str, problems: Sequence[Problem], lead: str = "", **options: Any) -> None:
        if problems:
            named = f"({abbreviated_list(problems[0].specimens, 1)})" if problems[0].specimens else ""
            more = f"{count_of(len(problems) - 1, 'more notice')} under Details." if problems[1:] else ""
            text = " ".join(filter(None, (lead, problems[0].message, named, more)))
            details = {"Details…": lambda: show_text(self.window(), "Details", problem_text(problems))}
            self.post(key, text, details if len(problems) > 1 or problems[0].specimens else None, **options)

    def withdraw(self, *keys: str) -> None:
        if gone := self._posted.keys() & keys:
            self._posted = {key: notice for key, notice in self._posted.items() if key not in gone}
            self._show()

    def review(self) -> None:
        """Withdraw the notices whose cause has gone."""
        self.withdraw(*(key for key, notice in self._posted.items() if not notice.holds()))

    def move_on(self) -> None:
        """Withdraw the error and the good news that answered the user's last action."""
        self.withdraw("error", *(key for key, notice in self._posted.items() if notice.level is Level.GOOD))

    def clear(self, but: Sequence[str] = ()) -> None:
        self.withdraw(*self._posted.keys() - set(but))

    def _show(self, position: int = 0) -> None:
        self._slot.put(self._frame(position) if self._posted else None)
        self.changed.emit()

    def _frame(self, position: int) -> QFrame:
        key, count = self._ranked[position], len(self._posted)
        notice, frame, sign = self._posted[key], QFrame(), QLabel()
        frame.setObjectName("notice")
        frame.setProperty("level", notice.level.name)
        sign.setPixmap(icon(*_ICONS[notice.level]).pixmap(20))
        message = _Message(notice.text)
        whole = button("Read all…", "Show the whole message", lambda: show_text(self.window(), "Notice", notice.text))
        whole.hide()
        message.cut.connect(lambda cut: whole.show() if cut else None)
        buttons: list[QWidget] = [whole, *(button(title, "", remedy) for title, remedy in notice.remedies.items())]
        if count > 1:
            following = tool(f"{position + 1} of {count}  ›", "", lambda: self._show((position + 1) % count))
            following.setAutoRaise(True)
            buttons.append(named(following, "Next notice", "Show the next notice"))
        if not notice.lasting:
            buttons.append(icon_tool("Dismiss", "close", "Hide this message", lambda: self.withdraw(key)))
        layout = row(sign, message, *buttons, grow=message)
        layout.setContentsMargins(8, 0, 4, 0)
        layout.setSpacing(6)
        frame.setLayout(layout)
        return frame
