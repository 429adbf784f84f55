"""The lot report: what was found in a day's lot, and how far it can be trusted."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from morphosort.engine.core.blocks import Bar, Block, Cell, Letterhead, Note, Report, Share, Signature, Table
from morphosort.engine.core.palette import colour_of
from morphosort.engine.core.problems import count_of
from morphosort.engine.learning.metrics import wilson_interval
from morphosort.engine.project.assets import COLOUR
from morphosort.engine.project.outputs import MAKER
from morphosort.engine.project.types import Project
from morphosort.engine.project.versions import SOFTWARE_VERSION
from morphosort.engine.reports.pictures import tray_picture
from morphosort.engine.reports.validation import model_facts
from morphosort.engine.reports.writers import write_report, write_table
from morphosort.engine.workflows.lots.lot import SortedLot, now
from morphosort.engine.workflows.lots.sorting import Verdict
from morphosort.engine.workflows.trays import layout_of

UNREVIEWED = "awaiting review"
_NAMES_AT_ONCE = 500


def shares(classes: Sequence[str], lot: Sequence[Verdict]) -> list[tuple[str, int, float, float, float]]:
    """Name, count, share and its 95% interval, for each class and for those that await review."""
    counts = Counter(verdict.final for verdict in lot)
    names = [*dict.fromkeys([*classes, *filter(None, counts)]), *([""] if counts[""] else [])]
    return [
        (name or UNREVIEWED, counts[name], counts[name] / max(len(lot), 1), *wilson_interval(counts[name], len(lot)))
        for name in names
    ]


def count_table(title: str, classes: Sequence[str], lot: Sequence[Verdict]) -> Table:
    counted = shares(classes, lot)
    rows: list[list[Cell]] = [
        [name, count, Share(share), f"{low:.1%} to {high:.1%}"] for name, count, share, low, high in counted
    ]
    bars = [Bar(colour_of(row[0], classes), *row[2:]) for row in counted]
    return Table(title, ["Class", "Count", "Share", "95% interval"], rows, bars=bars)


def summary(project: Project, lot: Sequence[Verdict]) -> str:
    found = [f"{count:,} {name} ({share:.0%})" for name, count, share, _, _ in shares(project.classes, lot) if count]
    listed = (
        ", ".join(found)
        if len(found) <= 8
        else f"{len(found)} classes, {sum(v.awaits_review for v in lot):,} {UNREVIEWED}"
    )
    unread = sum(max(1, len(each.problem.specimens)) for each in project.skipped)
    gap = (
        f" Another {unread:,} could not be read, and are not counted." if unread > 1 else " One more could not be read."
    )
    return f"{count_of(len(lot), 'specimen')}: {listed}.{gap if unread else ''}"


def answer_table(lot: SortedLot) -> Table:
    """`class` is a best guess even before review, as scripts expect; `final` is what the report counts."""
    scores = [f"score {name}" for name in lot.model.classes]
    rows = [
        [
            verdict.specimen.name,
            verdict.specimen.decision or verdict.best,
            verdict.text,
            verdict.specimen.decision,
            "yes" if verdict.awaits_review else "no",
            verdict.specimen.group,
            *([None] * len(scores) if verdict.row is None else lot.answers.scores[verdict.row].tolist()),
            verdict.final or UNREVIEWED,
        ]
        for verdict in lot.verdicts
    ]
    return Table("Answers", ["name", "class", "answer", "decision", "review", "group", *scores, "final"], rows)


def save_answers(path: Path, lot: SortedLot) -> None:
    write_table(path, answer_table(lot))


def save_report(path: Path, lot: SortedLot) -> None:
    write_report(path, lot_report(lot))


def lot_report(lot: SortedLot, letterhead: Letterhead = Letterhead()) -> Report:  # noqa: B008 (it is frozen)
    """What is signed comes first, and on paper is one page for a typical lot."""
    project, details = lot.project, lot.details
    is_whole = len(lot.verdicts) == len(project.specimens) and not (project.skipped or details.removed)
    blocks: list[Block] = [
        Note(summary(replace(project, classes=lot.classes), lot.verdicts), lead=True),
        Table("", [], list(_facts(lot))),
        *([Note(f"Remarks: {details.remarks}")] if details.remarks else []),
        count_table("The whole lot" if is_whole else "The part of the lot that was counted", lot.classes, lot.verdicts),
        *_warnings(lot),
        *_not_counted(lot),
        *_trays(lot),
        Table("", [], list(_method(lot))),
        Signature("Signature"),
        _specimens(lot),
    ]
    title = f"Lot report: {details.name}" if details.name else "Lot report"
    return Report(title, blocks, f"{MAKER} {SOFTWARE_VERSION}", letterhead)


def _facts(lot: SortedLot) -> Iterator[tuple[str, Cell]]:
    details, decided = lot.details, [verdict for verdict in lot.verdicts if verdict.specimen.decision]
    corrected = sum(verdict.specimen.decision != verdict.best for verdict in decided)
    waiting = sum(verdict.awaits_review for verdict in lot.verdicts)
    yield "Lot", details.name or "not named"
    yield "Operator", details.operator or "not named"
    yield "Date", now()[:16].replace("T", " ")
    if details.sample:
        yield "Sample", details.sample
    yield "Review", f"{len(decided):,} decided by the operator ({corrected:,} corrected); {waiting:,} still unreviewed"
    if excluded := len(lot.project.specimens) - len(lot.verdicts):
        yield "Excluded", f"{count_of(excluded, 'specimen')}, not counted here"
    if details.removed:
        yield "Removed", f"{count_of(len(details.removed), 'specimen')}, not counted here"


def _method(lot: SortedLot) -> Iterator[tuple[str, Cell]]:
    confidence = lot.project.confidence
    yield "Sorted", "; ".join(lot.answers.sorted_by)
    yield from model_facts(lot.model)
    yield f"In validation, at {confidence:.0%} confidence", str(lot.model.validation.tradeoff(confidence))


def _warnings(lot: SortedLot) -> Iterator[Table]:
    rows = [
        [each.message, ", ".join(each.specimens) if len(each.specimens) <= 6 else f"{len(each.specimens):,} of them"]
        for each in lot.warnings
    ]
    if rows:
        yield Table("Warnings", ["Warning", "Specimens"], rows)


def _not_counted(lot: SortedLot) -> Iterator[Table]:
    project = lot.project
    rows = [[name, each.problem.message] for each in project.skipped for name in each.problem.specimens or ("",)]
    rows += [[specimen.name, "Excluded by the operator."] for specimen in project.specimens if specimen.excluded]
    rows += [[name, "Removed by the operator."] for name in lot.details.removed]
    if rows:
        yield Table("Not counted", ["Name", "Cause"], rows)


def _trays(lot: SortedLot) -> Iterator[Block]:
    on_tray: dict[str, list[Verdict]] = defaultdict(list)
    for verdict in lot.verdicts:
        on_tray[verdict.specimen.tray].append(verdict)
    trays = [(tray, own) for tray in lot.project.trays if (own := on_tray[tray.picture.id])]
    if len(trays) > 1:
        counts = [(tray.picture.name, Counter(each.final or UNREVIEWED for each in own)) for tray, own in trays]
        rows = [[name, found.total(), ", ".join(f"{n:,} {c}" for c, n in found.most_common())] for name, found in counts]
        yield Table("Trays", ["Tray", "Specimens", "Found"], rows)
    for tray, own in trays:
        colours = {verdict.specimen.place: colour_of(verdict.final, lot.classes) for verdict in own}
        title = f"{tray.picture.name}: each specimen numbered, in the colour of its class's bar."
        image = lot.store.get(tray.picture.key_of(COLOUR) or tray.picture.data)
        yield tray_picture(title, image, layout_of(tray, lot.store), colours)


def _specimens(lot: SortedLot) -> Table:
    """On paper they are listed by result, and those of a tray by their numbers."""
    tray_names = {tray.picture.id: tray.picture.name for tray in lot.project.trays}
    listed: dict[str, dict[str, list[str]]] = {name: defaultdict(list) for name in (*lot.classes, "")}
    for verdict in lot.verdicts:
        specimen, tray = verdict.specimen, tray_names.get(verdict.specimen.tray, "")
        mark = "" if not specimen.decision else "*" if specimen.decision == verdict.best else "**"
        listed.setdefault(verdict.final, defaultdict(list))[tray].append(f"{specimen.place if tray else specimen.name}{mark}")
    lines = [
        f"{result or UNREVIEWED}: {f'{tray} no. ' if tray else ''}{', '.join(names[start : start + _NAMES_AT_ONCE])}"
        for result, by_tray in listed.items()
        for tray, names in by_tray.items()
        for start in range(0, len(names), _NAMES_AT_ONCE)
    ]
    if any(verdict.specimen.decision for verdict in lot.verdicts):
        lines.append("* Confirmed by the operator.  ** Corrected by the operator.")
    rows = [[v.specimen.name, v.final or UNREVIEWED, v.text, v.specimen.decision] for v in lot.verdicts]
    columns = ["Specimen", "Result", "The model's answer", "The operator's decision"]
    return Table("Specimens", columns, rows, own_sheet=True, on_paper=lines)
