"""The rules of each kind."""

from morphosort.engine.core.arrays import KindName
from morphosort.engine.kinds.images import kind as images
from morphosort.engine.kinds.landmarks import kind as landmarks
from morphosort.engine.kinds.volumes import kind as volumes
from morphosort.engine.registry.kind import Kind

RULES: dict[KindName, Kind] = {"image": images.RULES, "landmarks": landmarks.RULES, "volume": volumes.RULES}
