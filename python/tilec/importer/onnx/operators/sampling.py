"""Operators that read an image at points which data gives."""

import functools
import itertools
import operator
from collections.abc import Sequence
from typing import Literal

from tilec.importer.linalg.builder import Tensor
from tilec.importer.linalg.dtypes import INT64, UnsupportedError, widened
from tilec.importer.linalg.loops import Point, cast, generate
from tilec.importer.linalg.reductions import mean
from tilec.importer.linalg.scalars import Scalar, maximum, minimum, where
from tilec.importer.linalg.sizes import Size, count
from tilec.importer.linalg.views import reshape
from tilec.importer.linalg.windows import Slide, convolve
from tilec.importer.onnx.operators.resizing import cubic
from tilec.importer.onnx.operators.windows import Geometry, Ints
from tilec.importer.onnx.table import lowers

# A position along one axis, as a float, and its weight.
Tap = tuple[Scalar, Scalar]


def taps(place: Scalar, mode: str) -> list[Tap]:
    if mode == "nearest":
        return [(place.apply("math.roundeven"), place.like(1))]
    below = place.apply("math.floor")
    if mode in ("linear", "bilinear"):
        return [(below, 1 - (place - below)), (below + 1, place - below)]
    return [(below + i, cubic(abs(below + i - place), -0.75)) for i in range(-1, 3)]


def sample(x: Tensor, lead: Point, axes: Sequence[Sequence[Tap]]) -> Scalar:
    """The weighted sum of x over the taps of its trailing axes. Outside x, it is 0."""
    terms = []
    for corner in itertools.product(*axes):
        places = [(place, n) for (place, _), n in zip(corner, x.shape[len(lead) :], strict=True)]
        inside = functools.reduce(operator.and_, ((i >= 0) & (i < n) for i, n in places))
        value = x.at(*lead, *(minimum(maximum(i, 0), n - 1).to(INT64) for i, n in places))
        weight = functools.reduce(operator.mul, (weight for _, weight in corner))
        terms.append(where(inside, weight * value, 0))
    return functools.reduce(operator.add, terms)


@lowers("GridSample")
def grid_sample(
    x: Tensor,
    grid: Tensor,
    *,
    align_corners: Literal[0, 1] = 0,
    mode: Literal["linear", "bilinear", "cubic", "bicubic", "nearest"] = "linear",
    padding_mode: Literal["zeros", "border", "reflection"] = "zeros",
) -> Tensor:
    wide = widened(x.dtype if x.dtype.kind not in "biu" else grid.dtype)

    def brought_in(place: Scalar, n: Size) -> Scalar:
        if padding_mode == "zeros":
            return place
        if padding_mode == "reflection":
            edge, span = 0 if align_corners else -0.5, maximum(place.like(n - align_corners), 1)
            phase = abs(place - edge).fmod(2 * span)
            place = minimum(phase, 2 * span - phase) + edge
        return minimum(maximum(place, 0), n - 1)

    def value(point: Point) -> Scalar:
        axes = []
        for axis, n in enumerate(x.shape[2:]):
            unit = grid.at(point[0], *point[2:], x.rank - 3 - axis).to(wide) + 1
            place = unit / 2 * (n - 1) if align_corners else (unit * n - 1) / 2
            place = place if mode in ("cubic", "bicubic", "nearest") else brought_in(place, n)
            axes.append([(brought_in(i, n), weight) for i, weight in taps(place, mode)])
        return sample(x, point[:2], axes).to(x.dtype)

    return generate(x.function, [*x.shape[:2], *grid.shape[1:-1]], value)


@lowers("RoiAlign")
def roi_align(
    x: Tensor,
    boxes: Tensor,
    images: Tensor,
    *,
    coordinate_transformation_mode: Literal["half_pixel", "output_half_pixel"] = "half_pixel",
    mode: Literal["avg"] = "avg",
    output_height: int = 1,
    output_width: int = 1,
    sampling_ratio: int = 0,
    spatial_scale: float = 1,
) -> Tensor:
    if sampling_ratio <= 0:
        raise UnsupportedError("without a sampling_ratio, data decides how many points it reads")
    bins, is_centred = (output_height, output_width), coordinate_transformation_mode == "half_pixel"

    def axis_taps(box: Scalar, axis: int, bin: Scalar, step: Scalar) -> list[Tap]:
        n = x.shape[2 + axis]
        start, end = (boxes.at(box, i - axis).to(widened(x.dtype)) * spatial_scale for i in (1, 3))
        length = (end - start if is_centred else maximum(end - start, 1)) / bins[axis]
        place = (
            start
            - 0.5 * is_centred
            + length * bin
            + length * (start.like(step) + 0.5) / sampling_ratio
        )
        is_near = (place >= -1) & (place <= n)
        return [
            (i, where(is_near, w, 0)) for i, w in taps(minimum(maximum(place, 0), n - 1), "linear")
        ]

    def value(point: Point) -> Scalar:
        axes = [axis_taps(point[0], axis, point[2 + axis], point[4 + axis]) for axis in (0, 1)]
        return sample(x, [images.at(point[0]), point[1]], axes)

    shape = [boxes.shape[0], x.shape[1], *bins, sampling_ratio, sampling_ratio]
    return cast(mean(generate(x.function, shape, value), [4, 5]), x.dtype)


@lowers("DeformConv")
def deformable_convolution(
    x: Tensor,
    weight: Tensor,
    offsets: Tensor,
    bias: Tensor | None = None,
    mask: Tensor | None = None,
    *,
    dilations: Ints = (),
    group: int = 1,
    kernel_shape: Ints = (),
    offset_group: int = 1,
    pads: Ints = (),
    strides: Ints = (),
) -> Tensor:
    """Samples every window, and then convolves the samples with filters of one position."""
    kernel, rank, wide = weight.shape[2:], x.rank - 2, widened(x.dtype)
    slides = Geometry("NOTSET", dilations, pads, strides).slides(x.shape[2:], kernel)
    steps, each = [s.steps for s in slides], x.shape[1] // offset_group

    def value(point: Point) -> Scalar:
        n, part, channel, tap, *position = point
        own, axes = part * count(kernel) + tap, []
        for axis, (s, i) in enumerate(zip(slides, position, strict=True)):
            regular = s.place(i, (tap / count(kernel[axis + 1 :])).fmod(s.size)) - s.before
            axes.append(
                taps(regular.to(wide) + offsets.at(n, own * rank + axis, *position), "linear")
            )
        read = sample(x, [n, part * each + channel], axes)
        return (read * mask.at(n, own, *position) if mask else read).to(x.dtype)

    samples = generate(x.function, [x.shape[0], offset_group, each, count(kernel), *steps], value)
    samples = reshape(samples, [x.shape[0], x.shape[1] * count(kernel), *steps])
    filters = reshape(weight, [weight.shape[0], count(weight.shape[1:]), *[1] * rank])
    return convolve(samples, filters, bias, [Slide(1, n) for n in steps], group)
