"""The lot report: what was found in a day's lot, and how far it can be trusted."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from morphosort.engine.core.blocks import Bar, Block, Cell, Letterhead, Note, Report, Share, Signature, Table, Tone
from morphosort.engine.core.files import MAKER
from morphosort.engine.core.palette import colour_of
from morphosort.engine.core.problems import count_of
from morphosort.engine.project.assets import COLOUR
from morphosort.engine.project.specimens import column_titles
from morphosort.engine.project.types import Project
from morphosort.engine.project.versions import SOFTWARE_VERSION
from morphosort.engine.reports.measurements import lot_measurements
from morphosort.engine.reports.pictures import fullest_slice, tray_picture
from morphosort.engine.reports.validation import model_facts
from morphosort.engine.workflows.lots.acceptance import Assessment, Outcome
from morphosort.engine.workflows.lots.lot import SortedLot, now, shown_time
from morphosort.engine.workflows.lots.verdicts import Verdict
from morphosort.engine.workflows.trays import empty_trays, layout_of

UNREVIEWED = "awaiting review"
TONE_OF: dict[Outcome, Tone] = {"pass": "good", "fail": "bad", "undecided": "doubt"}
SHARES_EXPLAINED = (
    "The estimated shares allow for the model's errors and for what is unreviewed, so they can differ from the counts. "
    "They are of these specimens, not of the bulk that they were drawn from."
)
_NAMES_AT_ONCE = 500


def counts_of(classes: Sequence[str], lot: Sequence[Verdict]) -> dict[str, int]:
    """For each class, and last for those that await review, if there are any."""
    counts = Counter(verdict.final for verdict in lot)
    waiting = {UNREVIEWED: counts[""]} if counts[""] else {}
    return {name: counts[name] for name in (*classes, *filter(None, counts))} | waiting


def share_table(title: str, lot: SortedLot) -> Table:
    """A count takes the model at its word, and a share allows for its errors."""
    rows: list[list[Cell]] = []
    bars: list[Bar | None] = []
    shares = lot.assessment.shares
    for name, count in counts_of(lot.classes, lot.verdicts).items():
        if share := shares.get(name):
            interval = f"{share.low:.1%} to {share.high:.1%}" if share.low < share.high else "exact"
            rows.append([name, count, Share(share.estimate), interval])
            bars.append(Bar(colour_of(name, lot.classes), share.estimate, share.low, share.high))
        else:
            rows.append([name, count, None, None])
            bars.append(None)
    return Table(title, ["Class", "Count", "Estimated share", "95% interval"], rows, bars=bars)


def verdict_text(assessment: Assessment) -> str:
    """'' for a lot without limits."""
    return f"{assessment.outcome.capitalize()}. {assessment.reason}" if assessment.outcome else ""


def summary(project: Project, lot: Sequence[Verdict]) -> str:
    """Counts only: as percentages, they would be taken for the lot's true shares."""
    found = [f"{count:,} {name}" for name, count in counts_of(project.classes, lot).items() if count]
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
    own = ["name", "class", "answer", "decision", "review", "group", *scores, "final"]
    own += ["anomaly"] if lot.model.validation.good_only else []
    marked = any(each.main.provisional for each in lot.project.included)
    own += ["landmarks"] if marked else []
    others = column_titles(lot.project.specimens, own)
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
            *([verdict.anomaly] if lot.model.validation.good_only else []),
            *([verdict.specimen.main.mark] if marked else []),
            *(verdict.specimen.columns.get(title, "") for title in others.values()),
        ]
        for verdict in lot.verdicts
    ]
    return Table("Answers", [*own, *others], rows)


def lot_report(
    lot: SortedLot, letterhead: Letterhead | None = None, signed: str = "", *, paper: bool = False
) -> Report:
    """On `paper`, one page for a typical lot. `signed` is the time at which its operator signs it off."""
    project, details, assessment = lot.project, lot.details, lot.assessment
    is_whole = len(lot.verdicts) == len(project.specimens) and not (project.skipped or details.removed)
    status = f"Revision {details.revision}, " + (f"signed off by {details.operator}" if signed else "not signed off")
    finals = {each.specimen.id: each.final for each in lot.verdicts}
    blocks: list[Block] = [
        Table("", [], list(_facts(lot, status, signed or now()))),
        *([Note(verdict_text(assessment), tone=TONE_OF[assessment.outcome])] if assessment.outcome else []),
        Note(summary(replace(project, classes=lot.classes), lot.verdicts), lead=True),
        share_table("The whole lot" if is_whole else "The part of the lot that was counted", lot),
        Note(" ".join([SHARES_EXPLAINED, *assessment.caveats])),
        *_warnings(lot),
        *_not_counted(lot),
        *_trays(lot),
        Table("How it was sorted", [], list(_method(lot))),
        Signature(f"Signature: {details.operator}" if details.operator else "Signature"),
        *(lot_measurements(project, lot.store, finals, lot.classes) if details.print_measurements or not paper else []),
        _specimens(lot),
    ]
    title = f"Lot report: {details.name}" if details.name else "Lot report"
    return Report(title, blocks, f"{status}  ·  {MAKER} {SOFTWARE_VERSION}", letterhead or Letterhead())


def _facts(lot: SortedLot, status: str, time: str) -> Iterator[tuple[str, Cell]]:
    details, decided = lot.details, [verdict for verdict in lot.verdicts if verdict.specimen.decision]
    corrected = sum(verdict.specimen.decision != verdict.best for verdict in decided)
    waiting = sum(verdict.awaits_review for verdict in lot.verdicts)
    yield "Lot", details.name or "not named"
    yield "Operator", details.operator or "not named"
    yield "Date", shown_time(time)
    yield "Status", status
    if details.sample:
        yield "Sample", details.sample
    if details.remarks:
        yield "Remarks", details.remarks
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
    """One row for each message, however often it was given."""
    concerning: dict[str, list[tuple[str, ...]]] = defaultdict(list)
    for each in lot.warnings:
        concerning[each.message].append(each.specimens)
    rows = [
        [message, "; ".join(map(", ".join, groups)) if (count := sum(map(len, groups))) <= 16 else f"{count:,} of them"]
        for message, groups in concerning.items()
    ]
    if rows:
        yield Table("Warnings", ["Warning", "Specimens"], rows)


def _not_counted(lot: SortedLot) -> Iterator[Table]:
    project = lot.project
    rows = [[name, each.problem.message] for each in project.skipped for name in each.problem.specimens or ("",)]
    rows += [[name, each.message] for each in empty_trays(project) for name in each.specimens]
    rows += [[s.name, "Excluded by the operator."] for s in project.specimens if s.excluded and (s.place or not s.tray)]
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
        rows: list[list[Cell]] = [
            [name, found.total(), ", ".join(f"{n:,} {c}" for c, n in found.most_common())] for name, found in counts
        ]
        yield Table("Trays", ["Tray", "Specimens", "Found"], rows)
    for tray, own in trays:
        colours = {verdict.specimen.place: colour_of(verdict.final, lot.classes) for verdict in own}
        title = f"{tray.picture.name}, coloured by class"
        image = lot.store.get(tray.picture.key_of(COLOUR) or tray.picture.data)
        layout = layout_of(tray, lot.store)
        if layout.labels.ndim == 3:
            (image, layout), title = fullest_slice(image, layout), f"One slice of {title}"
        yield tray_picture(title, image, layout, colours)


def _specimens(lot: SortedLot) -> Table:
    """On paper they are listed by result, and those of a tray by their numbers."""
    tray_names = {tray.picture.id: tray.picture.name for tray in lot.project.trays}
    listed: dict[str, dict[str, list[str]]] = {name: defaultdict(list) for name in (*lot.classes, "")}
    for verdict in lot.verdicts:
        specimen, tray = verdict.specimen, tray_names.get(verdict.specimen.tray, "")
        mark = "" if not specimen.decision else "*" if specimen.decision == verdict.best else "**"
        listed.setdefault(verdict.final, defaultdict(list))[tray].append(
            f"{specimen.place if tray else specimen.name}{mark}"
        )
    lines = []
    for result, by_tray in listed.items():
        parts = [f"{tray} no. {', '.join(numbers)}" for tray, numbers in by_tray.items() if tray] + by_tray.get("", [])
        for start in range(0, len(parts), _NAMES_AT_ONCE):
            lines.append(f"{result or UNREVIEWED}: {'; '.join(parts[start : start + _NAMES_AT_ONCE])}")
    if any(verdict.specimen.decision for verdict in lot.verdicts):
        lines.append("* Confirmed by the operator.  ** Corrected by the operator.")
    rows = [[v.specimen.name, v.final or UNREVIEWED, v.text, v.specimen.decision] for v in lot.verdicts]
    columns = ["Specimen", "Result", "The model's answer", "The operator's decision"]
    return Table("Specimens", columns, rows, own_sheet=True, on_paper=lines)
