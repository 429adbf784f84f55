"""Bringing dropped files into the open lot, so that none can go missing unnoticed."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer

from morphosort.app.controllers.find import FindStep
from morphosort.app.lots.open_lot import OpenLot
from morphosort.app.lots.review import ReviewStep
from morphosort.app.shell.steps import StepId
from morphosort.engine.core.problems import abbreviated_list, count_of
from morphosort.engine.core.progress import Progress
from morphosort.engine.workflows.lots import arrivals
from morphosort.engine.workflows.lots.record import logged, undone_files


class LotImporter(QObject):
    def __init__(self, open_lot: OpenLot, finding: FindStep, review: ReviewStep, revise: Callable[[], object]) -> None:
        """`revise` opens a signed lot to changes."""
        super().__init__(open_lot)
        self._open_lot, self._finding, self._review, self._revise = open_lot, finding, review, revise
        self._context, self._document, self._window = open_lot.context, open_lot.document, open_lot.window
        self._leads = not self._document.frozen
        """Whether to move the selection to what needs a look. It must not move under someone who is reviewing."""
        self._undone = undone_files(self._document.project)
        open_lot.assessed.connect(self._lead)
        open_lot.refreshed.connect(self._tell_of_gaps)
        self._window.steps.changed.connect(self._lead)
        self._context.imported.connect(self._leave_sample_step)
        if arrivals.awaited_paths(self._document.project):  # It has a notice of its own.
            self._window.notices.withdraw("unfinished")

    def take(self, paths: Sequence[Path]) -> None:
        def revise() -> None:
            self._revise()
            self._import(paths)

        self._window.notices.withdraw("error")
        if self._document.frozen:
            answers: dict[str, Callable[[], object]] = {
                "Start a new lot": partial(self._open_lot.start_next, paths),
                "Add to a new revision": revise,
            }
            self._window.dialogs.choice("This lot is signed off. Where should these files go?", answers)
        else:
            self._import(paths)

    def _import(self, paths: Sequence[Path]) -> None:
        """Read files into the lot as one edit. They are on record at once, and trays join as they are searched."""
        document, like, model = self._document, self._document.project, self._open_lot.model
        new = [path for path in paths if path.resolve() not in arrivals.awaited_paths(like)]

        def work(progress: Progress) -> None:
            for arrival in arrivals.arrivals_in_turn(model, paths, document.store, progress, like):
                relay(arrival)

        def add(arrival: arrivals.Arrival) -> None:
            if names := arrival.repeated_in(document.project):
                text = f"Already in this lot, so not added again: {abbreviated_list(names, 3)}."
                self._window.notices.post("repeated", text)
            if arrival.awaited:
                document.amend(lambda project: logged(project, arrival.added_to(project)))
            else:
                document.amend(partial(arrivals.no_longer_awaiting, paths=paths))
                self._leads = self._window.steps.current is not StepId.REVIEW or not self._review.answers
                document.edit("Import", arrivals.named_after(arrival.added_to(document.project), paths))
                if self._leads and arrival.specimens:
                    self._go_to_work()
            self._open_lot.tell_of(arrival)

        def done(_: None) -> None:
            if self._leads and self._window.steps.current is StepId.REVIEW:
                self._go_to_work()
            self._context.look_changed.emit()

        def refused(error: Exception) -> None:
            if isinstance(error, arrivals.NothingThereError):
                document.amend(partial(arrivals.no_longer_awaiting, paths=new))
            self._window.show_error(error)

        relay = self._context.jobs.relay(lambda: job, add)
        job = self._open_lot.arriving = self._context.run(
            "files", work, done, title="Reading the files", failed=refused
        )
        job.on_cancel = job.on_failure = partial(QTimer.singleShot, 0, self, self._context.look_changed.emit)
        document.amend(partial(arrivals.awaiting, paths=new))

    def show_first_answers(self) -> None:
        """Let review begin while more trays are on their way."""
        if self._leads and self._open_lot.is_arriving and self._window.steps.current is StepId.REVIEW:
            self._leads = not self._review.show_waiting()

    def _lead(self) -> None:
        if self._leads and self._open_lot.assessed_lot and self._window.steps.current is StepId.REVIEW:
            self._leads = False
            self._review.start()

    def _go_to_work(self) -> None:
        self._window.steps.go(StepId.REVIEW if self._finding.is_done() else StepId.FIND)

    def _leave_sample_step(self) -> None:
        """Go on from the Sample step after an import. A watched folder must not pull a person from any other step."""
        if self._window.steps.current is StepId.SAMPLE:
            self._go_to_work()

    def _tell_of_gaps(self) -> None:
        """Say when an import was stopped, or when an undo that was meant for a decision took one out."""
        document, notices = self._document, self._window.notices
        paths = sorted(arrivals.awaited_paths(document.project))
        if paths and not (self._open_lot.is_arriving or document.frozen):
            text = f"The import was stopped, so the lot lacks {abbreviated_list([each.name for each in paths], 3)}."
            notices.post("stopped", text, {"Read the rest": partial(self._import, paths)}, lasting=True)
        else:
            notices.withdraw("stopped")
        before, self._undone = self._undone, undone_files(document.project)
        if gone := set(self._undone) - set(before):
            notices.post(
                "undone",
                f"Undo took {count_of(len(gone), 'file')} out of this lot.",
                {"Put back": document.redo},
                while_=lambda: bool(document.redo_text) and gone.issubset(undone_files(document.project)),
            )
