"""A lot's record: the sample's details, its specification and masses, and who changed what, and when."""

import getpass
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

from morphosort.engine.core.case import Names
from morphosort.engine.core.codes import Code
from morphosort.engine.core.problems import MorphosortError
from morphosort.engine.learning.model import Model
from morphosort.engine.project import edits
from morphosort.engine.project.lot import SOUND_CLASS, Action, Event, Weighing
from morphosort.engine.project.specification import Specification, differences
from morphosort.engine.project.storage import revisions
from morphosort.engine.project.types import Project
from morphosort.engine.workflows.lots.sample.mass import checked_weighing
from morphosort.engine.workflows.lots.sample.replicates import MOST_REPLICATES
from morphosort.engine.workflows.lots.sample.sizes import checked_sieves

_DETAILS = ("name", "operator", "species", "supplier", "sample", "remarks", "fields", "replicates")


def now() -> str:
    """Return the local time in ISO 8601, with its offset."""
    return datetime.now().astimezone().isoformat(timespec="seconds")


def account() -> str:
    """Return the name of the computer's account, or '' if it has none."""
    try:
        return getpass.getuser()
    except (KeyError, OSError, ImportError):
        return ""


def with_event(project: Project, action: Action, detail: str = "", count: int = 0) -> Project:
    """Record that the lot's operator has just done this. A run of the same work on specimens is one event."""
    lot = project.details
    event, events = Event(now(), lot.operator, account(), action, detail, count), lot.events
    if count and events and replace(events[-1], time=event.time, count=count) == event:
        event, events = replace(event, count=count + events[-1].count), events[:-1]
    return edits.with_lot(project, events=(*events, event))


def logged(before: Project, after: Project) -> Project:
    """Return the lot after an edit, with an event for each thing that the edit did. Other projects are unchanged."""
    for action, detail, count in _changes(before, after) if before.lot and after.lot else ():
        after = with_event(after, action, detail, count)
    return after


def _changes(before: Project, after: Project) -> Iterator[tuple[Action, str, int]]:
    """Yield the action, detail and count of an event for each difference between two states of a lot."""
    old, new = before.details, after.details
    for name in _DETAILS:
        if (was := getattr(old, name)) and was != getattr(new, name):
            yield Action.DESCRIBED, f"{name}: {_text(was)} to {_text(getattr(new, name))}", 0
    if before.specimens is not after.specimens:
        pairs = [(before.by_id.get(each.id), each) for each in after.specimens]
        excluded = sum(one.excluded and not (was and was.excluded) for was, one in pairs)
        counts = {
            Action.IMPORTED: sum(was is None for was, _ in pairs),
            Action.DECIDED: sum(one.decision != (was.decision if was else "") for was, one in pairs),
            Action.EXCLUDED: excluded + len(new.removed) - len(old.removed),
        }
        yield from ((action, "", count) for action, count in counts.items() if count > 0)
    masses, new_masses = ({"the sample": each.sample, **each.classes} for each in (old.weighing, new.weighing))
    for name, grams in masses.items():
        if grams is not None and grams != (changed := new_masses.get(name)) and after.specimens:
            yield Action.CHANGED_MASS, f"{name}, {grams:g} g to {'none' if changed is None else f'{changed:g} g'}", 0
    if old.weighing != new.weighing:
        yield Action.WEIGHED, _weighing_text(new.weighing), 0
    if before.limits != after.limits:
        yield Action.SET_LIMITS, "; ".join(map(str, after.limits or ())) or "none of its own", 0
    if old.spot_check != new.spot_check:
        yield Action.SET_LIMITS, f"spot check of {new.spot_check}", 0
    if set(after.waivers) - set(before.waivers):
        yield Action.WAIVED, "drift, or what was not counted", 0


def _text(value: object) -> str:
    return ", ".join(f"{k} {v}" for k, v in value.items()) if isinstance(value, dict) else str(value or "none")


def _weighing_text(weighing: Weighing) -> str:
    parts = [
        f"{name} {grams:g} g"
        for name, grams in [("sample", weighing.sample), *weighing.classes.items()]
        if grams is not None
    ]
    parts += [f"replicates {', '.join(f'{each:g}' for each in weighing.replicates)} g"] if weighing.replicates else []
    return "; ".join(parts) or "none"


def after_undo(before: Project, after: Project) -> Project:
    """Return `after`, the lot that Undo goes back to, with a record of every file that Undo has taken out of it."""
    if not (before.lot and after.lot):
        return after
    undone = tuple(sorted({*before.lot.undone, *_files_of(before)} - _files_of(after)))
    return after if undone == after.lot.undone else edits.with_lot(after, undone=undone)


def undone_files(project: Project) -> list[str]:
    """Return the paths of the files that Undo took out of the lot, and that have not been imported again."""
    return sorted(set(project.details.undone) - _files_of(project))


def _files_of(project: Project) -> set[str]:
    """Return the paths of the files that were read into the lot, and the names of those that could not be."""
    specimens = (*project.specimens, *(tray.picture for tray in project.trays))
    skipped = (each for each in project.skipped if each.may_hold_specimens)
    unread = (name for s in skipped for name in (s.roots if s.problem.code == Code.STOPPED else s.problem.specimens))
    return {*(each.source for each in specimens), *unread} - {""}


def next_revision(folder: Path, project: Project) -> Project:
    """Return a kept lot as its next revision, with a record of the verdict that this replaces."""
    entry, project = revisions.signed_entry(folder, project), revisions.revised(folder, project)
    if entry is None:
        return project
    return with_event(
        project, Action.REVISED, f"revision {entry.revision} ({entry.grade or entry.outcome or 'no verdict'})"
    )


def with_details(project: Project, **details: Any) -> Project:
    """Set fields of the lot's `Lot`. Refuses masses, sieves and replicates that cannot be, and then changes nothing."""
    if "name" in details:  # A barcode reader may send blanks or a line break too.
        details["name"] = " ".join(details["name"].split())
    if "sieves" in details:
        details["sieves"] = checked_sieves(details["sieves"])
    if details.get("replicates", 0) not in (0, *range(2, MOST_REPLICATES + 1)):
        raise MorphosortError(f"A test has from 2 to {MOST_REPLICATES} replicates, not {details['replicates']}.")
    if "weighing" in details:
        details["weighing"] = checked_weighing(_with_known_names(details["weighing"], project))
    return edits.with_lot(project, **details)


def _with_known_names(weighing: Weighing, project: Project) -> Weighing:
    """Spell the weighed parts as the lot does. With a model, one that the lot does not know is a slip."""
    lot = project.details
    limited = lot.specification.names(project.classes) if lot.specification else ()
    known = dict.fromkeys([*project.classes, *limited])
    classes: dict[str, float] = {}
    for typed, grams in weighing.classes.items():
        if not (found := Names(known).matches(typed) or [typed] * lot.no_model):
            raise MorphosortError(f"The mass of “{typed}”: the lot has no such class. It has: {', '.join(known)}.")
        if classes.setdefault(found[0], grams) != grams:
            raise MorphosortError(f"The mass of “{typed}” is given twice. Keep one.")
    return replace(weighing, classes=classes)


def with_specification(project: Project, specification: Specification | None, model: Model | None) -> Project:
    """Grade the lot by this specification, or by none. A change after the first choice shows on the report."""
    old = project.details.specification
    if specification == old:
        return project
    if specification:  # A person must be able to give the defects that the model lacks.
        names = specification.names(project.classes)
        by_eye = [name for name in names if not model or specification.mapping.get(name) == ()]
        sound = [] if model or not by_eye else [SOUND_CLASS]
        project = replace(project, classes=tuple(dict.fromkeys([*project.classes, *by_eye, *sound])))
    project = edits.with_lot(project, specification=specification)
    if old and specification and old.name == specification.name:
        # Saying for the first time what a name stands for completes the choice, and changes nothing.
        changes = differences(replace(old, mapping=specification.mapping | old.mapping), specification)
        return with_event(project, Action.CHANGED_SPECIFICATION, "; ".join(changes)) if changes else project
    title = specification.name if specification else "none"
    was_changed = any(each.action == Action.CHANGED_SPECIFICATION for each in project.details.events)
    if (old or was_changed) and project.specimens:
        return with_event(project, Action.CHANGED_SPECIFICATION, f"{old.name if old else 'none'} to {title}")
    return with_event(project, Action.SET_LIMITS, title)


def require_mapped(specification: Specification, model: Model, given: Sequence[str] = ()) -> Specification:
    """Refuse a specification with a name that stands for no class of the model, unless a person has `given` it."""
    known = Names(given)
    by_eye = {name: () for name in specification.unmapped(model.classes) if known.like(name)}
    specification = specification.mapped(by_eye, model.classes)
    if names := specification.unmapped(model.classes):
        raise MorphosortError(
            f"{specification.name} limits {', '.join(f'“{name}”' for name in names)}, and the model has only: "
            f"{', '.join(model.classes)}. Say which classes each stands for, if any (--map '{names[0]}=CLASS+CLASS', "
            f"or --map '{names[0]}=' to judge it by eye)."
        )
    return specification
