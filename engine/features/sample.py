"""`Describer`, which turns a specimen into numbers, and `Sample`, which computes and caches them for many."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.codes import Code
from morphosort.engine.core.limits import require_memory
from morphosort.engine.core.parallel import in_parallel
from morphosort.engine.core.problems import Finding, MorphosortError, sentence
from morphosort.engine.core.progress import SILENT, Progress
from morphosort.engine.core.settings import Setting, Settings
from morphosort.engine.features import disk_cache
from morphosort.engine.project.formats.versions import SOFTWARE_VERSION
from morphosort.engine.project.store import Store
from morphosort.engine.project.types import Specimen

_CHUNK = 16


@dataclass(frozen=True, eq=False)
class Describer:
    """Turns one specimen into a descriptor. It sees no label and no other specimen, so it can be cached."""

    function: Callable[..., Array]
    """Takes the main array, the specimen and the settings."""
    settings: tuple[Setting, ...] = ()
    after: "Describer | None" = None
    """Takes this describer's descriptor in place of the specimen's own data."""
    beside: "Describer | None" = None
    """This describer's descriptor is appended to the result."""
    assets: tuple[str, ...] = ()
    """Further assets, whose arrays the function takes by keyword. Each is None where a specimen lacks it."""
    name: str = ""
    """Given to those that are worth keeping on disk. It ends in a version, raised when their values change."""
    ignores_scale: bool = False
    """Its values stay the same whatever the scale, so those on disk outlast a change of it."""
    given: "dict[str, Describer]" = field(default_factory=dict)
    """Further describers, whose descriptors the function takes by keyword."""
    pinned: Settings = field(default_factory=dict)
    """Values that hold for the describers that it builds on, whatever the recipe says."""
    without_extras: "Describer | None" = None
    """Gives the start of the descriptor, where the rest serves only to fit an embedding."""

    @property
    def for_scoring(self) -> "Describer":
        """The cheapest describer that is enough for what has been fitted."""
        return self.without_extras or self

    @cached_property
    def all_settings(self) -> tuple[Setting, ...]:
        parts = (part for part in (self.after, self.beside, *self.given.values()) if part)
        earlier = (setting for part in parts for setting in part.all_settings if setting.name not in self.pinned)
        return tuple(dict.fromkeys((*earlier, *self.settings)))

    def own(self, settings: Settings) -> Settings:
        """Return just the settings that it depends on, with defaults filled in."""
        idle = {each.name for each in self.all_settings if each.needs and not settings.get(each.needs)}
        given = {name: value for name, value in settings.items() if name not in idle}
        return {each.name: given.get(each.name, each.default) for each in self.all_settings}


@dataclass(frozen=True)
class Sample:
    """Specimens, with the store that holds their data."""

    specimens: tuple[Specimen, ...]
    store: Store

    def __len__(self) -> int:
        return len(self.specimens)

    @cached_property
    def fingerprint(self) -> int:
        """A hash of the data alone, for caching what is derived from all of it while the program runs."""
        return hash(tuple(asset for specimen in self.specimens for asset in specimen.assets.values()))

    def subset(self, positions: Iterable[int]) -> "Sample":
        return replace(self, specimens=tuple(self.specimens[position] for position in positions))

    def without(self, ids: Iterable[str]) -> "Sample":
        dropped = set(ids)
        return replace(self, specimens=tuple(each for each in self.specimens if each.id not in dropped))

    def batches(self, size: int) -> Iterator["Sample"]:
        """Yield consecutive parts of at most `size` specimens, which bounds the memory that descriptors take."""
        return (replace(self, specimens=self.specimens[start : start + size]) for start in range(0, len(self), size))

    def described(self, describer: Describer, settings: Settings, progress: Progress = SILENT) -> Array:
        """Return the descriptors, stacked along a new first axis."""
        rows = self.each_described(describer, settings, progress)
        require_memory((len(rows), rows[0].nbytes), 2, "Choose a smaller grid in the settings.")
        return np.array(rows)

    def each_described(self, describer: Describer, settings: Settings, progress: Progress = SILENT) -> list[Array]:
        """Return the descriptors as a list, in which they may differ in shape."""
        bound = _BoundDescriber(describer, settings)
        if known := self.store.cache.all_of(map(bound.memory_key, self.specimens)):
            return known
        if failures := self._prepare([bound], progress):
            first, error = failures[0]
            raise MorphosortError(f"{first.name}: {error}") from error
        return [_Evaluation(specimen, self.store).descriptor(bound) for specimen in self.specimens]

    def prepare(self, wanted: Iterable[tuple[Describer, Settings]], progress: Progress = SILENT) -> list[Finding]:
        """Fill the cache for several descriptions at once, reading each specimen a single time.

        Returns the specimens that cannot be described, and why.
        """
        describers = {bound.key: bound for bound in (_BoundDescriber(*each) for each in wanted)}
        failures = self._prepare(list(describers.values()), progress)
        return [Finding(Code.UNUSABLE, sentence(str(error)), (specimen.id,)) for specimen, error in failures]

    def _prepare(
        self, describers: Sequence["_BoundDescriber"], progress: Progress
    ) -> list[tuple[Specimen, MorphosortError]]:
        known, failures = self.store.cache, {}
        waiting = [s for s in self.specimens if not all(bound.memory_key(s) in known for bound in describers)]
        # In this thread alone: several would spend their time waiting for each other at the disk cache.
        recalling = progress.part(0, 0).over(waiting)
        waiting = [s for s in recalling if not all(bound.recall(s, self.store) for bound in describers)]

        def describe(specimens: Sequence[Specimen], progress: Progress) -> None:
            for specimen in progress.over(specimens):
                evaluation = _Evaluation(specimen, self.store)
                try:
                    for bound in describers:
                        evaluation.descriptor(bound)
                except MorphosortError as error:
                    failures[specimen.id] = error.with_traceback(None)  # Its frames hold the arrays.
            disk_cache.write_waiting()

        chunks = [waiting[start : start + _CHUNK] for start in range(0, len(waiting), _CHUNK)]
        try:
            in_parallel(describe, chunks, progress, "Describing the specimens", light=True)
        except BaseException:  # What a cancelled job has described is kept.
            disk_cache.write_waiting()
            raise
        return [(each, failures[each.id]) for each in waiting if each.id in failures]


class _BoundDescriber:
    """A describer with its settings filled in, and its keys in the caches."""

    def __init__(self, describer: Describer, settings: Settings) -> None:
        self.describer, self.settings = describer, describer.own(settings)
        settings = settings | describer.pinned
        self.given = {name: _BoundDescriber(part, settings) for name, part in describer.given.items()}
        self.after = describer.after and _BoundDescriber(describer.after, settings)
        self.beside = describer.beside and _BoundDescriber(describer.beside, settings)
        defaults = describer.own({})
        changed = sorted(each for each in self.settings.items() if each[1] != defaults[each[0]])
        self.key = describer, *self.settings.values()
        parts = (part.lineage for part in (self.after, self.beside, *self.given.values()) if part)
        self.lineage: str = " ".join([describer.name, *parts])
        self._heading = f"{SOFTWARE_VERSION} {self.lineage} {changed}"

    def memory_key(self, specimen: Specimen) -> Hashable:
        return self.key, *specimen.assets.values()

    def disk_key(self, specimen: Specimen) -> str:
        assets = specimen.assets
        if self.describer.ignores_scale:
            assets = {name: replace(asset, spacing=None, unit="") for name, asset in assets.items()}
        return f"{self._heading} {assets}"

    def recall(self, specimen: Specimen, store: Store) -> bool:
        """Return whether the descriptor is in memory, after loading it from the disk if it is there."""
        if (key := self.memory_key(specimen)) in store.cache:
            return True
        found = disk_cache.recalled(self.disk_key(specimen)) if self.describer.name else None
        if found is not None:
            store.cache.get(key, lambda: found)
        return found is not None


class _Evaluation:
    """Runs describers on one specimen. They share its arrays and their intermediate results, which go when it does."""

    def __init__(self, specimen: Specimen, store: Store) -> None:
        self._specimen, self._store = specimen, store
        self._arrays: dict[str, Array] = {}
        self._intermediates: dict[Hashable, Array] = {}

    def descriptor(self, bound: _BoundDescriber) -> Array:
        """Return the descriptor from the memory cache, which gets it from the disk or has it computed."""

        def load() -> Array:
            if bound.describer.name:
                return disk_cache.remembered(bound.disk_key(self._specimen), lambda: self._compute(bound))
            return self._input(bound)

        return self._store.cache.get(bound.memory_key(self._specimen), load)

    def _input(self, bound: _BoundDescriber) -> Array:
        """Return a descriptor that another builds on. One without a name may be too large for the caches."""
        if bound.key not in self._intermediates:
            self._intermediates[bound.key] = self.descriptor(bound) if bound.describer.name else self._compute(bound)
        return self._intermediates[bound.key]

    def _compute(self, bound: _BoundDescriber) -> Array:
        describer, specimen = bound.describer, self._specimen
        source = self._input(bound.after) if bound.after else self._array(specimen.data)
        others = {name: self._array(key) if (key := specimen.key_of(name)) else None for name in describer.assets}
        others |= {name: self._input(part) for name, part in bound.given.items()}
        result = describer.function(source, specimen, bound.settings, **others)
        return np.append(result, self._input(bound.beside)) if bound.beside else result

    def _array(self, key: str) -> Array:
        if key not in self._arrays:
            self._arrays[key] = self._store.get(key)
        return self._arrays[key]
