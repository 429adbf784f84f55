"""Where shared code finds the kinds. They are built on it, so it knows them only by name, as plug-ins."""

from importlib import import_module

from morphosort.engine.core.arrays import KindName
from morphosort.engine.core.problems import MorphosortError
from morphosort.engine.registry.kind import Kind

_PACKAGES = {"image": "images", "landmarks": "landmarks", "volume": "volumes"}
KIND_NAMES = tuple(_PACKAGES)


def kind_named(name: KindName) -> Kind:
    if name not in _PACKAGES:
        raise MorphosortError(f"There is no kind of specimen “{name}”. The kinds are: {', '.join(KIND_NAMES)}.")
    kind: Kind = import_module(f"morphosort.engine.kinds.{_PACKAGES[name]}.kind").KIND
    return kind
