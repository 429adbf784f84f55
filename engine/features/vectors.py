"""Scaling and distances for descriptors that are plain vectors."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from morphosort.engine.core.arrays import Array, Arrays
from morphosort.engine.core.settings import Setting, Settings

SquaredDistances: TypeAlias = Callable[[Array, Array], Array]

KERNEL_CAPACITY = 4000


@dataclass(frozen=True)
class Embedding:
    """A transform of descriptors that is fitted without labels, like a transformer of scikit-learn."""

    fit: Callable[[Array, Settings], Arrays]
    apply: Callable[[Arrays, Array, Settings], Array]
    settings: tuple[Setting, ...] = ()


def squared_euclidean(first: Array, second: Array) -> Array:
    """Return the (n, m) squared distances between (n, features) and (m, features) rows."""
    squared: Array = first @ second.T
    squared *= -2
    squared += np.einsum("ij,ij->i", first, first)[:, None]
    squared += np.einsum("ij,ij->i", second, second)
    return np.maximum(squared, 0, out=squared)


def evenly_spaced(count: int, most: int) -> Array:
    """Return at most `most` positions, spread evenly over `count`."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)


def typical_distance(x: Array, squared_distances: SquaredDistances) -> float:
    """Return the median squared distance between rows, which scales a kernel to the data (the median heuristic)."""
    some = x[evenly_spaced(len(x), 300)]
    squared = squared_distances(some, some)[np.triu_indices(len(some), 1)]
    squared = squared[squared > 1e-12 * squared.max(initial=0)]
    return float(np.median(squared)) if squared.size else 1.0


def _fit_scaling(x: Array, settings: Settings) -> Arrays:
    x = x.astype(float)
    mean, spread = x.mean(axis=0), x.std(axis=0)
    # What varies by no more than float32's rounding is constant. Scaled up, it would differ from computer to computer.
    return {"mean": mean, "spread": np.where(spread > 1e-9 + 1e-6 * np.abs(mean), spread, 1)}


def _scaled(arrays: Arrays, x: Array, settings: Settings) -> Array:
    scaled: Array = (x - arrays["mean"]) / arrays["spread"]
    return scaled


STANDARDISED = Embedding(_fit_scaling, _scaled)
UNCHANGED = Embedding(lambda x, settings: {}, lambda arrays, x, settings: x)


def standardised_blocks(*sizes: int) -> Embedding:
    """Standardise, then give each run of features the same total weight, however long it is."""

    def fit(x: Array, settings: Settings) -> Arrays:
        arrays = _fit_scaling(x, settings)
        return arrays | {"spread": arrays["spread"] * np.sqrt(np.repeat(sizes, sizes))}

    return Embedding(fit, _scaled)


def _fit_whitening(x: Array, settings: Settings) -> Arrays:
    variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(x.T, bias=True)))
    floor = max(1e-4 * variances[-1], 1e-300)
    return {"centre": x.mean(axis=0), "axes": axes / (np.maximum(variances, 0) + floor) ** 0.2}


PARTLY_WHITENED = Embedding(_fit_whitening, lambda arrays, x, settings: (x - arrays["centre"]) @ arrays["axes"])
"""Part of the way to equal variance on every principal axis, so that small differences count for more."""


def chained(first: Embedding, second: Embedding) -> Embedding:
    """Return the embedding that applies one and then the other. Their arrays must have different names."""

    def fit(x: Array, settings: Settings) -> Arrays:
        arrays = first.fit(x, settings)
        return arrays | second.fit(first.apply(arrays, x, settings), settings)

    return Embedding(
        fit,
        lambda arrays, x, settings: second.apply(arrays, first.apply(arrays, x, settings), settings),
        (*first.settings, *second.settings),
    )
