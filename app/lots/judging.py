"""Keeping a lot's shares and verdict up to date, and acting on an undecided one."""

from contextlib import suppress
from dataclasses import replace

from PySide6.QtCore import QObject

from morphosort.app.controllers.result_tabs import linked
from morphosort.app.lots.context import LotContext
from morphosort.engine.core.files import WriteError
from morphosort.engine.core.problems import count_of
from morphosort.engine.core.progress import Progress
from morphosort.engine.project.share_limits import Limit
from morphosort.engine.reports.lot import UNREVIEWED
from morphosort.engine.workflows.lots import keeping
from morphosort.engine.workflows.lots.acceptance import accepting_drift, uncounted
from morphosort.engine.workflows.lots.lot import SortedLot
from morphosort.widgets.lots.lot import LotPage


class Judging(QObject):
    def __init__(self, context: LotContext) -> None:
        super().__init__(context)
        self._context, self._document = context, context.document
        self._shown: SortedLot | None = None
        self.page = page = linked(context, LotPage(context.document.project, context.model))
        page.confidence.chosen.connect(self._set_confidence)
        page.limits.changed.connect(self._set_limits)
        page.bars.class_picked.connect(self._pick)
        page.settling_wanted.connect(self._settle)
        page.accepting_wanted.connect(self._ask_to_accept)
        page.signing_wanted.connect(lambda: context.window.steps.go("sign-off"))
        context.window.steps.changed.connect(self._follow_step)
        context.refreshed.connect(self._refresh)
        context.calmed.connect(self.note_entry)
        context.stopping.connect(self.note_entry)

    def _follow_step(self) -> None:
        self.page.onward.setVisible(self._context.window.steps.current != "sign-off")

    def _refresh(self) -> None:
        context, lot = self._context, self._context.lot
        self.page.show_settings(self._document.project, frozen=self._document.frozen)

        def done(_: object) -> None:
            self._shown = lot
            self.page.show_lot(lot)

        if lot is None or not lot.project.included:
            context.jobs.cancel(lambda job: job.key == "shares")
            self._shown = None
            self.page.show_lot(None, context.without_answers())
        elif lot is not self._shown:
            context.run("checks", lambda progress: (lot.verdicts, lot.assessment), done, key="shares")

    def note_entry(self) -> None:
        """For the register. It outlives the workspace, so that the last decision before closing counts."""
        lot, folder = self._context.lot, self._document.folder

        def work(progress: Progress) -> None:
            if lot and (entry := keeping.entry_of(lot)) != keeping.noted_entry(folder):
                with suppress(WriteError):  # Autosave tells of a folder that cannot be written to.
                    keeping.note_entry(folder, entry)

        if lot and not self._document.frozen:
            self._context.jobs.start("save", work, lambda _: None, key=f"entry {lot.project.id}")

    def _set_confidence(self, level: float) -> None:
        self._document.edit("Set the confidence", replace(self._document.project, confidence=level))

    def _set_limits(self, limits: tuple[Limit, ...]) -> None:
        self._document.edit("Set the limits", replace(self._document.project, limits=limits))

    def _pick(self, name: str) -> None:
        if self._shown:
            self._context.pick(
                [each.specimen.id for each in self._shown.verdicts if (each.final or UNREVIEWED) == name]
            )

    def _settle(self) -> None:
        if self._shown:
            self._context.review_first(self._shown.assessment.settling)

    def _ask_to_accept(self) -> None:
        if (lot := self._context.lot) is None:
            return
        doubts = [each.message for each in lot.warnings if each.code.startswith("drift")]
        doubts += ["The model may be wrong more often on this lot."] if doubts else []
        if count := uncounted(lot.project):
            doubts.append(f"{count_of(count, 'file')} could not be read or split. The report names them.")

        def accept() -> None:
            # By the answers that were asked about, as a watched folder may have brought others meanwhile.
            self._document.edit("Allow the difference", accepting_drift(lot.model, self._document.project, lot.answers))

        self._context.window.dialogs.choice(
            "\n\n".join([*doubts, "Let it pass all the same? The report will say so."]), {"Allow it": accept}
        )
