"""The Sign off step: the lot's details, freezing it, and opening it again as a new revision."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QObject

from morphosort.app.document.loading import LoadedProject, load
from morphosort.app.lots.open_lot import OpenLot
from morphosort.app.lots.reporting import ReportController
from morphosort.app.lots.sample import SampleStep
from morphosort.app.lots.watching import WatchController
from morphosort.app.shell.commands import Command, Menu
from morphosort.app.shell.docks import STEP_SHARE, Column, Dock
from morphosort.app.shell.steps import Step, StepId
from morphosort.engine.core.blocks import shown_time
from morphosort.engine.core.problems import count_of
from morphosort.engine.core.progress import Progress
from morphosort.engine.learning.model import FILTER, Model, load_model
from morphosort.engine.project import edits
from morphosort.engine.reports import signing
from morphosort.engine.workflows.lots import keeping
from morphosort.engine.workflows.lots.lot import SortedLot, model_title
from morphosort.engine.workflows.lots.record import next_revision
from morphosort.engine.workflows.lots.register import require_unused_name
from morphosort.widgets.common import controls as ui
from morphosort.widgets.lab.settings import LabForm
from morphosort.widgets.lots.details import SignOffForm
from morphosort.widgets.panels.step import StepPanel

_SIGN = Command(
    "sign-off", "Sign o&ff", "Freeze the lot, and keep its report", "Ctrl+Shift+Return", "Sign off", "draw-pen"
)
_REVISE = Command(
    "revise",
    "Start a new re&vision",
    "Open the lot to changes. What was signed is kept",
    "",
    "New revision",
    "file-edit-outline",
)
_AGAIN = Command(
    "sort-again",
    "Sort a&gain with another model…",
    "As a new revision, with your decisions",
    "",
    "Use another model",
    "swap-horizontal",
)


class SignOffController(QObject):
    def __init__(
        self, open_lot: OpenLot, reporting: ReportController, sample: SampleStep, watching: WatchController
    ) -> None:
        super().__init__(open_lot)
        self._open_lot, context = open_lot, open_lot.context
        self._context, self._reporting, self._sample = context, reporting, sample
        self._document, self._window = context.document, context.window
        self._under_way = False
        context.offer(_SIGN, lambda: watching.when_all_taken(self._ask), self._cannot_sign, Menu.LOT)
        context.offer(_REVISE, self.revise, lambda: "" if self.is_signed else "The lot is not signed off.", Menu.LOT)
        context.offer(_AGAIN, self._choose_model, context.needs_specimens, Menu.LOT)
        self.details, self.lab = SignOffForm(), LabForm()
        self.lab.lab_changed.connect(reporting.set_lab)
        self.lab.logo_wanted.connect(reporting.choose_logo)
        self.lab.logo_unwanted.connect(reporting.set_logo)
        self.lab.changed.connect(open_lot.save_lab)
        self.lab.folder_wanted.connect(self._choose_hand_over)
        open_lot.lab_changed.connect(lambda: self.lab.show_settings(open_lot.lab))
        button = self._window.commands.button
        self._sign = ui.container(ui.column(button("sign-off", primary=True)))
        self._next = ui.container(ui.column(button("new-lot", primary=True)))
        self._revise = ui.container(ui.column(button("revise")))
        self.panel = StepPanel(
            self.details,
            button("print"),
            button("report"),
            button("export-answers"),
            button("sort-again"),
            self._revise,
            primary=ui.column(self._sign, self._next),
        )
        for signal in (self._open_lot.refreshed, reporting.letterhead_changed):
            signal.connect(self._refresh)
        open_lot.take_from(self.details)
        self._document.refused.connect(self._tell_frozen)

    def step(self) -> Step:
        return Step(
            StepId.SIGN_OFF,
            "Sign off",
            "draw-pen",
            "Check the report, and freeze the lot",
            lambda: (Column(1 - STEP_SHARE, Dock.REPORT), Column(STEP_SHARE, Dock.STEP)),
            self.panel,
            (Dock.LAB,),
            lambda: self.is_signed,
        )

    def _choose_hand_over(self) -> None:
        title = "Choose the folder that gets each signed report"
        self._window.dialogs.folder(title, lambda folder: self.lab.change(hand_over=str(folder)))

    @property
    def is_signed(self) -> bool:
        return self._document.frozen and not self._under_way

    def _refresh(self) -> None:
        details, signed = self._open_lot.details, self.is_signed
        self.lab.show_letterhead(self._reporting.letterhead)
        for part, shown in ((self._sign, not signed), (self._next, signed), (self._revise, signed)):
            part.setVisible(shown)
        revision = f"Revision {details.revision}" if details.revision > 1 else "The lot"
        if not signed:
            self.panel.say(
                "Check the report, and sign off", "That freezes the lot. A later change makes a new revision."
            )
        elif entry := self._reporting.entries.get(details.revision):
            self.panel.say(
                f"{revision} is signed off",
                f"By {entry.operator}, {shown_time(entry.signed)}. Print or save its report.",
            )
        else:
            self.panel.say(f"{revision} is signed off", "Its report cannot be read. Put it back from a backup.")

    def _cannot_sign(self) -> str:
        return "The lot is signed off." if self._document.frozen else self._open_lot.needs_answers()

    def _ask(self) -> None:
        if (lot := self._open_lot.lot) is None:
            self._window.notices.post("error", "More specimens have just come in, so the lot was not signed off.")
            return
        mistyped = self._sample.weighing.error.text()
        if obstacle := mistyped or signing.obstacle_to_signing(lot):
            is_of_sample = mistyped or not lot.details.name
            self._window.steps.go(StepId.SAMPLE if is_of_sample else StepId.SIGN_OFF)
            self._window.notices.post("error", obstacle)
            (self._sample.form.fields["name"] if is_of_sample else self.details.fields["operator"]).setFocus()
            return
        places, lab = list(filter(Path.is_dir, self._window.preferences.lot_places)), self._open_lot.lab

        def work(progress: Progress) -> list[str]:
            """Return what the person should know before signing."""
            lab.operator(lot.details.operator)
            if lot.details.revision == 1:
                require_unused_name(lot.project, places, signed_only=True)
            blockers, doubts = lot.assessment.blockers, []
            if blockers:
                doubts.append("\n".join(["The verdict is undecided.", *(f"• {each}" for each in blockers)]))
            elif not lot.assessment.is_settled and (better := lot.assessment.better):
                doubts.append(f"The lot has earned {lot.grade}. More review would probably earn {better.name}.")
            if lot.waiting and lot.assessment.outcome is None:  # A verdict already allows for them.
                doubts.append(
                    f"{count_of(lot.waiting, 'doubtful specimen has', 'doubtful specimens have')} not been reviewed."
                )
            return doubts

        def confirm(doubts: list[str]) -> None:
            if doubts:
                answers: dict[str, Callable[[], object]] = {
                    "Sign off anyway": lambda: self._sign_off(lot),
                    "Review": lambda: self._window.steps.go(StepId.REVIEW),
                }
                self._window.dialogs.choice("\n\n".join(doubts), answers)
            else:
                self._sign_off(lot)

        self._context.run("save", work, confirm, key="before signing")

    def _sign_off(self, lot: SortedLot) -> None:
        document, letterhead, hand_over = self._document, self._reporting.letterhead, self._open_lot.session.hand_over
        if lot is not self._open_lot.lot or document.frozen:
            self._window.notices.post("error", "The lot has just changed, so it was not signed off. Look at it again.")
            return

        def finish(_: object = None) -> None:
            """Read from disk whether the lot was signed, as a job can be cancelled too late to stop it."""
            self._under_way = False
            self._reporting.read_entries()
            document.freeze(max(self._reporting.entries, default=0), for_good=True)
            self._window.steps.go(StepId.SIGN_OFF)

        def work(progress: Progress) -> None:
            signing.sign_off(document.folder, lot, letterhead, progress)

        def sign() -> None:
            # Closing waits for this lane, so a lot that is closed at once is still signed.
            self._context.jobs.start("save", work, lambda _: hand_over(), title="Signing off")
            self._context.run("save", lambda progress: None, finish)

        def refuse(cause: str) -> None:
            self._window.notices.post("error", f"The lot was not signed off. {cause}")
            self._context.run("save", lambda progress: None, finish)

        self._under_way = True
        document.freeze(lot.details.revision)
        self._open_lot.session.save(sign, refuse)

    def _tell_frozen(self) -> None:
        text = "This lot is signed off, so nothing was changed. A new revision can be changed, and keeps the old."
        self._window.notices.post(
            "frozen", text, {"Start a new revision": self.revise}, while_=lambda: self._document.frozen
        )

    def revise(self) -> None:
        if self.is_signed:
            project = next_revision(self._document.folder, self._document.project)
            operator = self._window.preferences.text("operator") or self._open_lot.details.operator
            self._document.edit("Start a new revision", edits.with_lot(project, operator=operator))

    def _choose_model(self) -> None:
        def read(path: Path) -> None:
            project = self._document.project

            def work(progress: Progress) -> Model:
                model = load_model(path)
                keeping.for_model(project, model, self._open_lot.model)  # To refuse before the lot is closed.
                return model

            self._context.run("files", work, self._ask_to_sort_again, title=f"Opening {path.name}")

        self._window.dialogs.file("Sort this lot again with another model", [FILTER], read)

    def _ask_to_sort_again(self, model: Model) -> None:
        session, folder, letterhead = self._open_lot.session, self._document.folder, self._reporting.letterhead

        def read(folder: Path, progress: Progress) -> LoadedProject:
            signing.sort_again(folder, model, letterhead, progress.part(0, 0.9)).store.close()
            return load(folder, progress.part(0.9, 1))

        question = (
            f"Sort this lot again with {model_title(model)}? Your decisions stay, and so does the present revision."
        )
        self._window.dialogs.choice(
            question, {"Sort again": lambda: session.leave(lambda: session.open(folder, lambda _: None, read))}
        )
