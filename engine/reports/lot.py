"""The lot report: a certificate for the customer, and then the method's details for those who ask."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from morphosort.engine.core.blocks import (
    Bar,
    Block,
    Cell,
    Letterhead,
    Note,
    Report,
    Share,
    Signature,
    Table,
    Tone,
    colour_of,
)
from morphosort.engine.core.codes import Code
from morphosort.engine.core.files import MAKER
from morphosort.engine.core.problems import abbreviated_list, count_of
from morphosort.engine.project.assets import COLOUR
from morphosort.engine.project.formats.versions import SOFTWARE_VERSION
from morphosort.engine.project.lot import Action, Event
from morphosort.engine.project.specimens import column_titles
from morphosort.engine.registry.kinds import kind_named
from morphosort.engine.reports.grading import grade_blocks, grams_text, mass_blocks, replicate_blocks, size_blocks
from morphosort.engine.reports.measurements import lot_measurements
from morphosort.engine.reports.pictures import fullest_slice, tray_picture
from morphosort.engine.workflows.lots.answers import Answer
from morphosort.engine.workflows.lots.assessment.accounting import find_uncounted
from morphosort.engine.workflows.lots.assessment.assess import limits_of
from morphosort.engine.workflows.lots.assessment.result import Assessment, Outcome
from morphosort.engine.workflows.lots.lot import SortedLot, model_title, shown_time
from morphosort.engine.workflows.lots.record import account, now, undone_files
from morphosort.engine.workflows.teaching import summaries
from morphosort.engine.workflows.trays import layout_of

UNREVIEWED = "awaiting review"
TONE_OF: dict[Outcome, Tone] = {"pass": "good", "fail": "bad", "undecided": "doubt"}
SHARES_EXPLAINED = (
    "The estimate allows for the model's errors and for what is unreviewed, so it can differ from the count."
)
_BULK_EXPLAINED = "The result is for this sample. The last interval is for the bulk, if the sample was drawn at random."
_TOLD_ELSEWHERE = (Code.DUPLICATE, Code.UNSPLIT, Code.DRIFT_WRONG_MODEL)
_NAMES_AT_ONCE, _MOST_LISTED, _MOST_NAMED = 500, 8, 16


def counts_of(lot: SortedLot) -> dict[str, int]:
    """Return the count of each class, and last of those that await review, if there are any."""
    waiting = sum(each.awaits_review for each in lot.counted)
    return lot.counts | ({waiting_title(lot): waiting} if waiting else {})


def waiting_title(lot: SortedLot) -> str:
    return f"flagged, {UNREVIEWED}" if _is_good_only(lot) else UNREVIEWED


def _is_good_only(lot: SortedLot) -> bool:
    return bool(lot.model and lot.model.validation.good_only)


def share_table(title: str, lot: SortedLot) -> Table:
    """Return each class's plain count and percentage, and then its corrected estimate."""
    rows: list[list[Cell]] = []
    bars: list[Bar | None] = []
    size = len(lot.counted)
    for name, count in counts_of(lot).items():
        share, plain = lot.assessment.shares.get(name), Share(count / max(size, 1))
        if share and share.estimate is not None:
            interval = _span(share.low, share.high) if share.low < share.high else "exact"
            rows.append([name, count, plain, Share(share.estimate), interval, _span(*share.in_bulk(size))])
            bars.append(Bar(colour_of(name, lot.classes), plain, share.low, share.high))
        else:
            rows.append([name, count, plain, None, "not known" if share else None, None])
            bars.append(Bar(colour_of(name, lot.classes), plain, plain, plain) if share else None)
    return Table(title, ["Class", "Count", "Share", "Estimate", "95% interval", "In the bulk"], rows, bars=bars)


def _span(low: float, high: float) -> str:
    return f"{100 * low:.1f} to {high:.1%}"


def verdict_text(assessment: Assessment) -> str:
    """Return the grade or verdict with its reason, unless that is a list of blockers; '' for a lot without limits."""
    reason = "" if assessment.blockers else assessment.reason
    if assessment.grade:
        better = f" {assessment.better.name} has not been shown, or ruled out." if assessment.better else ""
        return f"Grade: {assessment.grade}. {reason}{better}"
    lead = "No grade. " if any(each.name for each in assessment.grades) else ""
    return f"{lead}{assessment.outcome.capitalize()}. {reason}".strip() if assessment.outcome else ""


def summary(lot: SortedLot) -> str:
    """Return the plain counts and percentages, in a sentence."""
    counts, size = {name: count for name, count in counts_of(lot).items() if count}, len(lot.counted)
    listed = ", ".join(f"{count:,} {name} ({count / size:.1%})" for name, count in counts.items())
    if len(counts) > _MOST_LISTED:
        listed = f"{sum(map(bool, lot.counts.values()))} classes, {counts.get(waiting_title(lot), 0):,} {UNREVIEWED}"
    sentences = [f"{count_of(size, 'specimen')}: {listed}." if listed else f"{count_of(size, 'specimen')}."]
    if copies := len(lot.assessment.copies):
        sentences.append(f"{count_of(copies, 'copy is', 'copies are')} not counted again.")
    if unread := sum(each.code == Code.UNREAD for each in find_uncounted(lot.project, lot.answers)):
        sentences.append(f"{count_of(unread, 'file or specimen', 'files or specimens')} could not be read.")
    return " ".join(sentences)


def answer_table(lot: SortedLot) -> Table:
    """Return a row for each specimen. `class` is a best guess even before review; `final` is what is counted."""
    scores = [f"score {name}" for name in lot.taught_classes]
    own = ["name", "class", "answer", "decision", "review", "group", *scores, "final"]
    own += ["anomaly"] if _is_good_only(lot) else []
    marked = any(each.main.provisional for each in lot.project.included)
    own += ["landmarks"] if marked else []
    copies, notes = lot.assessment.copies, lot.details.notes
    own += [title for title, any_has in (("copy of", copies), ("note", notes)) if any_has]
    own += ["lot", "operator", "model"]
    others = column_titles(lot.project.specimens, own)
    rows = [
        [
            lot.names[answer.specimen.id],
            answer.specimen.decision or answer.best,
            answer.text,
            answer.specimen.decision,
            "yes" if answer.awaits_review else "no",
            answer.specimen.group,
            *([None] * len(scores) if answer.row is None else lot.answers.scores[answer.row].tolist()),
            _result(lot, answer),
            *([answer.anomaly] if _is_good_only(lot) else []),
            *([answer.specimen.main.mark] if marked else []),
            *([lot.names.get(copies.get(answer.specimen.id, ""), "")] if copies else []),
            *([notes.get(answer.specimen.id, "")] if notes else []),
            *(lot.details.name, lot.details.operator, model_title(lot.model)),
            *(answer.specimen.columns.get(title, "") for title in others.values()),
        ]
        for answer in lot.verdicts
    ]
    return Table("Answers", [*own, *others], rows)


def _result(lot: SortedLot, answer: Answer) -> str:
    return "a copy, not counted" if answer.specimen.id in lot.assessment.copies else answer.final or _no_class(lot)


def _no_class(lot: SortedLot) -> str:
    return UNREVIEWED if lot.model else "counted"


def lot_report(
    lot: SortedLot, letterhead: Letterhead | None = None, signed: str = "", *, paper: bool = False
) -> Report:
    """Return the report. `signed` is the time of its sign-off.

    On `paper` a typical lot takes one page, and the details and measurements follow only if the lot asks for them.
    """
    details, assessment = lot.details, lot.assessment
    status = f"Revision {details.revision}, " + (f"signed off by {details.operator}" if signed else "not signed off")
    finals = {each.specimen.id: each.final for each in lot.counted}
    grams = lot.thousand_mass.grams if lot.thousand_mass else None
    # These take the room that the trays and the list of specimens would have had on the certificate.
    is_full = bool(details.specification or details.sieves or details.replicates)
    has_details = details.print_details or not paper
    blocks: list[Block] = [
        *([Note(verdict_text(assessment), tone=TONE_OF[assessment.outcome])] if assessment.outcome else []),
        Note(summary(lot), lead=True),
        *([Note(f"Thousand-seed mass: {grams_text(grams)}.", lead=True)] if grams else []),
        Table("", [], list(_facts(lot, status, signed or now()))),
        *_blockers(assessment),
        *grade_blocks(lot),
        *_shares(lot),
        *mass_blocks(lot),
        *size_blocks(lot),
        *replicate_blocks(lot),
        *_warnings(lot),
        *_not_counted(lot),
        *_notes(lot),
        *([] if is_full else _trays(lot)),
        Table("How it was tested", [], list(_testing(lot))),
        Signature(f"Signature: {details.operator}" if details.operator else "Signature"),
    ]
    if has_details:
        blocks += [*_method(lot), _record(lot, signed), *(_trays(lot) if is_full else [])]
    if details.print_measurements or not paper:
        blocks += lot_measurements(lot.project, lot.store, finals, lot.classes, lot.sizes.fixed, _no_class(lot))
    if has_details or (lot.model and not is_full):
        blocks.append(_specimens(lot))
    title = f"Lot report: {details.name}" if details.name else "Lot report"
    return Report(title, blocks, f"{status}  ·  {MAKER} {SOFTWARE_VERSION}", letterhead or Letterhead())


def _shares(lot: SortedLot) -> Iterator[Block]:
    is_whole = len(lot.verdicts) == len(lot.project.specimens) and not (
        lot.details.removed or any(find_uncounted(lot.project, lot.answers))
    )
    if lot.counts:
        yield share_table("The whole lot" if is_whole else "The part of the lot that was counted", lot)
    explained = [SHARES_EXPLAINED] * bool(lot.model) + [_BULK_EXPLAINED] * bool(lot.counts)
    if text := " ".join([*explained, *lot.assessment.caveats]):
        yield Note(text)


def _blockers(assessment: Assessment) -> Iterator[Table]:
    if assessment.blockers:
        yield Table(
            "", ["What stands in the way", "Next step"], [[b.message, b.next_step] for b in assessment.blockers]
        )


def _facts(lot: SortedLot, status: str, time: str) -> Iterator[tuple[str, Cell]]:
    details = lot.details
    yield "Lot", details.name or "not named"
    yield "Operator", details.operator or "not named"
    yield "Date", shown_time(time)
    yield "Status", status
    if replaced := [each.detail for each in details.events if each.action == Action.REVISED]:
        yield "Replaces", ", ".join(replaced)
    stated = [("Species", details.species), ("Supplier", details.supplier), *details.fields.items()]
    stated += [("Sample", details.sample), ("Remarks", details.remarks)]
    yield from (each for each in stated if each[1])
    if changes := list(_changes(lot)):
        yield "Changed for this lot", "; ".join(changes)
    if excluded := len(lot.project.specimens) - len(lot.verdicts):
        yield "Excluded", f"{count_of(excluded, 'specimen')}, not counted here"
    if confirmed := sum(each.confirmed for each in lot.project.trays):
        yield "Outlines", f"A person accepted those of {count_of(confirmed, 'doubtful tray')}"
    if details.removed:
        yield "Removed", f"{count_of(len(details.removed), 'specimen')}, not counted here"


def _changes(lot: SortedLot) -> Iterator[str]:
    """Yield each change to the lot's specification, and how its limits and confidence depart from its model's."""
    model, limits = lot.model, limits_of(lot.model, lot.project)
    for event in lot.details.events:
        if subject := {Action.CHANGED_SPECIFICATION: "specification", Action.CHANGED_MASS: "mass"}.get(event.action):
            yield f"{subject}, by {event.operator or event.account} on {shown_time(event.time)}: {event.detail}"
    if lot.details.specification:
        yield from (f"added limit: {each}" for each in limits)
    elif model and set(limits) != set(model.limits):
        ours, theirs = (", ".join(map(str, each)) or "none" for each in (limits, model.limits))
        yield f"limits: {ours} (the model's: {theirs})"
    if model and lot.project.confidence != model.confidence:
        yield f"confidence: {lot.project.confidence:.0%} (the model's: {model.confidence:.0%})"


def _review(lot: SortedLot) -> str:
    decided = [each for each in lot.counted if each.specimen.decision]
    corrected = sum(each.specimen.decision != each.best for each in decided)
    waiting = sum(each.awaits_review for each in lot.counted)
    parts = [f"{len(decided):,} decided by the operator ({corrected:,} corrected)"]
    if alone := len(lot.counted) - len(decided) - waiting:
        parts.append(f"{alone:,} sorted by the model alone")
    return "; ".join([*parts, f"{waiting:,} doubtful and unreviewed"] if waiting else parts)


def _testing(lot: SortedLot) -> Iterator[tuple[str, Cell]]:
    """Yield how the lot was tested, in words for a customer."""
    if lot.model is None:
        decided = sum(bool(each.final) for each in lot.counted)
        by_eye = f"; {decided:,} sorted by the operator" if decided else ""
        yield "Method", f"Counted and measured from images, with no model{by_eye}"
        return
    validation = lot.model.validation
    yield "Model", model_title(lot.model)
    if validation.knows_misses:
        low, high = validation.interval
        accuracy = f"{validation.confusion.balanced_accuracy:.1%} (95% interval {low:.0%} to {high:.0%})"
        yield "Its accuracy", f"{accuracy}, averaged over the classes, on specimens that it had not seen"
    else:
        yield "Its accuracy", "not known"
    yield from (("Caution", text) for text in summaries.cautions(validation))
    yield "Review", _review(lot)
    if check := lot.assessment.spot_check:  # What a better grade still needs is no gap in this one.
        yield "Spot check", str(replace(check, waiting=()) if lot.assessment.outcome == "pass" else check)


def _method(lot: SortedLot) -> Iterator[Table]:
    if model := lot.model:
        confidence, learning = lot.project.confidence, kind_named(model.kind).learning
        methods = [
            learning.detector_named(each.method).as_method
            if model.validation.good_only
            else learning.method(each.method)
            for each in model.members
        ]
        rows = [
            ("Sorted", "; ".join(lot.answers.sorted_by)),
            ("Taught", f"{model.created[:10]}, with {model.taught:,} specimens"),
            ("Goes by", "; ".join(dict.fromkeys(each.title for each in methods))),
            (f"In validation, at {confidence:.0%} confidence", str(model.validation.tradeoff(confidence))),
        ]
        yield Table("The method in detail", [], rows)


def _record(lot: SortedLot, signed: str) -> Table:
    details = lot.details
    last = [Event(signed, details.operator, account(), Action.SIGNED, f"revision {details.revision}")] if signed else []
    rows = [
        [
            shown_time(x.time),
            x.operator,
            x.account,
            x.action.value,
            count_of(x.count, "specimen") if x.count else x.detail,
        ]
        for x in (*details.events, *last)
    ]
    return Table("Who did what", ["Time", "Operator", "Account", "Action", "Detail"], rows)


def _warnings(lot: SortedLot) -> Iterator[Table]:
    """Yield a table with one row for each message, however often it was given."""
    concerning: dict[str, list[tuple[str, ...]]] = defaultdict(list)
    told = {each.message for each in lot.assessment.blockers}
    for each in lot.warnings:
        if each.message not in told and each.code not in _TOLD_ELSEWHERE:
            concerning[each.message].append(each.specimens)
    rows = [
        [message, "; ".join(map(", ".join, groups)) if (count := sum(map(len, groups))) <= 16 else f"{count:,} of them"]
        for message, groups in concerning.items()
    ]
    if rows:
        yield Table("Warnings", ["Warning", "Specimens"], rows)


def _not_counted(lot: SortedLot) -> Iterator[Table]:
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
    if undone := undone_files(project):
        rows.append([abbreviated_list(undone, _MOST_NAMED), "Imported, and taken out again with Undo."])
    if rows:
        yield Table("Not counted", ["Name", "Cause"], rows)


def _notes(lot: SortedLot) -> Iterator[Table]:
    if rows := [[lot.names[each], text] for each, text in lot.details.notes.items() if each in lot.names]:
        yield Table("The operator's notes", ["Specimen", "Note"], rows)


def _trays(lot: SortedLot) -> Iterator[Block]:
    on_tray: dict[str, list[Answer]] = defaultdict(list)
    for answer in lot.counted:
        on_tray[answer.specimen.tray].append(answer)
    trays = [(tray, own) for tray in lot.project.trays if (own := on_tray[tray.picture.id])]
    if len(trays) > 1:
        counts = [(tray.picture.name, Counter(each.final or _no_class(lot) for each in own)) for tray, own in trays]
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


def _specimens(lot: SortedLot) -> Table:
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
            lines.append(f"{result or _no_class(lot)}: {'; '.join(parts[start : start + _NAMES_AT_ONCE])}")
    if any(answer.specimen.decision for answer in lot.verdicts):
        lines.append("* Confirmed by the operator.  ** Corrected by the operator.")
    rows = [[v.specimen.name, _result(lot, v), v.text, v.specimen.decision] for v in lot.verdicts]
    columns = ["Specimen", "Result", "The model's answer", "The operator's decision"]
    return Table("Specimens", columns, rows, own_sheet=True, on_paper=lines)
