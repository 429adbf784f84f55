"""A button for each class. A click, its key, or dropping specimens on it gives them that class."""

from collections.abc import Collection, Mapping
from functools import partial

from PySide6.QtCore import QRect, QSize, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QPushButton, QSizePolicy, QWidget

from morphosort.widgets.common import controls as ui
from morphosort.widgets.common.class_styles import CLASS_KEYS, ClassStyles
from morphosort.widgets.common.icons import icon
from morphosort.widgets.common.theme import colour
from morphosort.widgets.specimens.dragging import TAKES_SPECIMENS

_SIDE, _MANY = 18, 8
_MIDDLE = Qt.AlignmentFlag.AlignVCenter


class _ClassButton(QPushButton):
    def __init__(self, name: str, key: str, *, compact: bool) -> None:
        super().__init__()
        self._name, self._key, self.count = name, key, ""
        self.sign, self._padding = icon("plus"), 5 if compact else 14
        self.setProperty("look", "row")
        self.setProperty(TAKES_SPECIMENS, True)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def text(self) -> str:
        return self._name

    def sizeHint(self) -> QSize:
        return QSize(120, self.fontMetrics().height() + self._padding)

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        cap, metrics = QRect(6, (self.height() - _SIDE) // 2, _SIDE, _SIDE), self.fontMetrics()
        rest = self.rect().adjusted(2 * _SIDE + 16, 0, -8, 0)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setOpacity(1 if self.isEnabled() else 0.5)
            painter.setPen(colour("quiet"))
            if self._key:
                painter.drawText(cap, Qt.AlignmentFlag.AlignCenter, self._key)
                painter.drawRoundedRect(cap, 4, 4)
            self.sign.paint(painter, cap.translated(_SIDE + 5, 0))
            painter.drawText(rest, _MIDDLE | Qt.AlignmentFlag.AlignRight, self.count)
            painter.setPen(colour("ink"))
            room = rest.width() - metrics.horizontalAdvance(self.count) - 8
            painter.drawText(rest, _MIDDLE, metrics.elidedText(self._name, Qt.TextElideMode.ElideRight, room))


class ClassButtons(QWidget):
    chosen = Signal(str)
    new_wanted = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._slot = ui.Placeholder()
        self._marks: ClassStyles | None = None
        self.buttons: dict[str, _ClassButton] = {}
        self.setLayout(ui.column(self._slot))

    def show_classes(self, marks: ClassStyles, given: Mapping[str, int], accepted: Mapping[str, int]) -> None:
        if marks != self._marks:
            self._marks = marks
            compact = len(marks.classes) > _MANY
            self.buttons = {name: _ClassButton(name, marks.key(name), compact=compact) for name in marks.classes}
            for name, button in self.buttons.items():
                button.sign = marks.icon(name)
                button.clicked.connect(partial(self._choose, name))
            new = _ClassButton("New class…", CLASS_KEYS[len(marks.classes) :][:1], compact=compact)
            ui.named(new, "New class…", "Name a class, and give it to the selected specimens")
            new.clicked.connect(self.new_wanted)
            buttons = ui.column(*self.buttons.values(), new)
            buttons.setSpacing(1 if compact else 4)
            self._slot.put(ui.container(buttons))
        for name, button in self.buttons.items():
            own, more = given.get(name, 0), accepted.get(name, 0)
            button.count = f"{own:,} + {more:,}" if more else f"{own:,}"
            told = f"{own:,} have it" + (f", and {more:,} as an accepted suggestion." if more else ".")
            ui.named(button, name, f"Give the selected specimens the class “{name}”, or drag them here. {told}")
            button.update()

    def show_held(self, names: Collection[str]) -> None:
        """Mark the classes that the selection has."""
        for name, button in self.buttons.items():
            ui.restyle(button, held=name in names)

    def _choose(self, name: str, *_: object) -> None:
        self.chosen.emit(name)
