"""Label sheets: CSV, TSV and Excel tables that say which specimen is of which class."""

import re
from dataclasses import dataclass
from pathlib import Path
from statistics import median_high

from morphosort.engine.core.files import refuse_if_unavailable
from morphosort.engine.core.problems import MorphosortError
from morphosort.engine.io.raw_specimen import is_picture_name
from morphosort.engine.io.tables.grids import (
    SAMPLE_ROWS,
    UNIT,
    Grid,
    Row,
    column_names,
    extra_cells_fault,
    summary_word,
    text_grid,
)
from morphosort.engine.io.tables.text import NotTextError, is_missing, is_number, read_lines
from morphosort.engine.io.tables.workbooks import is_workbook, worksheets


@dataclass(frozen=True)
class Sheet:
    """Trimmed text under unique column names, with a cell for every column in every row."""

    columns: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]


def read_sheet(path: Path) -> Sheet:
    """Read a label sheet. A workbook gives its longest table, with any others that have the same columns."""
    try:
        grids = worksheets(path) if is_workbook(path) else [text_grid(read_lines(path))]
    except NotTextError:
        if path.suffix.lower() in {".xls", ".xlsb", ".ods", ".numbers"}:
            raise MorphosortError(f"{path.suffix} workbooks cannot be read. Save it as .xlsx or CSV") from None
        raise
    except OSError as error:
        refuse_if_unavailable(error)
        raise MorphosortError(f"it cannot be opened ({error.strerror})") from error
    sheets = [sheet for grid in grids if (sheet := _sheet(grid)).rows]
    if not sheets:
        raise MorphosortError("it holds no table. A sheet needs headings, and a row for each specimen")
    columns = max(sheets, key=lambda sheet: (len(sheet.columns) > 1, len(sheet.rows))).columns
    return Sheet(columns, tuple(row for sheet in sheets if sheet.columns == columns for row in sheet.rows))


def _sheet(grid: Grid) -> Sheet:
    """Return a grid's headings and rows, without titles, comments, a row of units or closing rows of totals."""
    if grid.fault:
        raise MorphosortError(grid.fault)
    if not grid.rows:
        return Sheet((), ())
    header, *rows = _without_titles(grid.rows)
    if rows and _are_specimen_names(header.cells[0], rows[0].cells[0]):
        header, rows = Row(0, [""] * len(header.cells)), [header, *rows]
    rows = [row for row in rows if row.cells != header.cells and not _is_comment(row, header)]
    if rows and not rows[0].cells[0] and all(cell == "-" or UNIT.fullmatch(cell) for cell in _filled(rows[0])):
        del rows[0]
    while rows and _is_summary(rows[-1]):
        del rows[-1]
    for row in rows:
        if complaint := extra_cells_fault(row, header):
            raise MorphosortError(complaint)
    used = [c for c, heading in enumerate(header.cells) if heading or any(row.cell(c) for row in rows)]
    names = column_names(header, len(header.cells))
    return Sheet(tuple(names[c] for c in used), tuple(tuple(map(row.cell, used)) for row in rows))


def _without_titles(rows: list[Row]) -> list[Row]:
    """Drop the title rows above the headings."""
    sample = rows[:SAMPLE_ROWS]
    extent = median_high([row.extent for row in sample if row.extent > 1] or [1])
    usual = median_high([count for row in sample if (count := len(_filled(row))) > 1] or [1])

    def is_title(row: Row, below: Row) -> bool:
        filled = _filled(row)
        if len(filled) == 1 < usual:
            return not (usual == 2 and row.extent == extent)  # Row numbers have no heading.
        if filled[0].endswith(":") and not filled[-1].endswith(":"):
            return True
        set_apart = below.line > row.line + 1 or filled[0].startswith("#")
        narrow = len(filled) < len(_filled(below)) and row.extent < extent
        return narrow and (set_apart or len(row.cells) < len(below.cells) or 2 * len(filled) <= usual)

    start = next((n for n in range(len(sample) - 1) if not is_title(rows[n], rows[n + 1])), 0)
    return rows[start + _has_group_headings(sample[start:]) :]


def _has_group_headings(rows: list[Row]) -> bool:
    """Return whether the first row has titles for groups of columns, and the second the headings."""
    if len(rows) < 4:
        return False
    band, below, *rest = rows
    titles, headings = [band.cell(column) for column in range(below.extent)], below.cells[: below.extent]
    is_gapped = not all(titles[1:]) or len(set(titles)) < len(titles)
    if not is_gapped or not all(headings[1:]) or len(set(headings)) < len(headings) or any(map(is_number, headings)):
        return False

    def stands_out(column: int) -> bool:
        """Return whether the heading is a word above numbers, or above names such as w1."""
        cells = [cell for row in rest if not is_missing(cell := row.cell(column))]
        numbered = [bool(re.search(r"\d", cell)) for cell in (headings[column], *cells)]
        return len(cells) > 1 and not is_missing(headings[column]) and not numbered[0] and all(numbered[1:])

    return any(map(stands_out, range(len(headings))))


def _filled(row: Row) -> list[str]:
    return [cell for cell in row.cells if cell]


def _is_summary(row: Row) -> bool:
    """Recognise a row of totals. A specimen may be called Max, but then has its class beside it."""
    return any(map(summary_word, row.cells[:2])) and all(map(is_number, _filled(row)[1:])) and not all(row.cells)


def _is_comment(row: Row, header: Row) -> bool:
    return row.cells[0].startswith("# ") and row.extent != header.extent


def _are_specimen_names(first: str, second: str) -> bool:
    """Return whether both are names such as seed1 and seed2, so that the sheet has no headings."""
    pattern, other = (re.sub(r"\d+", "0", cell) for cell in (first, second))
    return ("0" in pattern and pattern == other) or (is_picture_name(first) and is_picture_name(second))
