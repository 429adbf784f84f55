"""Canonical variates. Each specimen is scored on axes that were found without it or its group.

With many landmarks, axes that are fitted to the specimens they show pull even meaningless classes apart.
"""

from dataclasses import dataclass

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.blocks import Share, Table
from morphosort.engine.core.codes import Code
from morphosort.engine.core.problems import MorphosortError, Problem, count_of
from morphosort.engine.core.progress import SILENT, Progress
from morphosort.engine.features.folds import assign_folds, groups_per_class, splits
from morphosort.engine.features.vectors import squared_euclidean
from morphosort.engine.kinds.landmarks.statistics.changes import Axis, ShapeChanges, axis_along
from morphosort.engine.kinds.landmarks.statistics.space import with_fixed_signs
from morphosort.engine.kinds.landmarks.studies.aligned import AlignedSample, ShapeResult, SpecimenRows, align_project
from morphosort.engine.project.store import Store
from morphosort.engine.project.types import Project

_LEAST_SHRINKAGE = 1e-3
_WELL = 0.9
"""The balanced accuracy from which the classes are said to separate well."""
_ERRORS = 2.5
"""Standard errors above guessing. Folds share training specimens, so chance reaches further than the usual two."""


@dataclass(frozen=True, eq=False)
class Variates:
    centre: Array
    axes: Array
    """(variates, features), scaled so that the variation within classes is 1 along each."""
    means: Array
    """The scores of the classes' means."""
    explained: Array
    """Each variate's share of the variation between classes."""

    def scores(self, x: Array) -> Array:
        scores: Array = (x - self.centre) @ self.axes.T
        return scores


def canonical_variates(x: Array, y: Array, shrinkage: float | None = None) -> Variates:
    """Fit canonical variates to (n, p) `x` and classes `y`, numbered from 0 with none absent.

    The shrinkage of the covariance is Ledoit and Wolf's unless it is given.
    """
    from sklearn.covariance import ledoit_wolf_shrinkage

    counts, centre = np.bincount(y), x.mean(axis=0)
    means = np.array([x[y == each].mean(axis=0) for each in range(len(counts))])
    residuals = x - means[y]
    if shrinkage is None:
        shrinkage = max(ledoit_wolf_shrinkage(residuals, assume_centered=True), _LEAST_SHRINKAGE)
    values, vectors = np.linalg.eigh(residuals.T @ residuals / max(len(x) - len(counts), 1))
    whitening = vectors / np.sqrt(np.maximum((1 - shrinkage) * values + shrinkage * values.mean(), 1e-12))
    between = np.sqrt(counts)[:, None] * (means - centre) @ whitening
    _, spreads, directions = np.linalg.svd(between, full_matrices=False)
    axes, spreads = with_fixed_signs(directions[: len(counts) - 1] @ whitening.T), spreads[: len(counts) - 1]
    return Variates(centre, axes, (means - centre) @ axes.T, spreads**2 / max((spreads**2).sum(), 1e-300))


def held_out_scores(
    x: Array, y: Array, folds: Array, whole: Variates, progress: Progress = SILENT
) -> tuple[Array, Array]:
    """Return the cross-validated scores, and the class whose mean is nearest to each.

    Each fold has axes of its own. They are turned to lay its training classes where those of `whole` lie.
    """
    scores, nearest = np.zeros((len(x), len(whole.axes))), np.zeros(len(x), int)
    for training, held_out in progress.over(splits(folds)):
        present, numbers = np.unique(y[training], return_inverse=True)
        if len(present) < 2:
            raise MorphosortError("Holding out whole groups leaves only one class. Add more groups of each class.")
        fitted = canonical_variates(x[training], numbers)
        left, _, right = np.linalg.svd(fitted.means.T @ whole.means[present], full_matrices=False)
        own = fitted.scores(x[held_out])
        scores[held_out] = own @ left @ right
        nearest[held_out] = present[squared_euclidean(own, fitted.means).argmin(axis=1)]
    return scores, nearest


@dataclass(frozen=True, eq=False)
class CanonicalStudy(ShapeResult):
    roster: SpecimenRows
    scores: Array
    explained: Array
    hits: Array
    """The share of each class that fell nearest to its own mean."""
    individuals: Array
    """How many each class has."""
    plan: str
    changes: ShapeChanges
    problems: tuple[Problem, ...]

    @property
    def finding(self) -> str:
        right, guessed = float(self.hits.mean()), 1 / len(self.hits)
        # The standard error of the balanced accuracy of guessing, with individuals as the units.
        error = np.sqrt(guessed * (1 - guessed) * (1 / self.individuals).sum()) / len(self.hits)
        lead = "The classes separate well" if right >= _WELL else "The classes differ, but overlap"
        if right < guessed + _ERRORS * error:
            lead = "The classes separate no better than chance could make them"
        return (
            f"{lead}: {right:.0%} of held-out shapes lie nearest their own class, where guessing gives {guessed:.0%}."
        )

    @property
    def analysis(self) -> str:
        return (
            f"Canonical variates of {len(self.hits)} classes were computed with a shrunken within-class covariance "
            f"(Ledoit and Wolf 2004). Each of the {len(self.scores):,} specimens was scored on axes fitted without it "
            f"({self.plan}), and assigned to the nearest class mean."
        )

    @property
    def variates(self) -> list[str]:
        return [f"CV{number + 1}" for number in range(len(self.explained))]

    def tables(self) -> list[Table]:
        counts = map(self.roster.labels.count, self.changes.groups)
        classes = zip(self.changes.groups, counts, self.individuals.tolist(), map(Share, self.hits), strict=True)
        variates = zip(self.variates, map(Share, self.explained), strict=True)
        return [
            Table("Classes", ("Class", "Specimens", "Individuals", "Nearest to it, held out"), list(classes)),
            Table("Variates", ("Variate", "Share of the differences"), list(variates)),
            self.roster.table(self.variates, self.scores),
        ]


def canonical_axes(aligned: AlignedSample, rows: Array, whole: Variates) -> list[Axis]:
    x = aligned.space.scores[rows]
    return [axis_along(f"CV {number}", scores, x, aligned.space) for number, scores in enumerate(whole.scores(x).T, 1)]


def canonical_study(aligned: AlignedSample, progress: Progress) -> CanonicalStudy:
    """Find the canonical variates of the classes with two or more individuals, and score each shape held out."""
    recipe, (labels, problems) = aligned.project.recipe, aligned.given_labels()
    numbers = {name: number for number, name in enumerate(("", *aligned.project.classes))}
    everyone, individuals = np.array([numbers[label] for label in labels]), aligned.individuals(progress.part(0, 0.3))
    enough = groups_per_class(everyone, individuals, len(numbers)) > 1
    enough[0] = False
    if enough.sum() < 2:
        raise MorphosortError(
            "Canonical variates need two classes with at least two individuals each, so that one can be held out. "
            "The specimens of one group count as one individual."
        )
    rows = np.flatnonzero(enough[everyone])
    lone = [name for name in aligned.project.classes if name in labels and not enough[numbers[name]]]
    if lone:
        names = tuple(each.name for each in aligned.specimens if each.label in lone)
        message = f"Left out, as one individual cannot be both taught and held out: {', '.join(lone)}."
        problems.append(Problem(Code.SMALL_CLASS, message, names))
    if bare := tuple(each.name for each in aligned.specimens if not each.label):
        problems.append(Problem(Code.UNLABELLED, f"Left out: {count_of(len(bare), 'specimen')} without a class.", bare))
    x, y = aligned.space.scores[rows], np.unique(everyone[rows], return_inverse=True)[1]
    whole, folds = canonical_variates(x, y), assign_folds(y, individuals[rows], recipe.folds, recipe.seed)
    scores, nearest = held_out_scores(x, y, folds, whole, progress.part(0.3, 1))
    count = len(np.unique(individuals[rows]))
    plan = f"{len(np.unique(folds))} folds, " + (
        f"{count:,} individuals kept whole" if count < len(y) else "no groups set"
    )
    used = [label if enough[numbers[label]] else "" for label in labels]
    return CanonicalStudy(
        aligned.roster(rows),
        scores,
        whole.explained,
        np.bincount(y, nearest == y) / np.bincount(y),
        groups_per_class(y, individuals[rows], enough.sum()),
        plan,
        aligned.changes(canonical_axes(aligned, rows, whole), used),
        (*aligned.problems, *problems),
    )


def study_canonical(project: Project, store: Store, progress: Progress = SILENT) -> CanonicalStudy:
    return canonical_study(align_project(project, store, progress.part(0, 0.5)), progress.part(0.5, 1))
