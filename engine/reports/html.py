"""A report as one self-contained page, in the part of HTML that Qt can also print."""

from base64 import b64encode
from html import escape
from importlib.resources import files

from morphosort.engine.core.blocks import Block, Cell, Note, Picture, Report, Table, cell_text

PAGE_WIDTH = 600
_TALLEST_FIGURE = 520


def as_html(report: Report) -> str:
    style = files("morphosort.resources").joinpath("report.css").read_text(encoding="utf-8")
    body = "\n".join(map(_block, report.blocks))
    return (
        f'<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8"><title>{escape(report.title)}</title>'
        f"<style>{style}</style></head>\n<body><h1>{escape(report.title)}</h1>\n{body}\n"
        f'<p class="footer">{escape(report.footer)}</p></body></html>\n'
    )


def _block(block: Block) -> str:
    if isinstance(block, Note):
        return f'<p class="{"lead" if block.lead else "note"}">{escape(block.text)}</p>'
    if isinstance(block, Picture):
        scale = min(PAGE_WIDTH / block.size[0], _TALLEST_FIGURE / block.size[1])
        # One paragraph, so that a page cannot end between a figure and its title.
        return (
            f'<p class="figure"><img alt="{escape(block.title)}" width="{block.size[0] * scale:.0f}" '
            f'height="{block.size[1] * scale:.0f}" src="data:image/png;base64,{b64encode(block.png).decode()}">'
            f"<br>{escape(block.title)}</p>"
        )
    return _table(block)


def _table(table: Table) -> str:
    numeric = [any(isinstance(cell, int | float) for cell in column) for column in zip(*table.rows, strict=True)]

    def cell(tag: str, content: Cell, column: int) -> str:
        if not table.columns:
            return (
                f'<td class="name" width="30%">{escape(str(content))}</td>'
                if column == 0
                else f"<td>{escape(cell_text(content))}</td>"
            )
        return (
            f'<{tag} align="{"right" if numeric and numeric[column] else "left"}">{escape(cell_text(content))}</{tag}>'
        )

    head = "".join(cell("th", title, column) for column, title in enumerate(table.columns))
    rows = "\n".join(f"<tr>{''.join(cell('td', each, n) for n, each in enumerate(row))}</tr>" for row in table.rows)
    return (
        (f'<h3 class="{"page" if table.new_page else ""}">{escape(table.title)}</h3>' if table.title else "")
        + '<table width="100%" cellspacing="0" cellpadding="0">'
        + (f"<thead><tr>{head}</tr></thead>" if head else "")
        + f"{rows}</table>"
    )
