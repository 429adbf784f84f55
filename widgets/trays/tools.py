"""Selecting specimens and mending their outlines with the mouse, on a tray, in a scan or in a single picture."""

import math
from collections.abc import Callable
from enum import Enum, auto
from functools import partial
from typing import TypeAlias

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QObject, QPointF, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPen
from PySide6.QtWidgets import QCheckBox, QGridLayout, QSizePolicy

from morphosort.engine.core.arrays import Array
from morphosort.engine.segment.layout import Layout, lay_grid, merge, number_at, split_along
from morphosort.engine.segment.painting import Region, erased, outlined, painted
from morphosort.widgets.common import controls as ui
from morphosort.widgets.plots.canvas import ACCENT, ALERT, Point, box_between
from morphosort.widgets.plots.pane import Stroke, Viewport
from morphosort.widgets.trays.outlines import OUTLINE_COLOUR, OutlineMarks, Outlines, polygon_of

Edit: TypeAlias = Callable[[Layout], Layout]
_CLOSING_PIXELS = 9


class Mode(Enum):
    SELECT = auto()
    IS_ONE = auto()
    NOT_ONE = auto()
    BRUSH = auto()
    ERASER = auto()
    POLYGON = auto()
    SPLIT = auto()
    MERGE = auto()
    GRID = auto()
    DISC = auto()
    """It has no button here: the Scale menu chooses it."""


_BUTTONS = {
    Mode.SELECT: ("Select", "cursor-default-outline", "Click a specimen, or draw round several. Right drag pans."),
    Mode.POLYGON: ("Polygon", "vector-polygon", "Click each corner of an outline, and then the first one again."),
    Mode.IS_ONE: ("This is one", "plus-circle-outline", "Click a specimen that has no outline."),
    Mode.NOT_ONE: ("This is not", "minus-circle-outline", "Click an outline that is not a specimen."),
    Mode.BRUSH: ("Brush", "brush", "Paint over what an outline lacks."),
    Mode.ERASER: ("Eraser", "eraser", "Rub out what is not part of a specimen."),
    Mode.SPLIT: ("Split", "content-cut", "Drag a line between two specimens that share an outline."),
    Mode.MERGE: ("Merge", "call-merge", "Click one part, then the other."),
    Mode.GRID: ("Grid", "grid", "Set the rows and columns, then drag around all the specimens."),
}
_FOR_ONE_SPECIMEN = Mode.SELECT, Mode.POLYGON, Mode.IS_ONE, Mode.BRUSH, Mode.ERASER


class OutlineTools(QObject):
    """A `Tool` for a viewer's pane, and the panel of buttons that chooses what it does."""

    picked = Signal(object, bool)
    """Places, and whether they join the selection."""
    edited = Signal(str, object)
    """What was done, and the `Edit` that does it."""
    pointed = Signal(object, object)
    """The `Mode`, and the point that was clicked, for the modes that need the finder."""
    redrawn = Signal()

    def __init__(self, parent: QObject, axes: int) -> None:
        super().__init__(parent)
        self.mode, self.on_tray, self._axes = Mode.SELECT, False, axes
        self.outlines: Outlines | None = None
        self.marks = OutlineMarks()
        self._corners: list[Point] = []
        self._first: tuple[float, ...] | None = None
        self.buttons = {
            mode: ui.icon_tool(*words, partial(self.choose, mode), toggle=True) for mode, words in _BUTTONS.items()
        }
        self.tags = ui.named(QCheckBox("Show the numbers"), "Show the numbers")
        self.tags.setChecked(True)
        self.tags.toggled.connect(self.redrawn)
        self.rows, self.columns = (
            ui.spin_box(f"Grid {name}", "", 1, 100, 5, f" {name}") for name in ("rows", "columns")
        )
        self.brush = ui.spin_box("Brush size", "Its width on the screen. Zoom in for finer work", 2, 200, 20, " wide")
        self._advice = ui.label(style="quiet")
        self._grid = ui.container(ui.row(self.rows, self.columns))
        self._buttons = QGridLayout()
        self._buttons.setSpacing(2)
        for button in self.buttons.values():
            button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
            button.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            button.setProperty("look", "tool")
        self.panel = ui.container(ui.column(self._buttons, self._advice, self.brush, self._grid, self.tags))
        self._advice.setMinimumHeight(2 * self._advice.fontMetrics().lineSpacing())
        self._lay_out()

    def work_on(self, *, tray: bool) -> None:
        """Offer the tools for a tray or scan, or those for a specimen that is alone in its picture."""
        if tray != self.on_tray:
            self.on_tray = tray
            self._lay_out()

    def _lay_out(self) -> None:
        """Show the buttons of the modes that suit a tray, a scan or one specimen, two to a row."""
        modes = [mode for mode in self.buttons if self.on_tray or mode in _FOR_ONE_SPECIMEN]
        modes = [
            mode
            for mode in modes
            if self._axes == 2 or (mode is not Mode.GRID and (self.on_tray or mode is not Mode.IS_ONE))
        ]
        for mode, button in self.buttons.items():
            self._buttons.addWidget(button, *divmod(modes.index(mode) if mode in modes else 0, 2))
            button.setVisible(mode in modes)
        self.tags.setVisible(self.on_tray)
        self.choose(self.mode if self.mode in modes else Mode.SELECT)

    def choose(self, mode: Mode) -> None:
        self.mode, self._corners, self._first = mode, [], None
        for each, button in self.buttons.items():
            button.setChecked(each is mode)
        self._advice.setText(_BUTTONS[mode][2] if mode in _BUTTONS else "Click the coin or disc.")
        self._advice.setVisible(self.on_tray or mode is not Mode.SELECT)
        self._grid.setVisible(mode is Mode.GRID)
        self.brush.setVisible(mode in (Mode.BRUSH, Mode.ERASER))
        self.redrawn.emit()

    def show_outlines(self, outlines: Outlines | None) -> None:
        self.outlines, self._corners = outlines, self._corners if outlines else []
        self.redrawn.emit()

    def show_marks(self, marks: OutlineMarks) -> None:
        self.marks = marks
        self.redrawn.emit()

    def takes_mouse(self) -> bool:
        return self.outlines is not None if self.on_tray else self.mode is not Mode.SELECT

    def draw(self, painter: QPainter, viewport: Viewport, stroke: Stroke | None) -> None:
        if self.on_tray and self.outlines and viewport.flat:
            self.outlines.draw(painter, viewport, self.marks)
            if self.tags.isChecked():
                self.outlines.draw_tags(painter, viewport, self.marks)
        painter.setPen(pg.mkPen(ACCENT, width=1.5))
        if self._corners:
            corners = viewport.to_screen.map(polygon_of(np.array(self._corners)))
            painter.drawPolyline(corners)
            painter.drawEllipse(corners.first(), _CLOSING_PIXELS / 2, _CLOSING_PIXELS / 2)
        if stroke and self.mode in (Mode.BRUSH, Mode.ERASER):
            tint = QColor(OUTLINE_COLOUR if self.mode is Mode.BRUSH else ALERT)
            tint.setAlpha(130)
            painter.setPen(QPen(tint, self.brush.value(), c=Qt.PenCapStyle.RoundCap, j=Qt.PenJoinStyle.RoundJoin))
            painter.drawPolyline(viewport.to_screen.map(polygon_of(np.array(stroke.points))))
        elif stroke and not stroke.is_click:
            painter.drawPolygon(viewport.to_screen.map(polygon_of(self._figure(stroke))))

    def _figure(self, stroke: Stroke) -> Array:
        """Return what a drag marks: a line, the loop that it makes, or else the rectangle between its ends."""
        points = np.array(stroke.points)
        (left, top), (right, bottom) = ends = points[[0, -1]]
        is_loop = np.ptp(points, axis=0).max() > 1.5 * np.ptp(ends, axis=0).max()
        if self.mode is Mode.POLYGON or (self.mode is Mode.SELECT and is_loop):
            return points
        return (
            ends if self.mode is Mode.SPLIT else np.array([(left, top), (right, top), (right, bottom), (left, bottom)])
        )

    def finish(self, stroke: Stroke) -> None:
        viewport = stroke.viewport
        if self.mode in (Mode.BRUSH, Mode.ERASER):
            radius = self.brush.value() / 2 / abs(viewport.to_screen.m11())
            region = Region(np.array(stroke.points), radius, viewport.across, viewport.depth)
            text, edit = ("Paint", painted) if self.mode is Mode.BRUSH else ("Erase", erased)
            self.edited.emit(text, partial(edit, region=region))
        elif self.mode is Mode.POLYGON:
            self._add_corners(stroke)
        elif stroke.is_click:
            self._click(viewport.to_coordinates(stroke.points[0]), stroke.adding)
        elif self.outlines and self.on_tray:
            self._drag(stroke, self.outlines)

    def _add_corners(self, stroke: Stroke) -> None:
        """Add a click's corner, or a drag's whole path, to the polygon. Coming back to the first corner closes it."""
        viewport = stroke.viewport
        self._corners += stroke.points[:1] if stroke.is_click else stroke.points
        gap = math.dist(self._corners[0], self._corners[-1]) * abs(viewport.to_screen.m11())
        if len(self._corners) > 3 and gap <= _CLOSING_PIXELS:
            region, self._corners = Region(np.array(self._corners), None, viewport.across, viewport.depth), []
            is_whole = not self.on_tray and viewport.depth is None  # A lone specimen has no other outline to keep.
            self.edited.emit(
                "Draw an outline", lambda old: outlined(Layout(old.labels * (not is_whole), old.shape), region)
            )

    def _drag(self, stroke: Stroke, outlines: Outlines) -> None:
        viewport, ends = stroke.viewport, (stroke.points[0], stroke.points[-1])
        if self.mode is Mode.SPLIT:
            start, end = map(viewport.to_coordinates, ends)
            self.edited.emit("Split a specimen", lambda layout: split_along(layout, start, end, viewport.across))
        elif self.mode is not Mode.GRID:
            around = polygon_of(self._figure(stroke))
            middles = {number: QPointF(*line.mean(axis=0)) for number, line in outlines.tracing(viewport).lines.items()}
            if inside := [n for n, point in middles.items() if around.containsPoint(point, Qt.FillRule.WindingFill)]:
                self.picked.emit(inside, stroke.adding)
        elif box := box_between(*ends, outlines.layout.shape):
            grid = self.rows.value(), self.columns.value()
            self.edited.emit("Lay a grid", lambda layout: lay_grid(layout.shape, box, *grid))

    def _click(self, point: tuple[float, ...], adding: bool) -> None:
        """Act on a click. Edits go by position, since numbers may change before a queued edit runs."""
        number = number_at(self.outlines.layout, *point) if self.outlines and self.on_tray else 0
        if self.mode in (Mode.IS_ONE, Mode.DISC) or (number and self.mode is Mode.NOT_ONE):
            self.pointed.emit(self.mode, point)
        elif number and self.mode is Mode.MERGE and self._first:
            first, self._first = self._first, None
            self.edited.emit("Merge specimens", lambda old: merge(old, number_at(old, *first), number_at(old, *point)))
        elif number:
            self._first = point
            self.picked.emit([number], adding)
