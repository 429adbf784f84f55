"""Keeping the open project on disk: saving after each edit, moving it, and holding its lock."""

import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from morphosort.app.document.document import Document
from morphosort.app.document.results import Result, write_result
from morphosort.app.shell.jobs import Jobs
from morphosort.app.shell.preferences import is_unnamed
from morphosort.engine.core.files import WriteError
from morphosort.engine.core.problems import MorphosortError
from morphosort.engine.core.progress import Progress
from morphosort.engine.project.formats.layout import DATA, MANIFEST, SPARE_MANIFEST, has_manifest
from morphosort.engine.project.storage import folders
from morphosort.engine.project.storage.locks import Lock, save_lock, try_edit_lock
from morphosort.engine.project.storage.revisions import copy_records, kept_keys, revision_numbers
from morphosort.engine.project.types import Project

_DELAY_MS, _RETRY_MS = 250, 5000


def _discard(folder: Path) -> None:
    """Delete a project's folder, unless it holds a signed revision."""
    if not revision_numbers(folder):
        _delete(folder)
        if is_unnamed(folder):
            shutil.rmtree(folder.parent, ignore_errors=True)


def _delete(folder: Path) -> None:
    """Delete a folder, the manifests first, so that a crash leaves no project with parts missing."""
    for name in (SPARE_MANIFEST, MANIFEST):
        with suppress(OSError):
            (folder / name).unlink()
    shutil.rmtree(folder, ignore_errors=True)


class Autosave(QObject):
    trouble = Signal(str)
    """Why the last save failed; '' once one succeeds."""
    moved = Signal()

    def __init__(
        self,
        document: Document,
        jobs: Jobs,
        lock: Lock | None,
        *,
        on_disk: bool,
        damaged: bool,
        filed: Callable[[Path], bool],
    ) -> None:
        """`filed` says whether a folder is one that Morphosort chose, and so may tidy away."""
        super().__init__(document)
        self._filed = filed
        self._document, self._jobs, self._lock, self._damaged = document, jobs, lock, damaged
        # The save lane alone touches these four, and `folder` leads the document's during a move.
        self._writer, self._folder = folders.ManifestWriter(), document.folder
        self._saved: Project | None = document.project if on_disk else None
        self._saved_results: dict[str, Result] = dict(document.results) if on_disk else {}
        self._finished = False
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self.save)
        document.changed.connect(self._soon)
        document.result_changed.connect(self._soon)
        self._soon()

    def _soon(self) -> None:
        if not 0 <= self._timer.remainingTime() <= _DELAY_MS:
            self._timer.start(_DELAY_MS)

    def save(
        self, then: Callable[[], object] = lambda: None, otherwise: Callable[[str], object] = lambda cause: None
    ) -> None:
        if self._finished:  # A move can end after the project has closed.
            return
        self._timer.stop()
        project, results = self._document.project, dict(self._document.results)

        def done(_: None) -> None:
            if self._lock:
                self.trouble.emit("")
            then()

        def failed(error: Exception) -> None:
            self._timer.start(_RETRY_MS)
            self.trouble.emit(str(error))
            otherwise(str(error))
            if not isinstance(error, MorphosortError):
                raise error

        self._jobs.start("save", lambda progress: self._write(project, results), done, failed=failed)

    def _write(self, project: Project, results: dict[str, Result]) -> None:
        waiting = {name: result for name, result in results.items() if self._saved_results.get(name) is not result}
        if project is self._saved and not waiting:
            return
        if self._lock is None:
            raise WriteError(f"{self._folder} is read-only, or its disk is full.")
        if self._folder.is_dir():  # Copying tools drop empty subfolders; a vanished drive is not made anew.
            if self._saved and not has_manifest(self._folder):  # On Windows, our lock keeps a deleted folder.
                raise WriteError(f"The files of {self._folder} have been deleted.")
            folders.make_folders(self._folder)
        with save_lock(self._folder):
            self._write_parts(project, waiting)

    def _write_parts(self, project: Project, waiting: dict[str, Result]) -> None:
        # A lot cannot open without its model, so a first save puts the manifest last.
        if self._saved is not None and project is not self._saved:
            self._writer.save(self._folder, project, self._document.store)
            self._saved = project
        for name, result in waiting.items():
            write_result(self._folder, name, result)
            self._saved_results[name] = result
        if self._saved is None:
            self._writer.save(self._folder, project, self._document.store)
            self._saved = project

    def save_as(self, folder: Path, then: Callable[[], object]) -> None:
        project, results, store = self._document.project, dict(self._document.results), self._document.store

        filed = self._filed(self._document.folder)

        def work(progress: Progress) -> None:
            folders.require_new(folder)
            folders.make_folders(folder)
            lock = try_edit_lock(folder)
            try:
                store.copy_to(folder / DATA, progress)
                copy_records(self._folder, folder)
                for name, result in results.items():
                    write_result(folder, name, result)
                with store.moving_to(folder / DATA):
                    self._writer.save(folder, project, store)
            except BaseException:
                if lock:
                    lock.unlock()
                _delete(folder)
                raise
            old = self._folder
            self._release()
            self._folder, self._lock, self._saved, self._saved_results = folder, lock, project, results
            if filed:
                _discard(old)

        def follow() -> None:
            """Point the document at the folder now in use, even if the move was cancelled too late to stop it."""
            self._document.folder = self._folder
            self.moved.emit()
            self.save()
            if self._folder == folder:
                then()

        self._jobs.start("save", work, title="Saving the project")
        self._jobs.after("save", follow)

    def finish(self) -> None:
        """Tidy the folder and let it go. Undo ends here, so data that only the past used is deleted."""
        self._timer.stop()
        self._finished, store, filed = True, self._document.store, self._filed(self._document.folder)
        folder = self._document.folder

        def work(progress: Progress) -> None:
            if self._lock and self._saved and not self._damaged:
                # If a revision cannot be read, nobody can tell which data it needs.
                with suppress(MorphosortError), save_lock(self._folder):
                    store.sweep(self._saved.array_keys() | kept_keys(self._folder))
            store.release()
            self._release()
            if filed and folder == self._folder and not (self._damaged or (self._saved and self._saved.specimens)):
                _discard(folder)

        self._jobs.start("save", work)

    def _release(self) -> None:
        if self._lock:
            self._lock.unlock()
