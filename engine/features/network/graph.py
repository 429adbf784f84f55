"""DINOv2-small (Oquab et al. 2023) as an ONNX graph, built from its published weights."""

from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from morphosort.engine.core.arrays import Array, Arrays

WIDTH = 384
HEADS = 6

# Without VNNI, x86 adds two products in 16 bits. 2 × 255 × 64 fits, so every processor gets the same sums.
LARGEST_WEIGHT = 64

_RUNTIME = "com.microsoft"


class _Builder:
    def __init__(self, weights: Arrays, eight_bit: bool) -> None:
        self.weights, self.eight_bit = weights, eight_bit
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def node(self, operator: str, *inputs: str | Array, **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        output = f"value{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def _constant(self, array: Array) -> str:
        self.constants.append(numpy_helper.from_array(array, f"constant{len(self.constants)}"))
        return str(self.constants[-1].name)

    def pair(self, name: str) -> tuple[Array, Array]:
        return self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]

    def normalised(self, x: str, gain: Array, shift: Array) -> str:
        return self.node("LayerNormalization", x, gain, shift, epsilon=1e-6)

    def linear(self, x: str, matrix: Array, bias: Array) -> str:
        """`matrix` has a row for each output."""
        if not self.eight_bit:
            return self.node("Add", self.node("MatMul", x, matrix.T), bias)
        steps = np.maximum(np.abs(matrix).max(axis=1), 1e-12) / LARGEST_WEIGHT
        whole = np.rint(matrix.T / steps).astype(np.int8)
        return self.node("DynamicQuantizeMatMul", x, whole, steps, "", bias, domain=_RUNTIME)

    def layer(self, x: str, name: str) -> str:
        parts = [self.pair(f"{name}.attention.attention.{part}") for part in ("query", "key", "value")]
        seen = self.normalised(x, *self.pair(f"{name}.norm1"))
        mixed = self.node(
            "MultiHeadAttention", *(self.linear(seen, *p) for p in parts), num_heads=HEADS, domain=_RUNTIME
        )
        x = self._added(x, mixed, f"{name}.attention.output.dense", f"{name}.layer_scale1")
        wide = self.linear(self.normalised(x, *self.pair(f"{name}.norm2")), *self.pair(f"{name}.mlp.fc1"))
        return self._added(x, self.node("Gelu", wide, domain=_RUNTIME), f"{name}.mlp.fc2", f"{name}.layer_scale2")

    def _added(self, x: str, branch: str, linear: str, scale: str) -> str:
        (matrix, bias), gain = self.pair(linear), self.weights[f"{scale}.lambda1"]
        return self.node("Add", x, self.linear(branch, matrix * gain[:, None], bias * gain))


def build(weights: Arrays, layers: tuple[int, ...], eight_bit: bool = True) -> bytes:
    """Takes flattened `patches`, the first all zero, and the `offsets` that tell each token its place.

    Gives the normalised tokens after each of `layers`, which count from 1.
    """
    graph = _Builder(weights, eight_bit)
    projection = weights["embeddings.patch_embeddings.projection.weight"].transpose(2, 3, 1, 0).reshape(-1, WIDTH)
    states = [graph.node("Add", graph.node("MatMul", "patches", projection), "offsets")]
    for index in range(max(layers)):
        states.append(graph.layer(states[-1], f"encoder.layer.{index}"))
    outputs = [graph.normalised(states[layer], *graph.pair("layernorm")) for layer in layers]

    def tokens(name: str, width: int = WIDTH) -> Any:
        return helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, "tokens", width])

    inputs = [tokens("patches", len(projection)), tokens("offsets")]
    body = helper.make_graph(graph.nodes, "dinov2-small", inputs, [tokens(name) for name in outputs], graph.constants)
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME, 1)]
    return bytes(helper.make_model(body, opset_imports=opsets, ir_version=8).SerializeToString())
