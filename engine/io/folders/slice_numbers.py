"""The order of slices, from the numbers in their names."""

import re
from collections import defaultdict
from collections.abc import Sequence
from decimal import Decimal
from itertools import pairwise
from pathlib import Path
from typing import TypeAlias

from morphosort.engine.io.rasters import formats

Numbers: TypeAlias = dict[Path, Decimal]
"""In rising order."""

_DEPTH = re.compile(r"(?<![a-z])(z|sl|slice|plane|section|layer)[ _-]?$")
"""A word before a number which says that it counts slices."""
# After a hyphen that merely parts the words, only a second one is a minus.
_SIGNED = [re.compile(rf"{sign}[0-9]+(?:[.,][0-9]+)?") for sign in ("(?:(?<=-)-)?", "[-+]?")]


def numbered_runs(paths: Sequence[Path]) -> list[Numbers]:
    """Return the sets of files whose names differ by one running number."""
    runs: list[Numbers] = []
    for token in _SIGNED:
        runs += _runs_by_position(paths, token)
        taken = {path for run in runs for path in run}
        paths = [path for path in paths if path not in taken]
    return [
        dict(sorted(run.items(), key=lambda item: item[1])) for run in (*runs, *_runs_by_count(paths)) if len(run) > 1
    ]


def common_prefix(run: Numbers) -> str:
    """Return what comes before the running number in the files' names."""
    # The first and last names, as alternating runs of text and of digits.
    first, second = (re.split(r"([0-9]+)", path.name) for path in (next(iter(run)), next(reversed(run))))
    for place, (one, other) in enumerate(zip(first, second, strict=False)):
        if one != other:
            return "".join(first[: place + (one.rstrip("-+") == other.rstrip("-+"))]).strip(" _-+.")
    return ""


def _format(path: Path) -> str:
    return path.suffix.lower()[:3]  # Three characters tell formats apart, but not .tif from .tiff.


def _runs_by_position(paths: Sequence[Path], token: re.Pattern[str]) -> list[Numbers]:
    """Return the runs whose numbers pass through zero, or go by even decimal steps."""
    groups: dict[object, Numbers] = defaultdict(dict)
    for path in paths:
        name = formats.name_of(path).casefold()
        for match in token.finditer(name):
            position = Decimal(match[0].replace(",", "."))
            groups[name[: match.start()], name[match.end() :], _format(path)][path] = position
    runs, taken = [], set[Path]()
    for run in sorted(groups.values(), key=len, reverse=True):
        values = sorted(run.values())
        steps = [after - before for before, after in pairwise(values)]
        has_fraction = len(values) > 2 and any(value % 1 for value in values)
        # A missing slice doubles a step, where scan 1.001… and scan 2.001… lie far apart.
        is_even = has_fraction and min(steps) > 0 and max(steps) < min(steps) * Decimal("3.5")
        is_placed = values[0] < 0 <= values[-1] or (is_even and int(values[0]) != int(values[-1]) and values[0] >= 0)
        if is_placed and taken.isdisjoint(run):
            runs.append(run)
            taken |= set(run)
    return runs


def _runs_by_count(paths: Sequence[Path]) -> list[Numbers]:
    """Group files whose names differ only in their numbers, and give each file the number that counts its slice."""
    patterns: dict[tuple[str, ...], dict[Path, list[int]]] = defaultdict(dict)
    for path in paths:
        parts = re.split(r"([0-9]+)", formats.name_of(path).casefold())
        patterns[*parts[::2], _format(path)][path] = [int(digits) for digits in parts[1::2]]
    runs: dict[object, Numbers] = defaultdict(dict)
    for pattern, numbers in patterns.items():
        variety = [len(set(column)) for column in zip(*numbers.values(), strict=True)]
        varying = [place for place, count in enumerate(variety) if count > 1]
        if not varying:
            continue
        # In scan1_z1, scan1_z2, scan2_z1…, the z, or else the last number, counts slices. The others tell scans apart.
        is_one_run = variety[varying[0]] == len(numbers)
        depths = [place for place in varying if _DEPTH.search(pattern[place])]
        place = varying[0] if is_one_run else (depths or varying)[-1]
        for path, found in numbers.items():
            others = found[:place] + found[place + 1 :]
            runs[pattern, () if is_one_run else tuple(others)][path] = Decimal(found[place])
    return list(runs.values())
