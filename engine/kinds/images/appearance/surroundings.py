"""The backdrop of a picture, without its specimen."""

import numpy as np
from scipy import ndimage

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.settings import Settings
from morphosort.engine.features.sample import Describer
from morphosort.engine.kinds.images.appearance import finding, view
from morphosort.engine.project.assets import COLOUR
from morphosort.engine.project.types import Specimen
from morphosort.engine.registry.parts import Surroundings

_FARTHEST = 0.4
"""The share of the backdrop that is used: that farthest from the specimen, its shadow and its glow."""


def _backdrop(image: Array, specimen: Specimen, settings: Settings, colour: Array | None, outline: Array) -> Array:
    """Return the backdrop's lightness, tints and grain. None depends on how much of it there is."""
    gaps = ndimage.distance_transform_edt(~outline) if outline.any() else np.ones(outline.shape)
    if not outline.any():
        gaps[1:-1, 1:-1] = 0
    cells = np.argwhere(gaps >= np.quantile(gaps[gaps > 0], 1 - _FARTHEST)) if gaps.any() else np.zeros((1, 2))
    rows, columns = ((cells + 0.5) * np.divide(image.shape, outline.shape)).astype(int).T
    top = 2**specimen.pixels.bits - 1 or 1
    light = image[rows, columns] / top
    grain = np.abs(light - image[rows, np.maximum(columns - 1, 0)] / top)
    red, green, blue = np.zeros((3, 1)) if colour is None else colour[rows, columns].T / 255
    middles = [_middle(each) for each in (light, red - green, (red + green) / 2 - blue, grain)]
    return np.array([*middles, _middle(np.abs(light - middles[0]))])


def _middle(values: Array) -> float:
    """Return the interquartile mean, which ignores a stray neighbour, yet is finer than one grey level."""
    return float(np.sort(values)[len(values) // 4 : len(values) - len(values) // 4].mean())


SURROUNDINGS = Surroundings(
    Describer(
        _backdrop,
        assets=(COLOUR,),
        given={"outline": view.FOUND},
        pinned={view.FIND.name: "yes", view.MASKED.name: "no", view.DETAIL.name: "quick"},
        name="backdrop 2",
        ignores_scale=True,
    ),
    finding.lie_on_a_backdrop,
    {view.MASKED.name: "yes"},
)
