"""The rotation that lays one 3D shape closest to another. It never reflects, since a mirror image is another shape."""

import numpy as np

from morphosort.engine.core.arrays import Array

_MOST_STEPS = 60


def best_rotations(products: Array) -> Array:
    """Return the R that lays R B closest to A, given (..., d, d) products A Bᵀ of centred shapes (Kabsch 1976)."""
    left, _, right = np.linalg.svd(products)
    left[..., -1] *= np.sign(np.linalg.det(left @ right))[..., None]
    rotations: Array = left @ right
    return rotations


def best_traces(products: Array) -> Array:
    """Return the inner product of A and R B at the best R, given (3, 3, ...) products of shapes no larger than 1.

    It is σ₁ + σ₂ ± σ₃, the largest root of a quartic (Theobald 2005). Newton's method finds that for whole arrays at
    once, many times faster than a decomposition of each matrix.
    """
    cofactors = np.array(
        [
            products[row - 2, column - 2] * products[row - 1, column - 1]
            - products[row - 2, column - 1] * products[row - 1, column - 2]
            for row, column in np.ndindex(3, 3)
        ]
    )
    # The quartic is (x² − squares)² − determinants x − minors. Its roots lie below the first guess.
    squares, minors = (products**2).sum(axis=(0, 1)), 4 * (cofactors**2).sum(axis=0)
    determinants = 8 * (products[0] * cofactors[:3]).sum(axis=0)
    root: Array = np.minimum(np.sqrt(3 * squares), 1)
    gentlest = 1e-7 * root**3 + 1e-300  # The slope vanishes at a double root, as when the points lie on a line.
    for _ in range(_MOST_STEPS):
        excess = root**2 - squares
        value, slope = excess**2 - determinants * root - minors, 4 * root * excess - determinants
        step = np.maximum(value, 0) / np.maximum(slope, gentlest)
        root = root - step
        if step.max(initial=0) < 1e-10:
            break
    return root


def principal_frames(rows: Array) -> Array:
    """Return the rotations that lay centred (..., 3, k) shapes longest along x and shortest along z."""
    frames: Array = np.linalg.eigh(rows @ rows.swapaxes(-1, -2))[1].swapaxes(-1, -2)[..., ::-1, :].copy()
    # An axis has no direction of its own, so each points to the first landmark that lies well out along it.
    along = frames @ rows
    first = (np.abs(along) >= 0.7 * np.abs(along).max(axis=-1, keepdims=True)).argmax(axis=-1)[..., None]
    frames *= np.where(np.take_along_axis(along, first, axis=-1) < 0, -1, 1)
    frames[..., -1, :] *= np.sign(np.linalg.det(frames))[..., None]
    return frames
