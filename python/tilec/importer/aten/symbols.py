"""PyTorch's symbolic numbers, which are sympy expressions, as sizes and scalars."""

import functools
import operator
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import sympy

from tilec.importer.aten.table import DEPENDS_ON_DATA
from tilec.importer.linalg.builder import Function
from tilec.importer.linalg.dtypes import BOOL, FLOAT32, INT64, UnsupportedError
from tilec.importer.linalg.scalars import Operand, Scalar, maximum, minimum
from tilec.importer.linalg.sizes import Formula, Size, larger, smaller

# By the name of sympy's class, or PyTorch's.
OF_SIZES: dict[str, Callable[[Any, Any], Any]] = {
    "Add": operator.add,
    "Mul": operator.mul,
    "FloorDiv": operator.floordiv,
    "CleanDiv": operator.floordiv,
    "Mod": operator.mod,
    "PythonMod": operator.mod,
    "Max": larger,
    "Min": smaller,
}
OF_SCALARS: dict[str, Callable[[Any, Any], Any]] = {
    "Add": operator.add,
    "Mul": operator.mul,
    "Max": maximum,
    "Min": minimum,
    "Pow": operator.pow,
    "FloatPow": operator.pow,
    "FloatTrueDiv": operator.truediv,
    "IntTrueDiv": operator.truediv,
}
OF_TRUTHS: dict[str, Callable[[Any, Any], Any]] = {"And": operator.and_, "Or": operator.or_}
RELATIONS: dict[str, Callable[[Any, Any], Any]] = {
    "==": Scalar.eq,
    "!=": Scalar.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
# A size times such a fraction is exact in Python's floats, and so equals our integer arithmetic.
LARGEST_EXACT_DENOMINATOR = 2**16


def unsupported(expression: Any) -> UnsupportedError:
    return UnsupportedError(f"it needs {expression}, which is not supported while a size is open")


class Symbols:
    """The values of an export's symbols: the inputs' open sizes, and numbers read from tensors."""

    def __init__(self, f: Function) -> None:
        self.f = f
        self.sizes: dict[Any, Size] = {}
        self.data: dict[Any, Scalar] = {}

    def bind_size(self, expression: Any, size: Size) -> None:
        """An input's size is a symbol, or a linear function of one."""
        if len(unknown := expression.free_symbols - self.sizes.keys()) == 1:
            (symbol,) = unknown
            offset, slope = expression.subs(symbol, 0), expression.coeff(symbol)
            self.sizes[symbol] = (size - self.size(offset)) // self.size(slope)

    def extent(self, size: Any) -> Size:
        """One size of a traced tensor."""
        if isinstance(size, int):
            return size
        if not size.node.expr.free_symbols <= self.sizes.keys():
            raise UnsupportedError(DEPENDS_ON_DATA)
        return self.size(size.node.expr)

    def value(self, expression: Any) -> Operand:
        if expression.is_Relational or isinstance(expression, sympy.logic.boolalg.BooleanFunction):
            return self.truth(expression)
        if expression in (sympy.true, sympy.false):
            return bool(expression)
        if expression.is_integer:
            return self.size(expression)
        return float(expression) if expression.is_Number else self.real(expression)

    def size(self, expression: Any) -> Size:
        name, args = type(expression).__name__, expression.args
        if expression.is_Integer:
            return int(expression)
        if expression in self.sizes:
            return self.sizes[expression]
        if expression in self.data:
            return Formula.of(self.data[expression].to(INT64).name)
        if name in OF_SIZES:
            return functools.reduce(OF_SIZES[name], map(self.size, args))
        if name in ("Pow", "PowByNatural") and args[1].is_Integer and args[1] > 0:
            return functools.reduce(operator.mul, [self.size(args[0])] * int(args[1]))
        if name not in ("FloorToInt", "CeilToInt", "TruncToInt"):
            raise unsupported(expression)
        if name == "TruncToInt" and args[0].free_symbols & self.data.keys():
            return Formula.of(self.real(args[0]).to(INT64).name)
        top, bottom = self._ratio(args[0])
        floor, ceiling = top // bottom, -(-top // bottom)
        if name == "TruncToInt":
            return larger(floor, 0) + smaller(ceiling, 0)
        return floor if name == "FloorToInt" else ceiling

    def _ratio(self, expression: Any) -> tuple[Size, Size]:
        """A float as two integers, since the machine's f32 could round a size the wrong way."""
        name, args = type(expression).__name__, expression.args
        if expression.is_integer or name == "ToFloat":
            return self.size(expression if expression.is_integer else args[0]), 1
        if expression.is_Number:
            fraction = Fraction(float(expression))
            if fraction.denominator <= LARGEST_EXACT_DENOMINATOR:
                return fraction.numerator, fraction.denominator
        if name not in ("Add", "Mul", "IntTrueDiv", "FloatTrueDiv"):
            raise unsupported(expression)
        (a, b), *rest = map(self._ratio, args)
        for c, d in rest:
            top = a * d + b * c if name == "Add" else a * (c if name == "Mul" else d)
            a, b = top, b * (d if name in ("Add", "Mul") else c)
        return a, b

    def real(self, expression: Any) -> Scalar:
        name, args = type(expression).__name__, expression.args
        if expression in self.data:
            return self.data[expression].to(FLOAT32)
        if expression.is_integer or expression.is_Number:
            return self.f.scalar(self.value(expression), FLOAT32)
        if name == "ToFloat":
            return self.real(args[0])
        if name in OF_SCALARS:
            return functools.reduce(OF_SCALARS[name], map(self.real, args))
        if name.startswith("OpaqueUnaryFn_"):
            return self.real(args[0]).apply(name.replace("OpaqueUnaryFn_", "math."))
        raise unsupported(expression)

    def truth(self, expression: Any) -> Scalar:
        name, args = type(expression).__name__, expression.args
        if expression in (sympy.true, sympy.false):
            return self.f.scalar(bool(expression), BOOL)
        if name == "Not":
            return ~self.truth(args[0])
        if name in OF_TRUTHS:
            return functools.reduce(OF_TRUTHS[name], map(self.truth, args))
        if not expression.is_Relational:
            raise unsupported(expression)
        is_exact = all(side.is_integer for side in args)
        sides = (self.f.scalar(self.size(x)) if is_exact else self.real(x) for x in args)
        return RELATIONS[expression.rel_op](*sides)
