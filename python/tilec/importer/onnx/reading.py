"""From an ONNX file to model.mlir and weights.safetensors."""

import ast
import contextlib
import math
from collections import ChainMap
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import onnx
from google.protobuf.message import DecodeError
from onnx import TensorProto, external_data_helper, helper, inliner, numpy_helper, version_converter

from tilec.errors import Error
from tilec.importer import check_dims
from tilec.importer.linalg.builder import SMALLEST_WEIGHT, Function, Module, Tensor
from tilec.importer.linalg.control import with_shape
from tilec.importer.linalg.dtypes import FLOAT32, UnsupportedError, is_float
from tilec.importer.onnx.declarations import Declarations
from tilec.importer.onnx.interpreter import (
    AlreadyRefusedError,
    Interpreter,
    name_of,
    names_read,
    nodes_within,
    subgraphs,
    untested,
)
from tilec.importer.onnx.operators import OPERATORS
from tilec.importer.onnx.values import Value, constant, dtype_of
from tilec.importer.refusals import Refusal, refusal_error

# The lowerings know the operators' forms in these versions. ONNX converts older ones.
OLDEST_OPSET, NEWEST_OPSET = 17, 27
# The machine lacks these types. A constant that is only dequantized can have a wider one.
WIDER_TYPES = {
    **dict.fromkeys(("int2", "int4"), np.dtype(np.int8)),
    **dict.fromkeys(("uint2", "uint4"), np.dtype(np.uint8)),
    **dict.fromkeys(("float4_e2m1fn", "float8_e4m3fn", "float8_e5m2"), FLOAT32),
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
        if ports[key].type.HasField("tensor_type"):
            fix_shape(ports[key], shape)


def tensors_within(model: onnx.ModelProto) -> Iterator[TensorProto]:
    yield from model.graph.initializer
    for node in nodes_within([*model.graph.node, *(n for f in model.functions for n in f.node)]):
        yield from (entry.t for entry in node.attribute if entry.HasField("t"))
        yield from (tensor for graph in subgraphs(node) for tensor in graph.initializer)


def load_external_data(tensor: TensorProto, path: Path) -> None:
    """ONNX's own loader refuses symbolic links, of which Hugging Face's cache is made.

    A model may name only files of its own: those in its folder, or beside the file it links to.
    """
    place = external_data_helper.ExternalDataInfo(tensor)
    file = (path.parent / place.location).resolve()
    if not (file.is_relative_to(path.parent.resolve()) or file.parent == path.resolve().parent):
        raise Error(f"the data of '{tensor.name}' is in '{file}', outside the folder of '{path}'")
    if not file.is_file():
        raise Error(f"cannot read '{path.parent / place.location}', which holds '{tensor.name}'")
    start, size = place.offset or 0, file.stat().st_size
    length = size - start if place.length is None else place.length
    if not 0 <= start <= start + length <= size:
        raise Error(f"'{file}' has {size} bytes, but '{tensor.name}' ends at {start + length}")
    with file.open("rb") as data:
        data.seek(start)
        tensor.raw_data = data.read(length)
    tensor.ClearField("external_data")
    tensor.ClearField("data_location")


def lift_large_tensors(graph: onnx.GraphProto) -> dict[str, np.ndarray]:
    """Turns them into inputs, since ONNX's tools copy a whole model and stop at 2 GB."""
    inputs, kept, lifted = inputs_of(graph), [], {}
    for tensor in graph.initializer:
        if math.prod(tensor.dims) >= SMALLEST_WEIGHT:
            lifted[tensor.name] = numpy_helper.to_array(tensor)
            inputs.append(helper.make_tensor_value_info(tensor.name, tensor.data_type, tensor.dims))
        else:
            kept.append(tensor)
    for field, values in (("input", inputs), ("initializer", kept)):
        graph.ClearField(field)
        getattr(graph, field).extend(values)
    return lifted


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


def name_nodes(graph: onnx.GraphProto) -> None:
    """A node's name becomes the location of its ops."""
    for node in nodes_within(graph.node):
        if node.metadata_props:
            node.name = module_path(node) or node.name
        node.name = node.name or f"{node.op_type} of {', '.join(node.output)}"


def opsets_of(model: onnx.ModelProto) -> dict[str, int]:
    return {"": OLDEST_OPSET} | {entry.domain: entry.version for entry in model.opset_import}


def modernise(model: onnx.ModelProto) -> onnx.ModelProto:
    if model.functions:
        model = inliner.inline_local_functions(model)
        name_nodes(model.graph)
    if opsets_of(model)[""] >= OLDEST_OPSET:
        return model
    # From this version on, an initializer need not be an input.
    model.ir_version = max(model.ir_version, 4)
    # Recorded shapes may hold other sizes than those that the inputs now have.
    model.graph.ClearField("value_info")
    try:
        model = version_converter.convert_version(model, OLDEST_OPSET)
    except (
        RuntimeError,
        version_converter.ConvertError,
        onnx.shape_inference.InferenceError,
    ) as error:
        missing = [
            node for node in nodes_within(model.graph.node) if name_of(node) not in OPERATORS
        ]
        cause = f"ONNX cannot convert the model to opset {OLDEST_OPSET}: {error}"
        raise (refusal_error(untested(missing)) if missing else Error(cause)) from None
    name_nodes(model.graph)
    return model


def declare_input(f: Function, port: onnx.ValueInfoProto) -> Tensor:
    tensor = port.type.tensor_type
    if not port.type.HasField("tensor_type"):
        raise UnsupportedError("it is not a tensor")
    if not tensor.HasField("shape"):
        raise UnsupportedError("it has no shape; give tilec.compile an example")
    shape = [
        a.dim_value if a.HasField("dim_value") and a.dim_value >= 0 else None
        for a in tensor.shape.dim
    ]
    return f.input(port.name, shape, dtype_of(tensor.elem_type))


def declare_data(f: Function, key: str, array: np.ndarray) -> Tensor:
    """Large floats and quantized bytes are weights. The compiler must see other integers."""
    is_weight = is_float(array.dtype) or array.dtype.name in ("int8", "uint8")
    return (
        f.weight(key, array) if is_weight and array.size >= SMALLEST_WEIGHT else constant(f, array)
    )


def as_declared(x: Value, port: onnx.ValueInfoProto) -> Tensor:
    """A size that the file fixes must not stay open, since `--pad` trims a result's open axes."""
    if not isinstance(x, Tensor):
        raise UnsupportedError(f"the output '{port.name}' is not a tensor")
    declared = [axis.dim_value for axis in port.type.tensor_type.shape.dim]
    if len(declared) != x.rank:
        return x
    pairs = zip(x.shape, declared, strict=True)
    shape = [own if isinstance(own, int) or n <= 0 else n for own, n in pairs]
    return with_shape(x, shape, f"the output '{port.name}' and its declaration")


def declare_values(
    interpreter: Interpreter,
    graph: onnx.GraphProto,
    lifted: dict[str, np.ndarray],
    keys: dict[str, str],
) -> None:
    """The inputs, and the constants that are used."""
    f, nodes = interpreter.function, list(nodes_within(graph.node))
    data = lifted | {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    ports = {port.name: port for port in inputs_of(graph) if port.name not in data}
    used = {port.name for port in graph.output}.union(*map(names_read, graph.node))
    computed = {name for n in nodes if n.op_type != "DequantizeLinear" for name in n.input}

    def declare(name: str) -> Tensor:
        if name in ports:
            return declare_input(f, ports[name])
        wider = None if name in computed else WIDER_TYPES.get(data[name].dtype.name)
        array = data[name] if wider is None else data[name].astype(wider)
        return declare_data(f, keys.get(name, name), array)

    for name in [*ports, *(name for name in data if name in used)]:
        try:
            interpreter.values[name] = declare(name)
        except UnsupportedError as error:
            kind = "an input" if name in ports else "a constant"
            interpreter.faults.append(Refusal(kind, f"named '{name}'", str(error)))


def lower_graph(
    model: onnx.ModelProto, lifted: dict[str, np.ndarray], keys: dict[str, str], opset: int
) -> Module:
    module, graph = Module(), model.graph
    f = module.function()
    inputs = [port.name for port in inputs_of(graph) if port.name not in lifted]
    declarations = Declarations.of(graph, inputs)
    interpreter = Interpreter(f, opsets_of(model), opset, ChainMap(), declarations)
    declare_values(interpreter, graph, lifted, keys)
    with contextlib.suppress(AlreadyRefusedError):
        results = interpreter.run(graph.node, [port.name for port in graph.output])
        f.returns([(p.name, as_declared(x, p)) for x, p in zip(results, graph.output, strict=True)])
    if interpreter.faults:
        raise refusal_error(interpreter.faults)
    return module


def load(path: Path) -> onnx.ModelProto:
    model = onnx.load(path, format="protobuf", load_external_data=False)
    if not model.graph.output:
        raise Error(f"'{path}' holds no ONNX graph with outputs")
    for tensor in filter(external_data_helper.uses_external_data, tensors_within(model)):
        load_external_data(tensor, path)
    for entry in (*model.opset_import, *nodes_within(model.graph.node)):
        if entry.domain == "ai.onnx":
            entry.domain = ""
    return model


def import_onnx(
    path: Path, folder: Path, dims: Mapping[str, int], shapes: Mapping[str | int, Sequence[int]]
) -> None:
    try:
        model = load(path)
        fix_dimensions(model.graph, dims, shapes)
        lifted = lift_large_tensors(model.graph)
        keys = dict(zip(lifted, weight_keys(model.graph, list(lifted)), strict=True))
        name_nodes(model.graph)
        opset = opsets_of(model)[""]
        if opset > NEWEST_OPSET:
            raise Error(
                f"'{path}' has opset {opset}, and the newest that tilec knows is {NEWEST_OPSET}"
            )
        module = lower_graph(modernise(model), lifted, keys, opset)
    except (
        UnsupportedError,
        DecodeError,
        onnx.checker.ValidationError,
        LookupError,
        RuntimeError,
        TypeError,
        ValueError,
    ) as error:
        raise Error(f"cannot import '{path}': {error}") from error
    module.write(folder)
