"""Tables with a row for each landmark: many specimens, one specimen, or ImageJ's Results."""

import re
from collections import defaultdict
from itertools import chain, groupby
from typing import NamedTuple

from morphosort.engine.core.problems import MorphosortError
from morphosort.engine.io.landmarks.coordinates import LandmarkRecord, point_in_words
from morphosort.engine.io.landmarks.imagej_rois import ACROSS_SLICES, AUTOMATIC_NAME, given_names
from morphosort.engine.io.landmarks.point_names import numbers_in
from morphosort.engine.io.landmarks.tables.layouts import NAME_HEADINGS, TableLayout, counts_again
from morphosort.engine.io.raw_specimen import NotSpecimensError, is_picture_name
from morphosort.engine.io.tables.grids import Row, extra_cells_fault
from morphosort.engine.io.tables.text import is_number, number

_POINT_HEADINGS = tuple(
    noun + ending
    for noun in ("landmark", "lm", "point", "keypoint", "bodypart")
    for ending in ("", "id", "no", "number", "index", "name", "label")
)
_IMAGEJ_HEADINGS = ("area", "mean", "stddev", "min", "max", "xm", "ym", "slice", "counter")


class TableSpecimen(NamedTuple):
    name: str
    """Empty if it has none."""
    fields: dict[str, str]
    entry: LandmarkRecord
    point_names: tuple[str, ...] = ()


def is_imagej(table: TableLayout) -> bool:
    if not _has_only_x_and_y(table):
        return False
    # ImageJ heads its row numbers with a space, where R and pandas write nothing.
    is_numbered = table.space_headed and not table.find(*NAME_HEADINGS)
    return len({*map(str.lower, table.header.cells)} & {*_IMAGEJ_HEADINGS}) > 1 or is_numbered


def may_be_from_imagej(table: TableLayout) -> bool:
    """Return whether the table could have come from R, or from ImageJ by way of a spreadsheet."""
    if "X" not in table.header.cells or not _has_only_x_and_y(table) or is_imagej(table) or table.find(*NAME_HEADINGS):
        return False
    return any(not table.header.cell(c) and number(table.rows[0].cell(c)) >= 1 for c in table.others)


def _has_only_x_and_y(table: TableLayout) -> bool:
    is_planar = len(table.coordinates.indices) == 2
    return is_planar and {"x", "y"} <= {*map(str.lower, table.header.cells)} and not table.find(*_POINT_HEADINGS)


def long_specimens(table: TableLayout) -> list[TableSpecimen]:
    """Group the table's rows into specimens."""
    if is_imagej(table):
        return [
            _specimen(table, label, rows, None, {})._replace(point_names=_selection_names(table, rows))
            for label, rows in _imagej_groups(table)
        ]
    point = _point_column(table)
    name = _specimen_column(table, point)
    groups = _groups(table, name, point)
    if point is None or all(map(is_number, table.column(point))):  # Numbers may merely count the rows.
        words = _naming_column(table, [rows for _, rows in groups])
        point = point if words is None else words
    others = {c: heading for c, heading in table.others.items() if c != point and table.header.cell(c)}
    return [_specimen(table, label, rows, point, _fields(rows, others)) for label, rows in groups]


def _imagej_groups(table: TableLayout) -> list[tuple[str, list[Row]]]:
    """Return the name and the rows of each specimen in ImageJ's Results: one for each picture or slice."""
    labels, slices, areas = (table.find(heading)[:1] for heading in ("label", "slice", "area"))
    rows = table.rows
    if any(1 < number(row.cell(c)) < float("inf") for row in rows for c in areas):
        raise NotSpecimensError("ImageJ's measurements of areas, not points")
    stack = [c for c in slices if len({row.cell(c) for row in rows}) > 1]
    groups = defaultdict(list)
    for row in rows:
        # A label is the picture's title, then the selection and the slice's own label, parted by colons.
        title = [row.cell(c).partition(":")[0] for c in labels]
        groups[" ".join(title + [f"slice {row.cell(c)}" for c in stack])].append(row)
    if stack and 2 * sum(len(group) < 3 for group in groups.values()) > len(groups):
        raise MorphosortError(ACROSS_SLICES)
    own = [_slice_label(group, labels[0]) for group in groups.values()] if labels and slices else []
    is_sequence = own and len(set(own) - {""}) == len(groups) and (stack or not any(map(is_picture_name, groups)))
    return list(zip(own if is_sequence else groups, groups.values(), strict=True))


def _selection_names(table: TableLayout, rows: list[Row]) -> tuple[str, ...]:
    """Return the names given in the ROI Manager, where each point is a selection of its own."""
    return given_names([[*row.cell(c).split(":"), ""][1] for c in table.find("label")[:1] for row in rows])


def _slice_label(rows: list[Row], column: int) -> str:
    """Return the file from which a slice of an image sequence came, or '' if the labels do not say."""
    (label, *others) = {row.cell(column).rpartition(":")[2] if ":" in row.cell(column) else "" for row in rows}
    is_automatic = "/" in label or re.fullmatch("[0-9]{1,3}", label) or AUTOMATIC_NAME.fullmatch(label)
    return "" if others or is_automatic else label


def _point_column(table: TableLayout) -> int | None:
    counters = (column for column in table.others if counts_again(table.column(column)))
    return next(chain(table.find(*_POINT_HEADINGS), counters), None)


def _naming_column(table: TableLayout, groups: list[list[Row]]) -> int | None:
    """Find the column of landmarks' names: words that differ within each specimen, and recur in the next."""
    titled = table.find(*_POINT_HEADINGS, "name", "label")
    for column in dict.fromkeys([*titled, *table.others]):
        cells = table.column(column)
        differ = sum(len({row.cell(column) for row in rows} - {""}) for rows in groups) > 0.9 * len(cells)
        recur = len(set(cells)) <= 0.75 * len(cells)
        if len(groups) == 1:
            recur = column in titled or column < min(table.coordinates.indices)
        if differ and recur and all(cells) and not any(map(is_number, cells)):
            return column
    return None


def _filled_down(cells: list[str]) -> list[str]:
    """Fill blank cells from above, since a name is often typed on a specimen's first row only."""
    above = ""
    return [above := cell or above for cell in cells]


def _specimen_column(table: TableLayout, point: int | None) -> int | None:
    """Return the column that says which specimen a row is of, or None. `point` is that of the landmarks' names.

    The first choice is one that, with the landmark, tells nearly all rows apart. The next is one headed as a name whose
    values repeat. The last, without `point`, is any whose values come in runs of three or more.
    """
    columns = {c: _filled_down(table.column(c)) for c in table.others if c != point}
    named = [c for c in table.find(*NAME_HEADINGS) if c in columns]
    if point is not None:
        points = table.column(point)
        if len(set(points)) < len(points):
            distinct = {c: len(set(zip(columns[c], points, strict=True))) for c in (*named, *columns)}
            identifying = [c for c, n in distinct.items() if n > 0.9 * len(points) > 2 * len(set(columns[c]))]
            if identifying:
                return identifying[0]
    for column in named:
        if 2 * len(set(columns[column])) <= len(table.rows):
            return column
    if point is not None:
        return None
    words = [c for c, cells in columns.items() if not all(map(is_number, cells))]
    if set(named) & set(words) and (len(words) > 1 or not table.find("name", "id")):
        raise NotSpecimensError("a sheet with one position for each specimen")
    for column, cells in columns.items():
        sizes = [len(list(run)) for _, run in groupby(cells)]
        if len(sizes) > 1 and min(sizes) >= 3 and len(sizes) == len(set(cells)):
            return column
    return None


def _groups(table: TableLayout, name: int | None, point: int | None) -> list[tuple[str, list[Row]]]:
    """Return the name and the rows of each specimen, given the columns of the specimens' and the landmarks' names."""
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


def _specimen(
    table: TableLayout, name: str, rows: list[Row], point: int | None, fields: dict[str, str]
) -> TableSpecimen:
    """Gather one specimen's rows, in the order of their landmarks' numbers, and note any fault in them."""
    columns = table.coordinates
    entry, seen = LandmarkRecord(dimensions=columns.dimensions), set()
    if point is not None and (numbers := numbers_in([row.cell(point) for row in rows])):
        rows = [row for _, row in sorted(zip(numbers, rows, strict=True))]
    marks = () if point is None else tuple(row.cell(point) for row in rows)
    for mark, row in zip(marks, rows, strict=False):
        if mark in seen:
            entry.fail(f"line {row.line} repeats landmark {mark}")
        seen.add(mark)
    for row in rows:
        if len(row.cells) <= max(columns.indices) and is_number(row.cells[-1]):
            entry.fail(f"line {row.line} should hold {point_in_words(columns.dimensions)}")
        entry.fail(extra_cells_fault(row, table.header))
        entry.add(row.line, [row.cell(column) for column in columns.indices])
    return TableSpecimen(name, fields, entry, marks)


def _fields(rows: list[Row], others: dict[int, str]) -> dict[str, str]:
    """Return the columns that have one value for the whole specimen."""
    values = {heading: {row.cell(c) for row in rows} - {""} for c, heading in others.items()}
    return {heading: "".join(found) for heading, found in values.items() if len(found) <= 1}
