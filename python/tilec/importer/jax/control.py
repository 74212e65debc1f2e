"""StableHLO's loops and branches, as those of `scf`."""

from collections.abc import Sequence
from typing import Any

from jaxlib.mlir import ir
from jaxlib.mlir.dialects import arith, scf

from tilec.importer.jax.rewrites import as_scalar, as_tensor, move_body, producer


def constant_of(value: ir.Value) -> int | None:
    constant = producer(value, "stablehlo.constant")
    return None if constant is None else int(constant.attributes["value"][0])


def returned_by(region: ir.Region) -> list[ir.Value]:
    return list(list(region.blocks[0].operations)[-1].operands)


def counter_of(op: Any) -> tuple[int, int, int] | None:
    """For `while i < end: i += 1`, as JAX writes a scan: which value i is, and its range."""
    test = producer(returned_by(op.cond)[0], "stablehlo.compare")
    carried = list(op.cond.blocks[0].arguments)
    if test is None or "LT" not in str(test.attributes["comparison_direction"]):
        return None
    counter, bound = test.operands
    if counter not in carried or str(counter.type.element_type) not in ("i32", "i64"):
        return None
    position = carried.index(counter)
    step = producer(returned_by(op.body)[position], "stablehlo.add")
    if step is None or step.operands[0] != op.body.blocks[0].arguments[position]:
        return None
    start, end = constant_of(op.operands[position]), constant_of(bound)
    if start is None or end is None or constant_of(step.operands[1]) != 1:
        return None
    return position, start, max(start, end)


def counted_loop(op: Any, position: int, start: int, end: int) -> Sequence[ir.Value]:
    def with_counter(others: Sequence[ir.Value], index: ir.Value) -> list[ir.Value]:
        counter = as_tensor(arith.index_cast(op.operands[position].type.element_type, index))
        return [*others[:position], counter, *others[position:]]

    def without_counter(values: Sequence[ir.Value]) -> list[ir.Value]:
        return [value for i, value in enumerate(values) if i != position]

    first, last, step = (arith.constant(ir.IndexType.get(), n) for n in (start, end, 1))
    counted = scf.ForOp(first, last, step, without_counter(op.operands))
    with ir.InsertionPoint(counted.body):
        arguments = with_counter(list(counted.inner_iter_args), counted.induction_variable)
        scf.YieldOp(without_counter(move_body(op.body, arguments, counted.body)))
    return with_counter(list(counted.results), last)


def loop(op: Any) -> Sequence[ir.Value]:
    """The compiler follows any other loop while its condition does not depend on data."""
    if counter := counter_of(op):
        return counted_loop(op, *counter)
    types = [value.type for value in op.operands]
    general = scf.WhileOp(types, list(op.operands))
    before, after = general.before.blocks.append(*types), general.after.blocks.append(*types)
    with ir.InsertionPoint(before):
        (goes_on,) = move_body(op.cond, before.arguments, before)
        scf.ConditionOp(as_scalar(goes_on), list(before.arguments))
    with ir.InsertionPoint(after):
        scf.YieldOp(move_body(op.body, after.arguments, after))
    return general.results


def branches(op: Any) -> Sequence[ir.Value]:
    """An `if` takes its first region if true. A `case` out of range takes its last."""
    selector, types = as_scalar(op.operands[0]), [result.type for result in op.results]

    def choose(number: int, block: ir.Block) -> Sequence[ir.Value]:
        if number == len(op.regions) - 1:
            return move_body(op.regions[number], [], block)
        is_taken = selector
        if op.operation.name == "stablehlo.case":
            wanted = arith.constant(selector.type, number)
            is_taken = arith.cmpi(arith.CmpIPredicate.eq, selector, wanted)
        branch = ir.Operation.create("scf.if", types, [is_taken], regions=2)
        taken, other = (region.blocks.append() for region in branch.regions)
        with ir.InsertionPoint(taken):
            scf.YieldOp(move_body(op.regions[number], [], taken))
        with ir.InsertionPoint(other):
            scf.YieldOp(choose(number + 1, other))
        return branch.results

    scope = scf.ExecuteRegionOp(types)
    with ir.InsertionPoint(block := scope.region.blocks.append()):
        scf.YieldOp(choose(0, block))
    return scope.results
