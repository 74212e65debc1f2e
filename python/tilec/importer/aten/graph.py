"""Walks a graph, and lowers, decomposes or refuses each node."""

import operator
from collections.abc import Sequence
from typing import Any

import torch
from torch.fx import Graph, GraphModule, Node
from torch.fx.node import map_arg
from torch.utils import _pytree as pytree

from tilec.importer.aten.decompose import SYMBOLIC, Decomposer, is_traced
from tilec.importer.aten.symbols import Symbols
from tilec.importer.aten.table import (
    DEPENDS_ON_DATA,
    LOWERINGS,
    Call,
    Selection,
    in_order,
    numpy_type,
    to_numpy,
)
from tilec.importer.linalg.builder import Function, Tensor
from tilec.importer.linalg.control import Tensors, scan_steps
from tilec.importer.linalg.dtypes import BOOL, UnsupportedError
from tilec.importer.linalg.loops import cast, elementwise, empty
from tilec.importer.linalg.scalars import where
from tilec.importer.linalg.sizes import Size
from tilec.importer.linalg.views import reshape, select
from tilec.importer.pytorch_names import module_path, source_line

aten = torch.ops.aten
READS_A_NUMBER = (aten.item.default, aten._local_scalar_dense.default)
COPIES = ("_to_copy", "to", "clone", "alias", "detach")
READS_A_SELECTION = "it reads x[mask], whose shape depends on data; use torch.where"
# Decompositions that go deeper than this go round in a circle.
DEEPEST = 24


class AlreadyRefusedError(Exception):
    """A value is missing, and its cause is on the list."""


def traced(node: Node) -> Any:
    return node.meta.get("val")


def needed_nodes(graph: Graph, results: Sequence[Any]) -> set[Node]:
    """Those that these results depend on, and the assertions about sizes."""
    needed = {x for x in results if isinstance(x, Node)}
    for node in reversed(graph.nodes):
        if node in needed or node.target is aten._assert_scalar.default:
            needed |= {node, *node.all_input_nodes}
    return needed


def used_results(node: Node) -> set[int] | None:
    """Of an operator that has several."""
    if not isinstance(traced(node), tuple | list):
        return None
    return {user.args[1] for user in node.users if user.target is operator.getitem and user.users}


def operator_name(node: Node) -> str:
    name = getattr(node.target, "overloadpacket", node.target)
    return str(name) if hasattr(name, "_qualified_op_name") else f"torch.{name.__name__}"


class Lowering:
    def __init__(self, f: Function, decomposer: Decomposer) -> None:
        self.f, self.decomposer, self.symbols = f, decomposer, Symbols(f)
        self.refusals: list[tuple[Node, str]] = []
        self.depth = 0
        # Masks by how they were made, so that `x[x > 0] = y[x > 0]` has just one.
        self.masks: dict[str, Tensor] = {}

    def run(
        self, module: GraphModule, inputs: Sequence[Any], used: set[int] | None = None
    ) -> list[Any]:
        """The graph's results, or those that are used. An input may be a function that makes it."""
        graph = module.graph
        results = pytree.tree_leaves(graph.output_node().args[0])
        needed = needed_nodes(graph, [x for i, x in enumerate(results) if not used or i in used])
        pairs = zip(graph.find_nodes(op="placeholder"), inputs, strict=True)
        values = {node: x() if callable(x) else x for node, x in pairs if node in needed}
        for node in graph.nodes:
            if node in needed and node.op == "get_attr":
                value = operator.attrgetter(node.target)(module)
                values[node] = self.f.constant(to_numpy(value)) if torch.is_tensor(value) else value
            elif node in needed and node.op == "call_function":
                values[node] = self.call(node, values) if self.depth else self.attempt(node, values)
        if not self.depth:
            picked = (x for x in results if isinstance(values.get(x), Selection))
            self.refusals += [(x, READS_A_SELECTION) for x in picked]
        return [values.get(x) if isinstance(x, Node) else x for x in results]

    def attempt(self, node: Node, values: dict[Node, Any]) -> Any:
        """For a node of the user's. After a refusal, a stand-in lets later nodes be checked."""
        try:
            with self.f.located(module_path(node), source_line(node)):
                return self.call(node, values)
        except UnsupportedError as error:
            self.refusals.append((node, str(error)))
        except AlreadyRefusedError:
            pass
        try:
            return pytree.tree_map_only(torch.Tensor, self.stand_in, traced(node))
        except UnsupportedError:
            return None

    def stand_in(self, like: torch.Tensor) -> Tensor:
        return empty(self.f, list(map(self.symbols.extent, like.shape)), numpy_type(like.dtype))

    def operand(self, node: Node, values: dict[Node, Any]) -> Any:
        if isinstance(number := traced(node), SYMBOLIC):
            known = self.symbols.sizes.keys() | self.symbols.data.keys()
            if not number.node.expr.free_symbols <= known:
                raise AlreadyRefusedError if self.refusals else UnsupportedError(DEPENDS_ON_DATA)
            return self.symbols.value(number.node.expr)
        if values[node] is None and traced(node) is not None:
            raise AlreadyRefusedError
        return values[node]

    def call(self, node: Node, values: dict[Node, Any]) -> Any:
        op, result = node.target, traced(node)
        if op is aten._assert_scalar.default:
            return self.check(node.args[0])
        # The expression of a number says all about it, unless it comes from a tensor.
        if isinstance(result, (*SYMBOLIC, int, float)) and not self.reads_data(node):
            return result
        args, kwargs = map_arg((node.args, node.kwargs), lambda x: self.operand(x, values))
        if op is operator.getitem:
            return args[0][args[1]]
        if op in READS_A_NUMBER:
            return self.read_number(args[0], result)
        if op is torch.ops.higher_order.cond:
            return self.choose(*args)
        if op is torch.ops.higher_order.scan:
            return self.scan(traced(node), *args)
        if op is torch.ops.higher_order.map_impl:
            return self.scan(traced(node), args[0], [], *args[1:])
        if str(op) in LOWERINGS:
            return self.lower_once(node, args, kwargs)
        return self.decompose(node, args, kwargs)

    @staticmethod
    def reads_data(node: Node) -> bool:
        is_size = getattr(node.target, "__name__", "").startswith("sym_")
        return not is_size and any(torch.is_tensor(traced(x)) for x in node.all_input_nodes)

    def check(self, condition: Any) -> None:
        """Of a count that is never computed, nothing can be asked."""
        fact = traced(condition) if isinstance(condition, Node) else condition
        known = self.symbols.sizes.keys() | self.symbols.data.keys()
        if isinstance(fact, torch.SymBool) and fact.node.expr.free_symbols <= known:
            message = f"the model requires {fact.node.expr}"
            self.f.require(self.symbols.truth(fact.node.expr), message)

    def read_number(self, x: Tensor | Selection, number: Any) -> Any:
        if isinstance(x, Selection):
            raise UnsupportedError(DEPENDS_ON_DATA)
        if isinstance(number, SYMBOLIC):
            for symbol in number.node.expr.free_symbols:
                self.symbols.data[symbol] = x.at(*[0] * x.rank)
        return number

    def choose(self, test: Any, first: GraphModule, second: GraphModule, inputs: Any) -> list[Any]:
        """The machine cannot branch, so it computes both sides."""
        holds = test.at(*[0] * test.rank) if isinstance(test, Tensor) else test
        holds, results = self.f.scalar(holds, BOOL), []
        for a, b in zip(self.run(first, inputs), self.run(second, inputs), strict=True):
            if a is None or b is None:
                raise AlreadyRefusedError
            if not (isinstance(a, Tensor) and isinstance(b, Tensor) and a.shape == b.shape):
                raise UnsupportedError(DEPENDS_ON_DATA)
            results.append(elementwise(lambda x, y: where(holds, x, y), a, b))
        return results

    def scan(
        self, wanted: Any, body: GraphModule, initial: Tensors, sequences: Tensors, others: Any
    ) -> list[Tensor]:
        """One loop over the first axis. It gives the last carried values, and then the outputs."""

        def step(position: Size, carried: Tensors) -> tuple[Tensors, Tensors]:
            results = self.run(
                body, [*carried, *(select(x, 0, position) for x in sequences), *others]
            )
            if not all(isinstance(x, Tensor) for x in results):
                raise AlreadyRefusedError if self.refusals else UnsupportedError(DEPENDS_ON_DATA)
            return results[: len(initial)], results[len(initial) :]

        rows = [select(self.stand_in(stack), 0, 0) for stack in wanted[len(initial) :]]
        outer_masks = dict(self.masks)
        last, stacks = scan_steps(self.f, sequences[0].shape[0], initial, rows, step)
        self.masks = outer_masks
        return [*last, *stacks]

    def lower_once(self, node: Node, args: Sequence[Any], kwargs: Any) -> Any:
        result = self.lower(node, args, kwargs)
        if not (isinstance(result, Tensor) and result.dtype == BOOL):
            return result
        return self.masks.setdefault(repr((node.target, args, kwargs)), result)

    def lower(self, node: Node, args: Sequence[Any], kwargs: Any) -> Any:
        op, wanted = node.target, traced(node)
        operands = in_order(op, args, kwargs)
        nodes = in_order(op, node.args, node.kwargs)
        first = pytree.tree_leaves(wanted)[0]
        selections = [x for x in pytree.tree_leaves(operands) if isinstance(x, Selection)]
        if selections and (torch.Tag.pointwise in op.tags or op._opname in COPIES):
            return lower_on_selection(op, operands, nodes, selections[0], first)
        if selections and not (op is aten.index_put.default and selections == operands[2:3]):
            raise UnsupportedError(READS_A_SELECTION)
        # A mask as an index gives a selection, which has no shape.
        is_selecting = op is aten.index.Tensor and is_mask_among(operands[1])
        shape = () if is_selecting else tuple(map(self.symbols.extent, first.shape))
        result = LOWERINGS[str(op)](Call(self.f, shape, numpy_type(first.dtype), nodes), *operands)
        return self.conform_all(node, result if isinstance(wanted, tuple | list) else [result])

    def conform_all(self, node: Node, results: Sequence[Any]) -> Any:
        """A spare result is left out, since PyTorch's own definitions may disagree on its shape."""
        wanted, used = traced(node), used_results(node)
        if used is None:
            return self.conform(results[0], wanted) if results else None
        if any(results[i] is None and wanted[i] is not None for i in used):
            raise UnsupportedError("only its first result is supported")
        return {i: self.conform(results[i], wanted[i]) for i in used}

    def conform(self, value: Any, like: Any) -> Any:
        if not isinstance(value, Tensor):
            return value
        shape = list(map(self.symbols.extent, like.shape))
        return reshape(cast(value, numpy_type(like.dtype)), shape)

    def decompose(self, node: Node, args: Sequence[Any], kwargs: Any) -> Any:
        if self.depth == DEEPEST:
            raise UnsupportedError(f"{node.target} is not supported")
        examples = map_arg((node.args, node.kwargs), traced)
        parts = self.decomposer(node.target, *examples)
        pairs = zip(*map(pytree.tree_leaves, (examples, (args, kwargs))), strict=True)
        self.depth += 1
        try:
            inputs = [value for example, value in pairs if is_traced(example)]
            results = self.run(parts, inputs, used_results(node))
        finally:
            self.depth -= 1
        return self.conform_all(node, results)


def is_mask_among(indices: Sequence[Tensor | None]) -> bool:
    return any(index is not None and index.dtype == BOOL for index in indices)


def lower_on_selection(
    op: Any, operands: Sequence[Any], nodes: Sequence[Any], chosen: Selection, like: torch.Tensor
) -> Selection:
    """Computes on the whole tensor. Other operands may vary only along axes behind the mask's."""
    behind = chosen.whole.rank - chosen.axis - chosen.mask.rank

    def whole(x: Any) -> Any:
        if isinstance(x, Selection) and (x.mask, x.axis) == (chosen.mask, chosen.axis):
            return x.whole
        if isinstance(x, Selection) or (isinstance(x, Tensor) and x.rank > behind):
            raise UnsupportedError(READS_A_SELECTION)
        return x

    call = Call(chosen.whole.function, chosen.whole.shape, numpy_type(like.dtype), nodes)
    result = LOWERINGS[str(op)](call, *map(whole, operands))
    return Selection(cast(result, call.dtype), chosen.mask, chosen.axis)
