"""The accuracy to expect on specimens of unknown class, from how far their scores lead."""

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.learning.doubt import Calibration

_USUAL_SHARPNESS = 2.0
"""The log of the factor from ridge scores to log odds, where few labels say otherwise."""


def expected_accuracy(held_out: Calibration, others: Array) -> float:
    """Balanced, over the held-out specimens as they were answered and over `others`, which are scores.

    It asks only how often a given lead is right, so it matters little whether hard or easy specimens were labelled.
    """
    classes = np.eye(others.shape[1])
    truth = np.vstack([classes[held_out.labels], _probabilities(held_out, others)])
    answers = classes[np.vstack([held_out.scores, others]).argmax(axis=1)]
    present = np.unique(held_out.labels)
    return float(np.mean((truth * answers).sum(axis=0)[present] / truth.sum(axis=0)[present]))


def _probabilities(held_out: Calibration, scores: Array) -> Array:
    """A softmax, with one sharpness and an offset for each class fitted to the held-out scores under normal priors."""
    from scipy.optimize import minimize
    from scipy.special import log_softmax, softmax

    truth = np.eye(scores.shape[1])[held_out.labels]

    def loss(fit: Array) -> tuple[float, Array]:
        sharpened = np.exp(_USUAL_SHARPNESS + fit[0]) * held_out.scores
        logs = log_softmax(sharpened + fit[1:], axis=1)
        errors = np.exp(logs) - truth
        return fit @ fit / 2 - (truth * logs).sum(), fit + np.append((errors * sharpened).sum(), errors.sum(axis=0))

    fit = minimize(loss, np.zeros(1 + scores.shape[1]), jac=True, method="L-BFGS-B").x
    found: Array = softmax(np.exp(_USUAL_SHARPNESS + fit[0]) * scores + fit[1:], axis=1)
    return found
