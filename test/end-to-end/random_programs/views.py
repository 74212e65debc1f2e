"""Ops that only move values."""

from collections.abc import Callable, Sequence

import numpy as np

from .builder import Builder, Shape, Value, dims, listed, operands


def moved(b: Builder, text: str, move: Callable, *sources: Value) -> Value:
    data, error = move(*(v.data for v in sources)), move(*(v.error for v in sources))
    return b.define(text, sources[0].element, data, error)


def read_through(b: Builder, x: Value, subscripts: Sequence[str], move: Callable) -> Value:
    """A generic that only yields its operand."""
    into = b.empty(move(x.data).shape, x.element)
    maps, body = [subscripts, dims(into.rank)], [f"linalg.yield %a0 : {x.element}"]
    return moved(b, b.generic([x], [into], maps, ["parallel"] * into.rank, body), move, x)


def named_copy(b: Builder, op: str, x: Value, attribute: str, move: Callable) -> Value:
    into = b.empty(move(x.data).shape, x.element)
    name = b.emit(f"{op} ins({operands([x])}) outs({operands([into])}) {attribute}")
    return b.record(name, x.element, move(x.data), move(x.error))


def transpose(b: Builder, x: Value, order: Sequence[int]) -> Value:
    def move(array):
        return array.transpose(order)

    if b.chance(0.5):
        return named_copy(b, "linalg.transpose", x, f"permutation = [{listed(order)}]", move)
    return read_through(b, x, [f"d{axis}" for axis in np.argsort(order)], move)


def broadcast(b: Builder, x: Value, axis: int, extent: int) -> Value:
    def move(array):
        return np.repeat(np.expand_dims(array, axis), extent, axis)

    if b.chance(0.5):
        return named_copy(b, "linalg.broadcast", x, f"dimensions = [{axis}]", move)
    return read_through(b, x, [d for d in dims(x.rank + 1) if d != f"d{axis}"], move)


def reverse(b: Builder, x: Value, axis: int) -> Value:
    subscripts = dims(x.rank)
    subscripts[axis] = f"{x.shape[axis] - 1} - d{axis}"
    return read_through(b, x, subscripts, lambda array: np.flip(array, axis))


def reshape(b: Builder, x: Value, shape: Shape) -> Value:
    if x.rank and shape and b.chance(0.2):
        sizes = b.constant(np.array(shape), "i64")
        text = f"tensor.reshape {x.name}({sizes.name}) : ({x.type}, {sizes.type}) ->"
        return moved(b, text, lambda array: array.reshape(shape), x)

    def group(rank: int) -> str:
        return f"[[{listed(range(rank))}]]" if x.rank and shape else "[]"

    flat = (x.data.size,) if x.rank and shape else ()
    if x.shape != flat:
        text = f"tensor.collapse_shape {x.name} {group(x.rank)} : {x.type} into"
        x = moved(b, text, lambda array: array.reshape(flat), x)
    if x.shape != shape:
        sizes = f"output_shape [{listed(shape)}]"
        text = f"tensor.expand_shape {x.name} {group(len(shape))} {sizes} : {x.type} into"
        x = moved(b, text, lambda array: array.reshape(shape), x)
    return x


def subscript(ranges: Sequence[range]) -> tuple[str, tuple[slice, ...]]:
    """As MLIR writes it, and as numpy does."""
    fields = ([r.start for r in ranges], map(len, ranges), [r.step for r in ranges])
    text = " ".join(f"[{listed(field)}]" for field in fields)
    return text, tuple(slice(r.start, r.stop, r.step) for r in ranges)


def extract_slice(b: Builder, x: Value, ranges: Sequence[range], drop_units: bool) -> Value:
    text, index = subscript(ranges)
    text = f"tensor.extract_slice {x.name}{text} : {x.type} to"
    return moved(b, text, lambda array: array[index].squeeze() if drop_units else array[index], x)


def insert_slice(b: Builder, part: Value, whole: Value, ranges: Sequence[range]) -> Value:
    text, index = subscript(ranges)

    def move(part, whole):
        result = whole.copy()
        result[index] = part
        return result

    text = f"tensor.insert_slice {part.name} into {whole.name}{text} : {part.type} into"
    return moved(b, text, move, part, whole)


def pad(b: Builder, x: Value, widths: Sequence[tuple[int, int]], number: float) -> Value:
    low, high = (listed(side) for side in zip(*widths, strict=True))
    arguments = listed(f"%{d}: index" for d in dims(x.rank))
    text = (
        f"tensor.pad {x.name} low[{low}] high[{high}] {{\n  ^bb0({arguments}):\n"
        f"    tensor.yield {b.scalar(number, x.element)} : {x.element}\n  }} : {x.type} to"
    )
    data = np.pad(x.data, widths, constant_values=number)
    return b.define(text, x.element, data, np.pad(x.error, widths))


def concat(b: Builder, parts: Sequence[Value], axis: int) -> Value:
    names, types = listed(v.name for v in parts), listed(v.type for v in parts)
    text = f"tensor.concat dim({axis}) {names} : ({types}) ->"
    return moved(b, text, lambda *arrays: np.concatenate(arrays, axis), *parts)


def extract(b: Builder, table: Value, indices: Value, reads, subscripts, move: Callable) -> Value:
    """`reads` indexes `indices`. Each subscript of the table is a loop, or None for that index."""
    body = [f"%k = arith.index_cast %a0 : {indices.element} to index"]
    body += [f"%i{loop} = linalg.index {loop} : index" for loop in subscripts if loop is not None]
    names = listed("%k" if loop is None else f"%i{loop}" for loop in subscripts)
    body.append(f"%r = tensor.extract {table.name}[{names}] : {table.type}")
    return b.map([indices], [reads], body, table.element, move(table.data), move(table.error))


def take(b: Builder, table: Value, indices: Value, axis: int) -> Value:
    """An embedding look-up, if the axis is the first."""
    after = axis + indices.rank
    subscripts = [*range(axis), None, *range(after, after + table.rank - axis - 1)]
    reads = dims(after)[axis:]
    return extract(b, table, indices, reads, subscripts, lambda t: np.take(t, indices.data, axis))


def take_along(b: Builder, table: Value, indices: Value, axis: int) -> Value:
    def move(array):
        return np.take_along_axis(array, indices.data.astype(int), axis)

    subscripts = [None if loop == axis else loop for loop in range(table.rank)]
    return extract(b, table, indices, dims(table.rank), subscripts, move)
