"""ONNX operators that torch-mlir alone would get wrong or refuse, against ONNX Runtime."""

import numpy as np
import pytest

pytest.importorskip("tilec._simulator", reason="this build has no Python package")
onnx, onnxruntime, _ = map(pytest.importorskip, ("onnx", "onnxruntime", "torch_mlir"))
import tilec

helper = onnx.helper
BYTES = np.uint8([[[[3, 200], [255, 100]]]])


def normal(*shape):
    return np.random.default_rng(shape).standard_normal(shape, np.float32)


IMAGE = normal(1, 4, 7, 6)


def one_node(op, opset, x, *constants, outputs=("y",), **attributes):
    """A model of that operator, and the value of its one input."""
    weights = [onnx.numpy_helper.from_array(data, f"w{i}") for i, data in enumerate(constants)]
    node = helper.make_node(op, ["x", *(w.name for w in weights)], outputs, "node", **attributes)
    port = helper.make_tensor_value_info("x", helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
    result = helper.make_empty_tensor_value_info(outputs[-1])
    graph = helper.make_graph([node], "graph", [port], [result], weights)
    opsets = [helper.make_opsetid("", opset)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=10), x


def compiled(folder, model, x):
    onnx.save(model, folder / "model.onnx")
    return tilec.compile(folder / "model.onnx", x, tiles=4)


def assert_agrees(folder, model, x):
    (expected,) = onnxruntime.InferenceSession(model.SerializeToString()).run(None, {"x": x})
    got = compiled(folder, model, x)(x)
    np.testing.assert_allclose(got.view(expected.dtype), expected, atol=1e-5, strict=True)


GRID = 1.5 * normal(1, 5, 5, 2)
OVERHANG = {"kernel_shape": [3, 3], "strides": [2, 2], "pads": [1] * 4, "ceil_mode": 1}
CASES = {
    "overhang": one_node("AveragePool", 19, IMAGE, count_include_pad=1, **OVERHANG),
    "alpha without a bias": one_node("Gemm", 17, normal(3, 8), normal(8, 4), alpha=2.0),
    "old hardmax": one_node("Hardmax", 11, IMAGE, axis=2),
    "old upsample": one_node("Upsample", 9, IMAGE, np.float32([1, 1, 2, 3]), mode="linear"),
    "old resize": one_node("Resize", 10, IMAGE, np.float32([1, 1, 1.5, 3])),
    "points outside": one_node("GridSample", 17, IMAGE, GRID),
    "nearest points": one_node("GridSample", 17, IMAGE, GRID, mode="nearest", align_corners=1),
    "bytes divided": one_node("Div", 17, BYTES, np.array(7, np.uint8)),
    "bytes pooled": one_node("MaxPool", 17, BYTES, kernel_shape=[2, 1]),
    "zero points": one_node("DequantizeLinear", 17, BYTES, normal(2), BYTES[0, 0, 0], axis=2),
    "group norm": one_node("GroupNormalization", 21, IMAGE, normal(4), -normal(4), num_groups=2),
    "RMS norm": one_node("RMSNormalization", 23, IMAGE, normal(6)),
    "attention": one_node("Attention", 23, IMAGE, IMAGE[:, :2], IMAGE[:, 2:], is_causal=1),
}


@pytest.mark.parametrize("name", CASES)
def test_an_operator_agrees_with_onnx_runtime(tmp_path, name):
    assert_agrees(tmp_path, *CASES[name])


RNN_OPERANDS = normal(3, 2, 8), normal(1, 4, 8), normal(1, 4, 4), normal(1, 8), np.int32([3, 1])
REFUSED = {
    "random numbers": one_node("RandomNormalLike", 17, IMAGE),
    "indices of MaxPool": one_node("MaxPool", 17, IMAGE, outputs=("y", "i"), kernel_shape=[2, 2]),
    "sequence_lens": one_node("RNN", 17, *RNN_OPERANDS, hidden_size=4),
}


@pytest.mark.parametrize("words", REFUSED)
def test_what_would_be_wrong_is_refused(tmp_path, words):
    with pytest.raises(tilec.Error, match=f"'node' .*{words}"):
        compiled(tmp_path, *REFUSED[words])


def test_a_function_of_the_model_is_inlined(tmp_path):
    model, x = one_node("Twice", 17, IMAGE, domain="mine")
    body = [helper.make_node("Add", ["a", "a"], ["b"])]
    twice = helper.make_function("mine", "Twice", ["a"], ["b"], body, model.opset_import)
    model.functions.append(twice)
    model.opset_import.append(helper.make_opsetid("mine", 1))
    assert_agrees(tmp_path, model, x)


def test_the_standard_domain_by_name_and_an_input_without_a_shape(tmp_path):
    model, x = one_node("Clip", 9, IMAGE, min=0.0)
    model.opset_import[0].domain = "ai.onnx"
    model.graph.input[0].type.tensor_type.ClearField("shape")
    assert_agrees(tmp_path, model, x)
