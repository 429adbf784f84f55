"""Works out how a table of landmarks is laid out: its headings, its rows and its coordinate columns."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, takewhile

from morphosort.engine.core.problems import MorphosortError
from morphosort.engine.io.landmarks.coordinates import NotPlanarError
from morphosort.engine.io.landmarks.tables.columns import Columns, coordinate_columns, words_of
from morphosort.engine.io.tables.grids import SAMPLE_ROWS, Grid, Row, column_names
from morphosort.engine.io.tables.text import is_missing, is_number

# In order of preference, as `Table.find` spells them.
NAME_HEADINGS = (
    *("name", "specimen", "specimenid", "specimenname", "id", "identifier", "sample", "sampleid"),
    *("individual", "filename", "file", "image", "imagename", "photo"),
)
_SUMMARIES = frozenset({"total", "sum", "mean", "average", "sd", "min", "max"})
_UNIT = re.compile(r"[(\[].*[)\]]|[cmuµμ]?m|px|pixels?|units?", re.IGNORECASE)
_ADD_HEADINGS = "Add a first row that names the columns, such as name, x1, y1, x2, y2"


@dataclass(frozen=True)
class TableLayout:
    header: Row
    """Blank, on line 0, where the file has none."""
    rows: list[Row]
    coordinates: Columns

    @cached_property
    def others(self) -> dict[int, str]:
        """The names of the columns that are in use and hold no coordinates."""
        taken = set(self.coordinates.indices)
        names = enumerate(column_names(self.header, len(self.header.cells)))
        return {c: name for c, name in names if c not in taken and (self.header.cell(c) or any(self.column(c)))}

    def column(self, index: int) -> list[str]:
        return [row.cell(index) for row in self.rows]

    def find(self, *headings: str) -> list[int]:
        """The columns with these headings, whatever their case and punctuation."""
        plain = {c: "".join(words_of(self.header.cell(c))) for c in self.others}
        return [c for heading in headings for c in plain if plain[c] == heading]


def find_table(grid: Grid) -> TableLayout | None:
    """None if the grid holds no landmarks."""
    table = _headed(grid.rows) or _bare(grid.rows)
    if table and grid.fault:
        raise MorphosortError(grid.fault)
    if table and not table.rows:
        raise MorphosortError(f"no coordinates follow the headings on line {table.header.line}")
    return table


def is_counter(cells: list[str]) -> bool:
    whole = all(cell.isdecimal() and len(cell) < 10 for cell in cells)
    return whole and all(int(b) == int(a) + 1 for a, b in pairwise(cells))


def _headed(rows: list[Row]) -> TableLayout | None:
    for at, header in enumerate(rows[:SAMPLE_ROWS]):
        if _count_numbers(header) > 1 or not (columns := coordinate_columns(header.cells)):
            continue
        body = _without_notes([row for row in rows[at + 1 :] if row.cells != header.cells], columns)
        first = [row.cell(columns.indices[0]) for row in body[:SAMPLE_ROWS]]
        # Prose may mention x and y, so one pair counts only with numbers beneath it.
        if len(columns.indices) > 2 or 2 * sum(map(is_number, first)) > len(first):
            return TableLayout(header, body, columns)
    return None


def _without_notes(rows: list[Row], columns: Columns) -> list[Row]:
    """Drop comments, a row of units at the top, and totals and remarks at the foot."""

    def is_wordy(row: Row) -> bool:
        return not any(is_number(row.cell(column)) for column in columns.indices)

    def is_units(row: Row) -> bool:
        # Dashes alone under x and y are a missing landmark; across other columns too, they mean "no unit".
        dashes = set(row.cells) <= {"", "-"} and row.cells.count("-") > 2
        return dashes or (is_wordy(row) and any(_UNIT.fullmatch(row.cell(c)) for c in columns.indices))

    def is_footer(row: Row) -> bool:
        remark = row.extent == 1 and is_wordy(row) and not is_missing(row.cells[0])
        return remark or any(cell.lower().rstrip(":") in _SUMMARIES for cell in row.cells[:2])

    rows = [row for row in rows if not (row.cells[0].startswith("#") and is_wordy(row))]
    if rows and is_units(rows[0]):
        del rows[0]
    footers = sum(1 for _ in takewhile(is_footer, reversed(rows)))
    return rows[:-footers] if 0 < footers < len(rows) else rows


def _count_numbers(row: Row) -> int:
    return sum(map(is_number, row.cells[:SAMPLE_ROWS]))


def _bare(rows: list[Row]) -> TableLayout | None:
    """A table with no headings: perhaps some text columns, then nothing but coordinates."""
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
    first = [row.cell(start) for row in rows]
    numbered = is_counter(first) and (len(rows) > 2 or count % 6 in {1, 5})
    if count % 6 in {1, 5} and not start and all(map(str.isdecimal, first)):
        numbered = len(set(first)) == len(first)  # Catalogue numbers, since neither pairs nor triples fit.
    start, count = start + numbered, count - numbered
    if count % 6 == 3:
        raise NotPlanarError(f"{count} coordinates on line {rows[0].line}")
    if count % 2 or count == 4:
        raise MorphosortError(f"it is unclear which numbers on line {rows[0].line} are x and y. {_ADD_HEADINGS}")
    longest = max(len(row.cells) for row in rows)
    columns = Columns(list(range(start, start + count)), paired=False)
    return TableLayout(Row(0, [""] * longest), _without_notes(rows, columns), columns)
