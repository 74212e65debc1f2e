"""Ops that only move elements."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from tilec.importer.linalg.builder import Tensor, tensor_type
from tilec.importer.linalg.dtypes import INT64
from tilec.importer.linalg.loops import elementwise, empty, generate
from tilec.importer.linalg.scalars import Operand, Scalar, maximum, minimum, where
from tilec.importer.linalg.sizes import Size, larger

T = TypeVar("T")


def with_item(items: Sequence[T], axis: int, *new: T) -> list[T]:
    """The items, with that of one axis replaced by any number of others."""
    return [*items[:axis], *new, *items[axis + 1 :]]


def reshape(x: Tensor, shape: Sequence[Size]) -> Tensor:
    f = x.function
    if tuple(shape) == x.shape:
        return x
    if not shape:
        return f.tensor(f"tensor.collapse_shape {x.name} [] : {x.type} into", shape, x.dtype)
    listed = tensor_type([len(shape)], INT64)
    if all(isinstance(n, int) for n in shape):
        sizes = f.emit_once(f"arith.constant dense<{list(shape)}> : {listed}")
    else:
        names = ", ".join(f.scalar(n).name for n in shape)
        sizes = f.emit(f"tensor.from_elements {names} : {listed}")
    return f.tensor(f"tensor.reshape {x.name}({sizes}) : ({x.type}, {listed}) ->", shape, x.dtype)


def unsqueeze(x: Tensor, axis: int) -> Tensor:
    return reshape(x, [*x.shape[:axis], 1, *x.shape[axis:]])


def permute(x: Tensor, order: Sequence[int]) -> Tensor:
    """Axis i of the result is axis `order[i]` of x."""
    if list(order) == sorted(order):
        return x
    output = empty(x.function, [x.shape[axis] for axis in order], x.dtype)
    operands = f"ins({x.name} : {x.type}) outs({output.name} : {output.type})"
    name = x.function.emit(f"linalg.transpose {operands} permutation = {list(order)}")
    return replace(output, name=name)


def move_axis(x: Tensor, source: int, target: int) -> Tensor:
    order = with_item(range(x.rank), source)
    order.insert(target, source)
    return permute(x, order)


def broadcast(x: Tensor, shape: Sequence[Size]) -> Tensor:
    if tuple(shape) == x.shape:
        return x
    added = len(shape) - x.rank
    repeats = {*range(added), *(added + i for i, n in enumerate(x.shape) if n == 1)}
    return replace(elementwise(lambda a: a, x, shape=shape), repeats=frozenset(repeats))


def _window(
    x: Tensor, starts: Sequence[Scalar | Size], sizes: Sequence[Size], steps: Sequence[Size] | None
) -> str:
    return " ".join(map(x.function.mixed, (starts, sizes, steps or [1] * x.rank)))


def extract(
    x: Tensor,
    starts: Sequence[Scalar | Size],
    sizes: Sequence[Size],
    steps: Sequence[Size] | None = None,
) -> Tensor:
    """A block inside x. Its start may depend on data."""
    if 0 in sizes:
        return empty(x.function, sizes, x.dtype)
    op = f"tensor.extract_slice {x.name}{_window(x, starts, sizes, steps)} : {x.type} to"
    return x.function.tensor(op, sizes, x.dtype)


def insert(
    x: Tensor, block: Tensor, starts: Sequence[Scalar | Size], steps: Sequence[Size] | None = None
) -> Tensor:
    """x with a block written into it."""
    if 0 in block.shape:
        return x
    window = _window(x, starts, block.shape, steps)
    op = f"tensor.insert_slice {block.name} into {x.name}{window} : {block.type} into"
    return x.function.tensor(op, x.shape, x.dtype)


def along(x: Tensor, axis: int, value: T, elsewhere: int) -> list[T | int]:
    """A start or a step for each axis."""
    return [value if i == axis else elsewhere for i in range(x.rank)]


def narrow(x: Tensor, axis: int, start: Scalar | Size, length: Size, step: Size = 1) -> Tensor:
    if start == 0 and length == x.shape[axis] and step == 1:
        return x
    sizes = with_item(x.shape, axis, length)
    return extract(x, along(x, axis, start, 0), sizes, along(x, axis, step, 1))


def select(x: Tensor, axis: int, index: Scalar | Size) -> Tensor:
    """One position along an axis, which goes away."""
    return reshape(narrow(x, axis, index, 1), with_item(x.shape, axis))


def flip(x: Tensor, axes: Sequence[int]) -> Tensor:
    def mirrored(point: list[Scalar]) -> Scalar:
        ends = [n - 1 for n in x.shape]
        return x.at(*(i.like(ends[a]) - i if a in axes else i for a, i in enumerate(point)))

    return generate(x.function, x.shape, mirrored)


def concat(parts: Sequence[Tensor], axis: int) -> Tensor:
    first = parts[0]
    if len(parts) == 1:
        return first
    # Where any part has a number, MLIR wants the result to have it.
    columns = zip(*(part.shape for part in parts), strict=True)
    shape = [max(sizes, key=lambda n: isinstance(n, int)) for sizes in columns]
    shape[axis] = sum(part.shape[axis] for part in parts)
    names, types = (", ".join(getattr(part, key) for part in parts) for key in ("name", "type"))
    op = f"tensor.concat dim({axis}) {names} : ({types}) ->"
    return first.function.tensor(op, shape, first.dtype)


def pad(x: Tensor, before: Sequence[Size], after: Sequence[Size], value: Operand = 0) -> Tensor:
    """A negative amount crops."""
    f = x.function
    if all(n == 0 for n in (*before, *after)):
        return x
    low, high = ([larger(n, 0) for n in side] for side in (before, after))
    if any(n != 0 for n in (*low, *high)):
        fill, margins = f.scalar(value, x.dtype), f"low{f.mixed(low)} high{f.mixed(high)}"
        with f.block() as block:
            block.label = f"^bb0({', '.join(f'{f.new_name()}: index' for _ in x.shape)}):"
            f.finish_block("tensor.yield", [fill])
        grown = [a + n + b for a, n, b in zip(low, x.shape, high, strict=True)]
        x = f.tensor(f"tensor.pad {x.name} {margins} {block} : {x.type} to", grown, x.dtype)
    for axis, (a, b) in enumerate(zip(before, after, strict=True)):
        start, end = low[axis] - a, high[axis] - b
        x = narrow(x, axis, start, x.shape[axis] - start - end)
    return x


def pad_from_inside(x: Tensor, axis: int, before: Size, after: Size, mode: str) -> Tensor:
    """Pads one axis with its own elements. The mode is `edge`, `reflect` or `wrap`."""
    n = x.shape[axis]
    if before == 0 and after == 0:
        return x

    def source(i: Scalar) -> Scalar:
        if mode == "edge" or n == 1:
            return minimum(maximum(i, 0), n - 1)
        if mode == "wrap":
            return i % n
        phase = i % (2 * n - 2)
        return where(phase < n, phase, i.like(2 * n - 2) - phase)

    def margin(first: Size, length: Size) -> Tensor:
        return generate(
            x.function,
            with_item(x.shape, axis, length),
            lambda point: x.at(*with_item(point, axis, source(point[axis] + first))),
        )

    if not (isinstance(n, int) and isinstance(before, int) and isinstance(after, int)):
        return margin(-before, before + n + after)
    if not (0 <= before < n and 0 <= after < n):
        return margin(-before, before + n + after)
    # Narrow margins are views, and the inside needs no look-up.
    if mode == "edge":
        low = broadcast(narrow(x, axis, 0, 1), with_item(x.shape, axis, before))
        high = broadcast(narrow(x, axis, n - 1, 1), with_item(x.shape, axis, after))
    elif mode == "wrap":
        low, high = narrow(x, axis, n - before, before), narrow(x, axis, 0, after)
    else:
        low = flip(narrow(x, axis, 1, before), [axis])
        high = flip(narrow(x, axis, n - 1 - after, after), [axis])
    return concat([low, x, high], axis)
