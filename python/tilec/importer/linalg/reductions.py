"""Reductions and scans, and the normalisations made of them. Narrow floats are summed in f32."""

import operator
from collections.abc import Callable, Sequence
from typing import Literal

from tilec.importer.linalg.builder import Tensor, typed_list
from tilec.importer.linalg.dtypes import BOOL, INT32, INT64, DType, Number, limits, widened
from tilec.importer.linalg.loops import (
    cast,
    element_of,
    elementwise,
    empty,
    full,
    generic,
    loop_names,
    position,
)
from tilec.importer.linalg.scalars import Scalar, maximum, minimum, where
from tilec.importer.linalg.sizes import Size, count
from tilec.importer.linalg.views import reshape, with_item

Kind = Literal["sum", "product", "max", "min"]
Combine = Callable[[Scalar, Scalar], Scalar]


def combination(kind: Kind, dtype: DType) -> tuple[Combine, Number]:
    """The step, and the value that it leaves as it is. On booleans these are `any` and `all`."""
    least, greatest = limits(dtype)
    if kind == "sum" or (kind == "max" and dtype == BOOL):
        return operator.add, 0
    if kind == "product" or dtype == BOOL:
        return operator.mul, 1
    return (maximum, least) if kind == "max" else (minimum, greatest)


def accumulator(kind: Kind, dtype: DType) -> DType:
    return widened(dtype) if kind in ("sum", "product") else dtype


def reduced_shape(x: Tensor, axes: Sequence[int], keep: bool) -> list[Size]:
    return [1 if i in axes else n for i, n in enumerate(x.shape) if keep or i not in axes]


def reduce(x: Tensor, kind: Kind, axes: Sequence[int], keep: bool = False) -> Tensor:
    """`keep` leaves the axes in place, with a size of 1."""
    if not axes:
        return x
    f, wide = x.function, cast(x, accumulator(kind, x.dtype))
    combine, identity = combination(kind, wide.dtype)
    initial = full(f, reduced_shape(x, axes, keep=False), identity, wide.dtype)
    element, running = element_of(f, wide.dtype), element_of(f, wide.dtype)
    with f.block() as block:
        block.declare(element, running)
        f.finish_block("linalg.yield", [combine(element, running)])
    kept = loop_names([axis for axis in range(x.rank) if axis not in axes])
    total = generic(x.rank, [(wide, loop_names(range(x.rank)))], (initial, kept), block)
    return cast(reshape(total, reduced_shape(x, axes, keep)), x.dtype)


def mean(x: Tensor, axes: Sequence[int], keep: bool = False) -> Tensor:
    total = reduce(cast(x, widened(x.dtype)), "sum", axes, keep)
    return cast(elementwise(operator.truediv, total, count(x.shape[i] for i in axes)), x.dtype)


def variance(x: Tensor, axes: Sequence[int], correction: Number = 0) -> tuple[Tensor, Tensor]:
    """The variance and the mean, with the axes kept, and in f32 at least."""
    x = cast(x, widened(x.dtype))
    centre, n = mean(x, axes, keep=True), count(x.shape[axis] for axis in axes)
    centred = elementwise(operator.sub, x, centre)
    total = reduce(elementwise(lambda a: a * a, centred), "sum", axes, keep=True)
    return elementwise(lambda a: a / maximum(a.like(n) - correction, 0), total), centre


def first_true(mask: Tensor, axis: int, keep: bool = False) -> Tensor:
    """The position of the first true element along the axis, or else the last position."""
    last = mask.shape[axis] - 1
    places = elementwise(
        lambda hit: where(hit, position(mask.function, [axis])[0].to(INT32), last), mask
    )
    return cast(reduce(places, "min", [axis], keep), INT64)


def extreme(x: Tensor, kind: Kind, axis: int, keep: bool = False) -> tuple[Tensor, Tensor]:
    """The `max` or `min`, and where it first is. A NaN wins both."""
    peak = reduce(x, kind, [axis], keep=True)
    hits = elementwise(lambda a, best: a.eq(best) | a.is_nan(), x, peak)
    return reshape(peak, reduced_shape(x, [axis], keep)), first_true(hits, axis, keep)


def scan_with(x: Tensor, combine: Combine, axis: int) -> Tensor:
    """Each element combined with all before it, by `combine(running, element)`."""
    f = x.function
    outputs = [empty(f, shape, x.dtype) for shape in (x.shape, with_item(x.shape, axis))]
    running, element = element_of(f, x.dtype), element_of(f, x.dtype)
    with f.block() as block:
        block.declare(running, element)
        f.finish_block("tm_tensor.yield", [combine(running, element)])
    head = f"tm_tensor.scan dimension({axis}) inclusive(true) ins({typed_list([x])})"
    op = f"{head} outs({typed_list(outputs)}) {block} -> {x.type}, {outputs[1].type}"
    return Tensor(f, f.emit_all(op, 2)[0], x.shape, x.dtype)


def scan(x: Tensor, kind: Kind, axis: int) -> Tensor:
    wide = cast(x, accumulator(kind, x.dtype))
    return cast(scan_with(wide, combination(kind, wide.dtype)[0], axis), x.dtype)


def _exponentials(x: Tensor, axes: Sequence[int]) -> tuple[Tensor, Tensor, Tensor]:
    gaps = elementwise(operator.sub, x, reduce(x, "max", axes, keep=True))
    weights = elementwise(lambda a: a.apply("math.exp"), gaps)
    return gaps, weights, reduce(cast(weights, widened(x.dtype)), "sum", axes, keep=True)


def softmax(x: Tensor, axes: Sequence[int]) -> Tensor:
    _, weights, total = _exponentials(cast(x, widened(x.dtype)), axes)
    return cast(elementwise(operator.truediv, weights, total), x.dtype)


def log_softmax(x: Tensor, axes: Sequence[int]) -> Tensor:
    gaps, _, total = _exponentials(cast(x, widened(x.dtype)), axes)
    logarithm = elementwise(lambda a: a.apply("math.log"), total)
    return cast(elementwise(operator.sub, gaps, logarithm), x.dtype)


def layer_norm(
    x: Tensor, axes: Sequence[int], epsilon: float, gain: Tensor | None, bias: Tensor | None
) -> tuple[Tensor, Tensor, Tensor]:
    """The result, the mean, and the reciprocal of the deviation. Gain and bias are broadcast."""
    wide = cast(x, widened(x.dtype))
    spread, centre = variance(wide, axes)
    scale = elementwise(lambda a: a.apply("math.rsqrt"), elementwise(operator.add, spread, epsilon))
    y = elementwise(operator.mul, elementwise(operator.sub, wide, centre), scale)
    for combine, operand in ((operator.mul, gain), (operator.add, bias)):
        y = y if operand is None else elementwise(combine, y, cast(operand, y.dtype))
    return cast(y, x.dtype), centre, scale
