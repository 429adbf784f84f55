"""Where an output may go. It replaces only an empty file, or an earlier output of its own type."""

import csv
import os
import re
import warnings
import zipfile
from collections.abc import Iterable, Sequence
from itertools import combinations
from pathlib import Path
from typing import Literal, TypeAlias
from unicodedata import normalize

from morphosort.engine.core.files import MAKER, WriteError, refuse_if_unavailable
from morphosort.engine.project.layout import owner_of
from morphosort.engine.project.types import Project

Output: TypeAlias = Literal[
    "model", "report", "answer table", "measurement table", "plot", "landmark export", "register", "study table"
]

MODEL_FORMAT = "Morphosort model"

_END_BYTES = 2**16
_REPORT_TITLE = re.compile(
    r"(Lot report|Measurement report|Validation report|Score report|Crop study|Study)(: .*)?", re.DOTALL
)
_MEASURED = re.compile(r"(length|centroid_size) \(\w+\)")


def require_free(path: Path, output: Output, inputs: Iterable[Path] = ()) -> None:
    """Refuse unless `output` can be saved at `path` with no loss."""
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
    if not path.is_file() or (path.stat().st_size and _output_in(path) != output):
        raise WriteError(
            f"{path.name} would be overwritten, and is not an earlier Morphosort {output}. "
            "Choose another name, or remove that file first."
        )


def require_distinct(paths: Sequence[Path]) -> None:
    """Names that differ only by case are one file on most drives."""
    for pair in combinations(paths, 2):
        if len({normalize("NFC", os.path.realpath(each)).casefold() for each in pair}) == 1 or _are_one_file(*pair):
            raise WriteError(f"Two outputs would be saved as {pair[0].name}. Give each a name of its own.")


def project_sources(project: Project) -> set[Path]:
    """The files from which its specimens were read."""
    specimens = [*project.specimens, *(tray.picture for tray in project.trays)]
    return set(map(Path, {specimen.source for specimen in specimens} - {""}))


def _are_one_file(first: Path, second: Path) -> bool:
    try:
        return first.samefile(second)
    except OSError:
        return False


def _output_in(path: Path) -> Output | None:
    """Judged by content, since any file can have any name."""
    try:
        with path.open("rb") as file:
            head = file.read(_END_BYTES)
            file.seek(max(0, path.stat().st_size - _END_BYTES))
            ends = head + file.read()
        if head.startswith(b"PK"):
            return _output_in_zip(path)
        if head.startswith(b"%PDF"):
            return "report" if MAKER.encode() in ends or "Morphosort".encode("utf-16-be") in ends else None
        if head.startswith(b"<!DOCTYPE html>"):
            return "report" if MAKER.encode() in ends else None
        if head.startswith((b"\x89PNG", b"<?xml")):
            return "plot" if MAKER.encode() in ends else None
        if ends.endswith(f"\nCOMMENT={MAKER}\n".encode()):
            return "landmark export"
        text = head.decode(errors="replace")
        # Every CSV that is saved here opens with a byte-order mark.
        return _output_headed(next(csv.reader(text[1:].splitlines()))) if text[0] == "\ufeff" else None
    except Exception as error:  # A file of another program can make a parser raise anything.
        refuse_if_unavailable(error, f"Could not see what {path} holds: ")
        return None


def _output_in_zip(path: Path) -> Output | None:
    with zipfile.ZipFile(path) as archive:
        if "content.json" in archive.namelist():
            with archive.open("content.json") as content:
                return "model" if f'"format": "{MODEL_FORMAT}"'.encode() in content.read(_END_BYTES) else None
    import openpyxl

    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        first = next(openpyxl.load_workbook(file, read_only=True).worksheets[0].iter_rows(values_only=True))
    return _output_headed([str(cell) for cell in first if cell is not None])


def _output_headed(cells: Sequence[str]) -> Output | None:
    if len(cells) == 1 and _REPORT_TITLE.fullmatch(cells[0]):
        return "report"
    if cells[0] == "name" and {"class", "answer", "decision", "review"} <= set(cells):
        return "answer table"
    if cells[:3] == ["lot", "revision", "status"]:
        return "register"
    of_scores = cells[:3] == ["name", "class", "group"] and {"PC1", "CV1", "shape score"} & set(cells)
    if of_scores or cells[:3] == ["Effect", "Specimens", "Individuals"] or cells[:2] == ["Landmark", "Moves by"]:
        return "study table"
    if cells[:3] == ["name", "class", "group"] and "x1" in cells:
        return "landmark export"
    if cells[:3] == ["name", "class", "group"] and "note" in cells and any(map(_MEASURED.fullmatch, cells)):
        return "measurement table"
    return "plot" if cells[:2] == ["plot", "series"] else None
