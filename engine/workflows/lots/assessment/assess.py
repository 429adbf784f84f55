"""A lot's shares, verdict and grade. It stays undecided until nothing blocks a pass or a fail."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from morphosort.engine.core.codes import Code
from morphosort.engine.core.problems import MorphosortError
from morphosort.engine.learning.model import Model
from morphosort.engine.project.share_limits import Limit
from morphosort.engine.project.specification import Grade
from morphosort.engine.project.types import Project
from morphosort.engine.workflows.lots.assessment.accounting import find_gaps, uncounted_blockers
from morphosort.engine.workflows.lots.assessment.judge import Judge, listed
from morphosort.engine.workflows.lots.assessment.result import Assessment, Blocker, GradeResult, Remedy
from morphosort.engine.workflows.lots.assessment.tally import Tally, find_copies, tally_of
from morphosort.engine.workflows.lots.sample.replicates import Replicates, compare_replicates
from morphosort.engine.workflows.lots.sample.sizes import Sizes
from morphosort.engine.workflows.lots.sorting import Answers, drift_of


def limits_of(model: Model | None, project: Project) -> tuple[Limit, ...]:
    """Return the lot's own limits, or else its model's. A specification takes the place of the model's."""
    if project.limits is not None:
        return project.limits
    return model.limits if model and not project.details.specification else ()


def grades_of(model: Model | None, project: Project) -> tuple[Grade, ...]:
    """Return the specification's grades, each with the lot's own limits too. Limits alone are a grade with no name."""
    limits = limits_of(model, project)
    if specification := project.details.specification:
        return tuple(replace(grade, limits=(*grade.limits, *limits)) for grade in specification.grades)
    return (Grade("", limits),) if limits else ()


def with_waivers(project: Project, waivers: Sequence[str]) -> Project:
    """Record that a person has waived these blockers. Any other that comes later holds the lot up again."""
    return replace(project, waivers=tuple(dict.fromkeys([*project.waivers, *waivers])))


def with_all_waived(project: Project, answers: Answers) -> Project:
    """Allow all of the lot's drift, and dismiss all that was not counted."""
    drift = (each.code for each in drift_of(answers))
    return with_waivers(project, [*drift, *(each.waiver for each in find_gaps(project, answers))])


def assess(model: Model | None, project: Project, answers: Answers, sizes: Sizes | None = None) -> Assessment:
    """Estimate a lot's shares, and judge it against its grades. The same lot and decisions give the same result.

    `sizes` are needed only for limits on a measurement or by mass.
    """
    grades, copies = grades_of(model, project), find_copies(project, answers)
    uncounted = [each for each in find_gaps(project, answers) if each.waiver not in project.waivers]
    if not project.included:
        blockers = (*uncounted_blockers(uncounted), Blocker(Code.EMPTY, "The lot is empty.", "Import its specimens."))
        results = [GradeResult(grade.name, (), "undecided", "undecided", blockers) for grade in grades]
        return _concluded(Assessment({}), results)
    tally = tally_of(model, project, answers, copies)
    judge = Judge(model, project, answers, tally, grades, [each for each in uncounted if each.size], sizes)
    replicates, disagreements = _replicates(project, tally)
    holds = [*uncounted_blockers([each for each in uncounted if each.size is None]), *disagreements]
    holds += _unmapped(model, project)
    result = Assessment(judge.estimator.shares(), copies, caveats=judge.estimator.caveats(), replicates=replicates)
    result = _concluded(result, [judge.grade(grade, holds) for grade in grades])
    if not grades:
        return replace(result, caveats=(*result.caveats, *map(str, disagreements)))
    if result.outcome == "pass":
        return replace(result, reason=" ".join([result.reason, *_waiver_notes(project, answers, result)]))
    return result


def _unmapped(model: Model | None, project: Project) -> list[Blocker]:
    """Return a blocker if the specification has a name that is not yet mapped to the model's classes."""
    specification = project.details.specification
    if not (model and specification and (names := specification.unmapped(model.classes))):
        return []
    message = f"The model has no class for {', '.join(f'“{name}”' for name in names)}."
    return [Blocker(Code.UNKNOWN_CLASS, message, "Say which classes each stands for, if any.", Remedy.SET_LIMITS)]


def _replicates(project: Project, tally: Tally) -> tuple[Replicates | None, list[Blocker]]:
    """Compare the lot's replicates, if it has any. Return them, and why they hold up its verdict."""
    if not (count := project.details.replicates):
        return None, []
    names = (*tally.classes, "")
    likeliest = {
        i: names[known if known >= 0 else best]
        for i, known, best in zip(tally.ids, tally.known, tally.best, strict=True)
    }
    specimens = [each for each in project.included if each.id in likeliest]
    try:
        replicates = compare_replicates(specimens, [likeliest[each.id] for each in specimens], count)
    except MorphosortError as error:
        return None, [Blocker(Code.REPLICATES, str(error), "Image the rest, or change their number.", Remedy.IMPORT)]
    for name, each in replicates.classes.items():
        if not each.agrees:
            message = (
                f"The replicates differ by {100 * each.range:.1f} points in “{name}”, and chance explains "
                f"{100 * each.tolerated:.1f}."
            )
            next_step = "Check their answers. If those are right, mix the sample and test it again."
            return replicates, [Blocker(Code.REPLICATES, message, next_step)]
    return replicates, []


def _concluded(result: Assessment, grades: Sequence[GradeResult]) -> Assessment:
    """Give the lot the best grade that it is shown to meet, and choose the grade to work towards."""
    if not grades:
        return result
    place = next((place for place, each in enumerate(grades) if each.outcome == "pass"), len(grades))
    still_open = [each for each in grades[:place] if each.outcome == "undecided"]
    # The best grade that the lot should meet comes first. Failing that, the nearest is the likeliest.
    likely = [each for each in still_open if each.outlook == "pass"]
    target = next(iter(likely or [each for each in reversed(still_open) if each.settling] or still_open[::-1]), None)
    shown = grades[place] if place < len(grades) else target or grades[-1]
    result = replace(
        result,
        grades=tuple(grades),
        limit_results=shown.limit_results,
        outcome=shown.outcome,
        outlook=shown.outlook,
        blockers=shown.blockers,
        settling=target.settling if target else (),
        spot_check=(target and target.spot_check) or shown.spot_check,
        reason=_reason(shown),
    )
    return replace(result, grade=shown.name or None, better=target) if shown.outcome == "pass" else result


def _reason(grade: GradeResult) -> str:
    if grade.outcome == "undecided":
        return " ".join(map(str, grade.blockers))
    limits = listed([each.limit for each in grade.limit_results if each.outcome == grade.outcome])
    if grade.outcome == "fail":
        return f"Not met{f', even for {grade.name}' if grade.name else ''}: {limits}."
    return f"Every limit of {grade.name} is met." if grade.name else f"Met: {limits}."


def _waiver_notes(project: Project, answers: Answers, result: Assessment) -> Iterator[str]:
    """Yield a sentence for each thing that a person waived so that the lot could pass."""
    if result.spot_check and result.spot_check.waived:
        yield "The lab takes the model's word, with no spot check, so defects that it was never taught are not covered."
    if any(each.code in project.waivers for each in drift_of(answers)):
        yield "A person accepted that the lot differs from what was taught."
    if any(each.waiver in project.waivers for each in find_gaps(project, answers)):
        yield "A person accepted that what was not counted holds no specimen."
