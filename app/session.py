"""Opening, replacing and closing what the window works on."""

import gc
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path

from PySide6.QtCore import QObject, QTimer

from morphosort.app.controllers.context import Context
from morphosort.app.document.autosave import Autosave
from morphosort.app.document.document import Document
from morphosort.app.document.loading import LoadedProject, MissingModelError, load, lot_as_project
from morphosort.app.document.results import MODEL, Result
from morphosort.app.kinds.presenters import PRESENTERS
from morphosort.app.lab.daily_check import DailyCheckDialog
from morphosort.app.lab.hand_over import HandOverController
from morphosort.app.lab.model_tiles import add_model_tile
from morphosort.app.lab.register import show_register
from morphosort.app.lab.scoring import ScoreDialog
from morphosort.app.lots.open_lot import SessionActions
from morphosort.app.lots.workspace import LotWorkspace
from morphosort.app.shell.preferences import is_unnamed, unnamed_folder
from morphosort.app.shell.shell import Shell
from morphosort.app.shell.steps import Route, StepId
from morphosort.app.teaching.importing import ImportController
from morphosort.app.teaching.workspace import ProjectWorkspace
from morphosort.app.unnamed import UnnamedWork
from morphosort.app.workspace import Workspace
from morphosort.engine.core.blocks import shown_time
from morphosort.engine.core.codes import Code
from morphosort.engine.core.problems import Problem, count_of
from morphosort.engine.core.progress import Progress
from morphosort.engine.examples.catalogue import example_project
from morphosort.engine.learning.model import FILTER, SUFFIX, Model, load_model
from morphosort.engine.project.formats.layout import DATA
from morphosort.engine.project.storage import folders
from morphosort.engine.project.storage.locks import try_edit_lock
from morphosort.engine.project.store import Store
from morphosort.engine.project.types import Project
from morphosort.engine.registry.kinds import KIND_NAMES, kind_named
from morphosort.engine.workflows.lots.arrivals import awaited_paths
from morphosort.engine.workflows.lots.keeping import new_folder
from morphosort.engine.workflows.lots.lab.library import read_library
from morphosort.engine.workflows.lots.lot import new_lot, next_lot
from morphosort.widgets.common.controls import finish_typing
from morphosort.widgets.common.icons import icon_font
from morphosort.widgets.panels.home import EXAMPLES

Then = Callable[[Context], object]
"""What to do once a project is in the window."""


class Session(QObject):
    def __init__(self, window: Shell) -> None:
        super().__init__(window)
        self.window, self.jobs = window, window.jobs
        self.workspace: Workspace | None = None
        self.unnamed = UnnamedWork(window, self.open, self.list_recent)
        window.project_wanted.connect(lambda name, make: self.create(unnamed_folder(name), make, then=_go_to_studies))
        self.hand_over = HandOverController(window)
        self.hand_over.deliver()
        self._autosave: Autosave | None = None
        self._is_building, self._dropped = False, list[Path]()
        self._retry = QTimer(self, singleShot=True, interval=50)
        self._retry.timeout.connect(self._take_dropped)
        self._noted: tuple[Path, str] | None = None
        self._after_leaving: Callable[[], object] | None = None
        self.jobs.start("view", lambda progress: import_module("qtawesome"), lambda _: icon_font())
        self.jobs.after("view", window.docks.prepare)
        self.jobs.start("files", lambda progress: list(map(kind_named, KIND_NAMES)))
        # The first Validate should not wait for it to load.
        self.jobs.start("analysis", lambda progress: import_module("scipy.optimize"), lambda _: gc.freeze())

    def take(self, paths: Sequence[Path]) -> None:
        """Open whatever was dropped or named: a project, a model, or specimens."""
        finish_typing()
        models = [path for path in paths if path.suffix.lower() == SUFFIX]
        if len(paths) == 1 and folders.project_folder(paths[0]):
            self.open(paths[0])
        elif models:
            self.sort_with(models[0], [path for path in paths if path not in models])
        elif paths and (self._after_leaving or any(job.owner is self for job in self.jobs.active)):
            self._dropped += paths  # They are meant for what is being opened.
            self._retry.start()
        elif paths and isinstance(self.workspace, LotWorkspace):
            self.workspace.importer.take(paths)
        elif paths:
            self._import(paths)

    def _take_dropped(self) -> None:
        paths, self._dropped = self._dropped, []
        self.take(paths)

    def digitise(self) -> None:
        self.window.dialogs.folder("Choose a folder of photos", lambda path: self._import([path], photos=True))

    def _import(self, paths: Sequence[Path], *, photos: bool = False) -> None:
        context = self.workspace.context if self.workspace else None
        to_teach = self.window.steps.route is Route.TEACH if context else self.window.home.to_teach
        ImportController(self.window, context, self.show_new, paths, photos=photos, to_teach=bool(to_teach))

    def open(
        self, path: Path, then: Then = lambda context: None, read: Callable[[Path, Progress], LoadedProject] = load
    ) -> None:
        folder = folders.project_folder(path.resolve())
        if folder is None:
            self.window.notices.post(
                "error", f"There is no Morphosort project at {path}. If it has moved, open it from its new place."
            )
        elif not (self.workspace and self.workspace.document.folder == folder):
            self._bring(f"Opening {folder.stem}", partial(read, folder), then)

    def open_example(self, name: str) -> None:
        folder = unnamed_folder(EXAMPLES[name][0], f"example-{name}")
        if folders.project_folder(folder):
            self.open(folder)
        else:
            self.create(folder, lambda store, progress: example_project(name, store, progress))

    def create(
        self,
        folder: Path,
        make: Callable[[Store, Progress], Project],
        results: dict[str, Result] | None = None,
        then: Then = lambda context: None,
    ) -> None:
        def work(progress: Progress) -> LoadedProject:
            folders.make_folders(folder)
            lock, store = try_edit_lock(folder), Store(folder / DATA)
            return LoadedProject(folder, make(store, progress), store, lock, results or {})

        self._bring(f"Making {folder.stem}", work, then)

    def choose_model(self) -> None:
        self.window.dialogs.file("Sort with a saved model", [FILTER], self.sort_with)

    def sort_with(self, path: Path, specimens: Sequence[Path] = ()) -> None:
        def start(model: Model) -> None:
            add_model_tile(self.window.preferences, model, path)
            self.start_lot(replace(model, name=model.name or path.stem), specimens)

        self.jobs.start("open", lambda _: load_model(path), start, title=f"Opening {path.name}", key="open", owner=self)

    def start_lot(self, model: Model | None, specimens: Sequence[Path] = (), last: Project | None = None) -> None:
        """Start an empty lot, to be tested as the `last` was, or else by the specification that was last chosen."""
        preferences = self.window.preferences
        details, chosen = preferences.lot_details, preferences.specification(model.project if model else "")

        def make(store: Store, progress: Progress) -> Project:
            if last:
                return next_lot(model, last, "", **details)
            known = {each.name: each for each in read_library(model).specifications} if chosen else {}
            return new_lot(model, **details, specification=known.get(chosen))

        def then(context: Context) -> None:
            if isinstance(self.workspace, LotWorkspace):
                self.workspace.watching.take_over()
            self.take(specimens)

        self.create(new_folder(preferences.lots_folder), make, {MODEL: Result(model, "")} if model else {}, then)

    def show_lots(self) -> None:
        if isinstance(self.workspace, LotWorkspace):
            self.workspace.show_lots()
        else:
            show_register(self.window, self.open)

    def check_bench(self) -> None:
        DailyCheckDialog(self.window, self.workspace.context.lot_model if self.workspace else None).open()

    def score(self) -> None:
        if isinstance(workspace := self.workspace, LotWorkspace | ProjectWorkspace):
            document = workspace.document
            model = workspace.model if MODEL in document.results else None
            dialog = ScoreDialog(self.window, model, folders.Opened(document.project, document.store))
            workspace.context.ended.connect(dialog.close)
        else:
            dialog = ScoreDialog(self.window)
        dialog.show()

    def _bring(self, title: str, work: Callable[[Progress], LoadedProject], then: Then) -> None:
        """Load a project in the background and then show it. What is open stays open until then."""
        self.jobs.start(
            "open", work, partial(self.show, then=then), title=title, key="open", owner=self, failed=self._refuse
        )

    def _refuse(self, error: Exception) -> None:
        if not isinstance(error, MissingModelError):
            self.window.show_error(error)
            return
        folder = error.folder

        def with_model(path: Path) -> None:
            self.open(folder, read=lambda folder, progress: load(folder, progress, load_model(path)))

        remedies: dict[str, Callable[[], object]] = {
            "Try again": lambda: self.open(folder),
            "Find the model…": lambda: self.window.dialogs.file("The model that sorted this lot", [FILTER], with_model),
            "Copy as a project": lambda: self.create(unnamed_folder(folder.stem), partial(lot_as_project, folder)),
        }
        self.window.notices.post("error", str(error), remedies)

    def show_new(self, folder: Path, project: Project, store: Store, then: Then) -> None:
        self.show(LoadedProject(folder, project, store, try_edit_lock(folder)), then)

    def show(self, loaded: LoadedProject, then: Then) -> None:
        if self._is_building:
            self.jobs.after("save", partial(self.show, loaded, then), self)
        elif self.workspace:
            self.leave(partial(self.show, loaded, then))
        else:
            self._in_turns(self._build(loaded, then))

    def _in_turns(self, stages: Iterator[bool]) -> None:
        """Run a generator, and let the window draw and answer at each `yield`."""
        self._is_building = False  # It stays so if a stage fails.
        self._is_building = next(stages, False)
        if self._is_building:
            self.jobs.after("save", partial(self._in_turns, stages), self)

    def _build(self, loaded: LoadedProject, then: Then) -> Iterator[bool]:
        """Build a project's panels in stages, as all at once would be a stall, and put them in the window."""
        window, to_teach = self.window, self.window.home.to_teach
        window.clear_notices()
        document = Document(self, loaded.folder, loaded.project, loaded.store, loaded.results)
        document.freeze(loaded.frozen_up_to)
        autosave = Autosave(
            document,
            self.jobs,
            loaded.lock,
            on_disk=loaded.on_disk,
            damaged=bool(loaded.problems),
            filed=window.preferences.is_filed,
        )
        autosave.trouble.connect(self._show_trouble)
        autosave.moved.connect(self._show_moved)
        presenter = PRESENTERS[loaded.project.kind](Context(window, document))
        yield True
        workspace: Workspace
        if loaded.project.lot:
            actions = SessionActions(self.start_lot, self.open, self.leave, autosave.save, self.hand_over.deliver)
            workspace = LotWorkspace(presenter, actions)
            document.changed.connect(self._show_name)
        else:
            workspace = ProjectWorkspace(presenter, self.start_lot, to_teach=to_teach)
        yield True
        workspace.fill_docks()
        yield True
        self.workspace, self._autosave = workspace, autosave
        window.show_work()
        window.commands.bind(self, "save-as", self.save_as)
        window.commands.bind(self, "close", self.leave)
        window.commands.bind(self, "reset-layout", window.docks.reset)
        workspace.begin()
        self._show_name()
        window.notices.post_problems("opening", loaded.problems)
        if loaded.lock is None:
            self._show_trouble(f"{loaded.folder} is read-only, or its disk is full.")
        then(workspace.context)

    def _show_moved(self) -> None:
        if self._noted and not self._noted[0].exists():
            self.window.preferences.note_recent(self._noted[0], keep=False)
        self._show_name()
        if self.workspace:
            document = self.workspace.document
            lost = tuple(
                specimen.name for specimen in document.project.specimens if specimen.data not in document.store
            )
            message = f"The labels are saved, but the data of {count_of(len(lost), 'specimen')} must be imported again."
            self.window.notices.post_problems("moved", ([Problem(Code.DAMAGED, message, lost)] if lost else []))

    def _show_name(self) -> None:
        if self.workspace:
            document = self.workspace.document
            self.window.setWindowTitle(f"{document.name} – Morphosort")
            if lot := document.project.lot:
                state = "signed off" if document.frozen else "open"
                noted = (
                    document.folder,
                    f"{document.name}  –  {', '.join(filter(None, [shown_time(lot.started), state]))}",
                )
                if noted != self._noted and document.project.specimens:  # An empty lot is not kept.
                    self._noted = noted
                    self.window.preferences.note_lot(*noted)
                return
            if not is_unnamed(document.folder):
                self.window.preferences.note_recent(document.folder)
            self.window.preferences.note_place(document.project.id, document.folder)

    def _show_trouble(self, cause: str) -> None:
        if cause:
            remedy = {"Save elsewhere…": self.save_as}
            self.window.notices.post("saving", f"Your edits are not being saved. {cause}", remedy, lasting=True)
        else:
            self.window.notices.withdraw("saving")

    def save_as(self, then: Callable[[], object] = lambda: None) -> None:
        autosave = self._autosave
        if autosave and self.workspace:
            self.window.dialogs.save(
                "Save as",
                self.workspace.document.name,
                [f"Morphosort project (*{folders.FOLDER_SUFFIX})"],
                lambda path: autosave.save_as(path.resolve(), then) if autosave is self._autosave else None,
            )

    def leave(self, then: Callable[[], object] = lambda: None) -> None:
        """Close the project once it is safely on disk. If it cannot be saved, the user decides."""
        if self._autosave is None or self.workspace is None:
            then()
            return
        already, self._after_leaving = self._after_leaving, then
        if already:
            return
        workspace, autosave = self.workspace, self._autosave
        finish_typing()
        workspace.context.stop()
        saved = workspace.document.project

        def close() -> None:
            then, self._after_leaving = self._after_leaving, None
            if workspace.document.project is saved:
                self._drop(then or (lambda: None))
            else:  # Edited while the save was under way.
                self.leave(then or (lambda: None))

        def ask(cause: str) -> None:
            then, self._after_leaving = self._after_leaving or (lambda: None), None
            workspace.refresh()
            answers = {
                "Save elsewhere…": lambda: self.save_as(lambda: self.leave(then)),
                "Close without saving": lambda: self._drop(then),
            }
            self.window.dialogs.choice(f"The latest edits could not be saved. {cause}", answers)

        autosave.save(close, ask)

    def _drop(self, then: Callable[[], object]) -> None:
        if self._autosave and self.workspace:
            lacks_files = bool(awaited_paths(self.workspace.document.project)) and not self.workspace.document.frozen
            self.workspace.end()
            self._autosave.trouble.disconnect()
            self._autosave.finish()
            document = self.workspace.document
            self.jobs.after("save", partial(self._forget_document, document))
            self.workspace = self._autosave = self._noted = None
            self.window.commands.release(self)
            self.window.clear_notices()
            self.window.show_home()
            if lacks_files and document.project.specimens:
                text = f"{document.name} was closed before all its files were read."
                self.window.notices.post("unfinished", text, {"Open it": partial(self.open, document.folder)})
        # After the folder has been let go, in case the next step opens it again.
        self.jobs.after("save", then, self)

    def _forget_document(self, document: Document) -> None:
        document.deleteLater()
        self.list_recent()

    def list_recent(self) -> None:
        if self.workspace is None:
            self.window.show_home()


def _go_to_studies(context: Context) -> None:
    context.window.steps.take_route(Route.MEASURE)
    context.window.steps.go(StepId.MEASURE)
