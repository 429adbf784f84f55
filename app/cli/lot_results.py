"""What a command prints of a lot, as JSON and as text."""

from dataclasses import asdict
from typing import Any

from morphosort.app.cli.common import format_table
from morphosort.engine.core.blocks import Note, Table, cell_text
from morphosort.engine.reports import grading
from morphosort.engine.reports import lot as lot_reports
from morphosort.engine.workflows.lots.assessment.result import Blocker, LimitResult
from morphosort.engine.workflows.lots.lot import SortedLot


def lot_json(lot: SortedLot) -> dict[str, Any]:
    assessment, size, check = lot.assessment, len(lot.counted), lot.assessment.spot_check
    predictions = [
        {
            "name": lot.names[v.specimen.id],
            "class": v.best,
            "review": v.state != "sure",
            "answer": v.state,
            "offered": v.offered,
            "final": v.final or None,
            "scores": lot.scores_of(v),
        }
        | ({} if v.anomaly is None else {"anomaly": v.anomaly})
        | ({"copy_of": lot.names[first]} if (first := assessment.copies.get(v.specimen.id)) else {})
        for v in lot.verdicts
        if v.row is not None
    ]
    return (
        {
            "model": lot.model.identity if lot.model else None,
            "predictions": predictions,
            "counted": size,
            "counts": lot.counts,
            "shares": {name: asdict(share) for name, share in assessment.shares.items()},
            "bulk": {name: share.in_bulk(size) for name, share in assessment.shares.items()},
            "verdict": assessment.outcome,
            "outlook": assessment.outlook,
            "reason": assessment.reason,
            "limits": list(map(_limit_json, assessment.limit_results)),
            "blockers": [_blocker_json(each, lot) for each in assessment.blockers],
            "settling": lot.settling,
            "spot_check": check and asdict(check) | {"waiting": [lot.names[each] for each in check.waiting]},
            "caveats": assessment.caveats,
        }
        | _grades_json(lot)
        | _sample_json(lot)
    )


def _limit_json(result: LimitResult) -> dict[str, Any]:
    limit = result.limit
    stated = {name: value for name, value in asdict(limit).items() if value}
    stated |= {"number": limit.number, "share": None} if limit.grams else {"share": limit.share}
    return (
        stated | {"verdict": result.outcome, "found": result.found} | ({"estimated": True} if result.estimated else {})
    )


def _blocker_json(blocker: Blocker, lot: SortedLot) -> dict[str, Any]:
    names = [lot.names[each] for each in blocker.ids]
    return {"code": blocker.code, "message": blocker.message, "next_step": blocker.next_step, "specimens": names}


def _grades_json(lot: SortedLot) -> dict[str, Any]:
    if not (specification := lot.details.specification):
        return {}
    grades = [
        {
            "name": grade.name,
            "verdict": grade.outcome,
            "outlook": grade.outlook,
            "limits": list(map(_limit_json, grade.limit_results)),
            "blockers": [_blocker_json(each, lot) for each in grade.blockers],
        }
        for grade in lot.assessment.grades
    ]
    better = lot.assessment.better.name if lot.assessment.better else None
    return {"specification": specification.name, "grade": lot.grade, "better_grade": better, "grades": grades}


def _sample_json(lot: SortedLot) -> dict[str, Any]:
    """Return the keys of the masses, size classes and replicates, of which each is there only if it was asked for."""
    result: dict[str, Any] = {}
    if thousand := lot.thousand_mass:
        result |= {"mass": lot.details.weighing.sample, "thousand_mass": thousand.grams}
        result |= {"thousand_mass_basis": thousand.basis, "mass_variation": thousand.variation}
        result["mass_shares"] = {name: asdict(share) for name, share in lot.mass_shares.items() if name}
    if lot.details.sieves:
        result["size_classes"] = list(map(asdict, lot.size_classes))
    if lot.details.replicates:
        replicates = lot.assessment.replicates
        result["replicates"] = replicates and asdict(replicates) | {"agree": replicates.agree}
    return result


def lot_text(lot: SortedLot) -> list[str]:
    assessment, lines = lot.assessment, [lot_reports.summary(lot)]
    if shares := "; ".join(f"{name} {share}" for name, share in assessment.shares.items()):
        lines.append(f"Estimated shares: {shares}.")
    grades = grading.grade_blocks(lot) if lot.details.specification else ()
    for block in (*grading.mass_blocks(lot), *grading.size_blocks(lot), *grading.replicate_blocks(lot), *grades):
        if isinstance(block, Table):
            facts = (": ".join(map(cell_text, row)) for row in block.rows)
            lines += format_table(block.columns, block.rows) if block.columns else facts
        elif isinstance(block, Note):
            lines.append(block.text)
    lines += [lot_reports.verdict_text(assessment), *(f"- {each}" for each in assessment.open_blockers)]
    lines += [f"To look at, and give with --decisions: {', '.join(lot.settling)}."] if lot.settling else []
    return [*filter(None, lines), *assessment.caveats]
