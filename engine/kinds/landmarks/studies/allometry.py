"""Shape against size: the regression of shape on the logarithm of centroid size."""

from dataclasses import dataclass, replace

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.blocks import Table
from morphosort.engine.core.problems import Problem
from morphosort.engine.core.progress import SILENT, Progress
from morphosort.engine.kinds.landmarks.statistics.changes import ShapeChanges
from morphosort.engine.kinds.landmarks.statistics.linear import LinearModel
from morphosort.engine.kinds.landmarks.statistics.permutation import ALPHA, EFFECT_COLUMNS, Effect
from morphosort.engine.kinds.landmarks.studies.aligned import (
    ShapeResult,
    SpecimenRows,
    align_project,
    coordinate_columns,
    size_title,
)
from morphosort.engine.kinds.landmarks.studies.anova import testing_text
from morphosort.engine.kinds.landmarks.studies.variables import (
    CLASS,
    SIZE,
    corrected_for_size,
    permutation_test_of,
    sizes_of,
)
from morphosort.engine.project.store import Store
from morphosort.engine.project.types import Project


@dataclass(frozen=True, eq=False)
class AllometryStudy(ShapeResult):
    roster: SpecimenRows
    sizes: Array
    unit: str
    scores: Array
    """Each shape's place along the change that goes with size (Drake and Klingenberg 2008)."""
    effects: tuple[Effect, ...]
    """Among all the specimens, and then, if there are classes, within them and for the difference in their slopes."""
    permutations: int
    changes: ShapeChanges
    problems: tuple[Problem, ...]
    corrected: Array | None = None
    """The preshapes, corrected for size."""

    @property
    def size_title(self) -> str:
        return size_title(self.changes.scheme, self.unit)

    @property
    def analysis(self) -> str:
        within = "The common slope within classes was tested too."
        return (
            f"The shapes of {len(self.sizes):,} specimens were regressed on log centroid size, and summarised by the "
            f"regression score (Drake and Klingenberg 2008). {within * (len(self.effects) > 1)} "
            f"{'Slopes were compared by the interaction of size and class.' * (len(self.effects) > 2)} "
            f"{testing_text(self.effects, self.permutations)}"
        )

    @property
    def finding(self) -> str:
        slopes = (f" The classes differ in slope ({each.p_text})." for each in self.effects[2:] if each.p <= ALPHA)
        return self._regression + "".join(slopes)

    @property
    def _regression(self) -> str:
        effect = self.effects[0]
        if effect.p > ALPHA:
            few = "There are too few individuals to tell whether shape changes with size"
            lead = few if effect.least_p > ALPHA else "No change of shape with size was found beyond chance"
            return f"{lead} ({effect.p_text})."
        within = "".join(
            f", and {each.share_text} within classes ({each.p_text})"
            if each.p <= ALPHA
            else f", but no more than chance within classes ({each.p_text})"
            for each in self.effects[1:2]
        )
        share = f"{effect.share_text} of its variation ({effect.p_text})"
        return f"Shape changes with size, which accounts for {share}{within}."

    def tables(self) -> list[Table]:
        names, corrected = (
            ([], np.zeros((len(self.sizes), 0))) if self.corrected is None else coordinate_columns(self.corrected)
        )
        values = np.column_stack([self.sizes, np.log(self.sizes), self.scores, corrected])
        return [
            Table("Regression", EFFECT_COLUMNS, [each.row for each in self.effects]),
            self.roster.table(
                (self.size_title, "log size", "shape score", *(f"corrected {name}" for name in names)), values
            ),
        ]


def study_allometry(project: Project, store: Store, progress: Progress = SILENT) -> AllometryStudy:
    """Regress shape on log centroid size, among all specimens and within classes, and test whether slopes differ."""
    aligned, test = align_project(project, store, progress.part(0, 0.5)), permutation_test_of(project)
    sizes = sizes_of(aligned)
    x = aligned.space.scores[sizes.rows]
    logs = np.log(sizes.values)
    labels = np.array(aligned.given_labels()[0])[sizes.rows]
    individuals = aligned.individuals(progress.part(0.5, 0.6))[sizes.rows]
    model = LinearModel(x, {SIZE: logs, CLASS: labels}, [(SIZE,)], individuals)
    effects, count = model.effects(test, progress.part(0.6, 0.8)), int((labels != "").sum())
    if 1 < (classes := len(set(labels) - {""})) < count - 1:
        common = replace(model.subset(labels != ""), terms=[(CLASS,), (SIZE,)])
        effects.append(replace(common.effect((SIZE,), test), name="size within classes", total=0))
        if 2 * classes < count:
            slopes = replace(common, terms=[*common.terms, (SIZE, CLASS)])
            effects.append(replace(slopes.effect((SIZE, CLASS), test), total=0))
    slope = model.slope(logs, [])
    return AllometryStudy(
        SpecimenRows.of([aligned.specimens[row] for row in sizes.rows]),
        sizes.values,
        sizes.unit,
        x @ slope / max(float(np.linalg.norm(slope)), 1e-300),
        tuple(effects),
        test.count,
        aligned.changes([sizes.axis(aligned)]),
        (*aligned.problems, *sizes.problems),
        corrected_for_size(aligned, sizes),
    )
