"""Nearest neighbours among the taught specimens, and the distance beyond which a specimen is unlike them all."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce

import numpy as np

from morphosort.engine.core.arrays import Array, Arrays
from morphosort.engine.core.settings import Settings
from morphosort.engine.features.sample import Describer
from morphosort.engine.features.vectors import Embedding, SquaredDistances

GENUINE_SHARE = 0.985
"""The share of held-out genuine specimens that lie within the limit."""
NEIGHBOURS = 3
_ROWS = 200


@dataclass(frozen=True)
class Similarity:
    """A kind's general measure of resemblance, the same whichever method sorts."""

    describer: Describer
    embedding: Embedding
    squared_distances: SquaredDistances
    views: int = 1
    """The descriptor is this many equal runs, and a specimen must be alike in each."""
    name: str = ""
    """By which a model says which of a kind's measures its references are in."""
    obstacle: Callable[[], str] = lambda: ""
    """What this computer lacks for it, with the remedy; '' if nothing."""
    suits: Callable[[Settings], bool] = lambda settings: True

    def fit(self, x: Array, groups: Array) -> Arrays:
        """Return the embedded references, and the limit of distance, from descriptors with (n,) groups."""
        arrays = self.embedding.fit(x, {})
        references = self.embedding.apply(arrays, x, {})
        views = [self._pairwise(view) for view in np.hsplit(references, self.views)]
        if (groups == groups[0]).all():  # With no other group to go by, there would be no limit at all.
            groups = np.arange(len(groups))
        for squared in views:  # A new specimen has no relatives among the taught ones, so they set no limit.
            squared[groups[:, None] == groups] = np.inf
        # Otherwise the view that varies most would set the limit for all.
        weights = _limit(views[0]) / np.array([_limit(squared) for squared in views])
        return arrays | {
            "references": references,
            "weights": weights,
            "limit": np.array(_limit(_furthest(views, weights))),
        }

    def _pairwise(self, view: Array) -> Array:
        """Return all pairwise squared distances. A few rows at a time is quicker, and needs far less memory."""
        squared = np.empty((len(view), len(view)), np.float32)
        for start in range(0, len(view), _ROWS):
            block = self.squared_distances(view[start : start + _ROWS], view[start:])
            squared[start : start + _ROWS, start:], squared[start:, start : start + _ROWS] = block, block.T
        return squared

    def nearest(self, arrays: Arrays, x: Array, count: int = NEIGHBOURS) -> tuple[Array, Array]:
        """Return the positions of each specimen's nearest references, and whether it is unlike them all."""
        positions, unlike = [], []
        for start in range(0, len(x), _ROWS):
            squared = self.to_references(arrays, x[start : start + _ROWS])
            some = np.argpartition(squared, min(count, squared.shape[1]) - 1, axis=1)[:, :count]
            positions.append(np.take_along_axis(some, np.take_along_axis(squared, some, 1).argsort(axis=1), 1))
            unlike.append(squared.min(axis=1) > arrays["limit"])
        return np.concatenate(positions), np.concatenate(unlike)

    def to_references(self, arrays: Arrays, x: Array) -> Array:
        """Return the squared distances from the descriptors `x`: specimens × references."""
        sides = (np.hsplit(each, self.views) for each in (self.embedding.apply(arrays, x, {}), arrays["references"]))
        return _furthest(list(map(self.squared_distances, *sides)), arrays.get("weights", np.ones(self.views)))


def _furthest(views: list[Array], weights: Array) -> Array:
    return reduce(np.maximum, (view * weight for view, weight in zip(views[1:], weights[1:], strict=True)), views[0])


def _limit(squared: Array) -> float:
    """Return the squared distance within which `GENUINE_SHARE` of the rows have their nearest neighbour."""
    closest = np.sort(squared.min(axis=1))
    rank = math.ceil(GENUINE_SHARE * (len(closest) + 1))
    # With too few specimens to reach that share, allow a quarter more distance than the largest seen.
    return max(float(closest[rank - 1] if rank <= len(closest) else closest[-1] * 1.25**2), 1e-12)
