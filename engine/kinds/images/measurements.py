"""Size, shape and colour of the specimen in a picture. docs/measuring.md defines each."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import ndimage
from skimage.color import rgb2lab

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.settings import Setting, Settings
from morphosort.engine.features.sample import Describer
from morphosort.engine.kinds.images import cropping
from morphosort.engine.kinds.images.appearance.view import FOUND
from morphosort.engine.networks.weights import SAM2
from morphosort.engine.project.assets import COLOUR, MASK, Mask
from morphosort.engine.project.types import Specimen
from morphosort.engine.registry.parts import OUTLINE_CAUTIONS, Measurement, Outlining, Quantity, outline_flags
from morphosort.engine.segment.blobs import filled
from morphosort.engine.segment.finding.cropped import outline_in_crop
from morphosort.engine.segment.outlines.calipers import empty_share
from morphosort.engine.segment.outlines.outline import Outline
from morphosort.engine.segment.outlines.planar import holes_in, planar_sizes

_MOST_COLOURS = 50_000
_LUMINANCE = np.array([0.299, 0.587, 0.114], np.float32)
_CROP = (cropping.WIDTH, cropping.ASPECT, cropping.CENTRE, *cropping.PLACE)
_QUANTITIES = (
    Quantity("area", "Area", 2),
    Quantity("length", "Length", 1),
    Quantity("width", "Width", 1),
    Quantity("length_to_width", "Length to width"),
    Quantity("perimeter", "Perimeter", 1),
    Quantity("roundness", "Roundness"),
    Quantity("circularity", "Circularity"),
    Quantity("solidity", "Solidity"),
    Quantity("curved_length", "Curved length", 1),
    Quantity("full_length", "Length with awns", 1),
    Quantity("hole_area", "Area of holes", 2),
    Quantity("mean_grey", "Mean grey"),
    Quantity("filled_share", "Filled share", share=True),
    Quantity("lab_l", "Lightness L*"),
    Quantity("lab_a", "Green to red a*", has_true_zero=False),
    Quantity("lab_b", "Blue to yellow b*", has_true_zero=False),
)
_NETWORK = Setting("outlining_network", "Outlining network", "So that installing it outdates what was measured.", 0)


def _variances(inside: Array, cell: Array) -> Array:
    """Return a mask's variances along its minor and major axes. Each pixel adds that of a uniform `cell`."""
    variances: Array = np.linalg.eigvalsh(np.cov((np.argwhere(inside) * cell).T, bias=True) + np.diag(cell**2 / 12))
    return variances


def _crop_settings(specimens: Sequence[Specimen], fixed: Settings) -> Settings:
    """Return the settings that move an outline: whether the network is there, and any fixed crop."""
    finder: Settings = {_NETWORK.name: int(SAM2.installed())}
    if not fixed.get(cropping.WIDTH.name):
        return finder
    crop = cropping.shared_place(specimens) | {cropping.ASPECT.name: cropping.own_aspect(tuple(specimens[:500]))}
    return finder | crop | {each.name: fixed[each.name] for each in _CROP if each.name in fixed}


def _find_outline(seen: Array, specimen: Specimen, settings: Settings, mask: Array | None) -> Outline | None:
    """Return the outline by the stored mask, else that of the one object in the crop; None if there is none."""
    if mask is not None and mask.any():
        return Outline.of(mask)
    if settings.get(cropping.WIDTH.name):
        specimen = cropping.with_centre(specimen, seen if seen.ndim == 2 else seen @ _LUMINANCE, settings)
    top, left, height, width = cropping.box_of(specimen, settings)
    rows, columns = (
        slice(max(start, 0), min(start + size, side))
        for start, size, side in zip((top, left), (height, width), specimen.shape, strict=True)
    )
    if rows.start >= rows.stop or columns.start >= columns.stop:
        return None
    found, window = outline_in_crop(seen, (rows, columns))
    return Outline(found.mask, window, found.rivals) if found else None


def _measured(image: Array, specimen: Specimen, settings: Settings, mask: Array | None, colour: Array | None) -> Array:
    """Return the values of `_QUANTITIES`, NaN where one does not apply, followed by the outline's flags."""
    outline = _find_outline(image if colour is None else colour, specimen, settings, mask)
    flags = outline_flags(outline, specimen)
    if outline is None:
        return np.array([math.nan] * len(_QUANTITIES) + list(flags))
    image, colour = image[outline.window], None if colour is None else colour[outline.window]
    inside, pixel = filled(outline.mask), np.array(specimen.spacing or (1, 1))
    sizes, holes = planar_sizes(inside, specimen.spacing), holes_in(image if colour is None else colour, outline.mask)
    minor, major = np.sqrt(_variances(inside, pixel))
    # The pixels on a hole's edge are partly backdrop.
    matter = inside & ~ndimage.maximum_filter(holes, 3) if holes.any() else inside
    matter = matter if matter.any() else outline.mask
    values = {
        "area": sizes.area,
        "length": sizes.length,
        "width": sizes.width,
        "length_to_width": sizes.length / sizes.width,
        "perimeter": sizes.perimeter,
        "roundness": minor / major,
        "circularity": min(4 * math.pi * sizes.area / sizes.perimeter**2, 1),
        "solidity": sizes.solidity,
        "curved_length": sizes.curved_length,
        "full_length": sizes.full_length,
        "hole_area": holes.sum() * pixel.prod(),
        "mean_grey": image[matter].mean(dtype=float),
    }
    if colour is None:
        stored = specimen.assets.get(MASK)
        values["filled_share"] = 1 - empty_share(image, inside, stored.solid if isinstance(stored, Mask) else None)
    else:
        colours = colour[matter]
        lab = rgb2lab(colours[:: 1 + len(colours) // _MOST_COLOURS]).mean(axis=0)
        values |= dict(zip(("lab_l", "lab_a", "lab_b"), lab, strict=True))
    return np.array([*(values.get(each.name, math.nan) for each in _QUANTITIES), *flags])


OUTLINE = Measurement(
    _QUANTITIES,
    Describer(_measured, (*_CROP, _NETWORK), assets=(MASK, COLOUR), name="image-measurements-4"),
    OUTLINE_CAUTIONS,
)
OUTLINING = Outlining(_crop_settings, _find_outline)


def _log_sizes(outline: Array, specimen: Specimen, _: Settings) -> Array:
    """Return the logarithms of the `_variances` of the coarse outline that sorting has, which is enough for them."""
    cell = np.divide(specimen.shape, outline.shape) * (specimen.spacing or 1)
    sizes: Array = np.log(_variances(outline if outline.any() else ~outline, cell)).round(4)
    return sizes


LOG_SIZES = Describer(_log_sizes, after=FOUND)
