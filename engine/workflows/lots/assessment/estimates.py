"""Each class's share: from the model where it has earned trust, and from the random sample elsewhere."""

from collections.abc import Iterator, Sequence

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.codes import Code
from morphosort.engine.core.problems import Problem, count_of
from morphosort.engine.learning.doubt.conformal import specimens_needed
from morphosort.engine.learning.model import Model
from morphosort.engine.learning.shares.posterior import Counts, Evidence, lot_counts
from morphosort.engine.learning.validation.held_out import Validation
from morphosort.engine.project.types import DEFAULT_CONFIDENCE, Project
from morphosort.engine.workflows.lots.assessment.limits import Criterion
from morphosort.engine.workflows.lots.assessment.result import Blocker, Remedy, ShareEstimate
from morphosort.engine.workflows.lots.assessment.strata import sample_estimate, strata_of
from morphosort.engine.workflows.lots.assessment.tally import Tally
from morphosort.engine.workflows.lots.sorting import Answers, drift_of

_FEWEST_TESTED = specimens_needed(DEFAULT_CONFIDENCE)
_REVIEW = "Review can settle this lot. For later ones,"
_FLAWS = {
    Code.BACKDROP: ("The model may be sorting by the backdrop.", "teach again with all pictures taken alike."),
    Code.MASKED_SURROUNDINGS: (
        "The model may be sorting by the lighting.",
        "teach again with all pictures taken alike.",
    ),
    Code.CONFOUNDED: (
        "The model may be sorting by the day or the tray.",
        "teach again with the classes imaged together.",
    ),
    Code.TOO_FEW_GROUPS: (
        "The model was never tested on a new tray or group.",
        "teach again with more trays or groups.",
    ),
    Code.UNREPRESENTATIVE: (
        "The model was tested on plain specimens only.",
        "label those that it asks for, and teach again.",
    ),
}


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


def flaws_of(validation: Validation) -> list[Problem]:
    """Return the findings of validation which show that its score may not hold for any lot."""
    scored = set(validation.names)
    # A class that comes from one group was not scored, and casts no doubt on the others.
    found = (
        each for each in validation.problems if each.code != Code.CONFOUNDED or scored.intersection(each.specimens)
    )
    return [each for each in found if each.code in _FLAWS]


def reasons_to_distrust(
    validation: Validation, confidence: float, drift: Sequence[Problem], accepted: Sequence[str]
) -> Iterator[Blocker]:
    """Yield each reason not to take the model's word for any class of this lot."""
    if any(each.code == Code.DRIFT_WRONG_MODEL for each in drift):
        message = "Most of the lot is unlike anything taught, so this seems to be the wrong model."
        yield Blocker(Code.WRONG_MODEL, message, "Sort it with the right model, or settle it by review.")
    elif waiting := [each for each in drift if each.code not in accepted]:
        next_step = "Image it again, settle it by review, or allow the difference."
        codes = tuple(dict.fromkeys(each.code for each in drift))
        yield Blocker(Code.DRIFT, waiting[0].message, next_step, Remedy.ALLOW_DRIFT, waivers=codes)
    for code in dict.fromkeys(each.code for each in flaws_of(validation)):
        message, cure = _FLAWS[code]
        yield Blocker(code, message, f"{_REVIEW} {cure}")
    if not validation.knows_misses:
        message = "The model was tested on too few defects to know how many it misses."
        yield Blocker(Code.UNTESTED, message, f"{_REVIEW} label ten or more defects, and teach again.")
    elif validation.shortfall(confidence):
        yield Blocker(Code.NEVER_SURE, "The model can call nothing sure.", f"{_REVIEW} label more, and teach again.")


def untested(validation: Validation, chosen: Array, name: str) -> Blocker | None:
    """Say if too few held-out specimens lie in the `chosen` classes, or outside them, to know the model's errors.

    `chosen` is a mask over the model's classes and any others, and `name` is what to call them.
    """
    sizes = validation.confusion.sizes
    inside = int(sizes[chosen[: len(sizes)]].sum())
    fewest, sort = min((inside, f"“{name}”"), (int(sizes.sum()) - inside, f"anything but “{name}”"))
    if fewest >= _FEWEST_TESTED:
        return None
    tested = f"tested on only {count_of(fewest, 'specimen')} of" if fewest else "never tested on"
    return Blocker(Code.UNTESTED, f"The model was {tested} {sort}.", f"{_REVIEW} label more of it, and teach again.")
