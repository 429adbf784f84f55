"""All that volumes register."""

from morphosort.engine.importing.batch import with_pixels
from morphosort.engine.kinds.volumes import methods, preparation
from morphosort.engine.kinds.volumes.distance_study import DISTANCES
from morphosort.engine.registry.kind import Kind
from morphosort.engine.registry.parts import Decomposing
from morphosort.engine.workflows.decomposition import PRINCIPAL_COMPONENTS

KIND = Kind(
    name="volume",
    noun="volume",
    title="Volumes (a folder of slices is one)",
    axes="ZYX",
    with_data=with_pixels,
    methods=methods.METHODS,
    likeness=methods.LIKENESS,
    preview=methods.PREVIEW,
    propose=preparation.propose,
    admit=preparation.admit,
    twins=methods.twins,
    studies=(DISTANCES, PRINCIPAL_COMPONENTS),
    decomposing=Decomposing(lambda volume, specimen, settings: preparation.cropped(volume, settings), methods.COARSE),
)
