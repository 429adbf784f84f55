"""The one interface through which shared code meets a kind of specimen."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

from morphosort.engine.core.arrays import Array, KindName
from morphosort.engine.core.problems import Finding, MorphosortError
from morphosort.engine.core.progress import Progress
from morphosort.engine.core.settings import Setting, Settings, Value
from morphosort.engine.features.sample import Describer, Sample
from morphosort.engine.io.raw_specimen import RawSpecimen
from morphosort.engine.learning.fitting import Blend
from morphosort.engine.learning.likeness import Likeness
from morphosort.engine.learning.method import Method
from morphosort.engine.learning.novelty import FLAGGED, Sense, remoteness_of
from morphosort.engine.project.store import Store
from morphosort.engine.project.types import AUTO, Specimen, Template
from morphosort.engine.registry.parts import Copies, Decomposing, Fix, Heat, Measurement, OnPhotos, Study, Surroundings
from morphosort.engine.registry.traits import Traits
from morphosort.engine.segment.layout import Layout

Proposals: TypeAlias = dict[str, tuple[Value, ...]]


@dataclass(frozen=True)
class Kind:
    name: KindName
    noun: str
    """One specimen, as in “3 shapes”."""
    title: str
    """The choice in the import preview."""
    axes: str
    """Those along which its specimens have a pixel size, such as "YX"; '' if they have no pixels."""
    with_data: Callable[[Specimen, RawSpecimen, Store], Specimen]
    """A new specimen, given the assets that its file holds."""
    methods: tuple[Method, ...]
    likeness: Likeness
    preview: Describer
    """A small picture, or the landmarks themselves."""
    propose: Callable[[Sample, Settings, Progress], Proposals]
    """Values for the settings that depend on the specimens' sizes and ranges, given those that are fixed.

    It sees no label. The first value of each is the one used where nothing is tuned.
    """
    admit: Callable[[Sample, Settings, Progress], tuple[Sample, list[Finding]]]
    """The specimens that these settings can take, made ready, and why any others cannot be taken."""
    twins: Callable[[Sample, Progress], list[tuple[int, int]]]
    """Pairs of positions that hold the same specimen twice."""
    copies: Copies
    faults: Callable[[Sample, Array | None, Progress], list[Finding]] = lambda sample, taught, progress: []
    """What looks wrong with single specimens, judged by the taught references if there are any."""
    settings: tuple[Setting, ...] = ()
    """Those that `admit` and `propose` read, beyond the methods' own."""
    misreadings: tuple[str, ...] = ()
    """The codes of the faults that make a specimen unlike anything taught, however it scores."""
    fixes: tuple[Fix, ...] = ()
    measurements: tuple[Measurement, ...] = ()
    distances: Callable[[Template], Measurement] | None = None
    """Between the points that a template pairs."""
    studies: tuple[Study, ...] = ()
    decomposing: Decomposing | None = None
    tray_noun: str = "tray"
    find_on_tray: Callable[[Array, tuple[float, ...] | None, Progress], Layout] | None = None
    """Finds the separate specimens in values with this spacing, for a kind whose files may hold many."""
    add_on_tray: Callable[[Layout, Array, tuple[float, ...]], Layout] = lambda layout, values, point: layout
    """Adds the specimen under a click."""
    on_photos: OnPhotos | None = None
    finer_likeness: Likeness | None = None
    """Takes the place of `likeness` on a computer that can run it."""
    first_likeness: Likeness | None = None
    """That of models of format 1, if it was another."""
    sense: Sense | None = None
    """A way of its own to notice defects, for teaching with good specimens alone."""
    surroundings: Surroundings | None = None
    where_to_look: Callable[[Blend, Specimen, Store, int, int], Heat] | None = None
    """The parts of a specimen that speak for the first class of two against the second."""
    traits: Traits | None = None

    def sense_named(self, name: str) -> Sense:
        if self.sense and self.sense.method.name == name:
            return self.sense
        return Sense(self.method(name), remoteness_of(self.method(name)))

    @property
    def element(self) -> str:
        return "voxel" if len(self.axes) == 3 else "pixel"

    @property
    def best_likeness(self) -> Likeness:
        return self.finer_likeness if self.finer_likeness and not self.finer_likeness.obstacle() else self.likeness

    def likeness_named(self, name: str) -> Likeness:
        """The one that a model was taught with: `model.references.measure`."""
        for likeness in filter(None, (self.likeness, self.finer_likeness, self.first_likeness)):
            if likeness.name == name:
                return likeness
        raise MorphosortError(f"This model compares specimens by “{name}”, which this version does not know.")

    def method(self, name: str) -> Method:
        for method in (*self.methods, *([self.sense.method] if self.sense else [])):
            if method.name == name:
                return method
        names = ", ".join([AUTO, *(method.name for method in self.methods)])
        raise MorphosortError(f"There is no method “{name}” for these specimens. Choose from: {names}.")

    def settings_of(self, name: str) -> dict[str, Setting]:
        """All that can be fixed for a method; for `auto`, those of every method and study."""
        methods = self.methods if name == AUTO else (self.method(name),)
        settings = (*self.settings, *(setting for method in methods for setting in method.settings))
        for_studies = (setting for study in self.studies for setting in study.settings if name == AUTO)
        return {setting.name: setting for setting in (*settings, *for_studies, *[FLAGGED] * (name == AUTO))}
