"""Several chips, streamed weights, dynamic sizes, and models that do not fit."""

import json
import re
import sys
from pathlib import Path

import numpy as np
import pytest

from compiling import check, error_of, package, read_json, schedule, simulate, tilec
from models import Model, decoder, mlp
from programs import mpirun, run

pytestmark = pytest.mark.usefixtures("scratch_folder")


def heavy(**sizes):
    """2.8 MB of weights in f32: more than four tiles hold."""
    return decoder(width=128, words=1000, **sizes)


def following(remedy, flags):
    """The flags, changed as in "--tiles 8" or "leaving out --no-stream"."""
    flag = re.search(r"--\S+", remedy)[0]
    others = re.sub(rf"{flag}( \w+)?", "", flags)
    return f"{others} {remedy}" if remedy.startswith(flag) else others


def weights_on_chips(chips, tiles):
    sizes = [0] * chips
    for step in schedule():
        for tile, _, size in step["runs"] if step["step"] == "resident" else []:
            sizes[tile // tiles] += size
    return sizes


@pytest.mark.parametrize(("chips", "tiles"), [(2, 4), (3, 3)])
def test_chips_share_weights_that_one_cannot_hold(chips, tiles):
    check(heavy(), f"--chips {chips} --tiles {tiles} --no-stream")
    sizes = weights_on_chips(chips, tiles)
    assert min(sizes) > sum(sizes) / chips / 2


@pytest.mark.parametrize("chips", [2, 3])
def test_chips_share_a_large_batch(chips):
    model = mlp(rows=1536)
    one, several = (check(model, f"--chips {n} --tiles 8")["cycles"] for n in (1, chips))
    assert several < 1.5 * one / chips


@pytest.mark.parametrize(("chips", "layers"), [(2, 4), (3, 4), (4, 3), (5, 9)])
def test_chips_take_turns_at_layers(chips, layers):
    Path("turns.json").write_text(json.dumps({"chips_take_turns": True}))
    flags = f"--chips {chips} --tiles 6 --no-stream"
    model = decoder(length=8, width=128, words=300, layers=layers)
    check(model, f"{flags} --plan turns.json --save-plan plan.json")
    assert read_json("plan.json")["chips_take_turns"]
    sizes = weights_on_chips(chips, 6)
    assert min(sizes) > sum(sizes) / chips / 3
    saved = Path("model.pkg").read_bytes()
    assert package(f"{flags} --plan plan.json") == saved


def test_chips_share_out_the_layers_where_links_are_slow():
    mlp(rows=64, width=1024, layers=4).save(Path())  # 67 MB of weights, and a chip has 61 MB
    flags = "--chips 2 --tiles 96 --no-weights --no-stream"
    Path("across.json").write_text(json.dumps({"chips_take_turns": False}))
    slow = json.loads(run("tilec", "--print-target").stdout) | {"link_bytes_per_cycle": 1}
    Path("slow.json").write_text(json.dumps(slow))
    tilec(f"--target slow.json {flags} --plan across.json")
    across = read_json("stats.json")["cycles"]
    tilec(f"--target slow.json {flags} --save-plan plan.json")
    assert read_json("stats.json")["mesh"]["stages"] == 2
    assert read_json("stats.json")["cycles"] < across


@pytest.mark.parametrize("turns", [False, True])
def test_a_plan_chooses_whether_chips_take_turns(turns):
    Path("plan.json").write_text(json.dumps({"chips_take_turns": turns}))
    check(mlp(rows=1536), "--chips 2 --tiles 8 --plan plan.json")
    calls = [step["calls"] for step in schedule() if step["step"] == "compute"]
    chips = [{tile // 8 for call in step for tile in call["tiles"]} for step in calls]
    assert ({0, 1} not in chips) == turns


def test_dynamic_sizes_are_hardly_slower_on_two_chips_than_on_one():
    heavy(dynamic=True).save(Path())
    cycles = []
    for chips in (1, 2):
        tilec(f"--chips {chips} --tiles 256 --dynamic 7,24")
        cycles.append(read_json("stats.json")["cycles"])
    assert cycles[1] < 1.1 * cycles[0]
    for length in (7, 24):
        assert error_of(heavy(length=length)) < 1e-5


def test_two_mpi_ranks_give_the_bits_and_cycles_of_one_process():
    model = heavy()
    cycles = check(model, "--chips 3 --tiles 1")["cycles"]
    files = ["--input", "input_0.npy", "--output-dir", "ranks", "--stats", "ranks.json"]
    done = mpirun(2, "model.pkg", *files, "--check")
    assert done.returncode == 0, done.stderr
    np.testing.assert_array_equal(np.load("ranks/output_0.npy"), simulate(model)[0])
    assert read_json("ranks.json")["cycles"] == cycles


def peak_memory(ranks):
    """Of the largest process that simulates model.pkg."""
    measure = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    arguments = ["model.pkg", "--input", "input_0.npy", "-q"]
    done = mpirun(ranks, *arguments, under=[sys.executable, "-c", measure])
    return int(done.stdout.split()[-1])


def test_each_of_two_mpi_ranks_needs_about_half_the_memory():
    mlp(rows=8, width=2048).save(Path())  # 201 MB of weights
    tilec("--chips 2 --tiles 256 --no-stream")
    assert peak_memory(ranks=2) < 0.65 * peak_memory(ranks=1)


@pytest.mark.parametrize(
    ("flags", "tolerance"),
    [
        ("--tiles 1", 1e-5),
        ("--tiles 4", 1e-5),
        ("--tiles 2 --precision f16", 4e-3),
        ("--tiles 1 --precision f8 --calibrate .", 0.12),
    ],
)
def test_weights_that_do_not_fit_are_streamed(flags, tolerance):
    stats = check(heavy(), flags, tolerance)
    assert stats["streamed_bytes"] > 0


def test_the_streaming_warning_gives_the_cost_and_flags_that_avoid_it():
    heavy().save(Path())
    warning = tilec("--tiles 4").stderr
    stats = read_json("stats.json")
    assert warning.startswith("warning: ")
    assert f"{stats['cycles_by_kind']['stream'] / stats['cycles']:.0%} of the cycles" in warning
    remedies = re.findall(r"--\w+ \w+", warning)
    assert remedies
    for remedy in remedies:
        assert tilec(following(remedy, "--tiles 4 --no-weights")).stderr == ""
        assert read_json("stats.json")["streamed_bytes"] == 0


def test_a_single_weight_larger_than_the_machine_streams_in_chunks():
    model = Model()
    model.returning(model.linear("dense", model.input("x", (5, 1000)), 700))
    assert check(model, "--tiles 2")["streamed_bytes"] > 1_500_000


@pytest.mark.parametrize(
    "flags",
    ["--tiles 12", "--tiles 5 --chips 2", "--tiles 3"],
    ids=["resident", "chips", "streamed"],
)
def test_dynamic_sizes_share_their_weights(flags):
    heavy(dynamic=True).save(Path())
    tilec(f"{flags} --dynamic 48")
    single = Path("model.pkg").stat().st_size
    tilec(f"{flags} --dynamic 24,48,1,7")
    assert Path("model.pkg").stat().st_size < 1.3 * single
    for length in (1, 7, 24, 48):
        assert error_of(heavy(length=length)) < 1e-5
    assert read_json("run.json")["cycles"] == read_json("stats.json")["cycles"]


def test_dynamic_sizes_share_weights_that_several_turns_read():
    model = Model(open_size=7)
    x = model.input("x", (7, 144))
    weights = [model.weight(f"w{number}.weight", (144, 144), 1 / 12) for number in range(2)]
    for layer in range(8):
        x = model.map("tanh", model.einsum("ik,jk->ij", x, weights[layer % 2]))
    Path("turns.json").write_text(json.dumps({"chips_take_turns": True}))
    flags = "--chips 3 --tiles 3 --plan turns.json --dynamic"
    one, two = (check(model.returning(x), f"{flags} {sizes}") for sizes in ("7", "1,7"))
    assert two["resident_bytes"] < 1.1 * one["resident_bytes"]


@pytest.mark.parametrize("sizes", ["1,64", "48,64"])
def test_a_saved_plan_reproduces_a_dynamic_concatenation(sizes):
    model = Model(open_size=64)
    x, y = (model.input(name, (64, 2)) for name in "xy")
    text = f"tensor.concat dim(1) %x, %y : ({model.type_of(x.data)}, {model.type_of(y.data)})"
    both = model.emit(f"{text} -> TYPE", np.hstack([x.data, y.data]))
    flags = f"--tiles 4 --dynamic {sizes}"
    check(model.returning(model.map("tanh", both)), f"{flags} --save-plan plan.json")
    saved = Path("model.pkg").read_bytes()
    assert package(f"{flags} --plan plan.json") == saved


def test_another_length_is_refused_or_padded():
    decoder(dynamic=True).save(Path())
    tilec("--tiles 8 --dynamic 8,40")
    arguments = ["model.pkg", "--input", "input_0.npy"]
    assert re.search(r"24.*8\D+40", run("tile-sim", *arguments, exit_code=1).stderr, re.S)
    assert "mask" in run("tile-sim", *arguments, "--pad").stderr
    assert error_of(decoder(), "--pad") < 1e-5
    decoder(length=41).save(Path())
    assert "41" in run("tile-sim", *arguments, "--pad", exit_code=1).stderr


def test_f8_scales_serve_each_dynamic_size():
    decoder(dynamic=True).save(Path())
    tilec("--tiles 8 --dynamic 24,40 --precision f8 --calibrate .")
    assert max(error_of(decoder(length=length)) for length in (24, 40)) < 0.12


@pytest.mark.parametrize("name", ["ids", "0"])
def test_shape_gives_what_a_static_export_would(name):
    static = check(decoder(), "--tiles 8")
    assert (
        check(decoder(dynamic=True), f"--tiles 8 --shape {name}=24")["cycles"] == static["cycles"]
    )


def test_a_shape_may_follow_the_dynamic_size():
    mlp(dynamic=True).save(Path())
    tilec("--tiles 8 --dynamic 8,16 --shape x=?+1x64")
    assert max(error_of(mlp(rows=rows)) for rows in (9, 17)) < 1e-5


@pytest.mark.parametrize(
    ("model", "flags"),
    [
        (heavy, "--tiles 4 --no-stream"),
        (heavy, "--tiles 2 --no-stream"),
        (heavy, "--tiles 2 --no-stream --precision f16"),
        (lambda: mlp(rows=12_000), "--tiles 4 --no-stream"),
        (lambda: mlp(rows=30_000), "--tiles 2 --no-stream"),
    ],
    ids=["weights", "weights by far", "weights in f16", "values", "values by far"],
)
def test_each_remedy_for_a_model_that_does_not_fit_compiles(model, flags):
    model().save(Path())
    error = tilec(f"{flags} --report report.html", exit_code=3).stderr
    stats = read_json("stats.json")
    assert not stats["fits"]
    assert f"{stats['shortfall_bytes']:,}" in error
    assert "does not fit" in Path("report.html").read_text()
    assert not Path("model.pkg").exists()
    for remedy in re.search(r"these would fit: (.*)", error)[1].split(", "):
        tilec(following(remedy, f"{flags} --no-weights"))
