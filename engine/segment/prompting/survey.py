"""Which sort of object is the specimen: the one that recurs most, among samples taken at every size."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.progress import Progress
from morphosort.engine.project.examples import Examples
from morphosort.engine.segment.prompting.candidates import ROUND, SQUARE, Candidate, candidates_at
from morphosort.engine.segment.prompting.likeness import AKIN, looks_of, nearest, unlikeness
from morphosort.engine.segment.prompting.pyramid import TILE, Level
from morphosort.engine.segment.prompting.spots import FAINTEST, Spots, spots_on

_MOST_ENLARGED = 2.1
_LARGE_SPOTS = 8
_PROMPTS, _WINDOWS = (40, 64, 24), (20, 12, 12)
_SIGMAS = ((2.5, 4.0, 7.0), (1.8, 3.0), (1.8, 3.0))
"""These three are for the first level, the second and any later one."""
_ALONE = 0.12
"""What an object counts for when it does not recur."""
_TAUGHT = 20
"""How many times more an object counts that is just like a wanted example."""


@dataclass(frozen=True, eq=False)
class Sort:
    members: list[Candidate]
    """The most typical comes first."""
    evidence: float = 0
    seen: Sequence[Candidate] = ()
    """All that the survey looked at to choose it."""

    @cached_property
    def size(self) -> float:
        return float(np.median([each.size for each in self.members]))

    @cached_property
    def width(self) -> float:
        return float(np.median([each.width for each in self.members]))

    @cached_property
    def length(self) -> float:
        return float(np.median([each.length for each in self.members]))

    @cached_property
    def contrast(self) -> float:
        return float(np.median([each.contrast for each in self.members]))

    @cached_property
    def squareness(self) -> float:
        return float(np.median([each.squareness for each in self.members]))

    @cached_property
    def roughness(self) -> float:
        return float(np.median([each.roughness for each in self.members]))

    @cached_property
    def ovalness(self) -> float:
        return float(np.median([each.shape.ovalness for each in self.members]))

    @cached_property
    def colour(self) -> Array:
        colour: Array = np.median([each.colour for each in self.members], axis=0)
        return colour

    def is_like(self, other: "Sort") -> bool:
        """Whether a sweep for the other would come to the same."""
        return bool(nearest(looks_of(other.members[:1]), self.members)[0] < 1)

    def may_hold_several(self, found: Candidate) -> bool:
        """Whether an outline is larger than the usual one, and of another shape."""
        misshapen = found.shape.ovalness < self.ovalness - 0.025 or (
            found.width > 1.45 * self.width and found.shape.ovalness < 0.99
        )
        return found.size > 1.2 * self.size and misshapen


class Survey:
    """Takes each level's sample once, whatever is asked of it afterwards."""

    def __init__(self, levels: Sequence[Level]) -> None:
        self._levels = [level for n, level in enumerate(levels) if n == 0 or level.scale <= _MOST_ENLARGED]
        self._spots: dict[int, Spots] = {}
        self._samples: dict[int, tuple[list[Candidate], float]] = {}

    @property
    def candidates(self) -> list[Candidate]:
        return [each for candidates, _ in self._samples.values() for each in candidates] + self._large

    @cached_property
    def _large(self) -> list[Candidate]:
        return _distinct(large_objects(self._levels[0]))

    def usual(self, examples: Examples, progress: Progress) -> Sort | None:
        """Return the sort with the most evidence; None if the picture shows no object."""
        best: Sort | None = None
        seen: list[Candidate] = []
        for index, level in enumerate(progress.over(self._levels, "Looking at the tray")):
            if index not in self._spots:
                self._spots[index] = spots_on(level, _SIGMAS[min(index, 2)])
            spots = self._spots[index]
            # A finer level may hold what the examples show, if this one did not.
            unmet = best and examples.wanted and nearest(looks_of(best.members[:1]), examples.wanted, 0.5)[0] > AKIN
            if best and not unmet and best.evidence > _most_evidence(level, spots):
                continue
            if index not in self._samples:
                self._samples[index] = _sample(level, spots, min(index, 2))
            found, times = self._samples[index]
            seen += found
            sort = _commonest(_distinct(found + self._large) if index == 0 else found, times, self._large, examples)
            if sort and (best is None or sort.evidence > best.evidence):
                best = sort
        return replace(best, seen=seen + self._large) if best else None


def large_objects(level: Level) -> list[Candidate]:
    """Return the sound objects around the middle of a picture's coarsest level, and at its largest spots."""
    points = [level.box[1] * (x, y) for x, y in ((0.5, 0.5), (0.35, 0.4), (0.65, 0.4), (0.35, 0.62), (0.65, 0.62))]
    points += list(spots_on(level, (5, 10)).thinned(level.span / 8).points[:_LARGE_SPOTS])
    return [each for each in candidates_at(level, points, TILE) if each.quality > 0.8 and each.size > level.span / 25]


def _weight(size: Array | float, contrast: Array) -> Array:
    weight: Array = size**1.25 * contrast**0.75
    return weight


def _most_evidence(level: Level, spots: Spots) -> float:
    """Return about the most that objects which are too small for the level before could gather."""
    contrasts = (
        spots.contrasts[spots.contrasts > 0.3 * np.median(spots.contrasts[:24])] if len(spots.points) else np.zeros(0)
    )
    return 0.15 * float(_weight(30 / level.scale, contrasts).sum())


def _sample(level: Level, spots: Spots, stage: int) -> tuple[list[Candidate], float]:
    """Return the objects at the strongest spots, and for how many each stands. A fine level gives one tile's."""
    spots = pool = spots.where(slice(8000)).thinned(14 / level.scale)
    if stage == 2:
        tiles = [tuple(level.tiles_for(point, _WINDOWS[stage])) for point in spots.points[:600]]
        strengths = Counter[tuple[tuple[int, int], ...]]()
        for needed, contrast in zip(tiles, spots.contrasts, strict=False):
            strengths[needed] += round(contrast**2) * (len(needed) == 1)
        busiest = max(strengths, key=strengths.__getitem__, default=())
        pool = spots.where(np.flatnonzero([needed == busiest for needed in tiles]))
    tried = pool.where(slice(_PROMPTS[stage]))
    if not len(tried.points):
        return [], 1
    least = 0.7 * np.median(tried.contrasts)
    found = _distinct(candidates_at(level, list(tried.points), _WINDOWS[stage]))
    return found, float((spots.contrasts >= least).sum() / (tried.contrasts >= least).sum())


def _distinct(candidates: list[Candidate]) -> list[Candidate]:
    """Return the best of each set of candidates that outline the same object."""
    found: list[Candidate] = []
    for each in sorted(candidates, key=lambda each: -each.quality):
        if not any(
            0.7 < each.size / other.size < 1.4 and np.hypot(*each.centre - other.centre) < 0.4 * each.size
            for other in found
        ):
            found.append(each)
    return found


def _are_marks(found: list[Candidate], times: float, large: list[Candidate]) -> Array:
    """Return whether each lies on a small card, or on a larger object that is neither a dish, a sheet nor a heap."""
    centres, sizes = np.array([each.centre for each in found]), np.array([each.size for each in found])
    marks = np.zeros(len(found), bool)
    for thing in large:
        on = thing.covers(centres) & (sizes < thing.size / 2)
        if thing.squareness > SQUARE - 0.05:
            marks |= on & (thing.size < thing.level.span / 3)
        elif thing.quality > 0.88 and thing.roughness > 2 * ROUND and not thing.sides:
            marks |= on & (times * (sizes[on] ** 2).sum() < 0.4 * thing.size**2)
    return marks


def _are_ticks(found: list[Candidate]) -> Array:
    """Return whether each is one of several thin lines that are exactly parallel, as on a ruler or in a bar code."""
    angles = np.array([each.shape.direction if each.shape.elongation > 4 else np.nan for each in found])
    parallel = np.abs(np.sin(angles[:, None] - angles)) < 0.03
    return np.asarray(parallel.sum(axis=1) >= max(5, np.isfinite(angles).sum() / 3))


def _could_be_one(found: Candidate) -> bool:
    """Whether it is more than noise, a stretch of a rim, the dish itself or a corner of the backdrop."""
    arc = found.shape.elongation > 10 and (found.shape.ovalness < 0.9 or found.quality < 0.85)
    dish = found.size > found.level.span / 2.5 and found.roughness < ROUND / 2
    return found.quality > 0.5 and found.contrast > FAINTEST and not (arc or dish or found.sides > 1)


def _commonest(found: list[Candidate], times: float, large: list[Candidate], examples: Examples) -> Sort | None:
    found = list(filter(_could_be_one, found))
    if not found:
        return None
    looks = looks_of(found)
    # Something that fills much of the picture is more likely the tray than a specimen, so size counts only so far.
    sizes = np.minimum([each.size for each in found], [each.level.span / (6 if each.sides else 3) for each in found])
    weights = _weight(sizes, np.array([each.contrast for each in found]))
    weights *= [each.quality**3 * min(each.shape.ovalness, 1) ** 4 * 0.3**each.sides for each in found]
    weights *= np.where(_are_ticks(found) | [each.squareness > SQUARE or each.stroked for each in found], 0.1, 1)
    wanted = nearest(looks, examples.wanted, 0.5)
    weights *= np.where(_are_marks(found, times, large) & (wanted > AKIN), 0.1, 1)
    unwanted = nearest(looks, examples.unwanted, 0.5)
    weights *= (1 + _TAUGHT * np.exp(-wanted)) * np.where(unwanted < np.minimum(wanted, 1.2), 1e-3, 1)
    alike = np.exp(-unlikeness(looks, looks))
    alone = [_ALONE / (4 if each.roughness < ROUND else 1) for each in found]  # A coin is alone too.
    votes = times * np.sqrt(weights) * ((alike - np.diag(alike.diagonal())) @ np.sqrt(weights)) + alone * weights
    best = int(votes.argmax())
    support = alike[best] * np.sqrt(weights)
    members = [n for n in np.argsort(-support)[:12] if n != best and support[n] > 0.25 * support[best]]
    return Sort([found[n] for n in (best, *members)], float(votes[best]))
