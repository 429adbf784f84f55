"""Results in plain sentences, the same in the window, the commands and the reports."""

from collections.abc import Sequence

import numpy as np

from morphosort.engine.core.codes import Code
from morphosort.engine.core.problems import count_of
from morphosort.engine.core.settings import format_value
from morphosort.engine.learning.doubt.conformal import specimens_needed
from morphosort.engine.learning.model import Member, Model
from morphosort.engine.learning.validation.held_out import Validation
from morphosort.engine.project.types import AUTO
from morphosort.engine.registry.kinds import kind_named

_GOOD_WORDS = ("good", "normal", "healthy", "sound", "viable", "ok")
_FLATTERING = (
    Code.UNTESTED,
    Code.MISSES,
    Code.UNCONFIRMED,
    Code.BACKDROP,
    Code.UNREPRESENTATIVE,
    Code.NOT_RANDOM,
    Code.LABELS_CHANGED,
    Code.TEST_OVERLAP,
    Code.TOO_FEW_GROUPS,
    Code.CONFOUNDED,
    Code.MASKED_SURROUNDINGS,
)
_MOST_CAUTIONS = 4


def good_class(classes: Sequence[str]) -> str:
    """Return the class whose name says that nothing is wrong; '' if there is none."""
    return next((name for name in classes if name.lower().strip("0123456789_- ") in _GOOD_WORDS), "")


def _good_only_headline(validation: Validation) -> str:
    (passed, flagged), (missed, found) = validation.confusion.counts.tolist()
    good = f"flags {flagged:,} of {passed + flagged:,} held-out “{validation.classes[0]}” specimens"
    if not missed + found:
        return f"Taught with good specimens alone, it {good}."
    _, low, high = validation.recall_intervals()[1]
    lead = "No better than guessing: it" if validation.is_guessing else "Taught with good specimens alone, it"
    return f"{lead} finds {found:,} of {missed + found:,} others (likely between {low:.0%} and {high:.0%}), and {good}."


def headline(validation: Validation) -> str:
    """Say how well the model sorted the held-out specimens."""
    if validation.good_only:
        return _good_only_headline(validation)
    confusion, (low, high) = validation.confusion, validation.interval
    scored = np.flatnonzero(confusion.sizes).tolist()
    score = f"{confusion.balanced_accuracy:.0%} of each class on average (likely between {low:.0%} and {high:.0%})"
    if validation.is_guessing:
        promising = confusion.balanced_accuracy > (1 + validation.chance) / 2
        verdict = "Too few specimens or groups to tell it from" if promising else "No better than"
        return f"{verdict} guessing: it sorts correctly {score}, and a guess gets {validation.chance:.0%}."

    def found(each: int) -> str:
        return f"{confusion.counts[each, each]:,} of {confusion.sizes[each]:,} “{validation.classes[each]}”"

    good = good_class([validation.classes[each] for each in scored])
    if good and 1 < len(scored) <= 4:
        number = validation.classes.index(good)
        others = " and ".join(found(each) for each in scored if each != number)
        rejected = f"{1 - confusion.recall[number]:.0%} of “{good}”"
        return f"Finds {others}; wrongly rejects {rejected}. Sorts correctly {score}."
    weakest = scored[confusion.recall[scored].argmin()]
    return f"Sorts correctly {score}." + (
        f" The hardest class: it finds {found(weakest)}." if confusion.accuracy < 1 else ""
    )


def next_step(validation: Validation, confidence: float) -> str:
    """Say what would help most."""
    confusion, (low, high) = validation.confusion, validation.interval
    scored = np.flatnonzero(confusion.sizes)
    weakest, rarest = scored[confusion.recall[scored].argmin()], scored[confusion.sizes[scored].argmin()]
    codes = {each.code for each in validation.problems}
    if Code.BACKDROP in codes:
        return "Mask the backdrop, or take all pictures alike, before you trust this figure."
    if validation.good_only and validation.knows_misses and confusion.recall[1] < confidence:
        return "There are defects enough to teach with, which usually finds more of them. Try “All classes”."
    if validation.good_only:
        return "Save the model. More good specimens, from more trays or days, make it steadier."
    if validation.is_guessing:
        return "Label more specimens of each class, from more trays or individuals, and validate again."
    if confusion.sizes[rarest] < specimens_needed(confidence):
        which = "no answer can" if validation.shortfall(confidence) else "it cannot"
        return f"Label more of “{validation.classes[rarest]}”: with so few, {which} be called sure."
    if confusion.recall[weakest] < confidence:
        taken = np.where(np.arange(len(confusion.sizes)) == weakest, -1, confusion.counts[weakest]).argmax()
        return (
            f"“{validation.classes[weakest]}” is most often taken for “{validation.classes[taken]}”. "
            "To do better, look at Mistakes, and label more of these two."
        )
    if codes & {Code.UNREPRESENTATIVE, Code.NOT_RANDOM}:
        return "Before you trust this figure, go back to Label and press “Ask me what helps most”."
    if Code.CONFOUNDED in codes:
        return "Before you trust this figure, add each class from more trays, lots or individuals."
    return "Save the model, or label more to make this figure firmer." if high - low > 0.1 else "Save the model."


def cautions(validation: Validation) -> list[str]:
    """Say why the score may mislead. These sentences go wherever the score goes."""
    flattering = (each for each in validation.problems if each.code in _FLATTERING)
    texts = [each.message for each in sorted(flattering, key=lambda each: _FLATTERING.index(each.code))]
    return texts[:_MOST_CAUTIONS]


def context(model: Model) -> list[str]:
    """Say how the score was made, and what to compare it with."""
    validation = model.validation
    sizes = validation.confusion.sizes
    sentences = [
        f"{sizes.sum():,} held-out specimens; {validation.plan}.",
        f"Always answering “{model.classes[sizes.argmax()]}” would get {sizes.max() / sizes.sum():.0%} of the "
        f"specimens right, and {1 / np.count_nonzero(sizes):.0%} by this measure.",
    ]
    sentences = [*sentences[: 1 if validation.good_only else None], method_text(model)]
    if model.ungrouped_gain is not None:
        sentences.append(ungrouped_text(model.ungrouped_gain))
    return sentences


def ungrouped_text(gain: float) -> str:
    points = round(100 * gain)
    if points < 1:
        return "Without the groups, the score would have read no higher."
    return f"Without the groups, the score would have read about {count_of(points, 'point')} higher."


def method_text(model: Model) -> str:
    """Name the members and their weights, in a sentence."""
    lead = "Automatic" if model.recipe.method == AUTO else "The model"
    if len(model.members) == 1:
        return f"{lead} goes by {member_text(model, model.members[0])}."
    parts = [f"{member.weight:.0%} by {member_text(model, member)}" for member in model.members]
    chosen = "" if model.validation.good_only else " Each fold chose its own weights."
    return f"{lead} goes {', '.join(parts[:-1])} and {parts[-1]}.{chosen}"


def member_text(model: Model, member: Member) -> str:
    """Return a member's title, with the settings that set it apart from its alternatives."""
    method = kind_named(model.kind).learning.method(member.method)
    trials = [trial for trial in model.trials if trial.method == member.method]
    phrases = [
        each.in_words(value) if each.in_words else f"{each.label[0].lower()}{each.label[1:]} {format_value(value)}"
        for each in method.settings
        if (value := member.settings.get(each.name)) is not None
        and (each.name in model.recipe.settings or len({trial.settings.get(each.name) for trial in trials}) > 1)
        and (each.in_words or model.recipe.method != AUTO)
    ]
    return f"“{method.title}” ({', '.join(phrases)})" if phrases else f"“{method.title}”"
