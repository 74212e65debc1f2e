"""An exported program, made free of effects."""

import warnings
from collections.abc import Sequence
from typing import Any

import torch
from torch._guards import detect_fake_mode
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.export import ExportedProgram
from torch.export.graph_signature import InputKind, InputSpec, OutputKind, TensorArgument
from torch.fx import GraphModule, Node
from torch.fx.experimental.symbolic_shapes import ShapeEnv

from tilec.errors import Error
from tilec.importer.aten.decompose import Decomposer, mutates
from tilec.importer.aten.graph import traced
from tilec.importer.guards import Guards
from tilec.importer.pytorch_names import without_wrapper
from tilec.importer.writes import (
    drop_other_names,
    refuse_shared_writes,
    refuse_writes_to_windows,
    remove_plain_writes,
)

SWITCHES = ("wrap_with_", "_vmap_increment", "_jvp_increment")
TAKES_GRADIENTS = (
    "the model takes gradients, and torch.export cannot trace it\n"
    "  note: call make_fx(torch.func.grad(loss)) on examples first, and run that graph in forward"
)


def placeholders(program: ExportedProgram) -> list[tuple[Node, InputSpec]]:
    nodes = program.graph.find_nodes(op="placeholder")
    return list(zip(nodes, program.graph_signature.input_specs, strict=True))


def is_users_tensor(spec: Any) -> bool:
    """For an input or a result of an export, which also lists weights, constants and writes."""
    is_users = spec.kind in (InputKind.USER_INPUT, OutputKind.USER_OUTPUT)
    return is_users and isinstance(spec.arg, TensorArgument)


def updates_statistics(node: Node) -> bool:
    """A norm in training mode writes to its running statistics, though its schema is silent."""
    name = getattr(node.target, "_opname", "")
    is_norm = name in ("batch_norm", "native_batch_norm", "instance_norm")
    return is_norm and node.args[3] is not None and bool(node.args[5])


def has_hidden_effects(graph: torch.fx.Graph) -> bool:
    """Whether it updates statistics, or switches gradients, autocasting or `vmap` for a stretch."""
    names = (getattr(node.target, "__name__", "") for node in graph.nodes)
    is_wrapping = any(name.startswith(SWITCHES) for name in names)
    return is_wrapping or any(map(updates_statistics, graph.nodes))


def functional(program: ExportedProgram) -> ExportedProgram:
    """The program with each write in place as a new value, which is a result if it outlasts it."""
    graphs = [x.graph for x in program.graph_module.modules() if isinstance(x, GraphModule)]
    if mutates(program.graph):
        drop_other_names(program)
    if not any(map(has_hidden_effects, graphs)):
        if not any(map(mutates, graphs)):
            return program
        if len(graphs) == 1 and remove_plain_writes(program):
            return program
    for graph in graphs:
        refuse_writes_to_windows(graph)
    try:
        with warnings.catch_warnings(action="ignore"):
            return program.run_decompositions({})
    except Exception as error:  # Any operator's tracing may raise anything.
        if any(node.name.startswith("_unwrap_for_grad") for node in program.graph.nodes):
            raise Error(TAKES_GRADIENTS) from error
        refuse_shared_writes(program)
        raise Error(f"torch.export cannot remove the model's writes: {summary(error)}") from error


def summary(error: BaseException) -> str:
    """PyTorch's errors go on for pages."""
    return str(error).strip().partition("\n")[0][:400] or type(error).__name__


class Trace:
    """An exported program without effects, and names for its tensor inputs and results."""

    def __init__(
        self, program: ExportedProgram, inputs: Sequence[str], results: Sequence[str]
    ) -> None:
        self.updates_statistics = any(map(updates_statistics, program.graph.nodes))
        self.program, self.input_names, self.result_names = functional(program), inputs, results
        values = [traced(node) for node in self.program.graph.nodes]
        fake_mode = detect_fake_mode(values) or FakeTensorMode(shape_env=ShapeEnv())
        self.decomposer = Decomposer(fake_mode)
        self.inputs = [traced(n) for n, spec in placeholders(self.program) if is_users_tensor(spec)]
        self.guards = Guards(program, fake_mode.shape_env, inputs, self.inputs)

    def written(self, *kinds: OutputKind) -> list[str]:
        specs = self.program.graph_signature.output_specs
        return [without_wrapper(spec.target) for spec in specs if spec.kind in kinds]

    @property
    def state(self) -> list[str]:
        return self.written(OutputKind.BUFFER_MUTATION, OutputKind.PARAMETER_MUTATION)

    @property
    def changed_inputs(self) -> list[int]:
        written = self.written(OutputKind.USER_INPUT_MUTATION)
        specs = filter(is_users_tensor, self.program.graph_signature.input_specs)
        return [number for number, spec in enumerate(specs) if spec.arg.name in written]

    @property
    def results(self) -> list[torch.Tensor]:
        nodes, signature = self.program.graph.output_node().args[0], self.program.graph_signature
        pairs = zip(nodes, signature.output_specs, strict=True)
        return [traced(node) for node, spec in pairs if is_users_tensor(spec)]
