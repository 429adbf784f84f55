"""Each specimen's outline in its class's colour, with its tag beside it."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF

from morphosort.engine.core.arrays import Array
from morphosort.engine.segment.layout import Layout, Place, outlines, places
from morphosort.engine.segment.outlines.tracing import Tag, Tracing, slice_of, traced
from morphosort.widgets.plots.canvas import BACKGROUND
from morphosort.widgets.plots.pane import Viewport

OUTLINE_COLOUR, _DOUBT_COLOUR, _LEFT_OUT_COLOUR = "#2ee6d6", "#ff9500", (255, 255, 255, 150)
_RING, _MOST_MOVED = 11, 120
_SMALLEST_TAG, _LARGEST_TAG = 11, 18
"""Heights on the screen."""


@dataclass(frozen=True)
class OutlineMarks:
    """How to draw a tray's outlines, by their places."""

    colours: Mapping[int, str] = field(default_factory=dict)
    """For those that have a class."""
    chosen: Collection[int] = ()
    doubtful: Collection[int] = ()
    possible: Sequence[tuple[float, ...]] = ()
    """Points on objects that have no outline, and may be specimens."""


def tag_texts(places: Sequence[Place]) -> dict[int, str]:
    return {place.number: f"{place.number}{' cut' * place.cut_off}" for place in places}


def polygon_of(points: Array) -> QPolygonF:
    polygon: QPolygonF = pg.functions.create_qpolygonf(len(points))
    pg.functions.ndarray_from_qpolygonf(polygon)[:] = points
    return polygon


class Outlines:
    """The traced outlines of one tray or scan. Making them is slow, so do it in a job."""

    def __init__(self, layout: Layout, left_out: Layout | None = None) -> None:
        self.layout, self.places, self._cell = layout, places(layout), float(layout.cell.max())
        self._texts, is_flat = tag_texts(self.places), len(layout.shape) == 2
        # Each slice of a scan has a tracing of its own.
        self._kept: dict[tuple[int, float | None], Tracing] = (
            {(0, None): traced(layout, self._texts)} if is_flat else {}
        )
        self._left_out = outlines(left_out) if left_out and is_flat else []

    def tracing(self, viewport: Viewport) -> Tracing:
        key = viewport.across, viewport.depth
        if key not in self._kept:
            assert viewport.depth is not None
            self._kept = {other: each for other, each in self._kept.items() if other[0] != viewport.across}
            self._kept[key] = traced(slice_of(self.layout, viewport.across, viewport.depth), self._texts)
        return self._kept[key]

    def _on_screen(self, line: Array, viewport: Viewport) -> QPolygonF:
        """Return a closed line with points about two screen pixels apart. Qt is slow to draw a thick line with more."""
        step = np.clip(int(2.4 / abs(self._cell * viewport.to_screen.m11())), 1, len(line) // 8 or 1)
        return viewport.to_screen.map(polygon_of(np.concatenate([line[::step], line[-1:]])))

    def draw(self, painter: QPainter, viewport: Viewport, marks: OutlineMarks) -> None:
        """Draw the outlines and the rings round possible specimens, dark-edged so that they show on any picture."""
        for line in self._left_out:
            _stroke(painter, self._on_screen(line, viewport), _LEFT_OUT_COLOUR, 1, Qt.PenStyle.DotLine)
        for number, line in sorted(self.tracing(viewport).lines.items(), key=lambda each: each[0] in marks.chosen):
            polygon = self._on_screen(line, viewport)
            if (bounds := polygon.boundingRect()).intersects(viewport.area):
                width = min(max(bounds.width() / 30, 1.5), 2) + (number in marks.doubtful)
                if number in marks.chosen:
                    _stroke(painter, polygon, "white", width + 3)
                colour = _DOUBT_COLOUR if number in marks.doubtful else marks.colours.get(number, OUTLINE_COLOUR)
                _stroke(painter, polygon, colour, width, edged=number not in marks.chosen)
        for point in marks.possible:  # In a scan, the rings show on every slice.
            centre = point if len(point) == 2 else np.delete(point, 2 - viewport.across).tolist()
            for pen in (
                pg.mkPen(BACKGROUND, width=3.5),
                pg.mkPen(_DOUBT_COLOUR, width=1.5, style=Qt.PenStyle.DashLine),
            ):
                painter.setPen(pen)
                painter.drawEllipse(viewport.to_screen.map(QPointF(*centre)), _RING, _RING)

    def tag_areas(self, viewport: Viewport, chosen: Collection[int] = ()) -> dict[int, QRectF]:
        """Return where each number is drawn on the screen.

        One that would be too small to read is enlarged, and moves to a free place beside its specimen. If there is
        none, or if the view is crowded, it waits for a closer zoom unless it is `chosen`.
        """
        tracing, to_screen = self.tracing(viewport), viewport.to_screen
        areas: dict[int, QRectF] = {}
        bounds = {number: to_screen.map(polygon_of(line)).boundingRect() for number, line in tracing.lines.items()}
        bounds = {number: own for number, own in bounds.items() if own.intersects(viewport.area)}
        for number, own in bounds.items():
            area = _area(tracing.tags[number], viewport) if number in tracing.tags else QRectF()
            if area.height() < _SMALLEST_TAG:
                area = QRectF(0, 0, 0.6 * _SMALLEST_TAG * len(self._texts[number]) + 2, _SMALLEST_TAG)
                area.moveCenter(QPointF(own.center().x(), own.top() - _SMALLEST_TAG / 2))
                if len(bounds) <= _MOST_MOVED and (free := _beside(area, own, [*bounds.values(), *areas.values()])):
                    area = free
                elif number not in chosen:
                    continue
            areas[number] = area
        return areas

    def draw_tags(self, painter: QPainter, viewport: Viewport, marks: OutlineMarks) -> None:
        font, tags = painter.font(), self.tracing(viewport).tags
        for number, area in self.tag_areas(viewport, marks.chosen).items():
            if area.height() > _SMALLEST_TAG:
                painter.setPen(pg.mkPen(marks.colours.get(number, OUTLINE_COLOUR)))
                painter.drawLine(area.center(), viewport.to_screen.map(QPointF(*tags[number].towards)))
            ground = QColor(marks.colours.get(number, BACKGROUND))
            font.setPixelSize(int(0.85 * area.height() + 0.5))
            painter.setFont(font)
            painter.fillRect(area, ground)
            painter.setPen(QColor("black" if ground.lightnessF() > 0.42 else "white"))
            painter.drawText(area, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip, self._texts[number])


def _stroke(
    painter: QPainter,
    line: QPolygonF,
    colour: Hashable,
    width: float,
    style: Qt.PenStyle = Qt.PenStyle.SolidLine,
    *,
    edged: bool = True,
) -> None:
    for own, own_width in [((0, 0, 0, 170), width + 1.2)] * edged + [(colour, width)]:
        painter.setPen(_pen(own, round(own_width, 1), style))
        painter.drawPolyline(line)


@cache
def _pen(colour: Hashable, width: float, style: Qt.PenStyle) -> QPen:
    pen: QPen = pg.mkPen(colour, width=width, style=style)
    return pen


def _beside(area: QRectF, specimen: QRectF, taken: Sequence[QRectF]) -> QRectF | None:
    """Return an area moved above, below or beside a specimen, wherever it first covers nothing."""
    across, down = (specimen.width() + area.width()) / 2 + 2, (specimen.height() + area.height()) / 2 + 2
    steps = QPointF(0, -down), QPointF(0, down), QPointF(across, 0), QPointF(-across, 0)
    moved = (area.translated(specimen.center() + step - area.center()) for step in steps)
    return next((each for each in moved if not any(map(each.intersects, taken))), None)


def _area(tag: Tag, viewport: Viewport) -> QRectF:
    """Return a tag's rectangle on the screen. One that would be too large shrinks towards its specimen."""
    size = tag.size * min(1, _LARGEST_TAG / abs(tag.size[1] * viewport.to_screen.m22()))
    slack = (tag.size - size) / 2
    corner = np.clip(tag.towards, tag.centre - slack, tag.centre + slack) - size / 2
    return viewport.to_screen.mapRect(QRectF(*corner, *size))
