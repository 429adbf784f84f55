"""Which pixels of a tray, or voxels of a scan, belong to which specimen, and the edits that a user makes by hand.

Points are (x, y) or (x, y, z) in pixels of the full picture, measured from its first corner. SciPy and
scikit-image are imported where they are used, because the window loads this module at start-up.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from morphosort.engine.core.arrays import Array, Box
from morphosort.engine.core.problems import MorphosortError

MAP_SIDE = 1024
MAX_GRID_SIDE = 100
MAX_PLACES = 2**16 - 2

Window: TypeAlias = tuple[slice, ...]


@dataclass(frozen=True, eq=False)
class Layout:
    labels: Array
    """A uint16 map that covers the picture, often more coarsely: 0 background, 1 to n in reading order."""
    shape: tuple[int, ...]
    """Of the full picture or scan."""
    exact: bool = False
    """A person drew or imported its edges, so cutting does not move them to the picture's."""

    @property
    def cell(self) -> Array:
        """The sides, in pixels of the picture, of one cell of the map."""
        size: Array = np.divide(self.shape, self.labels.shape)
        return size


@dataclass(frozen=True)
class Place:
    number: int
    point: tuple[float, ...]
    """The specimen's centroid or, where that lies outside it, its nearest point."""
    window: Window
    """Its bounds in the full picture."""
    cells: int
    cut_off: bool

    @property
    def x(self) -> float:
        return self.point[0]

    @property
    def y(self) -> float:
        return self.point[1]

    @property
    def box(self) -> Box:
        rows, columns = self.window[-2:]
        return Box(rows.start, columns.start, rows.stop - rows.start, columns.stop - columns.start)


def map_shape(shape: Sequence[int], side: float = MAP_SIDE) -> tuple[int, ...]:
    """The size of the label map for a picture."""
    step = max(1, max(shape) / side)
    return tuple(max(1, round(each / step)) for each in shape)


def numbered(labels: Array, shape: Sequence[int]) -> Layout:
    """The layout of any map of non-negative labels, numbered row by row and from left to right.

    A scan is read as it looks from the side on which its specimens are most spread out.
    """
    found = list(_specimens(labels))
    if len(found) > MAX_PLACES:
        raise MorphosortError(f"It holds more than {MAX_PLACES:,} objects. Cut it into parts first.")
    numbers = np.zeros(int(labels.max()) + 1, np.uint16)
    if found:
        centres = np.array([corner + np.argwhere(mask).mean(axis=0) for _, corner, mask in found])
        down, across = sorted(np.argsort(centres.std(axis=0))[-2:])
        for number, position in enumerate(_reading_order(centres[:, across], centres[:, down]), 1):
            numbers[found[position][0]] = number
    return Layout(numbers[labels], tuple(shape))


def _reading_order(x: Array, y: Array) -> list[int]:
    """Rows are followed from one specimen to the next, so they may slope or wander."""
    from scipy.spatial import KDTree

    if len(x) < 2:
        return list(range(len(x)))
    centres = np.column_stack([x, y])
    tolerance = 0.6 * np.median(KDTree(centres).query(centres, k=[2])[0])
    rows: list[list[int]] = []
    levels: list[float] = []
    for index in np.argsort(x, kind="stable").tolist():
        steps = np.abs(np.subtract(levels, y[index]))
        if rows and steps.min() < tolerance:
            nearest = steps.argmin()
            rows[nearest].append(index)
            levels[nearest] = (levels[nearest] + y[index]) / 2
        else:
            rows.append([index])
            levels.append(y[index])
    return [index for row in sorted(rows, key=lambda row: y[row].mean()) for index in row]


def _specimens(labels: Array) -> Iterator[tuple[int, Array, Array]]:
    """Each specimen's number, the index of its corner in the map, and its mask from there."""
    from scipy.ndimage import find_objects

    for number, window in enumerate(find_objects(labels), 1):
        if window is not None:
            yield number, np.array([span.start for span in window]), labels[window] == number


def places(layout: Layout) -> list[Place]:
    result = []
    for number, corner, mask in _specimens(layout.labels):
        cells = np.argwhere(mask) + 0.5
        centre = cells.mean(axis=0)
        if not mask[tuple(centre.astype(int))]:
            centre = cells[np.linalg.norm(cells - centre, axis=1).argmin()]
        point = tuple(((corner + centre) * layout.cell).tolist()[::-1])
        starts, stops = np.rint([corner * layout.cell, (corner + mask.shape) * layout.cell]).astype(int).tolist()
        cut_off = _is_cut_off(mask, corner, layout.labels.shape)
        result.append(Place(number, point, tuple(map(slice, starts, stops)), len(cells), cut_off))
    return result


def _is_cut_off(mask: Array, corner: Array, shape: tuple[int, ...]) -> bool:
    """It reaches the edge, or ends in a straight line close to it, where a frame or a header hides it."""
    gaps = np.concatenate([corner, shape - corner - mask.shape])
    near = gaps < 0.06 * max(shape)
    if not near.any():
        return False
    fills = [np.moveaxis(mask, axis, 0).reshape(length, -1).mean(axis=1) for axis, length in enumerate(mask.shape)]
    straight = np.array([_starts_straight(fill[::step]) for step in (1, -1) for fill in fills])
    drawn_as_rectangle = straight.sum() > mask.ndim
    return bool((gaps == 0).any() or (not drawn_as_rectangle and near[straight].any()))


def _starts_straight(fill: Array) -> bool:
    """`fill` is the share of each row that a specimen takes. A cut may fall between two rows, or have a bump on it."""
    rows = np.append([0, 0], fill[: 1 + len(fill) // 10])
    return bool(fill[0] > 0.6 or (rows[2:] - rows[:-2]).max() > 0.8)


def outlines(layout: Layout) -> list[Array]:
    """A closed (p, 2) line of x, y for each specimen. The parts of a merged one are joined by a stroke."""
    from scipy.ndimage import binary_fill_holes
    from skimage.measure import find_contours

    lines = []
    for _, corner, mask in _specimens(layout.labels):
        parts = find_contours(np.pad(binary_fill_holes(mask), 1), 0.5, fully_connected="high")
        line = np.concatenate([points for part in parts for points in (part, parts[0][:1])])
        lines.append(((line + corner - 0.5) * layout.cell)[:, ::-1])
    return lines


def cell_at(layout: Layout, *point: float) -> tuple[int, ...] | None:
    cell = np.floor(point[::-1] / layout.cell).astype(int)
    return tuple(cell.tolist()) if (cell >= 0).all() and (cell < layout.labels.shape).all() else None


def cell_centres(layout: Layout) -> list[Array]:
    """For each axis of the map, where its cells lie in the picture."""
    return [(np.arange(n) + 0.5) * size for n, size in zip(layout.labels.shape, layout.cell, strict=True)]


def number_at(layout: Layout, *point: float) -> int:
    """0 on the background and outside the picture."""
    cell = cell_at(layout, *point)
    return 0 if cell is None else int(layout.labels[cell])


def remove(layout: Layout, number: int) -> Layout:
    return numbered(np.where(layout.labels == number, 0, layout.labels), layout.shape)


def merge(layout: Layout, first: int, second: int) -> Layout:
    if 0 in (first, second):
        return layout
    return numbered(np.where(layout.labels == second, first, layout.labels), layout.shape)


def split_along(layout: Layout, start: Sequence[float], end: Sequence[float], across: int = 0) -> Layout:
    """Cut in two each specimen that the line runs at least half way through.

    In a scan the line lies in a slice across the axis `across`, and the cut goes straight through all slices.
    """
    cell = layout.cell
    in_view = [axis for axis in range(len(cell)) if len(cell) == 2 or axis != across]
    first, last = np.array(start[::-1]), np.array(end[::-1])
    origin, stroke = first[in_view] @ (1j, 1), (last - first)[in_view] @ (1j, 1)
    if stroke == 0:
        return layout
    labels, unused = layout.labels.copy(), int(layout.labels.max()) + 1
    for _, corner, mask in _specimens(layout.labels):
        cells = np.argwhere(mask) + corner
        # The real part runs along the line from its start, and the imaginary part across it.
        points = (((cells + 0.5) * cell)[:, in_view] @ (1j, 1) - origin) * abs(stroke) / stroke
        on_line = np.abs(points.imag) <= cell[in_view].max()
        if len(cell) > 2:
            on_line &= cells[:, across] == first[across] // cell[across]
        dragged_over, beyond = on_line & (points.real >= 0) & (points.real <= abs(stroke)), points.imag > 0
        if dragged_over.any() and dragged_over.sum() >= on_line.sum() / 2 and 0.03 < beyond.mean() < 0.97:
            labels[tuple(cells[beyond].T)] = unused
            unused += 1
    return numbered(labels, layout.shape)


def lay_grid(shape: tuple[int, ...], box: Box, rows: int, columns: int) -> Layout:
    """A new layout with one specimen in each of the equal cells that fill the box."""
    if not (1 <= rows <= MAX_GRID_SIDE and 1 <= columns <= MAX_GRID_SIDE):
        raise MorphosortError(f"A grid can have 1 to {MAX_GRID_SIDE} rows and 1 to {MAX_GRID_SIDE} columns.")
    return numbered(_grid_labels(Layout(np.zeros(map_shape(shape), np.uint16), shape), box, rows, columns), shape)


def _grid_labels(layout: Layout, box: Box, rows: int, columns: int) -> Array:
    y, x = cell_centres(layout)
    row = np.floor((y[:, None] - box.top) * rows / max(box.height, 1)).astype(int)
    column = np.floor((x - box.left) * columns / max(box.width, 1)).astype(int)
    inside = ((row >= 0) & (row < rows)) & ((column >= 0) & (column < columns))
    return np.where(inside, row * columns + column + 1, 0)
