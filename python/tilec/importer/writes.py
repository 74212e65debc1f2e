"""Removes the writes in place that no other tensor can observe.

PyTorch removes any write, but by tracing the model again, which takes longer than the export.
"""

import operator
from collections import defaultdict
from collections.abc import Hashable
from typing import Any

import torch
from torch.export import ExportedProgram
from torch.export.graph_signature import InputKind, OutputKind, OutputSpec, TensorArgument
from torch.fx import Graph, Node, map_arg
from torch.fx.experimental.symbolic_shapes import statically_known_true
from torch.utils import _pytree as pytree

from tilec.errors import Error
from tilec.importer.aten.graph import traced
from tilec.importer.pytorch_names import place_of, without_wrapper
from tilec.importer.pytorch_weights import identity_of, memory_of, shared_memory_error

MUTATIONS = {
    InputKind.BUFFER: OutputKind.BUFFER_MUTATION,
    InputKind.PARAMETER: OutputKind.PARAMETER_MUTATION,
    InputKind.USER_INPUT: OutputKind.USER_INPUT_MUTATION,
}


def is_write(node: Node) -> bool:
    return getattr(getattr(node.target, "_schema", None), "is_mutable", False)


def written_memory(graph: Graph) -> set[Hashable]:
    targets = pytree.tree_leaves([node.args[:1] for node in graph.nodes if is_write(node)])
    return {memory_of(traced(x)) for x in targets if isinstance(x, Node)}


def drop_other_names(program: ExportedProgram) -> None:
    """A tied weight is an input under each name, and read under one. A write must have one."""
    graph, specs = program.graph, program.graph_signature.input_specs
    written = written_memory(graph)
    pairs = zip(graph.find_nodes(op="placeholder"), specs, strict=True)
    weights = [
        (node, spec) for node, spec in pairs if spec.target and torch.is_tensor(traced(node))
    ]
    read = {identity_of(traced(node)) for node, _ in weights if node.users}
    for node, spec in weights:
        if (
            not node.users
            and identity_of(traced(node)) in read
            and memory_of(traced(node)) in written
        ):
            graph.erase_node(node)
            specs.remove(spec)
            program.state_dict.pop(spec.target, None)
    program.graph_module.recompile()


def refuse_shared_writes(program: ExportedProgram) -> None:
    """Each weight has memory of its own on the chip."""
    nodes, specs = program.graph.nodes, program.graph_signature.input_specs
    written, owners = written_memory(program.graph), dict[Hashable, str]()
    for node, spec in zip(nodes, specs, strict=False):
        if torch.is_tensor(traced(node)) and (memory := memory_of(traced(node))) in written:
            name = without_wrapper(spec.target or node.name)
            if owners.setdefault(memory, name) != name:
                raise shared_memory_error(owners[memory], name)


def refuse_writes_to_windows(graph: Graph) -> None:
    """PyTorch would rebuild the tensor by adding its windows up: with gaps, and overlaps twice."""
    windows = set[Node]()
    for node in graph.nodes:
        written = node.kwargs.get("out", node.args[:1])
        sources = windows.intersection(
            x for x in pytree.tree_leaves(written) if isinstance(x, Node)
        )
        if sources and is_write(node):
            raise Error(
                f"cannot compile a write to the result of unfold {place_of(node)}\n"
                "  note: clone it first, or write to slices"
            )
        if sources and (getattr(node.target, "is_view", False) or node.target is operator.getitem):
            windows.add(node)
        elif node.target is torch.ops.aten.unfold.default:
            x, axis, size, step = map_arg(node.args, traced)
            if x.ndim and not statically_known_true((size == step) & (x.shape[axis] % size == 0)):
                windows.add(node)


def pure_form(node: Node) -> Any:
    """The operator that returns what this one writes to its first operand, if there is one."""
    op = node.target
    written = [bool(x.alias_info and x.alias_info.is_write) for x in op._schema.arguments]
    is_special = {torch.Tag.inplace_view, torch.Tag.nondeterministic_seeded} & set(op.tags)
    if is_special or op.namespace != "aten" or not op._opname.endswith("_") or any(written[1:]):
        return None
    pure = getattr(getattr(torch.ops.aten, op._opname[:-1], None), op._overloadname, None)
    forms = [[(x.name, x.type) for x in each._schema.arguments] for each in (op, pure or op)]
    if pure is None or forms[0] != forms[1] or not torch.is_tensor(traced(node)):
        return None
    args, kwargs = map_arg((node.args, node.kwargs), traced)
    with traced(node).fake_mode, torch.no_grad():
        return pure if pure(*args, **kwargs).dtype == traced(node).dtype else None


def remove_plain_writes(program: ExportedProgram) -> bool:
    """Removes all of the graph's writes, or else changes nothing and returns false."""
    graph, signature = program.graph, program.graph_signature
    places = {node: place for place, node in enumerate(graph.nodes)}
    specs = dict(zip(graph.find_nodes(op="placeholder"), signature.input_specs, strict=True))
    # The nodes so far that lie in each piece of memory.
    sharers = defaultdict[Hashable, list[Node]](list)
    pure_forms, latest = dict[Node, Any](), dict[Node, Node]()
    for node in graph.nodes:
        if is_write(node):
            if not (pure := pure_form(node)):
                return False
            target, earlier = node.args[0], sharers[memory_of(traced(node))]
            # A file's export has lost track of which tensors share memory.
            if target not in earlier or any(x.op == "get_attr" for x in earlier):
                return False
            if any(places[user] > places[node] for x in earlier for user in x.users):
                return False
            for given in filter(specs.__contains__, earlier):
                if latest.get(given, given) is not target or specs[given].kind not in MUTATIONS:
                    return False
                latest[given] = node
            pure_forms[node] = pure
        for tensor in filter(torch.is_tensor, pytree.tree_leaves(traced(node))):
            sharers[memory_of(tensor)].append(node)

    for node, pure in pure_forms.items():
        node.target = pure
    output = graph.output_node()
    output.args = ((*output.args[0], *latest.values()),)
    for given, node in latest.items():
        kind, name = MUTATIONS[specs[given].kind], specs[given].target or given.name
        signature.output_specs.append(OutputSpec(kind, TensorArgument(node.name), name))
    return True
