"""Loops: `scf.for`, nested too, and identical layers that are written out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from . import elementwise as ew
from . import recipes, reductions, views
from .builder import Builder, Value, listed, operands, require


@dataclass
class Index:
    """The number of an iteration. `name` is None where the loop is written out."""

    name: str | None
    number: int
    count: int

    def flipped(self, b: Builder) -> "Index":
        last = self.count - 1
        if self.name is None:
            return replace(self, number=last - self.number)
        name = b.emit(f"arith.subi {b.emit(f'arith.constant {last} : index')}, {self.name} : index")
        return Index(name, last - self.number, self.count)

    def __str__(self) -> str:
        return self.name or str(self.number)


Body = Callable[[Index, list[Value]], list[Value]]


def write_out(b: Builder, count: int, carried: list[Value], body: Body) -> list[Value]:
    """Every iteration makes the same random choices, and so has the same ops."""
    state = b.random.bit_generator.state
    for number in range(count):
        b.random.bit_generator.state = state
        carried = body(Index(None, number, count), carried)
    return carried


def scf_for(b: Builder, count: int, initial: list[Value], body: Body) -> list[Value]:
    """Runs every iteration for its values, and keeps the text of the last."""
    bounds = [b.emit(f"arith.constant {bound} : index") for bound in (0, count, 1)]
    index, *arguments = (next(b.names) for _ in range(len(initial) + 1))
    lines, values = len(b.lines), len(b.values)

    def iterate(step: Index, carried: list[Value]) -> list[Value]:
        del b.lines[lines:]
        renamed = [replace(v, name=name) for v, name in zip(carried, arguments, strict=True)]
        return body(replace(step, name=index), renamed)

    last = write_out(b, count, initial, iterate)
    inside, types = b.lines[lines:], listed(v.type for v in last)
    del b.lines[lines:], b.values[values:]
    starts = listed(f"{name} = {v.name}" for name, v in zip(arguments, initial, strict=True))
    results = [next(b.names) for _ in last]
    b.lines += [
        f"{listed(results)} = scf.for {index} = {bounds[0]} to {bounds[1]} step {bounds[2]}"
        f" iter_args({starts}) -> ({types}) {{",
        *inside,
        f"scf.yield {listed(v.name for v in last)} : {types}",
        "}",
    ]
    return [
        b.record(name, v.element, v.data, v.error) for name, v in zip(results, last, strict=True)
    ]


def position(whole: Value, indices: Sequence[Index], axis: int) -> tuple[str, tuple]:
    """The indices pick from consecutive axes. As MLIR writes that, and as numpy does."""
    offsets, sizes = ["0"] * whole.rank, list(whole.shape)
    offsets[axis : axis + len(indices)] = map(str, indices)
    sizes[axis : axis + len(indices)] = [1] * len(indices)
    text = f"[{listed(offsets)}] [{listed(sizes)}] [{listed([1] * whole.rank)}]"
    return text, (*[slice(None)] * axis, *(index.number for index in indices))


def read(b: Builder, whole: Value, indices: Sequence[Index], axis: int) -> Value:
    text, at = position(whole, indices, axis)
    text = f"tensor.extract_slice {whole.name}{text} : {whole.type} to"
    return views.moved(b, text, lambda array: array[at], whole)


def write(b: Builder, row: Value, whole: Value, indices: Sequence[Index], axis: int) -> Value:
    text, at = position(whole, indices, axis)

    def move(row, whole):
        result = np.array(whole)
        result[at] = row
        return result

    text = f"tensor.insert_slice {row.name} into {whole.name}{text} : {row.type} into"
    return views.moved(b, text, move, row, whole)


class Recurrence:
    """A few carried values, which take in the rows of a sequence and leave rows in another."""

    def __init__(self, b: Builder, x: Value, counts: Sequence[int], loop) -> None:
        self.b, self.counts, self.loop = b, counts, loop
        self.axis = b.between(0, x.rank) if b.chance(0.3) else 0

        def sequence(spare: int) -> Value:
            steps = (counts[0] + spare, *counts[1:])
            return b.fresh((*x.shape[: self.axis], *steps, *x.shape[self.axis :]), x.element)

        self.sequence = sequence(b.choose([0, 0, 0, 2]))
        self.invariant = recipes.broadcast_partner(b, x)
        has_product = x.is_float and x.element != "bf16" and x.rank == 2 and b.chance(0.6)
        self.weights = b.fresh((x.shape[1],) * 2, x.element) if has_product else None
        others = [recipes.partner(b, x.shape, x.element) for _ in range(b.between(0, 2))]
        self.initial = [x, *others, sequence(b.choose([0, 0, 0, 1]))]

    def run(self, outer: Sequence[Index], carried: list[Value]) -> list[Value]:
        def body(index: Index, values: list[Value]) -> list[Value]:
            indices = [*outer, index.flipped(self.b) if self.b.chance(0.2) else index]
            proceed = self.run if len(indices) < len(self.counts) else self.step
            *running, stack = proceed(indices, values)
            if self.b.chance(0.5):
                running = [running[i] for i in self.b.random.permutation(len(running))]
            return [*running, stack]

        return self.loop(self.b, self.counts[len(outer)], carried, body)

    def combine(self, x: Value, y: Value) -> Value:
        ops = ("addf", "subf", "maximumf") if x.is_float else ("addi", "xori", "maxsi")
        return ew.binary(self.b, f"arith.{self.b.choose(ops)}", x, y)

    def step(self, indices: Sequence[Index], values: list[Value]) -> list[Value]:
        b, (*running, stack) = self.b, values
        seen = [*running, read(b, self.sequence, indices, self.axis)]
        if b.chance(0.2):
            seen.append(read(b, stack, indices, self.axis))
        y = self.combine(running[0], seen[-1])
        if self.weights is not None:
            y = ew.unary(b, "math.tanh", y)
            into = b.fill(y.shape, y.element, 0)
            text = f"linalg.matmul ins({operands([y, self.weights])}) outs({operands([into])}) ->"
            y = reductions.accumulate(b, text, np.matmul, y, self.weights, into)
        if indices[-1].name and b.chance(0.3):
            number = b.emit(f"arith.index_cast {indices[-1]} : index to i32")
            text = f"tensor.from_elements {number} :"
            y = self.combine(y, ew.cast(b, b.define(text, "i32", indices[-1].number), y.element))
        seen += [y, self.combine(y, self.invariant if b.chance(0.5) else b.choose(seen))]
        running[b.between(0, len(running) - 1)] = seen[-1]
        return [*running, write(b, b.choose(seen), stack, indices, self.axis)]


def recur(b: Builder, x: Value, counts: Sequence[int], loop) -> Value:
    require(x.element != "i1" and x.rank <= 3)
    recurrence = Recurrence(b, x, counts, loop)
    *running, stack = recurrence.run([], recurrence.initial)
    # Every result counts, so that a wrong one shows.
    total = running[0]
    for other in running[1:]:
        total = recurrence.combine(
            ew.binary(b, "arith.mulf" if x.is_float else "arith.muli", total, 3), other
        )
    if b.chance(0.25):
        return total
    flat = [views.reshape(b, v, (v.data.size,)) for v in (total, stack)]
    text = (
        f"tensor.concat dim(0) {flat[0].name}, {flat[1].name} : ({flat[0].type}, {flat[1].type}) ->"
    )
    return views.moved(b, text, lambda *parts: np.concatenate(parts), *flat)


def loop(b: Builder, x: Value) -> Value:
    return recur(b, x, [b.choose([2, 3, 4, 7, 130 if x.data.size < 30 else 5])], scf_for)


def nested_loops(b: Builder, x: Value) -> Value:
    return recur(b, x, [b.between(2, 3) for _ in range(b.choose([2, 2, 3]))], scf_for)


def layers(b: Builder, x: Value) -> Value:
    return recur(b, x, [b.between(4, 7)], write_out)
