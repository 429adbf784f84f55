"""The parts of a lot report that give its grades, masses, size classes and replicates."""

from collections.abc import Iterator

from morphosort.engine.core.blocks import Block, Cell, Note, Share, Table
from morphosort.engine.core.problems import MorphosortError, without_flags
from morphosort.engine.project.share_limits import Limit, range_of, terms_of, with_figure
from morphosort.engine.workflows.lots.assessment.result import LimitResult
from morphosort.engine.workflows.lots.lot import SortedLot
from morphosort.engine.workflows.lots.sample.replicates import METHOD

_WORDS = {"pass": "met", "fail": "not met", "undecided": "open"}


def grams_text(grams: float) -> str:
    """Return a mass to four significant figures, or to the gram if it is larger."""
    return f"{grams:,.0f} g" if grams >= 1000 else f"{grams:#.4g} g"


def grade_table(lot: SortedLot) -> Table:
    """Return a row for each limit, with the plain figure that was found and how it stands in each grade."""
    grades, specification = lot.assessment.grades, lot.details.specification
    rows: dict[Limit, dict[str, LimitResult]] = {}
    for grade in sorted(grades, key=lambda each: -len(each.limit_results)):
        for result in grade.limit_results:
            row = rows.setdefault(with_figure(result.limit, 0), {})
            # Where a lot's own limit repeats a row, the one that is not met is shown.
            if grade.name not in row or row[grade.name].outcome == "pass":
                row[grade.name] = result
    cells: list[list[Cell]] = []
    for limit, results in rows.items():
        name = limit.title + limit.subject.removeprefix(limit.label) if limit.title else limit.subject
        name += f" ({limit.label})" if limit.title and range_of(limit, lot.classes) else ""
        name, first = f"{name}, at {limit.side}", next(iter(results.values()))
        if len(grades) == 1:
            cells.append([f"{name} {first.limit.figure}", _found(first, lot), _WORDS[first.outcome]])
        else:  # Each grade has its own figure.
            own = (results.get(grade.name) for grade in grades)
            figures = (f"{each.limit.figure}: {_WORDS[each.outcome]}" if each else "no limit" for each in own)
            cells.append([name, _found(first, lot), *figures])
    title = f"Specification: {specification.name} (version {specification.identity})" if specification else "Limits"
    return Table(title, ["Limit", "Found", *(grade.name or "Result" for grade in grades)], cells)


def _found(result: LimitResult, lot: SortedLot) -> str:
    """Return the plain figure, and say so where it is not the whole story."""
    limit, estimate = result.limit, result.share.estimate
    weights = set(terms_of(limit, lot.classes).values())
    if result.found is None or limit.by_mass or not weights:
        return result.found_text
    if estimate is None:
        return f"{result.found_text} among those counted"
    is_comparable = weights == {1} and not limit.grams
    return result.found_text + (
        f" (about {estimate:.0%})" if is_comparable and abs(estimate - result.found) >= 0.01 else ""
    )


def grade_blocks(lot: SortedLot) -> Iterator[Block]:
    """Yield the table of limits, and the specification's notes, latest change and mapping."""
    if (table := grade_table(lot)).rows:
        yield table
    if specification := lot.details.specification:
        mapping = {name: own for name, own in specification.mapping.items() if name in specification.names(lot.classes)}
        notes = [*specification.notes, *specification.changes[-1:]]
        if mapped := [f"{name} as {' + '.join(own)}" for name, own in mapping.items() if own]:
            notes.append(f"Counted: {'; '.join(mapped)}.")
        if by_eye := [name for name, own in mapping.items() if not own]:
            notes.append(f"Judged by a person alone: {', '.join(by_eye)}.")
        yield from [Note(" ".join(notes))] if notes else []


def mass_blocks(lot: SortedLot) -> Iterator[Table]:
    """Yield the sample's mass, the thousand-seed mass and the shares by mass, if anything was weighed."""
    weighing, rows = lot.details.weighing, []
    if weighing.sample:
        rows.append(("Sample", f"{weighing.sample:g} g"))
    if thousand := lot.thousand_mass:
        text = f"{grams_text(thousand.grams)} ({thousand.basis})" if thousand.grams else f"not known: {thousand.basis}"
        rows.append(("Thousand-seed mass", text))
    for title, estimated in (("By mass, weighed", False), ("By mass, estimated from sizes", True)):
        own = {name: each.share for name, each in lot.mass_shares.items() if each.estimated == estimated}
        if own:
            rows.append((title, ", ".join(f"{share:.1%} {name or 'in no class'}" for name, share in own.items())))
    if rows:
        yield Table("Mass", [], rows)


def size_blocks(lot: SortedLot) -> Iterator[Block]:
    """Yield what the lot's sieves would hold, or why that is not known."""
    try:
        classes = lot.size_classes
    except MorphosortError as error:
        yield Note(f"There are no size classes. {without_flags(str(error))}")
        return
    if classes:
        rows: list[list[Cell]] = [["By count", *(f"{each.share:.1%} ({each.count:,})" for each in classes)]]
        if classes[0].mass_share is not None:
            rows.append(["By mass, estimated", *(f"{each.mass_share:.1%}" for each in classes)])
        yield Table("Size classes", ["Width", *(each.name for each in classes)], rows)


def replicate_blocks(lot: SortedLot) -> Iterator[Block]:
    """Yield each class's share of each replicate, with the tolerance check."""
    if (replicates := lot.assessment.replicates) and replicates.classes:
        rows: list[list[Cell]] = [
            [name, *map(Share, (*each.shares, each.range, each.tolerated)), "agree" if each.agrees else "differ"]
            for name, each in replicates.classes.items()
        ]
        columns = [f"{number} (of {size:,})" for number, size in enumerate(replicates.sizes, 1)]
        yield Table(f"Replicates (tolerance by {METHOD})", ["Class", *columns, "Range", "Tolerated", "Result"], rows)
