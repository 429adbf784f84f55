"""The cells of a delimited text file or an Excel workbook, as trimmed text."""

import csv
import datetime
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from morphosort.engine.core.files import refuse_if_unavailable
from morphosort.engine.core.limits import MAX_ARCHIVE_BYTES, require_within
from morphosort.engine.core.problems import MorphosortError
from morphosort.engine.io.tables.cells import unguarded
from morphosort.engine.io.tables.text import read_lines

WORKBOOK_SUFFIXES = frozenset({".xlsx", ".xlsm"})
SAMPLE_ROWS = 100
"""How far down a file its layout is looked for."""

_SPACE_HEADED = re.compile(r"""(" "| +)[,;\t|]? *"?[A-Z]""")
_DECIMAL_COMMA = re.compile(r"-?\d+,\d+([eE][-+]?\d+)?")


class Row(NamedTuple):
    line: int
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""

    @property
    def extent(self) -> int:
        """The number of cells up to the last that is filled."""
        return next(n for n in range(len(self.cells), 0, -1) if self.cells[n - 1])


@dataclass(frozen=True)
class Grid:
    rows: list[Row]
    """Those that are not blank."""
    worksheet: str = ""
    fault: str = ""
    """Why the rows stop early. It matters only if the file turns out to be a table."""
    space_headed: bool = False
    """An early row starts with a cell of one space, as ImageJ's headings do."""


def read_grids(path: Path) -> list[Grid]:
    """One grid for a text file, and one for each visible worksheet of a workbook."""
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        return _worksheets(path)
    return [text_grid(read_lines(path))]


def text_grid(lines: list[str]) -> Grid:
    delimiter = _delimiter([line[:100_000] for line in islice(filter(str.strip, lines), SAMPLE_ROWS)])
    rows: list[Row] = []
    start = 0
    try:
        for end, cells in _split(lines, delimiter):
            if end > start + 1:  # A cell may hold line breaks, but a stray quote swallows whole rows.
                list(_split(lines[start:end], delimiter, strict=True))
            if any(cells := list(map(str.strip, cells))):
                guarded = "'" in lines[start] or end > start + 1
                rows.append(Row(start + 1, list(map(unguarded, cells)) if guarded else cells))
            start = end
    except csv.Error:
        return Grid(rows, fault=f"line {start + 1} opens a quotation mark that is not closed. Remove it")
    # R writes no heading over its row names.
    if delimiter in "\t " and rows[1:] and all(row.extent == len(rows[0].cells) + 1 > 2 for row in rows[1:]):
        rows[0].cells.insert(0, "")
    return Grid(rows, space_headed=any(map(_SPACE_HEADED.match, lines[:SAMPLE_ROWS])))


def column_names(header: Row, width: int) -> list[str]:
    """Unique names: 'Column 3' for a blank heading, 'class (2)' for a repeated one."""
    names: dict[str, None] = {}
    copies: Counter[str] = Counter()
    for column in range(width):
        name = heading = " ".join(header.cell(column).split()) or f"Column {column + 1}"
        while name in names:
            copies[heading] += 1
            name = f"{heading} ({copies[heading] + 1})"
        names[name] = None
    return list(names)


def overflow(row: Row, header: Row) -> str:
    """The complaint about a row with more cells than there are headings, or nothing."""
    if not any(row.cells[len(header.cells) :]):
        return ""
    return (
        f"line {row.line} has {row.extent} cells under {len(header.cells)} headings. "
        "Add the missing heading, or put quotation marks round a cell that holds the separator"
    )


def _split(lines: Iterable[str], delimiter: str, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
    """Each row, with the number of its last line."""
    if delimiter == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    ended = (line + "\n" for line in lines)
    reader = csv.reader(ended, delimiter=delimiter, skipinitialspace=True, strict=strict)
    return ((reader.line_num, cells) for cells in reader)


def _delimiter(sample: list[str]) -> str:
    """The one that cuts most lines into equally many cells. csv.Sniffer is misled by decimal commas."""

    def regularity(delimiter: str) -> float:
        widths = Counter(len(cells) for line in sample for _, cells in _split([line], delimiter))
        lines = max((count for width, count in widths.items() if width > 1), default=0)
        return lines / 2 if delimiter == " " else lines  # Names and titles hold spaces too.

    best = max("\t;,| ", key=regularity)
    if best != "," or 2 * regularity(" ") < regularity(","):
        return best
    words = [word for line in sample for _, cells in _split([line], " ") for word in cells if " " not in word]
    return " " if all(_DECIMAL_COMMA.fullmatch(word) for word in words if "," in word) else ","


def _worksheets(path: Path) -> list[Grid]:
    import openpyxl

    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        try:
            unpacked = sum(member.file_size for member in zipfile.ZipFile(file).infolist())
            require_within(unpacked, MAX_ARCHIVE_BYTES, "bytes when unpacked")
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            return [_worksheet(sheet) for sheet in book.worksheets if sheet.sheet_state == "visible"]
        except MorphosortError:
            raise
        except Exception as error:  # openpyxl passes on whatever its zip and XML parsers raise.
            refuse_if_unavailable(error)
            raise MorphosortError(
                "it is damaged, has a password, or is not an Excel workbook. Save it again as .xlsx or CSV"
            ) from error


def _worksheet(sheet: Any) -> Grid:
    sheet.reset_dimensions()  # Some programs state the wrong size.
    rows = [Row(line, [_cell_text(cell) for cell in cells]) for line, cells in enumerate(sheet.rows, 1)]
    rows = [row for row in rows if any(row.cells)]
    width = max((row.extent for row in rows), default=0)
    rows = [Row(row.line, [row.cell(column) for column in range(width)]) for row in rows]
    return Grid(rows, sheet.title, space_headed=(" ",) in sheet.iter_rows(max_row=5, max_col=1, values_only=True))


def _cell_text(cell: Any) -> str:
    match value := cell.value:
        case None:
            return ""
        case bool():
            return str(value).upper()
        case int() | float() if float(value).is_integer():
            # Excel keeps 007 as the number 7 with the format 000.
            return str(int(value)).zfill(0 if cell.number_format.strip("0") else len(cell.number_format))
        case datetime.datetime():
            return str(value).removesuffix(" 00:00:00")
    return unguarded(str(value).replace("\xa0", " ").strip())
