"""Watching a folder for the open sample. The watch passes on to each new lot of the same teaching project.

A sample is open from when it has a number until it is signed off or the next is started.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QLabel

from morphosort.app.lots.open_lot import OpenLot
from morphosort.app.shell.commands import Command, Menu
from morphosort.app.shell.preferences import home
from morphosort.engine.core.problems import MorphosortError, count_of
from morphosort.engine.core.progress import Progress
from morphosort.engine.project import edits
from morphosort.engine.project.formats.layout import owner_of
from morphosort.engine.workflows.lots.record import logged
from morphosort.engine.workflows.lots.register import lot_folders
from morphosort.engine.workflows.lots.watching import Delivery, Ledger, Watcher, files_in
from morphosort.widgets.common import controls as ui
from morphosort.widgets.common.notices import Level, Remedies

_WATCH = Command(
    "watch",
    "&Watch a folder…",
    "Pictures that are saved there join the open lot",
    "",
    "Watch a folder",
    "folder-eye-outline",
)
_STOP = Command(
    "stop-watching",
    "Stop watc&hing",
    "Take no more pictures from the watched folder",
    "",
    "Stop watching",
    "eye-off-outline",
)
_LOOK_MS = 1000


class WatchController(QObject):
    def __init__(self, open_lot: OpenLot, reminder: QLabel) -> None:
        """`reminder` is the label that names the watched folder during review."""
        super().__init__(open_lot)
        self._open_lot, context = open_lot, open_lot.context
        self._reminder = reminder
        self._context, self._document, self._window = context, context.document, context.window
        self._key = f"watch/{open_lot.model.project if open_lot.model else 'no model'}"
        self._ledger: Ledger | None = None
        self._watcher: Watcher | None = None
        self._is_confirmed = False
        """Whether a person has said, since the lot was opened, that new pictures belong to it."""
        self._has_begun = False
        """Whether the files that were saved before the sample was opened have been dealt with."""
        self._is_unreachable = False
        self._afterwards: Callable[[], object] | None = None
        self.state = ui.label(style="quiet")
        context.offer(_WATCH, self._choose, lambda: "The lot is signed off." if self._document.frozen else "", Menu.LOT)
        context.offer(_STOP, self._stop, lambda: "" if self.folder else "No folder is being watched.", Menu.LOT)
        self.panel = ui.container(ui.column(self.state, self._window.commands.button("stop-watching")))
        self._timer = QTimer(self, interval=_LOOK_MS)
        self._timer.timeout.connect(self._look)
        self._open_lot.refreshed.connect(self._refresh)
        context.stopping.connect(self._timer.stop)

    @property
    def folder(self) -> Path | None:
        text = self._window.preferences.text
        is_ours = text(f"{self._key}/lot") == self._document.project.id and text(f"{self._key}/folder")
        return Path(is_ours) if is_ours else None

    def take_over(self, *, with_present: bool = False) -> None:
        """Pass the watch to this lot. Only one has it, so that an old lot takes none of today's pictures."""
        self._window.preferences.remember(f"{self._key}/lot", self._document.project.id)
        self._is_confirmed, self._has_begun = True, with_present
        self._context.look_changed.emit()

    def _refresh(self) -> None:
        folder, frozen = self.folder, self._document.frozen
        is_open = bool(self._open_lot.details.name) and not frozen
        is_active = bool(folder) and is_open and self._is_confirmed
        if is_active:
            self.state.setText(f"Watching {folder}. New pictures join this sample.")
        else:
            missing = "the next sample" if frozen else "your word" if is_open else "the sample's number"
            self.state.setText(f"New pictures in {folder} wait for {missing}.")
        self.panel.setVisible(bool(folder))
        self._reminder.setText(f"Watching {folder.name}" if folder and is_active else "")
        self._reminder.setVisible(is_active)
        if folder and is_active:
            if not self._timer.isActive():
                self._window.notices.withdraw("watch")
                self._timer.start()
                if not self._has_begun:
                    self._begin(folder)
            return
        self._timer.stop()
        if folder and not frozen and not self._is_confirmed:
            answers: Remedies = {
                "This lot": partial(self.take_over, with_present=True),
                "A new lot": self._open_lot.start_next,
                "Stop watching": self._stop,
            }
            question = f"This lot was watching {folder.name} when it was closed. Where do new pictures there belong?"
            self._window.notices.post("watch", question, answers, lasting=True)
        else:
            self._window.notices.withdraw("watch")

    def _ledger_maker(self) -> Callable[[], Ledger]:
        ledger, places = self._ledger, self._window.preferences.lot_places
        return lambda: ledger or Ledger(home() / "watched.txt", lot_folders(filter(Path.is_dir, places)))

    def _choose(self) -> None:
        self._window.dialogs.folder(
            "Choose the folder that the cabinet saves in", lambda path: self._begin(path.resolve(), is_new_sample=False)
        )

    def _begin(self, folder: Path, *, is_new_sample: bool = True) -> None:
        """Start watching, once a person has said whether the files that are there belong to this sample."""
        make, self._is_unreachable = self._ledger_maker(), False

        def work(progress: Progress) -> tuple[Ledger, set[str]]:
            if owner := owner_of(folder):
                raise MorphosortError(f"{folder.name} is inside the project {owner.name}. Choose another folder.")
            ledger = make()
            return ledger, files_in(folder).keys() - ledger.marks

        self._context.run(
            "files",
            work,
            lambda found: self._ask(folder, *found, is_new_sample=is_new_sample),
            key="watch",
            failed=self._tell_trouble,
        )

    def _ask(self, folder: Path, ledger: Ledger, present: set[str], *, is_new_sample: bool) -> None:
        def start(passed: set[str]) -> None:
            def done(_: None) -> None:
                self._ledger, self._watcher = ledger, None
                self._window.preferences.remember(f"{self._key}/folder", str(folder))
                self.take_over(with_present=True)

            self._window.notices.withdraw("present")
            self._context.run("save", lambda progress: ledger.write(passed), done, key="watch")

        if not present:
            start(set())
            return
        question = f"{folder.name} already holds {count_of(len(present), 'file')}. Do they belong to this sample?"
        answers = {"Take them": partial(start, set()), "Only new ones": partial(start, present)}
        if is_new_sample:  # A dialog would take a barcode reader's next keys.
            self._window.notices.post("present", question, answers, lasting=True)
        else:
            self._window.dialogs.choice(question, answers)

    def when_all_taken(self, then: Callable[[], object]) -> None:
        """Call `then` once every picture that has been saved for this sample is in it."""
        if self._timer.isActive() and self._has_begun:
            self._afterwards = then
            self._look()
        else:
            then()

    def _stop(self) -> None:
        self._window.preferences.forget(self._key)
        self._window.notices.withdraw("present")
        self._context.jobs.cancel(lambda job: job.key == "watch")
        self._context.look_changed.emit()

    def _look(self) -> None:
        context, folder, watcher, make = self._context, self.folder, self._watcher, self._ledger_maker()
        if folder is None or context.jobs.is_running("watch"):
            return
        if not self._has_begun:
            if self._is_unreachable:
                self._begin(folder)
            return
        store, project, afterwards = self._document.store, self._document.project, self._afterwards
        taken = set(self._open_lot.details.taken)

        def work(progress: Progress) -> tuple[Ledger, Watcher, Delivery | None, int]:
            ledger = make()
            own = watcher if watcher and watcher.folder == folder else Watcher(folder, ledger.marks | taken)
            return ledger, own, own.look(self._open_lot.model, store, progress, project), len(own.pending())

        def done(found: tuple[Ledger, Watcher, Delivery | None, int]) -> None:
            self._ledger, self._watcher, delivery, pending = found
            self._window.notices.withdraw("watch")
            if delivery and not self._document.frozen:
                self._take(found[0], found[1], delivery)
                self._look()
            elif afterwards and pending:
                text = f"Waiting for {count_of(pending, 'more file')} from the watched folder."
                self._window.notices.post("watch", text, lasting=True)
            elif afterwards:
                self._afterwards = None
                afterwards()

        context.run("files", work, done, key="watch", failed=self._tell_trouble)

    def _tell_trouble(self, error: Exception) -> None:
        if not isinstance(error, MorphosortError):
            self._timer.stop()
            raise error
        self._is_unreachable, self._afterwards = True, None
        self._window.notices.post("watch", str(error), {"Stop watching": self._stop} if self.folder else None)

    def _offer_to_take_out(self, name: str, pictures: set[str]) -> None:
        def ids() -> list[str]:
            return [each.id for each in self._document.project.specimens if (each.tray or each.id) in pictures]

        def take_out() -> None:
            self._document.edit(f"Take out {name}", edits.remove(self._document.project, ids()))

        text, remedies = f"{name} has joined this lot.", {"Take it out": take_out}
        self._window.notices.post(
            "joined", text, remedies, level=Level.GOOD, while_=lambda: bool(ids()) and not self._document.frozen
        )

    def _take(self, ledger: Ledger, watcher: Watcher, delivery: Delivery) -> None:
        # Not an edit: undo is for the person's last decision, whatever has come in since.
        self._document.amend(lambda project: logged(project, delivery.added_to(project)))
        watcher.known.update(delivery.marks)
        self._open_lot.tell_of(delivery.arrival)
        if joined := {each.id for each in delivery.arrival.specimens}:
            self._offer_to_take_out(delivery.arrival.specimens[0].name, joined)
        jobs = self._context.jobs
        self._open_lot.session.save(
            lambda: jobs.start("save", lambda progress: ledger.write(delivery.marks)),
            lambda cause: None,
        )
