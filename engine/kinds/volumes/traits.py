"""How a volume was scanned: how large and how bright its specimen comes out."""

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.settings import Settings
from morphosort.engine.features.sample import Describer
from morphosort.engine.kinds.volumes.preparation import sampled
from morphosort.engine.project.types import Specimen
from morphosort.engine.registry.traits import Trait, Traits

_SIDE = 32


def _traits(volume: Array, specimen: Specimen, settings: Settings) -> Array:
    some = sampled(volume, _SIDE).astype(np.float32)
    some -= some.min()
    matter = some[some >= (some.mean() + some[some >= some.mean()].mean()) / 2] if some.any() else np.ones(1)
    extent = np.cbrt(volume.size * np.prod(specimen.spacing or 1))
    # A mask is the same mask whether it was saved as 0 and 1 or as 0 and 255.
    is_mask = ((some == 0) | (some == some.max())).all()
    return np.log([extent * np.cbrt(matter.size / some.size), extent, 1 if is_mask else matter.mean()])


_SIZE, _EXTENT = "its specimens are about {times} times the size", "its scans are {times} times as wide"
_VOXELS = "the voxel size, and state it if the files do not"
TRAITS = Traits(
    (
        Trait("size", _SIZE, _SIZE, _VOXELS, 0.04),
        Trait("extent", _EXTENT, _EXTENT, _VOXELS, 0.04, is_cause=False),
        Trait(
            "exposure", "it is about {change} darker", "it is about {change} brighter", "the scanner's settings", 0.04
        ),
    ),
    Describer(_traits, name="volume traits 2"),
)
