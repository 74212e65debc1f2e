"""Elementwise ops, with numpy's broadcasting."""

import math

import numpy as np

from .builder import DTYPES, FLOATS, Builder, Value, bit_width, require, round_to, ulp

# Each is monotonic wherever it is continuous, so its error is greatest at an end of the interval.
FUNCTIONS = {
    "math.exp": np.exp,
    "math.log": np.log,
    "math.tanh": np.tanh,
    "math.erf": np.vectorize(math.erf, otypes=[float]),
    "math.atan": np.arctan,
    "math.sqrt": np.sqrt,
    "math.rsqrt": lambda x: 1 / np.sqrt(x),
}
WAVES = {"math.sin": np.sin, "math.cos": np.cos}
STEPS = {"math.floor": np.floor, "math.ceil": np.ceil, "math.roundeven": np.rint}
# Each gives the result and its error before rounding, from two operands and their errors.
ARITHMETIC = {
    "arith.addf": lambda x, y, dx, dy: (x + y, dx + dy),
    "arith.subf": lambda x, y, dx, dy: (x - y, dx + dy),
    "arith.mulf": lambda x, y, dx, dy: (x * y, abs(x) * dy + abs(y) * dx + dx * dy),
    "arith.divf": lambda x, y, dx, dy: (x / y, (dx + abs(x / y) * dy) / (abs(y) - dy)),
    "arith.maximumf": lambda x, y, dx, dy: (np.maximum(x, y), np.maximum(dx, dy)),
    "arith.minimumf": lambda x, y, dx, dy: (np.minimum(x, y), np.maximum(dx, dy)),
}


def unsigned(x):
    return x.astype(f"u{x.itemsize}")


BITWISE = {"arith.andi": np.bitwise_and, "arith.ori": np.bitwise_or, "arith.xori": np.bitwise_xor}
INTEGER = BITWISE | {
    "arith.addi": np.add,
    "arith.subi": np.subtract,
    "arith.muli": np.multiply,
    "arith.maxsi": np.maximum,
    "arith.minsi": np.minimum,
    "arith.maxui": lambda x, y: np.maximum(unsigned(x), unsigned(y)),
}
# Defined for a second operand from 1 to 7.
BY_SMALL_CONSTANT = {
    "arith.divsi": lambda x, y: (x - np.fmod(x, y)) // y,
    "arith.floordivsi": np.floor_divide,
    "arith.remsi": np.fmod,
    "arith.divui": lambda x, y: unsigned(x) // unsigned(y),
    "arith.remui": lambda x, y: unsigned(x) % unsigned(y),
    "arith.shli": np.left_shift,
    "arith.shrsi": np.right_shift,
    "arith.shrui": lambda x, y: unsigned(x) >> unsigned(y),
}
COMPARISONS = {"lt": np.less, "le": np.less_equal, "gt": np.greater, "eq": np.equal}


class Scalar(Value):
    """A value that is not a tensor."""


def as_operand(b: Builder, operand: Value | float, element: str) -> Value:
    """A number becomes a scalar constant, which a loop body reads from outside."""
    if isinstance(operand, Value):
        return operand
    data = round_to(element, operand) if element in FLOATS else DTYPES[element](operand)
    return Scalar(b.scalar(operand, element), element, np.asarray(data), np.zeros(()))


def apply(b: Builder, template: str, args: list[Value], element: str, data, error=0.0) -> Value:
    """`template` is the body's one op, with a {} for each operand."""
    shape = np.shape(data)
    tensors = [v for v in args if not isinstance(v, Scalar)]
    maps = [
        [
            f"d{axis}" if n == shape[axis] else "0"
            for axis, n in enumerate(v.shape, len(shape) - v.rank)
        ]
        for v in tensors
    ]
    arguments = (f"%a{i}" for i in range(len(tensors)))
    names = [v.name if isinstance(v, Scalar) else next(arguments) for v in args]
    return b.map(tensors, maps, [f"%r = {template.format(*names)}"], element, data, error)


def with_rounding(element: str, data, error):
    """An exact result that the type can hold stays exact."""
    is_exact = (error == 0) & (round_to(element, data) == data)
    return np.where(is_exact, 0.0, error + ulp(element, abs(data) + error))


def unary(b: Builder, op: str, x: Value) -> Value:
    low, high = x.data - x.error, x.data + x.error
    if op in ("arith.negf", "math.absf"):
        data, error = -x.data if op == "arith.negf" else abs(x.data), x.error
    elif op in STEPS:
        data, error = STEPS[op](x.data), 0.0
        require(np.array_equal(STEPS[op](low), STEPS[op](high)))
    else:
        f = (FUNCTIONS | WAVES)[op]
        data = f(x.data)
        require(np.isfinite(data).all())
        spread = x.error if op in WAVES else np.maximum(abs(f(low) - data), abs(f(high) - data))
        # Libraries compute these in f32, to a few units; some only relative to 1.
        scale = data if op in ("math.exp", "math.sqrt", "math.rsqrt") else np.maximum(abs(data), 1)
        error = spread + 4 * ulp("f32", scale) + ulp(x.element, abs(data) + spread)
    return apply(b, f"{op} {{}} : {x.element}", [x], x.element, data, error)


def binary(b: Builder, op: str, x: Value | float, y: Value | float) -> Value:
    element = (x if isinstance(x, Value) else y).element
    x, y = as_operand(b, x, element), as_operand(b, y, element)
    if op in ARITHMETIC:
        require(op != "arith.divf" or np.all(abs(y.data) > 2 * y.error))
        data, error = ARITHMETIC[op](x.data, y.data, x.error, y.error)
        if op == "arith.divf":  # It may become a multiplication by the reciprocal.
            error = error + ulp(element, data)
        if op not in ("arith.maximumf", "arith.minimumf"):
            error = with_rounding(element, data, error)
    else:
        data, error = (INTEGER | BY_SMALL_CONSTANT)[op](x.data, y.data), 0.0
    return apply(b, f"{op} {{}}, {{}} : {element}", [x, y], element, data, error)


def compare(b: Builder, relation: str, x: Value, y: Value | float) -> Value:
    y = as_operand(b, y, x.element)
    if x.is_float:
        doubt = x.error + y.error
        require(np.all((doubt == 0) | (abs(x.data - y.data) > doubt)))
        op = f"arith.cmpf o{relation}"
    else:
        op = f"arith.cmpi {'' if relation == 'eq' else 's'}{relation}"
    data = COMPARISONS[relation](x.data, y.data)
    return apply(b, f"{op}, {{}}, {{}} : {x.element}", [x, y], "i1", data)


def select(b: Builder, condition: Value, x: Value, y: Value | float) -> Value:
    y = as_operand(b, y, x.element)
    data = np.where(condition.data, x.data, y.data)
    error = np.where(condition.data, x.error, y.error)
    template = f"arith.select {{}}, {{}}, {{}} : {x.element}"
    return apply(b, template, [condition, x, y], x.element, data, error)


def cast(b: Builder, x: Value, element: str) -> Value:
    if element == x.element:
        return x
    data, error, widens = x.data, x.error, bit_width(element) > bit_width(x.element)
    if element in FLOATS:
        if x.is_float and bit_width(element) == bit_width(x.element):
            return cast(b, cast(b, x, "f32"), element)
        from_float = "extf" if widens else "truncf"
        op = from_float if x.is_float else "uitofp" if x.element == "i1" else "sitofp"
        error = with_rounding(element, data.astype("f8"), error)
    elif x.is_float:
        require(np.all(abs(data) < 127))
        require(np.array_equal(np.trunc(data - error), np.trunc(data + error)))
        op, data, error = "fptosi", np.trunc(data), 0.0
    elif widens and (x.element == "i1" or b.chance(0.3)):
        op, data = "extui", unsigned(data)
    else:
        op = "extsi" if widens else "trunci"
    return apply(b, f"arith.{op} {{}} : {x.element} to {element}", [x], element, data, error)


def iota(b: Builder, shape: tuple[int, ...], axis: int) -> Value:
    body = [f"%i = linalg.index {axis} : index", "%r = arith.index_cast %i : index to i64"]
    return b.map([], [], body, "i64", np.indices(shape)[axis])
