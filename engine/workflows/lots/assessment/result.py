"""What an assessment says: the shares, the verdict, and whatever stands in its way."""

from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Literal

from scipy.special import betaincinv

from morphosort.engine.core.codes import Code
from morphosort.engine.core.problems import count_of
from morphosort.engine.project.share_limits import Limit
from morphosort.engine.workflows.lots.sample.replicates import Replicates

Outcome = Literal["pass", "fail", "undecided"]


@dataclass(frozen=True)
class ShareEstimate:
    """A share of the lot's own specimens, from 0 to 1, with its 95% interval."""

    estimate: float | None
    """None while neither the model nor a sample supports one."""
    low: float
    high: float

    def in_bulk(self, size: int) -> tuple[float, float]:
        """Return the 95% interval for the bulk from which `size` specimens were drawn at random.

        It spans the Clopper–Pearson intervals of both ends of the lot's own.
        """
        low, high = self.low * size, self.high * size
        return (
            float(betaincinv(low, size - low + 1, 0.025)) if low > 0 else 0.0,
            float(betaincinv(high + 1, size - high, 0.975)) if self.high < 1 else 1.0,
        )

    def __str__(self) -> str:
        if self.estimate is None:
            return "not known"
        return f"{self.estimate:.1%}" + (f" ({self.low:.1%} to {self.high:.1%})" if self.low < self.high else "")


@dataclass(frozen=True)
class LimitResult:
    """How a lot stands against one limit."""

    limit: Limit
    share: ShareEstimate
    """Of the specimens that the limit names, by count."""
    outcome: Outcome
    found: float | None = None
    """The plain figure in the limit's own terms: a share, or a number in its mass. None if it cannot be had."""
    estimated: bool = False
    """`found` is a share by mass that was estimated from the specimens' sizes."""

    @property
    def found_text(self) -> str:
        if self.found is None:
            return "not known"
        return (f"{self.found:,.1f}" if self.limit.grams else f"{self.found:.1%}") + " (estimated)" * self.estimated


class Remedy(Enum):
    """The action that removes a blocker, for which the window offers a button."""

    NONE = auto()
    REVIEW = auto()
    SPOT_CHECK = auto()
    SET_LIMITS = auto()
    DISMISS = auto()
    """A person says that what was not counted holds no specimen."""
    ALLOW_DRIFT = auto()
    WEIGH = auto()
    SET_SCALE = auto()
    IMPORT = auto()


@dataclass(frozen=True)
class Blocker:
    """One thing that stands between a lot and its verdict."""

    code: Code
    """A stable name for scripts."""
    message: str
    next_step: str
    remedy: Remedy = Remedy.NONE
    ids: tuple[str, ...] = ()
    """The specimens to look at."""
    waivers: tuple[str, ...] = ()
    """What is added to the project's `waivers` if a person waives it. Empty if it cannot be waived."""

    def __str__(self) -> str:
        return f"{self.message} {self.next_step}"


@dataclass(frozen=True)
class SpotCheck:
    """The random sample of sure answers that a person checks."""

    checked: int = 0
    faults: int = 0
    """Of the checked answers, those that were wrong in a way that counts against a limit."""
    waiting: tuple[str, ...] = ()
    """The ids of the specimens to check next."""
    waived: bool = False

    def __str__(self) -> str:
        found = count_of(self.faults, "fault") if self.faults else "no fault"
        done = f"{count_of(self.checked, 'sure answer')} drawn at random and checked by eye; {found} found"
        if self.waiting:
            return f"Not finished: {len(self.waiting):,} to check" + (f". So far, {done}" if self.checked else "")
        if self.waived and not self.checked:
            return "Waived: the lab takes the model's word"
        if self.waived:
            return f"Waived by the lab. Even so, {done}"
        return done if self.checked else "None was needed"


@dataclass(frozen=True)
class GradeResult:
    """How a lot stands against one grade. Limits without a specification are one grade with no name."""

    name: str
    limit_results: tuple[LimitResult, ...]
    outcome: Outcome
    outlook: Outcome
    blockers: tuple[Blocker, ...] = ()
    spot_check: SpotCheck | None = None

    @property
    def settling(self) -> tuple[str, ...]:
        """The ids of the specimens to look at next, those of the spot check last."""
        looks = (each for each in self.blockers if each.remedy in (Remedy.REVIEW, Remedy.SPOT_CHECK))
        return tuple(each for blocker in looks for each in blocker.ids)


@dataclass(frozen=True)
class Assessment:
    shares: dict[str, ShareEstimate]
    """For the model's classes, then any other that a person gave. Empty if the lot is."""
    copies: dict[str, str] = field(default_factory=dict)
    """The id of each specimen that repeats another, and that of the one which is counted."""
    limit_results: tuple[LimitResult, ...] = ()
    """Those of the grade that was earned, or else of the one that `blockers` or `reason` speak of."""
    outcome: Outcome | None = None
    """None without limits."""
    outlook: Outcome | None = None
    """The outcome to expect if the model proves right."""
    reason: str = ""
    blockers: tuple[Blocker, ...] = ()
    """Why an undecided lot is so, in the order in which to deal with them."""
    settling: tuple[str, ...] = ()
    """The ids of all the specimens to look at next, those of the spot check last.

    Once a grade is earned, they are those that could earn a better one.
    """
    spot_check: SpotCheck | None = None
    caveats: tuple[str, ...] = ()
    """What a reader of the shares should know."""
    grade: str | None = None
    """The best that the lot is shown to meet."""
    grades: tuple[GradeResult, ...] = ()
    """Best first."""
    better: GradeResult | None = None
    """A better grade that is still open. Its blockers say what could earn it."""
    replicates: Replicates | None = None

    @property
    def open_blockers(self) -> tuple[Blocker, ...]:
        """What stands before the verdict, or before a better grade once one is earned."""
        return (self.better or self).blockers

    @property
    def is_settled(self) -> bool:
        """Whether more work is unlikely to change the verdict or the grade."""
        return not self.blockers and not (self.better and self.better.outlook == "pass")
