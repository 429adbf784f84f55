"""The values that make up a project. None holds pixels, and none changes: an edit makes a new one."""

import hashlib
import uuid
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, cast

from morphosort.engine.core.arrays import KindName
from morphosort.engine.core.files import file_name
from morphosort.engine.core.problems import Finding, Problem
from morphosort.engine.core.settings import Settings
from morphosort.engine.core.units import UNKNOWN
from morphosort.engine.project.assets import CURVES, MASK, PIXELS, POINTS, AnyAsset, Mask, Points, Raster
from morphosort.engine.project.examples import NO_EXAMPLES, Doubt, Examples
from morphosort.engine.project.lot import Lot, Skipped
from morphosort.engine.project.share_limits import Limit

SUGGESTED = "suggested"
"""The heading of the column that marks accepted suggestions."""
AUTO = "auto"
ALL_CLASSES = "all"
DEFAULT_CONFIDENCE = 0.9


def new_id() -> str:
    return uuid.uuid4().hex[:16]


@dataclass(frozen=True, slots=True)
class Specimen:
    id: str
    name: str
    assets: dict[str, AnyAsset]
    """By name. The first is the main one, by which it is sorted."""
    source: str = ""
    label: str = ""
    group: str = ""
    lot: str = ""
    excluded: bool = False
    decision: str = ""
    """In a lot, the class that a person gave it. The model's answer is kept elsewhere."""
    sequence: str = ""
    tray: str = ""
    place: int = 0
    cut_off: bool = False
    """These three say which tray it was cut from, its number there, and whether the edge cut it."""
    suggested: bool = False
    """Its label is an accepted suggestion, and so no evidence of how well a model does."""
    columns: dict[str, str] = field(default_factory=dict)
    """The other columns of its row in a sheet or table."""
    doubtful: bool = False
    """The finder is unsure of its outline, and no person has mended or confirmed it."""
    time: tuple[float, str] | None = None
    """When a frame of a sequence was taken, and its file's unit of time."""

    @property
    def main(self) -> AnyAsset:
        return next(iter(self.assets.values()))

    @property
    def data(self) -> str:
        """The key of the main asset."""
        return self.main.key

    @property
    def shape(self) -> tuple[int, ...]:
        return self.main.shape

    @property
    def spacing(self) -> tuple[float, ...] | None:
        return self.main.spacing

    @property
    def pixels(self) -> Raster:
        return cast(Raster, self.assets[PIXELS])

    @property
    def points(self) -> Points:
        return cast(Points, self.assets[POINTS])

    @property
    def has_given_mask(self) -> bool:
        """Whether a person mended or imported its outline."""
        return isinstance(mask := self.assets.get(MASK), Mask) and mask.given

    @property
    def given_label(self) -> str:
        """Its label, or '' if that is only an accepted suggestion."""
        return "" if self.suggested else self.label

    @property
    def exported_columns(self) -> dict[str, str]:
        """Its columns, with a mark on a suggestion, so that it is never read back as a person's label."""
        return self.columns | ({SUGGESTED: "yes"} if self.suggested and self.label else {})

    @property
    def class_folder(self) -> str:
        """The name of its class's folder in an export, or '' if it has no class."""
        return self.label and file_name(f"{self.label} (suggested)" if self.suggested else self.label)

    def key_of(self, name: str) -> str:
        """Return the key of the named asset, or '' if it has none."""
        return self.assets[name].key if name in self.assets else ""

    def with_asset(self, name: str, asset: AnyAsset) -> "Specimen":
        return replace(self, assets=self.assets | {name: asset})

    def with_main(self, **values: Any) -> "Specimen":
        """Return a copy with other field values, such as `spacing`, in its main asset."""
        return self.with_asset(next(iter(self.assets)), replace(self.main, **values))

    def array_keys(self) -> set[str]:
        return {asset.key for asset in self.assets.values()} - {""}


@dataclass(frozen=True)
class Tray:
    picture: Specimen
    layout: str
    """The key of the map that says which pixels belong to which place."""
    left_out: str = ""
    """The key of a like map of the objects that were seen and not counted; '' if there are none."""
    possible: tuple[tuple[float, ...], ...] = ()
    """A point on each of those that could be a specimen, unlike a ruler or what a person has turned down."""
    mended: str = ""
    """The key of a like map that is true where a person has changed the outlines; '' if nobody has."""
    doubt: Doubt | None = None
    """Why its count or scale may be wrong, until a person confirms it."""
    confirmed: bool = False
    """A person has said that its outlines are right."""

    def array_keys(self) -> set[str]:
        return self.picture.array_keys() | {self.layout, self.left_out, self.mended} - {""}


Links = tuple[tuple[int, int], ...]


def ring_links(count: int) -> Links:
    """Return the links that join `count` points in a closed ring."""
    return tuple((point, (point + 1) % count) for point in range(count))


@dataclass(frozen=True)
class Template:
    """What the landmarks are called, and which pairs the outline joins."""

    name: str = ""
    points: tuple[str, ...] = ()
    links: Links = ()
    distances: Links = ()
    """The pairs between which the table of measurements gives the distance."""


@dataclass(frozen=True)
class Recipe:
    method: str = AUTO
    settings: Settings = field(default_factory=dict)
    """The settings that the user fixed. All others are tuned or take their defaults."""
    folds: int = 5
    seed: int = 0
    good: str = ""
    """The class that alone teaches, or ALL_CLASSES; '' where all classes do."""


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
    limits: tuple[Limit, ...] | None = None
    """What a lot must meet to pass. A lot with None goes by its model's."""
    waivers: tuple[str, ...] = ()
    """What a person lets this lot pass in spite of: the codes of drift notices, and the keys of what was not read."""
    class_column: str = ""
    group_column: str = ""
    """These two are the headings that classes and groups were read from, by which a model formula may name them."""
    unit_asked: bool = False
    """The user has been asked for the unit that the files leave out."""
    examples: Examples = NO_EXAMPLES

    @cached_property
    def by_id(self) -> dict[str, Specimen]:
        return {specimen.id: specimen for specimen in self.specimens}

    @property
    def details(self) -> Lot:
        """Its `lot`, or a blank one if it is a project for teaching."""
        return self.lot or Lot()

    @cached_property
    def included(self) -> tuple[Specimen, ...]:
        return tuple(specimen for specimen in self.specimens if not specimen.excluded)

    @cached_property
    def has_crops_by_hand(self) -> bool:
        return any(specimen.main.centre for specimen in self.included)

    @cached_property
    def contents(self) -> str:
        """A fingerprint of all that an analysis can see of the specimens."""
        text = "\0".join(
            [f"{s.id}{(m := s.main).key}{s.label}\0{s.group}\0{s.lot}{m.centre}{m.spacing}" for s in self.included]
        )
        text += "".join([s.id for s in self.included if s.suggested])
        text += "".join([s.key_of(CURVES) for s in self.included if POINTS in s.assets and s.points.curves_by])
        text += "".join([s.id + s.key_of(MASK) for s in self.included if s.has_given_mask])
        text += "".join([f"?{s.id}" for s in self.included if s.main.provisional])
        text += "".join([f"{s.id} {s.main.unit}" for s in self.included if s.main.unit not in ("", UNKNOWN)])
        return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:24]

    def problems(self, findings: Iterable[Finding]) -> tuple[Problem, ...]:
        """Return the findings as problems, with names in place of ids."""
        return tuple(
            Problem(each.code, each.message, tuple(self.by_id[i].name for i in each.ids if i in self.by_id))
            for each in findings
        )

    def array_keys(self) -> set[str]:
        keys = {key for specimen in self.specimens for key in specimen.array_keys()}
        keys |= {self.history, self.details.answers}
        return (keys | {key for tray in self.trays for key in tray.array_keys()}) - {""}
