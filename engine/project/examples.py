"""The objects that a person clicked to show the finder what to look for. A project and its model keep them."""

from dataclasses import dataclass
from typing import Literal

from morphosort.engine.core.codes import Code

Doubt = Literal[Code.DOUBTFUL_TRAY, Code.NO_OUTLINING_NETWORK, Code.NO_DISC]
"""Why a tray's count or scale may be wrong."""


@dataclass(frozen=True)
class Look:
    """A descriptor of one object in a picture."""

    embedding: tuple[float, ...]
    """The mean of the outlining network's tokens over it, of length 1."""
    colour: tuple[float, ...]
    """Lightness and two colour differences."""
    size: float
    """The square root of its area, divided by the picture's longer side."""
    elongation: float

    def __post_init__(self) -> None:
        """Refuse impossible values, which a damaged file may hold."""
        finite = all(abs(number) < 1e6 for number in (*self.embedding, *self.colour, self.size, self.elongation))
        if not (finite and (len(self.embedding), len(self.colour)) == (256, 3) and min(self.size, self.elongation) > 0):
            raise ValueError("is not the look of an object")


@dataclass(frozen=True)
class Disc:
    """A coin or disc that lies in each picture, and gives its scale."""

    look: Look
    diameter: float
    """In millimetres."""

    def __post_init__(self) -> None:
        if not 0 < self.diameter < 1e6:
            raise ValueError("has no diameter")


@dataclass(frozen=True)
class Examples:
    """The clicked objects that are specimens, those that are not, and the one that gives the scale."""

    wanted: tuple[Look, ...] = ()
    unwanted: tuple[Look, ...] = ()
    disc: Disc | None = None

    def __bool__(self) -> bool:
        return bool(self.wanted or self.unwanted or self.disc)


NO_EXAMPLES = Examples()
