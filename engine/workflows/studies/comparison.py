"""Learning curves: which method is best, and would labelling more help?"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.blocks import Cell, Table
from morphosort.engine.core.codes import Code
from morphosort.engine.core.parallel import in_parallel
from morphosort.engine.core.problems import MorphosortError, Problem
from morphosort.engine.core.progress import SILENT, Progress
from morphosort.engine.features.folds import assign_folds
from morphosort.engine.learning.fitting.fitted import Labelled
from morphosort.engine.learning.metrics import Confusion
from morphosort.engine.project.store import Store
from morphosort.engine.project.types import Project
from morphosort.engine.registry.parts import Needs, Study
from morphosort.engine.workflows.inputs.usable import teaching_set
from morphosort.engine.workflows.teaching.tuners import tuner_for

MEASURES = ("macro_f1", "precision", "recall", "average_accuracy")
TITLES = ("Macro F1", "Precision", "Recall", "Average accuracy")
DEFAULT_REPEATS = 10
_USUAL_SIZES = (3, 5, 10, 20, 50, 100)
_HELD_OUT_FOLDS = 4


@dataclass(frozen=True, eq=False)
class Comparison:
    methods: tuple[str, ...]
    sizes: tuple[int, ...]
    """Training specimens for each class."""
    values: Array
    """Methods × sizes × repeats × MEASURES."""
    problems: tuple[Problem, ...]

    @property
    def verdict(self) -> str:
        f1 = self.values[..., 0]
        best = int(f1[:, -1].mean(axis=1).argmax())
        text = f"With {self.sizes[-1]} specimens a class, {self.methods[best]} does best: F1 {f1[best, -1].mean():.2f}."
        if len(self.sizes) < 2:
            return text
        gains = f1[best, -1] - f1[best, -2]
        step = f"going from {self.sizes[-2]} to {self.sizes[-1]} a class changed F1 by {gains.mean():+.2f}"
        if gains.mean() > max(0.01, 2 * gains.std() / np.sqrt(len(gains))):
            return f"{text} Labelling more specimens should help: {step}."
        return f"{text} There is no clear sign that labelling more would help: {step}."

    def tables(self) -> list[Table]:
        rows: list[list[Cell]] = [
            [method, size, *values.mean(axis=0).round(3).tolist()]
            for method, by_size in zip(self.methods, self.values, strict=True)
            for size, values in zip(self.sizes, by_size, strict=True)
        ]
        return [Table("Comparison", ["Method", "Size", *TITLES], rows)]


def compare(
    project: Project,
    store: Store,
    progress: Progress = SILENT,
    methods: Sequence[str] = (),
    sizes: Sequence[int] = (),
    repeats: int = DEFAULT_REPEATS,
) -> Comparison:
    """Score each method on `repeats` random training sets of each of the `sizes`, in specimens a class."""
    teaching = teaching_set(project, store, progress.part(0, 0.03))
    data, kind = teaching.data, teaching.usable.kind
    methods = methods or [method.name for method in kind.learning.methods if not method.obstacle(data.sample)]
    tuners = [tuner_for(teaching.usable, name) for name in methods]
    counts = np.bincount(data.y)
    most = int(np.clip(0.75 * np.median(counts), 2, _USUAL_SIZES[-1]))
    sizes = sorted(set(sizes)) or [*(size for size in _USUAL_SIZES if size <= 0.7 * most), most][-4:]
    problems = list(project.problems(teaching.findings))
    spare = counts * (1 - 1 / _HELD_OUT_FOLDS) if teaching.grouped else counts - 1
    short = [name for name, count in zip(teaching.classes, spare, strict=True) if count < sizes[-1]]
    if short:
        message = f"Too few for {sizes[-1]} training specimens, so taught with three quarters: {', '.join(short)}."
        problems.append(Problem(Code.SMALL_CLASS, message))
    data.sample.prepare([view for tuner in tuners for view in tuner.descriptions()], progress.part(0.03, 0.15))
    for tuner in tuners:
        tuner.prepare(progress.part(0.15, 0.15))

    def run(draw: tuple[int, int], progress: Progress) -> Array:
        seed = project.recipe.seed * 100_003 + draw[1]
        training, rest = map(data.subset, _draw(data, draw[0], teaching.grouped, seed))
        if not len(rest.y):
            raise MorphosortError(f"Teaching with {draw[0]} specimens a class leaves none to score.")
        rows = []
        for tuner, stage in progress.shared_by(tuners):
            scores = tuner.fit(training, seed, stage).blend.scores(rest.sample, stage.part(1, 1))
            result = Confusion.of(rest.y, scores.argmax(axis=1), data.classes)
            rows.append((result.macro_f1, result.macro_precision, result.balanced_accuracy, result.average_accuracy))
        return np.array(rows)

    draws = [(size, repeat) for repeat in range(repeats) for size in sizes]
    values = np.array(in_parallel(run, draws, progress.part(0.15, 1))).reshape(repeats, len(sizes), len(methods), -1)
    return Comparison(tuple(methods), tuple(sizes), values.transpose(2, 1, 0, 3), tuple(problems))


def _draw(data: Labelled, size: int, grouped: bool, seed: int) -> tuple[Array, Array]:
    """Draw `size` training positions from each class. Return them, and all others that share no group with them."""
    random = np.random.default_rng(seed)
    open_to_teaching = np.ones(len(data.y), dtype=bool)
    if grouped:  # A free draw would touch nearly every group and leave nothing to score.
        open_to_teaching = assign_folds(data.y, data.groups, _HELD_OUT_FOLDS, seed) != seed % _HELD_OUT_FOLDS
    training: list[int] = []
    for each in range(data.classes):
        members = np.flatnonzero((data.y == each) & open_to_teaching)
        members = members if members.size else np.flatnonzero(data.y == each)
        most = size if grouped or size < len(members) else max(1, 3 * len(members) // 4)
        training += random.permutation(members)[:most].tolist()
    return np.sort(training), np.flatnonzero(~np.isin(data.groups, data.groups[training]))


COMPARISON = Study(
    "comparison",
    "Compare methods",
    "Which method is best, and would labelling more help?",
    compare,
    Comparison,
    Needs.TWO_CLASSES,
)
