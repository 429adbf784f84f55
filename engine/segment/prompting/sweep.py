"""Outlining every object in a picture, once the usual specimen is known."""

import math
from collections.abc import Sequence
from itertools import compress

import numpy as np
from scipy.spatial import KDTree

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.progress import SILENT, Progress
from morphosort.engine.networks.sam2.masks import CELL, TOKEN
from morphosort.engine.segment.layout import MAP_SIDE, map_shape
from morphosort.engine.segment.outlines.masks import enlarged
from morphosort.engine.segment.prompting.candidates import Candidate, candidates_at
from morphosort.engine.segment.prompting.cutting import pieces_near
from morphosort.engine.segment.prompting.likeness import AKIN, ALIKE, nearest
from morphosort.engine.segment.prompting.objects import PART, settled
from morphosort.engine.segment.prompting.pyramid import TILE, Level
from morphosort.engine.segment.prompting.spots import Spots, patches_like, ringed_spots, spots_on, texture_of
from morphosort.engine.segment.prompting.survey import Sort

_LEAST_SIZE, _LEAST_WIDTH = 26, 19
"""In pixels of a level: the network needs so many across a specimen."""
_STRETCH = 0.6
"""The finest levels take many times as long, so this share of those sizes will do on the level before."""
_CELLS_ACROSS, _LARGEST_MAP = 16, 3072
_ROUNDS, _MOST_LARGE, _MOST_MEMBERS, _MOST_CUTS, _FAINT_TRIED = 3, 24, 60, 8, 400


class Sweep:
    """Prompts until every spot, and every patch of the specimens' colours, has a sound outline or has been tried."""

    def __init__(self, levels: Sequence[Level], shape: tuple[int, ...], usual: Sort) -> None:
        self.usual = usual
        self.pool, self._levels = list(usual.seen), levels
        needed = max(_LEAST_SIZE / usual.size, _LEAST_WIDTH / usual.width)
        index = next((n for n, level in enumerate(levels) if level.scale >= needed), len(levels) - 1)
        self.index = index - (index > 2 and levels[index - 1].scale >= _STRETCH * needed)
        self.level = levels[self.index]
        self.window = int(np.clip(math.ceil(2 * usual.length * self.level.scale / TOKEN) + 2, 10, 20))
        """The side, in tokens, of what the decoder sees around a prompt."""
        self._grid = map_shape(shape, np.clip(_CELLS_ACROSS * max(shape) / usual.width, MAP_SIDE, _LARGEST_MAP))
        self._cell = np.divide(shape, self._grid)[::-1]
        self.faintest = self.faintest_small = 0.3 * usual.contrast
        """The least contrast of an object of about the usual size, and of a smaller one."""
        self._tried: dict[Level, Array] = {}
        self.objects = settled(self.pool, usual, self._grid, self._cell)

    def run(self, progress: Progress) -> None:
        level, usual = self.level, self.usual
        sigma = max(usual.width * level.scale / CELL / 2.8, 1)
        small_sigma, spots = max(sigma / 2.2, 0.8), spots_on(level, (sigma,))
        self._prompt(level, spots.above(self.faintest), 0.9 * usual.size, progress.part(0, 0.6))
        self._renew_usual()
        for turn in progress.part(0.6, 0.75).over(range(_ROUNDS), "Finding outlines"):
            # The middle of a specimen may give only the part that lies there, so later rounds aim beside it.
            gaps = self._gaps().above(0.28 * (turn > 0)).thinned(0.5 * usual.width)
            gaps = gaps.where(slice(_MOST_LARGE + len(self.objects.each)))
            self._prompt(level, gaps.moved(0.7 * gaps.contrasts * usual.width * (turn > 0), 2.1 * turn))
        bare = enlarged(self.objects.labels, level.colours.shape[:2]) == 0
        self.faintest, self.faintest_small = (
            float(np.clip(texture_of(level, each, bare), least * usual.contrast, 0.4 * usual.contrast))
            for each, least in ((sigma, 0.04), (small_sigma, 0.15))
        )
        progress(0.8)
        spots = self._off_backdrop(spots.above(self.faintest))
        spots = spots.where(~self._sound(level)[self.objects.at(spots.points)])
        # Where faint spots far outnumber the specimens, the faintest are scratches and noise.
        self._prompt(level, spots.where(slice(max(_FAINT_TRIED, 4 * _MOST_LARGE + len(self.objects.each)))))
        self._prompt(level, spots.above(0.25 * usual.contrast).moved(0.25 * usual.width, 1))
        self._prompt(level, self._off_backdrop(spots_on(level, (small_sigma,)).above(self.faintest_small)))
        ringed = ringed_spots(level, sigma, enlarged(self.objects.labels, bare.shape) == 0).above(self.faintest)
        ringed = ringed.where(slice(_MOST_LARGE + len(self.objects.each) // 2))
        for turn in range(2):
            self._prompt(level, ringed.moved(0.25 * usual.width * turn, 4))
        progress(0.85)
        for coarser in self._levels[: max(self.index, 1)][::-1]:
            sigmas = tuple(each for each in (3, 5, 9) if each / coarser.scale > 1.5 * sigma / level.scale)
            if sigmas:
                side = TILE if coarser is self._levels[0] else 16
                self._prompt(coarser, spots_on(coarser, sigmas).above(2 * self.faintest_small), side=side)
        self._renew_usual()
        self._sweep_small_sort(progress.part(0.85, 0.9))
        self._cut(progress.part(0.9, 1))

    def bare_gaps(self) -> Spots:
        """Return the middles of the patches that could hold a specimen, have its colours, and got no outline."""
        gaps = self._gaps().above(0.35)
        whole = np.array([False, *(each.size > PART * self.usual.size for each in self.objects.each)])
        return gaps.where(~whole[self.objects.at(gaps.points)]).thinned(self.usual.size)

    def _prompt(
        self, level: Level, spots: Spots, gap: float = 0, progress: Progress = SILENT, side: int | None = None
    ) -> None:
        """Prompt at the spots that no sound outline covers, `gap` apart. A `side` of the window is for large things."""
        usual, tried = self.usual, self._tried.get(level, np.zeros((0, 2)))
        spots = spots.where(~self._sound(level)[self.objects.at(spots.points)])
        if side:
            new = spots.thinned(32 / level.scale).points[:_MOST_LARGE]
        else:
            new = spots.apart_from(tried, 0.2 * usual.width).thinned(gap or 0.5 * usual.width).points
        if len(new):
            self._tried[level] = np.vstack([tried, new])
            self._add(candidates_at(level, list(new), side or self.window, progress))

    def _off_backdrop(self, spots: Spots) -> Spots:
        """Return the spots less those that are only the backdrop between specimens."""
        usual, level = self.usual, self.level
        alike = list(compress(self.objects.each, nearest(self.objects.looks, usual.members) < AKIN))
        if not alike:
            return spots
        near = np.asarray(KDTree([each.centre for each in alike]).query(spots.points)[1])
        # The inside of an empty shell has the backdrop's colour too, but room for a specimen.
        around = (spots.moved(0.4 * usual.width, turn * np.pi / 3).points for turn in range(6))
        cramped = np.any([self.objects.at(points) > 0 for points in around], axis=0)
        columns, rows = (level.pixel_of(spots.points) / CELL).astype(int).T
        backdrops = np.array([each.backdrop for each in alike])[near]
        apart = np.linalg.norm(level.colours[rows, columns] - backdrops, axis=1)
        return spots.where(~cramped | (apart > 0.6 * spots.contrasts))

    def _add(self, candidates: list[Candidate]) -> None:
        if candidates:
            self.pool += candidates
            self.objects = settled(self.pool, self.usual, self._grid, self._cell)

    def _sound(self, level: Level) -> Array:
        """Return, for each number of the map, whether another prompt there at this level would be wasted."""
        usual = self.usual

        def is_sound(found: Candidate) -> bool:
            fine_enough = found.cell[0] * level.zoom[0] < 1.5 * CELL or found.size > 12 * found.cell[0]
            mere_part = found.size < PART * usual.size and found.contrast < 0.2 * usual.contrast
            holder = found.size > 1.6 * usual.size and np.linalg.norm(found.colour - usual.colour) > usual.contrast / 2
            return (
                fine_enough
                and not (mere_part or holder)
                and found.quality > (0.8 if found.size < 1.3 * usual.size else 0.9)
            )

        return np.array([False, *map(is_sound, self.objects.each)])

    def _gaps(self) -> Spots:
        labels = enlarged(self.objects.labels, self.level.colours.shape[:2])
        alike = np.append(False, nearest(self.objects.looks, self.usual.members) < ALIKE)
        return patches_like(self.level, alike[labels], labels == 0, ~self._sound(self.level)[labels], self.usual.width)

    def _renew_usual(self) -> None:
        """Take the sort's members from the whole picture, as they look at the working level."""
        found, distances = self.objects.each, nearest(self.objects.looks, self.usual.members)
        limit = np.clip(np.quantile(distances[distances < 3], 0.6), 1, 2) if (distances < 3).any() else 0
        close = [found[n] for n in np.argsort(distances) if distances[n] <= limit and found[n].quality > 0.6]
        if close:
            self.usual = Sort(close[:: math.ceil(len(close) / _MOST_MEMBERS)])

    def _sweep_small_sort(self, progress: Progress) -> None:
        """Where many sound objects are far smaller than the usual one, prompt for their like on the next level too."""
        usual, found = self.usual, self.objects.each
        small = [
            each
            for each in found
            if each.size < 0.45 * usual.size and each.quality > 0.8 and each.contrast > usual.contrast / 3
        ]
        if len(small) < max(6, sum(each.size > PART * usual.size for each in found)):
            return
        sort, level = Sort(small), self._levels[min(self.index + 1, len(self._levels) - 1)]
        spots = spots_on(level, (max(sort.width * level.scale / CELL / 2.8, 0.8),)).above(sort.contrast / 3)
        spots = spots.where(~self._sound(level)[self.objects.at(spots.points)]).thinned(sort.width / 2)
        self._add(candidates_at(level, list(spots.points[: 4 * len(small)]), 10, progress))

    def _cut(self, progress: Progress) -> None:
        """Part by shape each outline that may hold several specimens, and each patch that got none."""
        usual, found = self.usual, self.objects.each
        same_colour = np.linalg.norm(self.objects.looks.colours - usual.colour, axis=1) < 0.5 * usual.contrast
        poor = np.array([each.quality < 0.65 or usual.may_hold_several(each) for each in found], bool)
        suspects = [each for each in compress(found, same_colour & poor) if each.size > PART * usual.size]
        jobs = [(each.centre, each.length, each.size) for each in suspects]
        jobs += [(point, 3 * usual.length, 0) for point in self.bare_gaps().points]
        sound = list(compress(found, same_colour & ~poor))
        tree = KDTree(self.objects.centres[same_colour & ~poor])
        pieces = []
        for middle, length, size in progress.over(jobs[: _MOST_CUTS + len(found) // 2], "Parting specimens that touch"):
            reach = (length + usual.length) / 2
            near = [sound[n] for n in tree.query_ball_point(middle, reach + usual.length / 2, p=np.inf)]
            own = list(pieces_near(self.level, middle, reach, usual, near))
            # A patch of the usual colour on something larger is no reason to cut that up.
            if sum(piece.size**2 for piece in own) > 0.5 * size**2:
                pieces += own
        self._add(pieces)
