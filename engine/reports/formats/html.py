"""A report as one self-contained page."""

from base64 import b64encode
from html import escape
from importlib.resources import files

from morphosort.engine.core.blocks import Bar, Block, Cell, Note, Picture, Report, Signature, Table, cell_text
from morphosort.engine.reports.formats.direction import is_right_to_left, with_names_apart

PAGE_WIDTH = 600
_TALLEST_FIGURE = 520
TONES = {"good": ("#14532d", "#dcf3e3"), "bad": ("#7f1d1d", "#fbe0de"), "doubt": ("#5f4300", "#fdf0c9")}
"""The ink and paper of a verdict."""


def as_html(report: Report) -> str:
    style = files("morphosort.resources").joinpath("report.css").read_text(encoding="utf-8")
    head, body = report.letterhead, "\n".join(map(_block, report.blocks))
    logo = f'<img class="logo" alt="" src="{_source(head.logo)}">' if head.logo else ""
    lab = f'<p class="lab">{_text(head.lab)}</p>' if head.lab else ""
    return (
        f'<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8"><title>{escape(report.title)}</title>'
        f"<style>{style}</style></head>\n<body>{logo}{lab}<h1>{_text(report.title)}</h1>\n{body}\n"
        f'<p class="footer">{_text(report.footer)}</p></body></html>\n'
    )


def _text(text: str) -> str:
    """Escape text and mark its direction, which a browser would take to be that of the page."""
    lines = (
        f'<span dir="rtl">{escape(line)}</span>' if is_right_to_left(line) else escape(with_names_apart(line))
        for line in text.split("\n")
    )
    return "\n".join(lines)


def _source(picture: bytes) -> str:
    form = "png" if picture.startswith(b"\x89PNG") else "jpeg"
    return f"data:image/{form};base64,{b64encode(picture).decode()}"


def _block(block: Block) -> str:
    if isinstance(block, Note) and block.tone:
        ink, paper = TONES[block.tone]
        return f'<p class="verdict" style="color: {ink}; background: {paper}">{_text(block.text)}</p>'
    if isinstance(block, Note):
        return f'<p class="{"lead" if block.lead else "note"}">{_text(block.text)}</p>'
    if isinstance(block, Signature):
        return f'<p class="signature">{_text(block.text)}</p>'
    if isinstance(block, Picture):
        scale = min(PAGE_WIDTH / block.size[0], _TALLEST_FIGURE / block.size[1])
        return (
            f'<p class="figure"><img alt="{escape(block.title)}" width="{block.size[0] * scale:.0f}" '
            f'height="{block.size[1] * scale:.0f}" src="{_source(block.content)}"><br>{_text(block.title)}</p>'
        )
    return _table(block)


def _bar(bar: Bar) -> str:
    return (
        f'<td class="bar"><div><b style="width: {bar.share:.1%}; background: {bar.colour}"></b>'
        f'<i style="left: {bar.low:.1%}; width: {bar.high - bar.low:.1%}"></i></div></td>'
    )


def _table(table: Table) -> str:
    numeric = [any(isinstance(cell, int | float) for cell in column) for column in zip(*table.rows, strict=True)]

    def cell(tag: str, content: Cell, column: int) -> str:
        text = _text(cell_text(content))
        if not table.columns:
            return f"<td>{text}</td>" if column else f'<td class="name" width="30%">{text}</td>'
        return f'<{tag} align="{"right" if numeric and numeric[column] else "left"}">{text}</{tag}>'

    head = "".join(cell("th", title, column) for column, title in enumerate(table.columns))
    head += "<th></th>" if table.bars else ""
    bars = [_bar(bar) if bar else "<td></td>" for bar in table.bars] or [""] * len(table.rows)
    rows = "\n".join(
        f"<tr>{''.join(cell('td', each, n) for n, each in enumerate(row))}{bar}</tr>"
        for row, bar in zip(table.rows, bars, strict=True)
    )
    return (
        (f"<h3>{_text(table.title)}</h3>" if table.title else "")
        + '<table width="100%" cellspacing="0" cellpadding="0">'
        + (f"<thead><tr>{head}</tr></thead>" if head else "")
        + f"{rows}</table>"
    )
