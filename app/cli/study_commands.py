"""The commands that look at specimens without making a model."""

from argparse import ArgumentParser, Namespace
from collections import Counter
from dataclasses import asdict
from pathlib import Path

import numpy as np

from morphosort.app.cli import arguments
from morphosort.app.cli.common import format_records, format_table, opened_inputs, warnings_of, with_settings
from morphosort.app.cli.outcome import Outcome
from morphosort.engine.core.problems import count_of
from morphosort.engine.core.progress import Progress
from morphosort.engine.project.formats.outputs import Output
from morphosort.engine.project.types import AUTO
from morphosort.engine.registry.kinds import kind_named
from morphosort.engine.reports.formats.writers import write_report, write_table
from morphosort.engine.reports.studies import main_table, methods_of, problems_of, study_report
from morphosort.engine.workflows.inputs import checks
from morphosort.engine.workflows.labelling.advice import next_labels
from morphosort.engine.workflows.studies import comparison
from morphosort.engine.workflows.studies.catalogue import ready_for, study_named


def add_inspect_arguments(parser: ArgumentParser) -> None:
    arguments.add_inputs(parser)
    arguments.add_settings(parser)


def inspect(options: Namespace, progress: Progress) -> Outcome:
    opened = with_settings(opened_inputs(options, progress), options.set)
    project = opened.project
    specimens = [
        {"name": s.name, "label": s.label or None, "group": s.group or s.sequence or None, "shape": s.shape}
        | {"spacing": s.spacing, "unit": "mm" if s.main.millimetres else None, "excluded": s.excluded}
        | s.main.facts
        for s in project.specimens
    ]
    counts = Counter((s.label or "(no class)", " × ".join(map(str, s.shape))) for s in project.specimens)
    lines = [
        count_of(len(specimens), kind_named(project.kind).noun),
        *format_table(["Class", "Shape", "Count"], [(*key, n) for key, n in counts.items()]),
    ]
    findings = checks.check(project, opened.store, progress.part(0.1, 1))
    return Outcome(
        {"kind": project.kind, "specimens": specimens}, lines, [*opened.problems, *project.problems(findings)]
    )


def add_compare_arguments(parser: ArgumentParser) -> None:
    arguments.add_inputs(parser)
    arguments.add_settings(parser)
    arguments.add_seed(parser)
    add = parser.add_argument
    add("--methods", type=arguments.names, default=(), metavar="A,B")
    add("--method", metavar="NAME", help="one method alone")
    add("--sizes", type=arguments.numbers(int, 1), default=(), metavar="10,100", help="training specimens a class")
    add("--repeats", type=arguments.number(int, 1, 10_000), default=comparison.DEFAULT_REPEATS, metavar="N")


def compare(options: Namespace, progress: Progress) -> Outcome:
    opened = with_settings(opened_inputs(options, progress), options.set, options.seed, options.method or AUTO)
    methods = options.methods or ([options.method] if options.method else [])
    found = comparison.compare(
        opened.project, opened.store, progress.part(0.1, 1), methods, options.sizes, options.repeats
    )
    rows = [
        {"method": method, "size": size}
        | dict(zip(comparison.MEASURES, values.mean(axis=0).tolist(), strict=True))
        | {"median_f1": float(np.median(values[:, 0]))}
        for method, by_size in zip(found.methods, found.values, strict=True)
        for size, values in zip(found.sizes, by_size, strict=True)
    ]
    return Outcome({"rows": rows}, [found.verdict, *format_records(rows)], [*warnings_of(opened), *found.problems])


def add_study_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="STUDY")
    arguments.add_inputs(parser)
    arguments.add_settings(parser)
    arguments.add_seed(parser)
    add = parser.add_argument
    add("-o", "--output", type=Path, metavar="FILE", help="its main table, such as the scores, as .csv or .xlsx")
    add("--report", type=Path, metavar="FILE", help="all its tables: .pdf, .html, .xlsx or .csv")
    parser.set_defaults(output_type=Output.STUDY_TABLE)


def study(options: Namespace, progress: Progress) -> Outcome:
    opened = with_settings(ready_for(options.name, opened_inputs(options, progress)), options.set, options.seed)
    chosen = study_named(opened.project.kind, options.name)
    found = chosen.run(opened.project, opened.store, progress.part(0.1, 1))
    tables, lines = found.tables(), [found.verdict]
    for table in tables:
        long = f"{count_of(len(table.rows), 'row')}. --report saves them, and --json prints them."
        lines += ["", table.title, *([long] if table.own_sheet else format_table(table.columns, table.rows))]
    lines += ["", "Methods", *methods] if (methods := methods_of(found)) else []
    if options.output:
        write_table(options.output, main_table(tables), Output.STUDY_TABLE)
    if options.report:
        write_report(options.report, study_report(chosen.title, found))
    lines += [f"Saved {path}" for path in (options.output, options.report) if path]
    result = {"verdict": found.verdict, "tables": {t.title: {"columns": t.columns, "rows": t.rows} for t in tables}}
    return Outcome(result | {"methods": methods}, lines, [*opened.problems, *problems_of(found)])


def add_suggest_arguments(parser: ArgumentParser) -> None:
    arguments.add_inputs(parser)
    arguments.add_settings(parser)
    arguments.add_seed(parser)
    parser.add_argument("--count", type=arguments.number(int, 1, 1000), default=10, metavar="N", help="default 10")


def suggest(options: Namespace, progress: Progress) -> Outcome:
    opened = with_settings(opened_inputs(options, progress), options.set, options.seed)
    advice = next_labels(opened.project, opened.store, options.count, progress.part(0.1, 1))
    result = asdict(advice) | {
        "suggestions": [{"name": n, "class": c, "sure": sure} for n, c, sure in advice.suggestions]
    }
    return Outcome(result, [advice.sentence, "", *advice.names], [*opened.problems, *advice.problems])
