"""Size, shape and density of the specimen in a volume. docs/measuring.md defines each."""

import math
from collections.abc import Sequence

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.limits import require_memory
from morphosort.engine.core.settings import Settings
from morphosort.engine.features.sample import Describer
from morphosort.engine.kinds.volumes.preparation import BACKGROUND, BOX, THRESHOLD, box_of, cropped
from morphosort.engine.kinds.volumes.resampling import box_slices
from morphosort.engine.project.assets import MASK
from morphosort.engine.project.types import Specimen
from morphosort.engine.registry.parts import OUTLINE_CAUTIONS, Measurement, Outlining, Quantity, outline_flags
from morphosort.engine.segment.blobs import filled
from morphosort.engine.segment.contrast import averaged
from morphosort.engine.segment.finding.cropped import above_threshold, brightest_object
from morphosort.engine.segment.outlines.calipers import empty_share, solid_sizes
from morphosort.engine.segment.outlines.masks import bounds_of, lone_outline
from morphosort.engine.segment.outlines.outline import Outline

_MOST_VOXELS = 256**3
"""A larger volume is measured on a copy of this size."""
_BYTES_PER_VOXEL = 60
_QUANTITIES = (
    Quantity("volume", "Volume", 3),
    Quantity("surface", "Surface", 2),
    Quantity("length", "Length", 1),
    Quantity("width", "Width", 1),
    Quantity("thickness", "Thickness", 1),
    Quantity("length_to_width", "Length to width"),
    Quantity("sphericity", "Sphericity"),
    Quantity("solidity", "Solidity"),
    Quantity("mean_value", "Mean value", has_true_zero=False),
    Quantity("void_share", "Void share", share=True),
)


_PREPARATION = (*BOX, THRESHOLD, BACKGROUND)


def _outline_settings(specimens: Sequence[Specimen], fixed: Settings) -> Settings:
    """Return those of the `fixed` settings that move an outline: the crop box and the threshold."""
    own = {each.name: fixed[each.name] for each in (*BOX, THRESHOLD) if each.name in fixed}
    return own | ({BACKGROUND.name: "threshold"} if THRESHOLD.name in fixed else {})


def _reduced(values: Array) -> Array:
    """Return the values, or their block means if there are too many."""
    require_memory([min(values.size, _MOST_VOXELS)], _BYTES_PER_VOXEL)
    if values.size <= _MOST_VOXELS:
        return values
    factor = (_MOST_VOXELS / values.size) ** (1 / 3)
    return averaged(values, [max(min(side, 64), round(side * factor)) for side in values.shape])


def _find_outline(volume: Array, specimen: Specimen, settings: Settings, mask: Array | None) -> Outline | None:
    """Return the outline by the stored mask, else by the set threshold, else as the one object in the crop box."""
    if mask is not None and mask.any():
        if mask.size <= _MOST_VOXELS:
            return Outline.of(mask)
        spans = zip(bounds_of(mask, 8), mask.shape, strict=True)
        window = tuple(slice(span.start, min(span.stop, side)) for span, side in spans)
        return Outline(_reduced(mask[window]) > 0.5, window)
    inside = cropped(volume, settings)
    values = _reduced(inside)
    if settings.get(BACKGROUND.name) == "threshold":
        found = above_threshold(values, float(settings[THRESHOLD.name]))
    else:
        found = lone_outline(values, 3)
        # A person who draws a box in a body says that something is there, plain backdrop or not.
        found = found or (brightest_object(values) if inside.shape != volume.shape else None)
    return Outline(found.mask, box_slices(volume.shape, box_of(settings)), found.rivals) if found else None


def _measured(volume: Array, specimen: Specimen, settings: Settings, mask: Array | None) -> Array:
    """Return the values of `_QUANTITIES`, NaN without an outline, followed by the outline's flags."""
    outline = _find_outline(volume, specimen, settings, mask)
    flags = outline_flags(outline, specimen)
    if outline is None or not outline.mask.any():
        return np.array([math.nan] * len(_QUANTITIES) + list(flags))
    inside, values = filled(outline.mask), _reduced(volume[outline.window])
    sizes = solid_sizes(inside, (outline.cell * (specimen.spacing or 1)).tolist())
    sphericity = min((36 * math.pi * sizes.volume**2) ** (1 / 3) / sizes.surface, 1)
    density = values[inside].mean(dtype=float), empty_share(values, inside)
    lengths = sizes.length, sizes.width, sizes.thickness
    shape = sizes.length / sizes.width, sphericity, sizes.solidity
    return np.array([sizes.volume, sizes.surface, *lengths, *shape, *density, *flags])


OUTLINE = Measurement(
    _QUANTITIES, Describer(_measured, _PREPARATION, assets=(MASK,), name="volume-measurements-3"), OUTLINE_CAUTIONS
)
OUTLINING = Outlining(_outline_settings, _find_outline)
