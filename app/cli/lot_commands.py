"""The commands that use a saved model."""

from argparse import Namespace
from contextlib import suppress
from dataclasses import asdict, replace

from morphosort.app.cli.common import aligned, opened_inputs
from morphosort.app.cli.outcome import Outcome
from morphosort.engine.core.problems import MorphosortError, Problem
from morphosort.engine.core.progress import Progress
from morphosort.engine.learning.model import Model, load_model
from morphosort.engine.project.storage import Opened, require_new
from morphosort.engine.registry.kinds import kind_named
from morphosort.engine.reports import lot as lot_reports
from morphosort.engine.reports import signing
from morphosort.engine.reports.letterhead import letterhead_of
from morphosort.engine.reports.register import write_register
from morphosort.engine.reports.writers import PAGES
from morphosort.engine.workflows.inputs import NothingReadError
from morphosort.engine.workflows.lots import keeping
from morphosort.engine.workflows.lots.acceptance import Share
from morphosort.engine.workflows.lots.lot import shown_time, sort_opened
from morphosort.engine.workflows.lots.register import read_register


def _opened_lot(model: Model, options: Namespace, progress: Progress) -> Opened:
    """Where there is no file of points, pictures are photos to place them on."""
    try:
        return opened_inputs(options, progress)
    except NothingReadError as error:
        on_photos = kind_named(model.kind).on_photos
        if error.problems or on_photos is None:
            raise
        with suppress(NothingReadError):
            return opened_inputs(Namespace(**vars(options) | {"kind": on_photos.read_as, "y_down": False}), progress)
        raise


def classify(options: Namespace, progress: Progress) -> Outcome:
    model = load_model(options.model)
    options.kind, options.confidence = options.kind or model.kind, options.confidence or model.confidence
    options.channel = options.channel or model.channel
    options.y_down = options.y_down or model.y_down
    letterhead = letterhead_of(options.lab, options.logo)
    if options.sign and not (options.keep and options.operator and options.lot_name):
        raise MorphosortError("--sign needs --keep, --lot-name and --operator.")
    if options.keep:
        require_new(options.keep)
    sorted_lot = sort_opened(
        model,
        _opened_lot(model, options, progress),
        progress.part(0.1, 1),
        confidence=options.confidence,
        limits=options.limit,
        accept_drift=options.accept_drift,
        name=options.lot_name,
        operator=options.operator,
        sample=options.sample,
        remarks=options.remarks,
        print_measurements=options.print_measurements,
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
        | ({} if v.anomaly is None else {"anomaly": v.anomaly})
        for v in lot
        if v.row is not None
    ]
    options.notices += problems
    assessment = sorted_lot.assessment
    result = {
        "model": model.identity,
        "predictions": predictions,
        "shares": {name: asdict(share) for name, share in assessment.shares.items()},
        "verdict": assessment.outcome,
        "reason": assessment.reason,
        "limits": [asdict(each.limit) | {"verdict": each.outcome} for each in assessment.judgements],
        "settling": sorted_lot.settling,
        "caveats": assessment.caveats,
    }
    if not predictions:
        return Outcome(
            result,
            [],
            problems,
            f"The model cannot take these specimens. {next(iter(answers.refused.values()), '')}",
        )
    if options.keep:
        keeping.keep_lot(sorted_lot, options.keep)
    if options.sign:
        signing.sign_folder(options.keep, letterhead=letterhead)
        sorted_lot = replace(sorted_lot, signed_in=options.keep)
    is_page = options.output and options.output.suffix.lower() in PAGES
    if options.output and not is_page:
        signing.save_answers(options.output, sorted_lot)
    for path in filter(None, [options.output if is_page else None, options.report]):
        signing.save_report(path, sorted_lot, letterhead)
    listed = [] if options.output else aligned(["Name", "Answer"], [(v.specimen.name, v.text) for v in lot])
    shares = "; ".join(f"{name} {share}" for name, share in assessment.shares.items())
    told = [lot_reports.summary(project, lot), f"Estimated shares: {shares}.", lot_reports.verdict_text(assessment)]
    told += [f"To review: {', '.join(sorted_lot.settling)}."] if sorted_lot.settling else []
    told += assessment.caveats
    return Outcome(result, [*listed, *filter(None, told)], problems)


def lots(options: Namespace, progress: Progress) -> Outcome:
    register = read_register(options.folders, progress).search(options.search)
    if options.output:
        write_register(options.output, register)
    listed = [
        asdict(line.entry)
        | {"shares": {name: asdict(Share(*share)) for name, share in line.entry.shares.items()}}
        | {"folder": str(line.folder)}
        for line in register.lines
    ]
    rows = [
        (line.entry.name, shown_time(line.entry.started), line.entry.revision, line.status, line.entry.outcome)
        for line in register.lines
    ]
    text = aligned(["Lot", "Started", "Revision", "Status", "Verdict"], rows) if rows else ["No lot was found."]
    return Outcome({"lots": listed}, text, list(register.problems))
