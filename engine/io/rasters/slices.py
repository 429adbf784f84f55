"""Folders in which each picture is one slice of a volume."""

import itertools
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.problems import MorphosortError, Problem
from morphosort.engine.core.progress import Progress
from morphosort.engine.io.rasters import formats, voxels
from morphosort.engine.io.rasters.file_array import CHOOSE_IMAGES, CHOOSE_VOLUMES, COLOUR, FileArray, plain
from morphosort.engine.io.raw_specimen import ReadOptions

MAYBE_SLICES = Problem(
    "maybe-slices",
    f"These pictures look like slices of one volume. If they are, choose {CHOOSE_VOLUMES}.",
)
UNNUMBERED = -1
SAMPLES = 5
THUMBNAIL_SIDE = 32


def numbered_runs(paths: Sequence[Path]) -> list[dict[Path, int]]:
    """Sets of files whose names differ by one running number, each with its numbers in rising order."""
    patterns: dict[tuple[str, ...], dict[Path, list[int]]] = defaultdict(dict)
    for path in paths:
        parts = re.split(r"([0-9]+)", formats.name_of(path).casefold())
        # Three characters of the extension tell formats apart, but not .tif from .tiff.
        patterns[*parts[::2], path.suffix.lower()[:3]][path] = [int(digits) for digits in parts[1::2]]
    runs: dict[object, dict[Path, int]] = defaultdict(dict)
    for pattern, numbers in patterns.items():
        variety = [len(set(column)) for column in zip(*numbers.values(), strict=True)]
        varying = [place for place, count in enumerate(variety) if count > 1]
        if not varying:
            continue
        # In scan1_z1, scan1_z2, scan2_z1…, the last number counts slices and the others tell scans apart.
        is_one_run = variety[varying[0]] == len(numbers)
        place = varying[0] if is_one_run else varying[-1]
        for path, found in numbers.items():
            runs[pattern, () if is_one_run else tuple(found[:place])][path] = found[place]
    return [dict(sorted(run.items(), key=lambda item: item[1])) for run in runs.values() if len(run) > 1]


def volumes_among(pictures: dict[Path, str], is_all: bool) -> dict[str, dict[Path, int]]:
    """The slices of each volume, by its name. `pictures` are of one folder, each with its format.

    Pictures without numbers make a volume only if they are all that the folder holds (`is_all`).
    """
    shapes = {path: _is_flat(path, module) for path, module in pictures.items()}
    if not any(shapes.values()):
        return {}
    # A damaged slice stays in its run, so that the volume is not taken to end before it.
    flat = [path for path, is_flat in shapes.items() if is_flat is not False]
    runs, folder = numbered_runs(flat), flat[0].parent.name
    if not runs and is_all and len(flat) == len(pictures) > 1:
        runs = [dict.fromkeys(flat, UNNUMBERED)]
    if len(runs) == 1:
        return {folder: runs[0]}
    stems = [_stem(run) for run in runs]
    return {
        f"{folder} {stem if stem and stems.count(stem) == 1 else next(iter(run)).name}": run
        for stem, run in zip(stems, runs, strict=True)
    }


def read(run: dict[Path, int], options: ReadOptions, progress: Progress) -> FileArray:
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
    """Whether neighbours are much more alike than distant pictures, which separate specimens are not."""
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


def _stem(run: dict[Path, int]) -> str:
    """What comes before the running number."""
    first, second = (re.split(r"([0-9]+)", path.name) for path in list(run)[:2])
    shared = itertools.takewhile(lambda pair: pair[0] == pair[1], zip(first, second, strict=True))
    return "".join(part for part, _ in shared).strip(" _-.")


def _is_flat(path: Path, module: str) -> bool | None:
    """None if the file is damaged."""
    if module != "tiff":
        return True
    from morphosort.engine.io.rasters import tiff

    with suppress(MorphosortError), formats.plain_errors():
        return tiff.is_flat(path)
    return None


def _order_notices(run: dict[Path, int]) -> list[Problem]:
    """Refuses numbers that do not rise evenly."""
    if UNNUMBERED in run.values():
        return [Problem("slice-order", "The slices have no numbers, so they were stacked in order of name.")]
    paths, steps = list(run), np.diff(list(run.values()))
    if steps.min() == 0 or steps.min() != steps.max():
        at = int(steps.argmin() if steps.min() == 0 else steps.argmax())
        raise MorphosortError(
            f"the slice numbers {'have a gap' if steps.min() else 'repeat'} between {paths[at].name} and "
            f"{paths[at + 1].name}. Restore any missing slice, or renumber the files if none is missing."
        )
    return [Problem("slice-step", f"The slices are numbered in steps of {steps[0]}.")] if steps[0] > 1 else []


def _slice(path: Path, options: ReadOptions) -> FileArray:
    with formats.plain_errors(f"slice {path.name}: "):
        stack = plain(formats.read_arrays(path)[0], replace(options, kind="image"))
        if stack.axes != "YX":
            raise MorphosortError("it is a stack of its own. Move it to another folder.")
    return stack


def _thumbnail(picture: Array) -> Array:
    """Block means, which leave out the noise."""
    down, across = (max(1, side // THUMBNAIL_SIDE) for side in picture.shape)
    rows, columns = picture.shape[0] // down, picture.shape[1] // across
    blocks = picture[: rows * down, : columns * across].reshape(rows, down, columns, across)
    means: Array = np.nan_to_num(blocks.mean(axis=(1, 3)), posinf=0, neginf=0)
    return means
