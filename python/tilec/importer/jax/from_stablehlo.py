"""From a StableHLO module to model.mlir and weights.safetensors."""

import itertools
import math
import re
from collections.abc import Container
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
from jax.interpreters.mlir import make_ir_context
from jaxlib.mlir import ir
from jaxlib.mlir.dialects import stablehlo
from jaxlib.mlir.passmanager import PassManager

from tilec.errors import Error
from tilec.importer.jax.operators import REWRITES, fault_of
from tilec.importer.jax.to_linalg import to_linalg
from tilec.importer.linalg.builder import SMALLEST_WEIGHT, write_files
from tilec.importer.mlir_objects import entry_function, operations
from tilec.importer.refusals import Refusal, refusal_error

BYTECODE = b"ML\xefR"
RESULT_PATH = re.compile(r"[^][.'\"]+")
# JAX names an op by its scopes, such as "jit(f)/Block/Dense_0/dot_general".
SCOPES = re.compile(r'^loc\("([^"]*)/[^"/]*"[()]')
UNNAMED_SCOPE = re.compile(r".*\(.*|while|body|cond|closed_call|branch_\d+_fun|.*->.*")
SOURCE_LINE = re.compile(r'"([^"]+)":(\d+):(\d+)')


def scope_of(op: Any) -> str:
    scopes = SCOPES.match(str(op.location))
    names = scopes[1].split("/") if scopes else []
    return ".".join(name for name in names if not UNNAMED_SCOPE.fullmatch(name))


def line_of(op: Any) -> tuple[str, int, int] | None:
    """The innermost line of the user's own, or else of a library."""
    lines = [
        (file, int(n), int(column)) for file, n, column in SOURCE_LINE.findall(str(op.location))
    ]
    return min(lines, key=lambda line: "site-packages" in line[0], default=None)


def place_of(op: Any) -> str:
    """A helper that JAX shares between callers has no place of its own."""
    scope, line = scope_of(op), line_of(op)
    words = [f"in '{scope}'" if scope else "", f"at {line[0]}:{line[1]}" if line else ""]
    if not any(words) and op.name != "func.func":
        return place_of(op.parent)
    return " ".join(filter(None, words)) or f"in function {op.attributes['sym_name']}"


def refuse_untested(module: ir.Module) -> None:
    faults = ((op, fault_of(op)) for op in operations(module.operation))
    if refused := [Refusal(op.name, place_of(op), fault) for op, fault in faults if fault]:
        raise refusal_error(refused)


def data_of(value: Any) -> np.ndarray:
    if not isinstance(value.type.element_type, ir.BF16Type):
        return np.array(value)
    # The bindings cannot read this type, but print a long constant as its bytes.
    text, shape = str(value).removeprefix("dense<").partition(">")[0], value.type.shape
    if text.startswith('"0x'):
        return np.frombuffer(bytes.fromhex(text[3:-1]), ml_dtypes.bfloat16).reshape(shape)
    numbers = [
        np.uint16(int(word, 16)).view(ml_dtypes.bfloat16) if "x" in word else float(word)
        for word in re.findall(r"[^][, ]+", text)
    ]
    return np.resize(np.array(numbers, ml_dtypes.bfloat16), shape)


def is_weight(constant: Any, keeps_splats: bool) -> bool:
    value = constant.attributes["value"]
    return (
        isinstance(value, ir.DenseFPElementsAttr)
        and str(value.type.element_type) in ("bf16", "f16", "f32", "f64")
        and math.prod(value.type.shape) >= SMALLEST_WEIGHT
        and (keeps_splats or not value.is_splat)
    )


def is_added(value: ir.Value) -> bool:
    user = next((use.owner.operation for use in value.uses), None)
    if user is not None and user.name in ("stablehlo.reshape", "stablehlo.broadcast_in_dim"):
        return is_added(user.result)
    return user is not None and user.name == "stablehlo.add"


def key_for(constant: Any, taken: Container[str]) -> str:
    """A constant has no name, so it takes that of the scope which reads it."""
    scope = next((scope_of(use.owner) for use in constant.result.uses), "") or "constant"
    role = "bias" if is_added(constant.result) else "weight"
    stems = itertools.chain([scope], (f"{scope}_{number}" for number in itertools.count(2)))
    return next(key for stem in stems if (key := f"{stem}.{role}") not in taken)


def lift_weights(module: ir.Module, keeps_splats: bool) -> dict[str, np.ndarray]:
    """Turns each large constant of floats into a global."""
    weights: dict[str, np.ndarray] = {}
    for op in operations(module.operation):
        if op.name != "stablehlo.constant" or not is_weight(op, keeps_splats):
            continue
        key = key_for(op, weights)
        weights[key], tensor = data_of(op.attributes["value"]), op.result.type
        attributes = {
            "sym_name": ir.StringAttr.get(key),
            "sym_visibility": ir.StringAttr.get("private"),
            "type": ir.TypeAttr.get(tensor),
            "value": ir.Attribute.parse(f"#ml_program.extern : {tensor}"),
        }
        with ir.InsertionPoint.at_block_begin(module.body):
            ir.Operation.create("ml_program.global", attributes=attributes)
        with ir.InsertionPoint(op):
            symbol = {"global": ir.FlatSymbolRefAttr.get(key)}
            load = ir.Operation.create("ml_program.global_load_const", [tensor], [], symbol)
        op.result.replace_all_uses_with(load.result)
        op.erase()
    return weights


def name_ports(function: Any, input_names: list[str] | None) -> None:
    """JAX keeps an input's name in its location, and a result's in `jax.result_info`."""

    def ports(names: list[str]) -> ir.ArrayAttr:
        key = "ml_program.identifier"
        return ir.ArrayAttr.get(
            [ir.DictAttr.get({key: ir.StringAttr.get(n)} if n else {}) for n in names]
        )

    def dotted(path: str) -> str:
        return ".".join(RESULT_PATH.findall(path))

    if input_names is None:
        places = (str(argument.location) for argument in function.entry_block.arguments)
        input_names = [
            dotted(p[5:-2]) if re.fullmatch(r'loc\("[^"]*"\)', p) else "" for p in places
        ]
    function.attributes["arg_attrs"] = ports(input_names)
    if "res_attrs" in function.attributes:
        key = "jax.result_info"
        paths = (
            port[key].value if key in port else "" for port in function.attributes["res_attrs"]
        )
        names = (dotted(path.removeprefix("result")) for path in paths)
        function.attributes["res_attrs"] = ports(["" if n.isdecimal() else n for n in names])


def simplify_locations(module: ir.Module) -> None:
    """The compiler names an operation after the first name in its location."""
    for op in operations(module.operation):
        scope, line = scope_of(op), line_of(op)
        place = ir.Location.file(*line) if line else ir.Location.unknown()
        op.location = ir.Location.name(scope, place) if scope else place


def run_passes(module: ir.Module, passes: str) -> None:
    stablehlo.register_stablehlo_passes()
    PassManager.parse(f"builtin.module({passes})").run(module.operation)


def rewrite(module: ir.Module, dialect: str) -> None:
    for op in operations(module.operation):
        if op.name.startswith(dialect) and (replace := REWRITES.get(op.name)):
            with ir.InsertionPoint(op), op.location:
                results = replace(op.opview)
            if results is not None:
                for old, new in zip(op.results, results, strict=True):
                    old.replace_all_uses_with(new)
                op.erase()


def import_module(module: ir.Module, folder: Path, input_names: list[str] | None = None) -> None:
    """`input_names` comes with a module that was just traced.

    In such a module, a tensor of equal values is a closed-over array too, and not a folded scalar.
    """
    with module.context, ir.Location.unknown():
        module.context.allow_unregistered_dialects = True
        name_ports(entry_function(module), input_names)
        weights = lift_weights(module, keeps_splats=input_names is not None)
        rewrite(module, "chlo.")
        run_passes(module, "func.func(chlo-legalize-to-stablehlo)")
        refuse_untested(module)
        simplify_locations(module)
        rewrite(module, "")
        for name in [attribute for attribute in module.operation.attributes if "." in attribute]:
            del module.operation.attributes[name]
        text = module.operation.get_asm(enable_debug_info=True)
    write_files(folder, to_linalg(text), weights)


def import_stablehlo(path: Path, folder: Path) -> None:
    """Text, or the portable bytecode that `jax.export` writes."""
    data = path.read_bytes()
    with make_ir_context() as context:
        try:
            if data.startswith(BYTECODE):
                module = stablehlo.deserialize_portable_artifact(context, data)
            else:
                module = ir.Module.parse(data.decode("utf-8-sig", errors="replace"))
        except ir.MLIRError as error:
            first = error.error_diagnostics[0]
            line = str(first.location).removeprefix('loc("-"').removesuffix(")")
            raise Error(f"{path}{line}: {first.message}") from None
        except ValueError as error:
            raise Error(f"cannot read '{path}' as StableHLO: {error}") from None
        # The parser knows no file name, so its locations call the file "-".
        for op in operations(module.operation):
            if (place := line_of(op)) and place[0] == "-":
                op.location = ir.Location.file(str(path), *place[1:])
    import_module(module, folder)
