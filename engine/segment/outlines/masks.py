"""The exact outline of one specimen, in a picture or a volume.

`values` are grey, or have red, green and blue along one more axis than the mask has.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import ndimage
from skimage.filters import threshold_otsu

from morphosort.engine.core.arrays import Array, quantiles
from morphosort.engine.segment.blobs import boundary_of, distance_map, filled, opened
from morphosort.engine.segment.contrast import averaged, border_of, colour_distance, smoothed
from morphosort.engine.segment.layout import Window, map_shape

_ROUGH_SIDE = {2: 256, 3: 128}
_STALK_RADIUS = 0.3
"""At most, as a share of the object's own."""
_CLEAR_STEP = 3
_RIVAL = 0.25
"""Another object of this share of the largest one's size is no speck."""


class LoneObject(NamedTuple):
    mask: Array
    rivals: int
    """How many other objects of some size are in the picture."""


def bounds_of(mask: Array, margin: int = 0) -> Window:
    """Return the slices of the mask's bounding box, widened by `margin`."""
    [window] = ndimage.find_objects(mask.view(np.uint8))
    return tuple(slice(max(span.start - margin, 0), span.stop + margin) for span in window)


def enlarged(mask: Array, shape: tuple[int, ...]) -> Array:
    """Return the mask at another shape, by nearest neighbour."""
    cells = (((np.arange(n) + 0.5) * m / n).astype(int) for n, m in zip(shape, mask.shape, strict=True))
    return mask[np.ix_(*cells)]


def refine_outline(
    values: Array, rough: Array, cell: float, others: Array | None = None, *, is_close: bool = True
) -> Array:
    """Move an outline that was found on cells of this many pixels to where the picture is steepest.

    It takes nothing that lies nearer to the `others`, and stays as it is where the picture shows no edge.
    One that `is_close` to the true edge, as the network's is, also stays where the step is faint.
    """
    reach = math.ceil(2.5 * cell)
    window = bounds_of(rough, reach + 3)
    own, near = rough[window], values[window].astype(np.float32)
    core = ndimage.minimum_filter(own, 2 * reach + 1, mode="nearest")
    within = ndimage.maximum_filter(own, 2 * reach + 1)
    bare = ~own
    if others is not None and others[window].any():
        bare &= ~others[window]
        nearest = ndimage.distance_transform_edt(bare, return_distances=False, return_indices=True)
        within &= own[tuple(np.asarray(nearest))]
    if not bare.any():
        return rough
    if near.ndim > own.ndim:
        near = _towards_inside(near, own, bare, reach)
    elif near[own].mean() < np.median(near[bare]):
        near = -near
    height = smoothed(near - near.min(), max(0.7, cell / 3))
    gradient = sum(slope**2 for slope in np.gradient(height / (height.max() or 1))) ** 2 * (within & ~core)
    if not np.any(gradient):
        return rough
    # Each pixel is compared with the height at the steep places near it, or else with that along the whole edge.
    usual, doubt = np.average(height, weights=gradient), 1e-3 * gradient[within & ~core].mean()
    total, weight = (ndimage.gaussian_filter(each, reach, truncate=3) for each in (gradient * height, gradient))
    steep = core | (within & (height > (total + doubt * usual) / (weight + doubt)))
    rounded = (ndimage.gaussian_filter(own.astype(np.float32), cell / 2) > 0.5) & within if cell > 1.5 else own
    steep_or_close = np.where(_is_clear(height, own, bare, cell), steep, rounded) if is_close else steep
    if own.ndim == 2 and is_close:
        steep_or_close = _without_slivers(steep_or_close, rounded)
    found, _ = _largest_components(filled(steep_or_close), 0.1)
    if own.ndim == 2:
        found = _without_stubs(found, steep & ~ndimage.maximum_filter(own, 2 * reach - 1))
    if found.sum() < 0.4 * own.sum():
        return rough
    mask = np.zeros_like(rough)
    mask[window] = found
    return mask


def refine_solid(values: Array, rough: Array, cell: float, others: Array, voxel: Array) -> Array:
    """Return `refine_outline` of an object in a scan, which takes in no holder and carries no piece of stalk.

    A stalk is a thin part that leads on into matter outside the outline. A spike that ends in the air stays.
    """
    window = bounds_of(rough, math.ceil(2.5 * cell) + 4)
    own, near = rough[window], values[window].astype(np.float32)
    floor, top = np.quantile(near[~own], (0.1, 0.9)), float(np.median(near[own]))
    floor = floor[np.abs(floor - top).argmax()]
    density = ndimage.uniform_filter((near - floor) / (top - floor or 1), 3)
    touching = (density > 0.8) & ~ndimage.maximum_filter(own, 2 * math.floor(cell - 0.5) + 1)
    mask = np.zeros_like(rough)
    mask[window] = own = refine_outline(near, own, cell, others[window] | touching)

    tight = bounds_of(own, 3)
    own, density = own[tight], density[tight]
    depth = np.asarray(ndimage.distance_transform_edt(own, voxel))
    radius = _STALK_RADIUS * depth.max()
    cores, _ = _largest_components(depth > radius, 0.1)
    thin, count = ndimage.label(own & (np.asarray(ndimage.distance_transform_edt(~cores, voxel)) > 1.3 * radius + 0.5))
    if count and radius > 1:
        beyond = ndimage.maximum_filter(np.where(ndimage.binary_dilation(own), 0, density), 5)
        numbers = np.arange(1, count + 1)
        leads_on = np.asarray(ndimage.maximum(beyond, thin, numbers)) > 0.5 * ndimage.mean(density, thin, numbers)
        mask[window][tight] = own & ~np.append(False, leads_on)[thin]
    return mask


def _without_slivers(mask: Array, rough: Array) -> Array:
    """Return the mask without the hairs and cracks that shade near its edge leaves. They lengthen the perimeter.

    Those that the `rough` outline has too are real.
    """
    closed = ndimage.minimum_filter(ndimage.maximum_filter(mask, 5), 5)
    mask = mask | (closed & rough)
    smooth: Array = mask & (rough | ndimage.binary_opening(mask, np.ones((3, 3), bool)))
    return smooth


def _without_stubs(mask: Array, limit: Array) -> Array:
    """Return the mask less its thin parts that lead on to the `limit` of the search, as the start of an awn does."""
    if not (limit.any() and mask.any()):
        return mask
    body = opened(mask, _STALK_RADIUS * distance_map(mask).max())
    thin, _ = ndimage.label(mask & ~body, np.ones((3, 3)))
    leading = thin[ndimage.maximum_filter(limit, 3)]
    kept: Array = mask & ~np.isin(thin, leading[leading > 0])
    return kept


def _local_mean(values: Array, where: Array, side: int) -> Array:
    """Return the mean of the values `where` a mask holds, in a square around each pixel or else over all of it."""
    weights = where.astype(np.float32).reshape(where.shape + (1,) * (values.ndim - where.ndim))
    total, share = (
        ndimage.uniform_filter(each, side, axes=tuple(range(where.ndim))) for each in (values * weights, weights)
    )
    mean: Array = (total + 1e-3 * values[where].mean(axis=0)) / (share + 1e-3)
    return mean


def _is_clear(height: Array, own: Array, bare: Array, cell: float) -> Array:
    """Return where the step across an outline is large beside the spread on its two sides.

    Elsewhere the steepest place may be a highlight or a wrinkle.
    """
    gap, side = 2 * math.ceil(cell) + 1, 8 * math.ceil(cell) + 5
    inside, outside = ndimage.minimum_filter(own, gap + 2), ndimage.minimum_filter(bare, gap)
    if own.ndim > 2 or not (inside.any() and outside.any()):
        return np.ones(own.shape, bool)
    means = [_local_mean(height, each, side) for each in (inside, outside)]
    squares = [_local_mean(height**2, each, side) for each in (inside, outside)]
    spreads = [np.sqrt(np.maximum(square - mean**2, 0)) for square, mean in zip(squares, means, strict=True)]
    spread = spreads[0] + spreads[1] / 3  # A shadow's slope does not blur the step.
    clear: Array = means[0] - means[1] > _CLEAR_STEP * spread
    return clear


def _towards_inside(colours: Array, own: Array, bare: Array, reach: int) -> Array:
    """Return how far each colour lies from what is outside the outline nearby, towards what is inside it.

    Beside a shadow, that is the shadow's colour and not the cloth's, so the shadow stays out.
    """
    outside = _local_mean(colours, bare, 4 * reach + 1)
    step = _local_mean(colours, own, 4 * reach + 1) - outside
    along: Array = ((colours - outside) * step).sum(axis=-1) / (np.linalg.norm(step, axis=-1) + 1e-3)
    return along


def _largest_components(mask: Array, share: float = 1) -> tuple[Array, int]:
    """Return the components of at least `share` of the largest one's size, and how many rivals that one has."""
    parts, count = ndimage.label(mask, np.ones((3,) * mask.ndim))
    if count < 2:
        return mask, 0
    sizes = np.bincount(parts.ravel())
    sizes[0] = 0
    kept = sizes >= share * sizes.max() if share < 1 else np.arange(count + 1) == sizes.argmax()
    return kept[parts], int((sizes >= _RIVAL * sizes.max()).sum()) - 1


def lone_outline(values: Array, axes: int) -> LoneObject | None:
    """Outline the largest object that stands out from the border's colour. None if there is no plain backdrop."""
    shape = values.shape[:axes]
    low, high = values.min(), values.max()
    if low == high or min(shape) < 3:
        return None
    if values.ndim == axes and ((values == low) | (values == high)).all():
        backdrop = high if (border_of(values, axes) == high).mean() > 0.5 else low
        mask, rivals = _largest_components(values != backdrop)
        return LoneObject(filled(mask), rivals)
    small = averaged(values, map_shape(shape, _ROUGH_SIDE[axes]))
    small = ndimage.gaussian_filter(small, 1, axes=tuple(range(axes)))
    border, contrast = border_of(small, axes), contrast_with_border(small, axes)
    rough = rough_outline(contrast)
    if rough is None:
        return None
    skin = boundary_of(ndimage.binary_erosion(rough.mask, iterations=2))
    # The edge of a brighter core, such as the blood in a ventricle's wall, would draw the outline in.
    if axes == 3 and skin.any() and np.median(contrast[skin]) < 0.6 * np.quantile(contrast[rough.mask], 0.95):
        level = np.median(small[skin])
        values = (np.minimum if level > np.median(border) else np.maximum)(values, level)
    cell = max(shape) / max(contrast.shape)
    return LoneObject(refine_outline(values, enlarged(rough.mask, shape), cell, is_close=False), rough.rivals)


def contrast_with_border(values: Array, axes: int) -> Array:
    """Return how far each pixel's grey or colour lies from that of the border."""
    border = border_of(values, axes)
    return colour_distance(values, border) if values.ndim > axes else np.abs(values - np.median(border))


def rough_outline(contrast: Array) -> LoneObject | None:
    """Threshold at the lowest level that follows a clear edge, which a dull part has and a shadow has not."""
    ceiling = threshold_otsu(contrast.ravel())
    noise = 2.5 * quantiles(border_of(contrast, contrast.ndim), (0.7,))[0]
    if not noise < ceiling < contrast.max():
        return None
    gradient = ndimage.maximum_filter(ndimage.morphological_gradient(contrast, (3,) * contrast.ndim), 3)
    tries = []
    for level in np.unique(np.maximum(noise, ceiling * np.array([0.25, 0.5, 1]))):
        mask, rivals = _largest_components(filled(contrast > level))
        tries.append((quantiles(gradient[boundary_of(mask)], (0.15,))[0], LoneObject(mask, rivals)))
    best = max(edge for edge, _ in tries)
    found = next(lone for edge, lone in tries if edge >= 0.5 * best)
    return found if border_of(found.mask, contrast.ndim).mean() < 0.25 else None
