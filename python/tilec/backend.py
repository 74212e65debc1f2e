"""`torch.compile(model, backend="tilec", options={"precision": "f16"})`.

Dynamo passes a graph its weights as arguments, and reuses it for every module of one structure and,
once sizes have varied, for every size. A program has its weights and sizes built in. So a graph
compiles when it is called, and keeps one program for each set of weights and sizes that it meets.
"""

import hashlib
import tempfile
import warnings
from collections import OrderedDict
from collections.abc import Hashable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from tilec.compiler import build_program
from tilec.errors import Error, require_extra
from tilec.flags import check_keywords
from tilec.importer.tracing_aids import Replay
from tilec.program import Program
from tilec.strides import ResultLayout

PROGRAMS_KEPT = 8
NO_GRADIENTS = (
    "the tilec backend computes no gradients, so backward() will not reach what this graph reads; "
    "if none are needed, call the model under torch.no_grad()"
)


class BoundGraph(torch.nn.Module):
    """A graph with its weights and scalars fixed, as a function of its other tensors."""

    def __init__(
        self, graph: torch.fx.GraphModule, args: Sequence[Any], is_input: list[bool]
    ) -> None:
        super().__init__()
        self.graph_module = Replay(graph)
        self.names = [node.name for node in graph.graph.find_nodes(op="placeholder")]
        self.is_input = is_input
        for name, value, varies in zip(self.names, args, is_input, strict=True):
            if not varies:
                is_weight = isinstance(value, torch.Tensor)
                setattr(self, name, torch.nn.Buffer(value.detach()) if is_weight else value)
        self.eval()

    def forward(self, *inputs: torch.Tensor) -> Any:
        rest = iter(inputs)
        pairs = zip(self.names, self.is_input, strict=True)
        return self.graph_module(
            *(next(rest) if varies else getattr(self, name) for name, varies in pairs)
        )


def fingerprint(value: Any, is_input: bool) -> Hashable:
    """What a program depends on. A weight can change without notice, so its bytes count."""
    if not isinstance(value, torch.Tensor):
        return value
    if is_input:
        return value.dtype, value.shape, value.stride()
    data = value.detach().cpu().contiguous().reshape(-1).view(torch.uint8).numpy()
    return value.dtype, value.shape, value.stride(), hashlib.sha256(data).digest()


def is_wrapped_float(node: torch.fx.Node) -> bool:
    """Once it may vary, Dynamo passes a Python float as a tensor, of which it takes `item()`."""
    example = node.meta.get("example_value")
    is_double = getattr(example, "dtype", None) == torch.float64
    return is_double and not example.ndim and all(user.target == "item" for user in node.users)


class CompiledGraph:
    def __init__(self, graph: torch.fx.GraphModule, options: Mapping[str, Any]) -> None:
        self.graph = graph
        self.options = options
        placeholders = graph.graph.find_nodes(op="placeholder")
        self.is_buffer = ["_buffers_" in node.name for node in placeholders]
        self.is_float = list(map(is_wrapped_float, placeholders))
        self.programs: OrderedDict[Hashable, tuple[Program, ResultLayout]] = OrderedDict()
        results = graph.graph.output_node().all_input_nodes
        examples = (node.meta.get("example_value") for node in results)
        self.needs_gradients = any(getattr(x, "requires_grad", False) for x in examples)

    def __call__(self, *given: Any) -> Any:
        if self.needs_gradients:
            warnings.warn(NO_GRADIENTS, stacklevel=2)
            self.needs_gradients = False
        # A numpy scalar has `item()` too, and is a constant to the exporter.
        args = [
            np.float64(value.item()) if is_float else value
            for value, is_float in zip(given, self.is_float, strict=True)
        ]
        is_input = [
            isinstance(value, torch.Tensor)
            and not (isinstance(value, torch.nn.Parameter) or is_buffer)
            for value, is_buffer in zip(args, self.is_buffer, strict=True)
        ]
        inputs = [value for value, varies in zip(args, is_input, strict=True) if varies]
        key = tuple(map(fingerprint, args, is_input))
        if key not in self.programs:
            program = self.compile(BoundGraph(self.graph, args, is_input), inputs)
            self.programs[key] = program, ResultLayout(self.graph, args)
        self.programs.move_to_end(key)
        if len(self.programs) > PROGRAMS_KEPT:
            self.programs.popitem(last=False)
        program, layout = self.programs[key]
        return layout.arrange(program(*inputs), args)

    def compile(self, module: BoundGraph, inputs: Sequence[torch.Tensor]) -> Program:
        from tilec.importer.from_module import describe_call, trace
        from tilec.importer.from_pytorch import Importer

        call, examples = describe_call(module, inputs, {})
        traced, importer = trace(call, examples), Importer()
        # The code around a graph relies on the changes that it makes to its arguments.
        if traced.changes_inputs:
            raise Error(
                "the graph changes one of its inputs in place, which a program cannot do\n"
                "  note: after a graph break, write x = x + y for x += y, and avoid inplace=True"
            )
        if traced.state:
            raise Error(
                f"the graph changes '{traced.state[0]}', which only tilec.compile keeps as state\n"
                "  note: if the model is in training mode, call model.eval() first"
            )
        importer.add(traced)
        with tempfile.TemporaryDirectory(prefix="tilec-") as name:
            importer.module.write(Path(name))
            return build_program(Path(name, "model.mlir"), self.options, Path(name), call)


def compile_graph(
    graph: torch.fx.GraphModule,
    example_inputs: Sequence[Any],
    options: Mapping[str, Any] | None = None,
    mode: str | None = None,
) -> CompiledGraph:
    """The backend. `options` holds flags, as `tilec.compile` takes them.

    A `mode` chooses how hard Inductor tries, and changes nothing here.
    """
    require_extra("torch", "the torch.compile backend")
    check_keywords(options or {})
    return CompiledGraph(graph, options or {})
