"""Parting what lies above a threshold in a scan into single objects."""

import heapq
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import ndimage
from skimage.segmentation import watershed

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.progress import SILENT, Progress
from morphosort.engine.segment.blobs import Blob, Size, blobs_of, components, contacts_of, filled, labels_of, usual_size
from morphosort.engine.segment.scans.holders import without_holder

LEAST_CELLS = 20
_WIDE_NECK, _NARROW_NECK, _OVAL = 0.8, 0.4, 0.9
"""Necks are shares of the thinner part's radius. Parts with a wide neck are one object, and with a narrow one two.
In between, they are one if together they are this oval."""
_NEIGHBOURS = np.ones((3, 3, 3), bool)


class Pieces(NamedTuple):
    each: list[Blob]
    unsure: list[Blob]
    """Those of them that may keep a lump of their holder."""
    matter: int
    """How many cells lie above the threshold, and are no holder's."""


def pieces_above(values: Array, threshold: float, sides: Array, progress: Progress = SILENT) -> Pieces:
    """Return the objects above a threshold, without any holder. `sides` are those of one cell."""
    mask, lumpy = values > threshold, np.zeros(values.shape, bool)
    for patch in list(components(mask, mask.size / 200)):
        spans = np.sort(np.divide(patch.mask.shape, mask.shape))
        if spans[1] > 0.4:  # A holder reaches across much of the scan, along two axes at least.
            objects, with_lumps = without_holder(patch.mask, sides)
            mask[patch.window] &= objects | ~patch.mask
            lumpy[patch.window] |= with_lumps
    pieces = _parted(mask, sides, progress)
    return Pieces(pieces, [each for each in pieces if lumpy[each.window][each.mask].any()], int(mask.sum()))


def typical_size(pieces: Sequence[Blob]) -> Size:
    """Return the size of the usual piece. Large, rounded ones count most, since crumbs and husks are many."""
    return usual_size(pieces, [piece.area**0.7 * max(piece.ovalness - 0.6, 1e-3) for piece in pieces])


def is_plausible(piece: Blob, size: Size) -> bool:
    """Whether it is more than a crumb, a flake or a stalk beside objects of this size."""
    return piece.area > 0.05 * size.area and piece.radius > 0.4 * size.radius and piece.ovalness > 0.6 * size.ovalness


def _parted(mask: Array, sides: Array, progress: Progress) -> list[Blob]:
    """Return the mask's components, with their voids filled and split at their necks."""
    pieces: list[Blob] = []
    claimed = np.zeros(mask.shape, bool)
    for patch in progress.over(list(components(mask, LEAST_CELLS)), "Parting objects that touch"):
        if claimed[patch.window][patch.mask].any():  # A kernel, which its shell has taken in.
            continue
        whole = filled(patch.mask)
        if whole.sum() - patch.area >= mask.size / 8:  # A closed vessel takes in nothing.
            whole = patch.mask
        claimed[patch.window] |= whole
        pieces += patch.parts(split_at_necks(whole, sides))
    return [piece for piece in pieces if piece.area >= LEAST_CELLS]


def split_at_necks(mask: Array, sides: Array) -> Array:
    """Return labels for the mask, by a watershed of its distance map. Thin walls and threads get none."""
    depth = np.asarray(ndimage.distance_transform_edt(np.pad(mask, 1), sides), np.float32)
    depth = ndimage.gaussian_filter(depth, 0.8 / sides)[1:-1, 1:-1, 1:-1] * mask
    body = ndimage.binary_dilation(depth > min(0.3 * depth.max(), 1.5), _NEIGHBOURS, 2) & mask
    peaks, count = ndimage.label((depth == ndimage.maximum_filter(depth, 3)) & body, _NEIGHBOURS)
    return body.astype(int) if count < 2 else _merge_basins(watershed(-depth, peaks, mask=body), depth)


def _merge_basins(basins: Array, depth: Array) -> Array:
    """Join neighbouring basins, those with the widest neck first, until only contacts between objects are left."""
    blobs = dict(enumerate(blobs_of(basins), 1))
    radii = {n: float(depth[blob.window][blob.mask].max()) for n, blob in blobs.items()}
    necks = {
        a: {b: float(depth[tuple(points.T)].max()) for b, points in others.items()}
        for a, others in contacts_of(basins).items()
    }

    def entries(a: int) -> Iterator[tuple[float, int, int]]:
        """Yield a basin's necks, negated because the heap gives its least entry first."""
        return ((-neck / min(radii[a], radii[b]), a, b) for b, neck in necks[a].items() if b < a)

    queue = sorted(entry for a in necks for entry in entries(a))
    while queue:
        negated, a, b = heapq.heappop(queue)
        if a not in blobs or b not in blobs:
            continue
        width, both = -negated, blobs[a].joined(blobs[b])
        if width > _WIDE_NECK or (width > _NARROW_NECK and both.ovalness > _OVAL):
            new = len(radii) + 1
            blobs[new], radii[new], necks[new] = both, max(radii[a], radii[b]), {}
            del blobs[a], blobs[b]
            for other in (necks.pop(a).keys() | necks.pop(b).keys()) - {a, b}:
                necks[new][other] = necks[other][new] = max(necks[other].pop(old, 0) for old in (a, b))
            for entry in entries(new):
                heapq.heappush(queue, entry)
    return labels_of(list(blobs.values()), basins.shape)
