"""The lot report: a certificate for the customer, and then the method's details for those who ask."""

from collections.abc import Iterator
from dataclasses import replace

from morphosort.engine.core.blocks import (
    Bar,
    Block,
    Cell,
    Interval,
    Letterhead,
    Note,
    Report,
    Share,
    Signature,
    Table,
    Tone,
    colour_of,
    shown_time,
)
from morphosort.engine.core.codes import Code
from morphosort.engine.core.problems import count_of
from morphosort.engine.project.formats.versions import MADE_BY
from morphosort.engine.project.lot import Action, Event
from morphosort.engine.reports import lot_specimens
from morphosort.engine.reports.grading import grade_blocks, grams_text, mass_blocks, replicate_blocks, size_blocks
from morphosort.engine.reports.lot_specimens import UNREVIEWED
from morphosort.engine.reports.measurements import lot_measurements
from morphosort.engine.reports.validation import accuracy_text
from morphosort.engine.workflows.lots.assessment.accounting import find_uncounted
from morphosort.engine.workflows.lots.assessment.assess import limits_of
from morphosort.engine.workflows.lots.assessment.result import Assessment, Outcome
from morphosort.engine.workflows.lots.lot import SortedLot, model_title
from morphosort.engine.workflows.lots.record import account, now
from morphosort.engine.workflows.lots.sorting import blend_of
from morphosort.engine.workflows.teaching import summaries

TONE_OF: dict[Outcome, Tone] = {"pass": "good", "fail": "bad", "undecided": "doubt"}
_SHARES_EXPLAINED = (
    "The estimate allows for the model's errors and for what is unreviewed, so it can differ from the count."
)
_BULK_EXPLAINED = "The result is for this sample. The last interval is for the bulk, if the sample was drawn at random."
_MOST_LISTED = 8


def counts_of(lot: SortedLot) -> dict[str, int]:
    """Return the count of each class, and last of those that await review, if there are any."""
    title = f"flagged, {UNREVIEWED}" if lot.model and lot.model.validation.good_only else UNREVIEWED
    return lot.counts | ({title: lot.waiting} if lot.waiting else {})


def share_table(title: str, lot: SortedLot) -> Table:
    """Return each class's plain count and percentage, and then its corrected estimate."""
    rows: list[list[Cell]] = []
    bars: list[Bar | None] = []
    size = len(lot.counted)
    for name, count in counts_of(lot).items():
        share, plain = lot.assessment.shares.get(name), Share(count / max(size, 1))
        if share and share.estimate is not None:
            interval = Interval(_span(share.low, share.high) if share.low < share.high else "exact")
            rows.append([name, count, plain, Share(share.estimate), interval, Interval(_span(*share.in_bulk(size)))])
            bars.append(Bar(colour_of(name, lot.classes), plain, share.low, share.high))
        else:
            rows.append([name, count, plain, None, Interval("not known") if share else None, None])
            bars.append(Bar(colour_of(name, lot.classes), plain, plain, plain) if share else None)
    columns = ["Class", "Count", "Share", *["Estimate", "95% interval", "In the bulk"] * _has_estimates(lot)]
    return Table(title, columns, [row[: len(columns)] for row in rows], bars=bars)


def _has_estimates(lot: SortedLot) -> bool:
    return any(each.estimate is not None for each in lot.assessment.shares.values())


def shares_note(lot: SortedLot, *, with_bulk: bool) -> str:
    """Return what a reader of `share_table` needs to know."""
    explained = [_SHARES_EXPLAINED] * bool(lot.model) + [_BULK_EXPLAINED] * with_bulk
    return " ".join([*explained * _has_estimates(lot), *lot.assessment.caveats])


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
        listed = f"{sum(map(bool, lot.counts.values()))} classes, {lot.waiting:,} {UNREVIEWED}"
    sentences = [f"{count_of(size, 'specimen')}: {listed}." if listed else f"{count_of(size, 'specimen')}."]
    if copies := len(lot.assessment.copies):
        sentences.append(f"{count_of(copies, 'copy is', 'copies are')} not counted again.")
    if unread := sum(each.code in (Code.UNREAD, Code.STOPPED) for each in find_uncounted(lot.project, lot.answers)):
        sentences.append(f"{count_of(unread, 'file or specimen', 'files or specimens')} could not be read.")
    return " ".join(sentences)


def lot_report(
    lot: SortedLot, letterhead: Letterhead | None = None, signed: str = "", *, paper: bool = False
) -> Report:
    """Return the report. `signed` is the time of its sign-off.

    On `paper` a typical lot takes one page, and the details and measurements follow only if the lot asks for them.
    """
    details, assessment = lot.details, lot.assessment
    status = f"Revision {details.revision}, " + (f"signed off by {details.operator}" if signed else "not signed off")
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
        *lot_specimens.warning_blocks(lot),
        *lot_specimens.uncounted_blocks(lot),
        *lot_specimens.note_blocks(lot),
        *([] if is_full else lot_specimens.tray_blocks(lot)),
        Table("How it was tested", [], list(_testing(lot))),
        Signature(f"Signature: {details.operator}" if details.operator else "Signature"),
    ]
    if has_details:
        blocks += [*_method(lot), _record(lot, signed), *(lot_specimens.tray_blocks(lot) if is_full else [])]
    if details.print_measurements or not paper:
        blocks += lot_measurements(lot)
    if has_details or (lot.model and not is_full):
        blocks.append(lot_specimens.specimen_table(lot))
    title = f"Lot report: {details.name}" if details.name else "Lot report"
    return Report(title, blocks, f"{status}  ·  {MADE_BY}", letterhead or Letterhead())


def _shares(lot: SortedLot) -> Iterator[Block]:
    is_whole = len(lot.verdicts) == len(lot.project.specimens) and not (
        lot.details.removed or any(find_uncounted(lot.project, lot.answers))
    )
    if lot.counts:
        yield share_table("The whole lot" if is_whole else "The part of the lot that was counted", lot)
    if text := shares_note(lot, with_bulk=bool(lot.counts)):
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
    parts = [f"{len(decided):,} decided by the operator ({corrected:,} corrected)"]
    if alone := len(lot.counted) - len(decided) - lot.waiting:
        parts.append(f"{alone:,} sorted by the model alone")
    return "; ".join([*parts, f"{lot.waiting:,} doubtful and unreviewed"] if lot.waiting else parts)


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
        yield (
            "Its accuracy",
            f"{accuracy_text(validation)}, averaged over the classes, on specimens that it had not seen",
        )
    else:
        yield "Its accuracy", "not known"
    yield from (("Caution", text) for text in summaries.cautions(validation))
    yield "Review", _review(lot)
    if check := lot.assessment.spot_check:  # What a better grade still needs is no gap in this one.
        yield "Spot check", str(replace(check, waiting=()) if lot.assessment.outcome == "pass" else check)


def _method(lot: SortedLot) -> Iterator[Table]:
    if model := lot.model:
        confidence = lot.project.confidence
        rows = [
            ("Sorted", "; ".join(lot.answers.sorted_by)),
            ("Taught", f"{model.created[:10]}, with {model.taught:,} specimens"),
            ("Goes by", "; ".join(dict.fromkeys(each.method.title for each in blend_of(model).members))),
            (f"In validation, at {confidence:.0%} confidence", str(model.validation.tradeoff(confidence))),
        ]
        yield Table("The method in detail", [], rows)


def _record(lot: SortedLot, signed: str) -> Table:
    details = lot.details
    last = [Event(signed, details.operator, account(), Action.SIGNED, f"revision {details.revision}")] if signed else []
    rows = []
    for event in (*details.events, *last):
        detail = count_of(event.count, "specimen") if event.count else event.detail
        rows.append([shown_time(event.time), event.operator, event.account, event.action.value, detail])
    return Table("Who did what", ["Time", "Operator", "Account", "Action", "Detail"], rows)
