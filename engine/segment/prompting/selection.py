"""Which of a picture's objects are specimens, which are left out, and which outlines are in doubt.

Defects are the unusual ones, so being unlike the rest leaves nothing out. An unusual object counts if it lies on the
same backdrop as the others, unless it is a speck, looks made, or is like something that a person has turned down.
What is left out and could be a specimen is `possible`, and a lot's verdict allows for it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from morphosort.engine.core.arrays import Array
from morphosort.engine.project.examples import Examples, Look
from morphosort.engine.segment.prompting.candidates import ROUND, SQUARE, Candidate
from morphosort.engine.segment.prompting.likeness import AKIN, ALIKE, looks_of, nearest, unlikeness
from morphosort.engine.segment.prompting.made import (
    chips_among,
    discs_among,
    letters_among,
    squares_among,
    writing_among,
)
from morphosort.engine.segment.prompting.objects import LARGEST, PART, Objects
from morphosort.engine.segment.prompting.survey import Sort
from morphosort.engine.segment.prompting.sweep import Sweep

_HUGE, _SPECK, _DUST = 8, 0.35, 0.12
"""Times the usual size: an object is left out above the first and below the second, and not listed below the last."""
_REACH = 2
"""How unlike an example an object may be, and still follow it."""
_POOR = 0.7
"""The quality below which an outline is in doubt."""


class _Surroundings(NamedTuple):
    """Each has a value for each object."""

    on_backdrop: Array
    """It is surrounded by what surrounds the nearest usual specimens."""
    gap: Array
    """It has the backdrop's colour, and lies between specimens."""


@dataclass(frozen=True, eq=False)
class Selection:
    """The arrays have a value for each of the objects."""

    objects: Objects
    sweep: Sweep
    examples: Examples
    disc: Candidate | None
    """That which gives the scale."""

    @cached_property
    def counted(self) -> Array:
        counted = (self.alike | (self._unusual & ~self._of_light & ~self._lines)) & ~self._made
        # Where most are small, so is a speck. Dust of another colour has no say in that.
        if (kin := counted & (self.alike | self._own_colour)).any():
            counted &= self._size > _SPECK * min(np.median(self._size[kin]), 1)
        return np.asarray((counted & ~self._refused) | self.taught)

    @cached_property
    def left_out(self) -> Array:
        listed = self._plain & (self._around.on_backdrop | (self._distance < AKIN) | (self._size > LARGEST))
        return np.asarray(~self.counted & (listed | self.possible | self._refused | self._made))

    @cached_property
    def possible(self) -> Array:
        """Left out, and yet it could be a specimen: anything sound of a specimen's size is, wherever it lies."""
        sound = self._plain & ((self._quality > 0.8) | (self._distance < AKIN)) & (self._size > PART) & (self._size < 2)
        lying = self._plain & self._around.on_backdrop & (self._size < _HUGE) & ~self._made
        known = self._refused | ((self._writing | chips_among(self.objects, self._squares)) & ~self._own_colour)
        return np.asarray((sound | lying) & self._whole & ~(self.counted | known))

    @cached_property
    def doubtful(self) -> Array:
        merged = np.array([self.sweep.usual.may_hold_several(each) for each in self.objects.each], bool)
        # A sound outline of the usual size is no less sure for what is inside it, such as an empty seed.
        strange = (self._distance > AKIN) & ((self._quality < 0.8) | (np.abs(np.log(self._size)) > 0.2))
        return np.asarray(self.counted & ((self._quality < _POOR) | ((merged | strange) & ~self.taught)))

    @cached_property
    def unsure(self) -> float:
        """About what share of the count may be wrong."""
        gaps, counted = self.sweep.bare_gaps(), self.counted & self._whole
        beside = np.asarray(KDTree(self.objects.centres[counted]).query(gaps.points)[0]) < 1.5 * self.sweep.usual.length
        near_misses = self.possible & self._around.on_backdrop & (self._size > _SPECK / 2) & ~(self._made | self._lines)
        wrong = (self.doubtful & counted).sum() + near_misses.sum() / 2 + beside.sum() + self._rivals / 2
        usual = self.sweep.usual
        wrong += len(usual.members) == 1 and usual.roughness < ROUND and not self.taught.any()  # It may be a coin.
        return float(wrong / counted.sum() if counted.any() else self.counted.any() or wrong)

    def takes_in(self, sort: Sort, wanted: Sequence[Look]) -> bool:
        """Whether several like a wanted example are counted, and their `sort` is not cut up or swallowed by others."""
        numbers = self.objects.at(np.array([each.centre for each in sort.members]))
        sizes = np.append(0, self._size * self.counted)[numbers] * self.sweep.usual.size / sort.size
        clashes = (sizes > 0) & ((sizes < PART) | (sizes > 1 / PART))
        return bool((self.counted & (nearest(self.objects.looks, wanted) < AKIN)).sum() >= 3 and clashes.mean() < 0.5)

    @cached_property
    def _rivals(self) -> int:
        """How many there are of the commonest sort that is not counted, if it recurs enough to be the specimen."""
        others = self._plain & self._whole & ~(self.counted | self._made | self._refused) & (self._size > _SPECK)
        found = list(compress(self.objects.each, others & (self._quality > 0.8)))
        if self.counted.sum() < 3:  # What was taken for marks on a specimen may be the specimens, on a leaf or a hand.
            small = [each for each in self.sweep.pool if each.quality > 0.93 and each.size < self.sweep.usual.size / 2]
            found += [each for each in small if each.squareness < SQUARE - 0.05]
        looks = looks_of(found)
        most = int((unlikeness(looks, looks) < ALIKE).sum(axis=1).max(initial=0))
        return most if most >= 5 else 0

    @cached_property
    def alike(self) -> Array:
        return np.asarray((self._distance < ALIKE) & (self._contrast > 0.3 * self.sweep.usual.contrast))

    @cached_property
    def taught(self) -> Array:
        """Like a wanted example, and more so than like an unwanted one."""
        reach = np.where(self._plain & self._around.on_backdrop & ~self._made, _REACH, 1)
        return np.asarray((self._wanted < np.minimum(self._unwanted, reach)) & ~self._on_disc)

    @cached_property
    def _refused(self) -> Array:
        reach = np.where(self.alike, 0.7 * self._distance, np.minimum(self._distance + 0.3, _REACH))
        # Small things all look much the same, so turning one down says little of the others, or of fragments.
        reach = reach / np.where(self._size < PART, np.where(self._own_colour, 3, 1.8), 1)
        return np.asarray((self._unwanted < np.minimum(self._wanted, reach)) | self._on_disc)

    @cached_property
    def _unusual(self) -> Array:
        """Unlike the usual specimen, and a specimen all the same."""
        usual, around, distance = self.sweep.usual, self._around, self._distance
        ovalness = np.array([each.shape.ovalness for each in self.objects.each])
        lying = self._plain & around.on_backdrop & (ovalness > min(usual.ovalness - 0.15, 0.8)) & (self._size < _HUGE)
        lying &= self._whole | (distance < AKIN)  # The rim of a dish or of a scanner's glass runs off the picture.
        clutter = self._plain & ~self.alike & ~around.on_backdrop & ~self._made
        # Among machinery or print, something would always seem to lie on the backdrop.
        if clutter.sum() > max(4, (lying & ~self.alike).sum()) and (
            np.minimum(self._size[clutter] ** 2, 2).sum() > 0.5 * (self._size[self.alike] ** 2).sum()
        ):
            return np.asarray(lying & (distance < 2))
        # Shadows and neighbours may hide the backdrop around one.
        return np.asarray(lying | (self._plain & (distance < 2.4) & (np.abs(np.log(self._size)) < 0.8)))

    @cached_property
    def _of_light(self) -> Array:
        """Glare, which fades into the backdrop with no edge, or a bubble or a shadow.

        Those are small and faint, and differ from the backdrop in the opposite way to the specimens.
        """
        usual, found = self.sweep.usual, self.objects.each
        backdrop = np.median([each.backdrop for each in usual.members], axis=0)
        towards = np.median([each.colour - each.backdrop for each in usual.members], axis=0)
        leaning = np.array([(each.colour - each.backdrop) @ towards for each in found])

        def abruptness(each: Candidate) -> float:
            """Return how much of its rise in lightness comes at its very edge; 1 if it is not the lighter."""
            outside = np.median(each.around[:, 0])
            return float((each.rim[0] - outside) / (each.colour[0] - outside)) if each.colour[0] > outside + 1 else 1

        steps = np.array(list(map(abruptness, found)))
        white = np.linalg.norm(self.objects.looks.colours[:, 1:], axis=1) < np.linalg.norm(backdrop[1:]) + 3
        softest = min(0.38, 0.7 * float(np.median(list(map(abruptness, usual.members)))))
        glare = white & (steps > 0) & (steps < softest) & (self._distance > AKIN)
        return np.asarray(glare | ((leaning <= 0) & (self._size < PART) & (self._contrast < 0.4 * usual.contrast)))

    @cached_property
    def _plain(self) -> Array:
        """Plainly an object: not dust, the cloth's weave, a gap between specimens or an awn of one."""
        sweep, around = self.sweep, self._around
        faintest = np.where((self._size > PART) & (self._quality > 0.8), sweep.faintest, sweep.faintest_small)
        awn = np.array([self._sticks_out(each, 0.25) for each in self.objects.each], bool)
        return np.asarray(
            (self._contrast > faintest)
            & ~(around.gap | awn)
            & (self._size > _DUST)
            & (self._quality > np.where(self._distance < AKIN, 0.5, 0.65))
        )

    @cached_property
    def _lines(self) -> Array:
        """Drawn in thin lines among stout specimens: a numeral, a tick, a streak of glare or a root."""
        usual = self.sweep.usual

        def is_line(found: Candidate) -> bool:
            grey = np.linalg.norm((found.colour - found.backdrop)[1:]) < 0.15 * found.contrast
            thin = found.shape.elongation > max(4.5, 2 * usual.length / usual.width)
            return bool(grey and thin) or self._sticks_out(found, 0.5)

        lines = np.array(list(map(is_line, self.objects.each)), bool) & (self._distance > AKIN)
        unlike = self._plain & (self._distance > ALIKE) & ~self._own_colour
        return np.asarray(lines | letters_among(self.objects, unlike, usual))

    def _sticks_out(self, found: Candidate, widest: float) -> bool:
        """Whether it is long, reaches a usual specimen, and has at most a share of that one's width."""
        width = self.sweep.usual.width
        if found.width > min(widest * width, found.length / 3):
            return False
        points = found.corner + (np.argwhere(found.logits > 0)[:, ::-1] + 0.5) * found.cell
        near = points[:, None] + 0.35 * width * (np.indices((5, 5)).reshape(2, -1).T - 2)
        return bool(np.append(False, self.alike)[self.objects.at(near.reshape(-1, 2))].any())

    @cached_property
    def _made(self) -> Array:
        discs = discs_among(self.objects, self._distance > AKIN, self.sweep.usual)
        return np.asarray(self._writing | self._squares | discs)

    @cached_property
    def _squares(self) -> Array:
        """One of the specimens' own colour and size is a misshapen specimen, unless it is on a colour card."""
        squares, misshapen = squares_among(self.objects, self.sweep.usual), self._own_colour & (self._size < 1 / PART)
        return np.asarray((squares & ~misshapen) | chips_among(self.objects, squares))

    @cached_property
    def _writing(self) -> Array:
        return writing_among(self.objects, self._plain & (self._distance > ALIKE), self.sweep.usual)

    @cached_property
    def _around(self) -> _Surroundings:
        usual, found = self.sweep.usual, self.objects.each
        anchors = [found[n] for n in np.flatnonzero(self.alike)] or usual.members
        backdrops, colours = np.array([each.backdrop for each in anchors]), np.array([each.colour for each in anchors])
        ranks = list(range(1, min(len(anchors), 4) + 1))
        nearest_few = KDTree([each.centre for each in anchors]).query(self.objects.centres, ranks)
        result = _Surroundings(self.alike.copy(), np.zeros(len(found), bool))
        for n in np.flatnonzero(~self.alike):
            each, gaps, near = found[n], np.asarray(nearest_few[0])[n], np.asarray(nearest_few[1])[n]
            shades = np.multiply.outer(np.geomspace(0.6, 1.4, 12), backdrops[near]).reshape(-1, 3)
            bare = np.linalg.norm(each.around[:, None] - shades, axis=2).min(axis=1) < max(3, 0.25 * each.contrast)
            close = colours[near[gaps < (each.length + usual.length) / 2 + 2 * each.cell[0]]]
            beside = (np.linalg.norm(each.around[:, None] - close, axis=2) < 0.6 * usual.contrast).any(axis=1)
            result.on_backdrop[n] = (bare | beside).mean() > 0.75 and bare.mean() > 0.25
            apart = np.linalg.norm(each.colour - np.median(backdrops[near], axis=0))
            result.gap[n] = apart < 0.25 * usual.contrast and beside.mean() > (0.4 if each.shape.ovalness > 0.97 else 0)
        return result

    @cached_property
    def _distance(self) -> Array:
        members = self.sweep.usual.members
        return nearest(self.objects.looks, members, 0.3, rank=int(len(members) > 5))

    @cached_property
    def _wanted(self) -> Array:
        return nearest(self.objects.looks, self.examples.wanted)

    @cached_property
    def _unwanted(self) -> Array:
        return nearest(self.objects.looks, self.examples.unwanted)

    @cached_property
    def _on_disc(self) -> Array:
        return self.disc.covers(self.objects.centres) if self.disc else np.zeros(len(self.objects.each), bool)

    @cached_property
    def _own_colour(self) -> Array:
        usual = self.sweep.usual
        return np.asarray(np.linalg.norm(self.objects.looks.colours - usual.colour, axis=1) < 0.3 * usual.contrast)

    @cached_property
    def _size(self) -> Array:
        return np.array([each.size / self.sweep.usual.size for each in self.objects.each])

    @cached_property
    def _quality(self) -> Array:
        return np.array([each.quality for each in self.objects.each])

    @cached_property
    def _contrast(self) -> Array:
        return np.array([each.contrast for each in self.objects.each])

    @cached_property
    def _whole(self) -> Array:
        return np.array([not each.sides for each in self.objects.each], bool)


def selected(sweep: Sweep, examples: Examples, disc: Candidate | None = None) -> Selection:
    """Judge the objects. A large thing, such as a label, takes the place of those on it, unless one is a specimen."""
    first = Selection(sweep.objects, sweep, examples, disc)
    specimens = sweep.objects.centres[first.alike | first.taught]
    things: list[Candidate] = []
    for each in sorted(sweep.pool, key=lambda each: -each.size):
        if (
            each.size >= LARGEST * sweep.usual.size
            and each.quality > 0.8
            and each.contrast > sweep.faintest_small
            and each.sides < 2
            and not any(thing.covers(each.centre[None])[0] for thing in things)
            and not each.covers(specimens).any()
        ):
            things.append(each)
    return Selection(sweep.objects.under(things), sweep, examples, disc) if things else first
