"""Morphological disparity: how much shape varies within each level of a factor."""

from dataclasses import dataclass, replace

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.blocks import Table
from morphosort.engine.core.codes import Code
from morphosort.engine.core.problems import MorphosortError, Problem
from morphosort.engine.core.progress import SILENT, Progress
from morphosort.engine.kinds.landmarks.statistics.changes import ShapeChanges
from morphosort.engine.kinds.landmarks.statistics.linear import group_means, numbered
from morphosort.engine.kinds.landmarks.statistics.permutation import ALPHA, Effect
from morphosort.engine.kinds.landmarks.studies.aligned import ShapeResult, align_project
from morphosort.engine.kinds.landmarks.studies.anova import (
    Pair,
    level_counts,
    linear_model,
    pairs_text,
    pairwise,
    testing_text,
    wanted_factor,
)
from morphosort.engine.kinds.landmarks.studies.variables import (
    SIZE_CORRECTION,
    permutation_test_of,
    with_size_correction,
)
from morphosort.engine.project.store import Store
from morphosort.engine.project.types import Project

_FEWEST_INDIVIDUALS = 3


@dataclass(frozen=True, eq=False)
class DisparityStudy(ShapeResult):
    variances: Array
    """The Procrustes variance of each of the groups of `changes`."""
    counts: tuple[tuple[int, int], ...]
    effect: Effect
    pairs: tuple[Pair, ...]
    permutations: int
    size_corrected: bool
    changes: ShapeChanges
    problems: tuple[Problem, ...]

    @property
    def finding(self) -> str:
        effect, variances, levels = self.effect, self.variances, self.changes.groups
        if effect.p > ALPHA:
            return f"No difference in disparity by {effect.name} was found beyond chance ({effect.p_text})."
        return (
            f"Disparity differs by {effect.name} ({effect.p_text}): {levels[variances.argmax()]} varies most, with "
            f"{variances.max() / max(variances.min(), 1e-12):.1f} times the variance of {levels[variances.argmin()]}."
        )

    @property
    def analysis(self) -> str:
        return (
            f"{SIZE_CORRECTION * self.size_corrected} Disparity by {self.effect.name} was measured as the "
            "unbiased Procrustes variance. Levels were compared by an ANOVA of the distances to their mean shapes "
            f"(after Anderson 2006). {testing_text([self.effect], self.permutations)} "
            f"{pairs_text(self.pairs, self.permutations)}"
        )

    def tables(self) -> list[Table]:
        variances, effect = dict(zip(self.changes.groups, self.variances.tolist(), strict=True)), self.effect
        levels = [(name, *counts, variances[name]) for name, counts in zip(variances, self.counts, strict=True)]
        pairs = [
            (p.first, p.second, abs(variances[p.first] - variances[p.second]), p.p, p.adjusted) for p in self.pairs
        ]
        tables = [
            Table("Disparity", (effect.name, "Specimens", "Individuals", "Procrustes variance"), levels),
            Table(
                "Test", ("Effect", "df", "F", "Z", "p"), [(effect.name, effect.degrees, effect.f, effect.z, effect.p)]
            ),
            Table("Pairs", ("First", "Second", "Difference in variance", "p", "Adjusted p"), pairs),
        ]
        return [table for table in tables if table.rows]


def squared_deviations(x: Array, individuals: Array) -> Array:
    """Return the squared distances of the rows of (n, p) `x` from the mean of their individuals.

    They are scaled up by what that mean takes from each, so that their expectation is the variance whatever the
    numbers of individuals and of their specimens.
    """
    individuals = numbered(individuals)
    means = group_means(x, individuals)
    own = ((x - means[individuals]) ** 2).sum(axis=1)
    squared: Array = own + ((means - means.mean(axis=0)) ** 2).sum(axis=1)[individuals] * len(means) / (len(means) - 1)
    return squared


def study_disparity(project: Project, store: Store, progress: Progress = SILENT) -> DisparityStudy:
    aligned, corrected = with_size_correction(align_project(project, store, progress.part(0, 0.5)))
    model, rows, problems = linear_model(aligned, [(f"factor({wanted_factor(project)})",)], progress.part(0.5, 0.6))
    (name,), test = model.variables, permutation_test_of(project)
    names, squared = model.variables[name], np.full(len(rows), np.nan)
    for level in np.unique(names):
        if len(set(members := model.individuals[names == level])) >= _FEWEST_INDIVIDUALS:
            squared[names == level] = squared_deviations(model.x[names == level], members)
    kept = ~np.isnan(squared)
    if len(set(names[kept])) < 2:
        raise MorphosortError(
            f"Disparity needs two levels of {name} with at least {_FEWEST_INDIVIDUALS} individuals each."
        )
    if not kept.all():
        message = f"Left out, with fewer than {_FEWEST_INDIVIDUALS} individuals: {', '.join(np.unique(names[~kept]))}."
        problems.append(Problem(Code.SMALL_CLASS, message, tuple(aligned.specimens[row].name for row in rows[~kept])))
    model = replace(model, x=np.sqrt(squared)[:, None]).subset(kept)
    labels = np.full(len(aligned.specimens), "", object)
    labels[rows[kept]] = names[kept].tolist()
    changes = aligned.changes(labels=labels.tolist())
    return DisparityStudy(
        np.array([squared[names == level].mean() for level in changes.groups]),
        level_counts(names[kept], changes.groups, model.individuals),
        model.effect((name,), test),
        pairwise(model, (name,), changes.groups, test, progress.part(0.6, 1)),
        test.count,
        corrected,
        changes,
        (*aligned.problems, *problems),
    )
