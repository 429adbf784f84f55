"""Finding the separate objects in a CT scan, with no settings.

1. A coarse copy of the scan gives the threshold, and the objects' size.
2. If they are too small to judge there, a finer copy takes its place.
3. The objects are outlined on a copy that is just fine enough for their size.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.limits import require_memory
from morphosort.engine.core.progress import SILENT, Progress
from morphosort.engine.segment.blobs import Blob, filled, labels_of
from morphosort.engine.segment.contrast import averaged, border_of
from morphosort.engine.segment.found import Found
from morphosort.engine.segment.layout import Layout, cell_at, cell_centres, numbered
from morphosort.engine.segment.scans.pieces import LEAST_CELLS, is_plausible, pieces_above, split_at_necks, typical_size
from morphosort.engine.segment.scans.thresholds import Trial, best_trial, otsu

_COARSE_CELLS = 2**20
_RADIUS, _LEAST_RADIUS = 4.5, 2.5
"""In cells: what the usual object is given on the map, and the least at which a coarse look is believed."""
_BYTES_PER_CELL = 64
"""At worst, when all the objects touch."""


class _Look(NamedTuple):
    """What one copy of the scan shows."""

    shape: tuple[int, ...]
    cell: float
    """The side of its cells, in voxels."""
    sign: int
    """1 if the objects are brighter than what surrounds them, and else -1."""
    trial: Trial
    radius: float
    """That of the usual object, in cells; 0 if there is none."""


def find_objects(volume: Array, spacing: Sequence[float] | None = None, progress: Progress = SILENT) -> Found:
    """Return the objects in a volume of any numeric type. There are none if nothing stands out."""
    voxel = np.divide(spacing, min(spacing)) if spacing else np.ones(3)
    look = _look(volume, voxel, max(1, (volume.size * voxel.prod() / _COARSE_CELLS) ** (1 / 3)), progress)
    while _is_too_coarse(look):
        progress = progress.part(0.5, 1)
        look = _look(volume, voxel, max(1, look.cell * max(look.radius / _LEAST_RADIUS / 1.2, 0.5)), progress)

    shape, pieces = look.shape, look.trial.pieces
    fine_cell = max(1, look.cell * look.radius / _RADIUS)
    if pieces.each and fine_cell < 0.9 * look.cell:
        values, sides = _copy(volume, voxel, fine_cell, progress.part(0.5, 0.6))
        shape = values.shape
        pieces = pieces_above(look.sign * values, look.trial.threshold, sides, progress.part(0.6, 1))

    size = typical_size(pieces.each) if pieces.each else None
    objects = [piece for piece in pieces.each if size and is_plausible(piece, size)]
    layout = numbered(labels_of(objects, shape), volume.shape)
    doubtful = (int(layout.labels[each.window][each.mask][0]) for each in pieces.unsure if each in objects)
    return Found(layout, doubtful=frozenset(doubtful))


def _look(volume: Array, voxel: Array, cell: float, progress: Progress) -> _Look:
    values, sides = _copy(volume, voxel, cell, progress.part(0, 0.1))
    sign = 1 if min(values.shape) < 3 or np.median(border_of(values, 3)) <= otsu(values) else -1
    trial = best_trial(sign * values, sides, progress.part(0.1, 0.5))
    return _Look(values.shape, cell, sign, trial, typical_size(trial.pieces.each).radius if trial.pieces.each else 0)


def _is_too_coarse(look: _Look) -> bool:
    surely_empty = not look.radius and math.prod(look.shape) > 8 * _COARSE_CELLS
    return look.radius < _LEAST_RADIUS and look.cell > 1 and not surely_empty


def _copy(volume: Array, voxel: Array, cell: float, progress: Progress) -> tuple[Array, Array]:
    """Return the volume on cells as near to cubes as its voxels allow, and their sides as shares of the least."""
    shape = np.clip(np.rint(volume.shape * voxel / cell), 1, volume.shape).astype(int).tolist()
    require_memory(shape, _BYTES_PER_CELL, "Close other programs, or cut the scan into parts and split each.")
    small, sides = averaged(volume, shape, progress), voxel * volume.shape / shape
    if cell < 1.5:  # Averaging takes the noise out, but only of large cells.
        small = ndimage.gaussian_filter(small, 0.6 * sides.min() / sides)
    return small, sides / sides.min()


def add_object_at(layout: Layout, volume: Array, *point: float) -> Layout:
    """Add the object under a click, or a ball of the usual size if nothing stands out there."""
    cell = cell_at(layout, *point)
    if cell is None or layout.labels[cell]:
        return layout
    sizes = np.bincount(layout.labels.ravel())[1:]
    radius = (np.median(sizes) * 3 / (4 * math.pi)) ** (1 / 3) if len(sizes) else max(layout.labels.shape) / 16
    reach = math.ceil(5 * radius)
    window = tuple(slice(max(index - reach, 0), index + reach + 1) for index in cell)
    click = tuple(index - span.start for index, span in zip(cell, window, strict=True))
    voxels = (centres[span].astype(int) for centres, span in zip(cell_centres(layout), window, strict=True))
    near = ndimage.gaussian_filter(volume[np.ix_(*voxels)].astype(np.float32), 0.6)
    labels = layout.labels.copy()
    free = labels[window] == 0
    labels[window][free & _object_under(click, near, free, radius)] = len(sizes) + 1
    return numbered(labels, layout.shape)


def _object_under(click: tuple[int, ...], near: Array, free: Array, radius: float) -> Array:
    """Return the mask of a rounded object on the `free` cells at a click, or else of a ball there."""
    height = np.abs(near - np.median(near[free]))
    thresholds = [share * height[click] for share in (0.5, 0.65, 0.8)]
    if not free.all():  # That at which its neighbours end comes first, so that it is outlined as they are.
        thresholds.insert(0, np.quantile(height[~free], 0.03))
    stands_out = height[click] > 3 * np.median(height[free])
    for threshold in thresholds:
        if stands_out and threshold < height[click]:
            patches, _ = ndimage.label(free & (height > threshold))
            parts = split_at_necks(filled(patches == patches[click]), np.ones(3))
            under = Blob((), parts == parts[click])
            if parts[click] and under.ovalness > 0.75 and LEAST_CELLS <= under.area < 30 * radius**3:
                return under.mask
    ball: Array = np.linalg.norm(np.moveaxis(np.indices(near.shape), 0, -1) - click, axis=-1) <= radius
    return ball
