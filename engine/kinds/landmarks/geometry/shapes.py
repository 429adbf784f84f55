"""Kendall's shape spaces. A preshape is one vector, centred and of length 1.

That of k planar points holds k complex numbers. That of k points in 3D holds 3k real ones: every x, every y, every z.
"""

import numpy as np

from morphosort.engine.core.arrays import Array, slab_slices
from morphosort.engine.kinds.landmarks.geometry.rotations import best_rotations, best_traces, principal_frames

_MOST_ROUNDS = 100
_PAIRS_AT_ONCE = 2**14


def is_planar(shapes: Array) -> bool:
    return np.iscomplexobj(shapes)


def layout_of(shapes: Array) -> tuple[int, int]:
    """Return the number of points and the number of dimensions of preshapes."""
    return (shapes.shape[-1], 2) if is_planar(shapes) else (shapes.shape[-1] // 3, 3)


def as_rows(shapes: Array) -> Array:
    """Reshape preshapes to (..., 1, k) complex or (..., 3, k) real, which a rotation multiplies from the left."""
    return shapes.reshape(*shapes.shape[:-1], 1 if is_planar(shapes) else 3, layout_of(shapes)[0])


def from_rows(rows: Array) -> Array:
    return rows.reshape(*rows.shape[:-2], rows.shape[-2] * rows.shape[-1])


def as_points(shapes: Array) -> Array:
    """Convert preshapes to (..., k, 2 or 3) real points."""
    return np.stack([shapes.real, shapes.imag], axis=-1) if is_planar(shapes) else as_rows(shapes).swapaxes(-1, -2)


def from_points(points: Array) -> Array:
    if points.shape[-1] == 3:
        return from_rows(points.swapaxes(-1, -2))
    planar: Array = points[..., 0] + 1j * points[..., 1]
    return planar


def preshapes(points: Array) -> Array:
    """Remove position and size from (..., k, 2) or (..., k, 3) points."""
    rows = as_rows(from_points(points))
    z = from_rows(rows - rows.mean(axis=-1, keepdims=True))
    unit: Array = z / np.linalg.norm(z, axis=-1, keepdims=True)
    return unit


def mirror_images(shapes: Array) -> Array:
    return shapes.conj() if is_planar(shapes) else from_rows(as_rows(shapes) * np.array([[-1], [1], [1]]))


def cosines(first: Array, second: Array) -> Array:
    """Return the (n, m) cosines of the Procrustes distances between n and m preshapes. 1 means the same shape."""
    if is_planar(first):
        return np.asarray(np.abs(first @ second.conj().T))
    result = np.empty((len(first), len(second)))
    ones, others = as_rows(first).swapaxes(0, 1), np.ascontiguousarray(as_rows(second).transpose(1, 2, 0))
    for block in slab_slices(result, _PAIRS_AT_ONCE):
        result[block] = best_traces(ones[:, None, block] @ others)
    return result


def paired_cosines(first: Array, second: Array) -> Array:
    """Return the (n,) cosines of the Procrustes distances between corresponding preshapes."""
    products: Array = (rotate_onto(first, second) * second.conj()).real.sum(axis=-1)
    return products


def squared_extrinsic_distances(first: Array, second: Array) -> Array:
    """Return twice the squared full Procrustes distances between n and m preshapes.

    In the plane this is ‖zz* − ww*‖², between their Veronese–Whitney embeddings.
    """
    products = first @ second.conj().T if is_planar(first) else cosines(first, second)
    squared: Array = 1 - products.real**2
    squared -= products.imag**2
    squared *= 2
    return np.maximum(squared, 0, out=squared)


def squared_geodesic_distances(first: Array, second: Array) -> Array:
    """Return arccos²|z*w| between n and m preshapes."""
    squared: Array = np.arccos(np.minimum(cosines(first, second), 1)) ** 2
    return squared


def extrinsic_mean(shapes: Array) -> Array:
    """Return the full Procrustes mean of n preshapes.

    In the plane it is the top eigenvector of Σ zz*, rotated to lie as the first shape does.
    """
    if is_planar(shapes):
        if len(shapes) >= shapes.shape[1]:
            return align(np.linalg.eigh(shapes.T @ shapes.conj())[1][:, -1], shapes[0])
        mean = np.linalg.eigh(shapes.conj() @ shapes.T)[1][:, -1] @ shapes  # The same, from the smaller Gram matrix.
        return align(mean / np.linalg.norm(mean), shapes[0])
    mean = shapes[0]
    for _ in range(_MOST_ROUNDS):
        aligned, before = align(shapes, mean), mean
        mean = (aligned @ mean) @ aligned
        mean /= np.linalg.norm(mean)
        if np.linalg.norm(mean - before) < 1e-11:
            break
    return canonical_pose(mean)


def canonical_pose(shape: Array) -> Array:
    """Rotate one preshape to an orientation that depends on its shape alone."""
    if is_planar(shape):
        posed: Array = shape * np.exp(-1j * np.angle(shape[np.abs(shape).round(9).argmax()]))
        return posed
    return from_rows(principal_frames(as_rows(shape)) @ as_rows(shape))


def rotate_onto(shapes: Array, targets: Array) -> Array:
    """Rotate each preshape to lie closest to its own target."""
    products = as_rows(targets) @ as_rows(shapes).conj().swapaxes(-1, -2)
    rotations = np.exp(1j * np.angle(products)) if is_planar(shapes) else best_rotations(products)
    return from_rows(rotations @ as_rows(shapes))


def align(shapes: Array, target: Array) -> Array:
    """Rotate shapes to lie closest to one target shape."""
    if not is_planar(shapes):
        return rotate_onto(shapes, target)
    aligned: Array = shapes * np.exp(-1j * np.angle(shapes @ target.conj()))[..., None]
    return aligned


def aligned_coordinates(shapes: Array, target: Array) -> Array:
    """Return the real coordinates x1, y1, (z1,) x2… of n preshapes after alignment to `target`."""
    return as_points(align(shapes, target)).reshape(len(shapes), -1)


def first_points(shapes: Array, count: int) -> Array:
    """Return the preshapes of the first `count` points, such as the landmarks without the semilandmarks."""
    return shapes if layout_of(shapes)[0] == count else preshapes(as_points(shapes)[..., :count, :])


def superimpose(points: Array, target: Array | None, carried: Array | None = None) -> Array:
    """Fit (k, 2 or 3) points, some perhaps missing, to the preshape `target`, or else to their principal axes.

    If `carried` points are given, return those instead, moved in the same way.
    """
    carried, present = points if carried is None else carried, np.isfinite(points).all(axis=1)
    if not present.any():
        return carried
    centred, known = (each - points[present].mean(axis=0) for each in (carried, points[present]))
    size = np.linalg.norm(known) or 1
    if target is None or layout_of(target) != points.shape or present.sum() < points.shape[1]:
        alone: Array = centred @ principal_frames(known.T).T / size
        return alone
    goal = as_points(target)[present]
    scale = np.linalg.norm(goal - goal.mean(axis=0)) / size
    posed: Array = scale * centred @ best_rotations(goal.T @ known).T + goal.mean(axis=0)
    return posed
