"""Which pixels of a tray belong to which specimen, and the edits that a user makes by hand.

Points are (x, y) in pixels of the full picture, measured from its top left corner. SciPy and
scikit-image are imported where they are used, because the window loads this module at start-up.
"""

import math
from dataclasses import dataclass

import numpy as np

from morphosort.engine.core.arrays import Array, Box
from morphosort.engine.core.problems import MorphosortError

MAP_SIDE = 1024
MAX_GRID_SIDE = 100


@dataclass(frozen=True, eq=False)
class Layout:
    labels: Array
    """A uint16 map that covers the picture, often more coarsely: 0 background, 1 to n in reading order."""
    shape: tuple[int, int]
    """Rows and columns of the full picture."""

    @property
    def cell(self) -> Array:
        """The height and width, in pixels of the picture, of one cell of the map."""
        size: Array = np.divide(self.shape, self.labels.shape)
        return size


@dataclass(frozen=True)
class Place:
    number: int
    x: float
    y: float
    """The specimen's centroid or, where that lies outside it, its nearest point."""
    box: Box
    cut_off: bool


def map_shape(shape: tuple[int, ...]) -> tuple[int, int]:
    """The size of the label map for a picture."""
    step = max(1, max(shape) / MAP_SIDE)
    return max(1, round(shape[0] / step)), max(1, round(shape[1] / step))


def numbered(labels: Array, shape: tuple[int, ...]) -> Layout:
    """The layout of any map of non-negative labels, numbered row by row and from left to right."""
    rows, columns = np.nonzero(labels)
    owners = labels[rows, columns]
    areas = np.bincount(owners)
    present = np.flatnonzero(areas)
    y, x = (np.bincount(owners, along)[present] / areas[present] for along in (rows, columns))
    numbers = np.zeros(len(areas) + 1, np.uint16)
    numbers[present[_reading_order(x, y)]] = np.arange(1, len(present) + 1)
    return Layout(numbers[labels], (shape[0], shape[1]))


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


def _specimens(layout: Layout) -> list[tuple[int, Array, Array]]:
    """Each specimen's number, the (row, column) of its corner in the map, and its mask from there."""
    from scipy.ndimage import find_objects

    return [
        (number, np.array([window[0].start, window[1].start]), layout.labels[window] == number)
        for number, window in enumerate(find_objects(layout.labels), 1)
    ]


def places(layout: Layout) -> list[Place]:
    result = []
    for number, corner, mask in _specimens(layout):
        cells = np.argwhere(mask) + 0.5
        centre = cells.mean(axis=0)
        if not mask[tuple(centre.astype(int))]:
            centre = cells[np.linalg.norm(cells - centre, axis=1).argmin()]
        y, x = ((corner + centre) * layout.cell).tolist()
        top, left = np.rint(corner * layout.cell).astype(int).tolist()
        bottom, right = np.rint((corner + mask.shape) * layout.cell).astype(int).tolist()
        box = Box(top, left, bottom - top, right - left)
        result.append(Place(number, x, y, box, _is_cut_off(mask, corner, layout.labels.shape)))
    return result


def _is_cut_off(mask: Array, corner: Array, shape: tuple[int, ...]) -> bool:
    """It reaches the edge, or ends in a straight line close to it, where a frame or a header hides it."""
    gaps = np.concatenate([corner, shape - corner - mask.shape])
    straight = np.array([side.mean() > 0.6 for side in (mask[0], mask[:, 0], mask[-1], mask[:, -1])])
    drawn_as_rectangle = straight.sum() > 2
    return bool((gaps == 0).any() or (not drawn_as_rectangle and (gaps[straight] < 0.06 * max(shape)).any()))


def outlines(layout: Layout) -> list[Array]:
    """A closed (p, 2) line of x, y for each specimen. The parts of a merged one are joined by a stroke."""
    from scipy.ndimage import binary_fill_holes
    from skimage.measure import find_contours

    lines = []
    for _, corner, mask in _specimens(layout):
        parts = find_contours(np.pad(binary_fill_holes(mask), 1), 0.5, fully_connected="high")
        line = np.concatenate([points for part in parts for points in (part, parts[0][:1])])
        lines.append(((line + corner - 0.5) * layout.cell)[:, ::-1])
    return lines


def cell_at(layout: Layout, x: float, y: float) -> tuple[int, int] | None:
    row, column = math.floor(y / layout.cell[0]), math.floor(x / layout.cell[1])
    return (row, column) if Box(row, column, 1, 1).fits(layout.labels.shape) else None


def cell_centres(layout: Layout) -> tuple[Array, Array]:
    """The y of each row of the map and the x of each column."""
    y, x = ((np.arange(n) + 0.5) * size for n, size in zip(layout.labels.shape, layout.cell, strict=True))
    return y, x


def number_at(layout: Layout, x: float, y: float) -> int:
    """0 on the background and outside the picture."""
    cell = cell_at(layout, x, y)
    return 0 if cell is None else int(layout.labels[cell])


def remove(layout: Layout, number: int) -> Layout:
    return numbered(np.where(layout.labels == number, 0, layout.labels), layout.shape)


def merge(layout: Layout, first: int, second: int) -> Layout:
    if 0 in (first, second):
        return layout
    return numbered(np.where(layout.labels == second, first, layout.labels), layout.shape)


def split_along(layout: Layout, start: tuple[float, float], end: tuple[float, float]) -> Layout:
    """Cut in two each specimen that the line runs at least half way through."""
    origin, stroke = complex(*start), complex(*end) - complex(*start)
    if stroke == 0:
        return layout
    labels = layout.labels.copy()
    rows, columns = np.nonzero(labels)
    owners = labels[rows, columns]
    y, x = cell_centres(layout)
    # The real part runs along the line from its start, and the imaginary part across it.
    points = (x[columns] + 1j * y[rows] - origin) * abs(stroke) / stroke
    on_line = np.abs(points.imag) <= layout.cell.max()
    dragged_over = on_line & (points.real >= 0) & (points.real <= abs(stroke))
    for number in np.unique(owners[dragged_over]):
        own = owners == number
        beyond = own & (points.imag > 0)
        if dragged_over[own].sum() >= on_line[own].sum() / 2 and 0.03 < beyond[own].mean() < 0.97:
            labels[rows[beyond], columns[beyond]] = labels.max() + 1
    return numbered(labels, layout.shape)


def add_rectangle(layout: Layout, box: Box) -> Layout:
    """The rectangle replaces specimens that lie mostly inside it. The others keep their pixels."""
    labels = layout.labels.copy()
    inside = _grid_labels(layout, box, 1, 1) > 0
    areas = np.bincount(labels.ravel())
    replaced = np.bincount(labels[inside], minlength=len(areas)) > areas / 2
    replaced[0] = False
    labels[replaced[labels]] = 0
    labels[inside & (labels == 0)] = len(areas)
    return numbered(labels, layout.shape)


def lay_grid(shape: tuple[int, int], box: Box, rows: int, columns: int) -> Layout:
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
