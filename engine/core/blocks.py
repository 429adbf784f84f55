"""What a report is made of, whatever file it becomes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias


class Share(float):
    """A number from 0 to 1 that is shown as a percentage."""


Cell: TypeAlias = str | int | float | None


def cell_text(cell: Cell) -> str:
    if cell is None or cell != cell:
        return ""
    if isinstance(cell, Share):
        return f"{cell:.1%}"
    if isinstance(cell, float) and 9999.5 <= abs(cell) < 1e12:
        return f"{cell:,.0f}"
    return f"{cell:.4g}" if isinstance(cell, float) else str(cell)


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[str]
    """Empty for a list of facts, each a name and a value."""
    rows: Sequence[Sequence[Cell]]
    own_sheet: bool = False
    new_page: bool = False


@dataclass(frozen=True)
class Note:
    text: str
    lead: bool = False
    """The sentence to read first."""


@dataclass(frozen=True)
class Picture:
    title: str
    png: bytes
    size: tuple[int, int]


Block: TypeAlias = Table | Note | Picture


@dataclass(frozen=True)
class Report:
    title: str
    blocks: Sequence[Block]
    footer: str = ""
