"""Operators that read or write at positions that data gives."""

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from tilec.importer.aten.table import DEPENDS_ON_DATA, Call, Selection, lowers, with_axis
from tilec.importer.linalg.builder import Tensor
from tilec.importer.linalg.dtypes import BOOL, INT32, UnsupportedError, is_float
from tilec.importer.linalg.indexing import put, put_along, take, take_along
from tilec.importer.linalg.loops import broadcast_shape, cast, elementwise, full, iota
from tilec.importer.linalg.reductions import Kind, accumulator, combination, reduce, scan
from tilec.importer.linalg.scalars import Scalar, maximum, where
from tilec.importer.linalg.sizes import Size, count
from tilec.importer.linalg.views import broadcast, extract, narrow, permute, reshape, unsqueeze

Indices = Sequence[Tensor | None]
KINDS: dict[str, Kind] = {
    **dict.fromkeys(("sum", "add", "mean"), "sum"),
    **dict.fromkeys(("prod", "multiply"), "product"),
    "amax": "max",
    "amin": "min",
}


def indexed_axes(indices: Indices) -> tuple[list[int], list[Tensor]]:
    axes = [axis for axis, index in enumerate(indices) if index is not None]
    return axes, [index for index in indices if index is not None]


def to_front(x: Tensor, axes: Sequence[int]) -> list[int]:
    return [*axes, *(axis for axis in range(x.rank) if axis not in axes)]


def are_adjacent(axes: Sequence[int]) -> bool:
    """Only then does the indices' shape stand in their place, and not in front."""
    return axes[-1] - axes[0] == len(axes) - 1


def only_mask(tensors: Sequence[Tensor]) -> Tensor | None:
    if not any(index.dtype in (BOOL, np.uint8) for index in tensors):
        return None
    if len(tensors) > 1:
        raise UnsupportedError("a mask beside another index is not supported; use torch.where")
    return cast(tensors[0], BOOL)


@lowers("index.Tensor _unsafe_index.Tensor")
def read(call: Call, x: Tensor, indices: Indices) -> Tensor | Selection:
    axes, tensors = indexed_axes(indices)
    if mask := only_mask(tensors):
        return Selection(x, mask, axes[0])
    if are_adjacent(axes):
        return take(x, tensors, axes[0])
    return take(permute(x, to_front(x, axes)), tensors)


@lowers("index_put _unsafe_index_put")
def write(call: Call, x: Tensor, indices: Indices, values: Any, accumulate: bool) -> Tensor:
    axes, tensors = indexed_axes(indices)
    if mask := only_mask(tensors):
        spread = spread_under_mask(Selection(x, mask, axes[0]), values)
        mask = reshape(mask, [*mask.shape, *[1] * (x.rank - axes[0] - mask.rank)])
        return elementwise(
            lambda hit, new, old: where(hit, old + new if accumulate else new, old),
            *(mask, cast(spread, x.dtype), x),
        )
    if isinstance(values, Selection):
        raise UnsupportedError(DEPENDS_ON_DATA)
    order, picked = to_front(x, axes), len(broadcast_shape(*(index.shape for index in tensors)))
    values = with_rank(values, picked + x.rank - len(axes))
    if are_adjacent(axes):
        values = permute(values, to_front(values, range(axes[0], axes[0] + picked)))
    dtype = accumulator("sum", x.dtype) if accumulate else x.dtype
    combine = operator.add if accumulate else None
    y = put(cast(permute(x, order), dtype), tensors, cast(values, dtype), combine)
    return permute(y, [order.index(axis) for axis in range(x.rank)])


def with_rank(x: Tensor, rank: int) -> Tensor:
    """Adds or drops leading axes of size 1."""
    return reshape(x, ([1] * rank + list(x.shape))[x.rank :])


def spread_under_mask(target: Selection, values: Tensor | Selection) -> Tensor:
    """Each value at the place that the mask sends it to."""
    x, mask, axis = target.whole, target.mask, target.axis
    if isinstance(values, Selection):
        if (values.mask, values.axis, values.whole.rank) != (mask, axis, x.rank):
            raise UnsupportedError("it is given values that another mask picked; use torch.where")
        return values.whole
    values = with_rank(values, x.rank - mask.rank + 1)
    if values.shape[axis] == 1:
        return reshape(values, [*values.shape[:axis], *[1] * mask.rank, *values.shape[axis + 1 :]])
    passed = scan(cast(reshape(mask, [count(mask.shape)]), INT32), "sum", 0)
    turns = elementwise(lambda n: maximum(n - 1, 0), reshape(passed, mask.shape))
    return take(values, [turns], axis, wraps=False)


@lowers("masked_scatter")
def fill_in_order(call: Call, x: Tensor, mask: Tensor, source: Tensor) -> Tensor:
    x, mask = broadcast(x, call.shape), broadcast(mask, call.shape)
    return write(call, x, [mask], reshape(source, [count(source.shape)]), accumulate=False)


@lowers("embedding")
def look_up(call: Call, table: Tensor, rows: Tensor, *_for_gradients: Any) -> Tensor:
    return take(table, [rows], wraps=False)


@lowers("index_select")
def select_rows(call: Call, x: Tensor, dim: int, rows: Tensor) -> Tensor:
    x, axis = with_axis(x, dim)
    return take(x, [rows], axis, wraps=False)


@lowers("gather")
def gather(call: Call, x: Tensor, dim: int, index: Tensor, sparse_gradient: bool) -> Tensor:
    x, axis = with_axis(x, dim)
    if 0 in index.shape:
        return full(call.f, call.shape, 0, call.dtype)
    return take_along(x, with_axis(index, 0)[0], axis, wraps=False)


@lowers("scatter.src scatter.value scatter.reduce scatter.value_reduce scatter_reduce.two")
def scatter(
    call: Call,
    x: Tensor,
    dim: int,
    index: Tensor,
    source: Any,
    how: str | None = None,
    include_self: bool = True,
) -> Tensor:
    if 0 in index.shape:
        return x
    (x, axis), (index, _) = with_axis(x, dim), with_axis(index, 0)
    if not isinstance(source, Tensor):
        source = full(call.f, index.shape, source, x.dtype)
    source = extract(with_axis(source, 0)[0], [0] * index.rank, index.shape)
    if how is None:
        return put_along(x, index, source, axis, wraps=False)

    dtype = accumulator(KINDS[how], x.dtype)
    combine, identity = combination(KINDS[how], dtype)
    y = cast(x, dtype)
    if not include_self:
        y = put_along(y, index, full(call.f, index.shape, identity, dtype), axis, wraps=False)
    y = put_along(y, index, cast(source, dtype), axis, combine, wraps=False)
    if how != "mean":
        return y
    start, ones = full(call.f, x.shape, include_self, INT32), full(call.f, index.shape, 1, INT32)
    terms = put_along(start, index, ones, axis, operator.add, wraps=False)
    divide = operator.truediv if is_float(dtype) else operator.floordiv
    return elementwise(lambda total, n: divide(total, maximum(n, 1)), y, terms)


@lowers("scatter_add")
def scatter_add(call: Call, x: Tensor, dim: int, index: Tensor, source: Tensor) -> Tensor:
    return scatter(call, x, dim, index, source, "sum")


def bag_length(offsets: Any, rows: Size) -> Size | None:
    """The length of every bag, if the offsets are those that PyTorch makes for a matrix."""
    if offsets.target is not torch.ops.aten.arange.start_step:
        return None
    start, end, step = offsets.args
    return step if isinstance(step, int) and (start, end) == (0, rows) and end % step == 0 else None


@lowers("embedding_bag embedding_bag.padding_idx")
def look_up_bags(
    call: Call,
    table: Tensor,
    rows: Tensor,
    offsets: Tensor,
    scales_gradient: bool,
    mode: int,
    has_sparse_gradient: bool,
    weights: Tensor | None,
    has_last_offset: bool,
    padding: int | None = None,
) -> list[Tensor | None]:
    """The mode is 0 for a sum, 1 for a mean and 2 for a maximum. An empty bag gives zeros."""
    f, bags, kind = call.f, call.shape[0], KINDS["amax" if mode == 2 else "sum"]
    length = None if has_last_offset else bag_length(call.nodes[2], rows.shape[0])

    def gathered(x: Tensor, kind: Kind) -> Tensor:
        if length:
            return reduce(reshape(x, [bags, length, x.shape[1]]), kind, [1])
        begun = elementwise(lambda i, start: (i >= start).to(INT32), iota(f, column.shape), offsets)
        owners = elementwise(lambda n: n - 1, reduce(begun, "sum", [1]))
        combine, identity = combination(kind, x.dtype)
        totals = full(f, [offsets.shape[0], x.shape[1]], identity, x.dtype)
        return narrow(put(totals, [owners], x, combine, wraps=False), 0, 0, bags)

    column = unsqueeze(rows, 1)
    values = cast(take(table, [rows], wraps=False), accumulator(kind, table.dtype))
    if weights is not None:
        values = elementwise(operator.mul, values, unsqueeze(weights, 1))
    is_counted = full(f, column.shape, True, BOOL)
    if padding is not None:
        is_counted = elementwise(Scalar.ne, column, padding % table.shape[0])
        values = elementwise(where, is_counted, values, combination(kind, values.dtype)[1])
    y, sizes = gathered(values, kind), gathered(cast(is_counted, INT32), "sum")
    if mode == 1:
        y = elementwise(lambda total, n: total / maximum(n, 1), y, sizes)
    if mode == 2:
        y = elementwise(lambda peak, n: where(n > 0, peak, 0), y, sizes)
    # The other results serve the gradient.
    return [y, None, None, None]


@lowers("_embedding_bag _embedding_bag_forward_only")
def look_up_core_bags(call: Call, *arguments: Any) -> list[Tensor | None]:
    """Here -1 is no padding index, and not the last row."""
    *others, padding = arguments
    return look_up_bags(call, *others, *([] if padding < 0 else [padding]))
