"""The front end for programs that `torch.export` made."""

from collections.abc import Sequence

import ml_dtypes
import numpy as np
import torch
from torch.export import ExportedProgram
from torch.export.graph_signature import InputKind, InputSpec, OutputKind, TensorArgument
from torch_mlir.extras.fx_importer import FxImporter

from tilec.errors import Error
from tilec.importer.model import Signature, TorchModel, new_context
from tilec.importer.pytorch_names import ModuleLocations, module_path, without_wrapper
from tilec.importer.pytorch_rewrites import decompose


def to_numpy(tensor: torch.Tensor) -> np.ndarray:
    tensor = tensor.detach().cpu()
    if tensor.dtype == torch.bfloat16:
        return tensor.view(torch.int16).numpy().view(ml_dtypes.bfloat16)
    return tensor.numpy()


def placeholders(program: ExportedProgram) -> list[tuple[torch.fx.Node, InputSpec]]:
    nodes = program.graph.find_nodes(op="placeholder")
    return list(zip(nodes, program.graph_signature.input_specs, strict=True))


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


def keep_only_tensor_results(program: ExportedProgram) -> None:
    """An export also returns each tensor that it changes, and constants."""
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


def refuse_changes(program: ExportedProgram, may_change_inputs: bool) -> None:
    changed = {spec.target for spec in program.graph_signature.output_specs if spec.target}
    for node, spec in placeholders(program):
        if not may_change_inputs and spec.kind == InputKind.USER_INPUT and node.name in changed:
            raise Error(
                "the graph changes one of its inputs in place, which a program cannot do\n"
                "  note: after a graph break, write x = x + y for x += y, and avoid inplace=True"
            )
        if spec.target in changed and (node.users or not may_change_inputs):
            raise Error(
                f"the model changes '{without_wrapper(spec.target)}' as it runs, but "
                "a program keeps no state between calls\n"
                "  note: if the model is in training mode, call model.eval() first"
            )


def keep_only_tensor_inputs(program: ExportedProgram) -> None:
    """An export has an input for each constant argument too, though it reads none."""
    for node, spec in placeholders(program):
        if not isinstance(spec.arg, TensorArgument):
            if node.users:
                raise Error(f"input '{node.name}' is not a tensor")
            program.graph.erase_node(node)


def describe_ports(
    program: ExportedProgram, inputs: Sequence[str], results: Sequence[str]
) -> tuple[Signature, dict[str, np.ndarray]]:
    """The graph's signature, and the data of its weights."""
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
    return signature, weights


def from_exported(
    program: ExportedProgram,
    inputs: Sequence[str],
    results: Sequence[str],
    may_change_inputs: bool = True,
) -> TorchModel:
    """`inputs` and `results` name the tensors among the program's own."""
    try:
        program = decompose(program)
    except Exception as error:  # Any op's decomposition may raise anything.
        raise Error(f"torch.export cannot decompose the model: {error}") from error
    keep_only_tensor_results(program)
    refuse_changes(program, may_change_inputs)
    keep_only_tensor_inputs(program)
    refuse_what_cannot_be_static(program)
    for node in program.graph.nodes:
        if "device" in node.kwargs:
            node.update_kwarg("device", torch.device("cpu"))

    context = new_context()
    importer = FxImporter(context=context)
    importer._cc = ModuleLocations(context)
    try:
        importer.import_stateless_graph(program.graph)
    except Exception as error:
        raise Error(f"torch-mlir cannot import the model: {error}") from error
    return TorchModel(importer.module, *describe_ports(program, inputs, results))
