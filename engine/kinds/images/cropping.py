"""X-rays: their grey range, crops and methods."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from statistics import median

import numpy as np

from morphosort.engine.core.arrays import Array, Box
from morphosort.engine.core.problems import Finding, MorphosortError
from morphosort.engine.core.progress import SILENT, Progress
from morphosort.engine.core.settings import Setting, Settings
from morphosort.engine.features.sample import Describer, Sample
from morphosort.engine.features.vectors import STANDARDISED, squared_euclidean, standardised_blocks
from morphosort.engine.kinds.images import copies, crops, texture
from morphosort.engine.kinds.images.histograms import grey_levels, histogram, mean_and_mode
from morphosort.engine.learning.classifiers.svm import svm
from morphosort.engine.learning.likeness import Likeness
from morphosort.engine.learning.method import Method, through
from morphosort.engine.project.types import Specimen
from morphosort.engine.registry.kind import Kind, Proposals, small_picture

WIDTH = Setting("width", "Crop width (ε)", "0 takes the whole image.", 0, unit="pixels", maximum=100_000)
ASPECT = Setting("aspect", "Crop aspect (ρ)", "Height divided by width.", 1.5, minimum=1e-4, maximum=1e4)
CENTRE = Setting(
    "centre",
    "Crop centre",
    "The middle of the image, or of the specimen's outline. A crop dragged by hand stays where it is.",
    "image",
    choices=("image", "specimen"),
)
PLACE = tuple(
    Setting(
        axis,
        f"Crop {axis}",
        f"The {axis} on which every crop is centred. 0 follows the crop centre.",
        0,
        "pixels",
        maximum=100_000,
    )
    for axis in ("row", "column")
)
GREY = (
    Setting("grey_low", "Darkest grey", "Where the histogram starts.", 0.0, unit="pixel value", minimum=-math.inf),
    Setting(
        "grey_high",
        "Brightest grey",
        "Where the histogram ends.",
        256.0,
        unit="pixel value",
        minimum=-math.inf,
    ),
    Setting("grey_bits", "Bits stored", "The grey range is stated for files of this depth.", 8, maximum=64),
    Setting("grey_depth", "Bits used", "Files of another depth are stretched to this many bits.", 8, maximum=64),
)
_WIDTH_SHARES = (0.8, 0.6, 0.42, 0.28, 0.18)
_NARROWEST = 8


def grey_range(specimen: Specimen, settings: Settings) -> tuple[float, float]:
    """The project's grey range in this specimen's own pixel values."""
    low, high, bits = float(settings["grey_low"]), float(settings["grey_high"]), settings["grey_bits"]
    if high <= low:
        raise MorphosortError("the brightest grey must be above the darkest. Correct them in the settings.")
    stretched = bits and specimen.bits != bits and (specimen.bits or _runs_to_one(specimen))
    scale = 2.0 ** (specimen.bits - int(settings["grey_depth"])) if stretched else 1
    return low * scale, high * scale


def _runs_to_one(specimen: Specimen) -> bool:
    """Beside integer files, floating-point values from 0 to 1 are shares of the full range."""
    return not specimen.bits and specimen.levels[0] >= 0 and specimen.levels[2] <= 1


def propose_grey(specimens: tuple[Specimen, ...]) -> Settings:
    """The stored bit range, or a tighter one where the data fill under a quarter of it."""
    if any(specimen.bits for specimen in specimens):
        specimens = tuple(specimen for specimen in specimens if not _runs_to_one(specimen))
    if not all(specimen.bits for specimen in specimens):
        low, high = min(s.levels[0] for s in specimens), max(s.levels[2] for s in specimens)
        return {
            "grey_low": low,
            "grey_high": high if high > low else low + 1,
            "grey_bits": 0,
            "grey_depth": 0,
        }
    bits = max(specimen.bits for specimen in specimens)
    used = max(8, int(max(s.levels[2] for s in specimens if s.bits == bits)).bit_length())
    depth = used if used <= bits - 2 else bits
    return {"grey_low": 0.0, "grey_high": 2.0**depth, "grey_bits": bits, "grey_depth": depth}


def centre_of(specimen: Specimen) -> tuple[int, int]:
    return specimen.centre or crops.image_centre(specimen.shape)


def box_of(specimen: Specimen, settings: Settings) -> Box:
    """The crop of a specimen that `placed` has given its centre."""
    width, aspect = int(settings.get("width", 0)), float(settings.get("aspect", ASPECT.default))
    return crops.crop_box(specimen.shape, centre_of(specimen), width, aspect)


def shared_place(specimens: Sequence[Specimen]) -> Settings:
    """Where most crops were put by hand, which is then where a lot's crops must go too."""
    by_hand = [specimen.centre for specimen in specimens if specimen.centre]
    place, count = Counter(by_hand).most_common(1)[0] if by_hand else ((0, 0), 0)
    if count < max(2, len(by_hand) / 2):
        if len(by_hand) <= len(specimens) / 2:
            return {}
        place = np.median(by_hand, axis=0).round().astype(int).tolist()
    return {setting.name: value for setting, value in zip(PLACE, place, strict=True)}


def _centred(specimen: Specimen, usual: Sequence[int], settings: Settings) -> Specimen:
    row, column = (int(settings.get(setting.name, 0)) or at for setting, at in zip(PLACE, usual, strict=True))
    return replace(specimen, centre=specimen.centre or (row, column))


def _follows_outline(settings: Settings) -> bool:
    return settings.get("centre") == "specimen" and not all(settings.get(setting.name) for setting in PLACE)


def placed(sample: Sample, settings: Settings, progress: Progress = SILENT) -> Sample:
    """The specimens, with the centres of their crops filled in."""
    if _follows_outline(settings):
        centres = sample.described(_OUTLINE_CENTRE, {}, progress).tolist()
    elif any(settings.get(setting.name) for setting in PLACE):
        centres = [crops.image_centre(specimen.shape) for specimen in sample.specimens]
    else:
        return sample
    return replace(sample, specimens=tuple(map(partial(_centred, settings=settings), sample.specimens, centres)))


def widest(sample: Sample, aspect: float) -> int:
    """The largest crop width that fits in every specimen."""
    return min(
        crops.widest_crop(shape, centre, aspect)
        for shape, centre in {(s.shape, centre_of(s)) for s in sample.specimens}
    )


def own_aspect(specimens: tuple[Specimen, ...]) -> float:
    return float(f"{median(s.shape[0] / s.shape[1] for s in specimens):.2g}")


def _propose(sample: Sample, fixed: Settings, progress: Progress) -> Proposals:
    aspect = float(fixed.get("aspect", own_aspect(sample.specimens)))
    place = shared_place(sample.specimens)
    largest = widest(placed(sample, place | fixed, progress), aspect)
    widths = dict.fromkeys(width for share in _WIDTH_SHARES if (width := round(largest * share)) >= _NARROWEST)
    found = {name: (value,) for name, value in (propose_grey(sample.specimens) | place).items()}
    return {"width": (0, *widths), "aspect": (aspect,), "centre": (CENTRE.default,), **found}


def _admit(sample: Sample, settings: Settings, progress: Progress) -> tuple[Sample, list[Finding]]:
    sample = placed(sample, settings, progress)
    fits = np.array([box_of(specimen, settings).fits(specimen.shape) for specimen in sample.specimens])
    if fits.all():
        return sample, []
    box = box_of(sample.specimens[fits.argmin()], settings)
    message = f"The crop of {box.width} × {box.height} pixels leaves the image."
    outside = tuple(specimen.id for specimen in sample.subset(np.flatnonzero(~fits)).specimens)
    return sample.subset(np.flatnonzero(fits)), [Finding("crop-outside", message, outside)]


def _twins(sample: Sample, progress: Progress) -> list[tuple[int, int]]:
    return copies.copy_pairs(sample.described(_SIGNATURE, {}, progress), progress.part(1, 1))


def _faults(sample: Sample, taught: Array | None, progress: Progress) -> list[Finding]:
    findings = []
    cut = tuple(specimen.id for specimen in sample.specimens if specimen.cut_off)
    if cut:
        findings.append(Finding("cut-off", "Cut by the edge of the tray picture.", cut))
    depths = sorted({specimen.bits for specimen in sample.specimens})
    if len(depths) > 1:
        names = " and ".join(f"{bits}-bit" if bits else "floating-point or signed" for bits in depths)
        deepest = tuple(specimen.id for specimen in sample.specimens if specimen.bits == depths[-1])
        findings.append(Finding("mixed-depths", f"The images are {names}; they share one grey range.", deepest))
    grey = propose_grey(sample.specimens)
    if taught is None and grey["grey_depth"] != grey["grey_bits"]:
        message = (
            f"The images use {grey['grey_depth']} of their {grey['grey_bits']} bits, so histograms end at "
            f"{grey['grey_high']:g}. The advanced settings can change that."
        )
        findings.append(Finding("grey-range", message))
    return findings


def _levels(image: Array, specimen: Specimen, settings: Settings) -> Array:
    return grey_levels(box_of(specimen, settings).cut(image), *grey_range(specimen, settings))


def _whole_texture(image: Array, specimen: Specimen, settings: Settings) -> Array:
    return texture.texture_features(grey_levels(crops.without_background(image), *grey_range(specimen, settings)))


def with_centre(specimen: Specimen, image: Array, settings: Settings) -> Specimen:
    """`placed`, for one specimen whose image is at hand."""
    usual = crops.specimen_centre(image) if _follows_outline(settings) else crops.image_centre(image.shape)
    return _centred(specimen, usual, settings)


def _preview(image: Array, specimen: Specimen, settings: Settings) -> Array:
    """The crop; or, where that leaves the image, the whole image dimmed and crossed out."""
    box = box_of(with_centre(specimen, image, settings), settings)
    if box.fits(image.shape):
        return small_picture(box.cut(image))
    picture = small_picture(image) // 2
    diagonal = np.abs(np.subtract.outer(*[np.arange(len(picture))] * 2)) < 2
    picture[diagonal | diagonal[::-1]] = 255
    return picture


_OUTLINE_CENTRE = Describer(lambda image, *_: np.array(crops.specimen_centre(image)))
_SIGNATURE = Describer(lambda image, *_: copies.signature(image))
LEVELS = Describer(_levels, (*GREY, ASPECT, WIDTH))
HISTOGRAM = Describer(lambda levels, *_: histogram(levels), after=LEVELS)
_TEXTURE = Describer(lambda levels, *_: texture.texture_features(levels), after=LEVELS)
_WHOLE_TEXTURE = Describer(_whole_texture, GREY)

RULES = Kind(
    methods=(
        Method(
            "texture-svm",
            "Texture",
            "Grey levels, fine patterns, edges and their directions. Usually the strongest.",
            _TEXTURE,
            through(standardised_blocks(*texture.BLOCKS), svm(gammas=(1.0, 0.3), costs=(1.0, 8.0))),
        ),
        Method(
            "histogram-svm",
            "Whole histogram",
            "How much of the crop has each grey level.",
            Describer(lambda shares, *_: texture.histogram_features(shares), after=HISTOGRAM),
            svm(gammas=(1.0, 0.2), costs=(1.0, 10.0)),
        ),
        Method(
            "mean-mode-svm",
            "Mean and mode",
            "The hazelnut paper's method: the mean grey level and the most frequent one.",
            Describer(lambda shares, *_: mean_and_mode(shares), after=HISTOGRAM),
            through(STANDARDISED, svm(offer_linear=True, gammas=(0.3, 1.5), costs=(1.0, 10.0))),
        ),
    ),
    likeness=Likeness(
        Describer(lambda features, *_: features, after=_TEXTURE, beside=_WHOLE_TEXTURE),
        standardised_blocks(*texture.BLOCKS * 2),
        squared_euclidean,
        # The crop shows a strange defect, and the whole specimen a strange sort of thing. Either is enough.
        views=2,
    ),
    preview=Describer(_preview, (ASPECT, WIDTH, CENTRE, *PLACE)),
    propose=_propose,
    admit=_admit,
    twins=_twins,
    faults=_faults,
    settings=(CENTRE, *PLACE),
)
