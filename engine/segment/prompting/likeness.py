"""How unlike two objects are, by the network's embedding, their colour, their shape and their size."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.project.examples import Look
from morphosort.engine.segment.prompting.candidates import Candidate

ALIKE, AKIN = 1.5, 2.8
"""Distances from a sort: within it, and near enough to be a poor view of it."""
# The differences that each count as 1, which is about as far as two specimens of one sort lie apart.
_COSINE_STEP, COLOUR_STEP, _LOG_ELONGATION_STEP, LOG_SIZE_STEP = 0.2, 30.0, 0.8, 0.5


class Looks(NamedTuple):
    embeddings: Array
    colours: Array
    sizes: Array
    elongations: Array


def looks_of(objects: Sequence[Candidate | Look]) -> Looks:
    sizes = [each.size / each.level.span if isinstance(each, Candidate) else each.size for each in objects]
    return Looks(
        np.array([each.embedding for each in objects], np.float32).reshape(len(objects), 256),
        np.array([each.colour for each in objects], np.float32).reshape(len(objects), 3),
        np.log(sizes),
        np.log([(each.shape if isinstance(each, Candidate) else each).elongation for each in objects]),
    )


def unlikeness(first: Looks, second: Looks, size_weight: float = 1) -> Array:
    """Return the squared distance of each of `first` (rows) from each of `second` (columns)."""
    distances: Array = (
        (1 - first.embeddings @ second.embeddings.T) / _COSINE_STEP
        + ((first.colours[:, None] - second.colours) ** 2).sum(axis=2) / COLOUR_STEP**2
        + ((first.elongations[:, None] - second.elongations) / _LOG_ELONGATION_STEP) ** 2
        + size_weight * ((first.sizes[:, None] - second.sizes) / LOG_SIZE_STEP) ** 2
    )
    return distances


def nearest(objects: Looks, others: Sequence[Candidate | Look], size_weight: float = 1, rank: int = 0) -> Array:
    """Return each object's distance from the nearest of `others`, or a later `rank`; infinite if there are none."""
    if not others:
        return np.full(len(objects.sizes), np.inf)
    return np.sort(unlikeness(objects, looks_of(others), size_weight), axis=1)[:, min(rank, len(others) - 1)]
