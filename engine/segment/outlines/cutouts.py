"""A picture or volume of its own for each specimen on a tray or in a scan."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np
from scipy import ndimage

from morphosort.engine.core.arrays import Array
from morphosort.engine.segment.blobs import blobs_of
from morphosort.engine.segment.contrast import smoothed
from morphosort.engine.segment.layout import Layout, Place, cell_centres, places
from morphosort.engine.segment.outlines.masks import bounds_of, lone_outline, refine_outline, refine_solid

SIDE_PER_EXTENT = 1.25
MARGIN_PER_SIDE = 0.025
"""How far beyond its outline a neighbour is painted out, to take its faint fringe with it."""
_LEAST_BACKDROP = 0.02
"""The share of a cut-out that must show the backdrop. With less, it takes the whole tray's."""


@dataclass(frozen=True, eq=False)
class Cutout:
    values: Array
    mask: Array
    colour: Array | None
    solid: float | None


class Cutter:
    """Cuts squares or cubes at full resolution, in which other objects and what lies off the picture are background."""

    def __init__(
        self, values: Array, layout: Layout, colour: Array | None = None, spacing: Sequence[float] | None = None
    ) -> None:
        self._values, self._layout, self._colour = values, layout, colour
        self._pixel = np.divide(spacing, min(spacing)) if spacing else np.ones(values.ndim)
        self.places = places(layout)
        self._usual = float(np.median([self._extent(place) for place in self.places] or [0]))

    @cached_property
    def solid(self) -> float | None:
        """How far the well filled specimens of a grey tray stand out from the background beside them."""
        if self._colour is not None or self._values.ndim != 2:
            return None
        cells = self._values[np.ix_(*(centres.astype(int) for centres in cell_centres(self._layout)))]
        heights = []
        for blob in blobs_of(self._layout.labels):
            near, bare = cells[blob.window].astype(float), self._layout.labels[blob.window] == 0
            if bare.any():
                heights.append(max(np.quantile(near[blob.mask], (0.1, 0.9)) - np.median(near[bare]), key=abs))
        return float(sorted(heights, key=abs)[len(heights) * 3 // 4]) if heights else None

    def _extent(self, place: Place) -> float:
        return float(max([span.stop - span.start for span in place.window] * self._pixel))

    def shape_of(self, place: Place) -> list[int]:
        return [math.ceil(SIDE_PER_EXTENT * max(self._extent(place), self._usual) / size) for size in self._pixel]

    def cut(self, place: Place) -> Cutout:
        """Return one specimen's cut-out. Its mask moves to the picture's edges, unless the layout is `exact`."""
        layout, sides = self._layout, self.shape_of(place)
        wanted = [np.arange(side) + start for side, start in zip(sides, corner_of(place, sides), strict=True)]
        pixels = [np.clip(each, 0, n - 1) for each, n in zip(wanted, layout.shape, strict=True)]
        on_picture = reduce(np.logical_and.outer, map(np.equal, pixels, wanted))
        values = self._values[np.ix_(*pixels)]
        colour = None if self._colour is None else self._colour[np.ix_(*pixels)]

        # The masks are made on the map, which is small, and from far enough out to see a neighbour's margin.
        margins = np.ceil(MARGIN_PER_SIDE * np.array(sides) / layout.cell).astype(int)
        cells = [((each + 0.5) / size).astype(int) for each, size in zip(pixels, layout.cell, strict=True)]
        window = [slice(max(each[0] - n, 0), each[-1] + n + 1) for each, n in zip(cells, margins, strict=True)]
        labels = layout.labels[tuple(window)]
        enlarge = np.ix_(*(each - span.start for each, span in zip(cells, window, strict=True)))
        own = labels == place.number
        others = (labels > 0) & ~own
        inside = own[enlarge] & on_picture
        is_box = not layout.exact and inside[bounds_of(inside)].all()
        if layout.exact:
            mask = self._without_steps(inside) & on_picture
        elif is_box:
            mask = _outline_in_box(values if colour is None else colour, inside)
        else:
            mask = self._outline(values if colour is None else colour, inside, others[enlarge] | ~on_picture)
        # The gaps in a heap show the specimens' rims, and not the backdrop.
        bare = ~ndimage.maximum_filter(labels > 0, 2 * margins + 1)[enlarge] & on_picture
        is_crowded = bare.mean() < _LEAST_BACKDROP
        is_enclosed = is_crowded and not (is_box or layout.labels.all())
        if is_box or is_crowded:  # A cell of a grid has no free pixels around it, so its own border counts too.
            bare = ((labels == 0) | (own & ~ndimage.binary_erosion(own)))[enlarge] & on_picture

        # A dish's rim, or a seed that has no outline, stands out from the background as the specimen does.
        seen = values[..., None] if colour is None else colour
        contrast = np.linalg.norm(seen.astype(np.float32) - _median(seen[bare]), axis=-1)
        away = ~ndimage.maximum_filter(own, 2 * margins + 1)[enlarge]
        stray = ndimage.uniform_filter(contrast, 3) > np.quantile(contrast[inside], 0.9) / 2
        fringe = [2 * math.ceil(MARGIN_PER_SIDE * side) + 1 for side in sides]
        stray = ndimage.maximum_filter(stray & away, fringe) & away

        foreign = (ndimage.maximum_filter(others, 2 * margins + 1) & ~own)[enlarge]
        painted = foreign | stray | ~on_picture
        for each in (values,) if colour is None else (values, colour):
            each[painted] = self._backdrop(each.ndim > own.ndim) if is_enclosed else _median(each[bare])
        return Cutout(values, mask & ~painted, colour, self.solid)

    def _backdrop(self, in_colour: bool) -> Array:
        """Return the usual background of the whole tray, for a specimen that others enclose."""
        picture = self._colour if in_colour and self._colour is not None else self._values
        cells = picture[np.ix_(*(centres.astype(int) for centres in cell_centres(self._layout)))]
        return _median(cells[self._layout.labels == 0])

    def _without_steps(self, inside: Array) -> Array:
        """Return the mask without the staircase of a coarse map."""
        if self._layout.cell.max() <= 1:
            return inside
        mask: Array = smoothed(inside, (0.6 * self._layout.cell).tolist()) > 0.5
        return mask if mask.any() else inside

    def _outline(self, seen: Array, inside: Array, others: Array) -> Array:
        cell = float(self._layout.cell.max())
        if inside.ndim == 3:
            return refine_solid(seen, inside, cell, others, self._pixel)
        return refine_outline(seen, inside, cell, others)


def _outline_in_box(seen: Array, box: Array) -> Array:
    """Return the outline of a specimen that a rectangle was drawn around."""
    mask, window = box.copy(), bounds_of(box)
    if lone := lone_outline(seen[window], box.ndim):
        mask[window] = lone.mask
    return mask


def corner_of(place: Place, shape: Sequence[int]) -> list[int]:
    """Return the index, in its tray, of the first pixel of a cut-out of this shape."""
    return [(span.start + span.stop) // 2 - side // 2 for span, side in zip(place.window, shape, strict=True)]


def _median(values: Array) -> Array:
    return np.asarray(np.quantile(values, 0.5, axis=0, method="lower"))
