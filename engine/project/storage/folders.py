"""A project on disk: a folder with a manifest, a spare copy of it, the data and the latest results."""

import hashlib
import json
import os
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from morphosort.engine.core.codes import Code
from morphosort.engine.core.files import (
    UnavailableError,
    WriteError,
    make_folder,
    refuse_if_unavailable,
    remove_on_failure,
    write_file,
    writing_to,
)
from morphosort.engine.core.problems import MorphosortError, Problem, count_of
from morphosort.engine.core.progress import SILENT, Progress
from morphosort.engine.project.edits import with_specimens
from morphosort.engine.project.formats.archive import DAMAGE_ERRORS
from morphosort.engine.project.formats.codec import as_json, decode, encode
from morphosort.engine.project.formats.layout import DATA, MANIFEST, RESULTS, SPARE_MANIFEST, has_manifest, owner_of
from morphosort.engine.project.formats.migrations import upgraded_specimen
from morphosort.engine.project.formats.versions import FORMAT_VERSION, unwrap_content, wrap_content
from morphosort.engine.project.storage.locks import save_lock
from morphosort.engine.project.store import Store
from morphosort.engine.project.types import Project, Specimen

FORMAT = "Morphosort project"
RESULT_FORMAT = "Morphosort result"
FOLDER_SUFFIX = ".morphosort"


@dataclass(frozen=True)
class Opened:
    """A project with the store of its arrays, and what was noticed while it was read."""

    project: Project
    store: Store
    problems: tuple[Problem, ...] = ()
    lost_lines: bool = False
    """Whether part of the manifest could not be read."""

    def with_project(self, project: Project, *notices: Problem) -> "Opened":
        """Return a copy with this project, and with these notices after the earlier ones."""
        return replace(self, project=project, problems=(*self.problems, *notices))


def project_folder(path: Path) -> Path | None:
    """Return the project folder that a folder or its manifest stands for, or None."""
    folder = path.parent if path.name in (MANIFEST, SPARE_MANIFEST) else path
    return folder if has_manifest(folder) else None


def read_header(folder: Path) -> Project | None:
    """Read a project without its specimens, which is quick. Returns None if it cannot be read."""
    for name in (MANIFEST, SPARE_MANIFEST):
        with suppress(*DAMAGE_ERRORS, MorphosortError), (folder / name).open("rb") as lines:
            return decode(Project, unwrap_content(FORMAT, json.loads(lines.readline()), folder / name))
    return None


def require_new(folder: Path) -> None:
    with writing_to(folder):
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise WriteError(f"{folder} already exists. Choose another name.")
        if owner := owner_of(Path(os.path.realpath(folder))):
            raise WriteError(f"{folder.name} would be inside the project {owner.name}. Choose a place outside it.")


def make_folders(folder: Path) -> None:
    with remove_on_failure() as made:
        for each in (folder, folder / DATA, folder / RESULTS):
            made += make_folder(each)


def require_own_subfolders(folder: Path) -> None:
    """Refuse a link in place of a subfolder, which would send our writing and deleting outside the project."""
    for name in (DATA, RESULTS):
        if (folder / name).resolve().parent != folder.resolve():
            raise MorphosortError(
                f"The {name} folder of {folder.name} is a link to another place. Put a copy in its stead."
            )


def back_up_manifests(folder: Path) -> None:
    """Copy damaged manifests before they are saved over. Their lost lines might yet be mended by hand."""
    for path in filter(Path.is_file, (folder / MANIFEST, folder / SPARE_MANIFEST)):
        content = path.read_bytes()
        write_file(folder / f"damaged-{hashlib.sha256(content).hexdigest()[:8]}.jsonl", content)


def _keep_older_format(folder: Path) -> None:
    """Copy a manifest of an earlier format before it is saved over, under its version's number."""
    version, content = FORMAT_VERSION, b""
    with suppress(*DAMAGE_ERRORS), (folder / MANIFEST).open("rb") as old:
        heading = old.readline()
        if (version := int(json.loads(heading)["version"])) < FORMAT_VERSION:
            content = heading + old.read()
    if content:
        write_file(folder / f"project-format-{version}.jsonl", content)


class ManifestWriter:
    """Saves a project. It remembers each specimen's line, so that saving after a small edit is quick."""

    def __init__(self) -> None:
        self._lines: dict[str, tuple[Specimen, bytes]] = {}

    def save(self, folder: Path, project: Project, store: Store) -> None:
        store.flush()  # Data first: a manifest must never name an array that is not on disk.
        self._lines = {specimen.id: self._line(specimen) for specimen in project.specimens}
        header = wrap_content(FORMAT, encode(replace(project, specimens=()), []))
        header["specimens"] = len(project.specimens)
        content = b"\n".join([as_json(header), *(line for _, line in self._lines.values()), b""])
        _keep_older_format(folder)
        for name in (MANIFEST, SPARE_MANIFEST):
            write_file(folder / name, content)

    def _line(self, specimen: Specimen) -> tuple[Specimen, bytes]:
        known = self._lines.get(specimen.id)
        if known and known[0] is specimen:
            return known
        return specimen, as_json(encode(specimen, []))


def open_project(folder: Path, progress: Progress = SILENT) -> Opened:
    """Open a project without changing it. Whatever is damaged is named in `problems`, and the rest opens."""
    store = Store(folder / DATA)
    with save_lock(folder):
        project, problems, lost_lines = _best_manifest(folder)
        store.scan(progress)
    lost = tuple(specimen.name for specimen in project.specimens if specimen.data not in store)
    if lost and not has_manifest(folder):
        raise UnavailableError(f"{folder} went away while it was being opened. Reconnect its drive, and try again.")
    if lost:
        message = f"The data of {count_of(len(lost), 'specimen')} is missing or damaged; import them again."
        problems.append(Problem(Code.DAMAGED, message, lost))
    return Opened(project, store, tuple(problems), lost_lines)


def _best_manifest(folder: Path) -> tuple[Project, list[Problem], bool]:
    """Read the manifest or its spare. Returns the project, the problems, and whether lines were lost."""
    attempts: list[tuple[int, Project]] = []
    cause = ""
    for name in (MANIFEST, SPARE_MANIFEST):
        try:
            project, lost = _read_manifest(folder / name)
        except DAMAGE_ERRORS as error:
            if not isinstance(error, FileNotFoundError):  # The spare may be older, and would be saved over this one.
                refuse_if_unavailable(error, f"Could not open {folder / name}: ")
            cause = cause or str(error)
            continue
        if not lost:
            fault = "damaged" if (folder / MANIFEST).exists() else "missing"
            mended = Problem(Code.DAMAGED, f"{MANIFEST} was {fault}, so its spare copy was opened.")
            return project, [] if name == MANIFEST else [mended], False
        attempts.append((lost, project))
    if not attempts:
        raise MorphosortError(f"{folder.name} cannot be opened: {MANIFEST} is missing or damaged ({cause}).")
    lost, project = min(attempts, key=lambda attempt: attempt[0])
    message = f"{MANIFEST} is damaged: the records of {count_of(lost, 'specimen')} could not be read."
    return project, [Problem(Code.DAMAGED, message)], True


def _read_manifest(path: Path) -> tuple[Project, int]:
    with path.open("rb") as lines:
        header = json.loads(lines.readline())
        project = decode(Project, unwrap_content(FORMAT, header, path))
        specimens = []
        for line in lines:
            try:
                record = upgraded_specimen(json.loads(line), header["version"], in_lot=project.lot is not None)
                specimens.append(decode(Specimen, record))
            except DAMAGE_ERRORS:
                continue
    return with_specimens(project, specimens), max(0, header["specimens"] - len(specimens))
