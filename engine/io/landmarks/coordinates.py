"""What the landmark formats share: turning text into points, naming specimens, and refusing 3D."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate, chain, pairwise
from pathlib import Path

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.limits import MAX_LANDMARKS, MAX_SPECIMENS, require_within
from morphosort.engine.core.problems import MorphosortError, Problem
from morphosort.engine.io.tables.text import numbers


class NotPlanarError(MorphosortError):
    def __init__(self, evidence: str) -> None:
        super().__init__(
            f"it holds three-dimensional landmarks ({evidence}), and the methods are planar. "
            "Use landmarks placed on flat photos"
        )


@dataclass
class LandmarkRecord:
    """One specimen's coordinates as text (x1, y1, x2…), with the line of each."""

    cells: list[str] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    fault: str = ""
    """Why it cannot be read, with the line."""

    def add(self, line: int, cells: Sequence[str]) -> None:
        self.cells += cells
        self.lines += [line] * len(cells)

    def fail(self, fault: str) -> None:
        self.fault = self.fault or fault


def parse_points(entries: Sequence[LandmarkRecord]) -> list[Array]:
    """(k, 2) points for each entry. An entry that holds anything but pairs of numbers gets a fault."""
    require_within(len(entries), MAX_SPECIMENS, "specimens")
    sizes = [len(entry.cells) // 2 * 2 for entry in entries]
    require_within(max(sizes, default=0) // 2, MAX_LANDMARKS, "landmarks")
    values = numbers(list(chain.from_iterable(e.cells[:n] for e, n in zip(entries, sizes, strict=True))))
    starts = [0, *accumulate(sizes)]
    bad = np.flatnonzero(np.isinf(values))
    owners, firsts = np.unique(np.searchsorted(starts, bad, side="right") - 1, return_index=True)
    for owner, position in zip(owners, bad[firsts], strict=True):
        entry, at = entries[owner], position - starts[owner]
        entry.fail(f"line {entry.lines[at]} has “{entry.cells[at][:40]}” where a coordinate should be")
    for entry in entries:
        if len(entry.cells) % 2:
            entry.fail(f"line {entry.lines[-1]} ends with an x that has no y")
    points = values.reshape(-1, 2)
    points[~np.isfinite(points).all(axis=1)] = np.nan
    return [points[start // 2 : end // 2] for start, end in pairwise(starts)]


def split_coordinates(line: str) -> list[str]:
    """The numbers on a line, where a comma may part two numbers or mark the decimals of one."""
    words = line.replace(";", " ").split()
    if "," not in line:
        return words
    if len(words) == 1:
        return words[0].rstrip(",").split(",")
    return [cell for word in words if (cell := word.strip(","))]


def stated_count(text: str, line: int, limit: int, what: str) -> int:
    if not re.fullmatch(r"[0-9]{1,30}", text):
        raise MorphosortError(f"line {line} has “{text[:40]}” where the number of {what} should be")
    require_within(int(text), limit, f"{what} on line {line}")
    return int(text)


def numbered_name(path: Path, index: int, total: int) -> str:
    """The name of a specimen that has none: its file's, with its place if the file holds several."""
    return path.stem if total == 1 else f"{path.stem}-{index + 1}"


def other_names(name: str, *candidates: str) -> tuple[str, ...]:
    return tuple(other for other in dict.fromkeys(candidates) if other and other != name)


def unreadable(path: Path, name: str, fault: str) -> Problem:
    return Problem("unreadable", f"{path.name}: {fault}.", (name,))


def check_pairing(shapes: Sequence[Array]) -> tuple[Problem, ...]:
    """For files that do not say which numbers are x and y: refuse clear triples, and tell of any doubt."""
    size = shapes[0].size if shapes else 0
    if not size or size % 3:
        return ()
    rows = np.array([s.ravel() for s in shapes[:500] if s.size == size and np.isfinite(s).all()])
    if len(rows) and size > 6:
        if _is_centred(rows, 3):
            raise NotPlanarError("its numbers come in threes")
        # Moving a specimen shifts every second number alike in a plane, and every third in space.
        moves = rows - rows.mean(axis=0)
        in_pairs, in_threes = (moves.reshape(len(rows), -1, d).var(axis=1, ddof=1).mean() for d in (2, 3))
        if len(rows) > 2 and in_threes < in_pairs / 2:
            raise NotPlanarError("its numbers come in threes")
        if _is_centred(rows, 2) or in_pairs < in_threes / 2:
            return ()
    message = "The numbers were read as x, y pairs. If they are x, y, z, the methods do not suit them."
    return (Problem("assumed-planar", message),)


def _is_centred(rows: Array, dimensions: int) -> bool:
    centres = rows.reshape(len(rows), -1, dimensions).mean(axis=1)
    return bool(np.abs(centres).max() < 1e-3 * rows.std())
