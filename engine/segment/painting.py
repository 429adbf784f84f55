"""Mending outlines by hand: the brush, the eraser and the polygon. In a scan they work on one slice."""

from dataclasses import dataclass, replace

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.segment.layout import Layout, numbered

_CRUMB = 0.25
"""Of the largest part of a specimen."""


@dataclass(frozen=True)
class Region:
    """What a person has drawn, in pixels of the picture or of the slice in view."""

    points: Array
    """(n, 2) x, y."""
    radius: float | None = None
    """Of a stroke along the points. None makes them the corners of a polygon."""
    across: int = 0
    depth: float | None = None
    """In a scan, the slice lies at this depth along the axis `across`."""

    def on(self, layout: Layout) -> Array:
        """Return which cells of the layout's map it covers."""
        from skimage.draw import ellipse, polygon

        mask, cell = np.zeros(layout.labels.shape, bool), layout.cell
        plane = mask
        if self.depth is not None:
            plane = np.moveaxis(mask, self.across, 0)[
                min(int(self.depth / cell[self.across]), mask.shape[self.across] - 1)
            ]
            cell = np.delete(cell, self.across)
        points = self.points[:, ::-1] / cell - 0.5
        if self.radius is None:
            plane[polygon(*points.T, plane.shape)] = True
            return mask
        radii = np.maximum(self.radius / cell, 0.75)
        along = np.append(0, np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum())
        steps = np.append(np.arange(0, along[-1], max(radii.min() / 4, 0.5)), along[-1])
        for centre in zip(*(np.interp(steps, along, axis) for axis in points.T), strict=True):
            plane[ellipse(*centre, *radii, plane.shape)] = True
        return mask


def painted(layout: Layout, region: Region) -> Layout:
    """Add a stroke to the specimen that it covers most, or make it a new one. Other specimens keep their pixels."""
    mask, labels = region.on(layout), layout.labels.copy()
    covered = np.bincount(labels[mask], minlength=2)[1:]
    labels[mask & (labels == 0)] = covered.argmax() + 1 if covered.any() else _owner(labels, mask, region)
    return _exact(labels, layout)


def erased(layout: Layout, region: Region) -> Layout:
    """Rub out a stroke. A large part that it cuts off becomes a specimen, and a crumb goes too."""
    from scipy import ndimage

    mask, labels = region.on(layout), layout.labels.copy()
    touched, bounds = set(labels[mask].tolist()) - {0}, ndimage.find_objects(labels)
    labels[mask] = 0
    for number in touched:
        near = labels[bounds[number - 1]]
        parts, _ = ndimage.label(near == number, np.ones((3,) * near.ndim))
        sizes = np.bincount(parts.ravel())[1:]
        for part in np.argsort(sizes)[:-1]:
            near[parts == part + 1] = labels.max() + 1 if sizes[part] >= _CRUMB * sizes.max() else 0
    return _exact(labels, layout)


def _owner(labels: Array, mask: Array, region: Region) -> int:
    """Return the number of the specimen that a drawing continues from the next slices, or else a new number."""
    from scipy import ndimage

    beside = ndimage.maximum_filter1d(mask, 3, region.across) if region.depth is not None else np.zeros_like(mask)
    counts = np.bincount(labels[beside], minlength=2)[1:]
    return int(counts.argmax() if counts.max() > mask.sum() / 4 else labels.max()) + 1


def outlined(layout: Layout, region: Region) -> Layout:
    """Make a polygon the outline of the specimens that lie mostly inside it, or that it lies mostly in.

    In a scan, it takes their place in its own slice alone.
    """
    mask, labels = region.on(layout), layout.labels.copy()
    plane = np.ones_like(mask)
    if region.depth is not None:
        plane &= mask.any(axis=tuple(axis for axis in range(3) if axis != region.across), keepdims=True)
    areas = np.bincount(labels[plane], minlength=int(labels.max()) + 1)
    inside = np.bincount(labels[mask], minlength=len(areas))
    replaced = inside > np.minimum(areas, mask.sum()) / 2
    replaced[0] = False
    labels[replaced[labels] & plane] = 0
    labels[mask & (labels == 0)] = (inside * replaced).argmax() or _owner(layout.labels, mask, region)
    return _exact(labels, layout)


def _exact(labels: Array, layout: Layout) -> Layout:
    return replace(numbered(labels, layout.shape), exact=True)
