"""Values that the machine cannot hold whole: loops over pieces, and the host."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

from compiling import check, package, read_json, run_package, schedule, simulate, tilec
from models import decoder, mlp
from programs import mpirun

pytestmark = pytest.mark.usefixtures("scratch_folder")


def with_room(piece_bytes, live_bytes=0):
    memory = {"piece_bytes": piece_bytes, "live_bytes": live_bytes}
    Path("room.json").write_text(json.dumps({"memory": memory}))
    return "--plan room.json"


def host_purposes():
    return {step["purpose"] for step in schedule() if step["step"] == "host"}


def test_a_hidden_value_never_exists_whole():
    stats = check(mlp(rows=2560, layers=2), "--tiles 4 --no-stream")
    assert stats["spilled_bytes"] == 0


@pytest.mark.parametrize("rows", [8192, 8191])
def test_an_input_and_an_output_may_be_larger_than_the_machine(rows):
    stats = check(mlp(rows=rows, layers=2), "--tiles 2")
    assert stats["spilled_bytes"] == pytest.approx(2 * rows * 64 * 4, rel=0.01)
    assert {"load", "store"} <= host_purposes()
    assert "MB are spilled" in tilec("--tiles 2").stderr
    assert "does not fit" in tilec("--tiles 2 --no-stream", exit_code=3).stderr


def test_logits_larger_than_the_machine_leave_in_pieces():
    check(decoder(length=250, words=2000), "--tiles 2 --save-plan plan.json")
    saved = Path("model.pkg").read_bytes()
    assert package("--tiles 2 --plan plan.json") == saved


@pytest.mark.parametrize("length", [1024, 1021])
def test_causal_attention_skips_the_keys_above_the_diagonal(length):
    model = decoder(length=length, layers=2)
    room = {"piece_bytes": 140_000, "live_bytes": 300_000}
    chunks = {"*attention": {"grid": {"keys": 1, "group": 1}, "chunks": 16}}
    Path("plan.json").write_text(json.dumps({"memory": room, "operations": chunks}))
    check(model, "--tiles 3 --plan plan.json")
    assert any(any(step.get("advance", [])) for step in schedule() if step["step"] == "repeat")


def test_weights_are_streamed_once_for_all_pieces():
    stats = check(mlp(rows=1536, width=128, layers=12), "--tiles 4")
    assert 0 < stats["streamed_bytes"] <= 1.1 * 12 * 2 * 128 * 256 * 4


def test_a_weight_that_is_sent_again_is_counted_once_in_the_warning():
    mlp(rows=64, width=128, layers=12).save(Path())
    Path("plan.json").write_text(json.dumps({"mesh": {"microbatches": 4}}))
    warning = tilec("--tiles 4 --plan plan.json").stderr
    once = read_json("stats.json")["streamed_bytes"] / 4
    assert float(re.search(r"([\d.]+) MB of weights", warning)[1]) == pytest.approx(
        once / 1e6, 0.01
    )


def test_some_layers_keep_their_weights():
    Path("plan.json").write_text(json.dumps({"memory": {"resident_layers": 3}}))
    stats = check(mlp(width=128, layers=15), "--tiles 4 --plan plan.json")
    assert sorted(step["count"] for step in schedule() if step["step"] == "repeat")[0] <= 3
    assert stats["streamed_bytes"] <= 1.1 * 12 * 2 * 128 * 256 * 4


def test_spills_give_the_same_bits_under_mpi():
    model = decoder(length=64)
    mesh = {"mesh": {"parts": 2}, "memory": {"piece_bytes": 8192, "live_bytes": 16384}}
    Path("plan.json").write_text(json.dumps(mesh))
    assert check(model, "--chips 2 --tiles 3 --plan plan.json")["spilled_bytes"] > 0
    mpirun(2, "model.pkg", "--input", "inputs.npz", "--output-dir", "ranks")
    np.testing.assert_array_equal(np.load("ranks/output_0.npy"), simulate(model)[0])


@pytest.mark.parametrize("level", ["mid", "tile", "exchange"])
def test_a_plan_that_spills_resumes_from_each_level(level):
    decoder(length=64).save(Path())
    flags = f"--tiles 3 {with_room(8192, 16384)}"
    direct = package(flags)
    tilec(f"{flags} --emit {level}", output="emitted.mlir")
    assert package(source="emitted.mlir") == direct


def test_state_larger_than_the_machine_lives_on_the_host():
    rows = "tensor<4096x128xf32>"
    Path("model.mlir").write_text(f"""
    ml_program.global private mutable @total(dense<1.0> : {rows}) : {rows}
    func.func @main(%x: {rows}) -> {rows} {{
      %old = ml_program.global_load @total : {rows}
      %new = arith.addf %old, %x : {rows}
      ml_program.global_store @total = %new : {rows}
      return %old : {rows}
    }}""")
    tilec("--tiles 2")
    assert read_json("stats.json")["state_bytes"] == 4096 * 128 * 4
    x = np.arange(4096 * 128, dtype=np.float32).reshape(4096, 128)
    np.testing.assert_array_equal(run_package([x], "--save-state", "state")[0], np.ones_like(x))
    np.testing.assert_array_equal(run_package([x], "--load-state", "state")[0], x + 1)
