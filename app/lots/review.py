"""The Review step: the model's answer for each specimen, and a person's decisions on them."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject

from morphosort.app.controllers.evidence import EvidenceLoader
from morphosort.app.controllers.presenter import Presenter
from morphosort.app.lots.open_lot import OpenLot
from morphosort.app.lots.spot_check import SpotCheckController
from morphosort.app.shell.docks import STEP_SHARE, Arrangement, Column, Dock, around
from morphosort.app.shell.steps import Step, StepId
from morphosort.engine.project import edits
from morphosort.engine.project.types import Specimen
from morphosort.engine.workflows.lots.answers import Answer, list_answers
from morphosort.engine.workflows.lots.assessment.result import Blocker, Remedy
from morphosort.engine.workflows.lots.decisions import with_notes
from morphosort.widgets.common import controls as ui
from morphosort.widgets.lots.review import ReviewPanel
from morphosort.widgets.results.evidence import EvidencePanel, HeatOverlay
from morphosort.widgets.specimens.listing import Listing, Text, sheet_columns


class ReviewStep(QObject):
    def __init__(self, open_lot: OpenLot, presenter: Presenter, checking: SpotCheckController) -> None:
        super().__init__(open_lot)
        self._open_lot, self._presenter, self._checking = open_lot, presenter, checking
        self._context = context = open_lot.context
        self._document, self._browser, self._steps = context.document, context.browser, context.window.steps
        self.answers: dict[str, Answer] = {}
        self._listed_from: tuple[object, float] = None, 0
        self._urgency: dict[str, int] = {}
        self.panel, self.evidence = ReviewPanel(), EvidencePanel()
        self._heat = HeatOverlay(presenter.viewer, self._browser.gallery, self._browser.table, self.panel)
        self._evidence = open_lot.model and EvidenceLoader(context, presenter, open_lot.model, self.evidence)
        context.class_of = lambda specimen: self.answers[specimen.id].final if specimen.id in self.answers else ""
        self._browser.class_key_pressed.connect(self.decide)
        self._browser.new_class_key_pressed.connect(self.panel.classes.new_wanted)
        self._browser.enter_pressed.connect(lambda: self.decide(None))
        self._browser.take_class_keys_from(self.panel)
        self.panel.classes.chosen.connect(self.decide)
        self.panel.classes.new_wanted.connect(lambda: open_lot.ask_for_class(self._document.selection))
        self.panel.noted.connect(self._note)
        self.panel.note.returnPressed.connect(lambda: self._browser.view.setFocus())
        self.panel.sheet.toggled.connect(self._steps.refresh)
        self.panel.onward.clicked.connect(self._go_on)
        self.evidence.heat_shown.connect(self._heat.show_heat)
        for signal in (context.pausing, context.stopping):
            signal.connect(self.panel.take_typed)
        for signal in (open_lot.assessed, self._heat.wanted, self._steps.changed):
            signal.connect(self.show_current)
        open_lot.review_wanted.connect(self.review_first)

    def step(self) -> Step:
        return Step(
            StepId.REVIEW,
            "Review",
            "eye-check-outline",
            "Decide the doubtful specimens, and spot-check the sure ones",
            self._arrangement,
            self.panel,
            (Dock.LOT, Dock.EVIDENCE, Dock.CHECK) if self._open_lot.model else (Dock.LOT, Dock.CHECK),
            self._is_done,
            self._enter,
        )

    def _arrangement(self) -> Arrangement:
        if self._checking.is_open:
            return Column(1 - STEP_SHARE, Dock.SPOT_CHECK), Column(STEP_SHARE, Dock.VIEWER)
        if self.panel.sheet.isChecked():
            beside, sheet, step = around(Dock.SPECIMENS, Dock.VIEWER)
            return sheet, beside, step
        return around(Dock.VIEWER)

    def _is_done(self) -> bool:
        lot = self._open_lot.assessed_lot
        if self._document.frozen or lot is None:
            return self._document.frozen
        return lot.assessment.is_settled and (bool(lot.assessment.outcome) or not self._waiting())

    def _enter(self) -> None:
        self._presenter.show_one()
        self.show_waiting()

    def show_waiting(self) -> bool:
        """Select the first specimen that awaits review, unless one is selected. Return whether there is any."""
        if (waiting := self._waiting()) and not set(waiting) & set(self._document.selection):
            self._context.pick(waiting[:1], quietly=True)
        return bool(waiting)

    def start(self) -> None:
        """Turn to what the verdict needs first, once a lot has been assessed."""
        blocker = self._next_blocker
        if blocker and blocker.remedy is Remedy.REVIEW:
            self.review_first(blocker.ids)
        elif blocker and not self._waiting():
            self._checking.open()
        else:
            self._context.pick((self._waiting() or [each.id for each in self._browser.rows.rows])[:1], quietly=True)

    def review_first(self, ids: Sequence[str]) -> None:
        self._urgency = {each: len(ids) - rank for rank, each in enumerate(ids)}
        self._checking.close()
        self._context.look_changed.emit()
        self._steps.go(StepId.REVIEW)
        self._context.pick(ids[:1], quietly=True)
        self._browser.view.setFocus()

    def list_answers(self) -> None:
        """Bring `answers` up to date with the project."""
        project, scores, known = self._document.project, self._open_lot.scores, self.answers
        if self._listed_from == (scores, project.confidence) and all(each.id in known for each in project.included):
            # A decision changes no answer, and working them all out again would stall a large lot.
            found = [a if (a := known[s.id]).specimen is s else replace(a, specimen=s) for s in project.included]
        else:
            found = list_answers(self._open_lot.model, project, scores) if scores else []
        self.answers, self._listed_from = {each.specimen.id: each for each in found}, (scores, project.confidence)

    def listing(self, look: Hashable) -> Listing:
        known = self.answers

        def result(specimen: Specimen, *, brief: bool = False) -> str:
            if specimen.id not in known:
                return "excluded" if specimen.excluded else "sorting…"
            answer = known[specimen.id]
            return f"✓ {specimen.decision}" if specimen.decision else answer.brief if brief else answer.text

        columns: dict[str, Text] = {
            "Name": lambda specimen: specimen.name,
            "Result": result,
        }
        if self._open_lot.model:
            columns["Model's answer"] = lambda specimen: known[specimen.id].text if specimen.id in known else ""
        # The order ignores decisions, so that the gallery holds still during review.
        specimens = sorted(
            self._document.project.specimens,
            key=lambda s: (self._urgency.get(s.id, 0), known[s.id].doubt if s.id in known else ()),
            reverse=True,
        )
        columns |= sheet_columns(specimens, columns)
        lines = columns["Name"], partial(result, brief=True)
        return Listing(specimens, columns, self._context.class_of, self._context.marks, look, lines=lines)

    def show_current(self) -> None:
        document, scores, model = self._document, self._open_lot.scores, self._open_lot.model
        answer = self.answers.get(document.selection[0]) if document.selection else None
        row = answer.row if answer else None
        self._presenter.show_scores(scores.scores[row] if scores and row is not None else None)
        lot = self._open_lot.assessed_lot
        copies = lot.assessment.copies if lot else {}
        counts = Counter(each.final for key, each in self.answers.items() if key not in copies)
        self.panel.classes.show_classes(self._context.marks, counts, {})
        self.panel.show_answer(answer, len(self._waiting()), self._open_lot.needs_answers())
        self._show_onward()
        if answer is None or scores is None:
            return
        key = answer.specimen.id
        self.panel.show_note(key, self._open_lot.details.notes.get(key, ""), frozen=document.frozen)
        if model and self._evidence and (self._heat.is_held or self._steps.shows_details or self.evidence.isVisible()):
            nearest = [] if row is None else scores.nearest[row].tolist()
            self._evidence.show(answer.specimen, model.classes[1] if answer.anomaly else answer.best, "", nearest)

    @property
    def _next_blocker(self) -> Blocker | None:
        """The first blocker that review or the spot check can remove."""
        lot = self._open_lot.assessed_lot
        blockers = lot.assessment.open_blockers if lot and not lot.assessment.is_settled else ()
        return next((each for each in blockers if each.remedy in (Remedy.REVIEW, Remedy.SPOT_CHECK)), None)

    @property
    def _to_accept(self) -> Answer | None:
        """The answer in view, if it is the next thing to decide."""
        answer = self.answers.get(self._document.selection[0]) if self._document.selection else None
        is_due = answer and answer.best and self._needs_a_look(answer)
        return answer if answer and is_due and (answer.specimen.id in self._urgency or not self._next_blocker) else None

    def _next_action(self) -> tuple[str, Callable[[], object]]:
        """Return the main button's text, and what it does."""
        blocker = self._next_blocker
        if answer := self._to_accept:
            return f"Accept as {answer.best[:20]}  (Enter)", partial(self.decide, None)
        if blocker and blocker.remedy is Remedy.REVIEW:
            return f"Review those {len(blocker.ids):,}", partial(self.review_first, blocker.ids)
        if blocker:
            return "Go on: Spot check  ›", self._checking.open
        return "Go on: Sign off  ›", partial(self._steps.go, StepId.SIGN_OFF)

    def _show_onward(self) -> None:
        ui.retitle(self.panel.onward, self._next_action()[0])
        self.panel.onward.setEnabled(bool(self._open_lot.assessed_lot or self._to_accept))

    def _go_on(self) -> None:
        self._next_action()[1]()

    def _note(self, specimen_id: str, text: str) -> None:
        self._document.edit("Note", with_notes(self._document.project, {specimen_id: text}))

    def decide(self, name: str | None) -> None:
        """Decide the selected specimens. None accepts each one's likeliest class, and '' takes a decision back."""
        document = self._document
        chosen = [self.answers[each] for each in document.selection if each in self.answers]
        decided = [
            replace(a.specimen, decision=(a.specimen.decision or a.best) if name is None else name) for a in chosen
        ]
        following = self._following(decided[0].id) if len(decided) == 1 and decided[0].decision else None
        document.edit(
            "Accept" if name is None else f"Decide {name}".strip(), edits.substitute(document.project, decided)
        )
        if following and not document.frozen:
            document.select([following])
        self._browser.view.setFocus()

    def _needs_a_look(self, answer: Answer) -> bool:
        """Return whether it is doubtful, or was put first to settle the verdict. A copy needs no look of its own."""
        specimen, lot = answer.specimen, self._open_lot.assessed_lot
        is_copy = bool(lot and specimen.id in lot.assessment.copies)
        return not (is_copy or specimen.decision) and (answer.awaits_review or specimen.id in self._urgency)

    def _waiting(self) -> list[str]:
        listed = (self.answers.get(each.id) for each in self._browser.rows.rows)
        return [each.specimen.id for each in listed if each and self._needs_a_look(each)]

    def _following(self, specimen_id: str) -> str | None:
        """Return the next in the list, unless that would leave a doubtful one behind for good."""
        following, waiting = self._browser.following(specimen_id), self._waiting()
        if specimen_id in waiting and following not in waiting:
            return next((each for each in waiting if each != specimen_id), following)
        return following
