"""Variance components: how much a mean varies by chance, when specimens come in classes and groups."""

from dataclasses import dataclass

import numpy as np

from morphosort.engine.core.arrays import Array

_BORROWED = 3
"""A class's spread is drawn towards the common one, as if by this many specimens."""


@dataclass(frozen=True, eq=False)
class Scatter:
    spreads: Array
    """For each class, the mean squared distance of a specimen from the mean of the class's other groups."""
    errors: Array
    """The expected squared error of each class's mean."""
    correlation: float
    """The intraclass correlation: the share of that spread which the specimens of a group have in common."""
    group_size: float

    def sampling(self, effective_size: float) -> float:
        """Return the variance of a lot's mean as a share of a specimen's, if its groups are as large as the taught."""
        return (1 - self.correlation) / effective_size + self.correlation * min(1.0, self.group_size / effective_size)

    def expected(self, mix: Array, effective_size: float) -> float:
        """Return the expected squared distance between a lot's mean and its `mix` of the class means."""
        return float(self.sampling(effective_size) * mix @ self.spreads + mix**2 @ self.errors)


def fit_scatter(x: Array, y: Array, groups: Array, held_out: Array | None = None) -> Scatter | None:
    """Estimate the components by leaving out one group at a time; None if no class has two groups.

    `x` is (n, features), `y` and `groups` are (n,) numbers from 0, and `held_out` is as in `fit_baseline`.
    """
    # A group that holds several classes counts as one group of each.
    keys, cells = np.unique(groups * (y.max() + 1) + y, return_inverse=True)
    labels, sizes, counts = keys % (y.max() + 1), np.bincount(cells), np.bincount(y)
    sums, others = sums_by(x, cells), counts[labels] - sizes
    usable = (others > 0) & np.isin(np.arange(len(keys)), cells if held_out is None else cells[held_out])
    if not usable.any():
        return None
    # Each group's size times the gap between its mean and that of its class's other groups, worked out in place.
    apart = sums_by(sums, labels)[labels]
    apart -= sums
    apart *= (sizes / np.maximum(others, 1))[:, None]
    apart -= sums
    between = np.einsum("gd,gd->g", apart, apart) / sizes**2 * usable
    within = (np.bincount(cells, np.einsum("nd,nd->n", x, x)) - np.einsum("gd,gd->g", sums, sums) / sizes) * usable
    squares = np.maximum(within + sizes * between, 0)
    spread = squares.sum() / sizes[usable].sum()
    spreads = (np.bincount(labels, squares) + _BORROWED * spread) / (np.bincount(labels, sizes * usable) + _BORROWED)
    # The correlation is the mean product of the errors of two specimens of one group, over the spread.
    pairs = (sizes * (sizes - 1))[usable].sum() * spread
    correlation = float(np.clip((sizes**2 * between - squares).sum() / pairs, 0, 1)) if pairs else 0.0
    group_mates = np.bincount(labels, sizes * (sizes - 1)) / counts
    return Scatter(
        spreads, spreads * (1 + correlation * group_mates) / counts, correlation, float((sizes**2).sum() / sizes.sum())
    )


def class_means(x: Array, y: Array) -> Array:
    means: Array = sums_by(x, y) / np.bincount(y)[:, None]
    return means


def sums_by(x: Array, numbers: Array) -> Array:
    """Return the sum of the rows of `x` that have each number. Every number from 0 up must occur."""
    from scipy.sparse import csc_array

    sums: Array = csc_array((np.ones(len(x), x.dtype), numbers, np.arange(len(x) + 1))) @ x
    return sums
