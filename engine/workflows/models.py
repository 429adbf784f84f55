"""Joining a saved model's arrays to its kind's code, so that it can score specimens and notice drift."""

import numpy as np

from morphosort.engine.drift.monitor import DriftMonitor
from morphosort.engine.drift.space import FeatureBlock, FeatureSpace
from morphosort.engine.features.vectors import UNCHANGED, Embedding, squared_euclidean
from morphosort.engine.learning.method import Method
from morphosort.engine.learning.model import Model
from morphosort.engine.registry.kind import Learning
from morphosort.engine.registry.kinds import kind_named

_SIMILARITY_WEIGHT = 0.3
"""The similarity measure's weight in drift; the members' add up to 1. It sees shifts that they take for a new mix."""


def drift_monitor(model: Model) -> DriftMonitor:
    """Return the monitor that compares lots with this model's taught specimens."""
    validation, kind = model.validation, kind_named(model.kind)
    unlike_rates = np.bincount(validation.truth, validation.unlike) / (np.bincount(validation.truth) + 2)
    return DriftMonitor(
        feature_space(model),
        model.acquisition,
        model.distribution,
        float(unlike_rates.max()),
        validation.good_only,
        validation.knows_misses,
        kind.checks.misreading_notice,
    )


def feature_space(model: Model) -> FeatureSpace:
    """Return all that the model sees: a block for each member, and a last one for its similarity measure."""
    learning, blocks = kind_named(model.kind).learning, []
    for member in model.members:
        method = learning.method(member.method)
        embedding = _embedding(learning, method)
        settings = {each.name: each.default for each in embedding.settings} | member.settings
        blocks.append(FeatureBlock(method.describer, embedding, settings, member.weight))
    similarity = learning.similarity_named(model.references.measure)
    # With any other distance, a mean of the descriptors says nothing.
    weight = _SIMILARITY_WEIGHT if similarity.squared_distances is squared_euclidean else 0.0
    blocks.append(FeatureBlock(similarity.describer, similarity.embedding, model.references.settings, weight))
    return FeatureSpace(tuple(blocks), learning.traits, model.settings)


def _embedding(learning: Learning, method: Method) -> Embedding:
    """Return the method's embedding. One without any borrows that of another method with the same describer."""
    related = (each for each in (method, *learning.methods) if each.describer is method.describer)
    return next(
        (each.classifier.embedding for each in related if each.classifier.embedding is not UNCHANGED), UNCHANGED
    )
