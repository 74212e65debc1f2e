"""Reductions, scans and normalisations. Narrow floats are summed in f32."""

import functools
import math
import operator
from collections.abc import Callable, Sequence
from typing import Literal

from tilec.importer.linalg import reductions
from tilec.importer.linalg.builder import Tensor
from tilec.importer.linalg.dtypes import FLOAT32, is_float, widened
from tilec.importer.linalg.loops import cast, elementwise, position
from tilec.importer.linalg.reductions import Kind, reduce
from tilec.importer.linalg.scalars import Scalar, where
from tilec.importer.linalg.views import along, flip, move_axis, narrow, pad, reshape
from tilec.importer.linalg.windows import Slide, pool
from tilec.importer.onnx.operators.arithmetic import pointwise
from tilec.importer.onnx.operators.shapes import flatten
from tilec.importer.onnx.table import Site, lowers
from tilec.importer.onnx.values import axes_of, axis_of, numbers, on_axis

# From a tensor and its axes to the result, which keeps those axes.
Reducer = Callable[[Tensor, Sequence[int]], Tensor]


def apply(op: str, x: Tensor) -> Tensor:
    return elementwise(lambda a: a.to(x.dtype if is_float(x.dtype) else FLOAT32).apply(op), x)


def sum_of(term: Callable[[Scalar], Scalar], x: Tensor, axes: Sequence[int]) -> Tensor:
    return reduce(elementwise(term, cast(x, widened(x.dtype))), "sum", axes, keep=True)


def sum_of_squares(x: Tensor, axes: Sequence[int]) -> Tensor:
    return sum_of(lambda a: a * a, x, axes)


def norm(x: Tensor, axes: Sequence[int], p: int) -> Tensor:
    return sum_of(abs, x, axes) if p == 1 else apply("math.sqrt", sum_of_squares(x, axes))


def log_sum_exp(x: Tensor, axes: Sequence[int]) -> Tensor:
    x = cast(x, widened(x.dtype) if is_float(x.dtype) else FLOAT32)
    peak = reduce(x, "max", axes, keep=True)
    shift = elementwise(lambda a: where(abs(a) < math.inf, a, 0), peak)
    total = sum_of(lambda a: a.apply("math.exp"), elementwise(operator.sub, x, shift), axes)
    return elementwise(lambda a, b: a.apply("math.log") + b, total, shift)


REDUCERS: dict[str, Reducer] = {
    "ReduceL1": functools.partial(norm, p=1),
    "ReduceL2": functools.partial(norm, p=2),
    "ReduceLogSum": lambda x, axes: apply("math.log", sum_of(lambda a: a, x, axes)),
    "ReduceLogSumExp": log_sum_exp,
    "ReduceMax": lambda x, axes: reduce(x, "max", axes, keep=True),
    "ReduceMean": lambda x, axes: reductions.mean(x, axes, keep=True),
    "ReduceMin": lambda x, axes: reduce(x, "min", axes, keep=True),
    "ReduceProd": lambda x, axes: reduce(x, "product", axes, keep=True),
    "ReduceSum": lambda x, axes: reduce(x, "sum", axes, keep=True),
    "ReduceSumSquare": sum_of_squares,
}


def lower_reduction(
    reducer: Reducer,
    x: Tensor,
    listed: Tensor | None = None,
    *,
    axes: Sequence[int] = (),
    keepdims: Literal[0, 1] = 1,
    noop_with_empty_axes: Literal[0, 1] = 0,
) -> Tensor:
    """Before opset 18, the axes are an attribute."""
    chosen = axes_of(x.rank, axes if listed is None or listed.shape == (0,) else listed)
    if not chosen and not noop_with_empty_axes:
        chosen = list(range(x.rank))
    result = cast(reducer(x, sorted(set(chosen))), x.dtype)
    return reshape(result, reductions.reduced_shape(x, chosen, bool(keepdims)))


def locate(
    kind: Kind,
    x: Tensor,
    *,
    axis: int = 0,
    keepdims: Literal[0, 1] = 1,
    select_last_index: Literal[0, 1] = 0,
) -> Tensor:
    axis = axis_of(x.rank, axis)
    if not select_last_index:
        return reductions.extreme(x, kind, axis, bool(keepdims))[1]
    from_end = locate(kind, flip(x, [axis]), axis=axis, keepdims=keepdims)
    return elementwise(lambda i: i.like(x.shape[axis] - 1) - i, from_end)


def accumulate(
    kind: Kind, x: Tensor, axis: Tensor, *, exclusive: Literal[0, 1] = 0, reverse: Literal[0, 1] = 0
) -> Tensor:
    chosen = axis_of(x.rank, numbers(axis, "axis")[0])
    x = flip(x, [chosen]) if reverse else x
    if exclusive:
        # To subtract each element afterwards would cancel the small ones.
        shifted = pad(x, along(x, chosen, 1, 0), [0] * x.rank, int(kind == "product"))
        x = narrow(shifted, chosen, 0, x.shape[chosen])
    totals = reductions.scan(x, kind, chosen)
    return flip(totals, [chosen]) if reverse else totals


for _name, _reducer in REDUCERS.items():
    lowers(_name)(functools.partial(lower_reduction, _reducer))
lowers("ArgMax")(functools.partial(locate, "max"))
lowers("ArgMin")(functools.partial(locate, "min"))
lowers("CumSum")(functools.partial(accumulate, "sum"))
lowers("CumProd")(functools.partial(accumulate, "product"))


@lowers("Softmax")
def softmax(x: Tensor, *, axis: int = -1) -> Tensor:
    return reductions.softmax(x, [axis_of(x.rank, axis)])


@lowers("LogSoftmax")
def log_softmax(x: Tensor, *, axis: int = -1) -> Tensor:
    return reductions.log_softmax(x, [axis_of(x.rank, axis)])


@lowers("Hardmax")
def hardmax(x: Tensor, *, site: Site, axis: int | None = None) -> Tensor:
    """Before opset 13 it took its axis and all later ones as one, which the converter forgets."""
    if site.opset < 13:
        rows, chosen = flatten(x, axis=1 if axis is None else axis), 1
    else:
        rows, chosen = x, axis_of(x.rank, -1 if axis is None else axis)

    def mark(place: Scalar) -> Scalar:
        return place.eq(position(x.function, [chosen])[0]).to(x.dtype)

    return reshape(elementwise(mark, locate("max", rows, axis=chosen), shape=rows.shape), x.shape)


@lowers("LpNormalization")
def normalise(x: Tensor, *, axis: int = -1, p: Literal[1, 2] = 2) -> Tensor:
    def share(a: Scalar, length: Scalar) -> Scalar:
        return (a.to(length.dtype) / where(length.eq(0), 1, length)).to(x.dtype)

    return elementwise(share, x, norm(x, [axis_of(x.rank, axis)], p))


@lowers("LayerNormalization")
def layer_norm(
    x: Tensor,
    gain: Tensor,
    bias: Tensor | None = None,
    *,
    axis: int = -1,
    epsilon: float = 1e-5,
    stash_type: Literal[1] = 1,
) -> tuple[Tensor, ...]:
    axes = range(axis_of(x.rank, axis), x.rank)
    y, *statistics = reductions.layer_norm(x, axes, epsilon, gain, bias)
    return y, *(cast(statistic, FLOAT32) for statistic in statistics)


@lowers("RMSNormalization", "SimplifiedLayerNormalization")
def rms_norm(
    x: Tensor, gain: Tensor, *, axis: int = -1, epsilon: float = 1e-5, stash_type: Literal[1] = 1
) -> Tensor:
    wide, axes = cast(x, widened(x.dtype)), range(axis_of(x.rank, axis), x.rank)
    power = reductions.mean(elementwise(lambda a: a * a, wide), axes, keep=True)
    root = apply("math.sqrt", elementwise(operator.add, power, epsilon))
    return pointwise(
        operator.mul, cast(elementwise(operator.truediv, wide, root), gain.dtype), gain
    )


@lowers("InstanceNormalization")
def instance_norm(x: Tensor, gain: Tensor, bias: Tensor, *, epsilon: float = 1e-5) -> Tensor:
    gain, bias = on_axis(gain, 1, x.rank), on_axis(bias, 1, x.rank)
    return reductions.layer_norm(x, range(2, x.rank), epsilon, gain, bias)[0]


@lowers("BatchNormalization")
def batch_norm(
    x: Tensor,
    gain: Tensor,
    bias: Tensor,
    mean: Tensor,
    variance: Tensor,
    *,
    epsilon: float = 1e-5,
    momentum: float = 0.9,
    training_mode: Literal[0] = 0,
) -> Tensor:
    wide = widened(x.dtype)
    gain, bias, mean, variance = (
        on_axis(cast(y, wide), 1, x.rank) for y in (gain, bias, mean, variance)
    )
    scale = apply("math.rsqrt", elementwise(operator.add, variance, epsilon))
    y = cast(x, wide)
    for combine, operand in zip(
        (operator.sub, operator.mul, operator.mul, operator.add),
        (mean, scale, gain, bias),
        strict=True,
    ):
        y = pointwise(combine, y, operand)
    return cast(y, x.dtype)


@lowers("LRN")
def local_response_norm(
    x: Tensor, *, size: int, alpha: float = 1e-4, beta: float = 0.75, bias: float = 1
) -> Tensor:
    wide = cast(x, widened(x.dtype))
    squares = move_axis(elementwise(lambda a: a * a, wide), 1, x.rank - 1)
    sums = pool(squares, "sum", [Slide(size, x.shape[1], before=(size - 1) // 2)])
    damping = elementwise(lambda a: (a * (alpha / size) + bias) ** beta, sums)
    return cast(elementwise(operator.truediv, wide, move_axis(damping, x.rank - 1, 1)), x.dtype)
