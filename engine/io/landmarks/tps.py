"""TPS files, as tpsDig writes them: LM= or LM3=, a line for each landmark, then KEY=value lines."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.files import MAKER
from morphosort.engine.core.limits import MAX_LANDMARKS
from morphosort.engine.core.problems import MorphosortError, Problem, count_of
from morphosort.engine.core.units import UNKNOWN, millimetres_in
from morphosort.engine.io.landmarks.coordinates import (
    LandmarkRecord,
    faulty_specimen,
    numbered_name,
    other_names,
    parse_points,
    point_in_words,
    split_coordinates,
    stated_count,
)
from morphosort.engine.io.landmarks.tps_extras import CURVE_KEYS, key_of, plain_row
from morphosort.engine.io.photos import file_name, picture_stem
from morphosort.engine.io.raw_specimen import RawSpecimen
from morphosort.engine.io.records import RecordFile
from morphosort.engine.io.tables.text import is_missing, is_number, number

NAME_COMMENT = "name: "
"""Starts a COMMENT that names its specimen. Exports use it for names that would pass for a counter."""
UNIT_COMMENT = "COMMENT=scale: "
"""Starts a COMMENT that repeats SCALE with its unit, for which the format has no place."""
MAKERS_COMMENT = f"COMMENT={MAKER}"
"""Ends an export, so that a later one may replace it."""

_START = re.compile(r'\s*"?LM3?\s*=', re.IGNORECASE)
_KEY = re.compile(r"([A-Za-z]\w*)\s*=(.*)")
_UNIT_NOTE = re.compile(UNIT_COMMENT + r"([0-9.e+-]+) (\w{1,2})")
_ABSENT = re.compile(r"-1([.,]0*)?")
_OWN_KEYS = frozenset({"LM", "ID", "IMAGE", "SCALE"})


@dataclass
class _Record:
    line: int
    count: str
    rows: list[tuple[int, list[str]]] = field(default_factory=list)
    curve_rows: list[tuple[int, list[str]]] = field(default_factory=list)
    keys: dict[str, str] = field(default_factory=dict)
    extras: list[list[str]] = field(default_factory=list)
    entry: LandmarkRecord = field(default_factory=LandmarkRecord)
    closed: bool = False


def read(file: RecordFile) -> list[RawSpecimen | Problem] | None:
    path, photos = file.path, file.photos
    if path.suffix.lower() != ".tps" and not any(map(_START.match, file.head)):
        return None
    records = _records(file.lines)
    for record in records:
        _gather_landmarks(record)
    shapes = parse_points([record.entry for record in records])
    ids = [record.keys.get("ID", "") for record in records]
    use_ids = ids_are_names(ids)
    # A counter that starts again, as in files that were joined, identifies nothing.
    ids_tell = not _is_counter(ids) or len(set(ids)) == len(ids)
    results: list[RawSpecimen | Problem] = []
    for index, (record, points, given) in enumerate(zip(records, shapes, ids, strict=True)):
        image, extras = record.keys.get("IMAGE", ""), ["\n".join(section) for section in record.extras]
        name = (use_ids and given) or picture_stem(image) or numbered_name(path, index, len(records))
        extras = [each for each in extras if each != MAKERS_COMMENT]
        if (naming := f"COMMENT={NAME_COMMENT}{given}") in extras:
            name = given
            extras.remove(naming)
        scale, unit = _scale(record, extras)
        extras = [each for each in extras if not _UNIT_NOTE.fullmatch(each)]
        comment = next(
            (each.split("\n")[0].removeprefix("COMMENT=") for each in extras if key_of(each) == "COMMENT"), ""
        )
        if record.closed and not record.entry.fault:
            record.entry.fail(_outline_fault(record, points))
        if record.entry.fault:
            results.append(faulty_specimen(path, name, record.entry.fault))
            continue
        reading = RawSpecimen(
            "landmarks",
            name,
            path,
            points,
            fields={"comment": comment} if comment else {},
            aliases=other_names(name, given if ids_tell else "", picture_stem(image), file_name(image)),
            photo=photos.find(image) if record.entry.dimensions == 2 else None,
            scale=scale,
            unit=unit,
            closed=record.closed,
        )
        if image and not reading.photo_name:
            extras.append(f"IMAGE={image}")
        results.append(replace(reading, extras=tuple(extras)))
    return results


def _scale(record: _Record, extras: Sequence[str]) -> tuple[float | None, str]:
    """Return `RawSpecimen.scale` and `unit`. A comment names the unit only while it quotes the same SCALE."""
    scale = number(record.keys.get("SCALE", ""))
    if not 0 < scale < math.inf:
        return None, ""
    for note in filter(None, map(_UNIT_NOTE.fullmatch, extras)):
        if number(note[1]) == scale and (size := millimetres_in(note[2])) > 0:
            return float(f"{scale * size:.15g}") if size != 1 else scale, note[2]
    return scale, UNKNOWN


def ids_are_names(ids: Sequence[str]) -> bool:
    """Return whether the ID= values that are given are unique and more than a counter."""
    given = [text for text in ids if text]
    return len(set(given)) == len(given) and not _is_counter(given)


def _is_counter(ids: Sequence[str]) -> bool:
    if not all(re.fullmatch(r"|0|[1-9][0-9]{0,8}", text) for text in ids):
        return False
    values = [int(text or 0) for text in ids] or [0]
    return min(values) <= 1 or max(values) <= 2 * len(values)  # Some specimens may have been deleted.


def _records(lines: list[str]) -> list[_Record]:
    """Split a file's lines into a record for each LM= line, with its rows of coordinates and its other sections."""
    records: list[_Record] = []
    section = ""
    for line, text in enumerate(lines, 1):
        text = text.strip().rstrip(",;")
        if not text or text[0] == "#":
            continue
        match = _KEY.match(text.strip('"') if text[0] == '"' else text)
        key, value = (match[1].upper(), match[2].strip()) if match else ("", "")
        if key in {"LM", "LM3"}:
            records.append(_Record(line, value, entry=LandmarkRecord(dimensions=2 if key == "LM" else 3)))
            key = "LM"
        elif not records:
            if key in {"ID", "IMAGE"} or (not key and _is_point(text)):
                raise MorphosortError(f"line {line} comes before any LM= line, which must start a specimen")
        elif key:
            if key in {"ID", "IMAGE"} and key in records[-1].keys:
                records[-1].entry.fail(f"line {line} is a second {key}= with no LM= line before it")
            records[-1].keys.setdefault(key, value.strip('"') if key == "IMAGE" else value)
            if key not in _OWN_KEYS:
                records[-1].extras.append([f"{key}={value}"])
        elif section == "LM":
            records[-1].rows.append((line, split_coordinates(text)))
        elif section in CURVE_KEYS:
            records[-1].extras[-1].append(plain_row(text))
            records[-1].curve_rows.append((line, split_coordinates(text)))
        elif _is_point(text):
            records[-1].entry.fail(f"line {line} has coordinates with no LM= line before them")
        elif section not in _OWN_KEYS:
            records[-1].extras[-1].append(text)
        section = key or section
    if not records:
        raise MorphosortError("it has no LM= line, with which each specimen of a TPS file starts")
    return records


def _is_point(text: str) -> bool:
    cells = split_coordinates(text)
    return len(cells) > 1 and all(map(is_number, cells))


def _take_outline(record: _Record, stated: str) -> tuple[int, str]:
    """Make the one outline of a record without landmarks its points. Return their stated number, and who states it."""
    curves = [section for section in record.extras if key_of(section[0]) == "POINTS"]
    if record.rows or len(curves) != 1 or record.entry.dimensions != 2:
        record.entry.fail(f"{stated}, so it needs one closed 2D outline, given as POINTS=, and it has {len(curves)}")
        return 0, stated
    heading, line = curves[0][0], record.line
    try:
        count = stated_count(heading.partition("=")[2], line, MAX_LANDMARKS, "outline points")
    except MorphosortError as error:
        record.entry.fail(str(error))
        return 0, stated
    record.closed, record.rows = True, record.curve_rows
    record.extras = [section for section in record.extras if key_of(section[0]) not in CURVE_KEYS]
    return count, f"the outline after line {line} says {heading}"


def _outline_fault(record: _Record, points: Array) -> str:
    """Return why the points are no closed outline, or ''. A curve must end about where it began."""
    if len(points) < 3 or not np.isfinite(points).all():
        return f"the outline after line {record.line} has missing points, or fewer than three"
    steps = np.linalg.norm(points - np.roll(points, 1, axis=0), axis=1)
    if "OUTLINES" not in record.keys and steps[0] > max(1.5 * np.median(steps[1:]), 0.05 * steps.sum()):
        return f"line {record.line} says LM=0, and its curve is not closed. An open curve needs landmarks at its ends"
    return ""


def _gather_landmarks(record: _Record) -> None:
    """Put a record's coordinates into its entry, or a fault if they are not as many as it states."""
    entry = record.entry
    try:
        count = stated_count(record.count, record.line, MAX_LANDMARKS, "landmarks")
    except MorphosortError as error:
        entry.fail(str(error))
        return
    stated = f"line {record.line} says {'LM' if entry.dimensions == 2 else 'LM3'}={count}"
    if not count:
        count, stated = _take_outline(record, stated)
    elif len(record.rows) == count and {len(cells) for _, cells in record.rows} - {1} == {3}:
        entry.dimensions = 3  # Some programs write LM= whatever follows.
    for line, cells in record.rows:
        absent = not record.closed and len(cells) == entry.dimensions and all(map(_ABSENT.fullmatch, cells))
        if absent or (len(cells) == 1 and is_missing(cells[0])):
            cells = [""] * entry.dimensions
        if len(cells) % entry.dimensions:
            entry.fail(f"line {line} should hold {point_in_words(entry.dimensions)}")
        entry.add(line, cells)
    if len(entry.cells) != entry.dimensions * count:
        found = count_of(len(entry.cells) // entry.dimensions, "point" if record.closed else "landmark")
        entry.fail(f"{stated}, and the specimen has {found}")
