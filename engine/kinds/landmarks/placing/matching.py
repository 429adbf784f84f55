"""Finding each landmark in the frame: by the network's features, then by the picture's fine detail."""

import numpy as np
from scipy import ndimage
from scipy.signal import fftconvolve
from scipy.special import softmax

from morphosort.engine.core.arrays import Array
from morphosort.engine.kinds.landmarks.placing.frames import FINER, centres_of, length_of
from morphosort.engine.networks.dinov2.tokens import PATCH

_RIDGE = 2.0
"""Added to the second moment's diagonal, in multiples of its mean variance."""


def second_moment(features: Array) -> Array:
    rows = features.reshape(-1, features.shape[-1]).astype(np.float32)
    moment: Array = rows.T @ rows / len(rows)
    return moment


def discriminant_filters(samples: Array, moment: Array) -> Array:
    """Return a linear discriminant for each target, from (examples, targets, parts, features) samples.

    `moment` is that of all patches. A filter is scaled so that an example which it had not seen would give 1.
    """
    count, width = len(samples), len(moment)
    ridged = moment + np.eye(width, dtype=np.float32) * (_RIDGE * np.trace(moment) / width + 1e-9)
    whitening = np.linalg.inv(ridged)
    mean = samples.mean(axis=0)
    filters = mean @ whitening
    seen = (filters * mean).sum(axis=(1, 2))
    own = np.mean([(each @ whitening * each).sum(axis=(1, 2)) for each in samples], axis=0)
    # The mean response of each example to the filter of the others (leave-one-out), in closed form.
    unseen = (count * seen - own) / (count - 1) if count > 1 else seen / 2
    scaled: Array = filters / np.maximum(unseen, seen / 4 + 1e-9)[:, None, None]
    return scaled


_AROUND = np.array([complex(column, row) for row in (-1, 0, 1) for column in (-1, 0, 1)])
"""The offsets of a patch's 3 × 3 neighbourhood."""
_WEIGHTS = np.exp(-0.5 * np.abs(_AROUND) ** 2).astype(np.float32)
_SOFTNESS = 0.16
"""The temperature of the soft argmax over a filter's responses."""
_REACHES = 0.08, 0.05
"""How far a landmark is sought from where it is expected, in each of two rounds, as shares of the length."""

_DETAILS = (3.0, 8, 0.05), (1.5, 6, 0.03)
"""For each round of refining: the sharp pixels to a step, the steps sought each way, and the softness."""
_HALF = 12
"""Half the side of a square of fine detail, in steps. `_WINDOW` gives its pixels Gaussian weights."""
_WINDOW = np.exp(-2 * (np.hypot(*np.indices((2 * _HALF + 1,) * 2) - _HALF) / _HALF) ** 2)
_WINDOW /= _WINDOW.sum()
DETAIL_SHAPE = (len(_DETAILS), *_WINDOW.shape)


def local_features(features: Array, points: Array) -> Array:
    """Return the (landmarks, 9, features) features at and one patch from each point, by bilinear interpolation."""
    spots = points[:, None] / PATCH + _AROUND - (0.5 + 0.5j)
    x, y = spots.real.clip(0, features.shape[1] - 1.001), spots.imag.clip(0, features.shape[0] - 1.001)
    row, column, down, right = y.astype(int), x.astype(int), y[..., None] % 1, x[..., None] % 1
    upper = features[row, column] * (1 - right) + features[row, column + 1] * right
    lower = features[row + 1, column] * (1 - right) + features[row + 1, column + 1] * right
    weighted: Array = ((upper * (1 - down) + lower * down) * _WEIGHTS[:, None]).astype(np.float32)
    return weighted


def _soft_argmax(evidence: Array, places: Array, expected: Array, reach: float) -> Array:
    """Return the soft argmax of each landmark's (rows, columns) `evidence`, with a Gaussian prior at `expected`."""
    weights = softmax(evidence - np.abs(places - expected[:, None, None]) ** 2 / (2 * reach**2), axis=(1, 2))
    peaks: Array = (weights * places).sum(axis=(1, 2))
    return peaks


def match_points(filters: Array, features: Array, expected: Array) -> Array:
    """Return the point, near where it is `expected`, at which each landmark's filter responds most."""
    padded = np.pad(features.astype(np.float32), ((1, 1), (1, 1), (0, 0)), "edge")
    responses = np.tensordot(filters * _WEIGHTS[:, None], padded, (2, 2))
    rows, columns = features.shape[:2]
    evidence = sum(
        responses[:, part, top : top + rows, left : left + columns] for part, (top, left) in enumerate(np.ndindex(3, 3))
    )
    points = expected
    for reach in _REACHES:
        points = _soft_argmax(
            np.divide(evidence, _SOFTNESS), centres_of(features.shape), points, reach * length_of(expected)
        )
    return points


def point_scores(filters: Array, features: Array, points: Array) -> Array:
    """Return how like its landmark each point looks: 1 is typical, and 0 is not at all."""
    each: Array = (filters * local_features(features, points)).sum(axis=(1, 2))
    return each


def _band_passed(grey: Array, points: Array, step: float, half: int) -> Array:
    """Return a band-pass filtered square of 2 `half` + 1 steps around each point."""
    rim = 10
    steps = np.arange(-half - rim, half + rim + 1) * step
    spots = FINER * points[:, None, None] - (0.5 + 0.5j) + steps + 1j * steps[:, None]
    smooth = ndimage.uniform_filter(grey, 3, np.float32) if step > 2 else grey
    squares = ndimage.map_coordinates(smooth, [spots.imag, spots.real], np.float64, order=1, mode="nearest")
    band: Array = ndimage.gaussian_filter(squares, (0, 0.7, 0.7)) - ndimage.gaussian_filter(squares, (0, 4, 4))
    return band[:, rim:-rim, rim:-rim]


def _standardised(squares: Array) -> Array:
    centred = squares - (squares * _WINDOW).sum(axis=(-2, -1), keepdims=True)
    unit: Array = centred / np.sqrt((centred**2 * _WINDOW).sum(axis=(-2, -1), keepdims=True) + 1e-6)
    return unit


def detail_patches(grey: Array, points: Array) -> Array:
    """Return the (landmarks, rounds, rows, columns) standardised picture around each point."""
    return _standardised(np.stack([_band_passed(grey, points, step, _HALF) for step, _, _ in _DETAILS], axis=1))


def refine_points(taught: Array, grey: Array, points: Array) -> Array:
    """Move the points to the peak of normalised cross-correlation with the examples' mean `detail_patches`."""

    def summed(squares: Array, weights: Array) -> Array:
        sums: Array = fftconvolve(squares, weights[:, ::-1, ::-1], "valid", axes=(1, 2))
        return sums

    for wanted, (step, reach, softness) in zip(_standardised(taught).swapaxes(0, 1), _DETAILS, strict=True):
        squares = _band_passed(grey, points, step, _HALF + reach)
        variance = summed(squares**2, _WINDOW[None]) - summed(squares, _WINDOW[None]) ** 2
        correlation = summed(squares, wanted * _WINDOW) / np.sqrt(variance.clip(0) + 1e-3)
        steps = np.arange(-reach, reach + 1)
        moves = _soft_argmax(correlation / softness, steps + 1j * steps[:, None], np.zeros(len(points)), reach / 2)
        points = points + moves * step / FINER
    return points
