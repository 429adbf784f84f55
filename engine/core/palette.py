"""One colour for each class, the same in the window and in reports."""

from collections.abc import Sequence
from colorsys import hls_to_rgb

# Okabe and Ito's colours, which people with any common colour blindness can tell apart, with wine for black.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#b8a900", "#a23b72")
# No more than eight can be told apart by everyone, so from here on the symbol has to help.
_MORE = ("#6a4fd0", "#8c5a2b", "#7ccf5a", "#ee4466", "#1fd0c4", "#4d6b1f", "#b9a2ff", "#ffa98f")
NO_CLASS = "#8a8a8a"
_GOLDEN_TURN = 0.381966


def nth_colour(position: int) -> str:
    """They never repeat."""
    if position < len(named := COLOURS + _MORE):
        return named[position]
    shares = hls_to_rgb(position * _GOLDEN_TURN % 1, (0.38, 0.52, 0.66)[position % 3], 0.62)
    return "#" + bytes(round(255 * share) for share in shares).hex()


def colour_of(name: str, classes: Sequence[str]) -> str:
    return nth_colour(classes.index(name)) if name in classes else NO_CLASS
