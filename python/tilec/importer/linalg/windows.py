"""Convolution and pooling, over any number of trailing axes."""

import functools
import itertools
import operator
from collections.abc import Sequence
from dataclasses import dataclass, replace

from tilec.importer.linalg.builder import Tensor
from tilec.importer.linalg.dtypes import INT32, INT64, DType, Number, limits, widened
from tilec.importer.linalg.loops import Point, cast, elementwise, fold, full, generate
from tilec.importer.linalg.products import sum_of_products
from tilec.importer.linalg.reductions import Kind, accumulator, combination
from tilec.importer.linalg.scalars import Scalar, maximum, minimum, where
from tilec.importer.linalg.sizes import Size, count, larger
from tilec.importer.linalg.views import extract, flip, insert, pad, permute, reshape


@dataclass(frozen=True)
class Slide:
    """How a window moves along one axis. `steps` is the size of the result there."""

    size: Size
    steps: Size
    stride: Size = 1
    dilation: Size = 1
    # How far before the axis the first window starts.
    before: Size = 0

    @property
    def span(self) -> Size:
        return (self.size - 1) * self.dilation + 1

    def place(self, step: Scalar, offset: Scalar) -> Scalar:
        """Counted from the start of the padding."""
        return step * self.stride + offset * self.dilation


def _padded(x: Tensor, slides: Sequence[Slide], value: Number) -> Tensor:
    """With room for every window."""
    lead: list[Size] = [0] * (x.rank - len(slides))
    after = [
        larger((s.steps - 1) * s.stride + s.span - s.before - n, 0)
        for s, n in zip(slides, x.shape[len(lead) :], strict=True)
    ]
    return pad(x, lead + [s.before for s in slides], lead + after, value)


def _places(slides: Sequence[Slide], point: Point, offset: Point) -> Point:
    steps = point[len(point) - len(slides) :]
    return [s.place(i, k) for s, i, k in zip(slides, steps, offset, strict=True)]


def convolve(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    slides: Sequence[Slide],
    groups: int = 1,
    dtype: DType | None = None,
) -> Tensor:
    """x is [batch, channels, …], and the weight [filters, channels of a group, …].

    It sums in `dtype` if one is given, and gives that type.
    """
    padded, (filters, channels, *kernel) = _padded(x, slides, 0), weight.shape
    steps, each = [s.steps for s in slides], filters // groups

    def factors(point: Point, offset: Point) -> tuple[Scalar, Scalar]:
        (n, group, own, *_), (channel, *inside) = point, offset
        pixel = padded.at(n, group * channels + channel, *_places(slides, point, inside))
        return pixel, weight.at(group * each + own, *offset)

    shape, wide = [x.shape[0], groups, each, *steps], dtype or widened(x.dtype)
    y = sum_of_products(x.function, shape, [channels, *kernel], factors, wide)
    y = reshape(y, [x.shape[0], filters, *steps])
    if bias is not None:
        y = elementwise(operator.add, y, reshape(cast(bias, wide), [filters, *[1] * len(slides)]))
    return cast(y, dtype or x.dtype)


def _convolve_by_taps(
    x: Tensor, weight: Tensor, bias: Tensor | None, slides: Sequence[Slide], groups: int
) -> Tensor:
    """From the last tap to the first, each of which is a product of its own."""
    filters, channels, *kernel = weight.shape
    lengths = [size for size in kernel if isinstance(size, int)]
    assert lengths == kernel
    terms = []
    for tap in itertools.product(*(reversed(range(length)) for length in lengths)):
        one = extract(weight, [0, 0, *tap], [filters, channels, *[1] * len(tap)])
        pairs = zip(slides, tap, strict=True)
        shifted = [replace(s, size=1, before=s.before - k * s.dilation) for s, k in pairs]
        terms.append(convolve(x, one, None, shifted, groups))
    if bias is not None:
        terms.append(reshape(bias, [filters, *[1] * len(slides)]))
    return functools.reduce(functools.partial(elementwise, operator.add), terms)


def convolve_transposed(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    slides: Sequence[Slide],
    groups: int = 1,
    by_taps: bool = False,
) -> Tensor:
    """The weight is [channels, filters of a group, …], and `before` is cropped from the result.

    With `by_taps`, the sum is rounded to the type of x after each position of the kernel.
    """
    channels, each, *kernel = weight.shape
    grouped = reshape(weight, [groups, channels // groups, each, *kernel])
    swapped = permute(grouped, [0, 2, 1, *range(3, grouped.rank)])
    filters = flip(reshape(swapped, [groups * each, channels // groups, *kernel]), range(2, x.rank))
    if any(s.stride != 1 for s in slides):
        spread = [(n - 1) * s.stride + 1 for n, s in zip(x.shape[2:], slides, strict=True)]
        zeros = full(x.function, [*x.shape[:2], *spread], 0, x.dtype)
        x = insert(zeros, x, [0] * x.rank, [1, 1, *(s.stride for s in slides)])
    forward = [replace(s, stride=1, before=s.span - 1 - s.before) for s in slides]
    return (_convolve_by_taps if by_taps else convolve)(x, filters, bias, forward, groups)


def pool(x: Tensor, kind: Kind, slides: Sequence[Slide]) -> Tensor:
    """Reduces each window, without its padding. A sum of narrow floats is given in f32."""
    dtype, lead = accumulator(kind, x.dtype), x.rank - len(slides)
    combine, identity = combination(kind, dtype)
    padded = _padded(x, slides, identity)

    def step(running: Scalar, point: Point, offset: Point) -> Scalar:
        return combine(running, padded.at(*point[:lead], *_places(slides, point, offset)).to(dtype))

    initial = full(x.function, [*x.shape[:lead], *(s.steps for s in slides)], identity, dtype)
    return fold(initial, [s.size for s in slides], step)


def average_pool(
    x: Tensor, slides: Sequence[Slide], counted: Sequence[tuple[Size, Size]] | None = None
) -> Tensor:
    """`counted` gives, for each axis, the padding before and after it that counts as zeros."""
    margins = counted or [(0, 0)] * len(slides)
    axes = list(zip(slides, x.shape[x.rank - len(slides) :], margins, strict=True))

    def taps(s: Slide, n: Size, margin: tuple[Size, Size], step: Scalar) -> Scalar:
        start = step * s.stride - s.before
        first = maximum(-((start + margin[0]) // s.dilation), 0)
        return minimum(-((start - n - margin[1]) // s.dilation), s.size) - first

    def area(point: Point) -> Scalar:
        sides = (taps(*axis, step) for axis, step in zip(axes, point, strict=True))
        return functools.reduce(operator.mul, sides).to(widened(x.dtype))

    is_whole = all(
        s.before == low and larger((s.steps - 1) * s.stride + s.span - low - n, high) == high
        for s, n, (low, high) in axes
    )
    steps = [s.steps for s in slides]
    divisor = count(s.size for s in slides) if is_whole else generate(x.function, steps, area)
    return cast(elementwise(operator.truediv, pool(x, "sum", slides), divisor), x.dtype)


def locate_maxima(x: Tensor, maxima: Tensor, slides: Sequence[Slide]) -> Tensor:
    """Where each window has its first maximum, or its last NaN, with the pooled axes flattened."""
    lead = x.rank - len(slides)
    padded, nowhere = _padded(x, slides, limits(x.dtype)[0]), limits(INT32)[1]

    def step(best: Scalar, point: Point, offset: Point) -> Scalar:
        places = _places(slides, point, offset)
        element, flat = padded.at(*point[:lead], *places), best.function.scalar(0)
        is_hit = element.eq(maxima.at(*point))
        for s, n, place in zip(slides, x.shape[lead:], places, strict=True):
            is_hit &= (place >= s.before) & (place < n + s.before)
            flat = flat * n + place - s.before
        # Inverted, a later NaN is less than an earlier one, and than any number's position.
        return minimum(best, where(element.is_nan(), ~flat, where(is_hit, flat, nowhere)))

    found = fold(full(x.function, maxima.shape, nowhere, INT32), [s.size for s in slides], step)
    return elementwise(lambda a: where(a < 0, ~a, a).to(INT64), found)
