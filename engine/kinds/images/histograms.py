"""Grey levels, histograms and the distances between histograms."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np
from PIL import Image

from morphosort.engine.core.arrays import Array, Box

BINS = 256
JEFFREYS_FLOOR = 1e-6
"""Added to every share, so that an empty bin has a logarithm."""
_MANY_PIXELS = 2**14


def grey_levels(image: Array, low: float, high: float) -> Array:
    """Return each pixel's bin, 0 to 255. The bins split [low, high) evenly; values outside go to the ends."""
    if image.dtype == np.uint8 and (low, high) == (0, BINS):
        return image
    if image.dtype in (np.uint8, np.uint16) and image.size > 2**16:
        lookup = grey_levels(np.arange(2**16, dtype=float), low, high)
        return np.take(lookup, image)
    levels: Array = np.clip((image.astype(float) - low) * (BINS / (high - low)), 0, BINS - 1).astype(np.uint8)
    return levels


def histogram(levels: Array) -> Array:
    """Return 256 shares that sum to 1."""
    return counts_of(levels) / levels.size


def nested_histograms(levels: Array, boxes: Sequence[Box]) -> Array:
    """Return a histogram for each box, in one pass over the last. Each box must hold the one before."""
    outer = boxes[-1]
    first_bins, within, areas = _rings(tuple((top - outer.top, left - outer.left, *size) for top, left, *size in boxes))
    counts = np.bincount((first_bins + outer.cut(levels)).ravel(), minlength=len(boxes) * BINS)
    shares: Array = within @ counts.reshape(-1, BINS) / areas
    return shares


@lru_cache(maxsize=8)
def _rings(boxes: tuple[tuple[int, ...], ...]) -> tuple[Array, Array, Array]:
    """Return each pixel's first bin, by its smallest box; which rings lie within each box; and the boxes' areas."""
    first_bins = np.empty(boxes[-1][2:], dtype=np.min_scalar_type(len(boxes) * BINS))
    for number in reversed(range(len(boxes))):
        Box(*boxes[number]).cut(first_bins)[:] = number * BINS
    return first_bins, np.tri(len(boxes)), np.array([[float(height * width)] for _, _, height, width in boxes])


class HistogramIndex:
    """An integral histogram over tiles, so that the histogram of any box takes time only for its rim."""

    TILE = 64

    def __init__(self, levels: Array) -> None:
        self.levels, tile = levels, self.TILE
        rows, columns = (side // tile for side in levels.shape)
        first_bins = np.arange(columns * tile) // tile * BINS
        self._totals = np.zeros((rows + 1, columns + 1, BINS), dtype=np.int32)
        for row in range(rows):
            bins = levels[row * tile : (row + 1) * tile, : columns * tile] + first_bins
            counts = np.bincount(bins.ravel(), minlength=columns * BINS).reshape(columns, BINS)
            self._totals[row + 1, 1:] = self._totals[row, 1:] + counts.cumsum(axis=0)

    def histogram(self, box: Box) -> Array:
        tile, totals = self.TILE, self._totals
        # The whole tiles inside the box: its start is rounded up, and its end down.
        top, left, bottom, right = -(-box.top // tile), -(-box.left // tile), box.bottom // tile, box.right // tile
        if top >= bottom or left >= right:
            return histogram(box.cut(self.levels))
        inner = Box(top * tile, left * tile, (bottom - top) * tile, (right - left) * tile)
        counts = totals[bottom, right] - totals[top, right] - totals[bottom, left] + totals[top, left]
        shares: Array = (counts + counts_of(_ring(self.levels, box, inner))) / (box.height * box.width)
        return shares


def _ring(levels: Array, outer: Box, inner: Box) -> Array:
    """Return the pixels of `outer` that are not in `inner`."""
    strips = (
        levels[outer.top : inner.top, outer.left : outer.right],
        levels[inner.bottom : outer.bottom, outer.left : outer.right],
        levels[inner.top : inner.bottom, outer.left : inner.left],
        levels[inner.top : inner.bottom, inner.right : outer.right],
    )
    return np.concatenate(strips, axis=None)


def counts_of(levels: Array) -> Array:
    """Count each grey level. Pillow counts bytes in place, where NumPy would first widen each to eight."""
    if levels.dtype != np.uint8 or levels.size < _MANY_PIXELS:
        return np.bincount(levels.ravel(), minlength=BINS)
    return np.array(Image.frombuffer("L", (levels.size, 1), levels.ravel()).histogram())


def mean_and_mode(histograms: Array) -> Array:
    """Return (..., 2): the mean grey level and the most frequent one."""
    return np.stack([histograms @ np.arange(BINS), histograms.argmax(axis=-1)], axis=-1)


def _chi2(p: Array, q: Array) -> Array:
    total = p + q
    result: Array = ((p - q) ** 2 / np.where(total > 0, total, 1)).sum(axis=-1)
    return result


def _jeffreys(p: Array, q: Array) -> Array:
    p, q = ((each + JEFFREYS_FLOOR) / (1 + BINS * JEFFREYS_FLOOR) for each in (p, q))
    result: Array = ((p - q) * (np.log(p) - np.log(q))).sum(axis=-1)
    return result


DISTANCES: dict[str, Callable[[Array, Array], Array]] = {
    "l1": lambda p, q: np.abs(p - q).sum(axis=-1),
    "l2": lambda p, q: np.linalg.norm(p - q, axis=-1),
    "linf": lambda p, q: np.abs(p - q).max(axis=-1),
    "chi2": _chi2,
    "jeffreys": _jeffreys,
}
"""Each works along the last axis and broadcasts over the others."""
