"""Operators that compute each element from the elements at its own place."""

import functools
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from tilec.importer.aten.table import Call, lowers, numpy_type
from tilec.importer.linalg.builder import Tensor
from tilec.importer.linalg.dtypes import (
    BOOL,
    FLOAT16,
    FLOAT32,
    FLOAT64,
    INT32,
    DType,
    UnsupportedError,
    is_float,
    widened,
)
from tilec.importer.linalg.loops import cast, elementwise
from tilec.importer.linalg.scalars import Scalar, maximum, minimum, where

Body = Callable[..., Scalar]


def compute(call: Call, dtype: DType, body: Body, *operands: Any) -> Tensor:
    """`body` on operands that are all converted to `dtype`."""

    def converted(*values: Any) -> Scalar:
        return body(*(call.f.scalar(value, dtype) for value in values)).to(call.dtype)

    return elementwise(converted, *operands)


def holds(dtype: DType, operand: Any, tolerance: float) -> bool:
    """Whether a narrow float is good enough for this operand."""
    if isinstance(operand, Tensor):
        return operand.dtype == dtype or operand.dtype == BOOL
    if not isinstance(operand, int | float):
        return False
    with np.errstate(over="ignore"):
        rounded = float(np.array(float(operand)).astype(dtype))
    return math.isclose(rounded, operand, rel_tol=tolerance)


def one_step(body: Body, tolerance: float = 0) -> Callable[..., Tensor]:
    """PyTorch computes narrow floats in f32 and rounds once, as one instruction does by itself."""

    def lower(call: Call, *operands: Any) -> Tensor:
        fits = all(holds(call.dtype, operand, tolerance) for operand in operands)
        return compute(call, call.dtype if fits else widened(call.dtype), body, *operands)

    return lower


def several_steps(body: Body) -> Callable[..., Tensor]:
    return lambda call, *operands: compute(call, widened(call.dtype), body, *operands)


def instruction(op: str) -> Body:
    return lambda x, *others: x.apply(op, *others)


def rounding(op: str) -> Body:
    return lambda x: x.apply(op) if is_float(x.dtype) else x


def ignoring_nan(op: str, otherwise: Body) -> Body:
    return lambda a, b: a.apply(op, b) if is_float(a.dtype) else otherwise(a, b)


def sign(x: Scalar) -> Scalar:
    return x if x.dtype == BOOL else (x > 0).to(x.dtype) - (x < 0).to(x.dtype)


def hypotenuse(a: Scalar, b: Scalar) -> Scalar:
    """Scaled, so that the squares cannot overflow."""
    long, short = maximum(abs(a), abs(b)), minimum(abs(a), abs(b))
    ratio = where(long.eq(0), 0, short / long)
    length = long * (ratio * ratio + 1).apply("math.sqrt")
    return where(abs(a).eq(math.inf) | abs(b).eq(math.inf), math.inf, length)


def greatest_common_divisor(a: Scalar, b: Scalar) -> Scalar:
    """Euclid's algorithm, for as many steps as it can take: under one and a half for each bit."""
    a, b = abs(a), abs(b)
    for _ in range(12 * a.dtype.itemsize):
        a, b = where(b.eq(0), a, b), where(b.eq(0), b, a.fmod(b))
    return a


def next_after(a: Scalar, b: Scalar) -> Scalar:
    bits = a.bitcast(np.dtype(f"i{a.dtype.itemsize}"))
    step = (bits + where((a < b) ^ (a < 0), bits.like(1), -1)).bitcast(a.dtype)
    least = bits.like(1).bitcast(a.dtype).apply("math.copysign", b)
    return where(a.is_nan() | b.is_nan(), a + b, where(a.eq(b), b, where(a.eq(0), least, step)))


FUNCTIONS = (
    "acos acosh asin asinh atan atan2 atanh cos cosh erf erfc exp exp2 expm1 log log10 log1p log2 "
    "rsqrt sin sinh sqrt tan tanh"
)
ONE_STEP: dict[str, Body] = {
    **{f"{name} prims.{name}": instruction(f"math.{name}") for name in FUNCTIONS.split()},
    **{name: rounding(f"math.{name}") for name in ("ceil", "floor", "trunc")},
    "round prims.round": rounding("math.roundeven"),
    "abs": abs,
    "neg": operator.neg,
    "sign": sign,
    "reciprocal": lambda x: 1 / x,
    "relu": lambda x: maximum(x, 0),
    "maximum": maximum,
    "minimum": minimum,
    "fmax": ignoring_nan("arith.maxnumf", maximum),
    "fmin": ignoring_nan("arith.minnumf", minimum),
    "copysign.Tensor copysign.Scalar": instruction("math.copysign"),
    "pow.Tensor_Tensor pow.Scalar": operator.pow,
    "prims.add": operator.add,
    "prims.sub": operator.sub,
    "gcd prims.gcd": greatest_common_divisor,
    "nextafter": next_after,
    "bitwise_not": operator.invert,
    "bitwise_and.Tensor bitwise_and.Scalar bitwise_and.Scalar_Tensor": operator.and_,
    "bitwise_or.Tensor bitwise_or.Scalar bitwise_or.Scalar_Tensor": operator.or_,
    "bitwise_xor.Tensor bitwise_xor.Scalar bitwise_xor.Scalar_Tensor": operator.xor,
    "bitwise_left_shift.Tensor bitwise_left_shift.Tensor_Scalar bitwise_left_shift.Scalar_Tensor "
    "__lshift__.Tensor __lshift__.Scalar": operator.lshift,
    "bitwise_right_shift.Tensor bitwise_right_shift.Tensor_Scalar "
    "bitwise_right_shift.Scalar_Tensor __rshift__.Tensor __rshift__.Scalar": operator.rshift,
}
SEVERAL_STEPS: dict[str, Body] = {
    "sigmoid": lambda x: 1 / ((-x).apply("math.exp") + 1),
    "hypot": hypotenuse,
    "floor_divide floor_divide.Scalar": operator.floordiv,
}
COMPARISONS: dict[str, Body] = {
    "eq": Scalar.eq,
    "ne": Scalar.ne,
    "lt": operator.lt,
    "le": operator.le,
    "gt": operator.gt,
    "ge": operator.ge,
}
LOGICAL: dict[str, Body] = {
    "logical_and": operator.and_,
    "logical_or": operator.or_,
    "logical_xor": operator.xor,
    "logical_not": operator.invert,
}
# Rounding a factor to f16 costs no more than rounding the product does. Rounding a term can.
FACTOR_TOLERANCE = float(np.finfo(FLOAT16).eps) / 2
multiply = lowers("mul.Tensor mul.Scalar prims.mul")(one_step(operator.mul, FACTOR_TOLERANCE))
divide = lowers("div.Tensor div.Scalar prims.div")(one_step(operator.truediv, FACTOR_TOLERANCE))


def compare(body: Body, call: Call, a: Any, b: Any) -> Tensor:
    numbers = {torch.SymInt: 1, torch.SymFloat: 1.0, torch.SymBool: True}
    common = torch.result_type(*(numbers.get(type(x), x) for x in call.traced))
    return compute(call, numpy_type(common), body, a, b)


def logical(body: Body, call: Call, *operands: Any) -> Tensor:
    return compute(call, BOOL, body, *operands)


for names, body in ONE_STEP.items():
    lowers(names)(one_step(body))
for names, body in SEVERAL_STEPS.items():
    lowers(names)(several_steps(body))
for name, body in COMPARISONS.items():
    lowers(f"{name}.Tensor {name}.Scalar prims.{name}")(functools.partial(compare, body))
for name, body in LOGICAL.items():
    lowers(name)(functools.partial(logical, body))


def add_scaled(combine: Body, call: Call, a: Any, b: Any, alpha: Any) -> Tensor:
    if alpha == 1:
        return one_step(combine)(call, a, b)
    return several_steps(lambda x, y, factor: combine(x, y * factor))(call, a, b, alpha)


lowers("add.Tensor add.Scalar")(functools.partial(add_scaled, operator.add))
lowers("sub.Tensor sub.Scalar")(functools.partial(add_scaled, operator.sub))


@lowers("div.Tensor_mode div.Scalar_mode")
def divide_and_round(call: Call, a: Any, b: Any, mode: str | None) -> Tensor:
    if mode == "floor":
        return several_steps(operator.floordiv)(call, a, b)
    if mode == "trunc":
        return one_step(lambda x, y: rounding("math.trunc")(x / y))(call, a, b)
    return divide(call, a, b)


def remainder(body: Body, call: Call, a: Any, b: Any) -> Tensor:
    """Here PyTorch rounds a number to the tensor's type first."""
    return compute(call, call.dtype, body, a, b)


lowers("fmod.Tensor fmod.Scalar")(functools.partial(remainder, Scalar.fmod))
lowers("remainder.Tensor remainder.Scalar remainder.Scalar_Tensor")(
    functools.partial(remainder, operator.mod)
)


@lowers("pow.Tensor_Scalar")
def power(call: Call, x: Tensor, exponent: Any) -> Tensor:
    """For these exponents PyTorch takes roots, which differ from a power at -0 and at -inf."""
    if exponent in (0.5, -0.5):
        return one_step(instruction("math.sqrt" if exponent > 0 else "math.rsqrt"))(call, x)
    if call.dtype == BOOL:
        return compute(call, BOOL, lambda a, b: a | ~b, x, exponent)
    return one_step(operator.pow)(call, x, exponent)


@lowers("clamp clamp.Tensor")
def clamp(call: Call, x: Tensor, low: Any, high: Any) -> Tensor:
    steps = [(op, bound) for op, bound in ((maximum, low), (minimum, high)) if bound is not None]

    def clamped(value: Scalar, *bounds: Scalar) -> Scalar:
        for (op, _), bound in zip(steps, bounds, strict=True):
            value = op(value, bound)
        return value

    return compute(call, call.dtype, clamped, x, *(bound for _, bound in steps))


@lowers("where.self prims.where")
def choose(call: Call, condition: Tensor, a: Any, b: Any) -> Tensor:
    def chosen(test: Scalar, *values: Any) -> Scalar:
        return where(test.to(BOOL), *(call.f.scalar(value, call.dtype) for value in values))

    return elementwise(chosen, condition, a, b)


@lowers("gelu")
def gelu(call: Call, x: Tensor, approximate: str) -> Tensor:
    def gated(a: Scalar) -> Scalar:
        if approximate == "tanh":
            curve = ((a + a**3 * 0.044715) * math.sqrt(2 / math.pi)).apply("math.tanh")
        else:
            curve = (a / math.sqrt(2)).apply("math.erf")
        return a * ((curve + 1) * 0.5)

    # f16 is kept, as the machine's `gelu` kernel keeps it.
    return compute(call, FLOAT16 if x.dtype == FLOAT16 else widened(x.dtype), gated, x)


@lowers("isnan")
def is_nan(call: Call, x: Tensor) -> Tensor:
    return elementwise(Scalar.is_nan, x)


@lowers("signbit")
def has_sign_bit(call: Call, x: Tensor) -> Tensor:
    if not is_float(x.dtype):
        return elementwise(lambda a: a < 0, x)
    return elementwise(lambda a: a.to(FLOAT32).bitcast(INT32) < 0, x)


@lowers("frexp.Tensor")
def split_float(call: Call, x: Tensor) -> tuple[Tensor, Tensor]:
    def parts(a: Scalar) -> tuple[Scalar, Scalar]:
        is_subnormal, is_plain = abs(a) < 2.0**-126, a.ne(0) & (abs(a) < math.inf)
        bits = where(is_subnormal, a * 2.0**32, a).bitcast(INT32)
        exponent = ((bits >> 23) & 0xFF) - where(is_subnormal, bits.like(126 + 32), 126)
        mantissa = ((bits & ~(0xFF << 23)) | (126 << 23)).bitcast(FLOAT32)
        return where(is_plain, mantissa, a), where(is_plain, exponent, 0)

    wide = cast(x, FLOAT32)
    return elementwise(lambda a: parts(a)[0], wide), elementwise(lambda a: parts(a)[1], wide)


@lowers("view.dtype view_copy.dtype prims.view_of_dtype")
def reinterpret(call: Call, x: Tensor) -> Tensor:
    if x.dtype.itemsize != call.dtype.itemsize or FLOAT64 in (x.dtype, call.dtype):
        raise UnsupportedError(f"it is not supported from {x.dtype} to {call.dtype}")
    if is_float(x.dtype) or is_float(call.dtype):
        return elementwise(lambda a: a.bitcast(call.dtype), x)
    return x
