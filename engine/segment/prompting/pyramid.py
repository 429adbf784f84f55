"""A picture at sizes that double, whose tiles are encoded when they are first needed."""

import math
import threading
from collections.abc import Iterable
from functools import cached_property
from itertools import product

import numpy as np
from PIL import Image

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.parallel import in_parallel
from morphosort.engine.core.progress import SILENT, Progress
from morphosort.engine.networks.sam2.masks import BLOCK, CELL, TOKEN, Features, encode

STRIDE, OVERLAP = 24, 4
"""In tokens. A tile of 448 pixels holds two of the encoder's windows each way, and costs the least for each pixel."""
TILE, _SHORTEST_TILE = STRIDE + OVERLAP, 14
_MANY_TOKENS = 40_000
"""A level with more keeps its features in 16 bits, which are slow to read."""
_LEVELS, _MOST_ENLARGED = 5, 4.2
# Lightness, red against green and yellow against blue, in about the units of CIELAB.
_OPPONENTS = np.array([[0.12, 0.23, 0.045], [0.3, -0.3, 0], [0.15, 0.15, -0.3]], np.float32).T

Window = tuple[slice, slice]
Tile = tuple[int, int]


def as_image(values: Array) -> Image.Image:
    """Return a colour picture as it is, and a grey one of any type stretched over 8 bits."""
    if values.ndim == 3:
        return Image.fromarray(values.astype(np.uint8, copy=False))
    step = max(1, max(values.shape) // 1024)
    low, high = np.quantile(values[::step, ::step].astype(float), (0.001, 0.9999))
    if low == high:
        low, high = float(values.min()), float(values.max())
    gain = 255 / ((high - low) or 1)
    strips = np.array_split(values, math.ceil(values.size / 2**22))
    return Image.fromarray(np.vstack([((each - low) * gain).clip(0, 255).astype(np.uint8) for each in strips]))


def opponent_colours(image: Image.Image, shape: tuple[int, ...], box: Array | None = None) -> Array:
    """Return the picture, or a box of it, at `shape` (rows × columns × 3) as lightness and two colour differences."""
    width = image.width if box is None else box[1, 0] - box[0, 0]
    method = Image.Resampling.BOX if shape[1] < width else Image.Resampling.BILINEAR
    small = image.resize((shape[1], shape[0]), method, None if box is None else tuple(box.ravel()))
    colours: Array = np.asarray(small.convert("RGB"), np.float32) @ _OPPONENTS
    return colours


class Level:
    """The picture, or a box of it, at one size. Points on it are x, y in the whole picture's own pixels."""

    def __init__(self, image: Image.Image, side: float, box: Array | None = None) -> None:
        """`side` is the longer side that it is brought to. `box` is 2 × 2: its first and last corner."""
        self.box = np.array([(0, 0), image.size], float) if box is None else box
        size = self.box[1] - self.box[0]
        columns, rows = (max(1, round(n * side / size.max() / BLOCK)) * BLOCK // TOKEN for n in size.tolist())
        self.shape = rows, columns
        """In tokens."""
        self.zoom = np.array([columns, rows]) * TOKEN / size
        self.span = max(image.size)
        self._image = image
        self._tiles: dict[Tile, Features] = {}
        self._lock = threading.Lock()

    def close_up(self, middle: Array, reach: float, scale: float) -> "Level":
        """Return the square that reaches so far from a point, at another scale."""
        box = np.clip([middle - reach, middle + reach], 0, self._image.size)
        return Level(self._image, scale * np.ptp(box, axis=0).max(), box)

    def pixel_of(self, point: Array) -> Array:
        pixel: Array = (point - self.box[0]) * self.zoom
        return pixel

    def points_of(self, cells: Array) -> Array:
        """Return the points at the first corners of cells that are given as row, column."""
        points: Array = cells[..., ::-1] * CELL / self.zoom + self.box[0]
        return points

    def picture_sides(self, window: Window) -> list[bool]:
        """Return whether the window's top, bottom, left and right are the picture's own."""
        first, last = self.box[0, ::-1] == 0, self.box[1, ::-1] == self._image.size[::-1]
        return [
            bool(side)
            for axis, span in enumerate(window)
            for side in (first[axis] and span.start == 0, last[axis] and span.stop == self.shape[axis])
        ]

    @property
    def scale(self) -> float:
        return float(np.sqrt(self.zoom.prod()))

    @cached_property
    def colours(self) -> Array:
        """One for each cell of a mask."""
        return opponent_colours(self._image, tuple(n * TOKEN // CELL for n in self.shape), self.box)

    def window_at(self, point: Array, side: int) -> Window:
        """Return the square of tokens around a point, moved and cut to lie on the picture."""
        middle = (self.pixel_of(point) / TOKEN)[::-1]
        top, left = (max(0, min(round(at - side / 2), n - side)) for at, n in zip(middle, self.shape, strict=True))
        return slice(top, min(top + side, self.shape[0])), slice(left, min(left + side, self.shape[1]))

    def tile_at(self, point: Array) -> Tile:
        """Return the tile in which a point lies farthest from the sides."""
        row, column = (self.pixel_of(point) / TOKEN)[::-1]
        return self._index(row, 0), self._index(column, 1)

    def _index(self, token: float, axis: int) -> int:
        return max(0, min(int(token - OVERLAP / 2) // STRIDE, (self.shape[axis] - OVERLAP - 1) // STRIDE))

    def extent_of(self, tile: Tile) -> Window:
        down, across = (
            slice(max(0, min(n * STRIDE, size - _SHORTEST_TILE)), min((n + 1) * STRIDE + OVERLAP, size))
            for n, size in zip(tile, self.shape, strict=True)
        )
        return down, across

    def tiles_for(self, point: Array, side: int) -> list[Tile]:
        """Return the tiles that make up the window around a point. Its own comes last."""
        home, window = self.tile_at(point), self.window_at(point, side)
        spans = [
            range(
                self._index(span.start, axis) if span.start < own.start else n,
                1 + (self._index(span.stop - 1, axis) if span.stop > own.stop else n),
            )
            for axis, (span, own, n) in enumerate(zip(window, self.extent_of(home), home, strict=True))
        ]
        return sorted(product(spans[0], spans[1]), key=lambda tile: tile == home)

    def all_tiles(self) -> list[Tile]:
        return list(product(range(self._index(self.shape[0], 0) + 1), range(self._index(self.shape[1], 1) + 1)))

    def prepare(self, tiles: Iterable[Tile], progress: Progress = SILENT) -> None:
        """Encode those of the tiles that are new, on all free cores."""
        with self._lock:
            wanted = sorted(set(tiles) - self._tiles.keys())
            self._tiles |= zip(wanted, in_parallel(lambda tile, _: self._encoded(tile), wanted, progress), strict=True)

    def features(self, point: Array, side: int) -> Features:
        """Return the features in the window around a point, whose tiles were prepared."""
        window = self.window_at(point, side)
        whole = [np.empty((*(s.stop - s.start for s in window), width), np.float32) for width in (256, 256, 512)]
        for tile in self.tiles_for(point, side):
            extent = self.extent_of(tile)
            shared = [(max(a.start, b.start), min(a.stop, b.stop)) for a, b in zip(window, extent, strict=True)]
            here, there = (
                tuple(slice(a - s.start, b - s.start) for (a, b), s in zip(shared, frame, strict=True))
                for frame in (window, extent)
            )
            part = self._tiles[tile][there[0], there[1]]
            whole[0][here], whole[1][here], whole[2][here] = part.tokens, part.eighths, part.quarters
        return Features(*whole)

    def _encoded(self, tile: Tile) -> Features:
        down, across = self.extent_of(tile)
        corners = np.array([[across.start, down.start], [across.stop, down.stop]]) * TOKEN
        box = np.minimum(corners / self.zoom + self.box[0], self.box[1])
        size = tuple((corners[1] - corners[0]).tolist())
        pixels = self._image.resize(size, Image.Resampling.BICUBIC, tuple(box.ravel()), reducing_gap=2)
        features = encode(np.asarray(pixels, np.float32) / 255)
        if math.prod(self.shape) < _MANY_TOKENS:
            return features
        return Features(*(each.astype(np.float16) for each in (features.tokens, features.eighths, features.quarters)))


def levels_of(image: Image.Image) -> list[Level]:
    """Return the levels from coarse to fine, each with twice the tiles along its longer side."""
    sides = [(STRIDE * 2**n + OVERLAP) * TOKEN for n in range(_LEVELS)]
    return [Level(image, side) for side in sides if side <= max(sides[0], _MOST_ENLARGED * max(image.size))]
