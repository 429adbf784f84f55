"""A rotated rectangle in a picture, and warping pixels into it and back out."""

import math
from dataclasses import dataclass

import numpy as np
from PIL import Image

from morphosort.engine.core.arrays import Array, Box

_MARGIN = 1.15
"""The side of the box around a specimen, in lengths of that specimen."""
_LARGE = 100
"""Half a pixel is nothing to a side of this many."""


@dataclass(frozen=True)
class RotatedBox:
    """A rectangle in the picture's pixels, whose edges lie at whole numbers."""

    row: float
    column: float
    """Of its middle."""
    height: float
    width: float
    angle: float = 0.0
    """Its downward direction is (cos, sin) of this, as (rows, columns)."""

    @classmethod
    def of(cls, box: Box) -> "RotatedBox":
        return cls(box.top + box.height / 2, box.left + box.width / 2, box.height, box.width)

    def on_whole_pixels(self) -> "RotatedBox":
        """Return the nearest box with whole pixels, which is quicker to resample. A small or turned one stays."""
        if self.angle or min(self.height, self.width) < _LARGE:
            return self
        top, left = round(self.row - self.height / 2), round(self.column - self.width / 2)
        return self.of(Box(top, left, round(self.height), round(self.width)))

    def mapping(self, shape: tuple[int, ...]) -> Array:
        """Return the 3 × 3 affine matrix from (row, column, 1) in a view of this shape to the same in the picture."""
        matrix = np.eye(3)
        matrix[:2, :2] = _rotation(self.angle) * (self.height / shape[0], self.width / shape[1])
        matrix[:2, 2] = (self.row, self.column) - matrix[:2, :2] @ shape[:2] / 2
        return matrix

    def corners(self) -> Array:
        """Return 4 × (row, column), in order round the box."""
        corners: Array = np.array([[0, 0, 1], [0, 1, 1], [1, 1, 1], [1, 0, 1]]) @ self.mapping((1, 1))[:2].T
        return corners


def _rotation(angle: float) -> Array:
    return np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])


def box_around(outline: Array, shape: tuple[int, ...], *, upright: bool) -> RotatedBox:
    """Return a square round `outline`, a coarse mask of a picture of `shape`. `upright` stands it on its broad end."""
    cell = np.divide(shape[:2], outline.shape)
    points = (np.argwhere(outline) + 0.5) * cell
    middle, angle = points.mean(axis=0), 0.0
    points -= middle
    if upright:
        (down, both), (_, across) = points.T @ points
        angle = math.atan2(2 * both, down - across) / 2
        if ((points @ _rotation(angle)[:, 0]) ** 3).sum() > 0:
            angle += math.pi
    turned = points @ _rotation(angle)
    low, high = turned.min(axis=0), turned.max(axis=0)
    row, column = (middle + _rotation(angle) @ (low + high) / 2).tolist()
    side = _MARGIN * float((high - low + cell).max())
    return RotatedBox(row, column, side, side, angle)


def warp_picture(picture: Array, box: RotatedBox, shape: tuple[int, int], *, quick: bool = False) -> Array:
    """Resample the box's part of a grey or RGB picture of bytes. What lies outside takes the border's colour.

    A `quick` warp does more of the shrinking by plain means of blocks.
    """
    corners = box.corners()
    top, left = np.clip(np.floor(corners.min(axis=0) + 1e-6), 0, np.subtract(picture.shape[:2], 1)).astype(int)
    bottom, right = np.clip(np.ceil(corners.max(axis=0) - 1e-6), (top + 1, left + 1), picture.shape[:2]).astype(int)
    part, gap = Image.fromarray(picture[top:bottom, left:right]), 1.2 if quick else 3
    if box == RotatedBox.of(Box(top, left, part.height, part.width)):
        return np.asarray(part.resize(shape[::-1], Image.Resampling.BICUBIC, reducing_gap=gap))
    if quick and not box.angle and box.height >= max(_LARGE, shape[0]):  # Pasting it is half a pixel off at most.
        edges = (np.array([[top, left], [bottom, right]]) - corners[0]) * shape / (box.height, box.width)
        start, stop = edges.round().astype(int)[:, ::-1]
        view = Image.new(part.mode, shape[::-1], _border_colour(picture))
        size = np.maximum(stop - start, 1).tolist()
        view.paste(part.resize(size, Image.Resampling.BICUBIC, reducing_gap=gap), tuple(start.tolist()))
        return np.asarray(view)
    # Turning only picks pixels, so they are averaged first.
    scale = min(1, shape[0] / box.height)
    small = part.resize([math.ceil(side * scale) for side in part.size], Image.Resampling.BICUBIC, reducing_gap=gap)
    into = np.diag([small.height / part.height, small.width / part.width, 1]) @ [[1, 0, -top], [0, 1, -left], [0, 0, 1]]
    return _mapped(small, into @ box.mapping(shape), shape, Image.Resampling.BICUBIC, _border_colour(picture))


def _border_colour(picture: Array) -> tuple[int, ...]:
    border = np.concatenate([picture[0], picture[-1], picture[:, 0], picture[:, -1]])
    return tuple(np.atleast_1d(np.median(border, axis=0)).astype(int).tolist())


def warp_mask(outline: Array, whole: tuple[int, ...], box: RotatedBox, shape: tuple[int, int]) -> Array:
    """Resample the box's part of a coarse mask of a picture of shape `whole`, as coverage from 0 to 255."""
    into = np.diag([*np.divide(outline.shape, whole[:2]), 1])
    return _mapped(Image.fromarray(outline * np.uint8(255)), into @ box.mapping(shape), shape)


def warp_back(values: Array, box: RotatedBox, whole: tuple[int, ...], shape: tuple[int, ...] | None = None) -> Array:
    """Spread a grid of values over the box's place in a picture of shape `whole`, with 0 outside.

    `shape` asks for them on a smaller copy of that picture.
    """
    shape = shape or whole
    back = np.linalg.inv(box.mapping(values.shape)) @ np.diag([*np.divide(whole[:2], shape[:2]), 1])
    return _mapped(Image.fromarray(values.astype(np.float32)), back, shape)


def _mapped(
    source: Image.Image,
    matrix: Array,
    shape: tuple[int, ...],
    resampling: Image.Resampling = Image.Resampling.BILINEAR,
    fill: tuple[int, ...] | None = None,
) -> Array:
    """Apply an affine `matrix`, which leads from the result to the source. Pillow counts columns first."""
    affine = matrix[[1, 0]][:, [1, 0, 2]].ravel().tolist()
    return np.asarray(
        source.transform((shape[1], shape[0]), Image.Transform.AFFINE, affine, resampling, fillcolor=fill)
    )
