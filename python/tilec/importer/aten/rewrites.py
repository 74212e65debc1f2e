"""Operators in terms of others, where PyTorch has no such definition, or a wasteful one."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch._subclasses.fake_tensor import unset_fake_temporarily
from torch.fx.experimental.proxy_tensor import disable_proxy_modes_tracing

from tilec.importer.aten.table import IS_RANDOM, rewrites
from tilec.importer.linalg.dtypes import UnsupportedError

aten = torch.ops.aten


def widened(x: Tensor) -> Tensor:
    return x.float() if x.is_floating_point() and x.element_size() < 4 else x


@rewrites("roll")
def roll(x: Tensor, shifts: Sequence[int], dims: Sequence[int] = ()) -> Tensor:
    """Two slices, where PyTorch looks each element up."""
    if not x.numel():
        return x
    if not dims:
        return roll(x.flatten(), shifts, [0]).view(x.shape)
    for shift, dim in zip(shifts, dims, strict=True):
        cut = x.shape[dim] - shift % x.shape[dim]
        x = torch.cat([aten.slice(x, dim, cut), aten.slice(x, dim, 0, cut)], dim)
    return x


@rewrites("kthvalue")
def kth_value(x: Tensor, k: int, dim: int = -1, keepdim: bool = False) -> tuple[Tensor, ...]:
    least = torch.atleast_1d(x).topk(k, dim, largest=False)
    return tuple(part.narrow(dim, k - 1, 1) for part in least)


def middle(skips_nan: bool, x: Tensor, dim: int, keepdim: bool = False) -> tuple[Tensor, ...]:
    """The lower of two middle values. NaNs are sorted last."""
    x = torch.atleast_1d(x)
    numbers = (~x.isnan()).sum(dim, keepdim=True)
    place = ((numbers - 1) // 2).clamp(min=0)
    if not skips_nan:
        place = torch.where(numbers < x.shape[dim], numbers, place)
    return tuple(part.gather(dim, place) for part in x.sort(dim=dim, stable=True))


def middle_of_all(skips_nan: bool, x: Tensor) -> Tensor:
    return middle(skips_nan, x.flatten(), 0)[0] if x.numel() else x.new_full((), math.nan)


for name, skips_nan in (("median", False), ("nanmedian", True)):
    rewrites(f"{name}.dim")(functools.partial(middle, skips_nan))
    rewrites(name)(functools.partial(middle_of_all, skips_nan))


@rewrites("mode")
def most_common(x: Tensor, dim: int = -1, keepdim: bool = False) -> tuple[Tensor, ...]:
    """The least of the most common values, and the last place that has it."""
    values, places = torch.atleast_1d(x).movedim(dim, -1).sort(dim=-1, stable=True)
    so_far = (values[..., None] == values[..., None, :]).tril().sum(-1)
    best = so_far.argmax(-1, keepdim=True)
    return values.gather(-1, best), places.gather(-1, best)


@rewrites("searchsorted.Tensor searchsorted.Scalar")
def search_sorted(
    bounds: Tensor, x: Any, *, right: bool = False, side: str | None = None, **_: Any
) -> Tensor:
    """Counts the bounds that go before, which needs no order among them."""
    x = x if torch.is_tensor(x) else torch.scalar_tensor(x, dtype=torch.result_type(bounds, x))
    rows, x = bounds if bounds.ndim == 1 else bounds[..., None, :], x[..., None]
    is_before = (rows <= x) | x.isnan() if right or side == "right" else rows < x
    return (is_before | (x.isnan() & ~rows.isnan())).sum(-1)


@rewrites("bucketize.Tensor bucketize.Scalar")
def bucketize(x: Any, bounds: Tensor, **options: Any) -> Tensor:
    return search_sorted(bounds, x, **options)


@rewrites("histc")
def histogram(x: Tensor, bins: int = 100, low: float = 0, high: float = 0) -> Tensor:
    x = x.flatten() if x.is_floating_point() else x.flatten().float()
    first, last = (x.new_full((), bound) for bound in (low, high))
    if low == high:
        first, last = x.aminmax() if x.numel() else (first, last)
        first, last = first - (first == last).to(x), last + (first == last).to(x)
    places = ((x - first) * bins / (last - first)).long().clamp(max=bins - 1)
    is_counted = (x >= first) & (x <= last)
    return ((places == torch.arange(bins, device=x.device)[:, None]) & is_counted).sum(1)


@rewrites("repeat_interleave.Tensor")
def repeated_positions(times: Tensor, *, output_size: int | None = None) -> Tensor:
    if output_size is None:
        raise UnsupportedError("the size of its result depends on data; give it output_size")
    return search_sorted(
        times.cumsum(0), torch.arange(output_size, device=times.device), right=True
    )


@rewrites("nonzero_static")
def first_nonzeros(x: Tensor, *, size: int, fill_value: int = -1) -> Tensor:
    if not (x.ndim and x.numel()):
        return x.new_full((size, x.ndim), fill_value, dtype=torch.int64)
    turns = torch.arange(size, device=x.device)
    flat = search_sorted((x != 0).flatten().cumsum(0), turns, right=True)
    places = [flat // math.prod(x.shape[axis + 1 :]) % n for axis, n in enumerate(x.shape)]
    return torch.where(flat[:, None] < x.numel(), torch.stack(places, 1), fill_value)


@rewrites("take")
def take(x: Tensor, index: Tensor) -> Tensor:
    return x.flatten()[index.flatten()]


@rewrites("angle")
def angle(x: Tensor) -> Tensor:
    return torch.where(x.isnan(), x, (x < 0) * math.pi)


# Where an operator on one tensor has another name or other arguments than that on a list.
ON_ONE_TENSOR: dict[str, Callable[..., Tensor]] = {
    "addcdiv": lambda x, a, b, value=1: x + value * a / b,
    "addcmul": lambda x, a, b, value=1: x + value * a * b,
    "maximum": torch.clamp_min,
    "minimum": torch.clamp_max,
    "norm": lambda x, order=2, dtype=None: torch.linalg.vector_norm(x, order, dtype=dtype),
}


def is_vector(x: Any) -> bool:
    return torch.is_tensor(x) and x.ndim == 1


def for_each_tensor(name: str, *args: Any, **kwargs: Any) -> list[Tensor]:
    """The operators on lists, such as `_foreach_add`, of which optimisers are made."""
    single = ON_ONE_TENSOR.get(name) or getattr(aten, name)
    length = next(len(arg) for arg in args if isinstance(arg, list))
    # A vector holds a number for each tensor.
    columns = (x if isinstance(x, list) or is_vector(x) else [x] * length for x in args)
    return [single(*row, **kwargs) for row in zip(*columns, strict=True)]


@rewrites("rrelu")
def rrelu(x: Tensor, lower: float = 1 / 8, upper: float = 1 / 3, training: bool = False) -> Tensor:
    if training:
        raise UnsupportedError(IS_RANDOM)
    return torch.nn.functional.leaky_relu(x, (lower + upper) / 2)


@rewrites("put")
def put(x: Tensor, index: Tensor, source: Tensor, accumulate: bool = False) -> Tensor:
    return x.flatten().index_put([index.flatten()], source.flatten(), accumulate)


@rewrites("index_reduce")
def index_reduce(
    x: Tensor, dim: int, index: Tensor, source: Tensor, reduce: str, *, include_self: bool = True
) -> Tensor:
    x, source = torch.atleast_1d(x, source)
    spread = index.view([-1 if axis == dim % x.ndim else 1 for axis in range(x.ndim)])
    return x.scatter_reduce(
        dim, spread.expand_as(source), source, reduce, include_self=include_self
    )


@rewrites("addbmm")
def add_products(x: Tensor, a: Tensor, b: Tensor, *, beta: Any = 1, alpha: Any = 1) -> Tensor:
    if len(a) > 1 and x.is_floating_point() and x.element_size() < 4:
        # PyTorch rounds the sum after each product.
        for i in range(len(a)):
            x = torch.addmm(x, a[i], b[i], beta=1 if i else beta, alpha=alpha)
        return x
    return torch.addmm(x, a.transpose(0, 1).flatten(1), b.flatten(0, 1), beta=beta, alpha=alpha)


@rewrites("_trilinear")
def trilinear(a: Tensor, b: Tensor, c: Tensor, *settings: Any) -> Tensor:
    def expanded(x: Tensor, axes: Sequence[int]) -> Tensor:
        return functools.reduce(torch.unsqueeze, sorted(axes), widened(x))

    return functools.reduce(torch.mul, map(expanded, (a, b, c), settings)).sum(settings[3])


@rewrites("_cdist_forward")
def distances(a: Tensor, b: Tensor, p: float, compute_mode: int | None) -> Tensor:
    gaps = a[..., :, None, :] - b[..., None, :, :]
    return torch.linalg.vector_norm(gaps, p, -1) if a.shape[-1] else gaps.sum(-1)


@rewrites("_pdist_forward")
def distances_within(x: Tensor, p: float = 2) -> Tensor:
    rows, columns = torch.triu_indices(len(x), len(x), 1, device=x.device)
    return distances(x, x, p, None)[rows, columns]


@rewrites("_grouped_mm transformers.grouped_mm_fallback")
def grouped_product(x: Tensor, weights: Tensor, ends: Tensor | None = None, *rest: Any) -> Tensor:
    """The rows of a group meet one matrix. No cost may depend on data, so all meet all."""
    if (x.ndim, weights.ndim) != (2, 3) or ends is None or any(rest):
        return NotImplemented
    groups = search_sorted(ends, torch.arange(len(x), device=x.device), right=True)
    is_own = groups[:, None] == torch.arange(len(weights), device=x.device)
    return torch.where(is_own[..., None], x[:, None], 0).flatten(1) @ weights.flatten(0, 1)


@rewrites("conv_tbc")
def convolve_by_time(x: Tensor, weight: Tensor, bias: Tensor, padding: int = 0) -> Tensor:
    y = torch.conv1d(x.permute(1, 2, 0), weight.permute(2, 1, 0), bias, padding=padding)
    return y.permute(2, 0, 1)


def pivots(a: Tensor) -> Tensor:
    """Of Gaussian elimination, signed so that their product is the determinant."""
    found = [a.new_ones(a.shape[:-2])]
    while n := a.shape[-1]:
        best = a[..., :1].abs().argmax(-2, keepdim=True)
        row = a.take_along_dim(best, -2)
        rest = torch.where(torch.arange(n, device=a.device)[:, None] == best, a[..., :1, :], a)
        pivot, rest = row[..., :1], rest[..., 1:, :]
        a = rest[..., 1:] - torch.where(pivot == 0, 0, rest[..., :1] / pivot) * row[..., 1:]
        found.append(torch.where(best == 0, pivot, -pivot)[..., 0, 0])
    return torch.stack(found, -1)


@rewrites("_linalg_det")
def determinant(a: Tensor) -> tuple[Tensor | None, ...]:
    return pivots(a).prod(-1), None, None


@rewrites("_linalg_slogdet")
def log_determinant(a: Tensor) -> tuple[Tensor | None, ...]:
    factors = pivots(a)
    return factors.sign().prod(-1), factors.abs().log().sum(-1), None, None


def matrix_of(linear: Callable[..., Tensor], size: int, *settings: Any) -> Tensor:
    """Of a linear function of rows: it is PyTorch's answer for an identity."""
    size, settings = (
        int(size),
        tuple(int(x) if isinstance(x, torch.SymInt) else x for x in settings),
    )
    with unset_fake_temporarily(), disable_proxy_modes_tracing():
        rows = linear(torch.eye(size), *settings).tolist()
    return torch.tensor(rows)


def apply_along(x: Tensor, axis: int, matrix: Tensor) -> Tensor:
    x = widened(x)
    return (x.movedim(axis, -1) @ matrix.to(x)).movedim(-1, axis)


def smooth_resize(op: Any, x: Tensor, size: Sequence[int], align: bool, *scales: Any) -> Tensor:
    def resize_rows(rows: Tensor, length: int, scale: float | None) -> Tensor:
        return op(rows[None, :, None], [1, length], align, None, scale)[0, :, 0]

    if not x.is_floating_point():
        return NotImplemented
    for axis, length, scale in zip((2, 3), size, (*scales, None, None), strict=False):
        x = apply_along(x, axis, matrix_of(resize_rows, x.shape[axis], length, scale))
    return x


for name in ("_upsample_bilinear2d_aa", "_upsample_bicubic2d_aa"):
    rewrites(name)(functools.partial(smooth_resize, getattr(aten, name).default))
