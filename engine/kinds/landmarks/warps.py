"""Thin-plate-spline deformation grids (Bookstein 1989)."""

import numpy as np
from scipy.special import xlogy

from morphosort.engine.core.arrays import Array
from morphosort.engine.kinds.landmarks.shapes import as_points

_STEPS_A_CELL = 5


def deformation_grid(source: Array, target: Array, lines: int = 16) -> list[Array]:
    """A square grid over `source`, bent so that its landmarks land on `target`, as (p, 2) polylines.

    Both are (k,) complex. Align them first, or the grid shows their rotation too. `lines` is the number
    across the longer side.
    """
    corners = as_points(source)
    low, high = corners.min(axis=0), corners.max(axis=0)
    margin = 0.1 * (high - low).max()
    cell = 12 * margin / (lines - 1)
    cells = np.ceil((high - low + 2 * margin) / cell - 1e-9).astype(int)
    x, y = (
        middle + cell * np.linspace(-count / 2, count / 2, count * _STEPS_A_CELL + 1)
        for middle, count in zip((low + high) / 2, cells, strict=True)
    )
    grid = [at + 1j * y for at in x[::_STEPS_A_CELL]] + [x + 1j * at for at in y[::_STEPS_A_CELL]]
    bent = as_points(warp(source, target, np.concatenate(grid)))
    return np.split(bent, np.cumsum([len(line) for line in grid[:-1]]))


def warp(source: Array, target: Array, positions: Array) -> Array:
    """Where the spline that takes (k,) `source` to `target` takes (p,) `positions`. All are complex."""
    centre, size = source.mean(), np.abs(source - source.mean()).max()
    knots = (source - centre) / size

    def basis(z: Array) -> Array:
        squared = np.abs(z[:, None] - knots) ** 2
        return np.column_stack([xlogy(squared, squared), np.ones(len(z)), z.real, z.imag])

    top = basis(knots)
    system = np.vstack([top, np.pad(top[:, -3:].T, ((0, 0), (0, 3)))])
    # Least squares on the displacements copes with landmarks that coincide or lie on one line.
    weights = np.linalg.lstsq(system, np.pad(target - source, (0, 3)))[0]
    moved: Array = positions + basis((positions - centre) / size) @ weights
    return moved
