"""Showing the spot check's sheet, and recording a person's confirmations and corrections."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, QTimer

from morphosort.app.controllers.presenter import Presenter
from morphosort.app.lots.open_lot import OpenLot
from morphosort.app.shell.steps import StepId
from morphosort.engine.core.arrays import Array
from morphosort.engine.features.sample import Sample
from morphosort.engine.project import edits
from morphosort.engine.workflows.lots.assessment.result import Remedy
from morphosort.engine.workflows.lots.lot import SortedLot
from morphosort.widgets.lots.spot_check import SampledSpecimen, SpotCheckPanel

_MOST_ON_A_SHEET = 40
_LEAST_LOOK_MS = 700
"""So that a double click on one sheet cannot confirm the next."""


class SpotCheckController(QObject):
    def __init__(self, open_lot: OpenLot, presenter: Presenter) -> None:
        super().__init__(open_lot)
        self._open_lot, context = open_lot, open_lot.context
        self._context, self._document = context, context.document
        self._answers: dict[str, str] = {}
        """The model's answer for each specimen on the sheet, by id."""
        self._presenter, self.is_open, self._is_leaving = presenter, False, False
        self.panel = panel = SpotCheckPanel()
        self._looking = QTimer(self, singleShot=True, interval=_LEAST_LOOK_MS)
        self._looking.timeout.connect(lambda: panel.confirm.setEnabled(True))
        panel.picked.connect(lambda each: context.pick([each], quietly=True))
        panel.decided.connect(self._correct)
        panel.confirmed.connect(self._confirm)
        panel.onward_wanted.connect(self._go_on)
        panel.back_wanted.connect(self.close)
        self._open_lot.assessed.connect(self._refresh)
        context.window.steps.changed.connect(self._refresh)

    def open(self) -> None:
        self._context.window.steps.go(StepId.REVIEW)
        self.is_open = True
        self._presenter.show_one()
        self._context.window.steps.refresh()
        self._refresh()
        self.panel.setFocus()

    def close(self) -> None:
        if self.is_open:
            self._answers, self.is_open, self._is_leaving = {}, False, False
            self._context.window.steps.refresh()
            self._context.browser.view.setFocus()

    def _refresh(self) -> None:
        lot = self._open_lot.assessed_lot
        if self._context.window.steps.current is not StepId.REVIEW:
            self.close()
        if not self.is_open:
            return
        if lot is None:
            self._answers = {}
            self.panel.show_nothing(self._open_lot.needs_answers() or "The lot is being assessed.")
        elif lot is self._open_lot.lot:
            self._follow(lot)

    def _follow(self, lot: SortedLot) -> None:
        on_sheet = [lot.project.by_id.get(each) for each in self._answers]
        # A fault makes the check grow, but the sheet in hand is finished first.
        is_begun = all(s and not s.excluded for s in on_sheet) and len({bool(s and s.decision) for s in on_sheet}) > 1
        if self._is_leaving and lot.assessment.is_settled:  # A better grade that is unlikely asks for nothing.
            self._answers = {}
        elif not is_begun or lot.signed:
            self._draw_sheet(lot)
        if self._answers:
            known, check = lot.project.by_id, lot.assessment.spot_check
            sheet = [
                SampledSpecimen(each, known[each].name, name, known[each].decision)
                for each, name in self._answers.items()
            ]
            advice = f"So far {check.faults:,} wrong in {check.checked:,}." if check and check.checked else ""
            self.panel.show_sheet(
                sheet, self._context.marks, f"They were drawn at random from the sure answers. {advice}"
            )
        elif self._is_leaving:
            self._go_on()
        else:
            self._show_done(lot)
        self._is_leaving = False
        self._context.window.steps.refresh()

    def _draw_sheet(self, lot: SortedLot) -> None:
        best, waiting = {each.specimen.id: each.best for each in lot.verdicts}, _waiting(lot)
        sheets = -(-len(waiting) // _MOST_ON_A_SHEET) or 1
        ids = sorted(waiting[: -(-len(waiting) // sheets)], key=lambda each: lot.classes.index(best[each]))
        if ids == list(self._answers):
            return
        self._answers, presenter = {each: best[each] for each in ids}, self._presenter
        self._looking.stop()
        self.panel.confirm.setEnabled(False)

        def done(pictures: list[Array]) -> None:
            if ids == list(self._answers):
                self.panel.show_pictures(list(map(presenter.thumbnail, pictures)))
                self._looking.start()

        sample = Sample(tuple(lot.project.by_id[each] for each in ids), lot.store)
        if ids:
            self._context.pick(ids[:1], quietly=True)
            work = partial(sample.each_described, presenter.close_up, presenter.settings)
            self._context.run("view", work, done, key="spot check")

    def _show_done(self, lot: SortedLot) -> None:
        check, onward = lot.assessment.spot_check, "Go on: Review  ›" if _has_review(lot) else "Go on: Sign off  ›"
        if check:
            self.panel.show_nothing("Nothing is left to spot-check.", f"{check}.", onward)
        else:
            why = "The lot is signed off." if lot.signed else "A lot without limits has no verdict to check."
            self.panel.show_nothing(why, "", onward)

    def _correct(self, specimen_id: str, name: str | None) -> None:
        if name is None:
            self._open_lot.ask_for_class([specimen_id])
        else:
            self._document.edit("Correct an answer", edits.change(self._document.project, [specimen_id], decision=name))

    def _confirm(self) -> None:
        known = self._document.project.by_id
        rest = (known[each] for each in self._answers if each in known and not known[each].decision)
        decided = [replace(each, decision=self._answers[each.id]) for each in rest]
        self._is_leaving = True
        self.panel.confirm.setEnabled(False)
        self._document.edit("Confirm the spot check", edits.substitute(self._document.project, decided))

    def _go_on(self) -> None:
        lot = self._open_lot.assessed_lot
        if lot and _has_review(lot):
            self._open_lot.review_wanted.emit(lot.assessment.settling)
        else:
            self._context.window.steps.go(StepId.SIGN_OFF)


def _waiting(lot: SortedLot) -> tuple[str, ...]:
    return next((each.ids for each in lot.assessment.open_blockers if each.remedy is Remedy.SPOT_CHECK), ())


def _has_review(lot: SortedLot) -> bool:
    """Whether the Review step has more to do, or to tell."""
    return not lot.assessment.is_settled and any(
        x.remedy is not Remedy.SPOT_CHECK for x in lot.assessment.open_blockers
    )
