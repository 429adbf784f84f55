"""The crop study: at which crop do the classes' histograms stand furthest apart?"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.blocks import Table
from morphosort.engine.core.limits import require_memory
from morphosort.engine.core.parallel import in_parallel
from morphosort.engine.core.problems import MorphosortError, Problem
from morphosort.engine.core.progress import SILENT, Progress
from morphosort.engine.core.settings import Settings
from morphosort.engine.features.sample import Sample
from morphosort.engine.kinds.images import cropping
from morphosort.engine.kinds.images.crop_study import psi, scales
from morphosort.engine.kinds.images.crops import crop_box
from morphosort.engine.kinds.images.histograms import DISTANCES, grey_levels, mean_and_mode, nested_histograms
from morphosort.engine.kinds.images.texture import histogram_features
from morphosort.engine.learning.fitting import Labelled
from morphosort.engine.learning.folds import assign_folds, balanced_subset
from morphosort.engine.learning.metrics import Confusion, balanced_accuracy_interval
from morphosort.engine.learning.search import held_out_scores
from morphosort.engine.project import edits
from morphosort.engine.project.store import Store
from morphosort.engine.project.types import Project
from morphosort.engine.registry.kinds import kind_named
from morphosort.engine.registry.parts import Needs, Study
from morphosort.engine.workflows.usable import teaching_set
from morphosort.engine.workflows.wording import good_class

Crop = tuple[int, float]
"""Width and aspect."""

WHOLE: Crop = (0, 0.0)
DEFAULT_REPEATS = 500
_WIDTH_COUNT = 15
_MOST_SHOWN = 1500


@dataclass(frozen=True, eq=False)
class CropStudy:
    """Arrays run over `crops`, of which the first is the whole image. Contrast 0 is good against the rest."""

    classes: tuple[str, ...]
    good: str
    crops: tuple[Crop, ...]
    contrasts: tuple[tuple[str, str], ...]
    ids: tuple[str, ...]
    labels: Array
    scales: Array
    """Crops × contrasts × DISTANCES × (scatter of the first, scatter of the second, separation)."""
    band: Array
    """Crops × DISTANCES × (low, high): the ratios that shuffled labels give."""
    means: Array
    """Crops × classes × bins."""
    shown: Array
    histograms: Array
    """Crops × specimens × bins, for the specimens at the positions `shown`."""
    features: Array
    """Crops × specimens × (mean, mode)."""
    errors: Array
    """Crops × (Ψ, missed defects, balanced accuracy) × (mean, standard error); NaN if skipped."""
    accuracy: Array
    """Crops × (validated balanced accuracy, low, high); NaN if skipped."""
    repeats: int
    problems: tuple[Problem, ...]

    @property
    def ratios(self) -> Array:
        return scales.ratio(*np.moveaxis(self.scales, -1, 0))

    @property
    def is_good(self) -> Array:
        return np.asarray(self.labels == self.classes.index(self.good))

    def best(self, distance: str = "l1") -> int:
        """The crop with the highest ratio."""
        return 1 + int(np.nan_to_num(self.ratios[1:, 0, list(DISTANCES).index(distance)]).argmax())

    @property
    def least_psi(self) -> int:
        return 1 + int(self.errors[1:, 0, 0].argmin())

    @property
    def recommended(self) -> int:
        """The ratio's choice, unless another crop validates clearly better."""
        by_ratio, by_accuracy = self.best(), int(np.nan_to_num(self.accuracy[:, 0]).argmax())
        return by_accuracy if self.accuracy[by_ratio, 0] < self.accuracy[by_accuracy, 1] else by_ratio

    def title(self, crop: int) -> str:
        box = crop_box((0, 0), (0, 0), *self.crops[crop])
        return f"{box.width} × {box.height} pixels" if crop else "the whole image"

    @property
    def verdict(self) -> str:
        best, chosen = self.best(), self.recommended
        ratio, chance = self.ratios[best, 0, 0], self.band[best, 0, 1]
        if np.isnan(ratio):
            return "There is no ratio, because the histograms of one side are all the same. Add more specimens."
        sentences = [f"“{self.good}” stands furthest from the rest at {self.title(best)}: ratio {ratio:.2f}."]
        if not ratio > chance:
            sentences.append(
                "Shuffled labels reach as much, so by grey levels the classes do not separate at any crop."
            )
        elif ratio <= 1:
            sentences.append("At 1 or below, the classes overlap: grey levels alone do not separate them well.")
        if self.repeats and chosen != best:
            sentences.append(
                f"Ratio and accuracy disagree: {self.title(chosen)} sorts {self.accuracy[chosen, 0]:.0%} right "
                f"against {self.accuracy[best, 0]:.0%}, so it is the one recommended."
            )
        elif self.repeats:
            sentences.append(f"Validated balanced accuracy there is {self.accuracy[best, 0]:.0%}.")
        if self.repeats:
            sentences.append(f"⟨Ψ⟩ is lowest at {self.title(self.least_psi)}.")
        return " ".join(sentences)

    def tables(self) -> list[Table]:
        columns = ["Crop", "Scatter of the good", "Scatter of the rest", "Separation", "Ratio", "Ψ", "Accuracy"]
        figures = np.column_stack(
            [self.scales[:, 0, 0], self.ratios[:, 0, 0], self.errors[:, 0, 0], self.accuracy[:, 0]]
        )
        return [Table("Each crop", columns, [[self.title(crop), *row] for crop, row in enumerate(figures.tolist())])]


def study_crops(
    project: Project,
    store: Store,
    progress: Progress = SILENT,
    widths: Sequence[int] = (),
    aspects: Sequence[float] = (),
    good: str = "",
    repeats: int = DEFAULT_REPEATS,
) -> CropStudy:
    if project.kind != "image":
        raise MorphosortError("The crop study is for pictures.")
    teaching = teaching_set(edits.fix_settings(project, {"width": None}), store, progress.part(0, 0.05))
    data, classes, settings, seed = (
        teaching.data,
        teaching.classes,
        teaching.usable.settings,
        project.recipe.seed,
    )
    good = good or good_class(classes) or classes[np.bincount(data.y).argmax()]
    good = good if good in classes else next((name for name in classes if name.casefold() == good.casefold()), good)
    if good not in classes:
        raise MorphosortError(f"There is no class “{good}”. The classes are: {', '.join(classes)}.")
    own = float(settings["aspect"])
    first = own if own < 1 or "aspect" in project.recipe.settings else 1.5
    usual = first, 2.5 if 1.2 < first < 2 else 1.5
    crops, problems = _crops(data.sample, widths, aspects or usual)
    histograms = crop_histograms(data.sample, settings, crops, progress.part(0.05, 0.15))
    is_good = data.y == classes.index(good)
    sides = [
        (is_good, ~is_good),
        *((data.y == a, data.y == b) for a, b in combinations(range(len(classes)), 2)),
    ]
    samples, features = psi.draw_samples(is_good, repeats, seed), mean_and_mode(histograms)
    if repeats and min(is_good.sum(), (~is_good).sum()) // 2 > psi.MOST_DRAWN:
        message = f"Each sample for ⟨Ψ⟩ takes {psi.MOST_DRAWN} specimens from each side, not half the smaller class."
        problems.append(Problem("approximation", message))
    two_classes = replace(data, y=is_good.astype(int), classes=2)

    def examine(crop: int, progress: Progress) -> tuple[Array, ...]:
        shares = histograms[crop]
        measured = [[scales.scales(shares[a], shares[b], name) for name in DISTANCES] for a, b in sides]
        band = [scales.shuffled_band(shares, int(is_good.sum()), name, seed) for name in DISTANCES]
        errors, accuracy = np.full((3, 2), np.nan), np.full(3, np.nan)
        if repeats:
            kernel = str(settings.get("kernel", "rbf"))
            rates = psi.error_rates(features[crop], is_good, samples, kernel, progress.part(0.2, 0.9))
            errors = np.stack([rates.mean(axis=0), rates.std(axis=0) / np.sqrt(max(repeats - 1, 1))], axis=1)
            accuracy = _validated(shares, two_classes, seed, progress.part(0.9, 1))
        return np.array(measured), np.array(band), errors, accuracy

    results = in_parallel(examine, range(len(crops)), progress.part(0.15, 1), "Studying each crop")
    measured, band, errors, accuracy = map(np.array, zip(*results, strict=True))
    shown = balanced_subset(data.y, _MOST_SHOWN, seed)
    return CropStudy(
        classes=classes,
        good=good,
        crops=crops,
        contrasts=((good, "the rest"), *combinations(classes, 2)),
        ids=tuple(specimen.id for specimen in data.sample.specimens),
        labels=data.y,
        scales=measured,
        band=band,
        means=np.stack([histograms[:, data.y == each].mean(axis=1) for each in range(len(classes))], axis=1),
        shown=shown,
        histograms=histograms[:, shown].astype(np.float16),
        features=features,
        errors=errors,
        accuracy=accuracy,
        repeats=repeats,
        problems=(*problems, *project.problems(teaching.findings)),
    )


def _crops(sample: Sample, widths: Sequence[int], aspects: Sequence[float]) -> tuple[tuple[Crop, ...], list[Problem]]:
    crops, problems = [WHOLE], []
    for aspect in dict.fromkeys(map(float, aspects)):
        largest = cropping.widest(sample, aspect)
        usual = np.linspace(largest / _WIDTH_COUNT, largest, _WIDTH_COUNT).round().astype(int).tolist()
        wanted = sorted(set(widths) or {width for width in usual if width >= 4})
        crops += [(width, aspect) for width in wanted if width <= largest]
        for width in (width for width in wanted if width > largest):
            crop: Settings = {"width": width, "aspect": aspect}
            names = tuple(s.name for s in sample.specimens if not cropping.box_of(s, crop).fits(s.shape))
            message = f"Width {width} at aspect {aspect:g} leaves the image and was skipped; {largest} is the widest."
            problems.append(Problem("crop-outside", message, names))
    if len(crops) == 1:
        raise MorphosortError(" ".join(["No crop fits in the images.", *(each.message for each in problems)]))
    return tuple(crops), problems


def crop_histograms(sample: Sample, settings: Settings, crops: Sequence[Crop], progress: Progress = SILENT) -> Array:
    """Crops × specimens × bins. Within one aspect, widths must rise."""
    nests = [[n for n, crop in enumerate(crops) if crop[1] == aspect] for aspect in {crop[1] for crop in crops}]
    require_memory((len(crops), len(sample), 256), 8, "Study fewer widths.")
    result = np.empty((len(crops), len(sample), 256))
    boxes = {}
    for position, specimen in enumerate(progress.over(sample.specimens, "Counting grey levels")):
        levels = grey_levels(sample.store.get(specimen.data), *cropping.grey_range(specimen, settings))
        place = specimen.shape, cropping.centre_of(specimen)
        if place not in boxes:
            boxes[place] = [[crop_box(*place, *crops[each]) for each in nest] for nest in nests]
        for nest, nested in zip(nests, boxes[place], strict=True):
            result[nest, position] = nested_histograms(levels, nested)
    return result


def _validated(histograms: Array, data: Labelled, seed: int, progress: Progress) -> Array:
    """Five folds of `histogram-svm` at its default settings, so that nothing is tuned on what is scored."""
    kept = balanced_subset(data.y, _MOST_SHOWN, seed)
    data, method = data.subset(kept), kind_named("image").method("histogram-svm")
    x = np.array([histogram_features(each) for each in histograms[kept]])
    defaults = {setting.name: setting.default for setting in method.classifier.settings}
    scores, _ = held_out_scores(method, [defaults], x, data, assign_folds(data.y, data.groups, 5, seed), progress)
    answers = scores[0].argmax(axis=1)
    accuracy = Confusion.of(data.y, answers, 2).balanced_accuracy
    return np.array([accuracy, *balanced_accuracy_interval(data.y, answers, data.groups)])


CROP_STUDY = Study(
    "crop-study",
    "Crop study",
    "Find the crop at which the classes differ most",
    study_crops,
    CropStudy,
    Needs.TWO_CLASSES,
    ignores=("width", "aspect"),
)
