"""A method is describe → fit → score. All that it learns is named arrays."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from morphosort.engine.core.arrays import Array, Arrays
from morphosort.engine.core.cache import Cache
from morphosort.engine.core.progress import SILENT, Progress
from morphosort.engine.core.settings import Setting, Settings
from morphosort.engine.features.sample import Describer
from morphosort.engine.features.vectors import Embedding

T = TypeVar("T")


@dataclass
class SharedWork:
    """Work that the cells of a search share, for one set of training and query descriptors."""

    cache: Cache
    """Outlives the search."""
    progress: Progress = SILENT
    _slots: dict[str, tuple[Hashable, Any]] = field(default_factory=dict)

    def keep(self, slot: str, key: Hashable, make: Callable[[], T]) -> T:
        """A slot holds only its latest value, so a search varies its costly settings slowest."""
        if slot not in self._slots or self._slots[slot][0] != key:
            self._slots[slot] = key, make()
        value: T = self._slots[slot][1]
        return value

    def nested(self, key: Hashable) -> "SharedWork":
        return self.keep("nested", key, lambda: SharedWork(self.cache, self.progress))


@dataclass(frozen=True)
class Classifier:
    fit: Callable[[Array, Array, Settings, SharedWork], Arrays]
    """Descriptors and their classes, numbered from 0 with none absent, give the learned arrays."""
    score: Callable[[Arrays, Array, Settings, SharedWork], Array]
    """Learned arrays and descriptors give specimens × classes; the highest wins."""
    settings: tuple[Setting, ...] = ()
    capacity: int | None = None
    """The most training specimens that it takes, where time and memory grow with their square."""
    gives_residuals: bool = False
    """One minus a score is the squared residual from that class."""


@dataclass(frozen=True, eq=False)
class Method:
    name: str
    title: str
    help: str
    describer: Describer
    classifier: Classifier
    auto_limit: int | None = None
    """`auto` passes it over for more specimens than this, as too slow."""

    @property
    def settings(self) -> tuple[Setting, ...]:
        return (*self.describer.all_settings, *self.classifier.settings)


def through(embedding: Embedding, classifier: Classifier) -> Classifier:
    """The classifier, working on embedded descriptors."""

    def key(settings: Settings) -> Hashable:
        return tuple(settings[setting.name] for setting in embedding.settings)

    def fit(x: Array, y: Array, settings: Settings, shared: SharedWork) -> Arrays:
        learned = shared.keep("embedding", key(settings), lambda: embedding.fit(x, settings))
        embedded = shared.keep("training", key(settings), lambda: embedding.apply(learned, x, settings))
        inner = classifier.fit(embedded, y, settings, shared.nested(key(settings)))
        return learned | {f"then.{name}": array for name, array in inner.items()}

    def score(arrays: Arrays, x: Array, settings: Settings, shared: SharedWork) -> Array:
        embedded = shared.keep("query", key(settings), lambda: embedding.apply(arrays, x, settings))
        inner = {name[5:]: array for name, array in arrays.items() if name.startswith("then.")}
        return classifier.score(inner, embedded, settings, shared.nested(key(settings)))

    return Classifier(fit, score, (*embedding.settings, *classifier.settings), classifier.capacity)
