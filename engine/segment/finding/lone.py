"""The outline of a specimen that is alone in its picture, or alone beside a scale card, a coin or a label."""

import numpy as np
from scipy import ndimage

from morphosort.engine.core.arrays import Array
from morphosort.engine.networks.weights import SAM2
from morphosort.engine.segment.blobs import Blob, boundary_of, filled
from morphosort.engine.segment.contrast import averaged, border_of
from morphosort.engine.segment.layout import map_shape
from morphosort.engine.segment.outlines.masks import LoneObject, enlarged, lone_outline, refine_outline
from morphosort.engine.segment.prompting.candidates import ROUND, SQUARE, Candidate
from morphosort.engine.segment.prompting.pyramid import as_image, levels_of
from morphosort.engine.segment.prompting.survey import large_objects

_SHORTEST_SIDE = 48
_RIVAL = 0.25
"""Another object with this share of the chosen one's claim is worth a note."""


def lone_specimen(values: Array, axes: int) -> LoneObject | None:
    """Outline the one specimen in a picture or a volume; None if nothing stands out.

    A threshold does it where that is plainly right, in a volume, and on a computer without the outlining network.
    """
    plain = lone_outline(values, axes)
    if axes != 2 or min(values.shape[:2]) < _SHORTEST_SIDE or not SAM2.installed() or _is_mask(values):
        return plain
    if plain and _is_plainly_right(values, plain):
        return plain
    found = _claims(values, plain)
    best = max(found, key=found.__getitem__, default=None)
    if best is None or _looks_made(best) or best.sides:
        return plain
    grid = map_shape(values.shape[:2])
    blob, rough = best.on(grid, np.divide(values.shape[:2], grid)[::-1]), np.zeros(grid, bool)
    rough[blob.window] = blob.mask
    mask = refine_outline(values, enlarged(rough, values.shape[:2]), max(float(best.cell[0]) / 5, 1))
    others = (each for each, claim in found.items() if claim > _RIVAL * found[best] and not _looks_made(each))
    rivals = any(not (best.covers(each.centre[None])[0] or each.covers(best.centre[None])[0]) for each in others)
    # Where the two agree, the threshold has the finer teeth and lobes.
    agreed = plain and (plain.mask & mask).sum() > 0.96 * (plain.mask | mask).sum()
    return LoneObject(plain.mask if plain and agreed else mask, int(rivals))


def _is_mask(values: Array) -> bool:
    some = values[::4, ::4]
    return bool(((some == some.min()) | (some == some.max())).all())


def _is_plainly_right(values: Array, plain: LoneObject) -> bool:
    """Whether it is the only thing that shows, with no faint part or soft edge, nor the shape of a card or a dish."""
    grid = map_shape(values.shape[:2], 128)
    mask, small = enlarged(plain.mask, grid), np.atleast_3d(averaged(values, grid))
    if plain.rivals or not mask.any() or border_of(mask, 2).any():  # At a side, it may have run into a card.
        return False
    apart = np.linalg.norm(small - np.median(border_of(small, 2), axis=0), axis=2)
    if (border_of(apart, 2)[~border_of(mask, 2)] > 0.5 * np.median(apart[mask])).mean() > 0.02:
        return False
    faint = (mask & ~filled(apart > 0.5 * np.median(apart[mask]))).sum() > 0.05 * mask.sum()
    steps = ndimage.maximum_filter(np.linalg.norm(ndimage.morphological_gradient(small, (3, 3, 1)), axis=2), 3)
    low, usual = np.quantile(steps[boundary_of(mask)], (0.1, 0.5))
    if faint or low < 0.4 * usual:  # Perhaps a shadow.
        return False
    blob = Blob((), mask)
    return blob.squareness < SQUARE and blob.roughness > ROUND


def _looks_made(found: Candidate) -> bool:
    return found.squareness > SQUARE or found.roughness < ROUND / 2


def _claims(values: Array, plain: LoneObject | None) -> dict[Candidate, float]:
    """Return the sound objects, each with its claim to be the specimen: large, distinct, whole, and not made."""
    level = levels_of(as_image(values))[0]
    # Where a threshold sees no backdrop, as on a radiograph of a joint, only a very clear object is believed.
    least = 0.8 if plain else 0.9
    backdrop = np.median(border_of(level.colours, 2), axis=0)  # A hole has this colour, and is no object.
    return {
        each: each.quality**3
        * min(each.size, level.span / 2.5)
        * min(each.contrast, float(np.linalg.norm(each.colour - backdrop))) ** 0.5
        * 0.3**each.sides
        * (0.1 if _looks_made(each) else 0.4 if each.roughness < ROUND else 1)
        for each in large_objects(level)
        if each.quality > least
    }
