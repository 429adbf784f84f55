"""Keeping a lot's shares and verdict up to date, and acting on an undecided one."""

from contextlib import suppress
from dataclasses import replace

from PySide6.QtCore import QObject

from morphosort.app.controllers.result_tabs import linked
from morphosort.app.lots.open_lot import OpenLot
from morphosort.app.lots.sample import SampleStep
from morphosort.app.lots.spot_check import SpotCheckController
from morphosort.app.shell.docks import Dock
from morphosort.app.shell.steps import StepId
from morphosort.engine.core.files import WriteError
from morphosort.engine.core.progress import Progress
from morphosort.engine.project import edits
from morphosort.engine.project.share_limits import Limit
from morphosort.engine.workflows.lots import keeping
from morphosort.engine.workflows.lots.assessment.assess import with_waivers
from morphosort.engine.workflows.lots.assessment.result import Blocker, Remedy
from morphosort.engine.workflows.lots.lot import SortedLot
from morphosort.widgets.lots.lot import LotPage
from morphosort.widgets.lots.review import ReviewPanel

_QUESTIONS = {
    Remedy.DISMISS: ("Are you sure that no specimen of this lot is missing?", "None is missing"),
    Remedy.ALLOW_DRIFT: ("The model may be wrong more often here. Take its word all the same?", "Allow the difference"),
}


class AssessmentController(QObject):
    def __init__(
        self, open_lot: OpenLot, panel: ReviewPanel, checking: SpotCheckController, sample: SampleStep
    ) -> None:
        super().__init__(open_lot)
        self._open_lot, context = open_lot, open_lot.context
        self._context, self._document = context, context.document
        self._panel, self._checking, self._sample = panel, checking, sample
        self.page = page = linked(context, LotPage(context.document.project, self._open_lot.model))
        page.confidence_chosen.connect(self._set_confidence)
        page.limits.changed.connect(self._set_limits)
        page.bars.class_picked.connect(self._pick)
        page.spot_check_chosen.connect(self._set_spot_check)
        panel.blockers.chosen.connect(self._remedy)
        panel.blockers.shown_wanted.connect(self._show_picture)
        self._open_lot.refreshed.connect(self._refresh)
        self._open_lot.calmed.connect(self.note_entry)
        context.stopping.connect(self.note_entry)

    def _refresh(self) -> None:
        context, lot = self._context, self._open_lot.lot
        self.page.show_settings(self._document.project, frozen=self._document.frozen)

        self._panel.blockers.setEnabled(not self._document.frozen)
        if lot is None or not lot.project.included or self._open_lot.is_arriving:  # A part has no verdict.
            context.jobs.cancel(lambda job: job.key == "shares")
            self._show(None)
        elif lot is not self._open_lot.assessed_lot:
            context.run("view", lambda progress: (lot.counts, lot.assessment), lambda _: self._show(lot), key="shares")

    def _show(self, lot: SortedLot | None) -> None:
        self._open_lot.assessed_lot = lot
        self.page.show_lot(lot, self._open_lot.needs_answers())
        self._panel.band.show_verdict(lot.assessment if lot else None)
        better = lot.assessment.better if lot else None
        heading = f"To earn {better.name}" if better else ""
        self._panel.blockers.show_blockers(lot.assessment.open_blockers if lot else (), heading)
        self._open_lot.assessed.emit()

    def note_entry(self) -> None:
        """Cache the lot's summary for the register. The job outlives the workspace, so the last decision counts."""
        lot, folder = self._open_lot.lot, self._document.folder

        def work(progress: Progress) -> None:
            if lot and (entry := keeping.entry_of(lot)) != keeping.read_cached_entry(folder):
                with suppress(WriteError):  # Autosave tells of a folder that cannot be written to.
                    keeping.cache_entry(folder, entry)

        if lot and not self._document.frozen:
            self._context.jobs.start("save", work, key=f"entry {lot.project.id}")

    def _set_confidence(self, level: float) -> None:
        self._document.edit("Set the confidence", replace(self._document.project, confidence=level))

    def _set_limits(self, limits: tuple[Limit, ...]) -> None:
        self._document.edit("Set the limits", replace(self._document.project, limits=limits))

    def _set_spot_check(self, size: int) -> None:
        """Set the spot check's size, and remember it for new lots."""
        self._context.window.preferences.remember("spot-check", str(size))
        self._document.edit("Set the spot check", edits.with_lot(self._document.project, spot_check=size))

    def _pick(self, name: str) -> None:
        if lot := self._open_lot.assessed_lot:
            wanted = name if name in lot.counts else ""
            self._context.pick([each.specimen.id for each in lot.counted if each.final == wanted])

    def _show_picture(self, ids: tuple[str, ...]) -> None:
        self._context.pick(ids, quietly=True)
        self._context.window.steps.go(StepId.FIND)

    def _remedy(self, blocker: Blocker) -> None:
        context = self._context
        if blocker.remedy is Remedy.REVIEW:
            self._open_lot.review_wanted.emit(blocker.ids)
        elif blocker.remedy is Remedy.SPOT_CHECK:
            self._checking.open()
        elif blocker.remedy is Remedy.WEIGH:
            context.window.steps.go(StepId.SAMPLE)
            if self._open_lot.details.weighing.sample:
                context.window.docks.reveal(Dock.WEIGHING)
            self._sample.weighing.sample.setFocus()
        elif blocker.remedy is Remedy.SET_SCALE:
            context.window.steps.go(StepId.FIND)
        elif blocker.remedy is Remedy.IMPORT:
            context.window.commands.run("import-files")
        elif blocker.remedy is Remedy.SET_LIMITS and self._open_lot.details.specification:
            self._sample.edit_specification()
        elif blocker.remedy is Remedy.SET_LIMITS:
            context.window.docks.reveal(Dock.LOT)
            self.page.show_limits()
        elif blocker.waivers:
            question, answer = _QUESTIONS[blocker.remedy]
            # Only what was asked about is waived, as a watched folder may bring more meanwhile.
            context.window.dialogs.choice(
                f"{blocker.message}\n\n{question} The report will say so.",
                {answer: lambda: self._document.edit(answer, with_waivers(self._document.project, blocker.waivers))},
            )
