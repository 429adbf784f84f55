"""A person's classes and notes for the specimens of a lot."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from unicodedata import normalize

from morphosort.engine.core.case import Names
from morphosort.engine.core.codes import Code
from morphosort.engine.core.limits import MAX_CLASSES
from morphosort.engine.core.problems import MorphosortError, Problem, count_of
from morphosort.engine.io.photos import picture_stem
from morphosort.engine.io.tables.sheets import read_sheet
from morphosort.engine.project import edits
from morphosort.engine.project.types import Project, Specimen


@dataclass(frozen=True)
class Decision:
    name: str
    label: str
    note: str = ""


def read_decisions(path: Path) -> list[Decision]:
    """Read a sheet with the columns `name`, `class` and, if wanted, `note`."""
    try:
        sheet = read_sheet(path)
    except MorphosortError as error:
        if _has_only_headings(path):
            return []
        raise MorphosortError(f"{path.name}: {error}") from error
    titles = [title.casefold() for title in sheet.columns]
    # In exported answers, `class` is the model's guess, which must not come back as a person's word.
    wanted = "name", "decision" if {"answer", "decision"} <= set(titles) else "class"
    if missing := [title for title in wanted if title not in titles]:
        raise MorphosortError(f"{path.name} has no column “{missing[0]}”. Its columns are: {', '.join(sheet.columns)}.")
    columns = [titles.index(title) for title in (*wanted, "note") if title in titles]
    return [Decision(*(row[column] for column in columns)) for row in sheet.rows]


def _has_only_headings(path: Path) -> bool:
    """Return whether the sheet has no rows yet, as when a script adds one for each look."""
    return path.is_file() and path.stat().st_size < 100 and len(path.read_bytes().strip().splitlines()) < 2


def distinct_names(project: Project) -> dict[str, str]:
    """Map each id to its specimen's name, numbered as in "a (2)" where different specimens share one."""
    sharing: dict[str, dict[str, int]] = defaultdict(dict)
    for specimen in project.specimens:
        sharing[specimen.name].setdefault(specimen.data, len(sharing[specimen.name]) + 1)
    return {
        each.id: f"{each.name} ({sharing[each.name][each.data]})" if len(sharing[each.name]) > 1 else each.name
        for each in project.specimens
    }


def with_decisions(project: Project, decisions: Sequence[Decision]) -> tuple[Project, list[Problem]]:
    """Return the lot with these decisions, and notices of the rows that fit no specimen and of new classes."""
    named: dict[str, list[str]] = defaultdict(list)
    for each, name in distinct_names(project).items() if decisions else ():
        named[normalize("NFC", name)].append(each)
    shared, names = {specimen.name for specimen in project.specimens} - named.keys(), Names(named)
    labels: dict[str, str] = {}
    notes: dict[str, str] = {}
    unmatched, before = [], project.classes
    for decision in (each for each in decisions if each.label.strip() or each.note.strip()):
        name = normalize("NFC", decision.name.strip())
        if name in shared:
            raise MorphosortError(f"Different specimens are called “{name}”. Name them “{name} (1)”, “{name} (2)”…")
        found = names.matches(name) or names.like(picture_stem(name))
        if len(found) != 1:
            unmatched.append(name)
            continue
        project, label = with_class(project, decision.label)
        for each in named[found[0]]:
            if label and labels.setdefault(each, label) != label:
                raise MorphosortError(f"“{name}” is decided as both “{labels[each]}” and “{label}”. Keep one.")
            notes |= {each: decision.note.strip()} if decision.note.strip() else {}
    project = edits.substitute(project, (replace(project.by_id[each], decision=name) for each, name in labels.items()))
    problems = []
    if unmatched:
        message = f"{count_of(len(unmatched), 'decision fits', 'decisions fit')} no specimen of this lot."
        problems.append(Problem(Code.UNMATCHED_ROWS, message, tuple(unmatched)))
    if new := [f"“{name}”" for name in project.classes[len(before) :]]:
        problems.append(Problem(Code.NEW_CLASS, f"The decisions name classes that the model lacks: {', '.join(new)}."))
    return with_notes(project, notes) if notes else project, problems


def with_class(project: Project, typed: str) -> tuple[Project, str]:
    """Return the class that a typed name means, and the lot with it added if it is new."""
    name = normalize("NFC", " ".join(typed.split()))
    alike = Names(project.classes).matches(name)
    if alike or not name:
        return project, alike[0] if alike else ""
    if len(project.classes) >= MAX_CLASSES:
        raise MorphosortError(f"A lot has at most {MAX_CLASSES:,} classes. Were names taken for classes?")
    return replace(project, classes=(*project.classes, name)), name


def with_notes(project: Project, notes: Mapping[str, str]) -> Project:
    """Set the notes of the specimens with these ids. An empty one is taken away."""
    merged = {**project.details.notes, **notes}
    return edits.with_lot(project, notes={each: text for each, text in merged.items() if text})


def decided_specimens(lot: Project) -> list[Specimen]:
    """Return the specimens that a person decided, ready to teach with. They keep their tray as their group."""
    return [
        replace(specimen, label=specimen.decision, decision="", lot=lot.details.name, tray="", place=0)
        for specimen in lot.included
        if specimen.decision
    ]
