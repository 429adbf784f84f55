"""Ridge regression classifiers: a specimen belongs to the class whose span leaves the least residual."""

from dataclasses import replace
from functools import partial

import numpy as np

from morphosort.engine.core.arrays import Array, Arrays
from morphosort.engine.core.settings import Setting, Settings
from morphosort.engine.features.vectors import KERNEL_CAPACITY, SquaredDistances, typical_distance
from morphosort.engine.learning.method import RIDGE, Classifier, SharedWork


def _ridge(*search: float) -> Setting:
    return replace(RIDGE, search=search)


def kernel_ridge(squared_distances: SquaredDistances) -> Classifier:
    """Return Lee and Patrangenaru's classifier, with its scores negated: one minus a score is the squared residual.

    With a class's kernel matrix K = V diag(w) Vᵀ, a specimen's kernel values k and the ridge λ, its score is
    kᵀ (K + λ)⁻¹ (K + 2λ) (K + λ)⁻¹ k. That is the sum of the *energies* (Vᵀk)², weighted by (w + 2λ) / (w + λ)², so one
    decomposition serves every ridge.
    """

    def fit(x: Array, y: Array, settings: Settings, shared: SharedWork) -> Arrays:
        members = [x[y == each] for each in range(y.max() + 1)]
        within = shared.keep("within", (), lambda: [squared_distances(m, m) for m in members])

        def decompose() -> Arrays:
            arrays = {"classes": np.array(len(members))}
            for each, squared in enumerate(within):
                values, vectors = np.linalg.eigh(np.exp(squared / -float(settings["sigma2"])))
                arrays |= {f"shapes{each}": members[each], f"values{each}": values, f"vectors{each}": vectors}
            return arrays

        return shared.keep("spectra", settings["sigma2"], decompose)

    def score(arrays: Arrays, x: Array, settings: Settings, shared: SharedWork) -> Array:
        classes, sigma2, ridge = range(arrays["classes"]), float(settings["sigma2"]), float(settings["ridge"])
        across = shared.keep("across", (), lambda: [squared_distances(x, arrays[f"shapes{c}"]) for c in classes])
        energies = shared.keep(
            "energies",
            sigma2,
            lambda: [(np.exp(across[c] / -sigma2) @ arrays[f"vectors{c}"]) ** 2 for c in classes],
        )
        spectra = [arrays[f"values{c}"] for c in classes]
        # An indefinite kernel can put an eigenvalue right at minus the ridge.
        weights = [(w + 2 * ridge) / np.maximum((w + ridge) ** 2, 1e-30) for w in spectra]
        return np.stack([energies[c] @ weights[c] for c in classes], axis=1)

    sigma2 = Setting(
        "sigma2",
        "Kernel width (σ²)",
        "How far apart two shapes may be and still count as alike.",
        4.0,
        unit="squared shape distance",
        minimum=1e-9,
        maximum=1e6,
        search=(3.0, 1.0, 8.0, 0.3, 30.0, 0.1),
        search_unit=partial(typical_distance, squared_distances=squared_distances),
    )
    return Classifier(fit, score, (sigma2, _ridge(1e-2, 1e-3, 1e-1, 1e-4, 1.0)), KERNEL_CAPACITY, gives_residuals=True)


def _fit_linear(x: Array, y: Array, settings: Settings, shared: SharedWork) -> Arrays:
    def decompose() -> Arrays:
        scatters = [x[y == each].T @ x[y == each].conj() for each in range(y.max() + 1)]
        values, vectors = np.linalg.eigh(np.array(scatters))
        return {"values": np.maximum(values, 0), "vectors": vectors}

    return shared.keep("spectra", (), decompose)


def _score_linear(arrays: Arrays, x: Array, settings: Settings, shared: SharedWork) -> Array:
    """Return 1 less the squared residual. Along an axis of scatter w, ridge regression leaves the share λ / (w + λ)."""
    energies = shared.keep("energies", (), lambda: np.abs(x @ arrays["vectors"].conj()) ** 2)
    ridge = float(settings["ridge"])
    scores: Array = 1 - np.einsum("cnk,ck->nc", energies, (ridge / (arrays["values"] + ridge)) ** 2)
    return scores


LINEAR_RIDGE = Classifier(
    _fit_linear, _score_linear, (_ridge(1e-2, 1e-3, 1e-1, 1e-4, 1.0, 0.3, 3.0, 1e-5),), gives_residuals=True
)
"""For unit vectors, real or complex."""
