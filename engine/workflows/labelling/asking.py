"""Active learning: which specimens a person should label next."""

import math

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.features.folds import group_numbers
from morphosort.engine.workflows.labelling.clusters import k_means, most_typical
from morphosort.engine.workflows.labelling.specimen_map import SpecimenMap
from morphosort.engine.workflows.teaching.random_sample import drawn_at_random

FIRST_QUESTIONS = 10
_EXPLORING = 3
"""The share of questions that explore new clusters, in multiples of the share of unmet classes."""
_GOLDEN = 0.618034
"""Its multiples spread any share of the questions evenly."""


def _due_at_random(labels: int) -> float:
    """Return how many of so many labels should be drawn at random. More of the first are, to give a score early."""
    later = max(labels - FIRST_QUESTIONS, 0)
    return min(later / 2, max(math.sqrt(1.6 * later), labels / 8))


def questions(
    specimen_map: SpecimenMap, labelled: Array, leads: Array | None, count: int, seed: int, unmet: float = 0
) -> list[int]:
    """Return the rows to label next. `leads` is how far each one's best class leads; None until there are two classes.

    `unmet` is the share of labels that are alone in their class. After Good and Turing, about as large a share of the
    specimens is of classes that have not been met, and no doubt between the known ones would lead to those.
    """
    labelled, known = labelled.copy(), int(labelled.sum())
    copies = group_numbers([""] * len(labelled), specimen_map.copy_pairs)
    count = min(count, len(labelled) - known)
    if leads is None or known < FIRST_QUESTIONS:
        wanted = _unexplored(specimen_map, labelled, max(known + count, FIRST_QUESTIONS), seed)
    else:
        exploring = sum(number * _GOLDEN % 1 < _EXPLORING * unmet for number in range(known, known + count))
        wanted = _unexplored(specimen_map, labelled, known + exploring, seed)[:exploring] if exploring else []
        wanted += _doubtful(specimen_map, labelled, leads, count, seed)
    # A copy of a labelled specimen teaches nothing, so those come last.
    fresh = (row for row in (*wanted, *specimen_map.shuffled.tolist()) if not labelled[copies == copies[row]].any())
    rows: list[int] = []
    for number in range(known, known + count):
        is_due = leads is not None and len(drawn_at_random(specimen_map.shuffled, labelled)) < _due_at_random(number)
        at_random = int(specimen_map.shuffled[labelled[specimen_map.shuffled].argmin()])
        rows.append(at_random if is_due else next(fresh, at_random))
        labelled[rows[-1]] = True
    return rows


def _unexplored(specimen_map: SpecimenMap, labelled: Array, count: int, seed: int) -> list[int]:
    """Return the most typical specimen of each cluster that has no label yet."""
    typical, clusters = most_typical(specimen_map.coordinates, count, seed)
    rows: list[int] = np.delete(typical, clusters[labelled]).tolist()
    return rows


def _doubtful(specimen_map: SpecimenMap, labelled: Array, leads: Array, count: int, seed: int) -> list[int]:
    """Return the unlabelled rows, smallest lead first, but with a varied first batch: look-alikes teach the same."""
    order = np.flatnonzero(~labelled)[np.argsort(leads[~labelled], kind="stable")]
    if count < 2:
        return list(order.tolist())
    near = order[: 3 * count]
    firsts = np.unique(k_means(specimen_map.coordinates[near], count, seed)[0], return_index=True)[1]
    return [*near[np.sort(firsts)].tolist(), *order.tolist()]
