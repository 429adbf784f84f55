"""Who may change a project, and keeping a reader from meeting one that is half saved.

The system lets a lock go when its holder ends, so one that a crash left behind is simply taken over.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from morphosort.engine.core.files import UnavailableError, WriteError
from morphosort.engine.core.problems import MorphosortError
from morphosort.engine.project.layout import LOCK, SAVING_LOCK

_LONGEST_SAVE_SECONDS = 120


class Lock:
    """Held from when it is made. Raises Timeout if another has it, and OSError if it cannot be written."""

    def __init__(self, path: Path, patience: float = 0.05) -> None:
        path.parent.stat()  # filelock would make a folder that has vanished anew.
        self._path, self._lock = path, FileLock(path, thread_local=False)
        self._lock.acquire(patience)

    def unlock(self) -> None:
        """Removes the file too, so that one which is found later tells of a crash."""
        if self._lock.is_locked:
            with suppress(OSError):  # Windows refuses while it is open, and there filelock removes it.
                self._path.unlink()
            self._lock.release()


def lock_of(folder: Path) -> Lock | None:
    """The right to change a project. None if its folder cannot be written to."""
    try:
        return Lock(folder / LOCK)
    except Timeout:
        pass
    except OSError as error:
        # On Windows, the first release holds its lock by sharing the file for reading only.
        if not (os.name == "nt" and isinstance(error, PermissionError) and os.access(folder / LOCK, os.W_OK)):
            return None
    raise MorphosortError(f"{folder.stem} is open in another Morphosort window or command. Close it there first.")


@contextmanager
def changing(folder: Path) -> Iterator[None]:
    """For a command or script that changes a project."""
    if not folder.is_dir():
        raise UnavailableError(f"There is no folder {folder}. Check the name, and that its drive is connected.")
    if (lock := lock_of(folder)) is None:
        raise WriteError(f"{folder} is read-only.")
    try:
        yield
    finally:
        lock.unlock()


@contextmanager
def taking_turns(folder: Path) -> Iterator[None]:
    """Around each save and each reading, so that a command can read what a window has open."""
    try:
        lock = Lock(folder / SAVING_LOCK, _LONGEST_SAVE_SECONDS)
    except Timeout as error:
        raise UnavailableError(f"{folder.stem} is being saved or read by another Morphosort. Try again.") from error
    except OSError:  # A read-only folder.
        lock = None
    try:
        yield
    finally:
        if lock:
            lock.unlock()
