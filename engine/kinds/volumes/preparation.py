"""The settings that bring volumes onto one grid, which are part of the recipe and so of the model."""

import math
from dataclasses import replace
from functools import lru_cache

import numpy as np
from skimage.filters import threshold_otsu

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.codes import Code
from morphosort.engine.core.problems import Finding, MorphosortError
from morphosort.engine.core.progress import Progress
from morphosort.engine.core.settings import YES_NO, Setting, Settings
from morphosort.engine.features.sample import Describer, Sample
from morphosort.engine.kinds.volumes.resampling import Fractions, box_slices, resample_to_cube
from morphosort.engine.project.assets import MASK
from morphosort.engine.project.types import Specimen
from morphosort.engine.registry.kind import Proposals

AXES = "zyx"
DEFAULT_GRID = 64
_SMALL_GRID = 16

BOX = tuple(
    Setting(f"{axis}_{end}", f"Crop {axis.upper()} {end}", "An edge of the crop box.", default, "%", maximum=100)
    for axis in AXES
    for end, default in (("from", 0.0), ("to", 100.0))
)
THRESHOLD = Setting(
    "threshold", "Threshold", "Lower values count as background.", 0.0, "voxel value", minimum=-math.inf
)
BACKGROUND = Setting(
    "background",
    "Background",
    "What is taken away first: all below each scan's own Otsu level, its lowest value, or the threshold.",
    "lowest",
    choices=("otsu", "lowest", "threshold"),
    in_words=lambda value: "all values kept" if value == "lowest" else "dim parts left out",
)
GRID = Setting(
    "grid",
    "Grid",
    "Volumes are resampled to a cube of this side.",
    DEFAULT_GRID,
    "voxels",
    minimum=4,
    maximum=512,
)
FIELD = Setting(
    "field",
    "Field of view",
    "The side of that cube.",
    1.0,
    "mm, or voxels if the spacing is unknown",
    minimum=1e-12,
)
ALIGN = Setting(
    "align",
    "Align",
    "Centre each specimen and turn it to its principal axes. Helps when specimens lie at random.",
    "no",
    choices=YES_NO,
    search=YES_NO,
    in_words=lambda value: "turned to their own axes" if value == "yes" else "as they lie",
)
_SPACING = tuple(f"spacing_{axis}" for axis in AXES)


def box_of(settings: Settings) -> Fractions:
    """Return the crop box that the settings give."""
    edges = [float(settings.get(setting.name, setting.default)) / 100 for setting in BOX]
    return list(zip(edges[::2], edges[1::2], strict=True))


def cropped(volume: Array, settings: Settings) -> Array:
    if any(start >= end for start, end in box_of(settings)):
        raise MorphosortError("the crop box must start before it ends on each axis. Correct it in the settings.")
    return volume[box_slices(volume.shape, box_of(settings))]


def subsampled(volume: Array, side: int = 64) -> Array:
    """Return a strided view with about `side` voxels along each axis."""
    return volume[tuple(slice(None, None, max(1, size // side)) for size in volume.shape)]


def _is_mask(volume: Array, specimen: Specimen, settings: Settings) -> Array:
    some = subsampled(volume)
    low, _, high = np.array(specimen.pixels.levels).astype(some.dtype)  # Or each voxel would be widened.
    return np.array(((some == low) | (some == high)).all())


def _normalisation(volume: Array, specimen: Specimen, settings: Settings, is_mask: Array) -> Array:
    """Return the background level to subtract, and the value to divide the rest by."""
    floor = specimen.pixels.levels[0]
    if settings["background"] == "threshold":
        floor = float(settings["threshold"])
    elif settings["background"] == "otsu" and not is_mask:
        floor = float(threshold_otsu(subsampled(cropped(volume, settings)).astype(np.float32).ravel()))
    # A mask is the same mask whether it was saved as 0 and 1 or as 0 and 255.
    return np.array([floor, specimen.pixels.levels[2] - floor if is_mask else 1])


def _cube(volume: Array, specimen: Specimen, settings: Settings, levels: Array, mask: Array | None) -> Array:
    """Return the masked, cropped and normalised volume on the recipe's grid. `levels` is from `_normalisation`."""
    spacing, align, (floor, unit) = specimen.spacing or (1, 1, 1), settings.get("align") == "yes", levels.tolist()
    if mask is not None and specimen.has_given_mask:
        volume = np.where(mask, volume, volume.min())
    cube = resample_to_cube(
        cropped(volume, settings), spacing, floor, float(settings["field"]), int(settings["grid"]), align
    )
    return cube if unit == 1 else cube / np.float32(unit)


def _small_cube(volume: Array, specimen: Specimen, settings: Settings, levels: Array, mask: Array | None) -> Array:
    grid = int(settings["grid"])
    return _cube(volume, specimen, settings | {"grid": grid // math.ceil(grid / _SMALL_GRID)}, levels, mask)


_IS_MASK = Describer(_is_mask, name="is mask 1", ignores_scale=True)
_LEVELS = {"levels": Describer(_normalisation, (*BOX, THRESHOLD, BACKGROUND), given={"is_mask": _IS_MASK})}
_UNALIGNED = (*BOX, THRESHOLD, BACKGROUND, GRID, FIELD)
UNALIGNED_CUBE = Describer(_cube, _UNALIGNED, given=_LEVELS, assets=(MASK,))
CUBE = Describer(_cube, (*_UNALIGNED, ALIGN), given=_LEVELS, assets=(MASK,))
SMALL_CUBE = Describer(_small_cube, CUBE.settings, name="small cube 1", given=_LEVELS, assets=(MASK,))


def _with_spacing(specimen: Specimen, usual: tuple[float, ...]) -> Specimen:
    """Return the specimen with a spacing in the project's units: millimetres if any is known, else voxels."""
    if all(usual):
        return specimen if specimen.spacing else specimen.with_main(spacing=usual)
    if specimen.spacing:
        return specimen.with_main(spacing=tuple(step / min(specimen.spacing) for step in specimen.spacing))
    return specimen


def _extent(specimen: Specimen, settings: Settings) -> float:
    return _longest_side(specimen.shape, specimen.spacing, tuple(box_of(settings)))


@lru_cache(maxsize=64)
def _longest_side(shape: tuple[int, ...], spacing: tuple[float, ...] | None, box: Fractions) -> float:
    return float(np.multiply([each.stop - each.start for each in box_slices(shape, box)], spacing or 1).max())


def propose(sample: Sample, fixed: Settings, progress: Progress) -> Proposals:
    """Return a field of view, grid, background and spacing that suit all the volumes."""
    known = [specimen.spacing for specimen in sample.specimens if specimen.spacing]
    usual = tuple(np.median(known, axis=0).tolist()) if known else (0.0, 0.0, 0.0)
    field = float(fixed.get("field") or max(_extent(_with_spacing(s, usual), fixed) for s in sample.specimens))
    if "threshold" in fixed:
        backgrounds: tuple[str, ...] = ("threshold",)
    else:
        backgrounds = ("lowest",) if sample.described(_IS_MASK, {}, progress).all() else ("otsu", "lowest")
    return {
        "field": (field,),
        "grid": (int(np.clip(round(field / (min(usual) or 1)), 8, DEFAULT_GRID)),),
        "background": backgrounds,
        **{name: (step,) for name, step in zip(_SPACING, usual, strict=True)},
    }


def admit(sample: Sample, settings: Settings, progress: Progress) -> tuple[Sample, list[Finding]]:
    """Return the volumes that have anything above the threshold, each with a spacing, and notes on them."""
    usual = tuple(float(settings[name]) for name in _SPACING)
    threshold = float(settings.get("threshold", THRESHOLD.default))
    floor = threshold if settings["background"] == "threshold" else -math.inf
    specimens = tuple(_with_spacing(specimen, usual) for specimen in sample.specimens)
    unknown = "taken as that of the taught scans" if all(usual) else "so lengths are in voxels"
    notes = {
        (Code.BELOW_THRESHOLD, "Nothing in it is above the threshold."): [
            s for s in specimens if s.pixels.levels[2] <= floor
        ],
        (Code.UNKNOWN_SPACING, f"The voxel size is unknown, {unknown}."): [
            s for s in sample.specimens if not s.spacing
        ],
        (Code.BEYOND_FIELD, "Larger than the field of view, so only its middle is used."): [
            s for s in specimens if _extent(s, settings) > 1.05 * float(settings["field"])
        ],
    }
    findings = [Finding(*note, tuple(s.id for s in concerned)) for note, concerned in notes.items() if concerned]
    return replace(sample, specimens=tuple(s for s in specimens if s.pixels.levels[2] > floor)), findings
