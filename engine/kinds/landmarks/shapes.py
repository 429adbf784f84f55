"""Kendall's planar shape space. A shape is a complex vector of k points, centred and of length 1."""

import numpy as np

from morphosort.engine.core.arrays import Array


def preshapes(points: Array) -> Array:
    """Remove position and size: (..., k, 2) points become (..., k) complex unit vectors."""
    z = points[..., 0] + 1j * points[..., 1]
    z = z - z.mean(axis=-1, keepdims=True)
    unit: Array = z / np.linalg.norm(z, axis=-1, keepdims=True)
    return unit


def as_points(shapes: Array) -> Array:
    return np.stack([shapes.real, shapes.imag], axis=-1)


def squared_extrinsic_distances(first: Array, second: Array) -> Array:
    """‖zz* − ww*‖² between the Veronese–Whitney embeddings of (n, k) and (m, k) shapes."""
    products = first @ second.conj().T
    squared: Array = np.maximum(2 * (1 - products.real**2 - products.imag**2), 0)
    return squared


def squared_geodesic_distances(first: Array, second: Array) -> Array:
    """arccos²|z*w| between (n, k) and (m, k) shapes."""
    squared: Array = np.arccos(np.minimum(np.abs(first @ second.conj().T), 1)) ** 2
    return squared


def extrinsic_mean(shapes: Array) -> Array:
    """The top eigenvector of Σ zz*, turned to lie as the first shape does."""
    mean = np.linalg.eigh(shapes.T @ shapes.conj())[1][:, -1]
    return align(mean, shapes[0])


def align(shapes: Array, target: Array) -> Array:
    """Rotate (..., k) shapes to lie closest to one target shape."""
    turned: Array = shapes * np.exp(-1j * np.angle(shapes @ target.conj()))[..., None]
    return turned


def aligned_coordinates(shapes: Array, target: Array) -> Array:
    """(n, 2k) real coordinates x1, y1, x2… of the shapes after alignment."""
    return as_points(align(shapes, target)).reshape(len(shapes), -1)
