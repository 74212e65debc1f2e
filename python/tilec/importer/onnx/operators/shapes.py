"""Operators that make constants and sizes, or only move elements."""

import math
from typing import Literal

import numpy as np

from tilec.importer.linalg import views
from tilec.importer.linalg.builder import Tensor
from tilec.importer.linalg.control import require_equal, with_shape
from tilec.importer.linalg.dtypes import FLOAT32, INT64, UnsupportedError, is_float, widened
from tilec.importer.linalg.loops import elementwise, full, generate, position
from tilec.importer.linalg.scalars import Scalar, maximum, minimum, where
from tilec.importer.linalg.sizes import Size, ceil_divide, count, larger, smaller
from tilec.importer.linalg.views import narrow, permute, reshape, with_item
from tilec.importer.onnx.folding import is_small
from tilec.importer.onnx.table import Site, lowers
from tilec.importer.onnx.values import (
    Value,
    as_size,
    axes_of,
    axis_of,
    constant,
    dtype_of,
    element,
    expanded,
    fixed,
    known_items,
    numbers,
    numbers_of,
    size_tensor,
    sizes,
)

# An end of a slice that is this far out stands for the end of the axis.
FAR = 2**31 - 1


@lowers("Identity")
def identity(x: Value) -> Value:
    return x


@lowers("Constant")
def lower_constant(
    *,
    site: Site,
    value: np.ndarray | None = None,
    value_float: float | None = None,
    value_floats: list[float] | None = None,
    value_int: int | None = None,
    value_ints: list[int] | None = None,
) -> Tensor:
    typed = [
        (value_float, FLOAT32),
        (value_floats, FLOAT32),
        (value_int, INT64),
        (value_ints, INT64),
    ]
    (array,) = (np.asarray(x, dtype) for x, dtype in [(value, None), *typed] if x is not None)
    return constant(site.function, array)


@lowers("ConstantOfShape")
def constant_of_shape(shape: Tensor, *, value: np.ndarray | None = None) -> Tensor:
    fill = np.zeros(1, FLOAT32) if value is None else value
    x = full(shape.function, sizes(shape), fill.item(), fill.dtype)
    if not is_small(x):
        return x
    return constant(
        x.function, np.full([fixed(n, "its size") for n in x.shape], fill.item(), fill.dtype)
    )


@lowers("Shape")
def shape_of(x: Tensor, *, start: int = 0, end: int | None = None) -> Tensor:
    return size_tensor(x.function, x.shape[start:end], [len(x.shape[start:end])])


@lowers("Size")
def size_of(x: Tensor) -> Tensor:
    return size_tensor(x.function, [count(x.shape)], [])


@lowers("Range")
def arange(
    start: Tensor, limit: Tensor, delta: Tensor, *, site: Site, stash_type: Literal[1] = 1
) -> Tensor:
    f, dtype = start.function, start.dtype
    first, end, step = (known_items(x)[0] for x in (start, limit, delta))
    if step == 0:
        raise UnsupportedError("its step is 0")
    if all(numbers_of(x) is not None for x in (start, limit, delta)):
        length: Size = max(math.ceil((end - first) / step), 0)
    elif site.declared:
        (length,) = site.declared
    elif first == 0 and step == 1 and end is not None:
        length = end
    else:
        a, b, c = (element(x).to(widened(dtype)) for x in (start, limit, delta))
        steps = ((b - a) / c).apply("math.ceil") if is_float(dtype) else -((a - b) // c)
        length = larger(as_size(steps), 0)
    a, c = (element(x).to(widened(dtype)) for x in (start, delta))
    x = generate(f, [length], lambda point: (a + point[0].to(a.dtype) * c).to(dtype))
    # A short range may be a list of axes.
    if isinstance(length, int) and length <= 4 and isinstance(first, int) and isinstance(step, int):
        return constant(f, np.arange(length, dtype=dtype) * step + first)
    return x


@lowers("EyeLike")
def eye_like(x: Tensor, *, dtype: int = 0, k: int = 0) -> Tensor:
    result = dtype_of(dtype) if dtype else x.dtype
    return generate(x.function, x.shape, lambda point: (point[0] + k).eq(point[1]).to(result))


@lowers("Trilu")
def triangle(x: Tensor, k: Tensor | None = None, *, upper: Literal[0, 1] = 1) -> Tensor:
    diagonal = 0 if k is None else element(k)

    def kept(a: Scalar) -> Scalar:
        row, column = position(x.function, [x.rank - 2, x.rank - 1])
        return where(column >= row + diagonal if upper else column <= row + diagonal, a, 0)

    return elementwise(kept, x)


@lowers("Reshape")
def lower_reshape(x: Tensor, shape: Tensor, *, allowzero: Literal[0, 1] = 0) -> Tensor:
    f, new, items = x.function, sizes(shape), known_items(shape)
    unknown = [axis for axis, item in enumerate(items) if item is None]
    for axis in range(0 if allowzero else min(len(new), x.rank)):
        if axis in unknown:
            size = f.scalar(new[axis])
            new[axis] = as_size(where(size.eq(0), x.shape[axis], size))
        elif new[axis] == 0:
            new[axis] = x.shape[axis]
    if -1 in new:
        axis = new.index(-1)
        new[axis] = count(x.shape) // count(with_item(new, axis))
    elif unknown:
        # Any one of them may be -1, and then the product is negative.
        rest = f.scalar(count(x.shape)) / -f.scalar(count(new))
        for axis in unknown:
            new[axis] = as_size(where(f.scalar(new[axis]) < 0, rest, new[axis]))
    require_equal(f, count(x.shape), count(new), "the numbers of elements before and after it")
    return reshape(x, new)


@lowers("Flatten")
def flatten(x: Tensor, *, axis: int = 1) -> Tensor:
    return reshape(x, [count(x.shape[:axis]), count(x.shape[axis:])])


@lowers("Squeeze")
def squeeze(x: Tensor, axes: Tensor | None = None) -> Tensor:
    if axes is None or axes.shape == (0,):
        return reshape(x, [n for n in x.shape if fixed(n, "without axes, each size") != 1])
    gone = axes_of(x.rank, axes)
    x = with_shape(x, [1 if i in gone else n for i, n in enumerate(x.shape)], "a squeezed axis")
    return reshape(x, [n for i, n in enumerate(x.shape) if i not in gone])


@lowers("Unsqueeze")
def unsqueeze(x: Tensor, axes: Tensor) -> Tensor:
    shape = list(x.shape)
    for axis in sorted(axes_of(x.rank + len(numbers(axes, "axes")), axes)):
        shape.insert(axis, 1)
    return reshape(x, shape)


@lowers("Transpose")
def transpose(x: Tensor, *, perm: list[int] | None = None) -> Tensor:
    return permute(x, range(x.rank)[::-1] if perm is None else axes_of(x.rank, perm))


@lowers("Expand")
def expand(x: Tensor, shape: Tensor) -> Tensor:
    return expanded(x, sizes(shape))


@lowers("Tile")
def tile(x: Tensor, repeats: Tensor) -> Tensor:
    pairs = list(zip(sizes(repeats), x.shape, strict=True))
    spaced = reshape(x, [size for n in x.shape for size in (1, n)])
    copies = views.broadcast(spaced, [size for pair in pairs for size in pair])
    return reshape(copies, [times * n for times, n in pairs])


@lowers("Concat")
def concat(*parts: Tensor, axis: int) -> Tensor:
    return views.concat(parts, axis_of(parts[0].rank, axis))


def pieces(x: Tensor, axis: int, lengths: list[Size]) -> list[Tensor]:
    require_equal(x.function, sum(lengths), x.shape[axis], "the sum of the parts and the whole")
    return [narrow(x, axis, sum(lengths[:i]), length) for i, length in enumerate(lengths)]


@lowers("Split")
def split(
    x: Tensor, lengths: Tensor | None = None, *, site: Site, axis: int = 0, num_outputs: int = 0
) -> tuple[Tensor, ...]:
    axis, parts = axis_of(x.rank, axis), len(site.outputs)
    if lengths is not None:
        return tuple(pieces(x, axis, sizes(lengths)))
    n = x.shape[axis]
    each = ceil_divide(n, parts)
    ends = [smaller(i * each, n) for i in range(parts)] + [n]
    return tuple(pieces(x, axis, [ends[i + 1] - ends[i] for i in range(parts)]))


def bound(x: Tensor, axis: int, index: Size, low: int, high: Size) -> Size:
    """A start or an end of a slice, counted from the front and clamped."""
    n = x.shape[axis]
    if not isinstance(index, int):
        i = x.function.scalar(index)
        return as_size(minimum(maximum(where(i < 0, i + n, i), low), high))
    if abs(index) >= FAR or index == low == 0:
        return high if index > 0 else low
    return smaller(larger(index + n if index < 0 else index, low), high)


@lowers("Slice")
def lower_slice(
    x: Tensor,
    starts: Tensor,
    ends: Tensor,
    axes: Tensor | None = None,
    steps: Tensor | None = None,
    *,
    site: Site,
) -> Tensor:
    firsts = sizes(starts)
    chosen = range(len(firsts)) if axes is None else axes_of(x.rank, axes)
    strides = [1] * len(firsts) if steps is None else numbers(steps, "steps")
    for axis, start, end, step in zip(chosen, firsts, sizes(ends), strides, strict=True):
        n = x.shape[axis]
        if step > 0:
            start, end = bound(x, axis, start, 0, n), bound(x, axis, end, 0, n)
        else:
            start, end = bound(x, axis, start, 0, n - 1), bound(x, axis, end, -1, n - 1)
            x, start, end = views.flip(x, [axis]), n - 1 - start, n - 1 - end
        stride, length = min(abs(step), FAR), end - start
        length = length if length == n else larger(length, 0)
        taken = site.declared[axis] if site.declared else ceil_divide(length, stride)
        x = narrow(x, axis, start, taken, stride)
    return x


@lowers("Pad")
def pad(
    x: Tensor,
    pads: Tensor,
    value: Tensor | None = None,
    axes: Tensor | None = None,
    *,
    mode: Literal["constant", "edge", "reflect", "wrap"] = "constant",
) -> Tensor:
    chosen, amounts = axes_of(x.rank, axes), sizes(pads)
    require_equal(x.function, len(amounts), 2 * len(chosen), "the numbers of pads and of sides")
    before, after = (
        [dict(zip(chosen, side, strict=True)).get(axis, 0) for axis in range(x.rank)]
        for side in (amounts[: len(chosen)], amounts[len(chosen) :])
    )
    if mode == "constant":
        return views.pad(
            x, before, after, 0 if value is None or 0 in value.shape else element(value)
        )
    # A negative amount crops before the other side is padded.
    x = views.pad(x, [smaller(n, 0) for n in before], [smaller(n, 0) for n in after])
    for axis in chosen:
        x = views.pad_from_inside(x, axis, larger(before[axis], 0), larger(after[axis], 0), mode)
    return x


@lowers("DepthToSpace")
def depth_to_space(x: Tensor, *, blocksize: int, mode: Literal["DCR", "CRD"] = "DCR") -> Tensor:
    (n, channels, height, width), side = x.shape, blocksize
    depth = channels // side**2
    if mode == "DCR":
        blocks = permute(reshape(x, [n, side, side, depth, height, width]), [0, 3, 4, 1, 5, 2])
    else:
        blocks = permute(reshape(x, [n, depth, side, side, height, width]), [0, 1, 4, 2, 5, 3])
    return reshape(blocks, [n, depth, height * side, width * side])


@lowers("SpaceToDepth")
def space_to_depth(x: Tensor, *, blocksize: int) -> Tensor:
    (n, channels, height, width), side = x.shape, blocksize
    blocks = reshape(x, [n, channels, height // side, side, width // side, side])
    shape = [n, channels * side**2, height // side, width // side]
    return reshape(permute(blocks, [0, 3, 5, 1, 2, 4]), shape)
