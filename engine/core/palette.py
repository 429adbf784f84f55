"""One colour for each class, the same in the window and in reports."""

from collections.abc import Sequence

# Okabe and Ito's colours, which people with any common colour blindness can tell apart, with wine for black.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#b8a900", "#a23b72")
NO_CLASS = "#8a8a8a"


def colour_of(name: str, classes: Sequence[str]) -> str:
    return COLOURS[classes.index(name) % len(COLOURS)] if name in classes else NO_CLASS
