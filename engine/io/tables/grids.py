"""A table's cells as trimmed text, and splitting a delimited text file into them."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from morphosort.engine.io.tables.text import unescape_formula

SAMPLE_ROWS = 100
"""How far down a file its layout is looked for."""

UNIT = re.compile(r"[(\[].*[)\]]|[cmuµμ]?m|[km]?g|%|px|pixels?|units?", re.IGNORECASE)
_SUMMARY = re.compile(
    r"(?:grand |sub-?)?(totals?|sum|means?|average|avg|median|sd|se|st(?:d|d?\.? ?dev)|standard (?:deviation|error)"
    r"|variance|count|min|max|minimum|maximum|summe|gesamt|mittelwert|somme|moyenne|suma|soma|media|média|promedio|totale"
    r"|totaal|gemiddelde|toplam|ortalama|итого|всего|среднее|合计|总计|合計|平均值?|합계|평균)"
    r"(?: (?:of|for) .*| ?\(.*\))?[.:]?"
)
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
    hidden_beside: tuple[str, ...] = ()
    """The titles of its workbook's hidden worksheets."""


def text_grid(lines: list[str]) -> Grid:
    """Split lines into cells, at the delimiter that fits them best."""
    delimiter = _delimiter([line[:100_000] for line in islice(filter(str.strip, lines), SAMPLE_ROWS)])
    rows: list[Row] = []
    start = 0
    try:
        for end, cells in _split(lines, delimiter):
            if end > start + 1:  # A cell may hold line breaks, but a stray quote swallows whole rows.
                list(_split(lines[start:end], delimiter, strict=True))
            if any(cells := list(map(str.strip, cells))):
                guarded = "'" in lines[start] or end > start + 1
                rows.append(Row(start + 1, list(map(unescape_formula, cells)) if guarded else cells))
            start = end
    except csv.Error:
        return Grid(rows, fault=f"line {start + 1} opens a quotation mark that is not closed. Remove it")
    # R writes no heading over its row names.
    if delimiter in "\t " and rows[1:] and all(row.extent == len(rows[0].cells) + 1 > 2 for row in rows[1:]):
        rows[0].cells.insert(0, "")
    return Grid(rows, space_headed=any(map(_SPACE_HEADED.match, lines[:SAMPLE_ROWS])))


def column_names(header: Row, width: int) -> list[str]:
    """Return a unique name for each column: 'Column 3' for a blank heading, 'class (2)' for a repeated one."""
    names: dict[str, None] = {}
    copies: Counter[str] = Counter()
    for column in range(width):
        name = heading = " ".join(header.cell(column).split()) or f"Column {column + 1}"
        while name in names:
            copies[heading] += 1
            name = f"{heading} ({copies[heading] + 1})"
        names[name] = None
    return list(names)


def summary_word(cell: str) -> str:
    """Return “total” for “Grand total:” and so on, or '' for a cell that heads no summary."""
    found = _SUMMARY.fullmatch(cell.lower())
    return found[1] if found else ""


def extra_cells_fault(row: Row, header: Row) -> str:
    """Return the fault of a row with more cells than there are headings, or ''."""
    if not any(row.cells[len(header.cells) :]):
        return ""
    return (
        f"line {row.line} has {row.extent} cells under {len(header.cells)} headings. "
        "Add the missing heading, or put quotation marks round a cell that holds the separator"
    )


def _split(lines: Iterable[str], delimiter: str, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
    """Yield the number of each row's last line, and its cells."""
    if delimiter == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    ended = (line + "\n" for line in lines)
    reader = csv.reader(ended, delimiter=delimiter, skipinitialspace=True, strict=strict)
    return ((reader.line_num, cells) for cells in reader)


def _delimiter(sample: list[str]) -> str:
    """Return the delimiter that cuts most lines into equally many cells. Decimal commas mislead csv.Sniffer."""

    def regularity(delimiter: str) -> float:
        widths = Counter(len(cells) for line in sample for _, cells in _split([line], delimiter))
        lines = max((count for width, count in widths.items() if width > 1), default=0)
        return lines / 2 if delimiter == " " else lines  # Names and titles hold spaces too.

    best = max("\t;,| ", key=regularity)
    if best != "," or 2 * regularity(" ") < regularity(","):
        return best
    words = [word for line in sample for _, cells in _split([line], " ") for word in cells if " " not in word]
    return " " if all(_DECIMAL_COMMA.fullmatch(word) for word in words if "," in word) else ","
