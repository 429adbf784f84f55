"""A paired comparison of two models on the same specimens."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from morphosort.engine.core.arrays import Array


@dataclass(frozen=True)
class Difference:
    """The first model's balanced accuracy minus the second's, with a 95% interval."""

    estimate: float
    low: float
    high: float
    only_first: int
    only_second: int
    """How many specimens that model alone had right."""


def paired_difference(truth: Array, first: Array, second: Array, groups: Array) -> Difference:
    """Compare two models' (n,) answers. A group's specimens may err together, so the groups give the variance.

    The variance is the cluster-robust (sandwich) one with Bell and McCaffrey's correction, and no less than that of
    independent specimens. Each class is given half a disagreement each way, as by Agresti and Min, so that a few
    cannot settle it.
    """
    gains = (first == truth).astype(float) - (second == truth)
    classes, groups = (np.unique(each, return_inverse=True)[1] for each in (truth, groups))
    sizes = np.bincount(classes)
    weights = 1 / (len(sizes) * sizes[classes])  # Each class counts alike.
    estimate = float(weights @ gains)
    _, cells, cell_sizes = np.unique(groups * len(sizes) + classes, return_inverse=True, return_counts=True)
    own_share = cell_sizes[cells] / sizes[classes]  # How much of its class a specimen's group is.
    # A group that is all of its class has nothing to deviate from, so all its gain counts as chance.
    usual = (np.bincount(classes, gains) / sizes)[classes] * (own_share < 1)
    deviations = weights * (gains - usual) / np.sqrt(np.where(own_share < 1, 1 - own_share, 1))
    variance = max((np.bincount(groups, deviations) ** 2).sum(), (deviations**2).sum())
    variance += (1 / (len(sizes) * sizes) ** 2).sum()  # The half disagreements.
    group_weights = np.bincount(groups, weights) ** 2
    freedom = max(group_weights.sum() ** 2 / (group_weights**2).sum() - 1, 1)  # Satterthwaite's approximation.
    margin = float(stdtrit(freedom, 0.975) * np.sqrt(variance))
    low, high = max(estimate - margin, -1.0), min(estimate + margin, 1.0)
    return Difference(estimate, low, high, int((gains > 0).sum()), int((gains < 0).sum()))
