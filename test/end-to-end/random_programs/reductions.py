"""Reductions, products, convolutions and pooling."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .builder import FLOATS, Builder, Value, dims, listed, operands, require, ulp

COMBINERS = {
    "arith.addf": np.sum,
    "arith.maximumf": np.max,
    "arith.minimumf": np.min,
    "arith.addi": np.sum,
    "arith.muli": np.prod,
    "arith.maxsi": np.max,
    "arith.minsi": np.min,
    "arith.andi": np.bitwise_and.reduce,
    "arith.ori": np.bitwise_or.reduce,
    "arith.xori": np.bitwise_xor.reduce,
}
MOST_MULTIPLY_ADDS = 1_000_000


def is_whole(*values: Value) -> bool:
    return all(not v.error.any() and np.array_equal(v.data, np.rint(v.data)) for v in values)


def summation_error(element: str, terms: int, magnitude, inherited, whole: bool):
    """In any order. `magnitude` is the sum of the terms' absolute values."""
    bits = FLOATS[element][0]
    require(np.all(magnitude < 20_000))
    if whole and np.all(magnitude <= 2**bits):
        return 0.0
    require(terms < 2 ** (bits - 2))
    return inherited + terms * ulp(element, magnitude + inherited)


def reduce(b: Builder, op: str, x: Value, axes: Sequence[int], keep=False, start=0.0) -> Value:
    """`start` is the accumulator's first value, which need not be the identity."""
    over = {"axis": tuple(axes), "keepdims": keep}
    first = start if x.is_float else np.array(start).astype(x.data.dtype)
    data, error = COMBINERS[op](x.data, initial=first, **over), np.max(x.error, **over)
    if op == "arith.addf":
        terms = math.prod(x.shape[axis] for axis in axes)
        magnitude = np.sum(abs(x.data), initial=abs(start), **over)
        error = summation_error(x.element, terms, magnitude, np.sum(x.error, **over), is_whole(x))
    into = b.fill(np.shape(data), x.element, start)
    if not keep and b.chance(0.4):
        ins, outs = f"ins({operands([x])})", f"outs({operands([into])})"
        name = b.emit(f"linalg.reduce {{ {op} }} {ins} {outs} dimensions = [{listed(axes)}]")
        return b.record(name, x.element, data, error)
    loops = range(x.rank)
    kept = ["0" if axis in axes else f"d{axis}" for axis in loops if keep or axis not in axes]
    iterators = ["reduction" if axis in axes else "parallel" for axis in loops]
    body = [f"%r = {op} %a0, %a1 : {x.element}", f"linalg.yield %r : {x.element}"]
    text = b.generic([x], [into], [dims(x.rank), kept], iterators, body)
    return b.define(text, x.element, data, error)


def argmax(b: Builder, x: Value, axis: int, last: bool = False) -> tuple[Value, Value]:
    """The maxima and where they are, as torch-mlir writes it. `last` decides ties."""
    maxima, error = x.data.max(axis), x.error.max(axis)
    where = x.shape[axis] - 1 - np.flip(x.data, axis).argmax(axis) if last else x.data.argmax(axis)
    outs = [b.fill(maxima.shape, x.element, -np.inf), b.fill(maxima.shape, "i64", 0)]
    body = [
        f"%i = linalg.index {axis} : index",
        "%here = arith.index_cast %i : index to i64",
        f"%most = arith.maximumf %a0, %a1 : {x.element}",
        f"%wins = arith.cmpf {'oge' if last else 'ogt'}, %a0, %a1 : {x.element}",
        "%where = arith.select %wins, %here, %a2 : i64",
        f"linalg.yield %most, %where : {x.element}, i64",
    ]
    kept = [d for d in dims(x.rank) if d != f"d{axis}"]
    iterators = ["reduction" if loop == axis else "parallel" for loop in range(x.rank)]
    text = b.generic([x], outs, [dims(x.rank), kept, kept], iterators, body)
    name = next(b.names)
    b.lines.append(f"{name}:2 = {text} ({listed(v.type for v in outs)})")
    # Where rounding could choose another index, its error says so, and it is never a result.
    rivals = x.data + x.error >= np.expand_dims(maxima - error, axis)
    doubt = (rivals.sum(axis) > 1) & (error > 0)
    return b.record(f"{name}#0", x.element, maxima, error), b.record(
        f"{name}#1", "i64", where, doubt
    )


def accumulate(b: Builder, text: str, product: Callable, x: Value, y: Value, into: Value) -> Value:
    """`into + product(x, y)`, where `product` is bilinear."""
    terms = product(np.ones(x.shape), np.ones(y.shape))
    require(terms.sum() <= MOST_MULTIPLY_ADDS)
    if not into.is_float:
        return b.define(
            text, into.element, into.data + product(x.data.astype("i8"), y.data.astype("i8"))
        )
    magnitude = abs(into.data) + product(abs(x.data), abs(y.data))
    inherited = into.error + product(abs(x.data) + x.error, y.error) + product(x.error, abs(y.data))
    error = summation_error(
        into.element, terms.max() + 1, magnitude, inherited, is_whole(x, y, into)
    )
    return b.define(text, into.element, into.data + product(x.data, y.data), error)


def accumulator(b: Builder, shape: tuple[int, ...], element: str, from_zero: bool) -> Value:
    return b.fill(shape, element, 0) if from_zero else b.fresh(shape, element)


NAMED_PRODUCTS = {
    "mk,kn->mn": "matmul",
    "bmk,bkn->bmn": "batch_matmul",
    "mk,k->m": "matvec",
    "k,kn->n": "vecmat",
    "k,k->": "dot",
    "bmk,bk->bm": "batch_matvec",
    "bmk,bkn->mn": "batch_reduce_matmul",
}


def contract(b: Builder, spec: str, x: Value, y: Value, element=None, from_zero=True) -> Value:
    """An einsum. `element` may be wider than the factors' type."""

    def product(left, right):
        return np.einsum(spec, left, right)

    element = element or x.element
    into = accumulator(b, product(x.error, y.error).shape, element, from_zero)
    if spec in NAMED_PRODUCTS and b.chance(0.8):
        text = f"linalg.{NAMED_PRODUCTS[spec]} ins({operands([x, y])}) outs({operands([into])}) ->"
        return accumulate(b, text, product, x, y, into)

    terms = spec.replace("->", ",").split(",")
    loops = list(b.random.permutation(sorted(set("".join(terms)))))
    maps = [[f"d{loops.index(letter)}" for letter in term] for term in terms]
    iterators = ["parallel" if letter in terms[2] else "reduction" for letter in loops]
    kind, factors, body = "f" if x.is_float else "i", "%a0, %a1", []
    if element != x.element:
        widen = "arith.extf" if x.is_float else "arith.extsi"
        body, factors = (
            [f"%w{i} = {widen} %a{i} : {x.element} to {element}" for i in (0, 1)],
            "%w0, %w1",
        )
    body += [
        f"%p = arith.mul{kind} {factors} : {element}",
        f"%r = arith.add{kind} %a2, %p : {element}",
        f"linalg.yield %r : {element}",
    ]
    return accumulate(b, b.generic([x, y], [into], maps, iterators, body), product, x, y, into)


class Window:
    """A window that slides along some adjacent axes, from `first_axis` on."""

    def __init__(self, first_axis: int, sizes, strides, dilations) -> None:
        self.axes = range(first_axis, first_axis + len(sizes))
        self.sizes, self.strides, self.dilations = tuple(sizes), strides, dilations
        self.spans = [(n - 1) * d + 1 for n, d in zip(sizes, dilations, strict=True)]

    def over(self, array: np.ndarray) -> np.ndarray:
        """The positions take the place of those axes, and the window's own come last."""
        require(all(array.shape[a] >= n for a, n in zip(self.axes, self.spans, strict=True)))
        index = [slice(None)] * array.ndim + [slice(None, None, d) for d in self.dilations]
        for axis, stride in zip(self.axes, self.strides, strict=True):
            index[axis] = slice(None, None, stride)
        return sliding_window_view(array, self.spans, tuple(self.axes))[tuple(index)]

    def op(self, name: str, x: Value, y: Value, into: Value) -> str:
        steps = (("dilations", self.dilations), ("strides", self.strides))
        attributes = listed(
            f"{key} = dense<[{listed(v)}]> : vector<{len(v)}xi64>" for key, v in steps
        )
        return f"linalg.{name} {{{attributes}}} ins({operands([x, y])}) outs({operands([into])}) ->"


# Each as an einsum over the windows, in which d, h and w are positions and x, y and z offsets.
CONVOLUTIONS = {
    "conv_1d_ncw_fcw": "ncwx,fcx->nfw",
    "conv_1d_nwc_wcf": "nwcx,xcf->nwf",
    "conv_2d_nchw_fchw": "nchwxy,fcxy->nfhw",
    "conv_2d_nhwc_hwcf": "nhwcxy,xycf->nhwf",
    "conv_2d_ngchw_gfchw": "ngchwxy,gfcxy->ngfhw",
    "depthwise_conv_2d_nchw_chw": "nchwxy,cxy->nchw",
    "depthwise_conv_2d_nhwc_hwc": "nhwcxy,xyc->nhwc",
    "conv_3d_ncdhw_fcdhw": "ncdhwxyz,fcxyz->nfdhw",
}


def convolve(b: Builder, name: str, window: Window, x: Value, kernel: Value) -> Value:
    def product(image, weights):
        return np.einsum(CONVOLUTIONS[name], window.over(image), weights)

    into = accumulator(b, product(x.error, kernel.error).shape, x.element, b.chance(0.7))
    return accumulate(b, window.op(name, x, kernel, into), product, x, kernel, into)


def pool(b: Builder, name: str, window: Window, x: Value) -> Value:
    offsets = tuple(range(-len(window.sizes), 0))
    values, errors = window.over(x.data), window.over(x.error)
    if name.endswith("max"):
        start, data, error = -np.inf, values.max(offsets), errors.max(offsets)
    else:
        start, data, terms = 0.0, values.sum(offsets), math.prod(window.sizes)
        magnitude = abs(values).sum(offsets)
        error = summation_error(x.element, terms, magnitude, errors.sum(offsets), is_whole(x))
    shape, into = b.empty(window.sizes, x.element), b.fill(data.shape, x.element, start)
    return b.define(window.op(name, x, shape, into), x.element, data, error)
