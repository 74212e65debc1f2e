"""Small ONNX models, and their comparison with ONNX Runtime."""

import copy

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper, parser

import tilec


def normal(*shape):
    return np.random.default_rng(shape).standard_normal(shape, np.float32)


def ints(*values):
    return np.array(values, np.int64)


class Input:
    """Marks an operand of `one_node` that is not a constant."""

    def __init__(self, value):
        self.value = np.asarray(value)


def one_node(op, opset, *operands, outputs=1, **attributes):
    """A model of that operator, and its inputs. The first operand is always an input."""
    operands = [Input(operands[0]), *operands[1:]]
    names = ["" if x is None else f"x{i}" for i, x in enumerate(operands)]
    inputs = {n: x.value for n, x in zip(names, operands, strict=True) if isinstance(x, Input)}
    weights = [
        numpy_helper.from_array(np.asarray(x), name)
        for name, x in zip(names, operands, strict=True)
        if name and name not in inputs
    ]
    given = [f"y{i}" for i in range(outputs)] if isinstance(outputs, int) else outputs
    node = helper.make_node(op, names, given, "node", **attributes)
    ports = [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
        for name, x in inputs.items()
    ]
    results = [helper.make_empty_tensor_value_info(name) for name in given if name]
    graph = helper.make_graph([node], "graph", ports, results, weights)
    opsets = [helper.make_opsetid(*entry) for entry in ({node.domain: 1} | {"": opset}).items()]
    return helper.make_model(graph, opset_imports=opsets, ir_version=10), list(inputs.values())


def parsed(text, *inputs, opset=18):
    """A model in ONNX's text form, and its inputs."""
    return parser.parse_model(f'<ir_version: 10, opset_import: ["": {opset}]> g {text}'), inputs


def with_open_sizes(model):
    model = copy.deepcopy(model)
    for port in model.graph.input:
        for i, axis in enumerate(port.type.tensor_type.shape.dim):
            axis.dim_param = f"{port.name}_{i}"
    return model


def compiled(folder, model, inputs, late=False):
    """If `late`, the importer leaves every size open, and only the compiler is given them."""
    onnx.save(with_open_sizes(model) if late else model, folder / "model.onnx")
    shapes = {i: np.shape(x) for i, x in enumerate(inputs) if np.shape(x)}
    options = {"shape": shapes} if late else {"example_inputs": tuple(inputs)}
    return tilec.compile(folder / "model.onnx", tiles=4, check=True, **options)


def runtime_answer(model, inputs):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    return session.run(None, {p.name: x for p, x in zip(session.get_inputs(), inputs, strict=True)})


def assert_gives(program, inputs, expected, tolerance=1e-4):
    results = program(*inputs)
    for got, want in zip(results if len(expected) > 1 else [results], expected, strict=True):
        if want.dtype.kind != "f":
            np.testing.assert_array_equal(got.view(want.dtype), want, strict=True)
        else:
            limit = 1e-2 if want.dtype == np.float16 else tolerance
            np.testing.assert_allclose(got, want, limit, limit, strict=True)


def assert_agrees(folder, model, inputs, late=False):
    assert_gives(compiled(folder, model, inputs, late), inputs, runtime_answer(model, inputs))
