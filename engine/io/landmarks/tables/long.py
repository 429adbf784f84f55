"""Tables with a row for each landmark: many specimens, one specimen, or ImageJ's Results."""

import re
from collections import Counter, defaultdict
from itertools import groupby

from morphosort.engine.io.landmarks.coordinates import LandmarkRecord
from morphosort.engine.io.landmarks.tables.layouts import NAME_HEADINGS, TableLayout, is_counter
from morphosort.engine.io.raw_specimen import NotSpecimensError
from morphosort.engine.io.tables.grids import Row, overflow
from morphosort.engine.io.tables.text import is_number, number

_POINT_HEADINGS = tuple(
    noun + ending
    for noun in ("landmark", "lm", "point", "keypoint")
    for ending in ("", "id", "no", "number", "index", "name")
)
_IMAGEJ_HEADINGS = frozenset({"Area", "Mean", "StdDev", "Min", "Max", "XM", "YM", "Slice", "Counter"})


def is_imagej(table: TableLayout) -> bool:
    headings = set(table.header.cells)
    if not {"X", "Y"} <= headings or table.find(*_POINT_HEADINGS):
        return False
    # ImageJ numbers its rows from 1, under a blank heading.
    numbered = any(not table.header.cell(c) and number(table.rows[0].cell(c)) >= 1 for c in table.others)
    return len(headings & _IMAGEJ_HEADINGS) > 1 or (numbered and not table.find(*NAME_HEADINGS))


def long_specimens(table: TableLayout) -> list[tuple[str, dict[str, str], LandmarkRecord]]:
    """Each specimen's name (empty if it has none), fields and coordinates."""
    imagej = is_imagej(table)
    point = None if imagej else _point_column(table)
    name = None if imagej else _specimen_column(table, point)
    groups = _imagej_groups(table) if imagej else _groups(table, name, point)
    order = _usual_points([rows for _, rows in groups], point)
    others = {c: heading for c, heading in table.others.items() if c != point and table.header.cell(c)}
    return [
        (label, {} if imagej else _fields(rows, others), _entry(table, rows, point, order)) for label, rows in groups
    ]


def _imagej_groups(table: TableLayout) -> list[tuple[str, list[Row]]]:
    labels, slices, areas = (table.find(heading)[:1] for heading in ("label", "slice", "area"))
    rows = table.rows
    if any(1 < number(row.cell(c)) < float("inf") for row in rows for c in areas):
        raise NotSpecimensError("it holds ImageJ's measurements of areas, not points")
    stack = [c for c in slices if len({row.cell(c) for row in rows}) > 1]
    groups = defaultdict(list)
    for row in rows:
        # A label is the picture's title, then the selection and the slice, parted by colons.
        title = [row.cell(c).partition(":")[0] for c in labels]
        groups[" ".join(title + [f"slice {row.cell(c)}" for c in stack])].append(row)
    return list(groups.items())


def _point_column(table: TableLayout) -> int | None:
    if named := table.find(*_POINT_HEADINGS):
        return named[0]
    for column in table.others:  # Under any heading, a count that starts again numbers the landmarks.
        cells = table.column(column)
        if cells[:1] in (["0"], ["1"]) and cells[0] in cells[3:] and is_counter(cells[: cells.index(cells[0], 3)]):
            return column
    return None


def _filled_down(cells: list[str]) -> list[str]:
    """A name is often typed on a specimen's first row only."""
    above = ""
    return [above := cell or above for cell in cells]


def _specimen_column(table: TableLayout, point: int | None) -> int | None:
    columns = {c: _filled_down(table.column(c)) for c in table.others if c != point}
    named = [c for c in table.find(*NAME_HEADINGS) if c in columns]
    if point is not None:
        points = table.column(point)
        if len(set(points)) < len(points):
            distinct = {c: len(set(zip(columns[c], points, strict=True))) for c in (*named, *columns)}
            telling = [c for c, n in distinct.items() if n > 0.9 * len(points) > 2 * len(set(columns[c]))]
            if telling:
                return telling[0]
    for column in named:
        if 2 * len(set(columns[column])) <= len(table.rows):
            return column
    if point is not None:
        return None
    words = [c for c, cells in columns.items() if not all(map(is_number, cells))]
    if set(named) & set(words) and (len(words) > 1 or not table.find("name", "id")):
        raise NotSpecimensError("it is a sheet with one position for each specimen")
    for column, cells in columns.items():
        sizes = [len(list(run)) for _, run in groupby(cells)]
        if len(sizes) > 1 and min(sizes) >= 3 and len(sizes) == len(set(cells)):
            return column
    return None


def _groups(table: TableLayout, name: int | None, point: int | None) -> list[tuple[str, list[Row]]]:
    names = [""] * len(table.rows) if name is None else _filled_down(table.column(name))
    by_name = defaultdict(list)
    for label, row in zip(names, table.rows, strict=True):
        by_name[label].append(row)
    groups: list[tuple[str, list[Row]]] = []
    for label, rows in by_name.items():
        marks = [] if point is None else [row.cell(point) for row in rows]
        # Where the landmarks start all over again, so does a specimen.
        starts = [n for n in range(3, len(marks)) if marks[n : n + 2] == marks[:2]]
        groups += [(label, rows[a:b]) for a, b in zip([0, *starts], [*starts, len(rows)], strict=True)]
    return groups


def _usual_points(groups: list[list[Row]], point: int | None) -> list[str]:
    """The landmarks that most specimens have, by number or else in the order of the file."""
    if point is None:
        return []
    counts = Counter(row.cell(point) for rows in groups for row in rows)
    usual = [mark for mark, count in counts.items() if 2 * count >= len(groups)]
    if len(groups) > 1 and max(counts.values()) == 1:
        return []  # The numbers run on through the whole file.
    matches = [re.fullmatch(r"(\D*)([0-9]{1,9})", mark) for mark in usual]
    if all(matches) and len({match[1] for match in matches if match}) == 1:
        return sorted(usual, key=lambda mark: int(re.sub(r"\D", "", mark)))
    fullest = [row.cell(point) for row in max(groups, key=len)]
    return sorted(usual, key=lambda mark: fullest.index(mark) if mark in fullest else len(fullest))


def _entry(table: TableLayout, rows: list[Row], point: int | None, order: list[str]) -> LandmarkRecord:
    entry = LandmarkRecord()
    slots: dict[str | int, Row | None] = dict.fromkeys(order)
    for row in rows:
        mark = row.line if point is None else row.cell(point)
        if slots.get(mark):
            entry.fail(f"line {row.line} repeats landmark {mark}")
        if len(row.cells) <= max(table.coordinates.indices) and is_number(row.cells[-1]):
            entry.fail(f"line {row.line} should hold an x and a y")
        entry.fail(overflow(row, table.header))
        slots[mark] = row
    for found in slots.values():
        row = found or Row(0, [])
        entry.add(row.line, [row.cell(column) for column in table.coordinates.indices])
    return entry


def _fields(rows: list[Row], others: dict[int, str]) -> dict[str, str]:
    """The columns that have one value for the whole specimen."""
    values = {heading: {row.cell(c) for row in rows} - {""} for c, heading in others.items()}
    return {heading: "".join(found) for heading, found in values.items() if len(found) <= 1}
