"""The held-out answers of a validation, and what follows from them."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.problems import Problem
from morphosort.engine.learning.doubt.conformal import Tradeoff, offered, specimens_needed
from morphosort.engine.learning.fitting.fitted import Trial
from morphosort.engine.learning.metrics import Confusion, area_under_curve, balanced_accuracy_interval, margins

FEWEST_DEFECTS = 10


@dataclass(frozen=True, eq=False)
class Validation:
    """The held-out results, with one row for each scored specimen."""

    classes: tuple[str, ...]
    ids: tuple[str, ...]
    names: tuple[str, ...]
    truth: Array
    groups: Array
    folds: Array
    scores: Array
    p_values: Array
    unlike: Array
    choices: tuple[Trial, ...]
    """What each fold chose."""
    problems: tuple[Problem, ...] = ()
    plan: str = ""
    counts: tuple[int, ...] = ()
    """How many different specimens of each class were taught. Empty if that was not recorded."""
    good_only: bool = False
    """The first class alone was taught, and the second is whatever is far from it."""
    least_leads: tuple[float, ...] = ()
    """For each class, the lead that a sure answer needs. Models without any keep the answers that they always gave."""
    small_classes_apart: bool = False
    """Whether a class that is too small leaves the others sure, where they are enough to go by."""

    @cached_property
    def answers(self) -> Array:
        answers: Array = self.scores.argmax(axis=1)
        return answers

    @cached_property
    def confusion(self) -> Confusion:
        return Confusion.of(self.truth, self.answers, len(self.classes))

    @cached_property
    def interval(self) -> tuple[float, float]:
        return balanced_accuracy_interval(self.truth, self.answers, self.groups)

    @property
    def auc(self) -> float | None:
        """The area under the ROC curve, for two classes. It is averaged over folds, whose scores differ in scale."""
        if len(self.classes) != 2:
            return None
        lead, positive = self.scores[:, 1] - self.scores[:, 0], self.truth == 1
        folds = [self.folds == fold for fold in np.unique(self.folds)]
        areas = [area_under_curve(positive[rows], lead[rows]) for rows in folds if len(set(positive[rows])) == 2]
        return float(np.mean(areas)) if areas else None

    @property
    def chance(self) -> float:
        return 1 / max(int(np.count_nonzero(self.confusion.sizes)), 2)

    @property
    def is_guessing(self) -> bool:
        return self.knows_misses and self.interval[0] <= self.chance

    @property
    def knows_misses(self) -> bool:
        """Whether enough defects were scored to tell how many pass. Good specimens alone cannot show that."""
        return not self.good_only or bool(self.confusion.sizes[1] >= FEWEST_DEFECTS)

    def recall_intervals(self) -> list[tuple[float, float, float]]:
        """Return each class's recall, with the ends of its 95% interval."""
        members = (self.truth == each for each in range(len(self.classes)))
        return [
            (recall, *balanced_accuracy_interval(self.truth[own], self.answers[own], self.groups[own]))
            if own.any()
            else (recall, 0.0, 1.0)
            for recall, own in zip(self.confusion.recall.tolist(), members, strict=True)
        ]

    def small_classes(self, confidence: float) -> Array:
        """Return whether each class has too few specimens to be ruled out at this confidence."""
        small: Array = np.array(self.counts or self.confusion.sizes) < specimens_needed(confidence)
        return small

    def shortfall(self, confidence: float) -> str:
        """Say why no answer deserves to be called sure at this confidence, and what would help; '' if some do."""
        small = self.small_classes(confidence)
        if self.is_guessing:
            return (
                "Validation could not tell this model from guessing. Label more specimens, from more trays or "
                "individuals, and check that the classes can be told apart in these files."
            )
        if self.good_only:
            return ""
        if small.any() and (np.count_nonzero(~small) < 2 or not self.small_classes_apart):
            return self.too_small(confidence)
        if self._backfires(confidence):
            return (
                f"At a confidence of {confidence:.0%}, the few answers left unreviewed were wrong more often than at "
                "a lower one. Label more specimens, or lower the confidence."
            )
        return ""

    def too_small(self, confidence: float) -> str:
        """Name the classes that are too small for this confidence, and the remedy; '' if there are none."""
        names = [f"“{self.classes[each]}”" for each in np.flatnonzero(self.small_classes(confidence))]
        if not names or self.good_only:
            return ""
        fewest = min(self.counts or self.confusion.sizes.tolist())
        rest = f" and {len(names) - 4:,} more have" if len(names) > 4 else " have" if names[1:] else " has"
        level = math.floor(100 * fewest / (fewest + 1))
        lower = f", lower the confidence to {level}%" if level >= 50 else ""
        return (
            f"A confidence of {confidence:.0%} needs {specimens_needed(confidence):,} specimens of each class, and "
            f"{', '.join(names[:4])}{rest} fewer. Label more{lower}, or leave such classes out."
        )

    def offered(self, scores: Array, p_values: Array, confidence: float, *, drifted: bool = False) -> Array:
        """Return which classes this model cannot rule out. All three arrays are specimens × classes.

        In a lot that has `drifted`, scores are no longer as calibrated, so a sure answer needs twice the lead.
        """
        answers, rows = scores.argmax(axis=1), np.arange(len(scores))
        if self.good_only:  # Some good ones are flagged by design, so a person looks at all that are.
            return np.column_stack([np.ones(len(answers), bool), (answers == 1) | self.is_guessing])
        result, small = offered(p_values, answers, confidence), self.small_classes(confidence)
        if self.counts and self.shortfall(confidence):  # No answer may be sure, so each gets a second class.
            result |= self.is_guessing | small
            alone = np.flatnonzero(result.sum(axis=1) == 1)
            result[alone, np.where(result[alone], -1, p_values[alone]).argmax(axis=1)] = True
        elif self.least_leads:  # Where the lead is too narrow to trust, the runner-up is offered too.
            rivals = np.argsort(-scores, axis=1, kind="stable")[:, 1]
            is_narrow = margins(scores)[rows, answers] < np.take(self.least_leads, answers) * (2 if drifted else 1)
            # A small class shows little of its own range, so the answer must be typical of its class to rule it out.
            is_atypical = p_values[rows, answers] <= 1 - confidence
            result[rows, rivals] |= is_narrow | small[answers] | (small[rivals] & is_atypical)
        return result

    def coverage(self, confidence: float) -> Array:
        """Return, for each class, how often it was among those offered for its own specimens."""
        covered = self.offered(self.scores, self.p_values, confidence)[np.arange(len(self.truth)), self.truth]
        shares: Array = np.bincount(self.truth, covered, len(self.classes)) / np.maximum(self.confusion.sizes, 1)
        return shares

    def tradeoff(self, confidence: float) -> Tradeoff:
        return self._tradeoff(self.offered(self.scores, self.p_values, confidence))

    def _tradeoff(self, possible: Array) -> Tradeoff:
        sure = (possible.sum(axis=1) == 1) & ~self.unlike
        if not sure.any():
            return Tradeoff(1.0, None, self.knows_misses)
        wrong = (self.answers != self.truth)[sure].astype(int)
        at_least = balanced_accuracy_interval(np.zeros_like(wrong), wrong, self.groups[sure])[0]
        return Tradeoff(float(1 - sure.mean()), float(1 - wrong.mean()), self.knows_misses, at_least)

    def _backfires(self, confidence: float) -> bool:
        """Return whether a lower confidence left better answers sure. Of few specimens, the surest can be odd."""

        def at(level: float) -> Tradeoff:
            return self._tradeoff(offered(self.p_values, self.answers, level))

        here = at(confidence)
        if here.right is None or here.right >= confidence or here.reviewed < 0.5:
            return False
        return any((at(level).right or 0) > here.right for level in np.arange(0.5, confidence - 0.02, 0.05))
