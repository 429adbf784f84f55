"""Kernel ridge regression on class indicators, with every group's held-out scores in closed form."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from morphosort.engine.core.arrays import Array, Arrays
from morphosort.engine.core.progress import SILENT, Progress
from morphosort.engine.core.settings import Settings
from morphosort.engine.features.sample import Describer, Sample
from morphosort.engine.features.vectors import evenly_spaced, squared_euclidean, typical_distance
from morphosort.engine.learning.method import Kernel

BASIS = 1000
"""With more specimens than this, the kernel is approximated through this many of them (Nyström)."""
_APPROXIMATE_RANK = 640
_ROWS = 2048


@dataclass(frozen=True, eq=False)
class Space:
    """Coordinates whose inner products are the kernel. No label goes into them, so all folds share them."""

    arrays: Arrays
    """What `Kernel.likeness` needs."""
    axes: Array
    """From likeness to coordinates."""
    coordinates: Array


def space_of(sample: Sample, describer: Describer, kernel: Kernel, settings: Settings) -> Space:
    def make() -> Space:
        some = sample.subset(evenly_spaced(len(sample), BASIS)).described(describer, settings)
        arrays = kernel.embedding.fit(some, settings)
        basis = kernel.embedding.apply(arrays, some, settings).astype(np.float32)
        arrays |= {"basis": basis, "unit": np.array(typical_distance(basis.astype(float), squared_euclidean))}
        values, vectors = np.linalg.eigh(kernel.likeness(arrays, some, settings))
        is_exact = len(sample) <= BASIS
        rank = min(
            kernel.rank if is_exact else min(kernel.rank, _APPROXIMATE_RANK), (values > 1e-10 * values[-1]).sum()
        )
        values, vectors = values[-rank:], vectors[:, -rank:]
        axes = vectors / np.sqrt(values)
        if is_exact:
            return Space(arrays, axes, vectors * np.sqrt(values))
        coordinates = np.empty((len(sample), rank), np.float32)
        for start in range(0, len(sample), _ROWS):
            x = sample.subset(range(start, min(start + _ROWS, len(sample)))).described(describer, settings)
            coordinates[start : start + _ROWS] = kernel.likeness(arrays, x, settings) @ axes
        return Space(arrays, axes, coordinates)

    return sample.store.cache.get(("space", describer, kernel, *sorted(settings.items()), sample.fingerprint), make)


def class_weights(y: Array) -> Array:
    """For each specimen, so that the classes count alike and the mean weight is 1."""
    counts = np.bincount(y)
    weights: Array = len(y) / np.count_nonzero(counts) / counts[y]
    return weights


def indicators(y: Array) -> Array:
    """Specimens × classes, centred."""
    centred: Array = np.eye(y.max() + 1)[y] - 1 / (y.max() + 1)
    return centred


def regress(
    coordinates: Array, rows: Array, y: Array, groups: Array, ridges: Sequence[float], progress: Progress = SILENT
) -> tuple[Array, Array]:
    """For each ridge: the coefficients (coordinates × classes), and each specimen's scores with its group left out.

    With hat matrix H, a group's residuals r become (I − H_gg)⁻¹ r when it is left out, so one decomposition gives all.
    """
    roots = np.sqrt(class_weights(y))[:, None]
    targets = indicators(y) * roots

    def weighted(positions: Array) -> Array:
        block: Array = coordinates[rows[positions]] * roots[positions]
        return block

    blocks = np.split(np.arange(len(y)), range(_ROWS, len(y), _ROWS))
    if len(y) < coordinates.shape[1]:
        whole = weighted(np.arange(len(y)))
        values, vectors = np.linalg.eigh(whole @ whole.T)
        kept = values > 1e-12 * values[-1]
        values, axes = values[kept], whole.T @ (vectors[:, kept] / np.sqrt(values[kept]))
    else:
        values, axes = np.linalg.eigh(sum(block.T @ block for block in map(weighted, blocks)))
    shrinkage = 1 / (np.maximum(values, 0) + np.array(ridges)[:, None])
    turned = shrinkage[..., None] * (axes.T @ sum(weighted(block).T @ targets[block] for block in blocks))
    held_out = np.empty((len(ridges), *targets.shape))
    for members in progress.over(list(_equal_groups(groups))):
        along = (weighted(members.ravel()) @ axes).reshape(*members.shape, -1)
        for number, (factors, coefficients) in enumerate(zip(shrinkage, turned, strict=True)):
            residuals = targets[members] - np.tensordot(along, coefficients, 1)
            held_out[number, members] = targets[members] - _left_out(along * np.sqrt(factors), residuals)
    return axes @ turned, held_out / roots


def _equal_groups(groups: Array) -> Iterator[Array]:
    """Positions, as groups × members, in batches of groups of one size."""
    order, sizes = np.argsort(groups, kind="stable"), np.unique(groups, return_counts=True)[1]
    starts = np.cumsum(sizes) - sizes
    for size in np.unique(sizes).tolist():
        members, step = order[starts[sizes == size, None] + np.arange(size)], max(1, _ROWS // size)
        yield from np.split(members, range(step, len(members), step))


def _left_out(z: Array, residuals: Array) -> Array:
    """(I − zzᵀ)⁻¹ residuals for each group, by way of the smaller of z's two sides."""
    members, width = z.shape[1:]
    if members <= width:
        return np.linalg.solve((1 + 1e-12) * np.eye(members) - z @ z.mT, residuals)
    grown: Array = residuals + z @ np.linalg.solve((1 + 1e-12) * np.eye(width) - z.mT @ z, z.mT @ residuals)
    return grown
