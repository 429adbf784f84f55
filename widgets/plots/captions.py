"""Titles, legends and the figures in a heat map. They draw plain text, and never widen or cover a plot."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from pyqtgraph import GraphicsObject
from pyqtgraph.graphicsItems.ScatterPlotItem import Symbols
from PySide6.QtCore import QLineF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPen
from PySide6.QtWidgets import (
    QApplication,
    QGraphicsSceneResizeEvent,
    QGraphicsWidget,
    QStyleOptionGraphicsItem,
    QWidget,
)

from morphosort.engine.core.arrays import Array
from morphosort.widgets.common.theme import ink, paper

_SAMPLE_WIDTH, _WIDEST_NAME, _MOST_NAMES = 26, 170, 48
_MOST_BESIDE = 0.25
"""The share of a figure's width that a legend may take, if it would take less room below."""
_WRAPPED = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
_FEW_CELLS, _SMALLEST_TYPE = 36, 0.55
"""Up to so many cells show their zeros. Text that would shrink below this share of its size is left out."""


class Title(QGraphicsWidget):
    def __init__(self, text: str) -> None:
        super().__init__()
        self._text, self._metrics, self._is_whole = text, QFontMetricsF(self.font()), False
        self._fit()

    def paint(self, painter: QPainter, option: QStyleOptionGraphicsItem, widget: QWidget | None = None) -> None:
        painter.setPen(ink())
        painter.setFont(self.font())
        text = self._metrics.elidedText(self._text, Qt.TextElideMode.ElideMiddle, self.size().width())
        painter.drawText(self.rect(), _WRAPPED, self._text if self._is_whole else text)

    def set_exporting(self, exporting: bool) -> None:
        """Switch to or from the look of a saved figure, where the title wraps and is not shortened."""
        self._is_whole = exporting
        self._fit()

    def resizeEvent(self, event: QGraphicsSceneResizeEvent) -> None:
        self._fit()

    def _fit(self) -> None:
        room = QRectF(0, 0, self.size().width(), 0)
        height = self._metrics.boundingRect(room, _WRAPPED, self._text if self._is_whole else "x").height() + 2
        self.setMinimumHeight(height)
        self.setMaximumHeight(height)


class LegendEntry(NamedTuple):
    colour: QColor
    symbol: str = ""
    line: Qt.PenStyle = Qt.PenStyle.NoPen
    hollow: bool = False


class Legend(QGraphicsWidget):
    def __init__(self) -> None:
        super().__init__()
        self._keys: dict[str, LegendEntry] = {}
        self._shown: list[tuple[str, LegendEntry]] = []
        self._metrics, self._column, self._rows = QFontMetricsF(self.font()), 0.0, 1
        self._pitch, self.is_below = self._metrics.height() + 3, False

    def clear(self) -> None:
        self._keys, self._shown = {}, []
        self.update()

    def add(self, name: str, key: LegendEntry) -> None:
        self._keys.setdefault(name, key)

    def arrange(self, figure: QSizeF, *, shown: bool, full_names: bool) -> None:
        """Take the room for the entries, beside or below a figure of this size. `full_names` leaves nothing out."""
        self._shown = list(self._keys.items())[: None if full_names else _MOST_NAMES] if shown else []
        widest = max((self._metrics.horizontalAdvance(name) + 6 for name, _ in self._shown), default=0)
        self._column, count = (widest if full_names else min(widest, _WIDEST_NAME)) + _SAMPLE_WIDTH, len(self._shown)
        width, height = max(figure.width() - 12, self._column), max(figure.height() - 12, self._pitch)
        columns, rows = math.ceil(count / (height // self._pitch)), math.ceil(count / (width // self._column))
        # The share of the figure that each place would take.
        beside, below = columns * self._column / width, rows * self._pitch / height
        self.is_below = beside > _MOST_BESIDE and below < (0.6 if full_names else beside)  # A saved one can grow.
        self._rows = max(rows if self.is_below else math.ceil(count / (columns or 1)), 1)
        # A side of -1 is left to the layout.
        size = QSizeF(-1, rows * self._pitch) if self.is_below else QSizeF(columns * self._column, -1)
        self.setMinimumSize(size)
        self.setMaximumSize(size)
        self.update()

    def paint(self, painter: QPainter, option: QStyleOptionGraphicsItem, widget: QWidget | None = None) -> None:
        pitch = self._pitch
        painter.setFont(self.font())
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for position, (name, key) in enumerate(self._shown):
            column, row = divmod(position, self._rows)
            painter.save()
            painter.translate(column * self._column + _SAMPLE_WIDTH / 2, (row + 0.5) * pitch)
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


class CellTexts(GraphicsObject):  # type: ignore[misc]
    """What is written in a heat map's cells, in as large a type as fits. Among many cells, zeros are left out."""

    def __init__(self, texts: Mapping[tuple[int, ...], str], strong: Array) -> None:
        super().__init__()
        self.texts = {at: text for at, text in texts.items() if text != "0" or len(texts) <= _FEW_CELLS}
        self._strong = strong

    def boundingRect(self) -> QRectF:
        return QRectF(-0.5, -0.5, *self._strong.shape[::-1])

    def paint(self, painter: QPainter, *_: object) -> None:
        placing, font = painter.transform(), QApplication.font()
        cell, metrics = placing.mapRect(QRectF(0, 0, 1, 1)), QFontMetricsF(font)
        widest = max(map(metrics.horizontalAdvance, self.texts.values()), default=1)
        scale = min(1, 0.92 * cell.width() / max(widest, 1), 1.1 * cell.height() / metrics.height())
        if scale < _SMALLEST_TYPE:
            return
        font.setPointSizeF(font.pointSizeF() * scale)
        painter.resetTransform()
        painter.setFont(font)
        for (row, column), text in self.texts.items():
            painter.setPen(paper() if self._strong[row, column] else ink())
            space = placing.mapRect(QRectF(column - 1, row - 1, 2, 2))
            painter.drawText(space, Qt.AlignmentFlag.AlignCenter, text)
