"""What the compiler raises to one op, in pieces as exporters write it.

Half the time an idiom has one flaw. Such a near miss must keep its own meaning.
"""

import math

import numpy as np

from . import elementwise as ew
from . import reductions, views
from .builder import Builder, Value, require
from .recipes import EXTENTS, random_axis, with_rank


def add(b: Builder, x: Value, y: Value | float) -> Value:
    return ew.binary(b, "arith.addf", x, y)


def subtract(b: Builder, x: Value, y: Value | float) -> Value:
    return ew.binary(b, "arith.subf", x, y)


def multiply(b: Builder, x: Value, y: Value | float) -> Value:
    return ew.binary(b, "arith.mulf", x, y)


def divide(b: Builder, x: Value, y: Value | float) -> Value:
    return ew.binary(b, "arith.divf", x, y)


def flaw_among(b: Builder, *flaws: str) -> str | None:
    return b.choose(flaws) if b.chance(0.5) else None


def row_axis(b: Builder, x: Value) -> int:
    require(x.is_float)
    return x.rank - 1 if x.rank and b.chance(0.75) else random_axis(b, x)


def mean(b: Builder, x: Value, axis: int, count: int) -> Value:
    return divide(b, reductions.reduce(b, "arith.addf", x, [axis], keep=True), count)


def normalisation(b: Builder, x: Value) -> Value:
    """Layer norm or RMS norm."""
    flaw = flaw_among(b, "count", "other axis", "epsilon outside", "uncentred", "absolute", "gain")
    axis = row_axis(b, x)
    element, count = x.element, x.shape[axis]
    if element != "f32":
        x = ew.cast(b, x, "f32")
    if b.chance(0.3):
        x = add(b, x, b.fresh(x.shape, "f32"))
    centred = subtract(b, x, mean(b, x, axis, count)) if b.chance(0.65) else x
    spread = x if flaw == "uncentred" else centred
    spread = ew.cast(b, spread, "f64") if b.chance(0.25) else spread
    squares = (
        ew.unary(b, "math.absf", spread) if flaw == "absolute" else multiply(b, spread, spread)
    )
    variance_axis = random_axis(b, x) if flaw == "other axis" else axis
    variance = ew.cast(b, mean(b, squares, variance_axis, count - (flaw == "count")), "f32")

    epsilon = b.choose([1e-12, 1e-5, 0.25])
    if flaw == "epsilon outside":
        y = divide(b, centred, add(b, ew.unary(b, "math.sqrt", variance), 0.25))
    elif b.chance(0.5):
        y = divide(b, centred, ew.unary(b, "math.sqrt", add(b, variance, epsilon)))
    else:
        y = multiply(b, centred, ew.unary(b, "math.rsqrt", add(b, variance, epsilon)))
    along = random_axis(b, x) if flaw == "gain" else axis
    row = (x.shape[along],) + (1,) * (x.rank - 1 - along)
    for combine in (multiply, add)[: b.between(0, 2)]:
        y = combine(b, y, b.fresh(row, "f32"))
    return ew.cast(b, y, element)


def softmax_along(b: Builder, x: Value, axis: int, flaw: str | None = None) -> Value:
    most_axis = random_axis(b, x) if flaw == "maximum's axis" else axis
    if b.chance(0.5):
        most = reductions.reduce(b, "arith.maximumf", x, [most_axis], True, -np.inf)
    else:
        kept = tuple(1 if a == most_axis else n for a, n in enumerate(x.shape))
        most = views.reshape(b, reductions.argmax(b, x, most_axis)[0], kept)
    shifted = subtract(b, x, most)
    powers = ew.unary(b, "math.exp", shifted)
    sum_axis = random_axis(b, x) if flaw == "sum's axis" else axis
    total = reductions.reduce(b, "arith.addf", powers, [sum_axis], True, float(flaw == "plus one"))
    if flaw == "logarithm":
        return subtract(b, shifted, ew.unary(b, "math.log", total))
    if flaw == "numerator":
        powers = ew.unary(b, "math.exp", multiply(b, shifted, 0.5))
    return divide(b, powers, total)


SOFTMAX_FLAWS = ("maximum's axis", "sum's axis", "plus one", "logarithm", "numerator")


def softmax(b: Builder, x: Value) -> Value:
    return softmax_along(b, x, row_axis(b, x), flaw_among(b, *SOFTMAX_FLAWS))


def masked(b: Builder, scores: Value, flaw: str | None) -> Value:
    heads, queries, keys = scores.shape
    if b.chance(0.5):
        rows, columns = (ew.iota(b, (queries, keys), axis) for axis in (0, 1))
        if flaw == "diagonal":
            rows = ew.binary(b, "arith.addi", rows, b.between(1, 3))
        pair = (rows, columns) if flaw == "anticausal" else (columns, rows)
        scores = ew.select(b, ew.compare(b, "le", *pair), scores, -np.inf)
    if b.chance(0.5):
        shape = b.choose([(keys,), (keys,), (heads, 1, keys), (queries, keys), (queries, 1)])
        bias = b.sample(shape, scores.element)
        if shape[-1] > 1 and b.chance(0.5):
            bias[..., b.between(1, keys - 1) :] = -np.inf
        scores = add(b, scores, b.source(bias, scores.element))
    return scores


def attention(b: Builder, x: Value) -> Value:
    require(x.is_float)
    flaw = flaw_among(
        b, "diagonal", "anticausal", "over queries", "capped", "reweighted", "softmax"
    )
    query = with_rank(b, x, 3)
    heads, queries, depth = query.shape
    keys = queries if b.chance(0.6) else b.choose(EXTENTS)

    def heads_of(width: int) -> Value:
        if heads % 2 or b.chance(0.5):
            return b.fresh((heads, keys, width), x.element)
        shared = views.broadcast(b, b.fresh((heads // 2, keys, width), x.element), 1, 2)
        return views.reshape(b, shared, (heads, keys, width))

    key, scaling = views.transpose(b, heads_of(depth), [0, 2, 1]), b.between(0, 2)
    if scaling == 0:
        query, key = multiply(b, query, depth**-0.25), multiply(b, key, depth**-0.25)
    scores = reductions.contract(b, "bmk,bkn->bmn", query, key)
    if scaling:
        scores = multiply(b, scores, depth**-0.5) if scaling == 1 else divide(b, scores, depth**0.5)
    if flaw == "capped":
        scores = ew.unary(b, "math.tanh", scores)
    inner_flaw = b.choose(SOFTMAX_FLAWS) if flaw == "softmax" else None
    weights = softmax_along(
        b, masked(b, scores, flaw), 1 if flaw == "over queries" else 2, inner_flaw
    )
    if flaw == "reweighted":
        weights = multiply(b, weights, b.fresh((keys,), x.element))
    values = heads_of(depth if b.chance(0.7) else b.choose(EXTENTS))
    return reductions.contract(b, "bmk,bkn->bmn", weights, values)


def gelu(b: Builder, x: Value) -> Value:
    require(x.is_float)
    flaw = flaw_among(b, "scale", "cubic", "offset", "half", "gate")

    def number(name: str, right: float) -> float:
        return right * b.choose([1.02, 1.5]) if flaw == name else right

    if x.rank and b.chance(0.4):
        x = add(b, x, b.fresh(x.shape[-1:], x.element))
    if b.chance(0.5):
        curve = ew.unary(b, "math.erf", divide(b, x, number("scale", math.sqrt(2))))
    else:
        cubic = multiply(b, multiply(b, multiply(b, x, x), x), number("cubic", 0.044715))
        inner = multiply(b, add(b, x, cubic), number("scale", math.sqrt(2 / math.pi)))
        curve = ew.unary(b, "math.tanh", inner)
    gated = b.fresh(x.shape, x.element) if flaw == "gate" else x
    return multiply(b, multiply(b, gated, number("half", 0.5)), add(b, curve, number("offset", 1)))
