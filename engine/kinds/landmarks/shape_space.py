"""Principal components of shape, in the tangent space at the extrinsic mean."""

from dataclasses import dataclass

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.kinds.landmarks.shapes import align, as_points, extrinsic_mean

_MOST_AXES = 6


@dataclass(frozen=True)
class ShapeSpace:
    """There are two to six axes, so that a plot always has two. One along which nothing varies is zero."""

    mean: Array
    """(k,) complex."""
    axes: Array
    """(axes, k) complex unit vectors."""
    scores: Array
    """(n, axes), in units of Procrustes distance from the mean."""
    explained: Array
    """Each axis's share of all the variation, from 0 to 1."""

    def shape_at(self, x: float, y: float, first_axis: int = 0, second_axis: int = 1) -> Array:
        """The (k,) preshape at a place on the plot of two axes."""
        step = x * self.axes[first_axis] + y * self.axes[second_axis]
        shape = np.sqrt(max(1 - np.linalg.norm(step) ** 2, 0)) * self.mean + step
        unit: Array = shape / np.linalg.norm(shape)
        return unit


def shape_space(shapes: Array) -> ShapeSpace:
    """From (n, k) preshapes, n ≥ 1."""
    mean = extrinsic_mean(shapes)
    aligned = align(shapes, mean)
    tangent = as_points(aligned - np.outer(aligned @ mean.conj(), mean)).reshape(len(shapes), -1)
    _, values, directions = np.linalg.svd(tangent - tangent.mean(axis=0), full_matrices=False)
    count = min(int((values > 1e-9).sum()), _MOST_AXES)
    directions = directions[:count]
    # The sign of an axis is arbitrary; fixing it keeps the plot from flipping between computers.
    directions *= np.sign(directions[np.arange(count), np.abs(directions).argmax(axis=1)])[:, None]
    spare = max(2 - count, 0)
    directions = np.pad(directions, ((0, spare), (0, 0)))
    shares = np.pad(values[:count] ** 2 / (values**2).sum(), (0, spare))
    return ShapeSpace(mean, directions[:, ::2] + 1j * directions[:, 1::2], tangent @ directions.T, shares)
