"""The values that make up a project. None holds pixels, and none changes: an edit makes a new one."""

import hashlib
import uuid
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

from morphosort.engine.core.arrays import KindName
from morphosort.engine.core.problems import Finding, Problem
from morphosort.engine.core.settings import Settings

AUTO = "auto"
DEFAULT_CONFIDENCE = 0.9


def new_id() -> str:
    return uuid.uuid4().hex[:16]


@dataclass(frozen=True, slots=True)
class Specimen:
    id: str
    name: str
    data: str
    """The key of its array in the project's store."""
    shape: tuple[int, ...]
    source: str = ""
    spacing: tuple[float, ...] | None = None
    label: str = ""
    group: str = ""
    lot: str = ""
    excluded: bool = False
    decision: str = ""
    """In a lot, the class that a person gave it. The model's answer is kept elsewhere."""
    bits: int = 0
    levels: tuple[float, ...] = ()
    """Lowest, middle and highest value of an image or volume."""
    centre: tuple[int, int] | None = None
    """(row, column) of a crop that was dragged by hand."""
    tray: str = ""
    place: int = 0
    cut_off: bool = False
    sequence: str = ""
    missing: int = 0
    """How many landmarks are missing."""
    flat: bool = False
    """All its landmarks coincide, or all its values are equal."""
    photo: str = ""
    photo_name: str = ""
    scale: float | None = None
    extras: str = ""
    """The key of the curves, comments and other sections of its TPS record."""

    def array_keys(self) -> set[str]:
        return {self.data, self.photo, self.extras} - {""}


@dataclass(frozen=True)
class Tray:
    picture: Specimen
    layout: str
    """The key of the map that says which pixels belong to which place."""


@dataclass(frozen=True)
class Template:
    """What the landmarks are called, and which pairs the outline joins."""

    name: str = ""
    points: tuple[str, ...] = ()
    links: tuple[tuple[int, int], ...] = ()


@dataclass(frozen=True)
class Recipe:
    method: str = AUTO
    settings: Settings = field(default_factory=dict)
    """The settings that the user fixed. All others are tuned or take their defaults."""
    folds: int = 5
    seed: int = 0


@dataclass(frozen=True)
class Lot:
    """What makes a project a day's lot, to be sorted by the model that is stored with it."""

    name: str = ""
    operator: str = ""
    model: str = ""
    """That model's identity."""
    answers: str = ""
    """The key of the record of its answers."""
    removed: tuple[str, ...] = ()
    """The names of the specimens that were taken out of it."""


@dataclass(frozen=True)
class Skipped:
    """Files that an import could not take."""

    problem: Problem
    roots: tuple[str, ...] = ()
    """The files and folders that were being imported."""


@dataclass(frozen=True)
class Project:
    kind: KindName
    id: str = field(default_factory=new_id)
    classes: tuple[str, ...] = ()
    specimens: tuple[Specimen, ...] = ()
    recipe: Recipe = field(default_factory=Recipe)
    trays: tuple[Tray, ...] = ()
    template: Template = field(default_factory=Template)
    confidence: float = DEFAULT_CONFIDENCE
    """How often the true class should be among the offered ones."""
    lot: Lot | None = None
    channel: int | None = None
    y_down: bool = False
    """These two say how the files were read, so that a model can read each lot's files alike."""
    skipped: tuple[Skipped, ...] = ()
    history: str = ""
    """The key of the record of what has been validated."""

    @cached_property
    def by_id(self) -> dict[str, Specimen]:
        return {specimen.id: specimen for specimen in self.specimens}

    @cached_property
    def included(self) -> tuple[Specimen, ...]:
        return tuple(specimen for specimen in self.specimens if not specimen.excluded)

    @cached_property
    def contents(self) -> str:
        """A fingerprint of all that an analysis can see of the specimens."""
        text = "\0".join([f"{s.id}{s.data}{s.label}\0{s.group}\0{s.lot}{s.centre}{s.spacing}" for s in self.included])
        return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:24]

    def problems(self, findings: Iterable[Finding]) -> tuple[Problem, ...]:
        """The findings, with names in place of ids."""
        return tuple(
            Problem(each.code, each.message, tuple(self.by_id[i].name for i in each.ids if i in self.by_id))
            for each in findings
        )

    def array_keys(self) -> set[str]:
        keys = {key for specimen in self.specimens for key in specimen.array_keys()}
        keys |= {self.history, self.lot.answers if self.lot else ""}
        return (keys | {key for tray in self.trays for key in (tray.picture.data, tray.layout)}) - {""}
