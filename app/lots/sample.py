"""The Sample step: which sample it is, what it is graded by, and what it weighs."""

from functools import partial

from PySide6.QtCore import QObject

from morphosort.app.lab.specifications import SpecificationDialog
from morphosort.app.lots.open_lot import OpenLot
from morphosort.app.shell.commands import Command, Menu
from morphosort.app.shell.docks import Column, Dock
from morphosort.app.shell.steps import Step, StepId
from morphosort.engine.core.blocks import Block
from morphosort.engine.core.problems import MorphosortError
from morphosort.engine.core.progress import Progress
from morphosort.engine.project.specification import Specification
from morphosort.engine.reports import grading
from morphosort.engine.workflows.lots import record
from morphosort.engine.workflows.lots.lab.library import Library, read_library
from morphosort.engine.workflows.lots.lot import model_title
from morphosort.engine.workflows.lots.register import require_unused_name
from morphosort.widgets.common import controls as ui
from morphosort.widgets.lots.details import SampleForm
from morphosort.widgets.lots.weighing import WeighingForm
from morphosort.widgets.panels.step import StepPanel
from morphosort.widgets.results.blocks import blocks_view

_SPECIFICATIONS = Command("specifications", "S&pecifications…", "Edit the tables of grades, or read one from a sheet")
_FORM_SHARE = 0.3


class SampleStep(QObject):
    def __init__(self, open_lot: OpenLot, watching: ui.Part) -> None:
        """`watching` is the widget that shows the state of the watched folder."""
        super().__init__(open_lot)
        self._open_lot, context = open_lot, open_lot.context
        self._context, self._document, self._window = context, context.document, context.window
        self._library, self._checked_name = Library(()), ""
        self.form, self.weighing = SampleForm(), WeighingForm()
        self.specification = ui.Choice("Specification", tooltip="The table of grades").on_pick(self._choose)
        editing = ui.icon_tool("Edit the specifications", "table-edit", _SPECIFICATIONS.help, self.edit_specification)
        self._grading = ui.container(ui.row(self.specification, editing, grow=self.specification))
        self.form.form.addRow("Grade by", self._grading)
        self.form.form.addRow("Mass", self.weighing.sample)
        steps, button, model = self._window.steps, self._window.commands.button, open_lot.model
        self._importing = button("import-files", primary=True)
        self._onward = ui.button(
            "Go on  ›", "Go to the next step", lambda: steps.go(steps.following.id), style="primary"
        )
        self.panel = StepPanel(
            self.form,
            self.weighing.error,
            *map(button, ("import-folder", "watch", *["subfolders"] * bool(model))),
            watching,
            ui.label(f"Model: {model_title(model)}" if model else "No model: it is only counted.", style="quiet"),
            primary=ui.column(self._importing, self._onward),
        )
        self.panel.say("Which sample is this?", "Give its number. Then drop its pictures or files on the window.")
        context.offer(_SPECIFICATIONS, self.edit_specification, menu=Menu.LOT)
        open_lot.take_from(self.form)
        open_lot.lab_changed.connect(lambda: self.form.offer_fields(open_lot.lab.fields))
        for signal in (self.weighing.edited, context.pausing, context.stopping):
            signal.connect(self._weigh)
        open_lot.refreshed.connect(self._refresh)
        open_lot.assessed.connect(self._show_results)
        steps.changed.connect(self._show_results)
        self._read_library()

    def step(self) -> Step:
        return Step(
            StepId.SAMPLE,
            "Sample",
            "barcode-scan",
            "Say which sample it is, and bring in its specimens",
            lambda: (Column(1 - _FORM_SHARE, Dock.SPECIMENS), Column(_FORM_SHARE, Dock.STEP)),
            self.panel,
            (Dock.WEIGHING, Dock.LAB),
            lambda: bool(self._document.project.specimens),
        )

    def _refresh(self) -> None:
        project, details, frozen = self._document.project, self._open_lot.details, self._document.frozen
        self.weighing.show_lot(details, project.classes, frozen=frozen)
        self._grading.setEnabled(not frozen)
        self._onward.setVisible(bool(project.specimens))
        self._importing.set_primary(primary=not project.specimens)
        if self.specification.value != details.specification:
            self._list_specifications()
        if details.name != self._checked_name and details.revision == 1 and not frozen:
            self._check_name()

    def _check_name(self) -> None:
        """Warn if the lot's number is already used, before the sample is imaged and not only at sign-off."""
        project, places, notices = self._document.project, self._window.preferences.lot_places, self._window.notices
        self._checked_name = self._open_lot.details.name

        notices.withdraw("number")
        refused = partial(notices.post, "number")
        self._context.run("checks", lambda _: require_unused_name(project, places), key="number", refused=refused)

    def _read_library(self) -> None:
        def done(library: Library) -> None:
            self._library = library
            self._list_specifications()
            self._window.notices.post_problems("library", library.problems)

        self._context.run("view", lambda progress: read_library(self._open_lot.model), done, key="library")

    def _list_specifications(self) -> None:
        own, model = self._open_lot.details.specification, self._open_lot.model
        options = [(each.name, each) for each in self._library.specifications]
        if own and own not in self._library.specifications:
            is_listed = any(name == own.name for name, _ in options)
            options.insert(0, (own.name + " (as this lot has it)" * is_listed, own))
        self.specification.offer([("The model's limits" if model and model.limits else "Nothing", None), *options], own)

    def _choose(self) -> None:
        chosen, model = self.specification.value, self._open_lot.model
        if chosen and model and chosen.unmapped(model.classes):
            self._list_specifications()
            self.edit_specification(chosen)
        else:
            self._use(chosen)

    def edit_specification(self, shown: Specification | None = None) -> None:
        details = self._open_lot.details
        dialog = SpecificationDialog(
            self._window, self._open_lot.model, shown or details.specification, details.operator
        )
        dialog.chosen.connect(self._use)
        dialog.finished.connect(self._read_library)
        self._context.ended.connect(dialog.close)
        dialog.open()

    def _use(self, specification: Specification | None) -> None:
        """Grade the lot by this specification, and remember it for new lots of this model."""
        model = self._open_lot.model
        self._window.preferences.note_specification(
            model.project if model else "", specification.name if specification else ""
        )
        self._document.edit(
            "Choose the specification", record.with_specification(self._document.project, specification, model)
        )

    def _weigh(self) -> None:
        if self._document.frozen:
            return
        try:
            project = record.with_details(self._document.project, **self.weighing.typed())
        except MorphosortError as error:
            self.weighing.show_error(str(error))
        else:
            self.weighing.show_error("")
            self._document.edit("Weigh the sample", project)

    def _show_results(self) -> None:
        lot = self._open_lot.assessed_lot

        def work(progress: Progress) -> list[Block]:
            makers = grading.mass_blocks, grading.size_blocks, grading.replicate_blocks
            return [block for make in makers for block in make(lot)] if lot else []

        if self._window.steps.current is StepId.SAMPLE or self.weighing.isVisible():
            self._context.run("checks", work, lambda found: self.weighing.results.put(blocks_view(found)), key="masses")
