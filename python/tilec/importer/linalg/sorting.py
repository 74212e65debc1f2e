"""Sorting and selection. A NaN is greater than any number, and equal elements keep their order."""

from tilec.importer.linalg.builder import Tensor, typed_list
from tilec.importer.linalg.dtypes import BOOL, INT32, INT64, limits
from tilec.importer.linalg.indexing import take_along
from tilec.importer.linalg.loops import cast, element_of, elementwise, full, iota
from tilec.importer.linalg.reductions import reduce
from tilec.importer.linalg.scalars import Scalar, where
from tilec.importer.linalg.sizes import Size
from tilec.importer.linalg.views import concat, flip, narrow

# A round of selection is two reductions of n elements, where a sort compares all n² pairs. But each
# round is code of its own, and a tile has room for only so many calls.
MOST_ROUNDS = 64
ELEMENTS_PER_ROUND = 4


def sort(x: Tensor, axis: int, descending: bool = False) -> tuple[Tensor, Tensor]:
    """The sorted values, and where each was."""
    f = x.function
    operands = [x, cast(iota(f, x.shape, axis), INT32)]
    # The compiler puts NaNs last whatever the comparison, so a descent is a mirrored ascent.
    operands = [flip(operand, [axis]) if descending else operand for operand in operands]
    a, b, i, j = (element_of(f, dtype) for dtype in (x.dtype, x.dtype, INT32, INT32))
    with f.block() as block:
        block.declare(a, b, i, j)
        f.finish_block("tm_tensor.yield", [a < b])
    head = f"tm_tensor.sort dimension({axis}) outs({typed_list(operands)})"
    names = f.emit_all(f"{head} {block} -> {operands[0].type}, {operands[1].type}", 2)
    values, places = Tensor(f, names[0], x.shape, x.dtype), Tensor(f, names[1], x.shape, INT32)
    if descending:
        values, places = flip(values, [axis]), flip(places, [axis])
    return values, cast(places, INT64)


def _next_extreme(x: Tensor, places: Tensor, taken: Tensor, axis: int, largest: bool) -> Tensor:
    n, worst = x.shape[axis], limits(x.dtype)[not largest]
    rest = elementwise(lambda a, gone: where(gone | a.is_nan(), worst, a), x, taken)
    peak = reduce(rest, "max" if largest else "min", [axis], keep=True)

    def turn(a: Scalar, left: Scalar, best: Scalar, i: Scalar, gone: Scalar) -> Scalar:
        """Below n for those that go first, below 2n for the next, and else 2n."""
        of_nan, of_peak = (i, i + n) if largest else (i + n, i)
        return where(gone, 2 * n, where(a.is_nan(), of_nan, where(left.eq(best), of_peak, 2 * n)))

    first = reduce(elementwise(turn, x, rest, peak, places, taken), "min", [axis], keep=True)
    return elementwise(lambda i: where(i < n, i, i - n), first)


def top(x: Tensor, k: Size, axis: int, largest: bool = True) -> tuple[Tensor, Tensor]:
    """The first k of `sort`."""
    f, n = x.function, x.shape[axis]
    is_few = isinstance(k, int) and 0 < k <= MOST_ROUNDS
    if not (isinstance(k, int) and is_few) or (isinstance(n, int) and k * ELEMENTS_PER_ROUND > n):
        values, places = sort(x, axis, descending=largest)
        return narrow(values, axis, 0, k), narrow(places, axis, 0, k)
    places, taken, found = cast(iota(f, x.shape, axis), INT32), full(f, x.shape, False, BOOL), []
    for _ in range(k):
        found.append(_next_extreme(x, places, taken, axis, largest))
        taken = elementwise(lambda gone, i, last: gone | i.eq(last), taken, places, found[-1])
    indices = cast(concat(found, axis), INT64)
    return take_along(x, indices, axis, wraps=False), indices
