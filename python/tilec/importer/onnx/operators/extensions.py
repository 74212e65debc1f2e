"""ONNX Runtime's own operators, which its quantizer and its optimizer write into models."""

import functools
import operator
from collections.abc import Callable
from typing import Any, Literal

from tilec.importer.linalg import reductions
from tilec.importer.linalg.builder import Tensor
from tilec.importer.linalg.loops import elementwise
from tilec.importer.linalg.views import move_axis
from tilec.importer.onnx.operators import arithmetic, shapes, windows
from tilec.importer.onnx.operators.arithmetic import gelu, pointwise
from tilec.importer.onnx.operators.products import multiply, transposed
from tilec.importer.onnx.operators.quantization import dequantize, quantize
from tilec.importer.onnx.operators.reductions import rms_norm
from tilec.importer.onnx.operators.windows import AutoPad, Ints
from tilec.importer.onnx.table import lowers


def total(*terms: Tensor | None) -> Tensor:
    return arithmetic.total(*filter(None, terms))


@lowers("com.microsoft.FusedMatMul")
def scaled_matmul(
    a: Tensor,
    b: Tensor,
    *,
    alpha: float = 1,
    transA: Literal[0, 1] = 0,
    transB: Literal[0, 1] = 0,
    transBatchA: Literal[0] = 0,
    transBatchB: Literal[0] = 0,
) -> Tensor:
    return elementwise(operator.mul, multiply(transposed(a, transA), transposed(b, transB)), alpha)


@lowers("com.microsoft.Gelu", "com.microsoft.BiasGelu")
def biased_gelu(x: Tensor, bias: Tensor | None = None) -> Tensor:
    return gelu(total(x, bias))


@lowers("com.microsoft.FastGelu")
def biased_tanh_gelu(x: Tensor, bias: Tensor | None = None) -> Tensor:
    return gelu(total(x, bias), approximate="tanh")


@lowers("com.microsoft.SkipLayerNormalization")
def skip_layer_norm(
    x: Tensor,
    skip: Tensor,
    gain: Tensor,
    shift: Tensor | None = None,
    bias: Tensor | None = None,
    *,
    epsilon: float = 1e-12,
) -> tuple[Tensor | None, ...]:
    """The statistics between the result and the sum serve only training."""
    x = total(x, skip, bias)
    return reductions.layer_norm(x, [x.rank - 1], epsilon, gain, shift)[0], None, None, x


@lowers("com.microsoft.SkipSimplifiedLayerNormalization")
def skip_rms_norm(
    x: Tensor, skip: Tensor, gain: Tensor, bias: Tensor | None = None, *, epsilon: float = 1e-12
) -> tuple[Tensor | None, ...]:
    x = total(x, skip, bias)
    return rms_norm(x, gain, epsilon=epsilon), None, None, x


def in_floats(compute: Callable[..., Tensor], count: int, *operands: Any) -> Tensor:
    """Each of `count` tensors has a scale and a zero point, and then come those of the result."""
    padded: list[Any] = [*operands, None]
    y = compute(*(dequantize(*padded[3 * i : 3 * i + 3]) for i in range(count)))
    scale, zero = padded[3 * count : 3 * count + 2]
    return quantize(y, scale, zero or elementwise(lambda s: s.like(0).to(operands[0].dtype), scale))


for _name, _formula, _count in (
    ("QLinearAdd", operator.add, 2),
    ("QLinearMul", operator.mul, 2),
    ("QLinearSigmoid", arithmetic.sigmoid, 1),
):
    lowers(f"com.microsoft.{_name}")(
        functools.partial(in_floats, functools.partial(pointwise, _formula), _count)
    )


@lowers("com.microsoft.QLinearLeakyRelu")
def quantized_leaky_relu(*operands: Tensor, alpha: float = 0.01) -> Tensor:
    return in_floats(lambda x: arithmetic.lower_leaky_relu(x, alpha=alpha), 1, *operands)


@lowers("com.microsoft.QLinearConcat")
def quantized_concat(scale: Tensor, zero: Tensor, *parts: Tensor, axis: int) -> Tensor:
    join = functools.partial(shapes.concat, axis=axis)
    return in_floats(join, len(parts) // 3, *parts, scale, zero)


def pooled(pool: Callable[[Tensor], Tensor], channels_last: int, *operands: Tensor) -> Tensor:
    axis = operands[0].rank - 1 if channels_last else 1
    return in_floats(lambda x: move_axis(pool(move_axis(x, axis, 1)), 1, axis), 1, *operands)


@lowers("com.microsoft.QLinearGlobalAveragePool")
def quantized_global_pool(*operands: Tensor, channels_last: Literal[0, 1] = 0) -> Tensor:
    return pooled(windows.global_average_pool, channels_last, *operands)


@lowers("com.microsoft.QLinearAveragePool")
def quantized_pool(
    *operands: Tensor,
    kernel_shape: Ints,
    auto_pad: AutoPad = "NOTSET",
    ceil_mode: Literal[0] = 0,
    channels_last: Literal[0, 1] = 0,
    count_include_pad: Literal[0, 1] = 0,
    pads: Ints = (),
    strides: Ints = (),
) -> Tensor:
    pool = functools.partial(
        windows.average_pool,
        kernel_shape=kernel_shape,
        auto_pad=auto_pad,
        count_include_pad=count_include_pad,
        pads=pads,
        strides=strides,
    )
    return pooled(pool, channels_last, *operands)
