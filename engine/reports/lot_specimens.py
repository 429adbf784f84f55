"""What a lot's reports say of single specimens and trays: their answers, warnings, and what was not counted."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from morphosort.engine.core.blocks import (
    Block,
    Cell,
    Table,
    colour_of,
)
from morphosort.engine.core.codes import Code
from morphosort.engine.core.problems import abbreviated_list
from morphosort.engine.project.assets import COLOUR
from morphosort.engine.project.specimens import column_titles
from morphosort.engine.reports.pictures import fullest_slice, tray_picture
from morphosort.engine.workflows.lots.answers import Answer
from morphosort.engine.workflows.lots.assessment.accounting import find_uncounted
from morphosort.engine.workflows.lots.lot import SortedLot, model_title
from morphosort.engine.workflows.teaching.summaries import cautions
from morphosort.engine.workflows.trays import layout_of

UNREVIEWED = "awaiting review"
_TOLD_ELSEWHERE = (Code.DUPLICATE, Code.UNSPLIT, Code.DRIFT_WRONG_MODEL)
_NAMES_AT_ONCE, _MOST_NAMED = 500, 16


def answer_table(lot: SortedLot) -> Table:
    """Return a row for each specimen. `class` is a best guess even before review; `final` is what is counted."""
    answers, copies, details = lot.verdicts, lot.assessment.copies, lot.details
    specimens, scores = [each.specimen for each in answers], list(map(lot.scores_of, answers))
    columns: dict[str, Sequence[Cell]] = {
        "name": [lot.names[each.id] for each in specimens],
        "class": [each.specimen.decision or each.best for each in answers],
        "answer": [each.text for each in answers],
        "decision": [each.decision for each in specimens],
        "review": ["yes" if each.awaits_review else "no" for each in answers],
        "group": [each.group for each in specimens],
        **{f"score {name}": [each.get(name) for each in scores] for name in lot.taught_classes},
        "final": [_result(lot, each) for each in answers],
    }
    if lot.model and lot.model.validation.good_only:
        columns["anomaly"] = [each.anomaly for each in answers]
    if any(each.main.provisional for each in lot.project.included):
        columns["landmarks"] = [each.main.mark for each in specimens]
    if copies:
        columns["copy of"] = [lot.names.get(copies.get(each.id, ""), "") for each in specimens]
    if details.notes:
        columns["note"] = [details.notes.get(each.id, "") for each in specimens]
    for title, text in (("lot", details.name), ("operator", details.operator), ("model", model_title(lot.model))):
        columns[title] = [text] * len(answers)
    others = column_titles(lot.project.specimens, columns)
    carried = ([each.columns.get(title, "") for each in specimens] for title in others.values())
    return Table("Answers", [*columns, *others], list(map(list, zip(*columns.values(), *carried, strict=True))))


def _result(lot: SortedLot, answer: Answer) -> str:
    return "a copy, not counted" if answer.specimen.id in lot.assessment.copies else answer.final or no_class_text(lot)


def no_class_text(lot: SortedLot) -> str:
    """Return what a report calls the specimens that are in no class."""
    return UNREVIEWED if lot.model else "counted"


def warning_blocks(lot: SortedLot) -> Iterator[Table]:
    """Yield a table with one row for each message, however often it was given."""
    concerning: dict[str, list[tuple[str, ...]]] = defaultdict(list)
    told = {each.message for each in lot.assessment.blockers}
    told.update(cautions(lot.model.validation) if lot.model else ())
    for each in lot.warnings:
        if each.message not in told and each.code not in _TOLD_ELSEWHERE:
            concerning[each.message].append(each.specimens)
    rows = []
    for message, groups in concerning.items():
        count = sum(map(len, groups))
        rows.append([message, "; ".join(map(", ".join, groups)) if count <= _MOST_NAMED else f"{count:,} of them"])
    if rows:
        yield Table("Warnings", ["Warning", "Specimens"], rows)


def uncounted_blocks(lot: SortedLot) -> Iterator[Table]:
    """Yield a table of all that came with the lot and is not in its count, with the cause of each."""
    project, rows = lot.project, []
    for gap in find_uncounted(project, lot.answers):
        is_dismissed = gap.waiver in project.waivers
        rows.append([gap.name, gap.cause + " A person says that no specimen is missing." * is_dismissed])
    for tray in project.trays:
        if tray.left_out in lot.store and (others := int(lot.store.get(tray.left_out).max()) - len(tray.possible)):
            rows.append([tray.picture.name, f"Left out as no specimen, such as a coin or label: {others:,}."])
    harmless = (each.problem for each in project.skipped if not each.may_hold_specimens)
    rows += [[abbreviated_list(each.specimens, _MOST_NAMED), each.message] for each in harmless]
    copies = defaultdict[str, list[str]](list)
    for copy in map(project.by_id.__getitem__, lot.assessment.copies):
        file = Path(copy.source)
        copies[f" in {file.name}" if copy.source and file.stem != copy.name else ""].append(copy.name)
    rows += [
        [abbreviated_list(names, _MOST_NAMED), f"Copies{where} of specimens that are counted once."]
        for where, names in copies.items()
    ]
    rows += [[s.name, "Excluded by the operator."] for s in project.specimens if s.excluded and (s.place or not s.tray)]
    rows += [[name, "Removed by the operator."] for name in lot.details.removed]
    if rows:
        yield Table("Not counted", ["Name", "Cause"], rows)


def note_blocks(lot: SortedLot) -> Iterator[Table]:
    if rows := [[lot.names[each], text] for each, text in lot.details.notes.items() if each in lot.names]:
        yield Table("The operator's notes", ["Specimen", "Note"], rows)


def tray_blocks(lot: SortedLot) -> Iterator[Block]:
    """Yield the counts of each tray, and its picture with the specimens coloured by class."""
    on_tray: dict[str, list[Answer]] = defaultdict(list)
    for answer in lot.counted:
        on_tray[answer.specimen.tray].append(answer)
    trays = [(tray, own) for tray in lot.project.trays if (own := on_tray[tray.picture.id])]
    if len(trays) > 1:
        counts = [(tray.picture.name, Counter(each.final or no_class_text(lot) for each in own)) for tray, own in trays]
        rows: list[list[Cell]] = [
            [name, found.total(), ", ".join(f"{n:,} {c}" for c, n in found.most_common())] for name, found in counts
        ]
        yield Table("Trays", ["Tray", "Specimens", "Found"], rows)
    for tray, own in trays:
        colours = {answer.specimen.place: colour_of(answer.final, lot.classes) for answer in own}
        title = f"{tray.picture.name}, coloured by class"
        image = lot.store.get(tray.picture.key_of(COLOUR) or tray.picture.data)
        layout = layout_of(tray, lot.store)
        if layout.labels.ndim == 3:
            (image, layout), title = fullest_slice(image, layout), f"One slice of {title}"
        yield tray_picture(title, image, layout, colours)


def specimen_table(lot: SortedLot) -> Table:
    """Return the table of specimens. On paper they are listed by result, and those of a tray by their numbers."""
    tray_names = {tray.picture.id: tray.picture.name for tray in lot.project.trays}
    listed: dict[str, dict[str, list[str]]] = {name: defaultdict(list) for name in (*lot.classes, "")}
    for answer in lot.counted:
        specimen, tray = answer.specimen, tray_names.get(answer.specimen.tray, "")
        mark = "" if not specimen.decision else "*" if specimen.decision == answer.best else "**"
        listed.setdefault(answer.final, defaultdict(list))[tray].append(
            f"{specimen.place if tray else specimen.name}{mark}"
        )
    lines = []
    for result, by_tray in listed.items():
        parts = [f"{tray} no. {', '.join(numbers)}" for tray, numbers in by_tray.items() if tray] + by_tray.get("", [])
        for start in range(0, len(parts), _NAMES_AT_ONCE):
            lines.append(f"{result or no_class_text(lot)}: {'; '.join(parts[start : start + _NAMES_AT_ONCE])}")
    if any(answer.specimen.decision for answer in lot.verdicts):
        lines.append("* Confirmed by the operator.  ** Corrected by the operator.")
    rows = [[v.specimen.name, _result(lot, v), v.text, v.specimen.decision] for v in lot.verdicts]
    columns = ["Specimen", "Result", "The model's answer", "The operator's decision"]
    return Table("Specimens", columns, rows, own_sheet=True, on_paper=lines)
