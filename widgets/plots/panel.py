"""One plot within a figure, and the marks that it can draw."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from html import escape
from itertools import chain
from typing import Any

import numpy as np
import pyqtgraph as pg
from pyqtgraph.graphicsItems.ScatterPlotItem import Symbols
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QGuiApplication, QPainter, QTransform
from skimage import measure

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.blocks import Cell
from morphosort.widgets.common.class_styles import ClassStyles
from morphosort.widgets.common.theme import ink, is_dark, paper
from morphosort.widgets.plots.axis import Axis, add_colour_bar
from morphosort.widgets.plots.box import PlotBox
from morphosort.widgets.plots.captions import CellTexts, LegendEntry, Title
from morphosort.widgets.plots.groups import GroupShape, enclosure

Numbers = Sequence[float] | Array
LASSO_HINT = "Draw round specimens to select them."
_PICK_PIXELS, _MOST_WRITTEN, _MOST_DOTS = 12, 40, 6000
"""A click's reach; the longest side of a heat map whose cells are written in; the most dots drawn."""


def faded(colour: str | QColor, opacity: float) -> QColor:
    result = QColor(colour)
    result.setAlphaF(opacity)
    return result


def _heat_colours(*, dark: bool) -> Any:
    ends = (paper(), "#d6ecff") if dark else ("#ffffff", "#083d66")
    return pg.ColorMap([0, 0.5, 1], [ends[0], "#56a0d3", ends[1]])


class _Dots(pg.ScatterPlotItem):  # type: ignore[misc]
    """Symbols of one style. In a saved figure they share a pen, where pyqtgraph would slowly set one for each."""

    _export_scale = 0.0

    def setExportMode(self, export: bool, opts: Any = None) -> None:
        self._export_scale = opts["resolutionScale"] if export else 0

    def paint(self, painter: QPainter, *arguments: Any) -> None:
        if not self._export_scale:
            super().paint(painter, *arguments)
            return
        size, places = self.opts["size"] * self._export_scale, np.array(self.getData())
        symbol = QTransform.fromScale(size, size).map(Symbols[self.opts["symbol"]])
        places = pg.transformCoordinates(painter.transform(), places[:, np.isfinite(places).all(axis=0)])
        painter.resetTransform()
        painter.setPen(self.opts["pen"])
        painter.setBrush(self.opts["brush"])
        for x, y in places.T.tolist():
            painter.drawPath(symbol.translated(x, y))


class Panel:
    """One plot. `series` records what is drawn, for saving as CSV."""

    def __init__(
        self,
        add_to_legend: Callable[[str, LegendEntry], None],
        read_out: Callable[[str], None],
        item: Any,
        title: str,
        x: str,
        y: str,
    ) -> None:
        """`item` is the pyqtgraph layout to fill. `x` and `y` title the axes: "" leaves one out, and " " its title."""
        self._add_to_legend, self._read_out, self.title = add_to_legend, read_out, title or y
        self.series: list[tuple[Any, ...]] = []
        self.on_click: Callable[[float, float], object] = lambda x, y: None
        self.on_hover: Callable[[float, float], object] = lambda x, y: None
        self.on_scatter: Callable[[], object] = lambda: None
        self.name_of: Callable[[str], str] = lambda specimen_id: ""
        self.ids: Sequence[str] = ()
        """Of the specimens that it scatters."""
        self.by_class: tuple[Sequence[str], ClassStyles, Array | None] = (), ClassStyles(), None
        """The arguments of `colour` that show their classes."""
        self._selected: Sequence[str] = ()
        self._dots: list[Any] = []
        self._keys: Sequence[str] = ()
        self._ticks: Sequence[str] = ()
        self._places = np.zeros((0, 2))
        self._rings: Any = None
        self._markers: list[Any] = []
        self._enclosures: list[Any] = []
        self._heat_images: list[Any] = []
        self._colouring: tuple[Sequence[str], ClassStyles, Array | None, str] = (), ClassStyles(), None, ""
        self._exporting = False
        # Built from parts: a PlotItem takes ten times as long, for menus and axes that are never shown.
        self.item = item
        item.setContentsMargins(1, 1, 1, 1)
        item.setSpacing(0)
        self.box = PlotBox(equal_scales=not (x or y))
        item.addItem(self.box, 1, 1)
        if title:
            self._title = Title(title)
            item.layout.addItem(self._title, 0, 1)
        self.axes = {}
        for side, text, cell in (("bottom", x, (2, 1)), ("left", y, (1, 0))):
            if text:
                axis = self.axes[side] = Axis(side, faded(ink(), 0.5), ink(), linkView=self.box)
                axis.enableAutoSIPrefix(False)
                axis.setStyle(maxTickLevel=1, hideOverlappingLabels=side == "bottom")
                if text.strip():
                    axis.setLabel(escape(text), color=ink().name())
                item.addItem(axis, *cell)

    def clear(self) -> None:
        self.box.clear()
        for each in (self.series, self._markers, self._heat_images):
            each.clear()
        self.ids, self._keys, self._dots, self._places, self._rings = (), (), [], np.zeros((0, 2)), None

    def add_marker(self, item: Any) -> None:
        """Add an item that shows the selection or a cursor, and is left out of a saved figure."""
        self._markers.append(item)
        self.box.addItem(item, ignoreBounds=True)

    def set_exporting(self, exporting: bool, groups: GroupShape | None = None) -> None:
        """For a saved figure: hide the markers, draw every specimen, and draw `groups` round each class."""
        self._exporting = exporting
        for item in self._markers:
            item.setVisible(not exporting)
        for item in self._heat_images:
            item.setColorMap(_heat_colours(dark=is_dark() and not exporting))
        if len(self.ids) > _MOST_DOTS:
            self.colour(*self._colouring)
        while self._enclosures:
            self.box.removeItem(self._enclosures.pop())
        keys, marks = np.array(self._keys, dtype=object), self._colouring[1]
        for name in marks.classes if self.ids else ():
            if groups and (line := enclosure(self._places[keys == name], groups)) is not None:
                pen, brush = pg.mkPen(marks.colour(name), width=1.2), faded(marks.colour(name), 0.12)
                self._enclosures.append(pg.PlotCurveItem(*line.T, pen=pen, brush=brush, fillLevel="enclosed"))
                self.box.addItem(self._enclosures[-1])

    def show_grid_lines(self) -> None:
        self.axes["left"].setGrid(50)
        self.axes["left"].setZValue(-1000)

    def curve(
        self,
        x: Numbers,
        y: Numbers,
        colour: str | QColor,
        name: str = "",
        *,
        width: float = 2,
        symbol: str = "",
        dashed: bool = False,
    ) -> None:
        """Draw a line, which NaN breaks. Only named curves are listed in the legend."""
        pen = pg.mkPen(colour, width=width, style=Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine)
        x, y = np.asarray(x, float), np.asarray(y, float)
        if np.isfinite(y).any():
            self.box.addItem(pg.PlotCurveItem(x, y, pen=pen, connect="finite", antialias=len(x) < 3000))
            if symbol:
                self.box.addItem(_Dots(x, y, symbol=symbol, size=7, brush=colour, pen=None))
        self._add_to_legend(name, LegendEntry(QColor(colour), symbol, pen.style()))
        self.series.append((name, x, y))

    def lines(self, x: Array, y: Array, colour: str | QColor, name: str = "", width: float = 1) -> None:
        """Draw one line for each row of `y`."""
        gaps = np.full((len(y), 1), np.nan)
        self.curve(
            np.hstack([np.broadcast_to(x, y.shape), gaps]).ravel(),
            np.hstack([y, gaps]).ravel(),
            colour,
            name,
            width=width,
        )

    def band(self, x: Numbers, low: Numbers, high: Numbers, colour: str | QColor, name: str = "") -> None:
        edges = [pg.PlotCurveItem(np.asarray(x, float), np.asarray(each, float)) for each in (low, high)]
        self.box.addItem(pg.FillBetweenItem(*edges, brush=faded(colour, 0.22)))
        self._add_to_legend(name, LegendEntry(faded(colour, 0.4), "s"))
        self.series += [(f"{name} low", x, low), (f"{name} high", x, high)]

    def whiskers(self, x: Numbers, low: Numbers, high: Numbers, colour: str | QColor, name: str = "") -> None:
        ends = np.column_stack([low, high])
        self.lines(np.asarray(x, float)[:, None], ends, colour, width=1.5)
        self.series[-1:] = [(f"{name} low", x, low), (f"{name} high", x, high)]

    def bars(
        self, x: Numbers, low: Numbers, high: Numbers, colours: Sequence[str], width: float, name: str = ""
    ) -> None:
        brushes = [faded(colour, 0.88) for colour in colours]
        self.box.addItem(
            pg.BarGraphItem(
                x=np.asarray(x), y0=np.asarray(low), y1=np.asarray(high), width=width, brushes=brushes, pen=None
            )
        )
        self.box.setMouseEnabled(False, False)
        self.series.append((name, x, high))

    def points(
        self,
        places: Array,
        colour: str | QColor,
        symbol: str = "o",
        name: str = "",
        *,
        size: float = 7,
        hollow: bool = False,
    ) -> None:
        pen, brush = (pg.mkPen(colour, width=1.3), None) if hollow else (None, colour)
        item = _Dots(*places.T, symbol=symbol, size=size, pen=pen, brush=brush)
        self.box.addItem(item)
        self._add_to_legend(name, LegendEntry(QColor(colour), symbol, hollow=hollow))
        self.series.append((name, places[:, 0], places[:, 1]))

    def specimens(
        self,
        places: Array,
        ids: Sequence[str],
        labels: Sequence[str],
        marks: ClassStyles,
        picked: Callable[[tuple[str, ...]], object],
    ) -> None:
        """Scatter specimens by class. A click or a lasso selects them, and adds with Ctrl."""
        self.ids, self._places, self.by_class = ids, places, (labels, marks, None)
        self.colour(labels, marks)
        self._rings = pg.ScatterPlotItem(size=13, pen=pg.mkPen(ink(), width=1.5), brush=None)
        self._rings.setZValue(1)
        self.add_marker(self._rings)

        def pick(rows: Iterable[int]) -> None:
            adding = QGuiApplication.keyboardModifiers() & Qt.KeyboardModifier.ControlModifier
            picked((*(ids[row] for row in rows), *(self._selected if adding else ())))

        def near(x: float, y: float) -> list[int]:
            return [] if (row := self.nearest(x, y)) is None else [row]

        self.on_click = lambda x, y: pick(near(x, y))
        self.on_hover = lambda x, y: self._read_out("".join(self.name_of(ids[row]) for row in near(x, y)) or LASSO_HINT)
        self.box.on_lasso = lambda outline: pick(np.flatnonzero(measure.points_in_poly(places, outline)))
        self.on_scatter()

    def colour(
        self, keys: Sequence[str], marks: ClassStyles, hollow: Array | None = None, none: str = "no class"
    ) -> None:
        """Draw the specimens again, each with the colour and symbol of its key."""
        for item in self._dots:
            self.box.removeItem(item)
        self._dots, self._keys, count = [], keys, len(keys)
        self._colouring = keys, marks, hollow, none
        names, step = np.array(keys, dtype=object), 1 if self._exporting else 1 + max(count - 1, 0) // _MOST_DOTS
        size = 5 if count > 1500 else 7 if count > 150 else 10
        hollow = np.zeros(count, bool) if hollow is None else hollow
        present = set(keys)
        for name in filter(present.__contains__, ("", *marks.classes)):
            colour, symbol = faded(marks.colour(name), 0.85 if name else 0.7), marks.symbol(name) if name else "o"
            for rows, pen, brush in ((hollow, pg.mkPen(colour, width=1.2), None), (~hollow, None, colour)):
                if len(places := self._places[rows & (names == name)][::step]):
                    width = size if name else 0.7 * size
                    self._dots.append(_Dots(*places.T, symbol=symbol, size=width, pen=pen, brush=brush))
                    self._dots[-1].setZValue(0.5 * (pen is None and bool(name)))
                    self.box.addItem(self._dots[-1])
            self._add_to_legend(name or none * (len(present) > 1), LegendEntry(colour, symbol))
        if step > 1:
            self._read_out(f"One specimen in {step} is drawn.")

    def numbers(self) -> Iterator[Sequence[Cell]]:
        """Return rows of series, x, y, value and name. They may be taken later, and on another thread."""
        ticks, series = dict(enumerate(self._ticks)), list(self.series)
        scattered = zip(self._keys, self._places.tolist(), list(map(self.name_of, self.ids)), strict=True)
        drawn = (
            (name, x, y, value[0] if value else None, ticks.get(x))
            for name, *columns in series
            for x, y, *value in zip(*(np.asarray(each).tolist() for each in columns), strict=True)
            if y == y
        )
        return chain(((key, x, y, None, name) for key, (x, y), name in scattered), drawn)

    def nearest(self, x: float, y: float) -> int | None:
        """Return the row of the specimen under the pointer."""
        pixels = np.hypot(*((self._places - (x, y)) / self.box.viewPixelSize()).T)
        return int(pixels.argmin()) if pixels.size and pixels.min() < _PICK_PIXELS else None

    def highlight(self, ids: Sequence[str]) -> None:
        if self._rings is not None:
            self._selected, chosen = ids, set(ids[:2000])
            self._rings.setData(pos=self._places[[each in chosen for each in self.ids]])

    def image(
        self, picture: Array, levels: tuple[float, float] | None = None, colours: Any = None, box: QRectF | None = None
    ) -> Any:
        """Draw a picture, and return its item."""
        low, high = levels or (float(np.nanmin(picture)), float(np.nanmax(picture)))
        item = pg.ImageItem(picture, levels=(low, high if high > low else low + 1), axisOrder="row-major")
        if colours is not None:
            item.setColorMap(colours)
        if box is not None:
            item.setRect(box)
        self.box.addItem(item)
        self.box.invertY(True)
        return item

    def heat(
        self,
        values: Array,
        rows: Sequence[str],
        columns: Sequence[str],
        text: Callable[[int, int], str],
        picked: Callable[[int, int], object] | None = None,
        levels: tuple[float, float] | None = None,
        written: bool = True,
        bar: str = "",
    ) -> None:
        """Draw a heat map whose cells, if few, are written in. `bar` titles a colour bar."""
        low, high = levels or (float(np.nanmin(values)), float(np.nanmax(values)))
        colours, cells = _heat_colours(dark=is_dark()), QRectF(-0.5, -0.5, *values.shape[::-1])
        self._heat_images.append(self.image(np.nan_to_num(values, nan=low), (low, high), colours, cells))
        if bar:
            self._heat_images.append(add_colour_bar(self.item, bar, colours, low, high))
        self.ticks("left", rows)
        self.ticks("bottom", columns)
        self.box.setMouseEnabled(False, False)
        self.box.setRange(xRange=(-0.5, len(columns) - 0.5), yRange=(-0.5, len(rows) - 0.5), padding=0)
        if written and max(values.shape) <= _MOST_WRITTEN:
            texts = {at: text(*at) for at in np.ndindex(*values.shape)}
            self.box.addItem(CellTexts(texts, values > low + 0.55 * (high - low)), ignoreBounds=True)
        names = np.array(columns, dtype=object), np.array(rows, dtype=object)
        self.series.append(("", np.tile(names[0], len(rows)), np.repeat(names[1], len(columns)), values.ravel()))

        def cell(x: float, y: float) -> tuple[int, int]:
            return int(np.clip(round(y), 0, len(rows) - 1)), int(np.clip(round(x), 0, len(columns) - 1))

        def read_out(x: float, y: float) -> None:
            row, column = cell(x, y)
            self._read_out(f"{rows[row]}, {columns[column]}: {text(row, column)}")

        self.on_hover = read_out
        self.on_click = lambda x, y: picked and picked(*cell(x, y))

    def ticks(self, side: str, names: Sequence[str]) -> None:
        self.axes[side].show_names(names)
        if side == "bottom":
            self._ticks = names
