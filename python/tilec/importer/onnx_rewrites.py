"""Brings an ONNX model to the operators, and their forms, that torch-mlir lowers correctly.

A rewrite takes a node, and returns the nodes to stand in its place.
"""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
import onnx
from onnx import NodeProto, helper, inliner, numpy_helper, shape_inference, version_converter

from tilec.errors import Error

# torch-mlir lowers older versions of many operators badly or not at all.
OLDEST_OPSET = 17
# torch-mlir lacks one, and ONNX cannot infer the other's shape. Both have a definition to use.
EXPANDED = {"Attention", "GroupNormalization"}


def graphs(graph: onnx.GraphProto) -> Iterator[onnx.GraphProto]:
    """The bodies of a graph's branches and loops, and then the graph."""
    for node in graph.node:
        for entry in node.attribute:
            if entry.HasField("g"):
                yield from graphs(entry.g)
    yield graph


def opset_of(model: onnx.ModelProto) -> int:
    return next((entry.version for entry in model.opset_import if not entry.domain), OLDEST_OPSET)


class Facts:
    """What a rewrite may need to know of the model around its node."""

    def __init__(self, model: onnx.ModelProto) -> None:
        self.opset = opset_of(model)
        self.types: dict[str, onnx.TypeProto.Tensor] = {}
        self.constants: dict[str, onnx.TensorProto] = {}
        self.used: set[str] = set()
        for graph in graphs(model.graph):
            values = (*graph.input, *graph.value_info, *graph.output)
            self.types |= {value.name: value.type.tensor_type for value in values}
            self.constants |= {tensor.name: tensor for tensor in graph.initializer}
            self.used.update(*(node.input for node in graph.node), (v.name for v in graph.output))

    def shape(self, name: str) -> list[int]:
        """A size that is not known is 0."""
        return [axis.dim_value for axis in self.types[name].shape.dim] if name in self.types else []


Rewrite = Callable[[NodeProto, Facts], list[NodeProto]]


class Replacement:
    """Nodes that take the name of the one they replace, and end with its result."""

    def __init__(self, original: NodeProto) -> None:
        self.original = original
        self.nodes: list[NodeProto] = []

    def add(self, op: str, *inputs: str, **attributes: Any) -> str:
        result = f"{self.original.output[0]}/rewritten.{len(self.nodes)}"
        self.nodes.append(helper.make_node(op, inputs, [result], self.original.name, **attributes))
        return result

    def constant(self, value: Any, like: str | None = None) -> str:
        name = self.add("Constant", value=numpy_helper.from_array(np.asarray(value)))
        return self.add("CastLike", name, like) if like else name

    def ending_in(self, op: str, *inputs: str, **attributes: Any) -> list[NodeProto]:
        self.add(op, *inputs, **attributes)
        self.nodes[-1].output[0] = self.original.output[0]
        return self.nodes


def attributes_of(node: NodeProto) -> dict[str, Any]:
    return {entry.name: helper.get_attribute_value(entry) for entry in node.attribute}


def refusal(node: NodeProto, cause: str) -> Error:
    return Error(f"'{node.name}' cannot be imported: {cause}")


def flatten_for_hardmax(node: NodeProto, facts: Facts) -> list[NodeProto]:
    """Before opset 13, Hardmax took its axis and all later ones as one."""
    new, x = Replacement(node), node.input[0]
    rows = new.add("Flatten", x, axis=attributes_of(node).get("axis", 1))
    return new.ending_in("Reshape", new.add("Hardmax", rows, axis=1), new.add("Shape", x))


def resize_from_corner(node: NodeProto, facts: Facts) -> list[NodeProto]:
    """Before opset 11, there was no other way to resize. The converter leaves the new defaults."""
    old_way = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
    return Replacement(node).ending_in("Resize", *node.input, **(attributes_of(node) | old_way))


def scale_gemm(node: NodeProto, facts: Facts) -> list[NodeProto]:
    """Without a bias, torch-mlir forgets `alpha`."""
    attributes = attributes_of(node)
    alpha = attributes.pop("alpha", 1)
    if alpha == 1 or any(node.input[2:]):
        return [node]
    new = Replacement(node)
    product = new.add("Gemm", *node.input[:2], **attributes)
    return new.ending_in("Mul", product, new.constant(np.float32(alpha), like=product))


def spell_rms_norm(node: NodeProto, facts: Facts) -> list[NodeProto]:
    """torch-mlir lowers neither the operator nor its definition in the standard."""
    attributes, (x, gain) = attributes_of(node), node.input
    first = attributes.get("axis", -1)
    new, axes = Replacement(node), range(first, 0 if first < 0 else len(facts.shape(x)))
    wide = new.add("Cast", x, to=onnx.TensorProto.FLOAT)
    mean = new.add("ReduceMean", new.add("Mul", wide, wide), new.constant(axes))
    epsilon = new.constant(np.float32(attributes.get("epsilon", 1e-5)))
    normal = new.add("Div", wide, new.add("Sqrt", new.add("Add", mean, epsilon)))
    return new.ending_in("Mul", new.add("CastLike", normal, gain), gain)


def pad_for_grid_sample(node: NodeProto, facts: Facts) -> list[NodeProto]:
    """torch-mlir may read the image for a point outside it, so such points go to a zero border."""
    attributes, (image, grid) = attributes_of(node), node.input
    if attributes.get("padding_mode", b"zeros") != b"zeros":
        return [node]
    sizes = np.array(facts.shape(image)[:1:-1], np.float32)
    if sizes.shape != (2,) or not sizes.all():
        raise refusal(node, "GridSample needs a 2-D image of a fixed size")
    # An even border keeps the way that `nearest` rounds a tie.
    new, border = Replacement(node), 2
    padded = new.add("Pad", image, new.constant([0, 0, border, border] * 2))
    scale = (sizes - attributes.get("align_corners", 0)) / (sizes + 2 * border - 1)
    moved = new.add("Mul", grid, new.constant(scale, like=grid))
    bounds = (new.constant(np.float32(bound), like=grid) for bound in (-1, 1))
    inside = new.add("Clip", moved, *bounds)
    return new.ending_in("GridSample", padded, inside, **(attributes | {"align_corners": 1}))


def pad_for_average_pool(node: NodeProto, facts: Facts) -> list[NodeProto]:
    """Since opset 19, what a window overhangs under `ceil_mode` is not counted as padding."""
    attributes = attributes_of(node)
    may_overhang = attributes.get("ceil_mode") and b"SAME" not in attributes.get("auto_pad", b"")
    if not (facts.opset >= 19 and may_overhang and attributes.get("count_include_pad")):
        return [node]
    new, axes = Replacement(node), len(attributes["kernel_shape"])
    pads = attributes.pop("pads", [0, 0] * axes)
    padded = new.add("Pad", node.input[0], new.constant([0, 0, *pads[:axes], 0, 0, *pads[axes:]]))
    return new.ending_in("AveragePool", padded, **(attributes | {"count_include_pad": 0}))


def refuse_pooling_indices(node: NodeProto, facts: Facts) -> list[NodeProto]:
    if any(name and name in facts.used for name in node.output[1:]):
        raise refusal(node, "torch-mlir counts the indices of MaxPool from another start")
    return [node]


def refuse_sequence_lengths(node: NodeProto, facts: Facts) -> list[NodeProto]:
    """Unless each sequence has the full length."""
    if not any(node.input[4:5]):
        return [node]
    lengths, shape = facts.constants.get(node.input[4]), facts.shape(node.input[0])
    steps = shape[attributes_of(node).get("layout", 0)] if shape else 0
    if lengths is None or np.any(numpy_helper.to_array(lengths) != steps):
        raise refusal(node, f"torch-mlir ignores the sequence_lens of {node.op_type}")
    return [node]


def refuse_randomness(node: NodeProto, facts: Facts) -> list[NodeProto]:
    raise refusal(node, f"{node.op_type} draws random numbers, which the machine cannot do")


RANDOM = "Bernoulli Multinomial RandomNormal RandomNormalLike RandomUniform RandomUniformLike"
REWRITES: dict[str, Rewrite] = {
    "AveragePool": pad_for_average_pool,
    "Gemm": scale_gemm,
    "GridSample": pad_for_grid_sample,
    "RMSNormalization": spell_rms_norm,
    "MaxPool": refuse_pooling_indices,
    **dict.fromkeys(("GRU", "LSTM", "RNN"), refuse_sequence_lengths),
    **dict.fromkeys(RANDOM.split(), refuse_randomness),
}


def rewrite(model: onnx.ModelProto, rewrites: Mapping[str, Rewrite]) -> None:
    facts = Facts(model)
    for graph in graphs(model.graph):
        nodes = []
        for node in graph.node:
            applies = not node.domain and node.op_type in rewrites
            nodes += rewrites[node.op_type](node, facts) if applies else [node]
        graph.ClearField("node")
        graph.node.extend(nodes)


def with_shapes(model: onnx.ModelProto) -> onnx.ModelProto:
    return shape_inference.infer_shapes(model, data_prop=True)


def raise_opset(model: onnx.ModelProto) -> onnx.ModelProto:
    opset = opset_of(model)
    if opset < 13:
        rewrite(model, {"Hardmax": flatten_for_hardmax})
    if opset < OLDEST_OPSET:
        model = version_converter.convert_version(model, OLDEST_OPSET)
    if opset < 11:
        rewrite(model, {"Resize": resize_from_corner})
    return model


def expand_operators(model: onnx.ModelProto) -> onnx.ModelProto:
    present = EXPANDED & {node.op_type for graph in graphs(model.graph) for node in graph.node}
    if not present:
        return model
    # The inliner needs each operand's type, and does not look among the initializers.
    model.graph.value_info.extend(
        helper.make_tensor_value_info(tensor.name, tensor.data_type, tensor.dims)
        for tensor in model.graph.initializer
    )
    names = [("", name) for name in present]
    return inliner.inline_selected_functions(
        with_shapes(model), names, inline_schema_functions=True
    )


def modernise(model: onnx.ModelProto) -> onnx.ModelProto:
    # From this version on, an initializer need not be an input.
    model.ir_version = max(model.ir_version, 4)
    for entry in (*model.opset_import, *model.graph.node):
        if entry.domain == "ai.onnx":
            entry.domain = ""
    if model.functions:
        model = inliner.inline_local_functions(model)
    model = with_shapes(expand_operators(raise_opset(model)))
    rewrite(model, REWRITES)
    return with_shapes(model)
