"""Running the network on one picture, on one thread, so that `in_parallel` can spread pictures over the cores."""

import threading
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.networks.running import bicubic, importing_runtime, session_of, standardised
from morphosort.engine.networks.weights import DINOV2

PATCH = 14
LAYERS = (6, 9, 12)

_loading = threading.Lock()


@dataclass(frozen=True)
class Tokens:
    whole: Array
    """The class token: layers × 384."""
    patches: Array
    """Layers × rows × columns × 384. The patch at (row, column) covers 14 pixels from (14 row, 14 column)."""


def tokens_of(picture: Array, layers: tuple[int, ...] = LAYERS, *, eight_bit: bool = True) -> Tokens:
    """Run the network on a grey or RGB picture, whose sides are multiples of 14. Layers count from 1.

    The picture is floats from 0 to 1, or else bytes, which take the lean graph.
    """
    is_lean = picture.dtype == np.uint8
    pixels = np.atleast_3d(picture) if is_lean else standardised(picture)
    with _loading:
        network = _loaded(layers, eight_bit, pixels.shape[2] if is_lean else 0)
    rows, columns = (side // PATCH for side in picture.shape[:2])
    patches = np.zeros((1, 1 + rows * columns, PATCH * PATCH * pixels.shape[2]), np.float32)
    patches[0, 1:] = pixels.reshape(rows, PATCH, columns, -1).swapaxes(1, 2).reshape(rows * columns, -1)
    inputs = {"patches": patches, "offsets": _offsets(network, rows, columns)}
    tokens = np.concatenate(network.session.run(None, inputs))
    return Tokens(tokens[:, 0], tokens[:, 1:].reshape(len(layers), rows, columns, -1))


def grid_for(shape: tuple[int, ...], patches: int) -> tuple[int, int]:
    """The rows and columns of about that many patches, in the picture's own proportions."""
    rows = int(np.clip(round((patches * shape[0] / shape[1]) ** 0.5), 1, patches))
    return rows, int(np.clip(round(rows * shape[1] / shape[0]), 1, 2 * patches // rows))


@dataclass(frozen=True, eq=False)
class _Network:
    session: Any
    first: Array
    """The class token, with its position added."""
    positions: Array
    """What is added to each patch of a 37 × 37 grid."""


@lru_cache(maxsize=4)
def _loaded(layers: tuple[int, ...], eight_bit: bool, channels: int) -> _Network:
    content = DINOV2.read()
    with importing_runtime():
        from safetensors.numpy import load

        from morphosort.engine.networks.dinov2.graph import build, offsets

    weights = load(content)
    return _Network(session_of(build(weights, layers, eight_bit, channels)), *offsets(weights, lean=bool(channels)))


@lru_cache(maxsize=32)
def _offsets(network: _Network, rows: int, columns: int) -> Array:
    side = len(network.positions)
    grid = bicubic(side, columns) @ np.tensordot(bicubic(side, rows), network.positions, 1)
    return np.concatenate([network.first, grid.reshape(rows * columns, -1)])[None].astype(np.float32)
