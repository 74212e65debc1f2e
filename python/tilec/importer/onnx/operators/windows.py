"""Convolution and pooling."""

import functools
import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from tilec.importer.linalg import windows
from tilec.importer.linalg.builder import Tensor
from tilec.importer.linalg.control import require_equal
from tilec.importer.linalg.dtypes import DType, UnsupportedError, widened
from tilec.importer.linalg.indexing import put
from tilec.importer.linalg.loops import Point, elementwise, full, generate
from tilec.importer.linalg.reductions import mean, reduce
from tilec.importer.linalg.scalars import Scalar
from tilec.importer.linalg.sizes import Size, ceil_divide, count, larger, smaller
from tilec.importer.linalg.views import reshape
from tilec.importer.linalg.windows import Slide
from tilec.importer.onnx.table import Site, lowers
from tilec.importer.onnx.values import known_items, sizes

AutoPad = Literal["NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"]
Ints = Sequence[int]


@dataclass(frozen=True)
class Geometry:
    """The attributes that place a window. An empty list means the default on each axis."""

    auto_pad: str = "NOTSET"
    dilations: Ints = ()
    pads: Ints = ()
    strides: Ints = ()
    ceil_mode: int = 0

    def shared_out(self, total: Size) -> tuple[Size, Size]:
        half = total // 2
        return (half, total - half) if self.auto_pad == "SAME_UPPER" else (total - half, half)

    def axes(self, kernel: Sequence[Size]) -> list[tuple[Slide, int]]:
        """A slide that lacks its number of steps, and the padding after the axis."""
        rank = len(kernel)
        pads = self.pads if self.pads and self.auto_pad == "NOTSET" else [0] * 2 * rank
        rows = (
            kernel,
            self.strides or [1] * rank,
            self.dilations or [1] * rank,
            pads[:rank],
            pads[rank:],
        )
        return [
            (Slide(size, 0, stride, dilation, before), after)
            for size, stride, dilation, before, after in zip(*rows, strict=True)
        ]

    def over(self, shape: Sequence[Size], kernel: Sequence[Size]) -> list[tuple[Slide, Size]]:
        slides: list[tuple[Slide, Size]] = []
        for n, (s, given) in zip(shape, self.axes(kernel), strict=True):
            before: Size = s.before
            after: Size = given
            if self.auto_pad.startswith("SAME"):
                steps = ceil_divide(n, s.stride)
                before, after = self.shared_out(larger((steps - 1) * s.stride + s.span - n, 0))
            elif self.ceil_mode:
                # A window may not start in the padding after the axis.
                steps = ceil_divide(before + n + after - s.span, s.stride) + 1
                steps = smaller(steps, ceil_divide(before + n, s.stride))
            else:
                steps = (before + n + after - s.span) // s.stride + 1
            if isinstance(steps, int) and steps < 0:
                raise UnsupportedError(f"its window of {s.span} does not fit an axis of {n}")
            slides.append((Slide(s.size, steps, s.stride, s.dilation, before), after))
        return slides

    def slides(self, shape: Sequence[Size], kernel: Sequence[Size]) -> list[Slide]:
        return [slide for slide, _ in self.over(shape, kernel)]


def convolve(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    geometry: Geometry,
    groups: int,
    dtype: DType | None = None,
) -> Tensor:
    require_equal(
        x.function,
        x.shape[1],
        weight.shape[1] * groups,
        "the channels of the image and of the filters",
    )
    slides = geometry.slides(x.shape[2:], weight.shape[2:])
    return windows.convolve(x, weight, bias, slides, groups, dtype)


@lowers("Conv")
def convolution(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    *,
    auto_pad: AutoPad = "NOTSET",
    dilations: Ints = (),
    group: int = 1,
    kernel_shape: Ints = (),
    pads: Ints = (),
    strides: Ints = (),
) -> Tensor:
    return convolve(x, weight, bias, Geometry(auto_pad, dilations, pads, strides), group)


@lowers("ConvTranspose")
def transposed_convolution(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    *,
    auto_pad: AutoPad = "NOTSET",
    dilations: Ints = (),
    group: int = 1,
    kernel_shape: Ints = (),
    output_padding: Ints = (),
    output_shape: Ints = (),
    pads: Ints = (),
    strides: Ints = (),
) -> Tensor:
    require_equal(
        x.function, x.shape[1], weight.shape[0], "the channels of the image and of the filters"
    )
    geometry, slides = Geometry(auto_pad, dilations, pads, strides), []
    for axis, (s, after) in enumerate(geometry.axes(weight.shape[2:])):
        n, before = x.shape[2 + axis], s.before
        whole = (n - 1) * s.stride + s.span + (output_padding[axis] if output_padding else 0)
        length = whole - before - after
        if output_shape or auto_pad.startswith("SAME"):
            length = output_shape[axis + 2 - x.rank] if output_shape else n * s.stride
            before = geometry.shared_out(larger(whole - length, 0))[0]
        slides.append(Slide(s.size, length, s.stride, s.dilation, before))
    return windows.convolve_transposed(x, weight, bias, slides, group)


@lowers("MaxPool")
def max_pool(
    x: Tensor,
    *,
    site: Site,
    kernel_shape: Ints,
    auto_pad: AutoPad = "NOTSET",
    ceil_mode: Literal[0, 1] = 0,
    dilations: Ints = (),
    pads: Ints = (),
    storage_order: Literal[0, 1] = 0,
    strides: Ints = (),
) -> Tensor | tuple[Tensor, Tensor]:
    image = x.shape[2:]
    slides = Geometry(auto_pad, dilations, pads, strides, ceil_mode).slides(image, kernel_shape)
    maxima = windows.pool(x, "max", slides)
    if not any(site.outputs[1:]):
        return maxima
    places = windows.locate_maxima(x, maxima, slides)

    def in_whole_tensor(point: Point) -> Scalar:
        place = places.at(*point)
        if storage_order:
            digits = (
                (place / count(image[i + 1 :])).fmod(n) * count(image[:i])
                for i, n in enumerate(image)
            )
            place = functools.reduce(operator.add, digits)
        return (point[0] * x.shape[1] + point[1]) * count(image) + place

    return maxima, generate(x.function, maxima.shape, in_whole_tensor)


@lowers("AveragePool")
def average_pool(
    x: Tensor,
    *,
    kernel_shape: Ints,
    auto_pad: AutoPad = "NOTSET",
    ceil_mode: Literal[0, 1] = 0,
    count_include_pad: Literal[0, 1] = 0,
    dilations: Ints = (),
    pads: Ints = (),
    strides: Ints = (),
) -> Tensor:
    axes = Geometry(auto_pad, dilations, pads, strides, ceil_mode).over(x.shape[2:], kernel_shape)
    counted = [(s.before, after) for s, after in axes] if count_include_pad else None
    return windows.average_pool(x, [s for s, _ in axes], counted)


@lowers("LpPool")
def norm_pool(
    x: Tensor,
    *,
    kernel_shape: Ints,
    auto_pad: AutoPad = "NOTSET",
    ceil_mode: Literal[0, 1] = 0,
    dilations: Ints = (),
    p: int = 2,
    pads: Ints = (),
    strides: Ints = (),
) -> Tensor:
    slides = Geometry(auto_pad, dilations, pads, strides, ceil_mode).slides(
        x.shape[2:], kernel_shape
    )
    powers = elementwise(lambda a: abs(a.to(widened(x.dtype))) ** p, x)
    return elementwise(lambda a: (a ** (1 / p)).to(x.dtype), windows.pool(powers, "sum", slides))


@lowers("GlobalAveragePool")
def global_average_pool(x: Tensor) -> Tensor:
    return mean(x, range(2, x.rank), keep=True)


@lowers("GlobalMaxPool")
def global_max_pool(x: Tensor) -> Tensor:
    return reduce(x, "max", range(2, x.rank), keep=True)


@lowers("GlobalLpPool")
def global_norm_pool(x: Tensor, *, p: int = 2) -> Tensor:
    return norm_pool(x, kernel_shape=x.shape[2:], p=p)  # type: ignore[arg-type]


@lowers("MaxUnpool")
def max_unpool(
    x: Tensor,
    indices: Tensor,
    shape: Tensor | None = None,
    *,
    kernel_shape: Ints,
    pads: Ints = (),
    strides: Ints = (),
) -> Tensor:
    axes = zip(x.shape[2:], Geometry(pads=pads, strides=strides).axes(kernel_shape), strict=True)
    image = [(n - 1) * s.stride + s.size - s.before - after for n, (s, after) in axes]
    result = [*x.shape[:2], *image]
    # With another shape, the standard and ONNX Runtime disagree on what the indices count.
    if shape and None in known_items(shape):
        raise UnsupportedError("its output_shape must not depend on data")
    for wanted, n in zip(sizes(shape) if shape else result, result, strict=True):
        require_equal(
            x.function, wanted, n, "its output_shape and the shape that its windows cover"
        )
    return reshape(put(full(x.function, [count(result)], 0, x.dtype), [indices], x), result)


@lowers("Col2Im")
def columns_to_image(
    x: Tensor,
    image: Tensor,
    block: Tensor,
    *,
    dilations: Ints = (),
    pads: Ints = (),
    strides: Ints = (),
) -> Tensor:
    """A transposed convolution, whose filters put each channel of a block at its own offset."""
    shape, kernel = sizes(image), sizes(block)
    slides = Geometry("NOTSET", dilations, pads, strides).slides(shape, kernel)
    channels = x.shape[1] // count(kernel)

    def is_own(point: Point) -> Scalar:
        return point[0].fmod(count(kernel)).eq(point[1]).to(x.dtype)

    filters = reshape(
        generate(x.function, [x.shape[1], count(kernel)], is_own), [x.shape[1], 1, *kernel]
    )
    blocks = reshape(x, [*x.shape[:2], *(s.steps for s in slides)])
    back = [
        Slide(s.size, n, s.stride, s.dilation, s.before) for s, n in zip(slides, shape, strict=True)
    ]
    return windows.convolve_transposed(blocks, filters, None, back, channels)  # type: ignore[arg-type]
