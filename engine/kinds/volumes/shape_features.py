"""Measurements of a volume's shape that do not depend on its pose."""

import numpy as np
from scipy import ndimage
from skimage.filters import threshold_otsu

from morphosort.engine.core.arrays import Array

_QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.9, 1.0)
_BLURS = (1.0, 2.0, 4.0)


def squared_depths(mask: Array) -> Array:
    """Each voxel's exact squared distance to the background, which must surround the mask.

    SciPy's distance transform would hold the interpreter, and so the window.
    """
    beyond = min(mask.shape) ** 2
    depths: Array = mask.astype(np.min_scalar_type(2 * beyond)) * beyond
    for axis in np.argsort(mask.shape).tolist():
        nearest = depths.swapaxes(0, axis)
        before, step = nearest.copy(order="K"), 1
        while step * step < nearest.max():
            np.minimum(nearest[step:], before[:-step] + step * step, out=nearest[step:])
            np.minimum(nearest[:-step], before[step:] + step * step, out=nearest[:-step])
            step += 1
    return depths


def shape_measurements(cube: Array) -> Array:
    """Size, principal lengths, thickness, radial spread, and quantiles of the mask blurred at several scales.

    `cube` has cubic voxels, with 0 as background; lengths are in voxels.
    """
    inside = cube > (threshold_otsu(cube.ravel()) if np.ptp(cube) > 0 else 0)
    values = cube[inside].astype(float)
    voxels = np.argwhere(inside)
    tight = tuple(slice(low, high + 1) for low, high in zip(voxels.min(axis=0), voxels.max(axis=0), strict=True))
    mask = np.pad(inside[tight], 1)
    offsets = voxels - voxels.mean(axis=0)
    variances, directions = np.linalg.eigh(offsets.T @ offsets / len(offsets))
    lengths = np.sqrt(np.maximum(variances, 0) + 1 / 12)  # A single voxel has the spread of a unit cube.
    along = offsets @ directions / lengths
    radius = np.linalg.norm(offsets, axis=1)
    depths = squared_depths(mask)
    depth = np.sqrt(depths[mask], dtype=float)
    surface = depths == 1
    size = len(voxels) ** (1 / 3)
    parts = [
        np.log([size, *lengths, lengths[0] / lengths[2], lengths[1] / lengths[2], lengths.prod() / size**3]),
        [np.log(surface.sum() / size**2), depth.mean(), depth.std(), depth.max() / size],
        np.abs((along * along * along).mean(axis=0)),
        ((along * along) ** 2).mean(axis=0),
        np.quantile(depth, _QUANTILES[2:]),
        np.quantile(radius, _QUANTILES) / size,
        np.quantile(radius[surface[mask]], (0.0, *_QUANTILES)) / size,
        [radius[depth >= np.quantile(depth, 0.98)].mean() / size],
    ]
    for blur in _BLURS:
        blurred = ndimage.gaussian_filter(mask.astype(np.float32), blur, mode="constant", truncate=3)
        # On the surface, the blurred value tells how convex or hollow the shape is at that scale.
        parts += [np.quantile(blurred[mask], _QUANTILES), np.quantile(blurred[surface], (0.0, *_QUANTILES))]
        parts.append([blurred[surface].std()])
    return np.concatenate([*parts, [np.log(values.mean()), values.std() / values.mean()]])
