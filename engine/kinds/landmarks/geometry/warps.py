"""Thin-plate splines in 2D and 3D: deformation grids and bending energy (Bookstein 1989)."""

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import xlogy

from morphosort.engine.core.arrays import Array
from morphosort.engine.kinds.landmarks.geometry.shapes import as_points

_CELLS_ACROSS, _STEPS_A_CELL = 15, 5


def deformation_grid(source: Array, target: Array, plane: tuple[int, int] = (0, 1)) -> list[Array]:
    """Return a square grid over the preshape `source`, bent so that its landmarks land on `target`, as polylines.

    Align the two first, or the grid shows their rotation too. In 3D the grid starts flat, through the centroid and
    along the two axes of `plane`.
    """
    knots = as_points(source)
    low, high = knots[:, plane].min(axis=0), knots[:, plane].max(axis=0)
    margin = 0.1 * (high - low).max()
    # The longer side, with its two margins, is 12 margins long.
    cell = 12 * margin / _CELLS_ACROSS
    cells = np.ceil((high - low + 2 * margin) / cell - 1e-9).astype(int)
    x, y = (
        middle + cell * np.linspace(-count / 2, count / 2, count * _STEPS_A_CELL + 1)
        for middle, count in zip((low + high) / 2, cells, strict=True)
    )
    grid = [at + 1j * y for at in x[::_STEPS_A_CELL]] + [x + 1j * at for at in y[::_STEPS_A_CELL]]
    positions = np.tile(knots.mean(axis=0), (sum(map(len, grid)), 1))
    positions[:, plane] = as_points(np.concatenate(grid))
    return np.split(warp(knots, as_points(target), positions), np.cumsum([len(line) for line in grid[:-1]]))


def warp(source: Array, target: Array, positions: Array) -> Array:
    """Map (m, d) `positions` by the thin-plate spline that takes the (k, d) points `source` to `target`."""
    moved: Array = positions + _basis(source, positions) @ (_weights(source) @ (target - source))
    return moved


def bending_matrix(source: Array, blur: float = 0) -> Array:
    """Return the (k, k) matrix B for which trace(Yᵀ B Y) is, up to a factor, the energy of bending `source` to Y.

    With `blur`, it is that of a smoothing spline, which need not follow detail finer than about that length.
    """
    relative = blur / np.linalg.norm(source - source.mean(axis=0), axis=1).max()
    return _weights(source, relative**2 if source.shape[1] == 2 else relative)[: len(source)]


def _basis(source: Array, positions: Array) -> Array:
    """Return the (m, k + 1 + d) radial and affine functions of the spline on `source`, at m positions."""
    centre, size = source.mean(axis=0), np.linalg.norm(source - source.mean(axis=0), axis=1).max()
    positions = (positions - centre) / size
    squared = cdist(positions, (source - centre) / size, "sqeuclidean")
    radial = xlogy(squared, squared) if source.shape[1] == 2 else -np.sqrt(squared)
    return np.column_stack([radial, np.ones(len(positions)), positions])


def _weights(source: Array, smoothing: float = 0) -> Array:
    """Return the matrix that takes the points' displacements to the weights of the basis."""
    top, affine = _basis(source, source), source.shape[1] + 1
    top += smoothing * np.eye(*top.shape)
    system = np.vstack([top, np.pad(top[:, -affine:].T, ((0, 0), (0, affine)))])
    # The pseudo-inverse copes with landmarks that coincide or lie on one line.
    return np.linalg.pinv(system, 1e-12, hermitian=True)[:, : len(source)]
