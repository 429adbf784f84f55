"""Which specimens a model has been taught with, though they were renamed, turned or saved again."""

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.case import Names
from morphosort.engine.core.progress import Progress
from morphosort.engine.features.folds import group_numbers
from morphosort.engine.features.sample import Sample
from morphosort.engine.learning.model import Model
from morphosort.engine.registry.kinds import kind_named
from morphosort.engine.workflows.trays import is_grouped_by_tray

_SAME, _SAME_IF_NAMED_ALIKE = 1e-3, 0.05
"""Squared distances, as shares of that at which a specimen is unlike anything taught."""


def seen_by(model: Model, sample: Sample, progress: Progress) -> Array:
    """Return, for each specimen, whether it, a copy of it or a member of its group was taught."""
    data, groups = set(model.taught_data), Names(model.taught_groups)
    # Another day's tray may have the same name.
    known = (
        s.data in data or (groups.like(s.group or s.sequence) and not is_grouped_by_tray(s)) for s in sample.specimens
    )
    seen = np.fromiter(map(bool, known), bool)
    rest = np.flatnonzero(~seen)
    if len(rest):
        find = _described_alike if model.references.signatures is None else _copies
        seen[rest] = find(model, sample.subset(rest.tolist()), progress)
    return seen


def _copies(model: Model, sample: Sample, progress: Progress) -> Array:
    copies, taught = kind_named(model.kind).checks.copies, model.references.signatures
    assert taught is not None
    signatures = sample.each_described(copies.signature, {}, progress.part(0, 0.7))
    seen = np.array([each.shape == taught.shape[1:] for each in signatures])
    both = np.array([*taught, *(signatures[row] for row in np.flatnonzero(seen))])
    related = group_numbers([""] * len(both), copies.pairs(both, progress.part(0.7, 1)))
    seen[seen] = np.isin(related[len(taught) :], related[: len(taught)])
    return seen


def _described_alike(model: Model, sample: Sample, progress: Progress) -> Array:
    """Find taught specimens by their descriptors and names, for a model that has no signatures."""
    kind, references = kind_named(model.kind), model.references
    similarity, arrays = kind.learning.similarity_named(references.measure), references.similarity
    admitted = kind.learning.admit(sample, references.settings, progress.part(0, 0.1))[0]
    failures = admitted.prepare([(similarity.describer.for_scoring, references.settings)], progress.part(0.1, 0.9))
    admitted = admitted.without(each for failure in failures for each in failure.ids)
    names, seen = np.array(references.names), set()
    for row, specimen in enumerate(progress.part(0.9, 1).over(admitted.specimens)):
        x = admitted.subset([row]).described(similarity.describer.for_scoring, references.settings)
        squared = similarity.squared_distances(similarity.embedding.apply(arrays, x, {}), arrays["references"])[0]
        if (squared <= arrays["limit"] * np.where(names == specimen.name, _SAME_IF_NAMED_ALIKE, _SAME)).any():
            seen.add(specimen.id)
    return np.array([specimen.id in seen for specimen in sample.specimens])
