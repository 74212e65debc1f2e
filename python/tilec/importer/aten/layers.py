"""Products, convolutions and pooling."""

import functools
import operator
from collections.abc import Sequence
from typing import Any

from tilec.importer.aten.table import Call, lowers
from tilec.importer.linalg import products, windows
from tilec.importer.linalg.builder import Tensor
from tilec.importer.linalg.dtypes import FLOAT16, widened
from tilec.importer.linalg.indexing import take_along
from tilec.importer.linalg.loops import Point, cast, elementwise, empty, generate
from tilec.importer.linalg.reductions import extreme, reduce
from tilec.importer.linalg.scalars import Scalar, minimum, where
from tilec.importer.linalg.sizes import Size, ceil_divide, count
from tilec.importer.linalg.views import reshape
from tilec.importer.linalg.windows import Slide

Sizes = Sequence[Size]

# Each tap that is rounded apart is a product of its own, and takes room for code.
MOST_TAPS_APART = 128


@lowers("mm bmm mm.dtype bmm.dtype _int_mm")
def multiply(call: Call, a: Tensor, b: Tensor, *_result_type: Any) -> Tensor:
    return products.matmul(a, b, widened(call.dtype))


def slides_of(
    steps: Sizes, kernel: Sizes, stride: Sizes, padding: Sizes, dilation: Sizes = (1,)
) -> list[Slide]:
    """One number may stand for all axes, and a pool's stride is its kernel unless it is given."""
    settings = [kernel, steps, stride or kernel, dilation, padding]
    columns = [list(sizes) * len(steps) if len(sizes) == 1 else sizes for sizes in settings]
    return [Slide(*row) for row in zip(*columns, strict=True)]


@lowers("convolution _convolution")
def convolve(
    call: Call,
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    stride: Sizes,
    padding: Sizes,
    dilation: Sizes,
    is_transposed: bool,
    output_padding: Sizes,
    groups: int,
    *_for_cudnn: Any,
) -> Tensor:
    slides = slides_of(call.shape[2:], weight.shape[2:], stride, padding, dilation)
    if not is_transposed:
        return windows.convolve(x, weight, bias, slides, groups)
    # As in PyTorch's own kernel.
    by_taps = x.dtype == FLOAT16 and count(weight.shape[2:]) in range(MOST_TAPS_APART + 1)
    return windows.convolve_transposed(x, weight, bias, slides, groups, by_taps)


def max_pool(
    axes: int, call: Call, x: Tensor, kernel: Sizes, stride: Sizes, padding: Sizes, *rest: Any
) -> tuple[Tensor, Tensor]:
    """The shape of the result says all of `ceil_mode`."""
    dilation, _ceil_mode = rest
    slides = slides_of(call.shape[-axes:], kernel, stride, padding, dilation)
    maxima = windows.pool(x, "max", slides)
    return maxima, windows.locate_maxima(x, maxima, slides)


def average_pool(
    axes: int, call: Call, x: Tensor, kernel: Sizes, stride: Sizes, padding: Sizes, *rest: Any
) -> Tensor:
    _ceil_mode, counts_padding, divisor = rest
    slides = slides_of(call.shape[-axes:], kernel, stride, padding)
    if divisor:
        return elementwise(operator.truediv, windows.pool(x, "sum", slides), divisor)
    counted = [(s.before, s.before) for s in slides] if counts_padding else None
    return windows.average_pool(x, slides, counted)


for axes in (2, 3):
    lowers(f"max_pool{axes}d_with_indices")(functools.partial(max_pool, axes))
    lowers(f"avg_pool{axes}d")(functools.partial(average_pool, axes))


def even_slides(x: Tensor, steps: Sizes) -> list[Slide] | None:
    """Those of an adaptive pool, if its windows are all alike."""
    pairs = list(zip(x.shape[x.rank - len(steps) :], steps, strict=True))
    if not all(m != 0 and n % m == 0 for n, m in pairs):
        return None
    return [Slide(n // m, m, n // m) for n, m in pairs]


class UnevenWindows:
    """The windows of an adaptive pool, each as long as the longest, on an axis of their own."""

    def __init__(self, x: Tensor, steps: Sizes) -> None:
        self.x, self.steps, self.sizes = x, steps, x.shape[x.rank - len(steps) :]
        pairs = zip(self.sizes, steps, strict=True)
        self.longest = [ceil_divide(n, m) + 1 for n, m in pairs]

    def bounds(self, at: Point) -> list[tuple[Scalar, Scalar]]:
        axes = zip(at[self.x.rank - len(self.steps) :], self.sizes, self.steps, strict=False)
        return [(i * n // m, ((i + 1) * n + m - 1) // m) for i, n, m in axes]

    def each(self, body: Any) -> Tensor:
        """`body(element, is_inside, flat position)`. Past its end, a window repeats itself."""
        x, lead = self.x, self.x.rank - len(self.steps)

        def element(at: Point) -> Scalar:
            axes = list(zip(self.bounds(at), at[x.rank :], strict=True))
            places = [minimum(start + k, end - 1) for (start, end), k in axes]
            inside = functools.reduce(operator.and_, (start + k < end for (start, end), k in axes))
            flat = sum(place * count(self.sizes[i + 1 :]) for i, place in enumerate(places))
            return body(x.at(*at[:lead], *places), inside, flat)

        outer = [*x.shape[:lead], *self.steps]
        windows = generate(x.function, [*outer, *self.longest], element)
        return reshape(windows, [*outer, count(self.longest)])


@lowers("_adaptive_avg_pool2d _adaptive_avg_pool3d")
def adaptive_average_pool(call: Call, x: Tensor, steps: Sizes) -> Tensor:
    if 0 in call.shape:
        return empty(call.f, call.shape, call.dtype)
    if slides := even_slides(x, steps):
        return windows.average_pool(x, slides)
    uneven = UnevenWindows(cast(x, widened(x.dtype)), steps)
    total = reduce(uneven.each(lambda a, inside, _: where(inside, a, 0)), "sum", [x.rank])

    def average(at: Point) -> Scalar:
        sides = (end - start for start, end in uneven.bounds(at))
        return total.at(*at) / functools.reduce(operator.mul, sides)

    return generate(call.f, total.shape, average)


@lowers("adaptive_max_pool2d adaptive_max_pool3d")
def adaptive_max_pool(call: Call, x: Tensor, steps: Sizes) -> tuple[Tensor, Tensor]:
    if 0 in call.shape:
        return (empty(call.f, call.shape, call.dtype),) * 2
    if slides := even_slides(x, steps):
        maxima = windows.pool(x, "max", slides)
        return maxima, windows.locate_maxima(x, maxima, slides)
    uneven = UnevenWindows(x, steps)
    maxima, best = extreme(uneven.each(lambda a, *_: a), "max", x.rank, keep=True)
    return maxima, take_along(uneven.each(lambda a, _, flat: flat), best, x.rank, wraps=False)
