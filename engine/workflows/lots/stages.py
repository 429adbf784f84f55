"""The stages by which a command or a script sorts a lot.

1. Read: `_read_as_taught` gives the specimens the model's points and scale.
2. Find: `_find_on_trays` splits the trays, and `placed_if_bare` gives pictures their landmarks or outlines.
3. Describe and 4. answer: `sorting.sort_lot`.
5. Assess: `SortedLot.assessment`, which is worked out when first asked for.

The window does the first two with `arrivals.read_arrival`, a few files at a time. A lot with no model is only assessed.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from morphosort.engine.core.codes import Code
from morphosort.engine.core.problems import Finding, MorphosortError, Problem, attach_problems
from morphosort.engine.core.progress import SILENT, Progress
from morphosort.engine.learning.model import Model
from morphosort.engine.project import edits
from morphosort.engine.project.lot import SPOT_CHECK, Action
from morphosort.engine.project.share_limits import Limit, checked_limits, parse_limits, range_of, terms_of
from morphosort.engine.project.specification import Specification
from morphosort.engine.project.storage.folders import Opened
from morphosort.engine.project.types import Project, new_id
from morphosort.engine.workflows import placing, tracing, trays
from morphosort.engine.workflows.inputs.opening import matched_to
from morphosort.engine.workflows.lots.assessment.assess import with_all_waived
from morphosort.engine.workflows.lots.decisions import Decision, with_decisions
from morphosort.engine.workflows.lots.lot import SortedLot, new_lot, recorded
from morphosort.engine.workflows.lots.record import (
    logged,
    require_mapped,
    with_details,
    with_event,
    with_specification,
)
from morphosort.engine.workflows.lots.sorting import sort_lot
from morphosort.engine.workflows.lots.splitting import scaled_as_taught, split_if_trays


def sort_opened(
    model: Model | None,
    opened: Opened,
    progress: Progress = SILENT,
    *,
    confidence: float | None = None,
    split: bool = True,
    limits: Sequence[Limit | str] | None = None,
    specification: Specification | None = None,
    decisions: Sequence[Decision] = (),
    accept_drift: bool = False,
    **details: Any,
) -> SortedLot:
    """Sort what was read as a lot, or with no model only count it. `engine.api.sort` describes the arguments.

    `split=False` leaves trays whole. `details` are fields of `Lot`, of which '' and None are not set.
    """
    if confidence is not None and not 0 < confidence < 1:
        raise MorphosortError(f"The confidence must be between 0 and 1, not {confidence}.")
    if (spot_check := details.get("spot_check")) and spot_check < SPOT_CHECK:
        raise MorphosortError(f"A spot check takes at least {SPOT_CHECK} specimens, not {spot_check}.")
    given = [*opened.project.classes * bool(opened.project.lot), *filter(None, (each.label for each in decisions))]
    own_limits = None if limits is None else _checked_limits(limits, model, given)
    specification = require_mapped(specification, model, given) if specification and model else specification
    found = _read_as_taught(model, opened) if model else opened
    if model:
        with attach_problems(found.problems):
            found = _find_on_trays(model, found, progress.part(0, 0.1)) if split else found
        found = placing.placed_if_bare(model, found, progress.part(0.1, 0.2))
    with attach_problems(found.problems):
        before = _as_lot(model, found, confidence, details.get("operator") or "")
        project = with_specification(before, specification, model) if specification else before
        project, notices = with_decisions(project, decisions)
        project = with_details(project, **{name: value for name, value in details.items() if value not in ("", None)})
        answers = sort_lot(model, project, found.store, progress.part(0.2, 1))
    if model:
        answers = replace(answers, findings=(*_reading_differences(model, found.project), *answers.findings))
    project = project if own_limits is None else replace(project, limits=own_limits)
    project = logged(before, with_all_waived(project, answers) if accept_drift else project)
    return replace(recorded(model, project, found.store, answers), notices=(*found.problems, *notices))


def _checked_limits(limits: Sequence[Limit | str], model: Model | None, given: Sequence[str]) -> tuple[Limit, ...]:
    """Parse limits on the model's classes and those that a person has `given`. With no model, any class may come."""
    if model:
        return checked_limits(limits, tuple(dict.fromkeys([*model.classes, *given])))
    return tuple(each for each in parse_limits(limits) if terms_of(each) or range_of(each))


def _read_as_taught(model: Model, opened: Opened) -> Opened:
    """Give the specimens the model's order of points and its scale."""
    opened = matched_to(model.template, opened) if opened.project.kind == model.kind else opened
    if opened.project.lot:
        return opened
    scaled = tuple(scaled_as_taught(model, opened.project.specimens, opened.store))
    return replace(opened, project=replace(opened.project, specimens=scaled))


def _find_on_trays(model: Model, opened: Opened, progress: Progress) -> Opened:
    project = opened.project
    suits = project.kind == model.kind or (project.kind == tracing.PICTURE_KIND and tracing.takes_outlines(model))
    whole = [each for each in project.included if not each.tray and suits]
    splits = split_if_trays(model, whole, opened.store, progress)
    notices = (Problem(Code.TRAY, f"Split as a tray of {len(s.specimens)}.", (s.tray.picture.name,)) for s in splits)
    doubts = trays.doubt_notices([(each.tray.picture.name, each.tray.doubt) for each in splits])
    return replace(opened, project=trays.with_splits(project, splits), problems=(*opened.problems, *notices, *doubts))


def _as_lot(model: Model | None, opened: Opened, confidence: float | None, operator: str) -> Project:
    """Give the specimens a lot's record. A kept lot keeps its own, unless another model now sorts it."""
    project, empty = opened.project, new_lot(model, opened.project.kind, operator=operator)
    if project.lot is None:
        project = replace(project, id=new_id(), lot=empty.lot, history="", limits=None)
        project = with_event(project, Action.IMPORTED, count=len(project.specimens))
    elif project.lot.model != model.identity if model else not project.lot.no_model:
        project = edits.with_lot(replace(project, id=new_id(), limits=None, waivers=()), revision=1)
        project = edits.with_lot(project, no_model=not model)
        project = project if model else edits.with_lot(project, answers="")
    decided = filter(None, (each.decision for each in project.specimens))
    project = replace(
        project,
        classes=tuple(dict.fromkeys([*empty.classes, *decided])),
        confidence=confidence or empty.confidence,
        examples=(model or project).examples,
    )
    lot = project.details
    left_out = (name for each in opened.problems if each.code == Code.OTHER_CLASSES for name in each.specimens)
    return edits.with_lot(project, removed=(*lot.removed, *left_out), operator=operator or lot.operator)


def _reading_differences(model: Model, project: Project) -> list[Finding]:
    """Find the options by which the files were read otherwise than the model's were."""
    return [
        Finding(
            Code.DRIFT_READING,
            f"The files were read with {option}={getattr(project, option)}, and the model's with "
            f"{getattr(model, option)}. Unless these files really differ in that, read them again.",
        )
        for option in ("channel", "y_down")
        if project.lot is None and getattr(project, option) != getattr(model, option)
    ]
