"""All that volumes register."""

from dataclasses import replace

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.progress import Progress
from morphosort.engine.importing.batch import with_pixels
from morphosort.engine.kinds.volumes import evidence, methods, preparation
from morphosort.engine.kinds.volumes.distance_study import DISTANCES
from morphosort.engine.kinds.volumes.measurements import OUTLINE, OUTLINING
from morphosort.engine.kinds.volumes.traits import TRAITS
from morphosort.engine.project.examples import Examples
from morphosort.engine.registry.kind import Checks, Finder, Kind, Learning, Measuring
from morphosort.engine.registry.parts import Decomposing
from morphosort.engine.segment.found import Found
from morphosort.engine.segment.scans.finder import add_object_at, find_objects
from morphosort.engine.segment.trays.leftovers import with_leftovers
from morphosort.engine.workflows.studies.decomposition import PRINCIPAL_COMPONENTS


def _find(volume: Array, spacing: tuple[float, ...] | None, examples: Examples, progress: Progress) -> Found:
    found = find_objects(volume, spacing, progress)
    return replace(with_leftovers(volume, found.layout), doubtful=found.doubtful)


KIND = Kind(
    name="volume",
    noun="volume",
    title="Volumes (a folder of slices is one)",
    axes="ZYX",
    with_data=with_pixels,
    preview=methods.PREVIEW,
    learning=Learning(
        methods.METHODS,
        (methods.SIMILARITY,),
        preparation.propose,
        preparation.admit,
        traits=TRAITS,
        heat_map=evidence.heat_map,
        reasons=evidence.reasons,
    ),
    checks=Checks(methods.find_copies, methods.COPIES),
    finder=Finder(
        "scan",
        _find,
        lambda layout, volume, point: add_object_at(layout, volume, *point),
    ),
    measuring=Measuring((OUTLINE,), outlining=OUTLINING),
    studies=(DISTANCES, PRINCIPAL_COMPONENTS),
    decomposing=Decomposing(lambda volume, specimen, settings: preparation.cropped(volume, settings), methods.COARSE),
)
