"""A specification: grades with their limits, and the table of text in which a lab writes them."""

import hashlib
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from morphosort.engine.core.case import Names
from morphosort.engine.core.problems import MorphosortError
from morphosort.engine.project.share_limits import NUMBER, Limit, Side, blank_limit, decimal, terms_of, with_figure

LEAST_SPECIMENS, LEAST_GRAMS = "least sample (specimens)", "least sample (g)"
"""The headings of the rows that give the least sample."""
_HEADING = re.compile(r"(?i)(?:(?P<title>.+?)\s*:\s*)?at\s+(?P<side>most|least)\s+(?P<subject>.+)")
_NO_LIMIT = ("-", "–", "—")


@dataclass(frozen=True)
class Grade:
    name: str
    limits: tuple[Limit, ...]
    least_specimens: int = 0
    least_grams: float = 0
    """A smaller sample than these two neither earns this grade nor fails it."""


@dataclass(frozen=True)
class Specification:
    name: str
    grades: tuple[Grade, ...]
    """Best first."""
    notes: tuple[str, ...] = ()
    """Such as its source. Reports print them."""
    changes: tuple[str, ...] = ()
    """Who changed which figures in the library, and when, oldest first."""
    mapping: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """The model's classes that each name in the limits stands for. With none, only a person can find that defect."""

    @property
    def identity(self) -> str:
        """A short code that changes whenever a grade does."""
        return hashlib.sha256(repr(as_table(replace(self, notes=()))).encode()).hexdigest()[:6]

    def names(self, classes: Sequence[str] = ()) -> list[str]:
        """Return the names that its limits use, spelt as in `classes` where they are among them."""
        limits = (limit for grade in self.grades for limit in grade.limits)
        return list(dict.fromkeys(name for limit in limits for name in terms_of(limit, classes)))

    def unmapped(self, classes: Sequence[str]) -> list[str]:
        """Return the names that are not among a model's `classes`, and are not mapped to them."""
        valid = {name for name, own in self.mapping.items() if set(own) <= set(classes)}
        return [name for name in self.names(classes) if name not in valid and name not in classes]

    def mapped(self, mapping: Mapping[str, Sequence[str]], classes: Sequence[str]) -> "Specification":
        """Return it with these names standing for these of a model's `classes`, or for none of them."""
        names, merged = self.names(classes), dict(self.mapping)
        for name, own in mapping.items():
            own = [own] if isinstance(own, str) else own
            merged[_one_of(name, names, self.name)] = tuple(_one_of(each, classes, "The model") for each in own if each)
        return replace(self, mapping=merged)


def _one_of(name: str, known: Sequence[str], owner: str) -> str:
    if not (found := Names(known).matches(name)):
        raise MorphosortError(f"{owner} has no “{name}”. It has: {', '.join(known)}.")
    return found[0]


class CellError(MorphosortError):
    """A mistake in one cell of a specification's table. `row` and `column` count from 0."""

    def __init__(self, row: int, column: int, cause: str) -> None:
        from openpyxl.utils import get_column_letter

        super().__init__(f"Cell {get_column_letter(min(column, 16383) + 1)}{row + 1}: {cause}")
        self.row, self.column = row, column


@contextmanager
def _in_cell(row: int, column: int) -> Iterator[None]:
    try:
        yield
    except MorphosortError as error:
        raise CellError(row, column, str(error)) from error


def heading_of(limit: Limit) -> str:
    """Return a limit without its figure, which is how its row is headed."""
    return f"{limit.title}: " * bool(limit.title) + f"at {limit.side} {limit.subject}"


def as_table(specification: Specification) -> list[list[str]]:
    """Return the rows of its sheet: the grades' names, a row for each limit, and then the notes."""
    grades, blank = specification.grades, [""] * len(specification.grades)
    rows: dict[str, list[str]] = {}
    # The fullest grade gives the order, which is then that of the sheet unless every grade has a gap.
    for column, grade in sorted(enumerate(grades), key=lambda each: -len(each[1].limits)):
        for limit in grade.limits:
            rows.setdefault(heading_of(limit), [_NO_LIMIT[0]] * len(grades))[column] = limit.figure
    least: dict[str, list[float]] = {
        LEAST_SPECIMENS: [g.least_specimens for g in grades],
        LEAST_GRAMS: [g.least_grams for g in grades],
    }
    rows |= {heading: [f"{n:.9g}" if n else _NO_LIMIT[0] for n in own] for heading, own in least.items() if any(own)}
    return [
        ["limit", *(grade.name for grade in grades)],
        *([heading, *figures] for heading, figures in rows.items()),
        *([f"# {note}", *blank] for note in specification.notes),
    ]


def from_table(name: str, table: Sequence[Sequence[str]]) -> Specification:
    """Read the rows that `as_table` gives. Raises a `CellError` for the first cell that is not understood.

    Blank rows and columns are skipped, and titles above the grades' names become notes.
    """
    width = max(map(len, table), default=0)
    cells = [[" ".join(cell.split()) for cell in row] + [""] * (width - len(row)) for row in table]
    rows = {number: row for number, row in enumerate(cells) if any(row)}
    notes = {number: row for number, row in rows.items() if next(filter(None, row)).startswith("#")}
    rows = {number: row for number, row in rows.items() if number not in notes}
    first = next((number for number, row in rows.items() if any(map(is_heading, row))), None)
    if first is None:
        raise MorphosortError("It has no limit. Head a row “at most empty + mouldy”, with a figure for each grade.")
    left = next(column for column, cell in enumerate(rows[first]) if is_heading(cell))
    top = _names_row({number: row[left:] for number, row in rows.items() if number < first})
    if top is None:
        raise CellError(min(rows), left + 1, "The first row must name the grades, best first.")
    notes |= {number: row for number, row in rows.items() if number < top}
    body = {number: row for number, row in rows.items() if number > top}
    headings = _headings(body, left)
    columns = [column for column in range(left + 1, width) if any(rows[n][column] for n in (top, *body))]
    grades = [_grade(top, column, rows, headings) for column in columns or [left + 1]]
    for column, grade in zip(columns, grades, strict=True):
        if grade.name in [each.name for each in grades[: columns.index(column)]]:
            raise CellError(top, column, f"Two grades are called “{grade.name}”.")
    _require_best_first(grades, columns, top)
    texts = (" ".join(filter(None, notes[number])).lstrip("# ") for number in sorted(notes))
    return Specification(name, tuple(grades), tuple(filter(None, texts)))


def is_heading(cell: str) -> bool:
    """Return whether a cell heads a row of limits, or of the least sample."""
    return bool(_HEADING.fullmatch(cell)) or cell.lower() in (LEAST_SPECIMENS, LEAST_GRAMS)


def _names_row(above: Mapping[int, Sequence[str]]) -> int | None:
    """Return which of the rows above the first limit names the grades. A mistyped limit must never be taken for it."""
    rows = {n: row[1:] for n, row in above.items() if any(row[1:]) and not re.search(r"(?i)\bat\b|most|least", row[0])}
    worded = [n for n, cells in rows.items() if not all(re.fullmatch(rf"{NUMBER}|.*%|.?", cell) for cell in cells)]
    plain = (n for n, cells in rows.items() if not any("%" in cell for cell in cells))
    return worded[-1] if worded else next(plain, None)


def _headings(body: Mapping[int, Sequence[str]], column: int) -> dict[int, Limit | str]:
    """Return each row's limit without its figure, or the heading of a least sample."""
    headings: dict[int, Limit | str] = {}
    for number, row in body.items():
        heading: Limit | str = row[column].lower()
        with _in_cell(number, column):
            if found := _HEADING.fullmatch(row[column]):
                side: Side = "most" if found["side"].lower() == "most" else "least"
                heading = replace(blank_limit(side, found["subject"]), title=found["title"] or "")
                if re.match(rf"{NUMBER}\s*%", heading.label):
                    raise MorphosortError("Leave the figure out of this column, and give it under each grade.")
                terms_of(heading)
            elif not is_heading(row[column]):
                raise MorphosortError(
                    f"“{row[column]}” is not a limit. Write it as “at most empty + mouldy”, or start a note with #."
                )
            if heading in headings.values():
                raise MorphosortError(f"“{row[column]}” is there twice. Keep one row.")
        headings[number] = heading
    return headings


def _grade(top: int, column: int, rows: Mapping[int, Sequence[str]], headings: Mapping[int, Limit | str]) -> Grade:
    if column >= len(rows[top]) or not rows[top][column]:
        raise CellError(top, column, "Name this grade.")
    limits, least = [], {}
    for number, heading in headings.items():
        with _in_cell(number, column):
            if (text := rows[number][column]) in _NO_LIMIT:
                continue
            if isinstance(heading, Limit):
                limits.append(with_figure(heading, _figure(text, is_percentage=not heading.grams)))
            else:
                least[heading] = _figure(text, is_percentage=False)
    if not limits:
        raise CellError(top, column, f"“{rows[top][column]}” has no limit, so any lot would earn it.")
    return Grade(rows[top][column], tuple(limits), round(least.get(LEAST_SPECIMENS, 0)), least.get(LEAST_GRAMS, 0))


def _figure(text: str, *, is_percentage: bool) -> float:
    """Read a figure. A bare 0.12 may mean 12% or 0.12%, and a blank may be a slip, so both are refused."""
    wanted = "a percentage such as 12%" if is_percentage else "a number such as 5"
    found = re.fullmatch(rf"({NUMBER}) ?(%?)", text)
    if not found or (bool(found[2]) != is_percentage and decimal(found[1])):
        said = f"“{text}” is not {wanted}." if text else f"It is empty. Type {wanted}."
        raise MorphosortError(f"{said} For no limit, type -.")
    if is_percentage and decimal(found[1]) > 100:
        raise MorphosortError(f"“{text}” is more than 100%.")
    if not is_percentage and re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", text):
        raise MorphosortError(f"“{text}” may be in thousands or not. Write it without a separator.")
    return decimal(found[1])


def _require_best_first(grades: Sequence[Grade], columns: Sequence[int], top: int) -> None:
    """Refuse a grade that is stricter than the one before it in every way, since no lot would ever be given it."""

    def allowances(grade: Grade) -> dict[str, float]:
        return {heading_of(x): (x.share + x.number) * (1 if x.side == "most" else -1) for x in grade.limits}

    for better, worse, column in zip(grades, grades[1:], columns[1:], strict=False):
        ours, theirs = allowances(better), allowances(worse)
        if ours != theirs and all(theirs.get(row, float("inf")) <= most for row, most in ours.items()):
            raise CellError(top, column, f"“{worse.name}” is stricter than “{better.name}”. Put the best grade first.")


def differences(old: Specification, new: Specification) -> list[str]:
    """Return each changed figure and mapping, such as "Extra, at most empty: 6% to 8%"."""

    def figures(specification: Specification) -> dict[str, str]:
        (_, *grades), *rows = as_table(replace(specification, notes=()))
        cells = {f"{grade}, {row[0]}": cell for row in rows for grade, cell in zip(grades, row[1:], strict=True)}
        mapped = {f"“{name}” stands for": " + ".join(own) or "no class" for name, own in specification.mapping.items()}
        return {place: text for place, text in cells.items() if text not in _NO_LIMIT} | mapped

    before, after = figures(old), figures(new)
    changed = (place for place in before | after if before.get(place) != after.get(place))
    return [f"{place}: {before.get(place, 'none')} to {after.get(place, 'none')}" for place in changed]
