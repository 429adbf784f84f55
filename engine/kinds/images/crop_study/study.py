"""The crop study: at which crop do the classes' histograms stand furthest apart?"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.codes import Code
from morphosort.engine.core.limits import require_memory
from morphosort.engine.core.parallel import in_parallel
from morphosort.engine.core.problems import MorphosortError, Problem
from morphosort.engine.core.progress import SILENT, Progress
from morphosort.engine.core.settings import Settings
from morphosort.engine.features.folds import assign_folds, balanced_subset
from morphosort.engine.features.sample import Sample
from morphosort.engine.importing.labelling import class_named
from morphosort.engine.kinds.images import cropping
from morphosort.engine.kinds.images.crop_study import psi, scales
from morphosort.engine.kinds.images.crop_study.place import search_places
from morphosort.engine.kinds.images.crop_study.result import Crop, CropStudy
from morphosort.engine.kinds.images.crops import crop_box
from morphosort.engine.kinds.images.histograms import BINS, DISTANCES, grey_levels, mean_and_mode, nested_histograms
from morphosort.engine.kinds.images.texture import histogram_features
from morphosort.engine.learning.fitting.fitted import Labelled
from morphosort.engine.learning.fitting.search import held_out_scores
from morphosort.engine.learning.metrics import Confusion, balanced_accuracy_interval
from morphosort.engine.project import edits
from morphosort.engine.project.store import Store
from morphosort.engine.project.types import AUTO, Project
from morphosort.engine.registry.kinds import kind_named
from morphosort.engine.registry.parts import Needs, Study
from morphosort.engine.workflows.inputs.usable import teaching_set
from morphosort.engine.workflows.teaching.summaries import good_class
from morphosort.engine.workflows.teaching.train import teach_model

WHOLE: Crop = (0, 0.0)
DEFAULT_REPEATS = 500
_WIDTH_COUNT = 15
_MOST_SHOWN = 1500


def study_crops(
    project: Project,
    store: Store,
    progress: Progress = SILENT,
    widths: Sequence[int] = (),
    aspects: Sequence[float] = (),
    good: str = "",
    repeats: int = DEFAULT_REPEATS,
    *,
    thorough: bool = False,
) -> CropStudy:
    """Compare the classes' histograms at each width and aspect, with `repeats` samples for Ψ.

    `thorough` also searches for the crop's place, and then validates the best crop against the automatic one.
    """
    whole, progress = progress, progress.part(0, 0.4 if thorough else 1)
    if project.kind != "image":
        raise MorphosortError("The crop study is for pictures.")
    teaching = teaching_set(edits.fix_settings(project, {"width": None}), store, progress.part(0, 0.05))
    data, classes, settings, seed = teaching.data, teaching.classes, teaching.usable.settings, project.recipe.seed
    good = _good_class(good, classes, data.y)
    is_good = data.y == classes.index(good)
    search = search_places(data.sample, settings, is_good, seed, progress.part(0.05, 0.1)) if thorough else None
    if search and search.place:
        moved = tuple(specimen.with_main(centre=search.place) for specimen in data.sample.specimens)
        data = replace(data, sample=replace(data.sample, specimens=moved))
    crops, problems = _crops(data.sample, widths, aspects or _default_aspects(project, float(settings["aspect"])))
    histograms = crop_histograms(data.sample, settings, crops, progress.part(0.1, 0.15))
    sides = [(is_good, ~is_good), *((data.y == a, data.y == b) for a, b in combinations(range(len(classes)), 2))]
    samples, features = psi.draw_samples(is_good, repeats, seed), mean_and_mode(histograms)
    if repeats and min(is_good.sum(), (~is_good).sum()) // 2 > psi.MOST_DRAWN:
        message = f"Each sample for ⟨Ψ⟩ takes {psi.MOST_DRAWN} specimens from each side, not half the smaller class."
        problems.append(Problem(Code.APPROXIMATION, message))
    two_classes = replace(data, y=is_good.astype(int), classes=2)

    def examine(crop: int, progress: Progress) -> tuple[Array, ...]:
        """Return one crop's scales, band and errors, and its accuracies on two classes and on all."""
        shares = histograms[crop]
        measured = [[scales.scales(shares[a], shares[b], name) for name in DISTANCES] for a, b in sides]
        band = [scales.shuffled_band(shares, int(is_good.sum()), name, seed) for name in DISTANCES]
        errors, accuracy = np.full((3, 2), np.nan), np.full((2, 3), np.nan)
        if repeats:
            kernel = str(settings.get("kernel", "rbf"))
            rates = psi.error_rates(features[crop], is_good, samples, kernel, progress.part(0.2, 0.9))
            errors = np.stack([rates.mean(axis=0), rates.std(axis=0) / np.sqrt(max(repeats - 1, 1))], axis=1)
            accuracy[:] = _validated(shares, two_classes, seed, progress.part(0.9, 0.95))
            if len(classes) > 2:
                accuracy[1] = _validated(shares, data, seed, progress.part(0.95, 1))
        return np.array(measured), np.array(band), errors, accuracy

    results = in_parallel(examine, range(len(crops)), progress.part(0.15, 1), "Studying each crop")
    measured, band, errors, accuracy = map(np.array, zip(*results, strict=True))
    shown = balanced_subset(data.y, _MOST_SHOWN, seed)
    study = CropStudy(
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
        accuracy=accuracy[:, 0],
        repeats=repeats,
        problems=(*problems, *project.problems(teaching.findings)),
        all_classes=accuracy[:, 1],
        search=search,
    )
    return _compared_with_automatic(study, project, store, whole.part(0.4, 1)) if thorough else study


def _good_class(name: str, classes: tuple[str, ...], y: Array) -> str:
    """Return the class of this name. With no name, it is one that sounds good, or else the largest."""
    name = name or good_class(classes) or classes[np.bincount(y).argmax()]
    if not (found := class_named(name, classes)):
        raise MorphosortError(f"There is no class “{name}”. The classes are: {', '.join(classes)}.")
    return found


def _default_aspects(project: Project, own: float) -> tuple[float, float]:
    """Return the two usual aspects, with the pictures' `own` as the first if that is wide or was fixed."""
    first = own if own < 1 or "aspect" in project.recipe.settings else 1.5
    return first, 2.5 if 1.2 < first < 2 else 1.5


def _compared_with_automatic(study: CropStudy, project: Project, store: Store, progress: Progress) -> CropStudy:
    """Validate `auto` with the recommended crop, and with the crop left to it."""
    automatic = edits.with_recipe(edits.fix_settings(project, {"width": None}), method=AUTO)
    fixed, free = (
        teach_model(each, store, progress.part(start, start + 0.5)).validation
        for each, start in ((with_crop(automatic, study, study.recommended), 0), (automatic, 0.5))
    )
    accuracies = fixed.confusion.balanced_accuracy, free.confusion.balanced_accuracy
    return replace(study, validated=accuracies, is_guessing=fixed.is_guessing)


def with_crop(project: Project, study: CropStudy, crop: int) -> Project:
    """Return the project with its crop fixed at the study's crop of this number."""
    if study.place and crop:  # Crops that were all put in one place by hand move too.
        project = edits.change_main(project, project.by_id, centre=None)
    return edits.fix_settings(project, study.settings_for(crop))


def _crops(sample: Sample, widths: Sequence[int], aspects: Sequence[float]) -> tuple[tuple[Crop, ...], list[Problem]]:
    """Return the crops that fit every picture, the whole image first, and notices of those that do not."""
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
            problems.append(Problem(Code.CROP_OUTSIDE, message, names))
    if len(crops) == 1:
        raise MorphosortError(" ".join(["No crop fits in the images.", *(each.message for each in problems)]))
    return tuple(crops), problems


def crop_histograms(sample: Sample, settings: Settings, crops: Sequence[Crop], progress: Progress = SILENT) -> Array:
    """Return crops × specimens × bins. Within one aspect, widths must rise."""
    nests = [[n for n, crop in enumerate(crops) if crop[1] == aspect] for aspect in {crop[1] for crop in crops}]
    require_memory((len(crops), len(sample), BINS), 8, "Study fewer widths.")
    result = np.empty((len(crops), len(sample), BINS))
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
    """Return balanced accuracy and its interval, from five folds of `histogram-svm` with nothing tuned."""
    kept = balanced_subset(data.y, _MOST_SHOWN, seed)
    data, method = data.subset(kept), kind_named("image").learning.method("histogram-svm")
    x = np.array([histogram_features(each) for each in histograms[kept]])
    defaults = {setting.name: setting.default for setting in method.classifier.settings}
    scores, _ = held_out_scores(method, [defaults], x, data, assign_folds(data.y, data.groups, 5, seed), progress)
    answers = scores[0].argmax(axis=1)
    accuracy = Confusion.of(data.y, answers, data.classes).balanced_accuracy
    return np.array([accuracy, *balanced_accuracy_interval(data.y, answers, data.groups)])


CROP_STUDY = Study(
    "crop-study",
    "Crop study",
    "Find the size and the place of the crop at which the classes differ most",
    partial(study_crops, thorough=True),
    CropStudy,
    Needs.TWO_CLASSES,
    ignores=("width", "aspect", "row", "column"),
)
