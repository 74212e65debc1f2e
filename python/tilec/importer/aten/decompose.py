"""One operator as a graph of simpler ones."""

import contextlib
import functools
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch._decomp import decomposition_table
from torch._dispatch.python import enable_python_dispatcher
from torch.fx.experimental.proxy_tensor import make_fx
from torch.fx.experimental.symbolic_shapes import GuardOnDataDependentSymNode
from torch.utils import _pytree as pytree

from tilec.importer.aten.rewrites import for_each_tensor
from tilec.importer.aten.table import IS_RANDOM, REASONS, REWRITES
from tilec.importer.linalg.dtypes import UnsupportedError

SYMBOLIC = (torch.SymInt, torch.SymFloat, torch.SymBool)
# For operators that take functions.
INSTEAD = {
    "associative_scan": "; use torch._higher_order_ops.scan",
    "flex_attention": "; use scaled_dot_product_attention with a mask",
    "while_loop": "; write it out with a fixed number of steps",
}


def is_traced(value: Any) -> bool:
    return isinstance(value, (torch.Tensor, *SYMBOLIC))


def mutates(graph: torch.fx.Graph) -> bool:
    schemas = (getattr(node.target, "_schema", None) for node in graph.nodes)
    return any(schema.is_mutable for schema in schemas if schema)


def definition_of(op: Any) -> Callable[..., Any]:
    if str(op) in REWRITES:
        return REWRITES[str(op)]
    if not isinstance(op, torch._ops.OpOverload):
        raise UnsupportedError("it is not supported" + INSTEAD.get(op.__name__, ""))
    if reason := REASONS.get(op._opname):
        raise UnsupportedError(reason)
    # Such an operator comes apart by itself when it is called.
    if op._can_decompose():
        return op
    if torch.Tag.nondeterministic_seeded in op.tags and "attention" not in op._opname:
        raise UnsupportedError(IS_RANDOM)
    if op._opname.startswith("_foreach_"):
        return functools.partial(for_each_tensor, op._opname.removeprefix("_foreach_"))
    # Where nothing is written, a view serves as well as its copy.
    if torch.Tag.view_copy in op.tags:
        return getattr(getattr(torch.ops.aten, op._opname.removesuffix("_copy")), op._overloadname)
    if op not in decomposition_table and op.namespace not in ("aten", "prims"):
        raise UnsupportedError("a custom operator is opaque; call PyTorch's own in its place")
    if op not in decomposition_table:
        raise UnsupportedError(f"{op} is not supported")
    return decomposition_table[op]


def signature_of(value: Any) -> str:
    """All that a decomposition can know of an argument."""
    if isinstance(value, torch.Tensor):
        return repr((value.dtype, value.shape, value.stride(), value.storage_offset()))
    return repr(value)


class Decomposer:
    """Traces each form of an operator once, however many layers have it."""

    def __init__(self, fake_mode: Any) -> None:
        self.fake_mode = fake_mode
        self.known: dict[str, torch.fx.GraphModule] = {}

    def __call__(
        self, op: Any, args: Sequence[Any], kwargs: Mapping[str, Any]
    ) -> torch.fx.GraphModule:
        """A function of those leaves of the arguments that are `is_traced`."""
        key = repr((op, pytree.tree_map(signature_of, (args, kwargs))))
        if key not in self.known:
            self.known[key] = self.trace(definition_of(op), args, kwargs)
        return self.known[key]

    def trace(
        self, definition: Callable[..., Any], args: Sequence[Any], kwargs: Mapping[str, Any]
    ) -> torch.fx.GraphModule:
        leaves, spec = pytree.tree_flatten((args, kwargs))

        def flat(*traced: Any) -> list[Any]:
            rest = iter(traced)
            filled = [next(rest) if is_traced(leaf) else leaf for leaf in leaves]
            args, kwargs = pytree.tree_unflatten(filled, spec)
            # A graph's lists are frozen, and some decompositions write to theirs.
            args = [list(arg) if isinstance(arg, list) else arg for arg in args]
            if (result := definition(*args, **kwargs)) is NotImplemented:
                raise UnsupportedError("it is not supported in this form")
            return pytree.tree_leaves(result)

        with contextlib.ExitStack() as contexts:
            contexts.enter_context(warnings.catch_warnings(action="ignore"))
            for context in (self.fake_mode, enable_python_dispatcher(), torch.no_grad()):
                contexts.enter_context(context)
            # A tensor that is given twice would be taken for one argument.
            inputs = [x.detach() if torch.is_tensor(x) else x for x in filter(is_traced, leaves)]
            try:
                graph = make_fx(flat)(*inputs)
                if mutates(graph.graph):
                    pure = torch.func.functionalize(graph, remove="mutations")
                    graph = make_fx(pure)(*inputs)
            except UnsupportedError:
                raise
            except GuardOnDataDependentSymNode:
                raise UnsupportedError("what it does depends on a tensor's values") from None
            except Exception as error:  # A decomposition may raise anything.
                cause = str(error).strip().partition("\n")[0]
                raise UnsupportedError(f"PyTorch cannot decompose it: {cause}") from error
        return graph
