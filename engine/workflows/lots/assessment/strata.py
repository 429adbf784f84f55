"""What a random sample shows of a lot, whatever the model is worth.

The lot falls into two strata for each limit: the specimens that the model has cleared, and the suspects. Each is
sampled in the order of the draw, and bounded by its own confidence sequence.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.learning.shares.posterior import UNKNOWN
from morphosort.engine.learning.shares.sampling import confidence_sequence
from morphosort.engine.workflows.lots.assessment.tally import Tally

_MOSTLY_NONE, _ALL_OR_NONE = (0.1, 1.0), (0.4, 0.4)
"""Beta priors for the share that counts against a limit, among the cleared and among the suspects."""
_PLANS, _LEAST_GROWTH = 16, 20


@dataclass(frozen=True, eq=False)
class Stratum:
    """A part of the lot that is sampled on its own."""

    rows: Array
    """Its rows of the tally, in the order of the draw."""
    waiting: Array
    against: Array
    """For each of its rows: whether it is undecided, and whether a person's decision counts against the limit."""
    prior: tuple[float, float]
    withdrawn: int = 0
    """Specimens that were drawn and then excluded. They count as faults, or excluding would be a way to draw again."""

    @cached_property
    def drawn(self) -> int:
        """The size of the random sample, which ends at the first undecided row."""
        return _leading(self.waiting)

    @property
    def faults(self) -> int:
        return int(self.against[: self.drawn].sum()) + self.withdrawn

    @property
    def rate(self) -> float:
        return float(self.against[: self.drawn].mean()) if self.drawn else 0.0

    def undecided(self, size: int) -> Array:
        """Return the rows to look at to bring the sample to `size`."""
        rows: Array = self.rows[:size][self.waiting[:size]]
        return rows

    def towards(self, size: int) -> Array:
        """Return the rows to look at next on the way to `size`. A forecast is rough, so the sample at most doubles."""
        return self.undecided(min(size, 2 * self.drawn + _LEAST_GROWTH))

    def bounds(self, size: int = 0, rate: float = 0.0) -> tuple[int, int]:
        """Return the least and most that count against the limit, decided or not.

        With a larger `size` than the sample has, this forecasts the bounds if a share `rate` of the new ones count.
        """
        size = max(size, self.drawn)
        new = round(rate * self.waiting[:size].sum())
        found, known = int(self.against[:size].sum()) + new, int(self.against.sum()) + new
        left = int(self.waiting[size:].sum())
        if not left:
            return known, known
        # Decisions beyond the sample were not drawn at random. The bounds allow for them to be typical, or not.
        lows, highs = [], []
        for population, seen in ((len(self.rows), known), (size + left, found)):
            lows.append(confidence_sequence(population, size, found, self.prior)[0] - seen)
            extra = self.withdrawn
            highs.append(
                confidence_sequence(population + extra, size + extra, found + extra, self.prior)[1] - extra - seen
            )
        return known + max(0, min(lows)), known + min(left, max(highs))

    def sizes_to_try(self) -> list[int]:
        """Return sample sizes from the present one up to the whole stratum, in geometric steps."""
        more = np.geomspace(1, max(1, len(self.rows) - self.drawn), _PLANS).round().astype(int)
        return sorted({self.drawn, *np.minimum(self.drawn + more, len(self.rows)).tolist()})


@dataclass(frozen=True, eq=False)
class Strata:
    cleared: Stratum
    """Sure answers that do not count against the limit. The spot check is their sample."""
    suspects: Stratum
    unscored: Array
    """The undecided rows without a score. Nothing is inferred about them."""
    unscored_against: int

    def bounds(self) -> tuple[int, int]:
        """Return the least and most specimens of the lot that count against the limit."""
        low, high = np.add(self.cleared.bounds(), self.suspects.bounds()) + self.unscored_against
        return int(low), int(high) + len(self.unscored)

    def plan(self, limit: float, rates: tuple[float, float], *, to_pass: bool) -> tuple[int, int, int]:
        """Return the fewest looks that should show the lot to be within `limit` specimens, or beyond it.

        The sample sizes that they make follow, of the cleared and of the suspects. `rates` are the shares of each
        that are expected to count against the limit.
        """
        strata = self.cleared, self.suspects
        options = [
            [(len(each.undecided(size)), size, *each.bounds(size, rate)) for size in each.sizes_to_try()]
            for each, rate in zip(strata, rates, strict=True)
        ]
        room = limit - self.unscored_against
        settling = (
            (one[0] + other[0], one[1], other[1])
            for one, other in product(*options)
            if one[0] + other[0] and (one[3] + other[3] <= room if to_pass else one[2] + other[2] > room)
        )
        everything = options[0][-1][0] + options[1][-1][0], len(self.cleared.rows), len(self.suspects.rows)
        return min(settling, default=everything)


def strata_of(tally: Tally, against: Array) -> Strata:
    """Divide the lot for a limit. `against` is a mask of the classes that count against it."""
    found, scored = tally.decided(against), tally.best != UNKNOWN
    is_cleared = tally.sure & ~tally.answered(against)
    cleared, suspects = np.flatnonzero(is_cleared), np.flatnonzero(scored & ~is_cleared)
    drawn = _leading(tally.waiting[cleared])
    reach = cleared[drawn] if drawn < len(cleared) else len(tally)
    withdrawn = sum(before <= reach and not against[answer] for before, answer in tally.excluded)
    return Strata(
        Stratum(cleared, tally.waiting[cleared], found[cleared], _MOSTLY_NONE, withdrawn if drawn else 0),
        Stratum(suspects, tally.waiting[suspects], found[suspects], _ALL_OR_NONE),
        np.flatnonzero(~scored & tally.waiting),
        int(found[~scored].sum()),
    )


def sample_estimate(tally: Tally) -> Array:
    """Return each class's estimated count: the model's answers, corrected by the random sample.

    The specimens with one sure answer are a stratum, and so are the doubtful. Where a stratum has a sample, its
    undecided specimens are shared out as the sample is. Elsewhere they keep the model's likeliest class.
    """
    classes = len(tally.classes)
    counts = np.bincount(tally.known[~tally.waiting], minlength=classes).astype(float)
    kinds = np.where(tally.sure, tally.best, classes + (tally.best == UNKNOWN))
    for rows in (np.flatnonzero(kinds == each) for each in np.unique(kinds)):
        waiting = rows[tally.waiting[rows]]
        sample = tally.known[rows[: _leading(tally.waiting[rows])]]
        sample = sample if len(sample) else tally.best[waiting]
        mix = np.bincount(sample, minlength=classes) if UNKNOWN not in sample else np.ones(classes)
        counts += len(waiting) * mix / max(mix.sum(), 1)
    return counts


def _leading(waiting: Array) -> int:
    """Return how many rows come before the first that is undecided."""
    return int(waiting.argmax()) if waiting.any() else len(waiting)
