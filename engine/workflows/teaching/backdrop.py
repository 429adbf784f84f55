"""Whether what lies around the specimens gives their classes away."""

import numpy as np

from morphosort.engine.core.codes import Code
from morphosort.engine.core.problems import Finding
from morphosort.engine.core.progress import SILENT, Progress
from morphosort.engine.features.folds import can_be_held_out
from morphosort.engine.features.vectors import evenly_spaced
from morphosort.engine.learning.fitting.ridge import BASIS, kernel_features, leave_group_out_ridge
from morphosort.engine.learning.method import Kernel
from morphosort.engine.learning.metrics import Confusion, balanced_accuracy_interval
from morphosort.engine.project import edits
from morphosort.engine.project.types import AUTO, Project, Recipe
from morphosort.engine.registry.kinds import kind_named
from morphosort.engine.workflows.inputs.usable import TeachingSet

_KERNEL, _RIDGE = Kernel(rank=100), 0.3
_MARGIN = 0.05
"""Even the low end of its interval must be this far above guessing."""


def backdrop_accuracy(teaching: TeachingSet, progress: Progress = SILENT) -> tuple[float, float, float] | None:
    """Sort by the backdrop alone. Return held-out balanced accuracy, its interval's low end, and chance."""
    surroundings, data = teaching.usable.kind.learning.surroundings, teaching.data
    data = data.subset(evenly_spaced(len(data.y), BASIS))
    scored = can_be_held_out(data.y, data.groups, data.classes)
    classes, y = np.unique(data.y[scored], return_inverse=True)
    if surroundings is None or len(classes) < 2 or not surroundings.are_plain(data.sample):
        return None
    settings = surroundings.describer.own(teaching.usable.settings) | {"gamma": _KERNEL.gamma}
    if data.sample.prepare([(surroundings.describer, settings)], progress):
        return None
    space = kernel_features(data.sample, surroundings.describer, _KERNEL, settings)
    groups = data.groups[scored]
    answers = leave_group_out_ridge(space.coordinates, np.flatnonzero(scored), y, groups, [_RIDGE])[1][0].argmax(axis=1)
    accuracy = Confusion.of(y, answers, len(classes)).balanced_accuracy
    return accuracy, balanced_accuracy_interval(y, answers, groups)[0], 1 / len(classes)


def backdrop_findings(teaching: TeachingSet, recipe: Recipe, progress: Progress = SILENT) -> list[Finding]:
    kind, found = teaching.usable.kind, backdrop_accuracy(teaching, progress)
    if kind.learning.surroundings is None or found is None:
        return []
    accuracy, lowest, chance = found
    if lowest <= chance + _MARGIN:
        return []
    told = f"The backdrop alone tells the classes apart {accuracy:.0%} of the time, where a guess gets {chance:.0%}."
    masking = kind.learning.surroundings.masking
    can_mask = recipe.method == AUTO or masking.keys() <= kind.settings_of(recipe.method).keys()
    if can_mask and masking.items() <= recipe.settings.items():
        advice = "It is masked, but if the light differed too, the score still reads high. Take all pictures alike."
        return [Finding(Code.MASKED_SURROUNDINGS, f"{told} {advice}")]
    remedy = f"{'Mask' if can_mask else 'Choose Automatic and mask'} the backdrop"
    return [Finding(Code.BACKDROP, f"{told} The model may be sorting backdrops. {remedy}, or take all pictures alike.")]


def with_backdrop_masked(project: Project) -> Project:
    surroundings = kind_named(project.kind).learning.surroundings
    return edits.with_recipe(edits.fix_settings(project, surroundings.masking if surroundings else {}), method=AUTO)
