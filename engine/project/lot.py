"""What a project holds, beyond its specimens, when it is a day's lot."""

from dataclasses import dataclass, field
from enum import StrEnum

from morphosort.engine.core.problems import Problem
from morphosort.engine.project.specification import Specification

SPOT_CHECK = 30
"""A sample of this size with no fault misses a hidden 10% one time in 24."""
SOUND_CLASS = "good"
"""In a lot with no model every class is new, and only the one of this name needs no limit."""


class Action(StrEnum):
    """What a person did to a lot. Saved files hold these values."""

    STARTED = "started"
    DESCRIBED = "described"
    IMPORTED = "imported"
    DECIDED = "decided"
    EXCLUDED = "excluded"
    WEIGHED = "weighed"
    CHANGED_MASS = "changed a mass"
    REVISED = "started a revision"
    SET_LIMITS = "set limits"
    CHANGED_SPECIFICATION = "changed the specification"
    WAIVED = "waived"
    SORTED_AGAIN = "sorted again"
    SIGNED = "signed off"


@dataclass(frozen=True)
class Event:
    """One line of a lot's record of who did what, and when."""

    time: str
    operator: str
    account: str
    """The user's account on the computer, which a person cannot choose as freely as a name."""
    action: Action
    detail: str = ""
    count: int = 0
    """How many specimens it concerned."""


@dataclass(frozen=True)
class Weighing:
    """What a balance gave, in grams."""

    sample: float | None = None
    """All the specimens of the lot."""
    classes: dict[str, float] = field(default_factory=dict)
    """The parts that a person picked out of the whole sample."""
    replicates: tuple[float, ...] = ()
    """Portions of `replicate_size` seeds each, for the thousand-seed mass."""
    replicate_size: int = 100
    chaffy: bool = False
    """The seeds are of a chaffy grass, whose replicates may vary more."""


@dataclass(frozen=True)
class Lot:
    """What makes a project a day's lot, to be sorted by the model that is stored with it."""

    name: str = ""
    """The sample's number."""
    operator: str = ""
    model: str = ""
    """The identity of the model that sorts it."""
    answers: str = ""
    """The key of the record of its answers."""
    removed: tuple[str, ...] = ()
    """The names of the specimens that were taken out of it."""
    sample: str = ""
    remarks: str = ""
    started: str = ""
    revision: int = 1
    """The revision that is being worked on, or that has been signed."""
    print_measurements: bool = False
    """Whether a PDF has the measurements, which take more pages. The other forms of the report always do."""
    taken: tuple[str, ...] = ()
    """Fingerprints of the files that came from a watched folder."""
    spot_check: int = SPOT_CHECK
    """How many sure answers a person checks before a pass; 0 where the lab takes the model's word."""
    notes: dict[str, str] = field(default_factory=dict)
    """What a person wrote about specimens, by their ids."""
    no_model: bool = False
    """It is only counted, weighed and measured."""
    species: str = ""
    supplier: str = ""
    fields: dict[str, str] = field(default_factory=dict)
    """The values of the lab's own fields, by their titles."""
    specification: Specification | None = None
    """A copy, so that later changes to the library leave the lot alone."""
    weighing: Weighing = field(default_factory=Weighing)
    replicates: int = 0
    """How many replicates the specimens make, tray by tray; 0 for a single test."""
    sieves: tuple[float, ...] = ()
    """Their apertures in millimetres, smallest first."""
    print_details: bool = False
    """Whether a PDF has the method's details and the record. The other forms of the report always do."""
    events: tuple[Event, ...] = ()
    undone: tuple[str, ...] = ()
    """The files that were imported, and then taken out again by Undo."""


@dataclass(frozen=True)
class Skipped:
    """Files that an import could not take."""

    problem: Problem
    roots: tuple[str, ...] = ()
    """The files and folders that were being imported."""
    may_hold_specimens: bool = True
    """False for notes, previews and the like, which a report names and no verdict waits for."""
