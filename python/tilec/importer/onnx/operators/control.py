"""Branches, loops, and the sequences and optional values that exist only during the import."""

import itertools
import operator
from collections.abc import Callable, Sequence
from typing import Any, Literal

import numpy as np

from tilec.importer.linalg.builder import Function, Tensor
from tilec.importer.linalg.control import Tensors, branch, require_equal, scan_steps
from tilec.importer.linalg.dtypes import BOOL, INT64, UnsupportedError
from tilec.importer.linalg.loops import elementwise, empty, full
from tilec.importer.linalg.scalars import where
from tilec.importer.linalg.sizes import Formula, Shape, Size, larger
from tilec.importer.linalg.views import concat, flip, move_axis, reshape, select, unsqueeze
from tilec.importer.onnx.operators.shapes import pieces
from tilec.importer.onnx.table import Site, lowers
from tilec.importer.onnx.values import (
    Value,
    axis_of,
    constant,
    element,
    fixed,
    numbers,
    numbers_of,
    size_tensor,
    sizes,
)

Body = Callable[..., list[Any]]

# An exporter writes a loop without a bound with the largest integer as its bound.
UNBOUNDED = 2**31 - 1
MOST_WRITTEN_OUT = 4096


def truth_of(x: Value) -> bool | None:
    value = numbers_of(x)
    return None if value is None else bool(value.item())


def tensors(values: Sequence[Value]) -> list[Tensor]:
    if not all(isinstance(x, Tensor) for x in values):
        raise UnsupportedError("data decides which sequence or optional value it gives")
    return [x for x in values if isinstance(x, Tensor)]


@lowers("If")
def choose(condition: Tensor, *, then_branch: Body, else_branch: Body) -> tuple[Value, ...]:
    if (truth := truth_of(condition)) is not None:
        return tuple(then_branch() if truth else else_branch())
    return tuple(
        branch(element(condition), lambda: tensors(then_branch()), lambda: tensors(else_branch()))
    )


def written_out(
    f: Function, bound: Size | None, goes_on: Tensor, carried: Sequence[Value], body: Body
) -> list[Value]:
    """A loop whose values change their shapes, or whose end is decided by constants."""
    if isinstance(bound, Formula):
        raise UnsupportedError("it must be written out, so it needs a fixed bound")
    rows: list[list[Tensor]] = []
    for step in itertools.count():
        if step == bound or truth_of(goes_on) is False:
            break
        if truth_of(goes_on) is None:
            raise UnsupportedError(
                "data decides when it stops, so it needs a bound, values that keep their shapes, "
                "and no scan outputs"
            )
        if step == MOST_WRITTEN_OUT:
            raise UnsupportedError(f"it must be written out, and has over {step} steps")
        goes_on, *results = body(size_tensor(f, [step], []), goes_on, *carried)
        carried = results[: len(carried)]
        rows.append(results[len(carried) :])
    return [
        *carried,
        *(concat([unsqueeze(x, 0) for x in column], 0) for column in zip(*rows, strict=True)),
    ]


def until_stopped(
    f: Function, bound: Size, goes_on: Tensor, initial: Tensors, body: Body
) -> list[Tensor]:
    """Runs every step, but once the condition has failed the values stay as they are."""

    def step(i: Size, values: Tensors) -> tuple[Tensors, Tensors]:
        is_live, *old = values
        # A step that does not count may index past the end, so its number is given as data.
        again, *new = body(full(f, [], i, INT64), constant(f, np.array(True)), *old)
        kept = (elementwise(where, is_live, *pair) for pair in zip(new, old, strict=True))
        return [elementwise(operator.and_, is_live, reshape(again, [])), *kept], []

    return scan_steps(f, bound, [reshape(goes_on, []), *initial], [], step)[0][1:]


def surely_differ(a: Shape, b: Shape) -> bool:
    gaps = (m - n for m, n in zip(a, b, strict=True))
    return len(a) != len(b) or any(isinstance(gap, int) and gap for gap in gaps)


@lowers("Loop")
def loop(
    limit: Tensor | None, condition: Tensor | None, *initial: Value, site: Site, body: Body
) -> tuple[Value, ...]:
    f, bound = site.function, None if limit is None else larger(sizes(limit)[0], 0)
    bound = None if isinstance(bound, int) and bound >= UNBOUNDED else bound
    true = constant(f, np.array(True))
    # Without a first condition, the standard ignores the body's. ONNX Runtime heeds it, as we do.
    goes_on = condition or true
    if bound is None or not all(isinstance(x, Tensor) for x in initial):
        return tuple(written_out(f, bound, goes_on, initial, body))

    # A trial step, whose results go unused, shows what kind of loop this is.
    carried = [Tensor(f, x.name, x.shape, x.dtype) for x in tensors(initial)]
    again, *trial = tensors(body(full(f, [], 0, INT64), true, *carried))
    like = trial[len(carried) :]
    may_stop = not (truth_of(goes_on) and truth_of(again))
    pairs = list(zip(carried, trial, strict=False))
    # Two formulas may be one size, which only the compiler can tell.
    may_change = any(x.shape != y.shape for x, y in pairs)
    if (
        (may_stop and like)
        or any(surely_differ(x.shape, y.shape) for x, y in pairs)
        or (may_change and not may_stop and isinstance(bound, int))
    ):
        return tuple(written_out(f, bound, goes_on, initial, body))
    if may_stop:
        return tuple(until_stopped(f, bound, goes_on, carried, body))

    def step(i: Size, values: Tensors) -> tuple[Tensors, Tensors]:
        results = body(size_tensor(f, [i], []), true, *values)[1:]
        return results[: len(values)], results[len(values) :]

    last, stacks = scan_steps(f, bound, carried, like, step)
    return (*last, *stacks)


@lowers("Scan")
def scan(
    *operands: Tensor,
    site: Site,
    body: Body,
    num_scan_inputs: int,
    scan_input_axes: Sequence[int] = (),
    scan_input_directions: Sequence[int] = (),
    scan_output_axes: Sequence[int] = (),
    scan_output_directions: Sequence[int] = (),
) -> tuple[Tensor, ...]:
    if site.opset < 9:
        raise UnsupportedError("ONNX's converter loses the batch axis that it had in opset 8")
    f, initial = site.function, operands[:-num_scan_inputs]

    def directed(x: Tensor, directions: Sequence[int], i: int) -> Tensor:
        return flip(x, [0]) if directions and directions[i] else x

    def axis(x: Tensor, axes: Sequence[int], i: int) -> int:
        return axis_of(x.rank, axes[i]) if axes else 0

    sequences = [
        directed(move_axis(x, axis(x, scan_input_axes, i), 0), scan_input_directions, i)
        for i, x in enumerate(operands[len(initial) :])
    ]
    steps = sequences[0].shape[0]
    for x in sequences:
        require_equal(f, x.shape[0], steps, "the lengths of its sequences")

    def step(t: Size, states: Tensors) -> tuple[Tensors, Tensors]:
        results = body(*states, *(select(x, 0, t) for x in sequences))
        return results[: len(initial)], results[len(initial) :]

    # A trial step, whose results go unused, gives the shapes of the outputs.
    like = body(*initial, *(empty(f, x.shape[1:], x.dtype) for x in sequences))[len(initial) :]
    last, stacks = scan_steps(f, steps, initial, like, step)
    return *last, *(
        move_axis(directed(x, scan_output_directions, i), 0, axis(x, scan_output_axes, i))
        for i, x in enumerate(stacks)
    )


def place_in(sequence: list[Tensor], position: Tensor, past_the_end: bool = False) -> int:
    (index,), n = numbers(position, "position"), len(sequence)
    if not -n <= index < n + past_the_end:
        raise UnsupportedError(f"it names position {index} of {n}")
    return index + n if index < 0 else index


@lowers("SequenceEmpty")
def empty_sequence(*, dtype: int = 1) -> list[Tensor]:
    return []


@lowers("SequenceConstruct")
def sequence_of(*items: Tensor) -> list[Tensor]:
    return list(items)


@lowers("SequenceAt")
def item_of(sequence: list[Tensor], position: Tensor) -> Tensor:
    return sequence[place_in(sequence, position)]


@lowers("SequenceInsert")
def with_inserted(
    sequence: list[Tensor], item: Tensor, position: Tensor | None = None
) -> list[Tensor]:
    index = place_in(sequence, position, past_the_end=True) if position else len(sequence)
    return [*sequence[:index], item, *sequence[index:]]


@lowers("SequenceErase")
def with_erased(sequence: list[Tensor], position: Tensor | None = None) -> list[Tensor]:
    index = place_in(sequence, position) if position else len(sequence) - 1
    return sequence[:index] + sequence[index + 1 :]


@lowers("SequenceLength")
def sequence_length(sequence: list[Tensor], *, site: Site) -> Tensor:
    return size_tensor(site.function, [len(sequence)], [])


@lowers("ConcatFromSequence")
def join_sequence(sequence: list[Tensor], *, axis: int, new_axis: Literal[0, 1] = 0) -> Tensor:
    axis = axis_of(sequence[0].rank + new_axis, axis)
    return concat([unsqueeze(x, axis) if new_axis else x for x in sequence], axis)


@lowers("SplitToSequence")
def split_to_sequence(
    x: Tensor, lengths: Tensor | None = None, *, axis: int = 0, keepdims: Literal[0, 1] = 1
) -> list[Tensor]:
    axis = axis_of(x.rank, axis)
    if lengths and lengths.rank:
        return pieces(x, axis, sizes(lengths))
    n, each = fixed(x.shape[axis], "its axis"), numbers(lengths, "length")[0] if lengths else 1
    if not (lengths or keepdims):
        return [select(x, axis, i) for i in range(n)]
    return pieces(x, axis, [min(each, n - start) for start in range(0, n, each)])


@lowers("Optional", "OptionalGetElement")
def optional(x: Value = None, *, type: Any = None) -> Value:
    return x


@lowers("OptionalHasElement")
def is_present(x: Value = None, *, site: Site) -> Tensor:
    return constant(site.function, np.array(x is not None, BOOL))
