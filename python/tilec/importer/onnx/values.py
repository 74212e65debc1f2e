"""What a lowering may know of its operands while the model is imported."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from onnx import helper

from tilec.importer.linalg.builder import Function, Tensor
from tilec.importer.linalg.dtypes import INT64, DType, UnsupportedError
from tilec.importer.linalg.loops import generate
from tilec.importer.linalg.scalars import Scalar, where
from tilec.importer.linalg.sizes import Formula, Size
from tilec.importer.linalg.views import broadcast, reshape

# A tensor, a sequence of them, or an optional value that is absent.
Value = Tensor | list[Tensor] | None


@dataclass(frozen=True, eq=False, kw_only=True)
class Known(Tensor):
    """A tensor with its elements.

    Where they are not all numbers, the array holds objects: a number, a formula that is never
    negative, or None for an element of which nothing is known.
    """

    value: np.ndarray


def with_value(x: Tensor, value: np.ndarray) -> Known:
    return Known(x.function, x.name, x.shape, x.dtype, value=value)


def constant(f: Function, value: np.ndarray) -> Known:
    return with_value(f.constant(value), value)


def size_tensor(f: Function, items: Sequence[Size], shape: Sequence[int]) -> Known:
    if all(isinstance(n, int) for n in items):
        return constant(f, np.array(items, INT64).reshape(shape))
    names = ", ".join(f.scalar(n).name for n in items)
    x = f.tensor(f"tensor.from_elements {names} :", shape, INT64)
    return with_value(x, np.array(items, object).reshape(shape))


def numbers_of(x: Value) -> np.ndarray | None:
    return x.value if isinstance(x, Known) and x.value.dtype != object else None


def numbers(x: Tensor | Sequence[Any], what: str) -> list[Any]:
    """The elements of an operand that must be a constant. In older opsets it is an attribute."""
    if not isinstance(x, Tensor):
        return list(x)
    if (value := numbers_of(x)) is None:
        raise UnsupportedError(f"its {what} must be constant")
    return value.ravel().tolist()


def length_of(x: Tensor) -> int:
    return int(np.prod([fixed(n, "the length of a list of sizes") for n in x.shape]))


def element(x: Tensor, position: int = 0) -> Scalar:
    if (value := numbers_of(x)) is not None:
        return x.function.scalar(value.item(position), x.dtype)
    return reshape(x, [length_of(x)]).at(position) if position else x.at(*[0] * x.rank)


def as_size(x: Scalar) -> Size:
    """The compiler folds it, or refuses a size that depends on data."""
    return Formula.of(x.to(INT64).name)


def known_items(x: Tensor) -> list[Any]:
    return x.value.ravel().tolist() if isinstance(x, Known) else [None] * length_of(x)


def sizes(x: Tensor) -> list[Size]:
    """The elements of a list of integers. A formula among them may be negative."""
    items = enumerate(known_items(x))
    return [as_size(element(x, i)) if item is None else item for i, item in items]


def fixed(size: Size, what: str) -> int:
    if not isinstance(size, int):
        raise UnsupportedError(f"{what} must be fixed")
    return size


def axis_of(rank: int, axis: int) -> int:
    if not -rank <= axis < rank:
        raise UnsupportedError(f"it names axis {axis} of {rank}")
    return axis % rank


def axes_of(rank: int, axes: Tensor | Sequence[int] | None) -> list[int]:
    """All of them, if none is given."""
    if axes is None:
        return list(range(rank))
    return [axis_of(rank, axis) for axis in numbers(axes, "axes")]


def dtype_of(code: int) -> DType:
    return np.dtype(helper.tensor_dtype_to_np_dtype(code))


def on_axis(x: Tensor, axis: int, rank: int) -> Tensor:
    """One value, or one for each position of that axis, ready to be broadcast."""
    return reshape(x, [*x.shape, *[1] * (rank - axis - 1)]) if x.rank == 1 else x


def common_size(f: Function, a: Size, b: Size) -> Size:
    """An open size may turn out to be 1, and be broadcast."""
    if a == b or b == 1:
        return a
    if a == 1:
        return b
    if isinstance(a, int) and isinstance(b, int):
        raise UnsupportedError(f"sizes {a} and {b} cannot be broadcast")
    x, y = f.scalar(a), f.scalar(b)
    f.require(x.eq(y) | x.eq(1) | y.eq(1), "sizes cannot be broadcast")
    return a if isinstance(a, int) else b if isinstance(b, int) else as_size(where(x.eq(1), y, x))


def common_shape(f: Function, *shapes: Sequence[Size]) -> list[Size]:
    result: list[Size] = [1] * max(map(len, shapes))
    for shape in shapes:
        for axis, n in enumerate(shape, len(result) - len(shape)):
            result[axis] = common_size(f, result[axis], n)
    return result


def conform(x: Tensor, shape: Sequence[Size]) -> Tensor:
    """Gives each open size that of `shape`, so that only sizes of 1 are left to broadcast."""
    pairs = list(zip(x.shape, shape[len(shape) - x.rank :], strict=True))
    if all(own in (1, wanted) for own, wanted in pairs):
        return x

    def source(point: list[Scalar]) -> Scalar:
        places = zip(point, x.shape, strict=True)
        return x.at(*(where(i.like(n).eq(1), 0, i) for i, n in places))

    return generate(x.function, [1 if own == 1 else wanted for own, wanted in pairs], source)


def aligned(*operands: Tensor) -> list[Tensor]:
    shape = common_shape(operands[0].function, *(x.shape for x in operands))
    return [conform(x, shape) for x in operands]


def expanded(x: Tensor, shape: Sequence[Size]) -> Tensor:
    shape = common_shape(x.function, x.shape, shape)
    return broadcast(conform(x, shape), shape)
