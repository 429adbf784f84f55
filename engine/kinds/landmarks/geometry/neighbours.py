"""Compares shapes that may lack points, and predicts each point from a shape's near neighbours."""

from dataclasses import dataclass

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.kinds.landmarks.geometry.rotations import best_traces, principal_frames
from morphosort.engine.kinds.landmarks.geometry.shapes import (
    as_rows,
    cosines,
    from_points,
    from_rows,
    is_planar,
    layout_of,
    rotate_onto,
)

_NEIGHBOURS = 9
_MOST_TRIED = 40
"""About how many examples `partners` tries."""
_BLOCK = 1_000_000
"""Numbers handled at once, which bounds memory."""


def partial_preshapes(points: Array) -> tuple[Array, Array]:
    """Return the preshapes of (n, k, 2 or 3) points, zero where one is missing, and the (n, k) mask of the rest.

    A shape whose points coincide is all zeros.
    """
    present = np.asarray(np.isfinite(points).all(axis=-1))
    z = from_points(np.where(present[..., None], points, 0))
    centred = _masked(_centred(z, present), present)
    size = np.linalg.norm(centred, axis=-1, keepdims=True)
    distinct = size > 1e-12 * np.abs(z).max(axis=-1, keepdims=True)
    return centred / np.where(distinct, size, np.inf), present


def all_present(shapes: Array) -> Array:
    return np.ones((len(shapes), layout_of(shapes)[0]), bool)


def squared_distances(shapes: Array, present: Array, others: Array) -> Array:
    """Return the squared full Procrustes distances from n shapes to m complete ones, on the present points."""
    squared = cosines(shapes, others) ** 2
    if (partial := ~present.all(axis=1)).any():
        mask, rows = present[partial].astype(float), as_rows(others).transpose(1, 2, 0)
        sizes = mask @ np.abs(rows) ** 2 - np.abs(mask @ rows) ** 2 / mask.sum(axis=1, keepdims=True)
        squared[partial] /= np.maximum(sizes.sum(axis=0), 1e-12)
    distances: Array = np.maximum(1 - squared, 0)
    return distances


def fit_similarity(others: Array, shapes: Array, present: Array) -> Array:
    """Move, turn and scale `others` onto the present points of centred `shapes`, which are zero elsewhere."""
    moved = _centred(others, present)
    moved = moved if is_planar(moved) else rotate_onto(moved, shapes)  # In the plane, the factor below turns it.
    size = (np.abs(_masked(moved, present)) ** 2).sum(axis=-1, keepdims=True)
    fit: Array = moved * (shapes * moved.conj()).sum(axis=-1, keepdims=True) / np.maximum(size, 1e-12)
    return fit


def row_blocks(count: int, numbers_each: int) -> list[slice]:
    """Split `count` rows into slices of bounded memory."""
    step = max(1, _BLOCK // numbers_each)
    return [slice(start, start + step) for start in range(0, count, step)]


def _masked(shapes: Array, present: Array) -> Array:
    return from_rows(as_rows(shapes) * present[..., None, :])


def _centred(shapes: Array, present: Array) -> Array:
    """Move the centroid of the present points to the origin."""
    rows, mask = as_rows(shapes), present[..., None, :]
    return from_rows(rows - (rows * mask).sum(axis=-1, keepdims=True) / np.maximum(mask.sum(-1, keepdims=True), 1))


def _median(near: Array, shapes: Array) -> Array:
    """Return the median of each shape's neighbours, in a frame fixed to the shape so that it turns with it."""
    if not is_planar(shapes):
        frames = principal_frames(as_rows(shapes))
        return from_rows(frames.swapaxes(1, 2) @ np.median(frames[:, None] @ as_rows(near), axis=1))
    frame = np.exp(1j * np.angle(shapes[np.arange(len(shapes)), np.abs(shapes).argmax(axis=1)]))[:, None]
    near = near / frame[..., None]
    middle: Array = (np.median(near.real, axis=1) + 1j * np.median(near.imag, axis=1)) * frame
    return middle


@dataclass(frozen=True)
class Misfit:
    """How shapes depart from the prediction of a `NeighbourModel`."""

    pull: Array
    """The precision matrix times each residual, as rows: the gradient of the Mahalanobis distance, or “strain”."""
    by_point: Array
    """How far each point lies from where the others put it; 1 is usual for a shape's worst point."""
    in_company: Array
    """Whether two examples are far nearer than the rest, as in a class with few specimens."""


class NeighbourModel:
    """A model of the variation in m whole, distinct preshapes, m ≥ 5.

    A shape's residual is its difference from the median of its nearest neighbours, so unlike classes may
    share a set. Residuals are taken to be Gaussian, with one k × k covariance for every direction. That lets
    the other points of a shape say where each one belongs, and needs no common orientation.
    """

    def __init__(self, shapes: Array) -> None:
        self._shapes = shapes
        count, k = len(shapes), layout_of(shapes)[0]
        self._size = int(np.clip(count // 4, 3, _NEIGHBOURS))
        residuals, _, _ = self._residuals(shapes, all_present(shapes), np.arange(count))
        # With unit residuals and a ridge that outweighs any one of them, a fault cannot excuse itself.
        lengths = np.maximum(np.linalg.norm(residuals, axis=1, keepdims=True), 1e-12)
        _, values, self._axes = np.linalg.svd((residuals / lengths).reshape(-1, k), full_matrices=False)
        self._explained = values**2 / (values**2 + 2 + 0.01 * count / k)
        self._diagonal = 1 - self._explained @ np.abs(self._axes) ** 2
        errors = np.linalg.norm(self._pull(residuals), axis=1) / np.sqrt(self._diagonal)
        self._worst = errors.max(axis=1)
        self._floor = max(float(np.median(self._worst)), 1e-6)

    def misfit(self, shapes: Array, present: Array, own: Array) -> Misfit:
        """Score n shapes. `own` is each one's row in the model, which it may not use as a neighbour, or −1."""
        residuals, nearest, in_company = self._residuals(shapes, present, own)
        pull = self._pull(residuals)
        for row in np.flatnonzero(~present.all(axis=1)):  # Put missing points where they strain least.
            absent = np.flatnonzero(~present[row])
            precision = self.precision(absent)
            pull[row] -= np.linalg.solve(precision[:, absent].T, pull[row][:, absent].T).T @ precision
        # Some classes vary more than others.
        usual = np.maximum(np.median(self._worst[nearest], axis=1, keepdims=True), self._floor)
        return Misfit(pull, np.linalg.norm(pull, axis=1) / np.sqrt(self._diagonal) / usual, in_company)

    def precision(self, points: Array) -> Array:
        """Return these rows of the (k, k) precision matrix."""
        rows: Array = -(self._axes[:, points].conj().T * self._explained) @ self._axes
        rows[np.arange(len(points)), points] += 1
        return rows

    def partners(self, shapes: Array, present: Array, pull: Array, points: Array) -> tuple[Array, Array]:
        """Return two guesses at the point with which one given point of each shape was exchanged.

        The first eases the strain most, and finds close pairs. A distant pair spoils the choice of neighbours, so the
        second gives the best match to any of a spread of examples.
        """
        each, rows = np.arange(len(shapes)), as_rows(shapes)
        step = rows - rows[each, :, points, None]
        stiffness = self._diagonal[points, None] + self._diagonal - 2 * self.precision(points).real
        eased = (step.conj() * (pull[each, :, points, None] - pull)).real.sum(axis=1)
        change = 2 * eased + (np.abs(step) ** 2).sum(axis=1) * stiffness
        match = np.zeros(present.shape)
        for example in as_rows(self._shapes[:: len(self._shapes) // _MOST_TRIED + 1].conj()):
            products = np.einsum("nak,bk->abn", rows, example)[..., None]
            products = products + step.swapaxes(0, 1)[:, None] * (example[:, points, None] - example[:, None])
            match = np.maximum(match, np.abs(products[0, 0]) if is_planar(shapes) else best_traces(products))
        return np.where(present, change, np.inf).argmin(axis=1), (match * present).argmax(axis=1)

    def _pull(self, residuals: Array) -> Array:
        """Multiply residuals by the precision matrix, which is the identity less a term of low rank."""
        rows = residuals.reshape(-1, self._axes.shape[1])
        pull = rows - (rows @ self._axes.conj().T * self._explained) @ self._axes
        return as_rows(pull.reshape(residuals.shape))

    def _residuals(self, shapes: Array, present: Array, own: Array) -> tuple[Array, Array, Array]:
        """Return each shape less the median of its neighbours, those neighbours' rows, and `Misfit.in_company`."""
        residuals, nearest = np.empty_like(shapes), np.empty((len(shapes), self._size), int)
        in_company = np.empty(len(shapes), bool)
        for block in row_blocks(len(shapes), len(self._shapes) + self._size * shapes.shape[1]):
            z, mask = shapes[block], present[block]
            distances = squared_distances(z, mask, self._shapes)
            distances[own[block, None] == np.arange(len(self._shapes))] = np.inf
            nearest[block] = np.argpartition(distances, self._size - 1, axis=1)[:, : self._size]
            gaps = np.sort(np.take_along_axis(distances, nearest[block], axis=1))
            in_company[block] = 4 * gaps[:, 1] < gaps[:, -1]
            near = fit_similarity(self._shapes[nearest[block]], z[:, None], mask[:, None])
            residuals[block] = _masked(z - fit_similarity(_median(near, z), z, mask), mask)
        return residuals, nearest, in_company
