"""A study's result as a report, and the one table of it that other programs read."""

from collections.abc import Sequence

from morphosort.engine.core.blocks import Note, Report, Table
from morphosort.engine.core.problems import Problem
from morphosort.engine.project.formats.versions import MADE_BY
from morphosort.engine.registry.parts import StudyResult


def problems_of(result: StudyResult) -> tuple[Problem, ...]:
    return tuple(getattr(result, "problems", ()))


def methods_of(result: StudyResult) -> list[str]:
    """Return the result's paragraph of methods and then its references, if it has them."""
    return list(filter(None, getattr(result, "methods", "").splitlines()))


def main_table(tables: Sequence[Table]) -> Table:
    """Return the table to export: the one that is marked as main, or else the first."""
    return next((table for table in tables if table.is_main), tables[0])


def study_report(title: str, result: StudyResult) -> Report:
    notes = [Note(result.verdict, lead=True), *(Note(problem.message) for problem in problems_of(result))]
    return Report(f"Study: {title}", [*notes, *result.tables(), *map(Note, methods_of(result))], MADE_BY)
