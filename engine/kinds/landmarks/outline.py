"""Which landmarks to join while the user has not drawn an outline."""

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.project.types import Links

_MOST_UNTANGLED = 100


def likely_links(shape: Array) -> Links:
    """For a (k,) complex shape: the landmarks in order, with stretches reversed while that shortens the loop."""
    order = np.arange(len(shape))
    for _ in range(4 * len(shape) if len(shape) <= _MOST_UNTANGLED else 0):
        here, following = shape[order], shape[np.roll(order, -1)]
        lengths = np.abs(following - here)
        savings = lengths + lengths[:, None] - np.abs(here - here[:, None]) - np.abs(following - following[:, None])
        first, second = np.unravel_index(np.triu(savings, 1).argmax(), savings.shape)
        if first >= second or savings[first, second] <= 1e-9:
            break
        order[first + 1 : second + 1] = order[first + 1 : second + 1][::-1].copy()
    return tuple(zip(order.tolist(), np.roll(order, -1).tolist(), strict=True))


def toggled(links: Links, first: int, second: int) -> Links:
    """With this link added, or taken away if it was there."""
    others = tuple(link for link in links if {*link} != {first, second})
    return others if len(others) < len(links) or first == second else (*links, (first, second))
