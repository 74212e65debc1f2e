"""Matrix products, and the transforms that are made of them."""

import functools
import math
import operator
import string
from collections.abc import Sequence
from typing import Literal

import numpy as np
from onnx import helper

from tilec.importer.linalg import products
from tilec.importer.linalg.builder import Tensor
from tilec.importer.linalg.control import require_equal
from tilec.importer.linalg.dtypes import DType, UnsupportedError, is_float, widened
from tilec.importer.linalg.loops import Point, cast, elementwise, fold, full, generate
from tilec.importer.linalg.reductions import extreme
from tilec.importer.linalg.scalars import Scalar, where
from tilec.importer.linalg.sizes import Size, smaller
from tilec.importer.linalg.views import move_axis, narrow, reshape, select
from tilec.importer.onnx.folding import evaluate
from tilec.importer.onnx.operators.arithmetic import pointwise
from tilec.importer.onnx.table import Site, lowers
from tilec.importer.onnx.values import (
    axis_of,
    common_shape,
    common_size,
    conform,
    fixed,
    numbers,
    sizes,
)


def multiply(a: Tensor, b: Tensor, dtype: DType | None = None) -> Tensor:
    require_equal(a.function, a.shape[-1], b.shape[-2:][0], "the inner sizes")
    batch = common_shape(a.function, a.shape[:-2], b.shape[:-2])
    a, b = (conform(x, [*batch, *x.shape[-2:]]) for x in (a, b))
    return products.matmul(a, b, dtype)


@lowers("MatMul")
def matmul(a: Tensor, b: Tensor) -> Tensor:
    return multiply(a, b)


def transposed(x: Tensor, wanted: int) -> Tensor:
    return move_axis(x, x.rank - 1, x.rank - 2) if wanted and x.rank > 1 else x


@lowers("Gemm")
def gemm(
    a: Tensor,
    b: Tensor,
    c: Tensor | None = None,
    *,
    alpha: float = 1,
    beta: float = 1,
    transA: Literal[0, 1] = 0,
    transB: Literal[0, 1] = 0,
) -> Tensor:
    if not (is_float(a.dtype) or (alpha % 1 == 0 and beta % 1 == 0)):
        raise UnsupportedError(f"it scales integers by {alpha} and {beta}")

    def scaled(x: Scalar, factor: float) -> Scalar:
        return x.to(y.dtype) if factor == 1 else x.to(y.dtype) * factor

    y = multiply(transposed(a, transA), transposed(b, transB), widened(a.dtype))
    if c is not None and beta != 0:
        y = pointwise(lambda product, bias: scaled(product, alpha) + scaled(bias, beta), y, c)
    elif alpha != 1:
        y = elementwise(scaled, y, alpha)
    return cast(y, a.dtype)


def parse_equation(equation: str, operands: Sequence[Tensor]) -> tuple[list[str], str]:
    """The labels of each operand's axes and of the result's. An ellipsis becomes digits."""
    left, arrow, right = equation.replace(" ", "").partition("->")
    terms = left.split(",")
    if len(terms) != len(operands) or set(equation) - set(string.ascii_letters + " ,.->"):
        raise UnsupportedError(
            f"the equation '{equation}' does not fit its {len(operands)} operands"
        )
    hidden = [
        x.rank - len(term.replace("...", "")) for term, x in zip(terms, operands, strict=True)
    ]
    batch = string.digits[: max(hidden)]
    terms = [
        term.replace("...", batch[len(batch) - n :]) for term, n in zip(terms, hidden, strict=True)
    ]
    if [len(term) for term in terms] != [x.rank for x in operands]:
        raise UnsupportedError(f"the equation '{equation}' does not fit the ranks of its operands")
    single = sorted(label for label in left if label.isalpha() and left.count(label) == 1)
    return terms, right.replace("...", batch) if arrow else batch + "".join(single)


def contract(factors: list[tuple[str, Tensor]], result: str, extents: dict[str, Size]) -> Tensor:
    """The sum, over the labels that the result lacks, of the product of one or two factors."""
    f, dtype = factors[0][1].function, widened(factors[0][1].dtype)
    summed = [
        label
        for label in extents
        if label not in result and any(label in term for term, _ in factors)
    ]

    def product(point: Point, offset: Point) -> Scalar:
        at = dict(zip([*result, *summed], point + offset, strict=True))

        def read(term: str, x: Tensor) -> Scalar:
            axes = zip(term, x.shape, strict=True)
            return x.at(*(0 if n == 1 else at[label] for label, n in axes)).to(dtype)

        return functools.reduce(operator.mul, (read(*factor) for factor in factors))

    shape = [extents[label] for label in result]
    if not summed:
        return generate(f, shape, lambda point: product(point, []))
    inner = [extents[label] for label in summed]
    return fold(full(f, shape, 0, dtype), inner, lambda total, *place: total + product(*place))


@lowers("Einsum")
def einsum(*operands: Tensor, equation: str) -> Tensor:
    (terms, result), f = parse_equation(equation, operands), operands[0].function
    extents: dict[str, Size] = {}
    for term, x in zip(terms, operands, strict=True):
        for label, n in zip(term, x.shape, strict=True):
            extents[label] = common_size(f, extents.get(label, 1), n)
    factors = [
        (term, conform(x, [extents[label] for label in term]))
        for term, x in zip(terms, operands, strict=True)
    ]
    while len(factors) > 2:
        later = result + "".join(term for term, _ in factors[2:])
        kept = "".join(
            label for label in dict.fromkeys(factors[0][0] + factors[1][0]) if label in later
        )
        factors[:2] = [(kept, cast(contract(factors[:2], kept, extents), operands[0].dtype))]
    return cast(contract(factors, result, extents), operands[0].dtype)


@lowers("Det")
def determinant(x: Tensor) -> Tensor:
    """Gaussian elimination, with the largest element of each column as its pivot."""
    f, rows, rest = x.function, x.rank - 2, cast(x, widened(x.dtype))
    result = full(f, x.shape[:-2], 1, rest.dtype)

    def eliminate(matrix: Tensor, result: Tensor) -> tuple[Tensor, Tensor]:
        chosen = extreme(elementwise(abs, select(matrix, rows + 1, 0)), "max", rows)[1]

        def with_sign(point: Point) -> Scalar:
            pivot = matrix.at(*point, chosen.at(*point), 0)
            return result.at(*point) * where(chosen.at(*point).eq(0), pivot, -pivot)

        def remainder(point: Point) -> Scalar:
            *batch, i, j = point
            top = chosen.at(*batch)
            own, pivot = where(top.eq(i + 1), 0, i + 1), matrix.at(*batch, top, 0)
            share = matrix.at(*batch, own, 0) / where(pivot.eq(0), 1, pivot)
            return matrix.at(*batch, own, j + 1) - share * matrix.at(*batch, top, j + 1)

        smaller_shape = [*x.shape[:-2], *(n - 1 for n in matrix.shape[-2:])]
        return generate(f, smaller_shape, remainder), generate(f, result.shape, with_sign)

    for _ in range(fixed(x.shape[-1], "the size of its matrices")):
        rest, result = eliminate(rest, result)
    return cast(result, x.dtype)


def fourier(x: Tensor, length: Size, inverse: bool, onesided: bool) -> Tensor:
    """Along the last axis but one, as a product. The last holds a real and an imaginary part."""
    f, dtype, parts = x.function, widened(x.dtype), fixed(x.shape[-1], "its last size")
    half, to_real = length // 2 + 1, inverse and onesided
    read = smaller(x.shape[-2], half if to_real else length)

    def entry(point: Point) -> Scalar:
        j, part, k, result_part = point
        # The product of positions is reduced as an integer, which keeps long transforms accurate.
        angle = (j * k).fmod(length).to(dtype) * (2 * math.pi if inverse else -2 * math.pi) / length
        sine = angle.apply("math.sin")
        weight = where(
            part.eq(result_part), angle.apply("math.cos"), where(part.eq(0), sine, -sine)
        )
        if to_real:
            weight = where(j.eq(0) | (2 * j).eq(length), weight, 2 * weight)
        return weight / length if inverse else weight

    written = [half if onesided and not inverse else length, 1 if to_real else 2]
    matrix = reshape(
        generate(f, [read, parts, *written], entry), [read * parts, written[0] * written[1]]
    )
    signal = reshape(narrow(cast(x, dtype), x.rank - 2, 0, read), [*x.shape[:-2], read * parts])
    return cast(reshape(products.matmul(signal, matrix), [*x.shape[:-2], *written]), x.dtype)


@lowers("DFT")
def dft(
    x: Tensor,
    length: Tensor | None = None,
    chosen: Tensor | None = None,
    *,
    site: Site,
    axis: int | None = None,
    inverse: Literal[0, 1] = 0,
    onesided: Literal[0, 1] = 0,
) -> Tensor:
    """Before opset 20, the axis is an attribute with another default."""
    if axis is None:
        axis = numbers(chosen, "axis")[0] if chosen else 1 if site.opset < 20 else -2
    axis = axis_of(x.rank, axis)
    n = 2 * x.shape[axis] - 2 if inverse and onesided else x.shape[axis]
    n = sizes(length)[0] if length else n
    y = fourier(move_axis(x, axis, x.rank - 2), n, bool(inverse), bool(onesided))
    return move_axis(y, x.rank - 2, axis)


@lowers("MelWeightMatrix")
def mel_weights(*operands: Tensor, output_datatype: int = 1) -> Tensor:
    """A constant, which ONNX's own evaluator computes."""
    arrays = [np.array(numbers(x, "operands")[0], x.dtype) for x in operands]
    node = helper.make_node("MelWeightMatrix", "abcde", "y", output_datatype=output_datatype)
    return operands[0].function.constant(evaluate(node, 17, arrays)[0])


@lowers("STFT")
def stft(
    x: Tensor,
    step: Tensor,
    window: Tensor | None = None,
    length: Tensor | None = None,
    *,
    onesided: Literal[0, 1] = 1,
) -> Tensor:
    x = x if x.rank == 3 else reshape(x, [*x.shape, 1])
    n = window.shape[0] if window else sizes(length)[0] if length else x.shape[1]
    hop = sizes(step)[0]

    def sample(point: Point) -> Scalar:
        batch, frame, i, part = point
        value = x.at(batch, frame * hop + i, part)
        return value * window.at(i) if window else value

    frames = generate(x.function, [x.shape[0], (x.shape[1] - n) // hop + 1, n, x.shape[2]], sample)
    return fourier(frames, n, inverse=False, onesided=bool(onesided))
