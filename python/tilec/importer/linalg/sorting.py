"""Sorting and selection. A NaN is greater than any number, and equal elements keep their order."""

from tilec.importer.linalg.builder import Tensor, typed_list
from tilec.importer.linalg.loops import element_of, iota
from tilec.importer.linalg.sizes import Size
from tilec.importer.linalg.views import narrow


def sort(x: Tensor, axis: int, descending: bool = False) -> tuple[Tensor, Tensor]:
    """The sorted values, and where each was."""
    f, places = x.function, iota(x.function, x.shape, axis)
    a, b, i, j = (element_of(f, y.dtype) for y in (x, x, places, places))
    with f.block() as block:
        block.declare(a, b, i, j)
        # Unless the comparison gives NaNs a place, the compiler puts them last.
        f.finish_block("tm_tensor.yield", [(a > b) | a.is_nan() if descending else a < b])
    head = f"tm_tensor.sort dimension({axis}) outs({typed_list([x, places])})"
    names = f.emit_all(f"{head} {block} -> {x.type}, {places.type}", 2)
    return Tensor(f, names[0], x.shape, x.dtype), Tensor(f, names[1], x.shape, places.dtype)


def top(x: Tensor, k: Size, axis: int, largest: bool = True) -> tuple[Tensor, Tensor]:
    """The first k of `sort`. The compiler sees the slices, and orders no more than they need."""
    values, places = sort(x, axis, descending=largest)
    return narrow(values, axis, 0, k), narrow(places, axis, 0, k)
