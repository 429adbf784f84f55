"""The running score while labelling, and whether more labels still help."""

from dataclasses import dataclass

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.problems import count_of
from morphosort.engine.features.folds import can_be_held_out
from morphosort.engine.learning.doubt.conformal import Calibration
from morphosort.engine.learning.fitting.blend import fit_softmax
from morphosort.engine.learning.fitting.fitted import Labelled, Tuned
from morphosort.engine.learning.metrics import Z_95, Confusion
from morphosort.engine.workflows.teaching.random_sample import sample_interval


def expected_accuracy(held_out: Calibration, others: Array) -> float:
    """Forecast balanced accuracy over the held-out specimens and the `others`, of which only scores are known.

    It asks only how often a given lead is right, so it matters little whether hard or easy specimens were labelled.
    """
    from scipy.special import softmax

    classes = np.eye(others.shape[1])
    sharpness, offsets = fit_softmax(held_out.scores, held_out.labels, np.ones(len(held_out.labels)))
    truth = np.vstack([classes[held_out.labels], softmax(sharpness * (others + offsets), axis=1)])
    answers = classes[np.vstack([held_out.scores, others]).argmax(axis=1)]
    present = np.unique(held_out.labels)
    return float(np.mean((truth * answers).sum(axis=0)[present] / truth.sum(axis=0)[present]))


_FORECAST_ERROR = 0.04
"""The standard deviation that `expected_accuracy` is taken to have."""
_SETTLED, _ROUGH = 0.02, 0.3
"""The share of changed answers above which more labels help, and the width above which an interval is rough."""


@dataclass(frozen=True)
class RunningScore:
    balanced_accuracy: float | None
    """None until enough specimens that were drawn at random have been labelled."""
    interval: tuple[float, float]
    drawn: int
    changed: float
    """The share of all answers that would differ with somewhat fewer labels."""

    @property
    def more_helps(self) -> bool:
        return self.changed > _SETTLED

    @property
    def sentence(self) -> str:
        if self.balanced_accuracy is None:
            return (
                "No estimate for all the specimens yet: too few were drawn at random. Until then, Validate speaks "
                "only for those like the labelled ones. Label the specimens that Morphosort asks for."
            )
        low, high = self.interval
        outlook = "More labels should still help." if self.more_helps else "More labels now change little."
        if high - low > _ROUGH and not self.more_helps:
            outlook = "More labels will make this figure firmer."
        return (
            f"Estimated at {self.balanced_accuracy:.0%} right. A test on {count_of(self.drawn, 'specimen')} drawn at "
            f"random puts it between {low:.0%} and {high:.0%}. {outlook}"
        )


def without_drawn(data: Labelled, drawn: Array) -> Labelled:
    """Leave out those drawn at random, if they are a tenth and leave most of each class; or else any fifth."""
    rest = ~np.isin(data.rows, drawn)
    if len(data.y) // 10 <= (~rest).sum() and (2 * np.bincount(data.y, rest) >= np.bincount(data.y)).all():
        return data.subset(np.flatnonzero(rest))
    return data.subset(np.sort(np.random.default_rng(0).permutation(len(data.y))[len(data.y) // 5 :]))


def running_score(data: Labelled, tuned: Tuned, drawn: Array, others: Array, changed: float) -> RunningScore:
    """Estimate accuracy from the rows `drawn` at random, and from the scores of the unlabelled `others`."""
    scored = can_be_held_out(data.y, data.groups, data.classes)
    tested = np.isin(data.rows[scored], drawn)
    truth, answers = data.y[scored][tested], tuned.calibration.scores[tested].argmax(axis=1)
    interval = sample_interval(truth, answers, data.groups[scored][tested])
    if interval is None:
        return RunningScore(None, (0, 1), len(truth), changed)
    measured = Confusion.of(truth, answers, data.classes).balanced_accuracy
    figure = _shrunk(measured, interval, expected_accuracy(tuned.calibration, others))
    return RunningScore(figure, interval, len(truth), changed)


def _shrunk(measured: float, interval: tuple[float, float], expected: float) -> float:
    """Shrink the measured accuracy towards the forecast, less as the sample grows or as it contradicts that."""
    # A normal prior around the forecast, whose variance `doubt` grows with any gap that `noise` cannot explain.
    noise, gap = ((interval[1] - interval[0]) / (2 * Z_95)) ** 2, measured - expected
    doubt = max(_FORECAST_ERROR**2, gap**2 - Z_95**2 * noise)
    return float(np.clip(expected + gap * doubt / (doubt + noise), *interval))
