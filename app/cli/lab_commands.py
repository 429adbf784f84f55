"""The commands for specifications, the lab's settings, the hand-over and the daily check."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict, replace
from pathlib import Path

from morphosort.app.cli import arguments
from morphosort.app.cli.common import format_table
from morphosort.app.cli.lot_commands import add_mapping, mapping_of, opened_for
from morphosort.app.cli.outcome import Outcome
from morphosort.engine.core.problems import MorphosortError
from morphosort.engine.core.progress import Progress
from morphosort.engine.learning.model import load_model
from morphosort.engine.project.specification import as_table
from morphosort.engine.reports.daily_check import check_report
from morphosort.engine.reports.formats.writers import write_report
from morphosort.engine.reports.sheets import write_specification
from morphosort.engine.workflows.lots.daily_check import REFERENCE, record_check
from morphosort.engine.workflows.lots.lab import library
from morphosort.engine.workflows.lots.lab.hand_over import deliver_waiting
from morphosort.engine.workflows.lots.lab.settings import load_settings, save_settings
from morphosort.engine.workflows.lots.stages import sort_opened


def add_grades_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("specification", nargs="?", metavar="SHEET", help="a sheet, or a name in the library; without it, list them")
    add("--model", type=Path, metavar="MODEL", help="the model to map its names to")
    add_mapping(parser)
    add("--keep", action="store_true", help="save it in the library, with its mapping")
    add("--operator", default="", help="who changed it")
    add("-o", "--output", type=Path, metavar="FILE", help="save it as a sheet, .csv or .xlsx")


def grades(options: Namespace, progress: Progress) -> Outcome:
    model = load_model(options.model) if options.model else None
    if not (chosen := library.choose_specification(options.specification, mapping_of(options), model)):
        if options.keep or options.output:
            raise MorphosortError("Name the sheet or specification to save.")
        found = library.read_library()
        names = [each.name for each in found.specifications]
        return Outcome({"specifications": names}, names, found.problems)
    if options.output:
        write_specification(options.output, chosen)
    if options.keep:
        chosen = library.save_in_library(chosen, model, options.operator)
    (columns, *rows), unmapped = as_table(replace(chosen, notes=())), chosen.unmapped(model.classes) if model else []
    lines = [*format_table(columns, rows), *chosen.notes, *chosen.changes]
    lines += [f"Not mapped to the model's classes: {', '.join(unmapped)}."] if unmapped else []
    return Outcome(asdict(chosen) | {"unmapped": unmapped}, lines, [])


def add_lab_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--operators", type=arguments.names, metavar="A,B", help="those who may sign; '' for anyone")
    add("--fields", type=arguments.names, metavar="A,B", help="the titles of the lab's own fields")
    add("--hand-over", metavar="FOLDER", help="for every signed report and its row of results; '' for none")


def lab(options: Namespace, progress: Progress) -> Outcome:
    """Show or change the lab's settings, and retry the reports that wait to be handed over."""
    settings = load_settings()
    if changes := {name: value for name in asdict(settings) if (value := getattr(options, name)) is not None}:
        settings = save_settings(replace(settings, **changes))
    handed = deliver_waiting()
    lines = [
        f"Operators: {', '.join(settings.operators) or 'anyone'}",
        f"Fields: {', '.join(settings.fields) or 'none'}",
        f"Hand-over: {settings.hand_over or 'none'}",
        *(f"Handed over {each}" for each in handed.delivered),
    ]
    result = asdict(settings) | {"delivered": list(map(str, handed.delivered)), "waiting": len(handed.waiting)}
    return Outcome(result, lines, handed.waiting)


def add_daily_arguments(parser: ArgumentParser) -> None:
    arguments.add_inputs(parser)
    arguments.add_report(parser)
    add = parser.add_argument
    add("--model", type=Path, metavar="MODEL", help="chart its answers too")
    add("--reference", default=REFERENCE, metavar="NAME", help="the tray's name, if there are several")
    add("--restart", action="store_true", help="start the charts again, after a change made on purpose")
    add("--operator", default="", help="for the record")


def daily(options: Namespace, progress: Progress) -> Outcome:
    model = load_model(options.model) if options.model else None
    options.trays = options.trays or not model
    tray = sort_opened(model, opened_for(model, options, progress), progress.part(0.1, 1), operator=options.operator)
    checks = record_check(tray, options.reference, restart=options.restart)
    if options.report:
        write_report(options.report, check_report(checks))
    charts = {name: [asdict(p) | {"in_control": p.in_control} for p in own] for name, own in checks.charts.items()}
    return Outcome({"in_control": not checks.problems, "charts": charts}, [checks.summary], checks.problems)
