"""NTSYS matrices: a row for each specimen, or one specimen with a row for each landmark."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from morphosort.engine.core.limits import MAX_LANDMARKS, MAX_SPECIMENS
from morphosort.engine.core.problems import MorphosortError, Problem
from morphosort.engine.io.landmarks.coordinates import (
    LandmarkRecord,
    faulty_specimen,
    infer_dimensions,
    numbered_name,
    parse_points,
    split_coordinates,
    stated_count,
)
from morphosort.engine.io.raw_specimen import RawSpecimen
from morphosort.engine.io.records import RecordFile
from morphosort.engine.io.tables.text import is_number, number

# Matrix type, rows, columns, and a flag and code for missing values. A letter after a count says where
# its labels are: in a List before the numbers, or at the Beginning or End of each row.
_HEADER = re.compile(
    r"1\s+(?P<rows>\d+)(?P<row_labels>[LBE]?)\s+(?P<columns>\d+)(?P<column_labels>L?)"
    r"\s+(?:0|1\s+(?P<missing>\S+))(?:\s+0)?(?:\s+DIM\s*=\s*(?P<dimensions>\d))?",
    re.IGNORECASE,
)


def _is_nts(path: Path, lines: list[str]) -> bool:
    """Recognise NTS by its name, or by a header that no plain table of numbers could have."""
    if path.suffix.lower() == ".nts":
        return True
    content = _content(lines)
    header = _HEADER.fullmatch(content[0][1]) if content else None
    return bool(header and (re.search("[A-Za-z]", header[0]) or lines[0].startswith('"')))


def read(file: RecordFile) -> list[RawSpecimen | Problem] | None:
    if not _is_nts(path := file.path, file.head):
        return None
    content = _content(file.lines)
    header = _HEADER.fullmatch(content[0][1]) if content else None
    if not header:
        raise MorphosortError(
            f"line {content[0][0] if content else 1} should be an NTS header, "
            "such as “1 30L 24 0” for 30 named specimens of 12 landmarks"
        )
    (start, _), *body = content
    rows = stated_count(header["rows"], start, MAX_SPECIMENS, "rows")
    columns = stated_count(header["columns"], start, 3 * MAX_LANDMARKS, "columns")
    dimensions = int(header["dimensions"] or 0) or _shown_dimensions(body, columns)
    if not rows or not columns or not any(columns % each == 0 for each in (2, 3) if dimensions in (0, each)):
        raise MorphosortError(f"line {start} gives {rows} rows of {columns} numbers, which are not whole points")

    labels, entries = _rows(header, start, body, rows, columns)
    missing = number(header["missing"] or "")
    for entry in entries:
        entry.dimensions = dimensions
    notices = () if dimensions else infer_dimensions(entries, missing)
    shapes = parse_points(entries)
    for points in shapes:
        points[(points == missing).any(axis=1)] = np.nan
    common = RawSpecimen("landmarks", "", path, shapes[0], notices=notices)
    if columns <= 3:
        common, labels = replace(common, point_names=tuple(labels)), []
    names = labels or [numbered_name(path, index, len(entries)) for index in range(len(entries))]
    return [
        faulty_specimen(path, name, entry.fault) if entry.fault else replace(common, name=name, data=points)
        for name, entry, points in zip(names, entries, shapes, strict=True)
    ]


def _shown_dimensions(body: list[tuple[int, str]], columns: int) -> int:
    """Return 2 or 3 if each line holds one point, and otherwise 0."""
    widths = {len(text.split()) for _, text in body if all(map(is_number, text.split()[:3]))}
    return next((each for each in (2, 3) if widths == {each} and columns % each == 0), 0)


def _content(lines: list[str]) -> list[tuple[int, str]]:
    stripped = enumerate(map(str.strip, lines), 1)
    return [(line, text) for line, text in stripped if text and text[0] not in "\"'#"]


def _rows(
    header: re.Match[str], start: int, body: list[tuple[int, str]], rows: int, columns: int
) -> tuple[list[str], list[LandmarkRecord]]:
    """Return the rows' labels, if they have any, and each specimen's coordinates."""
    place = header["row_labels"].upper()
    first = rows * (place == "L") + columns * bool(header["column_labels"])
    stride = columns + (place in {"B", "E"})
    expected = first + rows * stride
    # Line breaks mean nothing, so only the total tells decimal commas from commas between numbers.
    for split in (str.split, split_coordinates):
        words = [(line, word) for line, text in body for word in split(text)]
        if len(words) == expected:
            break
    else:
        raise MorphosortError(
            f"line {start} promises {expected:,} numbers and names, and there are {len(words):,} up to "
            f"line {body[-1][0] if body else start}. Look for a lost line, or a name with a space in it"
        )
    labels = [word for _, word in words[:rows]] if place == "L" else []
    entries: list[LandmarkRecord] = []
    for offset in range(first, expected, stride):
        row = words[offset : offset + stride]
        if place in {"B", "E"}:
            labels.append(row.pop(0 if place == "B" else -1)[1])
        if columns > 3 or not entries:
            entries.append(LandmarkRecord())
        for line, word in row:
            entries[-1].add(line, [word])
    return labels, entries
