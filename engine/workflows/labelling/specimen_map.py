"""A map of a project's specimens by similarity, with their clusters. No label goes into it."""

from dataclasses import dataclass

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.problems import Finding
from morphosort.engine.core.progress import SILENT, Progress
from morphosort.engine.learning.fitting.blend import BlendTuner
from morphosort.engine.project.store import Store
from morphosort.engine.project.types import Project
from morphosort.engine.workflows.inputs.usable import usable_specimens
from morphosort.engine.workflows.labelling.clusters import k_means, principal
from morphosort.engine.workflows.teaching.random_sample import random_order
from morphosort.engine.workflows.teaching.tuners import blend_tuner_for

_LEADING, _KEPT = 40, 24
"""The principal components taken from each kernel, and kept of them all together."""
_MOST_CLUSTERS = 12


@dataclass(frozen=True, eq=False)
class SpecimenMap:
    """Its arrays have a row for each id. It is the same object for as long as only labels change."""

    ids: tuple[str, ...]
    clusters: Array
    """Numbered from 0, so that neighbouring numbers are alike."""
    order: Array
    """Rows, cluster by cluster, with the alike side by side."""
    coordinates: Array
    """The first two make the map."""
    shuffled: Array
    """Rows in an order that is random, but the same each time."""
    copy_pairs: list[tuple[int, int]]
    tuner: BlendTuner
    findings: tuple[Finding, ...]
    """Why any specimens have no row."""


def map_specimens(project: Project, store: Store, progress: Progress = SILENT) -> SpecimenMap:
    """Return the map, after describing any specimens that are new. It is cached."""
    state = hash(tuple((specimen.id, *specimen.assets.values()) for specimen in project.included))
    key = "specimen_map", state, project.recipe.seed, *sorted(project.recipe.settings.items())
    return store.cache.get(key, lambda: _build(project, store, progress))


def _build(project: Project, store: Store, progress: Progress) -> SpecimenMap:
    usable = usable_specimens(project, store, progress.part(0, 0.02))
    failures = usable.sample.prepare(blend_tuner_for(usable).descriptions(), progress.part(0.02, 0.85))
    if failures:
        failed = {each for failure in failures for each in failure.ids}
        usable = usable_specimens(project, store, SILENT, [s for s in project.included if s.id not in failed])
    tuner, seed = blend_tuner_for(usable), project.recipe.seed
    tuner.prepare(progress.part(0.85, 0.9))
    # Each kernel's leading components get a total variance equal to its prior weight in the blend.
    parts = []
    for space, prior in zip(tuner.spaces(), tuner.priors, strict=True):
        leading = space.coordinates[:, -_LEADING:].astype(float)
        parts.append(leading * np.sqrt(prior / max(leading.var(axis=0).sum(), 1e-12)))
    coordinates = principal(np.hstack(parts), _KEPT)
    clusters = k_means(coordinates, min(_MOST_CLUSTERS, round(np.sqrt(len(coordinates) / 2))), seed)[0]
    # Number the clusters by their mean place along the first axis.
    clusters = np.argsort(np.argsort(np.bincount(clusters, coordinates[:, 0]) / np.bincount(clusters)))[clusters]
    specimens = usable.sample.specimens
    return SpecimenMap(
        tuple(specimen.id for specimen in specimens),
        clusters,
        np.lexsort((coordinates[:, 0], clusters)),
        coordinates,
        random_order(specimens, seed),
        usable.copy_pairs(progress.part(0.9, 1)),
        tuner,
        (*usable.findings, *failures),
    )
