"""The exact costs of many small transport problems, by simplex steps taken in all of them at once.

A call to POT costs more than the solving of a problem this small, and its import more than 100,000 of them.
"""

import numpy as np

from morphosort.engine.core.arrays import Array

_ROUNDING = 1e-12


def cheapest_costs(sources: Array, targets: Array, costs: Array) -> Array:
    """Return the optimal costs of (n, k) masses and (n, k, k) costs; NaN where the simplex did not converge.

    This is the revised simplex method with Dantzig's rule. `inverse` is each basis's inverse, `prices` are the dual
    variables, and `ends` is the constraint matrix, which joins each cell to its row and its column.
    """
    count, points = sources.shape
    flows, inverse, cells = _north_west(sources, targets)
    costs, masses = costs.reshape(count, -1), np.hstack([sources, targets])
    prices = np.einsum("pb,pbm->pm", np.take_along_axis(costs, cells, 1), inverse)
    ends = np.vstack([np.repeat(np.eye(points), points, axis=1), np.tile(np.eye(points), points)])
    found, problems = np.full(count, np.nan), np.arange(count)
    for _ in range(2 * points**2):
        reduced = prices @ ends
        entering = np.subtract(costs, reduced, out=reduced).argmin(axis=1)
        gains = reduced[np.arange(len(problems)), entering]
        going = gains < -_ROUNDING
        # Dropping the solved ones costs a copy of the rest. Until then they take steps that change no price.
        if going.mean() < 0.75:
            found[problems[~going]] = (prices[~going] * masses[problems[~going]]).sum(axis=1)
            problems, costs, flows, inverse, prices, entering, gains = (
                each[going] for each in (problems, costs, flows, inverse, prices, entering, gains)
            )
        if not len(problems):
            break
        rows = np.arange(len(problems))
        cycle = inverse[rows, :, entering // points] + inverse[rows, :, points + entering % points]
        leaving = np.where(cycle > 0, flows, np.inf).argmin(axis=1)
        pivot = inverse[rows, leaving]
        cycle[rows, leaving] = 0
        flows -= flows[rows, leaving, None] * cycle
        inverse -= np.einsum("pb,pm->pbm", cycle, pivot)
        prices += gains[:, None] * pivot
    return found


def _north_west(sources: Array, targets: Array) -> tuple[Array, Array, Array]:
    """Return the north-west corner plan: its flows, the linear map from masses to them, and their cells."""
    points = sources.shape[1]
    totals = np.hstack([sources.cumsum(axis=1), targets.cumsum(axis=1)])
    inner = np.delete(np.arange(2 * points), [points - 1, 2 * points - 1])
    cuts = inner[np.argsort(totals[:, inner], axis=1, kind="stable")]
    cuts = np.pad(cuts, [(0, 0), (0, 1)], constant_values=points - 1)
    row = np.pad(np.cumsum(cuts[:, :-1] < points, axis=1), [(0, 0), (1, 0)])
    prefixes = np.kron(np.eye(2), np.tri(points)).astype(np.int8)
    return (
        np.diff(np.take_along_axis(totals, cuts, 1), axis=1, prepend=0),
        np.diff(prefixes[cuts], axis=1, prepend=np.int8(0)),
        row * points + np.arange(2 * points - 1) - row,
    )
