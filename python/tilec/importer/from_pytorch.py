"""The front end for programs that `torch.export` made."""

import re
import warnings
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
import torch
from torch.export import ExportedProgram
from torch.export.graph_signature import InputKind, OutputKind, TensorArgument
from torch.utils import _pytree as pytree
from torch_mlir import ir
from torch_mlir.extras.fx_decomp_util import get_decomposition_table
from torch_mlir.extras.fx_importer import ContextCache, FxImporter

from tilec.errors import Error
from tilec.importer import check_dims
from tilec.importer.model import Signature, TorchModel, new_context

# The attribute under which a wrapper holds the user's module. Names leave it out.
WRAPPED = "tilec_wrapped"
ACCUMULATIONS = (
    torch.ops.aten.sum,
    torch.ops.aten.prod,
    torch.ops.aten.cumsum,
    torch.ops.aten.mean,
)
TORCH_FOLDER = Path(torch.__file__).parent
OUR_FOLDER = Path(__file__).parent.parent


def without_wrapper(path: str) -> str:
    return path.removeprefix(WRAPPED).removeprefix(".")


def module_path(node: torch.fx.Node) -> str:
    stack = list(node.meta.get("nn_module_stack", {}).values())
    return without_wrapper(stack[-1][0]) if stack else ""


def source_line(node: torch.fx.Node) -> tuple[Path, int] | None:
    """The innermost line of the model's own code."""
    for name, line in reversed(re.findall(r'File "([^"]+)", line (\d+)', node.stack_trace or "")):
        file = Path(name)
        if not (file.is_relative_to(TORCH_FOLDER) or file.is_relative_to(OUR_FOLDER)):
            is_local = file.is_relative_to(Path.cwd())
            return file.relative_to(Path.cwd()) if is_local else file, int(line)
    return None


class ModuleLocations(ContextCache):
    """Locates each op by its module's path, which torch-mlir would drop."""

    def get_node_location(self, node: torch.fx.Node) -> ir.Location:
        line = source_line(node)
        with self._c:
            place = ir.Location.file(str(line[0]), line[1], 0) if line else ir.Location.unknown()
            return ir.Location.name(path, place) if (path := module_path(node)) else place


def to_numpy(tensor: torch.Tensor) -> np.ndarray:
    tensor = tensor.detach().cpu()
    if tensor.dtype == torch.bfloat16:
        return tensor.view(torch.int16).numpy().view(ml_dtypes.bfloat16)
    return tensor.numpy()


def result_name(path: Sequence[Any]) -> str:
    """A name for a leaf of a nested result. A mere position is none."""
    keys = [getattr(key, "key", getattr(key, "name", getattr(key, "idx", ""))) for key in path]
    return ".".join(map(str, keys)) if any(isinstance(key, str) for key in keys) else ""


def refuse_what_cannot_be_static(program: ExportedProgram) -> None:
    for node in program.graph.nodes:
        where = f"'{module_path(node) or node.name}'"
        is_random = torch.Tag.nondeterministic_seeded in getattr(node.target, "tags", ())
        # Attention has that tag for the sake of a dropout that it may not use.
        if is_random and "attention" not in str(node.target):
            raise Error(
                f"{where} draws random numbers ({node.target}), which the machine cannot do\n"
                "  note: if the model is in training mode, call model.eval() first"
            )
        if node.meta.get("unbacked_bindings") and isinstance(node.meta["val"], torch.Tensor):
            raise Error(f"in {where}, the shape that {node.target} gives depends on data")


def keep_only_tensor_ports(program: ExportedProgram, may_change_inputs: bool) -> None:
    """An export also returns each tensor that it changes, and passes constants in and out."""
    graph, signature = program.graph, program.graph_signature
    output = graph.output_node()
    pairs = zip(output.args[0], signature.output_specs, strict=True)
    output.args = (
        tuple(
            node
            for node, spec in pairs
            if spec.kind == OutputKind.USER_OUTPUT and isinstance(spec.arg, TensorArgument)
        ),
    )
    for node in list(graph.nodes):
        if node.target is torch.ops.aten._assert_tensor_metadata.default:
            graph.erase_node(node)
    graph.eliminate_dead_code()

    changed = {spec.target for spec in signature.output_specs if spec.target}
    for node, spec in zip(graph.find_nodes(op="placeholder"), signature.input_specs, strict=True):
        is_state = spec.target in changed and node.users
        if is_state or (not may_change_inputs and {spec.target, node.name} & changed):
            raise Error(
                f"the model changes '{without_wrapper(spec.target or node.name)}' as it runs, but "
                "a program keeps no state between calls\n"
                "  note: if the model is in training mode, call model.eval() first"
            )
        if not isinstance(spec.arg, TensorArgument):
            if node.users:
                raise Error(f"input '{node.name}' is not a tensor")
            graph.erase_node(node)


def widen_promoted_bytes(graph: torch.fx.Graph) -> None:
    """Where an op promotes a uint8 operand, torch-mlir may extend its sign."""

    def is_bytes(node: torch.fx.Node) -> bool:
        return getattr(node.meta.get("val"), "dtype", None) == torch.uint8

    for node in list(graph.nodes):
        is_pointwise = torch.Tag.pointwise in getattr(node.target, "tags", ())
        accumulates = getattr(node.target, "overloadpacket", None) in ACCUMULATIONS
        if is_bytes(node) or not (is_pointwise or accumulates):
            continue
        for operand in filter(is_bytes, node.all_input_nodes):
            with graph.inserting_before(node):
                cast = torch.ops.aten._to_copy.default
                wide = graph.call_function(cast, (operand,), {"dtype": torch.int16})
            wide.meta = node.meta | {"val": operand.meta["val"].to(torch.int16)}
            wide.meta.pop("tensor_meta", None)
            node.replace_input_with(operand, wide)


def from_exported(
    program: ExportedProgram,
    inputs: Sequence[str],
    results: Sequence[str],
    may_change_inputs: bool = True,
) -> TorchModel:
    """`inputs` and `results` name the tensors among the program's own."""
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        program = program.run_decompositions(get_decomposition_table())
    keep_only_tensor_ports(program, may_change_inputs)
    refuse_what_cannot_be_static(program)
    widen_promoted_bytes(program.graph)
    for node in program.graph.nodes:
        if "device" in node.kwargs:
            node.update_kwarg("device", torch.device("cpu"))

    state = {**program.state_dict, **program.constants}
    signature, weights = Signature([], [], list(results)), {}
    unnamed, key_of_storage = iter(inputs), dict[object, str]()
    for spec in program.graph_signature.input_specs:
        if not isinstance(spec.arg, TensorArgument):
            continue
        signature.is_weight.append(spec.kind != InputKind.USER_INPUT)
        if spec.kind == InputKind.USER_INPUT:
            signature.arguments.append(next(unnamed))
            continue
        tensor, key = state[spec.target], without_wrapper(spec.target)
        if not tensor.is_meta:
            # Tied weights, such as an embedding and a head, are stored once.
            storage = (tensor.data_ptr(), tensor.dtype, tensor.shape, tensor.stride())
            key = key_of_storage.setdefault(storage, key)
            weights[key] = to_numpy(tensor)
        signature.arguments.append(key)

    context = new_context()
    importer = FxImporter(context=context)
    importer._cc = ModuleLocations(context)
    try:
        importer.import_stateless_graph(program.graph)
    except Exception as error:
        raise Error(f"torch-mlir cannot import the model: {error}") from error
    return TorchModel(importer.module, signature, weights)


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
