"""A lot's true shares, and whether it meets its limits."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.problems import count_of
from morphosort.engine.learning.model import Model
from morphosort.engine.learning.shares import UNKNOWN, Counts, Evidence, doubt_of, lot_counts
from morphosort.engine.project.share_limits import Limit
from morphosort.engine.project.types import Project
from morphosort.engine.workflows.lots.sorting import Answers, lot_warnings
from morphosort.engine.workflows.trays import empty_trays

Outcome = Literal["pass", "fail", "undecided"]
_LIKELY = 0.9
"""The chance that reviewing the offered specimens settles a lot."""


@dataclass(frozen=True)
class Share:
    """Of these specimens, not of the bulk that they were drawn from. From 0 to 1, with a 95% interval."""

    estimate: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.estimate:.1%}" + (f" ({self.low:.1%} to {self.high:.1%})" if self.low < self.high else "")


@dataclass(frozen=True)
class Judgement:
    limit: Limit
    share: Share
    outcome: Outcome


@dataclass(frozen=True)
class Assessment:
    shares: dict[str, Share]
    """For the model's classes, then any other that a person gave. Empty if the lot is."""
    judgements: tuple[Judgement, ...] = ()
    outcome: Outcome | None = None
    """None without limits."""
    reason: str = ""
    """The outcome's cause, and the next step."""
    settling: tuple[str, ...] = ()
    """The ids of the specimens whose review will most likely settle an undecided lot, the most telling first."""
    drift: tuple[str, ...] = ()
    """The codes of the drift, and of uncounted specimens, that no person has accepted. With any, it cannot pass."""
    caveats: tuple[str, ...] = ()
    """What a reader of the shares should know."""


def limits_of(model: Model, project: Project) -> tuple[Limit, ...]:
    return model.limits if project.limits is None else project.limits


def drift_codes(model: Model, project: Project, answers: Answers) -> tuple[str, ...]:
    return tuple(dict.fromkeys(p.code for p in lot_warnings(model, project, answers) if p.code.startswith("drift")))


def accepting_drift(model: Model, project: Project, answers: Answers) -> Project:
    """A person's say that the lot may pass though it drifts or is incomplete. Anything further needs a new say."""
    return replace(project, accepted_drift=(*drift_codes(model, project, answers), *_gap_code(project)))


def uncounted(project: Project) -> int:
    """Files and specimens that could not be read, and trays on which nothing was found."""
    gaps = [*(each.problem for each in project.skipped if each.problem.code == "unreadable"), *empty_trays(project)]
    return sum(max(1, len(each.specimens)) for each in gaps)


def _gap_code(project: Project) -> tuple[str, ...]:
    return (f"uncounted-{count}",) if (count := uncounted(project)) else ()


def _passes_whatever_is_uncounted(project: Project, judgements: Sequence[Judgement]) -> bool:
    """Each of them is taken to hold as many specimens as the fullest picture does."""
    counted = len(project.included)
    unseen = uncounted(project) * max(Counter(each.tray or each.id for each in project.included).values())
    seen = counted / (counted + unseen)
    return all(
        _judged(each.limit, Share(0, seen * each.share.low, 1 - seen * (1 - each.share.high))).outcome == "pass"
        for each in judgements
    )


def assess(model: Model, project: Project, answers: Answers) -> Assessment:
    """The same lot with the same decisions always gives the same figures."""
    specimens, limits = project.included, limits_of(model, project)
    if not specimens:
        return Assessment({}, outcome="undecided" if limits else None, reason="The lot is empty." if limits else "")
    classes = (*model.classes, *sorted({s.decision for s in specimens} - {"", *model.classes}))
    noticed = drift_codes(model, project, answers)
    evidence = _evidence(project, answers, classes, bool(noticed))
    counts, complete = lot_counts(model.validation, evidence, len(classes)), UNKNOWN not in evidence.known
    columns = (np.array([counts.estimate, *counts.interval]) / len(specimens)).T.tolist()
    shares = {name: Share(*column) for name, column in zip(classes, columns, strict=True)}
    # Where a person has decided every specimen, no answer of the model counts.
    drift = () if complete else tuple(code for code in noticed if code not in project.accepted_drift)
    result = Assessment(shares, drift=drift, caveats=() if complete else _caveats(model, evidence, classes))
    if not limits:
        return result
    judgements = tuple(_judged(limit, shares.get(limit.label)) for limit in limits)
    result = replace(result, judgements=judgements)
    if failed := [each for each in judgements if each.outcome == "fail"]:
        return replace(result, outcome="fail", reason=f"Not met: {_listed(failed)}.")
    if unsettled := [each for each in judgements if each.outcome == "undecided"]:
        known = [(classes.index(each.limit.label), each.limit) for each in unsettled if each.limit.label in classes]
        if not known:
            return replace(result, outcome="undecided", reason=f"The model has no class for: {_listed(unsettled)}.")
        settling = tuple(specimens[row].id for row in _settling(counts, evidence, known))
        reason = f"Too close to call: {_listed(unsettled)}. Review {count_of(len(settling), 'specimen')} to settle it."
        return replace(result, outcome="undecided", reason=reason, settling=settling)
    doubts = {code: "the lot differs from what was taught" for code in noticed if not complete}
    if not _passes_whatever_is_uncounted(project, judgements):
        doubts |= dict.fromkeys(_gap_code(project), "what could not be counted might break a limit")
    if waiting := {code: text for code, text in doubts.items() if code not in project.accepted_drift}:
        reason = f"The limits seem to be met, but {_joined(waiting)}. A person must accept that."
        return replace(result, outcome="undecided", reason=reason, drift=tuple(waiting))
    accepted = f" A person accepted that {_joined(doubts)}." if doubts else ""
    return replace(result, outcome="pass", reason=f"Met: {_listed(judgements)}.{accepted}")


def _joined(doubts: dict[str, str]) -> str:
    return ", and ".join(dict.fromkeys(doubts.values()))


def _listed(judgements: Sequence[Judgement]) -> str:
    return "; ".join(str(each.limit) for each in judgements)


def _evidence(project: Project, answers: Answers, classes: tuple[str, ...], drifted: bool) -> Evidence:
    numbers = {name: number for number, name in enumerate(classes)}
    positions = {each: row for row, each in enumerate(answers.ids) if each not in answers.refused}
    rows = np.array([positions.get(specimen.id, -1) for specimen in project.included])
    # The row that is appended stands for the specimens without scores.
    return Evidence(
        answers=np.append(answers.scores.argmax(axis=1), 0)[rows],
        doubt=np.append(doubt_of(answers.scores, answers.p_values), 2)[rows],
        strange=np.append(answers.unlike | answers.distrusted, True)[rows]
        | [s.main.doubtful for s in project.included],
        known=np.array([numbers.get(specimen.decision, UNKNOWN) for specimen in project.included]),
        drifted=drifted,
    )


def _caveats(model: Model, evidence: Evidence, classes: tuple[str, ...]) -> tuple[str, ...]:
    tried = {model.classes[each] for each in np.unique(model.validation.truth)}
    caveats = []
    if untried := [f"“{name}”" for name in model.classes if name not in tried]:
        caveats.append(
            f"The model was never tested on {', '.join(untried)}, so how many it overlooks is not known. "
            "Only review can narrow that share."
        )
    if others := [f"“{name}”" for name in classes[len(model.classes) :]]:
        caveats.append(f"The model does not know {', '.join(others)}, so there may be more among its answers.")
    if evidence.drifted:
        caveats.append("The lot differs from what was taught, so the intervals are widened and may still be wrong.")
    return tuple(caveats)


def _judged(limit: Limit, share: Share | None) -> Judgement:
    if share is None:
        return Judgement(limit, Share(0, 0, 1), "undecided")
    ends = [(end - limit.share) * (1 if limit.side == "most" else -1) <= 1e-9 for end in (share.low, share.high)]
    return Judgement(limit, share, "pass" if all(ends) else "undecided" if any(ends) else "fail")


def _settling(counts: Counts, evidence: Evidence, limits: Sequence[tuple[int, Limit]]) -> list[int]:
    """Rows, by how uncertain their part in the limits is, and as many as leave too little doubt to matter."""
    waiting, size = np.flatnonzero(counts.cells != UNKNOWN), len(counts.cells)
    labels = [label for label, _ in limits]
    drawn = counts.unreviewed[:, :, labels]
    members = np.bincount(counts.cells[waiting], minlength=drawn.shape[1])
    chance = drawn.mean(axis=0) / np.maximum(members, 1)[:, None]
    telling = (chance * (1 - chance)).sum(axis=1)
    telling[-1] = np.inf  # The strange ones.
    cells = counts.cells[waiting]
    order = waiting[np.lexsort((-evidence.doubt[waiting], cells, -telling[cells]))]
    totals = counts.totals.reshape(len(drawn), -1)[:, labels]
    beyond = totals - np.array([limit.share for _, limit in limits]) * size
    beyond = beyond * [1 if limit.side == "most" else -1 for _, limit in limits]
    for count in np.unique(np.geomspace(min(5, len(order)), len(order), 24).round().astype(int)):
        left = np.bincount(counts.cells[order[count:]], minlength=len(members)) / np.maximum(members, 1)
        # What is left of a cell keeps its own chance variation.
        variance = np.einsum("dcl,c->dl", drawn, left).var(axis=0) + (members * left * (1 - left)) @ chance
        reach: Array = 2.5 * np.sqrt(variance)
        if ((beyond > reach).any(axis=1) | (beyond <= -reach).all(axis=1)).mean() >= _LIKELY:
            break
    return [int(row) for row in order[:count]]
