"""Where an output may go. It replaces only an empty file, or an earlier output of its own type.

Models, pages and pictures carry a mark. A CSV file has no place for one, and people go on working in tables and
landmark files, so those are known by a checksum that is kept on saving: once edited, they are the user's own.
"""

import hashlib
import os
import zipfile
from collections.abc import Iterable, Sequence
from contextlib import suppress
from enum import Enum
from itertools import combinations
from pathlib import Path
from unicodedata import normalize

from morphosort.engine.core.files import MAKER, WriteError, atomic_write, data_folder, refuse_if_unavailable, writing_to
from morphosort.engine.project.formats.layout import owner_of
from morphosort.engine.project.types import Project


class Output(Enum):
    """The types of file that users save. The name identifies a type, and the value is its wording in messages."""

    MODEL = "model"
    REPORT = "report"
    PLOT = "plot"
    ANSWERS = "answer table"
    MEASUREMENTS = "measurement table"
    LANDMARKS = "landmark export"
    REGISTER = "register"
    SPECIFICATION = "specification"
    STUDY_TABLE = "study table"


MODEL_FORMAT = "Morphosort model"

_END_BYTES = 2**16


def write_output(path: Path, content: bytes, output: Output) -> None:
    """Save a file where the user chose, so that a later `output` may replace it."""
    with atomic_write(path, follow_link=True) as stream:
        stream.write(content)
        with suppress(OSError):  # Without its record, the file is merely taken for the user's own.
            record = _record_of(hashlib.sha256(content).hexdigest(), output)
            record.parent.mkdir(parents=True, exist_ok=True)
            record.touch()


def require_free(path: Path, output: Output, inputs: Iterable[Path] = ()) -> None:
    """Refuse unless `output` can be saved at `path` with no loss."""
    with writing_to(path):
        if path.is_dir():
            raise WriteError(f"{path} is a folder. Give the name of a file.")
        if not path.parent.is_dir():
            raise WriteError(f"There is no folder {path.parent} to save {path.name} in.")
        for place in (Path(os.path.realpath(path)), path.parent.resolve() / path.name):
            if folder := owner_of(place):
                raise WriteError(f"{path.name} would be inside the project {folder.name}. Choose a place outside it.")
        if not path.exists():
            return
        if any(_are_one_file(path, each) for each in inputs):
            raise WriteError(f"{path.name} is also an input, and would be overwritten. Choose another name.")
        if not path.is_file() or (path.stat().st_size and not _is_earlier_output(path, output)):
            raise WriteError(
                f"{path.name} would be overwritten, and is not an earlier Morphosort {output.value}, or was edited or "
                "saved on another computer. Choose another name, or remove that file first."
            )
        if not os.access(path, os.W_OK):
            raise WriteError(f"{path.name} is read-only. Choose another name.")


def require_distinct(paths: Sequence[Path]) -> None:
    """Refuse two paths that mean one file. Names that differ only by case do so on most drives."""
    for pair in combinations(paths, 2):
        if len({normalize("NFC", os.path.realpath(each)).casefold() for each in pair}) == 1 or _are_one_file(*pair):
            raise WriteError(f"Two outputs would be saved as {pair[0].name}. Give each a name of its own.")


def project_sources(project: Project) -> set[Path]:
    """Return the files from which the project's specimens were read."""
    specimens = [*project.specimens, *(tray.picture for tray in project.trays)]
    return set(map(Path, {specimen.source for specimen in specimens} - {""}))


def _are_one_file(first: Path, second: Path) -> bool:
    try:
        return first.samefile(second)
    except OSError:
        return False


def _record_of(checksum: str, output: Output) -> Path:
    """Return the empty file whose presence says that this content was saved as `output`."""
    return data_folder() / "outputs" / output.name.lower() / checksum


def _is_earlier_output(path: Path, output: Output) -> bool:
    """Say whether the file is an earlier `output`, by its content, since any file can have any name."""
    try:
        if _type_by_mark(path) == output:
            return True
        with path.open("rb") as file:
            checksum = hashlib.file_digest(file, "sha256").hexdigest()
    except Exception as error:  # A file of another program can make a parser raise anything.
        refuse_if_unavailable(error, f"Could not see what {path} holds: ")
        return False
    return os.access(_record_of(checksum, output), os.F_OK)


def _type_by_mark(path: Path) -> Output | None:
    """Recognise a model, a report or a plot of ours by the mark near either end of its file."""
    with path.open("rb") as file:
        head = file.read(_END_BYTES)
        file.seek(max(0, path.stat().st_size - _END_BYTES))
        ends = head + file.read()
    if head.startswith(b"PK") and zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive, suppress(KeyError), archive.open("content.json") as stream:
            return Output.MODEL if f'"format": "{MODEL_FORMAT}"'.encode() in stream.read(_END_BYTES) else None
    if head.startswith(b"%PDF"):
        return Output.REPORT if MAKER.encode() in ends or "Morphosort".encode("utf-16-be") in ends else None
    if head.startswith(b"<!DOCTYPE html>"):
        return Output.REPORT if MAKER.encode() in ends else None
    return Output.PLOT if head.startswith((b"\x89PNG", b"<?xml")) and MAKER.encode() in ends else None
