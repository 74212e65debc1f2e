"""ONNX models against ONNX Runtime, and ONNX files as people have them."""

import random
import warnings

import numpy as np
import pytest

pytest.importorskip("tilec._simulator", reason="this build has no Python package")
onnx, _ = map(pytest.importorskip, ("onnx", "onnxruntime"))
import tilec
from onnx_cases import CASES, FIXED, IMAGE, ROWS, STEP
from onnx_models import Input, assert_agrees, assert_gives, compiled, ints, normal, one_node, parsed
from onnx_random import FAMILIES
from tilec.importer.onnx import table

helper = onnx.helper


@pytest.mark.parametrize("name", CASES)
def test_a_case_agrees_with_onnx_runtime(tmp_path, name):
    """Sizes that are left open until the compiler runs go through other code."""
    assert_agrees(tmp_path, *CASES[name])
    if name not in FIXED:
        assert_agrees(tmp_path, *CASES[name], late=True)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("family", FAMILIES)
def test_a_random_form_agrees_with_onnx_runtime(tmp_path, family, seed):
    assert_agrees(tmp_path, *FAMILIES[family](random.Random(seed)), late=seed % 2 == 1)


@pytest.mark.parametrize("mode", ["wrap", "reflect"])
def test_a_pad_that_is_longer_than_its_axis(tmp_path, mode):
    """ONNX Runtime reads outside the tensor."""
    model, inputs = one_node("Pad", 19, ROWS, ints(0, 7, 4, 1), mode=mode)
    assert_gives(compiled(tmp_path, model, inputs), inputs, [np.pad(ROWS, [(0, 4), (7, 1)], mode)])


def test_a_long_sequence_is_one_loop(tmp_path):
    weights = normal(1, 32, 4), normal(1, 32, 8) / 4
    assert_agrees(tmp_path, *one_node("LSTM", 17, normal(3000, 1, 4), *weights, hidden_size=8))


REFUSED = {
    "draws random numbers; pass": one_node("RandomNormalLike", 17, IMAGE),
    "mode='mirror'": one_node("Pad", 17, ROWS, ints(0, 0, 0, 0), mode="mirror"),
    "the attribute 'colour'": one_node("Relu", 17, ROWS, colour=1),
    "its axes must be constant": one_node("ReduceSum", 17, ROWS, Input([0])),
    "the index 3, for an axis of 3": one_node("Gather", 17, ROWS, ints(0, 3)),
    "[Ii]ncompatible dimensions": one_node("MatMul", 17, ROWS, ROWS),
}


@pytest.mark.parametrize("words", REFUSED)
def test_what_is_not_tested_or_malformed_is_refused(tmp_path, words):
    with pytest.raises(tilec.Error, match=f"onnx.* in 'node': .*{words}"):
        compiled(tmp_path, *REFUSED[words])


@pytest.mark.parametrize(
    ("signature", "node", "operand"),
    [
        ("int64[2] n) => (float[5, 3] y)", "y = Reshape(x, n)", ints(-1, 3)),
        ("int64[1] n) => (float[3] y)", "y = ReduceSum<keepdims = 0>(x, n)", ints(-1)),
        ("int64[1] n) => (float[3, 1, 5] y)", "y = Unsqueeze(x, n)", ints(1)),
        ("int64[1] n) => (float[3, 2] y)", "y, i = TopK(x, n)", ints(2)),
        ("int64[2] n) => (float[1, 5] y, float[2, 5] z)", "y, z = Split(x, n)", ints(1, 2)),
        ("int64[2] n) => (float[1, 2] y)", "m = Add(n, n)  y = Slice(x, n, m)", ints(1, 2)),
        ("float[2] n) => (float[4, 5] y)", 'y = Resize(x, "", n)', np.float32([1.6, 1])),
    ],
)
def test_a_declared_shape_stands_in_for_sizes_that_are_data(tmp_path, signature, node, operand):
    model = parsed(f"(float[3, 5] x, {signature} {{ {node} }}", ROWS, operand)
    with pytest.warns(UserWarning, match="'n' is data, but decides the shape of 'y'"):
        assert_agrees(tmp_path, *model)


def test_an_error_of_the_compiler_names_no_temporary_file(tmp_path):
    model, inputs = one_node("Relu", 17, normal(1000, 1000))
    onnx.save(model, tmp_path / "mine.onnx")
    with pytest.raises(tilec.DoesNotFitError) as error:
        tilec.compile(tmp_path / "mine.onnx", inputs[0], tiles=1, no_stream=True)
    assert "tilec-" not in str(error.value)


def test_one_error_lists_every_refusal(tmp_path):
    model, inputs = parsed(
        f"""(float[3, 5] x) => (int64[?, ?] y, float[3, 5] z)
        <bool go = {{1}}, float top = {{9}}> {{
          places = NonZero(x)  y = Unique(places)
          z = Loop("", go, x) <{STEP} => (bool d, float[?, ?] t) {{
            t = Add(s, s)  m = ReduceMax<keepdims = 0>(t)  d = Less(m, top) }}> }}""",
        ROWS,
    )
    with pytest.raises(tilec.Error) as error:
        compiled(tmp_path, model, inputs)
    first, *notes = str(error.value).splitlines()
    assert first == "cannot compile onnx.NonZero, onnx.Unique, onnx.Loop"
    assert "in 'NonZero of places'" in notes[0] and "it needs a bound" in notes[2]


def test_a_function_of_the_model_is_inlined(tmp_path):
    model, inputs = one_node("Twice", 17, IMAGE, domain="mine")
    body = [helper.make_node("Add", ["a", "a"], ["b"])]
    twice = helper.make_function("mine", "Twice", ["a"], ["b"], body, model.opset_import)
    model.functions.append(twice)
    assert_agrees(tmp_path, model, inputs)


def test_the_standard_domain_by_name_and_an_input_without_a_shape(tmp_path):
    model, inputs = one_node("Clip", 9, IMAGE, min=0.0)
    model.opset_import[0].domain = "ai.onnx"
    model.graph.input[0].type.tensor_type.ClearField("shape")
    assert_agrees(tmp_path, model, inputs)


def in_hub_cache(folder, weight):
    """A snapshot holds only links, to files that are named by their hashes."""
    model, _ = one_node("MatMul", 17, ROWS, weight)
    blobs, snapshot = folder / "blobs", folder / "snapshots" / "main"
    blobs.mkdir()
    snapshot.mkdir(parents=True)
    onnx.save(
        model, blobs / "model.onnx", save_as_external_data=True, location="data", size_threshold=0
    )
    for name, blob in (("model.onnx", "1f"), ("data", "2e")):
        (blobs / name).rename(blobs / blob)
        (snapshot / name).symlink_to(f"../../blobs/{blob}")
    return snapshot / "model.onnx"


def test_external_data_behind_symbolic_links(tmp_path, capsys):
    weight = normal(5, 6)
    program = tilec.compile(in_hub_cache(tmp_path, weight), verify=[ROWS], tiles=4)
    np.testing.assert_allclose(program(ROWS), ROWS @ weight, atol=1e-5)
    assert "own framework" in capsys.readouterr().out


@pytest.mark.parametrize("words", ["has 8 bytes", "cannot read", "outside the folder"])
def test_external_data_that_is_short_missing_or_elsewhere(tmp_path, words):
    source = in_hub_cache(tmp_path, normal(5, 6))
    data = source.with_name("data")
    data.write_bytes(bytes(8))
    if words != "has 8 bytes":
        data.unlink()
    if words == "outside the folder":
        data.symlink_to(__file__)
    with pytest.raises(tilec.Error, match=words):
        tilec.compile(source)


def test_verify_catches_a_fault_of_the_importer(tmp_path, monkeypatch):
    onnx.save(one_node("Neg", 17, ROWS)[0], tmp_path / "model.onnx")
    with warnings.catch_warnings(action="error"):
        tilec.compile(tmp_path / "model.onnx", verify=[ROWS], tiles=4)
    monkeypatch.setitem(table.OPERATORS, "Neg", table.OPERATORS["Abs"])
    with pytest.warns(UserWarning, match="'y0' differs from the framework's answer"):
        tilec.compile(tmp_path / "model.onnx", verify=[ROWS], tiles=4)
