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
from tilec.importer.from_pytorch import from_exported
from tilec.importer.model import TorchModel
from tilec.importer.pytorch_names import result_name


def with_fixed_dims(program: ExportedProgram, dims: Mapping[str, int]) -> ExportedProgram:
    """Exports the program again, on inputs in which those symbols have those sizes."""
    names = program.graph_signature.user_inputs
    nodes = zip(
        program.graph.find_nodes(op="placeholder"), program.graph_signature.input_specs, strict=True
    )
    values = [node.meta["val"] for node, spec in nodes if spec.kind == InputKind.USER_INPUT]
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


def read_pt2(path: Path, dims: Mapping[str, int]) -> TorchModel:
    if not zipfile.is_zipfile(path):
        raise Error(f"cannot import '{path}': it is not an archive from torch.export.save")
    try:
        with warnings.catch_warnings(action="ignore"):
            program = torch.export.load(path)
    except Exception as error:
        raise Error(f"cannot import '{path}': {error}") from error

    specs = program.graph_signature
    inputs = [
        spec.arg.name
        for spec in specs.input_specs
        if spec.kind == InputKind.USER_INPUT and isinstance(spec.arg, TensorArgument)
    ]
    outputs = [spec.arg for spec in specs.output_specs if spec.kind == OutputKind.USER_OUTPUT]
    nested = pytree.tree_unflatten(outputs, program.call_spec.out_spec)
    results = [
        result_name(keys)
        for keys, leaf in pytree.tree_leaves_with_path(nested)
        if isinstance(leaf, TensorArgument)
    ]
    return from_exported(with_fixed_dims(program, dims) if dims else program, inputs, results)
