"""Each class's share: from the model where it has earned trust, and from the random sample elsewhere."""

from collections.abc import Sequence

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.learning.model import Model
from morphosort.engine.learning.shares.posterior import Counts, Evidence, lot_counts
from morphosort.engine.project.types import Project
from morphosort.engine.workflows.lots.assessment.limits import Criterion
from morphosort.engine.workflows.lots.assessment.result import Blocker, ShareEstimate
from morphosort.engine.workflows.lots.assessment.strata import sample_estimate, strata_of
from morphosort.engine.workflows.lots.assessment.tally import Tally
from morphosort.engine.workflows.lots.assessment.trust import reasons_to_distrust, untested
from morphosort.engine.workflows.lots.sorting import Answers, drift_of

_LEAST_ACCURACY_TO_FAIL = 0.75
_WIDEST_ESTIMATE = 0.5
"""With a wider interval than this, a sample gives no estimate."""


class Estimator:
    """Estimates the share of any set of classes. One fault in a criterion's spot check ends the trust in the model."""

    def __init__(
        self, model: Model | None, project: Project, answers: Answers, tally: Tally, criteria: Sequence[Criterion]
    ) -> None:
        self._tally, self._criteria, self._drift = tally, criteria, drift_of(answers)
        self._validation = validation = model.validation if model else None
        self._sampled = sample_estimate(tally) if tally.classes else np.zeros(0)
        self.reasons: list[Blocker] = []
        """Why the model's word is not taken."""
        self.counts: Counts | None = None
        """What the model implies, if it is trusted."""
        if validation:
            self.reasons += reasons_to_distrust(validation, project.confidence, self._drift, project.waivers)
            is_refuted = any(criterion.strata.cleared.faults for criterion in criteria)
            if tally.waiting.any() and not self.reasons and not is_refuted:
                best = np.maximum(tally.best, 0)
                evidence = Evidence(best, tally.doubt, tally.strange, tally.known, bool(self._drift))
                self.counts = lot_counts(validation, evidence, len(tally.classes))

    @property
    def may_fail_alone(self) -> bool:
        """Whether the model is accurate enough to fail a lot without a sample to confirm it."""
        return bool(self._validation and self._validation.interval[0] >= _LEAST_ACCURACY_TO_FAIL)

    def untested(self, chosen: Array, name: str = "") -> Blocker | None:
        """Return a blocker if validation tested the model too little on the `chosen` classes."""
        return untested(self._validation, chosen, name) if self._validation else None

    def shares(self) -> dict[str, ShareEstimate]:
        numbers = np.arange(len(self._tally.classes))
        return {name: self.share(numbers == number) for number, name in enumerate(self._tally.classes)}

    def share(self, chosen: Array, *, by_model: bool = True) -> ShareEstimate:
        """Return the share of the `chosen` classes together, a mask over the tally's."""
        tally, size = self._tally, len(self._tally)
        # The bounds are those of a limit on these classes, or else those for the smaller side, which are the tighter.
        sides = (each.against[0] != chosen[0] for each in self._criteria if len(set(each.against == chosen)) == 1)
        if next(sides, tally.answered(chosen).sum() > size / 2):
            most, least = (size - each for each in strata_of(tally, ~chosen).bounds())
        else:
            least, most = strata_of(tally, chosen).bounds()
        if by_model and self.counts and not self.untested(chosen):
            own = self.counts.summed(chosen)
            return ShareEstimate(
                *(float(np.clip(each[0], least, most)) / size for each in (own.estimate, *own.interval))
            )
        estimate = float(np.clip(self._sampled[chosen].sum(), least, most)) / size
        is_supported = most - least <= (_WIDEST_ESTIMATE * size if self._validation else 0)
        return ShareEstimate(estimate if is_supported else None, least / size, most / size)

    def caveats(self) -> tuple[str, ...]:
        """Return what a reader of the shares should know."""
        if not self._tally.waiting.any() or not self._validation:
            return ()
        if self.counts is None:
            causes = [each.message for each in self.reasons] or ["The spot check found a fault."]
            return (f"{causes[0]} So the estimates rest on what a person has checked at random.",)
        caveats, numbers = [], np.arange(len(self._tally.classes))
        if few := [f"“{self._tally.classes[n]}”" for n in numbers if self.untested(numbers == n)]:
            caveats.append(
                f"The model was never tested on {', '.join(few)}, or on too few, so how many it overlooks is not known."
            )
        if self._drift:
            caveats.append("The lot differs from what was taught, so the intervals are widened and may still be wrong.")
        return tuple(caveats)
