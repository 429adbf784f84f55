"""Splitting and merging pieces that are too large, too small or misshapen to be one usual specimen."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
from scipy import ndimage
from skimage.measure import find_contours

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.progress import Progress
from morphosort.engine.segment.blobs import Blob, Size, components, contacts_of, fill_hollows, filled, labels_of
from morphosort.engine.segment.trays.contacts import depths_in_hull, shallowest_notch, split_at_necks

FAINT_NOTCH = 0.12
"""Notches this deep, in usual radii, show a contact in a clump too large to be one specimen."""
COST_OF_A_PIECE = 0.3
"""A cut has to lower the misfit by this much."""


def resplit_misfits(pieces: Sequence[Blob], height: Array, size: Size, progress: Progress) -> list[Blob]:
    """Return the pieces, with those that do not fit the usual `size` pooled and split again."""
    kept = [
        piece for piece in pieces if _misfit(piece, size) < COST_OF_A_PIECE or _is_one_of_a_larger_sort(piece, size)
    ]
    doubtful = labels_of([piece for piece in pieces if piece not in kept], height.shape)
    for clump in progress.over(list(components(doubtful > 0)), "Parting specimens that touch"):
        as_found = clump.parts(doubtful[clump.window] * clump.mask)
        choices = [as_found]
        if len(as_found) > 1:
            choices += [[clump]] if clump.area < 1.4 * size.area else _cuts_along_valleys(clump, height, size)
        for piece in min(choices, key=lambda parts: _cost(parts, size)):
            kept += split_clump(piece, height, size)
    return _with_lobes_joined(kept, height.shape, size)


def _is_one_of_a_larger_sort(piece: Blob, size: Size) -> bool:
    """No heap of seeds has so smooth an outline."""
    return piece.area > size.area and piece.ovalness > 0.99


def _with_lobes_joined(pieces: Sequence[Blob], shape: tuple[int, ...], size: Size) -> list[Blob]:
    """A small piece joins a neighbour if the two fit better as one."""
    blobs, contacts = dict(enumerate(pieces, 1)), contacts_of(labels_of(pieces, shape))
    for lobe in sorted((n for n in contacts if blobs[n].area < 0.45 * size.area), key=lambda n: blobs[n].area):
        unions = {n: blobs[n].joined(blobs[lobe]) for n in contacts[lobe] if n in blobs}
        gains = {n: _cost([blobs[n], blobs[lobe]], size) - _cost([both], size) for n, both in unions.items()}
        if max(gains.values(), default=0) > 0:
            body = max(gains, key=gains.__getitem__)
            blobs[body] = unions[body]
            del blobs[lobe]
    return list(blobs.values())


def split_clump(clump: Blob, height: Array, size: Size) -> list[Blob]:
    if clump.area < 1.4 * size.area or clump.radius < 0.6 * size.radius:
        return [clump]
    choices = [[clump], *_cuts_between_notches(clump, size), *_cuts_along_valleys(clump, height, size)]
    best = min(choices, key=lambda parts: _cost(parts, size))
    return best if len(best) == 1 else [piece for part in best for piece in split_clump(part, height, size)]


def _cost(parts: Sequence[Blob], size: Size) -> float:
    return sum(COST_OF_A_PIECE + _misfit(part, size) for part in parts)


def _misfit(blob: Blob, size: Size) -> float:
    """How unlike one usual specimen this is, in shape and in area."""
    share = blob.area / size.area
    return 8 * share * max(size.ovalness - blob.ovalness, 0) + max(share - 1.2, 0) + 3 * max(0.65 - share, 0)


def _cuts_between_notches(clump: Blob, size: Size) -> Iterator[list[Blob]]:
    """Straight cuts, of which short ones between deep notches are tried."""
    line = max(find_contours(np.pad(filled(clump.mask), 1), 0.5), key=len)
    depths = depths_in_hull(line, line)
    deepest = depths == ndimage.maximum_filter1d(depths, max(3, round(size.radius)), mode="wrap")
    notches = np.flatnonzero(deepest & (depths > FAINT_NOTCH * size.radius + 0.5))
    pairs = [list(pair) for pair in combinations(notches[np.argsort(-depths[notches])[:12]], 2)]
    pairs.sort(key=lambda pair: np.linalg.norm(np.diff(line[pair], axis=0)) / depths[pair].sum())
    for start, end in (line[pair] for pair in pairs[:8]):
        knife = np.zeros(np.add(clump.mask.shape, 2), bool)
        knife[tuple(np.rint(np.linspace(start, end, len(line))).astype(int).T)] = True
        cores, _ = ndimage.label(clump.mask & ~ndimage.binary_dilation(knife)[1:-1, 1:-1])
        yield clump.parts(_grown(cores, clump.mask, size))


def _cuts_along_valleys(clump: Blob, height: Array, size: Size) -> Iterator[list[Blob]]:
    """Seeds thin towards their edges, so those that lie close come apart at a higher level."""
    near = height[clump.window]
    for level in np.quantile(near[clump.mask], (0.12, 0.25, 0.45)):
        cores = split_at_necks(fill_hollows(clump.mask & (near > level)))
        # An empty seed lies wholly below the level, and is what the others leave uncovered.
        dim, _ = ndimage.label(clump.mask & ~ndimage.maximum_filter(cores > 0, 1 + round(size.radius / 2)))
        labels = _grown(np.where(dim, dim + cores.max(), cores), clump.mask, size)
        # One large seed with a cleft has a valley too, but no notches.
        if clump.area > 2.5 * size.area or shallowest_notch(labels) > FAINT_NOTCH * size.radius:
            yield clump.parts(labels)


def _grown(cores: Array, mask: Array, size: Size) -> Array:
    """Labels that share the mask out among the larger cores."""
    large = np.flatnonzero(np.bincount(cores.ravel())[1:] > 0.2 * size.area) + 1
    if len(large) < 2:
        return mask.astype(int)
    nearest = ndimage.distance_transform_edt(~np.isin(cores, large), return_distances=False, return_indices=True)
    labels: Array = cores[tuple(np.asarray(nearest))] * mask
    return labels
