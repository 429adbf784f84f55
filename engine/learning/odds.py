"""From ridge scores to the odds of each class."""

import numpy as np

from morphosort.engine.core.arrays import Array

_USUAL_SHARPNESS = 2.0
"""The log of the factor from scores to log odds, where few labels say otherwise."""


def fit_odds(scores: Array, y: Array, weights: Array, firmness: float = 1) -> tuple[float, Array]:
    """The sharpness and class offsets at which a softmax of sharpness × (scores + offsets) fits `y` best.

    Both have normal priors, and `firmness` is the precision of that on the offsets' log odds.
    """
    from scipy.optimize import minimize
    from scipy.special import log_softmax

    truth, precisions = np.eye(scores.shape[1])[y] * weights[:, None], np.append(1, np.full(scores.shape[1], firmness))

    def loss(fit: Array) -> tuple[float, Array]:
        sharpened = np.exp(_USUAL_SHARPNESS + fit[0]) * scores
        logs = log_softmax(sharpened + fit[1:], axis=1)
        errors = np.exp(logs) * weights[:, None] - truth
        slopes = precisions * fit + np.append((errors * sharpened).sum(), errors.sum(axis=0))
        return precisions @ fit**2 / 2 - (truth * logs).sum(), slopes

    bounds = [(-6, 6), *[(None, None)] * scores.shape[1]]
    fit = minimize(loss, np.zeros(len(precisions)), jac=True, method="L-BFGS-B", bounds=bounds).x
    sharpness = float(np.exp(_USUAL_SHARPNESS + fit[0]))
    return sharpness, fit[1:] / sharpness
