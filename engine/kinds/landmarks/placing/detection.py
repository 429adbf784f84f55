"""Detecting the specimen at any position, scale and rotation, by template matching on patch features.

The template is the `atlas`: a (rows, columns, features) grid of linear filters. A complex `factor` is a scale and a
rotation at once.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
from PIL import Image

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.progress import Progress
from morphosort.engine.kinds.landmarks.placing.frames import Photo, Pose, centres_of, features_of
from morphosort.engine.kinds.landmarks.placing.matching import discriminant_filters, second_moment
from morphosort.engine.kinds.landmarks.placing.silhouettes import orientations, silhouettes
from morphosort.engine.networks.dinov2.tokens import PATCH, grid_for

_COARSER = Pose(2, 0)
"""The atlas has half the frame's resolution."""
_SHORTEST, _USUAL_SPAN = 4.5, 12
"""Widths of the frame on a whole photo, in patches: the least that is tried, and that which is aimed at."""
_FEWEST_PATCHES, MOST_PATCHES = 256, 900
_TURNS = np.exp(1j * np.radians([-45, -30, -15, 0, 15, 30, 45]))
_NEARBY = np.outer(1.12 ** np.arange(-3, 4), np.exp(1j * np.radians(np.arange(-24, 25, 8)))).ravel()
"""The factors that refining tries: seven scales 12% apart, each at seven rotations 8° apart."""
_MIRROR_MARGIN = 1.15
"""How many times higher the mirror image must score to be taken."""


class Detection(NamedTuple):
    score: float
    """Near 1 for a specimen like the examples, and 0 for none."""
    pose: Pose


def coarse_features(photo: Photo, pose: Pose, grid: tuple[int, ...]) -> Array:
    return photo.features(pose.then(_COARSER), (grid[0] // 2, grid[1] // 2))


@cache
def _moment_of_position(grid: tuple[int, ...]) -> Array:
    """Return the second moment of the features of noise, which captures the network's position encoding."""
    noise = np.random.default_rng(0).integers(96, 160, (grid[0] * PATCH, grid[1] * PATCH), np.uint8)
    return second_moment(features_of(Image.fromarray(noise)))


def atlas_of(examples: Array) -> Array:
    """Return a filter for each coarse patch, from the examples' coarse features. The responses add up to the score."""
    centred = examples - examples.mean(axis=(1, 2), keepdims=True)
    moment = second_moment(centred) + _moment_of_position(examples.shape[1:3])
    filters = discriminant_filters(centred.reshape(len(examples), 1, -1, examples.shape[-1]), moment)
    return filters.reshape(examples.shape[1:])


def patches_for(poses: Sequence[Pose], areas: Sequence[int], columns: int) -> int:
    """Return how many patches a whole photo needs: the smaller the specimens are on theirs, the more."""
    spans = np.array([abs(pose.factor) * columns * PATCH for pose in poses]) / np.sqrt(areas)
    return int(np.clip((_USUAL_SPAN / np.median(spans)) ** 2, _FEWEST_PATCHES, MOST_PATCHES))


def _best_fit(atlas: Array, features: Array, factors: Array, middles: Array) -> Detection:
    """Try the atlas at each factor with its middle on each of these places. Beyond the picture it scores nothing."""
    rows, columns, width = features.shape
    cells = atlas.reshape(-1, width)
    responses = np.pad((cells @ features.reshape(-1, width).T).reshape(-1, rows, columns), ((0, 0), (1, 1), (1, 1)))
    middle = PATCH * complex(*atlas.shape[1::-1]) / 2
    offsets, starts = (centres_of(atlas.shape).ravel() - middle) / PATCH, np.arange(len(cells)) * responses[0].size
    # Look up each cell's response at the patch where it falls, and add them up.
    places, scores = (middles / PATCH + 1 + 1j).astype(np.complex64)[:, None], []
    for factor in factors:
        spots = places + (factor * offsets).astype(np.complex64)
        row, column = spots.imag.clip(0, rows + 1).astype(np.int32), spots.real.clip(0, columns + 1).astype(np.int32)
        scores.append(responses.take(starts + row * (columns + 2) + column).sum(axis=1))
    which, where = np.unravel_index(np.argmax(scores), (len(factors), len(middles)))
    return Detection(float(scores[which][where]), Pose(factors[which], middles[where] - factors[which] * middle))


def _search_photo(atlas: Array, photo: Photo, turn: complex, patches: int, *, mirrored: bool) -> Detection:
    """Return the best fit on the whole photo, within 45° of this rotation."""
    along, across = abs(turn.real), abs(turn.imag)
    width, height = photo.width * along + photo.height * across, photo.width * across + photo.height * along
    grid = grid_for((round(height), round(width)), patches)
    factor = turn * max(height / grid[0], width / grid[1]) / PATCH
    middle = complex(photo.width, -photo.height if mirrored else photo.height) / 2
    whole = Pose(factor, middle - factor * PATCH * complex(grid[1], grid[0]) / 2, mirrored)
    # Scales about 19% apart, up to a frame that overhangs the photo.
    sizes = np.exp(np.arange(np.log(_SHORTEST), np.log(1.8 * max(grid)), 0.17)) / atlas.shape[1]
    fit = _best_fit(atlas, photo.features(whole, grid), np.outer(sizes, _TURNS).ravel(), centres_of(grid).ravel())
    return Detection(fit.score, whole.then(fit.pose))


def _refine(atlas: Array, photo: Photo, pose: Pose, rounds: int = 3) -> Detection:
    """Crop to the pose and fit again, until the fit stays where it is."""
    middle = PATCH * complex(*atlas.shape[1::-1]) / 2
    steps = PATCH * np.arange(-2, 2.1, 1 / 3)
    middles = (middle + steps + 1j * steps[:, None]).ravel()
    for _ in range(rounds):
        score, inner = _best_fit(atlas, photo.features(pose, atlas.shape), _NEARBY, middles)
        pose = pose.then(inner)
        if abs(inner.factor - 1) < 0.2 and abs(inner.factor * middle + inner.shift - middle) < 1.2 * PATCH:
            break
    return Detection(score, pose)


def detect(atlas: Array, photo: Photo, usual: Pose, patches: int, enough: float, progress: Progress) -> Detection:
    """Try the examples' rotation, then the other quarter turns, then the mirror image, until one scores `enough`."""

    def search(quarters: Sequence[int], *, mirrored: bool) -> Detection:
        candidates = []
        for quarter in quarters:
            progress(0)
            candidates.append(_search_photo(atlas, photo, usual.factor * 1j**quarter, patches, mirrored=mirrored))
        best = Detection(-np.inf, usual)
        for candidate in sorted(candidates, key=lambda each: -each.score)[:2]:
            if best.score < enough:
                best = max(best, _refine(atlas, photo, candidate.pose), key=lambda each: each.score)
        return best

    best = search([0], mirrored=usual.mirrored)
    if best.score < enough:
        best = max(best, search([1, 2, 3], mirrored=usual.mirrored), key=lambda each: each.score)
    if best.score < enough:
        other = search(range(4), mirrored=not usual.mirrored)
        best = other if other.score > _MIRROR_MARGIN * best.score else best
    return Detection(best.score, replace(best.pose, factor=best.pose.factor / _COARSER.factor))


def detect_by_silhouette(
    atlas: Array, photo: Photo, frame: Pose, mirrored: bool, enough: float, progress: Progress
) -> Detection:
    """Lay the `frame` in each silhouette, either way round and on either face, until one scores `enough`."""
    best = Detection(-np.inf, frame)
    for silhouette in silhouettes(photo):
        progress(0)
        fits = []
        for hand, margin in ((mirrored, 1.0), (not mirrored, _MIRROR_MARGIN)):
            for pose in orientations(silhouette, mirrored=hand):
                fit = _refine(atlas, photo, pose.then(frame).then(_COARSER), rounds=1)
                fits.append((fit.score / margin, fit))
        best = max(best, max(fits, key=lambda each: each[0])[1], key=lambda each: each.score)
        if best.score >= enough:
            break
    return Detection(best.score, replace(best.pose, factor=best.pose.factor / _COARSER.factor))


def score_at(atlas: Array, photo: Photo, pose: Pose) -> float:
    """Return what `detect` would score for a specimen whose pose is known."""
    return _refine(atlas, photo, pose.then(_COARSER)).score
