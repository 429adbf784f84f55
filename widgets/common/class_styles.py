"""Each class's colour and symbol, and thumbnails of specimens."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from pyqtgraph.graphicsItems.ScatterPlotItem import Symbols
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPen, QPixmap

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.blocks import colour_of
from morphosort.engine.project.types import Links
from morphosort.widgets.common.painting import image_of

_SYMBOLS = ("o", "s", "d", "star", "t", "p", "+", "t2", "h", "t3")
"""A triangle that points up is left out, as it would look like a warning."""
THUMBNAIL = 96
CLASS_KEYS = "123456789ABDEFGIJKMOQRVWYZ"
"""The key of each class, in order. The missing letters have other uses."""


@dataclass(frozen=True)
class ClassStyles:
    classes: Sequence[str] = ()

    def colour(self, name: str) -> str:
        return colour_of(name, self.classes)

    def symbol(self, name: str) -> str:
        return _SYMBOLS[self.classes.index(name) % len(_SYMBOLS)] if name in self.classes else "o"

    def key(self, name: str) -> str:
        """Return the key that gives this class; '' if there are too many classes."""
        return CLASS_KEYS[self.classes.index(name) :][:1]

    def icon(self, name: str) -> QIcon:
        return _icon(self.colour(name), self.symbol(name)) if name in self.classes else QIcon()


@lru_cache(maxsize=64)
def _icon(colour: str, symbol: str) -> QIcon:
    pixmap = QPixmap(32, 32)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.translate(16, 16)
        painter.scale(22, 22)
        painter.strokePath(Symbols[symbol], QPen(QColor("white"), 0.16))  # To stand out on a selected row.
        painter.fillPath(Symbols[symbol], QColor(colour))
    icon = QIcon(pixmap)
    icon.addPixmap(pixmap, QIcon.Mode.Selected)
    return icon


def thumbnail(preview: Array, links: Links = ()) -> QPixmap:
    """Draw a thumbnail of a grey or RGB picture of bytes, or of (k, 2) landmarks with y up."""
    if preview.dtype == np.uint8:
        return QPixmap.fromImage(image_of(preview))
    pixmap = QPixmap(2 * THUMBNAIL, 2 * THUMBNAIL)
    pixmap.setDevicePixelRatio(2)
    pixmap.fill(QColor("#14181c"))
    present = np.flatnonzero(~np.isnan(preview).any(axis=1))
    if present.size:
        low, high = preview[present].min(axis=0), preview[present].max(axis=0)
        placed = (preview - (low + high) / 2) * (1, -1) * (0.84 * THUMBNAIL / max((high - low).max(), 1e-300))
        points = {int(each): QPointF(*(placed[each] + THUMBNAIL / 2)) for each in present}
        with QPainter(pixmap) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(QColor("#9aa7b3"), 1))
            for first, second in links:
                if first in points and second in points:
                    painter.drawLine(points[first], points[second])
            painter.setPen(QPen(QColor("white"), 3, Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap))
            painter.drawPoints(list(points.values()))
    return pixmap
