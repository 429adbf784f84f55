"""Measurements of a volume's shape that do not depend on its pose."""

from functools import lru_cache

import numpy as np
from skimage.filters import threshold_otsu

from morphosort.engine.core.arrays import Array, quantiles
from morphosort.engine.features.tucker import multiply

_QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.9, 1.0)
_BLURS = (1.0, 2.0, 4.0)
"""Gaussian sigmas, in voxels."""
COMPARISONS = {
    0: ("smaller", "larger"),
    1: ("thinner", "thicker"),
    3: ("shorter", "longer"),
    4: ("flatter", "rounder"),
    5: ("more elongated", "less elongated"),
    6: ("more compact", "less compact"),
    -2: ("less dense", "denser"),
    -1: ("more even in density", "less even in density"),
}
"""For some columns of `shape_measurements`, the words for a lower and for a higher value."""


def squared_distance_transform(mask: Array) -> Array:
    """Return each voxel's exact squared distance to the background, which must surround the mask.

    SciPy's distance transform would hold the interpreter lock, and so freeze the window.
    """
    beyond = min(mask.shape) ** 2
    depths: Array = mask.astype(np.min_scalar_type(2 * beyond)) * beyond
    # The squared distance is separable: along each axis in turn, take the least of a neighbour's plus step².
    for axis in np.argsort(mask.shape).tolist():
        # Whole contiguous layers are several times as quick as short rows.
        nearest = np.ascontiguousarray(depths.swapaxes(0, axis))
        before, step = nearest.copy(), 1
        while step * step < nearest.max():
            np.minimum(nearest[step:], before[:-step] + step * step, out=nearest[step:])
            np.minimum(nearest[:-step], before[step:] + step * step, out=nearest[:-step])
            step += 1
        depths = nearest.swapaxes(0, axis)
    return depths


def _blurred(mask: Array, sigma: float) -> Array:
    """Return a Gaussian blur cut off at three sigmas. Matrix products are several times as quick as a filter."""
    return multiply(mask, [_gaussian_matrix(side, sigma) for side in mask.shape])


@lru_cache(maxsize=256)
def _gaussian_matrix(side: int, sigma: float) -> Array:
    reach, gaps = round(3 * sigma), np.subtract.outer(np.arange(side), np.arange(side))
    total = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2).sum()
    bell: Array = (np.exp(-0.5 * (gaps / sigma) ** 2) * (abs(gaps) <= reach) / total).astype(np.float32)
    return bell


def foreground(cube: Array) -> Array:
    """Return the mask above Otsu's threshold. Most of a cube is 0, which is quicker counted than binned."""
    low, high = cube.min(), cube.max()
    if low == high:
        return cube > 0
    above: Array = cube > low
    if (values := cube[above]).min() == high:  # A mask.
        return above
    counts, edges = np.histogram(values, 256, (low, high))
    counts[0] += cube.size - counts.sum()
    bright: Array = cube > threshold_otsu(hist=(counts, (edges[:-1] + edges[1:]) / 2))
    return bright


def shape_measurements(cube: Array) -> Array:
    """Return size, principal lengths, thickness, radial spread, and quantiles of the mask at several blurs.

    `cube` has cubic voxels, with 0 as background; lengths are in voxels.
    """
    inside = foreground(cube)
    filled = np.flatnonzero(inside)
    values, voxels = cube.ravel()[filled].astype(float), np.array(np.unravel_index(filled, inside.shape))
    tight = tuple(slice(each.min(), each.max() + 1) for each in voxels)
    mask = np.pad(inside[tight], 1)
    offsets = voxels - voxels.mean(axis=1, keepdims=True)
    variances, directions = np.linalg.eigh(offsets @ offsets.T / len(values))
    lengths = np.sqrt(np.maximum(variances, 0) + 1 / 12)  # A single voxel has the spread of a unit cube.
    along = (directions / lengths).T @ offsets
    squares, radius = along * along, np.sqrt(np.einsum("in,in->n", offsets, offsets))
    places = np.flatnonzero(mask)
    depth = np.sqrt(squared_distance_transform(mask).ravel()[places], dtype=float)
    surface = np.flatnonzero(depth == 1)
    size = len(values) ** (1 / 3)
    parts = [
        # Size, the principal lengths from shortest to longest, and their proportions.
        np.log([size, *lengths, lengths[0] / lengths[2], lengths[1] / lengths[2], lengths.prod() / size**3]),
        # Surface, and thickness as the depth below it.
        [np.log(len(surface) / size**2), depth.mean(), depth.std(), depth.max() / size],
        # Skewness and kurtosis along each principal axis.
        np.abs(np.vecdot(squares, along)) / len(values),
        np.vecdot(squares, squares) / len(values),
        # The spread of depth, and of the distance from the centre: of all voxels, the surface and the deepest.
        quantiles(depth, _QUANTILES[2:]),
        quantiles(radius, _QUANTILES) / size,
        quantiles(radius[surface], (0.0, *_QUANTILES)) / size,
        [radius[depth >= quantiles(depth, (0.98,))].mean() / size],
    ]
    solid = mask.astype(np.float32)
    for blur in _BLURS:
        blurred = _blurred(solid, blur).ravel()[places]
        # On the surface, the blurred value tells how convex or hollow the shape is at that scale.
        skin = blurred[surface]
        parts += [quantiles(blurred, _QUANTILES), quantiles(skin, (0.0, *_QUANTILES)), [skin.std()]]
    return np.concatenate([*parts, [np.log(values.mean()), values.std() / values.mean()]])
