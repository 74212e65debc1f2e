"""Operators that read or write where an index says. A negative index counts from the end."""

import operator
from typing import Literal

from tilec.importer.linalg.builder import Tensor
from tilec.importer.linalg.control import with_shape
from tilec.importer.linalg.dtypes import INT64, UnsupportedError
from tilec.importer.linalg.indexing import put, put_along, take, take_along
from tilec.importer.linalg.loops import elementwise, generate, iota, position
from tilec.importer.linalg.reductions import Combine
from tilec.importer.linalg.scalars import Scalar, maximum, minimum, where
from tilec.importer.linalg.sizes import Size
from tilec.importer.linalg.sorting import top
from tilec.importer.linalg.views import move_axis, reshape, select, unsqueeze, with_item
from tilec.importer.onnx.table import lowers
from tilec.importer.onnx.values import (
    as_size,
    axis_of,
    element,
    fixed,
    known_items,
    numbers_of,
    sizes,
)

Reduction = Literal["none", "add", "mul", "max", "min"]
COMBINATIONS: dict[str, Combine | None] = {
    "none": None,
    "add": operator.add,
    "mul": operator.mul,
    "max": maximum,
    "min": minimum,
}


def check_range(indices: Tensor, n: Size) -> None:
    known = numbers_of(indices)
    if known is not None and known.size and isinstance(n, int):
        for index in (known.min(), known.max()):
            if not -n <= index < n:
                raise UnsupportedError(f"it has the index {index}, for an axis of {n}")


def coordinates(indices: Tensor) -> list[Tensor]:
    """The last axis lists the subscripts of a point."""
    last = indices.rank - 1
    return [select(indices, last, i) for i in range(fixed(indices.shape[-1], "an index's length"))]


@lowers("Gather")
def gather(x: Tensor, indices: Tensor, *, axis: int = 0) -> Tensor:
    axis = axis_of(x.rank, axis)
    check_range(indices, x.shape[axis])
    if all(n == 1 for n in indices.shape) and (index := known_items(indices)[0]) is not None:
        start = index + x.shape[axis] if isinstance(index, int) and index < 0 else index
        return reshape(select(x, axis, start), with_item(x.shape, axis, *indices.shape))
    return take(x, [indices], axis)


@lowers("GatherElements")
def gather_elements(x: Tensor, indices: Tensor, *, axis: int = 0) -> Tensor:
    check_range(indices, x.shape[axis])
    return take_along(x, indices, axis_of(x.rank, axis))


@lowers("GatherND")
def gather_points(x: Tensor, indices: Tensor, *, batch_dims: int = 0) -> Tensor:
    batch = [iota(x.function, indices.shape[:-1], axis) for axis in range(batch_dims)]
    return take(x, batch + coordinates(indices))


@lowers("ScatterElements")
def scatter_elements(
    x: Tensor, indices: Tensor, updates: Tensor, *, axis: int = 0, reduction: Reduction = "none"
) -> Tensor:
    check_range(indices, x.shape[axis])
    updates = with_shape(updates, indices.shape, "the indices and the updates")
    return put_along(x, indices, updates, axis_of(x.rank, axis), COMBINATIONS[reduction])


@lowers("ScatterND")
def scatter_points(
    x: Tensor, indices: Tensor, updates: Tensor, *, reduction: Reduction = "none"
) -> Tensor:
    subscripts = coordinates(indices)
    shape = [*indices.shape[:-1], *x.shape[len(subscripts) :]]
    updates = with_shape(updates, shape, "the indexed elements and the updates")
    return put(x, subscripts, updates, COMBINATIONS[reduction])


@lowers("TensorScatter")
def update_cache(
    cache: Tensor,
    update: Tensor,
    starts: Tensor | None = None,
    *,
    axis: int = -2,
    mode: Literal["linear", "circular"] = "linear",
) -> Tensor:
    f, axis = cache.function, axis_of(cache.rank, axis)
    shape = [update.shape[0], update.shape[axis]]

    def place(point: list[Scalar]) -> Scalar:
        row = point[1] if starts is None else point[1] + starts.at(point[0])
        return row % cache.shape[axis] if mode == "circular" else row

    rows = [iota(f, shape, 0), generate(f, shape, place)]
    return move_axis(put(move_axis(cache, axis, 1), rows, move_axis(update, axis, 1)), 1, axis)


@lowers("OneHot")
def one_hot(indices: Tensor, depth: Tensor, values: Tensor, *, axis: int = -1) -> Tensor:
    f, axis, known = indices.function, axis_of(indices.rank + 1, axis), numbers_of(depth)
    n = as_size(element(depth)) if known is None else int(known.item())
    off, on, spaced = element(values, 0), element(values, 1), unsqueeze(indices, axis)

    def mark(index: Scalar) -> Scalar:
        i = index.to(INT64)
        return where(where(i < 0, i + n, i).eq(position(f, [axis])[0]), on, off)

    return elementwise(mark, spaced, shape=with_item(spaced.shape, axis, n))


@lowers("ReverseSequence")
def reverse_sequence(
    x: Tensor, lengths: Tensor, *, batch_axis: Literal[0, 1] = 1, time_axis: Literal[0, 1] = 0
) -> Tensor:
    def mirrored(point: list[Scalar]) -> Scalar:
        step, length = point[time_axis], lengths.at(point[batch_axis])
        return x.at(*with_item(point, time_axis, where(step < length, length - 1 - step, step)))

    return generate(x.function, x.shape, mirrored)


@lowers("TopK")
def top_k(
    x: Tensor, k: Tensor, *, axis: int = -1, largest: Literal[0, 1] = 1, sorted: Literal[0, 1] = 1
) -> tuple[Tensor, Tensor]:
    return top(x, sizes(k)[0], axis_of(x.rank, axis), bool(largest))
