"""Messages that stay until they are dismissed, above the panels."""

from collections.abc import Callable, Mapping, Sequence

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFrame, QPlainTextEdit, QSizePolicy, QWidget

from morphosort.engine.core.problems import Problem
from morphosort.widgets.common.controls import button, column, label, named, row, tool

_MOST = 3
_LONGEST = 330
_GOOD_NEWS = ("saved", "added", "about")


def problem_text(problems: Sequence[Problem]) -> str:
    def names(problem: Problem) -> str:
        more = len(problem.specimens) - 200
        return ", ".join(problem.specimens[:200]) + (f" and {more:,} more" if more > 0 else "")

    return "\n".join(each.message + (f"\n      {names(each)}" if each.specimens else "") for each in problems[:2000])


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


class Notices(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self._layout = column(margin=1)
        self.setLayout(self._layout)
        self._shown: dict[str, tuple[QFrame, str, bool]] = {}

    def sizeHint(self) -> QSize:
        # A toolbar does not ask for height by width, and would allow for text wrapped far too narrowly.
        width = self.window().width() - 16
        return QSize(200, self._layout.heightForWidth(width))

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    @property
    def texts(self) -> list[str]:
        return [text for _, text, _ in self._shown.values()]

    def post(
        self, key: str, text: str, remedies: Mapping[str, Callable[[], object]] | None = None, *, lasting: bool = False
    ) -> None:
        """Replaces any notice with the same key. A lasting one goes only when it is withdrawn."""
        if key in self._shown and self._shown[key][1] == text and lasting:
            return
        self.withdraw(key)
        passing = [each for each, (_, _, stays) in self._shown.items() if not stays]
        if len(passing) >= _MOST:
            self.withdraw(passing[0])
        remedies = dict(remedies or {})
        if len(text) > _LONGEST:
            remedies.setdefault("Details…", lambda: show_text(self.window(), "Details", text))
        frame = QFrame()
        frame.setObjectName("notice")
        frame.setProperty("good", key in _GOOD_NEWS)
        message = label(text if len(text) <= _LONGEST else f"{text[:_LONGEST]}…")
        buttons = [button(title, "", remedy) for title, remedy in remedies.items()]
        dismiss = [] if lasting else [tool("Dismiss", "Hide this message", lambda: self.withdraw(key))]
        frame.setLayout(row(message, *buttons, *dismiss, grow=message, margin=3))
        self._layout.addWidget(frame)
        frame.show()
        self._shown[key] = frame, text, lasting
        self._tell()

    def post_problems(self, key: str, problems: Sequence[Problem], lead: str = "") -> None:
        if problems:
            text = f"{lead} {problems[0].message}".strip() + (
                f" (and {len(problems) - 1:,} more)" if len(problems) > 1 else ""
            )
            details = {"Details…": lambda: show_text(self.window(), "Details", problem_text(problems))}
            self.post(key, text, details if len(problems) > 1 or problems[0].specimens else None)

    def withdraw(self, key: str) -> None:
        if key in self._shown:
            frame = self._shown.pop(key)[0]
            frame.hide()
            frame.deleteLater()
            self._tell()

    def clear(self) -> None:
        for key in list(self._shown):
            self.withdraw(key)

    def _tell(self) -> None:
        self.changed.emit()
        self.updateGeometry()
