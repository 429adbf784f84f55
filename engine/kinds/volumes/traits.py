"""How a volume was scanned: the size of its specimen, its own size, and its brightness."""

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.codes import Code
from morphosort.engine.core.settings import Settings
from morphosort.engine.drift.traits import Trait, Traits
from morphosort.engine.features.sample import Describer
from morphosort.engine.kinds.volumes.preparation import subsampled
from morphosort.engine.project.types import Specimen

_SIDE = 32
"""Traits are measured on about so many voxels a side."""


def _traits(volume: Array, specimen: Specimen, settings: Settings) -> Array:
    """Return the logarithms of the specimen's size, the scan's size and the specimen's brightness."""
    some = subsampled(volume, _SIDE).astype(np.float32)
    some -= some.min()
    # The specimen is what lies above a level halfway from the mean to the mean of the brighter voxels.
    matter = some[some >= (some.mean() + some[some >= some.mean()].mean()) / 2] if some.any() else np.ones(1)
    extent = np.cbrt(volume.size * np.prod(specimen.spacing or 1))
    # A mask is the same mask whether it was saved as 0 and 1 or as 0 and 255.
    is_mask = ((some == 0) | (some == some.max())).all()
    return np.log([extent * np.cbrt(matter.size / some.size), extent, 1 if is_mask else matter.mean()])


_SIZE, _EXTENT = "its specimens are about {times} times the size", "its scans are {times} times as wide"
_VOXELS = "the voxel size, and state it if the files do not"
_TOLERANCE = 0.04
TRAITS = Traits(
    (
        Trait(Code.DRIFT_SIZE, _SIZE, _SIZE, _VOXELS, _TOLERANCE),
        Trait(Code.DRIFT_EXTENT, _EXTENT, _EXTENT, _VOXELS, _TOLERANCE, is_cause=False),
        Trait(
            Code.DRIFT_EXPOSURE,
            "it is about {change} darker",
            "it is about {change} brighter",
            "the scanner's settings",
            _TOLERANCE,
        ),
    ),
    Describer(_traits, name="volume traits 2"),
)
