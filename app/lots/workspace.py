"""The window while a lot is being sorted. No training control is in sight."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from morphosort.app.controllers.presenter import Presenter
from morphosort.app.document.loading import load
from morphosort.app.lab.register import SUBFOLDERS, RegisterController
from morphosort.app.lots.assessment import AssessmentController
from morphosort.app.lots.decisions import add_to_training
from morphosort.app.lots.importing import LotImporter
from morphosort.app.lots.open_lot import OpenLot, SessionActions
from morphosort.app.lots.reporting import ReportController
from morphosort.app.lots.review import ReviewStep
from morphosort.app.lots.sample import SampleStep
from morphosort.app.lots.signing import SignOffController
from morphosort.app.lots.spot_check import SpotCheckController
from morphosort.app.lots.watching import WatchController
from morphosort.app.shell.commands import Menu
from morphosort.app.shell.docks import Column, Dock
from morphosort.app.shell.steps import Route, Step, StepId
from morphosort.app.workspace import Workspace
from morphosort.engine.core.codes import DRIFT_CODES, Code
from morphosort.engine.core.problems import Problem
from morphosort.engine.project import edits
from morphosort.engine.workflows.lots import lot as lots
from morphosort.engine.workflows.lots.assessment.accounting import hide_a_gap
from morphosort.engine.workflows.lots.assessment.assess import grades_of
from morphosort.widgets.specimens.listing import Listing

_SERIOUS = (*DRIFT_CODES, Code.DUPLICATE, Code.NEVER_SURE)


class LotWorkspace(Workspace):
    route = Route.SORT

    def __init__(self, presenter: Presenter, session: SessionActions) -> None:
        super().__init__(presenter)
        context = self.context
        self.open_lot = open_lot = OpenLot(context, session)
        self.model, self._being_sorted = open_lot.model, ""
        self._warned: list[Problem] = []
        self.browser.add_menu([self.window.commands.actions[name] for name in ("exclude", "remove", "split-tray")])
        self.browser.as_gallery.setChecked(True)
        self.checking = SpotCheckController(open_lot, self.presenter)
        self.review = ReviewStep(open_lot, self.presenter, self.checking)
        if model := self.model:
            adding = partial(add_to_training, self.window, session.open, model, self.document)
            context.bind("add-to-training", adding, self._needs_decisions)
            context.offer(
                SUBFOLDERS,
                lambda: self.register.sort_subfolders(model, open_lot.details.specification, self.show_lots),
                menu=Menu.LOT,
            )
        self.watching = WatchController(open_lot, self.review.panel.watching)
        self.sample = SampleStep(open_lot, self.watching.panel)
        self.assessing = AssessmentController(open_lot, self.review.panel, self.checking, self.sample)
        self.page, self.reporting = self.assessing.page, ReportController(open_lot)
        self.signing = SignOffController(open_lot, self.reporting, self.sample, self.watching)
        classes, title = self.document.project.classes, lots.model_title(self.model)
        self.register = RegisterController(self, self.window, self._open_lot, classes, title)
        context.bind("new-lot", lambda: self.watching.when_all_taken(open_lot.start_next))
        if model:
            self.presenter.add_lot_tabs(self.page)
        open_lot.assessed.connect(self.window.steps.refresh)
        self.importer = LotImporter(open_lot, self.finding, self.review, self.signing.revise)
        context.imported.connect(self.settled)

    def panels(self) -> dict[Dock, QWidget]:
        return {
            Dock.LOT: self.page,
            Dock.EVIDENCE: self.review.evidence,
            Dock.SPOT_CHECK: self.checking.panel,
            Dock.REPORT: self.reporting.preview,
            Dock.WEIGHING: self.sample.weighing,
            Dock.LAB: self.signing.lab,
            Dock.REGISTER: self.register.panel,
        }

    def steps(self) -> list[Step]:
        register = Step(
            StepId.LOTS,
            "Past lots",
            "book-open-outline",
            "Every lot, and each class's share over time",
            lambda: (Column(1, Dock.REGISTER),),
            entered=self.register.read,
        )
        return [self.sample.step(), self.review.step(), self.signing.step(), register]

    def listing(self) -> Listing:
        return self.review.listing(self.look)

    def show_lots(self) -> None:
        self.assessing.note_entry()
        if self.window.steps.current is StepId.LOTS:
            self.register.read()
        self.window.steps.go(StepId.LOTS)

    def _open_lot(self, folder: Path) -> None:
        if folder == self.document.folder:
            self.window.steps.go(self.window.steps.next)
        else:
            self.open_lot.session.open(folder, lambda context: None, load)

    def focus_on_work(self) -> None:
        if self.window.steps.current is StepId.SAMPLE:
            self.sample.form.fields["name"].setFocus()
        else:
            (self.checking.panel if self.checking.is_open else self.browser.view).setFocus()

    def remove_selected(self) -> None:
        """Remove the selected specimens. Where the verdict needs them on record, they are excluded instead."""
        if not self._must_stay():
            super().remove_selected()
        elif all(each.excluded for each in self.document.selected):
            self.window.notices.post("kept", "It is not counted, and stays on record because the verdict rests on it.")
        else:
            self.exclude_selected()

    def _must_stay(self) -> bool:
        """Return whether the selection may be of the spot check's draw, or hold specimens that were not counted."""
        project, ids, scores = self.document.project, self.document.selection, self.open_lot.scores
        if not (scores and grades_of(self.model, project)):
            return False
        lot = self.open_lot.assessed_lot
        drawn = lot.assessment.spot_check.waiting if lot and lot.assessment.spot_check else ()
        is_decided = bool(self.model) and any(each.decision for each in self.document.selected)
        return is_decided or set(drawn).issuperset(ids) or hide_a_gap(ids, project, scores)

    def refresh(self) -> None:
        self.review.list_answers()
        super().refresh()
        self.open_lot.refreshed.emit()
        self.review.show_current()

    def follow_selection(self) -> None:
        super().follow_selection()
        self.review.show_current()

    def redraw(self) -> None:
        self.page.redraw()
        self.register.panel.redraw()

    def settled(self) -> None:
        if lot := self.open_lot.lot:  # Undo can lead back here while another state is being sorted.
            self.context.jobs.cancel(lambda job: job.key == "sort")
            self.window.notices.withdraw("sort")
            self._show_warnings(lot)
            self.open_lot.calmed.emit()
        elif self.open_lot.details.answers and self.open_lot.details.answers not in self.document.store:
            text = "The answers that were saved with this lot are missing or damaged. New ones may differ from them."
            self.window.notices.post("sort", text, {"Sort again": self._sort}, lasting=True)
        elif not self.context.jobs.is_running("sort"):
            self._sort()
        elif self._being_sorted != self.document.project.contents and not self.open_lot.is_arriving:
            self._sort()  # While trays arrive it waits, so that the first ones get their answers.

    def _show_warnings(self, lot: lots.SortedLot) -> None:
        if self.context.findings is not lot.answers.findings:
            self.context.show_findings(lot.answers.findings)
        # With limits, the list of blockers tells of these.
        serious = [each for each in lot.warnings if each.code in _SERIOUS and not grades_of(self.model, lot.project)]
        if serious != self._warned:
            self._warned = serious
            self.window.notices.withdraw("drift")
            self.window.notices.post_problems("drift", serious)

    def _sort(self) -> None:
        project, store = self.document.project, self.document.store
        self._being_sorted = project.contents

        def done(lot: lots.SortedLot) -> None:
            self.open_lot.scores = lot.answers
            self.document.amend(partial(edits.with_lot, model=lot.details.model, answers=lot.details.answers))
            self._show_warnings(lot)
            self.importer.show_first_answers()

        work = partial(lots.sort, self.open_lot.model, project, store)
        job = self.context.run("analysis", work, done, title="Sorting" if self.model else "Counting", key="sort")
        self.window.notices.withdraw("sort")
        job.on_cancel = job.on_failure = lambda: self.window.notices.post(
            "sort", "The lot is not fully sorted.", {"Sort again": self.settled}, lasting=True
        )

    def _needs_decisions(self) -> str:
        return "" if any(each.decision for each in self.document.project.included) else "Review some specimens first."
