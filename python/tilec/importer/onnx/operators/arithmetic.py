"""Operators that work on each element alone."""

import functools
import math
import operator
from collections.abc import Callable
from typing import Any, Literal

from tilec.importer.linalg.builder import Tensor
from tilec.importer.linalg.dtypes import BOOL, FLOAT32, UnsupportedError, is_float, widened
from tilec.importer.linalg.loops import cast, elementwise, full
from tilec.importer.linalg.scalars import Operand, Scalar, maximum, minimum, where
from tilec.importer.onnx.table import lowers
from tilec.importer.onnx.values import aligned, dtype_of, numbers_of


def pointwise(body: Callable[..., Scalar], *operands: Tensor) -> Tensor:
    return elementwise(body, *aligned(*operands))


def in_wide_type(body: Callable[..., Scalar], *operands: Tensor) -> Tensor:
    """A formula of several steps is rounded to a narrow float only once."""
    dtype = operands[0].dtype
    return pointwise(lambda *xs: body(*(x.to(widened(dtype)) for x in xs)).to(dtype), *operands)


def clamp(x: Scalar, low: "Operand | None", high: "Operand | None") -> Scalar:
    """A NaN stays. If the bounds cross, the upper one wins."""
    x = x if low is None else maximum(x, low)
    return x if high is None else minimum(x, high)


def relu(x: Scalar) -> Scalar:
    return maximum(x, 0)


def sigmoid(x: Scalar) -> Scalar:
    return 1 / ((-x).apply("math.exp") + 1)


def softplus(x: Scalar) -> Scalar:
    # Past this, the answer is x in every type, and the exponential would soon overflow.
    return where(x > 40, x, x.apply("math.exp").apply("math.log1p"))


def leaky_relu(x: Scalar, alpha: float) -> Scalar:
    return maximum(x, 0) + minimum(x, 0) * alpha


def below_zero(x: Scalar, alpha: float) -> Scalar:
    return minimum(x, 0).apply("math.expm1") * alpha


def elu(x: Scalar, alpha: float) -> Scalar:
    return maximum(x, 0) + below_zero(x, alpha)


def hard_sigmoid(x: Scalar, alpha: float, beta: float) -> Scalar:
    return clamp(x * alpha + beta, 0, 1)


def thresholded_relu(x: Scalar, alpha: float) -> Scalar:
    return where(x > alpha, x, 0)


MATH = "Acos Acosh Asin Asinh Atan Atanh Ceil Cos Cosh Erf Exp Floor Log Sin Sinh Sqrt Tan Tanh"
FORMULAS: dict[str, Callable[..., Any]] = {
    **{name: operator.methodcaller("apply", f"math.{name.lower()}") for name in MATH.split()},
    **dict.fromkeys(("And", "BitwiseAnd"), operator.and_),
    **dict.fromkeys(("Or", "BitwiseOr"), operator.or_),
    **dict.fromkeys(("Xor", "BitwiseXor"), operator.xor),
    **dict.fromkeys(("Not", "BitwiseNot"), operator.invert),
    "Abs": abs,
    "Add": operator.add,
    "Div": operator.truediv,
    "Equal": Scalar.eq,
    "Greater": operator.gt,
    "GreaterOrEqual": operator.ge,
    "IsNaN": Scalar.is_nan,
    "Less": operator.lt,
    "LessOrEqual": operator.le,
    "Mul": operator.mul,
    "Neg": operator.neg,
    "PRelu": lambda x, slope: where(x < 0, x * slope, x),
    "Reciprocal": lambda x: 1 / x,
    "Relu": relu,
    "Round": lambda x: x.apply("math.roundeven"),
    "Sigmoid": sigmoid,
    "Sign": lambda x: where(x > 0, 1, where(x < 0, -1, x)),
    "Sub": operator.sub,
    "Where": where,
}
for _name, _formula in FORMULAS.items():
    lowers(_name)(functools.partial(pointwise, _formula))


@lowers("Max")
def greatest(*operands: Tensor) -> Tensor:
    return pointwise(lambda *xs: functools.reduce(maximum, xs), *operands)


@lowers("Min")
def least(*operands: Tensor) -> Tensor:
    return pointwise(lambda *xs: functools.reduce(minimum, xs), *operands)


@lowers("Sum")
def total(*operands: Tensor) -> Tensor:
    apply = in_wide_type if len(operands) > 2 else pointwise
    return apply(lambda *xs: functools.reduce(operator.add, xs), *operands)


@lowers("Mean")
def mean(*operands: Tensor) -> Tensor:
    return in_wide_type(lambda *xs: functools.reduce(operator.add, xs) / len(xs), *operands)


@lowers("Mod")
def remainder(a: Tensor, b: Tensor, *, fmod: Literal[0, 1] = 0) -> Tensor:
    return pointwise(Scalar.fmod if fmod else operator.mod, a, b)


@lowers("BitShift")
def shift(x: Tensor, amount: Tensor, *, direction: Literal["LEFT", "RIGHT"]) -> Tensor:
    return pointwise(operator.lshift if direction == "LEFT" else operator.rshift, x, amount)


@lowers("Pow")
def power(base: Tensor, exponent: Tensor) -> Tensor:
    known = numbers_of(exponent)
    whole = known.item() if known is not None and known.size == 1 else None

    def raised(x: Scalar, y: Scalar) -> Scalar:
        if whole in (2, 3):
            return x * x if whole == 2 else x * x * x
        if is_float(x.dtype) or not is_float(y.dtype):
            return x ** y.to(x.dtype)
        # A whole power of an integer is exact, and has more digits than a float.
        is_whole = y.eq(y.apply("math.floor")) & (y >= 0)
        return where(is_whole, x ** y.to(x.dtype), (x.to(FLOAT32) ** y.to(FLOAT32)).to(x.dtype))

    if is_float(base.dtype) and exponent.dtype != base.dtype and whole not in (2, 3):
        return in_wide_type(operator.pow, base, exponent)
    return pointwise(raised, base, exponent)


@lowers("Clip")
def clip(x: Tensor, low: Tensor | None = None, high: Tensor | None = None) -> Tensor:
    return elementwise(clamp, x, low, high)  # type: ignore[arg-type]


@lowers("IsInf")
def is_infinite(
    x: Tensor, *, detect_negative: Literal[0, 1] = 1, detect_positive: Literal[0, 1] = 1
) -> Tensor:
    if detect_negative and detect_positive:
        return elementwise(lambda a: abs(a).eq(math.inf), x)
    if detect_negative or detect_positive:
        return elementwise(Scalar.eq, x, math.inf if detect_positive else -math.inf)
    return full(x.function, x.shape, False, BOOL)


@lowers("Softplus")
def lower_softplus(x: Tensor) -> Tensor:
    return in_wide_type(softplus, x)


@lowers("LeakyRelu")
def lower_leaky_relu(x: Tensor, *, alpha: float = 0.01) -> Tensor:
    return elementwise(leaky_relu, x, alpha)


@lowers("ThresholdedRelu")
def lower_thresholded_relu(x: Tensor, *, alpha: float = 1) -> Tensor:
    return elementwise(thresholded_relu, x, alpha)


@lowers("Elu")
def lower_elu(x: Tensor, *, alpha: float = 1) -> Tensor:
    return elementwise(elu, x, alpha)


@lowers("Celu")
def celu(x: Tensor, *, alpha: float = 1) -> Tensor:
    return elementwise(
        lambda a: maximum(a, 0) + minimum((a / alpha).apply("math.expm1") * alpha, 0), x
    )


@lowers("Selu")
def selu(x: Tensor, *, alpha: float = 1.6732632, gamma: float = 1.0507010) -> Tensor:
    return elementwise(lambda a: maximum(a, 0) * gamma + below_zero(a, alpha * gamma), x)


@lowers("HardSigmoid")
def lower_hard_sigmoid(x: Tensor, *, alpha: float = 0.2, beta: float = 0.5) -> Tensor:
    return elementwise(hard_sigmoid, x, alpha, beta)


@lowers("HardSwish")
def hard_swish(x: Tensor) -> Tensor:
    return elementwise(lambda a: a * hard_sigmoid(a, 1 / 6, 0.5), x)


@lowers("Gelu")
def gelu(x: Tensor, *, approximate: Literal["none", "tanh"] = "none") -> Tensor:
    def gate(a: Scalar) -> Scalar:
        if approximate == "none":
            return (a / math.sqrt(2)).apply("math.erf")
        return ((a + a * a * a * 0.044715) * math.sqrt(2 / math.pi)).apply("math.tanh")

    return elementwise(lambda a: a * ((gate(a) + 1) * 0.5), x)


@lowers("Cast")
def convert(x: Tensor, *, to: int, saturate: Literal[1] = 1, round_mode: str = "up") -> Tensor:
    """The rounding mode is only for a type that the machine lacks."""
    return cast(x, dtype_of(to))


@lowers("CastLike")
def convert_like(
    x: Tensor, like: Tensor, *, saturate: Literal[1] = 1, round_mode: str = "up"
) -> Tensor:
    return cast(x, like.dtype)


@lowers("BitCast")
def reinterpret(x: Tensor, *, to: int) -> Tensor:
    dtype = dtype_of(to)
    if BOOL in (x.dtype, dtype) or not (is_float(x.dtype) or is_float(dtype)):
        return cast(x, dtype)
    return elementwise(lambda a: a.bitcast(dtype), x)


@lowers("Dropout")
def dropout(
    x: Tensor, ratio: Tensor | None = None, training: Tensor | None = None, *, seed: int = 0
) -> tuple[Tensor, Tensor]:
    def is_zero(operand: Tensor | None) -> bool:
        return (value := numbers_of(operand)) is not None and not value.any()

    if not (training is None or is_zero(training) or is_zero(ratio)):
        raise UnsupportedError("in training mode it draws random numbers; export for evaluation")
    return x, full(x.function, x.shape, True, BOOL)
