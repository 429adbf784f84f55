"""The running score while labelling, and whether more labels still help."""

from dataclasses import dataclass

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.problems import count_of
from morphosort.engine.learning.fitting import Labelled, Taught
from morphosort.engine.learning.folds import groups_per_class
from morphosort.engine.learning.metrics import Confusion, balanced_accuracy_interval

_FEWEST_DRAWN = 5
_SETTLED, _ROUGH = 0.02, 0.3


@dataclass(frozen=True)
class RunningScore:
    balanced_accuracy: float | None
    """None until enough specimens that were drawn at random have been labelled."""
    interval: tuple[float, float]
    drawn: int
    changed: float
    """The share of all answers that would differ with a fifth fewer labels."""

    @property
    def more_helps(self) -> bool:
        return self.changed > _SETTLED

    @property
    def sentence(self) -> str:
        if self.balanced_accuracy is None:
            return "Too early for a score. Label the specimens that Morphosort asks for; some are drawn to test it."
        low, high = self.interval
        outlook = "More labels should still help." if self.more_helps else "More labels now change little."
        if high - low > _ROUGH and not self.more_helps:
            outlook = "More labels will make this figure firmer."
        return (
            f"About {self.balanced_accuracy:.0%} right (likely between {low:.0%} and {high:.0%}), going by "
            f"{count_of(self.drawn, 'specimen')} drawn at random. {outlook}"
        )


def without_drawn(data: Labelled, drawn: Array) -> Labelled:
    """About a fifth fewer: those drawn at random, where that leaves most of each class."""
    rest = ~np.isin(data.rows, drawn)
    if len(data.y) // 8 <= (~rest).sum() and (2 * np.bincount(data.y, rest) >= np.bincount(data.y)).all():
        return data.subset(np.flatnonzero(rest))
    return data.subset(np.sort(np.random.default_rng(0).permutation(len(data.y))[len(data.y) // 5 :]))


def running_score(data: Labelled, taught: Taught, drawn: Array, changed: float) -> RunningScore:
    """`drawn` are the rows that were labelled at random."""
    fair = (groups_per_class(data.y, data.groups, data.classes) > 1)[data.y]
    tested = np.isin(data.rows[fair], drawn)
    truth, answers = data.y[fair][tested], taught.calibration.scores[tested].argmax(axis=1)
    if len(truth) < _FEWEST_DRAWN or len(set(truth)) < 2:
        return RunningScore(None, (0, 1), len(truth), changed)
    interval = balanced_accuracy_interval(truth, answers, data.groups[fair][tested])
    return RunningScore(Confusion.of(truth, answers, data.classes).balanced_accuracy, interval, len(truth), changed)
