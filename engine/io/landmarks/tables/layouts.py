"""Works out how a table of landmarks is laid out: its headings, its rows and its coordinate columns."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby, pairwise, takewhile

from morphosort.engine.core.codes import Code
from morphosort.engine.core.problems import MorphosortError
from morphosort.engine.io.landmarks.tables.columns import CoordinateColumns, coordinate_columns, words_of
from morphosort.engine.io.landmarks.tables.notes import left_out_notice, without_notes
from morphosort.engine.io.tables.grids import SAMPLE_ROWS, Grid, Row, column_names
from morphosort.engine.io.tables.text import is_missing, is_number, number

# In order of preference, as `Table.find` spells them.
NAME_HEADINGS = (
    *("name", "specimen", "specimenid", "specimenname", "id", "identifier", "sample", "sampleid"),
    *("individual", "filename", "file", "image", "imagename", "photo"),
)
_ADD_HEADINGS = "Add a first row that names the columns, such as name, x1, y1, x2, y2"


@dataclass(frozen=True)
class TableLayout:
    header: Row
    """Blank, on line 0, where the file has none."""
    rows: list[Row]
    coordinates: CoordinateColumns
    space_headed: bool = False
    """See `Grid`."""

    @cached_property
    def others(self) -> dict[int, str]:
        """The names of the columns that are in use and hold no coordinates."""
        taken = set(self.coordinates.indices)
        names = enumerate(column_names(self.header, len(self.header.cells)))
        return {c: name for c, name in names if c not in taken and (self.header.cell(c) or any(self.column(c)))}

    def column(self, index: int) -> list[str]:
        return [row.cell(index) for row in self.rows]

    def find(self, *headings: str) -> list[int]:
        """Return the columns with these headings, whatever their case and punctuation."""
        plain = {c: "".join(words_of(self.header.cell(c))) for c in self.others}
        return [c for heading in headings for c in plain if plain[c] == heading]


def find_table(grid: Grid) -> TableLayout | None:
    """Return the layout of the landmarks in a grid, or None if it holds none."""
    table = _table_with_headings(grid.rows) or _table_without_headings(grid.rows)
    if table and grid.fault:
        raise MorphosortError(grid.fault)
    if table and not table.rows:
        raise MorphosortError(f"no coordinates follow the headings on line {table.header.line}")
    return table and replace(table, space_headed=grid.space_headed)


def has_coordinate_headings(grid: Grid) -> bool:
    return _table_with_headings(grid.rows) is not None


def holds_bare_numbers(grid: Grid) -> bool:
    try:
        return _table_without_headings(grid.rows) is not None
    except MorphosortError:
        return True


def is_counter(cells: list[str]) -> bool:
    """Return whether the cells are whole numbers that each rise by one."""
    whole = all(cell.isdecimal() and len(cell) < 10 for cell in cells)
    return whole and all(int(b) == int(a) + 1 for a, b in pairwise(cells))


def counts_again(cells: list[str]) -> bool:
    """Return whether it counts from 0 or 1 and then starts again, as landmarks are numbered in a long table."""
    return cells[:1] in (["0"], ["1"]) and cells[0] in cells[3:] and is_counter(cells[: cells.index(cells[0], 3)])


def _table_with_headings(rows: list[Row]) -> TableLayout | None:
    """Find the first row that names coordinate columns, and take the rows below it as the table."""
    for at, header in enumerate(rows[:SAMPLE_ROWS]):
        if _count_numbers(header) > 1 or not (columns := coordinate_columns(header.cells)):
            continue
        body, notices = without_notes([row for row in rows[at + 1 :] if row.cells != header.cells], columns)
        above = [row for row in rows[:at] if all(is_number(row.cell(column)) for column in columns.indices)]
        notices += left_out_notice(Code.ROWS_ABOVE_HEADINGS, "Rows of numbers above the headings", above)
        columns = replace(columns, notices=columns.notices + notices)
        first = [row.cell(columns.indices[0]) for row in body[:SAMPLE_ROWS]]
        # Prose may mention x and y, so one pair counts only with numbers beneath it.
        if columns.is_wide or 2 * sum(map(is_number, first)) > len(first):
            table = TableLayout(header, body, columns)
            return _with_point_names(table, rows[at - 1]) if at else table
    return None


def _with_point_names(table: TableLayout, above: Row) -> TableLayout:
    """Take the landmarks' names from the row above plain headings X, Y, X, Y…, if it has them."""
    header, columns = table.header, table.coordinates
    if not columns.is_wide or any(len(header.cell(column)) > 1 for column in columns.indices):
        return table
    names = tuple(map(above.cell, columns.indices[:: columns.dimensions]))
    if len(set(names) - {""}) < len(names):
        return table
    headings = Row(header.line, [heading or above.cell(column) for column, heading in enumerate(header.cells)])
    return TableLayout(headings, table.rows, replace(columns, names=names))


def _count_numbers(row: Row) -> int:
    return sum(map(is_number, row.cells[:SAMPLE_ROWS]))


def _table_without_headings(rows: list[Row]) -> TableLayout | None:
    """Find a table with no headings: perhaps some text columns, then nothing but coordinates."""
    commented = [row for row in rows if row.cells[0].startswith("#")]
    rows = [row for row in rows if not row.cells[0].startswith("#")]
    titles = list(takewhile(lambda row: _count_numbers(row) < 2, rows[:SAMPLE_ROWS]))
    rows = rows[len(titles) :]
    sample = rows[:SAMPLE_ROWS]
    if not sample or 2 * sum(_count_numbers(row) > 1 for row in sample) <= len(sample):
        return None
    width = Counter(row.extent for row in sample).most_common(1)[0][0]
    if any(sum(map(bool, title.cells)) >= max(2, width - 1) for title in titles[-1:]):
        return None  # It has headings, and they name no coordinates.

    def is_numeric(column: int) -> bool:
        cells = [cell for row in sample if not is_missing(cell := row.cell(column))]
        return 2 * sum(map(is_number, cells)) > len(cells)

    numeric = [column for column in range(width) if is_numeric(column)]
    if len(numeric) < 2 or (len(numeric) < 6 and len(rows) < 3):
        return None
    start, count = numeric[0], len(numeric)
    if numeric[-1] - start >= count:
        raise MorphosortError(f"it has text or gaps among its columns of numbers. {_ADD_HEADINGS}")
    end = start + count
    if count <= 5:  # One point to a row, perhaps after columns that number it.
        while end - start > 2 and _is_index([row.cell(start) for row in rows]):
            start += 1
    elif _are_catalogue_numbers(rows, start, end):
        start += 1
    if not _fits_points(count := end - start) or count == 4:
        raise MorphosortError(f"it is unclear which numbers on line {rows[0].line} are x and y. {_ADD_HEADINGS}")
    longest = max(len(row.cells) for row in rows)
    columns = CoordinateColumns(list(range(start, end)), count if count <= 3 else 0)
    rows, notices = without_notes(rows, columns)
    notices += left_out_notice(
        Code.COMMENT_ROWS, "Rows of numbers that start with #", [r for r in commented if _count_numbers(r) >= count]
    )
    return TableLayout(Row(0, [""] * longest), rows, replace(columns, notices=notices))


def _fits_points(count: int) -> bool:
    """Return whether so many numbers can be split into pairs or into threes."""
    return count % 2 == 0 or count % 3 == 0


def _is_index(cells: list[str]) -> bool:
    """Return whether a column beside one point numbers the landmarks, or the specimens that they belong to."""
    runs = [len(list(run)) for _, run in groupby(cells)]
    is_specimen = all(map(str.isdecimal, cells)) and len(set(cells)) == len(runs) > 1 and min(runs) >= 3
    return is_counter(cells) or counts_again(cells) or is_specimen


def _are_catalogue_numbers(rows: list[Row], start: int, end: int) -> bool:
    """Return whether the first column of numbers in a wide table names the specimens."""
    first, count = [row.cell(start) for row in rows], end - start
    if not all(map(str.isdecimal, first)) or not _fits_points(count - 1):
        return False
    if not _fits_points(count):
        return len(set(first)) == len(first) and (not start or is_counter(first))
    if len(set(first)) < max(2, 0.9 * len(first)):
        return False
    cells = [[cell for row in rows[:SAMPLE_ROWS] if is_number(cell := row.cell(c))] for c in range(start, end)]
    own, *others = ([number(cell) for cell in column] or [0] for column in cells)
    fractions = [not cell.lstrip("-").isdecimal() for column in cells[1:] for cell in column]
    # Both readings fit. Whole numbers are names if the others have decimals, if they count up, or if far larger.
    if sum(fractions) > 0.8 * len(fractions) or (is_counter(first) and len(rows) > 2):
        return True
    if min(own) > 3 * max(abs(value) for column in others for value in column):
        return True
    if count % 2:
        raise MorphosortError(
            f"line {rows[0].line} may hold a number and then x, y pairs, or nothing but x, y, z. {_ADD_HEADINGS}"
        )
    return False
