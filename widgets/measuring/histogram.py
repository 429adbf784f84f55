"""One measurement's histogram for each class. A click on a bin selects its specimens."""

from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Signal

from morphosort.engine.core.arrays import Array
from morphosort.engine.workflows.measuring.table import Column
from morphosort.widgets.common.class_styles import ClassStyles
from morphosort.widgets.common.theme import ink
from morphosort.widgets.plots.figure import Figure
from morphosort.widgets.plots.panel import faded


class Histogram(Figure):
    rows_picked = Signal(object)

    def __init__(self, column: Column, rows: Array, keys: Sequence[str], marks: ClassStyles, none: str) -> None:
        """Plot these `rows` of a column. `keys` has every row's class, and `none` names the rows without one."""
        super().__init__(f"Histogram of {column.quantity.title.lower()}")
        self._values = column.values * (100 if column.quantity.share else 1)
        self.plot = panel = self.panel(x=column.axis_title, y="Specimens")
        (edges, bins), own = column.histogram(rows), np.array(keys, dtype=object)[rows]
        middles, present = (edges[:-1] + edges[1:]) / 2, set(own)
        for key in filter(present.__contains__, (*marks.classes, "")):
            counts = np.bincount(bins[(own == key) & (bins >= 0)], minlength=len(middles))
            x, y, colour = np.repeat(edges, 2), np.pad(np.repeat(counts, 2), 1), marks.colour(key)
            panel.box.addItem(pg.PlotCurveItem(x, y, pen=None, fillLevel=0, brush=faded(colour, 0.22)))
            panel.curve(x, y, colour, key or (none if len(present) > 1 else ""))
            # An export gives the counts, not the corners of the steps.
            panel.series[-1] = key or none, middles, counts
        panel.show_grid_lines()
        panel.box.setMouseEnabled(False, False)
        self._chosen = pg.ScatterPlotItem(symbol="t1", size=10, brush=ink(), pen=None)
        panel.add_marker(self._chosen)

        def pick(x: float, y: float) -> None:
            if edges[0] <= x <= edges[-1]:
                self.rows_picked.emit(rows[bins == np.digitize(x, edges[1:-1])].tolist())

        panel.on_click = pick
        self.readout.setText("Click a bar to select its specimens.")

    def show_rows(self, rows: Sequence[int]) -> None:
        values = self._values[list(rows[:2000])]
        self._chosen.setData(values[np.isfinite(values)], np.zeros(np.isfinite(values).sum()))
