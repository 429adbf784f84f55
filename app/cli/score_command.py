"""The command that scores saved models."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict, replace
from pathlib import Path

from morphosort.app.cli import arguments
from morphosort.app.cli.common import format_table, opened_inputs, read_like, require_writable
from morphosort.app.cli.outcome import Outcome
from morphosort.engine.core.progress import Progress
from morphosort.engine.learning.model import load_model
from morphosort.engine.reports.formats.writers import write_report
from morphosort.engine.reports.validation import score_report
from morphosort.engine.workflows.scoring.scoring import score_models
from morphosort.engine.workflows.scoring.sources import open_sources


def add_score_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL")
    arguments.add_inputs(parser)
    parser.add_argument("--against", type=Path, metavar="MODEL", help="compare with this model")
    arguments.add_report(parser)


def score(options: Namespace, progress: Progress) -> Outcome:
    models = [replace(load_model(path), name=path.stem) for path in (options.model, options.against) if path]
    read_like(first := models[0], options)
    require_writable(options)
    sources = open_sources(
        first,
        options.inputs,
        progress,
        lambda paths, part: opened_inputs(options, part, paths, examples=first.examples),
    )
    card = score_models(models, sources, progress.part(0.1, 1))
    if options.report:
        write_report(options.report, score_report(card))
    result = {
        "n": len(card.names),
        "classes": card.classes,
        "balanced_accuracy": card.scores[0].balanced_accuracy,
        "interval": card.scores[0].interval,
        "models": list(map(asdict, card.scores)),
        "difference": card.difference and asdict(card.difference),
        "better": card.better and card.better.model,
    }
    tables = (line for table in card.tables()[:2] for line in ("", *format_table(table.columns, table.rows)))
    return Outcome(result, [*filter(None, (card.verdict, card.detail)), *tables], list(card.problems))
