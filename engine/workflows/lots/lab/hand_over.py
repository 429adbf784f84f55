"""Handing each signed report and its row of results to a folder that a laboratory information system reads.

They first go into an outbox in the data folder, before the lot is signed, so that no crash can part the two. They
leave it as one subfolder, which appears whole or not at all.
"""

import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.codes import Code
from morphosort.engine.core.files import (
    PARTIAL_SUFFIX,
    data_folder,
    file_name,
    make_folder,
    move_into_place,
    write_file,
    writing_to,
)
from morphosort.engine.core.problems import MorphosortError, Problem
from morphosort.engine.project.formats.archive import read_archive, write_archive
from morphosort.engine.project.storage.locks import save_lock
from morphosort.engine.project.storage.revisions import Entry, kept_entry, revision_path

_FORMAT = "Morphosort hand-over"
_UNSIGNED, _READY = ".unsigned", ".ready"


@dataclass(frozen=True, eq=False)
class _Parcel:
    """The files of one signed revision, while they wait in the outbox."""

    entry: Entry
    lot: str
    target: str
    """The folders of the lot, and of the hand-over."""
    files: dict[str, Array]

    @property
    def name(self) -> str:
        return file_name(f"{self.entry.name[:80]} r{self.entry.revision} {self.entry.id[:6]}")


@dataclass(frozen=True)
class HandOver:
    delivered: tuple[Path, ...] = ()
    waiting: tuple[Problem, ...] = ()
    """One for each report that still waits, with the cause."""


def _outbox() -> Path:
    return data_folder() / "outbox"


@contextmanager
def queued(lot: Path, entry: Entry, files: Mapping[str, bytes], target: Path) -> Iterator[None]:
    """Put files in the outbox, to be handed over if the block writes this signed revision of the lot."""
    contents = {name: np.frombuffer(content, np.uint8) for name, content in files.items()}
    parcel = _Parcel(entry, str(lot.absolute()), str(target.absolute()), contents)
    path = _outbox() / f"{parcel.name}{_UNSIGNED}"
    make_folder(_outbox())
    write_archive(path, _FORMAT, parcel)
    try:
        yield
    except MorphosortError:
        with suppress(OSError):
            path.unlink()
        raise
    with suppress(OSError):  # `deliver_waiting` then asks the lot whether it was signed.
        path.replace(path.with_suffix(_READY))


def deliver_waiting() -> HandOver:
    """Hand over all that waits in the outbox. What cannot be delivered stays there for the next call."""
    if not _outbox().is_dir():
        return HandOver()
    delivered, waiting = [], []
    with save_lock(_outbox()):
        for path in sorted(each for each in _outbox().iterdir() if each.suffix in (_UNSIGNED, _READY)):
            try:
                parcel = read_archive(path, _FORMAT, _Parcel)
                if path.suffix == _READY or _was_signed(parcel):
                    delivered.append(_deliver(parcel))
                    with writing_to(path, "remove"):
                        path.unlink(missing_ok=True)
            except MorphosortError as error:
                waiting.append(Problem(Code.HAND_OVER, f"The report of {path.stem} waits to be handed over. {error}"))
    return HandOver(tuple(delivered), tuple(waiting))


def _was_signed(parcel: _Parcel) -> bool:
    folder, entry = Path(parcel.lot), parcel.entry
    if not os.path.exists(revision_path(folder, entry.revision)):  # noqa: PTH110 (It never raises.)
        return False
    kept = kept_entry(folder, entry.revision)
    return (kept.id, kept.signed) == (entry.id, entry.signed)


def _deliver(parcel: _Parcel) -> Path:
    """Write a parcel into its target folder, which is never made: an unmounted share would get a local one."""
    place = Path(parcel.target) / parcel.name
    partial = place.with_name(f".{place.name}{PARTIAL_SUFFIX}")
    with writing_to(place.parent):
        if place.is_dir():  # A crash came between the delivery and its note.
            return place
        shutil.rmtree(partial, ignore_errors=True)
        try:
            partial.mkdir()
            for name, content in parcel.files.items():
                write_file(partial / file_name(name), content.tobytes())
            move_into_place(partial, place)
        finally:
            shutil.rmtree(partial, ignore_errors=True)
    return place
