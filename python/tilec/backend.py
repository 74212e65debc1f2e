"""`torch.compile(model, backend="tilec", options={"precision": "f16"})`.

Dynamo passes a graph its weights as arguments, and reuses it for every module of one structure and,
once sizes have varied, for every size. A program has its weights and sizes built in. So a graph
compiles when it is called, and keeps one program for each set of weights and sizes that it meets.

What a graph writes in place is its program's state. PyTorch's code around the graph may read or
change those tensors, so each call copies them in and back.
"""

import hashlib
import itertools
import tempfile
import warnings
from collections import OrderedDict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from tilec.compiler import build_program
from tilec.errors import Error, require_extra
from tilec.flags import check_keywords
from tilec.importer.pytorch_names import WRAPPED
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
        self.add_module(WRAPPED, Replay(graph))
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
        return self.get_submodule(WRAPPED)(
            *(next(rest) if varies else getattr(self, name) for name, varies in pairs)
        )


def fingerprint(value: Any, varies: bool) -> Hashable:
    """What a program depends on. A weight can change without notice, so its bytes count."""
    if not isinstance(value, torch.Tensor):
        return value
    if varies:
        return value.dtype, value.shape, value.stride()
    data = value.detach().cpu().contiguous().reshape(-1).view(torch.uint8).numpy()
    return value.dtype, value.shape, value.stride(), hashlib.sha256(data).digest()


def is_wrapped_float(node: torch.fx.Node) -> bool:
    """Once it may vary, Dynamo passes a Python float as a tensor, of which it takes `item()`."""
    example = node.meta.get("example_value")
    is_double = getattr(example, "dtype", None) == torch.float64
    return is_double and not example.ndim and all(user.target == "item" for user in node.users)


@dataclass
class Variant:
    """The program for one set of weights and sizes."""

    program: Program
    layout: ResultLayout
    # Among the graph's arguments, the places of the inputs and, by name, of the state.
    inputs: list[int]
    state: dict[str, int]

    def __call__(self, args: Sequence[Any]) -> Any:
        if self.state:
            self.program.load_state({name: args[place] for name, place in self.state.items()})
        results = self.program(*(args[place] for place in self.inputs))
        with torch.no_grad():
            for name, value in self.program.state.items():
                args[self.state[name]].copy_(torch.tensor(value))
        return self.layout.arrange(results, args)


class CompiledGraph:
    def __init__(self, graph: torch.fx.GraphModule, options: Mapping[str, Any]) -> None:
        self.graph = graph
        self.options = options
        placeholders = graph.graph.find_nodes(op="placeholder")
        self.names = [node.name for node in placeholders]
        self.is_float = list(map(is_wrapped_float, placeholders))
        # By their places, the buffers that have kept their values so far, and what is written.
        self.steady: dict[int, Hashable] = {
            place: None for place, name in enumerate(self.names) if "_buffers_" in name
        }
        self.written = set[int]()
        self.variants: OrderedDict[Hashable, Variant] = OrderedDict()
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
        if (key := self.key(args)) not in self.variants:
            variant = self.compile(args)
            self.variants[key := self.key(args)] = variant
        self.variants.move_to_end(key)
        if len(self.variants) > PROGRAMS_KEPT:
            self.variants.popitem(last=False)
        self.refuse_shared_memory(args)
        return self.variants[key](args)

    def is_input(self, place: int, value: Any) -> bool:
        is_weight = isinstance(value, torch.nn.Parameter) or place in self.steady
        return torch.is_tensor(value) and not is_weight and place not in self.written

    def key(self, args: Sequence[Any]) -> Hashable:
        """A buffer that has changed, as by `self.h = self.h + x`, is an input from then on."""
        parts = []
        for place, value in enumerate(args):
            part = fingerprint(value, self.is_input(place, value) or place in self.written)
            if self.steady.get(place) not in (None, part):
                del self.steady[place]
                part = fingerprint(value, varies=True)
            elif place in self.steady:
                self.steady[place] = part
            parts.append(part)
        return tuple(parts)

    def refuse_shared_memory(self, args: Sequence[Any]) -> None:
        from tilec.importer.pytorch_weights import may_overlap

        for place, (other, value) in itertools.product(self.written, enumerate(args)):
            if other != place and torch.is_tensor(value) and may_overlap(args[place], value):
                raise Error(
                    f"the graph changes '{self.names[place]}' in place, which shares memory "
                    f"with '{self.names[other]}'\n  note: clone one of them"
                )

    def compile(self, args: Sequence[Any]) -> Variant:
        from tilec.importer.from_module import describe_call, trace
        from tilec.importer.from_pytorch import Importer

        is_input = [self.is_input(*pair) for pair in enumerate(args)]
        inputs = list(itertools.compress(range(len(args)), is_input))
        module = BoundGraph(self.graph, args, is_input)
        call, examples = describe_call(module, [args[place] for place in inputs], {})
        traced, importer = trace(call, examples), Importer()
        if traced.updates_statistics:
            raise Error("a norm is in training mode: call model.eval() before compiling the model")
        state = {name: self.names.index(name) for name in traced.state}
        self.written |= {*state.values(), *(inputs[number] for number in traced.changed_inputs)}
        self.steady = {place: x for place, x in self.steady.items() if place not in self.written}
        self.refuse_shared_memory(args)
        if traced.changed_inputs:
            return self.compile(args)
        importer.add(traced)
        with tempfile.TemporaryDirectory(prefix="tilec-") as name:
            importer.module.write(Path(name))
            program = build_program(Path(name, "model.mlir"), self.options, Path(name), call)
        return Variant(program, ResultLayout(self.graph, args), inputs, state)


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
