"""Matrix products and attention."""

import operator
from collections.abc import Callable, Sequence

from tilec.importer.linalg.builder import Function, Tensor, typed_list
from tilec.importer.linalg.dtypes import FLOAT64, DType, literal, widened
from tilec.importer.linalg.loops import (
    Point,
    broadcast_shape,
    cast,
    elementwise,
    empty,
    fold,
    full,
)
from tilec.importer.linalg.scalars import Scalar
from tilec.importer.linalg.sizes import Size, count
from tilec.importer.linalg.views import broadcast, reshape, unsqueeze


def sum_of_products(
    f: Function,
    shape: Sequence[Size],
    extents: Sequence[Size],
    factors: Callable[[Point, Point], tuple[Scalar, Scalar]],
    dtype: DType,
) -> Tensor:
    """At each point, the sum over `extents` of the product of `factors(point, offset)`."""

    def step(total: Scalar, point: Point, offset: Point) -> Scalar:
        a, b = factors(point, offset)
        return total + a.to(dtype) * b.to(dtype)

    return fold(full(f, shape, 0, dtype), extents, step)


def matmul(a: Tensor, b: Tensor, dtype: DType | None = None) -> Tensor:
    """As numpy's. It sums in `dtype` if one is given, and gives that type."""
    if a.rank == 1 or b.rank == 1:
        rows, columns = a.shape[-2:-1], b.shape[-1:] if b.rank > 1 else ()
        y = matmul(a if rows else unsqueeze(a, 0), b if columns else unsqueeze(b, 1), dtype)
        return reshape(y, [*y.shape[:-2], *rows, *columns])
    shape = [*broadcast_shape(a.shape[:-2], b.shape[:-2]), a.shape[-2], b.shape[-1]]
    if a.rank > 2 and b.rank == 2:
        return reshape(matmul(reshape(a, [count(a.shape[:-1]), a.shape[-1]]), b, dtype), shape)

    def factors(point: Point, offset: Point) -> tuple[Scalar, Scalar]:
        def batch(x: Tensor) -> list[Scalar | int]:
            return [0 if n == 1 else i for n, i in zip(x.shape, point[-x.rank : -2], strict=False)]

        return a.at(*batch(a), point[-2], *offset), b.at(*batch(b), *offset, point[-1])

    y = sum_of_products(a.function, shape, a.shape[-1:], factors, dtype or widened(a.dtype))
    return cast(y, dtype or a.dtype)


def attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: Tensor | None = None,
    scale: float | None = None,
    is_causal: bool = False,
) -> Tensor:
    """Over the last two axes, which are positions and channels. The others are broadcast.

    A mask is added to the scores or, if boolean, is true where a key is seen. A query that sees no
    key gives zeros. If `is_causal`, query i sees the keys up to i.
    """
    f, operands = query.function, [query, key, value]
    batch = broadcast_shape(*(x.shape[:-2] for x in (*operands, mask) if x is not None))
    operands = [broadcast(x, [*batch, *x.shape[-2:]]) for x in operands]
    if mask is not None:
        operands.append(broadcast(mask, [*batch, query.shape[-2], key.shape[-2]]))
    if scale is not None and scale <= 0:
        # The softmax kernel finds a row's maximum before it scales.
        operands[0], scale = elementwise(operator.mul, operands[0], scale), 1.0
    settings = [f"is_causal = {str(is_causal).lower()}"]
    settings += [] if scale is None else [f"scale = {literal(scale, FLOAT64)} : f64"]
    output = empty(f, [*batch, query.shape[-2], value.shape[-1]], query.dtype)
    op = f"tm_tensor.attention {{{', '.join(settings)}}} ins({typed_list(operands)})"
    return f.tensor(f"{op} outs({typed_list([output])}) ->", output.shape, output.dtype)
