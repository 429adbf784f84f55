"""Connected patches of a tray's mask: their measurements, and which of their holes to fill."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

from morphosort.engine.core.arrays import Array

UNIT_BALL = {2: np.pi, 3: 4 * np.pi / 3}


@dataclass(frozen=True, eq=False)
class Blob:
    window: tuple[slice, ...]
    mask: Array
    """Its pixels within `window`."""

    @cached_property
    def area(self) -> int:
        return int(self.mask.sum())

    @cached_property
    def radius(self) -> float:
        """Of the largest disc that fits inside."""
        return float(depth_in(np.pad(self.mask, 1)).max())

    @cached_property
    def half_axes(self) -> Array:
        """From short to long, of the ellipse or ellipsoid with the same second moments."""
        moments = np.cov(np.nonzero(self.mask), bias=True) + np.eye(self.mask.ndim) / 12
        axes: Array = np.sqrt((self.mask.ndim + 2) * np.linalg.eigvalsh(moments))
        return axes

    @property
    def ovalness(self) -> float:
        """1 for any ellipse, about 0.9 for a kidney, 0.83 for a triangle and far less for an arc."""
        return float(self.area / (UNIT_BALL[self.mask.ndim] * self.half_axes.prod()))

    @property
    def elongation(self) -> float:
        return float(self.half_axes[-1] / self.half_axes[0])

    def parts(self, labels: Array) -> list["Blob"]:
        """The blobs of a map that covers this one's window."""
        return list(blobs_of(labels, [span.start for span in self.window]))

    def joined(self, other: "Blob") -> "Blob":
        window = tuple(
            slice(min(a.start, b.start), max(a.stop, b.stop)) for a, b in zip(self.window, other.window, strict=True)
        )
        mask = np.zeros([span.stop - span.start for span in window], bool)
        for part in (self, other):
            mask[_moved(part.window, [-span.start for span in window])] |= part.mask
        return Blob(window, mask)

    def sides_reached(self, shape: tuple[int, ...]) -> int:
        return sum((span.start == 0) + (span.stop == n) for span, n in zip(self.window, shape, strict=True))


@dataclass(frozen=True)
class Size:
    """Of the usual specimen on a tray, in cells of the map."""

    area: float
    radius: float
    elongation: float
    ovalness: float


def _moved(window: tuple[slice, ...], steps: Sequence[int]) -> tuple[slice, ...]:
    return tuple(slice(span.start + n, span.stop + n) for span, n in zip(window, steps, strict=True))


def blobs_of(labels: Array, corner: Sequence[int] = ()) -> Iterator[Blob]:
    for number, window in enumerate(ndimage.find_objects(labels), 1):
        if window is not None:
            yield Blob(_moved(window, corner) if corner else window, labels[window] == number)


def labels_of(blobs: Sequence[Blob], shape: tuple[int, ...]) -> Array:
    labels = np.zeros(shape, np.int32)
    for number, blob in enumerate(blobs, 1):
        labels[blob.window][blob.mask] = number
    return labels


def patches_of(mask: Array, least_area: float = 0) -> Iterator[Blob]:
    labels, _ = ndimage.label(mask)
    labels[(np.bincount(labels.ravel()) < least_area)[labels]] = 0
    return blobs_of(labels)


def usual_size(blobs: Sequence[Blob], weights: Sequence[float]) -> Size:
    measures = [(blob.area, blob.radius, blob.elongation, blob.ovalness) for blob in blobs]
    return Size(*np.quantile(measures, 0.5, axis=0, weights=weights, method="inverted_cdf").tolist())


def depth_in(mask: Array) -> Array:
    """Each pixel's distance from the background."""
    return np.asarray(ndimage.distance_transform_edt(mask))


def outline_of(mask: Array) -> Array:
    edge: Array = mask & ~ndimage.binary_erosion(mask)
    return edge


def opened(mask: Array, radius: float) -> Array:
    """The part of the mask that discs of this radius can cover."""
    core = depth_in(mask) > radius
    return mask & (depth_in(~core) <= radius + 0.5) if core.any() else core


def filled(mask: Array) -> Array:
    """With every hole filled; many times quicker than `binary_fill_holes` on large masks."""
    outside, _ = ndimage.label(np.pad(~mask, 1, constant_values=True))
    whole: Array = outside[(slice(1, -1),) * mask.ndim] != outside.flat[0]
    return whole


def with_hollows_filled(mask: Array, size: Size | None = None) -> Array:
    """Fill the insides of empty seeds, but neither a dish nor the gaps between seeds that touch.

    A hollow is oval, or lies in a lone oval patch, or has thin walls. A gap has cusps and thick neighbours.
    """
    largest = 4 * size.area if size else mask.size / 20
    result = mask.copy()
    for patch in patches_of(mask, 20):
        whole = Blob(patch.window, filled(patch.mask))
        if whole.area < largest and whole.ovalness > 0.97:
            result[patch.window] |= whole.mask
    for hole in patches_of(filled(result) & ~result):
        if hole.area < 3 or (hole.area < largest and hole.ovalness > 0.94):
            result[hole.window] |= hole.mask
    holes = filled(result) & ~result
    if size and holes.any():
        beside_body = ndimage.maximum_filter(opened(result, 0.45 * size.radius), 5)
        for hole in patches_of(holes):
            shore = hole.mask & ~ndimage.binary_erosion(hole.mask)
            if hole.area < largest / 2 and beside_body[hole.window][shore].mean() < 0.5:
                result[hole.window] |= hole.mask
    return result
