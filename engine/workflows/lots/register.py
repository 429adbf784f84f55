"""The register: a line for each lot. It is read from the lots' own folders, so it cannot disagree with them."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from morphosort.engine.core.blocks import Cell, Share, Table, shown_time
from morphosort.engine.core.case import equal_ignoring_case, occurrences
from morphosort.engine.core.codes import Code
from morphosort.engine.core.files import refuse_if_unavailable
from morphosort.engine.core.problems import MorphosortError, Problem, attach_problems
from morphosort.engine.core.progress import SILENT, Progress
from morphosort.engine.io.rasters.formats import path_sort_key
from morphosort.engine.io.walk import is_clutter
from morphosort.engine.learning.model import Model
from morphosort.engine.project.formats.layout import has_manifest
from morphosort.engine.project.storage import folders as storage
from morphosort.engine.project.storage.revisions import Entry, is_frozen, kept_entry, revision_numbers
from morphosort.engine.project.store import Store
from morphosort.engine.project.types import Project
from morphosort.engine.workflows.lots.arrivals import read_arrival, require_specimens
from morphosort.engine.workflows.lots.keeping import entry_from_header, keep_lot, new_folder, read_cached_entry
from morphosort.engine.workflows.lots.lot import new_lot, sort


@dataclass(frozen=True)
class Line:
    """One line of the register: a lot's latest revision."""

    folder: Path
    entry: Entry

    @property
    def status(self) -> str:
        return "signed" if self.entry.signed else "open"


@dataclass(frozen=True)
class Register:
    lines: tuple[Line, ...] = ()
    """Newest first."""
    problems: tuple[Problem, ...] = ()

    def search(self, words: str) -> "Register":
        """Return the lots that have every word somewhere in their details, dates, status or verdict."""

        def matches(line: Line) -> bool:
            entry = line.entry
            details = [entry.name, entry.sample, entry.remarks, entry.operator, entry.model, entry.outcome]
            details += (entry.species, entry.supplier, entry.specification, entry.grade, *entry.fields.values())
            text = " ".join([*details, line.status, shown_time(entry.started), shown_time(entry.signed)])
            return all(occurrences(word, text) for word in words.split())

        return replace(self, lines=tuple(filter(matches, self.lines)))

    def only(self, model: str | None = None, specification: str | None = None) -> "Register":
        """Return the lots of one model, by its title, name or identity, and of one specification. '' means none."""

        def matches(entry: Entry) -> bool:
            name, _, identity = entry.model.removesuffix(")").rpartition(" (")
            is_of_model = model in (None, entry.model, identity, name or identity)
            return is_of_model and (specification is None or equal_ignoring_case(specification, entry.specification))

        return replace(self, lines=tuple(line for line in self.lines if matches(line.entry)))

    @property
    def models(self) -> tuple[str, ...]:
        """The titles of the lots' models, the latest first; '' stands for no model."""
        return tuple(dict.fromkeys(line.entry.model for line in self.lines))

    @property
    def specifications(self) -> tuple[str, ...]:
        """The names of the lots' specifications, the latest first; '' stands for none."""
        return tuple(dict.fromkeys(line.entry.specification for line in self.lines))

    @property
    def classes(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for line in self.lines for name in line.entry.shares))

    def table(self) -> Table:
        """Return a row for each lot. A class that its model does not have is blank, and not 0."""
        classes, rows = self.classes, []
        fields = list(dict.fromkeys(title for line in self.lines for title in line.entry.fields))
        for line in self.lines:
            entry = line.entry
            row: list[Cell] = [entry.name, entry.revision, line.status, entry.outcome, shown_time(entry.started)]
            row += [shown_time(entry.signed), entry.operator, entry.sample, entry.remarks, entry.model]
            row += [entry.specimens, entry.waiting, entry.uncounted]
            for name in classes:
                row += shares_of(entry, name)
            row += [entry.species, entry.supplier, entry.specification, entry.grade, entry.mass, entry.thousand_mass]
            row += [entry.account, *map(entry.counts.get, classes), *map(entry.fields.get, fields)]
            rows.append([*row, str(line.folder)])
        columns = ["lot", "revision", "status", "verdict", "started", "signed", "operator", "sample", "remarks"]
        columns += ["model", "specimens", "unreviewed", "unread"]
        columns += [f"{part} {name}" for name in classes for part in ("share", "low", "high")]
        columns += ["species", "supplier", "specification", "grade", "mass", "thousand_mass", "account"]
        columns += [*(f"count {name}" for name in classes), *(f"field {title}" for title in fields)]
        return Table("Lots", [*columns, "folder"], rows)


def shares_of(entry: Entry, name: str) -> list[Share | None]:
    """Return a class's estimate and the ends of its interval. All are None where there is no estimate."""
    estimate, *ends = entry.shares.get(name, (None, 0, 0))
    return [None] * 3 if estimate is None else [Share(each or 0) for each in (estimate, *ends)]


def lots_with_same_name(lot: Project, places: Iterable[Path]) -> list[Line]:
    """Return the other lots, among these places, that have this lot's number."""
    name = lot.details.name
    headers = ((folder, storage.read_header(folder)) for folder in lot_folders(places)) if name else ()
    same = [
        folder
        for folder, other in headers
        if other and other.lot and other.id != lot.id and equal_ignoring_case(other.lot.name, name)
    ]
    return list(read_register(same).lines)


def require_unused_name(lot: Project, places: Iterable[Path], *, signed_only: bool = False) -> None:
    """Refuse a lot whose number another has, among these places. `signed_only` lets drafts of the same sample be."""
    for line in lots_with_same_name(lot, filter(Path.is_dir, places)):
        entry = line.entry
        if not signed_only or entry.signed or entry.revision > 1:
            when = (
                f"signed on {shown_time(entry.signed)}" if entry.signed else f"started on {shown_time(entry.started)}"
            )
            message = f"The number “{entry.name}” is used by a lot that was {when}."
            with attach_problems([Problem(Code.NAME_USED, message)]):
                raise MorphosortError(f"{message} Give another number, or open that lot from the register.")


def subfolders(folder: Path) -> list[Path]:
    try:
        return sorted((each for each in folder.iterdir() if each.is_dir() and not is_clutter(each)), key=path_sort_key)
    except OSError as error:
        refuse_if_unavailable(error, f"Could not open {folder}: ")
        raise MorphosortError(f"{folder} is not a folder.") from error


def lot_folders(places: Iterable[Path]) -> list[Path]:
    """Return the lots' folders. Each place is a lot, or a folder of lots."""
    found = (each for place in places for each in ([place] if has_manifest(place) else subfolders(place)))
    return [each for each in dict.fromkeys(map(Path.resolve, found)) if has_manifest(each)]


def read_register(places: Iterable[Path], progress: Progress = SILENT) -> Register:
    """List the lots in these places. Of a lot's copies the most advanced is listed, and any signed apart from it."""
    lines, problems = [], []
    for folder in progress.over(lot_folders(places), "Reading the lots"):
        try:
            header = storage.read_header(folder)
            if header is None:
                raise MorphosortError(f"{folder} cannot be read. Open it to see why.")
            if header.lot:
                lines.append(Line(folder, _latest(folder, header)))
        except MorphosortError as error:
            problems.append(Problem(Code.DAMAGED, str(error)))
    lines.sort(key=lambda line: (line.entry.revision, line.entry.signed, _changed(line.folder)))
    furthest = {line.entry.id: line for line in lines}
    kept = (line for line in lines if line is (best := furthest[line.entry.id]) or _is_signed_apart(line, best))
    unique = {repr(line.entry): line for line in kept}.values()
    return Register(
        tuple(sorted(unique, key=lambda line: (timestamp(line.entry.started), line.entry.name))[::-1]), tuple(problems)
    )


def _is_signed_apart(line: Line, other: Line) -> bool:
    """Return whether `line` has a signed revision that is not among the other's."""
    number = line.entry.revision
    if not line.entry.signed:
        return False
    with suppress(MorphosortError):
        return kept_entry(other.folder, number) != line.entry
    return True


def timestamp(time: str) -> float:
    """Return an ISO time in seconds since 1970, or 0 if it is not one."""
    try:
        return datetime.fromisoformat(time).timestamp()
    except (ValueError, OSError, OverflowError):
        return 0


def _changed(folder: Path) -> float:
    return max((each.stat().st_mtime for each in folder.glob("project*.jsonl")), default=0)


def _latest(folder: Path, header: Project) -> Entry:
    """Return the entry of a lot's latest revision, without opening its specimens."""
    entry = entry_from_header(header)
    if is_frozen(folder, header):
        entry = kept_entry(folder, revision_numbers(folder)[-1])
    elif (noted := read_cached_entry(folder)) and noted.revision == entry.revision:
        figures = ["model", "specimens", "waiting", "outcome", "shares", "uncounted", "reason", "counts"]
        figures += ("grade", "thousand_mass", "grades")
        entry = replace(entry, **{name: getattr(noted, name) for name in figures})
    # A lot without a start date goes by its last change.
    return replace(entry, started=entry.started or datetime.fromtimestamp(_changed(folder)).astimezone().isoformat())


def sort_subfolders(
    model: Model, parent: Path, register: Path, details: Mapping[str, Any], progress: Progress = SILENT
) -> tuple[Sequence[Path], Sequence[Problem]]:
    """Sort each subfolder as a lot of that name, kept in `register`. Return their folders, and any problems."""
    sources = [each for each in subfolders(parent) if not has_manifest(each) and each.resolve() != register.resolve()]
    if not sources:
        raise MorphosortError(f"{parent.name} has no subfolders. To sort it as one lot, import it as a folder.")
    folders, problems = [], []
    if loose := tuple(sorted(each.name for each in parent.iterdir() if each.is_file() and not is_clutter(each))):
        problems.append(Problem(Code.SKIPPED, "Files that lie in no subfolder are in no lot.", loose))
    for source, part in progress.shared_by(sources):
        store = Store()
        try:
            arrival = require_specimens(read_arrival(model, [source], store, part.part(0, 0.4)), model)
            if not arrival.specimens:
                raise MorphosortError(next(each for each in arrival.skipped if each.may_hold_specimens).problem.message)
            project = arrival.added_to(new_lot(model, **details, name=source.name))
            lot = sort(model, project, store, part.part(0.4, 1))
        except MorphosortError as error:
            problems.append(Problem(Code.SKIPPED, f"{source.name} was not sorted: {error}"))
            continue
        keep_lot(lot, folder := new_folder(register))
        folders.append(folder)
        if any(each.may_hold_specimens for each in arrival.skipped):
            problems.append(
                Problem(Code.UNREADABLE, f"Not everything in {source.name} was read. Its report names them.")
            )
    return folders, problems
