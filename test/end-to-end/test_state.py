"""Mutable globals, and entries that share them."""

import json
import struct
from pathlib import Path

import numpy as np
import pytest

from compiling import read_json, repeat_counts, run_package, run_text, tilec
from models import save_weights
from programs import ROOT, run

pytestmark = pytest.mark.usefixtures("scratch_folder")

RANDOM = np.random.default_rng(0)
KEEP = ("--load-state", "state.safetensors", "--save-state", "state.safetensors")
TABLE = """
!table = tensor<2048x1024xf32>
!row = tensor<1x1024xf32>
ml_program.global private mutable @table(dense<0.5> : !table) : !table
func.func @write(%at: index, %row: !row) {
  %old = ml_program.global_load @table : !table
  %new = tensor.insert_slice %row into %old[%at, 0] [1, 1024] [1, 1] : !row into !table
  ml_program.global_store @table = %new : !table
  return
}
func.func @read(%at: index) -> !row {
  %table = ml_program.global_load @table : !table
  %row = tensor.extract_slice %table[%at, 0] [1, 1024] [1, 1] : !table to !row
  return %row : !row
}
"""
PAIR = """
!t = tensor<5x7xf32>
ml_program.global private mutable @a(dense<1.0> : !t) : !t
ml_program.global private mutable @b(dense<2.0> : !t) : !t
func.func @main(%x: !t, %flag: i1) -> !t {{
  %a = ml_program.global_load @a : !t
  %b = ml_program.global_load @b : !t
  %sum = arith.addf %a, %x : !t
  {body}
  return %a : !t
}}
"""
SWAP = "ml_program.global_store @a = %b : !t  ml_program.global_store @b = %sum : !t"
IF = "scf.if %flag { ml_program.global_store @a = %sum : !t }"
FOR = """
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  scf.for %i = %c0 to %c3 step %c1 {
    %now = ml_program.global_load @a : !t
    %next = arith.addf %now, %b : !t
    ml_program.global_store @a = %next : !t
  }
"""


def load_state():
    data = Path("state.safetensors").read_bytes()
    (length,) = struct.unpack("<Q", data[:8])
    return {
        name: np.frombuffer(data[8 + length :][slice(*entry["data_offsets"])], "f4").reshape(
            entry["shape"]
        )
        for name, entry in json.loads(data[8 : 8 + length]).items()
        if name != "__metadata__"
    }


def test_one_entry_writes_a_row_and_another_reads_it():
    Path("model.mlir").write_text(TABLE)
    tilec("--entry write --entry read")
    stats = read_json("stats.json")
    assert stats["entries"]["write"]["cycles"] <= 8000
    assert 8 * 2**20 <= stats["state_bytes"] < 9 * 2**20
    row = RANDOM.normal(size=(1, 1024)).astype("f4")
    run_package([np.int64(1234), row], "--entry", "write", *KEEP[2:])
    for at, expected in ((1234, row), (1233, 0.5)):
        np.testing.assert_array_equal(
            run_package([np.int64(at)], "--entry", "read", *KEEP)[0], expected
        )
    assert "2047" in run_package([np.int64(2048), row], "--entry", "write", exit_code=1)


@pytest.mark.parametrize(
    ("body", "step"),
    [
        (SWAP, lambda a, b, x, flag: (b, a + x)),
        (IF, lambda a, b, x, flag: (a + x if flag else a, b)),
        (FOR, lambda a, b, x, flag: (a + b + b + b, b)),
        ("ml_program.global_store @b = %x : !t", lambda a, b, x, flag: (a, x)),
    ],
    ids=["swap", "if", "for", "overwrite"],
)
@pytest.mark.parametrize("flags", ["--tiles 1", "--tiles 3 --chips 2"])
def test_a_run_sees_what_the_last_one_left(body, step, flags):
    Path("model.mlir").write_text(PAIR.format(body=body))
    tilec(flags)
    a, b = np.full((5, 7), 1, "f4"), np.full((5, 7), 2, "f4")
    for number, flag in enumerate([True, False, True]):
        x = RANDOM.normal(size=(5, 7)).astype("f4")
        (before,) = run_package([x, np.bool_(flag)], *KEEP[0 if number else 2 :])
        np.testing.assert_array_equal(before, a)
        a, b = step(a, b, x, flag)
        state = load_state()
        np.testing.assert_array_equal([state["a"], state["b"]], [a, b])


def test_state_that_adds_up_stays_wide_with_a_warning():
    Path("model.mlir").write_text(PAIR.format(body=IF))
    assert "the state 'a' adds up small updates" in tilec("--tiles 2 --precision f16").stderr
    run_package([np.full((5, 7), 1e-4, "f4"), np.True_], *KEEP[2:])
    np.testing.assert_allclose(load_state()["a"], 1.0001, rtol=1e-6)


def cached_layers(entries):
    """Each layer writes a row of its own cache, and multiplies the whole cache by its value."""
    lines = ["!c = tensor<16x16xf32>", "!x = tensor<1x16xf32>"]
    for layer in range(6):
        lines.append(f"ml_program.global private mutable @c{layer}(dense<0.25> : !c) : !c")
        lines.append(f"ml_program.global private @w{layer}(#ml_program.extern<!c>) : !c")
    for name, layers in entries.items():
        lines += [f"func.func @{name}(%x0: !x, %at: index) -> !x {{"]
        lines += ["%zero = arith.constant dense<0.0> : !x"]
        for i, layer in enumerate(layers):
            lines += [
                f"%w{i} = ml_program.global_load_const @w{layer} : !c",
                f"%k{i} = linalg.matmul ins(%x{i}, %w{i} : !x, !c) outs(%zero : !x) -> !x",
                f"%old{i} = ml_program.global_load @c{layer} : !c",
                f"%c{i} = tensor.insert_slice %k{i} into %old{i}[%at, 0] [1, 16] [1, 1]"
                " : !x into !c",
                f"ml_program.global_store @c{layer} = %c{i} : !c",
                f"%y{i} = linalg.matmul ins(%x{i}, %c{i} : !x, !c) outs(%zero : !x) -> !x",
                f"%x{i + 1} = math.tanh %y{i} : !x",
            ]
        lines += [f"return %x{len(layers)} : !x", "}"]
    return "\n".join(lines)


@pytest.mark.parametrize(("flags", "tolerance"), [("", 1e-5), ("--precision f16", 2e-2)])
def test_entries_step_through_the_caches_in_any_order(flags, tolerance):
    entries = {"up": range(6), "down": range(5, -1, -1), "some": range(2, 6), "one": [3]}
    weights = {f"w{i}": RANDOM.normal(size=(16, 16)).astype("f4") / 4 for i in range(6)}
    save_weights(Path("weights.safetensors"), weights)
    Path("model.mlir").write_text(cached_layers(entries))
    tilec(f"--tiles 5 {flags} --entry {' --entry '.join(entries)}")
    caches = np.full((6, 16, 16), 0.25, "f4")
    for at, entry in enumerate([*entries, "up"]):
        x = RANDOM.normal(size=(1, 16)).astype("f4")
        (got,) = run_package([x, np.int64(at)], "--entry", entry, *KEEP[0 if at else 2 :])
        for layer in entries[entry]:
            caches[layer, at] = x @ weights[f"w{layer}"]
            x = np.tanh(x @ caches[layer])
        np.testing.assert_allclose(got, x, atol=tolerance)
        state = load_state()
        np.testing.assert_allclose([state[f"c{i}"] for i in range(6)], caches, atol=tolerance)


def test_caches_are_updated_in_place_by_one_repeat():
    Path("model.mlir").write_text(cached_layers({"main": range(6)}))
    tilec("--no-weights --tiles 5")
    assert repeat_counts() == [6]
    text = run("tilec", "model.mlir", "--no-weights", "--tiles", "5", "--emit", "tile").stdout
    state = next(line.split()[0] for line in text.splitlines() if "tile.state" in line)
    assert f"into {state} " not in text


@pytest.mark.parametrize("level", ["graph", "mid", "tile", "exchange"])
def test_state_survives_stopping_and_resuming(level):
    text, x = PAIR.format(body=SWAP), RANDOM.normal(size=(5, 7)).astype("f4")
    run_text(text, [x, np.True_], "--tiles 3")
    run("tilec", "model.mlir", "--tiles", "3", "--emit", level, "-o", "stop.mlir")
    tilec(source="stop.mlir")
    run_package([x, np.True_], *KEEP[2:])
    np.testing.assert_array_equal(load_state()["b"], 1 + x)


def test_the_sample_of_format_2_still_runs():
    package = ROOT / "test/samples/version-2.pkg"
    x = np.arange(1024, dtype=np.float32).reshape(32, 32)
    np.save("x.npy", x)
    flags = ["--check", "--stats", "stats.json", "--input", "x.npy", *KEEP[2:]]
    run("tile-sim", package, "--entry", "add", *flags)
    # By the reference checker, with a timetable whose makespan is 285.
    assert read_json("stats.json")["cycles"] == 10_959
    run("tile-sim", package, "--entry", "read", *KEEP, "--output-dir", ".")
    np.testing.assert_array_equal(np.load("output_0.npy"), 1 + 4 * (x + x.T))
