"""An axis that can carry names in place of numbers, however many or long they are."""

from collections.abc import Sequence
from html import escape
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QFontMetricsF, QPainter

from morphosort.widgets.common.theme import colour, ink, on_white

_LONGEST_BESIDE, _LONGEST_UPRIGHT, _NARROWEST_LEVEL, _GAP = 140, 84, 56, 5
"""Pixels: the most for a name at the left and for an upright one, the least for a level one, and the gap."""
_FEW = 8
"""More names than this lose the first words that all share."""


class Axis(pg.AxisItem):  # type: ignore[misc]
    """An axis with names for ticks. Those that do not fit stand upright, and are thinned if they still collide."""

    _names: Sequence[str] = ()
    _upright, _room, _exporting = False, 0.0, False

    def show_names(self, names: Sequence[str]) -> None:
        """Label the positions 0, 1, 2… with these names."""
        while len(names) > _FEW and all(name.startswith(f"{names[0].partition(' ')[0]} ") for name in names):
            names = [name.partition(" ")[2] for name in names]  # "Heart frame 3" becomes "3".
        self._names, self._metrics = names, QFontMetricsF(self.font())
        self._widest = max(map(self._metrics.horizontalAdvance, names[:1000]), default=0) + 2
        self.setTicks([[]])
        self._make_room()

    def set_exporting(self, exporting: bool) -> None:
        """Switch to or from the look of a saved figure, with full names and a dark title."""
        self._exporting, self.picture = exporting, None
        self.setTickDensity(0.6 if exporting else 1)
        if self.labelText:
            self.setLabel(self.labelText, color=(on_white(ink()) if exporting else ink()).name())
        if self._names:
            self._make_room()

    def paint(self, painter: QPainter, *arguments: Any) -> None:
        if not self._exporting:
            super().paint(painter, *arguments)
        elif specs := self.generateDrawSpecs(painter):  # Not from a recording, so that the painter can change pens.
            self.drawPicture(painter, *specs)

    def linkedViewChanged(self, view: Any, *arguments: Any) -> None:
        """Fit the names again. pyqtgraph calls this when the view is resized, too."""
        super().linkedViewChanged(view, *arguments)
        if self._names:
            self._make_room()

    def _make_room(self) -> None:
        """Size the axis for its names, and decide whether those along the bottom stand upright."""
        title = self.label.boundingRect().height() * 0.8 * self.label.isVisible()
        if self.orientation == "left":
            self._room = self._widest if self._exporting else min(self._widest, _LONGEST_BESIDE)
            self.setWidth(self._room + title + 2 * _GAP)
        else:
            pitch = self.linkedView().width() / max(len(self._names), 1) - _GAP
            self._upright = pitch < (self._widest if self._exporting else min(self._widest, _NARROWEST_LEVEL))
            longest = self._widest if self._exporting else min(self._widest, _LONGEST_UPRIGHT)
            self._room = longest if self._upright else pitch
            self.setHeight((self._room if self._upright else self._metrics.height()) + title + _GAP)

    def drawPicture(self, painter: QPainter, *specs: Any) -> None:
        super().drawPicture(painter, *specs)
        if not self._names:
            return
        view, line, beside = self.linkedView(), self._metrics.height(), self.orientation == "left"
        first, second = (self.mapFromScene(view.mapViewToScene(QPointF(each, each))) for each in (0, 1))
        start, pitch = (first.y(), (second - first).y()) if beside else (first.x(), (second - first).x())
        length = self.size().height() if beside else self.size().width()
        painter.setPen(self.textPen())
        painter.setFont(self.font())
        # Skip names where they are closer than three quarters of a line.
        for number in range(0, len(self._names), 1 + int(0.75 * line / max(abs(pitch), 1e-3))):
            if not 0 <= (place := start + number * pitch) <= length:
                continue
            text = self._metrics.elidedText(self._names[number], Qt.TextElideMode.ElideMiddle, self._room)
            painter.save()
            painter.translate(QPointF(self.size().width(), place) if beside else QPointF(place, 0))
            if beside or self._upright:
                painter.rotate(0 if beside else -90)
                painter.drawText(
                    QRectF(-self._room - _GAP, -line / 2, self._room, line), Qt.AlignmentFlag.AlignRight, text
                )
            else:
                painter.drawText(QRectF(-self._room / 2, 3, self._room, line), Qt.AlignmentFlag.AlignHCenter, text)
            painter.restore()


def add_colour_bar(layout: Any, title: str, colours: Any, low: float, high: float) -> Any:
    """Add a colour bar to the right of the plot in a panel's layout, and return its image item."""
    high = high if high > low else low + 1
    box = pg.ViewBox(enableMenu=False, enableMouse=False, border=colour("line"))
    box.setFixedWidth(14)
    ramp = pg.ImageItem(np.linspace(0, 1, 256)[:, None], levels=(0, 1), axisOrder="row-major")
    ramp.setColorMap(colours)
    ramp.setRect(QRectF(0, low, 1, high - low))
    box.addItem(ramp)
    box.setRange(xRange=(0, 1), yRange=(low, high), padding=0)
    axis = Axis("right", colour("faint"), colour("ink"), linkView=box)
    axis.enableAutoSIPrefix(False)
    axis.setStyle(maxTickLevel=1, hideOverlappingLabels=False)
    axis.setLabel(escape(title), color=colour("ink").name())
    layout.addItem(box, 1, 2)
    layout.addItem(axis, 1, 3)
    layout.layout.setColumnSpacing(1, 10)
    return ramp
