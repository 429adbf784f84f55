"""One specimen's landmarks, on its photo if it has one, to be placed and corrected."""

from collections.abc import Callable, Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QWidget

from morphosort.engine.core.arrays import Array
from morphosort.engine.kinds.landmarks.geometry.links import toggle_link
from morphosort.engine.kinds.landmarks.pictures import UNCONFIRMED, WEAK
from morphosort.engine.project.types import Links
from morphosort.widgets.common import controls as ui
from morphosort.widgets.common.tables import add_shortcut
from morphosort.widgets.kinds.landmarks.aids import Contrast, Loupe, Numbers
from morphosort.widgets.plots.canvas import ACCENT, ALERT, Drag, PictureBox, Point, dark_canvas

_GRIP_PIXELS, _DOT_PIXELS = 9, 4


class LandmarkView(QWidget):
    points_changed = Signal(str, object)
    links_changed = Signal(object)
    next_wanted = Signal()
    curve_drawn = Signal(object, bool)
    """Its stored points, and whether it should snap to the outline."""
    curve_removal_wanted = Signal()

    def __init__(self, *, may_outline: bool) -> None:
        super().__init__()
        self.points: Array = np.zeros((0, 2))
        self.next_point: int | None = None
        self.also_fitted: list[object] = []
        self._expected: Array | None = None
        self._links: Links = ()
        self._names: Sequence[str] = ()
        self._faults: Sequence[int] = ()
        self._height, self._previous = 0, -1
        """The photo's height, which is 0 without a photo; and the point that was last placed or skipped."""
        self._linking: int | None = None
        self._chosen: int | None = None
        self._held: int | None = None
        """The points that a new link starts from, that is selected, and that is being dragged."""
        self._unconfirmed: Sequence[int] = ()
        self._weakest: Sequence[int] = ()
        self._may_edit = may_outline
        self.canvas, self.view = dark_canvas("Landmarks"), PictureBox()
        self.canvas.addItem(self.view)
        self.view.on_click, self.view.on_press = self._click, self._press
        self._outline = pg.PlotCurveItem(pen=pg.mkPen("#56b4e9", width=1.5), antialias=True)
        self._dots = pg.ScatterPlotItem(size=8, brush=ACCENT, pen=pg.mkPen("black"))
        self.marked = pg.ScatterPlotItem(size=22, brush=None, pen=pg.mkPen(ALERT, width=2.5))
        self.guide = pg.ScatterPlotItem(
            size=24, brush=None, pen=pg.mkPen("#00d68f", width=2, style=Qt.PenStyle.DotLine)
        )
        self._ring = pg.ScatterPlotItem(size=15, brush=None, pen=pg.mkPen("white", width=2))
        self.unconfirmed = pg.ScatterPlotItem(size=12, symbol="d", brush=None, pen=pg.mkPen(UNCONFIRMED, width=2))
        self.weakest = pg.ScatterPlotItem(size=26, brush=None, pen=pg.mkPen(WEAK, width=2))
        self._stroke = pg.PlotCurveItem(pen=pg.mkPen("white", width=2))
        for item in (
            self._outline,
            self._stroke,
            self._dots,
            self.weakest,
            self.unconfirmed,
            self.marked,
            self.guide,
            self._ring,
        ):
            item.mouseClickEvent = lambda event: event.ignore()  # A click inside a ring still places the point.
            self.view.addItem(item)
        self.numbers, self.loupe, self.contrast = Numbers(self.view), Loupe(self.canvas, self.view), Contrast()
        self.contrast.changed.connect(lambda: self.view.picture.setLevels(self.contrast.levels))
        self._magnify = ui.tool("Loupe", "Magnify what is under the pointer (L)", toggle=True)
        self._magnify.setChecked(True)
        self._magnify.toggled.connect(self._use_loupe)
        numbered = self._numbered = ui.tool("Numbers", "Show each landmark's number (T)", toggle=True)
        numbered.setChecked(True)
        numbered.toggled.connect(self.numbers.setVisible)
        self.keys: dict[str, Callable[[], object]] = {
            "S": self._skip,
            "N": self.next_wanted.emit,
            "U": self._take_away,
            "L": self._magnify.toggle,
            "T": numbered.toggle,
        }
        self.below = ui.column(margin=2)
        self.prompt, self.fault = ui.label(style="quiet"), ui.label(style="warning")
        self.skip = ui.tool("Skip", "This landmark cannot be seen; go on to the next (S)", self._skip)
        self.next = ui.tool("Next specimen", "Go on to the next specimen (N)", self.next_wanted.emit)
        self.outline = ui.tool("Outline", "Draw the lines that join the landmarks", self._start_outline, toggle=True)
        self._clear = ui.tool("Clear", "Take all the lines away", lambda: self.links_changed.emit(()))
        self.curve = ui.tool(
            "Curve", "Draw curves for semilandmarks, by dragging along them", self._start_curves, toggle=True
        )
        self.snap = ui.tool("Snap", "Move a curve that is drawn near the outline onto it", toggle=True)
        self.snap.setChecked(True)
        self._remove = ui.tool("Remove last", "Take this specimen's last curve away", self.curve_removal_wanted.emit)
        self.curve_tools = self.curve, self.snap, self._remove
        tools = ui.row(
            ui.tool("Fit", "Show the whole specimen", self.fit),
            self._magnify,
            self.contrast,
            numbered,
            self.outline,
            self._clear,
            self.skip,
            self.next,
            ui.STRETCH,
            margin=2,
        )
        self.below.addWidget(self.fault)
        self.below.addWidget(self.prompt)
        self.setLayout(ui.column(ui.WhenRoomy(tools), self.canvas, ui.WhenRoomy(self.below), grow=self.canvas))
        self.outline.setVisible(may_outline)
        self.take_keys_from(self)
        for key in (QKeySequence.StandardKey.Delete, "Backspace"):
            add_shortcut(self.canvas, "", key, self._take_away)

    def add_key(self, key: str, pressed: Callable[[], object]) -> None:
        self.keys[key] = pressed
        add_shortcut(self, "", key, pressed)

    def take_keys_from(self, widget: QWidget) -> None:
        for key, pressed in self.keys.items():
            add_shortcut(widget, "", key, pressed)

    def show_specimen(self, points: Array, photo: Array | None) -> None:
        self._height, self._linking = 0 if photo is None else len(photo), None
        for part in (self.view.picture, self.contrast):
            part.setVisible(photo is not None)
        self._magnify.setVisible(photo is not None and len(points) > 0)
        self._numbered.setVisible(len(points) > 0)
        self.curve.setVisible(self._may_edit and photo is not None and len(points) > 0)
        self.curve.setChecked(self.curve.isChecked() and photo is not None)
        self.outline.setVisible(self._may_edit and len(points) > 0)
        if photo is not None:
            self.contrast.adapt_to(photo)
            self.view.show_picture(photo, self.contrast.levels)
        # Work resumes after the last point placed; earlier gaps were skipped.
        self._previous = int(np.flatnonzero(~np.isnan(points[:, 0])).max(initial=-1))
        self.points, self._expected, self._chosen, self._held = points, None, None, None
        self._draw()
        self.fit()

    def show_points(self, points: Array) -> None:
        same_layout = points.shape == self.points.shape
        lost = np.flatnonzero(same_layout and np.isnan(points[:, 0]) & ~np.isnan(self.points[:, 0]))
        if len(lost):  # Undone, so it is the next to place again.
            self._previous = int(lost[0]) - 1
        if not np.array_equal(points, self.points, equal_nan=True):
            self._expected = None
        if len(lost) or not same_layout:
            self._chosen = self._held = None
        self.points = points
        self._draw()

    def show_unconfirmed(self, points: Sequence[int], weakest: Sequence[int]) -> None:
        self._unconfirmed, self._weakest = points, weakest
        self._draw()

    def show_outline(self, links: Links, names: Sequence[str]) -> None:
        self._links, self._names = links, names
        self._draw()

    def show_expected(self, expected: Array | None) -> None:
        """Show where missing points are expected, given the points with an estimate in place of each."""
        self._expected = expected
        self._draw()

    def show_faults(self, text: str, points: Sequence[int]) -> None:
        self._faults = points
        self.fault.setText(text)
        self._draw()

    def fit(self) -> None:
        items = [self.view.picture] if self._height else [self._dots, *self.also_fitted]
        self.view.autoRange(padding=0.02 if self._height else 0.1, items=items)

    def flipped(self, points: Array | Point) -> Array:
        """Convert either way between stored points, whose y runs up, and the picture's, whose y runs down."""
        flipped: Array = np.multiply(points, (1, -1)) + np.array([0, self._height])
        return flipped

    def _draw(self) -> None:
        shown, missing = self.flipped(self.points), np.isnan(self.points[:, 0])
        known = self._expected is not None and self._expected.shape == shown.shape
        estimated = self.flipped(self._expected) if self._expected is not None and known else shown
        later = np.flatnonzero(missing[self._previous + 1 :])
        self.next_point = int(later[0]) + self._previous + 1 if later.size else None
        ends = shown[[link for link in self._links if max(link) < len(shown)] or np.zeros((0, 2), int)]
        ends = ends[~np.isnan(ends).any(axis=(1, 2))].reshape(-1, 2)
        self._outline.setData(ends[:, 0], ends[:, 1], connect="pairs")
        unconfirmed = np.isin(np.arange(len(shown)), self._unconfirmed)
        self._dots.setData(pos=shown[~missing & ~unconfirmed])
        self.unconfirmed.setData(pos=shown[~missing & unconfirmed])
        self.weakest.setData(pos=shown[~missing & unconfirmed & np.isin(np.arange(len(shown)), self._weakest)])
        self.numbers.show_points(shown)
        self.loupe.show_points(shown, self._held, [UNCONFIRMED if each else ACCENT for each in unconfirmed])
        self._ring.setData(pos=shown[[] if self._chosen is None else [self._chosen]])
        placing = bool(self._height) and self.next_point is not None  # Missing points are no fault yet.
        self.fault.setVisible(bool(self.fault.text()) and not placing)
        faults = [point for point in self._faults if point < len(shown) and not placing]
        marked = faults if self._linking is None else [self._linking]
        for item, rows in ((self.marked, marked), (self.guide, [] if self.next_point is None else [self.next_point])):
            item.setData(pos=estimated[rows][~np.isnan(estimated[rows, 0])])
        self.skip.setVisible(bool(missing.any()))
        self.skip.setText("Skip" if self.next_point is not None else "Place skipped")
        self._clear.setVisible(self.outline.isChecked())
        for tool in (self.snap, self._remove):
            tool.setVisible(self.curve.isChecked())
        self.prompt.setText(self._advice(int(missing.sum()), known))

    def _advice(self, missing: int, guided: bool) -> str:
        if not len(self.points):
            return "The line is the outline as traced, and the dots are what its harmonics keep of it."
        if self.curve.isChecked():
            return "Drag along each curve, in the same order and direction on every specimen. Draw over one to redo it."
        if self.outline.isChecked():
            return "Click landmarks in turn to join them, or to part them again. Click empty space to lift the pen."
        if self.next_point is None and self._unconfirmed:
            return (
                "Pink diamonds were placed automatically; the weakest are ringed. Drag any that is wrong; C confirms."
            )
        if self.next_point is None:
            done = f"{missing} skipped. " if missing else ("All placed. " if self._height else "")
            if self._chosen is not None:
                return f"{done}U takes landmark {self._chosen + 1} away. Drag to correct it, or press N to go on."
            return f"{done}Drag a landmark to correct it, or press N for the next specimen."
        name = f": {self._names[self.next_point]}" if any(self._names[self.next_point :][:1]) else ""
        return f"Click landmark {self.next_point + 1} of {len(self.points)}{name}." + (
            " The green ring shows where it is expected." if guided else ""
        )

    def _point_near(self, point: Point, reach: int = _GRIP_PIXELS) -> int | None:
        pixels = np.hypot(*(self.flipped(self.points) - point).T) / self.view.viewPixelSize()[0]
        return int(np.nanargmin(pixels)) if (pixels < reach).any() else None

    def _points_with(self, index: int, point: Point) -> Array:
        points = self.points.copy()
        points[index] = self.flipped(point).round(3) if self._height else self.flipped(point)  # On a photo, in pixels.
        return points

    def _skip(self) -> None:
        self._previous = -1 if self.next_point is None else self.next_point
        self._draw()

    def _take_away(self) -> None:
        """Remove the point under the pointer, or the chosen one, or else, while digitising, the last placed."""
        pointed = self._point_near(self.loupe.centre) if self.loupe.centre else None
        digitising = self.next_point is not None and np.isnan(self.points[self.next_point :]).all()
        last = self._previous if digitising and self._previous >= 0 else None
        index = next((each for each in (pointed, self._chosen, last) if each is not None), None)
        if index is not None and not np.isnan(self.points[index, 0]):
            self.points_changed.emit(f"Take landmark {index + 1} away", self._points_with(index, (np.nan, np.nan)))

    def _use_loupe(self, wanted: bool) -> None:
        self.loupe.wanted = wanted
        self.loupe.setVisible(wanted and self.loupe.centre is not None and bool(self._height))

    def _start_curves(self) -> None:
        self.outline.setChecked(False)
        self._draw()

    def _trace(self, start: Point) -> Drag:
        path = [start]

        def drag(start: Point, now: Point, finished: bool) -> None:
            path.append(now)
            self._stroke.setData(*np.reshape([] if finished else path, (-1, 2)).T)
            if finished and np.ptp(path, axis=0).max() > _GRIP_PIXELS * self.view.viewPixelSize()[0]:
                self.curve_drawn.emit(self.flipped(np.array(path)), self.snap.isChecked())

        return drag

    def _start_outline(self) -> None:
        self.curve.setChecked(False)
        self._linking = self._chosen = None
        self._draw()

    def _click(self, point: Point) -> None:
        if self.curve.isChecked():
            return
        if self.outline.isChecked():
            first, self._linking = self._linking, self._point_near(point)
            if first is not None and self._linking is not None:
                self.links_changed.emit(toggle_link(self._links, first, self._linking))
        elif (index := self.next_point) is None:
            self._chosen = self._point_near(point)
        elif (hit := self._point_near(point, _DOT_PIXELS)) is not None:  # Beside a dot, the next one is placed.
            self._chosen = hit
        else:
            self._previous = self._chosen = index
            self.points_changed.emit(f"Place landmark {index + 1}", self._points_with(index, point))
        self._draw()

    def _press(self, point: Point) -> Drag | None:
        if self.curve.isChecked():
            return self._trace(point)
        index = self._point_near(point)
        if index is None or self.outline.isChecked():
            return None
        grip, self._chosen = self.flipped(self.points[index]) - point, index

        def drag(start: Point, now: Point, finished: bool) -> None:
            if index < len(self.points):
                self._held = None if finished else index
                self.show_points(self._points_with(index, (now[0] + grip[0], now[1] + grip[1])))
                if finished:
                    self.points_changed.emit(f"Move landmark {index + 1}", self.points)

        return drag
