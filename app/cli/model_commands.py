"""The commands that validate, teach and score a model."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

from morphosort.app.cli import arguments
from morphosort.app.cli.common import (
    format_table,
    opened_inputs,
    read_like,
    require_writable,
    warnings_of,
    with_settings,
)
from morphosort.app.cli.outcome import Outcome
from morphosort.engine.core.codes import Code
from morphosort.engine.core.problems import MorphosortError, Problem
from morphosort.engine.core.progress import Progress
from morphosort.engine.importing.labelling import class_named
from morphosort.engine.learning.model import Model, load_model
from morphosort.engine.project import edits
from morphosort.engine.project.formats.outputs import Output
from morphosort.engine.project.storage.folders import Opened
from morphosort.engine.project.types import Specimen
from morphosort.engine.registry.kinds import kind_named
from morphosort.engine.reports.formats.writers import write_report
from morphosort.engine.reports.validation import class_table, score_report, validation_report
from morphosort.engine.workflows.inputs.opening import matched_to
from morphosort.engine.workflows.placing import placing_summary, with_placer
from morphosort.engine.workflows.scoring.scoring import score_models
from morphosort.engine.workflows.scoring.sources import open_sources
from morphosort.engine.workflows.teaching import summaries
from morphosort.engine.workflows.teaching.recipes import with_limits
from morphosort.engine.workflows.teaching.train import teach_model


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


def _add_teaching_arguments(parser: ArgumentParser) -> None:
    arguments.add_inputs(parser)
    parser.add_argument("--method", metavar="NAME", help="default auto")
    parser.add_argument("--good", metavar="CLASS", help="teach with this class alone; all, if none has one")
    arguments.add_settings(parser)
    arguments.add_seed(parser)
    arguments.add_confidence(parser)
    arguments.add_report(parser)


def _opened_to_teach(options: Namespace, progress: Progress) -> Opened:
    opened = with_settings(opened_inputs(options, progress), options.set, options.seed, options.method, options.good)
    return replace(opened, project=replace(opened.project, confidence=options.confidence or opened.project.confidence))


def _validation_outcome(model: Model, options: Namespace, problems: Sequence[Problem]) -> Outcome:
    validation = model.validation
    confusion, tradeoff = validation.confusion, validation.tradeoff(model.confidence)
    figures = zip(
        confusion.sizes.tolist(),
        confusion.recall,
        confusion.precision,
        validation.coverage(model.confidence),
        (each[1:] for each in validation.recall_intervals()),
        strict=True,
    )
    result = {
        "method": model.recipe.method,
        "chosen": model.method,
        "settings": model.settings,
        "members": [{"method": m.method, "weight": m.weight, "settings": m.settings} for m in model.members],
        "n": len(validation.ids),
        "balanced_accuracy": confusion.balanced_accuracy,
        "interval": validation.interval,
        "macro_f1": confusion.macro_f1,
        "accuracy": confusion.accuracy,
        "auc": validation.auc,
        "classes": {
            name: dict(zip(("n", "recall", "precision", "coverage", "interval"), each, strict=True))
            for name, each in zip(model.classes, figures, strict=True)
            if each[0]
        },
        "confusion": {"classes": model.classes, "counts": confusion.counts.tolist()},
        "review": {
            "share": tradeoff.reviewed,
            "right": tradeoff.right if validation.knows_misses else None,
            "unlike": float(validation.unlike.mean()),
        },
        "ungrouped_gain": model.ungrouped_gain,
    }
    if not validation.knows_misses:  # With good specimens alone, each would flatter.
        result |= dict.fromkeys(("balanced_accuracy", "interval", "macro_f1", "accuracy"))
    if options.report:
        write_report(options.report, validation_report(model))
    table = class_table(validation, model.confidence)
    lines = [
        summaries.headline(validation),
        *summaries.cautions(validation),
        *summaries.context(model),
        f"{tradeoff}.",
        *([f"It places landmarks on bare photos. {placing_summary(model)}"] if model.placer else []),
        "",
        *format_table(table.columns, table.rows),
    ]
    problems = [*problems, *validation.problems]
    if shortfall := validation.shortfall(model.confidence):
        problems.append(Problem(Code.NEVER_SURE, f"Nothing is called sure. {shortfall}"))
    elif too_small := validation.too_small(model.confidence):
        problems.append(Problem(Code.NEVER_SURE, f"The smallest classes are never called sure. {too_small}"))
    return Outcome(result, lines, problems)


def add_evaluate_arguments(parser: ArgumentParser) -> None:
    _add_teaching_arguments(parser)
    parser.add_argument("--test", type=Path, nargs="+", action="extend", metavar="INPUT", help="score these, not folds")


def evaluate(options: Namespace, progress: Progress) -> Outcome:
    opened = _opened_to_teach(options, progress)
    problems, test = warnings_of(opened), None
    options.notices += problems
    if options.test:
        test, more = _test_specimens(options, opened, progress.part(0.1, 0.1))
        problems += more
    return _validation_outcome(
        teach_model(opened.project, opened.store, progress.part(0.1, 1), test=test), options, problems
    )


def _test_specimens(options: Namespace, taught: Opened, progress: Progress) -> tuple[list[Specimen], Sequence[Problem]]:
    """Read `--test` as the taught files were read. Return its specimens, in the taught classes, and any problems."""
    project, store = taught.project, taught.store
    keep_case = options.keep_case or bool(edits.case_variants(project.classes))
    alike = Namespace(**vars(options) | {"kind": None, "classes": (), "keep_case": keep_case})
    read_like(project, alike)
    other = matched_to(project.template, opened_inputs(alike, progress, options.test, store))
    if other.project.kind != project.kind:
        raise MorphosortError(f"The test files are {kind_named(other.project.kind).noun}s, and the others are not.")
    test = []
    for specimen in other.project.included:
        # A single class folder has no subfolder to tell its class.
        stated = specimen.label if other.project.classes else Path(specimen.source).parent.name
        label = class_named(stated, project.classes, keep_case=keep_case)
        if label or not options.classes:
            test.append(replace(specimen, label=label or specimen.label))
        if specimen.data not in store and specimen.data in other.store:
            store.hold(other.store.get(specimen.data))
    return test, other.problems


def add_train_arguments(parser: ArgumentParser) -> None:
    _add_teaching_arguments(parser)
    arguments.add_limits(parser)
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="MODEL")
    parser.set_defaults(output_type=Output.MODEL)


def train(options: Namespace, progress: Progress) -> Outcome:
    opened = _opened_to_teach(options, progress)
    options.notices += (problems := warnings_of(opened))
    project = with_limits(opened.project, options.limit)
    model = replace(teach_model(project, opened.store, progress.part(0.1, 1)), name=options.output.stem)
    model = with_placer(model, opened.project, opened.store, progress.part(1, 1))
    model.save(options.output)
    outcome = _validation_outcome(model, options, problems)
    result = outcome.result | {"method": model.method, "identity": model.identity}
    result["limits"] = list(map(asdict, model.limits))
    limits = [f"A lot passes with {'; '.join(map(str, model.limits))}."] if model.limits else []
    return replace(
        outcome, result=result, lines=[*outcome.lines, "", *limits, f"Saved {options.output} ({model.identity})."]
    )
