"""Follows small constants and sizes through the operators with which a model computes shapes."""

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from onnx import NodeProto
from onnx.reference import ReferenceEvaluator

from tilec.importer.linalg.builder import Tensor
from tilec.importer.linalg.dtypes import BOOL, INT64
from tilec.importer.linalg.sizes import Formula, count
from tilec.importer.onnx.values import Known, Value, constant, numbers_of, with_value

# A list of pads for five axes has ten elements. A longer tensor is data, and the compiler sees more
# in the formula of a mask or a range than in its values.
MOST_ELEMENTS = 16

# These only move elements. Each gives the operands whose elements they are.
MOVED = {
    "Concat": slice(None),
    "Where": slice(1, 3),
    **dict.fromkeys(("Expand", "Flatten", "Gather", "Reshape", "Slice", "Split"), slice(1)),
    **dict.fromkeys(("Squeeze", "Tile", "Transpose", "Unsqueeze"), slice(1)),
}


def divide(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return (a - np.fmod(a, b)) // b if a.dtype.kind in "iu" else a / b


ON_NUMBERS: dict[str, Callable[..., Any]] = {
    "Abs": np.abs,
    "Add": np.add,
    "And": np.logical_and,
    "Cast": np.asarray,
    "Ceil": np.ceil,
    "Div": divide,
    "Equal": np.equal,
    "Floor": np.floor,
    "Greater": np.greater,
    "GreaterOrEqual": np.greater_equal,
    "Less": np.less,
    "LessOrEqual": np.less_equal,
    "Max": lambda *arrays: functools.reduce(np.maximum, arrays),
    "Min": lambda *arrays: functools.reduce(np.minimum, arrays),
    "Mul": np.multiply,
    "Neg": np.negative,
    "Not": np.logical_not,
    "Or": np.logical_or,
    "Reciprocal": lambda a: 1 / a,
    "Sqrt": np.sqrt,
    "Sub": np.subtract,
    "Xor": np.logical_xor,
}
ON_SIZES = {"Add": operator.add, "Mul": operator.mul, "Div": operator.floordiv}
# ONNX's own evaluator computes these.
EVALUATED = {"Mod", "ReduceProd"}


def combine_sizes(op: str, a: Any, b: Any) -> Any:
    """One element of a result, or None. A formula that comes out must not be negative."""
    if a is None or b is None:
        return None
    is_negative = any(isinstance(n, int) and n < 0 for n in (a, b))
    is_open = isinstance(a, Formula) or isinstance(b, Formula)
    if op == "Equal":
        return a == b if a == b or is_negative or not is_open else None
    return None if is_negative or (op == "Div" and b == 0) else ON_SIZES[op](a, b)


def elements_of(x: Any) -> np.ndarray:
    return x.value.astype(object) if isinstance(x, Known) else np.full(x.shape, None)


def is_small(x: Value) -> bool:
    if not isinstance(x, Tensor):
        return False
    return isinstance(elements := count(x.shape), int) and elements <= MOST_ELEMENTS


def evaluate(node: NodeProto, opset: int, inputs: Sequence[Any]) -> list[np.ndarray]:
    own = NodeProto(op_type=node.op_type, output=node.output, attribute=node.attribute)
    own.input.extend(f"{name}.{i}" if name else "" for i, name in enumerate(node.input))
    feeds = {name: x for name, x in zip(own.input, inputs, strict=True) if name}
    return ReferenceEvaluator(own, opsets={"": opset}).run(None, feeds)


def move(node: NodeProto, opset: int, inputs: Sequence[Value]) -> list[np.ndarray]:
    """The evaluator moves each element's number in a list, since it cannot move a formula."""
    operands: list[Any] = [numbers_of(x) for x in inputs]
    items: list[Any] = []
    for i in range(len(inputs))[MOVED[node.op_type]]:
        if not is_small(inputs[i]):
            return []
        elements = elements_of(inputs[i])
        operands[i] = np.arange(elements.size).reshape(elements.shape) + len(items)
        items += elements.ravel().tolist()
    is_missing = (x is not None and own is None for x, own in zip(inputs, operands, strict=True))
    if all(item is None for item in items) or any(is_missing):
        return []
    return [
        np.array(items, object)[np.asarray(codes), ...] for codes in evaluate(node, opset, operands)
    ]


def compute(node: NodeProto, opset: int, inputs: Sequence[Any], result: Tensor) -> list[Any]:
    op, arrays = node.op_type, [numbers_of(x) for x in inputs if x is not None]
    if op in MOVED:
        return move(node, opset, inputs)
    if all(array is not None and array.dtype.kind in "biuf" for array in arrays):
        if op in EVALUATED:
            return evaluate(node, opset, [numbers_of(x) for x in inputs])
        return [ON_NUMBERS[op](*arrays)] if op in ON_NUMBERS else []
    if all(is_small(x) and x.dtype == INT64 for x in inputs) and op in (*ON_SIZES, "Equal"):
        combine = np.frompyfunc(functools.partial(combine_sizes, op), 2, 1)
        return [np.asarray(combine(*map(elements_of, inputs)), object)]
    return []


def folded(
    node: NodeProto, opset: int, inputs: Sequence[Value], results: Sequence[Any]
) -> Sequence[Value]:
    """The node's results, with what is known of their elements."""
    if not all(map(is_small, results)) or not any(isinstance(x, Known) for x in inputs):
        return results
    with np.errstate(all="ignore"):
        values = [np.asarray(value) for value in compute(node, opset, inputs, results[0])]
        if [value.shape for value in values] != [result.shape for result in results]:
            return results
        return [known(result, value) for result, value in zip(results, values, strict=True)]


def known(result: Tensor, value: np.ndarray) -> Tensor:
    if any(item is None or isinstance(item, Formula) for item in value.flat):
        return with_value(result, value) if result.dtype in (INT64, BOOL) else result
    exact = value.astype(result.dtype)
    # The machine saturates where numpy does not.
    if value.dtype.kind == "f" and not np.array_equal(np.isfinite(value), np.isfinite(exact)):
        return result
    return constant(result.function, exact)
