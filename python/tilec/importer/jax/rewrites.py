"""Replacements for the StableHLO ops that the converter lacks, or lowers to something slow."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from jaxlib.mlir import ir
from jaxlib.mlir.dialects import func
from jaxlib.mlir.dialects import stablehlo as hlo

# JAX would expand these to polynomials. The machine has them as instructions.
MATH_FUNCTIONS = ("acos", "acosh", "asin", "asinh", "atan", "atanh", "cosh", "erf", "erfc", "sinh")


def tensor_of(shape: Sequence[int], element: ir.Type) -> ir.Type:
    return ir.RankedTensorType.get(list(shape), element)


def as_tensor(scalar: ir.Value) -> ir.Value:
    return ir.Operation.create(
        "tensor.from_elements", [tensor_of([], scalar.type)], [scalar]
    ).result


def as_scalar(tensor: ir.Value) -> ir.Value:
    return ir.Operation.create("tensor.extract", [tensor.type.element_type], [tensor]).result


def converted(x: ir.Value, element: ir.Type) -> ir.Value:
    return x if x.type.element_type == element else hlo.convert(tensor_of(x.type.shape, element), x)


def reshaped(x: ir.Value, shape: Sequence[int]) -> ir.Value:
    return hlo.reshape(tensor_of(shape, x.type.element_type), x)


def transposed(x: ir.Value, order: Sequence[int]) -> ir.Value:
    return hlo.transpose(x, ir.DenseI64ArrayAttr.get(list(order)))


def spread(x: ir.Value, shape: Sequence[int], axes: Sequence[int]) -> ir.Value:
    result = tensor_of(shape, x.type.element_type)
    return hlo.broadcast_in_dim(result, x, ir.DenseI64ArrayAttr.get(list(axes)))


def sliced(x: ir.Value, axis: int, start: int, end: int) -> ir.Value:
    starts, ends = [0] * x.type.rank, list(x.type.shape)
    starts[axis], ends[axis] = start, end
    return hlo.slice(x, *map(ir.DenseI64ArrayAttr.get, (starts, ends, [1] * x.type.rank)))


def integers(values: Any) -> ir.Value:
    return hlo.constant(ir.DenseElementsAttr.get(np.array(values, np.int64, order="C")))


def producer(value: ir.Value, name: str) -> Any:
    """The op that gives the value, if it has that name."""
    owner = value.owner
    return None if isinstance(owner, ir.Block) or owner.operation.name != name else owner


def move_body(region: ir.Region, arguments: Sequence[ir.Value], block: ir.Block) -> list[ir.Value]:
    """Moves a region's ops to the end of the block, and gives what the region returned."""
    for old, new in zip(region.blocks[0].arguments, arguments, strict=True):
        old.replace_all_uses_with(new)
    *body, last = region.blocks[0].operations
    for op in body:
        block.append(op)
    return list(last.operands)


def tm_tensor(
    name: str,
    inputs: list[ir.Value],
    outputs: list[ir.Value],
    source: ir.Region,
    order: Sequence[int],
    **attributes: str,
) -> Sequence[ir.Value]:
    """Its region is `source` on scalars, which takes the region's arguments in that order."""
    attributes["operandSegmentSizes"] = f"array<i32: {len(inputs)}, {len(outputs)}>"
    parsed = {key: ir.Attribute.parse(text) for key, text in attributes.items()}
    types = [output.type for output in outputs]
    op = ir.Operation.create(f"tm_tensor.{name}", types, inputs + outputs, parsed, regions=1)
    pairs = [x.type.element_type for x in outputs[: 1 if inputs else None] for _ in range(2)]
    block = op.regions[0].blocks.append(*pairs)
    with ir.InsertionPoint(block):
        (result,) = move_body(source, [as_tensor(block.arguments[i]) for i in order], block)
        ir.Operation.create("tm_tensor.yield", [], [as_scalar(result)])
    return op.results


def operands(op: Any) -> Sequence[ir.Value]:
    return list(op.operands)


def math_function(op: Any, name: str = "") -> Sequence[ir.Value]:
    name = (name or op.operation.name).replace("chlo.", "math.")
    return ir.Operation.create(name, [op.results[0].type], [op.operands[0]]).results


def composite(op: Any) -> Sequence[ir.Value]:
    name = op.attributes["name"].value
    if name in (f"chlo.{function}" for function in MATH_FUNCTIONS):
        return math_function(op, name)
    types = [result.type for result in op.results]
    return func.CallOp(types, op.attributes["decomposition"], list(op.operands)).results


def needless_maximum(op: Any) -> Sequence[ir.Value] | None:
    """JAX's softmax takes the larger of its maximum and minus infinity, which hides the idiom."""
    floor = producer(op.lhs, "stablehlo.broadcast_in_dim")
    constant = producer(op.lhs if floor is None else floor.operands[0], "stablehlo.constant")
    value = None if constant is None else constant.attributes["value"]
    is_least = value is not None and value.is_splat and value.get_splat_value().value == -math.inf
    return [op.rhs] if is_least else None


def wide_product(op: Any) -> Sequence[ir.Value]:
    """Narrow floats accumulate in f32, and the factors take the type of the sum."""
    result = op.result.type
    element = result.element_type
    if isinstance(element, ir.FloatType) and element.width < 32:
        element = ir.F32Type.get()
    attributes = {name: op.attributes[name] for name in op.attributes if name != "algorithm"}
    factors = [converted(factor, element) for factor in op.operands]
    wide = tensor_of(result.shape, element)
    product = ir.Operation.create(op.operation.name, [wide], factors, attributes)
    return [converted(product.result, result.element_type)]


def sort(op: Any) -> Sequence[ir.Value]:
    keys, axis = list(op.operands), op.dimension.value % op.operands[0].type.rank
    order = range(2 * len(keys))
    return tm_tensor("sort", [], keys, op.comparator, order, dimension=f"{axis} : i64")


def running_total(op: Any) -> Sequence[ir.Value] | None:
    """JAX writes `cumsum` and its kin as a window of a whole axis, whose work is quadratic."""
    x, window = op.operands[0], list(op.window_dimensions)
    steps = (op.window_strides, op.base_dilations, op.window_dilations)
    if len(op.results) > 1 or op.padding is None or any(n != 1 for s in steps for n in s or ()):
        return None
    axis, padding = int(np.argmax(window)), np.array(op.padding)
    length = x.type.shape[axis]
    is_whole_axis = math.prod(window) == length > 1 and window[axis] == length
    if not is_whole_axis or np.count_nonzero(padding) != 1 or max(padding[axis]) != length - 1:
        return None

    def forwards(value: ir.Value) -> ir.Value:
        return hlo.reverse(value, ir.DenseI64ArrayAttr.get([axis])) if padding[axis, 1] else value

    start = spread(op.operands[1], np.delete(x.type.shape, axis).tolist(), [])
    settings = {"dimension": f"{axis} : i64", "inclusive": "true"}
    return [forwards(tm_tensor("scan", [forwards(x)], [x, start], op.body, (0, 1), **settings)[0])]


def scatter(op: Any) -> Sequence[ir.Value]:
    """As updates of the rows of a matrix. An update that is out of range goes to a spare row."""
    target, indices, updates = op.operands
    numbers = hlo.ScatterDimensionNumbers(op.scatter_dimension_numbers)
    shape, indexed = target.type.shape, numbers.scattered_dims_to_operand_dims
    if 0 in shape or 0 in updates.type.shape:
        return [target]
    lone = numbers.inserted_window_dims + numbers.input_batching_dims
    axis_in_updates = dict(
        zip(
            (a for a in range(len(shape)) if a not in lone), numbers.update_window_dims, strict=True
        )
    )
    window = [
        updates.type.shape[axis_in_updates[a]] if a not in lone else 1 for a in range(len(shape))
    ]
    columns = [a for a in axis_in_updates if window[a] == shape[a]]
    rows = [a for a in range(len(shape)) if a not in columns]
    height, width = math.prod(shape[a] for a in rows), math.prod(shape[a] for a in columns)
    stride = {a: math.prod(shape[b] for b in rows if b > a) for a in rows}

    # The row at which each update starts, and the rows of its window from there.
    vector = numbers.index_vector_dim
    batch = [a for a in range(indices.type.rank) if a != vector]
    points = [indices.type.shape[a] for a in batch]
    position, first = np.indices(points), np.zeros(points, np.int64)
    for axis, own in zip(
        numbers.input_batching_dims, numbers.scatter_indices_batching_dims, strict=True
    ):
        first += position[batch.index(own)] * stride[axis]
    offsets = np.ravel_multi_index(np.indices([window[a] for a in rows]), [shape[a] for a in rows])
    grid = [first.size, np.size(offsets)]

    def filled(number: int) -> ir.Value:
        return spread(integers(number), grid, [])

    starts = transposed(indices, [*batch, vector][: indices.type.rank])
    starts = converted(
        reshaped(starts, [first.size, len(indexed)]), ir.IntegerType.get_signless(64)
    )
    row = integers(first.reshape(-1, 1) + np.reshape(offsets, (1, -1)))
    components = [spread(sliced(starts, 1, k, k + 1), grid, [0, 1]) for k in range(len(indexed))]
    for axis, start in zip(indexed, components, strict=True):
        row = hlo.add(row, hlo.multiply(start, filled(stride.get(axis, 0))))
    for axis, start in zip(indexed, components, strict=True):
        inside = hlo.clamp(filled(0), start, filled(shape[axis] - window[axis]))
        is_inside = hlo.compare(inside, start, hlo.ComparisonDirectionAttr.get("EQ"))
        row = hlo.select(is_inside, row, filled(height))

    order = [a for a in range(updates.type.rank) if a not in numbers.update_window_dims]
    order += [axis_in_updates[a] for a in rows + columns if a not in lone]
    updates = reshaped(transposed(updates, order), [math.prod(grid), width])
    row = converted(reshaped(row, [math.prod(grid), 1]), ir.IntegerType.get_signless(32))
    matrix = reshaped(transposed(target, rows + columns), [height, width])
    matrix = hlo.concatenate([matrix, sliced(matrix, 0, 0, 1)], 0)
    settings = {"dimension_map": "array<i64: 0>", "unique_indices": "false"}
    (matrix,) = tm_tensor("scatter", [updates, row], [matrix], op.regions[0], (1, 0), **settings)
    result = reshaped(sliced(matrix, 0, 0, height), [shape[a] for a in rows + columns])
    return [transposed(result, np.argsort(rows + columns).tolist())]
