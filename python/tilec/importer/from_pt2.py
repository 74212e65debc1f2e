"""The front end for files that `torch.export.save` wrote."""

import warnings
import zipfile
from collections.abc import Mapping
from pathlib import Path

import torch
from torch.export import ExportedProgram
from torch.export.graph_signature import InputKind, OutputKind, TensorArgument
from torch.utils import _pytree as pytree

from tilec.errors import Error
from tilec.importer import check_dims
from tilec.importer.from_pytorch import from_exported, placeholders
from tilec.importer.model import TorchModel
from tilec.importer.pytorch_names import module_path, result_name


def with_fixed_dims(program: ExportedProgram, dims: Mapping[str, int]) -> ExportedProgram:
    """Exports the program again, on inputs in which those symbols have those sizes."""
    names = program.graph_signature.user_inputs
    inputs = [node for node, spec in placeholders(program) if spec.kind == InputKind.USER_INPUT]
    values = [node.meta["val"] for node in inputs]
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
        return torch.export.export(program.module(), args, kwargs)
    except Exception as error:
        raise Error(f"the program does not accept the sizes {dict(dims)}: {error}") from error


def refuse_training_mode(program: ExportedProgram) -> None:
    """A file records no mode, but a batch norm that updates its statistics gives it away."""
    batch_norm = torch.ops.aten.batch_norm.default
    for node in program.graph.find_nodes(op="call_function", target=batch_norm):
        running_mean, is_training = node.args[3], node.args[5]
        if is_training and running_mean is not None:
            raise Error(
                f"'{module_path(node) or node.name}' was exported in training mode: "
                "call model.eval() before exporting it"
            )


def input_names(program: ExportedProgram) -> list[str]:
    """The exporter writes names in lower case, so their spelling comes from the module's call."""
    arguments = program.module_call_graph[0].signature.forward_arg_names or ()
    spelling = {name.lower(): name for name in arguments}
    names = [
        spec.arg.name
        for spec in program.graph_signature.input_specs
        if spec.kind == InputKind.USER_INPUT and isinstance(spec.arg, TensorArgument)
    ]
    is_ambiguous = len(spelling) < len(arguments)
    return names if is_ambiguous else [spelling.get(name, name) for name in names]


def result_names(program: ExportedProgram) -> list[str]:
    specs = program.graph_signature.output_specs
    outputs = [spec.arg for spec in specs if spec.kind == OutputKind.USER_OUTPUT]
    nested = pytree.tree_unflatten(outputs, program.call_spec.out_spec)
    leaves = pytree.tree_leaves_with_path(nested)
    return [result_name(keys) for keys, leaf in leaves if isinstance(leaf, TensorArgument)]


def read_pt2(path: Path, dims: Mapping[str, int]) -> TorchModel:
    if not zipfile.is_zipfile(path):
        raise Error(f"cannot import '{path}': it is not an archive from torch.export.save")
    try:
        with warnings.catch_warnings(action="ignore"):
            program = torch.export.load(path)
    except Exception as error:
        raise Error(f"cannot import '{path}': {error}") from error
    refuse_training_mode(program)
    names = input_names(program), result_names(program)
    return from_exported(with_fixed_dims(program, dims) if dims else program, *names)
