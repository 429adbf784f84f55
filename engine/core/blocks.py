"""The blocks of a report (tables, notes and pictures), whatever file it becomes, and the colours of classes."""

from collections.abc import Sequence
from colorsys import hls_to_rgb
from dataclasses import dataclass
from typing import Literal, TypeAlias

# Okabe and Ito's colours, which people with any common colour blindness can tell apart, with wine for black.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#b8a900", "#a23b72")
# No more than eight can be told apart by everyone, so from here on the symbol has to help.
_MORE = ("#6a4fd0", "#8c5a2b", "#7ccf5a", "#ee4466", "#1fd0c4", "#4d6b1f", "#b9a2ff", "#ffa98f")
NO_CLASS = "#8a8a8a"
INK, RULE = "#1d2329", "#d8dee3"
"""The colours of a report's text, and of its faint lines."""
_GOLDEN_TURN = 0.381966
"""The golden angle as a share of a turn. Its multiples keep any number of hues apart."""


def nth_colour(position: int) -> str:
    """Return the colour of the class at this position. No colour repeats."""
    if position < len(named := COLOURS + _MORE):
        return named[position]
    shares = hls_to_rgb(position * _GOLDEN_TURN % 1, (0.38, 0.52, 0.66)[position % 3], 0.62)
    return "#" + bytes(round(255 * share) for share in shares).hex()


def colour_of(name: str, classes: Sequence[str]) -> str:
    return nth_colour(classes.index(name)) if name in classes else NO_CLASS


class Share(float):
    """A number from 0 to 1 that is shown as a percentage."""


class Interval(str):
    """A cell that gives a confidence interval, or says why there is none. It is aligned as a figure is."""

    @classmethod
    def of(cls, low: float, high: float) -> "Interval":
        return cls(f"{low:.0%} to {high:.0%}")


Cell: TypeAlias = str | int | float | None
Tone: TypeAlias = Literal["", "good", "bad", "doubt"]


def cell_text(cell: Cell) -> str:
    if cell is None or cell != cell:
        return ""
    if isinstance(cell, Share):
        return f"{cell:.1%}"
    if isinstance(cell, float) and 9999.5 <= abs(cell) < 1e12:
        return f"{cell:,.0f}"
    return f"{cell:.4g}" if isinstance(cell, float) else str(cell)


def shown_time(time: str) -> str:
    """Return an ISO 8601 time as its date, hour and minute."""
    return time[:16].replace("T", " ")


@dataclass(frozen=True)
class Bar:
    """A share and its interval, from 0 to 1."""

    colour: str
    share: float
    low: float
    high: float


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[str]
    """Empty for a list of facts, each a name and a value."""
    rows: Sequence[Sequence[Cell]]
    own_sheet: bool = False
    bars: Sequence[Bar | None] = ()
    """A bar to draw beside each row."""
    on_paper: Sequence[str] = ()
    """Lines that say the same in less room, for a PDF."""
    paper_columns: Sequence[int] = ()
    """The columns that a PDF has room for, if not all."""
    carried_columns: Sequence[int] = ()
    """The columns copied from the user's sheets and files. They may be confidential, and no report shows them."""
    is_main: bool = False
    """Whether it is the table to export, of those that a result has."""


@dataclass(frozen=True)
class Note:
    text: str
    lead: bool = False
    """The sentence to read first."""
    tone: Tone = ""
    """Makes it a verdict, in a coloured band."""


@dataclass(frozen=True)
class Picture:
    title: str
    content: bytes
    """PNG or JPEG."""
    size: tuple[int, int]
    paired: bool = False
    """On paper, it is small and may stand beside the next."""


@dataclass(frozen=True)
class Signature:
    text: str


@dataclass(frozen=True)
class Letterhead:
    lab: str = ""
    logo: bytes = b""
    """PNG."""


Block: TypeAlias = Table | Note | Picture | Signature


@dataclass(frozen=True)
class Report:
    title: str
    blocks: Sequence[Block]
    footer: str = ""
    letterhead: Letterhead = Letterhead()
