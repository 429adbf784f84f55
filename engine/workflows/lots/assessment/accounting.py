"""What was given with a lot and is not among its specimens."""

import hashlib
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import PureWindowsPath

from morphosort.engine.core.codes import Code
from morphosort.engine.core.problems import abbreviated_list, count_of
from morphosort.engine.project import edits
from morphosort.engine.project.lot import Skipped
from morphosort.engine.project.types import Project
from morphosort.engine.workflows.lots.assessment.result import Blocker, Remedy
from morphosort.engine.workflows.lots.record import undone_files
from morphosort.engine.workflows.lots.sorting import Answers
from morphosort.engine.workflows.trays import DOUBTS, empty_trays

_ADVICE: dict[Code, tuple[str, str]] = {
    Code.UNREAD: (
        "Not read, so it is not known how many specimens are missing",
        "Mend and import what was not read, or say that it holds no specimen of this lot.",
    ),
    Code.STOPPED: ("The import was stopped before it had read", "Read the rest, or say that it is not of this lot."),
    Code.NOTHING_FOUND: (
        "Nothing was found on a tray",
        "Mark its specimens by hand, or say that it holds none.",
    ),
    Code.UNSPLIT: (
        "A picture that counts as one specimen seems to hold many",
        "Split it into specimens, or say that it is one specimen.",
    ),
    Code.DOUBTFUL_TRAY: (
        "The finder is unsure of a tray",
        "Look at its outlines and mend them, then say that they are right.",
    ),
    Code.LEFT_OUT: (
        "Objects that were left out could change the verdict",
        "Click them with “This is one”, or say that they are no specimens.",
    ),
    Code.TAKEN_OUT: (
        "Specimens that a person took out could change the verdict",
        "Take them back in, or say that they are no specimens of this lot.",
    ),
}


@dataclass(frozen=True)
class Uncounted:
    """A file, a picture or some objects that may hold specimens which were not counted."""

    code: Code
    name: str
    cause: str
    subject: tuple[str, ...]
    """What tells it from another gap of the same name: paths, data keys or ids."""
    size: int | None = None
    """How many specimens it holds at most; None if that is not known."""
    ids: tuple[str, ...] = ()
    """A specimen by which the window can show it."""

    @property
    def waiver(self) -> str:
        """What `Project.waivers` holds once a person has dismissed this gap. A gap that grows needs a new one."""
        digest = hashlib.sha256("\0".join(self.subject).encode(errors="replace")).hexdigest()[:12]
        return f"{self.code} {self.size or ''} {self.name} {digest}"


def gaps_in(skipped: Skipped) -> list[Uncounted]:
    code, names = Code.STOPPED if skipped.problem.code == Code.STOPPED else Code.UNREAD, skipped.problem.specimens
    cause = skipped.problem.message
    subject = (*skipped.roots, cause * (code == Code.UNREAD))
    return [Uncounted(code, name, cause, subject) for name in names or ("",) if skipped.may_hold_specimens]


def find_uncounted(project: Project, answers: Answers) -> Iterator[Uncounted]:
    """Yield every gap, whether or not a person has dismissed it."""
    for skipped in project.skipped:
        yield from gaps_in(skipped)
    for path in undone_files(project):
        name = PureWindowsPath(path).name  # It takes either slash, from whichever computer.
        yield Uncounted(Code.TAKEN_OUT, name, "Imported, and taken out again with Undo.", (path,))
    for problem in empty_trays(project):
        for each in (each for each in project.specimens if each.tray and not each.place):
            yield Uncounted(Code.NOTHING_FOUND, each.name, problem.message, (each.tray,))
    for finding in answers.findings:
        for specimen in filter(None, map(project.by_id.get, finding.ids if finding.code == Code.UNSPLIT else ())):
            yield Uncounted(Code.UNSPLIT, specimen.name, finding.message, (specimen.data,), ids=(specimen.id,))
    for tray in project.trays:
        first = tuple(specimen.id for specimen in project.specimens if specimen.tray == tray.picture.id)[:1]
        if tray.doubt:
            yield Uncounted(Code.DOUBTFUL_TRAY, tray.picture.name, DOUBTS[tray.doubt], (tray.picture.id,), ids=first)
        if count := len(tray.possible):
            cause = f"{count_of(count, 'object was', 'objects were')} seen and not counted."
            yield Uncounted(Code.LEFT_OUT, tray.picture.name, cause, (tray.picture.id,), count, first)


def taken_out_of(project: Project) -> tuple[str, ...]:
    """Return the ids of the excluded specimens, less copies of counted ones, and the names of the removed ones."""
    counted = {each.data for each in project.included}
    excluded = (s.id for s in project.specimens if s.excluded and s.data not in counted and (s.place or not s.tray))
    return (*excluded, *project.details.removed)


def find_gaps(project: Project, answers: Answers) -> Iterator[Uncounted]:
    """Yield all that a verdict must allow for: what was not counted, and what a person excluded or removed."""
    yield from find_uncounted(project, answers)
    if taken_out := taken_out_of(project):
        yield Uncounted(Code.TAKEN_OUT, "excluded or removed", "", taken_out, len(taken_out))


def hide_a_gap(ids: Collection[str], project: Project, answers: Answers) -> bool:
    """Return whether removing these specimens would take with them a gap that nobody has dismissed."""
    before, after = (
        {x.waiver for x in find_uncounted(each, answers)} for each in (project, edits.remove(project, ids))
    )
    return bool(before - after - set(project.waivers))


def uncounted_blockers(gaps: list[Uncounted]) -> list[Blocker]:
    """Return one blocker for each sort of gap."""
    blockers = []
    for code, (message, next_step) in _ADVICE.items():
        if own := [gap for gap in gaps if gap.code == code]:
            named = [f"{gap.name} ({gap.size:,})" if gap.size else f"“{gap.name}”" for gap in own]
            ids = tuple(each for gap in own for each in gap.ids)
            text = f"{message}: {abbreviated_list(named, 3)}."
            blockers.append(Blocker(code, text, next_step, Remedy.DISMISS, ids, tuple(gap.waiver for gap in own)))
    return blockers
