"""Compares shapes that may lack points, and predicts each point from a shape's near neighbours."""

from dataclasses import dataclass

import numpy as np

from morphosort.engine.core.arrays import Array

_NEIGHBOURS = 9
_SPREAD = 40
_BLOCK = 1_000_000
"""Numbers handled at once, which bounds memory."""


def partial_preshapes(points: Array) -> tuple[Array, Array]:
    """Preshapes of the points that are present in (n, k, 2), zero elsewhere, and the (n, k) mask of them.

    A shape whose points coincide is all zeros.
    """
    present = np.isfinite(points[..., 0]) & np.isfinite(points[..., 1])
    known = np.where(present[..., None], points, 0)
    z = known[..., 0] + 1j * known[..., 1]
    centred = _centred(z, present)
    size = np.linalg.norm(centred, axis=-1, keepdims=True)
    distinct = size > 1e-12 * np.abs(z).max(axis=-1, keepdims=True)
    return centred / np.where(distinct, size, np.inf), present


def squared_distances(shapes: Array, present: Array, others: Array) -> Array:
    """Full Procrustes distances, squared, from (n, k) shapes to (m, k) whole ones, on the present points."""
    products = shapes @ others.conj().T
    squared: Array = products.real**2 + products.imag**2
    if (partial := ~present.all(axis=1)).any():
        mask = present[partial].astype(float)
        sizes = mask @ np.abs(others.T) ** 2 - np.abs(mask @ others.T) ** 2 / mask.sum(axis=1, keepdims=True)
        squared[partial] /= np.maximum(sizes, 1e-12)
    distances: Array = np.maximum(1 - squared, 0)
    return distances


def fitted(others: Array, shapes: Array, present: Array) -> Array:
    """Move, turn and scale `others` onto the present points of centred `shapes`. All are (..., k)."""
    moved = others - _centre(others, present)
    size = (np.abs(moved) ** 2 * present).sum(axis=-1, keepdims=True)
    fit: Array = moved * (shapes * moved.conj()).sum(axis=-1, keepdims=True) / np.maximum(size, 1e-12)
    return fit


def blocks(count: int, numbers_each: int) -> list[slice]:
    step = max(1, _BLOCK // numbers_each)
    return [slice(start, start + step) for start in range(0, count, step)]


def _centre(z: Array, present: Array) -> Array:
    centre: Array = (z * present).sum(axis=-1, keepdims=True) / np.maximum(present.sum(-1, keepdims=True), 1)
    return centre


def _centred(z: Array, present: Array) -> Array:
    return np.where(present, z - _centre(z, present), 0)


@dataclass(frozen=True)
class Misfit:
    """How (n, k) shapes depart from what their neighbours lead one to expect."""

    pull: Array
    """The precision matrix times each residual."""
    by_point: Array
    """How far each point lies from where the others put it; 1 is usual for a shape's worst point."""
    in_company: Array
    """Whether two examples are far nearer than the rest, as in a class with few specimens."""


class Neighbourhood:
    """A model of the variation in (m, k) whole, distinct preshapes, m ≥ 5.

    A shape's residual is its difference from the median of its nearest neighbours, so unlike classes may
    share a set. Residuals are taken to be complex Gaussian, which lets the other points of a shape say
    where each one belongs, and needs no common orientation.
    """

    def __init__(self, shapes: Array) -> None:
        self._shapes = shapes
        count, k = shapes.shape
        self._size = int(np.clip(count // 4, 3, _NEIGHBOURS))
        whole, own = np.ones(shapes.shape, bool), np.arange(count)
        residuals, _, _ = self._residuals(shapes, whole, own)
        # With unit residuals and a ridge that outweighs any one of them, a fault cannot excuse itself.
        lengths = np.maximum(np.linalg.norm(residuals, axis=1, keepdims=True), 1e-12)
        _, values, self._axes = np.linalg.svd(residuals / lengths, full_matrices=False)
        self._explained = values**2 / (values**2 + 2 + 0.01 * count / k)
        self._diagonal = 1 - self._explained @ np.abs(self._axes) ** 2
        errors = np.abs(self._pull(residuals)) / np.sqrt(self._diagonal)
        self._worst = errors.max(axis=1)
        self._floor = max(float(np.median(self._worst)), 1e-6)

    def misfit(self, shapes: Array, present: Array, own: Array) -> Misfit:
        """`own` is each shape's row in the model, which it may not use as a neighbour, or −1."""
        residuals, nearest, in_company = self._residuals(shapes, present, own)
        pull = self._pull(residuals)
        for row in np.flatnonzero(~present.all(axis=1)):  # Put missing points where they strain least.
            absent = np.flatnonzero(~present[row])
            precision = self.precision(absent)
            pull[row] -= np.linalg.solve(precision[:, absent].T, pull[row, absent]) @ precision
        # Some classes vary more than others.
        usual = np.maximum(np.median(self._worst[nearest], axis=1, keepdims=True), self._floor)
        return Misfit(pull, np.abs(pull) / np.sqrt(self._diagonal) / usual, in_company)

    def precision(self, points: Array) -> Array:
        """Those rows of the (k, k) precision matrix."""
        rows: Array = -(self._axes[:, points].conj().T * self._explained) @ self._axes
        rows[np.arange(len(points)), points] += 1
        return rows

    def partners(self, shapes: Array, present: Array, pull: Array, points: Array) -> tuple[Array, Array]:
        """For one point of each shape, two guesses at the point with which it was exchanged.

        The first eases the strain most, and finds close pairs. A distant pair spoils the choice of
        neighbours, so the second gives the best match to any of a spread of examples.
        """
        rows = np.arange(len(shapes))
        step = shapes - shapes[rows, points, None]
        stiffness = self._diagonal[points, None] + self._diagonal - 2 * self.precision(points).real
        change = 2 * (step.conj() * (pull[rows, points, None] - pull)).real + np.abs(step) ** 2 * stiffness
        match = np.zeros(shapes.shape)
        for example in self._shapes[:: len(self._shapes) // _SPREAD + 1].conj():
            products = (shapes @ example)[:, None] + step * (example[points, None] - example)
            match = np.maximum(match, np.abs(products))
        return np.where(present, change, np.inf).argmin(axis=1), (match * present).argmax(axis=1)

    def _pull(self, residuals: Array) -> Array:
        pull: Array = residuals - (residuals @ self._axes.conj().T * self._explained) @ self._axes
        return pull

    def _residuals(self, shapes: Array, present: Array, own: Array) -> tuple[Array, Array, Array]:
        residuals, nearest = np.empty_like(shapes), np.empty((len(shapes), self._size), int)
        in_company = np.empty(len(shapes), bool)
        for block in blocks(len(shapes), len(self._shapes) + self._size * shapes.shape[1]):
            z, mask = shapes[block], present[block]
            distances = squared_distances(z, mask, self._shapes)
            distances[own[block, None] == np.arange(len(self._shapes))] = np.inf
            nearest[block] = np.argpartition(distances, self._size - 1, axis=1)[:, : self._size]
            gaps = np.sort(np.take_along_axis(distances, nearest[block], axis=1))
            in_company[block] = 4 * gaps[:, 1] < gaps[:, -1]
            near = fitted(self._shapes[nearest[block]], z[:, None], mask[:, None])
            # The median is taken in a frame fixed to the shape, so that turning it changes nothing.
            frame = np.exp(1j * np.angle(z[np.arange(len(z)), np.abs(z).argmax(axis=1)]))[:, None]
            near /= frame[..., None]
            middle = (np.median(near.real, axis=1) + 1j * np.median(near.imag, axis=1)) * frame
            residuals[block] = (z - fitted(middle, z, mask)) * mask
        return residuals, nearest, in_company
