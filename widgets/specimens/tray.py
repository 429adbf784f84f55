"""A tray with its specimens numbered, and tools to correct them by hand."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QButtonGroup, QWidget

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.problems import count_of
from morphosort.engine.segment import layout as tray_layout
from morphosort.engine.segment.finder import add_at
from morphosort.engine.segment.layout import Layout, Place
from morphosort.widgets.common import controls as ui
from morphosort.widgets.plots.canvas import ACCENT, Drag, Point, ToolBox, box_between, dark_canvas

Edit: TypeAlias = Callable[[Layout, Array], Layout]

_TOOLS = {
    "Select": "Click a specimen to select it. Drag to pan; the wheel zooms.",
    "Add": "Click a specimen that was missed.",
    "Remove": "Click an outline that is not a specimen.",
    "Split": "Drag a line between two specimens that share an outline.",
    "Merge": "Click one part, then the other.",
    "Rectangle": "Drag a rectangle around a specimen.",
    "Grid": "Set rows and columns, then drag around all the specimens.",
}


class TrayView(QWidget):
    place_picked = Signal(int)
    edited = Signal(str, object)
    """What was done, and the `Edit` that does it."""

    def __init__(self) -> None:
        super().__init__()
        self._layout: Layout | None = None
        self._first: Point | None = None
        self._lines: Sequence[Array] = ()
        self._items: list[Any] = []
        self.canvas, self.view = dark_canvas("Tray"), ToolBox()
        self.canvas.addItem(self.view)
        self.view.on_click, self.view.on_press = self._click, self._press
        self._chosen, self._stroke = (
            pg.PlotCurveItem(pen=pg.mkPen("white", width=3)),
            pg.PlotCurveItem(pen=pg.mkPen(ACCENT, width=2)),
        )
        for item in (self._chosen, self._stroke):
            item.setZValue(1)
            self.view.addItem(item, ignoreBounds=True)
        self.tools = {name: ui.tool(name, text, self._explain, toggle=True) for name, text in _TOOLS.items()}
        self._group = QButtonGroup(self)
        for each in self.tools.values():
            self._group.addButton(each)
        self.tools["Select"].setChecked(True)
        self.rows, self.columns = (
            ui.whole_number(f"Grid {name}", "", 1, 100, 5, f" {name}") for name in ("rows", "columns")
        )
        self._grid = ui.holding(ui.row(self.rows, self.columns))
        self.count, self._advice = ui.label(style="lead", wrap=False), ui.label(style="quiet")
        bottom = ui.row(self.count, self._advice, self._grid, grow=self._advice, margin=2)
        self.setLayout(
            ui.column(ui.row(*self.tools.values(), ui.STRETCH, margin=2), self.canvas, bottom, grow=self.canvas)
        )
        self._explain()

    def show_picture(self, picture: Array, levels: tuple[float, float]) -> None:
        self.view.show_picture(picture, levels)
        self.view.autoRange(padding=0.01, items=[self.view.picture])

    def show_layout(
        self, layout: Layout, places: Sequence[Place], lines: Sequence[Array], colours: Mapping[int, str]
    ) -> None:
        self._layout, self._lines = layout, lines
        for item in self._items:
            self.view.removeItem(item)
        self._items = []
        for colour in dict.fromkeys(colours.get(place.number, ACCENT) for place in places):
            own = [
                line for place, line in zip(places, lines, strict=True) if colours.get(place.number, ACCENT) == colour
            ]
            self._items.append(pg.PlotCurveItem(*_joined(own), pen=pg.mkPen(colour, width=2), connect="finite"))
        for place in places[:1000]:
            text = pg.TextItem(
                f"{place.number}{' cut' * place.cut_off}",
                "white",
                anchor=(0.5, 0.5),
                fill="#b3261e" if place.cut_off else (0, 0, 0, 150),
            )
            text.textItem.document().setDocumentMargin(1)
            text.setPos(place.x, place.y)
            self._items.append(text)
        for item in self._items:
            self.view.addItem(item, ignoreBounds=True)
        cut = sum(place.cut_off for place in places)
        self.count.setText(count_of(len(places), "specimen") + (f", {cut} cut by the edge" if cut else ""))

    def show_selection(self, numbers: Sequence[int]) -> None:
        self._chosen.setData(
            *_joined([self._lines[n - 1] for n in numbers if 0 < n <= len(self._lines)]), connect="finite"
        )

    @property
    def _tool(self) -> str:
        return next(name for name, button in self.tools.items() if button.isChecked())

    def _explain(self) -> None:
        self._first = None
        self._advice.setText(_TOOLS[self._tool])
        self._grid.setVisible(self._tool == "Grid")

    def _click(self, point: Point) -> None:
        number = tray_layout.number_at(self._layout, *point) if self._layout else 0

        # Edits go by position, since numbers may change before a queued edit runs.
        def at(layout: Layout) -> int:
            return tray_layout.number_at(layout, *point)

        if self._tool == "Add" and not number:
            self.edited.emit("Add a specimen", lambda layout, image: add_at(layout, image, *point))
        elif number and self._tool == "Remove":
            self.edited.emit("Remove a specimen", lambda layout, image: tray_layout.remove(layout, at(layout)))
        elif number and self._tool == "Merge" and self._first:
            first, self._first = self._first, None
            self.edited.emit(
                "Merge specimens",
                lambda layout, image: tray_layout.merge(layout, tray_layout.number_at(layout, *first), at(layout)),
            )
        elif number:
            self._first = point
            self.place_picked.emit(number)

    def _press(self, point: Point) -> Drag | None:
        return (
            self._cut
            if self._tool == "Split"
            else self.view.rubber_band(self._drawn)
            if self._tool in ("Rectangle", "Grid")
            else None
        )

    def _cut(self, start: Point, now: Point, finished: bool) -> None:
        self._stroke.setData(*np.transpose([start, now]))
        if finished:
            self._stroke.clear()
            self.edited.emit("Split a specimen", lambda layout, image: tray_layout.split_along(layout, start, now))

    def _drawn(self, start: Point, end: Point) -> None:
        box, grid = (
            self._layout and box_between(start, end, self._layout.shape),
            (self.rows.value(), self.columns.value()),
        )
        if box and self._tool == "Grid":
            self.edited.emit("Lay a grid", lambda layout, image: tray_layout.lay_grid(layout.shape, box, *grid))
        elif box:
            self.edited.emit("Add a rectangle", lambda layout, image: tray_layout.add_rectangle(layout, box))


def _joined(lines: Sequence[Array]) -> Array:
    """x and y of all the lines, with NaN between them."""
    return np.vstack([np.zeros((0, 2)), *(part for line in lines for part in (line, [np.nan] * 2))]).T
