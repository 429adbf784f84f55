"""DICOM planes sorted into series, and each series into slices and frames."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from morphosort.engine.core.arrays import Array, KindName
from morphosort.engine.core.problems import MorphosortError, Problem
from morphosort.engine.core.progress import Progress
from morphosort.engine.io.dicom import dicom_files as dicom
from morphosort.engine.io.dicom.dicom_files import Plane
from morphosort.engine.io.rasters import formats, geometry, voxels
from morphosort.engine.io.rasters.file_array import CHOOSE_IMAGES, FileArray

ORIENTATION_TOLERANCE = 2e-3
STEP_TOLERANCE = 0.1
UNPLACED = Problem("unplaced-slices", "The slices state no position, so they were stacked in their numbered order.")
MAYBE_SHORT = Problem(
    "maybe-short", "A file beside this series could not be read, so its first or last slice may be missing."
)
MISSING_STEP = f"Copy the whole series again. If these are separate pictures, choose {CHOOSE_IMAGES}."


@dataclass(frozen=True)
class Series:
    name: str
    source: Path
    """The file if there is only one, and otherwise the folder."""
    planes: list[Plane]


def gather(planes: Sequence[Plane], kind: KindName | None) -> list[Series]:
    """The planes of one folder as specimens or sequences, each with a name of its own."""
    groups = []
    for group in _alike(planes):
        if kind != "image" and _belong_together(group, kind):
            # A file that was copied twice must not pass for another frame.
            groups.append(list({(p.uid, p.index, p.position, p.phase, p.order): p for p in group}.values()))
        else:
            groups += _by_file(group).values()
    several = sum(len(_by_file(group)) > 1 for group in groups) > 1
    uses: Counter[str] = Counter()
    found = []
    for group in groups:
        path = group[0].path
        if len(_by_file(group)) == 1:
            found.append(Series(formats.name_of(path), path, group))
            continue
        name = path.parent.name + (f" series {group[0].series_number}".rstrip() if several else "")
        uses[name] += 1
        found.append(Series(name + (f" ({uses[name]})" if uses[name] > 1 else ""), path.parent, group))
    return found


def read(series: Series, progress: Progress) -> FileArray:
    """The axes are T, Z, Y and X, with a single step along T or Z where there is no more."""
    first = series.planes[0]
    if len(series.planes) == 1:
        return next(dicom.pictures(series.planes))
    if first.position:
        across, down = geometry.unit_vectors(np.reshape(first.orientation, (2, 3)))
        directions = np.array([np.cross(across, down), down, across])
        slices, step = _placed(series.planes, directions[0])
    else:
        directions, slices, step = None, _numbered(series.planes), first.spacing[0]
    stack = _filled(slices, progress)
    stack = replace(stack, spacing={**stack.spacing, "Z": step}, directions=directions)
    return stack.noting(UNPLACED) if not first.position and first.count == 1 else stack


def _alike(planes: Sequence[Plane]) -> list[list[Plane]]:
    """Planes of one series, size and orientation."""
    series: dict[object, list[list[Plane]]] = defaultdict(list)
    for plane in planes:
        groups = series[plane.series, bool(plane.position)]
        match = next((group for group in groups if _parallel(plane, group[0])), None)
        if match:
            match.append(plane)
        else:
            groups.append([plane])
    return [group for groups in series.values() for group in groups]


def _parallel(one: Plane, other: Plane) -> bool:
    turns = zip(one.orientation, other.orientation, strict=True)
    sizes = zip(one.spacing[1:], other.spacing[1:], strict=True)
    return all(abs(a - b) <= ORIENTATION_TOLERANCE for a, b in turns) and all(abs(a - b) <= 1e-3 * a for a, b in sizes)


def _belong_together(group: list[Plane], kind: KindName | None) -> bool:
    first = group[0]
    if not first.position:
        return kind == "volume" and not first.is_radiograph and all(plane.count == 1 for plane in group)
    is_deep = np.ptp([plane.position for plane in group], axis=0).max() > _same_place(first)
    return bool(is_deep) or len({plane.phase for plane in group}) == len(group)


def _same_place(plane: Plane) -> float:
    """Positions are rounded decimals, so those closer than this many millimetres count as one."""
    return 0.02 * min(plane.spacing[1:]) or 1e-3


def _by_file(planes: Sequence[Plane]) -> dict[Path, list[Plane]]:
    files = defaultdict(list)
    for plane in planes:
        files[plane.path].append(plane)
    return files


def _placed(planes: list[Plane], normal: Array) -> tuple[list[list[Plane]], float]:
    """The planes at each position along the normal in time order, and the distance between positions."""
    offsets = np.array([plane.position for plane in planes]) - planes[0].position
    depths, near = offsets @ normal, _same_place(planes[0])
    sideways = np.linalg.norm(offsets - np.outer(depths, normal), axis=1)
    if sideways.max() > 0.01 * np.ptp(depths) + 5 * near:
        tilt = np.degrees(np.arctan2(sideways.max(), abs(depths[sideways.argmax()])))
        raise MorphosortError(
            f"its slices are shifted sideways, as by a gantry tilt of {tilt:.1f}°, so they do not form a "
            "regular grid. Export the scan with the tilt corrected."
        )
    order = np.argsort(depths, kind="stable")
    places = np.split(order, np.flatnonzero(np.diff(depths[order]) > near) + 1)
    slices = [sorted((planes[i] for i in place), key=lambda p: (p.phase, p.order, p.index)) for place in places]
    fullest, emptiest = max(slices, key=len), min(slices, key=len)
    if len(emptiest) < len(fullest):
        raise MorphosortError(
            f"a slice is missing: the position of {fullest[0].path.name} has {len(fullest)} pictures, and "
            f"that of {emptiest[0].path.name} has {len(emptiest)}. {MISSING_STEP}"
        )
    return slices, _regular_step(np.array([depths[place].mean() for place in places]), slices, " mm")


def _numbered(planes: list[Plane]) -> list[list[Plane]]:
    """Planes that state no position: the frames of a film, or slices in the order of their numbers."""
    if planes[0].count > 1:
        phases = defaultdict(list)
        for plane in planes:
            phases[plane.phase].append(plane)
        return [list(frames) for frames in zip(*(phases[phase] for phase in sorted(phases)), strict=True)]
    slices = [[plane] for plane in sorted(planes, key=lambda plane: plane.order[1])]
    numbers = np.array([frames[0].order[1] for frames in slices])
    if len(set(numbers)) < len(numbers):
        raise MorphosortError(f"its pictures state neither a position nor an order. {MISSING_STEP}")
    _regular_step(numbers, slices, " in instance number")
    return slices


def _regular_step(depths: Array, slices: list[list[Plane]], unit: str) -> float:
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


def _filled(slices: list[list[Plane]], progress: Progress) -> FileArray:
    places = {plane: (t, z) for z, frames in enumerate(slices) for t, plane in enumerate(frames)}
    is_rescaled = any(plane.rescale != (1, 0) for plane in places)
    stack = None
    for planes in progress.over(list(_by_file(list(places)).values()), f"Reading {slices[0][0].path.parent.name}"):
        with formats.plain_errors(f"slice {planes[0].path.name}: " if planes[0].count == 1 else ""):
            for plane, picture in zip(planes, dicom.pictures(planes), strict=True):
                if stack is None:
                    dtype = np.result_type(picture.data, np.float32) if is_rescaled else picture.data.dtype
                    data = voxels.allocate((len(slices[0]), len(slices), *picture.data.shape), dtype)
                    stack = replace(picture, data=data, axes="TZ" + picture.axes)
                np.copyto(stack.data[places[plane]], picture.data, casting="safe")
    assert stack is not None
    return stack
