"""The accuracy to expect on specimens of unknown class, from how far their scores lead."""

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.learning.doubt import Calibration
from morphosort.engine.learning.odds import fit_odds


def expected_accuracy(held_out: Calibration, others: Array) -> float:
    """Balanced, over the held-out specimens as they were answered and over `others`, which are scores.

    It asks only how often a given lead is right, so it matters little whether hard or easy specimens were labelled.
    """
    from scipy.special import softmax

    classes = np.eye(others.shape[1])
    sharpness, offsets = fit_odds(held_out.scores, held_out.labels, np.ones(len(held_out.labels)))
    truth = np.vstack([classes[held_out.labels], softmax(sharpness * (others + offsets), axis=1)])
    answers = classes[np.vstack([held_out.scores, others]).argmax(axis=1)]
    present = np.unique(held_out.labels)
    return float(np.mean((truth * answers).sum(axis=0)[present] / truth.sum(axis=0)[present]))
