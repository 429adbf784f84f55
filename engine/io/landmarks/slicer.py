"""3D Slicer's markups: .mrk.json, .fcsv and its exported tables. All are given in LPS, as volumes are."""

import csv
import json
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import dropwhile
from pathlib import Path
from typing import Any

import numpy as np

from morphosort.engine.core.codes import Code
from morphosort.engine.core.problems import MorphosortError, Problem
from morphosort.engine.core.units import UNKNOWN
from morphosort.engine.io.landmarks.coordinates import LandmarkRecord, parse_points
from morphosort.engine.io.landmarks.tables.columns import CoordinateColumns
from morphosort.engine.io.landmarks.tables.notes import without_notes
from morphosort.engine.io.rasters.geometry import millimetres
from morphosort.engine.io.raw_specimen import NotSpecimensError, RawSpecimen, Reading
from morphosort.engine.io.records import RecordFile
from morphosort.engine.io.tables.grids import Row, text_grid

_TO_LPS = {"RAS": (-1, -1, 1), "0": (-1, -1, 1), "LPS": (1, 1, 1), "1": (1, 1, 1)}
_COLUMNS = "id,x,y,z,ow,ox,oy,oz,vis,sel,lock,label,desc,associatedNodeID"
_SETTING = re.compile(r'"?#\s*(\w+)\s*=\s*(.*?)[",;\s]*')
_TABLE = re.compile(r'"?label\W+(l\W+p|r\W+a)\W+s\b', re.IGNORECASE)
_UNPLACED_CODES = ("0", "1", "3")  # Not yet placed, still following the mouse, and skipped.


def read(file: RecordFile) -> list[Reading] | None:
    suffix = file.path.suffix.lower()
    if suffix == ".json":
        return _json(file.path, file.lines)
    if suffix == ".fcsv" or any("# Markups fiducial file" in line for line in file.head):
        return _fcsv(file.path, file.lines)
    return _table(file.path, file.lines) if any(map(_TABLE.match, file.head)) else None


def _json(path: Path, lines: list[str]) -> list[Reading]:
    """Return a specimen for each point list of a .mrk.json file or, if it has none, for each curve."""
    text = "\n".join(lines)
    if not path.name.lower().endswith(".mrk.json") and '"controlPoints"' not in text:
        raise NotSpecimensError("JSON, but not 3D Slicer's markups")
    try:
        markups = json.loads(text)["markups"]
        lists = [each for each in markups if each.get("type", "Fiducial") == "Fiducial"]
        lists = lists or [each for each in markups if each["type"] in ("Curve", "ClosedCurve")]
        if not lists:
            sorts = ", ".join(each["type"] for each in markups) or "none"
            raise MorphosortError(f"its markups ({sorts}) include no point list. Save a Point List from 3D Slicer")
        stem = re.sub(r"(?i)\.mrk$", "", path.stem)
        others = sorted({str(each["type"]) for each in markups if not any(each is used for used in lists)})
        message = f"3D Slicer's other markups ({', '.join(others)}) were left out."
        notices = (Problem(Code.OTHER_MARKUPS, message),) if others else ()
        names = [f"{stem}-{number}" for number in range(1, len(lists) + 1)] if len(lists) > 1 else [stem]
        return [replace(_markup(path, name, each), notices=notices) for name, each in zip(names, lists, strict=True)]
    except json.JSONDecodeError as error:
        raise MorphosortError(f"it is cut short or damaged at line {error.lineno}. Save it again") from error
    except (KeyError, TypeError, AttributeError) as error:
        raise MorphosortError("it is not laid out as 3D Slicer's markups are. Save it again from there") from error


def _markup(path: Path, name: str, markup: dict[str, Any]) -> RawSpecimen:
    entry, points = LandmarkRecord(dimensions=3), markup.get("controlPoints") or []
    for number, point in enumerate(points, 1):
        position = point.get("positionStatus", "defined") == "defined" and point.get("position")
        if position and (len(position) != 3 or not all(isinstance(value, int | float) for value in position)):
            raise MorphosortError(f"the position of point {number} is not three numbers")
        entry.add(number, [f"{value:.17e}" for value in position] if position else [""] * 3)
    unit = markup.get("coordinateUnits") or "mm"
    size = millimetres(1, unit := unit if isinstance(unit, str) else unit[0])
    if np.isnan(size):
        raise MorphosortError(f"its unit of length ({unit}) is not known. Save it in millimetres")
    labels = [str(point.get("label", "")) for point in points]
    system = markup.get("coordinateSystem", "LPS")
    return _specimen(path, name, entry, labels, system, size if markup.get("coordinateUnits") else None)


def _fcsv(path: Path, lines: list[str]) -> list[Reading]:
    settings = {match[1].lower(): match[2] for line in lines if (match := _SETTING.fullmatch(line))}
    columns = re.findall(r"\w+", settings.get("columns", _COLUMNS))
    if not set("xyz") <= set(columns):
        raise MorphosortError("its line “# columns” names no x, y and z. Save it again from 3D Slicer")
    # Since version 4.13, whether a point was placed follows the columns that are listed.
    columns += ["positionStatus"] if columns[-1] == "associatedNodeID" else []
    rows = [
        Row(number, [cell.strip() for cell in next(csv.reader([line], delimiter=max(",;\t", key=line.count)))])
        for number, line in enumerate(lines, 1)
        if line.strip(',; \t"') and not line.lstrip('" ').startswith("#")
    ]
    rows, notices = without_notes(rows, CoordinateColumns([columns.index(axis) for axis in "xyz"], 3))
    entry, labels = LandmarkRecord(dimensions=3), []
    for number, cells in rows:
        row = dict(zip(columns, cells, strict=False))
        if not set("xyz") <= set(row):
            entry.fail(f"line {number} should hold an x, a y and a z")
        is_placed = row.get("positionStatus") not in _UNPLACED_CODES
        entry.add(number, [row.get(axis, "") if is_placed else "" for axis in "xyz"])
        labels.append(row.get("label", ""))
    specimen = _specimen(path, path.stem, entry, labels, settings.get("coordinatesystem", "RAS"))
    return [replace(specimen, notices=notices)]


def _table(path: Path, lines: list[str]) -> list[Reading]:
    """Read an exported table, whose headings are label, then l, p, s or r, a, s."""
    grid = text_grid(lines)
    if grid.fault:
        raise MorphosortError(grid.fault)
    headed = list(dropwhile(lambda row: not _TABLE.match(",".join(row.cells)), grid.rows))
    if not headed:
        raise MorphosortError("its headings are not those of 3D Slicer's tables. Save it again from there")
    header, *rows = headed
    rows, notices = without_notes([row for row in rows if row.cells != header.cells], CoordinateColumns([1, 2, 3], 3))
    defined = [column for column, heading in enumerate(header.cells) if heading.lower() == "defined"]
    entry = LandmarkRecord(dimensions=3)
    for row in rows:
        if 1 < len(row.cells) <= 3:
            entry.fail(f"line {row.line} should hold an x, a y and a z")
        is_placed = not any(row.cell(column).lower() in ("0", "false") for column in defined)
        entry.add(row.line, [row.cell(column) if is_placed else "" for column in (1, 2, 3)])
    specimen = _specimen(path, path.stem, entry, [row.cells[0] for row in rows], "".join(header.cells[1:4]))
    return [replace(specimen, notices=notices)]


def _specimen(
    path: Path, name: str, entry: LandmarkRecord, labels: Sequence[str], system: str, unit: float | None = None
) -> RawSpecimen:
    if system.upper() not in _TO_LPS:
        raise MorphosortError(f"its coordinate system ({system}) is neither RAS nor LPS. Save it again from 3D Slicer")
    (points,) = parse_points([entry])
    if entry.fault or not len(points):
        raise MorphosortError(entry.fault or "its list of points is empty")
    data = points * np.multiply(_TO_LPS[system.upper()], unit or 1) + 0.0  # Adding 0 turns −0 into 0.
    return RawSpecimen(
        "landmarks", name, path, data, scale=1.0, unit="" if unit else UNKNOWN, point_names=tuple(labels)
    )
