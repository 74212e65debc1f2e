"""Quantized operators. Products are exact, in i32, and scales are applied in f32."""

from typing import Literal

import numpy as np

from tilec.importer.linalg.builder import Tensor
from tilec.importer.linalg.dtypes import FLOAT32, INT32, DType, UnsupportedError, is_float, limits
from tilec.importer.linalg.loops import cast
from tilec.importer.linalg.scalars import Scalar
from tilec.importer.linalg.sizes import count
from tilec.importer.linalg.views import broadcast, narrow, reshape, unsqueeze, with_item
from tilec.importer.onnx.operators.arithmetic import clamp, pointwise
from tilec.importer.onnx.operators.products import multiply
from tilec.importer.onnx.operators.windows import AutoPad, Geometry, Ints, convolve
from tilec.importer.onnx.table import lowers
from tilec.importer.onnx.values import axis_of, dtype_of, on_axis


def spread(parameter: Tensor, x: Tensor, axis: int, block_size: int = 0) -> Tensor:
    """A scale or a zero point for the whole of x, for each position of an axis, or for blocks."""
    if count(parameter.shape) == 1:
        return reshape(parameter, [])
    axis = axis_of(x.rank, axis)
    if not block_size:
        return on_axis(parameter, axis, x.rank)
    shape, blocks = parameter.shape, parameter.shape[axis]
    copies = broadcast(unsqueeze(parameter, axis + 1), with_item(shape, axis, blocks, block_size))
    return narrow(
        reshape(copies, with_item(shape, axis, blocks * block_size)), axis, 0, x.shape[axis]
    )


def centred(x: Tensor, zero: Tensor | None, axis: int, block_size: int = 0) -> Tensor:
    wide = FLOAT32 if is_float(x.dtype) else INT32
    if zero is None:
        return cast(x, wide)
    return pointwise(lambda a, z: a.to(wide) - z.to(wide), x, spread(zero, x, axis, block_size))


def rounded(x: Tensor, zero: Tensor | None, dtype: DType) -> Tensor:
    """To the nearest integer, then shifted by the zero point and saturated."""
    if dtype.kind not in "iu":
        raise UnsupportedError(f"it quantizes to {dtype.name}, and only integers are supported")

    def nearest(a: Scalar, *shift: Scalar) -> Scalar:
        whole = a.to(FLOAT32).apply("math.roundeven")
        return clamp(whole + shift[0] if shift else whole, *limits(dtype)).to(dtype)

    return pointwise(nearest, x, *filter(None, [zero]))


@lowers("QuantizeLinear")
def quantize(
    x: Tensor,
    scale: Tensor,
    zero: Tensor | None = None,
    *,
    axis: int = 1,
    block_size: int = 0,
    output_dtype: int = 0,
    precision: Literal[0] = 0,
    saturate: int = 1,
) -> Tensor:
    """`saturate` is only for results that are floats."""
    dtype = zero.dtype if zero else dtype_of(output_dtype) if output_dtype else np.dtype(np.uint8)
    steps = pointwise(lambda a, s: a.to(s.dtype) / s, x, spread(scale, x, axis, block_size))
    return rounded(steps, zero and spread(zero, x, axis, block_size), dtype)


@lowers("DequantizeLinear")
def dequantize(
    x: Tensor,
    scale: Tensor,
    zero: Tensor | None = None,
    *,
    axis: int = 1,
    block_size: int = 0,
    output_dtype: int = 0,
) -> Tensor:
    steps, scales = centred(x, zero, axis, block_size), spread(scale, x, axis, block_size)
    y = pointwise(lambda a, s: a.to(FLOAT32) * s, steps, scales)
    return cast(y, dtype_of(output_dtype) if output_dtype else scale.dtype)


def requantize(
    sums: Tensor, a_scale: Tensor, b_scale: Tensor, scale: Tensor, zero: Tensor
) -> Tensor:
    factor = pointwise(lambda a, b, c: a.to(FLOAT32) * b / c, a_scale, b_scale, scale)
    return rounded(pointwise(lambda a, b: a.to(FLOAT32) * b, sums, factor), zero, zero.dtype)


@lowers("MatMulInteger")
def integer_matmul(
    a: Tensor, b: Tensor, a_zero: Tensor | None = None, b_zero: Tensor | None = None
) -> Tensor:
    return multiply(centred(a, a_zero, -2), centred(b, b_zero, -1))


@lowers("QLinearMatMul")
def quantized_matmul(
    a: Tensor,
    a_scale: Tensor,
    a_zero: Tensor,
    b: Tensor,
    b_scale: Tensor,
    b_zero: Tensor,
    scale: Tensor,
    zero: Tensor,
) -> Tensor:
    sums = integer_matmul(a, b, a_zero, b_zero)
    scale, zero = spread(scale, sums, -2), spread(zero, sums, -2)
    return requantize(sums, spread(a_scale, a, -2), spread(b_scale, b, -1), scale, zero)


@lowers("ConvInteger")
def integer_convolution(
    x: Tensor,
    weight: Tensor,
    x_zero: Tensor | None = None,
    weight_zero: Tensor | None = None,
    *,
    auto_pad: AutoPad = "NOTSET",
    dilations: Ints = (),
    group: int = 1,
    kernel_shape: Ints = (),
    pads: Ints = (),
    strides: Ints = (),
) -> Tensor:
    geometry = Geometry(auto_pad, dilations, pads, strides)
    return convolve(centred(x, x_zero, 1), centred(weight, weight_zero, 0), None, geometry, group)


@lowers("QLinearConv")
def quantized_convolution(
    x: Tensor,
    x_scale: Tensor,
    x_zero: Tensor,
    weight: Tensor,
    weight_scale: Tensor,
    weight_zero: Tensor,
    scale: Tensor,
    zero: Tensor,
    bias: Tensor | None = None,
    *,
    auto_pad: AutoPad = "NOTSET",
    dilations: Ints = (),
    group: int = 1,
    kernel_shape: Ints = (),
    pads: Ints = (),
    strides: Ints = (),
) -> Tensor:
    geometry = Geometry(auto_pad, dilations, pads, strides)
    sums = convolve(centred(x, x_zero, 1), centred(weight, weight_zero, 0), bias, geometry, group)
    return requantize(sums, *(spread(y, sums, 1) for y in (x_scale, weight_scale, scale, zero)))
