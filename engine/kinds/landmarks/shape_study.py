"""A project's shapes, aligned, with their class means and shape space."""

from dataclasses import dataclass

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.progress import SILENT, Progress
from morphosort.engine.kinds.landmarks import shapes
from morphosort.engine.kinds.landmarks.methods import PRESHAPE
from morphosort.engine.kinds.landmarks.statistics.space import ShapeSpace, shape_space
from morphosort.engine.project.store import Store
from morphosort.engine.project.types import Project
from morphosort.engine.workflows.usable import usable_specimens


@dataclass(frozen=True, eq=False)
class ShapeStudy:
    ids: tuple[str, ...]
    classes: tuple[str, ...]
    labels: Array
    aligned: Array
    means: Array
    """Each class's extrinsic mean, aligned like the specimens."""
    space: ShapeSpace


def study_shapes(project: Project, store: Store, progress: Progress = SILENT) -> ShapeStudy:
    sample = usable_specimens(project, store, progress.part(0, 0.1)).sample
    preshapes = sample.described(PRESHAPE, {}, progress.part(0.1, 0.9))
    space = shape_space(preshapes)
    present = {specimen.label for specimen in sample.specimens}
    classes = tuple(name for name in (*project.classes, "") if name in present)
    labels = np.array([classes.index(specimen.label) for specimen in sample.specimens])
    means = shapes.align(class_means(preshapes, labels, len(classes)), space.mean)
    ids = tuple(specimen.id for specimen in sample.specimens)
    return ShapeStudy(ids, classes, labels, shapes.align(preshapes, space.mean), means, space)


def class_means(preshapes: Array, labels: Array, count: int) -> Array:
    return np.array([shapes.extrinsic_mean(preshapes[labels == each]) for each in range(count)])
