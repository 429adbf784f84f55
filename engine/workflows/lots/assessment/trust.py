"""When a model's word cannot be taken for a lot, so that only review settles it."""

from collections.abc import Iterator, Sequence

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.codes import Code
from morphosort.engine.core.problems import Problem, count_of
from morphosort.engine.learning.doubt.conformal import specimens_needed
from morphosort.engine.learning.validation.held_out import Validation
from morphosort.engine.project.types import DEFAULT_CONFIDENCE
from morphosort.engine.workflows.lots.assessment.result import Blocker, Remedy

_FEWEST_TESTED = specimens_needed(DEFAULT_CONFIDENCE)
_REVIEW = "Review can settle this lot. For later ones,"
_FLAWS = {
    Code.BACKDROP: ("The model may go by the backdrop.", "teach again with all pictures taken alike."),
    Code.MASKED_SURROUNDINGS: ("The model may go by the lighting.", "teach again with all pictures taken alike."),
    Code.CONFOUNDED: ("The model may go by the day or the tray.", "teach again with the classes imaged together."),
    Code.TOO_FEW_GROUPS: (
        "The model was never tested on a new tray or group.",
        "teach again with more trays or groups.",
    ),
    Code.UNREPRESENTATIVE: (
        "The model was tested on plain specimens only.",
        "label those that it asks for, and teach again.",
    ),
}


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
