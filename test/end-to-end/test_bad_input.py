"""Each mistake gets one error, which names its cause, and the right exit code."""

import re
from pathlib import Path

import numpy as np
import pytest

from compiling import package, tilec
from models import Model, decoder, mlp, save_weights
from programs import run

pytestmark = pytest.mark.usefixtures("scratch_folder")


def assert_one_error(done, words):
    assert re.match(r"(\S+: )?error: ", done.stderr), done.stderr
    assert done.stderr.count("error:") == 1, done.stderr
    assert words in done.stderr


def function(kind, *lines):
    body = "".join(f"  {line}\n" for line in lines)
    return f"func.func @main(%x: {kind}) -> {kind} {{\n{body}  return %y : {kind}\n}}\n"


VECTOR = "tensor<4xf32>"
NEGATE = function(VECTOR, f"%y = arith.negf %x : {VECTOR}")
ELIDED = function(
    VECTOR,
    f"%w = arith.constant dense_resource<__elided__> : {VECTOR}",
    f"%y = arith.addf %x, %w : {VECTOR}",
)
BAD_MODELS = {
    "empty": ("", "no function"),
    "prose": ("a model\n", "model.mlir:1:"),
    "binary": ("\0\1\2\3", "model.mlir"),
    "cut short": (NEGATE[:70], "model.mlir:2:"),
    "undefined value": (NEGATE.replace("negf %x", "negf %z"), "model.mlir:2:"),
    "two functions": (NEGATE.replace("main", "a") + NEGATE.replace("main", "b"), "--entry: a, b"),
    "no body": (f"func.func private @main({VECTOR}) -> {VECTOR}", "function"),
    "recursion": (function("f32", "%y = func.call @main(%x) : (f32) -> f32"), "recurse"),
    "elided weights": (ELIDED, "--no-weights"),
    "open size": (NEGATE.replace("4x", "?x"), "--shape input_0=128"),
    "unranked": (NEGATE.replace("4x", "*x"), "ranked tensor"),
    "odd type": (NEGATE.replace("f32", "f80"), "f80"),
    "high rank": (NEGATE.replace("4x", "1x" * 33), "rank 33, and the limit is 32"),
    "huge": (NEGATE.replace("4x", "4294967296x" * 2), "model.mlir:1:"),
    "deep": ("module {" * 5000 + "}" * 5000, "nest more than 200"),
}


@pytest.mark.parametrize("name", BAD_MODELS)
def test_bad_models(name):
    text, words = BAD_MODELS[name]
    Path("model.mlir").write_text(text)
    assert_one_error(tilec(exit_code=1), words)
    assert [path.name for path in Path().iterdir()] == ["model.mlir"]


def test_elided_weights_can_be_planned_and_timed_but_not_run():
    Path("model.mlir").write_text(ELIDED)
    np.save("x.npy", np.ones(4, np.float32))
    tilec("--no-weights --tiles 4")
    assert "modelled cycles" in run("tile-sim", "model.pkg", "--timing-only").stdout
    assert_one_error(run("tile-sim", "model.pkg", "--input", "x.npy", exit_code=1), "--no-weights")


def test_all_that_cannot_be_compiled_is_listed_at_once():
    text = function(
        VECTOR,
        f'%a = "vendor.fft"(%x) : ({VECTOR}) -> {VECTOR}',
        f"%b = arith.negf %a : {VECTOR}",
        f'%y = "vendor.shuffle"(%b) : ({VECTOR}) -> {VECTOR}',
    )
    Path("model.mlir").write_text(text)
    errors = tilec(exit_code=1).stderr
    assert re.search(r"model.mlir:2:\d+: .*vendor.fft", errors)
    assert re.search(r"model.mlir:4:\d+: .*vendor.shuffle", errors)
    assert "negf" not in errors


@pytest.mark.parametrize(
    ("flags", "exit_code", "words"),
    [
        ("--weights missing.safetensors", 1, "missing.safetensors"),
        ("--weights model.mlir", 1, "model.mlir"),
        ("--entry forward", 1, "no function 'forward'"),
        ("--target missing.json", 1, "missing.json"),
        ("--plan missing.json", 1, "missing.json"),
        ("--precision f8 --calibrate missing", 1, "no samples in 'missing'"),
        ("--tiles 1000000", 1, "65"),
        ("--tiles 0", 2, "--tiles"),
        ("--precision f4", 2, "--precision"),
        ("--precision f8", 2, "--calibrate"),
        ("--no-weights --verify .", 2, "--verify"),
        ("--emit graph --report report.html", 2, "--report"),
        ("--dynamic 8", 2, "no input has a ?"),
        ("--shape y=24x64", 2, "one of: x"),
        ("--shape x=24", 2, "has the shape 24x64"),
        ("--shape x=25x64", 2, "fixed at 24"),
        ("--fast", 2, "--fast"),
    ],
)
def test_bad_flags_leave_the_previous_package(flags, exit_code, words):
    mlp(layers=1).save(Path())
    Path("model.pkg").write_text("previous")
    assert_one_error(tilec(flags, exit_code=exit_code), words)
    assert Path("model.pkg").read_text() == "previous"


def test_samples_that_cannot_be_verified_leave_the_previous_package():
    mlp(layers=1).save(Path())
    previous = package("--tiles 2")
    np.save("input_0.npy", np.ones((3, 64), np.float32))
    assert_one_error(tilec("--tiles 4 --verify .", exit_code=1), "3x64xf32 for the input 'x'")
    assert Path("model.pkg").read_bytes() == previous


@pytest.mark.parametrize("name", ["model.mlir", "weights.safetensors"])
def test_an_input_is_not_overwritten(name):
    mlp(layers=1).save(Path())
    before = Path(name).read_bytes()
    assert_one_error(tilec("--tiles 4", output=name, exit_code=2), name)
    assert Path(name).read_bytes() == before


def test_a_binary_file_is_no_model():
    mlp(layers=1).save(Path())
    assert_one_error(tilec(source="weights.safetensors", exit_code=1), "weights.safetensors")


def test_missing_files_and_folders():
    assert_one_error(tilec(exit_code=1), "model.mlir")
    mlp(layers=1).save(Path())
    assert_one_error(tilec("--tiles 4", output="none/model.pkg", exit_code=1), "none/model.pkg")
    Path("weights.safetensors").unlink()
    assert_one_error(tilec(exit_code=1), "--weights PATH")


def test_a_missing_or_misshapen_weight_is_named():
    model = mlp(layers=1)
    model.save(Path())
    weight = model.weights.pop("layers.0.up.weight")
    save_weights(Path("weights.safetensors"), model.weights)
    assert_one_error(tilec(exit_code=1), "'layers.0.up.weight'")
    save_weights(Path("weights.safetensors"), model.weights | {"layers.0.up.weight": weight.T})
    done = tilec(exit_code=1)
    assert_one_error(done, "'layers.0.up.weight'")
    assert re.search(r"64\D+128.*128\D+64", done.stderr)


@pytest.mark.parametrize("token", [100, -101, 2**32 + 1])
def test_a_token_outside_its_table_is_reported_with_its_position(token):
    decoder(layers=1).save(Path())
    tilec("--tiles 4")
    np.save("ids.npy", np.where(np.arange(24) == 17, token, 0))
    done = run("tile-sim", "model.pkg", "--input", "ids.npy", exit_code=1)
    assert_one_error(done, "[17]")
    assert str(token) in done.stderr.replace(",", "")


def test_a_length_that_cannot_fit_is_refused_with_the_operation_and_the_bytes():
    mlp(dynamic=True).save(Path())
    done = tilec("--dynamic 8,100000000 --no-stream", exit_code=3)
    assert_one_error(done, "'layers.")
    assert re.search(r"needs [\d,]+ bytes a tile, and there are 637,872", done.stderr)


def test_an_input_that_cannot_fit_is_refused():
    model = Model()
    model.returning(model.input("x", (1 << 20,))).save(Path())
    assert_one_error(tilec("--tiles 2 --no-stream", exit_code=3), "does not fit")
