"""The settings for the grey range and the crop: proposing their values, and applying them to specimens."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from statistics import median

import numpy as np

from morphosort.engine.core.arrays import Array, Box
from morphosort.engine.core.codes import Code
from morphosort.engine.core.problems import Finding, MorphosortError
from morphosort.engine.core.progress import SILENT, Progress
from morphosort.engine.core.settings import Setting, Settings
from morphosort.engine.features.sample import Describer, Sample
from morphosort.engine.kinds.images import crops
from morphosort.engine.project.types import Specimen
from morphosort.engine.registry.kind import Proposals

WIDTH = Setting(
    "width",
    "Crop width (ε)",
    "0 takes the whole image.",
    0,
    unit="pixels",
    maximum=100_000,
    in_words=lambda width: f"crop {width} pixels wide" if width else "whole picture",
)
ASPECT = Setting(
    "aspect", "Crop aspect (ρ)", "Height divided by width.", 1.5, minimum=1e-4, maximum=1e4, needs=WIDTH.name
)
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
    Setting("grey_high", "Brightest grey", "Where the histogram ends.", 256.0, unit="pixel value", minimum=-math.inf),
    Setting("grey_bits", "Bits stored", "The grey range is stated for files of this depth.", 8, maximum=64),
    Setting("grey_depth", "Bits used", "Files of another depth are stretched to this many bits.", 8, maximum=64),
)
_WIDTH_SHARES = (0.8, 0.6, 0.42, 0.28, 0.18)
"""The crop widths that tuning tries, as shares of the widest that fits."""
_NARROWEST = 8


def grey_range(specimen: Specimen, settings: Settings) -> tuple[float, float]:
    """Return the project's grey range in this specimen's own pixel values."""
    low, high, bits = float(settings["grey_low"]), float(settings["grey_high"]), settings["grey_bits"]
    if high <= low:
        raise MorphosortError("the brightest grey must be above the darkest. Correct them in the settings.")
    stretched = bits and specimen.pixels.bits != bits and (specimen.pixels.bits or _runs_to_one(specimen))
    scale = 2.0 ** (specimen.pixels.bits - int(settings["grey_depth"])) if stretched else 1
    return low * scale, high * scale


def _runs_to_one(specimen: Specimen) -> bool:
    """Return whether it holds floats from 0 to 1, which beside integer files are shares of the full range."""
    return not specimen.pixels.bits and specimen.pixels.levels[0] >= 0 and specimen.pixels.levels[2] <= 1


def propose_grey(specimens: tuple[Specimen, ...]) -> Settings:
    """Propose the grey range: the stored bit range, or a tighter one where the data fill under a quarter of it."""
    if any(specimen.pixels.bits for specimen in specimens):
        specimens = tuple(specimen for specimen in specimens if not _runs_to_one(specimen))
    if not all(specimen.pixels.bits for specimen in specimens):
        low, high = min(s.pixels.levels[0] for s in specimens), max(s.pixels.levels[2] for s in specimens)
        return {"grey_low": low, "grey_high": high if high > low else low + 1, "grey_bits": 0, "grey_depth": 0}
    bits = max(specimen.pixels.bits for specimen in specimens)
    used = max(8, int(max(s.pixels.levels[2] for s in specimens if s.pixels.bits == bits)).bit_length())
    depth = used if used <= bits - 2 else bits
    return {"grey_low": 0.0, "grey_high": 2.0**depth, "grey_bits": bits, "grey_depth": depth}


def centre_of(specimen: Specimen) -> tuple[int, int]:
    return specimen.main.centre or crops.image_centre(specimen.shape)


def box_of(specimen: Specimen, settings: Settings) -> Box:
    """Return the crop of a specimen that `placed` has given its centre."""
    width, aspect = int(settings.get("width", 0)), float(settings.get("aspect", ASPECT.default))
    return crops.crop_box(specimen.shape, centre_of(specimen), width, aspect)


def shared_place(specimens: Sequence[Specimen]) -> Settings:
    """Return the place where most crops were put by hand, which is then where a lot's crops must go too."""
    by_hand = [specimen.main.centre for specimen in specimens if specimen.main.centre]
    place, count = Counter(by_hand).most_common(1)[0] if by_hand else ((0, 0), 0)
    if count < max(2, len(by_hand) / 2):
        if len(by_hand) <= len(specimens) / 2:
            return {}
        place = np.median(by_hand, axis=0).round().astype(int).tolist()
    return {setting.name: value for setting, value in zip(PLACE, place, strict=True)}


def _centred(specimen: Specimen, usual: Sequence[int], settings: Settings) -> Specimen:
    """Give the specimen its crop's centre: the one set by hand, else the settings' place, else `usual`."""
    row, column = (int(settings.get(setting.name, 0)) or at for setting, at in zip(PLACE, usual, strict=True))
    return specimen.with_main(centre=specimen.main.centre or (row, column))


def _follows_outline(settings: Settings) -> bool:
    return settings.get("centre") == "specimen" and not all(settings.get(setting.name) for setting in PLACE)


def placed(sample: Sample, settings: Settings, progress: Progress = SILENT) -> Sample:
    """Return the specimens with the centres of their crops filled in."""
    if _follows_outline(settings):
        centres = sample.described(_OUTLINE_CENTRE, {}, progress).tolist()
    elif any(settings.get(setting.name) for setting in PLACE):
        centres = [crops.image_centre(specimen.shape) for specimen in sample.specimens]
    else:
        return sample
    return replace(sample, specimens=tuple(map(partial(_centred, settings=settings), sample.specimens, centres)))


def widest(sample: Sample, aspect: float) -> int:
    """Return the largest crop width that fits in every specimen."""
    return min(
        crops.widest_crop(shape, centre, aspect)
        for shape, centre in {(s.shape, centre_of(s)) for s in sample.specimens}
    )


def own_aspect(specimens: tuple[Specimen, ...]) -> float:
    """Return the pictures' median height over width, to two digits."""
    return float(f"{median(s.shape[0] / s.shape[1] for s in specimens):.2g}")


def propose(sample: Sample, fixed: Settings, progress: Progress) -> Proposals:
    """Propose the grey range, the crop's aspect and place, and the widths to try."""
    aspect = float(fixed.get("aspect", own_aspect(sample.specimens)))
    place = shared_place(sample.specimens)
    largest = widest(placed(sample, place | fixed, progress), aspect)
    widths = dict.fromkeys(width for share in _WIDTH_SHARES if (width := round(largest * share)) >= _NARROWEST)
    found = {name: (value,) for name, value in (propose_grey(sample.specimens) | place).items()}
    return {"width": (0, *widths), "aspect": (aspect,), "centre": (CENTRE.default,), **found}


def admit(sample: Sample, settings: Settings, progress: Progress) -> tuple[Sample, list[Finding]]:
    """Place the crops. Return the specimens whose crop fits, and a finding on the others."""
    sample = placed(sample, settings, progress)
    fits = np.array([box_of(specimen, settings).fits(specimen.shape) for specimen in sample.specimens])
    if fits.all():
        return sample, []
    box = box_of(sample.specimens[fits.argmin()], settings)
    message = f"The crop of {box.width} × {box.height} pixels leaves the image."
    outside = tuple(specimen.id for specimen in sample.subset(np.flatnonzero(~fits)).specimens)
    return sample.subset(np.flatnonzero(fits)), [Finding(Code.CROP_OUTSIDE, message, outside)]


def with_centre(specimen: Specimen, image: Array, settings: Settings) -> Specimen:
    """Do what `placed` does, for one specimen whose image is at hand."""
    usual = crops.specimen_centre(image) if _follows_outline(settings) else crops.image_centre(image.shape)
    return _centred(specimen, usual, settings)


_OUTLINE_CENTRE = Describer(lambda image, *_: np.array(crops.specimen_centre(image)))
