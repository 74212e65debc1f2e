"""The Python package on MLIR files, which needs only numpy."""

import json
import subprocess
import sys

import numpy as np
import pytest

from programs import DIGITS

pytest.importorskip("tilec._simulator", reason="this build has no Python package")
import tilec

SUM_AND_COUNT = """
func.func @main(%x: tensor<Nxf32> {ml_program.identifier = "x"},
                %n: tensor<3xi64> {ml_program.identifier = "n"})
    -> (tensor<Nxf32> {ml_program.identifier = "twice"},
        tensor<3xi64> {ml_program.identifier = "square"}) {
  %twice = arith.addf %x, %x : tensor<Nxf32>
  %square = arith.muli %n, %n : tensor<3xi64>
  return %twice, %square : tensor<Nxf32>, tensor<3xi64>
}
"""
X, N = np.arange(5, dtype=np.float32), np.array([1, -2, 3])


def write_model(folder, size):
    model = folder / "-a modèl; $(x).mlir"
    model.write_text(SUM_AND_COUNT.replace("<Nx", f"<{size}x"))
    return model


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    return tilec.compile(write_model(tmp_path_factory.mktemp("pair"), 5), tiles=4)


@pytest.fixture(scope="module")
def digits():
    return tilec.compile(DIGITS / "model.mlir", tiles=64, check=True)


def test_calls_are_independent(digits):
    images, expected = np.load(DIGITS / "input_0.npy"), np.load(DIGITS / "expected_0.npy")
    first, second = digits(images), digits(images[::-1])
    np.testing.assert_allclose(first, expected, atol=1e-3)
    np.testing.assert_allclose(second, expected[::-1], atol=1e-3)


def test_a_saved_program_is_the_same(digits, tmp_path):
    images = np.load(DIGITS / "input_0.npy")
    digits.save(tmp_path / "model.pkg")
    loaded = tilec.load(tmp_path / "model.pkg")
    np.testing.assert_array_equal(loaded(images), digits(images))
    assert loaded.stats["cycles"] == digits.stats["cycles"] > 0
    loaded.report(tmp_path / "report.html")
    assert "layers" in (tmp_path / "report.html").read_text()


def test_stats_are_not_a_process_of_the_mpi_job(pair, tmp_path, monkeypatch):
    pair.save(tmp_path / "model.pkg")
    loaded = tilec.load(tmp_path / "model.pkg")
    monkeypatch.setenv("PMI_SIZE", "2")
    monkeypatch.setenv("OMPI_COMM_WORLD_SIZE", "2")
    assert loaded.stats["cycles"] == pair.stats["cycles"]


def test_ports_go_by_position_or_name(pair):
    outputs = pair(n=N, x=X)
    np.testing.assert_array_equal(outputs["twice"], 2 * X)
    np.testing.assert_array_equal(outputs[1], [1, 4, 9])


@pytest.mark.parametrize("floats, integers", [(">f4", ">i8"), ("f8", "i4"), ("f2", "u1")])
def test_inputs_are_converted(pair, floats, integers):
    twice, square = pair(X.astype(floats), np.array([200, 0, 7]).astype(integers))
    assert (twice.tolist(), square.tolist()) == ([0, 2, 4, 6, 8], [40_000, 0, 49])


@pytest.mark.parametrize(
    "args, kwargs, message",
    [
        ((X,), {}, "'n' is missing"),
        ((X, N, N), {}, "was given 3"),
        ((X, N), {"x": X}, "'x' twice"),
        ((X,), {"m": N}, "was given 'm'"),
        ((X[:4], N), {}, "'x'"),
        ((X, N + 0.5), {}, "'n'"),
        ((X.astype(complex), N), {}, "complex128"),
    ],
)
def test_a_wrong_call_names_its_fault(pair, args, kwargs, message):
    with pytest.raises(tilec.Error, match=message):
        pair(*args, **kwargs)


def test_examples_fix_open_sizes(tmp_path):
    program = tilec.compile(write_model(tmp_path, "?"), (X, N), tiles=4)
    np.testing.assert_array_equal(program(X, N)[0], 2 * X)


def test_examples_fix_a_signature_of_several_lines_that_has_a_scalar(tmp_path):
    (tmp_path / "model.mlir").write_text("""func.func @main(
        %s: tensor<f32>, %x: tensor<?xf32>) -> tensor<?xf32> { return %x : tensor<?xf32> }""")
    program = tilec.compile(tmp_path / "model.mlir", (1.0, X), tiles=4)
    np.testing.assert_array_equal(program(1.0, X), X)


def test_dims_are_refused_where_they_would_do_nothing(tmp_path):
    with pytest.raises(tilec.Error, match="no named dimensions"):
        tilec.compile(write_model(tmp_path, 5), dims={"batch": 1})


def test_dynamic_sizes_pad(tmp_path):
    program = tilec.compile(write_model(tmp_path, "?"), dynamic=[4, 8], pad=True, tiles=4)
    np.testing.assert_array_equal(program(X, N)[0], 2 * X)


def test_flags_reach_the_compiler(tmp_path):
    model, plan = write_model(tmp_path, 5), tmp_path / "plan.json"
    program = tilec.compile(model, no_weights=True, save_plan=plan, stats=tmp_path / "stats.json")
    assert program.stats == json.loads((tmp_path / "stats.json").read_text())
    assert (
        tilec.compile(model, plan=json.loads(plan.read_text())).stats["cycles"]
        == program.stats["cycles"]
    )
    assert "graph." in tilec.compile(model, emit="graph")
    with pytest.raises(TypeError, match="no keyword 'tile'"):
        tilec.compile(model, tile=4)


@pytest.mark.parametrize(
    "form", [lambda x: [x], lambda x: iter([x]), lambda x: x], ids=["list", "iterator", "one"]
)
def test_samples_calibrate(form):
    images = np.load(DIGITS / "input_0.npy")
    samples = form(images[::-1])
    program = tilec.compile(DIGITS / "model.mlir", precision="f8", calibrate=samples, tiles=64)
    assert np.mean(program(images).argmax(1) == np.load(DIGITS / "expected_0.npy").argmax(1)) > 0.9


def test_errors_carry_the_compilers_message(tmp_path):
    with pytest.raises(tilec.DoesNotFitError, match="fit"):
        tilec.compile(write_model(tmp_path, 1_000_000), tiles=1, no_stream=True)
    (tmp_path / "bad.mlir").write_text("func.func @main(")
    with pytest.raises(tilec.Error, match=r"bad\.mlir:1:\d+: error"):
        tilec.compile(tmp_path / "bad.mlir")
    with pytest.raises(tilec.Error, match=r"bad\.mlir"):
        tilec.load(tmp_path / "bad.mlir")


def test_a_missing_extra_says_what_to_install(tmp_path):
    (tmp_path / "model.onnx").touch()
    script = "import sys, tilec; sys.modules['onnx'] = None; tilec.compile(sys.argv[1])"
    command = [sys.executable, "-c", script, tmp_path / "model.onnx"]
    assert "pip install '.[onnx]'" in subprocess.run(command, capture_output=True, text=True).stderr
