"""Judging a lot against one limit, by the model's word or by a random sample, and choosing what to look at next.

A limit first becomes a `Criterion`: the most specimens that may count against it. `by_model` or `by_sample` then
bounds how many do. The lot passes if the upper bound is within the limit, and fails if the lower bound is beyond it.
Otherwise they name the rows whose review should settle it soonest.
"""

import math
from dataclasses import dataclass, field

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.learning.shares.posterior import UNKNOWN, Counts, most_informative
from morphosort.engine.project.lot import SPOT_CHECK
from morphosort.engine.project.share_limits import Limit
from morphosort.engine.workflows.lots.assessment.result import Outcome
from morphosort.engine.workflows.lots.assessment.strata import Strata, strata_of
from morphosort.engine.workflows.lots.assessment.tally import Tally

_FIRST_SUSPECTS = 10
"""The size of the first random sample of suspects, from which their rate is forecast."""
_ROUNDING = 1e-6
DENSITY_RATIO = 3
"""An estimated mass settles a limit only if it would with a class so much denser, or lighter, than the rest."""


@dataclass(frozen=True, eq=False)
class Criterion:
    """A limit on classes, in the form "so many specimens of these classes, at most"."""

    limit: Limit
    tally: Tally
    against: Array
    """A mask of the classes that count against the limit."""
    against_pass: Array
    """Those classes, and the new ones that no limit covers, which can hold up a pass, but cannot fail a lot."""
    strata: Strata
    pass_up_to: float
    """How many of the counted specimens may count against the limit for a pass."""
    fail_above: float
    """With more than this many against the limit, the lot fails."""

    @property
    def uncovered(self) -> int:
        """How many specimens a person put in classes that no limit covers."""
        return int(self.tally.decided(self.against_pass & ~self.against).sum())

    @property
    def decided(self) -> int:
        """How many specimens a person put in classes that count against a pass."""
        return int(self.tally.decided(self.against_pass).sum())

    @property
    def is_shown_to_fail(self) -> bool:
        """Whether a person's decisions alone fail the lot, whatever the model is worth."""
        strata = strata_of(self.tally, self.against) if self.uncovered else self.strata
        return strata.bounds()[0] > self.fail_above


def room_in(limit: Limit, size: float, grams: float | None) -> float:
    """Return how much of a sample of this `size` and mass may count against a limit."""
    named = limit.number * (grams or 0) / limit.grams if limit.grams else limit.share * size
    return (named if limit.side == "most" else size - named) + _ROUNDING


def rooms_by_volume(room: float, size: float) -> list[float]:
    """Return the volumes that weigh `room` of a sample's `size`, if they are as dense as can be and as light."""
    return [room * size / (room + ratio * (size - room)) for ratio in (DENSITY_RATIO, 1 / DENSITY_RATIO)]


def criterion_of(
    limit: Limit,
    tally: Tally,
    weights: Array,
    uncovered: Array,
    unseen: int,
    grams: float | None,
    volumes: Array | None,
) -> Criterion:
    """Turn a limit into numbers of specimens.

    Where specimens count unequally, a decided one counts as what it is. The others are taken to count the most that
    they could for a pass, and the least for a fail, so that bounds on their number are bounds on the sum.

    Args:
        limit: A limit on classes.
        tally: The lot.
        weights: What a specimen of each class adds to the limit's sum; 0 for classes that it does not name.
        uncovered: A mask of the new classes that no limit covers.
        unseen: Objects that were not counted, and may be specimens of any class.
        grams: The sample's mass, for a limit on the number in a stated mass.
        volumes: Each row's volume over their mean, for a limit by mass.
    """
    weights = weights if limit.side == "most" else (weights == 0).astype(float)
    against, size = weights > 0, len(tally) + unseen
    against_pass, room = against | uncovered, room_in(limit, size, grams)
    pass_up_to, fail_above = room - unseen, room
    if volumes is not None or (weights[against] != 1).any():
        heaviest, lightest = weights.max(initial=0) or 1, min(weights[against], default=1)
        rooms = [room, room] if volumes is None else rooms_by_volume(room, size)
        own = np.ones(len(tally)) if volumes is None else volumes
        values = own * np.append(np.where(against, weights, heaviest), 0)[tally.known]
        ordered = np.sort(own[tally.waiting])
        decided = values[tally.decided(against_pass)]
        pass_up_to = _count_within(rooms[0] - heaviest * unseen, decided, heaviest * ordered[::-1])
        fail_above = _count_within(rooms[1], values[tally.decided(against)], lightest * ordered)
    return Criterion(limit, tally, against, against_pass, strata_of(tally, against_pass), pass_up_to, fail_above)


def _count_within(room: float, decided: Array, undecided: Array) -> float:
    """Return how many values fit in `room`: all the `decided`, and then the `undecided` in their order."""
    if (left := room - decided.sum()) < 0:
        return len(decided) - 1
    sums = np.cumsum([0, *undecided])
    return len(decided) + float(np.interp(left, sums, np.arange(len(sums)))) + _ROUNDING


@dataclass(frozen=True, eq=False)
class LimitStatus:
    """A limit's outcome and, if that is undecided, the rows to look at for each reason."""

    outcome: Outcome
    outlook: Outcome
    spot_check: Array = field(default_factory=lambda: np.zeros(0, int))
    over: Array = field(default_factory=lambda: np.zeros(0, int))
    """Rows that break the limit as they stand."""
    open: Array = field(default_factory=lambda: np.zeros(0, int))
    """Other rows, whose review narrows the share."""


def by_model(criterion: Criterion, counts: Counts, spot_check: int) -> LimitStatus:
    """Judge by the share that the model's held-out errors imply, once the spot check and any suspects are seen."""
    tally, strata = criterion.tally, criterion.strata
    pass_up_to, fail_above = criterion.pass_up_to, criterion.fail_above
    own = counts.summed(criterion.against)
    estimate, low, high = (float(each[0]) for each in (own.estimate, *own.interval))
    answered, known = tally.waiting & tally.answered(criterion.against), criterion.decided - criterion.uncovered
    if min(low, known + (answered & tally.sure).sum()) > fail_above or criterion.is_shown_to_fail:
        return LimitStatus("fail", "fail")
    expected = max(0.0, estimate - known)
    over = _rows_over_limit(criterion, answered | (tally.waiting & tally.strange), expected)
    unchecked, narrowing = strata.cleared.undecided(spot_check), np.zeros(0, int)
    is_within = min(high + criterion.uncovered, strata.bounds()[1]) <= pass_up_to
    if not is_within:
        to_pass = estimate <= fail_above
        narrowing = most_informative(own, tally.doubt, pass_up_to - criterion.uncovered if to_pass else fail_above)
        # Where the model is weak, a random sample is the shorter way.
        suspects = strata.suspects
        rate = suspects.rate if suspects.drawn >= _FIRST_SUSPECTS else min(1, expected / max(suspects.waiting.sum(), 1))
        looks, *sizes = strata.plan(pass_up_to if to_pass else fail_above, (0, rate), to_pass=to_pass)
        if 0 < looks < len(narrowing):
            unchecked, narrowing = np.union1d(unchecked, strata.cleared.towards(sizes[0])), suspects.towards(sizes[1])
        narrowing = narrowing[: SPOT_CHECK + int((~tally.waiting).sum())]
    if spot_check:  # A defect that was never taught is often among the doubtful, where the spot check does not look.
        narrowing = np.append(narrowing, _suspects_to_check(criterion, expected))
    is_met = is_within and not (len(over) or len(narrowing) or len(unchecked))
    return LimitStatus("pass" if is_met else "undecided", _outlook(criterion, estimate), unchecked, over, narrowing)


def by_sample(criterion: Criterion, estimate: float | None, spot_check: int) -> LimitStatus:
    """Judge by what a person has found in a random sample. The model only divides the lot into strata."""
    tally, strata = criterion.tally, criterion.strata
    cleared, suspects = strata.cleared, strata.suspects
    if criterion.is_shown_to_fail:
        return LimitStatus("fail", "fail")
    counting = (tally.sure & tally.answered(criterion.against)) | (tally.best == UNKNOWN)
    over = _rows_over_limit(criterion, tally.waiting & counting, 0)
    if strata.bounds()[1] <= criterion.pass_up_to:
        unchecked = cleared.undecided(spot_check)
        return LimitStatus("undecided" if len(unchecked) or len(over) else "pass", "pass", unchecked, over)
    unchecked, narrowing = cleared.undecided(spot_check or SPOT_CHECK), suspects.undecided(_FIRST_SUSPECTS)
    if not len(unchecked) and not len(narrowing):
        expected = sum(each.against.sum() + each.rate * each.waiting.sum() for each in (cleared, suspects))
        to_pass = expected + strata.unscored_against <= criterion.pass_up_to
        limit = criterion.pass_up_to if to_pass else criterion.fail_above + criterion.uncovered
        _, *sizes = strata.plan(limit, (cleared.rate, suspects.rate), to_pass=to_pass)
        unchecked, narrowing = cleared.towards(sizes[0]), suspects.towards(sizes[1])
    narrowing = np.append(strata.unscored[: 2 * _FIRST_SUSPECTS + criterion.decided], narrowing)
    outlook = "undecided" if estimate is None else _outlook(criterion, estimate)
    return LimitStatus("undecided", outlook, unchecked, open=narrowing)


def _outlook(criterion: Criterion, estimate: float) -> Outcome:
    """Return the outcome to expect if `estimate` specimens count against the limit."""
    if estimate > criterion.fail_above:
        return "fail"
    at_worst = estimate + criterion.uncovered + len(criterion.strata.unscored)
    return "pass" if at_worst <= criterion.pass_up_to else "undecided"


def _rows_over_limit(criterion: Criterion, counting: Array, expected: float) -> Array:
    """Return as many of the `counting` rows as must be cleared to meet the limit, with some to spare.

    `expected` of them are thought to count against it for good. Those without a score come first.
    """
    rows = np.flatnonzero(counting)
    excess = criterion.decided + len(rows) - criterion.pass_up_to
    if excess <= 0:
        return rows[:0]
    ordered: Array = rows[np.argsort(criterion.tally.best[rows] != UNKNOWN, kind="stable")]
    return ordered[: math.ceil(excess + expected + math.sqrt(expected) + criterion.decided / 4)]


def _suspects_to_check(criterion: Criterion, expected: float) -> Array:
    """Return the least random sample of the suspects that should show that they do not break the limit."""
    strata, suspects = criterion.strata, criterion.strata.suspects
    room = criterion.pass_up_to - strata.cleared.against.sum() - strata.unscored_against - len(strata.unscored)
    if suspects.bounds()[1] <= room:
        return suspects.rows[:0]
    rate = min(1.0, (expected + math.sqrt(expected)) / max(suspects.waiting.sum(), 1))
    enough = (size for size in suspects.sizes_to_try() if suspects.bounds(size, rate)[1] <= room)
    return suspects.towards(next(enough, len(suspects.rows)))
