"""Searching the picture for the place where the good specimens differ most from the rest."""

from dataclasses import dataclass

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.progress import Progress
from morphosort.engine.core.settings import Settings
from morphosort.engine.features.folds import balanced_subset
from morphosort.engine.features.pictures import resized
from morphosort.engine.features.sample import Sample
from morphosort.engine.kinds.images import cropping
from morphosort.engine.kinds.images.crop_study import scales
from morphosort.engine.kinds.images.histograms import BINS, grey_levels

_CELLS, _LEVELS, _MOST, _FEWEST = 20, 32, 300, 8
"""The grid's side; a histogram's bins; the most specimens used; the fewest needed of the good and of the rest."""
_SIDES = (2, 4, 6, 8)
"""Of the windows, in cells. All are even, so that every window is centred on a corner of the grid."""
_CLEARLY = 1.2
"""By this factor a place's ratio must beat that of the present one."""
_PICTURE_SIDE = 160


@dataclass(frozen=True, eq=False)
class PlaceSearch:
    shape: tuple[int, int]
    picture: Array
    """The mean picture, made small."""
    ratios: Array
    """At each corner of an even grid over the picture, the highest ratio of the windows centred there, or NaN."""
    place: tuple[int, int] | None
    """None if no place is clearly better than the present one."""


def search_places(sample: Sample, settings: Settings, good: Array, seed: int, progress: Progress) -> PlaceSearch | None:
    """Search for the crop's best place; None unless the pictures are framed alike.

    Half of the specimens choose, and the other half must confirm: the best of so many places wins by luck alone.
    """
    shapes = np.array([specimen.shape for specimen in sample.specimens])
    centres = {cropping.centre_of(specimen) for specimen in sample.specimens if specimen.main.centre}
    rows, columns = shapes.min(axis=0).tolist()
    unlike = len(centres) > 1 or settings.get("pose") == "any" or (shapes > 1.05 * shapes.min(axis=0)).any()
    if unlike or min(rows, columns) < 2 * _CELLS or min(good.sum(), (~good).sum()) < _FEWEST:
        return None
    kept = balanced_subset(good.astype(int), _MOST, seed)
    kept = np.random.default_rng(seed).permutation(kept)
    kept = kept[np.argsort(good[kept], kind="stable")]
    totals, picture = _running_totals(sample.subset(kept.tolist()), settings, (rows, columns), progress.part(0, 0.5))
    choosing, confirming = (
        _ratios(totals[half::2], good[kept][half::2], progress.part(0.5 + half / 4, 0.75 + half / 4)) for half in (0, 1)
    )
    present = np.divide(cropping.centre_of(sample.specimens[0]), (rows, columns)) * _CELLS
    row, column = np.clip(present.round().astype(int), 1, _CELLS - 1).tolist()
    best = np.unravel_index(np.nan_to_num(choosing).argmax(), choosing.shape)
    is_better = confirming[best] > _CLEARLY * np.nan_to_num(confirming[:, row, column]).max()
    place = round(int(best[1]) * rows / _CELLS), round(int(best[2]) * columns / _CELLS)
    ratios = np.fmax.reduce((choosing + confirming) / 2)
    return PlaceSearch((rows, columns), picture, ratios, place if is_better else None)


def _running_totals(
    sample: Sample, settings: Settings, shape: tuple[int, int], progress: Progress
) -> tuple[Array, Array]:
    """Return integral histograms, as specimens × corners × corners × levels, and the mean picture."""
    step = 1 + max(shape) // 600
    down, across = (np.arange(0, side, step) * _CELLS // side for side in shape)
    first_bins = (down[:, None] * _CELLS + across) * _LEVELS
    totals = np.zeros((len(sample), _CELLS + 1, _CELLS + 1, _LEVELS), np.float32)
    summed = np.zeros(first_bins.shape)
    for position, specimen in enumerate(progress.over(sample.specimens, "Searching for the crop's place")):
        image = sample.store.get(specimen.data)[: shape[0] : step, : shape[1] : step]
        levels = grey_levels(image, *cropping.grey_range(specimen, settings))
        counts = np.bincount((first_bins + levels // (BINS // _LEVELS)).ravel(), minlength=_CELLS**2 * _LEVELS)
        totals[position, 1:, 1:] = counts.reshape(_CELLS, _CELLS, _LEVELS).cumsum(axis=0).cumsum(axis=1)
        summed += levels
    rows, columns = (max(1, side * _PICTURE_SIDE // max(shape)) for side in shape)
    return totals, resized(summed / len(sample), (rows, columns))


def _ratios(totals: Array, good: Array, progress: Progress) -> Array:
    """Return separation over scatter, as sides × corners × corners; NaN where the window leaves the picture."""
    ratios = np.full((len(_SIDES), _CELLS + 1, _CELLS + 1), np.nan)
    for number, side in enumerate(progress.over(_SIDES)):
        strips = totals[:, side:] - totals[:, :-side]
        counts = strips[:, :, side:] - strips[:, :, :-side]
        shares = counts / np.maximum(counts.sum(axis=-1, keepdims=True), 1)
        means = shares[good].mean(axis=0), shares[~good].mean(axis=0)
        first, second = (
            np.abs(shares[own] - mean).sum(axis=-1).mean(axis=0) for own, mean in zip((good, ~good), means, strict=True)
        )
        # Where one side never varies, as on a blank backdrop, a stray pixel would make the ratio huge.
        scatter = np.maximum((first + second) / 2, 0.02)
        inner = slice(side // 2, -(side // 2))
        ratios[number, inner, inner] = scales.ratio(scatter, scatter, np.abs(means[0] - means[1]).sum(axis=-1))
    return ratios
