"""From the `torch` dialect to linalg with external weights. `TorchModel` runs this as a program."""

import json
import math
import re
import sys
from collections.abc import Iterator
from typing import Any

from torch_mlir import ir
from torch_mlir.dialects import ml_program
from torch_mlir.passmanager import PassManager

from tilec.errors import Error
from tilec.importer.model import Signature, entry_function, new_context, update_function_type

FROM_ONNX = "torch-onnx-to-torch-backend-pipeline"
FROM_PYTORCH = "torchdynamo-export-to-torch-backend-pipeline"
TO_LINALG = "torch-backend-to-linalg-on-tensors-backend-pipeline"


def operations(parent: Any) -> Iterator[Any]:
    """Innermost first, so that the caller may erase the op that it is given."""
    for region in parent.regions:
        for block in region.blocks:
            for op in list(block.operations):
                yield from operations(op)
                yield op.operation


def describe(location: ir.Location) -> str:
    """`loc("name"("file":1:0))` as a person would write it."""
    text = str(location)
    name = re.search(r'"([^"]+)"(?!:)(?=[()])', text)
    line = re.search(r'"([^"]+)":(\d+)', text)
    words = [f"in '{name[1]}'" if name else "", f"at {line[1]}:{line[2]}" if line else ""]
    return " ".join(filter(None, words)) or "at an unknown place"


def run_pipeline(module: ir.Module, pipeline: str) -> None:
    try:
        PassManager.parse(f"builtin.module({pipeline})").run(module.operation)
    except ir.MLIRError as error:
        lines = ["torch-mlir cannot lower the model"]
        for diagnostic in error.error_diagnostics:
            message = diagnostic.message.splitlines()[0][:300]
            lines.append(f"  note: {describe(diagnostic.location)}: {message}")
        raise Error("\n".join(lines)) from None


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


def externalise_weights(function: Any, signature: Signature) -> list[str]:
    """Turns each weight argument into a global. Returns the keys of those that are used."""
    entry = function.entry_block
    positions = [i for i, is_weight in enumerate(signature.is_weight) if is_weight]
    loads: dict[str, ir.Value] = {}
    for i in positions:
        key, argument = signature.arguments[i], entry.arguments[i]
        if not list(argument.uses):
            continue
        if key not in loads:
            extern = ir.Attribute.parse(f"#ml_program.extern : {argument.type}")
            with ir.InsertionPoint(function):
                ml_program.GlobalOp(key, argument.type, value=extern, sym_visibility="private")
            with ir.InsertionPoint.at_block_begin(entry):
                symbol = ir.FlatSymbolRefAttr.get(key)
                loads[key] = ml_program.GlobalLoadConstOp(argument.type, symbol).result
        argument.replace_all_uses_with(loads[key])
    for i in reversed(positions):
        entry.erase_argument(i)
    update_function_type(function)
    return list(loads)


def port_attributes(names: list[str]) -> ir.ArrayAttr:
    ports = [{"ml_program.identifier": ir.StringAttr.get(name)} if name else {} for name in names]
    return ir.ArrayAttr.get([ir.DictAttr.get(port) for port in ports])


def lower(text: str, signature: Signature) -> dict[str, Any]:
    with new_context(), ir.Location.unknown():
        module = ir.Module.parse(text)
        is_onnx = "torch.onnx_meta.opset_version" in entry_function(module).attributes
        run_pipeline(module, FROM_ONNX if is_onnx else FROM_PYTORCH)
        run_pipeline(module, TO_LINALG)
        mend_tanh_gelu(module)
        mend_casts_to_bytes(module)

        function = entry_function(module)
        used = externalise_weights(function, signature)
        arguments = zip(signature.arguments, signature.is_weight, strict=True)
        inputs = [name for name, is_weight in arguments if not is_weight]
        function.attributes["arg_attrs"] = port_attributes(inputs)
        function.attributes["res_attrs"] = port_attributes(signature.results)
        module.operation.verify()
        return {"text": module.operation.get_asm(enable_debug_info=True), "weights": used}


if __name__ == "__main__":
    request = json.load(sys.stdin)
    try:
        json.dump(lower(request["text"], Signature(**request["signature"])), sys.stdout)
    except (Error, ir.MLIRError) as error:
        sys.exit(str(error))
