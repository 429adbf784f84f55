"""Finds digitising faults: mirrored shapes, and swapped, misplaced or missing points."""

from dataclasses import dataclass

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.codes import Code
from morphosort.engine.kinds.landmarks.checks.copies import first_copies
from morphosort.engine.kinds.landmarks.geometry.neighbours import (
    NeighbourModel,
    all_present,
    partial_preshapes,
    row_blocks,
    squared_distances,
)
from morphosort.engine.kinds.landmarks.geometry.shapes import (
    as_points,
    as_rows,
    cosines,
    from_rows,
    mirror_images,
    paired_cosines,
)

_MOST_EXAMPLES = 2000
_FEWEST_EXAMPLES = 5
_VOTERS = 200
"""The most shapes that vote on which way round the others should lie."""
_OUTLIER = 4.0
"""An outlier's worst point is this many times further out than is usual."""
_SUSPECT = 2.0
"""From so many times further out than is usual, a swap of two points is tried."""
_MAX_VOTING_DISTANCE = 0.4
"""Shapes further apart than this Procrustes distance say nothing about each other's handedness."""


@dataclass(frozen=True)
class Fault:
    index: int
    code: Code
    points: tuple[int, ...] = ()
    """Counted from 0: those that are missing, the swapped pair, or an outlier's worst point."""


def find_faults(points: Array, reference: Array | None = None) -> list[Fault]:
    """Return the faults of (n, k, 2 or 3) specimens with NaN for missing points, in order of specimen.

    They are judged against m `reference` preshapes, or else against each other. Mirroring needs two whole shapes to go
    by, and outliers and swaps five. Copies count once.
    """
    if not points.size:
        return []
    shapes, present = partial_preshapes(points)
    faults = [
        Fault(int(index), Code.MISSING_LANDMARKS, tuple(np.flatnonzero(~present[index]).tolist()))
        for index in np.flatnonzero(~present.all(axis=1))
    ]
    usable = np.flatnonzero(shapes.any(axis=1) & (present.sum(axis=1) >= 3))
    if len(usable):
        faults += _shape_faults(points[usable], usable.tolist(), reference)
    return sorted(faults, key=lambda fault: fault.index)


def _shape_faults(points: Array, indices: list[int], reference: Array | None) -> list[Fault]:
    """Return the mirrored shapes, and then the swapped and misplaced points. `indices` numbers the specimens."""
    shapes, present = partial_preshapes(points)
    rows = np.arange(len(shapes))
    first = first_copies(points)
    faults: list[Fault] = []
    own = np.full(len(shapes), -1)
    if reference is None:
        chosen = _sample(rows[(first == rows) & present.all(axis=1)], _example_count(shapes))
        own[chosen] = np.arange(len(chosen))
        examples, own = shapes[chosen], own[first]
    else:
        examples = _sample(reference, _example_count(shapes))
        examples = examples[first_copies(as_points(examples)) == np.arange(len(examples))]
    if not len(examples):
        return faults

    voters = _to_one_handedness(_sample(examples, _VOTERS))
    mirrored = _are_mirrored(shapes, present, voters)
    faults += [Fault(indices[n], Code.MIRRORED) for n in rows[mirrored]]
    if len(examples) < _FEWEST_EXAMPLES:
        return faults
    # A mirrored shape is judged further as it would be once reflected.
    shapes = np.where(mirrored[:, None], mirror_images(shapes), shapes)
    turned = _are_mirrored(examples, all_present(examples), voters)
    model = NeighbourModel(np.where(turned[:, None], mirror_images(examples), examples))
    limit = _OUTLIER * (1 + 4 / len(examples))  # A few examples say little about what is usual.
    for row, misplaced in _misplaced(model, shapes, present, own, limit):
        faults.append(Fault(indices[row], Code.SWAPPED if len(misplaced) == 2 else Code.OUTLIER, misplaced))
    return faults


def _example_count(shapes: Array) -> int:
    return int(np.clip(100_000 // shapes.shape[1], 100, _MOST_EXAMPLES))


def _sample(items: Array, most: int) -> Array:
    """Return a fixed random subset. Even steps could pick only the left wings of alternating pairs."""
    return items[np.sort(np.random.default_rng(0).permutation(len(items))[:most])]


def _spacing(shapes: Array) -> float:
    """Return the median Procrustes distance from a shape to the nearest different one."""
    sample = _sample(shapes, _VOTERS)
    squared = 1 - cosines(sample, sample) ** 2
    nearest = np.where(squared > 1e-14, squared, np.inf).min(axis=1)
    return float(np.sqrt(np.median(nearest)))


def _votes(shapes: Array, present: Array, voters: Array) -> Array:
    """Return (n, m) votes: 1 where a voter is far nearer to the shape than to its mirror image, −1 for the reverse."""
    direct, reflected = (squared_distances(z, present, voters) + 1e-9 for z in (shapes, mirror_images(shapes)))
    votes: Array = (3 * direct < reflected).astype(int) - (3 * reflected < direct)
    return np.where(np.minimum(direct, reflected) < _MAX_VOTING_DISTANCE**2, votes, 0)


def _to_one_handedness(voters: Array) -> Array:
    """Reflect each shape that most similar ones vote against. Going backwards lets the first settle a tie."""
    votes = _votes(voters, all_present(voters), voters)
    np.fill_diagonal(votes, 0)
    hands = np.ones(len(voters), int)
    for row in list(reversed(range(len(voters)))) * 2:
        hands[row] = np.sign(votes[row] @ hands) or hands[row]
    return np.where(hands[:, None] < 0, mirror_images(voters), voters)


def _are_mirrored(shapes: Array, present: Array, voters: Array) -> Array:
    """Return which shapes the voters oppose by four to one, and that differ from their mirror image beyond noise."""
    opposed = np.empty(len(shapes), bool)
    for block in row_blocks(len(shapes), len(voters)):
        votes = _votes(shapes[block], present[block], voters)
        opposed[block] = (votes < 0).sum(axis=1) > 4 * (votes > 0).sum(axis=1)
    noise = float(np.clip(3 * _spacing(voters), 0.05, 0.9)) if len(voters) > 1 else 0.1
    # Where some shapes are as good as straight, slender ones may bend either way.
    if np.quantile(_handedness(voters), 0.1) < noise:
        noise = max(noise, 0.5)
    mirrored: Array = opposed & (_handedness(shapes) > noise)
    return mirrored


def _handedness(shapes: Array) -> Array:
    """Return the Procrustes distance from each shape to its mirror image: 0 if it is straight, or in 3D flat."""
    distances: Array = np.sqrt(np.maximum(1 - paired_cosines(shapes, mirror_images(shapes)) ** 2, 0))
    return distances


def _misplaced(
    model: NeighbourModel, shapes: Array, present: Array, own: Array, limit: float
) -> list[tuple[int, tuple[int, ...]]]:
    """Return the faulty rows, each with its worst point, or with the pair whose exchange makes it ordinary."""
    misfit = model.misfit(shapes, present, own)
    suspects = np.flatnonzero(misfit.by_point.max(axis=1) > _SUSPECT)
    shapes, present, own, pull = (a[suspects] for a in (shapes, present, own, misfit.pull))
    errors, rows = misfit.by_point[suspects], np.arange(len(suspects))
    before, ranked = errors.max(axis=1), np.argsort(-errors, axis=1)
    after, pairs = before.copy(), np.zeros((len(rows), 2), int)
    # Try swapping each of the three worst points with its two likely partners.
    guesses = [(a, b) for a in ranked[:, :3].T for b in model.partners(shapes, present, pull, a)]
    for points, partners in guesses:
        swapped = as_rows(shapes).copy()
        swapped[rows, :, points], swapped[rows, :, partners] = swapped[rows, :, partners], swapped[rows, :, points]
        trial = model.misfit(from_rows(swapped), present, own).by_point.max(axis=1)
        better = trial < after
        after[better], pairs[better] = trial[better], np.sort([points, partners], axis=0).T[better]
    cured = (after < before / 2) & (after < limit)
    return [
        (int(suspects[n]), tuple((pairs[n] if cured[n] else ranked[n, :1]).tolist()))
        for n in rows[cured | ((before > limit) & ~misfit.in_company[suspects])]
    ]
