"""Stated lengths, and turning pictures and volumes into the standard orientation."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.units import MM_PER_INCH, millimetres_in

SCREEN_DOTS_PER_INCH = (72, 96, 120, 144)
OBLIQUE_BELOW = np.cos(np.radians(30))
"""A scan is steeply oblique if one of its axes is more than 30° from every axis of the body."""
THICK_FROM = 1.2
"""An axis whose step is this many times the middle one's is taken for that of thick slices."""
# Each body axis, nudged so that a scan at exactly 45° falls the same way whatever its format's rounding.
BODY_AXES = np.eye(3)[::-1] + np.array([1e-3, 2.3e-3, 3.7e-3]) * np.array([[1.0], [1.7], [2.9]])


def millimetres(size: float | str | None, unit: str) -> float:
    """Return a stated length in millimetres, or NaN if it or its unit is not known."""
    return float(size or "nan") * millimetres_in(unit)


def scanned_spacing(dots_per_inch: Sequence[float] | None) -> tuple[float, ...] | None:
    """Return the millimetres of a pixel, or None for a resolution that programs write when they know none."""
    # PNG and BMP store whole dots a metre, which turns 300 into 299.9994.
    dots = [round(each) if abs(each - round(each)) < 0.03 else each for each in dots_per_inch or () if 50 <= each < 1e6]
    if len(dots) != 2 or np.isclose(dots[0], SCREEN_DOTS_PER_INCH, rtol=0.02).any():
        return None
    return tuple(MM_PER_INCH / each for each in dots)


def upright(data: Array, axes: str, orientation: int) -> Array:
    """Apply an EXIF or TIFF orientation, from 1 to 8, to the axes Y and X."""
    rows, columns = axes.index("Y"), axes.index("X")
    if swaps_sides(orientation):
        data = data.swapaxes(rows, columns)
    if orientation in (3, 4, 7, 8):
        data = np.flip(data, rows)
    return np.flip(data, columns) if orientation in (2, 3, 6, 7) else data


class PictureSize(NamedTuple):
    """The size of a picture once it is upright, and the orientation that makes it so."""

    width: int
    height: int
    orientation: int = 1

    @classmethod
    def of_stored(cls, width: int, height: int, orientation: int) -> "PictureSize":
        return cls(height, width, orientation) if swaps_sides(orientation) else cls(width, height, orientation)

    def upright(self, points: Array) -> Array:
        """Map points (x, y running down) from the stored picture to the upright one."""
        x, y = points.T[::-1] if swaps_sides(self.orientation) else points.T
        x = self.width - x if self.orientation in (2, 3, 6, 7) else x
        return np.column_stack([x, self.height - y if self.orientation in (3, 4, 7, 8) else y])


def swaps_sides(orientation: int) -> bool:
    return orientation in (5, 6, 7, 8)


def unit_vectors(steps: Array) -> Array:
    units: Array = steps / np.linalg.norm(steps, axis=-1, keepdims=True)
    return units


def is_skewed(directions: Array) -> bool:
    """Return whether any two rows are more than about half a degree from a right angle."""
    units = unit_vectors(directions)
    return bool(np.abs(units @ units.T - np.eye(len(units))).max() > 0.01)


def standard_axes(directions: Array, spacing: Sequence[float] | None) -> tuple[list[int], list[int]]:
    """Return the stored axes that become Z, Y and X, and which of those three must then be flipped.

    Row i of `directions` is the way that stored axis i runs, in DICOM's frame (left, back, head). Z runs
    to the head, Y to the back and X to the left. In a steeply oblique scan, such as a heart's short axis,
    the nearest body axis is a toss-up from one subject to the next, so its thick slices are stacked
    along Z. The answer depends on the geometry alone, never on the order of storage.
    """
    units = unit_vectors(directions)
    along = units @ BODY_AXES.T
    orders = [list(order) for order in itertools.permutations(range(3))]
    if spacing and np.abs(units).max(axis=1).min() < OBLIQUE_BELOW:
        _, middle, thickest = np.argsort(spacing)
        if spacing[thickest] > THICK_FROM * spacing[middle]:
            orders = [order for order in orders if order[0] == thickest]
    order = max(orders, key=lambda order: float(np.abs(along[order, range(3)]).sum()))
    signs = np.where(along[order, range(3)] < 0, -1, 1)
    # X follows from the other two, so that no specimen becomes its mirror image.
    if np.linalg.det((units[order] * signs[:, None])[::-1]) < 0:
        signs[2] *= -1
    return order, [axis for axis in range(3) if signs[axis] < 0]
