"""The front end for ONNX files."""

import ast
import math
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import onnx
from onnx import external_data_helper, helper, numpy_helper
from torch_mlir.extras.onnx_importer import ModelInfo, NodeImporter

from tilec.errors import Error
from tilec.importer import check_dims
from tilec.importer.model import Signature, TorchModel, new_context
from tilec.importer.onnx_rewrites import modernise

# Smaller tensors may be scales, bounds or exponents, whose values the lowering must see.
SMALLEST_WEIGHT = 17
FLOAT_TYPES = {
    onnx.TensorProto.FLOAT,
    onnx.TensorProto.FLOAT16,
    onnx.TensorProto.BFLOAT16,
    onnx.TensorProto.DOUBLE,
}


def inputs_of(graph: onnx.GraphProto) -> list[onnx.ValueInfoProto]:
    """Old exporters list the initializers among the inputs too."""
    initialized = {tensor.name for tensor in graph.initializer}
    return [port for port in graph.input if port.name not in initialized]


def fix_shape(port: onnx.ValueInfoProto, shape: Sequence[int]) -> None:
    tensor = port.type.tensor_type
    if not tensor.HasField("shape"):
        tensor.CopyFrom(helper.make_tensor_type_proto(tensor.elem_type, shape).tensor_type)
    axes = tensor.shape.dim
    declared = [axis.dim_value or axis.dim_param or "?" for axis in axes]
    if len(axes) != len(shape) or any(
        isinstance(wanted, int) and wanted > 0 and wanted != size
        for wanted, size in zip(declared, shape, strict=True)
    ):
        raise Error(f"input '{port.name}' has shape {declared}, but its example has {list(shape)}")
    for axis, size in zip(axes, shape, strict=True):
        axis.dim_value = size


def fix_dimensions(
    graph: onnx.GraphProto, dims: Mapping[str, int], shapes: Mapping[str | int, Sequence[int]]
) -> None:
    inputs = inputs_of(graph)
    axes = [axis for port in inputs for axis in port.type.tensor_type.shape.dim]
    check_dims(dims, {axis.dim_param for axis in axes if axis.dim_param})
    for axis in axes:
        if axis.dim_param in dims:
            axis.dim_value = dims[axis.dim_param]
    ports = {port.name: port for port in inputs} | dict(enumerate(inputs))
    for key, shape in shapes.items():
        if key not in ports:
            names = ", ".join(port.name for port in inputs)
            raise Error(f"the model has no input {key!r}; its inputs are: {names}")
        fix_shape(ports[key], shape)


def forget_shapes(graph: onnx.GraphProto) -> None:
    """Recorded shapes would keep the symbols, so those of nodes' results are inferred anew."""
    results = {name for node in graph.node for name in node.output}
    element_types = [
        helper.make_tensor_value_info(value.name, value.type.tensor_type.elem_type, None)
        for value in graph.value_info
        if value.name in results and value.type.HasField("tensor_type")
    ]
    graph.ClearField("value_info")
    graph.value_info.extend(element_types)


def module_path(node: onnx.NodeProto) -> str:
    """The path of the PyTorch module that a node came from, if the exporter kept it."""
    for entry in node.metadata_props:
        if entry.key == "pkg.torch.onnx.name_scopes":
            # The last scope is the operator itself.
            scopes = ast.literal_eval(entry.value)
            return str(scopes[-2]) if len(scopes) > 1 else ""
    return ".".join(node.name.split("/")[1:-1])


def weight_keys(graph: onnx.GraphProto, names: Sequence[str]) -> list[str]:
    """An exporter gives a transposed weight a number. Its user's path says more in a report."""
    user = {name: node for node in reversed(graph.node) for name in node.input}
    taken, keys = set(names), []
    for name in names:
        is_numbered = name.startswith(("onnx::", "val_")) and name in user
        path = module_path(user[name]) if is_numbered else ""
        keys.append(f"{path}.weight" if path and f"{path}.weight" not in taken else name)
        taken.add(keys[-1])
    return keys


def lift_weights(graph: onnx.GraphProto, folder: Path) -> dict[str, np.ndarray]:
    """Turns the large float initializers into trailing inputs, and returns their data."""
    inputs, kept, weights = inputs_of(graph), [], {}
    for tensor in graph.initializer:
        if tensor.data_type in FLOAT_TYPES and math.prod(tensor.dims) >= SMALLEST_WEIGHT:
            weights[tensor.name] = numpy_helper.to_array(tensor, str(folder))
            inputs.append(helper.make_tensor_value_info(tensor.name, tensor.data_type, tensor.dims))
        else:
            kept.append(tensor)
    for field, values in (("input", inputs), ("initializer", kept)):
        graph.ClearField(field)
        getattr(graph, field).extend(values)
    return weights


def name_nodes(graph: onnx.GraphProto) -> None:
    """A node's name becomes the location of its ops."""
    for node in graph.node:
        if node.metadata_props:
            node.name = module_path(node) or node.name
        node.name = node.name or f"{node.op_type} of {', '.join(node.output)}"


def convert(
    path: Path, dims: Mapping[str, int], shapes: Mapping[str | int, Sequence[int]]
) -> TorchModel:
    model = onnx.load(path, format="protobuf", load_external_data=False)
    if not model.graph.output:
        raise Error(f"'{path}' holds no ONNX graph with outputs")
    fix_dimensions(model.graph, dims, shapes)
    forget_shapes(model.graph)
    inputs = [port.name for port in inputs_of(model.graph)]
    weights = lift_weights(model.graph, path.parent)
    external_data_helper.load_external_data_for_model(model, str(path.parent))
    keys = weight_keys(model.graph, list(weights))
    name_nodes(model.graph)
    model = modernise(model)
    model.graph.name = "main"

    info = ModelInfo(model)
    module = info.create_module(context=new_context())
    NodeImporter.define_function(info.main_graph, module.operation).import_all()
    results = [port.name for port in model.graph.output]
    signature = Signature(inputs + keys, [False] * len(inputs) + [True] * len(keys), results)
    return TorchModel(module, signature, dict(zip(keys, weights.values(), strict=True)))


def read_onnx(
    path: Path, dims: Mapping[str, int], shapes: Mapping[str | int, Sequence[int]]
) -> TorchModel:
    try:
        return convert(path, dims, shapes)
    except Error:
        raise
    except Exception as error:  # protobuf, onnx and torch-mlir share no narrower class.
        raise Error(f"cannot import '{path}': {error}") from error
