"""DINOv2-small (Oquab et al. 2023) as an ONNX graph, built from its published weights.

A few of its channels are far larger than the rest, and 8 bits would leave the rest no detail. So tokens are turned
by orthogonal matrices that spread those channels over all, and the weights are turned to match. In floats this
changes nothing; in 8 bits it leaves a quarter of the noise.
"""

import hashlib
import math
from functools import reduce

import numpy as np
from scipy.fft import dct

from morphosort.engine.core.arrays import Array, Arrays
from morphosort.engine.networks.graphs import RUNTIME, Graph
from morphosort.engine.networks.running import MEAN, SPREAD

WIDTH = 384
HEADS = 6

_RUN = 32
_ONES = np.ones(WIDTH)


def _rotation() -> Array:
    """Return a random orthogonal matrix that is its own inverse. It keeps constants, so it commutes with layer norm."""
    waves = dct(np.eye(WIDTH), norm="ortho", axis=0)
    signs = 1 - 2.0 * np.unpackbits(np.frombuffer(hashlib.sha384(b"").digest(), np.uint8))
    signs[0] = 1
    turn: Array = waves.T * signs @ waves
    return turn


_ROTATION = _rotation()


def _mixed(values: Array, run: int) -> Array:
    """Each run of channels along the last axis, turned by a Hadamard matrix, which is its own inverse too."""
    hadamard = reduce(np.kron, [np.array([[1.0, 1], [1, -1]])] * (run.bit_length() - 1))
    mixed: Array = values.reshape(-1, run) @ hadamard / run**0.5
    return mixed.reshape(values.shape)


class _Builder(Graph):
    def normalised(self, x: str, gain: Array = _ONES, shift: Array = 0 * _ONES) -> str:
        return self.node("LayerNormalization", x, gain, shift, epsilon=1e-6)

    def layer(self, x: str, name: str) -> str:
        attention = f"{name}.attention"
        query, key, (matrix, bias) = (
            self._reading(f"{attention}.attention.{part}", f"{name}.norm1") for part in ("query", "key", "value")
        )
        value = _mixed(matrix.T, WIDTH // HEADS).T, _mixed(bias, WIDTH // HEADS)
        seen = self.normalised(x)
        parts = (self.linear(seen, *part) for part in (query, key, value))
        attended = self.node("MultiHeadAttention", *parts, num_heads=HEADS, domain=RUNTIME)
        matrix, bias = self._writing(f"{attention}.output.dense", f"{name}.layer_scale1")
        x = self.node("Add", x, self.linear(attended, _mixed(matrix, WIDTH // HEADS), bias))

        wide = self.linear(self.normalised(x), *self._reading(f"{name}.mlp.fc1", f"{name}.norm2"))
        wide = self.node("Gelu", wide, domain=RUNTIME)
        matrix, bias = self._writing(f"{name}.mlp.fc2", f"{name}.layer_scale2")
        if self.eight_bit:  # No turn passes through Gelu, so this one is made while it runs.
            runs = self.node("MatMul", self.node("Reshape", wide, np.array([-1, _RUN])), _mixed(np.eye(_RUN), _RUN))
            wide, matrix = self.node("Reshape", runs, np.array([1, -1, 4 * WIDTH])), _mixed(matrix, _RUN)
        return self.node("Add", x, self.linear(wide, matrix, bias))

    def _reading(self, linear: str, norm: str) -> tuple[Array, Array]:
        """For turned tokens, with the norm's gain and shift taken in."""
        (matrix, bias), (gain, shift) = self.pair(linear), self.pair(norm)
        return matrix * gain @ _ROTATION, bias + matrix @ shift

    def _writing(self, linear: str, scale: str) -> tuple[Array, Array]:
        (matrix, bias), gain = self.pair(linear), self.weights[f"{scale}.lambda1"]
        return _ROTATION * gain @ matrix, _ROTATION * gain @ bias


def _projection(weights: Arrays) -> Array:
    """Return pixels of a patch × 3 colours × 384."""
    return weights["embeddings.patch_embeddings.projection.weight"].transpose(2, 3, 1, 0).reshape(-1, 3, WIDTH)


def build(weights: Arrays, layers: tuple[int, ...], eight_bit: bool = True, channels: int = 0) -> bytes:
    """Takes flattened `patches`, the first all zero, and the `offsets` that tell each token its place.

    Gives the normalised tokens after each of `layers`, which count from 1. With 1 or 3 `channels` the graph is lean:
    it takes grey or RGB levels from 0 to 255 as they are. That rounds otherwise, so earlier models cannot use it.
    """
    graph, projection = _Builder(weights, eight_bit), _projection(weights)
    if channels:
        projection = projection / (255 * SPREAD[:, None].astype(float))
        projection = (projection if channels == 3 else projection.sum(axis=1)).reshape(-1, WIDTH) @ _ROTATION
    first = graph.node("Add", graph.node("MatMul", "patches", projection.reshape(-1, WIDTH)), "offsets")
    states = [first if channels else graph.node("MatMul", first, _ROTATION)]
    for index in range(max(layers)):
        states.append(graph.layer(states[-1], f"encoder.layer.{index}"))
    gain, shift = graph.pair("layernorm")
    outputs = [
        graph.linear(graph.normalised(states[layer]), gain[:, None] * _ROTATION, shift)
        if channels
        else graph.normalised(graph.node("MatMul", states[layer], _ROTATION), gain, shift)
        for layer in layers
    ]
    return graph.serialised({"patches": 3, "offsets": 3}, outputs)


def offsets(weights: Arrays, *, lean: bool) -> tuple[Array, Array]:
    """Return the class token with its position added, and what is added to each patch of the taught grid."""
    positions = weights["embeddings.position_embeddings"][0]
    first = weights["embeddings.cls_token"][0] + positions[0]
    grid = positions[1:] + weights["embeddings.patch_embeddings.projection.bias"]
    if lean:
        black = -(MEAN / SPREAD) @ _projection(weights).sum(axis=0, dtype=float)
        first, grid = first @ _ROTATION, (grid + black) @ _ROTATION
    return first, grid.reshape(math.isqrt(len(grid)), -1, WIDTH)
