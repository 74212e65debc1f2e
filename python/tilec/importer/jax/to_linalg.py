"""Runs StableHLO's converter, and tidies the scalar code that it writes."""

import subprocess
import sys
from typing import Any, NamedTuple

from torch_mlir import ir
from torch_mlir.dialects import arith, tensor
from torch_mlir.passmanager import PassManager

from tilec.errors import Error
from tilec.importer.mlir_objects import describe, operations
from tilec.importer.refusals import Refusal, refusal_error

TO_LINALG = (
    "inline,stablehlo-legalize-to-linalg,stablehlo-convert-to-signless,canonicalize,symbol-dce"
)
# torch-mlir-opt knows `arith` and `math` only once it has met `linalg`.
PREAMBLE = "#loads_linalg = #linalg.iterator_type<parallel>\n"


def convert(text: str) -> str:
    """Only torch-mlir's program has the StableHLO dialect, and not its bindings."""
    command = [sys.executable, "-P", "-m", "torch_mlir.tools.opt"]
    command += [f"--pass-pipeline=builtin.module({TO_LINALG})", "--mlir-print-debuginfo"]
    command += ["--mlir-print-op-generic", "--mlir-print-op-on-diagnostic=false"]
    done = subprocess.run(
        command, input=PREAMBLE + text, capture_output=True, encoding="utf-8", check=False
    )
    if done.returncode:
        cause = done.stderr.strip().partition("\n")[0][:300]
        raise Error(f"StableHLO's converter failed on the model: {cause}")
    return done.stdout


def run_passes(module: ir.Module, passes: str) -> None:
    PassManager.parse(f"builtin.module({passes})").run(module.operation)


def is_scalar_code(op: Any) -> bool:
    """A loop's counter, and the regions of `tm_tensor`, must be scalars and not tensors of one."""
    if op.name != "linalg.generic" or len(op.attributes["iterator_types"]):
        return False
    is_integer = all(isinstance(x.type.element_type, ir.IntegerType) for x in op.results)
    is_plain = all(isinstance(x.type, ir.RankedTensorType) and not x.type.rank for x in op.operands)
    return is_plain and (is_integer or op.parent.name.startswith("tm_tensor."))


def inline_scalar_code(op: Any) -> None:
    block = op.regions[0].blocks[0]
    with ir.InsertionPoint(op), op.location:
        for argument, operand in zip(block.arguments, op.operands, strict=True):
            argument.replace_all_uses_with(tensor.extract(operand, []))
        *body, last = block.operations
        for inner in body:
            inner.move_before(op)
        for result, scalar in zip(op.results, last.operands, strict=True):
            result.replace_all_uses_with(tensor.from_elements(result.type, [scalar]))
    op.erase()


class Linear(NamedTuple):
    """slope × i + start, where i counts the steps of one loop."""

    slope: int
    start: int


def as_linear(value: ir.Value, counter: ir.Value, steps: range) -> Linear | None:
    """The value, if it is linear in the counter. This sees through clamps that never act."""
    if value == counter:
        return Linear(1, 0)
    op = value.owner
    if isinstance(op, ir.Block) or not op.operation.name.startswith("arith."):
        return None
    name = op.operation.name.removeprefix("arith.")
    if name == "constant":
        return Linear(0, op.attributes["value"].value)
    if name not in ("index_cast", "addi", "subi", "maxsi", "minsi"):
        return None
    terms = [as_linear(operand, counter, steps) for operand in op.operands]
    a, b = terms[0], terms[-1]
    if a is None or b is None or any(abs(term.start) >= 2**30 for term in (a, b)):
        return None
    if name in ("addi", "subi"):
        sign = 1 if name == "addi" else -1
        return Linear(a.slope + sign * b.slope, a.start + sign * b.start)
    gaps = [(a.slope - b.slope) * i + a.start - b.start for i in (steps[0], steps[-1])]
    if min(gaps) < 0 < max(gaps):
        return None
    return a if (min(gaps) >= 0) == (name == "maxsi") else b


def simplify_offsets(loop: Any) -> None:
    """StableHLO clamps each offset, which would hide that a scan takes one slice a step."""
    counter = loop.regions[0].blocks[0].arguments[0]
    steps = range(*(bound.owner.attributes["value"].value for bound in loop.operands[:2]))
    for op in operations(loop):
        if op.name not in ("tensor.extract_slice", "tensor.insert_slice") or not steps:
            continue
        for i, operand in enumerate(op.operands):
            if operand.type == counter.type and (offset := as_linear(operand, counter, steps)):
                with ir.InsertionPoint(op), op.location:
                    slope, start = (arith.constant(counter.type, n) for n in offset)
                    op.operands[i] = arith.addi(arith.muli(counter, slope), start)


def to_linalg(text: str) -> str:
    with ir.Context() as context:
        context.allow_unregistered_dialects = True
        module = ir.Module.parse(convert(text))
        left = [
            Refusal(op.name, describe(op.location), "it is not supported in this form")
            for op in operations(module.operation)
            if op.name.startswith("stablehlo.") and op.name != "stablehlo.return"
        ]
        if left:
            raise refusal_error(left)
        for op in filter(is_scalar_code, operations(module.operation)):
            inline_scalar_code(op)
        run_passes(module, "canonicalize")
        for op in operations(module.operation):
            if op.name == "scf.for":
                simplify_offsets(op)
        run_passes(module, "canonicalize, cse")
        return module.operation.get_asm(enable_debug_info=True)
