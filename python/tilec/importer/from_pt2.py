"""The front end for files that `torch.export.save` wrote."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.export import ExportedProgram
from torch.export.graph_signature import InputKind, OutputKind, TensorArgument
from torch.utils import _pytree as pytree

from tilec.arrays import as_numpy
from tilec.errors import Error
from tilec.importer import check_dims
from tilec.importer.from_pytorch import Importer
from tilec.importer.linalg.builder import Module
from tilec.importer.module_call import as_tensor
from tilec.importer.pt2_archive import load
from tilec.importer.pytorch_names import leaves_by_path, module_path, result_name
from tilec.importer.traces import (
    Trace,
    is_users_tensor,
    placeholders,
    summary,
    updates_statistics,
)


def input_values(program: ExportedProgram) -> list[Any]:
    """As they were traced, constants too."""
    pairs = placeholders(program)
    return [node.meta["val"] for node, spec in pairs if spec.kind == InputKind.USER_INPUT]


def check_guards(program: ExportedProgram, values: Sequence[Any]) -> None:
    """A file keeps its guards as Python. On traced sizes, running it records them once more."""
    if program.example_inputs is None:
        program.example_inputs = pytree.tree_unflatten(values, program.call_spec.in_spec)
    if check := getattr(program.module(), "_guards_fn", None):
        check(*values)


def with_fixed_dims(program: ExportedProgram, dims: Mapping[str, int]) -> ExportedProgram:
    """Exports the program again, on inputs in which those symbols have those sizes."""
    names = program.graph_signature.user_inputs
    values = input_values(program)
    sizes = [size for value in values for size in getattr(value, "shape", ())]
    symbolic = [size.node.expr for size in sizes if isinstance(size, torch.SymInt)]
    symbols = {symbol.name: symbol for size in symbolic for symbol in size.free_symbols}
    check_dims(dims, set(symbols))
    if left := sorted(symbols.keys() - dims.keys()):
        raise Error(
            f"fix all the dimensions of {', '.join(map(str, names))} or none: '{left[0]}' is left"
        )
    fixed = {symbols[name]: size for name, size in dims.items()}

    def example(value: torch.Tensor) -> torch.Tensor:
        shape = [n if isinstance(n, int) else int(n.node.expr.subs(fixed)) for n in value.shape]
        return torch.zeros(shape, dtype=value.dtype)

    examples = pytree.tree_map_only(torch.Tensor, example, values)
    args, kwargs = pytree.tree_unflatten(examples, program.call_spec.in_spec)
    try:
        check_guards(program, examples)
        return torch.export.export(program.module(), args, kwargs)
    except Exception as error:
        raise Error(
            f"the program does not accept the sizes {dict(dims)}: {summary(error)}"
        ) from error


def refuse_training_mode(program: ExportedProgram) -> None:
    """A file records no mode, but a batch norm that updates its statistics gives it away."""
    for node in program.graph.nodes:
        if updates_statistics(node):
            raise Error(
                f"'{module_path(node) or node.name}' was exported in training mode: "
                "call model.eval() before exporting it"
            )


def input_names(program: ExportedProgram) -> list[str]:
    """The exporter writes names in lower case, so their spelling comes from the module's call."""
    arguments = program.module_call_graph[0].signature.forward_arg_names or ()
    spelling = {name.lower(): name for name in arguments}
    names = [s.arg.name for s in program.graph_signature.input_specs if is_users_tensor(s)]
    is_ambiguous = len(spelling) < len(arguments)
    return names if is_ambiguous else [spelling.get(name, name) for name in names]


def result_names(program: ExportedProgram) -> list[str]:
    specs = program.graph_signature.output_specs
    outputs = [spec.arg for spec in specs if spec.kind == OutputKind.USER_OUTPUT]
    nested = pytree.tree_unflatten(outputs, program.call_spec.out_spec)
    leaves = leaves_by_path(nested).items()
    return [result_name(keys) for keys, leaf in leaves if isinstance(leaf, TensorArgument)]


def read_pt2(path: Path, dims: Mapping[str, int]) -> Module:
    program = load(path)
    refuse_training_mode(program)
    names = input_names(program), result_names(program)
    if dims:
        program = with_fixed_dims(program, dims)
    elif program._guards_code:
        try:
            check_guards(program, input_values(program))
        except Exception as error:
            raise Error(f"cannot read the guards of '{path}': {summary(error)}") from error
    importer = Importer()
    importer.add(Trace(program, *names))
    return importer.module


def run_reference(path: Path, inputs: Sequence[np.ndarray]) -> list[np.ndarray]:
    """PyTorch's own answer, from port to port."""
    program, rest = load(path), iter(inputs)
    values = pytree.tree_map_only(
        torch.Tensor, lambda like: as_tensor(next(rest)).to(like.dtype), input_values(program)
    )
    args, kwargs = pytree.tree_unflatten(values, program.call_spec.in_spec)
    with torch.no_grad():
        results = pytree.tree_leaves(program.module()(*args, **kwargs))
    return [as_numpy(result) for result in results if torch.is_tensor(result)]
