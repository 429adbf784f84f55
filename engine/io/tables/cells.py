"""Keeps users' text from being taken for a formula when a spreadsheet opens a CSV file."""

import re

# Text that already looks guarded is guarded again, so that `unguarded` is an exact inverse.
_FORMULA = re.compile(r"'*[=+\-@]")


def as_text(cell: str) -> str:
    """'=1+1' gains a leading apostrophe. For text only: a negative number needs no guard."""
    return "'" + cell if _FORMULA.match(cell) else cell


def unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
