"""DICOM planes sorted into series, within a folder and across subfolders."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from pathlib import Path
from typing import TypeAlias, TypeVar

import numpy as np

from morphosort.engine.core.arrays import KindName
from morphosort.engine.core.codes import Code
from morphosort.engine.core.problems import MorphosortError, Problem
from morphosort.engine.core.progress import SILENT, Progress
from morphosort.engine.io.dicom import files, order, values
from morphosort.engine.io.dicom.files import Plane
from morphosort.engine.io.rasters import formats
from morphosort.engine.io.rasters.file_array import FileArray

ORIENTATION_TOLERANCE = 2e-3
MAYBE_SHORT = Problem(
    Code.MAYBE_SHORT, "A file beside this series could not be read, so its first or last slice may be missing."
)

T = TypeVar("T")
Planes: TypeAlias = list[Plane]


@dataclass(frozen=True)
class Series:
    name: str
    source: Path
    """The file if there is only one, and otherwise the folder that holds them all."""
    planes: Planes

    @property
    def is_preview(self) -> bool:
        return self.planes[0].is_preview


def read(path: Path) -> list[FileArray]:
    """Read a file that is one picture, such as that behind landmarks."""
    if len(planes := files.read_planes(path)) != 1:
        raise MorphosortError("it is not a single picture. Export one of its pictures alone.")
    return [read_series(planes)]


def read_series(planes: Planes, progress: Progress = SILENT) -> FileArray:
    """Stack the planes with the axes T, Z, Y and X. T or Z has a single step where there is no more."""
    slices, step, directions, notices = order.order_planes(planes)
    stack = values.read_values(slices, progress)
    spacing = {**stack.spacing, "Z": step}
    # Each slice has trigger times of its own.
    times = np.median([[plane.phase[1] for plane in frames] for frames in slices], axis=0)
    if (np.diff(times) > 0).all():
        stack = replace(stack, times=tuple(times.tolist()), time_unit="ms")
    return replace(stack, spacing=spacing, directions=directions, notices=(*notices, *stack.notices))


def group_series(planes: Sequence[Plane], kind: KindName | None) -> list[Series]:
    """Group planes into specimens or sequences, each with a name of its own in its folder."""
    groups = []
    for group in [list(planes)] if kind == "image" else _join_across_folders(_group_alike(planes, kind)):
        is_one = kind != "image" and _belong_together(group, kind)
        groups += [_without_copies(group)] if is_one else _grouped(group, lambda plane: plane.path)
    sources = [Path(os.path.commonpath({plane.path for plane in group})) for group in groups]
    sharing = Counter(source for source, group in zip(sources, groups, strict=True) if not group[0].is_preview)
    uses: Counter[tuple[Path, str]] = Counter()
    found = []
    for source, group in zip(sources, groups, strict=True):
        name = formats.name_of(source) if source == group[0].path else source.name
        name += f" series {group[0].series_number}".rstrip() if sharing[source] > 1 else ""
        uses[source, name] += not group[0].is_preview
        found.append(Series(name + (f" ({uses[source, name]})" if uses[source, name] > 1 else ""), source, group))
    return found


def _grouped(items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())


def _group_alike(planes: Sequence[Plane], kind: KindName | None) -> list[Planes]:
    """Group the planes by folder, series, size and orientation."""
    groups = []
    for folder in _grouped(planes, lambda plane: plane.path.parent):
        series = _grouped(folder, lambda plane: (plane.series_uid, plane.series_number, plane.form))
        # Some exports give each slice a series of its own. Any file of several frames is a series of several.
        if kind == "volume" and len(series) == len(folder):
            series = _grouped(folder, lambda plane: plane.form)
        for each in series:
            parallel: list[Planes] = []
            for plane in each:
                if match := next((group for group in parallel if _parallel(plane, group[0])), None):
                    match.append(plane)
                else:
                    parallel.append([plane])
            groups += parallel
    return groups


def _parallel(one: Plane, other: Plane) -> bool:
    turns = zip(one.orientation, other.orientation, strict=False)
    sizes = zip(one.spacing[1:], other.spacing[1:], strict=True)
    return all(abs(a - b) <= ORIENTATION_TOLERANCE for a, b in turns) and all(abs(a - b) <= 1e-3 * a for a, b in sizes)


def _join_across_folders(groups: list[Planes]) -> list[Planes]:
    """Join the parts of each series, nearest folders first. Copies of a series stay apart."""
    joined = []
    for parts in _grouped(groups, lambda group: (group[0].series_uid, group[0].series_number, group[0].form)):
        for depth in reversed(range(1, max(len(part[0].path.parts) for part in parts))):
            nearby = _grouped(parts, lambda part, depth=depth: part[0].path.parts[:depth])  # type: ignore[misc]
            parts = [part for near in nearby for part in ([list(chain(*near))] if _are_parts(near) else near)]
        joined += parts
    return joined


def _are_parts(parts: list[Planes]) -> bool:
    """Return whether these sets of planes are parts of one series: parallel, with no position twice, and orderly."""
    first = parts[0][0]
    if len(parts) < 2 or not first.series_uid or first.is_radiograph:
        return False
    if not all(_parallel(first, part[0]) and (part[0].count == 1 or part[0].position) for part in parts):
        return False

    def are_disjoint(key: Callable[[Plane], Hashable]) -> bool:
        own = [set(map(key, part)) for part in parts]
        return sum(map(len, own)) == len(set().union(*own))

    planes = list(chain(*parts))
    is_placed = order.has_depth(planes)
    if is_placed and not are_disjoint(lambda plane: (plane.position, plane.phase)):
        return False
    if are_disjoint(lambda plane: plane.number) and (is_placed or _are_numbered_consecutively(parts)):
        return True  # A gap is then a missing part, and is refused as one.
    try:
        return is_placed and bool(order.order_planes(planes))
    except MorphosortError:
        return False


def _are_numbered_consecutively(parts: list[Planes]) -> bool:
    ranges = sorted((min(p.number for p in part), max(p.number for p in part)) for part in parts)
    return all(before[1] + 1 == after[0] for before, after in pairwise(ranges))


def _belong_together(group: Planes, kind: KindName | None) -> bool:
    """Return whether the planes are the slices or frames of one specimen, and not separate pictures."""
    first = group[0]
    if order.has_depth(group) or (all(plane.position for plane in group) and order.is_time_series(group)):
        return True
    if first.is_radiograph or any(plane.count > 1 for plane in group):
        return False
    is_sliced = first.thickness or first.spacing[0] or first.location is not None
    return kind == "volume" or bool(first.is_section and is_sliced and first.series_uid and len(group) > 2)


def _without_copies(group: Planes) -> Planes:
    """Drop the planes of a file that was copied twice, which would pass for other frames."""
    distinct = {(p.uid, p.index, p.position, p.location, p.phase, p.acquired, p.number): p for p in group}
    # Where no header differs from another, they say nothing of what the files hold.
    return list(distinct.values()) if len(distinct) > 1 else group
