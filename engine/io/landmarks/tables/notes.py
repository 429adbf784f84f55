"""The rows of a table of landmarks that are not data: comments, units, totals and remarks."""

from collections.abc import Sequence
from decimal import Decimal, InvalidOperation
from itertools import groupby, takewhile

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.codes import Code
from morphosort.engine.core.problems import Problem
from morphosort.engine.io.landmarks.tables.columns import CoordinateColumns
from morphosort.engine.io.tables.grids import UNIT, Row, summary_word
from morphosort.engine.io.tables.text import is_missing, is_number, number

_ALSO_NAMES = ("max", "min", "sd", "se", "media", "soma", "suma")
"""Summary words that may also be the name of a specimen or a landmark."""
_FEWEST_SUMMED, _MOST_AT_THE_FOOT = 3, 6
_BY_CHANCE = 2e-3
"""A share of a column's spread. By chance, no point comes this close to the others' mean in every column."""


def without_notes(rows: list[Row], columns: CoordinateColumns) -> tuple[list[Row], tuple[Problem, ...]]:
    """Return the rows of data, and a notice for any that were left out and might have been meant as data."""

    def is_wordy(row: Row) -> bool:
        return not any(is_number(row.cell(column)) for column in columns.indices)

    def is_units(row: Row) -> bool:
        # Dashes alone under x and y are a missing landmark; across other columns too, they mean "no unit".
        dashes = set(row.cells) <= {"", "-"} and row.cells.count("-") > 2
        return dashes or (is_wordy(row) and any(UNIT.fullmatch(row.cell(c)) for c in columns.indices))

    def is_remark(row: Row) -> bool:
        return row.extent == 1 and is_wordy(row) and not is_missing(row.cells[0])

    rows = [row for row in rows if not (row.cells[0].startswith("#") and is_wordy(row))]
    if rows and is_units(rows[0]):
        del rows[0]
    remarks = list(takewhile(is_remark, reversed(rows)))
    summaries = summary_rows(rows[: len(rows) - len(remarks)], columns)
    lines = {row.line for row in summaries}
    data = [row for row in rows if row.line not in lines]
    remarks = list(takewhile(is_remark, reversed(data)))
    if len(remarks) == len(data):
        return rows, ()
    notices = left_out_notice(Code.SUMMARY_ROWS, "Rows of totals or other summaries", summaries)
    notices += left_out_notice(Code.REMARK_ROWS, "Rows with no coordinates below the table", remarks)
    return data[: len(data) - len(remarks)], notices


def left_out_notice(code: Code, what: str, rows: Sequence[Row]) -> tuple[Problem, ...]:
    """Return a notice that these rows were left out, if there are any."""
    starts = (next(filter(summary_word, row.cells[:2]), next(filter(None, row.cells))) for row in rows[:1])
    return tuple(Problem(code, f"{what}, such as “{start[:40]}”, were left out.") for start in starts)


def summary_rows(rows: Sequence[Row], columns: CoordinateColumns) -> list[Row]:
    """Return the rows that are labelled as totals or means, and those at the foot whose numbers are such."""
    said = {at: word for column in (1, 0) for at, word in _summary_words(rows, column, columns).items()}
    found = {at for at, word in said.items() if word not in _ALSO_NAMES}
    foot = range(max(len(rows) - _MOST_AT_THE_FOOT, 1), len(rows))
    for first in foot:
        above = [row for at, row in enumerate(rows[:first]) if at not in found]
        if first not in found and _adds_up(rows[first], above, columns, said.get(first, "")):
            found.add(first)
    # In a block of Mean, SD, Min and Max, each vouches for the next.
    for _, block in groupby(enumerate(sorted(said.keys() | found)), lambda pair: pair[1] - pair[0]):
        places = {at for _, at in block}
        found |= places if places & found else set()
    last = next((at for at in reversed(range(len(rows))) if at not in found), 0)
    return [rows[at] for at in sorted(found) if at in said or at > last]


def _summary_words(rows: Sequence[Row], column: int, columns: CoordinateColumns) -> dict[int, str]:
    """Map row numbers to their summary word. A class may be called “average”, but then its rows have names."""
    cells, beside = ([row.cell(each) for row in rows] for each in (column, 1 - column))
    words = {} if column in columns.indices else {cell: summary_word(cell) for cell in set(cells)}
    said = {at: word for at, cell in enumerate(cells) if (word := words.get(cell))}
    if said and columns.is_wide:
        others = [cell for at, cell in enumerate(cells) if at not in said]
        are_names = len(set(others)) > 0.9 * len(others)
        return {at: word for at, word in said.items() if are_names or not beside[at] or 1 - column in columns.indices}

    def is_class(at: int) -> bool:
        alike = (near for near in (at - 1, at + 1) if said.get(near) == said[at])
        return any(column == 1 or beside[near] == beside[at] for near in alike)

    return {at: word for at, word in said.items() if not is_class(at)}


def _adds_up(row: Row, above: Sequence[Row], columns: CoordinateColumns, word: str) -> bool:
    """Return whether the row holds the sums or means of those above, or the statistic that `word` names."""
    cells = [row.cell(column) for column in columns.indices[:12]]
    label, before = _label(row, columns), _label(above[-1], columns) if above else ""
    is_numbered = [any(map(str.isdigit, each)) for each in (label, before)]
    if len(above) < _FEWEST_SUMMED or not all(map(is_number, cells)) or (all(is_numbered) and not word):
        return False
    values = np.array([[number(each.cell(column)) for column in columns.indices[:12]] for each in above])
    values = np.ma.masked_invalid(values)
    own, rounding = np.array(list(map(number, cells))), np.array(list(map(_rounding, cells)))
    if not word and not (is_numbered[1] or (before and not label)):  # Nothing but its numbers sets it apart.
        if len(above) == _FEWEST_SUMMED:  # The corners of a parallelogram add up.
            return False
        if (rounding > _BY_CHANCE * values.std(axis=0)).any():
            return bool(len(above) > 2 * _FEWEST_SUMMED and _are_close(own, values.sum(axis=0), rounding))
    statistics = [values.sum(axis=0), values.mean(axis=0)]
    statistics += [values.min(axis=0), values.max(axis=0), values.std(axis=0, ddof=1)] if word else []
    return any(_are_close(own, each, rounding) for each in statistics)


def _label(row: Row, columns: CoordinateColumns) -> str:
    return "".join(row.cells[: min(columns.indices)])


def _are_close(stated: Array, computed: Array, rounding: Array) -> bool:
    return bool(np.ma.filled(np.abs(stated - computed) <= rounding + 1e-9 * np.abs(stated), False).all())


def _rounding(cell: str) -> float:
    """Return half a unit in the number's last place."""
    try:
        return 0.5 * 10.0 ** min(int(Decimal(cell.replace(",", ".")).as_tuple().exponent), 0)
    except (InvalidOperation, ValueError):
        return 0
