"""The front end for programs that `torch.export` made."""

import functools
import operator
import warnings
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import torch
from torch.export.graph_signature import InputSpec, OutputKind, TensorArgument
from torch.fx import Node

from tilec.errors import Error
from tilec.importer.aten.graph import Lowering, operator_name, traced
from tilec.importer.aten.table import numpy_type
from tilec.importer.linalg.builder import Function, Module, Tensor
from tilec.importer.linalg.control import branch, retyped, with_shape
from tilec.importer.linalg.dtypes import UnsupportedError
from tilec.importer.linalg.sizes import Formula
from tilec.importer.pytorch_names import module_path, place, place_of, source_line
from tilec.importer.pytorch_weights import Weights
from tilec.importer.traces import Trace, is_users_tensor, placeholders

Shapes = Sequence[Sequence[int]]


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


def warn_of_hidden_f64(trace: Trace) -> None:
    """The compiler itself warns if an input, a weight or a result is f64."""
    graph = trace.program.graph
    doubles = [n for n in graph.nodes if getattr(traced(n), "dtype", None) == torch.float64]
    is_seen = any(n.op == "placeholder" or graph.output_node() in n.users for n in doubles)
    if doubles and not is_seen:
        where = place_of(doubles[0])
        warnings.warn(f"the machine has no f64, so it is computed as f32 {where}", stacklevel=1)


class Importer:
    """Builds a module from one trace or several, whose functions share weights and state."""

    def __init__(self, checkpoint: Collection[str] = ()) -> None:
        self.module, self.weights = Module(), Weights(checkpoint)

    def add(
        self,
        trace: Trace,
        name: str = "main",
        special: Sequence[tuple[Shapes, Trace]] = (),
        is_general: bool = True,
        open_axes: Mapping[str, int] | None = None,
    ) -> None:
        """A special trace serves for its shapes. Unless `is_general`, those are all there are."""
        f = self.module.function(name)
        ports = zip(trace.input_names, trace.inputs, strict=True)
        inputs = [declare(f, name, x, (open_axes or {}).get(name)) for name, x in ports]

        def choose(cases: Sequence[tuple[Shapes, Trace]]) -> list[Tensor]:
            if not cases:
                return self.lower(f, trace, inputs)
            (shapes, own), *rest = cases
            pairs = list(zip(inputs, shapes, strict=True))

            def lower_own() -> list[Tensor]:
                return self.lower(f, own, [with_shape(*pair, "an input") for pair in pairs])

            if not (rest or is_general):
                return lower_own()
            axes = (axis for x, shape in pairs for axis in zip(x.shape, shape, strict=True))
            is_own = functools.reduce(operator.and_, (f.scalar(a).eq(b) for a, b in axes))
            return branch(is_own, lower_own, lambda: choose(rest))

        results = choose(special)
        if special:
            results = list(
                map(opened_like, results, trace.results, *(own.results for _, own in special))
            )
        f.returns(list(zip(trace.result_names, results, strict=True)))

    def lower(self, f: Function, trace: Trace, inputs: Sequence[Tensor]) -> list[Tensor]:
        program, lowering = trace.program, Lowering(f, trace.decomposer)
        trace.guards.bind(lowering.symbols, [x.shape for x in inputs])
        weights, rest = self.weights.of(program), iter(inputs)

        def argument(node: Node, spec: InputSpec) -> Any:
            if spec.target in weights:
                return functools.partial(weights[spec.target].load, f)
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
        for value, spec in pairs:
            if spec.kind != OutputKind.USER_INPUT_MUTATION and spec.target in weights:
                self.weights.store(weights[spec.target], value)
        return [value for value, spec in pairs if is_users_tensor(spec)]


def declare(f: Function, name: str, example: torch.Tensor, open_axis: int | None) -> Tensor:
    try:
        if example.layout != torch.strided:
            raise UnsupportedError("it is sparse; call to_dense() on it")
        shape = [
            None if is_open(n) or i == open_axis else int(n) for i, n in enumerate(example.shape)
        ]
        return f.input(name, shape, numpy_type(example.dtype))
    except UnsupportedError as error:
        raise Error(f"cannot compile the input '{name}': {error}") from None


def is_open(size: Any) -> bool:
    """As it was exported, whatever a decomposition has assumed since."""
    return not isinstance(size, int) and bool(size.node._expr.free_symbols)


def opened_like(x: Tensor, *examples: torch.Tensor) -> Tensor:
    """With `?` for each axis that follows an open size, so that the simulator trims it."""
    if any(x.rank != example.ndim for example in examples):
        raise Error("the rank of a result depends on the sizes of the inputs")
    axes = zip(*(example.shape for example in examples), strict=True)
    varies = [any(map(is_open, sizes)) or len({*map(int, sizes)}) > 1 for sizes in axes]
    return retyped(x, [Formula.of("") if v else n for n, v in zip(x.shape, varies, strict=True)])
