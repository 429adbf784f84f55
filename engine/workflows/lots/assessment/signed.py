"""A lot's assessment as its record keeps it. That of a signed lot is read from there, and never made again."""

from dataclasses import astuple
from typing import cast

from morphosort.engine.learning.model import Model
from morphosort.engine.project.share_limits import Limit
from morphosort.engine.project.storage.revisions import Entry, GradeEntry, LimitEntry
from morphosort.engine.project.types import Project
from morphosort.engine.workflows.lots.assessment.assess import limits_of
from morphosort.engine.workflows.lots.assessment.result import (
    Assessment,
    GradeResult,
    LimitResult,
    Outcome,
    ShareEstimate,
)
from morphosort.engine.workflows.lots.assessment.tally import find_copies
from morphosort.engine.workflows.lots.sorting import Answers


def grade_entry(grade: GradeResult) -> GradeEntry:
    """Return what the record keeps of a grade."""
    limits = (LimitEntry(x.limit, astuple(x.share), x.outcome, x.found, x.estimated) for x in grade.limit_results)
    return GradeEntry(grade.name, grade.outcome, tuple(limits))


def as_signed(entry: Entry, model: Model | None, project: Project, answers: Answers) -> Assessment:
    """Return the assessment that was signed."""
    shares = {name: ShareEstimate(*figures) for name, figures in entry.shares.items()}
    outcome = cast(Outcome | None, entry.outcome or None)
    grades = tuple(map(_grade_result, entry.grades))
    if grades:
        results = next((each for each in grades if each.name == entry.grade), grades[-1]).limit_results
    else:
        results = tuple(
            _judged(each, shares.get(each.label, ShareEstimate(None, 0, 1))) for each in limits_of(model, project)
        )
    return Assessment(
        shares,
        copies={} if entry.specimens == len(project.included) else find_copies(project, answers),
        limit_results=results,
        outcome=outcome,
        outlook=outcome,
        reason=entry.reason or ("Its signed report gives the reason." if outcome else ""),
        grade=entry.grade or None,
        grades=grades,
    )


def _grade_result(entry: GradeEntry) -> GradeResult:
    results = (LimitResult(x.limit, ShareEstimate(*x.share), x.outcome, x.found, x.estimated) for x in entry.limits)
    return GradeResult(entry.name, tuple(results), entry.outcome, entry.outcome)


def _judged(limit: Limit, share: ShareEstimate) -> LimitResult:
    """Judge a limit by its class's interval, for a record that kept no more."""
    ends = [(end - limit.share) * (1 if limit.side == "most" else -1) <= 1e-9 for end in (share.low, share.high)]
    return LimitResult(limit, share, "pass" if all(ends) else "undecided" if any(ends) else "fail")
