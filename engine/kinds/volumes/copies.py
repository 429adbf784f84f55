"""Duplicate detection for volumes, invariant to rotation, mirroring, translation, padding and rescaled values."""

import itertools
import math
from functools import lru_cache

import numpy as np
from scipy import ndimage

from morphosort.engine.core.arrays import Array, slab_slices
from morphosort.engine.core.progress import SILENT, Progress
from morphosort.engine.features import copies as matching
from morphosort.engine.kinds.volumes.resampling import block_means

TURNED_CORRELATION = 0.98
"""The least correlation of the rings of two copies. The next is that of their odd harmonics alone."""
_ODD_HARMONIC_CORRELATION = 0.9
_SMALLEST_RADIUS = 3.5
"""Of gyration, in voxels. Turning a smaller specimen changes it as much as specimens differ."""
_RIM = 3
_HEIGHTS, _RADII, _ANGLES = np.linspace(-2, 2, 9), np.linspace(0.4, 2, 5), 32
"""The rings lie on cylinders round a principal axis. Heights and radii are in standard deviations of the mass."""
_RINGS = (2, len(_HEIGHTS) * len(_RADII), _ANGLES)
_HEIGHT, _RADIUS, _ANGLE = np.meshgrid(_HEIGHTS, _RADII, 2 * np.pi * np.arange(_ANGLES) / _ANGLES, indexing="ij")
_CYLINDER = np.array([_HEIGHT, _RADIUS * np.cos(_ANGLE), _RADIUS * np.sin(_ANGLE)]).reshape(3, -1)
_POSE = 12
"""A signature holds a fingerprint, this many numbers for the pose, and then the rings."""


def signature(volume: Array) -> Array:
    """Return a 1D signature: a hash of the voxels, the pose, and samples on rings round two principal axes."""
    content, corner = _trimmed(volume)
    pose, rings = _rings(content, corner)
    return np.concatenate([_fingerprint(content), pose, rings], axis=None, dtype=np.float32)


def _trimmed(volume: Array) -> tuple[Array, Array]:
    """Return the volume without its padding and empty margin, and the index at which that part starts."""
    corner = np.zeros(3, int)
    # First trim the padding, whose value is the median of the eight corners, and then the lowest value.
    for padding in (True, False):
        empty = np.sort(volume[np.ix_(*[[0, -1]] * 3)], axis=None)[3] if padding else volume.min()
        plane, layers = np.zeros(volume.shape[1:], bool), np.zeros(len(volume), bool)
        for part in slab_slices(volume):  # A scan may be larger than the memory.
            filled = volume[part] != empty
            plane |= filled.any(axis=0)
            layers[part] = filled.any(axis=(1, 2))
        if plane.any():
            used = [np.flatnonzero(each) for each in (layers, plane.any(axis=1), plane.any(axis=0))]
            volume = volume[tuple(slice(each[0], each[-1] + 1) for each in used)]
            corner += [each[0] for each in used]
    return volume, corner


def _fingerprint(content: Array) -> Array:
    """Return a hash that the 48 axis permutations and flips leave alone, as two float32 to keep its digits."""
    low, high = float(content.min()), float(content.max())
    z, y, x = map(_random_weights, content.shape)
    sums = np.zeros((6, 6, 6))
    for part in slab_slices(content):
        shares = (content[part].astype(float) - low) / (high - low) if high > low else np.ones(content[part].shape)
        sums += np.tensordot(z[part], y.T @ (shares @ x), (0, 0))
    ways = [sums[a::3, b::3, c::3] for a, b, c in itertools.permutations(range(3))]
    largest = np.abs(ways).max()
    return np.array([np.float32(largest), largest - float(np.float32(largest))])


@lru_cache(maxsize=256)
def _random_weights(side: int) -> Array:
    """Return (side, 6) fixed random weights: three columns, and the same three reversed."""
    weights = np.random.default_rng(0).normal(size=(side, 3))
    return np.hstack([weights, weights[::-1]])


def _blurred(volume: Array, sigma: float) -> Array:
    """Return a Gaussian blur, padded by `_RIM` so that no mass is lost."""
    for side in volume.shape:
        gaussian = np.exp(-0.5 * (np.subtract.outer(np.arange(-_RIM, side + _RIM), np.arange(side)) / sigma) ** 2)
        volume = np.tensordot(volume, gaussian.astype(np.float32), (0, 1))
    return volume


def _moments(volume: Array) -> tuple[Array, Array]:
    """Return the centroid (3,) and covariance (3, 3) of the bright part, in voxels."""
    mass = np.maximum(volume - 0.3 * volume.max(), 0)
    # sums[a, b, c] is the raw moment Σ mass zᵃ yᵇ xᶜ.
    z, y, x = (np.vander(np.arange(side, dtype=float), 3, increasing=True) for side in mass.shape)
    sums = np.tensordot(z, y.T @ (mass @ x), (0, 0))
    powers = np.eye(3, dtype=int)
    centre = sums[*powers] / sums[0, 0, 0]
    return centre, sums[*(powers[:, None] + powers[:, :, None])] / sums[0, 0, 0] - np.outer(centre, centre)


def _rings(content: Array, corner: Array) -> tuple[Array, Array]:
    """Return the pose (centroid and covariance), and the values on cylinders round the shortest and longest axes."""
    floor, coarsest = float(content.min()), math.ceil(max(content.shape) / 128)
    small = block_means(content, [coarsest] * 3, floor)
    if not small.any():
        return np.zeros(_POSE), np.zeros(_RINGS)
    # Blurring hides how the voxels fell, which a turn changes. It follows the specimen's size, not the grid's.
    sigma = max(0.8, float(np.sqrt(np.abs(np.trace(_moments(small)[1])))) / 20)
    factor = int(max(1, sigma))
    small = _blurred(block_means(small, [factor] * 3), sigma / factor)
    factor *= coarsest
    centre, spread = _moments(small)
    variances, axes = np.linalg.eigh(spread + 1e-3 * np.eye(3))
    # The other two axes may be much alike, so the turn round each cylinder is left to be searched.
    rings = []
    for order in ([0, 1, 2], [2, 0, 1]):
        along, *across = variances[order]
        frame = axes[:, order] * np.sqrt([along, sum(across) / 2, sum(across) / 2])
        rings.append(ndimage.map_coordinates(small, frame @ _CYLINDER + centre[:, None], order=1))
    place = (centre - _RIM + 0.5) * factor + corner
    return np.append(place, spread * factor**2), np.array(rings) / small.max()


def copy_pairs(signatures: Array, progress: Progress = SILENT) -> list[tuple[int, int]]:
    """Return a pair of rows of `signatures` for each volume that repeats an earlier one."""
    poses, rings = signatures[:, 2 : 2 + _POSE], signatures[:, 2 + _POSE :].reshape(-1, *_RINGS)
    harmonics = matching.harmonics(rings)
    flipped = np.arange(_RINGS[1]).reshape(len(_HEIGHTS), -1)[::-1].ravel()
    spreads = np.sqrt(np.abs(np.linalg.eigvalsh(poses[:, 3:].reshape(-1, 3, 3))))
    radii, orders = np.linalg.norm(spreads, axis=1), np.arange(harmonics.shape[-1])

    def correlation(rows: Array, others: Array, kept: Array) -> Array:
        """Return each pair's best correlation over both cylinders, all turns and both ends, by the `kept` harmonics."""
        ones, partners = (matching.unit(harmonics[each] * kept, (-2, -1)) for each in (rows, others))
        fits = [matching.turned_correlation(ones, each) for each in (partners, partners[:, :, flipped])]
        best: Array = np.max(fits, axis=(0, 2))
        return best

    def misfit(rows: Array, others: Array) -> Array:
        """Return how unlike each pair is in its principal lengths and its rings. Under 1 is a copy."""
        gaps = np.abs(spreads[rows] - spreads[others]).max(axis=1) / np.maximum(0.08, radii[rows] / 200)
        candidates = (
            (gaps < matching.SLACK) & (radii[rows] > _SMALLEST_RADIUS) & ~_have_same_pose(poses[rows], poses[others])
        )
        rows, others, misfits = rows[candidates], others[candidates], np.full(len(rows), np.inf)
        whole = (1 - correlation(rows, others, orders > 0)) / (1 - TURNED_CORRELATION)
        # Any two ovals of one size agree. The odd harmonics hold what is a specimen's own.
        asymmetric = (1 - correlation(rows, others, (orders > 1) & (orders % 2 == 1))) / (1 - _ODD_HARMONIC_CORRELATION)
        misfits[candidates] = np.maximum(whole + gaps[candidates] ** 2, asymmetric)
        return misfits

    # Only pairs with near keys are compared. The low harmonics' amplitudes ignore any turn or flip.
    strengths = np.abs(harmonics[..., 1:7]) * orders[1:7]
    keys = (strengths + strengths[:, :, flipped])[:, :, : 5 * len(_RADII)].reshape(len(harmonics), 1, -1)
    first = _first_equal(signatures[:, :2].sum(axis=1, dtype=float))
    return matching.as_pairs(matching.first_copies(first, matching.by_keys(keys), misfit, progress))


def _have_same_pose(poses: Array, others: Array) -> Array:
    """Return which pairs lie alike. If they differ all the same, as a sequence's frames do, they are no copies."""
    gaps = np.abs(poses - others)
    size = poses[:, 3::4].sum(axis=1)
    alike: Array = (gaps[:, :3].max(axis=1) < 0.05 * np.sqrt(size)) & (gaps[:, 3:].max(axis=1) < 0.015 * size)
    return alike


def _first_equal(fingerprints: Array) -> Array:
    """Return, for each fingerprint, the position of the first that equals it."""
    order = np.argsort(fingerprints)
    sets = np.empty(len(order), int)
    sets[order] = np.cumsum(np.diff(fingerprints[order], prepend=0) > 1e-12 * fingerprints[order])
    _, heads, numbers = np.unique(sets, return_index=True, return_inverse=True)
    first: Array = heads[numbers]
    return first
