"""Titles and legends for plots. They draw plain text, and never widen or cover a plot."""

from typing import NamedTuple

from pyqtgraph.graphicsItems.ScatterPlotItem import Symbols
from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPen
from PySide6.QtWidgets import QGraphicsWidget, QStyleOptionGraphicsItem, QWidget

from morphosort.widgets.common.theme import ink

_SAMPLE_WIDTH, _WIDEST_NAME, _ROWS = 26, 170, 12


class Title(QGraphicsWidget):
    def __init__(self, text: str) -> None:
        super().__init__()
        self._text, self._metrics = text, QFontMetricsF(self.font())
        self.setMinimumHeight(self._metrics.height() + 2)
        self.setMaximumHeight(self._metrics.height() + 2)

    def paint(self, painter: QPainter, option: QStyleOptionGraphicsItem, widget: QWidget | None = None) -> None:
        painter.setPen(ink())
        painter.setFont(self.font())
        text = self._metrics.elidedText(self._text, Qt.TextElideMode.ElideMiddle, self.size().width())
        painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, text)


class Key(NamedTuple):
    colour: QColor
    symbol: str = ""
    line: Qt.PenStyle = Qt.PenStyle.NoPen
    hollow: bool = False


class Legend(QGraphicsWidget):
    def __init__(self) -> None:
        super().__init__()
        self._keys: dict[str, Key] = {}
        self._metrics, self._column = QFontMetricsF(self.font()), 0.0

    def add(self, name: str, key: Key) -> None:
        self._keys.setdefault(name, key)
        width = min(self._metrics.horizontalAdvance(name) + 4, _WIDEST_NAME) + _SAMPLE_WIDTH
        self._column = max(self._column, width)
        total = self._column * min(4, (len(self._keys) - 1) // _ROWS + 1)
        self.setMinimumWidth(total)
        self.setMaximumWidth(total)

    def paint(self, painter: QPainter, option: QStyleOptionGraphicsItem, widget: QWidget | None = None) -> None:
        pitch = min(self._metrics.height() + 3, self.size().height() / min(len(self._keys), _ROWS))
        painter.setFont(self.font())
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for position, (name, key) in enumerate(list(self._keys.items())[: 4 * _ROWS]):
            painter.save()
            painter.translate(position // _ROWS * self._column + _SAMPLE_WIDTH / 2, (position % _ROWS + 0.5) * pitch)
            painter.setPen(ink())
            space = QRectF(_SAMPLE_WIDTH / 2, -pitch, self._column - _SAMPLE_WIDTH, 2 * pitch)
            text = self._metrics.elidedText(name, Qt.TextElideMode.ElideMiddle, space.width())
            painter.drawText(space, Qt.AlignmentFlag.AlignVCenter, text)
            painter.setPen(QPen(key.colour, 2, key.line))
            painter.drawLine(QLineF(-9, 0, 9, 0))
            if key.symbol:
                painter.scale(9, 9)
                painter.setPen(QPen(key.colour, 0.15) if key.hollow else QPen(Qt.PenStyle.NoPen))
                painter.setBrush(Qt.GlobalColor.transparent if key.hollow else key.colour)
                painter.drawPath(Symbols[key.symbol])
            painter.restore()
