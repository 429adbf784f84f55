"""What the labels so far suggest for the other specimens, and how far that can be trusted."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.problems import MorphosortError, Problem
from morphosort.engine.core.progress import SILENT, Progress
from morphosort.engine.features.folds import group_numbers
from morphosort.engine.learning.doubt.conformal import Calibration, specimens_needed
from morphosort.engine.learning.fitting.blend import fit_softmax
from morphosort.engine.learning.fitting.fitted import Labelled
from morphosort.engine.learning.metrics import margins
from morphosort.engine.project import edits
from morphosort.engine.project.store import Store
from morphosort.engine.project.types import Project, Specimen
from morphosort.engine.workflows.inputs.usable import can_hold_out, groups_of
from morphosort.engine.workflows.labelling.asking import questions
from morphosort.engine.workflows.labelling.running import RunningScore, running_score, without_drawn
from morphosort.engine.workflows.labelling.specimen_map import SpecimenMap, map_specimens
from morphosort.engine.workflows.teaching.random_sample import drawn_at_random

_FEWEST_FOR_SURE, _ENOUGH_FOR_ODDS = 3, 30
"""The labels of each class before any suggestion is sure; the held-out answers before a logistic fit counts."""


@dataclass(frozen=True, slots=True)
class Suggestion:
    label: str
    sure: bool
    lead: float
    """The margin of the best class's score over the next. Smaller is more doubtful."""


@dataclass(frozen=True, eq=False)
class Advice:
    specimen_map: SpecimenMap
    questions: tuple[str, ...]
    """The ids to label next, most useful first."""
    suggestions: dict[str, Suggestion]
    """By id, for those that no person has labelled. Empty until there are two classes."""
    score: RunningScore | None = None

    @property
    def sentence(self) -> str:
        if self.score:
            return self.score.sentence
        return "Label a few specimens of each class. Suggestions begin once there are two classes."


def advise(project: Project, store: Store, progress: Progress = SILENT, count: int = 1) -> Advice:
    """Return the next `count` specimens to label, suggestions for the rest, and the running score."""
    return advise_on(map_specimens(project, store, progress.part(0, 0.9)), project, progress.part(0.9, 1), count)


def advise_on(
    specimen_map: SpecimenMap,
    project: Project,
    progress: Progress = SILENT,
    count: int = 1,
    skipped: Collection[str] = (),
) -> Advice:
    """Do what `advise` does, with a map that is at hand. Accepted suggestions teach it nothing.

    It does not ask for the `skipped` ids. The map may hold specimens that have since been left out.
    """
    included, seed = {each.id: each for each in project.included}, project.recipe.seed
    specimens = [included.get(each) for each in specimen_map.ids]
    labels = [specimen.given_label if specimen else "" for specimen in specimens]
    labelled, present = np.array(list(map(bool, labels))), set(labels)
    asked = labelled | [each in skipped or each not in included for each in specimen_map.ids]
    numbers = {name: number for number, name in enumerate(name for name in project.classes if name in present)}
    if len(numbers) < 2:
        return Advice(
            specimen_map, tuple(specimen_map.ids[row] for row in questions(specimen_map, asked, None, count, seed)), {}
        )

    rows, classes = np.flatnonzero(labelled), list(numbers)
    y = np.array([numbers[label] for label in labels if label])
    groups = _groups(specimens, specimen_map.copy_pairs, rows, y)
    data = Labelled(specimen_map.tuner.sample.subset(rows.tolist()), y, groups, len(classes), rows)

    tuned, scores = specimen_map.tuner.fit_and_score(data, progress.part(0, 0.5))
    answers, leads = scores.argmax(axis=1), margins(scores).max(axis=1)
    # A second fit, without the specimens that were drawn at random, shows how much further labels still change.
    drawn = drawn_at_random(specimen_map.shuffled, asked)
    fewer = without_drawn(data, drawn)
    blind = specimen_map.tuner.fit_and_score(fewer, progress.part(0.5, 1))[1]
    others = ~labelled & [each is not None for each in specimens]
    score = running_score(data, tuned, drawn, scores[others], float((blind.argmax(axis=1) != answers).mean()))

    # Questions that were chosen with the help of a drawn specimen would make it look harder than it is.
    doubt = leads if np.isin(fewer.rows, drawn).any() else margins(blind).max(axis=1)
    sure = (leads >= _sure_lead(tuned.calibration, project.confidence)) & (np.bincount(y) >= _FEWEST_FOR_SURE).all()
    suggestions = {
        specimen_map.ids[row]: Suggestion(classes[answers[row]], bool(sure[row]), float(leads[row]))
        for row in np.flatnonzero(others).tolist()
    }
    wanted = questions(specimen_map, asked, doubt, count, seed, unmet=np.count_nonzero(np.bincount(y) == 1) / len(y))
    return Advice(specimen_map, tuple(specimen_map.ids[row] for row in wanted), suggestions, score)


def _groups(specimens: Sequence[Specimen | None], copy_pairs: list[tuple[int, int]], rows: Array, y: Array) -> Array:
    """Number the groups of the labelled `rows`. If too few to hold out whole, only copies stay together."""
    names = iter(groups_of([each for each in specimens if each]))
    groups = group_numbers([next(names) if each else "" for each in specimens], copy_pairs)[rows]
    return groups if can_hold_out(y, groups, y.max() + 1) else group_numbers([""] * len(specimens), copy_pairs)[rows]


def _sure_lead(held_out: Calibration, confidence: float) -> float:
    """Return the smallest lead above which held-out answers were right that often, allowing for one mistake more.

    Many easy answers must not vouch for a narrow one, so it also lies above most mistakes, and the narrowest leads.
    It looks at leads alone, so it holds whether the labelled specimens were the easy ones or the hard ones.
    """
    order = np.argsort(-margins(held_out.scores).max(axis=1))
    leads: Array = margins(held_out.scores).max(axis=1)[order]
    right = held_out.margins[order] > 0
    often_enough = leads[np.cumsum(right) / np.arange(2, len(order) + 2) >= confidence]
    if len(order) >= _ENOUGH_FOR_ODDS:  # Asked specimens are hard, so one early mistake can spoil every count.
        # A logistic regression of being right on the lead.
        sharpness, (yes, no) = fit_softmax(np.outer(leads, [0.5, -0.5]), (~right).astype(int), np.ones(len(leads)))
        likely = leads[sharpness * (leads + yes - no) >= np.log(confidence / (1 - confidence))]
        often_enough = np.append(often_enough, likely if len(likely) >= specimens_needed(confidence) else [])
    if not len(often_enough):
        return np.inf
    mistaken = np.quantile(leads[~right], confidence) if not right.all() else 0
    return float(max(often_enough.min(), mistaken, np.quantile(leads, 1 - confidence)))


def accepted(project: Project, advice: Advice, ids: Collection[str] | None = None) -> Project:
    """Accept the sure suggestions, or those for `ids`, as marked labels. A person's label is never replaced."""
    chosen = [each for each, suggestion in advice.suggestions.items() if suggestion.sure] if ids is None else ids
    return edits.substitute(
        project,
        (
            replace(specimen, label=advice.suggestions[each].label, suggested=True)
            for each in chosen
            if each in advice.suggestions and (specimen := project.by_id.get(each)) and not specimen.given_label
        ),
    )


@dataclass(frozen=True)
class NextLabels:
    """Advice by name, for scripts."""

    names: tuple[str, ...]
    """The specimens to label next, most useful first."""
    sources: tuple[str, ...]
    """Their files, since two may have one name."""
    suggestions: tuple[tuple[str, str, bool], ...]
    """For each unlabelled specimen: its name, the likeliest class, and whether that is sure."""
    balanced_accuracy: float | None
    interval: tuple[float, float] | None
    sentence: str
    problems: tuple[Problem, ...]


def next_labels(project: Project, store: Store, count: int, progress: Progress = SILENT) -> NextLabels:
    if count < 1:
        raise MorphosortError(f"The count must be at least 1, not {count}.")
    advice, known = advise(project, store, progress, count), project.by_id
    accuracy = advice.score.balanced_accuracy if advice.score else None
    return NextLabels(
        tuple(known[each].name for each in advice.questions),
        tuple(known[each].source for each in advice.questions),
        tuple((known[each].name, found.label, found.sure) for each, found in advice.suggestions.items()),
        accuracy,
        advice.score.interval if advice.score and accuracy is not None else None,
        advice.sentence,
        project.problems(advice.specimen_map.findings),
    )
