"""Which specimens teach and which are held out: cross-validation folds, or a separate test set."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.codes import Code
from morphosort.engine.core.problems import Finding, MorphosortError, count_of
from morphosort.engine.core.progress import SILENT, Progress
from morphosort.engine.features.folds import assign_folds, group_numbers, groups_per_class, splits
from morphosort.engine.features.sample import Sample
from morphosort.engine.learning.fitting.fitted import Labelled
from morphosort.engine.project.types import Project, Specimen
from morphosort.engine.workflows.inputs.usable import (
    TeachingSet,
    Usable,
    groups_of,
    suggestions_left_out,
    with_content,
)
from morphosort.engine.workflows.teaching import good_only


@dataclass(frozen=True)
class Split:
    data: Labelled
    """The taught specimens, followed by any that only test."""
    parts: list[tuple[Array, Array]]
    """(training, held-out) positions. The last part's training side is all that is taught."""
    plan: str
    """The split in words."""
    findings: list[Finding]


def split_for(project: Project, teaching: TeachingSet, test: Sequence[Specimen] | None, progress: Progress) -> Split:
    """Return the split that the project's recipe asks for, or that which holds out `test`."""
    if test is not None:
        return _test_split(teaching, test, progress)
    folds = _folds(teaching, project.recipe.folds, project.recipe.seed)
    defects = good_only.defects(project) if project.recipe.good else []
    return _with_defects(folds, teaching, defects) if defects else folds


def _folds(teaching: TeachingSet, count: int, seed: int) -> Split:
    """Assign stratified folds of whole groups. A class of one group is always taught, and never scored."""
    data = teaching.data
    scored = groups_per_class(data.y, data.groups, data.classes) > 1
    if scored.sum() < min(2, len(np.unique(data.y))):
        raise MorphosortError("Validation needs two classes with at least two different specimens each.")
    findings = [
        Finding(
            Code.SMALL_CLASS,
            f"“{teaching.classes[each]}” is taught but left out of the score: it has only one "
            f"{'group' if teaching.grouped else 'specimen'}, which cannot be both taught and held out.",
            tuple(specimen.id for specimen in data.sample.subset(np.flatnonzero(data.y == each)).specimens),
        )
        for each in np.unique(data.y[~scored[data.y]])
    ]
    parts = [
        (training, held_out[scored[data.y[held_out]]])
        for training, held_out in splits(assign_folds(data.y, data.groups, count, seed))
        if scored[data.y[held_out]].any()
    ]
    kept = f"{count_of(data.groups.max() + 1, 'group')} kept whole" if teaching.grouped else "no groups set"
    return Split(data, [*parts, (np.arange(len(data.y)), np.arange(0))], f"{len(parts)} folds, {kept}", findings)


def _with_defects(split: Split, teaching: TeachingSet, defects: Sequence[Specimen]) -> Split:
    """Add defects to the folds of good specimens. Each is held out with its own group, and never taught."""
    (*folds, whole), tested = split.parts, _test_split(teaching, defects, SILENT)
    groups, rows = groups_of(tested.data.sample.specimens), np.arange(len(teaching.data.y), len(tested.data.y))
    fold_of = {groups[row]: n for n, (_, held) in enumerate(folds) for row in held if teaching.grouped and groups[row]}
    own = np.array([fold_of.get(groups[row], row % len(folds)) for row in rows])
    parts = [(training, np.append(held, rows[own == n])) for n, (training, held) in enumerate(folds)]
    findings = [*split.findings, *(each for each in tested.findings if each.code != Code.TEST_OVERLAP)]
    return Split(tested.data, [*parts, whole], split.plan, findings)


def _test_split(teaching: TeachingSet, test: Sequence[Specimen], progress: Progress) -> Split:
    """Hold out the `test` specimens, and report those that are related to taught ones."""
    data, usable = teaching.data, teaching.usable
    sample, findings = with_content([each for each in test if each.given_label in teaching.classes], data.sample.store)
    findings += suggestions_left_out(test)
    untaught = tuple(specimen.id for specimen in test if specimen.label not in teaching.classes)
    if untaught:
        findings.append(Finding(Code.UNLABELLED, "Left out: test specimens without a taught class.", untaught))
    sample, refusals = _admitted(sample, usable, progress) if sample.specimens else (sample, [])
    if not sample.specimens:
        raise MorphosortError(f"No test specimen can be scored. Each needs one of: {', '.join(teaching.classes)}.")
    both = Sample(data.sample.specimens + sample.specimens, sample.store)
    taught = len(data.y)
    related = group_numbers(groups_of(both.specimens), usable.kind.checks.find_copies(both, progress))
    seen = (taught + np.flatnonzero(np.isin(related[taught:], related[:taught]))).tolist()
    if seen:
        message = "These test specimens have a copy, or a member of their group, among the taught ones."
        findings.append(Finding(Code.TEST_OVERLAP, message, tuple(both.specimens[row].id for row in seen)))
    y = np.concatenate([data.y, [teaching.classes.index(specimen.label) for specimen in sample.specimens]])
    groups = np.concatenate([data.groups, taught + related[taught:]])
    parts = [(np.arange(taught), np.arange(taught, len(y)))]
    everything = Labelled(both, y, groups, data.classes, np.arange(len(y)))
    return Split(everything, parts, "a separate test set", [*findings, *refusals])


def _admitted(sample: Sample, usable: Usable, progress: Progress = SILENT) -> tuple[Sample, list[Finding]]:
    """Admit specimens at the strictest settings that tuning may choose."""
    strictest = {each.name: max(usable.values[each.name]) for each in usable.kind.learning.limiting}
    return usable.kind.learning.admit(sample, usable.settings | strictest, progress)


def as_in_a_lot(data: Labelled, project: Project, usable: Usable) -> tuple[Labelled, list[Finding]]:
    """Undo what was placed by hand. A lot gets no such help, so a held-out specimen must do without it."""
    by_hand = [each.with_main(centre=None) for each in data.sample.specimens if project.by_id[each.id].main.centre]
    if not by_hand:
        return data, []
    usual = {each.id: each for each in _admitted(Sample(tuple(by_hand), data.sample.store), usable)[0].specimens}
    moved = tuple(each.id for each in data.sample.specimens if usual.get(each.id, each) != each)
    message = (
        f"The crops of {count_of(len(moved), 'specimen')} were placed by hand. Those of a lot are not, so these "
        "were scored with the crop in its usual place."
    )
    sample = replace(data.sample, specimens=tuple(usual.get(each.id, each) for each in data.sample.specimens))
    return replace(data, sample=sample), [Finding(Code.HAND_PLACED, message, moved)] if moved else []
