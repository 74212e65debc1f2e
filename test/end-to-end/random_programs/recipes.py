"""Each recipe adds one random operation on `x`, with whatever other operands it needs."""

import math

import numpy as np

from . import elementwise as ew
from . import reductions, views
from .builder import FLOATS, INTEGERS, Builder, Shape, Value, require

# Mostly just off a word, a panel or a count of tiles.
EXTENTS = (1, 1, 2, 2, 3, 3, 4, 5, 6, 7, 8, 9, 12, 15, 16, 17, 24, 31, 32, 33, 50, 65)


def random_shape(b: Builder, rank: int, most: int = 2500) -> Shape:
    shape = [b.choose(EXTENTS) for _ in range(rank)]
    if rank and b.chance(0.15):
        shape[b.between(0, rank - 1)] = b.between(66, 1500)
    while math.prod(shape) > most:
        axis = b.between(0, rank - 1)
        shape[axis] = (shape[axis] + 1) // 2
    return tuple(shape)


def random_axis(b: Builder, x: Value) -> int:
    require(x.rank)
    return b.between(0, x.rank - 1)


def with_extent(shape: Shape, axis: int, extent: int) -> Shape:
    return (*shape[:axis], extent, *shape[axis + 1 :])


def is_certain(value: Value) -> bool:
    """Not a mask, and not an index that rounding could change."""
    return np.isfinite(value.data).all() if value.is_float else not value.error.any()


def partner(b: Builder, shape: Shape, element: str) -> Value:
    """An earlier value if one fits, so that values are used twice."""
    fits = [v for v in b.values if (v.shape, v.element) == (shape, element) and is_certain(v)]
    return b.choose(fits) if fits and b.chance(0.6) else b.fresh(shape, element)


def broadcast_partner(b: Builder, x: Value, element: str | None = None) -> Value:
    shape = x.shape
    if b.chance(0.5):
        shape = tuple(1 if b.chance(0.3) else n for n in shape[b.between(0, x.rank) :])
    return partner(b, shape, element or x.element)


def with_rank(b: Builder, x: Value, rank: int) -> Value:
    """Deals the prime factors of its size out to that many axes."""
    if x.rank == rank and b.chance(0.7):
        return x
    require(rank or x.data.size == 1)
    shape, left, prime = [1] * rank, x.data.size, 2
    while left > 1:
        if left % prime:
            prime += 1
        else:
            shape[b.between(0, rank - 1)] *= prime
            left //= prime
    return views.reshape(b, x, tuple(shape))


def function(b: Builder, x: Value) -> Value:
    require(x.is_float)
    op = b.choose([*ew.FUNCTIONS, *ew.WAVES, *ew.STEPS, "arith.negf", "math.absf"])
    if op in ("math.log", "math.sqrt", "math.rsqrt"):
        x = ew.binary(b, "arith.addf", ew.unary(b, "math.absf", x), 0.5)
    return ew.unary(b, op, x)


def arithmetic(b: Builder, x: Value) -> Value:
    if x.element in INTEGERS and b.chance(0.3):
        return ew.binary(b, b.choose(list(ew.BY_SMALL_CONSTANT)), x, b.between(1, 7))
    ops = ew.ARITHMETIC if x.is_float else ew.BITWISE if x.element == "i1" else ew.INTEGER
    y = b.choose([0, 1, 2, -3]) if b.chance(0.2) else broadcast_partner(b, x)
    return ew.binary(b, b.choose(list(ops)), *((x, y) if b.chance(0.7) else (y, x)))


def choice(b: Builder, x: Value) -> Value:
    if x.element == "i1":
        y = broadcast_partner(b, x, b.choose(["f32", "f16", "i32"]))
        return ew.select(b, x, y, broadcast_partner(b, x, y.element))
    condition = ew.compare(b, b.choose(list(ew.COMPARISONS)), x, broadcast_partner(b, x))
    return condition if b.chance(0.4) else ew.select(b, condition, x, broadcast_partner(b, x))


def conversion(b: Builder, x: Value) -> Value:
    return ew.cast(b, x, b.choose([*FLOATS, "f32", "f32", *INTEGERS]))


def position(b: Builder, x: Value) -> Value:
    index = ew.cast(b, ew.iota(b, x.shape, random_axis(b, x)), "i32")
    return ew.select(b, ew.compare(b, "lt", index, b.between(0, 9)), x, 0)


def reshaping(b: Builder, x: Value) -> Value:
    return with_rank(b, x, b.between(0, 4))


def rearranging(b: Builder, x: Value) -> Value:
    if not x.rank or b.chance(0.25):
        return views.broadcast(b, x, b.between(0, x.rank), b.choose(EXTENTS[:14]))
    if b.chance(0.2):
        return views.reverse(b, x, random_axis(b, x))
    return views.transpose(b, x, b.random.permutation(x.rank))


def slicing(b: Builder, x: Value) -> Value:
    def part(extent: int) -> range:
        start = b.between(0, extent // 2)
        return range(start, b.between(start + 1, extent), b.choose([1, 1, 2, 3]))

    require(x.rank)
    ranges = [part(n) if b.chance(0.6) else range(n) for n in x.shape]
    if b.chance(0.3):
        return views.insert_slice(b, partner(b, tuple(map(len, ranges)), x.element), x, ranges)
    return views.extract_slice(b, x, ranges, drop_units=b.chance(0.4))


def padding(b: Builder, x: Value) -> Value:
    require(x.rank)
    widths = [(b.choose([0, 0, 1, 3]), b.choose([0, 0, 1, 2])) for _ in x.shape]
    return views.pad(b, x, widths, b.choose([0, 0, 1]))


def joining(b: Builder, x: Value) -> Value:
    axis = random_axis(b, x)
    extents = [b.choose([x.shape[axis], 1, 3, 8]) for _ in range(b.between(1, 3))]
    parts = [partner(b, with_extent(x.shape, axis, n), x.element) for n in extents]
    parts.insert(b.between(0, len(parts)), x)
    return views.concat(b, parts, axis)


def gathering(b: Builder, x: Value) -> Value:
    if x.element in INTEGERS and b.chance(0.6):
        table = b.fresh((b.between(1, 100), b.choose(EXTENTS)), b.choose(["f32", "f16", "i8"]))
        return views.take(b, table, ew.binary(b, "arith.remui", x, table.shape[0]), 0)
    axis, along = random_axis(b, x), b.chance(0.4)
    shape = (
        with_extent(x.shape, axis, b.choose(EXTENTS))
        if along
        else random_shape(b, b.between(0, 2), 30)
    )
    indices = b.source(b.random.integers(x.shape[axis], size=shape), b.choose(["i32", "i64"]))
    return (views.take_along if along else views.take)(b, x, indices, axis)


def reduction(b: Builder, x: Value) -> Value:
    axes = sorted({random_axis(b, x) for _ in range(b.choose([1, 1, 2, 4]))})
    if x.is_float:
        starts = {"addf": 0.0, "maximumf": -np.inf, "minimumf": np.inf}
    else:
        starts = {"andi": -1, "ori": 0, "xori": 0}
        starts |= {} if x.element == "i1" else {"addi": 0, "muli": 1, "maxsi": -128, "minsi": 127}
    op = b.choose([*starts, *(["addf"] if x.is_float else [])])
    start = 2 if x.element != "i1" and b.chance(0.2) else starts[op]
    return reductions.reduce(b, f"arith.{op}", x, axes, b.chance(0.4), start)


def argmax(b: Builder, x: Value) -> Value:
    require(x.is_float)
    return reductions.argmax(b, x, random_axis(b, x), last=b.chance(0.3))[b.chance(0.8)]


PRODUCTS = (
    *reductions.NAMED_PRODUCTS, "mk,kn->mn", "mk,kn->mn", "bmk,bkn->bmn", "mk,nk->mn", "km,kn->nm",
    "bmk,kn->bmn", "m,n->mn", "mjk,kjn->mn", "mhk,nhk->hmn", "bhmk,bhkn->bmhn", "mk,mk->m",
)  # fmt: skip
WIDER = {"f16": "f32", "bf16": "f32", "i8": "i32", "i16": "i64"}


def product(b: Builder, x: Value) -> Value:
    require(x.element != "i1")
    spec, side = b.choose(PRODUCTS), b.chance(0.25)
    terms = spec.partition("-")[0].split(",")
    x = with_rank(b, x, len(terms[side]))
    extents = dict(zip(terms[side], x.shape, strict=True))
    y = partner(b, tuple(extents.get(d, b.choose(EXTENTS)) for d in terms[not side]), x.element)
    element = WIDER.get(x.element) if b.chance(0.5) else None
    return reductions.contract(b, spec, *((y, x) if side else (x, y)), element, b.chance(0.75))


def windowed(b: Builder, x: Value, layout: str, filler: float) -> tuple[Value, reductions.Window]:
    """`x` as a padded image with those axes, and a window over it."""
    require(x.is_float)
    axes = [axis for axis, letter in enumerate(layout) if letter in "dhw"]
    if b.chance(0.5):
        x = with_rank(b, x, len(layout))
    else:
        most = {"n": 2, "g": 3, "c": 9}
        x = b.fresh(
            tuple(b.between(1, most.get(letter, 30 // len(axes))) for letter in layout), x.element
        )
    if b.chance(0.6):
        widths = [
            (b.between(0, 2), b.between(0, 2)) if a in axes else (0, 0) for a in range(x.rank)
        ]
        x = views.pad(b, x, widths, filler)
    sizes = [min(b.choose([1, 2, 3, 3, 4]), x.shape[axis]) for axis in axes]
    strides = sizes if b.chance(0.2) else [b.choose([1, 1, 2, 3]) for _ in axes]
    return x, reductions.Window(axes[0], sizes, strides, [b.choose([1, 1, 1, 2]) for _ in axes])


def convolution(b: Builder, x: Value) -> Value:
    name = b.choose([*reductions.CONVOLUTIONS, "conv_2d_nchw_fchw"])
    image, kernel = reductions.CONVOLUTIONS[name].partition("-")[0].split(",")
    x, window = windowed(b, x, image.rstrip("xyz"), b.choose([0, 0, 0, 1]))
    extents = dict(zip(image, x.shape + window.sizes, strict=True)) | {"f": b.choose(EXTENTS[:16])}
    weights = b.fresh(tuple(extents[letter] for letter in kernel), x.element)
    return reductions.convolve(b, name, window, x, weights)


def pooling(b: Builder, x: Value) -> Value:
    layout, kind = b.choose(["nchw", "nchw", "nhwc", "ncw"]), b.choose(["max", "sum"])
    x, window = windowed(b, x, layout, -np.inf if kind == "max" and b.chance(0.7) else 0)
    return reductions.pool(b, f"pooling_{layout}_{kind}", window, x)
