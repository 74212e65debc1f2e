"""What the exporter leaves undone as it traces a model."""

import contextlib
import inspect
import itertools
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import torch
from torch.fx.experimental.proxy_tensor import get_proxy_mode
from torch.overrides import TorchFunctionMode

from tilec.importer.pytorch_names import is_users


@contextlib.contextmanager
def recording(stack_trace: str | None) -> Iterator[None]:
    """Gives this stack to the nodes that are traced meanwhile."""
    mode = get_proxy_mode()
    graph = mode.tracer.graph if mode else torch.fx.Graph()
    before = len(graph.nodes)
    yield
    for node in itertools.islice(reversed(graph.nodes), max(len(graph.nodes) - before, 0)):
        node.stack_trace = stack_trace or node.stack_trace


def users_frame() -> str | None:
    frames = traceback.walk_stack(inspect.currentframe())
    places = ((frame.f_code.co_filename, line) for frame, line in frames)
    return next((f'File "{name}", line {line}' for name, line in places if is_users(name)), None)


def is_position(index: Any) -> bool:
    is_lone = torch.is_tensor(index) and not index.ndim
    return is_lone and index.dtype in (torch.int32, torch.int64)


def assign(x: torch.Tensor, index: Any, value: Any) -> None:
    """The exporter can read `x[i]` where a tensor gives the position, but not write it."""
    parts = index if isinstance(index, tuple) else (index,)
    is_plain = (is_position(p) or isinstance(p, int | slice | None) or p is ... for p in parts)
    if any(map(is_position, parts)) and all(is_plain):
        x[index][...] = value
    else:
        x[index] = value


class TracingAids(TorchFunctionMode):
    def __torch_function__(
        self,
        func: Callable[..., Any],
        types: Any,
        args: Sequence[Any] = (),
        kwargs: Mapping[str, Any] | None = None,
    ) -> Any:
        # Dynamo traces the sides of a `torch.cond`, and this function with them.
        if torch.compiler.is_dynamo_compiling():
            return func(*args, **kwargs or {})
        # The exporter itself records only the lines of functions that are called `forward`.
        with recording(users_frame()):
            return (assign if func is torch.Tensor.__setitem__ else func)(*args, **kwargs or {})


class Replay(torch.nn.Module):
    """Runs a graph of Dynamo's, so that the exporter gives each node the line that it came from."""

    def __init__(self, graph: torch.fx.GraphModule) -> None:
        super().__init__()
        self.graph: Callable[[], torch.fx.GraphModule] = lambda: graph

    def forward(self, *args: Any) -> Any:
        interpreter = LineKeeper(self.graph())
        interpreter.extra_traceback = False
        return interpreter.run(*args)


class LineKeeper(torch.fx.Interpreter):
    def _set_current_node(self, node: torch.fx.Node) -> Any:
        return recording(node.stack_trace)
