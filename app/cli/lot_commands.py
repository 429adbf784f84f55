"""The commands that use a saved model."""

from argparse import Namespace
from dataclasses import replace

from morphosort.app.cli.common import aligned, opened_inputs
from morphosort.app.cli.outcome import Outcome
from morphosort.engine.core.problems import Problem
from morphosort.engine.core.progress import Progress
from morphosort.engine.learning.model import load_model
from morphosort.engine.project import edits
from morphosort.engine.reports import lot as lot_reports
from morphosort.engine.reports.writers import write_report, write_table
from morphosort.engine.workflows import trays
from morphosort.engine.workflows.lots.sorting import lot_warnings, sort_lot, verdicts


def classify(options: Namespace, progress: Progress) -> Outcome:
    model = load_model(options.model)
    options.kind, options.confidence = options.kind or model.kind, options.confidence or model.confidence
    options.channel = options.channel or model.channel
    options.y_down = options.y_down or model.y_down
    opened = opened_inputs(options, progress)
    project, store = (
        edits.with_lot(replace(opened.project, classes=()), name=options.lot_name, operator=options.operator),
        opened.store,
    )
    whole = [specimen for specimen in project.included if not specimen.tray and project.kind == model.kind]
    splits = trays.split_if_trays(model, whole, store, progress.part(0.1, 0.3))
    project = replace(trays.with_splits(project, splits), classes=model.classes)
    answers = sort_lot(model, project, store, progress.part(0.3, 1))
    lot = verdicts(model, project, answers)
    problems = [
        *opened.problems,
        *(Problem("tray", f"Split as a tray of {len(each.specimens)}.", (each.tray.picture.name,)) for each in splits),
        *lot_warnings(model, project, answers),
    ]
    if answers.refused:
        names = tuple(verdict.specimen.name for verdict in lot if verdict.row is None)
        problems.append(Problem("cannot-sort", "The model cannot take these specimens.", names))
    predictions = [
        {
            "name": v.specimen.name,
            "class": v.best,
            "review": v.state != "sure",
            "answer": v.state,
            "offered": v.offered,
            "final": v.final or None,
        }
        | {"scores": dict(zip(model.classes, answers.scores[v.row].tolist(), strict=True))}
        for v in lot
        if v.row is not None
    ]
    options.notices += problems
    result = {"model": model.identity, "predictions": predictions}
    if not predictions:
        return Outcome(
            result,
            [],
            problems,
            f"The model cannot take these specimens. {next(iter(answers.refused.values()), '')}",
        )
    is_page = options.output and options.output.suffix.lower() == ".html"
    if options.output and not is_page:
        write_table(options.output, lot_reports.answer_table(model, answers, lot))
    for path in filter(None, [is_page and options.output, options.report]):
        write_report(path, lot_reports.lot_report(model, project, store, answers))
    listed = [] if options.output else aligned(["Name", "Answer"], [(v.specimen.name, v.text) for v in lot])
    return Outcome(result, [*listed, lot_reports.summary(project, lot)], problems)
