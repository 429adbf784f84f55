"""ImageJ's area selections (ROIs), read as a label image and written from masks."""

import io
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.files import parsing
from morphosort.engine.core.problems import MorphosortError
from morphosort.engine.io.landmarks.imagej_rois import DAMAGED, roi_members
from morphosort.engine.io.raw_specimen import NotSpecimensError

SUFFIXES = (".roi", ".zip")
_SLICE = re.compile(r" slice \d+$")


def read_rois(path: Path, shape: tuple[int, ...]) -> tuple[Array, int]:
    """Return a label image with a number for each area selection, and how many selections it does not show.

    Those are lines, points, and areas that others cover. In a volume, selections named “… slice 3” share the number
    of their name, and all the others share the number 1.
    """
    import roifile

    try:
        members, _ = roi_members(path)
    except NotSpecimensError:
        raise MorphosortError("it holds no ImageJ selections") from None
    with parsing(DAMAGED):
        rois = [(name, roi := roifile.ImagejRoi.frombytes(data), _polygons(roi)) for name, data in members]
    labels, numbers = np.zeros(shape, np.int32), {"": 1} if len(shape) == 3 else {}
    areas = [each for each in rois if each[2]]
    for position, (name, roi, polygons) in enumerate(areas):
        # A selection may overhang the picture by a tenth.
        if not (np.abs(np.vstack(polygons) / shape[:-3:-1] - 0.5) < 0.6).all():
            raise MorphosortError("its selections lie outside the picture, so they were made on another")
        plane, key = labels, str(position)
        if len(shape) == 3:
            if not 1 <= (depth := roi.z_position or roi.position) <= shape[0]:
                raise MorphosortError(f"the selection {name} lies on none of the volume's {shape[0]} slices")
            plane, key = labels[depth - 1], _SLICE.sub("", name) if _SLICE.search(name) else ""
        _fill(plane, polygons, numbers.setdefault(key, len(numbers) + 1))
    hidden = len(areas) - np.count_nonzero(np.bincount(labels.ravel())[1:]) if len(shape) == 2 else 0
    return labels, len(rois) - len(areas) + int(hidden)


def _polygons(roi: Any) -> list[Array]:
    """Return the (n, 2) rings of x, y that bound an area selection; none for a line or points."""
    from roifile import ROI_TYPE

    if roi.roitype == ROI_TYPE.OVAL:
        angles = np.linspace(0, 2 * np.pi, 720)
        unit = (1 + np.column_stack([np.cos(angles), np.sin(angles)])) / 2
        return [unit * (roi.right - roi.left, roi.bottom - roi.top) + (roi.left, roi.top)]
    if roi.roitype not in (ROI_TYPE.POLYGON, ROI_TYPE.RECT, ROI_TYPE.FREEHAND, ROI_TYPE.TRACED):
        return []
    return [np.array(ring, float) for ring in roi.coordinates(multi=True) if len(ring) > 2]


def _fill(plane: Array, polygons: Sequence[Array], number: int) -> None:
    """Number the pixels whose middles lie inside, by the even-odd rule, as ImageJ does."""
    starts, ends = np.vstack(polygons), np.vstack([np.roll(ring, -1, axis=0) for ring in polygons])
    # A scanline fill: list each row that each edge crosses, toggle the pixel there, and accumulate along the rows.
    first, last = np.sort(np.clip(np.floor([starts[:, 1] + 0.5, ends[:, 1] + 0.5]), 0, len(plane)).astype(int), axis=0)
    counts, top = last - first, first.min()
    edges = np.repeat(np.arange(len(starts)), counts)
    rows = np.arange(len(edges)) - (counts.cumsum() - counts - first)[edges]
    (x0, y0), (x1, y1) = starts[edges].T, ends[edges].T
    columns = np.clip(np.floor(x0 + (rows + 0.5 - y0) * (x1 - x0) / (y1 - y0) + 0.5), 0, plane.shape[1]).astype(int)
    crossings = np.zeros((last.max() - top, plane.shape[1] + 1), bool)
    np.logical_xor.at(crossings, (rows - top, columns), True)
    plane[top : last.max()][np.logical_xor.accumulate(crossings, axis=1)[:, :-1]] = number


def roi_zip(masks: Iterable[tuple[str, Array, Sequence[int]]]) -> bytes:
    """Return a zip for the ROI Manager, given each specimen's name, mask, and the index of that mask's corner."""
    import roifile

    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, mask, corner in masks:
            for title, depth, plane in _planes(name, mask, corner[0]):
                roi = roifile.ImagejRoi.frompoints((_traced(plane) + corner[-2:])[:, ::-1], name=title)
                roi.roitype, roi.position = roifile.ROI_TYPE.TRACED, depth
                archive.writestr(f"{title}.roi", roi.tobytes())
    return content.getvalue()


def _planes(name: str, mask: Array, first: int) -> Iterator[tuple[str, int, Array]]:
    if mask.ndim == 2:
        yield name, 0, mask
    else:
        yield from ((f"{name} slice {z}", z, plane) for z, plane in enumerate(mask, first + 1) if plane.any())


def _traced(mask: Array) -> Array:
    """Return the (n, 2) pixel corners round a mask, as ImageJ's wand does. Parts are joined by strokes of no area."""
    from skimage.measure import find_contours

    rings = []
    for line in find_contours(np.pad(mask, 1), 0.5, fully_connected="high"):
        # The contour runs through the middles of the pixels' sides, and two in a row share a corner.
        here, there = line[:-1] - 0.5, line[1:] - 0.5
        corners = np.where(here % 1 == 0, here, np.where(there % 1 == 0, there, (here + there) / 2))
        rings.append(corners[(np.roll(corners, 1, axis=0) != np.roll(corners, -1, axis=0)).all(axis=1)])
    home = rings[0][0]
    detours = [[home, (home[0], ring[0, 1]), *ring, ring[0], (home[0], ring[0, 1])] for ring in rings[1:]]
    return np.vstack([rings[0], *detours]).astype(np.int32)
