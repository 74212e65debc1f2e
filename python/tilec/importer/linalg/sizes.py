"""Sizes that are known only once the compiler is given the inputs' shapes."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeAlias


@dataclass(frozen=True)
class Applied:
    """An `arith` op on two sizes, where no polynomial can stand for it."""

    op: str
    left: Size
    right: Size


# A string is the name of an i64 SSA value.
Factor: TypeAlias = "str | Applied"
Term: TypeAlias = tuple[tuple[Factor, ...], int]


@dataclass(frozen=True)
class Formula:
    """A polynomial in normal form, so that sizes which are equal usually compare equal."""

    terms: tuple[Term, ...]

    @staticmethod
    def of(factor: Factor) -> Formula:
        return Formula((((factor,), 1),))

    def __add__(self, other: Size) -> Size:
        return _collect([*self.terms, *_terms(other)])

    def __mul__(self, other: Size) -> Size:
        return _collect((a + b, m * n) for a, m in self.terms for b, n in _terms(other))

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> Size:
        return self * -1

    def __sub__(self, other: Size) -> Size:
        return self + -other

    def __rsub__(self, other: Size) -> Size:
        return -self + other

    def __floordiv__(self, other: Size) -> Size:
        return _divide(self, other)

    def __rfloordiv__(self, other: Size) -> Size:
        return _divide(other, self)

    def __mod__(self, other: Size) -> Size:
        return self - self // other * other

    def __rmod__(self, other: Size) -> Size:
        return other - other // self * self


Size: TypeAlias = int | Formula
Shape: TypeAlias = tuple[Size, ...]


def _terms(size: Size) -> tuple[Term, ...]:
    return size.terms if isinstance(size, Formula) else (((), size),)


def _collect(terms: Iterable[Term]) -> Size:
    sums = Counter[tuple[Factor, ...]]()
    for factors, coefficient in terms:
        sums[tuple(sorted(factors, key=repr))] += coefficient
    kept = sorted((term for term in sums.items() if term[1]), key=repr)
    return Formula(tuple(kept)) if any(factors for factors, _ in kept) else sums[()]


def _divide(dividend: Size, divisor: Size) -> Size:
    if dividend == divisor:
        return 1
    (factors, n), *more = _terms(divisor)
    terms = [(Counter(own), m) for own, m in _terms(dividend)]
    if n and not more and all(m % n == 0 and own >= Counter(factors) for own, m in terms):
        return _collect((tuple((own - Counter(factors)).elements()), m // n) for own, m in terms)
    return Formula.of(Applied("floordivsi", dividend, divisor))


def larger(a: Size, b: Size) -> Size:
    if isinstance(gap := a - b, int):
        return a if gap > 0 else b
    return Formula.of(Applied("maxsi", a, b))


def smaller(a: Size, b: Size) -> Size:
    if isinstance(gap := a - b, int):
        return b if gap > 0 else a
    return Formula.of(Applied("minsi", a, b))


def ceil_divide(a: Size, b: Size) -> Size:
    return (a + b - 1) // b


def count(shape: Iterable[Size]) -> Size:
    """How many elements a shape has."""
    one: Size = 1
    return math.prod(shape, start=one)
