"""The one interface through which shared code meets a kind of specimen."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypeAlias

from morphosort.engine.core.arrays import Array, KindName
from morphosort.engine.core.codes import Code
from morphosort.engine.core.problems import Finding, MorphosortError
from morphosort.engine.core.progress import Progress
from morphosort.engine.core.settings import Setting, Settings, Value
from morphosort.engine.drift.traits import Traits
from morphosort.engine.features.sample import Describer, Sample
from morphosort.engine.io.raw_specimen import RawSpecimen
from morphosort.engine.learning.doubt.similarity import Similarity
from morphosort.engine.learning.fitting.fitted import Blend
from morphosort.engine.learning.fitting.novelty import FLAGGED, NoveltyDetector, neighbour_distance
from morphosort.engine.learning.method import Method
from morphosort.engine.project.examples import Examples
from morphosort.engine.project.store import Store
from morphosort.engine.project.types import AUTO, Specimen, Template
from morphosort.engine.registry.parts import (
    Copies,
    Decomposing,
    Fix,
    Heat,
    Measurement,
    OnPhotos,
    Outlining,
    Study,
    Surroundings,
)
from morphosort.engine.segment.found import Found
from morphosort.engine.segment.layout import Layout

Proposals: TypeAlias = dict[str, tuple[Value, ...]]


@dataclass(frozen=True)
class Learning:
    """How a kind's specimens are prepared, described and classified."""

    methods: tuple[Method, ...]
    similarities: tuple[Similarity, ...]
    """Every measure that a model may have been taught with. New models take the first that can run."""
    propose: Callable[[Sample, Settings, Progress], Proposals]
    """Returns values for the settings that depend on the specimens' sizes and ranges, given those that are fixed.

    It sees no label. The first value of each is the one used where nothing is tuned.
    """
    admit: Callable[[Sample, Settings, Progress], tuple[Sample, list[Finding]]]
    """Returns the specimens that these settings can take, made ready, and why any others cannot be taken."""
    settings: tuple[Setting, ...] = ()
    """Those that `admit` and `propose` read, beyond the methods' own."""
    limiting: tuple[Setting, ...] = ()
    """Those proposed settings at whose larger values `admit` refuses more specimens, such as a crop's width."""
    attempts: Callable[[Proposals], list[Proposals]] = lambda values: [values]
    """Returns the values that a blend tries in turn, the cheapest first, until one sorts well."""
    detector: NoveltyDetector | None = None
    """A way of its own to notice defects, for teaching with good specimens alone."""
    surroundings: Surroundings | None = None
    heat_map: Callable[[Blend, Specimen, Store, int, int], Heat] | None = None
    """Returns the parts of a specimen that speak for the first class of two against the second."""
    traits: Traits | None = None
    reasons: Callable[[Array, Mapping[str, Array], str, str], str] | None = None
    """Says in words why a specimen is of one class and not another, given its and each class's embedded similarity."""

    def best_similarity(self, settings: Settings) -> Similarity:
        return next(each for each in self.similarities if each.suits(settings) and not each.obstacle())

    def similarity_named(self, name: str) -> Similarity:
        """Return the measure that a model was taught with, given its `references.measure`."""
        for similarity in self.similarities:
            if similarity.name == name:
                return similarity
        raise MorphosortError(f"This model compares specimens by “{name}”, which this version does not know.")

    def method(self, name: str) -> Method:
        for method in (*self.methods, *([self.detector.method] if self.detector else [])):
            if method.name == name:
                return method
        names = ", ".join([AUTO, *(method.name for method in self.methods)])
        raise MorphosortError(f"There is no method “{name}” for these specimens. Choose from: {names}.")

    def detector_named(self, name: str) -> NoveltyDetector:
        if self.detector and self.detector.method.name == name:
            return self.detector
        return NoveltyDetector(self.method(name), neighbour_distance(self.method(name)))


@dataclass(frozen=True)
class Checks:
    """How a kind finds copies and faulty specimens, and mends them."""

    find_copies: Callable[[Sample, Progress], list[tuple[int, int]]]
    """Returns the pairs of positions that hold the same specimen twice."""
    copies: Copies
    faults: Callable[[Sample, Array | None, Progress], list[Finding]] = lambda sample, taught, progress: []
    """Returns what looks wrong with single specimens, judged by the taught references if there are any."""
    misreadings: tuple[Code, ...] = ()
    """The faults that make a specimen unlike anything taught, however it scores."""
    fixes: tuple[Fix, ...] = ()
    misreading_notice: str = ""
    """What is said of a lot in which many specimens have one of the `misreadings`."""


@dataclass(frozen=True)
class Measuring:
    measurements: tuple[Measurement, ...]
    distances: Callable[[Template], Measurement] | None = None
    """Returns the distances between the points that a template pairs."""
    outlining: Outlining | None = None


@dataclass(frozen=True)
class Finder:
    """For a kind whose files may hold many specimens."""

    noun: str
    """Such a file, as in “2 trays”."""
    find: Callable[[Array, tuple[float, ...] | None, Examples, Progress], Found]
    """Finds the separate specimens in values with this spacing."""
    add: Callable[[Layout, Array, tuple[float, ...]], Layout]
    """Adds the specimen under a click."""


@dataclass(frozen=True)
class Kind:
    """Pictures, landmarks or volumes: their names, and the capabilities that they have."""

    name: KindName
    noun: str
    """One specimen, as in “3 shapes”."""
    title: str
    """The choice in the import preview."""
    axes: str
    """Those along which its specimens have a pixel size, such as "YX"; '' if they have no pixels."""
    with_data: Callable[[Specimen, RawSpecimen, Store], Specimen]
    """Returns a new specimen with the assets that its file holds."""
    preview: Describer
    """A small picture, or the landmarks themselves."""
    learning: Learning
    checks: Checks
    measuring: Measuring
    studies: tuple[Study, ...] = ()
    decomposing: Decomposing | None = None
    finder: Finder | None = None
    on_photos: OnPhotos | None = None

    @property
    def element(self) -> str:
        return "voxel" if len(self.axes) == 3 else "pixel"

    @property
    def tray_noun(self) -> str:
        return self.finder.noun if self.finder else "tray"

    def settings_of(self, method: str) -> dict[str, Setting]:
        """Return all that can be fixed for a method; for `auto`, the settings of every method and study."""
        methods = self.learning.methods if method == AUTO else (self.learning.method(method),)
        settings = (*self.learning.settings, *(setting for each in methods for setting in each.settings))
        for_studies = (setting for study in self.studies for setting in study.settings if method == AUTO)
        return {setting.name: setting for setting in (*settings, *for_studies, *[FLAGGED] * (method == AUTO))}
