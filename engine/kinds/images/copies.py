"""Finding copies of one picture, though turned, mirrored, resized, brightened or saved again."""

import math

import numpy as np
from PIL import Image
from scipy import fft, ndimage

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.progress import SILENT, Progress
from morphosort.engine.features import copies
from morphosort.engine.features.pictures import resized

SIDE = 48
CORRELATION = 0.9
TURNED_CORRELATION = 0.94
"""The least correlations of copies: of thumbnails under flips and quarter turns, and of rings under any turn."""
_DISC = 0.44
"""The share of the half diagonal that no turn cuts off, in pictures up to twice as long as wide."""
_SMALLEST_RADIUS = 4
"""In pixels. Discs of fewer are alike by chance."""
_DISC_SIDE = 32
_RADII = np.arange(2.5, 15, 1.25)
_ANGLES = 64
_RING_POINTS = _RADII[:, None] * np.exp(2j * np.pi * np.arange(_ANGLES) / _ANGLES)
_RING_GRID = np.array([_RING_POINTS.real, _RING_POINTS.imag]) + (_DISC_SIDE - 1) / 2
_FILL_TOLERANCES = (0.01, 0.12)
"""Shares of the grey range: the first tells a dark picture from its fill, the second a specimen from its ground."""


def signature(image: Array) -> Array:
    """Return the fine detail of a thumbnail and of rings round its middle. Only copies share such detail.

    There are three sets of rings: one scaled to the picture, and one to each of its `_content_reaches`.
    """
    picture = Image.fromarray(image.astype(np.float32))
    picture_reaches = (math.hypot(*image.shape) / 2, *_content_reaches(image))
    thumbnail = np.asarray(picture.resize((SIDE, SIDE), Image.Resampling.BILINEAR))
    detail = _contrast_normalised(thumbnail - resized(resized(thumbnail, (SIDE // 2, SIDE // 2)), (SIDE, SIDE)))
    rings = {reach: _rings(picture, _DISC * reach) for reach in set(picture_reaches)}
    return np.concatenate([detail, *(rings[reach] for reach in picture_reaches)], axis=None).astype(np.float16)


def _contrast_normalised(detail: Array) -> Array:
    """Normalise local contrast, so that one strong edge, such as a shell, does not make all specimens alike."""
    evened: Array = detail / (np.sqrt(np.abs(ndimage.uniform_filter(detail * detail, 3))) + 0.05 * detail.std() + 1e-9)
    return evened


def _content_reaches(image: Array) -> list[float]:
    """Return how far from the middle anything differs from the corners, which a grown canvas does not change."""
    step = max(1, max(image.shape) // 150)
    some = image[::step, ::step].astype(np.float32)
    rows, columns = ((np.arange(0, side, step, dtype=np.float32) - (side - 1) / 2) ** 2 for side in image.shape)
    corners = np.sort(some[[0, 0, -1, -1], [0, -1, 0, -1]])
    difference, squared, spread = np.abs(some - corners[1]), rows[:, None] + columns, np.ptp(some)
    return [math.sqrt((squared * (difference > share * spread)).max()) + 0.5 for share in _FILL_TOLERANCES]


def _rings(picture: Image.Image, radius: float) -> Array:
    """Return the (radii, angles) polar samples of a difference of Gaussians, on the central disc of this radius."""
    x, y = picture.width / 2, picture.height / 2
    radius = min(radius, x, y)
    box = (x - radius, y - radius, x + radius, y + radius)
    disc = np.asarray(picture.resize((_DISC_SIDE, _DISC_SIDE), Image.Resampling.BICUBIC, box))
    detail = _FINE @ disc @ _FINE.T - _COARSE @ disc @ _COARSE.T
    if radius < _SMALLEST_RADIUS or detail.std() <= 1e-5 * np.abs(disc).max():
        return np.zeros(_RING_POINTS.shape)
    rings: Array = ndimage.map_coordinates(_contrast_normalised(detail), _RING_GRID, order=1) * np.sqrt(_RADII[:, None])
    return rings


_FINE, _COARSE = (ndimage.gaussian_filter1d(np.eye(_DISC_SIDE), sigma, axis=0) for sigma in (0.8, 1.5))


def copy_pairs(signatures: Array, progress: Progress = SILENT) -> list[tuple[int, int]]:
    """Return (original, copy) positions, given a `signature` for each picture."""
    count = len(signatures)
    details = copies.unit(signatures[:, : SIDE**2].astype(np.float32)).reshape(count, SIDE, SIDE)
    waves = copies.harmonics(signatures[:, SIDE**2 :].reshape(count, -1, *_RING_POINTS.shape))
    strengths = np.abs(waves).reshape(*waves.shape[:2], -1)

    def square_misfit(rows: Array, others: Array) -> Array:
        """Return how unlike the pairs' thumbnails are at the best flip or quarter turn. Under 1 is a copy."""
        ones, partners = details[rows], details[others]
        flips = (ones, ones[:, ::-1], ones[:, :, ::-1], ones[:, ::-1, ::-1])
        fits = [np.einsum("nij,nij->n", a, b) for b in (partners, partners.mT.copy()) for a in flips]
        misfit: Array = (1 - np.max(fits, axis=0)) / (1 - CORRELATION)
        return misfit

    def turned_misfit(rows: Array, others: Array) -> Array:
        """Return how unlike the pairs' rings are at the best turn. Under 1 is a copy."""
        # No turn fits better than the strengths of the waves allow, which rules out most pairs at once.
        fits = strengths[rows] @ strengths[others].mT
        pair, one, other = hopeful = np.nonzero(1 - fits < copies.SLACK * (1 - TURNED_CORRELATION))
        fits[hopeful] = copies.turned_correlation(waves[rows[pair], one], waves[others[pair], other])
        misfit: Array = (1 - fits.max(axis=(1, 2))) / (1 - TURNED_CORRELATION)
        return misfit

    # Only pairs with near keys are compared, and a key is a band of middle frequencies that ignores the pose.
    # Flips change only the signs of cosine waves, and a quarter turn swaps their axes too.
    cosines = np.abs(fft.dctn(details, axes=(1, 2))[:, 8:30, 8:30])
    square_keys = (cosines + cosines.mT)[:, None, *np.triu_indices(cosines.shape[1])]
    turned_keys = np.abs(waves[..., 1:17]).reshape(*waves.shape[:2], -1)
    first = copies.first_copies(np.arange(count), copies.by_keys(square_keys), square_misfit, progress.part(0, 0.3))
    first = copies.first_copies(first, copies.by_keys(turned_keys), turned_misfit, progress.part(0.3, 1))
    return copies.as_pairs(first)
