"""Connected components of a mask in 2D or 3D: their measurements, contacts and holes."""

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
        """The radius of the largest disc that fits inside."""
        return float(distance_map(np.pad(self.mask, 1)).max())

    @cached_property
    def half_axes(self) -> Array:
        """The half axes, from short to long, of the ellipse or ellipsoid with the same second moments."""
        moments = np.cov(np.nonzero(self.mask), bias=True) + np.eye(self.mask.ndim) / 12
        axes: Array = np.sqrt((self.mask.ndim + 2) * np.linalg.eigvalsh(moments))
        return axes

    @property
    def ovalness(self) -> float:
        """Area over that ellipse's: 1 for an ellipse, 0.9 for a kidney, 0.83 for a triangle, far less for an arc."""
        return float(self.area / (UNIT_BALL[self.mask.ndim] * self.half_axes.prod()))

    @property
    def elongation(self) -> float:
        return float(self.half_axes[-1] / self.half_axes[0])

    @cached_property
    def _rim(self) -> Array:
        """The pixels on the edge of a flat blob, as complex numbers around its middle."""
        rim: Array = (np.argwhere(boundary_of(self.mask)) - np.argwhere(self.mask).mean(axis=0)) @ (1j, 1)
        return rim

    @property
    def direction(self) -> float:
        """The angle of a flat blob's long axis, in radians."""
        return float(np.angle((self._rim**2).sum()) / 2)

    @cached_property
    def squareness(self) -> float:
        """Its share of the smallest rectangle around it: 0.79 for an ellipse, and near 1 for a card."""
        turned = self._rim[:, None] * np.exp(1j * np.linspace(0, np.pi / 2, 45, endpoint=False))
        return float(self.area / ((np.ptp(turned.real, axis=0) + 1) * (np.ptp(turned.imag, axis=0) + 1)).min())

    @cached_property
    def roughness(self) -> float:
        """The spread of its radius as a share of it, beyond what pixels bring about: near 0 for a disc."""
        radii = np.abs(self._rim)
        return float(np.sqrt(max(radii.var() - 1 / 12, 0)) / max(radii.mean(), 1))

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
    """The measurements of the usual specimen, in cells of the map."""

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


def components(mask: Array, least_area: float = 0) -> Iterator[Blob]:
    labels, _ = ndimage.label(mask)
    labels[(np.bincount(labels.ravel()) < least_area)[labels]] = 0
    return blobs_of(labels)


def usual_size(blobs: Sequence[Blob], weights: Sequence[float]) -> Size:
    measures = [(blob.area, blob.radius, blob.elongation, blob.ovalness) for blob in blobs]
    return Size(*np.quantile(measures, 0.5, axis=0, weights=weights, method="inverted_cdf").tolist())


def distance_map(mask: Array) -> Array:
    """Each pixel's distance from the background."""
    return np.asarray(ndimage.distance_transform_edt(mask))


def boundary_of(mask: Array) -> Array:
    edge: Array = mask & ~ndimage.binary_erosion(mask)
    return edge


def opened(mask: Array, radius: float) -> Array:
    """Return the morphological opening: the part of the mask that discs of this radius can cover."""
    core = distance_map(mask) > radius
    return mask & (distance_map(~core) <= radius + 0.5) if core.any() else core


def filled(mask: Array) -> Array:
    """Return the mask with every hole filled. Many times quicker than `binary_fill_holes` on large masks."""
    outside, _ = ndimage.label(np.pad(~mask, 1, constant_values=True))
    whole: Array = outside[(slice(1, -1),) * mask.ndim] != outside.flat[0]
    return whole


def fill_hollows(mask: Array, size: Size | None = None) -> Array:
    """Fill the insides of empty seeds, but neither a dish nor the gaps between seeds that touch.

    A hollow is oval, or lies in a lone oval patch, or has thin walls. A gap has cusps and thick neighbours.
    """
    largest = 4 * size.area if size else mask.size / 20
    result = mask.copy()
    for patch in components(mask, 20):
        whole = Blob(patch.window, filled(patch.mask))
        if whole.area < largest and whole.ovalness > 0.97:
            result[patch.window] |= whole.mask
    for hole in components(filled(result) & ~result):
        if hole.area < 3 or (hole.area < largest and hole.ovalness > 0.94):
            result[hole.window] |= hole.mask
    holes = filled(result) & ~result
    if size and holes.any():
        beside_body = ndimage.maximum_filter(opened(result, 0.45 * size.radius), 5)
        for hole in components(holes):
            shore = hole.mask & ~ndimage.binary_erosion(hole.mask)
            if hole.area < largest / 2 and beside_body[hole.window][shore].mean() < 0.5:
                result[hole.window] |= hole.mask
    return result


def contacts_of(labels: Array) -> dict[int, dict[int, Array]]:
    """For each label and each of its neighbours, the indices of the pixels where they meet."""
    found = []
    for axis in range(labels.ndim):
        here, there = (labels[(*[slice(None)] * axis, part)] for part in (slice(-1), slice(1, None)))
        meet = (here != there) & (here > 0) & (there > 0)
        found.append(np.column_stack([np.sort([here[meet], there[meet]], axis=0).T, np.argwhere(meet)]))
    table = np.unique(np.vstack(found), axis=0)
    pairs, starts = np.unique(table[:, :2], axis=0, return_index=True)
    contacts: dict[int, dict[int, Array]] = {}
    for (a, b), points in zip(pairs.tolist(), np.split(table[:, 2:], starts)[1:], strict=True):
        contacts.setdefault(a, {})[b] = contacts.setdefault(b, {})[a] = points
    return contacts
