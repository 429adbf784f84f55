"""Finds which columns of a table hold coordinates, from their headings."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import TypeAlias

from morphosort.engine.core.codes import Code
from morphosort.engine.core.problems import MorphosortError, Problem

_UNIT = re.compile(r"[(\[][^\d)\]]*[)\]]")
_WORD = re.compile(r"[0-9]{1,9}|[A-Z]+(?=[XYZxyz]\b)|[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+")
_SERIES = ("rawcoord", "proccoord", "coord", "v")

_Point: TypeAlias = tuple[str, ...]
"""What is left of a heading without its axis: ('lm', '3') for LM3_x."""


@dataclass(frozen=True)
class CoordinateColumns:
    indices: list[int]
    """Those of x1, y1, x2…"""
    dimensions: int = 2
    """0 for a row of many points whose headings do not say which numbers are x, y and z."""
    notices: tuple[Problem, ...] = ()
    names: tuple[str, ...] = ()
    """Those of the points, where the headings give more than numbers."""

    @property
    def is_wide(self) -> bool:
        """Whether a row is a specimen, not a landmark."""
        return len(self.indices) > 3


def words_of(heading: str) -> list[str]:
    """Split a heading into lower-case words without its unit: 'LM3_x (mm)' gives lm, 3, x."""
    return [word.lower() for word in _WORD.findall(_UNIT.sub("", heading))]


def coordinate_columns(headings: list[str]) -> CoordinateColumns | None:
    """Find the columns of three or more points (a wide table), or of one (a row for each landmark)."""
    if napari := _napari_axes(headings):
        return CoordinateColumns(napari, len(napari))
    points = _columns_by_point(headings)
    pairs = [point for point, axes in points.items() if "x" in axes and "y" in axes]
    if len(pairs) < 3 and (series := _numbered_columns(headings)):
        return CoordinateColumns(series, dimensions=0)
    if not pairs:
        return None
    families = Counter(_family(point) for point in pairs if _numbers(point))
    family, size = families.most_common(1)[0] if families else ((), 0)
    if size >= 3 and size > sum(families[_family(point)] < 3 for point in pairs):
        chosen = sorted((p for p in points if _numbers(p) and _family(p) == family), key=_numbers)
    elif len(pairs) >= 3:
        chosen = pairs
    elif families:
        return None
    else:
        chosen = [min(pairs, key=len)]
    wanted = "xyz" if any("z" in points[point] for point in chosen) else "xy"
    for axes in (points[point] for point in chosen):
        if lacking := [axis for axis in wanted if axis not in axes]:
            raise MorphosortError(f"the column {headings[max(axes.values())]} lacks its partner, {lacking[0]}")
    notices = []
    if unused := sorted(points[point]["x"] for point in set(pairs) - set(chosen)):
        message = f"Columns such as {headings[unused[0]]} are named unlike the landmarks, and were left out."
        notices.append(Problem(Code.OTHER_COORDINATES, message))
    names = tuple(_point_name(headings[points[point]["x"]]) for point in chosen)
    is_named = len(set(names)) > 2 and len(set(map(_family, chosen))) > 1
    indices = [points[point][axis] for point in chosen for axis in wanted]
    return CoordinateColumns(indices, len(wanted), tuple(notices), names if is_named else ())


def _point_name(heading: str) -> str:
    """Return the heading without its axis and unit: 'Left_eye_x (mm)' gives 'Left_eye'."""
    heading = _UNIT.sub("", heading)
    axis = [word for word in _WORD.finditer(heading) if word[0] in "xX"][-1:]
    name = "".join(heading[: word.start()] + heading[word.end() :] for word in axis).strip(" _.-:")
    return "" if name.isdecimal() else name


def _napari_axes(headings: list[str]) -> list[int]:
    """Return the columns of x, y and perhaps z among napari's axis-0, axis-1…, which end with x."""
    columns = [column for column, heading in enumerate(headings) if re.fullmatch(r"axis-[0-9]", heading)]
    if columns and "shape-type" in headings:
        raise MorphosortError("it holds napari's shapes, not points. Save a Points layer")
    if len(columns) > 3:
        raise MorphosortError(f"its napari points have {len(columns)} axes. Save points of one picture or volume")
    return sorted(columns, key=headings.__getitem__, reverse=True) if len(columns) > 1 else []


def _columns_by_point(headings: list[str]) -> dict[_Point, dict[str, int]]:
    """Return the column of each axis of each point."""
    if {"x", "y", "x.1", "y.1"} <= {heading.lower() for heading in headings}:  # pandas renames repeats so.
        headings = [heading.partition(".")[0] for heading in headings]
    points: dict[_Point, dict[str, int]] = defaultdict(dict)
    repeats: Counter[tuple[str, ...]] = Counter()
    for column, words in enumerate(map(words_of, headings)):
        axes = [word for word in words if word in {"x", "y", "z"}]
        if not axes:
            continue
        words.reverse()  # R turns the heading 1.X into X1.X.
        words.remove(axes[-1])
        point = tuple(reversed(words))
        repeats[axes[-1], *point] += 1
        if (copy := repeats[axes[-1], *point]) > 1:
            if _numbers(point):
                raise MorphosortError(f"two columns are headed {headings[column]}. Rename one")
            point = (*point, f"copy {copy}")
        points[point][axes[-1]] = column
    return points


def _numbers(point: _Point) -> list[int]:
    return [int(word) for word in point if word.isdecimal()]


def _family(point: _Point) -> _Point:
    return tuple(word for word in point if not word.isdecimal())


def _numbered_columns(headings: list[str]) -> list[int]:
    """Return the columns that are numbered straight through, such as MorphoJ's ProcCoord1, ProcCoord2…"""
    found: dict[str, dict[int, int]] = defaultdict(dict)
    for column, words in enumerate(map(words_of, headings)):
        if words and words[-1].isdecimal():
            found["".join(words[:-1])][int(words[-1])] = column
    prefix = next((prefix for prefix in _SERIES if len(found[prefix]) >= 6), None)
    if not prefix:
        return []
    count = len(found[prefix])
    if count % 6 in {1, 5} or max(found[prefix]) - min(found[prefix]) >= count:
        raise MorphosortError(f"its {count} numbered coordinate columns do not make whole points")
    return [column for _, column in sorted(found[prefix].items())]
