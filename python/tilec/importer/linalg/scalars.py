"""Arithmetic on single elements. A number or a size takes the type of the scalar beside it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

from tilec.importer.linalg.dtypes import (
    BOOL,
    FLOAT32,
    INT32,
    INT64,
    DType,
    Number,
    is_float,
    is_unsigned,
    type_name,
)
from tilec.importer.linalg.sizes import Formula

if TYPE_CHECKING:
    from tilec.importer.linalg.builder import Function

Operand: TypeAlias = "Scalar | Formula | Number"


@dataclass(frozen=True, eq=False)
class Scalar:
    function: Function
    name: str
    dtype: DType

    @property
    def type(self) -> str:
        return type_name(self.dtype)

    def like(self, value: Operand) -> Scalar:
        return self.function.scalar(value, self.dtype)

    def apply(self, op: str, *others: Operand) -> Scalar:
        """An op whose operands and result have one type, such as `math.exp`."""
        names = ", ".join([self.name, *(self.like(other).name for other in others)])
        return Scalar(self.function, self.function.emit(f"{op} {names} : {self.type}"), self.dtype)

    def _choose(self, real: str, signed: str, unsigned: str = "") -> str:
        if is_float(self.dtype):
            return real
        return unsigned if unsigned and is_unsigned(self.dtype) else signed

    def _convert(self, op: str, dtype: DType) -> Scalar:
        name = self.function.emit(f"arith.{op} {self.name} : {self.type} to {type_name(dtype)}")
        return Scalar(self.function, name, dtype)

    def to(self, dtype: DType) -> Scalar:
        """Converts as C does, except that a float wraps around a narrow integer."""
        grows = dtype.itemsize > self.dtype.itemsize or self.dtype == BOOL
        if self.type == type_name(dtype):
            return Scalar(self.function, self.name, dtype)
        if dtype == BOOL:
            return self.ne(0)
        if is_float(self.dtype) and is_float(dtype):
            if dtype.itemsize == self.dtype.itemsize:
                return self.to(FLOAT32).to(dtype)
            return self._convert("extf" if grows else "truncf", dtype)
        if is_float(self.dtype):
            if dtype.itemsize < INT32.itemsize:
                return self.to(INT32).to(dtype)
            return self._convert("fptoui" if is_unsigned(dtype) else "fptosi", dtype)
        if is_float(dtype):
            return self._convert(self._choose("", "sitofp", "uitofp"), dtype)
        return self._convert(self._choose("", "extsi", "extui") if grows else "trunci", dtype)

    def bitcast(self, dtype: DType) -> Scalar:
        return self._convert("bitcast", dtype)

    def __add__(self, other: Operand) -> Scalar:
        """For booleans, a sum is `or`."""
        op = "ori" if self.dtype == BOOL else self._choose("addf", "addi")
        return self.apply(f"arith.{op}", other)

    def __sub__(self, other: Operand) -> Scalar:
        return self.apply(f"arith.{self._choose('subf', 'subi')}", other)

    def __mul__(self, other: Operand) -> Scalar:
        op = "andi" if self.dtype == BOOL else self._choose("mulf", "muli")
        return self.apply(f"arith.{op}", other)

    def __truediv__(self, other: Operand) -> Scalar:
        """Integers round towards zero."""
        return self.apply(f"arith.{self._choose('divf', 'divsi', 'divui')}", other)

    def fmod(self, other: Operand) -> Scalar:
        """The remainder with the sign of the dividend."""
        return self.apply(f"arith.{self._choose('remf', 'remsi', 'remui')}", other)

    def __mod__(self, other: Operand) -> Scalar:
        """The remainder with the sign of the divisor."""
        rest, divisor = self.fmod(other), self.like(other)
        if is_unsigned(self.dtype):
            return rest
        return where(rest.ne(0) & ((rest < 0) ^ (divisor < 0)), rest + divisor, rest)

    def __floordiv__(self, other: Operand) -> Scalar:
        if not is_float(self.dtype):
            return self.apply(f"arith.{self._choose('', 'floordivsi', 'divui')}", other)
        # The floor of a rounded quotient can be one too large, but the remainder is exact.
        rest, divisor = self.fmod(other), self.like(other)
        whole = ((self - rest) / divisor).apply("math.round")
        whole = where(rest.ne(0) & ((rest < 0) ^ (divisor < 0)), whole - 1, whole)
        return where(divisor.eq(0), self / divisor, whole)

    def __pow__(self, other: Operand) -> Scalar:
        if is_unsigned(self.dtype) and self.dtype.itemsize < INT64.itemsize:
            # `ipowi` would take a large exponent for a negative one.
            return (self.to(INT64) ** self.like(other)).to(self.dtype)
        return self.apply(f"math.{self._choose('powf', 'ipowi')}", other)

    def __and__(self, other: Operand) -> Scalar:
        return self.apply("arith.andi", other)

    def __or__(self, other: Operand) -> Scalar:
        return self.apply("arith.ori", other)

    def __xor__(self, other: Operand) -> Scalar:
        return self.apply("arith.xori", other)

    def __lshift__(self, other: Operand) -> Scalar:
        return self.apply("arith.shli", other)

    def __rshift__(self, other: Operand) -> Scalar:
        return self.apply(f"arith.{self._choose('', 'shrsi', 'shrui')}", other)

    __radd__ = __add__
    __rmul__ = __mul__

    def __rsub__(self, other: Operand) -> Scalar:
        return self.like(other) - self

    def __rtruediv__(self, other: Operand) -> Scalar:
        return self.like(other) / self

    def __neg__(self) -> Scalar:
        return self.apply("arith.negf") if is_float(self.dtype) else 0 - self

    def __abs__(self) -> Scalar:
        if is_unsigned(self.dtype):
            return self
        return self.apply(f"math.{self._choose('absf', 'absi')}")

    def __invert__(self) -> Scalar:
        return self ^ -1

    def _compare(self, real: str, signed: str, unsigned: str, other: Operand) -> Scalar:
        op = f"arith.{self._choose('cmpf', 'cmpi')} {self._choose(real, signed, unsigned)},"
        return Scalar(self.function, self.apply(op, other).name, BOOL)

    def eq(self, other: Operand) -> Scalar:
        return self._compare("oeq", "eq", "eq", other)

    def ne(self, other: Operand) -> Scalar:
        return self._compare("une", "ne", "ne", other)

    def __lt__(self, other: Operand) -> Scalar:
        return self._compare("olt", "slt", "ult", other)

    def __le__(self, other: Operand) -> Scalar:
        return self._compare("ole", "sle", "ule", other)

    def __gt__(self, other: Operand) -> Scalar:
        return self._compare("ogt", "sgt", "ugt", other)

    def __ge__(self, other: Operand) -> Scalar:
        return self._compare("oge", "sge", "uge", other)

    def is_nan(self) -> Scalar:
        return self.ne(self) if is_float(self.dtype) else self.function.scalar(False, BOOL)

    def __bool__(self) -> bool:
        raise TypeError("a scalar has no value until the program runs: use where()")


def where(condition: Scalar, a: Operand, b: Operand) -> Scalar:
    """One of `a` and `b` must be a scalar."""
    typed = a if isinstance(a, Scalar) else b
    assert isinstance(typed, Scalar)
    return typed.like(a).apply(f"arith.select {condition.name},", b)


def maximum(a: Scalar, b: Operand) -> Scalar:
    """NaN if either is."""
    return a.apply(f"arith.{a._choose('maximumf', 'maxsi', 'maxui')}", b)


def minimum(a: Scalar, b: Operand) -> Scalar:
    """NaN if either is."""
    return a.apply(f"arith.{a._choose('minimumf', 'minsi', 'minui')}", b)
