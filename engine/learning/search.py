"""Choosing a method and its settings, and fitting it, from one training part alone."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product

import numpy as np

from morphosort.engine.core.arrays import Array, Arrays
from morphosort.engine.core.parallel import free_cores, in_parallel
from morphosort.engine.core.progress import SILENT, Progress
from morphosort.engine.core.settings import Setting, Settings, Value
from morphosort.engine.features.sample import Describer, Sample
from morphosort.engine.learning.folds import assign_folds, balanced_subset, splits
from morphosort.engine.learning.method import Method, SharedWork
from morphosort.engine.learning.metrics import Confusion, area_under_curve, margins

TUNING_CAPACITY = 3400
CALIBRATION_FOLDS = 5
_SCORING_ROWS = 2000


@dataclass(frozen=True, eq=False)
class Labelled:
    sample: Sample
    y: Array
    groups: Array
    classes: int

    def subset(self, positions: Array) -> "Labelled":
        return Labelled(self.sample.subset(positions), self.y[positions], self.groups[positions], self.classes)


@dataclass(frozen=True)
class Search:
    """The methods to choose among, and the values open to each setting."""

    methods: tuple[Method, ...]
    values: Mapping[str, tuple[Value, ...]] = field(default_factory=dict)
    """Fixed or proposed values, which replace a setting's own search."""

    def grid(self, settings: Iterable[Setting], x: Array | None = None) -> list[Settings]:
        """Every combination, the last setting varying fastest."""
        axes = {}
        for setting in settings:
            axis = self.values.get(setting.name) or setting.search or (setting.default,)
            if setting.name not in self.values and setting.search_unit and x is not None:
                unit = setting.search_unit(x)
                axis = tuple(float(f"{float(value) * unit:.3g}") for value in axis)
            axes[setting.name] = axis
        return [dict(zip(axes, cell, strict=True)) for cell in product(*axes.values())]

    def views(self) -> Iterator[tuple[Describer, Settings]]:
        for method in self.methods:
            for settings in self.grid(method.describer.all_settings):
                yield method.describer, settings


@dataclass(frozen=True)
class Trial:
    method: str
    settings: Settings
    balanced_accuracy: float
    merit: float


@dataclass(frozen=True, eq=False)
class Fitted:
    method: Method
    settings: Settings
    arrays: Arrays
    present: Array
    """For each class, whether the training part had any of it."""

    def scores(self, sample: Sample, progress: Progress = SILENT) -> Array:
        parts = []
        for start in progress.over(range(0, len(sample), _SCORING_ROWS)):
            rows = sample.subset(range(start, min(start + _SCORING_ROWS, len(sample))))
            shared = SharedWork(sample.store.cache, progress.part(start / len(sample), start / len(sample)))
            parts.append(self.scores_of(rows.described(self.method.describer, self.settings), shared))
        return np.concatenate(parts)

    def scores_of(self, x: Array, shared: SharedWork) -> Array:
        known = np.zeros((len(x), 1))
        if self.present.sum() > 1:
            known = self.method.classifier.score(self.arrays, x, self.settings, shared)
        scores = np.repeat(known.min(axis=1, keepdims=True) - 1, len(self.present), axis=1)
        scores[:, self.present] = known
        return scores


@dataclass(frozen=True, eq=False)
class Blend:
    """Fitted methods, heaviest first, whose scores are added by weight."""

    members: tuple[Fitted, ...]
    weights: tuple[float, ...]

    @property
    def views(self) -> list[tuple[Describer, Settings]]:
        return [(member.method.describer, member.settings) for member in self.members]

    def scores(self, sample: Sample, progress: Progress = SILENT) -> Array:
        scores = [member.scores(sample, progress.part(0, 0)) for member in progress.over(self.members)]
        blended: Array = np.tensordot(self.weights, scores, 1)
        return blended


def fit(method: Method, settings: Settings, x: Array, y: Array, classes: int, shared: SharedWork) -> Fitted:
    kept = balanced_subset(y, method.classifier.capacity, seed=0)
    if len(kept) < len(y):
        x, y = x[kept], y[kept]
    present = np.bincount(y, minlength=classes) > 0
    numbered = (np.cumsum(present) - 1)[y]
    arrays = method.classifier.fit(x, numbered, settings, shared) if present.sum() > 1 else {}
    return Fitted(method, settings, arrays, present)


def held_out_scores(
    method: Method, cells: Sequence[Settings], x: Array, data: Labelled, folds: Array, progress: Progress
) -> tuple[Array, Array]:
    """Cells × specimens × classes, and for each specimen whether its class was in its training part."""
    scores = np.zeros((len(cells), len(x), data.classes))
    fair = np.zeros(len(x), dtype=bool)
    parts = splits(folds)

    def run(task: tuple[tuple[Array, Array], Array], progress: Progress) -> None:
        (training, held_out), positions = task
        shared = SharedWork(data.sample.store.cache, progress.part(0, 0))
        x_training, x_held_out = x[training], x[held_out]
        for position in progress.over(positions.tolist()):
            fitted = fit(method, cells[position], x_training, data.y[training], data.classes, shared)
            scores[position, held_out] = fitted.scores_of(x_held_out, shared)
        fair[held_out] = np.isin(data.y[held_out], data.y[training])

    # Three folds alone would leave a core idle, so each is shared out in runs of cells.
    runs = np.array_split(np.arange(len(cells)), min(len(cells), free_cores()))
    in_parallel(run, list(product(parts if len(parts) > 1 else [], runs)), progress)
    return scores, fair


def tune(data: Labelled, search: Search, seed: int, progress: Progress = SILENT) -> list[Trial]:
    """Every candidate's held-out result, in the order of the search."""
    data = data.subset(balanced_subset(data.y, TUNING_CAPACITY, seed))
    folds = assign_folds(data.y, data.groups, 5 if len(data.y) <= 600 else 3, seed)
    views = [(method, view) for method in search.methods for view in search.grid(method.describer.all_settings)]
    trials = []
    for number, (method, view) in enumerate(views):
        stage = progress.part(number / len(views), (number + 1) / len(views))
        stage(0, f"Trying {method.title}")
        x = data.sample.described(method.describer, view)
        cells = [view | cell for cell in search.grid(method.classifier.settings, x)]
        scores, fair = held_out_scores(method, cells, x, data, folds, stage)
        for cell, each in zip(cells, scores, strict=True):
            trials.append(Trial(method.name, cell, *_judged(each[fair], data.y[fair])))
    return trials


def _judged(scores: Array, y: Array) -> tuple[float, float]:
    """Balanced accuracy, and the merit by which candidates are ranked."""
    present = np.unique(y)
    if len(present) < 2:
        return 0.0, 0.0
    confusion = Confusion.of(y, scores.argmax(axis=1), scores.shape[1])
    leads = margins(scores)
    # Accuracy alone moves in coarse steps on small classes; the ranking of margins steadies the choice.
    ranking = np.mean([area_under_curve(y == each, leads[:, each]) for each in present])
    return confusion.balanced_accuracy, float(confusion.balanced_accuracy + ranking) / 2


def teach(data: Labelled, search: Search, seed: int, progress: Progress = SILENT) -> tuple[Fitted, list[Trial]]:
    trials = tune(data, search, seed, progress.part(0, 0.95))
    best = max(trials, key=lambda trial: trial.merit)
    method = next(method for method in search.methods if method.name == best.method)
    x = data.sample.described(method.describer, best.settings)
    shared = SharedWork(data.sample.store.cache, progress.part(0.95, 0.95))
    return fit(method, best.settings, x, data.y, data.classes, shared), trials


def rescored(fitted: Fitted, data: Labelled, seed: int, progress: Progress = SILENT) -> tuple[Array, Array]:
    """Held-out scores and true classes at the chosen settings, in other folds than those that chose them."""
    folds = assign_folds(data.y, data.groups, CALIBRATION_FOLDS, seed + 1)
    x = data.sample.described(fitted.method.describer, fitted.settings)
    scores, fair = held_out_scores(fitted.method, [fitted.settings], x, data, folds, progress)
    return scores[0, fair], data.y[fair]
