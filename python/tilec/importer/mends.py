"""Corrections to MLIR that torch-mlir lowers, or has lowered, to a wrong answer."""

import math
import re
from typing import Any

from torch_mlir import ir

from tilec.importer.mlir_objects import operations

# The ops whose answer, even as bytes, depends on whether their operands have a sign.
HEEDS_SIGN = re.compile(r"div|remainder|fmod|right_shift|rshift|max|min|clamp|sort|relu|abs|sign")
# These give another type, and know that they are given bytes.
CONVERTS = re.compile(r"\.to\.dtype|\.view\.dtype|quantize|\.size\.|\.numel")
QUANTIZED_BY_CHANNEL = "torch.aten._make_per_channel_quantized_tensor"
DTYPE_NUMBERS = {"ui8": 0, "si16": 2}


def holds_bytes(value: ir.Value) -> bool:
    return str(value.type).endswith(",ui8>")


def with_element(tensor: ir.Type, element: str) -> ir.Type:
    return ir.Type.parse(f"{str(tensor).rpartition(',')[0]},{element}>")


def cast(tensor: ir.Value, element: str) -> ir.Value:
    def constant(kind: str, **attributes: ir.Attribute) -> ir.Value:
        result = ir.Type.parse(f"!torch.{kind}")
        return ir.Operation.create(f"torch.constant.{kind}", [result], [], attributes).result

    dtype = constant("int", value=ir.Attribute.parse(f"{DTYPE_NUMBERS[element]} : i64"))
    false = constant("bool", value=ir.BoolAttr.get(False))
    operands = [tensor, dtype, false, false, constant("none")]
    result = with_element(tensor.type, element)
    return ir.Operation.create("torch.aten.to.dtype", [result], operands).result


def widen_operands(op: Any) -> None:
    with ir.InsertionPoint(op), op.location:
        for i, operand in enumerate(op.operands):
            if holds_bytes(operand):
                op.operands[i] = cast(operand, "si16")


def narrow_results(op: Any) -> None:
    """The op gives int16 where it gave bytes, and its users get bytes still."""
    for result in filter(holds_bytes, op.results):
        uses = [(use.owner, use.operand_number) for use in result.uses]
        result.set_type(with_element(result.type, "si16"))
        with ir.InsertionPoint.after(op), op.location:
            narrow = cast(result, "ui8")
        for user, position in uses:
            user.operands[position] = narrow


def mend_signs_of_bytes(module: ir.Module) -> None:
    """torch-mlir takes uint8 for int8 in many ops, or crashes. They compute in int16 instead."""
    for op in operations(module.operation):
        if op.name == QUANTIZED_BY_CHANNEL and holds_bytes(zero_points := op.operands[2]):
            with ir.InsertionPoint(op), op.location:
                op.operands[2] = cast(zero_points, "si16")
        if not op.name.startswith("torch.aten.") or CONVERTS.search(op.name):
            continue
        promotes = not any(map(holds_bytes, op.results))
        if op.name == "torch.aten.cat" and promotes:
            widen_operands(op.operands[0].owner)
        elif any(map(holds_bytes, op.operands)) and (promotes or HEEDS_SIGN.search(op.name)):
            widen_operands(op)
            narrow_results(op)


def mend_tanh_gelu(module: ir.Module) -> None:
    """torch-mlir writes 0.797724 for sqrt(2/pi), which is 0.797885.

    A model's own multiplication and tanh lie in two loop bodies, so they never match.
    """
    for op in operations(module.operation):
        product = op.operands[0].owner if op.name == "math.tanh" else None
        if product is None or isinstance(product, ir.Block):
            continue
        factor = product.operands[1].owner if product.name == "arith.mulf" else None
        if factor is None or isinstance(factor, ir.Block) or factor.name != "arith.constant":
            continue
        if math.isclose(factor.attributes["value"].value, 0.797724, rel_tol=1e-6):
            float_type = factor.result.type
            exact = ir.FloatAttr.get(float_type, math.sqrt(2 / math.pi), loc=op.location)
            with ir.InsertionPoint(factor), op.location:
                constant = ir.Operation.create("arith.constant", [float_type], [], {"value": exact})
            product.operands[1] = constant.result


def mend_casts_to_bytes(module: ir.Module) -> None:
    """torch-mlir casts a float to uint8 as if to int8, which leaves 128 to 255 undefined."""
    byte, word = ir.IntegerType.get_signless(8), ir.IntegerType.get_signless(32)
    for op in operations(module.operation):
        if op.name == "arith.fptosi" and op.result.type == byte:
            with ir.InsertionPoint(op), op.location:
                wide = ir.Operation.create("arith.fptosi", [word], [op.operands[0]])
                narrow = ir.Operation.create("arith.trunci", [byte], [wide.result])
            op.result.replace_all_uses_with(narrow.result)
            op.erase()
