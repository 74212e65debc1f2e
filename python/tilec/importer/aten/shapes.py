"""Operators that make tensors, or only move their elements."""

import functools
import itertools
import operator
from collections.abc import Callable, Sequence
from typing import Any

import torch

from tilec.importer.aten.table import Call, lowers, to_numpy, with_axis
from tilec.importer.linalg import views
from tilec.importer.linalg.builder import Tensor
from tilec.importer.linalg.dtypes import INT64, UnsupportedError, is_float, widened
from tilec.importer.linalg.indexing import put
from tilec.importer.linalg.loops import Point, cast, full, generate
from tilec.importer.linalg.scalars import Scalar, where
from tilec.importer.linalg.sizes import Size, ceil_divide, count, larger, smaller
from tilec.importer.linalg.views import with_item


@lowers(
    "view _unsafe_view reshape _reshape_alias _reshape_copy view_copy flatten.using_ints "
    "unflatten.int squeeze squeeze.dim squeeze.dims unsqueeze prims.squeeze prims.split_dim "
    "prims.collapse_view prims.reshape alias detach clone contiguous lift_fresh_copy prims.view_of "
    "_to_copy to.dtype to.dtype_layout to.device prims.convert_element_type"
)
def same_elements(call: Call, x: Tensor, *_: Any) -> Tensor:
    """The shape and the type of the result say all."""
    return x


@lowers("empty.memory_format empty_strided empty_permuted empty_like zeros zeros_like")
def zeros(call: Call, *_: Any) -> Tensor:
    return full(call.f, call.shape, 0, call.dtype)


@lowers("full full_like fill.Scalar")
def filled(call: Call, _: Any, value: Any) -> Tensor:
    return full(call.f, call.shape, value, call.dtype)


@lowers("scalar_tensor prims.scalar_tensor")
def scalar(call: Call, value: Any) -> Tensor:
    return filled(call, (), value)


def evaluated(make: Callable[..., Any], call: Call, *numbers: Any) -> Tensor:
    """By PyTorch itself, which takes its steps in f64."""
    return call.f.constant(to_numpy(make(*numbers, dtype=getattr(torch, call.dtype.name))))


def spaced(make: Callable[..., Any], call: Call, start: Any, end: Any, *rest: Any) -> Tensor:
    """`rest` is the number of steps and, for `logspace`, the base."""
    if all(isinstance(x, int | float) for x in (start, end, *rest)):
        return evaluated(make, call, start, end, *rest)
    if not is_float(call.dtype):
        raise UnsupportedError("integers between bounds that vary need f64; give it a float dtype")
    f, dtype, (length, *base) = call.f, widened(call.dtype), rest
    low, high = (f.scalar(x.at() if isinstance(x, Tensor) else x, dtype) for x in (start, end))
    step = (high - low) / larger(length - 1, 1)

    def element(at: Point) -> Scalar:
        i, left = at[0].to(dtype), (at[0].like(length - 1) - at[0]).to(dtype)
        value = where(i <= left, low + step * i, high - step * left)
        return value.like(*base) ** value if base else value

    return generate(f, call.shape, element)


for name in ("linspace", "logspace"):
    overloads = f"{name} {name}.Tensor_Tensor {name}.Tensor_Scalar {name}.Scalar_Tensor"
    lowers(overloads)(functools.partial(spaced, getattr(torch, name)))


@lowers("arange.start_step")
def steps(call: Call, start: Any, end: Any, step: Any) -> Tensor:
    is_whole = not any(isinstance(x, float | Scalar) for x in (start, step))
    if not is_whole and all(isinstance(x, int | float) for x in (start, end, step)):
        return evaluated(torch.arange, call, start, end, step)
    dtype = widened(call.dtype) if is_float(call.dtype) and not is_whole else INT64
    return generate(call.f, call.shape, lambda at: (at[0].to(dtype) * step + start).to(call.dtype))


@lowers("prims.iota")
def counted_steps(call: Call, length: Size, start: Size, step: Size, *_: Any) -> Tensor:
    return steps(call, start, None, step)


@lowers("expand")
def expand(call: Call, x: Tensor, *_: Any) -> Tensor:
    return views.broadcast(x, call.shape)


@lowers("copy fill.Tensor")
def copy(call: Call, target: Tensor, x: Tensor) -> Tensor:
    trimmed = views.reshape(x, x.shape[max(x.rank - target.rank, 0) :])
    return views.broadcast(cast(trimmed, call.dtype), call.shape)


@lowers("prims.broadcast_in_dim")
def broadcast_in_dim(call: Call, x: Tensor, shape: Any, axes: Sequence[int]) -> Tensor:
    sizes = dict(zip(axes, x.shape, strict=True))
    return expand(call, views.reshape(x, [sizes.get(i, 1) for i in range(len(shape))]))


@lowers("repeat")
def repeat(call: Call, x: Tensor, times: Sequence[Size]) -> Tensor:
    shape = [1] * (len(times) - x.rank) + list(x.shape)
    spaced = views.reshape(x, [size for n in shape for size in (1, n)])
    return views.broadcast(spaced, [*itertools.chain(*zip(times, shape, strict=True))])


@lowers("permute prims.transpose")
def permute(call: Call, x: Tensor, order: Sequence[int]) -> Tensor:
    return views.permute(x, [axis % x.rank for axis in order])


@lowers("flip prims.rev")
def flip(call: Call, x: Tensor, dims: Sequence[int]) -> Tensor:
    return views.flip(x, [dim % x.rank for dim in dims]) if x.rank else x


def from_front(index: Size, size: Size) -> Size:
    """A negative index counts from the end."""
    if isinstance(index, int):
        return index + size if index < 0 else index
    return index - size * larger(smaller(index, 0), -1)


def slice_bounds(size: Size, start: Size | None, end: Size | None) -> tuple[Size, Size]:
    def inside(index: Size) -> Size:
        is_huge = isinstance(index, int) and index >= 2**62
        return size if is_huge else larger(smaller(from_front(index, size), size), 0)

    return inside(start) if start else 0, size if end is None else inside(end)


@lowers("slice.Tensor")
def take_slice(call: Call, x: Tensor, dim: int, start: Any, end: Any, step: Size) -> Tensor:
    x, axis = with_axis(x, dim)
    return views.narrow(x, axis, slice_bounds(x.shape[axis], start, end)[0], call.shape[axis], step)


@lowers("narrow")
def narrow(call: Call, x: Tensor, dim: int, start: Size, length: Size) -> Tensor:
    return views.narrow(x, dim % x.rank, checked_start(x, dim, start, length), length)


@lowers("select.int")
def select(call: Call, x: Tensor, dim: int, index: Size) -> Tensor:
    return narrow(call, x, dim, index, 1)


def checked_start(x: Tensor, dim: int, start: Size, length: Size) -> Size:
    f, size = x.function, x.shape[dim]
    if not isinstance(start, int):
        f.require(f.scalar(start) >= -size, "an index is out of range")
        f.require(f.scalar(start) <= size - length, "an index is out of range")
    return from_front(start, size)


@lowers("slice_scatter")
def put_slice(
    call: Call, x: Tensor, block: Tensor, dim: int, start: Any, end: Any, step: Size
) -> Tensor:
    x, axis = with_axis(x, dim)
    first, last = slice_bounds(x.shape[axis], start, end)
    shape = with_item(x.shape, axis, larger(ceil_divide(last - first, step), 0))
    block = cast(block if block.rank == x.rank else views.broadcast(block, shape), x.dtype)
    return views.insert(x, block, views.along(x, axis, first, 0), views.along(x, axis, step, 1))


@lowers("select_scatter")
def put_row(call: Call, x: Tensor, row: Tensor, dim: int, index: Size) -> Tensor:
    axis = dim % x.rank
    block = views.unsqueeze(views.broadcast(cast(row, x.dtype), with_item(x.shape, axis)), axis)
    return views.insert(x, block, views.along(x, axis, checked_start(x, axis, index, 1), 0))


@lowers("split_with_sizes")
def split(call: Call, x: Tensor, sizes: Sequence[Size], dim: int) -> list[Tensor]:
    starts = itertools.accumulate(sizes, initial=0)
    return [views.narrow(x, dim % x.rank, *part) for part in zip(starts, sizes, strict=False)]


@lowers("cat prims.cat")
def concatenate(call: Call, parts: Sequence[Tensor], dim: int) -> Tensor:
    """An empty vector may stand among tensors of any rank."""
    kept = [cast(part, call.dtype) for part in parts if 0 not in part.shape]
    return views.concat(kept, dim % len(call.shape)) if kept else zeros(call)


def margins(x: Tensor, amounts: Sequence[Size]) -> tuple[list[Size], list[Size]]:
    """PyTorch lists them in pairs, from the last axis back."""
    lead: list[Size] = [0] * (x.rank - len(amounts) // 2)
    return [*lead, *reversed(amounts[::2])], [*lead, *reversed(amounts[1::2])]


@lowers("constant_pad_nd")
def pad(call: Call, x: Tensor, amounts: Sequence[Size], value: Any) -> Tensor:
    return views.pad(x, *margins(x, amounts), value)


def pad_from_inside(mode: str, call: Call, x: Tensor, amounts: Sequence[Size]) -> Tensor:
    for axis, (before, after) in enumerate(zip(*margins(x, amounts), strict=True)):
        x = views.pad_from_inside(x, axis, before, after, mode)
    return x


for name, mode in (("reflection", "reflect"), ("replication", "edge")):
    lowers(f"{name}_pad1d {name}_pad2d {name}_pad3d")(functools.partial(pad_from_inside, mode))


@lowers("unfold")
def unfold(call: Call, x: Tensor, dim: int, size: Size, step: Size) -> Tensor:
    x, axis = with_axis(x, dim)

    def element(at: Point) -> Scalar:
        return x.at(*with_item(at[:-1], axis, at[axis] * step + at[-1]))

    return generate(
        call.f, [*with_item(x.shape, axis, (x.shape[axis] - size) // step + 1), size], element
    )


@lowers("diagonal")
def diagonal(call: Call, x: Tensor, offset: int, first: int, second: int) -> Tensor:
    starts = {first % x.rank: max(-offset, 0), second % x.rank: max(offset, 0)}

    def element(at: Point) -> Scalar:
        rest = iter(at)
        return x.at(*(at[-1] + starts[i] if i in starts else next(rest) for i in range(x.rank)))

    return generate(call.f, call.shape, element)


@lowers("diagonal_scatter")
def put_diagonal(
    call: Call, x: Tensor, line: Tensor, offset: int, first: int, second: int
) -> Tensor:
    row, column = first % x.rank, second % x.rank

    def element(at: Point) -> Scalar:
        rest = [i for axis, i in enumerate(at) if axis not in (row, column)]
        # The step along the diagonal, by the axis that is sure to stay inside it.
        step = at[row if offset >= 0 else column]
        return where((at[column] - at[row]).eq(offset), line.at(*rest, step).to(x.dtype), x.at(*at))

    return generate(call.f, x.shape, element)


def memory_order(example: Any) -> list[int]:
    """The axes of a tensor that fills its stretch of memory, from the slowest."""
    order = sorted(range(example.ndim), key=lambda axis: -example.stride(axis))
    if not example.permute(order).is_contiguous():
        raise UnsupportedError("it is not supported on a view with gaps; call contiguous() first")
    return order


def addresses(call: Call, shape: Sequence[Size], strides: Sequence[Size], offset: Any) -> Tensor:
    """Of a strided view's elements, within those of its operand."""
    example = call.traced[0]
    own = example.storage_offset()
    if not isinstance(own, int):
        raise UnsupportedError("it is not supported on a view whose start is open")
    first = 0 if offset is None else offset - own
    last = first + sum((n - 1) * stride for n, stride in zip(shape, strides, strict=True))
    if isinstance(last, int) and 0 not in shape and not 0 <= first <= last < example.numel():
        raise UnsupportedError("it reaches outside its operand; apply it to the whole tensor")

    def address(at: Point) -> Scalar:
        return sum(map(operator.mul, at, strides), call.f.scalar(first))

    return generate(call.f, shape, address)


@lowers("as_strided")
def strided(call: Call, x: Tensor, shape: Any, strides: Sequence[Size], offset: Any) -> Tensor:
    memory = views.reshape(views.permute(x, memory_order(call.traced[0])), [count(x.shape)])
    places = addresses(call, shape, strides, offset)
    return generate(call.f, shape, lambda at: memory.at(places.at(*at)))


@lowers("as_strided_scatter")
def put_strided(
    call: Call, x: Tensor, block: Tensor, shape: Any, strides: Sequence[Size], offset: Any
) -> Tensor:
    order = memory_order(call.traced[0])
    stored, places = views.permute(x, order), addresses(call, shape, strides, offset)
    memory = put(
        views.reshape(stored, [count(x.shape)]), [places], cast(block, x.dtype), wraps=False
    )
    return views.permute(views.reshape(memory, stored.shape), [*map(order.index, range(x.rank))])
