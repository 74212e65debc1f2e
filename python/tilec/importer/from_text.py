"""The front end for MLIR that is already in the `torch` dialect."""

import re
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
from torch_mlir import ir

from tilec.errors import Error
from tilec.importer.mlir_objects import entry_function
from tilec.importer.model import (
    Signature,
    TorchModel,
    new_context,
    update_function_type,
)

# A resource is written in hexadecimal, behind four bytes that give its alignment.
RESOURCE = re.compile(r'([\w.$-]+|"[^"\n]+"): "0x[0-9A-Fa-f]{8}([0-9A-Fa-f]*)"')
DTYPES: dict[str, Any] = {
    "bf16": ml_dtypes.bfloat16,
    "i1": np.bool_,
    **{f"f{bits}": f"float{bits}" for bits in (16, 32, 64)},
    **{f"si{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
    **{f"ui{bits}": f"uint{bits}" for bits in (8, 16, 32, 64)},
}


def port_names(function: Any, attribute: str, count: int) -> list[str]:
    if attribute not in function.attributes:
        return [""] * count
    key = "ml_program.identifier"
    return [port[key].value if key in port else "" for port in function.attributes[attribute]]


def lift_resources(function: Any, resources: dict[str, str], model: TorchModel) -> None:
    """Turns each literal that a resource holds into a weight argument."""
    entry = function.entry_block
    for op in list(entry.operations):
        if op.operation.name != "torch.vtensor.literal":
            continue
        value = op.attributes["value"]
        if not str(value).startswith("dense_resource<"):
            continue
        key = str(value).removeprefix("dense_resource<").partition(">")[0].strip('"')
        dtype = DTYPES.get(str(value.type.element_type))
        if key not in resources or dtype is None:
            continue
        try:
            data = np.frombuffer(bytes.fromhex(resources[key]), dtype)
            model.weights[key] = data.reshape(value.type.shape)
        except ValueError:
            size = len(resources[key]) // 2
            raise Error(f"resource '{key}' has {size} bytes, which is no {value.type}") from None
        op.result.replace_all_uses_with(entry.add_argument(op.result.type, op.location))
        op.operation.erase()
        model.signature.arguments.append(key)
        model.signature.is_weight.append(True)
    update_function_type(function)
    if "arg_attrs" in function.attributes:
        del function.attributes["arg_attrs"]


def with_locations(path: Path) -> str:
    """The file as torch-mlir prints it, with a location on every op."""
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    with new_context():
        # The parser knows no file name, so its locations call the file "-".
        try:
            located = ir.Module.parse(text).operation.get_asm(enable_debug_info=True)
        except ir.MLIRError as error:
            first = error.error_diagnostics[0]
            line = str(first.location).removeprefix('loc("-"').removesuffix(")")
            raise Error(f"{path}{line}: {first.message}") from None
        return located.replace('loc("-":', f"loc({ir.StringAttr.get(str(path))}:")


def read_torch_dialect(path: Path) -> TorchModel:
    text = with_locations(path)
    trailer = text.partition("dialect_resources:")[2]
    resources = {name.strip('"'): data for name, data in RESOURCE.findall(trailer)}
    with new_context():
        module = ir.Module.parse(text)
        function = entry_function(module)
        if function.is_external:
            raise Error(f"{path}: function {function.name} has no body")
        inputs = port_names(function, "arg_attrs", len(function.type.inputs))
        results = port_names(function, "res_attrs", len(function.type.results))
        model = TorchModel(module, Signature(inputs, [False] * len(inputs), results), {})
        lift_resources(function, resources, model)
        return model
