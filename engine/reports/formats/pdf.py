"""A report as numbered A4 pages."""

import threading
from collections.abc import Iterator, Sequence
from dataclasses import replace
from io import BytesIO
from itertools import groupby
from typing import Any

from reportlab import rl_config
from reportlab.graphics.shapes import Drawing, Line, Rect
from reportlab.lib.colors import HexColor
from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import BaseDocTemplate, CondPageBreak, Flowable, Frame, Image, PageTemplate, Spacer
from reportlab.platypus import Table as Grid

from morphosort.engine.core.blocks import (
    INK,
    RULE,
    Bar,
    Block,
    Interval,
    Note,
    Picture,
    Report,
    Signature,
    Table,
    cell_text,
)
from morphosort.engine.core.files import MAKER
from morphosort.engine.reports.formats.fonts import BOLD, REGULAR, own_letters
from morphosort.engine.reports.formats.html import TONES
from morphosort.engine.reports.formats.paragraphs import paragraph, text_width

_MARGIN, _PADDING, _SIZE, _BAR = 42, 4, 8, 130
_WIDTH, _HEIGHT = A4[0] - 2 * _MARGIN, A4[1] - 2 * _MARGIN + 4
_SMALLEST_PICTURE, _USUAL_PICTURE, _CAPTION, _ROWS_ON_A_PAGE = 70, 250, 32, 60
_INK, _QUIET, _BLUE, _RULE, _SHADE = map(HexColor, (INK, "#55616b", "#0b4a73", RULE, "#e6eef4"))
_ROWS_AT_ONCE = 1000
"""Each page break costs as much as the rows after it, so a long table is laid out in parts."""
_one_at_a_time = threading.Lock()  # reportlab's fonts are shared by all documents.


def as_pdf(report: Report) -> bytes:
    content = BytesIO()
    with _one_at_a_time:
        own_letters()
        rl_config.useA85 = 0  # It is slow, and only makes pictures larger.
        frame = Frame(_MARGIN, _MARGIN + 4, _WIDTH, _HEIGHT, 0, 0, 0, 0)
        page = PageTemplate(frames=[frame], onPage=lambda canvas, document: canvas.doForm(f"foot{document.page}"))
        document = BaseDocTemplate(
            content, pagesize=A4, pageTemplates=[page], title=report.title, author=report.letterhead.lab, creator=MAKER
        )

        class CanvasWithFooters(Canvas):
            def save(self) -> None:
                _draw_footers(self, report)
                super().save()

        document.build(
            [_heading(report), *_flow(report.blocks, _room_for_pictures(report))], canvasmaker=CanvasWithFooters
        )
    return content.getvalue()


def _text(text: str, size: float = _SIZE, font: str = REGULAR, colour: Any = _INK, **style: Any) -> Flowable:
    return paragraph(
        text, ParagraphStyle("", fontName=font, fontSize=size, leading=1.3 * size, textColor=colour, **style)
    )


def _draw_footers(canvas: Canvas, report: Report) -> None:
    """Draw each page's footer. This comes last, when the number of pages is known."""
    pages = canvas.getPageNumber() - 1
    for page in range(1, pages + 1):
        canvas.beginForm(f"foot{page}")
        name = _text("  ·  ".join(filter(None, [report.title[:200], report.footer])), 7, colour=_QUIET)
        for text in (name, _text(f"page {page} of {pages}", 7, colour=_QUIET, alignment=2)):
            text.drawOn(canvas, _MARGIN, _MARGIN - 4 - text.wrap(_WIDTH - (80 if text is name else 0), _MARGIN)[1])
        canvas.endForm()


def _heading(report: Report) -> Flowable:
    head = report.letterhead
    words = [_text(head.lab, 10, BOLD, _QUIET), _text(report.title[:300], 17, BOLD, _BLUE)]
    logo = Image(BytesIO(head.logo), 130, 44, "proportional") if head.logo else ""
    style = [("ALIGN", (1, 0), (1, 0), "RIGHT"), ("LINEBELOW", (0, 0), (-1, 0), 1, _BLUE)]
    return _grid([[words, logo]], [_WIDTH - 140, 140] if head.logo else [_WIDTH, 0], style, 0, 4)


def _room_for_pictures(report: Report) -> Sequence[float]:
    """Return the height left on a first page that holds everything, and on one that ends at the signature."""
    blocks = [block for block in report.blocks if not (isinstance(block, Picture) and block.paired)]
    signed = [number + 1 for number, block in enumerate(blocks) if isinstance(block, Signature)]
    rooms = []
    for part in (blocks[:end] for end in (len(blocks), *signed) if len(blocks) < len(report.blocks)):
        if sum(len(each.on_paper or each.rows) for each in part if isinstance(each, Table)) < _ROWS_ON_A_PAGE:
            flow = (each for each in (_heading(report), *_flow(part)) if not isinstance(each, CondPageBreak))
            used = sum(each.wrap(_WIDTH, _HEIGHT)[1] + each.getSpaceBefore() + each.getSpaceAfter() for each in flow)
            rooms.append(_HEIGHT - used - 6)
    return rooms


def _flow(blocks: Sequence[Block], rooms: Sequence[float] = ()) -> Iterator[Flowable]:
    signed = False
    for are_pictures, run in groupby(blocks, lambda block: isinstance(block, Picture)):
        if are_pictures:
            yield from _pictures([block for block in run if isinstance(block, Picture)], rooms)
            continue
        for block in run:
            if isinstance(block, Note):
                yield from ([CondPageBreak(_HEIGHT / 2)] if block.lead and signed else [])
                yield from _note(block)
            elif isinstance(block, Signature):
                signed = True
                yield _signature(block)
            elif isinstance(block, Table):
                yield from _table(block)


def _note(note: Note) -> Iterator[Flowable]:
    if note.tone:
        ink, paper = map(HexColor, TONES[note.tone])
        yield _text(
            note.text, 11, BOLD, ink, backColor=paper, borderPadding=5, spaceBefore=12, spaceAfter=9, leftIndent=5,
            rightIndent=5,
        )  # fmt: skip
    else:
        yield _text(note.text, *((10, BOLD) if note.lead else (_SIZE, REGULAR)), spaceBefore=4, spaceAfter=2)


def _signature(signature: Signature) -> Flowable:
    rows: list[list[Any]] = [["", "", ""], [_text(signature.text), "", _text("Date")]]
    lines = [("LINEABOVE", (column, 1), (column, 1), 0.6, _INK) for column in (0, 2)]
    return _grid(rows, [_WIDTH - 170, 20, 150], [*lines, ("NOSPLIT", (0, 0), (-1, -1))], 0, heights=[36, None])


def _arranged(pictures: Sequence[Picture], rooms: Sequence[float]) -> tuple[int, float]:
    """Return how many pictures go across, and their height, in the first room where they can still be read."""
    if not all(each.paired for each in pictures):
        return 1, 380
    aspect = pictures[0].size[1] / pictures[0].size[0]
    for room in rooms:
        heights = {n: min(room / -(-len(pictures) // n) - _CAPTION, _USUAL_PICTURE) for n in range(1, 5)}
        sizes = {n: min(heights[n], aspect * (_WIDTH / n - 8)) for n in heights if n <= len(pictures)}
        across = max(sizes, key=lambda n: (sizes[n], n))
        if sizes[across] * max(1, 1 / aspect) >= _SMALLEST_PICTURE:
            return across, heights[across]
    return min(2, len(pictures)), _USUAL_PICTURE


def _pictures(pictures: Sequence[Picture], rooms: Sequence[float]) -> Iterator[Flowable]:
    across, height = _arranged(pictures, rooms)
    for start in range(0, len(pictures), across):
        cells: list[Any] = [
            [
                Image(BytesIO(each.content), _WIDTH / across - 8, height, "proportional"),
                _text(each.title, 7, colour=_QUIET, alignment=1, spaceBefore=2),
            ]
            for each in pictures[start : start + across]
        ]
        style = [("ALIGN", (0, 0), (-1, -1), "CENTER"), ("TOPPADDING", (0, 0), (-1, -1), 8)]
        yield _grid([cells + [""] * (across - len(cells))], [_WIDTH / across] * across, style, divisible=False)


def _table(table: Table) -> Iterator[Flowable]:
    yield Spacer(0, 6)
    if table.title:
        yield from (CondPageBreak(36), _text(table.title, 9.5, BOLD, _BLUE, spaceAfter=2))
    if table.on_paper:
        yield from (_text(line, 6.5, spaceAfter=2) for line in table.on_paper)
        return
    if kept := table.paper_columns:
        columns, *narrow = ([row[each] for each in kept] for row in (table.columns, *table.rows))
        table = replace(table, columns=list(map(str, columns)), rows=narrow)
    rows = [[cell_text(cell) for cell in row] for row in table.rows]
    if not table.columns:
        yield from _facts(rows)
        return
    widths = _widths(table.columns, rows, _WIDTH - (_BAR if table.bars else 0))
    to_right = [any(isinstance(row[n], int | float | Interval) for row in table.rows) for n in range(len(widths))]
    header: list[Any] = [
        _text(title, font=BOLD, alignment=2 if right else 0)
        for title, right in zip(table.columns, to_right, strict=True)
    ]
    cells: list[list[Any]] = [[_cell(*each) for each in zip(row, widths, to_right, strict=False)] for row in rows]
    if table.bars:
        cells = [[*row, _bar(bar) if bar else ""] for row, bar in zip(cells, table.bars, strict=True)]
        header, widths = [*header, _text("0 to 100%", colour=_QUIET)], [*widths, _BAR]
    style: list[Any] = [("BACKGROUND", (0, 0), (-1, 0), _SHADE), ("LINEBELOW", (0, 0), (-1, -1), 0.4, _RULE)]
    style += [("ALIGN", (n, 0), (n, -1), "RIGHT") for n, right in enumerate(to_right) if right]
    for start in range(0, max(len(cells), 1), _ROWS_AT_ONCE):
        part = slice(start, start + _ROWS_AT_ONCE)
        spans = [("SPAN", (0, n), (-1, n)) for n, row in enumerate(rows[part], 1) if not any(row[1:])]
        yield _grid([header, *cells[part]], widths, [*style, *spans], repeated=1)


def _facts(rows: Sequence[Sequence[str]]) -> Iterator[Flowable]:
    """Yield a list of names and values, with the short ones two to a line."""
    name = min(130, max((_width_of(row[0]) for row in rows), default=0))
    for short, run in groupby(rows, lambda row: _width_of(row[1]) <= _WIDTH / 2 - name):
        cells: list[Any] = [cell for row in run for cell in (_text(row[0], colour=_QUIET), _text(row[1]))]
        widths = [name, _WIDTH / 2 - name] * 2 if short else [name, _WIDTH - name]
        cells += [""] * (-len(cells) % len(widths))
        lines = [cells[start : start + len(widths)] for start in range(0, len(cells), len(widths))]
        yield _grid(lines, widths, [("LINEBELOW", (0, 0), (-1, -1), 0.4, _RULE)])


def _width_of(text: str, font: str = REGULAR) -> float:
    """Return the width of a cell with this text, padding included."""
    return text_width(text, font, _SIZE) + 2 * _PADDING + 1


def _widths(columns: Sequence[str], rows: Sequence[Sequence[str]], room: float) -> list[float]:
    """Return the columns' widths. Narrow ones get what they need, and wide ones share the rest."""
    wanted = [
        max([_width_of(title, BOLD), *(_width_of(row[n]) for row in rows if n < len(row))])
        for n, title in enumerate(columns)
    ]
    widths = [0.0] * len(wanted)
    for done, n in enumerate(sorted(range(len(wanted)), key=wanted.__getitem__)):
        widths[n] = min(wanted[n], (room - sum(widths)) / (len(wanted) - done))
    return [width + (room - sum(widths)) / len(widths) for width in widths]


def _cell(text: str, width: float, to_right: bool) -> str | Flowable:
    """Return a cell as plain text, which is much quicker, unless it must wrap or change its font."""
    if own_letters().issuperset(text) and _width_of(text) <= width:
        return text
    return _text(text, alignment=2 if to_right else 0)


def _bar(bar: Bar) -> Drawing:
    span, drawing = _BAR - 2 * _PADDING, Drawing(_BAR - 2 * _PADDING, 10)
    for share, colour in ((1, _SHADE), (bar.share, HexColor(bar.colour))):
        box = Rect(0, 1, span * share, 8)
        box.fillColor, box.strokeColor = colour, None
        drawing.add(box)
    low, high = span * bar.low, span * bar.high
    for line in ((low, 5, high, 5), (low, 2, low, 8), (high, 2, high, 8)) if high > low else ():
        drawing.add(Line(*line, strokeColor=_INK, strokeWidth=0.7))
    return drawing


def _grid(
    rows: Sequence[list[Any]],
    widths: Sequence[float],
    style: Sequence[Any],
    across: float = _PADDING,
    down: float = 1.5,
    *,
    heights: Sequence[float | None] | None = None,
    repeated: int = 0,
    divisible: bool = True,
) -> Grid:
    """Return a reportlab table with the paddings `across` and `down`, whose first `repeated` rows head each page."""
    everywhere = (0, 0), (-1, -1)
    across = min(across, min(widths) / 4)
    paddings = {"LEFT": across, "RIGHT": across, "TOP": down, "BOTTOM": down}
    usual: list[Any] = [("FONT", *everywhere, REGULAR, _SIZE, 1.3 * _SIZE), ("TEXTCOLOR", *everywhere, _INK)]
    usual += [
        ("VALIGN", *everywhere, "TOP"),
        *((f"{side}PADDING", *everywhere, size) for side, size in paddings.items()),
    ]
    # A row is divided only if it is taller than the room that is left, and both parts are of some height.
    return Grid(rows, widths, heights, [*usual, *style], repeatRows=repeated, splitInRow=60 if divisible else 0)
