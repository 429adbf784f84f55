"""Work that was never saved under a name: recovering it after a crash, and deleting it."""

import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from morphosort.app.shell.preferences import is_unnamed, unnamed_folders
from morphosort.app.shell.shell import Shell
from morphosort.engine.core.problems import MorphosortError
from morphosort.engine.core.progress import Progress
from morphosort.engine.project.formats.layout import LOCK
from morphosort.engine.project.storage import folders
from morphosort.engine.project.storage.locks import try_edit_lock
from morphosort.engine.project.storage.revisions import revision_numbers

# Another window may be in the middle of its first import.
_ABANDONED_SECONDS = 7 * 24 * 3600


def _delete(folder: Path, progress: Progress) -> None:
    if lock := try_edit_lock(folder):
        lock.unlock()
    shutil.rmtree(folder.parent, ignore_errors=True)


def _sweep(progress: Progress) -> None:
    """Delete the old folders of first imports that were cut short, which hold files but no project."""
    for folder in unnamed_folders():
        with suppress(OSError, MorphosortError):
            if not folders.project_folder(folder) and time.time() - folder.stat().st_mtime > _ABANDONED_SECONDS:
                _delete(folder, progress)


class UnnamedWork:
    def __init__(
        self, window: Shell, open_project: Callable[[Path], object], list_recent: Callable[[], object]
    ) -> None:
        self._window, self._open, self._list_recent = window, open_project, list_recent
        window.jobs.start("files", _sweep)

    def forget(self, folder: Path) -> None:
        """Take a project off the home page. A named one stays on disk, and an unnamed one is deleted after asking."""

        def delete() -> None:
            self._window.jobs.start("save", partial(_delete, folder), lambda _: self._list_recent())

        if is_unnamed(folder) and revision_numbers(folder):
            self._window.notices.post("error", "That lot has been signed off, so it is not deleted.")
        elif is_unnamed(folder):
            question = f"“{folder.stem}” was never saved under a name. Delete it for good?"
            self._window.dialogs.choice(question, {"Delete": delete})
        else:
            self._window.preferences.note_recent(folder, keep=False)
            self._list_recent()

    def offer_recovery(self) -> None:
        """Offer to open work that a crash left behind, which is known by a lock that nobody holds."""
        for folder, _ in self._window.preferences.openable():
            if self._window.preferences.is_filed(folder) and (folder / LOCK).exists():
                try:
                    try_edit_lock(folder)
                except MorphosortError:
                    continue
                title = self._window.preferences.title_of(folder)
                text = f"Morphosort did not close properly. Your work on “{title}” was recovered."
                self._window.notices.post("recovered", text, {"Open it": partial(self._open, folder)})
                return
