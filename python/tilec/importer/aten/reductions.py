"""Reductions, scans and sorts."""

import functools
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from tilec.importer.aten.table import Call, lowers, with_axis
from tilec.importer.linalg import reductions, sorting
from tilec.importer.linalg.builder import Tensor
from tilec.importer.linalg.dtypes import BOOL, widened
from tilec.importer.linalg.loops import cast, elementwise, iota
from tilec.importer.linalg.reductions import Kind
from tilec.importer.linalg.scalars import Scalar, maximum, minimum, where
from tilec.importer.linalg.sizes import Size, count
from tilec.importer.linalg.views import reshape

Dims = int | Sequence[int] | None


def axes_of(x: Tensor, dims: Dims) -> list[int]:
    """None means all, and so does an empty list."""
    listed = [dims] if isinstance(dims, int) else dims or range(x.rank)
    return sorted(dim % x.rank for dim in listed) if x.rank else []


def reduce(kind: Kind, call: Call, x: Tensor, dims: Dims = None, keep: bool = False) -> Tensor:
    return reductions.reduce(cast(x, call.dtype), kind, axes_of(x, dims))


def reduce_listed(
    kind: Kind, call: Call, x: Tensor, dims: Dims = None, keep: bool = False
) -> Tensor:
    """Here an empty list means no axis."""
    return x if dims == [] else reduce(kind, call, x, dims)


def reduce_truths(kind: Kind, call: Call, x: Tensor, *args: Any) -> Tensor:
    return reduce_listed(kind, replace(call, dtype=BOOL), cast(x, BOOL), *args)


def extreme(
    kind: Kind, call: Call, x: Tensor, dim: int | None, keep: bool
) -> tuple[Tensor, Tensor]:
    x, axis = with_axis(reshape(x, [count(x.shape)]), 0) if dim is None else with_axis(x, dim)
    return reductions.extreme(x, kind, axis)


def place_of_extreme(kind: Kind, call: Call, x: Tensor, dim: int | None, keep: bool) -> Tensor:
    return extreme(kind, call, x, dim, keep)[1]


def accumulate(kind: Kind, call: Call, x: Tensor, dim: int) -> Tensor:
    x, axis = with_axis(x, dim)
    return reductions.scan(cast(x, call.dtype), kind, axis)


def running_extreme(kind: Kind, call: Call, x: Tensor, dim: int) -> tuple[Tensor, Tensor]:
    """Of equal elements, PyTorch names the last."""
    x, axis = with_axis(x, dim)
    best, places = reductions.scan(x, kind, axis), iota(call.f, x.shape, axis)
    records = elementwise(lambda a, b, i: where(a.eq(b) | a.is_nan(), i, 0), x, best, places)
    return best, reductions.scan(records, "max", axis)


KINDS: list[tuple[Any, dict[Kind, str]]] = [
    (reduce, {"sum": "sum sum.dim_IntList", "product": "prod prod.dim_int"}),
    (reduce, {"max": "max amax", "min": "min amin"}),
    (reduce_listed, {"sum": "prims.sum"}),
    (reduce_truths, {"max": "any any.dim any.dims", "min": "all all.dim all.dims"}),
    (extreme, {"max": "max.dim", "min": "min.dim"}),
    (place_of_extreme, {"max": "argmax", "min": "argmin"}),
    (accumulate, {"sum": "cumsum", "product": "cumprod"}),
    (running_extreme, {"max": "cummax", "min": "cummin"}),
]
for lowering, operators in KINDS:
    for kind, names in operators.items():
        lowers(names)(functools.partial(lowering, kind))


@lowers("mean mean.dim")
def mean(call: Call, x: Tensor, dims: Dims = None, keep: bool = False) -> Tensor:
    return reductions.mean(cast(x, widened(call.dtype)), axes_of(x, dims))


@lowers("var_mean.correction")
def moments(
    call: Call, x: Tensor, dims: Dims, correction: Any, keep: bool
) -> tuple[Tensor, Tensor]:
    return reductions.variance(x, axes_of(x, dims), 1 if correction is None else correction)


@lowers("var.correction")
def variance(call: Call, x: Tensor, dims: Dims, correction: Any, keep: bool) -> Tensor:
    return moments(call, x, dims, correction, keep)[0]


@lowers("_softmax")
def softmax(call: Call, x: Tensor, dim: int, half_to_float: bool) -> Tensor:
    x, axis = with_axis(cast(x, call.dtype), dim)
    return reductions.softmax(x, [axis])


@lowers("logcumsumexp")
def log_of_running_sum(call: Call, x: Tensor, dim: int) -> Tensor:
    def add(a: Scalar, b: Scalar) -> Scalar:
        high = maximum(a, b)
        total = high + (minimum(a, b) - high).apply("math.exp").apply("math.log1p")
        return where(abs(high).eq(math.inf), high, total)

    x, axis = with_axis(cast(x, widened(x.dtype)), dim)
    return reductions.scan_with(x, add, axis)


@lowers("sort")
def sort(call: Call, x: Tensor, dim: int, descending: bool) -> tuple[Tensor, Tensor]:
    return sorting.sort(*with_axis(x, dim), descending)


@lowers("sort.stable")
def stable_sort(call: Call, x: Tensor, stable: bool, dim: int, descending: bool) -> Any:
    return sort(call, x, dim, descending)


@lowers("topk")
def top(call: Call, x: Tensor, k: Size, dim: int, largest: bool, is_sorted: bool) -> Any:
    x, axis = with_axis(x, dim)
    return sorting.top(x, k if call.shape else 1, axis, largest)
