"""A lot's revisions. Each is one plain zip with its reports, which is written once and never changed."""

import json
import re
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, TypeVar

from morphosort.engine.core.codes import Code
from morphosort.engine.core.files import WriteError, atomic_write, make_folder, refuse_if_unavailable, write_file
from morphosort.engine.core.problems import MorphosortError, Problem
from morphosort.engine.project.edits import with_lot
from morphosort.engine.project.formats.archive import DAMAGE_ERRORS, require_size_limit
from morphosort.engine.project.formats.codec import as_json, decode, encode
from morphosort.engine.project.formats.layout import RESULTS, SIGNED
from morphosort.engine.project.formats.versions import unwrap_content, wrap_content
from morphosort.engine.project.lot import Action, Event
from morphosort.engine.project.share_limits import Limit
from morphosort.engine.project.storage.folders import Opened
from morphosort.engine.project.types import Project

T = TypeVar("T")
FORMAT = "Morphosort revision"
_NAME = re.compile(r"revision-([1-9][0-9]*)\.zip")


@dataclass(frozen=True)
class LimitEntry:
    """How a lot stood against one limit."""

    limit: Limit
    share: tuple[float | None, float, float]
    outcome: Literal["pass", "fail", "undecided"]
    found: float | None
    estimated: bool


@dataclass(frozen=True)
class GradeEntry:
    """How a lot stood against one grade."""

    name: str
    outcome: Literal["pass", "fail", "undecided"]
    limits: tuple[LimitEntry, ...]


@dataclass(frozen=True)
class Entry:
    """The summary of one revision of a lot, which the register lists."""

    id: str
    name: str = ""
    revision: int = 1
    started: str = ""
    signed: str = ""
    """When it was signed off; '' if it never was."""
    operator: str = ""
    sample: str = ""
    remarks: str = ""
    model: str = ""
    specimens: int | None = None
    waiting: int | None = None
    outcome: str = ""
    shares: dict[str, tuple[float | None, float, float]] = field(default_factory=dict)
    """For each class, the estimate and its interval."""
    uncounted: int = 0
    reason: str = ""
    counts: dict[str, int] = field(default_factory=dict)
    """The plain count of each class."""
    account: str = ""
    """The computer's account of whoever signed."""
    species: str = ""
    supplier: str = ""
    fields: dict[str, str] = field(default_factory=dict)
    specification: str = ""
    grade: str = ""
    mass: float | None = None
    thousand_mass: float | None = None
    """Both in grams."""
    grades: tuple[GradeEntry, ...] = ()
    """Without a specification, one grade with no name holds the limits."""


def revision_path(folder: Path, number: int) -> Path:
    return folder / SIGNED / f"revision-{number}.zip"


def revision_numbers(folder: Path) -> list[int]:
    try:
        names = [path.name for path in (folder / SIGNED).iterdir()]
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:  # To take it for empty would unfreeze a signed lot.
        refuse_if_unavailable(error, f"Could not open {folder / SIGNED}: ")
        raise
    return sorted(int(found[1]) for name in names if (found := _NAME.fullmatch(name)))


def is_frozen(folder: Path, project: Project) -> bool:
    """Return whether the lot's present revision has been written, and so cannot change."""
    return project.lot is not None and project.lot.revision <= max(revision_numbers(folder), default=0)


def revised(folder: Path, project: Project) -> Project:
    """Return the lot as its next revision, open to changes, with the last sign-off among its events."""
    last, events = max(revision_numbers(folder), default=0), project.details.events
    if entry := signed_entry(folder, with_lot(project, revision=last)):
        events += (Event(entry.signed, entry.operator, entry.account, Action.SIGNED, f"revision {last}"),)
    return with_lot(project, revision=last + 1, events=events)


def write_revision(folder: Path, entry: Entry, project: Project, files: Mapping[str, bytes]) -> None:
    """Write a revision, whole or not at all. The caller holds the project's lock."""
    path = revision_path(folder, entry.revision)
    if path.exists():
        raise WriteError(f"Revision {entry.revision} of this lot is already signed off. Start a new revision.")
    make_folder(path.parent, parents=False)
    with atomic_write(path) as stream, zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("entry.json", as_json(wrap_content(FORMAT, encode(entry, []))))
        archive.writestr("lot.json", as_json(wrap_content(FORMAT, encode(project, []))))
        for name, content in files.items():
            archive.writestr(name, content)


def kept_file(folder: Path, number: int, name: str) -> bytes:
    """Return a file of a revision, such as 'report.pdf'. Reading checks its CRC."""
    path = revision_path(folder, number)
    with _refusing_damage(path), zipfile.ZipFile(path) as archive:
        require_size_limit(archive, path)
        return archive.read(name)


def kept_entry(folder: Path, number: int) -> Entry:
    return _kept_value(folder, number, "entry.json", Entry)


def kept_project(folder: Path, number: int) -> Project:
    return _kept_value(folder, number, "lot.json", Project)


def kept_keys(folder: Path) -> set[str]:
    """Return the keys of the arrays that earlier revisions need, though the lot may have dropped them."""
    return {key for number in revision_numbers(folder) for key in kept_project(folder, number).array_keys()}


def signed_entry(folder: Path, project: Project) -> Entry | None:
    """Return what was signed of this revision; None if it is open, or its record is damaged."""
    if project.lot is None or not revision_path(folder, project.lot.revision).exists():
        return None
    with suppress(DamagedRevisionError):
        entry = kept_entry(folder, project.lot.revision)
        return entry if entry.signed else None
    return None


def as_kept(opened: Opened, folder: Path) -> Opened:
    """Return a frozen lot as its revision has it, whatever has become of its manifest."""
    if not is_frozen(folder, opened.project):
        return opened
    number = revision_numbers(folder)[-1]
    try:
        project, signed = kept_project(folder, number), kept_entry(folder, number).signed
    except DamagedRevisionError as error:
        return opened.with_project(opened.project, Problem(Code.DAMAGED, str(error)))
    # One that was only put aside, to sort the lot again, freezes nothing.
    return replace(opened, project=project if signed else revised(folder, project))


def copy_records(source: Path, target: Path) -> None:
    """Copy a lot's revisions, and the models that sorted them."""
    paths = [*(revision_path(source, n) for n in revision_numbers(source)), *(source / RESULTS).glob("model-*.zip")]
    for path in paths:
        make_folder(target / path.parent.name, parents=False)
        with _refusing_damage(path):
            write_file(target / path.parent.name / path.name, path.read_bytes())


class DamagedRevisionError(MorphosortError):
    pass


def _kept_value(folder: Path, number: int, name: str, form: type[T]) -> T:
    with _refusing_damage(path := revision_path(folder, number)):
        return decode(form, unwrap_content(FORMAT, json.loads(kept_file(folder, number, name)), path))


@contextmanager
def _refusing_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except DAMAGE_ERRORS as error:
        refuse_if_unavailable(error, f"Could not open {path}: ")
        raise DamagedRevisionError(f"{path} is damaged. Put it back from a backup.") from error
