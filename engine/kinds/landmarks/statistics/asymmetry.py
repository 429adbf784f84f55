"""The Procrustes ANOVA of individuals, sides and repeated digitising (Klingenberg and McIntyre 1998)."""

from dataclasses import dataclass

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.kinds.landmarks.statistics.linear import group_means
from morphosort.engine.kinds.landmarks.statistics.permutation import PermutationTest, Significance


@dataclass(frozen=True)
class Source:
    """One line of the ANOVA table: degrees of freedom, sum of squares, and the test's F, p and effect size."""

    degrees: int
    squares: float
    f: float | None = None
    p: float | None = None
    z: float | None = None

    @classmethod
    def tested(cls, degrees: int, squares: float, test: Significance | None) -> "Source":
        return cls(degrees, float(squares), *((test.observed, test.p, test.z) if test else ()))

    @property
    def mean_square(self) -> float:
        return self.squares / max(self.degrees, 1)


@dataclass(frozen=True, eq=False)
class Partition:
    """The variation by its source. What the design cannot tell is None."""

    individuals: Source
    error: Source | None
    replicates: float
    """The harmonic mean of the number of digitisings of each side or structure."""
    directional: Source | None = None
    fluctuating: Source | None = None
    symmetric_error: Source | None = None
    """In a symmetric structure. `error` is then that of the asymmetric part."""
    asymmetries: Array | None = None
    """(individuals, p): half of the first side less the second."""


def _sum_of_squares(x: Array) -> Array:
    """Return the sum of squares of (..., n, p) `x` about its mean row."""
    squares: Array = ((x - x.mean(axis=-2, keepdims=True)) ** 2).sum(axis=(-2, -1))
    return squares


def _cells(x: Array, cells: Array) -> tuple[Array, Source | None, float]:
    """Return the cells' means, the error within them, and the harmonic mean of their sizes."""
    means = group_means(x, cells)
    error = Source(len(x) - len(means), float(((x - means[cells]) ** 2).sum()))
    return means, error if error.degrees else None, float(1 / np.mean(1 / np.bincount(cells)))


def _against_error(x: Array, cells: Array, sided: bool, test: PermutationTest) -> Significance:
    """Test F for the differences among the cells, or if `sided` among those between cells 2i and 2i + 1."""
    x, counts = x[np.argsort(cells, kind="stable")], np.bincount(cells)
    starts, total, replicates = counts.cumsum() - counts, (x**2).sum(), 1 / np.mean(1 / counts)

    def f(orders: Array) -> Array:
        means = np.add.reduceat(x[orders], starts, axis=1) / counts[:, None]
        error = np.maximum(total - (means**2).sum(axis=2) @ counts, 1e-12 * total + 1e-300) / (len(x) - len(counts))
        compared = (means[:, ::2] - means[:, 1::2]) / np.sqrt(2) if sided else means
        ratios: Array = replicates * _sum_of_squares(compared) / (compared.shape[1] - 1) / error
        return ratios

    # With sides, rows are permuted within each individual; without, among all.
    return test.reorder(f, np.sort(cells) // 2 * sided, x.size)


def _directional(asymmetries: Array, weight: float, test: PermutationTest) -> Source:
    """Test the mean asymmetry against its variation among individuals, by exchanging each one's sides."""
    count, total = len(asymmetries), (asymmetries**2).sum()

    def f(signs: Array) -> Array:
        squares = ((signs @ asymmetries) ** 2).sum(axis=1) / count
        ratios: Array = squares * (count - 1) / np.maximum(total - squares, 1e-12 * total + 1e-300)
        return ratios

    squares = weight * count * (asymmetries.mean(axis=0) ** 2).sum()
    return Source.tested(1, squares, test.flip(f, count, asymmetries.shape[1]))


def repeated_digitising(x: Array, individuals: Array, test: PermutationTest) -> Partition:
    """Partition (n, p) shapes among the individuals, numbered from 0, and the repeats of each."""
    means, error, replicates = _cells(x, individuals)
    significance = _against_error(x, individuals, False, test) if error else None
    return Partition(
        Source.tested(len(means) - 1, replicates * float(_sum_of_squares(means)), significance), error, replicates
    )


def matching_symmetry(x: Array, individuals: Array, sides: Array, test: PermutationTest) -> Partition:
    """Partition (n, p) shapes of paired structures. Sides are 0 and 1, and every individual has both."""
    cells = 2 * individuals + sides
    means, error, replicates = _cells(x, cells)
    first, second, degrees = means[::2], means[1::2], len(means) // 2 - 1

    def individual_f(orders: Array) -> Array:
        ratios: Array = _sum_of_squares(first + second[orders]) / np.maximum(
            _sum_of_squares(first - second[orders]), 1e-24
        )
        return ratios

    among = test.reorder(individual_f, np.zeros(len(first)), 3 * first.size)
    without_sides = x - np.array([first.mean(axis=0), second.mean(axis=0)])[sides]
    interaction = _against_error(without_sides, cells, True, test) if error else None
    return Partition(
        Source.tested(degrees, replicates * float(_sum_of_squares(first + second)) / 2, among),
        error,
        replicates,
        _directional((first - second) / 2, 2 * replicates, test),
        Source.tested(degrees, replicates * float(_sum_of_squares(first - second)) / 2, interaction),
        asymmetries=(first - second) / 2,
    )


def object_symmetry(x: Array, reflected: Array, individuals: Array, test: PermutationTest) -> Partition:
    """Partition (n, p) shapes of symmetric structures, given their relabelled mirror images."""
    symmetric, asymmetric = (repeated_digitising((x + sign * reflected) / 2, individuals, test) for sign in (1, -1))
    asymmetries = group_means((x - reflected) / 2, individuals)
    return Partition(
        symmetric.individuals,
        asymmetric.error,
        symmetric.replicates,
        _directional(asymmetries, symmetric.replicates, test),
        asymmetric.individuals,
        symmetric.error,
        asymmetries,
    )
