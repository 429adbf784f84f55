"""Sliding semilandmarks along their curves, to the least bending energy from a mean shape (Bookstein 1997)."""

import numpy as np
from scipy.interpolate import CubicSpline

from morphosort.engine.core.arrays import Array, Arrays
from morphosort.engine.features.vectors import evenly_spaced
from morphosort.engine.kinds.landmarks.geometry.curves import Scheme
from morphosort.engine.kinds.landmarks.geometry.neighbours import row_blocks
from morphosort.engine.kinds.landmarks.geometry.shapes import (
    as_points,
    canonical_pose,
    extrinsic_mean,
    preshapes,
)
from morphosort.engine.kinds.landmarks.geometry.warps import bending_matrix

TARGET, LEAST_GAP = "slide_to", "slide_gap"
"""Among a model's arrays. One without a least gap was taught on freely slid shapes, and slides a lot freely too."""
_MEAN_ROUNDS, _MOST_FOR_THE_MEAN = 2, 200
_STEPS, _FREE_STEPS = 24, 8
"""Gauss–Newton steps, with a least gap and without one."""
_LEAST_GAP, _EASY_SLACK = 0.4, 0.35
"""Between neighbours on a curve, as shares of their even spacing: the least, and how much more is not resisted."""
_BARRIER = 0.1
"""The weight of the logarithmic barrier that keeps the least gap, against the bending energy of one step."""


def sliding_target(shapes: Array, scheme: Scheme) -> Arrays:
    """Return the arrays that preshapes slide to: their mean after sliding, and the least gap to keep."""
    some, gap = shapes[evenly_spaced(len(shapes), _MOST_FOR_THE_MEAN)], {LEAST_GAP: np.array([_LEAST_GAP])}
    mean = extrinsic_mean(some)
    for _ in range(_MEAN_ROUNDS):
        mean = extrinsic_mean(slide_shapes(some, {TARGET: mean} | gap, scheme))
    return {TARGET: canonical_pose(mean)} | gap


def slide_shapes(shapes: Array, target: Arrays, scheme: Scheme) -> Array:
    return preshapes(slide_points(as_points(shapes), target, scheme))


def slide_points(points: Array, target: Arrays, scheme: Scheme) -> Array:
    """Slide the semilandmarks of (n, k, 2 or 3) points, each specimen by itself and in its own pose."""
    mean, gap = as_points(target[TARGET]), float(np.max(target.get(LEAST_GAP, 0)))
    # A curve often ends on a landmark. An exact spline would bend without limit to follow a slip between the two.
    spacing = np.median(np.linalg.norm(np.diff(mean[scheme.rows], axis=1), axis=2))
    bending = bending_matrix(mean, float(spacing) if gap else 0)
    return np.concatenate(
        [_slide(points[part], bending, scheme, gap) for part in row_blocks(len(points), scheme.points**2)]
    )


def _slide(points: Array, bending: Array, scheme: Scheme, least_gap: float) -> Array:
    """Minimise bending energy by Gauss–Newton steps along each curve's spline, with a barrier on small gaps.

    The unknowns are `places`: the (n, curves, inner points) parameters on the cubic splines through the semilandmarks.
    A curve's ends stay. Each specimen has its own step size, which shrinks when a step does not lower the cost.
    """
    count, last, moving = len(points), scheme.per_curve - 1, scheme.rows[:, 1:-1].ravel()
    cubics = CubicSpline(np.arange(last + 1), points[:, scheme.rows], axis=2).c
    specimens, curves = np.arange(count)[:, None, None], np.arange(scheme.curves)[:, None]
    centres = points.mean(axis=1, keepdims=True)

    def at(places: Array) -> tuple[Array, Array, Array, Array]:
        """Return the points, the tangents of those that move, the energy's gradient at each, and the energy."""
        pieces = np.minimum(places.astype(int), last - 1)
        (a, b, c, d), t = cubics[:, pieces, specimens, curves], (places - pieces)[..., None]
        moved = points.copy()
        moved[:, moving] = (((a * t + b) * t + c) * t + d).reshape(count, len(moving), -1)
        gradient = bending @ (moved - centres)
        tangents = ((3 * a * t + 2 * b) * t + c).reshape(count, len(moving), -1)
        return moved, tangents, gradient[:, moving], (gradient * (moved - centres)).sum(axis=(1, 2))

    def slack(places: Array) -> Array:
        """Return by how much each gap exceeds the least, with a specimen to a row."""
        return np.diff(places, axis=2, prepend=0, append=last).reshape(count, -1) - least_gap

    def cost(places: Array) -> Array:
        energy, ease = at(places)[3], np.minimum(slack(places) / _EASY_SLACK, 1)
        return energy + 2 * weight * (ease - 1 - np.log(ease)).sum(axis=1) if least_gap else energy

    places, step_size = np.tile(np.arange(1.0, last), (count, scheme.curves, 1)), np.ones(count)
    gap_jacobian = np.kron(np.eye(scheme.curves), np.eye(last, last - 1) - np.eye(last, last - 1, -1))
    weight = _BARRIER * (np.diag(bending)[moving] * (at(places)[1] ** 2).sum(axis=2)).mean(axis=1)
    for _ in range(_STEPS if least_gap else _FREE_STEPS):
        _, tangents, gradient, _ = at(places)
        hessian, slope = bending[np.ix_(moving, moving)] * (tangents @ tangents.swapaxes(1, 2)), tangents * gradient
        # A slight ridge keeps the system solvable where sliding costs nothing, as along a straight line.
        ridge = 1e-9 * np.trace(hessian, axis1=1, axis2=2) / len(moving) + 1e-300
        hessian += ridge[:, None, None] * np.eye(len(moving))
        slope = slope.sum(axis=2, keepdims=True)
        if least_gap:  # Add the barrier's derivatives.
            room = slack(places)[..., None]
            resisted = weight[:, None, None] * (room < _EASY_SLACK)
            hessian += gap_jacobian.T @ (resisted / room**2 * gap_jacobian)
            slope += gap_jacobian.T @ (resisted * (1 / _EASY_SLACK - 1 / room))
        step = np.linalg.solve(hessian, -slope)
        if least_gap:  # No step uses up more than four fifths of a gap's slack.
            step /= np.maximum(-(gap_jacobian @ step / room).min(axis=1, keepdims=True) / 0.8, 1)
        trial = np.sort(np.clip(places + step_size[:, None, None] * step.reshape(places.shape), 0, last), axis=2)
        better = cost(trial) < cost(places)
        places[better], step_size = trial[better], np.where(better, np.minimum(2 * step_size, 1), step_size / 3)
    return at(places)[0]
