"""A picture of its own for each specimen on a tray."""

import math
from collections.abc import Iterator

import numpy as np
from scipy import ndimage

from morphosort.engine.core.arrays import Array
from morphosort.engine.segment.layout import Layout, Place, places

SIDE_PER_EXTENT = 1.25
MARGIN_PER_SIDE = 0.025
"""How far beyond its outline a neighbour is painted out, to take its faint fringe with it."""


def cut_out(image: Array, layout: Layout) -> Iterator[tuple[Place, Array]]:
    """Squares at full resolution, in which other objects and whatever lies off the picture are background."""
    found = places(layout)
    extents = [max(place.box.height, place.box.width) for place in found]
    usual = np.median(extents) if extents else 0
    for place, extent in zip(found, extents, strict=True):
        yield place, _square(image, layout, place, math.ceil(SIDE_PER_EXTENT * max(extent, usual)))


def _square(image: Array, layout: Layout, place: Place, side: int) -> Array:
    wanted = [np.arange(side) + middle - side // 2 for middle in place.box.centre]
    rows, columns = (np.clip(pixels, 0, n - 1) for pixels, n in zip(wanted, image.shape, strict=True))
    on_picture = np.outer(rows == wanted[0], columns == wanted[1])
    square: Array = image[np.ix_(rows, columns)]

    # The masks are made on the map, which is small, and from far enough out to see a neighbour's margin.
    margin = math.ceil(MARGIN_PER_SIDE * side / layout.cell.min())
    down, across = ((rows + 0.5) / layout.cell[0]).astype(int), ((columns + 0.5) / layout.cell[1]).astype(int)
    top, left = max(down[0] - margin, 0), max(across[0] - margin, 0)
    labels = layout.labels[top : down[-1] + margin + 1, left : across[-1] + margin + 1]
    enlarge = np.ix_(down - top, across - left)
    own = labels == place.number
    foreign = ndimage.maximum_filter((labels > 0) & ~own, 2 * margin + 1) & ~own
    # A cell of a grid has no free pixels around it, so the specimen's own outline counts too.
    bare = (labels == 0) | (own & ~ndimage.binary_erosion(own))

    background = np.quantile(square[bare[enlarge] & on_picture], 0.5, method="lower")
    # A dish's rim, or a seed that has no outline, stands out from the background as the specimen does.
    inside, contrast = own[enlarge], np.abs(square.astype(np.float32) - background)
    away = ~ndimage.maximum_filter(own, 2 * margin + 1)[enlarge]
    stray = ndimage.uniform_filter(contrast, 3) > np.quantile(contrast[inside], 0.9) / 2
    stray = ndimage.maximum_filter(stray & away, 2 * math.ceil(MARGIN_PER_SIDE * side) + 1) & away

    square[foreign[enlarge] | stray | ~on_picture] = background
    return square
