"""The Measure step of projects and lots. While it is in view, it follows every edit."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, Signal

from morphosort.app.controllers import exports
from morphosort.app.controllers.context import Context
from morphosort.app.shell.commands import Command, Menu
from morphosort.app.shell.docks import Arrangement, Dock, around
from morphosort.app.shell.steps import Step, StepId
from morphosort.engine.core.blocks import Table
from morphosort.engine.core.problems import MorphosortError, Problem
from morphosort.engine.core.progress import Progress
from morphosort.engine.project.formats.outputs import Output
from morphosort.engine.project.types import Project
from morphosort.engine.reports.measurements import write_measurements
from morphosort.engine.workflows.measuring.exports import export_rois, export_surfaces
from morphosort.engine.workflows.measuring.mask_import import import_masks
from morphosort.engine.workflows.measuring.pipeline import has_distances, measure, with_distances
from morphosort.engine.workflows.measuring.table import Measurements
from morphosort.widgets.common import controls as ui
from morphosort.widgets.measuring.page import MeasurePage
from morphosort.widgets.panels.step import StepPanel

_MEASURE = "measure"
_EXPORT = Command(
    "export-measurements",
    "The &measurements…",
    "Save the rows in view as Excel or CSV",
    button="Export the table",
)
_IMPORT_MASKS = Command(
    "import-masks",
    "Import mas&ks…",
    "Take outlines from ilastik, Fiji or Cellpose",
    button="Import masks",
    icon="import",
)
_EXPORT_ROIS = Command("export-rois", "ImageJ R&OIs…", "Save the outlines for ImageJ's ROI Manager")
_EXPORT_STL = Command("export-stl", "&Surfaces as STL…", "Save each specimen's surface, for other programs")


class MeasureStep(QObject):
    entered = Signal(str)
    """The name of the table or study that was last in view."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._context, self._document = context, context.document
        self._state: object = None
        context.bind(_MEASURE, self.show_table, context.needs_specimens)
        context.offer(_EXPORT, self._export, self._without_table, Menu.EXPORT)
        if context.kind.measuring.outlining:
            context.offer(_IMPORT_MASKS, self._import_masks, context.needs_specimens)
            save = partial(self._export_outlines, export_rois, "outline")
            context.offer(_EXPORT_ROIS, save, context.needs_specimens, Menu.EXPORT)
        if len(context.kind.axes) == 3:
            save = partial(self._export_outlines, export_surfaces, "surface")
            context.offer(_EXPORT_STL, save, context.needs_specimens, Menu.EXPORT)
        self._report = ui.button(
            "Measurement report…", "Save the histograms and tables as PDF or HTML", self._save_report, style="row"
        )
        self._exporting = ui.button("Export the table…", _EXPORT.help, self._export, style="primary")
        self.page = MeasurePage()
        self._shown = _MEASURE
        self._views = {_MEASURE: ui.button("Measurements", "A row for each specimen", self.show_table, style="row")}
        self._list = ui.column(self._views[_MEASURE])
        self._saving = ui.container(ui.column(self._report, self._exporting))
        self.panel = StepPanel(self._list, primary=self._saving)
        if context.teaches:
            self.panel.say("Table and studies")
        else:  # A lot has no studies to choose among.
            self.panel.say("Measurements", "Click a row to see its specimen.")
            self._views[_MEASURE].hide()
        self.page.installEventFilter(self)
        self.page.picked.connect(context.pick)
        self.page.save_wanted.connect(partial(exports.save_figure, context))
        self.page.distances_typed.connect(self._take_distances)
        context.browser.take_class_keys_from(self.page.rows_slot)
        context.window.theme_changed.connect(self.page.redraw)
        self._document.selection_changed.connect(self._show_selection)

    def step(self) -> Step:
        return Step(
            StepId.MEASURE,
            "Table and studies",
            "ruler-square",
            "A table of each specimen's size and shape",
            self._arrangement,
            self.panel,
            (Dock.SETTINGS, Dock.CHECK) if self._context.teaches else (Dock.CHECK,),
            entered=self.enter,
        )

    def _arrangement(self) -> Arrangement:
        if self._shown == _MEASURE:
            return around(Dock.MEASUREMENTS, Dock.VIEWER)
        return around(Dock.RESULTS, Dock.VIEWER, Dock.SPECIMENS)

    def add_study(self, name: str, show_kept: Callable[[], bool]) -> None:
        """List the study of this command. `show_kept` shows its last result, and says whether there is one."""
        commands = self._context.window.commands
        action = commands.actions[name]
        button = self._views[name] = ui.button(
            action.iconText(), "", lambda: None if show_kept() else commands.run(name), style="row"
        )
        self._list.addWidget(button)
        action.changed.connect(self._follow_commands)

    def _follow_commands(self) -> None:
        for name, button in self._views.items():
            action = self._context.window.commands.actions[name]
            button.setEnabled(action.isEnabled())
            button.setToolTip(action.toolTip())

    def show_table(self) -> None:
        self.show_view(_MEASURE)

    def show_view(self, name: str) -> None:
        """Go to this step, with the table or the study of this name in view."""
        steps, self._shown = self._context.window.steps, name
        self._follow_view()
        steps.go(StepId.MEASURE)

    def enter(self) -> None:
        self._follow_view()
        self.entered.emit(self._shown)

    def _follow_view(self) -> None:
        self._saving.setVisible(self._shown == _MEASURE)
        self._follow_commands()
        for name, button in self._views.items():
            ui.restyle(button, held=name == self._shown)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Show:
            self.refresh()
            self._show_selection()
        return False

    def _show_selection(self) -> None:
        self.page.show_selection(self._document.selection)

    def refresh(self) -> None:
        if not self.page.isVisible():
            return
        context, project, store = self._context, self._document.project, self._document.store
        classes, fixed = [context.class_of(each) for each in project.included], context.fixed_settings
        if (state := (project.included, project.template, project.classes, classes, fixed)) == self._state:
            return
        self.page.between.setVisible(has_distances(project))
        self.page.distances.setText(", ".join(f"{a + 1}-{b + 1}" for a, b in project.template.distances))

        def work(progress: Progress) -> tuple[Measurements, Table]:
            found = replace(measure(project, store, progress, fixed), classes=tuple(classes))
            return found, found.for_people().table()

        def done(result: tuple[Measurements, Table]) -> None:
            self.page.show_measurements(
                *result,
                context.marks,
                ("no class" if project.classes else "all") if not context.lot_model else "to review",
            )
            self._allow_saving(True)

        def stopped(reason: str) -> None:
            self._state = None
            self.page.show_nothing(reason)

        def cancelled() -> None:
            if self._state is state:
                stopped("Stopped. Come back to Measure to go on.")

        self._state = state
        job = context.run("analysis", work, done, title="Measuring", key=_MEASURE, refused=stopped)
        job.on_cancel = cancelled
        self._allow_saving(False)

    def _allow_saving(self, allowed: bool) -> None:
        """Enable or disable the buttons that save, which are off while the table is being remade."""
        for button in (self._report, self._exporting):
            button.setEnabled(allowed)
        self._context.window.commands.refresh()

    def _without_table(self) -> str:
        return "" if self.page.isVisible() and self._exporting.isEnabled() else "Open Measure first."

    def _take_distances(self, text: str) -> None:
        try:
            project = with_distances(self._document.project, text)
        except MorphosortError as error:
            self._context.window.notices.post("error", str(error))
            return
        if project.template != self._document.project.template:
            self._context.window.notices.withdraw("error")
            self._document.edit("Choose the distances", project)

    def _import_masks(self) -> None:
        self._context.window.dialogs.files("Import masks or ImageJ ROIs", self._read_masks)

    def _read_masks(self, paths: list[Path]) -> None:
        project, store = self._document.project, self._document.store

        def done(result: tuple[Project, list[Problem]]) -> None:
            if self._document.project is not project:  # It was edited meanwhile.
                self._read_masks(paths)
                return
            self._document.edit("Import masks", result[0])
            self._context.window.notices.post_problems("masks", result[1])
            if not self._document.current:
                self._context.pick([each.id for each in result[0].specimens[:1]])

        work = partial(import_masks, project, store, paths)
        self._context.run("files", work, done, title="Importing masks", key=_IMPORT_MASKS.name)

    def _export_outlines(self, export: Callable[..., int], noun: str) -> None:
        work = partial(export, self._document.project, self._document.store, fixed=self._context.fixed_settings)
        exports.export_each(self._context.window, noun, work)

    def _export(self) -> None:
        self._save("Export the measurements", exports.TABLE_FILTERS, Output.MEASUREMENTS)

    def _save_report(self) -> None:
        self._save("Save the report", exports.REPORT_FILTERS[:2], Output.REPORT)

    def _save(self, title: str, filters: Sequence[str], output: Output) -> None:
        if found := self.page.measured:
            write = partial(
                write_measurements, found=found, classes=self._document.project.classes, rows=self.page.rows_in_view
            )
            exports.export(
                self._context, title, f"Measurements of {self._document.name}", filters, write, output=output
            )
