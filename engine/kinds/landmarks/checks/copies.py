"""Finding copies of one shape, though moved, turned, scaled, mirrored and rounded."""

from functools import lru_cache

import numpy as np
from scipy.spatial import KDTree

from morphosort.engine.core.arrays import Array
from morphosort.engine.features import copies
from morphosort.engine.kinds.landmarks.geometry.neighbours import partial_preshapes
from morphosort.engine.kinds.landmarks.geometry.shapes import as_rows, cosines, layout_of, mirror_images, paired_cosines

_SAMPLE = 200
_ALWAYS_ROUNDING = 5e-4
"""The Procrustes distance that rounding unit-sized coordinates to four decimals stays within."""


def first_copies(points: Array) -> Array:
    """Return, for each of (n, k, 2 or 3) specimens, the first row that is the same to rounding, usually its own."""
    shapes, present = partial_preshapes(points)
    first = np.arange(len(points))
    usable = first[shapes.any(axis=1) & (present.sum(axis=1) >= 3)]
    if len(usable) > 1:
        first[usable] = usable[_first_within_rounding(shapes[usable], _rounding(points[usable]))]
    return first


def _rounding(points: Array) -> Array:
    """Return the Procrustes distance by which rounding to its few decimals may have moved each shape."""
    known, step = np.nan_to_num(points), np.zeros(len(points))
    for decimals in range(6, -1, -1):
        step[np.abs(known - known.round(decimals)).max(axis=(1, 2)) < 10.0 ** -(decimals + 2)] = 10.0**-decimals
    size = np.sqrt(np.nanvar(points, axis=1).sum(axis=1))
    # The mean squared error is step² / 12 a coordinate, and few points stray further from that mean.
    rounding: Array = step / size / np.sqrt(12 / points.shape[2]) * (1 + 1.2 / np.sqrt(points.shape[1]))
    return rounding


def _first_within_rounding(shapes: Array, rounding: Array) -> Array:
    """Return each preshape's first copy: one nearer than rounding allows, and than chance would bring a stranger."""
    count, (k, dimensions), mirrored = len(shapes), layout_of(shapes), mirror_images(shapes)
    freedom = 2 * k - 4 if dimensions == 2 else 3 * k - 7

    def allowed(rows: Array, others: Array) -> Array:
        distances: Array = np.maximum(np.hypot(rounding[rows], rounding[others]), _ALWAYS_ROUNDING)
        return distances

    # Among many shapes of few points, or coarsely rounded ones, some are very alike by chance.
    some = np.random.default_rng(0).permutation(count)[:_SAMPLE]
    gaps = _distances(cosines(shapes[some], mirrored[some]), cosines(shapes[some], shapes[some]))
    spacing = np.median(np.where(gaps > allowed(some[:, None], some), gaps, np.inf).min(axis=1))
    # The chance of a pair within a distance grows as its power `freedom`, the dimension of shape space. This share of
    # the sample's spacing gives about one false pair in a hundred sets.
    by_chance = min((1e-2 * _SAMPLE / max(count, _SAMPLE) ** 2) ** (1 / freedom), 0.5)
    chance_limit = max(float(spacing) * by_chance if np.isfinite(spacing) else _ALWAYS_ROUNDING, 1e-6)

    def misfit(rows: Array, others: Array) -> Array:
        gaps = _distances(paired_cosines(shapes[rows], mirrored[others]), paired_cosines(shapes[rows], shapes[others]))
        misfits: Array = gaps / np.minimum(allowed(rows, others), chance_limit)
        return misfits

    # With real probes these keys ignore turns and mirroring, and differ by no more than the shapes do.
    keys = np.linalg.norm(as_rows(shapes) @ copies.unit(np.random.default_rng(0).normal(size=(8, k))).T, axis=1)
    reach = min(chance_limit, max(2 * rounding.max(), _ALWAYS_ROUNDING))
    _, heads, sets = np.unique(keys.round(10), axis=0, return_index=True, return_inverse=True)
    rows, same = np.arange(count), heads[sets.ravel()]

    @lru_cache(maxsize=1)
    def tree(among: bytes) -> KDTree:
        return KDTree(keys[np.frombuffer(among, int)])

    def shortlist(rows: Array, among: Array) -> Array:
        gaps, near = tree(among.tobytes()).query(keys[rows], k=4, p=np.inf, distance_upper_bound=reach)
        return np.where(np.isfinite(gaps), among[near % len(among)], rows[:, None])

    return copies.first_copies(np.where(misfit(rows, same) < 1, same, rows), shortlist, misfit)


def _distances(mirrored: Array, direct: Array) -> Array:
    """Convert cosines to Procrustes distances, to a shape or to its mirror image, whichever is nearer."""
    distances: Array = np.sqrt(np.maximum(1 - np.maximum(mirrored, direct) ** 2, 0))
    return distances
