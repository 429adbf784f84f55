"""How a picture was taken and saved: its size, exposure, compression, angle, tint and sharpness."""

import numpy as np
from PIL import Image

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.codes import Code
from morphosort.engine.core.settings import Settings
from morphosort.engine.drift.traits import Trait, Traits
from morphosort.engine.features.sample import Describer
from morphosort.engine.kinds.images.appearance.view import POSE
from morphosort.engine.kinds.images.cropping import GREY, grey_range
from morphosort.engine.project.assets import COLOUR
from morphosort.engine.project.types import Specimen

_BLOCK = 8
"""The side of JPEG's blocks."""
_DETAIL_SIDE, _COARSE_SIDE = 256, 64
_CAMERA = "the lighting and the white balance"


def _traits(image: Array, specimen: Specimen, settings: Settings, colour: Array | None) -> Array:
    """Return a value for each of `TRAITS`, in their order."""
    low, high = grey_range(specimen, settings)
    # Fine detail is judged on the middle at full resolution, and the rest on a coarse copy of the whole.
    top, left = (max(0, (side - _DETAIL_SIDE) // 2) for side in image.shape)
    middle = image[top : top + _DETAIL_SIDE, left : left + _DETAIL_SIDE].astype(np.float32)
    step = max(1, max(image.shape) // _DETAIL_SIDE)
    some = Image.fromarray(image[::step, ::step].astype(np.float32))
    coarse = np.asarray(some.reduce(max(1, max(some.size) // _COARSE_SIDE)))
    middle, coarse = ((each - low) / (high - low) for each in (middle, coarse))
    light, lies_fixed = max(float(coarse.mean()), 0) + 0.002, settings[POSE.name] != "any"
    traits = (
        np.log(image.size) / 2,
        np.log(image.shape[1] / image.shape[0]) * lies_fixed,  # Specimens at any angle have no usual proportions.
        _blockiness(middle),
        np.log(light),
        _tilt(coarse) * lies_fixed,
        *_tints(colour),
        np.log(coarse.std() / light + 0.002),
        _sharpness(middle),
    )
    return np.array(np.nan_to_num(traits, posinf=0, neginf=0), dtype=float)


def _blockiness(image: Array) -> float:
    """Return how much the steps between pixels depend on their place in a JPEG block, wherever the blocks begin."""
    ratios = []
    for lines in (image, image.T):
        blocks = (len(lines) - 1) // _BLOCK
        if blocks < 4:
            return 0.0
        # The root keeps a specimen's own edges from deciding.
        steps = np.sqrt(np.abs(np.diff(lines[: blocks * _BLOCK + 1], axis=0))).mean(axis=1)
        by_place = steps.reshape(blocks, _BLOCK).mean(axis=0) + 1e-3
        ratios.append(by_place.max() / by_place.mean())
    return float(np.log(ratios).mean())


def _tilt(image: Array) -> float:
    """Return how far edges lean: 0 if they run level and upright, or every way alike. A turn empties the corners."""
    if min(image.shape) < 4:
        return 0.0
    down, across = np.gradient(image)
    weights = np.outer(*map(np.hanning, image.shape))
    return float((2 * down * across * weights).sum() / (((down**2 + across**2) * weights).sum() + 1e-12))


def _tints(colour: Array | None) -> tuple[float, float]:
    """Return the log ratios of red to blue, and of green to the other two."""
    if colour is None:
        return 0.0, 0.0
    step = max(1, max(colour.shape) // _COARSE_SIDE)
    red, green, blue = np.log(colour[::step, ::step].mean(axis=(0, 1)) + 0.5)
    return red - blue, green - (red + blue) / 2


def _sharpness(image: Array) -> float:
    """Return the log ratio of the steps between neighbours to those over four pixels. Blur lowers it."""
    if min(image.shape) < 8:
        return 0.0
    near, far = (np.abs(image[n:] - image[:-n]).mean() + np.abs(image[:, n:] - image[:, :-n]).mean() for n in (1, 4))
    return float(np.log((near + 1e-5) / (far + 1e-5)))


_SIZE, _ANGLE = "its pictures are {times} times the size", "its specimens lie at another angle"
TRAITS = Traits(
    (
        Trait(Code.DRIFT_SIZE, _SIZE, _SIZE, "the magnification, and the size at which pictures are saved", 0.04),
        Trait(
            Code.DRIFT_PROPORTIONS,
            "its pictures are narrower",
            "its pictures are wider",
            "how they are cut and turned",
            0.04,
        ),
        Trait(
            Code.DRIFT_COMPRESSION,
            "",
            "it is more compressed, as by JPEG",
            "the format in which pictures are saved",
            0.01,
        ),
        Trait(
            Code.DRIFT_EXPOSURE, "it is about {change} darker", "it is about {change} brighter", "the exposure", 0.04
        ),
        Trait(Code.DRIFT_ANGLE, _ANGLE, _ANGLE, "how specimens are laid", 0.04),
        Trait(Code.DRIFT_COLOUR, "it is bluer", "it is redder", _CAMERA, 0.04),
        Trait(Code.DRIFT_TINT, "it is more purple", "it is greener", _CAMERA, 0.03),
        Trait(
            Code.DRIFT_CONTRAST, "it has less contrast", "it has more contrast", "the exposure", 0.08, is_cause=False
        ),
        Trait(
            Code.DRIFT_SHARPNESS, "it is more blurred", "it is noisier or sharper", "the focus", 0.05, is_cause=False
        ),
    ),
    Describer(_traits, (*GREY, POSE), assets=(COLOUR,), name="picture traits 1", ignores_scale=True),
)
