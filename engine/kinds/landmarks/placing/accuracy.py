"""What the user is told about a placer's accuracy."""

from itertools import zip_longest

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.codes import Code
from morphosort.engine.core.problems import Problem, count_of
from morphosort.engine.kinds.landmarks.placing.frames import length_of
from morphosort.engine.learning.placer import MOST_TRUSTED_ERROR, TaughtPlacer

FEWEST_DIGITISED = 3
"""With fewer, leaving one out says too little about the error."""
_FAR_PHOTO, _FAR_POINT, _LEAST_FAR = 3, 5, 0.04
"""Times the median error, for a photo and for one point; and the least share of the length that counts."""


def error_text(error: float) -> str:
    share = f"{error:.1%}" if error >= 0.01 else f"{error:.2%}"
    warning = "" if error <= MOST_TRUSTED_ERROR else " That is too large to trust: check every point."
    return f"Expected error: {share} of the specimen's length.{warning}"


def placer_summary(placer: TaughtPlacer) -> str:
    photos = count_of(placer.digitised, "digitised photo")
    if placer.error is None:
        return f"The error cannot be judged from {photos}: check every point, or digitise {FEWEST_DIGITISED} or more."
    return f"Learned from {photos}. {error_text(placer.error)}"


def placer_problems(placer: TaughtPlacer) -> list[Problem]:
    problems = [] if placer.trusted else [Problem(Code.PLACING_UNTRUSTED, placer_summary(placer))]
    for name, how in zip_longest(
        placer.suspects, placer.disagreements, fillvalue="Check its landmarks and their order."
    ):
        problems.append(
            Problem(Code.PLACING_SUSPECT, f"{name} disagrees with the other digitised photos. {how}", (name,))
        )
    return problems


def disagreements(given: Array, placed: Array) -> dict[int, str]:
    """Say how photos disagree, by row, from their (n, k) complex points as digitised and as placed by the others."""
    lengths = np.array([length_of(each) for each in given])[:, None]
    errors = np.abs(placed - given) / lengths
    usual = np.maximum(np.median(errors, axis=0), np.median(errors))
    far = errors > np.maximum(_FAR_POINT * usual, _LEAST_FAR)
    odd = far.any(axis=1) | (errors.mean(axis=1) > max(_FAR_PHOTO * np.median(errors.mean(axis=1)), 0.01))
    return {
        row: _disagreement_text(given[row] / lengths[row], placed[row] / lengths[row], far[row])
        for row in np.flatnonzero(odd).tolist()
    }


def _disagreement_text(given: Array, placed: Array, far: Array) -> str:
    """Say how one photo's (k,) points differ, in lengths of the specimen. `far` marks those that are far off."""
    from scipy.optimize import linear_sum_assignment

    # If another pairing of the points cuts their error to a third, they were clicked in another order.
    gaps = np.abs(given[:, None] - placed)
    errors, order = gaps.diagonal(), linear_sum_assignment(gaps)[1]
    moved = np.flatnonzero(far & (order != np.arange(len(order))))
    if len(moved) > 1 and gaps[moved, order[moved]].sum() < errors[moved].sum() / 3:
        if len(moved) == 2:
            return f"Landmarks {moved[0] + 1} and {moved[1] + 1} look swapped."
        examples = ", ".join(f"{point + 1} lies where {order[point] + 1} is expected" for point in moved[:3])
        return f"Its landmarks look clicked in another order: {examples}."
    if 0 < far.sum() <= len(far) / 3:
        return " ".join(
            f"Landmark {point + 1} is {errors[point]:.0%} of the length from where it is expected."
            for point in np.flatnonzero(far)
        )
    return f"Its landmarks are all off, by {errors.mean():.1%} of the length on average. Is it the right photo?"


def weakest_points(point_errors: Array, likeness: Array) -> tuple[int, ...]:
    """Return the landmarks to check first, from each one's (k,) leave-one-out error and its look on this photo."""
    weakness = (point_errors + point_errors.mean()) / np.maximum(likeness, 0.1) ** 2
    return tuple(np.argsort(-weakness)[: int(np.clip(len(weakness) // 5, 1, 3))].tolist())
