"""Texture measurements of a crop: histogram, local binary patterns, co-occurrence, edges and gradients."""

import numpy as np
from scipy import ndimage

from morphosort.engine.core.arrays import Array
from morphosort.engine.features.pictures import resized
from morphosort.engine.kinds.images.histograms import BINS, counts_of, histogram

LONGEST_SIDE = 320
_PATTERN_SCALES = (1, 2, 4)
_DISTANCES = (1, 3, 6)
_ORIENTATIONS = 9
_GRADIENT_SIDE, _CELLS = 96, 8
_RING = ((-1, -1), (-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1))
"""A pixel's eight neighbours, clockwise."""

BLOCKS = (32 + 7, 10 * len(_PATTERN_SCALES), 6 * len(_DISTANCES) + 8, _ORIENTATIONS * _CELLS**2)
"""The lengths of the runs of features: grey levels, patterns, co-occurrence with edges, and gradients."""


def _uniform_classes() -> Array:
    """Return, for each 8-bit pattern, its number of ones if they form one arc, and otherwise 9."""
    bits = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1)
    return np.where((bits != np.roll(bits, 1, axis=1)).sum(axis=1) <= 2, bits.sum(axis=1), 9)


_UNIFORM = _uniform_classes()
_CELL = np.arange(_GRADIENT_SIDE) * _CELLS // _GRADIENT_SIDE
_FIRST_BIN = (_CELL[:, None] * _CELLS + _CELL).ravel() * _ORIENTATIONS
"""For each pixel of the gradient image, where its cell's histogram starts."""
_WRAPPED = np.arange(3 * _ORIENTATIONS) % _ORIENTATIONS


def histogram_features(shares: Array) -> Array:
    """Return the roots, whose distance is Hellinger's, and the running total, which tolerates small shifts."""
    return np.concatenate([np.sqrt(shares), np.cumsum(shares)[3::4] / 4])


def texture_features(levels: Array) -> Array:
    """Return the features that `BLOCKS` lists, for an image of any size with grey levels from 0 to 255."""
    shares = histogram(levels)
    scale = min(1, LONGEST_SIDE / max(levels.shape))
    image = resized(levels, (max(16, round(levels.shape[0] * scale)), max(16, round(levels.shape[1] * scale))))
    quantiles = np.searchsorted(np.cumsum(shares), (0.02, 0.1, 0.5, 0.9, 0.98)) / BINS
    # Grey levels: a histogram of 32 bins, five quantiles, the mean and the standard deviation.
    parts = [np.sqrt(shares.reshape(32, -1).sum(axis=1)), quantiles, [image.mean() / BINS, image.std() / BINS]]
    parts += [_patterns(image, scale) for scale in _PATTERN_SCALES]
    variance = image.var() + 1
    parts += [_cooccurrence(image, variance, distance) for distance in _DISTANCES]
    return np.concatenate([*parts, _edges(image), _oriented_gradients(image)]).astype(np.float32)


def _patterns(image: Array, scale: int) -> Array:
    """Return the roots of the shares of the rotation-invariant uniform local binary patterns."""
    if scale > 1:
        image = resized(image, (image.shape[0] // scale, image.shape[1] // scale))
    centre = image[1:-1, 1:-1]
    rows, columns = centre.shape
    codes = np.zeros(centre.shape, dtype=np.uint8)
    for bit, (down, across) in enumerate(_RING):
        brighter = image[1 + down : 1 + down + rows, 1 + across : 1 + across + columns] >= centre
        codes |= brighter.view(np.uint8) * np.uint8(1 << bit)  # NumPy multiplies bytes far faster than it shifts them.
    shares: Array = np.sqrt(np.bincount(_UNIFORM, counts_of(codes), 10) / codes.size)
    return shares


def _cooccurrence(image: Array, variance: float, distance: int) -> Array:
    """Return Haralick's contrast, homogeneity and correlation, down and across, straight from the pixel pairs."""
    features = []
    for gaps in (image[distance:] - image[:-distance], image[:, distance:] - image[:, :-distance]):
        squared = gaps * gaps
        contrast = squared.mean()
        features += [np.log1p(contrast), (1 / (1 + squared)).mean(), np.log(contrast / variance + 1e-4)]
    return np.array(features)


def _edges(image: Array) -> Array:
    """Return the roots of the shares of pixels on edges of four strengths, sharp and after smoothing."""
    shares = []
    for smooth in (image, ndimage.uniform_filter(image, 5)):
        squared = np.diff(smooth, axis=0)[:, 1:] ** 2 + np.diff(smooth, axis=1)[1:] ** 2
        shares += [np.count_nonzero(squared > limit**2) / squared.size for limit in (1, 2.5, 6, 15)]
    roots: Array = np.sqrt(shares)
    return roots


def _oriented_gradients(image: Array) -> Array:
    """Return a histogram of oriented gradients (HOG) for each cell of a grid, scaled by the contrast around it."""
    down, across = np.gradient(resized(image, (_GRADIENT_SIDE, _GRADIENT_SIDE)))
    strength = np.sqrt(down * down + across * across).ravel()
    # Each gradient is shared between the two nearest orientations. Opposite directions count as one.
    position = (np.arctan2(down, across).ravel() + np.pi) * (_ORIENTATIONS / np.pi)
    lower = position.astype(int)
    sums = np.bincount(_FIRST_BIN + _WRAPPED[lower], strength * (lower + 1 - position), BLOCKS[-1])
    sums += np.bincount(_FIRST_BIN + _WRAPPED[lower + 1], strength * (position - lower), BLOCKS[-1])
    cells = np.maximum(sums, 0).reshape(_CELLS, _CELLS, _ORIENTATIONS)
    around = ndimage.uniform_filter(cells.sum(axis=2), 3, mode="nearest")
    features: Array = np.sqrt(cells / (around[..., None] + 1)).ravel()
    return features
