"""The rules of each kind."""

from morphosort.engine.core.arrays import KindName
from morphosort.engine.kinds.images import cropping as images
from morphosort.engine.kinds.landmarks import methods as landmarks
from morphosort.engine.kinds.volumes import methods as volumes
from morphosort.engine.registry.kind import Kind

RULES: dict[KindName, Kind] = {"image": images.RULES, "landmarks": landmarks.RULES, "volume": volumes.RULES}
