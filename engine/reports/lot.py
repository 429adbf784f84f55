"""The lot report: what was found in a day's lot, and how far it can be trusted."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime

from morphosort.engine.core.blocks import Block, Cell, Note, Report, Share, Table
from morphosort.engine.core.palette import COLOURS, colour_of
from morphosort.engine.core.problems import count_of
from morphosort.engine.learning.metrics import wilson_interval
from morphosort.engine.learning.model import Model
from morphosort.engine.project.store import Store
from morphosort.engine.project.types import Lot, Project
from morphosort.engine.project.versions import SOFTWARE_VERSION
from morphosort.engine.reports.pictures import share_picture, tray_picture
from morphosort.engine.reports.validation import model_facts
from morphosort.engine.workflows.lots.sorting import Answers, Verdict, lot_warnings, verdicts
from morphosort.engine.workflows.trays import layout_of

UNREVIEWED = "awaiting review"
_COLOUR_NAMES = dict(zip(COLOURS, ("blue", "orange", "green", "pink", "sky blue", "red", "olive", "wine"), strict=True))


def shares(classes: Sequence[str], lot: Sequence[Verdict]) -> list[tuple[str, int, float, float, float]]:
    """Name, count, share and its 95% interval, for each class and for those that await review."""
    counts = Counter(verdict.final for verdict in lot)
    names = [*dict.fromkeys([*classes, *filter(None, counts)]), *([""] if counts[""] else [])]
    return [
        (
            name or UNREVIEWED,
            counts[name],
            counts[name] / max(len(lot), 1),
            *wilson_interval(counts[name], len(lot)),
        )
        for name in names
    ]


def count_table(title: str, classes: Sequence[str], lot: Sequence[Verdict]) -> Table:
    rows: list[list[Cell]] = [
        [
            number,
            name,
            _COLOUR_NAMES.get(colour_of(name, classes), "grey"),
            count,
            Share(share),
            f"{low:.1%} to {high:.1%}",
        ]
        for number, (name, count, share, low, high) in enumerate(shares(classes, lot), 1)
    ]
    return Table(title, ["No.", "Class", "Colour", "Count", "Share", "95% interval"], rows)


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


def answer_table(model: Model, answers: Answers, lot: Sequence[Verdict]) -> Table:
    """`class` is a best guess even before review, as scripts expect; `final` is what the report counts."""
    scores = [f"score {name}" for name in model.classes]
    rows = [
        [
            verdict.specimen.name,
            verdict.specimen.decision or verdict.best,
            verdict.text,
            verdict.specimen.decision,
            "yes" if verdict.awaits_review else "no",
            verdict.specimen.group,
            *([None] * len(scores) if verdict.row is None else answers.scores[verdict.row].tolist()),
            verdict.final or UNREVIEWED,
        ]
        for verdict in lot
    ]
    return Table("Answers", ["name", "class", "answer", "decision", "review", "group", *scores, "final"], rows)


def lot_report(model: Model, project: Project, store: Store, answers: Answers) -> Report:
    lot, details = verdicts(model, project, answers), project.lot or Lot()
    classes = tuple(dict.fromkeys([*model.classes, *project.classes]))
    waiting = [verdict for verdict in lot if verdict.awaits_review]
    decided = [verdict for verdict in lot if verdict.specimen.decision]
    corrected = sum(verdict.specimen.decision != verdict.best for verdict in decided)
    facts: list[tuple[str, Cell]] = [
        ("Lot", details.name or "not named"),
        ("Operator", details.operator or "not named"),
        ("Date", datetime.now().strftime("%Y-%m-%d %H:%M")),
        ("Sorted", "; ".join(answers.sorted_by)),
        *model_facts(model),
        (
            f"In validation, at {project.confidence:.0%} confidence",
            str(model.validation.tradeoff(project.confidence)),
        ),
        (
            "Review",
            f"{len(decided):,} decided by the operator ({corrected:,} corrected); {len(waiting):,} still unreviewed",
        ),
    ]
    if len(lot) < len(project.specimens):
        facts.append(("Excluded", f"{count_of(len(project.specimens) - len(lot), 'specimen')}, not counted here"))
    if details.removed:
        facts.append(("Removed", f"{count_of(len(details.removed), 'specimen')}, not counted here"))
    is_whole = len(lot) == len(project.specimens) and not (project.skipped or details.removed)
    counted = shares(classes, lot)
    blocks: list[Block] = [
        Note(summary(replace(project, classes=classes), lot), lead=True),
        Table("", [], facts),
        count_table("The whole lot" if is_whole else "The part of the lot that was counted", classes, lot),
        share_picture(
            "Share of each class, by its number. Intervals allow for sampling, not for the model's mistakes.",
            [row[2:] for row in counted],
            [colour_of(row[0], classes) for row in counted],
        ),
        *_warnings(model, project, answers),
        *_not_counted(project),
    ]
    if waiting:
        blocks.append(
            Table(
                "Still unreviewed",
                ["Specimen", "The model's answer"],
                [[v.specimen.name, v.text] for v in waiting],
            )
        )
    rows = [[v.specimen.name, v.final or UNREVIEWED, v.text, v.specimen.decision] for v in lot]
    blocks += [
        *_trays(project, store, classes, lot),
        Table(
            "Specimens",
            ["Specimen", "Result", "The model's answer", "The operator's decision"],
            rows,
            own_sheet=True,
            new_page=True,
        ),
    ]
    facts.append(("Software", f"Morphosort {SOFTWARE_VERSION}"))
    return Report(
        f"Lot report: {details.name}" if details.name else "Lot report",
        blocks,
        f"Made by Morphosort {SOFTWARE_VERSION}",
    )


def _warnings(model: Model, project: Project, answers: Answers) -> Iterator[Table]:
    rows = [
        [
            problem.message,
            ", ".join(problem.specimens) if len(problem.specimens) <= 6 else f"{len(problem.specimens):,} of them",
        ]
        for problem in lot_warnings(model, replace(project, skipped=()), answers)
    ]
    if rows:
        yield Table("Warnings", ["Warning", "Specimens"], rows)


def _not_counted(project: Project) -> Iterator[Table]:
    rows = [[name, each.problem.message] for each in project.skipped for name in each.problem.specimens or ("",)]
    rows += [[specimen.name, "Excluded by the operator."] for specimen in project.specimens if specimen.excluded]
    rows += [[name, "Removed by the operator."] for name in (project.lot or Lot()).removed]
    if rows:
        yield Table("Not counted", ["Name", "Cause"], rows)


def _trays(project: Project, store: Store, classes: Sequence[str], lot: Sequence[Verdict]) -> Iterator[Block]:
    on_tray: dict[str, list[Verdict]] = defaultdict(list)
    for verdict in lot:
        on_tray[verdict.specimen.tray].append(verdict)
    for tray in project.trays:
        if own := on_tray[tray.picture.id]:
            colours = {verdict.specimen.place: colour_of(verdict.final, classes) for verdict in own}
            yield replace(count_table(f"Tray: {tray.picture.name}", classes, own), new_page=True)
            title = f"{tray.picture.name}: each specimen numbered, in the colour of its class."
            yield tray_picture(title, store.get(tray.picture.data), layout_of(tray, store), colours)
