"""Unconfirmed points stay marked in a file, so that they never come back as a person's work."""

from collections.abc import Sequence
from dataclasses import replace

from morphosort.engine.io.raw_specimen import RawSpecimen
from morphosort.engine.project.types import Specimen

MARKS_COLUMN = "unconfirmed"
_COMMENT = "COMMENT="
_LEAD, _DOUBTFUL = "placed automatically, unconfirmed: ", " (doubtful)"


def _mark(specimen: Specimen) -> str:
    numbers = " ".join(str(each + 1) for each in specimen.points.unconfirmed)
    return numbers and f"{_LEAD}{numbers}{_DOUBTFUL if specimen.main.doubtful else ''}"


def marked(readings: Sequence[RawSpecimen], specimens: Sequence[Specimen], suffix: str) -> list[RawSpecimen]:
    """With a comment in TPS, and a column in a table."""
    return [
        reading
        if not mark
        else replace(reading, extras=(*reading.extras, _COMMENT + mark))
        if suffix == ".tps"
        else replace(reading, fields={**reading.fields, MARKS_COLUMN: mark})
        for reading, mark in zip(readings, map(_mark, specimens), strict=True)
    ]


def with_marks(specimen: Specimen, raw: RawSpecimen) -> tuple[Specimen, list[str]]:
    """The specimen as its file marks it, and the file's other sections."""
    comments = [each for each in raw.extras if each.startswith(_COMMENT + _LEAD)]
    mark = comments[0].removeprefix(_COMMENT) if comments else raw.fields.get(MARKS_COLUMN, "")
    words = set(mark.split()) if mark.startswith(_LEAD) else set()
    if rows := tuple(row for row in range(len(raw.data)) if str(row + 1) in words):
        specimen = specimen.with_main(unconfirmed=rows, doubt=1.0 if _DOUBTFUL in mark else 0.5)
    # As a column, the mark would outlast the confirming.
    columns = {title: text for title, text in specimen.columns.items() if not text.startswith(_LEAD)}
    return replace(specimen, columns=columns), [each for each in raw.extras if each not in comments]
