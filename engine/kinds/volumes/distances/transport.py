"""Optimal transport between the bases of two volumes, and between their grey values."""

from bisect import bisect_left
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.problems import MorphosortError
from morphosort.engine.kinds.volumes.distances.simplex import cheapest_costs
from morphosort.engine.kinds.volumes.distances.subspaces import cosines

WEIGHTS = ("singular", "eigen", "energy")
ORDERS = ("1", "2", "inf")
DEFAULT_SLACK = 0.05
MAX_ITERATIONS = 100_000
_OPTIMAL = 1
_MOST_POINTS_TOGETHER = 17
"""Problems up to this size go to `simplex` all at once, and larger ones to POT one by one."""
_MASS_ROUNDING = 1e-9

Solver = Callable[[Array, Array, Array, int, int], tuple[Any, ...]]


def public_solver(source: Array, target: Array, costs: Array, iterations: int, threads: int) -> tuple[Any, ...]:
    """Call `ot.emd`, with the arguments and the results of POT's compiled solver."""
    import ot

    plan, log = ot.emd(source, target, costs, numItermax=iterations, log=True)
    return plan, log["cost"], None, None, log["result_code"]


@cache
def _solver() -> Solver:
    """POT's compiled solver is not public, but its wrapper costs ten times as much on problems this small."""
    try:
        from ot.lp.emd_wrap import emd_c

        half = np.full(2, 0.5)
        _, cost, _, _, status = emd_c(half, half, 2 - np.eye(2), MAX_ITERATIONS, 1)
    except (ImportError, TypeError, ValueError):
        return public_solver
    return emd_c if (cost, status) == (1, _OPTIMAL) else public_solver


def solve(source: Array, target: Array, costs: Array) -> tuple[Array, float]:
    """Return the optimal plan and its cost."""
    plan, cost, _, _, status = _solver()(source, target, costs, MAX_ITERATIONS, 1)
    if status != _OPTIMAL:
        raise MorphosortError("The transport solver did not converge. Try a lower rank.")
    return plan, cost


def masses(bases: Array, weights: str) -> Array:
    """Return (..., axes, points) masses that sum to 1. `energy` adds a point for what the rank leaves out."""
    shares = bases[..., 0]
    if weights == "energy":
        shares = np.concatenate([shares, np.maximum(1 - shares.sum(axis=-1, keepdims=True), 0)], axis=-1)
    elif weights == "singular":
        shares = np.sqrt(shares)
    return np.ascontiguousarray(shares / shares.sum(axis=-1, keepdims=True))


def angle_costs(bases: Array, others: Array, weights: str) -> Array:
    """Return (..., axes, points, points) ground costs: the angle between each two vectors."""
    angles: Array = np.arccos(np.minimum(np.abs(cosines(bases, others)), 1))
    if weights == "energy":
        angles = np.pad(angles, [(0, 0)] * (angles.ndim - 2) + [(0, 1)] * 2, constant_values=np.pi / 2)
        angles[..., -1, -1] = 0
    return angles


def _bottleneck(source: Array, target: Array, angles: Array, slack: float) -> float:
    """Return the smallest angle within which all but `slack` of the mass can move (the ∞-Wasserstein distance)."""
    limits = np.unique(angles)

    def is_enough(limit: float) -> bool:
        return solve(source, target, (angles > limit).astype(float))[1] <= slack + _MASS_ROUNDING

    return float(limits[bisect_left(limits, True, hi=len(limits) - 1, key=is_enough)])


def _costs(sources: Array, targets: Array, costs: Array) -> Array:
    is_small = costs.shape[-1] <= _MOST_POINTS_TOGETHER
    found = cheapest_costs(sources, targets, costs) if is_small else np.full(len(costs), np.nan)
    for each in np.flatnonzero(np.isnan(found)):
        found[each] = solve(sources[each], targets[each], costs[each])[1]
    return found


def transport_distances(bases: Array, others: Array, weights: str, p: str, slack: float = DEFAULT_SLACK) -> Array:
    """Return the Wasserstein distance of order `p` to each of `others`, summed over the axes."""
    angles = angle_costs(bases, others, weights)
    points = angles.shape[-1]
    sources = np.broadcast_to(masses(bases, weights), angles.shape[:-1]).reshape(-1, points)
    targets = masses(others, weights).reshape(-1, points)
    angles = angles.reshape(-1, points, points)
    if p == "inf":
        found = np.array([_bottleneck(*each, slack) for each in zip(sources, targets, angles, strict=True)])
    else:
        found = np.maximum(_costs(sources, targets, angles ** int(p)), 0) ** (1 / int(p))
    distances: Array = found.reshape(len(others), -1).sum(axis=1)
    return distances


def transport_plans(bases: Array, other: Array, weights: str, p: str, slack: float = DEFAULT_SLACK) -> Array:
    """Return (axes, points, points): the mass that moves from each vector of `bases` to each of `other`."""
    plans = []
    problems = zip(masses(bases, weights), masses(other, weights), angle_costs(bases, other, weights), strict=True)
    for source, target, angles in problems:
        if p == "inf":  # Many plans keep within the limit; show the shortest of them.
            costs = (angles > _bottleneck(source, target, angles, slack)) + angles * 1e-6
        else:
            costs = angles ** int(p)
        plans.append(solve(source, target, costs)[0])
    return np.array(plans)


def intensity_profile(volume: Array, offset: float = 0) -> Array:
    """Return (2, n): the distinct grey values f, and the running total of their mass f / Σf."""
    values, counts = np.unique(volume, return_counts=True)
    values = values.astype(float) + offset
    if values[0] < 0:
        raise MorphosortError(
            f"its values go down to {values[0] - offset:g}, and a mass cannot be negative. "
            f"Set the offset to {offset - values[0]:g} or more (--set offset=…)."
        )
    mass = np.cumsum(values * counts)
    if mass[-1] == 0:
        raise MorphosortError("it is empty, so it has no intensity to move.")
    return np.array([values, mass / mass[-1]])


def intensity_distance(first: Array, second: Array) -> float:
    """Return the exact one-dimensional Wasserstein distance of order 2 between two profiles."""
    cuts = np.union1d(first[1], second[1])
    gaps = first[0, np.searchsorted(first[1], cuts)] - second[0, np.searchsorted(second[1], cuts)]
    return float(np.sqrt(np.diff(cuts, prepend=0) @ gaps**2))
