"""Distances along a sequence, within a set, for one pair, and between classes."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.blocks import COLOURS
from morphosort.engine.core.settings import Settings, Value
from morphosort.engine.kinds.volumes import distance_matrices
from morphosort.engine.kinds.volumes.distance_study import DistanceStudy, Pair
from morphosort.engine.kinds.volumes.distances import transport
from morphosort.engine.project.types import Project
from morphosort.widgets.common import controls as ui
from morphosort.widgets.common.theme import ink
from morphosort.widgets.plots.figure import Figure
from morphosort.widgets.plots.panel import Panel
from morphosort.widgets.results.page import Maker, ResultPage

_AXIS_WIDTH = 76


class DistancesPage(ResultPage):
    options_chosen = Signal()
    pair_wanted = Signal(int, int)
    grid_wanted = Signal(object, int)
    """The rows of one sequence, and the position among them to measure from."""

    def __init__(self, project: Project, study: DistanceStudy) -> None:
        super().__init__(project)
        self.study, found = study, study.distances
        self._pair: Pair | None = None
        self._grid: tuple[int, Array] | None = None
        self._cursors: list[Any] = []
        self._frame_id = ""
        self.name = ui.Choice("Distance", ui.plain_options(distance_matrices.NAMES), "What is compared.")
        self.weights = ui.Choice("Weights", ui.plain_options(transport.WEIGHTS), "The mass of each principal vector.")
        self.order = ui.Choice("Order", [(f"p = {p}".replace("inf", "∞"), p) for p in transport.ORDERS])
        shown: dict[ui.Choice, Value] = {
            self.name: found.name,
            self.weights: found.settings["weights"],
            self.order: found.settings["p"],
        }
        for choice, value in shown.items():
            choice.show_value(value)
            choice.on_pick(self.options_chosen.emit)
            choice.setEnabled(choice is self.name or found.name == "transport")
        # With one sequence, its name is left off its frames.
        alone = f"{study.sequences[0]} " if len(set(study.sequences)) == 1 else ""
        timed = [(found.names[row].removeprefix(alone), row) for row, each in enumerate(study.sequences) if each]
        self.origin = ui.Choice("From frame", timed, "The frame that the others are compared with.").on_pick(
            self.redraw
        )
        options = ui.form(*((each.accessibleName(), each) for each in (*shown, self.origin)))
        tabs: dict[str, Maker] = {"Over time": self._curve, "Three by three": self._transport_grid} if timed else {}
        tabs |= {"Matrix": self._matrix, "Dendrogram": self._dendrogram, "Map": self._map, "Pair": self._pair_view}
        tabs |= {"Between classes": self._classes} if study.classes.matrices else {}
        note = "Choose a pair by clicking the matrix, or by selecting two specimens."
        self.lay_out(study.verdict, tabs, options, notes=[note], problems=study.problems)
        options.setRowVisible(self.origin, bool(timed))

    @property
    def options(self) -> tuple[str, Settings]:
        return self.name.value, {"weights": self.weights.value, "p": self.order.value}

    def show_pair(self, pair: Pair, *, reveal: bool) -> None:
        self._pair = pair
        self.forget(self._makers.index(self._pair_view))
        if reveal:
            self.tabs.setCurrentIndex(self._makers.index(self._pair_view))

    def show_grid(self, origin: int, curves: Array) -> None:
        self._grid = origin, curves
        self.forget(self._makers.index(self._transport_grid))

    def show_frame(self, specimen_id: str) -> None:
        """Move the cursors to the frame that the viewer shows."""
        self._frame_id = specimen_id
        ids = [self.study.distances.ids[row] for row in self._sequence()] if self._cursors else []
        for cursor in self._cursors if specimen_id in ids else ():
            if isValid(cursor):
                cursor.setValue(self._times()[0][ids.index(specimen_id)])

    def _sequence(self) -> list[int]:
        sequences = self.study.sequences
        return [row for row, name in enumerate(sequences) if name == sequences[self.origin.value]]

    def _times(self) -> tuple[Array, str]:
        """Return the times of the sequence's frames, or their numbers if the file states none, and the axis's title."""
        rows, known = self._sequence(), self.study.over_time
        if known and np.isfinite(known.times[rows]).all():
            return known.times[rows], f"Time ({known.time_unit})"
        return np.arange(1, len(rows) + 1), "Frame"

    def _over_time(self, panel: Panel, values: Array, name: str) -> None:
        """Plot a value for each frame, with a cursor that follows the viewer and can be dragged to move it."""
        rows, (times, _) = self._sequence(), self._times()

        def go_to(x: float, y: float = 0) -> None:
            self.picked.emit((self.study.distances.ids[rows[np.abs(times - x).argmin()]],))

        panel.curve(times, values, COLOURS[0], symbol="o")
        panel.series[-1] = (name, *panel.series[-1][1:])
        pen, bounds = pg.mkPen(COLOURS[5], width=2), (times.min(), times.max())
        cursor = pg.InfiniteLine(times[0], pen=pen, movable=True, bounds=bounds)
        cursor.sigDragged.connect(lambda line: go_to(line.value()))
        panel.add_marker(cursor)
        panel.on_click = go_to
        self._cursors = [*filter(isValid, self._cursors), cursor]
        self.show_frame(self._frame_id)

    def _curve(self) -> QWidget:
        found, figure, known = self.study.distances, self.figure("Distance over time"), self.study.over_time
        rows, (_, title) = self._sequence(), self._times()
        panel = figure.panel(x=title, y=f"Distance ({found.name})")
        self._over_time(panel, found.matrix[self.origin.value, rows], found.name)
        figure.readout.setText("The cursor follows the viewer's time slider. Click or drag to go to a frame.")
        if known and np.isfinite(known.volumes[rows]).any():
            self._over_time(
                figure.panel(1, 0, x=title, y=f"Volume ({known.volume_unit})"), known.volumes[rows], "volume"
            )
            for each in figure.panels:  # So that their times line up.
                each.axes["left"].setWidth(_AXIS_WIDTH)
        elif known:
            figure.readout.setText("To plot the volume too, draw a crop box or set a threshold at the Find step.")
        return figure

    def _transport_grid(self) -> QWidget:
        """Plot the transport distance over time for each of the three orders and three weights."""
        if self._grid is None or self._grid[0] != self.origin.value:
            self.grid_wanted.emit(self._sequence(), self.origin.value)
            return ui.hint("Measuring…")
        figure = self.figure("Transport over time")
        figure.canvas.ci.setSpacing(0)
        figure.draw_in_turns(self._draw_grid(figure, self._grid[1]))
        return figure

    def _draw_grid(self, figure: Figure, curves: Array) -> Iterator[None]:
        for (row, p), (column, weights) in product(enumerate(transport.ORDERS), enumerate(transport.WEIGHTS)):
            y = " " if column else f"p = {p}".replace("inf", "∞")
            panel = figure.panel(
                row, column, title="" if row else f"{weights} weights", x=self._times()[1] if row == 2 else "", y=y
            )
            panel.axes["left"].setWidth(48)
            self._over_time(panel, curves[row, column], f"{weights}, p={p}")
            yield

    def _matrix(self) -> QWidget:
        found, figure = self.study.distances, self.figure("Distance matrix")
        order = np.arange(len(found.ids)) if all(self.study.sequences) else self.study.order
        names, matrix = [found.names[row] for row in order], found.matrix[np.ix_(order, order)]
        figure.readout.setText("Click a cell to compare that pair.")
        figure.panel(x=" ", y=" ").heat(
            matrix,
            names,
            names,
            lambda *at: f"{matrix[at]:.3g}",
            lambda row, column: self.pair_wanted.emit(order[row], order[column]),
            bar=f"Distance ({found.name})",
        )
        return figure

    def _dendrogram(self) -> QWidget:
        study, figure = self.study, self.figure("Dendrogram")
        ids = [study.distances.ids[row] for row in study.order]
        panel = figure.panel(x=" ", y="Mean distance")
        panel.lines(study.branches[..., 0], study.branches[..., 1], ink())
        panel.specimens(
            np.column_stack([range(len(ids)), np.zeros(len(ids))]),
            ids,
            self.labels_of(ids),
            self.marks,
            self.picked.emit,
        )
        panel.ticks("bottom", [study.distances.names[row] for row in study.order])
        return figure

    def _map(self) -> QWidget:
        figure, ids = self.figure("Map"), self.study.distances.ids
        figure.readout.setText("Volumes that are alike lie close together (classical scaling).")
        panel = figure.panel(x="First axis", y="Second axis")
        panel.box.setAspectLocked(True)
        panel.specimens(self.study.positions, ids, self.labels_of(ids), self.marks, self.picked.emit)
        return figure

    def _pair_view(self) -> QWidget:
        pair = self._pair
        if pair is None:
            return ui.hint("Click a cell of the matrix, or select two specimens.")
        figure = self.figure("Pair")
        figure.readout.setText(
            f"Distance {pair.distance:.4g}. Tensor cosines run from {pair.cosines[0]:.3f} to {pair.cosines[-1]:.3f}."
        )
        for row, (name, picture) in enumerate(zip(pair.names, pair.slices, strict=True)):
            figure.panel(row, 0, title=name).image(picture)
        angles = figure.panel(0, 1, x="Dimension", y="Canonical angle (°)", rows=2)
        for number, (axis, plan) in enumerate(zip("ZYX", pair.plans, strict=True)):
            dimensions = np.arange(1, pair.angles.shape[1] + 1)
            angles.curve(dimensions, np.degrees(pair.angles[number]), COLOURS[number + 4], axis, symbol="ost"[number])
            names = [*map(str, dimensions), "+"][: len(plan)]
            panel = figure.panel(
                0,
                2 + number,
                title=f"Transport plan, {axis}",
                x="To vector",
                y=" " if number else "From vector",
                rows=2,
            )
            panel.heat(plan, names, names, lambda row, column, plan=plan: f"{plan[row, column]:.3f}", written=False)  # type: ignore[misc]
        return figure

    def _classes(self) -> QWidget:
        between, figure = self.study.classes, self.figure("Between classes")
        names = between.classes
        for number, (title, matrix) in enumerate(between.matrices.items()):
            panel = figure.panel(*divmod(number, 2), title=title, x=" ", y=" ")
            panel.heat(matrix, names, names, lambda *at, matrix=matrix: f"{matrix[at]:.2f}", written=len(names) <= 5)
        return figure
