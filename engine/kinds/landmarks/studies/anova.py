"""Linear models of shape (Procrustes ANOVA), with tests between the levels of a factor."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.blocks import Share, Table
from morphosort.engine.core.case import Names
from morphosort.engine.core.problems import MorphosortError, Problem, count_of
from morphosort.engine.core.progress import SILENT, Progress
from morphosort.engine.core.settings import Setting
from morphosort.engine.kinds.landmarks.statistics.changes import ShapeChanges, axis_along
from morphosort.engine.kinds.landmarks.statistics.formula import Term, distinct, formula_of, parse_formula, title_of
from morphosort.engine.kinds.landmarks.statistics.linear import LinearModel, residuals
from morphosort.engine.kinds.landmarks.statistics.permutation import (
    ALPHA,
    ANOVA_TITLE,
    EFFECT_COLUMNS,
    Effect,
    PermutationTest,
    Stratum,
    holm,
)
from morphosort.engine.kinds.landmarks.studies.aligned import AlignedSample, ShapeResult, align_project
from morphosort.engine.kinds.landmarks.studies.variables import (
    BY,
    CLASS,
    chosen,
    is_individual,
    permutation_test_of,
    usable_factors,
    variable,
)
from morphosort.engine.project.store import Store
from morphosort.engine.project.types import Project

MODEL = Setting(
    "model",
    "Model",
    "The terms, such as size + species * sex. They are size, class and the sheet's columns.",
    "",
    listed=False,
)
SUMS = Setting(
    "sums",
    "Sums of squares",
    "Sequential: each term after those before it. Marginal: each after all that do not contain it.",
    "sequential",
    choices=("sequential", "marginal"),
    listed=False,
)
MOST_PAIRED = 10
_LEVEL = "\0level"
"""The name of the variable that tells a pair apart. No column can have it."""


@dataclass(frozen=True)
class Pair:
    first: str
    second: str
    distance: float
    """Between their least-squares means."""
    p: float
    adjusted: float
    least_p: float
    z: float | None = None


@dataclass(frozen=True, eq=False)
class AnovaStudy(ShapeResult):
    effect: Effect
    """That of the term whose levels are compared."""
    counts: tuple[tuple[int, int], ...]
    """The specimens and the individuals of each level."""
    pairs: tuple[Pair, ...]
    permutations: int
    changes: ShapeChanges
    problems: tuple[Problem, ...]
    all_effects: tuple[Effect, ...] = ()
    formula: str = ""
    factors: tuple[str, ...] = ()
    """The terms whose levels could be compared."""
    sums: str = "sequential"

    @property
    def effects(self) -> tuple[Effect, ...]:
        return self.all_effects or (self.effect,)

    @property
    def finding(self) -> str:
        if len(self.effects) > 1:
            return self._finding_of_many
        effect, differs = self.effect, "differs by" if self.counts else "changes with"
        if effect.p <= ALPHA:
            share = f"{effect.share_text} of its variation ({effect.p_text})"
            return f"Shape {differs} {effect.name}, which accounts for {share}."
        if effect.least_p > ALPHA:
            return f"There are too few individuals to tell whether shape {differs} {effect.name} ({effect.p_text})."
        if differing := sum(pair.adjusted <= ALPHA for pair in self.pairs):
            pairs = count_of(differing, "pair differs", "pairs differ")
            return f"Taken together, shape differs by {effect.name} no more than chance ({effect.p_text}), but {pairs}."
        return f"No difference in shape by {effect.name} was found beyond chance ({effect.p_text})."

    @property
    def _finding_of_many(self) -> str:
        effects = self.effects
        lists = {
            "Shape varies with {}.": [f"{e.name} ({e.share_text}, {e.p_text})" for e in effects if e.p <= ALPHA],
            "No effect was found of {}.": [f"{e.name} ({e.p_text})" for e in effects if e.p > ALPHA >= e.least_p],
            "There are too few individuals to test {}.": [e.name for e in effects if e.least_p > ALPHA and e.degrees],
            "The other terms leave nothing to test of {}.": [e.name for e in effects if not e.degrees],
        }
        return " ".join(
            sentence.format(" and ".join(filter(None, (", ".join(names[:-1]), names[-1]))))
            for sentence, names in lists.items()
            if names
        )

    @property
    def analysis(self) -> str:
        model = " + ".join(each.name for each in self.effects)
        return (
            f"The linear model shape ~ {model} was fitted to {self.effect.specimens:,} specimens, with {self.sums} "
            f"sums of squares{'; size is log centroid size' * any(each.name == 'size' for each in self.effects)}. "
            f"{testing_text(self.effects, self.permutations)} {pairs_text(self.pairs, self.permutations)}"
        )

    def tables(self) -> list[Table]:
        effect = self.effect
        total = effect.total or effect.explained + effect.residual
        rest = [("Residual", effect.residual_degrees, effect.residual), ("Total", effect.specimens - 1, total)]
        rows = [each.row for each in self.effects]
        rows += [(name, df, ss, Share(ss / (total or 1)), *[None] * 8) for name, df, ss in rest]
        levels = [(name, *counts) for name, counts in zip(self.changes.groups, self.counts, strict=True)]
        pairs = [(each.first, each.second, each.distance, each.p, each.adjusted, each.z) for each in self.pairs]
        tables = [
            Table(ANOVA_TITLE, EFFECT_COLUMNS, rows),
            Table("Pairs", ("First", "Second", "Procrustes distance", "p", "Adjusted p", "Z"), pairs),
            Table("Groups", (effect.name, "Specimens", "Individuals"), levels),
        ]
        return [table for table in tables if table.rows]


def testing_text(effects: Sequence[Effect], permutations: int) -> str:
    """Return how the effects were tested, as a paper would say it."""
    strata = {each.stratum for each in effects}
    sentences = {
        Stratum.BETWEEN: f"Terms that vary among the {effects[0].individuals:,} individuals were tested on their "
        "weighted means.",
        Stratum.WITHIN: "Terms that vary within individuals were tested on the deviations from each one's mean, by "
        "reversing the sign of its residuals as a whole.",
    }
    return (
        f"F was tested by {permutations:,} randomisations of the reduced model's residuals (Collyer et al. 2015), and "
        "the effect size Z is the standard deviate of log F. "
        + " ".join(sentences.get(each, "") for each in sorted(strata))
    )


def pairs_text(pairs: Sequence[Pair], permutations: int) -> str:
    """Return how pairs of levels were tested, as a paper would say it; '' if there is only one pair."""
    return (
        f"Each pair of levels was tested on its own specimens, with {_pair_permutations(permutations, len(pairs)):,} "
        "randomisations, and p was adjusted for the number of pairs (Holm 1979)."
    ) * (len(pairs) > 1)


def _pair_permutations(permutations: int, pairs: int) -> int:
    """Return enough permutations for an adjusted p to be as small as 0.01."""
    return max(permutations, 100 * pairs - 1)


def linear_model(
    aligned: AlignedSample, terms: Sequence[Term], progress: Progress
) -> tuple[LinearModel, Array, list[Problem]]:
    """Return the model of the specimens that have all its variables, their rows in the sample, and notices."""
    project = aligned.project
    found = {wanted: variable(aligned, wanted) for wanted in dict.fromkeys(name for term in terms for name in term)}
    variables = {name: values for name, values, _ in found.values()}
    terms = distinct([tuple(dict.fromkeys(found[name][0] for name in term)) for term in terms])
    known = [~np.isnan(values) if values.dtype.kind == "f" else values != "" for values in variables.values()]
    rows = np.flatnonzero(np.all(known, axis=0))
    block = next((name for name in variables if is_individual(project, name)), "")
    marginal = chosen(project, SUMS) == "marginal"
    model = LinearModel(aligned.space.scores, variables, terms, aligned.individuals(progress), marginal, block).subset(
        rows
    )
    for name, values in model.variables.items():
        count = len(np.unique(values))
        if count < 2 or (count == len(values) and not model.is_covariate(name)):
            cause = "No two specimens share a value of" if count > 1 else "There are fewer than two values of"
            others = ", ".join(each for each in usable_factors(project) if each != name)
            instead = f"Choose another factor: {others}." if others else "Give the specimens their classes."
            raise MorphosortError(f"{cause} {name}, so there are no groups to compare. {instead}")
    if model.basis(terms).shape[1] >= len(rows):
        raise MorphosortError(
            f"The model fits all {len(rows):,} specimens exactly, so nothing can be tested. Leave its last term out."
        )
    return model, rows, [problem for _, _, problems in found.values() for problem in problems]


def wanted_factor(project: Project) -> str:
    """Return the factor that was asked for, or else the first that has levels to compare."""
    return str(project.recipe.settings.get(BY.name, [*usable_factors(project), CLASS][0]))


def level_names(model: LinearModel, term: Term) -> Array:
    return np.array([", ".join(levels) for levels in zip(*(model.variables[name] for name in term), strict=True)])


def pairwise(
    model: LinearModel, term: Term, levels: Sequence[str], test: PermutationTest, progress: Progress
) -> tuple[Pair, ...]:
    """Test each pair of a term's levels on its own specimens, after the terms that share no variable with it."""
    couples = list(combinations(levels, 2)) if len(levels) <= MOST_PAIRED else []
    test = replace(test, count=_pair_permutations(test.count, len(couples)))
    names, others = level_names(model, term), [each for each in model.terms if set(each).isdisjoint(term)]
    model = replace(model, variables={**model.variables, _LEVEL: names}, terms=[*others, (_LEVEL,)])
    pairs = []
    for first, second in progress.over(couples):
        own = model.subset(np.isin(names, (first, second)))
        effect = own.effect((_LEVEL,), test)
        distance = float(np.linalg.norm(own.slope(1.0 * (own.variables[_LEVEL] == first), others)))
        pairs.append(Pair(first, second, distance, effect.p, effect.p, effect.least_p, effect.z))
    adjusted = holm(np.array([each.p for each in pairs])).tolist()
    return tuple(replace(pair, adjusted=p) for pair, p in zip(pairs, adjusted, strict=True))


def level_counts(names: Array, levels: Sequence[str], individuals: Array) -> tuple[tuple[int, int], ...]:
    return tuple((len(members := individuals[names == level]), len(set(members))) for level in levels)


def _compared_term(model: LinearModel, factors: Sequence[Term], wanted: str) -> Term | None:
    """Return the term that was asked for, or else the last whose levels are few enough to test in pairs."""
    by_title = {title_of(term): term for term in factors}
    if named := Names(by_title).like(wanted.replace(":", " × ")):
        return by_title[next(iter(named))]
    few = [term for term in factors if len(set(level_names(model, term))) <= MOST_PAIRED]
    return next(iter(few[::-1] or factors), None)


def study_anova(project: Project, store: Store, progress: Progress = SILENT) -> AnovaStudy:
    """Fit the model of the setting `model`, or else that of the one factor `by`."""
    terms = parse_formula(formula) if (formula := chosen(project, MODEL)) else [(f"factor({wanted_factor(project)})",)]
    aligned, test = align_project(project, store, progress.part(0, 0.3)), permutation_test_of(project)
    model, rows, problems = linear_model(aligned, terms, progress.part(0.3, 0.4))
    effects = model.effects(test, progress.part(0.4, 0.7))
    factors = [term for term in model.terms if not any(map(model.is_covariate, term))]
    compared = _compared_term(model, factors, str(project.recipe.settings.get(BY.name, "")))
    axes, labels = [], np.full(len(aligned.specimens), "", object)
    for name in filter(model.is_covariate, model.variables):
        own = residuals(model.variables[name], model.basis([term for term in model.terms if name not in term]))
        axes.append(axis_along(name, own, model.x, aligned.space))
    if compared:
        labels[rows] = level_names(model, compared).tolist()
    changes = aligned.changes(axes, labels.tolist())
    return AnovaStudy(
        effects[model.terms.index(compared or model.terms[0])],
        level_counts(labels[rows], changes.groups, model.individuals),
        pairwise(model, compared, changes.groups, test, progress.part(0.7, 1)) if compared else (),
        test.count,
        changes,
        (*aligned.problems, *problems),
        tuple(effects),
        formula_of(terms if formula else model.terms),
        tuple(map(title_of, factors)),
        chosen(project, SUMS),
    )
