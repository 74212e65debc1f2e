"""Loops and branches on whole tensors. Their bodies may read any value from outside."""

from collections.abc import Callable, Sequence

from tilec.importer.linalg.builder import Function, Tensor, tensor_type
from tilec.importer.linalg.dtypes import UnsupportedError
from tilec.importer.linalg.loops import empty
from tilec.importer.linalg.scalars import Scalar
from tilec.importer.linalg.sizes import Formula, Size
from tilec.importer.linalg.views import along, insert, unsqueeze

Tensors = Sequence[Tensor]
# From the step's position and the carried values, to the next such values and the step's outputs.
Step = Callable[[Size, Tensors], tuple[Tensors, Tensors]]


def require_equal(f: Function, a: Size, b: Size, what: str) -> None:
    """Now if both sizes are numbers, and else once the compiler knows them."""
    if isinstance(a, int) and isinstance(b, int) and a != b:
        raise UnsupportedError(f"{what} differ: {a} and {b}")
    if a != b:
        f.require(f.scalar(a).eq(b), f"{what} differ")


def retyped(x: Tensor, shape: Sequence[Size]) -> Tensor:
    if tensor_type(shape, x.dtype) == x.type:
        return Tensor(x.function, x.name, tuple(shape), x.dtype)
    return x.function.tensor(f"tensor.cast {x.name} : {x.type} to", shape, x.dtype)


def with_shape(x: Tensor, shape: Sequence[Size], what: str) -> Tensor:
    """x, whose sizes must turn out to be these."""
    require_equal(x.function, x.rank, len(shape), f"the ranks of {what}")
    for own, wanted in zip(x.shape, shape, strict=True):
        require_equal(x.function, own, wanted, f"the sizes of {what}")
    return retyped(x, shape)


def repeat(
    f: Function, steps: Size, initial: Tensors, step: Callable[[Size, Tensors], Tensors]
) -> list[Tensor]:
    """An `scf.for`. The carried values keep their shapes."""
    if not initial:
        return []
    counter, bounds = f.new_name(), f"{f.index(0)} to {f.index(steps)} step {f.index(1)}"
    carried = [Tensor(f, f.new_name(), x.shape, x.dtype) for x in initial]
    with f.block() as block:
        updated = zip(step(Formula.of(f.from_index(counter).name), carried), initial, strict=True)
        f.finish_block("scf.yield", [with_shape(x, y.shape, "a carried value") for x, y in updated])
    starts = ", ".join(f"{x.name} = {y.name}" for x, y in zip(carried, initial, strict=True))
    types = ", ".join(x.type for x in initial)
    op = f"scf.for {counter} = {bounds} iter_args({starts}) -> ({types}) {block}"
    names = f.emit_all(op, len(initial))
    return [Tensor(f, name, x.shape, x.dtype) for name, x in zip(names, initial, strict=True)]


def scan_steps(
    f: Function, steps: Size, initial: Tensors, like: Tensors, step: Step, backwards: bool = False
) -> tuple[list[Tensor], list[Tensor]]:
    """The last carried values, and each step's outputs at its position along a new first axis.

    `like` gives the shapes and types of one step's outputs. A step reads its part of a sequence
    with `select(sequence, 0, position)`.
    """

    def stacking(count: Size, values: Tensors) -> Tensors:
        position = steps - 1 - count if backwards else count
        carried, outputs = step(position, values[: len(initial)])
        stacks = []
        for stack, output in zip(values[len(initial) :], outputs, strict=True):
            row = unsqueeze(with_shape(output, stack.shape[1:], "the steps' outputs"), 0)
            stacks.append(insert(stack, row, along(stack, 0, position, 0)))
        return [*carried, *stacks]

    stacks = [empty(f, [steps, *x.shape], x.dtype) for x in like]
    results = repeat(f, steps, [*initial, *stacks], stacking)
    return results[: len(initial)], results[len(initial) :]


def branch(
    condition: Scalar, taken: Callable[[], Tensors], other: Callable[[], Tensors]
) -> list[Tensor]:
    """An `scf.if`. Where data decides it, the compiler computes both sides and selects."""
    f, unknown = condition.function, Formula.of("")
    with f.block() as first:
        results = taken()
    with f.block() as second:
        others = other()
    shapes = []
    for a, b in zip(results, others, strict=True):
        require_equal(f, a.rank, b.rank, "the ranks of the branches' results")
        if a.dtype != b.dtype:
            raise UnsupportedError(f"one branch gives {a.dtype} and the other {b.dtype}")
        pairs = zip(a.shape, b.shape, strict=True)
        shapes.append([m if isinstance(m, int) and m == n else unknown for m, n in pairs])
    for block, values in ((first, results), (second, others)):
        with f.block() as end:
            f.finish_block("scf.yield", list(map(retyped, values, shapes)))
        block.lines += end.lines
    types = [tensor_type(shape, x.dtype) for shape, x in zip(shapes, results, strict=True)]
    op = f"scf.if {condition.name} -> ({', '.join(types)}) {first} else {second}"

    def measured(name: str, declared: str, axis: int) -> Size:
        extent = f.emit(f"tensor.dim {name}, {f.index(axis)} : {declared}")
        return Formula.of(f.from_index(extent).name)

    chosen = []
    for name, declared, shape, x in zip(
        f.emit_all(op, len(types)), types, shapes, results, strict=True
    ):
        sizes = (measured(name, declared, i) if n == unknown else n for i, n in enumerate(shape))
        chosen.append(Tensor(f, name, tuple(sizes), x.dtype))
    return chosen
