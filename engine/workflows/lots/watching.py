"""Taking the pictures that a cabinet saves in a folder: each once it is whole, and only once."""

import hashlib
import math
import os
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from morphosort.engine.core.files import UnavailableError, writing_to
from morphosort.engine.core.progress import SILENT, Progress
from morphosort.engine.io.walk import walk
from morphosort.engine.learning.model import Model
from morphosort.engine.project import edits
from morphosort.engine.project.formats.layout import owner_of
from morphosort.engine.project.storage import folders
from morphosort.engine.project.store import Store
from morphosort.engine.project.types import Project
from morphosort.engine.workflows.lots.arrivals import Arrival, named_after, read_arrival

QUIET_SECONDS, PATIENCE_SECONDS = 2.0, 20.0
"""How long a file must stay the same to be read, and to be believed if it looks unfinished."""
_UNFINISHED = (".tmp", ".temp", ".part", ".partial", ".crdownload", ".filepart")
_TAIL = 512
_RECHECKED_BYTES = 2**24
"""So much of the files that were taken is read again at each look."""


@dataclass(frozen=True)
class Delivery:
    """A file from the watched folder, read and ready to add to the lot."""

    arrival: Arrival
    marks: tuple[str, ...]
    """Fingerprints of the file. They are saved in one step with its specimens, so a crash cannot part the two."""
    completes: tuple[str, ...] = ()
    """The data keys of the half-written pictures whose place it takes."""

    def added_to(self, project: Project) -> Project:
        """Return the lot with this file, less what it already holds from an import by hand."""
        project = _without(project, self.completes)
        held = {frozenset(s.array_keys()) for s in (*project.specimens, *(tray.picture for tray in project.trays))}
        new = tuple(each for each in self.arrival.specimens if frozenset(each.array_keys()) not in held)
        splits = tuple(each for each in self.arrival.splits if each.tray.picture.id in {s.id for s in new})
        project = replace(self.arrival, specimens=new, splits=splits).added_to(project)
        project = named_after(project, [Path(each.source) for each in new[:1]])
        return edits.with_lot(project, taken=(*project.details.taken, *self.marks))


def _without(project: Project, keys: tuple[str, ...]) -> Project:
    """Return the lot as if the pictures with these data keys had never come."""
    pictures = {tray.picture.id for tray in project.trays if tray.picture.data in keys}
    gone = [each.id for each in project.specimens if each.data in keys or each.tray in pictures]
    return replace(edits.remove(project, gone), lot=project.lot) if gone else project


class Ledger:
    """The fingerprints of all files that were taken or passed over, so that tomorrow's lot leaves them alone."""

    def __init__(self, path: Path, lots: Iterable[Path] = ()) -> None:
        """Read the ledger, and add what the `lots` have taken but a crash kept from it."""
        self._path, self.marks = path, set[str]()
        with suppress(FileNotFoundError):
            self.marks = set(path.read_text("ascii", "replace").split())
        headers = filter(None, map(folders.read_header, lots))
        self.write({mark for each in headers for mark in each.details.taken} - self.marks)

    def write(self, marks: Iterable[str]) -> None:
        """Add fingerprints. Call this only once their lot is saved."""
        if new := list(marks):
            self.marks.update(new)
            with writing_to(self._path), self._path.open("a", encoding="ascii") as stream:
                stream.write("".join(f"\n{mark}" for mark in new))


def files_in(folder: Path) -> dict[str, Path]:
    """Return the folder's files by a fingerprint of their name, size and time, which needs no reading."""
    if not folder.is_dir():
        raise UnavailableError(f"The watched folder {folder} is not there. Reconnect its drive.")
    found = {}
    for paths in walk([folder], SILENT)[0]:
        for path in paths if paths and not owner_of(paths[0]) else ():
            if path.suffix.lower() not in _UNFINISHED and (stamp := _stamp(path)):
                found[stamp] = path
    return found


def _stamp(path: Path) -> str:
    try:
        status = path.stat()
    except OSError:
        return ""
    return _digest(f"{path.parent.name}/{path.name} {status.st_size} {status.st_mtime_ns}".encode(errors="replace"))


class Watcher:
    """Polls a folder. The caller adds each delivery's marks to `known` once it is in the lot."""

    def __init__(self, folder: Path, known: set[str], clock: Callable[[], float] = time.monotonic) -> None:
        self.folder, self.known, self._clock = folder, known, clock
        self._since: dict[str, float] = {}
        self._tried: dict[str, float] = {}
        self._reported: set[str] = set()
        self._digests: dict[str, str] = {}
        self._rechecked: dict[str, float] = {}

    def look(
        self, model: Model | None, store: Store, progress: Progress = SILENT, like: Project | None = None
    ) -> Delivery | None:
        """Return the next file that is ready, if any is. The arguments are those of `read_arrival`."""
        files, now = files_in(self.folder), self._clock()
        read = partial(read_arrival, model, store=store, progress=progress, like=like)
        self._recheck(files, now)
        self._since = {stamp: self._since.get(stamp, now) for stamp in files if stamp not in self.known}
        for stamp, since in self._since.items():
            rest = PATIENCE_SECONDS if stamp in self._reported else QUIET_SECONDS
            if now - self._tried.get(stamp, since) < rest:
                continue
            if delivery := self._read(files[stamp], stamp, now - since, read):
                return delivery
            self._tried[stamp] = now
        return None

    def pending(self) -> list[Path]:
        """Return the files that have not been taken yet. A sample must not be closed while there are any."""
        settled = self.known | self._reported
        return [path for stamp, path in files_in(self.folder).items() if stamp not in settled]

    def _recheck(self, files: dict[str, Path], now: float) -> None:
        """Read the known files again by turns, since one can be replaced and keep its size and time."""
        known, room = [stamp for stamp in files if stamp in self.known], _RECHECKED_BYTES
        for stamp in sorted(known, key=lambda each: self._rechecked.get(each, -math.inf)):
            if room <= 0 or now - self._rechecked.get(stamp, -math.inf) < QUIET_SECONDS:
                break
            self._rechecked[stamp] = now
            with suppress(OSError):
                content = files[stamp].read_bytes()
                room, digest = room - max(len(content), 2**17), _digest(content)
                # A file that was passed over unread has no digest on record, and is judged from now on.
                first = self._digests.setdefault(stamp, "" if f"read-{stamp}" in self.known else digest)
                if digest != first and digest not in self.known:
                    self.known.discard(stamp)

    def _read(self, path: Path, stamp: str, age: float, read: Callable[[list[Path]], Arrival]) -> Delivery | None:
        """Return the delivery of a file that has stayed the same for `age` seconds, or None to try it again later."""
        content = None
        with suppress(OSError):  # Windows refuses while the cabinet has it open.
            content = path.read_bytes()
        # Some writers reserve the whole length first, and such a picture reads well with its end black.
        ends_blank = content is not None and not any(content[-_TAIL:])
        if ends_blank and age < PATIENCE_SECONDS:
            return None
        digest = "" if content is None else _digest(content)
        marks = (stamp, f"read-{stamp}", digest)
        if digest in self.known:
            return Delivery(Arrival(), marks)
        arrival = read([path])
        if _stamp(path) != stamp:
            return None
        if arrival.specimens and content:
            # A picture that ends blank gets marks by which `_completed_by` knows it, should the rest yet be written.
            written, place = content.rstrip(b"\0"), f"half-{_digest(os.fsencode(path))}"
            halves = [f"{place}:{len(written)}:{_digest(written)}:{each.data}" for each in arrival.specimens]
            return Delivery(arrival, (*marks, *halves * ends_blank), self._completed_by(content, place))
        if age < PATIENCE_SECONDS or stamp in self._reported:
            return None
        self._reported.add(stamp)
        if not any(each.may_hold_specimens for each in arrival.skipped):  # A log, or the cabinet's notes on a picture.
            return Delivery(Arrival(), (stamp,))
        return Delivery(Arrival(skipped=arrival.skipped), ())

    def _completed_by(self, content: bytes, place: str) -> tuple[str, ...]:
        """Return the data keys of the pictures that were taken from this place when it held only the start of this."""
        halves = (mark.split(":") for mark in self.known if mark.startswith(place))
        return tuple(key for _, length, digest, key in halves if _digest(content[: int(length)]) == digest)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:20]
