"""Where data gives a node its sizes or axes, the shape that the file declares must stand in."""

import itertools
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from onnx import GraphProto, NodeProto

from tilec.importer.linalg.builder import Tensor
from tilec.importer.linalg.dtypes import INT64, UnsupportedError
from tilec.importer.linalg.sizes import Shape, Size
from tilec.importer.onnx.operators.reductions import REDUCERS
from tilec.importer.onnx.values import Value, constant, length_of, numbers_of

Shapes = list[list[int]]
# From a node, its first operand's shape, the operand that is data and the results' shapes, to the
# numbers that the operand must hold.
Inference = Callable[[NodeProto, Shape, Tensor, Shapes], Sequence[int]]


def attribute(node: NodeProto, name: str, default: int) -> int:
    return next((entry.i for entry in node.attribute if entry.name == name), default)


def axes_between(long: Sequence[Size], short: Sequence[Size], count: int, kept: bool) -> list[int]:
    """Those that make one shape of the other, by going away or, if `kept`, by shrinking to 1."""

    def without(axes: Sequence[int]) -> list[Size]:
        return [1 if i in axes else n for i, n in enumerate(long) if kept or i not in axes]

    fitting = filter(
        lambda axes: without(axes) == list(short), itertools.combinations(range(len(long)), count)
    )
    by_effect = {tuple(i for i in axes if long[i] != 1): axes for axes in fitting}
    if len(by_effect) != 1:
        raise UnsupportedError("its axes must be constant, since its shapes do not show them")
    return list(*by_effect.values())


def whole_shape(node: NodeProto, x: Shape, operand: Tensor, results: Shapes) -> Sequence[int]:
    if length_of(operand) > len(results[0]) or (node.op_type == "Reshape" and 0 in results[0]):
        raise UnsupportedError("its sizes must be constant")
    return results[0][len(results[0]) - length_of(operand) :]


def resized(node: NodeProto, x: Shape, operand: Tensor, results: Shapes) -> Sequence[int]:
    listed = next((entry.ints for entry in node.attribute if entry.name == "axes"), range(len(x)))
    if any(e.name == "keep_aspect_ratio_policy" and e.s != b"stretch" for e in node.attribute):
        raise UnsupportedError("to keep an aspect ratio, its sizes must be constant")
    return [results[0][axis] for axis in listed]


def reduced(node: NodeProto, x: Shape, operand: Tensor, results: Shapes) -> Sequence[int]:
    kept = node.op_type != "Squeeze" and bool(attribute(node, "keepdims", 1))
    return axes_between(x, results[0], length_of(operand), kept)


WINDOWS = ("BlackmanWindow", "HammingWindow", "HannWindow")
# By operator, the operand that gives sizes or axes, and how the declaration shows what it holds.
INFERENCES: dict[str, tuple[int, Inference]] = {
    "ConstantOfShape": (0, whole_shape),
    "Expand": (1, whole_shape),
    "Reshape": (1, whole_shape),
    "Resize": (3, resized),
    "Split": (1, lambda node, _, __, ys: [y[attribute(node, "axis", 0)] for y in ys]),
    "TopK": (1, lambda node, _, __, ys: [ys[0][attribute(node, "axis", -1)]]),
    "Unsqueeze": (1, lambda _, x, axes, ys: axes_between(ys[0], x, length_of(axes), False)),
    **dict.fromkeys(WINDOWS, (0, lambda _, __, ___, ys: ys[0])),
    **dict.fromkeys(["Squeeze", *REDUCERS], (1, reduced)),
}
# These operands affect the values too, so they stay data, and the lowering is given the shape.
COMPUTED_WITH = {"Range": (0, 1, 2), "Resize": (2,), "Slice": (1, 2)}


@dataclass
class Declarations:
    # The names that depend on the elements of an input, and not only on its sizes.
    data: set[str] = field(default_factory=set)
    shapes: dict[str, list[int]] = field(default_factory=dict)

    @staticmethod
    def of(graph: GraphProto, inputs: Sequence[str]) -> "Declarations":
        data, shapes = set(inputs), {}
        for node in graph.node:
            if node.op_type not in ("Shape", "Size") and data.intersection(node.input):
                data.update(filter(None, node.output))
        for port in (*graph.value_info, *graph.output):
            tensor = port.type.tensor_type
            axes = [a.dim_value if a.HasField("dim_value") else -1 for a in tensor.shape.dim]
            if tensor.HasField("shape") and min(axes, default=0) >= 0:
                shapes[port.name] = axes
        return Declarations(data, shapes)

    def trusted(
        self, node: NodeProto, inputs: Sequence[Value], positions: Sequence[int]
    ) -> Shapes | None:
        """The results' shapes, if one of these operands is data and the file declares them."""
        open_ones = [
            name
            for i, (name, x) in enumerate(zip(node.input, inputs, strict=True))
            if i in positions and name in self.data and numbers_of(x) is None
            if isinstance(x, Tensor) and 0 not in x.shape
        ]
        names = node.output if node.op_type == "Split" else node.output[:1]
        if not open_ones or not self.shapes.keys() >= set(names):
            return None
        warnings.warn(
            f"'{open_ones[0]}' is data, but decides the shape of '{names[0]}': the program is "
            f"right only while that is {self.shapes[names[0]]}, as the file declares",
            stacklevel=2,
        )
        return [self.shapes[name] for name in names]

    def settled(self, node: NodeProto, inputs: Sequence[Any]) -> list[Value]:
        """The inputs, with a constant in place of the one that gives sizes or axes."""
        settled = list(inputs)
        if node.op_type in INFERENCES:
            position, infer = INFERENCES[node.op_type]
            if results := self.trusted(node, inputs, [position]):
                x, operand = inputs[0], inputs[position]
                numbers = np.array(infer(node, x.shape, operand, results), INT64)
                like = numbers.astype(operand.dtype).reshape([-1] * operand.rank)
                settled[position] = constant(x.function, like)
        return settled

    def result_shape(self, node: NodeProto, inputs: Sequence[Value]) -> list[int] | None:
        results = self.trusted(node, inputs, COMPUTED_WITH.get(node.op_type, ()))
        return results[0] if results else None
