"""The three loop nests. Each is one `linalg.generic`, whose body a Python function writes."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from tilec.importer.linalg.builder import Block, Function, Tensor, typed_list
from tilec.importer.linalg.dtypes import BOOL, DType, Number
from tilec.importer.linalg.scalars import Operand, Scalar
from tilec.importer.linalg.sizes import Shape, Size

# An operand, and its subscripts as affine expressions of d0, d1 and so on.
Access = tuple[Tensor, Sequence[str]]
Point = list[Scalar]


def loop_names(loops: Sequence[int]) -> list[str]:
    return [f"d{loop}" for loop in loops]


def element_of(f: Function, dtype: DType) -> Scalar:
    """An argument for a block."""
    return Scalar(f, f.new_name(), dtype)


def empty(f: Function, shape: Sequence[Size], dtype: DType) -> Tensor:
    sizes = ", ".join(f.index(n) for n in shape if not isinstance(n, int))
    return f.tensor(f"tensor.empty({sizes}) :", shape, dtype)


def full(f: Function, shape: Sequence[Size], value: Operand, dtype: DType) -> Tensor:
    scalar, output = f.scalar(value, dtype), empty(f, shape, dtype)
    operands = f"ins({typed_list([scalar])}) outs({typed_list([output])})"
    return f.tensor(f"linalg.fill {operands} ->", shape, dtype)


def generic(loops: int, inputs: Sequence[Access], output: Access, body: Block) -> Tensor:
    """The loops that the output does not name are reductions."""
    result, kept = output
    names = loop_names(range(loops))
    maps = ", ".join(
        f"affine_map<({', '.join(names)}) -> ({', '.join(subscripts)})>"
        for _, subscripts in (*inputs, output)
    )
    kinds = ", ".join('"parallel"' if name in kept else '"reduction"' for name in names)
    ins = f" ins({typed_list([tensor for tensor, _ in inputs])})" if inputs else ""
    head = f"linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}}{ins}"
    op = f"{head} outs({typed_list([result])}) {body} ->"
    return result.function.tensor(op, result.shape, result.dtype)


def broadcast_shape(*shapes: Sequence[Size]) -> Shape:
    """By numpy's rule. An open size is taken to equal its counterpart, unless that is 1."""
    rank = max(map(len, shapes))
    padded = [(1,) * (rank - len(shape)) + tuple(shape) for shape in shapes]
    return tuple(
        min(sizes, key=lambda n: (n == 1, not isinstance(n, int)))
        for sizes in zip(*padded, strict=True)
    )


def broadcast_access(x: Tensor, shape: Sequence[Size]) -> Access:
    axes = enumerate(x.shape, len(shape) - x.rank)
    return x, ["0" if n == 1 and shape[axis] != 1 else f"d{axis}" for axis, n in axes]


def _parallel(
    f: Function, shape: Sequence[Size], inputs: Sequence[Access], body: Callable[..., Scalar]
) -> Tensor:
    arguments = [element_of(f, tensor.dtype) for tensor, _ in inputs]
    with f.block() as block:
        result = body(*arguments)
        f.finish_block("linalg.yield", [result])
    # Only now is the type of the last argument known.
    block.declare(*arguments, element_of(f, result.dtype))
    output = empty(f, shape, result.dtype), loop_names(range(len(shape)))
    return generic(len(shape), inputs, output, block)


def elementwise(
    body: Callable[..., Scalar], *operands: Tensor | Operand, shape: Sequence[Size] | None = None
) -> Tensor:
    """Tensors are broadcast, to `shape` if it is given. Other operands reach `body` as they are."""
    tensors = [operand for operand in operands if isinstance(operand, Tensor)]
    shape = broadcast_shape(*(x.shape for x in tensors)) if shape is None else shape

    def with_others(*elements: Scalar) -> Scalar:
        rest = iter(elements)
        return body(*(next(rest) if isinstance(x, Tensor) else x for x in operands))

    inputs = [broadcast_access(x, shape) for x in tensors]
    return _parallel(tensors[0].function, shape, inputs, with_others)


def position(f: Function, loops: Sequence[int]) -> Point:
    """In the body of a loop nest, the i64 index of each of these loops."""
    return [f.from_index(f.emit(f"linalg.index {loop} : index")) for loop in loops]


def generate(f: Function, shape: Sequence[Size], body: Callable[[Point], Scalar]) -> Tensor:
    """The tensor whose element at each point is `body(point)`."""
    return _parallel(f, shape, [], lambda: body(position(f, range(len(shape)))))


def fold(
    initial: Tensor, extents: Sequence[Size], step: Callable[[Scalar, Point, Point], Scalar]
) -> Tensor:
    """Updates each element with `step(running, point, offset)`, for every offset in `extents`."""
    f, loops = initial.function, range(initial.rank + len(extents))
    outer, inner = loops[: initial.rank], loops[initial.rank :]
    # A loop takes its extent from an operand, though nothing reads this one.
    bounds = empty(f, extents, BOOL), loop_names(inner)
    running = element_of(f, initial.dtype)
    with f.block() as block:
        block.declare(element_of(f, BOOL), running)
        f.finish_block("linalg.yield", [step(running, position(f, outer), position(f, inner))])
    return generic(len(loops), [bounds], (initial, loop_names(outer)), block)


def cast(x: Tensor, dtype: DType) -> Tensor:
    return x if x.dtype == dtype else elementwise(lambda a: a.to(dtype), x)


def iota(f: Function, shape: Sequence[Size], axis: int = 0) -> Tensor:
    """Each element's position along the axis."""
    return generate(f, shape, lambda point: point[axis])


def full_like(x: Tensor, value: Number) -> Tensor:
    return full(x.function, x.shape, value, x.dtype)
