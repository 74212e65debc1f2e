"""The front end for programs that `torch.export` made."""

import functools
import warnings
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass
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
from tilec.importer.aten.graph import Lowering, operator_name, traced
from tilec.importer.aten.table import numpy_type, to_numpy
from tilec.importer.guards import Guards
from tilec.importer.linalg.builder import Function, Module, Tensor
from tilec.importer.linalg.control import branch, retyped, with_shape
from tilec.importer.linalg.dtypes import UnsupportedError
from tilec.importer.linalg.loops import cast
from tilec.importer.linalg.sizes import Formula
from tilec.importer.linalg.views import broadcast
from tilec.importer.pytorch_names import module_path, source_line, without_wrapper

Shapes = Sequence[Sequence[int]]
# A constant that is larger than this goes to the weights file, though no checkpoint has it.
MOST_EMBEDDED_BYTES = 2**24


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


def has_effects(graph: torch.fx.Graph) -> bool:
    """Whether it writes in place, or switches gradients or autocasting for a stretch."""
    names = (getattr(node.target, "__name__", "") for node in graph.nodes)
    is_wrapping = any(name.startswith("wrap_with_") for name in names)
    return is_wrapping or mutates(graph) or any(map(updates_statistics, graph.nodes))


def functional(program: ExportedProgram) -> ExportedProgram:
    """The program with each write in place as a new value, which is a result if it outlasts it."""
    parts = [part for part in program.graph_module.modules() if isinstance(part, GraphModule)]
    if not any(has_effects(part.graph) for part in parts):
        return program
    try:
        with warnings.catch_warnings(action="ignore"):
            return program.run_decompositions({})
    except Exception as error:  # Any operator's tracing may raise anything.
        raise Error(f"torch.export cannot remove the model's writes: {summary(error)}") from error


def summary(error: BaseException) -> str:
    """PyTorch's errors go on for pages."""
    return str(error).strip().partition("\n")[0][:400] or type(error).__name__


def place(owner: str, line: tuple[str, int] | None) -> str:
    words = [f"in '{owner}'" if owner else "", f"at {line[0]}:{line[1]}" if line else ""]
    return " ".join(filter(None, words)) or "in the model"


def refusal(refused: Sequence[tuple[Node, str]]) -> Error:
    """Names each operator once for each line, however many layers run that line."""
    owners: dict[tuple[str, Any, str], dict[str, None]] = {}
    for node, reason in refused:
        key = operator_name(node), source_line(node), reason
        owners.setdefault(key, {})[module_path(node)] = None
    notes = []
    for (name, line, reason), (first, *others) in owners.items():
        more = f" (and in {len(others)} more)" if others else ""
        notes.append(f"\n  note: {name} {place(first, line)}{more}: {reason}")
    names = ", ".join(dict.fromkeys(name for name, _, _ in owners))
    return Error(f"cannot compile {names}{''.join(notes)}")


class Trace:
    """An exported program without effects, and names for its tensor inputs and results."""

    def __init__(
        self, program: ExportedProgram, inputs: Sequence[str], results: Sequence[str]
    ) -> None:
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
    def changes_inputs(self) -> bool:
        return bool(self.written(OutputKind.USER_INPUT_MUTATION))

    def suits(self, cases: Sequence[Shapes]) -> list[bool]:
        """Whether it can be lowered, and then holds, for each of these shapes of its inputs."""
        try:
            # Decomposing adds to what is assumed.
            Importer().add(self)
        except Error:
            return [False] * len(cases)
        return [self.guards.hold_for(shapes) for shapes in cases]


def warn_of_hidden_f64(trace: Trace) -> None:
    """The compiler itself warns if an input, a weight or a result is f64."""
    graph = trace.program.graph
    doubles = [n for n in graph.nodes if getattr(traced(n), "dtype", None) == torch.float64]
    if doubles and not any(
        n.op == "placeholder" or graph.output_node() in n.users for n in doubles
    ):
        where = place(module_path(doubles[0]), source_line(doubles[0]))
        warnings.warn(
            f"the machine has no f64, so what is f64 {where} is computed as f32", stacklevel=1
        )


@dataclass
class Weight:
    key: str
    tensor: torch.Tensor
    # Whether a checkpoint of the model has it.
    is_saved: bool


class Importer:
    """Builds a module from one trace or several, whose functions share weights and state."""

    def __init__(self, checkpoint: Collection[str] = ()) -> None:
        """Of the names of a tied weight, one that the checkpoint has becomes its key."""
        self.module, self.checkpoint = Module(), checkpoint
        self.weights: dict[Hashable, Weight] = {}

    def add(
        self,
        trace: Trace,
        name: str = "main",
        special: Sequence[tuple[Shapes, Trace]] = (),
        is_general: bool = True,
    ) -> None:
        """A special trace serves for its shapes. Unless `is_general`, those are all there are."""
        f = self.module.function(name)
        inputs = [declare(f, *port) for port in zip(trace.input_names, trace.inputs, strict=True)]

        def choose(cases: Sequence[tuple[Shapes, Trace]]) -> list[Tensor]:
            if not cases:
                return self.lower(f, trace, inputs)
            (shapes, own), *rest = cases
            pairs = list(zip(inputs, shapes, strict=True))

            def lower_own() -> list[Tensor]:
                return self.lower(f, own, [with_shape(*pair, "an input") for pair in pairs])

            gaps = (
                f.scalar(a).eq(b) for x, shape in pairs for a, b in zip(x.shape, shape, strict=True)
            )
            is_own = functools.reduce(lambda a, b: a & b, gaps)
            return (
                branch(is_own, lower_own, lambda: choose(rest))
                if rest or is_general
                else lower_own()
            )

        results = choose(special)
        if special:
            results = list(map(opened_like, results, user_results(trace.program)))
        f.returns(list(zip(trace.result_names, results, strict=True)))

    def lower(self, f: Function, trace: Trace, inputs: Sequence[Tensor]) -> list[Tensor]:
        program, lowering = trace.program, Lowering(f, trace.decomposer)
        trace.guards.bind(lowering.symbols, [x.shape for x in inputs])
        weights, rest = self.weights_of(program), iter(inputs)

        def argument(node: Node, spec: InputSpec) -> Any:
            if spec.target in weights:
                return functools.partial(self.load, f, weights[spec.target])
            if isinstance(spec.arg, TensorArgument):
                return next(rest)
            if node.users and not isinstance(traced(node), int | float | str | None):
                raise Error(f"input '{node.name}' is not a tensor")
            return traced(node)

        values = lowering.run(program.graph_module, [argument(*p) for p in placeholders(program)])
        if lowering.refusals:
            raise refusal(lowering.refusals)
        trace.guards.require(lowering.symbols, [x.shape for x in inputs])
        warn_of_hidden_f64(trace)
        pairs = list(zip(values, program.graph_signature.output_specs, strict=True))
        written = [(weights[spec.target], value) for value, spec in pairs if spec.target in weights]
        for weight, _ in written:
            if weight.key in self.module.globals:
                raise Error(f"the model changes '{weight.key}' as it runs, and keeps no state")
        written = []
        before = [self.load(f, weight) for weight, _ in written]
        for (weight, value), old in zip(written, before, strict=True):
            f.store(weight.key, broadcast(cast(value, old.dtype), old.shape))
        return [value for value, spec in pairs if is_users_tensor(spec)]

    def weights_of(self, program: ExportedProgram) -> dict[str, Weight]:
        """By the export's own names. Tied weights, such as an embedding and a head, are one."""
        tensors, found = {**program.state_dict, **program.constants}, {}
        specs = [
            s for s in program.graph_signature.input_specs if torch.is_tensor(tensors.get(s.target))
        ]
        for spec in sorted(specs, key=lambda s: without_wrapper(s.target) not in self.checkpoint):
            tensor, key = tensors[spec.target], without_wrapper(spec.target)
            if (identity := identity_of(tensor)) not in self.weights:
                while any(weight.key == key for weight in self.weights.values()):
                    key += "_"
                self.weights[identity] = Weight(key, tensor, is_saved=False)
            found[spec.target] = self.weights[identity]
            found[spec.target].is_saved |= spec.kind == InputKind.PARAMETER or bool(spec.persistent)
        return found

    def load(self, f: Function, weight: Weight) -> Tensor:
        tensor = weight.tensor
        try:
            if tensor.layout != torch.strided:
                raise UnsupportedError("it is sparse; call to_dense() on it")
            if tensor.is_meta:
                return f.load(weight.key, tensor.shape, numpy_type(tensor.dtype))
            if not weight.is_saved and tensor.nbytes <= MOST_EMBEDDED_BYTES:
                self.module.embedded.add(weight.key)
            return f.weight(weight.key, to_numpy(tensor))
        except UnsupportedError as error:
            raise Error(f"cannot compile the weight '{weight.key}': {error}") from None


def identity_of(tensor: torch.Tensor) -> Hashable:
    if tensor.layout != torch.strided:
        return id(tensor)
    view = tensor.storage_offset(), tensor.dtype, tensor.shape, tensor.stride()
    return tensor.untyped_storage()._cdata, *view


def declare(f: Function, name: str, example: torch.Tensor) -> Tensor:
    try:
        if example.layout != torch.strided:
            raise UnsupportedError("it is sparse; call to_dense() on it")
        shape = [None if is_open(n) else int(n) for n in example.shape]
        return f.input(name, shape, numpy_type(example.dtype))
    except UnsupportedError as error:
        raise Error(f"cannot compile the input '{name}': {error}") from None


def is_open(size: Any) -> bool:
    """As it was exported, whatever a decomposition has assumed since."""
    return not isinstance(size, int) and bool(size.node._expr.free_symbols)


def user_results(program: ExportedProgram) -> list[torch.Tensor]:
    pairs = zip(
        program.graph.output_node().args[0], program.graph_signature.output_specs, strict=True
    )
    return [traced(node) for node, spec in pairs if is_users_tensor(spec)]


def opened_like(x: Tensor, example: torch.Tensor) -> Tensor:
    """With `?` for each axis that follows an open size, so that the simulator trims it."""
    if x.rank != example.ndim:
        raise Error("the rank of a result depends on the sizes of the inputs")
    shape = [
        Formula.of("") if is_open(m) else n for n, m in zip(x.shape, example.shape, strict=True)
    ]
    return retyped(x, shape)
