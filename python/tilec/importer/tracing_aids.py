"""What the exporter leaves undone as it traces a model."""

import contextlib
import inspect
import itertools
import re
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any
from unittest import mock

import torch
from torch._subclasses.fake_tensor import is_fake
from torch.fx.experimental.proxy_tensor import get_proxy_mode
from torch.overrides import TorchFunctionMode

from tilec.importer.pytorch_names import is_users
from tilec.importer.pytorch_weights import identity_of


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


def replace_data(x: torch.Tensor, value: torch.Tensor) -> None:
    """`x.data -= y` writes in place, and then assigns what x has already."""
    if identity_of(x) != identity_of(value):
        raise NotImplementedError("it assigns to a tensor's .data; use copy_()")


def dropout(x: torch.Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Any:
    """When it drops nothing it gives x itself, and not the exporter's copy."""
    return torch.nn.functional.dropout(x, p, training, inplace) if training and p else x


def set_grad_enabled(is_on: bool) -> None:
    """The exporter takes long over a switch, even one that changes nothing."""
    if is_on != torch.is_grad_enabled():
        torch._C._set_grad_enabled(is_on)


SUBSTITUTES: dict[Callable[..., Any], Callable[..., Any]] = {
    torch._C._set_grad_enabled: set_grad_enabled,
    torch.nn.functional.dropout: dropout,
    torch.Tensor.__setitem__: assign,
    # The exporter loses track of a tensor at `.data`.
    torch.Tensor.data.__get__: torch.Tensor.detach,
    torch.Tensor.data.__set__: replace_data,
}


def writes_to_real_tensor(func: Callable[..., Any], args: Sequence[Any]) -> bool:
    """Inputs, buffers and parameters are fake while they are traced. Another would be changed."""
    is_write = re.fullmatch(WRITES, getattr(func, "__name__", ""))
    return bool(is_write and args) and torch.is_tensor(args[0]) and not is_fake(args[0])


WRITES = (
    r"(?!requires_grad_)[a-z]\w*[^_]_(\.\w+)?|__(setitem|i(add|sub|mul|div|truediv|floordiv))__"
)
BACKWARD = (torch.Tensor.backward, torch.autograd.backward, torch.autograd.grad)


def trusting_causal_hints() -> contextlib.AbstractContextManager[Any]:
    """`nn.Transformer` looks at a mask's values to choose a kernel. Any kernel reads the mask."""
    return mock.patch.object(
        torch.nn.modules.transformer,
        "_detect_is_causal_mask",
        lambda mask, is_causal=None, size=None: is_causal is True,
    )


class TracingAids(TorchFunctionMode):
    # The exporter traces few backward passes, and does not say so.
    saw_gradients = False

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
        self.saw_gradients |= func in BACKWARD
        if writes_to_real_tensor(func, args):
            raise NotImplementedError(
                "it writes to a tensor that is no buffer; use register_buffer"
            )
        # The exporter itself records only the lines of functions that are called `forward`.
        with recording(users_frame()):
            return SUBSTITUTES.get(func, func)(*args, **kwargs or {})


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
