"""Reading and writing at positions that data gives.

An index may have any integer type. With `wraps`, a negative one counts from the end. The simulator
refuses an input that is out of range as an index, and a computed index is clamped.
"""

from collections.abc import Sequence

from tilec.importer.linalg.builder import Tensor, typed_list
from tilec.importer.linalg.dtypes import INT64
from tilec.importer.linalg.loops import (
    Point,
    broadcast_shape,
    element_of,
    elementwise,
    generate,
    iota,
)
from tilec.importer.linalg.reductions import Combine
from tilec.importer.linalg.scalars import Scalar, where
from tilec.importer.linalg.sizes import Size, count
from tilec.importer.linalg.views import broadcast, extract, permute, reshape, with_item


def checked(index: Scalar, size: Size, wraps: bool) -> Scalar:
    index = index.to(INT64)
    index.function.require(index >= (-size if wraps else 0), "an index is out of range")
    index.function.require(index < size, "an index is out of range")
    return where(index < 0, index + size, index) if wraps else index


def _element(x: Tensor, point: Point) -> Scalar:
    """Of x as broadcast to the point's rank."""
    own = point[len(point) - x.rank :]
    return x.at(*(0 if n == 1 else i for n, i in zip(x.shape, own, strict=True)))


def take(x: Tensor, indices: Sequence[Tensor], axis: int = 0, wraps: bool = True) -> Tensor:
    """The indices address successive axes from `axis` on, and their shape replaces those axes."""
    picked = broadcast_shape(*(index.shape for index in indices))
    end = axis + len(picked)

    def look_up(point: Point) -> Scalar:
        rows = [
            checked(_element(index, point[axis:end]), size, wraps)
            for index, size in zip(indices, x.shape[axis:], strict=False)
        ]
        return x.at(*point[:axis], *rows, *point[end:])

    return generate(
        x.function, [*x.shape[:axis], *picked, *x.shape[axis + len(indices) :]], look_up
    )


def take_along(x: Tensor, index: Tensor, axis: int, wraps: bool = True) -> Tensor:
    """The result has the index's shape, and each element's own position on the other axes."""

    def look_up(point: Point) -> Scalar:
        return x.at(*with_item(point, axis, checked(index.at(*point), x.shape[axis], wraps)))

    return generate(x.function, index.shape, look_up)


def put(
    x: Tensor,
    indices: Sequence[Tensor],
    values: Tensor,
    combine: Combine | None = None,
    wraps: bool = True,
) -> Tensor:
    """Writes, in order, where `take(x, indices)` reads. Values are broadcast to that shape.

    `combine(old, new)` gives what is stored.
    """
    f, sizes, row = x.function, x.shape[: len(indices)], x.shape[len(indices) :]

    def flattened(*subscripts: Scalar) -> Scalar:
        flat, *rest = (checked(i, n, wraps) for i, n in zip(subscripts, sizes, strict=True))
        for subscript, size in zip(rest, sizes[1:], strict=True):
            flat = flat * size + subscript
        return flat

    places = elementwise(flattened, *indices)
    updates = reshape(broadcast(values, [*places.shape, *row]), [count(places.shape), *row])
    inputs = [updates, reshape(places, [count(places.shape), 1])]
    rows = reshape(x, [count(sizes), *row])
    new, old = element_of(f, x.dtype), element_of(f, x.dtype)
    with f.block() as block:
        block.declare(new, old)
        f.finish_block("tm_tensor.yield", [combine(old, new) if combine else new])
    head = "tm_tensor.scatter {dimension_map = array<i64: 0>} unique_indices(false)"
    op = f"{head} ins({typed_list(inputs)}) outs({typed_list([rows])}) {block} ->"
    return reshape(f.tensor(op, rows.shape, x.dtype), x.shape)


def put_along(
    x: Tensor,
    index: Tensor,
    values: Tensor,
    axis: int,
    combine: Combine | None = None,
    wraps: bool = True,
) -> Tensor:
    """Writes where `take_along` reads. The values have the index's shape."""
    # Where the index only repeats itself along a whole axis, it moves rows and not elements.
    whole = [i for i in sorted(index.repeats) if i != axis and index.shape[i] == x.shape[i]]
    addressed = [i for i in range(x.rank) if i not in whole]
    order, shape = addressed + whole, [index.shape[i] for i in addressed]
    corner = extract(
        index, [0] * x.rank, [1 if i in whole else n for i, n in enumerate(index.shape)]
    )
    indices = [
        reshape(corner, shape) if i == axis else iota(x.function, shape, place)
        for place, i in enumerate(addressed)
    ]
    y = put(permute(x, order), indices, permute(values, order), combine, wraps)
    return permute(y, [order.index(i) for i in range(x.rank)])
