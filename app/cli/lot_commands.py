"""The commands that use a saved model."""

from argparse import Namespace

from morphosort.app.cli.common import aligned, opened_inputs
from morphosort.app.cli.outcome import Outcome
from morphosort.engine.core.problems import Problem
from morphosort.engine.core.progress import Progress
from morphosort.engine.learning.model import load_model
from morphosort.engine.reports import lot as lot_reports
from morphosort.engine.reports.writers import PAGES
from morphosort.engine.workflows.lots.lot import sort_opened


def classify(options: Namespace, progress: Progress) -> Outcome:
    model = load_model(options.model)
    options.kind, options.confidence = options.kind or model.kind, options.confidence or model.confidence
    options.channel = options.channel or model.channel
    options.y_down = options.y_down or model.y_down
    sorted_lot = sort_opened(
        model,
        opened_inputs(options, progress),
        progress.part(0.1, 1),
        confidence=options.confidence,
        name=options.lot_name,
        operator=options.operator,
    )
    project, answers, lot = sorted_lot.project, sorted_lot.answers, sorted_lot.verdicts
    problems = [*sorted_lot.notices, *(each.problem for each in project.skipped), *sorted_lot.warnings]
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
    is_page = options.output and options.output.suffix.lower() in PAGES
    if options.output and not is_page:
        lot_reports.save_answers(options.output, sorted_lot)
    for path in filter(None, [is_page and options.output, options.report]):
        lot_reports.save_report(path, sorted_lot)
    listed = [] if options.output else aligned(["Name", "Answer"], [(v.specimen.name, v.text) for v in lot])
    return Outcome(result, [*listed, lot_reports.summary(project, lot)], problems)
