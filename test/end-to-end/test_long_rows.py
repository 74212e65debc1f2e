"""Reductions along rows so long that they are sharded in another form than they were written in."""

from pathlib import Path

import numpy as np
import pytest

from compiling import calls_of, tilec
from programs import run

pytestmark = pytest.mark.usefixtures("scratch_folder")

MAPS = """
#all = affine_map<(r, c) -> (r, c)>
#row = affine_map<(r, c) -> (r)>
"""

ARGMAX = """
func.func @main(%x: tensor<4x3000xf32>) -> tensor<4xi64> {
  %lowest = arith.constant dense<0xFF800000> : tensor<4xf32>
  %none = arith.constant dense<-1> : tensor<4xi64>
  %r:2 = linalg.generic {indexing_maps = [#all, #row, #row],
                         iterator_types = ["parallel", "reduction"]}
      ins(%x : tensor<4x3000xf32>) outs(%lowest, %none : tensor<4xf32>, tensor<4xi64>) {
  ^bb0(%v: f32, %best: f32, %place: i64):
    %c = linalg.index 1 : index
    %here = arith.index_cast %c : index to i64
    %next = arith.maximumf %v, %best : f32
    %better = arith.cmpf ogt, %v, %best : f32
    %where = arith.select %better, %here, %place : i64
    linalg.yield %next, %where : f32, i64
  } -> (tensor<4xf32>, tensor<4xi64>)
  return %r#1 : tensor<4xi64>
}
"""

SOFTMAX = """
func.func @main(%x: tensor<2x200000xf32>) -> tensor<2x200000xf32> {
  %e = tensor.empty() : tensor<2x200000xf32>
  %y = linalg.softmax dimension(1) ins(%x : tensor<2x200000xf32>)
      outs(%e : tensor<2x200000xf32>) -> tensor<2x200000xf32>
  return %y : tensor<2x200000xf32>
}
"""


def result_of(text, x):
    Path("model.mlir").write_text(MAPS + text)
    np.save("x.npy", x)
    tilec("--tiles 32")
    run("tile-sim", "model.pkg", "--input", "x.npy", "--output-dir", ".", "--check")
    return np.load("output_0.npy")


def test_a_long_argmax_is_sharded_and_keeps_the_meaning_of_its_loop():
    x = np.zeros((4, 3000), np.float32)
    x[0, [700, 2900]] = 1  # a tie goes to the first
    x[1, [10, 1500, 2000]] = 1, np.nan, 5  # nothing is greater than a NaN
    x[2] = -np.inf  # nothing beats the start
    x[3, 2999] = 1
    assert result_of(ARGMAX, x).tolist() == [700, 10, -1, 2999]
    assert calls_of("reduce_rows")


def test_a_softmax_row_need_not_fit_on_one_tile():
    x = np.random.default_rng(0).standard_normal((2, 200_000), np.float32)
    weights = np.exp(x.astype(np.float64))
    expected = weights / weights.sum(1, keepdims=True)
    np.testing.assert_allclose(result_of(SOFTMAX, x), expected, rtol=1e-3)
