"""Loops over steps and over layers stay loops, and are right."""

from pathlib import Path

import numpy as np
import pytest

from compiling import check, repeat_counts, run_text, tilec
from models import Model, save_weights
from programs import run
from random_programs.reference import is_mlir_21

pytestmark = pytest.mark.usefixtures("scratch_folder")

RANDOM = np.random.default_rng(0)
RECURRENCE = """
!row = tensor<1x32xf32>
!steps = tensor<{steps}x32xf32>
ml_program.global private @w(#ml_program.extern<tensor<32x32xf32>>) : tensor<32x32xf32>
func.func @main(%xs: !steps, %first: !row) -> (!row, !steps) {{
  %w = ml_program.global_load_const @w : tensor<32x32xf32>
  %none = tensor.empty() : !steps
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %end = arith.constant {steps} : index
  %last, %all = scf.for %t = %c0 to %end step %c1 iter_args(%h = %first, %ys = %none)
      -> (!row, !steps) {{
    %x = tensor.extract_slice %xs[%t, 0] [1, 32] [1, 1] : !steps to !row
    %sum = linalg.matmul ins(%h, %w : !row, tensor<32x32xf32>) outs(%x : !row) -> !row
    %next = math.tanh %sum : !row
    %more = tensor.insert_slice %next into %ys[%t, 0] [1, 32] [1, 1] : !row into !steps
    scf.yield %next, %more : !row, !steps
  }}
  return %last, %all : !row, !steps
}}
"""
COUNTING = """
!t = tensor<4xi32>
func.func @main(%a: !t, %b: !t) -> (!t, !t) {{
  %first = arith.constant {first} : {type}
  %end = arith.constant {end} : {type}
  %step = arith.constant {step} : {type}
  %y:2 = scf.for {sign} %i = %first to %end step %step iter_args(%x = %a, %y = %b) -> (!t, !t)
      : {type} {{
    %wide = arith.{widen} %i : {type} to i64
    %number = arith.trunci %wide : i64 to i32
    %all = tensor.splat %number : !t
    %sum = arith.addi %x, %all : !t
    scf.yield %y, %sum : !t, !t
  }}
  return %y#0, %y#1 : !t, !t
}}
"""


@pytest.mark.parametrize(
    ("steps", "flags", "tolerance"),
    [(400, "", 1e-4), (400, "--precision f16 --tiles 3", 2e-2), (25_000, "--tiles 64", 1e-4)],
)
def test_a_recurrence_is_one_repeat(steps, flags, tolerance):
    xs, h = RANDOM.normal(size=(steps, 32)).astype("f4"), np.zeros((1, 32), "f4")
    w = RANDOM.normal(size=(32, 32)).astype("f4") / 12
    save_weights(Path("weights.safetensors"), {"w": w})
    last, every = run_text(RECURRENCE.format(steps=steps), [xs, h], flags)
    expected = np.concatenate([h := np.tanh(h @ w + x) for x in xs])
    np.testing.assert_allclose(every, expected, atol=tolerance)
    np.testing.assert_array_equal(last[0], every[-1])
    assert repeat_counts() == [steps]


def test_a_recurrence_is_calibrated_and_verified():
    save_weights(Path("weights.safetensors"), {"w": RANDOM.normal(size=(32, 32)).astype("f4") / 12})
    Path("model.mlir").write_text(RECURRENCE.format(steps=20))
    np.save("input_0.npy", RANDOM.normal(size=(20, 32)).astype("f4"))
    np.save("input_1.npy", np.zeros((1, 32), "f4"))
    printed = tilec("--tiles 4 --precision f8 --calibrate . --verify .").stdout
    assert "No operation goes wrong" in printed
    assert "output_1: cosine 0.99" in printed


@pytest.mark.parametrize(
    ("numbers", "loop"),
    [
        (range(3, 20, 4), {"type": "i32"}),
        (range(-5, 100_000), {"type": "i32"}),
        pytest.param(
            range(100, 200, 7),
            {"type": "i8", "sign": "unsigned", "widen": "extui", "end": -56},
            marks=pytest.mark.skipif(is_mlir_21(), reason="MLIR 21 has no unsigned loops"),
        ),
    ],
)
def test_values_change_places_and_the_index_is_a_number(numbers, loop):
    bounds = {"first": numbers.start, "end": numbers.stop, "step": numbers.step}
    text = COUNTING.format(**{"sign": "", "widen": "extsi", **bounds, **loop})
    x, y = np.arange(4, dtype="i4"), np.arange(4, dtype="i4") * 100
    results = run_text(text, [x, y], "--tiles 2")
    for number in numbers:
        x, y = y, x + np.int32(number)
    np.testing.assert_array_equal(results, [x, y])
    assert repeat_counts() == [len(numbers)]


def test_a_loop_past_the_limit_is_refused():
    numbers = {"type": "i64", "first": 0, "end": 10**12, "step": 1}
    text = COUNTING.format(sign="", widen="bitcast", **numbers)
    Path("model.mlir").write_text(text)
    error = run("tilec", "model.mlir", "-o", "model.pkg", exit_code=1).stderr
    assert "model.mlir:7" in error
    assert "it runs 1,000,000,000,000 times" in error


def test_layers_that_take_and_return_a_value_each_are_one_repeat():
    model = Model()
    x, kept = model.input("x", (6, 32)), []
    for layer in range(5):
        hidden = model.map("tanh", model.linear(f"layers.{layer}.up", x, 48))
        kept.append(model.apply("mulf", hidden, model.input(f"cache{layer}", (6, 48))))
        x = model.linear(f"layers.{layer}.down", kept[-1], 32)
    check(model.returning(x, *kept), "--tiles 6")
    assert repeat_counts() == [5]


def test_layers_that_add_to_a_sum_are_one_repeat():
    model = Model()
    x, total = model.input("x", (6, 32)), model.input("total", (6, 32))
    for layer in range(30):
        x = model.map("tanh", model.linear(f"layers.{layer}", x, 32))
        total = model.apply("addf", total, x)
    check(model.returning(total), "--tiles 6")
    assert repeat_counts()[0] >= 29
