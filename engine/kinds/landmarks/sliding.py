"""Sliding semilandmarks along their curves, to the least bending energy from a mean shape (Bookstein 1997)."""

from dataclasses import replace

import numpy as np
from scipy.interpolate import CubicSpline

from morphosort.engine.core.arrays import Array, Arrays
from morphosort.engine.core.settings import Settings
from morphosort.engine.features.vectors import Embedding, evenly_spaced
from morphosort.engine.kinds.landmarks.curves import CURVE_SETTINGS, Scheme
from morphosort.engine.kinds.landmarks.neighbours import blocks
from morphosort.engine.kinds.landmarks.shapes import as_points, extrinsic_mean, layout_of, preshapes, upright
from morphosort.engine.kinds.landmarks.warps import bending_matrix
from morphosort.engine.learning.method import Classifier, through

TARGET = "slide_to"
"""Among a model's arrays."""
_MEAN_ROUNDS, _STEPS, _MOST_FOR_THE_MEAN = 2, 8, 200


def sliding_target(shapes: Array, scheme: Scheme) -> Array:
    """The mean of preshapes whose semilandmarks have themselves slid towards it."""
    some = shapes[evenly_spaced(len(shapes), _MOST_FOR_THE_MEAN)]
    mean = extrinsic_mean(some)
    for _ in range(_MEAN_ROUNDS):
        mean = extrinsic_mean(slid(some, mean, scheme))
    return upright(mean)


def slid(shapes: Array, target: Array, scheme: Scheme) -> Array:
    return preshapes(slid_points(as_points(shapes), target, scheme))


def slid_points(points: Array, target: Array, scheme: Scheme) -> Array:
    """(n, k, 2 or 3) points in any pose, which they keep. Each specimen slides without regard to the others."""
    bending = bending_matrix(as_points(target))
    return np.concatenate([_slid(points[block], bending, scheme) for block in blocks(len(points), scheme.points**2)])


def _scheme(x: Array, settings: Settings) -> Scheme:
    scheme = Scheme.of(settings)
    return replace(scheme, landmarks=layout_of(x)[0] - scheme.rows.size)


def _fit(x: Array, settings: Settings) -> Arrays:
    return {TARGET: sliding_target(x, _scheme(x, settings))} if Scheme.of(settings).slide else {}


def _apply(arrays: Arrays, x: Array, settings: Settings) -> Array:
    return slid(x, arrays[TARGET], _scheme(x, settings)) if Scheme.of(settings).slide else x


SLID = Embedding(_fit, _apply, CURVE_SETTINGS)
"""A model keeps the mean that its shapes slid to, so that a lot slides to the same one."""


def after_sliding(classifier: Classifier) -> Classifier:
    """Where nothing slides it is the classifier itself, with the arrays that saved models hold."""
    sliding = through(SLID, classifier)

    def chosen(settings: Settings) -> Classifier:
        return sliding if Scheme.of(settings).slide else classifier

    return replace(
        classifier,
        fit=lambda x, y, settings, shared: chosen(settings).fit(x, y, settings, shared),
        score=lambda arrays, x, settings, shared: chosen(settings).score(arrays, x, settings, shared),
        settings=sliding.settings,
    )


def _slid(points: Array, bending: Array, scheme: Scheme) -> Array:
    """Gauss–Newton steps along the spline through each curve's points. They keep their order, and the ends stay."""
    count, last, moving = len(points), scheme.per_curve - 1, scheme.rows[:, 1:-1].ravel()
    cubics = CubicSpline(np.arange(last + 1), points[:, scheme.rows], axis=2).c
    specimens, curves = np.arange(count)[:, None, None], np.arange(scheme.curves)[:, None]
    centres = points.mean(axis=1, keepdims=True)

    def at(places: Array) -> tuple[Array, Array, Array, Array]:
        """The points, the tangents of those that move, the pull on each, and the energy."""
        pieces = np.minimum(places.astype(int), last - 1)
        (a, b, c, d), t = cubics[:, pieces, specimens, curves], (places - pieces)[..., None]
        moved = points.copy()
        moved[:, moving] = (((a * t + b) * t + c) * t + d).reshape(count, len(moving), -1)
        pull = bending @ (moved - centres)
        tangents = ((3 * a * t + 2 * b) * t + c).reshape(count, len(moving), -1)
        return moved, tangents, pull[:, moving], (pull * (moved - centres)).sum(axis=(1, 2))

    places, stride = np.tile(np.arange(1.0, last), (count, scheme.curves, 1)), np.ones(count)
    for _ in range(_STEPS):
        _, tangents, pull, energy = at(places)
        stiffness = bending[np.ix_(moving, moving)] * (tangents @ tangents.swapaxes(1, 2))
        ridge = 1e-9 * np.trace(stiffness, axis1=1, axis2=2) / len(moving) + 1e-300
        stiffness += ridge[:, None, None] * np.eye(len(moving))
        step = np.linalg.solve(stiffness, -(tangents * pull).sum(axis=2, keepdims=True)).reshape(places.shape)
        trial = np.sort(np.clip(places + stride[:, None, None] * step, 0, last), axis=2)
        better = at(trial)[3] < energy
        places[better], stride = trial[better], np.where(better, np.minimum(2 * stride, 1), stride / 3)
    return at(places)[0]
