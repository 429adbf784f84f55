"""Telling things that people have made, such as writing, cards and coins, from unusual specimens.

Each function returns a truth value for each of the objects.
"""

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

from morphosort.engine.core.arrays import Array
from morphosort.engine.segment.prompting.candidates import ROUND, SQUARE, Candidate
from morphosort.engine.segment.prompting.objects import Objects
from morphosort.engine.segment.prompting.survey import Sort

_FEWEST_STROKES, _FEWEST_IN_LINE, _FEWEST_LETTERS = 3, 5, 2
_BOLDEST = 6.5
"""Half the width of a letter's stroke, in the cells of `Candidate.ink`."""


def writing_among(objects: Objects, unlike: Array, usual: Sort) -> Array:
    """Return whether each is one of several marks, `unlike` the specimens, that lie close as letters do.

    The rings of empty shells are no letters by themselves.
    """
    found, writing = objects.each, np.zeros(len(objects.each), bool)
    marks = np.array(
        [n for n in np.flatnonzero(unlike) if _is_wiry(found[n]) or found[n].width < 0.4 * usual.width], int
    )
    if not len(marks):
        return writing
    lengths, centres = np.array([found[n].length for n in marks]), objects.centres[marks]
    count, groups = connected_components(cdist(centres, centres) < 1.3 * (lengths[:, None] + lengths))
    for group in range(count):
        own = [found[n] for n in marks[groups == group]]
        if sum(len(each.ink) for each in own if each.stroked and each.shape.ovalness < 0.98) >= _FEWEST_STROKES:
            writing[marks[groups == group]] = True
        # Small, bold print runs together into blots, and is known by its straight line.
        points, height = centres[groups == group], np.median(lengths[groups == group])
        if sum(map(_is_wiry, own)) >= _FEWEST_IN_LINE and points[:, 1].std() < 0.1 * height:
            x, y = (objects.centres - points.mean(axis=0)).T
            writing |= (np.abs(y) < height / 2) & (np.abs(x) < np.ptp(points[:, 0]) / 2 + 3 * height)
    return writing


def letters_among(objects: Objects, unlike: Array, usual: Sort) -> Array:
    """Return whether each is one of several letters or numerals, `unlike` the specimens, however far apart they lie."""

    def is_letter(found: Candidate) -> bool:
        shell = found.shape.ovalness > 0.98 and found.size > 0.75 * usual.size
        return found.stroked and not shell and max(each.radius for each in found.ink) < _BOLDEST

    letters = np.array([own and is_letter(each) for each, own in zip(objects.each, unlike, strict=True)], bool)
    return np.asarray(letters & (letters.sum() >= _FEWEST_LETTERS))


def _is_wiry(found: Candidate) -> bool:
    return found.stroked or any(each.ovalness < 0.95 and each.radius**2 < 0.1 * each.area for each in found.ink)


def squares_among(objects: Objects, usual: Sort) -> Array:
    """Return whether each is a true rectangle among specimens that are not."""

    def is_square(found: Candidate) -> bool:
        least = 1.1 if found.sides else 0.5  # The picture's side squares off a specimen too.
        return found.size >= least * usual.size and found.squareness > SQUARE

    return np.array([usual.squareness < SQUARE - 0.05 and is_square(each) for each in objects.each], bool)


def chips_among(objects: Objects, squares: Array) -> Array:
    """Return whether each is one of the `squares` and has two more beside it, as on a colour card."""
    reach = 1.5 * np.array([each.size for each in objects.each])
    return np.asarray(squares & ((cdist(objects.centres[squares], objects.centres) < reach).sum(axis=0) > 2))


def discs_among(objects: Objects, unlike: Array, usual: Sort) -> Array:
    """Return whether each is a true disc: a coin, which is larger than the specimens, or the mere ring of a bubble.

    Among round specimens, only one that is large and `unlike` them is.
    """

    def is_disc(found: Candidate, is_unlike: bool) -> bool:
        if found.size < 0.5 * usual.size or found.roughness >= ROUND:
            return False
        large = found.size > 1.2 * usual.size
        return large or found.stroked if usual.roughness > 2 * ROUND else large and is_unlike

    return np.array(list(map(is_disc, objects.each, unlike)), bool)
