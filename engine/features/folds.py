"""Splitting specimens for validation so that a group is never on both sides."""

from collections.abc import Hashable, Iterable, Sequence

import numpy as np

from morphosort.engine.core.arrays import Array


def group_numbers(groups: Sequence[Hashable], copy_pairs: Iterable[tuple[int, int]] = ()) -> Array:
    """Number each specimen's group from 0. An unnamed group stands alone, and each of `copy_pairs` joins two."""
    from scipy.sparse import coo_array, csgraph

    first: dict[Hashable, int] = {}
    heads = [first.setdefault(group, position) if group else position for position, group in enumerate(groups)]
    links = np.hstack([np.array([np.arange(len(heads)), heads], int), np.array(list(copy_pairs), int).reshape(-1, 2).T])
    graph = coo_array((np.ones(links.shape[1]), tuple(links)), shape=(len(heads),) * 2)
    numbers: Array = csgraph.connected_components(graph, directed=False)[1].astype(int)
    return numbers


def groups_per_class(y: Array, groups: Array, classes: int) -> Array:
    """Return the number of different groups in each class."""
    return np.bincount(np.unique(groups * classes + y) % classes, minlength=classes)


def can_be_held_out(y: Array, groups: Array, classes: int) -> Array:
    """Return whether each specimen's class has another group, which is still taught when its own is left out."""
    several: Array = (groups_per_class(y, groups, classes) > 1)[y]
    return several


def assign_folds(y: Array, groups: Array, count: int, seed: int) -> Array:
    """Return each specimen's fold, stratified by class with groups kept whole.

    Each group goes, largest first, to the fold where its classes are scarcest.
    """
    groups = np.unique(groups, return_inverse=True)[1]
    shares = np.zeros((groups.max() + 1, y.max() + 1))
    np.add.at(shares, (groups, y), 1 / np.bincount(y)[y])
    order = np.random.default_rng(seed).permutation(len(shares))
    # Sizes are blurred, or groups of distinct sizes would fall the same way for every seed.
    blur = np.random.default_rng(seed).uniform(0.7, 1.3, len(shares))
    order = order[np.argsort(-(shares.max(axis=1) * blur)[order], kind="stable")]
    filled = np.zeros((min(count, len(shares)), shares.shape[1]))
    fold_of = np.empty(len(shares), dtype=int)
    for group in order:
        # The small constant sends a tie to the emptiest fold.
        fold_of[group] = fold = (filled @ (shares[group] + 1e-9)).argmin()
        filled[fold] += shares[group]
    return fold_of[groups]


def splits(folds: Array) -> list[tuple[Array, Array]]:
    """Return (training positions, held-out positions) for each fold."""
    return [(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)) for fold in np.unique(folds)]


def balanced_subset(y: Array, most: int | None, seed: int) -> Array:
    """Return at most `most` positions, in order. Large classes are thinned first, so that rare ones stay whole."""
    if most is None or len(y) <= most:
        return np.arange(len(y))
    order = np.random.default_rng(seed).permutation(len(y))
    rank = np.empty(len(y), dtype=int)
    for each in np.unique(y):
        members = order[y[order] == each]
        rank[members] = np.arange(len(members))
    return np.sort(np.argsort(rank, kind="stable")[:most])
