"""One plot within a figure, and the marks that it can draw."""

from collections.abc import Callable, Sequence
from html import escape
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor

from morphosort.engine.core.arrays import Array
from morphosort.widgets.common.marks import Marks
from morphosort.widgets.common.theme import ink, paper
from morphosort.widgets.plots.axis import Axis
from morphosort.widgets.plots.captions import Key, Title

Numbers = Sequence[float] | Array
_PICK_PIXELS = 12


def faded(colour: str | QColor, opacity: float) -> QColor:
    result = QColor(colour)
    result.setAlphaF(opacity)
    return result


class Panel:
    def __init__(
        self,
        add_to_legend: Callable[[str, Key], None],
        read_out: Callable[[str], None],
        item: Any,
        title: str,
        x: str,
        y: str,
    ) -> None:
        self._add_to_legend, self._read_out, self.title = add_to_legend, read_out, title or y
        self.series: list[tuple[Any, ...]] = []
        self.on_click: Callable[[float, float], object] = lambda x, y: None
        self.on_hover: Callable[[float, float], object] = lambda x, y: None
        self._ids: Sequence[str] = ()
        self._places, self._rings = np.zeros((0, 2)), None
        # Built from parts: a PlotItem takes ten times as long, for menus and axes that are never shown.
        self.item = item
        item.setContentsMargins(1, 1, 1, 1)
        item.setSpacing(0)
        self.box = item.addViewBox(1, 1, enableMenu=False, lockAspect=not (x or y))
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
        self.series.clear()

    def rule_lines(self) -> None:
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
        """NaN breaks the line. Only named curves are listed in the legend."""
        pen = pg.mkPen(colour, width=width, style=Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine)
        x, y = np.asarray(x, float), np.asarray(y, float)
        if np.isfinite(y).any():
            self.box.addItem(pg.PlotCurveItem(x, y, pen=pen, connect="finite", antialias=len(x) < 3000))
            if symbol:
                self.box.addItem(pg.ScatterPlotItem(x, y, symbol=symbol, size=7, brush=colour, pen=None))
        self._add_to_legend(name, Key(QColor(colour), symbol, pen.style()))
        self.series.append((name, x, y))

    def lines(self, x: Array, y: Array, colour: str | QColor, name: str = "", width: float = 1) -> None:
        """One line for each row of `y`."""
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
        self._add_to_legend(name, Key(faded(colour, 0.4), "s"))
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
        item = pg.ScatterPlotItem(places[:, 0], places[:, 1], symbol=symbol, size=size, pen=pen, brush=brush)
        self.box.addItem(item)
        self._add_to_legend(name, Key(QColor(colour), symbol, hollow=hollow))
        self.series.append((name, places[:, 0], places[:, 1]))

    def specimens(
        self,
        places: Array,
        ids: Sequence[str],
        labels: Sequence[str],
        marks: Marks,
        picked: Callable[[tuple[str, ...]], object],
    ) -> None:
        """A scatter by class, linked to the selection."""
        self._ids, self._places, names = ids, places, np.array(labels, dtype=object)
        step = 1 + len(ids) // 6000
        for name in (name for name in (*marks.classes, "") if name in labels):
            colour = faded(marks.colour(name), 0.8)
            self.points(
                places[names == name][::step],
                colour,
                marks.symbol(name),
                name or "no class",
                size=5 if len(ids) > 1500 else 7,
            )
        if step > 1:
            self._read_out(f"One specimen in {step} is drawn.")
        self._rings = pg.ScatterPlotItem(size=13, pen=pg.mkPen(ink(), width=1.5), brush=None)
        self.box.addItem(self._rings, ignoreBounds=True)
        self.on_click = lambda x, y: (row := self.nearest(x, y)) is None or picked((ids[row],))

    def nearest(self, x: float, y: float) -> int | None:
        """The specimen under the pointer."""
        pixels = np.hypot(*((self._places - (x, y)) / self.box.viewPixelSize()).T)
        return int(pixels.argmin()) if pixels.size and pixels.min() < _PICK_PIXELS else None

    def highlight(self, ids: Sequence[str]) -> None:
        if self._rings is not None:
            chosen = set(ids[:2000])
            self._rings.setData(pos=self._places[[each in chosen for each in self._ids]])

    def image(
        self, picture: Array, levels: tuple[float, float] | None = None, colours: Any = None, box: QRectF | None = None
    ) -> None:
        low, high = levels or (float(np.nanmin(picture)), float(np.nanmax(picture)))
        item = pg.ImageItem(picture, levels=(low, high if high > low else low + 1), axisOrder="row-major")
        if colours is not None:
            item.setColorMap(colours)
        if box is not None:
            item.setRect(box)
        self.box.addItem(item)
        self.box.invertY(True)

    def heat(
        self,
        values: Array,
        rows: Sequence[str],
        columns: Sequence[str],
        text: Callable[[int, int], str],
        picked: Callable[[int, int], object] | None = None,
        levels: tuple[float, float] | None = None,
        written: bool = True,
    ) -> None:
        """A heat map whose cells, if few, are written in. The pointer reads out any cell."""
        low, high = levels or (float(np.nanmin(values)), float(np.nanmax(values)))
        colours = pg.ColorMap(
            [0, 0.5, 1], [faded(paper(), 1), "#56a0d3", "#083d66" if ink().lightness() < 128 else "#d6ecff"]
        )
        self.image(np.nan_to_num(values, nan=low), (low, high), colours, QRectF(-0.5, -0.5, *values.shape[::-1]))
        self.ticks("left", rows)
        self.ticks("bottom", columns)
        self.box.setMouseEnabled(False, False)
        self.box.setRange(xRange=(-0.5, len(columns) - 0.5), yRange=(-0.5, len(rows) - 0.5), padding=0)
        for row, column in np.ndindex(*values.shape) if written and max(values.shape) <= 9 else ():
            strong = values[row, column] > low + 0.55 * (high - low)
            label = pg.TextItem(text(row, column), paper() if strong else ink(), anchor=(0.5, 0.5))
            label.setPos(column, row)
            self.box.addItem(label, ignoreBounds=True)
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
