"""Permutation tests, and the line of an ANOVA table that one gives."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.blocks import Cell, Share
from morphosort.engine.kinds.landmarks.geometry.neighbours import row_blocks

ALPHA = 0.05
_MOST_KEPT = 10_000
"""Of the statistic's values under permutation, for the plot of its null distribution."""
ANOVA_TITLE = "Procrustes ANOVA"
EFFECT_COLUMNS = (
    "Effect",
    "df",
    "SS",
    "R²",
    "F",
    "Z",
    "p",
    "Tested",
    "Specimens",
    "Individuals",
    "Residual df",
    "Residual SS",
)


class Stratum(StrEnum):
    """The variation that a term is judged against."""

    SPECIMENS = "among specimens"
    BETWEEN = "among individuals"
    WITHIN = "within individuals"


class Significance(NamedTuple):
    p: float
    least_p: float
    """What `p` would be if no permutation had beaten the real arrangement, though some repeat it."""
    shuffled: Array
    """The statistic in some of the permutations."""
    observed: float | None = None
    z: float | None = None
    """The effect size: by how many standard deviations the log of the statistic exceeds its mean under permutation."""


UNTESTABLE = Significance(1, 1, np.zeros(0))


@dataclass(frozen=True, eq=False)
class Effect:
    """One term of a linear model, with the fields of its `Significance`.

    The sums of squares run over every coordinate of every specimen.
    """

    name: str
    specimens: int
    individuals: int
    degrees: int
    residual_degrees: int
    explained: float
    residual: float
    p: float
    least_p: float
    shuffled: Array
    observed: float | None = None
    z: float | None = None
    stratum: Stratum = Stratum.SPECIMENS
    total: float = 0
    """The sum of squares that `share` is of, if not that of this term and the residual."""

    @property
    def share(self) -> float:
        return self.explained / (self.total or max(self.explained + self.residual, 1e-300))

    @property
    def f(self) -> float | None:
        if self.stratum != Stratum.SPECIMENS:
            return self.observed
        if min(self.degrees, self.residual_degrees) < 1 or self.residual <= 0:
            return None
        return (self.explained / self.degrees) / (self.residual / self.residual_degrees)

    @property
    def row(self) -> tuple[Cell, ...]:
        test = self.f, self.z, self.p, self.stratum.value
        counts = self.specimens, self.individuals, self.residual_degrees
        return self.name, self.degrees, self.explained, Share(self.share), *test, *counts, self.residual

    @property
    def p_text(self) -> str:
        return f"p = {self.p:.2g}"

    @property
    def share_text(self) -> str:
        return "under 0.1%" if self.share < 0.001 else f"{self.share:.{1 if self.share < 0.1 else 0}%}"


@dataclass(frozen=True)
class PermutationTest:
    """Judges a statistic whose large values are extreme. `width` is how many numbers one evaluation of it needs."""

    count: int = 999
    seed: int = 0

    def reorder(self, statistic: Callable[[Array], Array], strata: Array, width: int) -> Significance:
        """Test a statistic that takes rows which each reorder the units within their numbered `strata`."""
        rng, places = np.random.default_rng(self.seed), np.argsort(strata, kind="stable")

        def draw(count: int) -> Array:
            orders = np.empty((count, len(strata)), int)
            orders[:, places] = np.argsort(strata + rng.random(orders.shape), axis=1)
            return orders

        return self._run(statistic, np.arange(len(strata)), draw, width)

    def flip(self, statistic: Callable[[Array], Array], units: int, width: int) -> Significance:
        """Test a statistic that takes rows which each give the units a sign."""
        rng = np.random.default_rng(self.seed)
        return self._run(statistic, np.ones(units), lambda count: rng.choice((-1.0, 1.0), (count, units)), width)

    def _run(
        self, statistic: Callable[[Array], Array], real: Array, draw: Callable[[int], Array], width: int
    ) -> Significance:
        """Compare the statistic of the `real` arrangement with those of random ones, which `draw` makes in blocks."""
        observed, blocks = float(statistic(real[None])[0]), row_blocks(self.count, 4 * len(real) + width)
        found = np.concatenate([statistic(draw(len(range(self.count)[block]))) for block in blocks])
        rounding = 1e-7 * observed + 1e-12
        as_large, equal = int((found >= observed - rounding).sum()), int((np.abs(found - observed) <= rounding).sum())
        logs = np.log(np.append(observed, found).clip(1e-12))
        z = float((logs[0] - logs.mean()) / logs.std()) if logs.std() > 1e-6 else None
        return Significance(
            (1 + as_large) / (1 + self.count), (1 + equal) / (1 + self.count), found[:_MOST_KEPT], observed, z
        )


def holm(p: Array) -> Array:
    """Adjust p-values for multiple testing by Holm's step-down method."""
    order, adjusted = np.argsort(p), np.empty(len(p))
    adjusted[order] = np.minimum(np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1)), 1)
    return adjusted
