"""Walks a graph, and lowers each node as the table says."""

from collections import ChainMap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import onnx
from onnx import AttributeProto, FunctionProto, GraphProto, NodeProto, TypeProto, defs, helper

from tilec.importer.linalg.builder import Function, Tensor
from tilec.importer.linalg.dtypes import UnsupportedError
from tilec.importer.onnx.declarations import Declarations
from tilec.importer.onnx.folding import folded, is_small
from tilec.importer.onnx.operators import OPERATORS
from tilec.importer.onnx.table import REASONS, Site
from tilec.importer.onnx.values import Value, constant, numbers_of
from tilec.importer.refusals import Refusal


class AlreadyRefusedError(Exception):
    """A value is missing, because the node that gives it is on the list of faults."""


def name_of(node: NodeProto) -> str:
    return f"{node.domain}.{node.op_type}" if node.domain else node.op_type


def subgraphs(node: NodeProto) -> list[GraphProto]:
    return [entry.g for entry in node.attribute if entry.HasField("g")]


def nodes_within(nodes: Sequence[NodeProto]) -> Iterator[NodeProto]:
    for node in nodes:
        yield node
        for graph in subgraphs(node):
            yield from nodes_within(graph.node)


def names_read(node: NodeProto) -> set[str]:
    nodes = list(nodes_within([node]))
    returned = {port.name for n in nodes for graph in subgraphs(n) for port in graph.output}
    return returned.union(*(n.input for n in nodes)) - {""}


def needed_nodes(nodes: Sequence[NodeProto], outputs: Sequence[str]) -> list[NodeProto]:
    wanted, needed = set(outputs), []
    for node in reversed(nodes):
        if wanted.intersection(node.output):
            needed.append(node)
            wanted |= names_read(node)
    return needed[::-1]


def attribute_value(entry: AttributeProto) -> Any:
    value = helper.get_attribute_value(entry)
    if entry.type == AttributeProto.STRINGS:
        return [text.decode(errors="replace") for text in value]
    if entry.type == AttributeProto.STRING:
        return value.decode(errors="replace")
    return onnx.numpy_helper.to_array(value) if entry.type == AttributeProto.TENSOR else value


def fault_of(node: NodeProto) -> str | None:
    """What the table lacks for this node, whatever its operands."""
    name = name_of(node)
    if name not in OPERATORS:
        return REASONS.get(name, "it is not supported")
    attributes = {entry.name: attribute_value(entry) for entry in node.attribute}
    faults = OPERATORS[name].faults(attributes)
    return f"it is not supported with {' or '.join(faults)}" if faults else None


def refusal_of(node: NodeProto, cause: str) -> Refusal:
    return Refusal(f"onnx.{name_of(node)}", f"in '{node.name}'", cause)


def untested(nodes: Iterable[NodeProto]) -> list[Refusal]:
    return [refusal_of(node, fault) for node in nodes if (fault := fault_of(node))]


def type_of(x: Value) -> TypeProto:
    if x is None:
        return TypeProto()
    if isinstance(x, list):
        return helper.make_sequence_type_proto(type_of(x[0] if x else None))
    shape = [n if isinstance(n, int) else None for n in x.shape]
    return helper.make_tensor_type_proto(helper.np_dtype_to_tensor_dtype(x.dtype), shape)


def with_attributes(nodes: Sequence[NodeProto], given: Mapping[str, AttributeProto]) -> None:
    """Gives the nodes of a function body the attributes of its caller."""
    for node in nodes_within(nodes):
        for entry in [entry for entry in node.attribute if entry.ref_attr_name]:
            name, source = entry.name, given.get(entry.ref_attr_name)
            if source is None:
                node.attribute.remove(entry)
            else:
                entry.CopyFrom(source)
                entry.name = name


@dataclass(frozen=True)
class Body:
    """A subgraph, which a lowering calls with the values of its inputs."""

    interpreter: "Interpreter"
    graph: GraphProto

    def __call__(self, *arguments: Value) -> list[Any]:
        f, graph = self.interpreter.function, self.graph
        own = {t.name: constant(f, onnx.numpy_helper.to_array(t)) for t in graph.initializer}
        names = [port.name for port in graph.input if port.name not in own]
        values = self.interpreter.values.new_child(own | dict(zip(names, arguments, strict=True)))
        return replace(self.interpreter, values=values).run(
            graph.node, [p.name for p in graph.output]
        )


@dataclass(frozen=True)
class Interpreter:
    function: Function
    opsets: Mapping[str, int]
    written_opset: int
    values: ChainMap[str, Any]
    declarations: Declarations = field(default_factory=Declarations)
    faults: list[Refusal] = field(default_factory=list)
    # While a function body is expanded, the node that it defines.
    caller: NodeProto | None = None

    def run(self, nodes: Sequence[NodeProto], outputs: Sequence[str]) -> list[Value]:
        """Goes on after a fault, so that one error can list them all."""
        for node in needed_nodes(nodes, outputs):
            owner = self.caller or node
            try:
                with self.located(owner):
                    results = self.lower(node)
                self.values.update(zip(node.output, results, strict=False))
            except AlreadyRefusedError:
                self.faults.extend(untested(nodes_within([node])))
            except (
                UnsupportedError,
                onnx.checker.ValidationError,
                onnx.shape_inference.InferenceError,
            ) as error:
                self.refuse(owner, str(error).partition("\n")[0])
            except (ArithmeticError, LookupError, TypeError, ValueError) as error:
                self.refuse(owner, f"its operands or attributes are malformed ({error})")
        return [self.value(name) for name in outputs]

    def located(self, node: NodeProto) -> AbstractContextManager[None]:
        operator = OPERATORS.get(name_of(node))
        if operator and not operator.names_operations:
            return self.function.located(line=(node.name, 0))
        return self.function.located(node.name)

    def refuse(self, node: NodeProto, cause: str) -> None:
        self.faults.append(refusal_of(node, cause))

    def value(self, name: str) -> Value:
        if name and name not in self.values:
            if not self.faults:
                raise UnsupportedError(f"no input or earlier node gives '{name}'")
            raise AlreadyRefusedError
        return self.values[name] if name else None

    def schema_of(self, node: NodeProto) -> Any:
        version = self.opsets.get(node.domain, 1)
        if not defs.has(node.op_type, version, node.domain):
            return None
        return defs.get_schema(node.op_type, version, node.domain)

    def lower(self, node: NodeProto) -> Sequence[Value]:
        if fault_of(node):
            raise AlreadyRefusedError
        operator, inputs = OPERATORS[name_of(node)], [self.value(name) for name in node.input]
        if not self.caller:
            inputs = self.declarations.settled(node, inputs)
            self.check(node, inputs)
        if operator.lower is None:
            return self.expand(node, inputs)
        keywords = {
            entry.name: Body(self, entry.g) if entry.HasField("g") else attribute_value(entry)
            for entry in node.attribute
        }
        if "site" in operator.attributes:
            wanted = list(map(bool, node.output))
            shape = self.declarations.result_shape(node, inputs)
            keywords["site"] = Site(self.function, wanted, self.written_opset, shape)
        result = operator.lower(*inputs, **keywords)
        results = result if isinstance(result, tuple) else (result,)
        for i, name in enumerate(node.output):
            is_absent = i >= len(results) or (results[i] is None and isinstance(result, tuple))
            if name and is_absent and not subgraphs(node):
                raise UnsupportedError(f"its result {i}, '{name}', is not supported")
        return folded(node, self.opsets[""], inputs, results)

    def check(self, node: NodeProto, inputs: Sequence[Any]) -> None:
        """ONNX's own inference finds the operands whose types or shapes do not agree."""
        given = {name: x for name, x in zip(node.input, inputs, strict=True) if name}
        schema = self.schema_of(node)
        if (
            schema is None
            or subgraphs(node)
            or not all(isinstance(x, Tensor) for x in given.values())
        ):
            return
        types = {name: type_of(x) for name, x in given.items()}
        arrays = {name: numbers_of(x) for name, x in given.items() if is_small(x)}
        data = {
            name: onnx.numpy_helper.from_array(np.asarray(x))
            for name, x in arrays.items()
            if x is not None
        }
        opsets = [helper.make_opsetid(*entry) for entry in self.opsets.items()]
        onnx.shape_inference.infer_node_outputs(schema, node, types, data, opset_imports=opsets)

    def expand(self, node: NodeProto, inputs: Sequence[Value]) -> Sequence[Value]:
        schema = self.schema_of(node)
        if schema is None:
            raise UnsupportedError("the model's opset has no such operator")
        if schema.has_function:
            body = schema.function_body
        else:
            version = schema.context_dependent_function_opset_versions[-1]
            types = [type_of(x).SerializeToString() for x in inputs]
            body = FunctionProto.FromString(
                schema.get_context_dependent_function_with_opset_version(
                    version, node.SerializeToString(), types
                )
            )
        if not body.node:
            raise UnsupportedError("the standard defines no function for this form of it")
        defaults = {
            name: a.default_value for name, a in schema.attributes.items() if a.default_value.name
        }
        with_attributes(body.node, defaults | {entry.name: entry for entry in node.attribute})
        opsets = {**self.opsets, **{entry.domain: entry.version for entry in body.opset_import}}
        values = dict.fromkeys(body.input) | dict(zip(body.input, inputs, strict=False))
        inner = replace(
            self,
            opsets=opsets,
            written_opset=opsets[""],
            values=self.values.new_child(values),
            declarations=Declarations(),
            caller=self.caller or node,
        )
        wanted = [own if name else "" for own, name in zip(body.output, node.output, strict=False)]
        return inner.run(body.node, wanted)
