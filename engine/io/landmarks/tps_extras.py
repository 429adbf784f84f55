"""What a TPS record holds besides landmarks, such as curves and comments. No method uses it; exports give it back.

Each section is the text of a KEY=value line with the lines below it.
"""

import math
from collections.abc import Iterator, Sequence

from morphosort.engine.core.problems import MorphosortError
from morphosort.engine.io.landmarks.coordinates import split_coordinates
from morphosort.engine.io.tables.text import number

CURVE_KEYS = frozenset({"CURVES", "OUTLINES", "POINTS", "CHAIN", "RADII", "RADIIXY"})


def key_of(section: str) -> str:
    return section.partition("=")[0]


def _are_numbers(cells: Sequence[str]) -> bool:
    return all(math.isfinite(number(cell)) for cell in cells)


def plain_row(row: str) -> str:
    """Rewrite a row of coordinates with decimal points, as the landmarks beside them are exported."""
    cells = split_coordinates(row)
    return " ".join(cell.replace(",", ".") for cell in cells) if _are_numbers(cells) else row


def reflected(sections: Sequence[str], across: float) -> Iterator[str]:
    """Yield the sections with `across` − x in place of each x."""
    for section in sections:
        heading, *rows = section.split("\n")
        if key_of(section) in CURVE_KEYS:
            rows = [_reflected_row(key_of(section), row, across) for row in rows]
        yield "\n".join([heading, *rows])


def _reflected_row(key: str, row: str, across: float) -> str:
    """Return a line of curve points with each x replaced by `across` − x. Missing points stay so."""
    cells = row.split()
    size = 3 if len(cells) == 3 else 2
    if key != "POINTS" or len(cells) % size or not _are_numbers(cells):
        raise MorphosortError(f"its {key}= lines are not plain points, so they cannot turn over with it")
    points = ([number(cell) for cell in cells[at : at + size]] for at in range(0, len(cells), size))
    missing = [-1] * size
    return " ".join(repr(v) for p in points for v in (missing if p == missing else [across - p[0], *p[1:]]))
