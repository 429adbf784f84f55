"""Folders in which each picture is one slice of a volume."""

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from pathlib import Path

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.codes import Code
from morphosort.engine.core.problems import MorphosortError, Problem
from morphosort.engine.core.progress import Progress
from morphosort.engine.io.folders.slice_numbers import Numbers, common_prefix, numbered_runs
from morphosort.engine.io.rasters import formats, voxels
from morphosort.engine.io.rasters.file_array import CHOOSE_IMAGES, CHOOSE_VOLUMES, COLOUR, FileArray, standardise
from morphosort.engine.io.raw_specimen import ReadOptions
from morphosort.engine.io.readers import TIFF, Reader

MAYBE_SLICES = Problem(
    Code.MAYBE_SLICES,
    f"These pictures look like slices of one volume. If they are, choose {CHOOSE_VOLUMES}.",
)
BY_NAME = Problem(Code.SLICE_ORDER, "The slices have no numbers, so they were stacked in order of name.")
MAYBE_PARTS = Problem(
    Code.MAYBE_PARTS,
    "The slice numbers run on from one of these folders to the next. "
    "If they are parts of one scan, call them part1, part2…",
)
_PART = re.compile(r"[ _-]*(part|pt|dis[ck]|cd|dvd|chunk)[ _-]*([0-9]+|[a-z])", re.IGNORECASE)
SAMPLES = 5
"""How many pairs of neighbouring pictures are looked at. A shorter run is not judged."""
THUMBNAIL_SIDE = 32


@dataclass(frozen=True, eq=False)
class Run:
    """The pictures that may make one volume."""

    source: Path
    numbers: Numbers
    notices: tuple[Problem, ...] = ()

    @cached_property
    def stem(self) -> str:
        return "" if BY_NAME in self.notices else common_prefix(self.numbers)

    @property
    def span(self) -> tuple[Decimal, Decimal]:
        return min(self.numbers.values()), max(self.numbers.values())


def runs_among(flat: dict[Path, bool | None]) -> list[Run]:
    """Return the runs in one folder, given what `is_flat` says of each of its pictures and volumes.

    Pictures without numbers make a volume only if they are all that the folder holds.
    """
    if not any(flat.values()):
        return []
    # A damaged slice stays in its run, so that the volume is not taken to end before it.
    paths = [path for path in flat if flat[path] is not False]
    runs = [Run(paths[0].parent, numbers) for numbers in numbered_runs(paths)]
    if not runs and len(paths) == len(flat) > 1:
        return [Run(paths[0].parent, {path: Decimal(place) for place, path in enumerate(paths)}, (BY_NAME,))]
    return runs


def join_parts(runs: list[Run]) -> list[Run]:
    """Join runs that are spread over subfolders. A camera's count runs on too, so the names must show it."""
    siblings = defaultdict(list)
    for run in runs:
        siblings[run.source.parent, run.stem, next(iter(run.numbers)).suffix, run.notices].append(run)
    joined = []
    for (parent, stem, _, notices), parts in siblings.items():
        spans = sorted(part.span for part in parts)
        gaps = {after[0] - before[1] for before, after in itertools.pairwise(spans)}
        if notices or len({part.source for part in parts}) < max(2, len(parts)) or min(gaps) <= 0:
            joined += parts
        elif all(map(_is_called_part, parts)) or (gaps == {1} and _is_named_after(stem, parent)):
            numbers = (item for part in parts for item in part.numbers.items())
            joined.append(Run(parent, dict(sorted(numbers, key=lambda item: item[1]))))
        else:
            joined += [replace(part, notices=(MAYBE_PARTS,) * (gaps == {1})) for part in parts]
    return joined


def _is_called_part(run: Run) -> bool:
    """Return whether the run's folder is named like part2, or like 0500-0999 after its slices' numbers."""
    name = run.source.name.removeprefix(run.source.parent.name)
    stated = [int(number) for number in re.findall("[0-9]+", name)]
    return bool(_PART.fullmatch(name)) or (len(stated) == 2 and stated[0] == run.span[0] < run.span[1] <= stated[1])


def _is_named_after(stem: str, folder: Path) -> bool:
    """Return whether files such as seed7_0001.tif lie in seed7, which with its number is no class."""
    return bool(re.search("[0-9]", folder.name)) and stem.casefold().startswith(folder.name.casefold())


def named_runs(runs: list[Run]) -> Iterator[tuple[str, Run]]:
    """Yield each run with a name: its folder's, and its files' too where a folder holds several."""
    folders, stems = Counter(run.source for run in runs), Counter((run.source, run.stem) for run in runs)
    for run in runs:
        own = run.stem if run.stem and stems[run.source, run.stem] == 1 else next(iter(run.numbers)).name
        yield run.source.name + (f" {own}" if folders[run.source] > 1 else ""), run


def read(run: Numbers, options: ReadOptions, progress: Progress) -> FileArray:
    """Stack the slices of a run, with the axes Z, Y and X."""
    paths, notices = list(run), dict.fromkeys(_order_notices(run))
    first = _slice(paths[0], options)
    data = voxels.allocate((len(paths), *first.data.shape), first.data.dtype)
    for index, path in enumerate(progress.over(paths, f"Reading {paths[0].parent.name}")):
        picture = _slice(path, options) if index else first
        if (picture.data.shape, picture.data.dtype) != (first.data.shape, first.data.dtype):
            raise MorphosortError(
                f"{path.name} differs from {paths[0].name} in size or bit depth, so they are not slices of "
                f"one volume. Move the odd one out, or choose {CHOOSE_IMAGES}."
            )
        data[index] = picture.data
        notices |= dict.fromkeys(picture.notices if picture.colour is None else (*picture.notices, COLOUR))
    # A slice cannot know how many of its neighbours were kept, so only the pixel size carries over.
    return replace(first, data=data, axes="ZYX", spacing={**first.spacing, "Z": 0}, colour=None, notices=tuple(notices))


def look_like_slices(paths: Sequence[Path]) -> bool:
    """Return whether neighbours are much more alike than distant pictures, which separate specimens are not."""
    if len(paths) < SAMPLES:
        return False
    places = np.unique(np.linspace(0, len(paths) - 2, SAMPLES + 2)[1:-1].round().astype(int))
    shapes, thumbnails = set(), {}
    for place in sorted({*places, *(places + 1)}):
        try:
            picture = _slice(paths[place], ReadOptions()).data
        except MorphosortError:
            return False
        shapes.add((picture.shape, picture.dtype))
        if len(shapes) > 1:
            return False
        thumbnails[place] = _thumbnail(picture)
    near = [np.abs(thumbnails[place] - thumbnails[place + 1]).mean() for place in places]
    far = [np.abs(thumbnails[a] - thumbnails[b]).mean() for a, b in itertools.combinations(thumbnails, 2) if b > a + 1]
    return bool(np.median(near) <= 0.6 * np.median(far))


def is_flat(path: Path, reader: Reader) -> bool | None:
    """Return whether the file is one picture and not a stack, or None if it is damaged."""
    if reader is not TIFF:
        return True
    from morphosort.engine.io.rasters import tiff

    with suppress(MorphosortError), formats.reading_errors():
        return tiff.is_flat(path)
    return None


def _order_notices(run: Numbers) -> list[Problem]:
    """Refuse numbers that do not rise evenly, and return a notice if they rise by more than 1."""
    paths, steps = list(run), [after - before for before, after in itertools.pairwise(run.values())]
    least, most = min(steps), max(steps)
    is_rounded = any(number % 1 for number in run.values()) and 2 * most < 3 * least
    if least == 0 or (least != most and not is_rounded):
        at = steps.index(most if least else least)
        raise MorphosortError(
            f"the slice numbers {'have a gap' if least else 'repeat'} between {paths[at].name} and "
            f"{paths[at + 1].name}. Restore any missing slice, or renumber the files if none is missing."
        )
    return [Problem(Code.SLICE_STEP, f"The slices are numbered in steps of {least}.")] if least != 1 else []


def _slice(path: Path, options: ReadOptions) -> FileArray:
    with formats.reading_errors(f"slice {path.name}: ", path):
        stack = standardise(formats.read_arrays(path)[0], replace(options, kind="image"))
        if stack.axes != "YX":
            raise MorphosortError("it is a stack of its own. Move it to another folder.")
    return stack


def _thumbnail(picture: Array) -> Array:
    """Return the picture's block means, which leave out the noise."""
    down, across = (max(1, side // THUMBNAIL_SIDE) for side in picture.shape)
    rows, columns = picture.shape[0] // down, picture.shape[1] // across
    blocks = picture[: rows * down, : columns * across].reshape(rows, down, columns, across)
    means: Array = np.nan_to_num(blocks.mean(axis=(1, 3)), posinf=0, neginf=0)
    return means
