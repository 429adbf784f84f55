"""The quick way for tidy trays: a threshold finds the specimens, and the network sees only the few odd patches."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image
from scipy import ndimage
from skimage.filters import threshold_otsu

from morphosort.engine.core.arrays import Array
from morphosort.engine.networks.weights import SAM2
from morphosort.engine.project.examples import Examples, Look
from morphosort.engine.segment.blobs import (
    Blob,
    components,
    labels_of,
    usual_size,
)
from morphosort.engine.segment.finding.patches import Patches, body_of, is_oval, is_sharp, top_of
from morphosort.engine.segment.found import Found
from morphosort.engine.segment.layout import Layout, map_shape, numbered, places
from morphosort.engine.segment.prompting.likeness import COLOUR_STEP, LOG_SIZE_STEP
from morphosort.engine.segment.prompting.pyramid import opponent_colours

_FEWEST, _LEAST_AREA = 3, 60
_LOPSIDED = 0.02
"""Of the specimens' height above the backdrop. Evenly lit ones stay under half of this."""
_MOST_ODD, _MOST_DOUBTFUL = 0.15, 0.03
"""The share of the patches' area that the network may be asked about, and of the outlines that may be in doubt."""
_BLOCK, _DEGREE = 12, 5
"""The backdrop is a polynomial of this degree each way, fitted to one cell in each block."""


@dataclass(frozen=True, eq=False)
class TidyTray:
    found: Found
    looks: Array
    """Each specimen's colour and size, as `_in_steps` gives them."""

    def agrees_with(self, examples: Examples) -> bool:
        """Whether it has a specimen like each wanted example, and none like an unwanted one."""

        def distance(look: Look) -> float:
            return float(np.linalg.norm(self.looks - _in_steps(np.array(look.colour), look.size), axis=1).min())

        return all(distance(each) < 0.7 for each in examples.wanted) and all(
            distance(each) > 1.5 for each in examples.unwanted
        )


def _in_steps(colour: Array, size: float) -> Array:
    return np.append(colour / COLOUR_STEP, math.log(size) / LOG_SIZE_STEP)


def tidy_tray(image: Image.Image) -> TidyTray | None:
    """Return the specimens if an even backdrop shows sharp ovals of about one size, and little else."""
    shape = image.size[::-1]
    colours = opponent_colours(image, map_shape(shape))
    height = _height(colours)
    patches = _sorted_patches(height, colours)
    if patches is None or (patches.odd and not (SAM2.installed() and patches.outline_odd(image))):
        return None
    if len(patches.doubtful) > 1 + _MOST_DOUBTFUL * len(patches.specimens):
        return None

    def map_of(blobs: Iterable[Blob]) -> Layout:
        return numbered(labels_of(list(blobs), height.shape), shape)

    layout = map_of(patches.specimens)
    possible = places(map_of(each for each in patches.specks if not patches.is_at_side(each)))
    doubtful = frozenset(np.unique(layout.labels[labels_of(patches.doubtful, height.shape) > 0]).tolist())
    looks = [
        _in_steps(colours[each.window][each.mask].mean(axis=0), math.sqrt(each.area) / max(height.shape))
        for each in patches.specimens
    ]
    found = Found(layout, map_of(patches.specks), tuple(each.point for each in possible), doubtful)
    return TidyTray(found, np.array(looks))


def _sorted_patches(height: Array, colours: Array) -> Patches | None:
    """Threshold the picture, and sort its patches by those that are lone ovals. Return None if it is not tidy."""
    some = height[::3, ::3]
    noise, strong = 4 * np.median(some) + 1, threshold_otsu(some) if np.ptp(some) else 0
    if strong < noise:
        return None
    mask = height > max(noise, 0.25 * strong)
    bodies = {each: body_of(each, height) for each in components(mask, 6)}
    lone = [
        body
        for patch, body in bodies.items()
        if body.area >= _LEAST_AREA
        and is_oval(body)
        and is_sharp(patch, body, height)
        and not body.sides_reached(mask.shape)
    ]
    if len(lone) < _FEWEST:
        return None
    top = float(np.median([top_of(each, height) for each in lone]))
    if _lopsidedness(lone, colours) > _LOPSIDED * top:
        return None
    patches = Patches(height, usual_size(lone, [each.area for each in lone]), top)
    seen = ndimage.maximum_filter(labels_of(list(bodies), mask.shape) > 0, 13)
    if (grain := patches.grain(~seen, max(noise / 2 + 0.5, 0.07 * strong))) is None:
        return None
    allowed = _MOST_ODD * mask.sum()
    for patch in (each for each in bodies if top_of(each, height) > grain):
        patches.add(patch, bodies[patch])
        if sum(each.area for each in patches.odd) > allowed:
            return None
    cluttered = len(patches.specks) > len(patches.specimens) or patches.may_hold_writing() or patches.may_hold_coin()
    return None if cluttered else patches


def _lopsidedness(blobs: Sequence[Blob], colours: Array) -> float:
    """Return how much the colour changes across the blobs in one same direction, as it does if they hold shadows."""
    moments = []
    for each in blobs:
        cells = np.argwhere(each.mask)
        moments.append((cells - cells.mean(axis=0)).T @ colours[each.window][each.mask] / each.area**1.5)
    return float(np.linalg.norm(np.mean(moments, axis=0)))


def _height(colours: Array) -> Array:
    """Return each cell's distance in colour from the backdrop, whose shade may change slowly over the picture."""
    y, x = (np.linspace(-1, 1, n, dtype=np.float32) for n in colours.shape[:2])
    down, across = (np.polynomial.legendre.legvander(each, _DEGREE) for each in (y, x))
    terms, some = np.kron(down[::_BLOCK], across[::_BLOCK]), colours[::_BLOCK, ::_BLOCK].reshape(-1, 3)
    misses = np.linalg.norm(some - np.median(some, axis=0), axis=1)
    for degree in (1, 2, 2, _DEGREE, _DEGREE):
        bare, used = misses <= 2.5 * np.median(misses), np.maximum(*np.indices((_DEGREE + 1,) * 2)).ravel() <= degree
        weights = np.linalg.lstsq((terms * used)[bare], some[bare])[0]
        misses = np.linalg.norm(some - terms @ weights, axis=1)
    backdrop = across @ np.tensordot(down, weights.reshape(_DEGREE + 1, -1, 3).astype(np.float32), 1)
    offsets = ndimage.uniform_filter(colours - backdrop, (3, 3, 1))
    height: Array = np.sqrt(np.einsum("yxc,yxc->yx", offsets, offsets))
    return height
