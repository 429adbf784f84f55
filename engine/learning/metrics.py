"""How well answers agree with the truth."""

import math
from dataclasses import dataclass

import numpy as np

from morphosort.engine.core.arrays import Array

Z_95 = 1.959964
_USUAL_CORRELATION, _USUAL_WEIGHT = 0.25, 2


@dataclass(frozen=True, eq=False)
class Confusion:
    """`counts` is true class × answer. Means run over the classes that have specimens."""

    counts: Array

    @classmethod
    def of(cls, truth: Array, answers: Array, classes: int) -> "Confusion":
        return cls(np.bincount(truth * classes + answers, minlength=classes**2).reshape(classes, classes))

    @property
    def sizes(self) -> Array:
        sizes: Array = self.counts.sum(axis=1)
        return sizes

    @property
    def recall(self) -> Array:
        recall: Array = self.counts.diagonal() / np.maximum(self.sizes, 1)
        return recall

    @property
    def precision(self) -> Array:
        precision: Array = self.counts.diagonal() / np.maximum(self.counts.sum(axis=0), 1)
        return precision

    @property
    def balanced_accuracy(self) -> float:
        return self._mean(self.recall)

    @property
    def macro_precision(self) -> float:
        return self._mean(self.precision)

    @property
    def macro_f1(self) -> float:
        return self._mean(2 * self.counts.diagonal() / np.maximum(self.sizes + self.counts.sum(axis=0), 1))

    @property
    def average_accuracy(self) -> float:
        """The mean one-against-rest accuracy, which flatters when there are many classes."""
        wrong = self.sizes + self.counts.sum(axis=0) - 2 * self.counts.diagonal()
        return self._mean(1 - wrong / self.counts.sum())

    @property
    def accuracy(self) -> float:
        return float(self.counts.trace() / self.counts.sum())

    def _mean(self, values: Array) -> float:
        return float(values[self.sizes > 0].mean())


def balanced_accuracy_interval(truth: Array, answers: Array, groups: Array) -> tuple[float, float]:
    """95%, allowing for a group's specimens erring together. Given one class alone, it is that of its recall.

    It spans an even margin and Wilson's interval, which leans as it must near 100%, at the effective sample size.
    """
    classes, groups = (np.unique(each, return_inverse=True)[1] for each in (truth, groups))
    right, sizes = truth == answers, np.bincount(classes)
    hits = np.bincount(classes, right)
    recall, cautious = hits / sizes, (hits + 2) / (sizes + 4)
    inflation = _group_inflation(right, classes, groups, cautious)
    margin = Z_95 * math.sqrt(inflation * (cautious * (1 - cautious) / (sizes + 4)).sum()) / len(sizes)
    worth = float(len(sizes) ** 2 / (1 / sizes).sum() / inflation)
    mean = float(recall.mean())
    low, high = wilson_interval(mean * worth, worth)
    return max(0.0, min(low, mean - margin)), min(1.0, max(high, mean + margin))


def _group_inflation(right: Array, classes: Array, groups: Array, cautious: Array) -> float:
    """How many times the groups enlarge the variance, with Student's allowance for having seen few of them."""
    from scipy.special import stdtrit

    if groups.max() + 1 == len(groups):
        return 1.0
    sizes = np.bincount(classes)
    spread = (np.sqrt(cautious * (1 - cautious)) / sizes)[classes]
    alone, together = (spread**2).sum(), np.bincount(groups, spread) ** 2
    _, cells, cell_sizes = np.unique(groups * len(sizes) + classes, return_inverse=True, return_counts=True)
    # A group that is much of its class pulls the class's recall towards itself, and so hides its own deviation.
    own_share = np.minimum(cell_sizes[cells] / sizes[classes], 0.99)
    deviations = (right - (np.bincount(classes, right) / sizes)[classes]) / sizes[classes] / np.sqrt(1 - own_share)
    observed = (np.bincount(groups, deviations) ** 2).sum()
    even_groups = together.sum() ** 2 / (together**2).sum()
    freedom = max(even_groups * (1 - np.average(own_share, weights=spread)), 0.0)
    # Groups without a mistake say nothing of how mistakes cluster, so a usual correlation fills in.
    evidence = min(freedom, np.count_nonzero(np.bincount(groups, ~right)))
    usual = alone + _USUAL_CORRELATION * (together.sum() - alone)
    variance = max(alone, (evidence * observed + _USUAL_WEIGHT * usual) / (evidence + _USUAL_WEIGHT))
    student = (stdtrit(freedom + _USUAL_WEIGHT, 0.975) / Z_95) ** 2
    # At worst each group counts as one specimen; the fifth more is for Wilson's interval on so few.
    return float(min(variance * student, 1.2 * together.sum()) / alone)


def wilson_interval(count: float, total: float) -> tuple[float, float]:
    """95% interval for a share."""
    if not total:
        return 0.0, 1.0
    centre = (count + Z_95**2 / 2) / (total + Z_95**2)
    margin = Z_95 * math.sqrt(count * (total - count) / total + Z_95**2 / 4) / (total + Z_95**2)
    return max(0.0, centre - margin), min(1.0, centre + margin)


def area_under_curve(positive: Array, scores: Array) -> float:
    """The chance that a positive outscores a negative, ties counting half."""
    negatives = np.sort(scores[~positive])
    below = np.searchsorted(negatives, scores[positive], "left") + np.searchsorted(negatives, scores[positive], "right")
    return float(below.mean() / (2 * len(negatives)))


def margins(scores: Array) -> Array:
    """For each specimen and class, how far that class leads its best rival."""
    second, first = np.partition(scores, -2, axis=1)[:, -2:].T
    lead: Array = scores - np.where(scores == first[:, None], second[:, None], first[:, None])
    return lead
