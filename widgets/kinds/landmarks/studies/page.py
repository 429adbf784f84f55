"""What the pages of the studies of shape share: deformation grids, tables and exports."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Protocol

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.blocks import NO_CLASS, Cell, Table
from morphosort.engine.core.codes import Code
from morphosort.engine.core.problems import Problem
from morphosort.engine.core.settings import YES_NO, Setting, Settings, Value
from morphosort.engine.kinds.landmarks.geometry.shapes import as_points, is_planar
from morphosort.engine.kinds.landmarks.statistics.changes import ShapeChange, ShapeChanges
from morphosort.engine.kinds.landmarks.statistics.permutation import Effect
from morphosort.engine.kinds.landmarks.studies.aligned import FAULTS, SpecimenRows
from morphosort.engine.kinds.landmarks.studies.variables import CORRECT_SIZE, PERMUTATIONS
from morphosort.engine.project.types import Project
from morphosort.engine.registry.parts import StudyResult
from morphosort.engine.reports.studies import main_table
from morphosort.widgets.common import controls as ui
from morphosort.widgets.common.tables import DataTable
from morphosort.widgets.common.theme import ink
from morphosort.widgets.kinds.landmarks.drawing import PLANES, Drawing
from morphosort.widgets.plots.figure import Figure
from morphosort.widgets.plots.panel import Panel, faded
from morphosort.widgets.results.page import Maker, ResultPage

DEFORMATION = "Deformation"
_END_SHAPE = 0.16
"""Half the length of a shape at the end of an axis, as a share of the scores' range."""
_TIMES = (1, 2, 4, 8, 16)
_CLEAR_MOVE = 0.09
"""Of the shape's length: as far as automatic exaggeration takes the landmark that moves most."""


class ShownResult(StudyResult, Protocol):
    @property
    def changes(self) -> ShapeChanges: ...

    @property
    def methods(self) -> str: ...

    @property
    def problems(self) -> tuple[Problem, ...]: ...


class ShapePage(ResultPage):
    """The base of each study's page. A subclass adds its controls, and then calls `fill` with its plots."""

    export_wanted = Signal()
    check_wanted = Signal()
    settings_chosen = Signal(object)
    """Of the study, which then runs again."""

    def __init__(self, project: Project, result: ShownResult, specimen_rows: SpecimenRows | None = None) -> None:
        super().__init__(project)
        self.result, self._specimen_rows, changes = result, specimen_rows, result.changes
        self._tabs_of: dict[QWidget, Sequence[str]] = {}
        self.form = ui.form()
        self.plane = ui.Choice("Seen from", PLANES, "The mean shape is longest along x, and shortest along z.")
        between = [("Between two means", None)] if len(changes.groups) > 1 else []
        axes = [(axis.name[0].upper() + axis.name[1:], axis) for axis in changes.axes]
        self.along = ui.Choice("Along", [*axes[:1], *between, *axes[1:]])
        self.along.setCurrentIndex(0)
        self.source, self.target = (ui.Choice(name, ui.plain_options(changes.groups)) for name in ("From", "To"))
        self.target.setCurrentIndex(1)
        times = [("Automatic", 0), *((f"{each} ×", each) for each in _TIMES)]
        self.exaggeration = ui.Choice("Exaggerate", times, "Magnify small differences.")
        self.axis_ends = ui.Choice("Axis ends", [("With their shapes", True), ("Bare", False)])
        self.tabs.currentChanged.connect(self._show_controls)

    @property
    def choices(self) -> Settings:
        """The settings that gave this result, so that running it again keeps them."""
        return {}

    def setting(self, setting: Setting, options: Sequence[tuple[str, Value]], value: Value) -> ui.Choice:
        """Add a choice that runs the study again."""
        choice = self.control(ui.Choice(setting.label, options, setting.help))
        choice.show_value(value)
        return choice.on_pick(lambda: self.settings_chosen.emit({setting.name: choice.value}))

    def offer_permutations(self, count: int) -> None:
        self.setting(PERMUTATIONS, [(f"{each:,}", each) for each in sorted({999, 9_999, count})], count)

    def offer_size_correction(self, corrected: bool) -> None:
        self.setting(CORRECT_SIZE, [("No", "no"), ("Yes", "yes")], YES_NO[corrected])

    @property
    def drawing(self) -> Drawing:
        return Drawing(
            self.result.changes.links(self.project.template.links),
            self.plane.value,
            not self.result.changes.scheme.harmonics,
        )

    def control(self, choice: ui.Choice, *tabs: str) -> ui.Choice:
        """Add a choice that shows beside these tabs and redraws them; with no tabs, it shows beside all."""
        self.form.addRow(ui.label(choice.accessibleName(), wrap=False), choice)
        self._tabs_of[choice] = tabs
        return choice.on_pick(self._follow_controls) if tabs else choice

    def fill(
        self,
        tabs: Mapping[str, Maker],
        *side: ui.Part,
        notes: Sequence[str] = (),
        with_shapes: Sequence[str] = (),
        ordinations: Sequence[str] = (),
    ) -> None:
        """Lay out `tabs`, then the grids and the tables. `with_shapes` are those of `tabs` that draw shapes."""
        for choice in (self.along, self.source, self.target):
            self.control(choice, DEFORMATION)
        if ordinations:
            self.control(self.axis_ends, *ordinations)
        self.control(self.exaggeration, DEFORMATION, *ordinations)
        if not is_planar(self.result.changes.mean):
            self.control(self.plane, DEFORMATION, *with_shapes, *ordinations)
        tables = self.result.tables()
        self.main_table = main_table(tables)
        if self._specimen_rows:
            export = ui.button("Export scores…", "A named row for each specimen", self.export_wanted.emit)
        else:
            export = ui.button(
                "Export table…", f"The table in view, or else {self.main_table.title}", self.export_wanted.emit
            )
        plots = {**tabs, DEFORMATION: self._deformation}
        shown = (each.title for each in tables if each is self.main_table or not each.own_sheet)
        makers = plots | {title: partial(self.table, title) for title in shown} | {"Methods": self._methods}
        buttons, problems = [export], self.result.problems
        if any(each.code in (*FAULTS, Code.MIXED_UNITS) for each in problems):
            buttons += [ui.button("Open Check", "Mend the shapes that look wrong", self.check_wanted.emit)]
        self.lay_out(self.result.verdict, makers, self.form, *side, *buttons, notes=notes, problems=problems)
        self._show_controls()

    def scatter(self, figure: Figure, places: Array, x: str, y: str, *, equal_scales: bool = False) -> Panel:
        """Plot the result's specimens. The figure's exported numbers carry every column of their table."""
        specimen_rows, table = self._specimen_rows, self.main_table
        assert specimen_rows
        panel = figure.panel(0, 0, x=x, y=y)
        panel.box.setAspectLocked(equal_scales)
        labels = [label if label in self.marks.classes else "" for label in specimen_rows.labels]
        panel.specimens(places, specimen_rows.ids, labels, self.marks, self.picked.emit)

        def numbers() -> list[Sequence[Cell]]:
            rows = zip(specimen_rows.labels, places.tolist(), table.rows, strict=True)
            heading = ("plot", "series", "x", "y", *table.columns)
            return [heading, *((figure.name, label, *place, *row) for label, place, row in rows)]

        figure.own_numbers = numbers
        return panel

    def ordination(self, figure: Figure, scores: Array, axes: Sequence[int], titles: Sequence[str]) -> Panel:
        """Scatter two columns of (n, axes) scores on equal scales, with the shape at each end of each axis."""
        changes, places, drawing = self.result.changes, scores[:, axes], self.drawing
        low, high = places.min(axis=0), places.max(axis=0)
        if not self.axis_ends.value or (high <= low).any():
            return self.scatter(figure, places, titles[0], titles[1], equal_scales=True)
        # An axis's step is two standard deviations. `moves` has the change of shape at the four ends of the plot.
        steps = [changes.axes[axis].step / (2 * places[:, side].std()) for side, axis in enumerate(axes)]
        moves = np.array([end[side] * steps[side] for side in (0, 1) for end in (low, high)])
        times = self.exaggeration.value or _automatic_exaggeration(changes.mean, changes.mean + moves)
        across = f"{titles[0]}; shapes exaggerated {times} ×" if times > 1 else titles[0]
        panel = self.scatter(figure, places, across, titles[1], equal_scales=True)
        ends = changes.mean + times * moves
        extent = np.abs(as_points(ends)[..., drawing.plane]).max(axis=(0, 1))
        scale = _END_SHAPE * (high - low).max() / extent.max()
        gap = scale * (extent + 0.25 * extent.max())
        centres = [(low[0] - gap[0], 0), (high[0] + gap[0], 0), (0, low[1] - gap[1]), (0, high[1] + gap[1])]
        for shape, centre in zip(ends, centres, strict=True):
            placed = replace(drawing, scale=scale, centre=centre)
            placed.shapes(panel, changes.mean[None], faded(NO_CLASS, 0.6))
            placed.shapes(panel, shape[None], ink())
        return panel

    def _methods(self) -> QWidget:
        text = ui.named(QPlainTextEdit(re.sub("\n+", "\n\n", self.result.methods)), "Methods")
        text.setReadOnly(True)
        copy = ui.button(
            "Copy", "Copy the methods and references", lambda: QGuiApplication.clipboard().setText(self.result.methods)
        )
        return ui.container(ui.column(text, ui.row(ui.STRETCH, copy), grow=text, margin=4))

    def _follow_controls(self) -> None:
        self._show_controls()
        self.redraw()

    def _show_controls(self) -> None:
        current = self.tabs.tabText(self.tabs.currentIndex())
        for widget, tabs in self._tabs_of.items():
            idle = widget in (self.source, self.target) and self.along.value is not None
            idle |= widget is self.along and self.along.count() < 2
            self.form.setRowVisible(widget, not idle and (not tabs or current in tabs))

    @property
    def table_to_export(self) -> Table:
        shown = (each for each in self.result.tables() if each.title == self.tabs.tabText(self.tabs.currentIndex()))
        return self.main_table if self._specimen_rows else next(shown, self.main_table)

    def table(self, title: str) -> QWidget:
        table = next(each for each in self.result.tables() if each.title == title)
        view, specimen_rows = DataTable(table, self.marks), self._specimen_rows
        if specimen_rows and title == self.main_table.title:
            view.rows_picked.connect(lambda rows: self.picked.emit(tuple(specimen_rows.ids[row] for row in rows)))
        return view

    @property
    def change(self) -> ShapeChange:
        changes, axis = self.result.changes, self.along.value
        return changes.along(axis) if axis else changes.between(self.source.value, self.target.value)

    def _deformation(self) -> QWidget:
        change, axis, figure, drawing = self.change, self.along.value, self.figure(DEFORMATION), self.drawing
        times, corners = self.exaggeration.value or _automatic_exaggeration(change.source, change.ends), []
        figure.readout.setText(axis.note if axis else "From one mean shape, which stays in grey, to the other.")
        width, height = np.ptp(as_points(change.source)[:, drawing.plane], axis=0)
        for number, (end, caption) in enumerate(zip(change.ends, change.captions, strict=True)):
            shape = change.source + times * (end - change.source)
            title = f"{caption}, exaggerated {times} ×" if times > 1 and (axis or number) else caption
            panel = figure.panel(*((number, 0) if width > 1.35 * height else (0, number)), title=title)
            corners.append(drawing.grid(panel, change.source, shape))
            drawing.shapes(panel, change.source[None], faded(NO_CLASS, 0.8))
            colour = self.marks.colour(caption) if caption in self.marks.classes else ink()
            drawing.shapes(panel, shape[None], colour, width=2.2 if len(drawing.links) < 40 else 1.4)
        figure.share_view(np.vstack(corners))
        return figure


def _automatic_exaggeration(shape: Array, ends: Array) -> int:
    source = as_points(shape)
    move = np.linalg.norm(as_points(ends) - source, axis=2).max() / np.ptp(source, axis=0).max()
    return max(each for each in _TIMES if each == 1 or each * move <= _CLEAR_MOVE)


def individuals_note(effect: Effect) -> str:
    if effect.individuals < effect.specimens:
        return f"The {effect.specimens:,} specimens come from {effect.individuals:,} individuals, each kept whole."
    return (
        "Each specimen counts as an individual. If some share an animal or a plant, set their group, or p is too low."
    )
