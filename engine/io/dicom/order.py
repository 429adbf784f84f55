"""The planes of one series in order of depth and time, however well their headers place them."""

import math
from collections import defaultdict
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.codes import Code
from morphosort.engine.core.problems import MorphosortError, Problem
from morphosort.engine.io.dicom.files import Plane
from morphosort.engine.io.rasters import formats, geometry
from morphosort.engine.io.rasters.file_array import CHOOSE_IMAGES

STEP_TOLERANCE = 0.1
MISSING_STEP = f"Copy the whole series again. If these are separate pictures, choose {CHOOSE_IMAGES}."
BY_NUMBER, BY_NAME = (
    Problem(Code.UNPLACED_SLICES, f"The slices state no usable position, so they were stacked in {order}.")
    for order in ("their numbered order", "the order of their file names")
)
THICKNESS = Problem(Code.SLICE_THICKNESS, "The distance between slices is not stated, so their thickness was taken.")


class Stacking(NamedTuple):
    slices: list[list[Plane]]
    """The frames of each slice, in time order."""
    step: float
    """Millimetres between slices; 0 if unknown."""
    directions: Array | None = None
    notices: tuple[Problem, ...] = ()


def order_planes(planes: list[Plane]) -> Stacking:
    """Put planes in order of depth and time. Refuses those that do not form a regular grid."""
    if not has_depth(planes):
        return _without_positions(planes)
    if (directions := _directions(planes[0])) is None:
        offsets = np.array([plane.position for plane in planes]) - planes[0].position
        normal = geometry.unit_vectors(offsets[np.linalg.norm(offsets, axis=1).argmax()])
        return _by_position(planes, normal * np.sign(normal[np.abs(normal).argmax()]))
    return _by_position(planes, directions[0])._replace(directions=directions)


def has_depth(planes: list[Plane]) -> bool:
    """Return whether the planes' positions tell the slices apart."""
    if not all(plane.position for plane in planes):
        return False
    positions, directions = np.array([plane.position for plane in planes]), _directions(planes[0])
    depths = positions if directions is None else positions @ directions[0]
    return bool(np.ptp(depths, axis=0).max() > _position_tolerance(planes[0]))


def is_time_series(planes: list[Plane]) -> bool:
    return len({plane.phase for plane in planes}) == len(planes)


def _directions(plane: Plane) -> Array | None:
    """Return unit vectors through the slices, down the picture and across it; None if no orientation is stated."""
    if not plane.orientation:
        return None
    across, down = geometry.unit_vectors(np.reshape(plane.orientation, (2, 3)))
    return np.array([np.cross(across, down), down, across])


def _position_tolerance(plane: Plane) -> float:
    """Return the millimetres within which two positions, being rounded decimals, count as one."""
    return 0.02 * min(plane.spacing[1:]) or 1e-3


def _rounding_step(values: Array) -> float:
    """Return the coarsest step to which the values may have been rounded, in decimals or significant digits."""
    digits = max(len(Decimal(f"{value:.12g}").normalize().as_tuple().digits) for value in values.tolist())
    return min(1.0, 10.0 ** (math.floor(math.log10(np.abs(values).max() or 1)) + 1 - digits))


def _by_position(planes: list[Plane], normal: Array) -> Stacking:
    """Stack planes by their depth along `normal`. Refuse a sideways shift that rounding does not explain."""
    positions = np.array([plane.position for plane in planes])
    offsets = positions - positions[0]
    depths, moving = offsets @ normal, np.flatnonzero(np.ptp(positions, axis=0))
    digits = np.array([_rounding_step(positions[:, axis]) for axis in moving])
    sideways = np.linalg.norm(offsets - np.outer(depths, normal), axis=1)
    if sideways.max() > 0.01 * np.ptp(depths) + 5 * _position_tolerance(planes[0]) + 2 * min(digits.max(), 0.01):
        tilt = np.degrees(np.arctan2(sideways.max(), abs(depths[sideways.argmax()])))
        raise MorphosortError(
            f"its slices are shifted sideways, as by a gantry tilt of {tilt:.1f}°, so they do not form a "
            "regular grid. Export the scan with the tilt corrected."
        )
    return _by_depth(planes, depths, float(digits @ np.abs(normal[moving])))


def _by_depth(planes: list[Plane], depths: Array, rounding: float) -> Stacking:
    """Group planes into slices by depth, and find their step. `rounding` is that of the depths, in millimetres."""
    if coarse := _by_rounded_position(planes, depths, rounding):
        return coarse
    order = np.argsort(depths, kind="stable")
    places = np.split(order, np.flatnonzero(np.diff(depths[order]) > _position_tolerance(planes[0])) + 1)
    slices = [
        sorted((planes[i] for i in place), key=lambda p: (p.phase, p.acquired, p.number, p.index)) for place in places
    ]
    fullest, emptiest = max(slices, key=len), min(slices, key=len)
    if len(emptiest) < len(fullest):
        raise MorphosortError(
            f"a slice is missing: the position of {fullest[0].path.name} has {len(fullest)} pictures, and "
            f"that of {emptiest[0].path.name} has {len(emptiest)}. {MISSING_STEP}"
        )
    levels = np.array([depths[place].mean() for place in places])
    # Rounding makes steps differ by one last digit. A missing slice doubles one, which is more.
    steps = np.diff(levels)
    if len(steps) > 1 and rounding < min(0.2, steps.min() / 1.5) and np.ptp(steps) > 0.01 * steps.min():
        step, start = np.polyfit(np.arange(len(levels)), levels, 1)
        if np.abs(levels - start - step * np.arange(len(levels))).max() < 0.75 * rounding:
            return Stacking(slices, float(step))
    return Stacking(slices, _regular_step(levels, slices, " mm"))


def _by_rounded_position(planes: list[Plane], depths: Array, rounding: float) -> Stacking | None:
    """Order planes by their numbers, if those and a stated distance account for every rounded position."""
    order = sorted(range(len(planes)), key=lambda at: (planes[at].number, planes[at].index))
    counts = np.diff([planes[at].number + planes[at].index for at in order])
    depths, first = depths[order], planes[0]
    if (counts != 1).any() or len({plane.phase for plane in planes}) > 1 or np.ptp(np.diff(depths)) < rounding / 2:
        return None
    if depths[0] > depths[-1]:
        order, depths = order[::-1], depths[::-1]
    for step in (first.spacing[0], first.thickness, first.spacing[1] if rounding < 0.02 else 0):
        is_exact = abs(step / rounding - round(step / rounding)) < 1e-6  # Then rounding explains nothing.
        if not is_exact and np.ptp(depths - step * np.arange(len(depths))) < 1.001 * rounding:
            return Stacking([[planes[at]] for at in order], step)
    return None


def _without_positions(planes: list[Plane]) -> Stacking:
    """Stack planes by their slice location if it varies, and else by instance number within each phase."""
    first = planes[0]
    locations = np.array([plane.location for plane in planes], float)
    if np.ptp(locations) > _position_tolerance(first):
        is_backwards = first.count > 1 and locations[0] > locations[-1]
        return _by_depth(planes, -locations if is_backwards else locations, _rounding_step(locations))
    phases = defaultdict(list)
    for plane in planes:
        phases[plane.phase].append(plane)
    # A scanner may state a time for each slice of one volume.
    if len(set(map(len, phases.values()))) > 1 or (is_time_series(planes) and first.count == 1 and not first.position):
        phases = defaultdict(list, {first.phase: planes})
    frames = [_by_instance_number(phases[phase]) for phase in sorted(phases)]
    slices = [list(each) for each in zip(*(ordered for ordered, _ in frames), strict=True)]
    notices = frames[0][1]
    if len(slices) > 1 and first.thickness and not first.spacing[0] and all(first.spacing[1:]):
        return Stacking(slices, first.thickness, notices=(*notices, THICKNESS))
    return Stacking(slices, first.spacing[0], notices=notices)


def _by_instance_number(planes: list[Plane]) -> tuple[list[Plane], tuple[Problem, ...]]:
    if len({plane.path for plane in planes}) == 1:
        return planes, ()
    numbers = np.unique([plane.number for plane in planes])
    if len(numbers) == 1:
        planes = sorted(planes, key=lambda p: (formats.path_sort_key(p.path.parent), formats.path_sort_key(p.path)))
        return planes, (BY_NAME,)
    if len(numbers) < len(planes):
        raise MorphosortError(f"its pictures state no position, and their numbers repeat. {MISSING_STEP}")
    planes = sorted(planes, key=lambda plane: plane.number)
    _regular_step(numbers, [[plane] for plane in planes], " in instance number")
    return planes, (BY_NUMBER,)


def _regular_step(depths: Array, slices: list[list[Plane]], unit: str) -> float:
    """Return the mean step between the depths. Refuse uneven ones, naming the slices."""
    steps = np.diff(depths)
    if not steps.size:
        return 0.0
    if np.ptp(steps) > STEP_TOLERANCE * steps.min():
        at = int(steps.argmax())
        raise MorphosortError(
            f"a slice is missing, or the slices are unevenly spaced: {slices[at][0].path.name} and "
            f"{slices[at + 1][0].path.name} are {steps[at]:.4g}{unit} apart, and others {steps.min():.4g}. "
            + MISSING_STEP
        )
    return float(steps.mean())
