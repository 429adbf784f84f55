"""Finding the separate objects in a CT scan, with no settings.

A coarse look tries several levels, and takes the lowest at which the scan falls apart into many rounded objects:
husks, foam and the holder lie below it. Their size then sets how fine the map must be.
"""

import heapq
import math
from collections.abc import Iterator, Sequence

import numpy as np
from scipy import ndimage
from skimage.filters import threshold_otsu
from skimage.segmentation import watershed

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.limits import require_memory
from morphosort.engine.core.progress import SILENT, Progress
from morphosort.engine.segment.blobs import Blob, Size, blobs_of, components, contacts_of, filled, labels_of, usual_size
from morphosort.engine.segment.contrast import averaged, border_of
from morphosort.engine.segment.found import Found
from morphosort.engine.segment.layout import Layout, cell_at, cell_centres, numbered
from morphosort.engine.segment.scans.holders import without_holder

_COARSE_CELLS = 2**20
_RADIUS, _LEAST_RADIUS = 4.5, 2.5
"""In cells: what the usual object is given on the map, and the least at which a coarse look is believed."""
_LEAST_CELLS = 20
_BYTES_PER_CELL = 64
"""At worst, when all the objects touch."""
_WIDE_NECK, _OVAL = 0.8, 0.9
"""Two parts are one object if their neck is this wide beside the thinner one, or if together they are this oval."""


def find_objects(volume: Array, spacing: Sequence[float] | None = None, progress: Progress = SILENT) -> Found:
    """Return the objects in a volume of any numeric type. There are none if nothing stands out."""
    voxel = np.divide(spacing, min(spacing)) if spacing else np.ones(3)
    cell = max(1, (volume.size * voxel.prod() / _COARSE_CELLS) ** (1 / 3))
    while True:
        coarse, sides = _downsampled(volume, voxel, cell, progress.part(0, 0.1))
        sign = 1 if min(coarse.shape) < 3 or np.median(border_of(coarse, 3)) <= _otsu(coarse) else -1
        level, pieces = _best_threshold(sign * coarse, sides, progress.part(0.1, 0.5))
        radius = _typical_size(pieces).radius if pieces else 0
        if radius >= _LEAST_RADIUS or cell == 1 or (not pieces and coarse.size > 8 * _COARSE_CELLS):
            break
        cell, progress = max(1, cell * max(radius / _LEAST_RADIUS / 1.2, 0.5)), progress.part(0.5, 1)
    if pieces and (wanted := max(1, cell * radius / _RADIUS)) < 0.9 * cell:
        coarse, sides = _downsampled(volume, voxel, wanted, progress.part(0.5, 0.6))
        pieces, _ = _pieces_above(sign * coarse, level, sides, progress.part(0.6, 1))
    size = _typical_size(pieces) if pieces else None
    found = [piece for piece in pieces if size and _is_plausible(piece, size)]
    layout = numbered(labels_of(found, coarse.shape), volume.shape)
    unsure = (layout.labels[each.window][each.mask][0] for each in found if isinstance(each, _UnsurePiece))
    return Found(layout, doubtful=frozenset(map(int, unsure)))


def _downsampled(volume: Array, voxel: Array, cell: float, progress: Progress) -> tuple[Array, Array]:
    """Return the volume on cells as near to cubes as its voxels allow, and their sides as shares of the least."""
    shape = np.clip(np.rint(volume.shape * voxel / cell), 1, volume.shape).astype(int).tolist()
    require_memory(shape, _BYTES_PER_CELL, "Close other programs, or cut the scan into parts and split each.")
    small, sides = averaged(volume, shape, progress), voxel * volume.shape / shape
    # Averaging takes the noise out, but only of large cells.
    return (ndimage.gaussian_filter(small, 0.6 * sides.min() / sides) if cell < 1.5 else small), sides / sides.min()


def _otsu(values: Array) -> float:
    """Return Otsu's threshold, clipped first so that a speck of metal is no class of its own."""
    some = values.ravel()[:: 1 + 2 * (values.size // 2**21)]
    return float(threshold_otsu(np.minimum(some, np.quantile(some, 0.9995)))) if some.size else math.inf


def _best_threshold(values: Array, sides: Array, progress: Progress) -> tuple[float, list[Blob]]:
    """Return the lowest threshold that gives many rounded objects, and those objects."""
    middle = _otsu(values)
    low, median = np.quantile(values[values <= middle], (0.16, 0.5))
    upper = _otsu(values[values > middle])
    levels = [middle, (middle + upper) / 2, upper]
    # Light objects among dense ones lie below the middle, unless only noise does.
    if (lower := _otsu(values[values <= middle])) > median + 4 * (median - low):
        levels.insert(0, lower)
    tries = []
    for level in progress.over(levels, "Looking at the scan"):
        pieces, cells = _pieces_above(values, level, sides)
        ovals = [piece for piece in pieces if piece.ovalness > 0.75 and piece.radius > 1.5]
        share = min(sum(oval.area for oval in ovals) / max(cells, 1), 1)
        # One rounded thing may be the block that the objects are set in.
        tries.append((share * len(ovals) / (len(ovals) + 1), level, pieces if share > 0.2 else []))
    best = max(score for score, _, _ in tries)
    (level, pieces), *higher = [(level, pieces) for score, level, pieces in tries if score >= 0.85 * best]
    if pieces and higher and _removes_only_stalks(pieces, values, higher[0][0]):
        return higher[0]
    return level, pieces


def _removes_only_stalks(pieces: Sequence[Blob], values: Array, level: float) -> bool:
    """Return whether all that fades out at this level is small and joined to others, unlike an empty seed."""
    size = _typical_size(pieces)
    fading = [
        piece
        for piece in pieces
        if _is_plausible(piece, size) and (values[piece.window][piece.mask] > level).mean() < 0.25
    ]
    if not fading or any(piece.area > 0.4 * size.area for piece in fading):
        return False
    joined = contacts_of(labels_of([*fading, *(piece for piece in pieces if piece not in fading)], values.shape))
    return sum(number in joined for number in range(1, len(fading) + 1)) > 0.7 * len(fading)


def _typical_size(pieces: Sequence[Blob]) -> Size:
    return usual_size(pieces, [piece.area**0.7 * max(piece.ovalness - 0.6, 1e-3) for piece in pieces])


def _is_plausible(piece: Blob, size: Size) -> bool:
    return piece.area > 0.05 * size.area and piece.radius > 0.4 * size.radius and piece.ovalness > 0.6 * size.ovalness


class _UnsurePiece(Blob):
    """An object that may hold a lump of its holder."""


def _pieces_above(values: Array, level: float, sides: Array, progress: Progress = SILENT) -> tuple[list[Blob], int]:
    """Return the objects above a level, and how many cells above it are no holder's."""
    mask, unsure = values > level, np.zeros(values.shape, bool)
    for patch in list(components(mask, mask.size / 200)):
        if np.sort(np.divide(patch.mask.shape, mask.shape))[1] > 0.4:
            objects, lumpy = without_holder(patch.mask, sides)
            mask[patch.window] &= objects | ~patch.mask
            unsure[patch.window] |= lumpy
    pieces = _pieces(mask, sides, progress)
    return [_UnsurePiece(p.window, p.mask) if unsure[p.window][p.mask].any() else p for p in pieces], int(mask.sum())


def _pieces(mask: Array, sides: Array, progress: Progress = SILENT) -> list[Blob]:
    """Return the mask's components, with their voids filled and split at their necks."""
    patches = progress.over(list(components(mask, _LEAST_CELLS)), "Parting objects that touch")
    pieces: list[Blob] = []
    claimed = np.zeros(mask.shape, bool)
    for patch in patches:
        # A shell starts before its kernel does, and takes it in; a closed vessel takes in nothing.
        if not claimed[patch.window][patch.mask].any():
            whole = filled(patch.mask)
            whole = whole if whole.sum() - patch.area < mask.size / 8 else patch.mask
            claimed[patch.window] |= whole
            pieces += patch.parts(_split_at_necks(whole, sides))
    return [piece for piece in pieces if piece.area >= _LEAST_CELLS]


def _split_at_necks(mask: Array, sides: Array) -> Array:
    """Return labels for the mask, by a watershed of its distance map. Thin walls and threads get none."""
    depth = np.asarray(ndimage.distance_transform_edt(np.pad(mask, 1), sides), np.float32)
    depth = ndimage.gaussian_filter(depth, 0.8 / sides)[1:-1, 1:-1, 1:-1] * mask
    body = ndimage.binary_dilation(depth > min(0.3 * depth.max(), 1.5), np.ones((3, 3, 3), bool), 2) & mask
    peaks, count = ndimage.label((depth == ndimage.maximum_filter(depth, 3)) & body, np.ones((3, 3, 3)))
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
        return ((-neck / min(radii[a], radii[b]), a, b) for b, neck in necks[a].items() if b < a)

    queue = sorted(entry for a in necks for entry in entries(a))
    while queue:
        narrowness, a, b = heapq.heappop(queue)
        if a not in blobs or b not in blobs:
            continue
        both = blobs[a].joined(blobs[b])
        if -narrowness > _WIDE_NECK or (-narrowness > 0.4 and both.ovalness > _OVAL):
            new = len(radii) + 1
            blobs[new], radii[new], necks[new] = both, max(radii[a], radii[b]), {}
            del blobs[a], blobs[b]
            for other in (necks.pop(a).keys() | necks.pop(b).keys()) - {a, b}:
                necks[new][other] = necks[other][new] = max(necks[other].pop(old, 0) for old in (a, b))
            for entry in entries(new):
                heapq.heappush(queue, entry)
    return labels_of(list(blobs.values()), basins.shape)


def add_object_at(layout: Layout, volume: Array, *point: float) -> Layout:
    """Add the object under a click, or a ball of the usual size if nothing stands out there."""
    cell = cell_at(layout, *point)
    if cell is None or layout.labels[cell]:
        return layout
    sizes = np.bincount(layout.labels.ravel())[1:]
    radius = (np.median(sizes) * 3 / (4 * math.pi)) ** (1 / 3) if len(sizes) else max(layout.labels.shape) / 16
    reach = math.ceil(5 * radius)
    window = tuple(slice(max(index - reach, 0), index + reach + 1) for index in cell)
    voxels = (centres[span].astype(int) for centres, span in zip(cell_centres(layout), window, strict=True))
    near, labels = ndimage.gaussian_filter(volume[np.ix_(*voxels)].astype(np.float32), 0.6), layout.labels.copy()
    free, click = labels[window] == 0, tuple(index - span.start for index, span in zip(cell, window, strict=True))
    away = np.abs(near - np.median(near[free]))
    found = np.linalg.norm(np.moveaxis(np.indices(near.shape), 0, -1) - click, axis=-1) <= radius
    # The level at which its neighbours end comes first, so that it is outlined as they are.
    levels = [*([] if free.all() else [np.quantile(away[~free], 0.03)]), *away[click] * np.array([0.5, 0.65, 0.8])]
    for level in filter(lambda level: level < away[click] > 3 * np.median(away[free]), levels):
        patches, _ = ndimage.label(free & (away > level))
        parts = _split_at_necks(filled(patches == patches[click]), np.ones(3))
        under = Blob((), parts == parts[click])
        if parts[click] and under.ovalness > 0.75 and _LEAST_CELLS <= under.area < 30 * radius**3:
            found = under.mask
            break
    labels[window][found & free] = len(sizes) + 1
    return numbered(labels, layout.shape)
