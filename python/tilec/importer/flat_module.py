"""A module as a function from tensors to tensors, whose only effects are on its buffers."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import is_dataclass
from typing import Any

import torch
from torch.export.graph_signature import InputKind
from torch.fx import GraphModule, Node
from torch.utils import _pytree as pytree

from tilec.errors import Error
from tilec.importer.aten.decompose import SYMBOLIC
from tilec.importer.aten.graph import traced
from tilec.importer.aten.table import to_numpy
from tilec.importer.counters import Counters
from tilec.importer.experts import using_dense_experts
from tilec.importer.module_call import ModuleCall, Nesting, is_array, weights_of
from tilec.importer.objects import Change, Snapshot, holds_arrays
from tilec.importer.pytorch_names import WRAPPED
from tilec.importer.pytorch_weights import may_overlap, shared_memory_error
from tilec.importer.traces import Trace, placeholders
from tilec.importer.tracing_aids import TracingAids

CONSTANT_TYPES = (bool, int, float, str)


class FlatModule(torch.nn.Module):
    """Tracing it records the result's nesting, and the attributes that the module set."""

    def __init__(self, call: ModuleCall, is_second: bool = False) -> None:
        """If `is_second`, it traces a call that follows one on other inputs."""
        super().__init__()
        self.add_module(WRAPPED, call.module)
        self.is_second, changed, aids = is_second, list[str](), TracingAids()
        # Closures, since the exporter undoes changes to a module's attributes.
        self.call: Callable[[], ModuleCall] = lambda: call
        self.changed: Callable[[], list[str]] = lambda: changed
        self.aids: Callable[[], TracingAids] = lambda: aids

    def forward(self, *tensors: torch.Tensor) -> tuple[torch.Tensor, ...]:
        call, module = self.call(), self.get_submodule(WRAPPED)
        before, arguments = Snapshot({"": module}, enters_code=True), call.constants
        try:
            if self.is_second:
                with self.aids(), using_dense_experts():
                    rehearse(module, *call.fill([torch.zeros_like(x) for x in tensors]))
            counters = Counters(before.changes() if self.is_second else ())
            args, kwargs = call.fill(tensors)
            weights = weights_of(module).values()
            versions = [(x, x._version) for x in weights if not x.is_inference()]
            with self.aids(), using_dense_experts():
                result = module(*args, **kwargs)
            if consulted := counters.consulted():
                raise memory_error(consulted)
            if len(versions) < len(weights) or any(x._version != old for x, old in versions):
                refuse_new_ties(module, before.changes())
            refuse_changed_arguments(arguments.changes())
            refuse_lost_tensors(result)
            call.result, outputs = Nesting.of(pytree.tree_map(drop_if_opaque, result))
            changes = [c for c in before.changes() if "_flat_weight" not in c.path]
        finally:
            before.restore()
            arguments.restore()
        replaced = [change for change in changes if replaces_weight(module, change)]
        self.changed().extend(c.path for c in changes if not replaces_weight(module, c))
        if replaced:
            # A result, or another new value, may be a buffer as it was.
            outputs = [output.clone() for output in outputs]
            for old, new in [(change.old, change.new.clone()) for change in replaced]:
                old.copy_(new)
        return tuple(outputs)


def is_alike(old: Any, new: Any) -> bool:
    are_tensors = torch.is_tensor(old) and torch.is_tensor(new)
    return are_tensors and (old.dtype, old.shape) == (new.dtype, new.shape)


def rehearse(module: torch.nn.Module, args: Any, kwargs: Any) -> None:
    """A call that leaves behind only those of its changes that cannot be state."""
    buffers = dict(module.named_buffers())
    copies = {name: buffer.clone() for name, buffer in buffers.items()}
    torch.func.functional_call(module, copies, args, kwargs)
    for name, value in copies.items():
        if not is_alike(buffers[name], value):
            owner, _, key = name.rpartition(".")
            setattr(module.get_submodule(owner), key, value)


def refuse_new_ties(module: torch.nn.Module, changes: Sequence[Change]) -> None:
    """After `self.a = self.b`, the next call's write to one would reach the other."""
    for change in changes:
        if replaces_weight(module, change):
            for name, weight in weights_of(module).items():
                if name != change.path and may_overlap(weight, change.new):
                    raise shared_memory_error(change.path, name)


def replaces_weight(module: torch.nn.Module, change: Change) -> bool:
    """Whether it gives a buffer or a parameter a new value of the same type."""
    tables = (table for part in module.modules() for table in (part._buffers, part._parameters))
    return any(change.container is table for table in tables) and is_alike(change.old, change.new)


def drop_if_opaque(leaf: Any) -> Any:
    """An object such as a cache would hold the tracer's tensors, which have no values."""
    return leaf if isinstance(leaf, (torch.Tensor, *CONSTANT_TYPES)) else None


def hidden_tensors(what: str, holder: Any) -> Error:
    return Error(
        f"{what} keeps tensors in a {type(holder).__name__}, which PyTorch cannot open\n"
        "  note: use a tuple or a dict, or torch.export.register_dataclass"
    )


def refuse_hidden_tensors(what: str, value: Any) -> None:
    """In an object that PyTorch cannot open, a tensor would be frozen."""
    for leaf in pytree.tree_leaves(value):
        if not is_array(leaf) and holds_arrays(leaf):
            raise hidden_tensors(what, leaf)


def refuse_lost_tensors(result: Any) -> None:
    for leaf in pytree.tree_leaves(result):
        if (isinstance(leaf, Mapping) or is_dataclass(leaf)) and holds_arrays(leaf):
            raise hidden_tensors("the result", leaf)


def refuse_changed_arguments(changes: Sequence[Change]) -> None:
    if changes:
        raise Error(
            f"the model changes '{changes[0].path}' of its arguments, which a program cannot do\n"
            "  note: pass tensors in, and return the new ones"
        )


def formulas(trace: Trace, numbers: dict[Hashable, int]) -> list[Any]:
    """A number for each result, which is the same for results that are computed alike."""
    program, known = trace.program, dict[Node, int]()
    specs = dict(placeholders(program))

    def describe(node: Node) -> Hashable:
        if node in specs and specs[node].kind == InputKind.CONSTANT_TENSOR:
            constant = program.constants[specs[node].target]
            return constant.shape, constant.is_meta or to_numpy(constant).tobytes()
        if node in specs:
            return specs[node].target or node.name
        if isinstance(traced(node), SYMBOLIC) and not node.meta.get("unbacked_bindings"):
            return str(traced(node))
        if node.op == "get_attr":
            part = getattr(program.graph_module, node.target)
            return part.code if isinstance(part, GraphModule) else node.target
        return str(node.target), repr(torch.fx.map_arg((node.args, node.kwargs), known.get))

    for node in program.graph.nodes:
        if node.target is torch.ops.aten.clone.default:
            known[node] = known[node.args[0]]
        else:
            known[node] = numbers.setdefault(describe(node), len(numbers))
    return [known.get(x, x) for x in program.graph.output_node().args[0]]


def refuse_memory(changed: Sequence[str], first: Trace, second: Trace) -> None:
    """An attribute may record or cache what it likes, so long as no later answer depends on it."""
    numbers: dict[Hashable, int] = {}
    if formulas(first, numbers) != formulas(second, numbers):
        raise memory_error(changed)


def memory_error(changed: Sequence[str]) -> Error:
    names = ", ".join(f"'{path}'" for path in list(dict.fromkeys(changed))[:5])
    return Error(
        f"the model changes {names} as it runs, and reads that on its next call\n"
        "  note: a program keeps only buffers and parameters, in their shapes and types: "
        "use register_buffer"
    )
