"""Choosing a scan's threshold: the lowest at which it falls apart into many rounded objects.

Husks, foam and a light holder lie below it.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from skimage.filters import threshold_otsu

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.progress import Progress
from morphosort.engine.segment.blobs import Blob, contacts_of, labels_of
from morphosort.engine.segment.scans.pieces import Pieces, is_plausible, pieces_above, typical_size


class Trial(NamedTuple):
    threshold: float
    pieces: Pieces
    """It has none if hardly any of the matter is rounded."""
    score: float
    """From 0 to 1."""


def best_trial(values: Array, sides: Array, progress: Progress) -> Trial:
    """Try a few thresholds, and return the lowest that does nearly as well as any."""
    trials = [_trial(values, each, sides) for each in progress.over(_thresholds(values), "Looking at the scan")]
    best = max(trial.score for trial in trials)
    lowest, *higher = (trial for trial in trials if trial.score >= 0.85 * best)
    if not (lowest.pieces.each and higher):
        return lowest
    only_stalks = _removes_only_stalks(lowest.pieces.each, values, higher[0].threshold)
    return higher[0] if only_stalks or _removes_only_blur(lowest, higher[0], values) else lowest


def otsu(values: Array) -> float:
    """Return Otsu's threshold, clipped first so that a speck of metal is no class of its own."""
    some = values.ravel()[:: 1 + 2 * (values.size // 2**21)]
    return float(threshold_otsu(np.minimum(some, np.quantile(some, 0.9995)))) if some.size else math.inf


def _thresholds(values: Array) -> list[float]:
    """Return those worth trying, from low to high."""
    middle = otsu(values)
    darker = values[values <= middle]
    lower, upper = otsu(darker), otsu(values[values > middle])
    thresholds = [middle, (middle + upper) / 2, upper]
    # Light objects among dense ones lie below the middle, unless only noise does.
    low, median = np.quantile(darker, (0.16, 0.5))
    noise = median - low
    return [lower, *thresholds] if lower > median + 4 * noise else thresholds


def _trial(values: Array, threshold: float, sides: Array) -> Trial:
    """Score a threshold by the share of the matter above it that lies in rounded objects."""
    pieces = pieces_above(values, threshold, sides)
    rounded = [piece for piece in pieces.each if piece.ovalness > 0.75 and piece.radius > 1.5]
    share = min(sum(piece.area for piece in rounded) / max(pieces.matter, 1), 1)
    # One rounded thing may be the block that the objects are set in, so many count for more.
    score = share * len(rounded) / (len(rounded) + 1)
    return Trial(threshold, pieces if share > 0.2 else Pieces([], [], pieces.matter), score)


def _removes_only_blur(low: Trial, high: Trial, values: Array) -> bool:
    """Return whether a threshold below Otsu's shows no more in a holder than the next one does.

    It takes the blur of the wall for wall, and so cuts a slice off each object that lies on it.
    """
    size = typical_size(low.pieces.each)
    before, after = (sum(is_plausible(piece, size) for piece in each.pieces.each) for each in (low, high))
    same = before == after and high.pieces.matter > 0.7 * low.pieces.matter
    has_holder = low.pieces.matter < (values > low.threshold).sum()
    return bool(same and has_holder and low.threshold < otsu(values))


def _removes_only_stalks(pieces: Sequence[Blob], values: Array, threshold: float) -> bool:
    """Return whether all that fades out at a higher threshold is small and joined to others, unlike an empty seed."""
    size = typical_size(pieces)
    fading = [
        piece
        for piece in pieces
        if is_plausible(piece, size) and (values[piece.window][piece.mask] > threshold).mean() < 0.25
    ]
    if not fading or any(piece.area > 0.4 * size.area for piece in fading):
        return False
    joined = contacts_of(labels_of([*fading, *(piece for piece in pieces if piece not in fading)], values.shape))
    return sum(number in joined for number in range(1, len(fading) + 1)) > 0.7 * len(fading)
