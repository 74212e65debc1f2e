"""From the `torch` dialect to linalg with external weights. `TorchModel` runs this as a program."""

import json
import re
import sys
from collections.abc import Iterable
from typing import Any

from torch_mlir import ir
from torch_mlir.dialects import ml_program
from torch_mlir.passmanager import PassManager

from tilec.errors import Error
from tilec.importer.mends import mend_casts_to_bytes, mend_signs_of_bytes, mend_tanh_gelu
from tilec.importer.mlir_objects import describe, entry_function, operations
from tilec.importer.model import Signature, new_context, update_function_type

FROM_PYTORCH = "torchdynamo-export-to-torch-backend-pipeline"
TO_LINALG = "torch-backend-to-linalg-on-tensors-backend-pipeline"


def refusal(faults: Iterable[tuple[ir.Location, str]]) -> Error:
    notes = dict.fromkeys(f"\n  note: {describe(place)}: {cause}" for place, cause in faults)
    return Error(f"torch-mlir cannot lower the model{''.join(notes)}")


def plainly(message: str) -> str:
    """Names the model's operator, where MLIR would print an op that it failed to legalize."""
    line = message.splitlines()[0]
    if not line.startswith("failed to legalize"):
        return line[:300]
    operator = re.search(r"aten\.\w+", line)
    return f"{operator[0] if operator else 'an operator'} is not supported, or not in this form"


def run_pipeline(module: ir.Module, pipeline: str) -> None:
    try:
        PassManager.parse(f"builtin.module({pipeline})").run(module.operation)
    except ir.MLIRError as error:
        raise refusal((d.location, plainly(d.message)) for d in error.error_diagnostics) from None


def refuse_unknown_operators(module: ir.Module) -> None:
    """The next pipeline would fail too, but might blame another op."""
    faults = [
        (op.location, f"{op.attributes['name'].value} is not supported")
        for op in operations(module.operation)
        if op.name == "torch.operator"
    ]
    if faults:
        raise refusal(faults)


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
        run_pipeline(module, FROM_PYTORCH)
        refuse_unknown_operators(module)
        if "ui8>" in text:
            mend_signs_of_bytes(module)
        run_pipeline(module, TO_LINALG)
        mend_tanh_gelu(module)
        mend_casts_to_bytes(module)

        function = entry_function(module)
        # Weights and functions share one set of names.
        while function.name.value in signature.weight_keys():
            function.attributes["sym_name"] = ir.StringAttr.get(f"{function.name.value}_")
        used = externalise_weights(function, signature)
        function.attributes["arg_attrs"] = port_attributes(signature.input_names())
        function.attributes["res_attrs"] = port_attributes(signature.results)
        module.operation.verify()
        return {"text": module.operation.get_asm(enable_debug_info=True), "weights": used}


if __name__ == "__main__":
    request = json.load(sys.stdin)
    try:
        json.dump(lower(request["text"], Signature(**request["signature"])), sys.stdout)
    except (Error, ir.MLIRError) as error:
        sys.exit(str(error))
