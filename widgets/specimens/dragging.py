"""Dragging the selection onto a button, which presses it."""

from PySide6.QtCore import QPoint, QRect, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPixmap
from PySide6.QtWidgets import QAbstractButton, QApplication, QWidget
from shiboken6 import isValid

from morphosort.widgets.common.theme import colour

TAKES_SPECIMENS = "takes_specimens"
"""The property that marks such a button."""
_SIDE, _BESIDE_POINTER = 56, QPoint(12, 12)


class DragPreview(QWidget):
    """The thumbnail that follows the pointer in a drag. QDrag would offer the specimens to other programs."""

    def __init__(self, source: QWidget, picture: QPixmap | None, count: int) -> None:
        super().__init__(source.window())
        self._picture, self._count = picture, count
        self._target: QAbstractButton | None = None
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.resize(_SIDE, _SIDE + 18)

    def follow(self, pointer: QPoint) -> None:
        self.move(self.window().mapFromGlobal(pointer) + _BESIDE_POINTER)
        self.show()
        under = QApplication.widgetAt(pointer)
        if self._target and isValid(self._target):
            self._target.setDown(False)
        self._target = under if isinstance(under, QAbstractButton) and under.property(TAKES_SPECIMENS) else None
        if self._target:
            self._target.setDown(True)

    def drop_at(self, pointer: QPoint) -> None:
        self.follow(pointer)
        self.hide()
        self.deleteLater()
        if self._target:
            self._target.click()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), colour("accent"))
            if self._picture:
                painter.drawPixmap(QRect(2, 2, _SIDE - 4, _SIDE - 4), self._picture)
            painter.setPen(colour("on_accent"))
            painter.drawText(QRect(0, _SIDE - 2, _SIDE, 20), Qt.AlignmentFlag.AlignCenter, f"{self._count:,}")
