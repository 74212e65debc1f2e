"""The modelled cycles of a few fixed graphs may not rise.

Run this file as a program to record the present figures in cycles.json.
"""

import json
import tempfile
from pathlib import Path

import pytest

from programs import DIGITS, run

RECORD = Path(__file__).with_name("cycles.json")
OP = """
func.func @main(%a: {a}, %b: {b}) -> {c} {{
  %zero = arith.constant dense<0.0> : {c}
  %c = linalg.{op} ins(%a, %b : {a}, {b}) outs(%zero : {c}) -> {c}
  return %c : {c}
}}
"""


def one_op(op, a, b, c):
    return OP.format(op=op, a=f"tensor<{a}>", b=f"tensor<{b}>", c=f"tensor<{c}>")


TRANSFORMER = (DIGITS / "model.mlir").read_text()
GRAPHS = {
    "digits": (TRANSFORMER, ""),
    "digits-f16-64-tiles": (TRANSFORMER, "--precision f16 --tiles 64"),
    "square-product": (one_op("matmul", *["1024x1024xf16"] * 3), ""),
    "deep-product": (one_op("matmul", "33x9001xf32", "9001x35xf32", "33x35xf32"), ""),
    "convolution": (
        one_op("conv_2d_nchw_fchw", "1x64x30x30xf16", "64x64x3x3xf16", "1x64x28x28xf16"),
        "",
    ),
}


def cycles_of(name):
    text, flags = GRAPHS[name]
    with tempfile.TemporaryDirectory() as scratch:
        model, package, stats = (Path(scratch, file) for file in ("a.mlir", "a.pkg", "a.json"))
        model.write_text(text)
        run("tilec", model, "-o", package, "--no-weights", "--stats", stats, *flags.split())
        return json.loads(stats.read_text())["cycles"]


@pytest.mark.parametrize("name", GRAPHS)
def test_cycles_do_not_rise(name):
    assert cycles_of(name) <= json.loads(RECORD.read_text())[name]


if __name__ == "__main__":
    RECORD.write_text(json.dumps({name: cycles_of(name) for name in GRAPHS}, indent=2) + "\n")
