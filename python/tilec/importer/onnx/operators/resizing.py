"""Resize, one axis at a time. Coordinates are computed in f32, as ONNX Runtime computes them."""

import functools
import math
import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from tilec.importer.linalg.builder import Tensor
from tilec.importer.linalg.dtypes import FLOAT32, INT64, UnsupportedError, is_float, widened
from tilec.importer.linalg.indexing import take
from tilec.importer.linalg.loops import cast, elementwise, generate
from tilec.importer.linalg.reductions import reduce
from tilec.importer.linalg.scalars import Scalar, maximum, minimum, where
from tilec.importer.linalg.sizes import Size
from tilec.importer.linalg.views import broadcast, reshape, select, unsqueeze, with_item
from tilec.importer.onnx.table import Site, lowers
from tilec.importer.onnx.values import (
    as_size,
    axes_of,
    element,
    fixed,
    length_of,
    numbers_of,
    on_axis,
    sizes,
)

Mapping = Literal[
    "half_pixel",
    "half_pixel_symmetric",
    "pytorch_half_pixel",
    "align_corners",
    "asymmetric",
    "tf_half_pixel_for_nn",
    "tf_crop_and_resize",
]
Rounding = Literal["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"]
# With these, a whole factor only repeats each element.
REPEATING = {("asymmetric", "floor")} | {
    (mapping, rounding)
    for mapping in ("half_pixel", "half_pixel_symmetric", "pytorch_half_pixel")
    for rounding in ("round_prefer_floor", "round_prefer_ceil")
}


def cubic(distance: Scalar, a: float) -> Scalar:
    """Keys' kernel, at a distance that is not negative."""
    d = distance
    near, far = (d * (a + 2) - (a + 3)) * d * d + 1, ((d - 5) * d + 8) * d * a - 4 * a
    return where(d <= 1, near, where(d < 2, far, 0))


@dataclass(frozen=True)
class Stretch:
    """How one axis changes."""

    axis: int
    old: Size
    new: Size
    scale: Scalar
    # The same, if it is known during the import.
    known_scale: float | None
    mapping: str
    crop: tuple[Scalar, Scalar] | None

    def source(self, position: Scalar) -> Scalar:
        i, scale = position.to(FLOAT32), self.scale
        last, is_single = i.like(self.old - 1), position.like(self.new).eq(1)
        match self.mapping:
            case "asymmetric":
                return i / scale
            case "tf_half_pixel_for_nn":
                return (i + 0.5) / scale
            case "align_corners":
                return where(is_single, 0, i * last / (self.new - 1))
            case "pytorch_half_pixel":
                return where(is_single, 0, (i + 0.5) / scale - 0.5)
            case "half_pixel_symmetric":
                offset = i.like(self.old) / 2 * (1 - i.like(self.new) / (scale * self.old))
                return offset + (i + 0.5) / scale - 0.5
            case "tf_crop_and_resize" if self.crop:
                start, end = self.crop
                spread = start * last + i * (end - start) * last / (self.new - 1)
                return where(is_single, (start + end) * last / 2, spread)
        return (i + 0.5) / scale - 0.5

    def inside(self, place: Scalar) -> Scalar:
        return minimum(maximum(place.to(INT64), 0), self.old - 1)


def nearest(x: Tensor, s: Stretch, rounding: str) -> Tensor:
    factor = int(s.known_scale or 0)
    if factor == s.known_scale and (s.mapping, rounding) in REPEATING and s.new == s.old * factor:
        copies = broadcast(unsqueeze(x, s.axis + 1), with_item(x.shape, s.axis, s.old, factor))
        return reshape(copies, with_item(x.shape, s.axis, s.new))

    def place(point: list[Scalar]) -> Scalar:
        source = s.source(point[0])
        down, up = source.apply("math.floor"), source.apply("math.ceil")
        rounds_up = {
            "round_prefer_floor": source - down > 0.5,
            "round_prefer_ceil": source - down >= 0.5,
            "floor": source < down,
            "ceil": source > down,
            "opset 10": s.scale < 1,
        }
        return s.inside(where(rounds_up[rounding], up, down))

    return take(x, [generate(x.function, [s.new], place)], s.axis, wraps=False)


def interpolate(
    x: Tensor, s: Stretch, a: float | None, antialias: int, exclude_outside: int
) -> Tensor:
    """With the cubic kernel of coefficient `a`, or else the linear one."""
    if antialias and s.known_scale is None:
        raise UnsupportedError("with antialias, its scales must be fixed")
    f, squeeze = x.function, min(s.known_scale or 1, 1) if antialias else 1
    reach = math.ceil((1 if a is None else 2) / squeeze)

    def place(point: list[Scalar]) -> Scalar:
        return s.source(point[0]).apply("math.floor") + (point[1] + 1 - reach)

    def weight(point: list[Scalar]) -> Scalar:
        own = place(point)
        distance = abs(own - s.source(point[0])) * squeeze
        share = maximum(1 - distance, 0) if a is None else cubic(distance, a)
        return where((own < 0) | (own >= s.old), 0, share) if exclude_outside else share

    places = generate(f, [s.new, 2 * reach], lambda point: s.inside(place(point)))
    weights = generate(f, places.shape, weight)
    if antialias or exclude_outside:
        totals = reduce(weights, "sum", [1], keep=True)
        weights = elementwise(lambda w, total: w / where(total.eq(0), 1, total), weights, totals)
    terms = [
        elementwise(
            operator.mul,
            take(x, [select(places, 1, tap)], s.axis, wraps=False),
            on_axis(cast(select(weights, 1, tap), x.dtype), s.axis, x.rank),
        )
        for tap in range(2 * reach)
    ]
    return elementwise(lambda *parts: functools.reduce(operator.add, parts), *terms)


def extrapolate(x: Tensor, s: Stretch, value: float) -> Tensor:
    places = on_axis(
        generate(x.function, [s.new], lambda point: s.source(point[0])), s.axis, x.rank
    )
    return elementwise(lambda a, i: where((i < 0) | (i > s.old - 1), value, a), x, places)


def by_scales(
    x: Tensor, axes: Sequence[int], scales: Tensor, declared: Sequence[int] | None
) -> list[tuple[Size, Scalar, float | None]]:
    known, changes = numbers_of(scales), []
    for i, axis in enumerate(axes):
        n, scale = x.shape[axis], element(scales, i)
        value = None if known is None else known.item(i)
        if declared:
            new: Size = declared[axis]
        elif value is not None and isinstance(n, int):
            new = int(np.float32(value) * np.float32(n))
        else:
            new = n * int(value) if value is not None and value.is_integer() else as_size(scale * n)
        changes.append((new, scale, value))
    return changes


def by_sizes(
    x: Tensor, axes: Sequence[int], wanted: Tensor, policy: str
) -> list[tuple[Size, Scalar, float | None]]:
    f, pairs = x.function, list(zip(sizes(wanted), (x.shape[axis] for axis in axes), strict=True))
    if policy != "stretch":
        what = "to keep an aspect ratio, each size"
        ratios = [np.float32(fixed(new, what)) / np.float32(fixed(old, what)) for new, old in pairs]
        ratio = min(ratios) if policy == "not_larger" else max(ratios)
        scale = f.scalar(float(ratio), FLOAT32)
        return [
            (int(ratio * np.float32(fixed(old, what)) + 0.5), scale, float(ratio))
            for _, old in pairs
        ]

    def known(new: Size, old: Size) -> float | None:
        if isinstance(new, int) and isinstance(old, int):
            return new / old
        return 1 if new == old else None

    return [(new, f.scalar(new, FLOAT32) / old, known(new, old)) for new, old in pairs]


def check_corners(n: Size, scale: float | None) -> None:
    """Where a scale leaves part of an element, ONNX's tests count it and ONNX Runtime does not."""
    if isinstance(n, int) and scale and scale < 1 and np.float32(scale) * np.float32(n) % 1:
        raise UnsupportedError(
            f"runtimes disagree on align_corners where {n} shrinks by {scale:.6g}; give it sizes"
        )


@lowers("Resize")
def resize(
    x: Tensor,
    roi: Tensor | None = None,
    scales: Tensor | None = None,
    wanted: Tensor | None = None,
    *,
    site: Site,
    antialias: Literal[0, 1] = 0,
    axes: Sequence[int] | None = None,
    coordinate_transformation_mode: Mapping = "half_pixel",
    cubic_coeff_a: float = -0.75,
    exclude_outside: Literal[0, 1] = 0,
    extrapolation_value: float = 0,
    keep_aspect_ratio_policy: Literal["stretch", "not_larger", "not_smaller"] = "stretch",
    mode: Literal["nearest", "linear", "cubic"] = "nearest",
    nearest_mode: Rounding = "round_prefer_floor",
) -> Tensor:
    mapping: str = coordinate_transformation_mode
    rounding: str = nearest_mode
    chosen = axes_of(x.rank, axes)
    if wanted and length_of(wanted):
        changes = by_sizes(x, chosen, wanted, keep_aspect_ratio_policy)
    elif scales and length_of(scales) == len(chosen):
        changes = by_scales(x, chosen, scales, site.declared)
    else:
        raise UnsupportedError("it needs a scale or a size for each axis")
    if mapping == "align_corners" and not (wanted and length_of(wanted)):
        if site.declared:
            raise UnsupportedError("with align_corners, its scales must be constant")
        for axis, (_, _, known) in zip(chosen, changes, strict=True):
            check_corners(x.shape[axis], known)
    if site.opset < 11:
        # Then there was only this way to resize, but the converter leaves the new defaults.
        grows = all(known is not None and known >= 1 for *_, known in changes)
        mapping, rounding = "asymmetric", "floor" if grows else "opset 10"
    if mode != "nearest" and not is_float(x.dtype):
        raise UnsupportedError(
            "the standard does not say how it rounds when it interpolates integers"
        )

    y, stretches = x if mode == "nearest" else cast(x, widened(x.dtype)), []
    for i, (axis, change) in enumerate(zip(chosen, changes, strict=True)):
        crop = None
        if roi and mapping == "tf_crop_and_resize":
            crop = element(roi, i).to(FLOAT32), element(roi, i + len(chosen)).to(FLOAT32)
        s = Stretch(axis, x.shape[axis], *change, mapping, crop)
        if s.known_scale != 1 or crop:
            stretches.append(s)
    # The axes that shrink go first, and the last axis goes before the others grow.
    for s in sorted(stretches, key=lambda s: ((s.known_scale or 1) >= 1, -s.axis)):
        a = cubic_coeff_a if mode == "cubic" else None
        y = (
            nearest(y, s, rounding)
            if mode == "nearest"
            else interpolate(y, s, a, antialias, exclude_outside)
        )
    for s in stretches:
        y = extrapolate(y, s, extrapolation_value) if s.crop else y
    return cast(y, x.dtype)
