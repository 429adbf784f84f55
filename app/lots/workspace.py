"""The window while a lot is being sorted. No training control is in sight."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from PySide6.QtWidgets import QWidget

from morphosort.app.controllers import exports
from morphosort.app.controllers.result_tabs import linked
from morphosort.app.document.document import Document
from morphosort.app.document.results import MODEL
from morphosort.app.lots.decisions import Opener, add_to_training
from morphosort.app.lots.steps import lot_steps
from morphosort.app.shell.frame import Frame
from morphosort.app.shell.steps import Step
from morphosort.app.workspaces.workspace import Workspace
from morphosort.engine.core.problems import Problem, count_of
from morphosort.engine.core.progress import Progress
from morphosort.engine.core.settings import Settings
from morphosort.engine.learning.model import Model
from morphosort.engine.project import edits
from morphosort.engine.project.records import put_record
from morphosort.engine.project.types import Specimen
from morphosort.engine.registry.kinds import kind_named
from morphosort.engine.reports.lot import lot_report
from morphosort.engine.reports.signing import save_answers
from morphosort.engine.workflows.lots import lot as lots
from morphosort.engine.workflows.lots.sorting import (
    Answers,
    Verdict,
    lot_warnings,
    recorded_answers,
    sort_lot,
    verdicts,
)
from morphosort.widgets.lots.lot import LotPage
from morphosort.widgets.lots.review import ReviewPanel
from morphosort.widgets.specimens.browser import Browser
from morphosort.widgets.specimens.listing import Listing, Text

_SERIOUS = ("drift", "duplicate", "never-sure")


class LotWorkspace(Workspace):
    teaches = False

    def __init__(
        self, window: Frame, document: Document, start_lot: Callable[[Model], object], open_project: Opener
    ) -> None:
        self.model: Model = document.results[MODEL].value
        self.answers = recorded_answers(self.model, document.project, document.store)
        self.verdicts: dict[str, Verdict] = {}
        self._confidence, self._fresh = 0.0, True
        self._warned: list[Problem] = []
        super().__init__(window, document)
        menu = [self.window.commands.actions[name] for name in ("exclude", "remove", "split-tray")]
        self.browser = Browser(
            f"Drop today's {kind_named(self.model.kind).noun}s here, or press Import.", "To review", [], menu
        )
        self.browser.as_gallery.setChecked(True)
        self.browser.digit_pressed.connect(self._press_digit)
        self.browser.enter_pressed.connect(lambda: self.decide(None))
        self.review = ReviewPanel()
        self.review.decided.connect(self.decide)
        self.page = linked(self, LotPage(document.project, self.model))
        self.presenter.add_lot_views(self.page)
        self.page.details_changed.connect(self._describe)
        self.page.confidence.chosen.connect(
            lambda level: document.edit("Set the confidence", replace(document.project, confidence=level))
        )
        self.bind("report", self._report, self._without_answers)
        self.bind("export-answers", self._export, self._without_answers)
        self.bind("new-lot", lambda: start_lot(self.model))
        self.bind(
            "add-to-training",
            lambda: add_to_training(window, open_project, self.model, document),
            self._without_decisions,
        )

    @property
    def settings(self) -> Settings:
        return self.model.settings

    def panels(self) -> dict[str, QWidget]:
        return {
            "Specimens": self.browser,
            "Viewer": self.presenter.viewer,
            "Review": self.review,
            "Check": self.checks,
            "Lot": self.page,
        }

    def steps(self) -> list[Step]:
        return lot_steps(self)

    def class_of(self, specimen: Specimen) -> str:
        return self.verdicts[specimen.id].final if specimen.id in self.verdicts else ""

    def listing(self) -> Listing:
        known = self.verdicts

        def result(specimen: Specimen) -> str:
            if specimen.id not in known:
                return "excluded" if specimen.excluded else "sorting…"
            verdict = known[specimen.id]
            return f"✓ {specimen.decision}" if specimen.decision else verdict.text

        columns: dict[str, Text] = {
            "Name": lambda specimen: specimen.name,
            "Result": result,
            "Model's answer": lambda specimen: known[specimen.id].text if specimen.id in known else "",
        }
        # The order ignores decisions, so that the gallery holds still during review.
        specimens = sorted(
            self.document.project.specimens, key=lambda s: known[s.id].doubt if s.id in known else (), reverse=True
        )
        return Listing(specimens, columns, self.class_of, self.marks, self.look)

    def refresh(self) -> None:
        project, known = self.document.project, self.verdicts
        if self._confidence == project.confidence and all(each.id in known for each in project.included):
            # A decision changes no answer, and working them all out again would stall a large lot.
            lot = [v if (v := known[s.id]).specimen is s else replace(v, specimen=s) for s in project.included]
        else:
            lot = verdicts(self.model, project, self.answers) if self.answers else []
        self.verdicts, self._confidence = {verdict.specimen.id: verdict for verdict in lot}, project.confidence
        super().refresh()
        self.page.show_lot(project, lot)
        self._show_current()

    def follow_selection(self) -> None:
        super().follow_selection()
        self._show_current()

    def redraw(self) -> None:
        self.page.redraw()

    def _show_current(self) -> None:
        verdict = self.verdicts.get(self.document.selection[0]) if self.document.selection else None
        row = verdict.row if verdict else None
        self.presenter.show_scores(self.answers.scores[row] if self.answers and row is not None else None)
        if verdict is None or self.answers is None:
            self.review.show_nothing()
            return
        taught = self.model.references
        nearest = [] if verdict.row is None else self.answers.nearest[verdict.row].tolist()
        tiles = [
            (self.presenter.thumbnail(taught.previews[n]), self.model.classes[taught.labels[n]], taught.names[n])
            for n in nearest
        ]
        self.review.show_verdict(verdict, self.marks, tiles)

    @property
    def _is_sorted(self) -> bool:
        return self.answers is not None and self.answers.contents == self.document.project.contents

    def settled(self) -> None:
        lot = self.document.project.lot
        if self.answers and self._is_sorted:  # Undo can lead back here while another state is being sorted.
            self.jobs.cancel(lambda job: job.key == "sort")
            self.window.notices.withdraw("sort")
            self._show_warnings(self.answers)
        elif lot and lot.answers and lot.answers not in self.document.store:
            text = "The answers that were saved with this lot are missing or damaged. New ones may differ from them."
            self.window.notices.post("sort", text, {"Sort again": self._sort}, lasting=True)
        else:
            self._sort()

    def _show_warnings(self, answers: Answers) -> None:
        if self.findings is not answers.findings:
            self.show_findings(answers.findings)
        project = replace(self.document.project, skipped=())
        serious = [each for each in lot_warnings(self.model, project, answers) if each.code.startswith(_SERIOUS)]
        if serious != self._warned:
            self._warned = serious
            self.window.notices.withdraw("drift")
            self.window.notices.post_problems("drift", serious)

    def _sort(self) -> None:
        project, store = self.document.project, self.document.store

        def work(progress: Progress) -> tuple[Answers, str]:
            answers = sort_lot(self.model, project, store, progress)
            return answers, put_record(answers, store)

        def done(found: tuple[Answers, str]) -> None:
            (self.answers, key), self.verdicts = found, {}
            self.document.amend(lambda project: edits.with_lot(project, model=self.model.identity, answers=key))
            self._show_warnings(self.answers)
            if self._fresh and self.browser.rows.rows:
                self._fresh = False
                self.pick([self.browser.rows.rows[0].id])

        job = self.run("analysis", work, done, title="Sorting", key="sort")
        self.window.notices.withdraw("sort")
        job.on_cancel = job.on_failure = lambda: self.window.notices.post(
            "sort", "The lot is not fully sorted.", {"Sort again": self.settled}, lasting=True
        )

    def take(self, paths: Sequence[Path]) -> None:
        document, model = self.document, self.model
        store = document.store

        def work(progress: Progress) -> lots.Arrival:
            return lots.require_specimens(lots.read_arrival(model, paths, store, progress), model)

        def done(arrival: lots.Arrival) -> None:
            self._fresh = True
            document.edit(f"Import {count_of(len(arrival.specimens), 'specimen')}", arrival.added_to(document.project))
            skipped = [each.problem for each in arrival.skipped]
            self.window.notices.post_problems("import", skipped, "Not everything was read.")
            self.imported.emit()

        self.window.notices.withdraw("error")
        self.run("files", work, done, title="Reading the files")

    def _press_digit(self, digit: int) -> None:
        names = ("", *self.document.project.classes)
        if digit < len(names):
            self.decide(names[digit])

    def decide(self, name: str | None) -> None:
        """For the selected specimens. None accepts each one's likeliest class, and '' takes a decision back."""
        document = self.document
        chosen = [self.verdicts[each] for each in document.selection if each in self.verdicts]
        decided = [
            replace(v.specimen, decision=(v.specimen.decision or v.best) if name is None else name) for v in chosen
        ]
        following = self.browser.following(document.selection[0]) if len(chosen) == 1 and decided[0].decision else None
        document.edit(
            "Accept" if name is None else f"Decide {name}".strip(), edits.substitute(document.project, decided)
        )
        if following:
            document.select([following])
        self.browser.view.setFocus()

    def _describe(self, name: str, operator: str) -> None:
        self.window.preferences.remember("operator", operator)
        self.document.edit("Describe the lot", edits.with_lot(self.document.project, name=name, operator=operator))

    def _without_answers(self) -> str:
        return self.without_specimens() or ("" if self._is_sorted else "The lot is still being sorted.")

    def _without_decisions(self) -> str:
        return "" if any(each.decision for each in self.document.project.included) else "Review some specimens first."

    def _report(self) -> None:
        if self.answers:
            lot = lots.SortedLot(self.model, self.document.project, self.document.store, self.answers)
            exports.save_report(self, f"Lot {lot.details.name}", lambda: lot_report(lot))

    def _export(self) -> None:
        if self.answers:
            lot = lots.SortedLot(self.model, self.document.project, self.document.store, self.answers)
            exports.export(
                self,
                "Export the answers",
                f"Lot {lot.details.name} answers",
                exports.TABLE_FILTERS,
                lambda path: save_answers(path, lot),
                output="answer table",
            )
