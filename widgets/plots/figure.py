"""A figure of one or more plots, with a legend. It remembers its numbers, so that they can be saved too."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QPalette, QResizeEvent
from PySide6.QtWidgets import QWidget

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.blocks import Cell
from morphosort.engine.project.types import Specimen
from morphosort.widgets.common import controls as ui
from morphosort.widgets.common.class_styles import ClassStyles
from morphosort.widgets.common.theme import paper
from morphosort.widgets.plots.axis import Axis
from morphosort.widgets.plots.captions import Legend, LegendEntry, Title
from morphosort.widgets.plots.colouring import attributes_of, categorise, colour_columns, crossed_with
from morphosort.widgets.plots.groups import GroupShape
from morphosort.widgets.plots.panel import Panel

_BEYOND = 20
"""The legend's row or column, past those of any plot."""
_TALLEST, _WIDEST = 1.3, 2.6
"""A plot's height over its width at most, and its width over its height."""


class _AspectFrame(QWidget):
    """Holds the canvas, and adds margins where its plots would otherwise become narrow strips."""

    def __init__(self, canvas: QWidget) -> None:
        super().__init__()
        self._canvas, self.grid = canvas, (0, 0)
        """Rows and columns of plots."""
        self.tallest: float | None = None
        """A plot's height over its width at most; None to fill the frame."""
        canvas.setParent(self)
        self.setMinimumSize(120, 120)
        self.setBackgroundRole(QPalette.ColorRole.Base)
        self.setAutoFillBackground(True)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.fit()

    def fit(self) -> None:
        area, (rows, columns) = self.rect(), self.grid
        if self.tallest:
            area.setHeight(min(self.height(), round(self.tallest * self.width() * rows / columns)))
            area.setWidth(min(self.width(), round(_WIDEST * self.height() * columns / rows)))
            area.moveCenter(self.rect().center())
        self._canvas.setGeometry(area)


class Figure(QWidget):
    save_wanted = Signal(object)

    def __init__(self, name: str, *tools: ui.Part) -> None:
        super().__init__()
        self.name, self.panels = name, list[Panel]()
        self.canvas = ui.named(pg.GraphicsLayoutWidget(), name)
        self.canvas.setBackground(paper())
        self.canvas.ci.setContentsMargins(4, 2, 8, 2)
        self.canvas.ci.setSpacing(4)
        self.canvas.scene().sigMouseClicked.connect(self._clicked)
        self.canvas.scene().sigMouseMoved.connect(self._moved)
        self._legend: Legend | None = None
        self.canvas.ci.geometryChanged.connect(self._show_legend)
        self._exporting = False
        self.legend_for_classes = True
        """False where the classes' marks are explained beside the figure."""
        save = ui.tool(
            "Save…", "Save this plot as PDF, SVG or PNG, or its numbers as CSV", lambda: self.save_wanted.emit(self)
        )
        self.readout = ui.ElidedLabel("quiet")
        self.specimens: Callable[[], Mapping[str, Specimen]] = dict
        """By id, for the names in an export and the columns to colour by."""
        self.own_numbers: Callable[[], Iterable[Sequence[Cell]]] | None = None
        """Saved in place of what is drawn, where more is known. The first two headings are plot and series."""
        self.colour_by = ui.Choice("Colour by", tooltip="Colour the specimens by a column of their sheet")
        self.colour_by.setSizeAdjustPolicy(ui.Choice.SizeAdjustPolicy.AdjustToContents)
        self.colour_by.on_pick(self.recolour).hide()
        self._frame = _AspectFrame(self.canvas)
        top = ui.row(*tools, self.colour_by, self.readout, save, grow=self.readout, margin=1)
        self.setLayout(ui.column(top, self._frame, grow=self._frame))

    def panel(
        self, row: int = 0, column: int = 0, *, title: str = "", x: str = "", y: str = "", rows: int = 1
    ) -> Panel:
        """Add and return a panel. Without axis labels it is a picture, with no axes and equal scales."""
        self.panels.append(
            Panel(self.add_to_legend, self.readout.setText, self.canvas.addLayout(row, column, rows), title, x, y)
        )
        panel = self.panels[-1]
        panel.on_scatter = self._offer_colourings
        panel.name_of = lambda each: specimen.name if (specimen := self.specimens().get(each)) else ""
        self._frame.grid = max(self._frame.grid[0], row + rows), max(self._frame.grid[1], column + 1)
        if x or y:
            self._frame.tallest = _TALLEST
        return panel

    def share_view(self, places: Array) -> None:
        """Show (n, 2) places in every panel at one scale, and keep the panels near the shape of those."""
        width, height = np.ptp(places, axis=0)
        self._frame.tallest = height / width + 0.25 if width else None
        for panel in self.panels:
            panel.box.setRange(QRectF(*places.min(axis=0), *np.ptp(places, axis=0)), padding=0.04)

    def draw_in_turns(self, drawing: Iterator[None]) -> None:
        """Run a generator that draws many panels. Wherever it yields, the window gets a turn."""
        is_done = next(drawing, True)
        self.setUpdatesEnabled(bool(is_done))
        if is_done:
            self._frame.fit()
        else:
            QTimer.singleShot(0, self, lambda: self.draw_in_turns(drawing))

    def _offer_colourings(self) -> None:
        titles = colour_columns(list(self.specimens().values()))
        alone = ((f"By {each}", (each, False)) for each in titles)
        has_classes = any(each.label for each in self.specimens().values())
        crossed = ((f"By class and {each}", (each, True)) for each in titles if has_classes)
        self.colour_by.offer([("By class", None), *alone, *crossed], self.colour_by.value)
        self.colour_by.setVisible(bool(titles))

    def recolour(self) -> None:
        (title, with_class), known = self.colour_by.value or ("", False), self.specimens()
        self.clear_legend()
        for panel in (panel for panel in self.panels if panel.ids):
            if title:
                keys, order = categorise(
                    [attributes_of(known[i]).get(title, "") if i in known else "" for i in panel.ids]
                )
                if with_class:
                    keys, order = crossed_with(panel.by_class[0], keys, order)
                panel.colour(keys, ClassStyles(order), none="not stated")
            else:
                panel.colour(*panel.by_class)

    def clear_legend(self) -> None:
        if self._legend:
            self._legend.clear()

    def add_to_legend(self, name: str, key: LegendEntry) -> None:
        if name:
            self._legend = self._legend or Legend()
            self._legend.add(name, key)
            self._show_legend()

    def highlight(self, ids: Sequence[str]) -> None:
        for panel in self.panels:
            panel.highlight(ids)

    def numbers(self) -> Iterator[Sequence[Cell]]:
        """Return the rows of what is drawn now. They may be taken later, and on another thread."""
        if self.own_numbers:
            return iter(self.own_numbers())
        drawn = [(panel.title, panel.numbers()) for panel in self.panels]
        rows = ((title, *row) for title, rows in drawn for row in rows)
        return chain([("plot", "series", "x", "y", "value", "name")], rows)

    def set_exporting(self, exporting: bool, groups: GroupShape | None = None) -> None:
        """Switch to or from the look of a saved figure, with `groups` drawn round each class."""
        self._exporting = exporting
        self.canvas.ci.setContentsMargins(4, 8 if exporting else 2, 8, 2)
        for panel in self.panels:
            panel.set_exporting(exporting, groups)
        for item in self.canvas.scene().items():
            if isinstance(item, Axis | Title):
                item.set_exporting(exporting)
        self._show_legend()

    def _show_legend(self) -> None:
        """Give the legend a column or a row of its own, so that it covers no data."""
        if self._legend is None:
            return
        legend, layout, (rows, columns) = self._legend, self.canvas.ci.layout, self._frame.grid
        shown, was_below = self._exporting or self.legend_for_classes or bool(self.colour_by.value), legend.is_below
        legend.arrange(self.canvas.ci.size(), shown=shown, full_names=self._exporting)
        if legend.parentLayoutItem() is None or legend.is_below != was_below:
            if legend.parentLayoutItem():
                layout.removeItem(legend)
            layout.addItem(legend, *((_BEYOND, 0, 1, columns) if legend.is_below else (0, _BEYOND, rows, 1)))

    def _under(self, position: QPointF) -> Iterator[tuple[Panel, float, float]]:
        for panel in self.panels:
            if panel.box.sceneBoundingRect().contains(position):
                point = panel.box.mapSceneToView(position)
                yield panel, point.x(), point.y()

    def _clicked(self, event: Any) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            for panel, x, y in self._under(event.scenePos()):
                if event.double():
                    panel.box.reset_zoom()
                else:
                    panel.on_click(x, y)

    def _moved(self, position: QPointF) -> None:
        for panel, x, y in self._under(position):
            panel.on_hover(x, y)
