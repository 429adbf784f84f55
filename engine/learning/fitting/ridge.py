"""Kernel ridge regression on class indicators, with every group's held-out scores in closed form."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from morphosort.engine.core.arrays import Array, Arrays
from morphosort.engine.core.progress import SILENT, Progress
from morphosort.engine.core.settings import Settings
from morphosort.engine.features import disk_cache
from morphosort.engine.features.sample import Describer, Sample
from morphosort.engine.features.vectors import evenly_spaced, squared_euclidean, typical_distance
from morphosort.engine.learning.method import Kernel
from morphosort.engine.project.store import key_of

BASIS = 1000
"""With more specimens than this, the kernel is approximated through this many of them (Nyström)."""
_WORTH_KEEPING = 500
_ROWS = 2048
_HELD_ROWS = 64
"""Few enough that their coordinates at every ridge stay in the processor's cache."""


@dataclass(frozen=True, eq=False)
class KernelFeatures:
    """Coordinates whose inner products are the kernel. No label goes into them, so all folds share them."""

    arrays: Arrays
    """What `Kernel.matrix` needs."""
    axes: Array
    """From matrix to coordinates."""
    coordinates: Array


def kernel_features(sample: Sample, describer: Describer, kernel: Kernel, settings: Settings) -> KernelFeatures:
    """Return the kernel's feature map for the whole sample, by eigendecomposition. It is cached."""

    def make() -> KernelFeatures:
        some = sample.subset(evenly_spaced(len(sample), BASIS)).described(describer, settings)
        arrays = kernel.embedding.fit(some, settings)
        basis = kernel.embedding.apply(arrays, some, settings).astype(np.float32)
        arrays |= {"basis": basis, "unit": np.array(typical_distance(basis.astype(float), squared_euclidean))}
        values, vectors = _leading(kernel.matrix(arrays, some, settings), kernel.rank)
        axes = vectors / np.sqrt(values)
        if len(sample) <= BASIS:
            return KernelFeatures(arrays, axes, vectors * np.sqrt(values))
        coordinates = np.empty((len(sample), len(values)), np.float32)
        for number, batch in enumerate(sample.batches(_ROWS)):
            x = batch.described(describer, settings)
            coordinates[number * _ROWS : (number + 1) * _ROWS] = kernel.matrix(arrays, x, settings) @ axes
        return KernelFeatures(arrays, axes, coordinates)

    return sample.store.cache.get(("space", describer, kernel, *sorted(settings.items()), sample.fingerprint), make)


def _leading(matrix: Array, rank: int) -> tuple[Array, Array]:
    """Return the largest eigenvalues, in rising order, and their vectors. Those of a large matrix are kept on disk."""

    def make() -> Array:
        values, vectors = np.linalg.eigh(matrix)
        return np.vstack([values, vectors])[:, -min(rank, (values > 1e-10 * values[-1]).sum()) :].copy()

    found = make() if len(matrix) < _WORTH_KEEPING else disk_cache.remembered(f"{rank} of {key_of(matrix)}", make)
    disk_cache.write_waiting()
    return found[0], found[1:]


def class_weights(y: Array) -> Array:
    """Return a weight for each specimen, so that the classes count alike and the mean weight is 1."""
    counts = np.bincount(y)
    weights: Array = len(y) / np.count_nonzero(counts) / counts[y]
    return weights


def indicators(y: Array) -> Array:
    """Return centred one-hot targets, as specimens × classes."""
    centred: Array = np.eye(y.max() + 1)[y] - 1 / (y.max() + 1)
    return centred


def leave_group_out_ridge(
    coordinates: Array, rows: Array, y: Array, groups: Array, ridges: Sequence[float], progress: Progress = SILENT
) -> tuple[Array, Array]:
    """Fit class-weighted ridge regressions to `coordinates[rows]`, whose classes and groups have shape (n,).

    Returns the coefficients, as ridges × features × classes, and the scores of each specimen with its group left out,
    as ridges × n × classes. With hat matrix H, a group's residuals r become (I − H_gg)⁻¹ r when it is left out.
    """
    roots = np.sqrt(class_weights(y))[:, None]
    targets, weighted = indicators(y) * roots, coordinates[rows]
    # Single precision does for the products of columns, which differ widely in size, but not for those of rows.
    is_short = len(y) < weighted.shape[1]
    weighted = weighted * (roots if is_short else roots.astype(weighted.dtype))
    if is_short:
        values, vectors = np.linalg.eigh(weighted @ weighted.T)
        kept = values > 1e-12 * values[-1]
        values, vectors = values[kept], vectors[:, kept]
        along = vectors * np.sqrt(values)
    else:
        values, axes = np.linalg.eigh(weighted.T @ weighted)
        along = weighted @ axes
    shrinkage = 1 / (np.maximum(values, 0) + np.array(ridges, values.dtype)[:, None])
    turned = shrinkage[..., None] * (along.T @ targets.astype(along.dtype))
    residuals = targets - np.tensordot(along, turned, (1, 1)).swapaxes(0, 1)
    factors = np.sqrt(shrinkage)[:, None, None]
    for members in progress.over(list(_equal_groups(groups))):
        residuals[:, members] = _left_out(along[members] * factors, residuals[:, members])
    coefficients = weighted.T @ (vectors / np.sqrt(values) @ turned) if is_short else axes @ turned
    return coefficients, (targets - residuals) / roots


def _equal_groups(groups: Array) -> Iterator[Array]:
    """Yield positions, as groups × members, in batches of groups of one size."""
    order, sizes = np.argsort(groups, kind="stable"), np.unique(groups, return_counts=True)[1]
    starts = np.cumsum(sizes) - sizes
    for size in np.unique(sizes).tolist():
        members, step = order[starts[sizes == size, None] + np.arange(size)], max(1, _HELD_ROWS // size)
        yield from np.split(members, range(step, len(members), step))


def _left_out(z: Array, residuals: Array) -> Array:
    """Return (I − zzᵀ)⁻¹ residuals for each group, by the Woodbury identity where that is smaller."""
    members, width = z.shape[-2:]
    if members <= width:
        return np.linalg.solve((1 + 1e-12) * np.eye(members) - z @ z.mT, residuals)
    grown: Array = residuals + z @ np.linalg.solve((1 + 1e-12) * np.eye(width) - z.mT @ z, z.mT @ residuals)
    return grown
