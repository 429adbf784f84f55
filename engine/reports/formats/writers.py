"""Reports and tables as PDF, HTML, xlsx and CSV files. Users' text stays text in each."""

import csv
import errno
import io
import os
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import gettempdir
from typing import Any

from morphosort.engine.core.blocks import Cell, Note, Picture, Report, Share, Signature, Table
from morphosort.engine.core.files import MAKER, WriteError, writing_to
from morphosort.engine.core.problems import MorphosortError
from morphosort.engine.io.tables.text import escape_formula
from morphosort.engine.project.formats.outputs import Output, write_output
from morphosort.engine.reports.formats.html import PAGE_WIDTH, as_html

TABLES, PAGES = (".csv", ".xlsx"), (".html", ".pdf")
"""For other programs, and for reading."""
SUFFIXES = (*TABLES, *PAGES)
_ROW_PIXELS = 20


def require_known_suffix(path: Path, suffixes: Sequence[str] = SUFFIXES) -> None:
    if path.suffix.lower() not in suffixes:
        raise MorphosortError(f"{path.name} must end in {', '.join(suffixes[:-1])} or {suffixes[-1]}.")


def write_report(path: Path, report: Report) -> None:
    require_known_suffix(path)
    # openpyxl writes temporary files, and their failures are failures to write this one.
    with writing_to(path):
        write_output(path, report_bytes(report, path.suffix.lower()), Output.REPORT)


def write_table(path: Path, table: Table, output: Output) -> None:
    """Save a table as `output`, or as a report if the path names a page."""
    require_known_suffix(path)
    with writing_to(path):
        write_output(path, table_bytes(table, path.suffix.lower()), output_at(path, output))


def write_csv(path: Path, rows: Iterable[Sequence[Cell]], output: Output) -> None:
    write_output(path, _csv(rows), output)


def output_at(path: Path, table: Output) -> Output:
    """Return the type of output that a table becomes when it is saved at `path`."""
    return Output.REPORT if path.suffix.lower() in PAGES else table


def report_bytes(report: Report, suffix: str) -> bytes:
    """Return a report's file. Reports are handed to others, so it lacks the columns that were only carried along."""
    report = replace(report, blocks=[_without_carried(b) if isinstance(b, Table) else b for b in report.blocks])
    if suffix == ".pdf":
        from morphosort.engine.reports.formats.pdf import as_pdf

        return as_pdf(report)
    if suffix == ".html":
        return as_html(report).encode(errors="replace")
    return _workbook(report) if suffix == ".xlsx" else _csv(_sections(report))


def table_bytes(table: Table, suffix: str) -> bytes:
    """Return just a header and rows, for other programs to read, or a page that shows them."""
    if suffix == ".csv":
        return _csv([table.columns, *table.rows])
    report = Report(table.title, [replace(table, own_sheet=True)], MAKER)
    return _workbook(report) if suffix == ".xlsx" else report_bytes(report, suffix)


def _without_carried(table: Table) -> Table:
    if not table.carried_columns:
        return table
    kept = [number for number in range(len(table.columns)) if number not in table.carried_columns]
    return replace(
        table,
        columns=[table.columns[number] for number in kept],
        rows=[[row[number] for number in kept] for row in table.rows],
        paper_columns=[kept.index(number) for number in table.paper_columns if number in kept],
        carried_columns=(),
    )


def _csv(rows: Iterable[Sequence[Cell]]) -> bytes:
    # Excel needs the byte-order mark to read accents.
    return delimited(rows, ",").encode("utf-8-sig", errors="replace")


def delimited(rows: Iterable[Sequence[Cell]], delimiter: str) -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(
        [escape_formula(cell) if isinstance(cell, str) else cell if cell == cell else None for cell in row]
        for row in rows
    )
    return text.getvalue()


def _sections(report: Report) -> Iterator[Sequence[Cell]]:
    yield from filter(any, ([report.title], [report.letterhead.lab]))
    for block in report.blocks:
        if isinstance(block, Note | Signature):
            yield [block.text]
        elif isinstance(block, Table):
            yield from ([], *filter(any, ([block.title], block.columns)), *block.rows)


def _workbook(report: Report) -> bytes:
    from openpyxl import Workbook
    from openpyxl.drawing.image import Image

    book = Workbook()
    summary = _Sheet(book.worksheets[0], "Summary", mixed=True)
    summary.add([report.title], size=16)
    summary.add(*filter(any, [[report.letterhead.lab]]), size=11)
    for block in report.blocks:
        if isinstance(block, Note):
            summary.add([block.text], size=11 if block.lead else None)
        elif isinstance(block, Signature):
            summary.add([], [block.text])
        elif isinstance(block, Picture):
            summary.add([], [block.title], size=12)
            picture = Image(io.BytesIO(block.content))
            picture.width, picture.height = PAGE_WIDTH, PAGE_WIDTH * block.size[1] // block.size[0]
            summary.sheet.add_image(picture, f"A{summary.row + 1}")
            summary.row += picture.height // _ROW_PIXELS + 1
        elif block.own_sheet:
            own = _Sheet(book.create_sheet(), block.title)
            own.add(block.columns, size=11)
            own.add(*block.rows)
            own.sheet.freeze_panes = "A2"
        else:
            summary.add([], *filter(any, ([block.title], block.columns)), size=11)
            summary.add(*block.rows)
    if summary.row == 1:
        book.remove(summary.sheet)
    content = io.BytesIO()
    try:
        book.save(content)
    except Exception as error:
        # lxml, which openpyxl uses if it is installed, gives the system's errors as text such as IO_ENOSPC.
        if number := getattr(errno, str(error).removeprefix("IO_"), None):
            raise OSError(number, os.strerror(number)) from error
        raise
    # lxml does not notice when the last write to a temporary file fails.
    with zipfile.ZipFile(content) as saved:
        if not all(saved.read(sheet.path[1:]).rstrip().endswith(b"</worksheet>") for sheet in book.worksheets):
            raise WriteError(f"The workbook was cut short: there is no room for it in {gettempdir()}. Make room there.")
    return content.getvalue()


class _Sheet:
    def __init__(self, sheet: Any, title: str, *, mixed: bool = False) -> None:
        """In a `mixed` sheet, tables share columns, and numbers set to the right would drift from their headings."""
        self.sheet, self.row, self._mixed = sheet, 0, mixed
        sheet.title = re.sub(r"[\[\]:*?/\\]", " ", title)[:31] or "Table"
        sheet.sheet_properties.pageSetUpPr.fitToPage, sheet.page_setup.fitToHeight = True, 0

    def add(self, *rows: Sequence[Cell], size: int | None = None) -> None:
        """Append rows. `size` makes them bold, at that size."""
        from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
        from openpyxl.styles import Alignment, Font

        for row in rows:
            self.row += 1
            for column, value in enumerate(row, 1):
                cell = self.sheet.cell(self.row, column)
                if isinstance(value, str):
                    cell.value = ILLEGAL_CHARACTERS_RE.sub("", value)
                    cell.data_type, cell.number_format = "s", "@"  # So that it is never run as a formula.
                elif value == value:
                    cell.value, cell.number_format = value, "0.0%" if isinstance(value, Share) else "General"
                if self._mixed:
                    cell.alignment = Alignment(horizontal="left")
                if size:
                    cell.font = Font(name="Calibri", bold=True, size=size)
                if len(row) > 1:
                    widths = self.sheet.column_dimensions[cell.column_letter]
                    widths.width = min(44, max(widths.width, len(value) + 2 if isinstance(value, str) else 0))
            if len(row) == 1 and len(str(row[0])) > 100:
                self.sheet.merge_cells(start_row=self.row, end_row=self.row, start_column=1, end_column=6)
                self.sheet.cell(self.row, 1).alignment = Alignment(wrap_text=True, vertical="top")
                self.sheet.row_dimensions[self.row].height = 15 * (len(str(row[0])) // 100 + 1)
