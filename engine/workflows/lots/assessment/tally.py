"""A lot as arrays, with one row for each specimen that counts."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.codes import Code
from morphosort.engine.learning.model import Model
from morphosort.engine.learning.shares.posterior import UNKNOWN, doubt_of
from morphosort.engine.project.types import Project, Specimen
from morphosort.engine.workflows.lots.answers import list_answers
from morphosort.engine.workflows.lots.sorting import Answers


@dataclass(frozen=True, eq=False)
class Tally:
    """Rows are in the order of the random draw. Classes are numbered as in `classes`."""

    classes: tuple[str, ...]
    ids: tuple[str, ...]
    best: Array
    """The model's likeliest class, or UNKNOWN for a specimen without a score."""
    sure: Array
    strange: Array
    """Unlike anything taught, without a score, or with doubtful landmarks."""
    doubt: Array
    known: Array
    """The class that a person gave, or UNKNOWN."""
    excluded: tuple[tuple[int, int], ...] = ()
    """For each sure answer that a person excluded: how many rows come before it in the draw, and its class."""

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def waiting(self) -> Array:
        """Whether each row still lacks a person's decision."""
        waiting: Array = self.known == UNKNOWN
        return waiting

    @cached_property
    def final(self) -> Array:
        """The class in which the plain count has each row: a person's, else a sure answer's, else UNKNOWN."""
        return np.where(self.waiting & self.sure, self.best, self.known)

    def answered(self, chosen: Array) -> Array:
        """Whether the model's likeliest class is among the `chosen`, a mask over the classes."""
        found: Array = np.isin(self.best, np.flatnonzero(chosen))
        return found

    def decided(self, chosen: Array) -> Array:
        """Whether a person gave one of the `chosen` classes."""
        found: Array = np.isin(self.known, np.flatnonzero(chosen))
        return found

    def ids_of(self, rows: Array | Sequence[int]) -> tuple[str, ...]:
        return tuple(self.ids[row] for row in rows)


def draw_key(specimen: Specimen, answers: Answers) -> bytes:
    """Return a specimen's place in the random draw.

    It comes from the data alone, so no renaming, reordering, mending or added file draws the sample again.
    """
    data = answers.drawn_as.get(specimen.data, specimen.data)
    return hashlib.blake2b(data.encode(), digest_size=8, person=b"spot check").digest()


def find_copies(project: Project, answers: Answers) -> dict[str, str]:
    """Map the id of each repeated specimen to that of the one which is counted: a decided one, or else the first."""
    copies: dict[str, str] = {}
    for finding in answers.findings:
        if finding.code == Code.DUPLICATE:
            same = [s for each in finding.ids if (s := project.by_id.get(each)) and not s.excluded]
            same.sort(key=lambda specimen: not specimen.decision)
            copies |= {each.id: same[0].id for each in same[1:]}
    return copies


def tally_of(model: Model | None, project: Project, answers: Answers, copies: dict[str, str]) -> Tally:
    """Return the answers and decisions of the included specimens, less the `copies`, as arrays."""
    given = {each.specimen.id: each for each in list_answers(model, project, answers, project.specimens)}
    drawn = sorted((s for s in project.specimens if s.id not in copies), key=lambda s: draw_key(s, answers))
    taught = model.classes if model else ()
    classes = (*taught, *sorted({s.decision for s in project.included} - {"", *taught}))
    numbers = {name: number for number, name in enumerate(classes)}
    counted, excluded, kept = list[Specimen](), [], {specimen.data for specimen in project.included}
    for specimen in drawn:
        if not specimen.excluded:
            counted.append(specimen)
        elif (answer := given.get(specimen.id)) and answer.state == "sure" and specimen.data not in kept:
            excluded.append((len(counted), numbers[answer.best]))
    found = [given.get(specimen.id) for specimen in counted]
    doubt = doubt_of(answers.scores, answers.p_values) if model else np.zeros(0)
    return Tally(
        classes,
        ids=tuple(specimen.id for specimen in counted),
        best=np.array([numbers[each.best] if each and each.best else UNKNOWN for each in found], int),
        sure=np.array([bool(each and each.state == "sure") for each in found], bool),
        strange=np.array([not each or each.state == "unlike" or each.specimen.main.doubtful for each in found], bool),
        doubt=np.array([doubt[each.row] if each and each.row is not None else 2 for each in found], float),
        known=np.array([numbers.get(specimen.decision, UNKNOWN) for specimen in counted], int),
        excluded=tuple(excluded),
    )
