"""The commands that sort or count a lot, and list the kept ones."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

from morphosort.app.cli import arguments
from morphosort.app.cli.common import format_table, opened_inputs, read_like
from morphosort.app.cli.lot_results import lot_json, lot_text
from morphosort.app.cli.outcome import Outcome
from morphosort.engine.core.blocks import Letterhead, shown_time
from morphosort.engine.core.codes import Code
from morphosort.engine.core.problems import MorphosortError, Problem
from morphosort.engine.core.progress import Progress
from morphosort.engine.learning.model import Model, load_model
from morphosort.engine.project.formats.outputs import Output, require_distinct
from morphosort.engine.project.lot import Weighing
from morphosort.engine.project.specification import Specification
from morphosort.engine.project.storage.folders import Opened, require_new
from morphosort.engine.registry.kinds import kind_named
from morphosort.engine.reports import signing
from morphosort.engine.reports.formats.writers import PAGES
from morphosort.engine.reports.letterhead import letterhead_of
from morphosort.engine.reports.sheets import write_register
from morphosort.engine.workflows.inputs.opening import NothingReadError
from morphosort.engine.workflows.lots import keeping
from morphosort.engine.workflows.lots.assessment.result import ShareEstimate
from morphosort.engine.workflows.lots.decisions import read_decisions
from morphosort.engine.workflows.lots.lab.hand_over import deliver_waiting
from morphosort.engine.workflows.lots.lab.library import choose_specification
from morphosort.engine.workflows.lots.lot import SortedLot
from morphosort.engine.workflows.lots.register import read_register
from morphosort.engine.workflows.lots.sample.mass import checked_weighing, parse_grams
from morphosort.engine.workflows.lots.stages import sort_opened

_SAME_NAMES = (
    *("operator", "species", "supplier", "sample", "remarks", "replicates", "sieves"),
    *("print_measurements", "print_details"),
)
"""The options that set the field of `Lot` of their own name."""


def opened_for(model: Model | None, options: Namespace, progress: Progress) -> Opened:
    """Open the inputs as the model's own were. With no file of points, pictures are photos to place them on."""
    if model is None:
        return opened_inputs(options, progress)
    read_like(model, options)
    try:
        return opened_inputs(options, progress, examples=model.examples)
    except NothingReadError as error:
        on_photos = kind_named(model.kind).on_photos
        if any(each.code != Code.PASSED_OVER for each in error.problems) or on_photos is None:
            raise
        with suppress(NothingReadError):
            return opened_inputs(Namespace(**vars(options) | {"kind": on_photos.read_as, "y_down": False}), progress)
        raise


def add_classify_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL")
    add_count_arguments(parser)
    arguments.add_confidence(parser)
    add_mapping(parser)
    checking = parser.add_mutually_exclusive_group().add_argument
    checking("--trust-model", action="store_true", help="waive the spot check; the report says so")
    checking("--spot-check", type=int, metavar="N", help="check N sure answers, if more than 30")


def add_mapping(parser: ArgumentParser) -> None:
    meaning = "the model's classes that a name in the specification stands for; with none, it is judged by eye"
    parser.add_argument("--map", action="append", default=[], metavar="NAME=A+B", help=meaning)


def add_count_arguments(parser: ArgumentParser) -> None:
    arguments.add_inputs(parser)
    arguments.add_limits(parser)
    arguments.add_report(parser)
    add = parser.add_argument
    add("-o", "--output", type=Path, metavar="FILE", help="the answers as .csv or .xlsx, or a report as .pdf or .html")
    add("--grades", metavar="SHEET", help="a specification: its sheet, or its name in the library")
    add("--decisions", type=Path, metavar="SHEET", help="a person's classes, in the columns name and class")
    add(
        "--accept-drift",
        action="store_true",
        help="let the lot pass despite drift, unread files, doubtful trays or exclusions",
    )
    add = parser.add_argument_group("mass, size and replicates").add_argument
    add("--mass", metavar="GRAMS", help="the sample's mass, for the thousand-seed mass")
    add_many = partial(add, action="append", default=[])
    add_many("--class-mass", metavar="CLASS=GRAMS", help="a part that was picked out and weighed")
    add_many("--replicate-mass", metavar="GRAMS", help="that of 100 seeds; give it for each")
    add("--replicate-size", type=arguments.number(int, 1), default=100, metavar="N", help="seeds in each of those")
    add("--chaffy", action="store_true", help="those masses may vary by 6%%, not 4%%")
    add("--replicates", type=int, metavar="N", help="the trays, in their order, make N replicates")
    add("--sieves", type=arguments.numbers(float, 1e-9), metavar="MM,MM", help="apertures, for size classes by width")
    add = parser.add_argument_group("the record").add_argument
    for name in ("operator", "lot-name", "species", "supplier", "sample", "remarks", "lab"):
        add(f"--{name}", default="", help="for the report")
    add("--field", action="append", default=[], metavar="TITLE=TEXT", help="one of the lab's own")
    add("--logo", type=Path, metavar="PICTURE", help="for the report")
    add("--print-measurements", action="store_true", help="a PDF report has them only if asked")
    add("--print-details", action="store_true", help="likewise the method's details, and who did what")
    add("--keep", type=Path, metavar="FOLDER", help="save the lot in this new folder, which the window can open")
    add("--sign", action="store_true", help="sign the kept lot off")
    add("--hand-over", type=Path, metavar="FOLDER", help="put the signed report and a row of results there")
    parser.set_defaults(output_type=Output.ANSWERS)


def classify(options: Namespace, progress: Progress) -> Outcome:
    if options.spot_check == 0:
        raise MorphosortError("To do without a spot check, use --trust-model.")
    model, spot_check = load_model(options.model), 0 if options.trust_model else options.spot_check
    specification = choose_specification(options.grades, mapping_of(options), model)
    return _run_lot(model, specification, options, progress, confidence=options.confidence, spot_check=spot_check)


def count(options: Namespace, progress: Progress) -> Outcome:
    return _run_lot(None, choose_specification(options.grades, {}, None), options, progress)


def _run_lot(
    model: Model | None, specification: Specification | None, options: Namespace, progress: Progress, **others: Any
) -> Outcome:
    """Sort or count the inputs as a lot, and then keep, sign and report it as asked."""
    letterhead, details = letterhead_of(options.lab, options.logo), _details(options)
    if options.sign and not (options.keep and options.operator and options.lot_name):
        raise MorphosortError("--sign needs --keep, --lot-name and --operator.")
    if options.hand_over and not options.sign:
        raise MorphosortError("Only a signed report is handed over. Add --sign.")
    if options.keep:
        require_new(options.keep)
    require_distinct(list(filter(None, [options.decisions, options.output, options.report])))
    decisions = read_decisions(options.decisions) if options.decisions else []
    lot = sort_opened(
        model,
        opened_for(model, options, progress),
        progress.part(0.1, 1),
        limits=options.limit,
        specification=specification,
        decisions=decisions,
        accept_drift=options.accept_drift,
        **details | others,
    )
    problems = _problems(lot)
    options.notices += problems
    result = lot_json(lot)
    if model and not result["predictions"]:
        cause = next(iter(lot.answers.refused.values()), "")
        return Outcome(result, [], problems, f"The model cannot take these specimens. {cause}".strip())
    if options.keep:
        problems += _keep_and_sign(lot, options, letterhead)
    reported = replace(lot, signed_in=options.keep) if options.sign else lot
    is_page = options.output and options.output.suffix.lower() in PAGES
    if options.output and not is_page:
        signing.save_answers(options.output, reported)
    for path in filter(None, [options.output if is_page else None, options.report]):
        signing.save_report(path, reported, letterhead)
    answers = format_table(["Name", "Answer"], [(each.specimen.name, each.text) for each in lot.verdicts])
    return Outcome(result, [*(answers if model and not options.output else []), *lot_text(lot)], problems)


def _pairs(texts: Sequence[str], option: str) -> dict[str, str]:
    """Return the values of an option that is given as NAME=VALUE."""
    pairs: dict[str, str] = {}
    for name, sign, value in (map(str.strip, each.partition("=")) for each in texts):
        if not (name and sign) or name in pairs:
            raise MorphosortError(f"{option} needs NAME=VALUE, once for each name, and not “{name}{sign}{value}”.")
        pairs[name] = value
    return pairs


def mapping_of(options: Namespace) -> dict[str, list[str]]:
    return {name: [each.strip() for each in own.split("+")] for name, own in _pairs(options.map, "--map").items()}


def _details(options: Namespace) -> dict[str, Any]:
    """Return the fields of `Lot` that the options give."""
    classes = _pairs(options.class_mass, "--class-mass")
    weighing = Weighing(
        None if options.mass is None else parse_grams(options.mass, "--mass"),
        {name: parse_grams(text, f"The mass of “{name}”") for name, text in classes.items()},
        tuple(parse_grams(text, f"Replicate {number}") for number, text in enumerate(options.replicate_mass, 1)),
        options.replicate_size,
        options.chaffy,
    )
    return {name: getattr(options, name) for name in _SAME_NAMES} | {
        "name": options.lot_name,
        "fields": _pairs(options.field, "--field") or None,
        "weighing": None if weighing == Weighing() else checked_weighing(weighing),
    }


def _keep_and_sign(lot: SortedLot, options: Namespace, letterhead: Letterhead | None) -> Sequence[Problem]:
    """Keep the lot, and sign it if asked. Either is done whole, or leaves nothing in the way of another try."""
    folder, was_there = options.keep, options.keep.exists()
    keeping.keep_lot(lot, folder)
    if not options.sign:
        return ()
    try:
        signing.sign_folder(folder, letterhead=letterhead, hand_over=options.hand_over)
    except MorphosortError:
        keeping.discard_new_lot(folder, keep_folder=was_there)
        raise
    return deliver_waiting().waiting


def _problems(lot: SortedLot) -> list[Problem]:
    unread = lot.unread
    # In a lot, a file that was passed over and may hold specimens is as bad as one that failed.
    failures = (replace(each, code=Code.UNREADABLE) if each.code == Code.PASSED_OVER else each for each in unread)
    problems = [*(each for each in lot.notices if each not in unread), *failures, *lot.warnings]
    if lot.answers.refused:
        names = tuple(verdict.specimen.name for verdict in lot.verdicts if verdict.row is None)
        problems.append(Problem(Code.CANNOT_SORT, "The model cannot take these specimens.", names))
    return problems


def add_lots_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("folders", type=Path, nargs="+", metavar="FOLDER", help="lots, or folders of lots")
    add("--search", default="", metavar="WORDS", help="keep the lots that have all these words")
    add("--model", metavar="NAME", help="keep the lots of the model with this name or identity")
    add("--specification", metavar="NAME", help="keep the lots that were graded by this")
    add("-o", "--output", type=Path, metavar="FILE", help="a row for each lot, as .csv or .xlsx")


def lots(options: Namespace, progress: Progress) -> Outcome:
    register = (
        read_register(options.folders, progress).search(options.search).only(options.model, options.specification)
    )
    if options.output:
        write_register(options.output, register)
    listed = [
        asdict(line.entry)
        | {"shares": {name: asdict(ShareEstimate(*share)) for name, share in line.entry.shares.items()}}
        | {"folder": str(line.folder)}
        for line in register.lines
    ]
    entries = ((line.entry, line.status) for line in register.lines)
    rows = [(e.name, shown_time(e.started), e.revision, status, e.grade or e.outcome) for e, status in entries]
    text = format_table(["Lot", "Started", "Revision", "Status", "Verdict"], rows) if rows else ["No lot was found."]
    return Outcome({"lots": listed}, text, list(register.problems))
