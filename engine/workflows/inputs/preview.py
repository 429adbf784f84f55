"""A quick look at one file before it is imported, and whether it is a tray."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.progress import SILENT, Progress
from morphosort.engine.features.pictures import resized
from morphosort.engine.project.store import Store
from morphosort.engine.project.types import Specimen
from morphosort.engine.registry.kind import Kind
from morphosort.engine.segment.found import Found
from morphosort.engine.segment.layout import outlines, places
from morphosort.engine.workflows.trays import found_on, seen_in

_SIDE = 640
_SMALLEST_TRAY, _FEWEST_ON_A_TRAY, _MOST_UNEVEN = 400, 6, 4
"""A tray's shortest side in pixels, its fewest objects, and the most that large ones exceed small ones by."""
_CONTRAST_APART, _CONTRAST_TOUCHING = 2, 30
"""The least contrast, in interquartile ranges of the backdrop. Touching objects need a much plainer backdrop."""


@dataclass(frozen=True, eq=False)
class FilePreview:
    name: str
    picture: Array | None
    """Bytes of grey, or of red, green and blue. Of a volume, its middle slice."""
    points: Array | None = None
    """(k, 2), with y up."""
    outlines: tuple[Array, ...] | None = None
    """Of what was found on the picture, in its pixels; None if nothing was looked for."""
    is_tray: bool = False
    """It holds several separate things of about one size."""


def could_be_tray(kind: Kind, specimen: Specimen) -> bool:
    """Return whether the picture is large enough to be worth searching for several specimens."""
    return kind.finder is not None and len(kind.axes) == 2 and min(specimen.shape) >= _SMALLEST_TRAY


def preview_file(
    kind: Kind, specimen: Specimen, store: Store, progress: Progress = SILENT, *, search: bool
) -> FilePreview:
    """Return a small picture of a file, or its landmarks. With `search`, the specimens on it are outlined."""
    if not kind.axes:
        return FilePreview(specimen.name, None, store.get(specimen.data)[:, :2])
    if len(kind.axes) > 2:
        volume = store.get(specimen.data)
        return FilePreview(specimen.name, _small(volume[len(volume) // 2]))
    picture = _small(seen_in(specimen, store))
    if not (search and kind.finder):
        return FilePreview(specimen.name, picture)
    found = found_on(kind, specimen, store, progress)
    scale = np.divide(picture.shape[:2], specimen.shape)[::-1]
    return FilePreview(
        specimen.name, picture, None, tuple(line * scale for line in outlines(found.layout)), _is_tray(picture, found)
    )


def _is_tray(picture: Array, result: Found) -> bool:
    """Return whether the objects found are separate specimens. The finder also cuts a single one into parts."""
    sizes, found = [place.cells for place in places(result.layout) if not place.cut_off], result.layout.labels > 0
    if len(sizes) < _FEWEST_ON_A_TRAY or found.all():
        return False
    grey = resized(picture.mean(axis=2) if picture.ndim == 3 else picture, (found.shape[0], found.shape[1]))
    low, backdrop, high = np.quantile(grey[~found], (0.25, 0.5, 0.75))
    contrast = abs(np.median(grey[found]) - backdrop) / (high - low + 1)
    lie_apart = ndimage.label(found)[1] >= len(sizes) / 2
    even = np.quantile(sizes, 0.9) <= _MOST_UNEVEN * np.quantile(sizes, 0.25)
    is_sure = lie_apart and not result.doubt and len(result.doubtful) <= len(sizes) / 10
    return bool(even and (is_sure or contrast > (_CONTRAST_APART if lie_apart else _CONTRAST_TOUCHING)))


def _small(image: Array) -> Array:
    """Return the picture as bytes, at most `_SIDE` pixels a side. Grey is stretched to the full range."""
    step, scale = max(1, max(image.shape[:2]) // (2 * _SIDE)), min(1, _SIDE / max(image.shape[:2]))
    rows, columns = (max(1, round(side * scale)) for side in image.shape[:2])
    if image.ndim == 3:
        planes = [resized(plane, (rows, columns)) for plane in np.moveaxis(image[::step, ::step], -1, 0)]
        return np.stack(planes, axis=-1).astype(np.uint8)
    grey = resized(image[::step, ::step], (rows, columns))
    stretched: Array = ((grey - grey.min()) * (255 / max(np.ptp(grey), 1e-30))).astype(np.uint8)
    return stretched
