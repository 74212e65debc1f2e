"""Replicas, pipelines and idle chips."""

import json
from pathlib import Path

import numpy as np
import pytest

from compiling import check, package, read_json, schedule, simulate, tilec
from models import decoder, mlp
from programs import mpirun

pytestmark = pytest.mark.usefixtures("scratch_folder")


def with_mesh(**mesh):
    Path("mesh.json").write_text(json.dumps({"mesh": mesh}))
    return "--plan mesh.json"


def chips_in_each_step(tiles):
    steps = [step["calls"] for step in schedule() if step["step"] == "compute"]
    return [{tile // tiles for call in calls for tile in call["tiles"]} for calls in steps]


@pytest.mark.parametrize(("rows", "chips"), [(512, 2), (512, 4), (511, 3), (509, 2)])
def test_replicas_share_the_batch(rows, chips):
    stats = check(mlp(rows=rows), f"--chips {chips} --tiles 6")
    assert stats["mesh"] == {"replicas": chips, "stages": 1, "parts": 1, "microbatches": 1}
    assert stats["cycles"] == check(mlp(rows=-(-rows // chips)), "--tiles 6")["cycles"]


def test_the_summary_says_what_was_chosen():
    mlp(rows=512).save(Path())
    assert "2 replicas, 1 chip idle" in tilec(f"--chips 3 --tiles 6 {with_mesh(replicas=2)}").stdout


@pytest.mark.parametrize(
    ("layers", "mesh"),
    [
        (4, {"stages": 2, "microbatches": 4}),
        (7, {"stages": 3, "microbatches": 2}),
        (5, {"stages": 2, "microbatches": 3, "replicas": 2}),
        (4, {"stages": 2, "microbatches": 2, "parts": 2}),
    ],
)
def test_all_stages_of_a_pipeline_work_in_the_same_steps(layers, mesh):
    stats = check(mlp(rows=48, layers=layers), f"--chips 4 --tiles 4 {with_mesh(**mesh)}")
    assert mesh.items() <= stats["mesh"].items()
    assert max(map(len, chips_in_each_step(4))) >= mesh["stages"]


def test_a_pipeline_is_chosen_for_weights_that_one_chip_cannot_hold():
    model, flags = mlp(rows=512, width=128, layers=12), "--chips 2 --tiles 4 --no-stream"
    stats = check(model, f"{flags} --save-plan plan.json")
    assert stats["mesh"]["stages"] == 2
    assert stats["mesh"]["microbatches"] > 1
    saved = Path("model.pkg").read_bytes()
    assert package(f"{flags} --plan plan.json") == saved
    eighth = check(mlp(rows=64, width=128, layers=12), f"{flags} {with_mesh(stages=2)}")
    assert stats["cycles"] < 0.8 * 8 * eighth["cycles"]


@pytest.mark.parametrize("level", ["mid", "tile", "exchange"])
def test_a_mesh_resumes_from_each_level(level):
    mlp(rows=48, layers=4).save(Path())
    flags = f"--chips 5 --tiles 4 {with_mesh(replicas=2, stages=2, microbatches=3)}"
    direct = package(flags)
    tilec(f"{flags} --emit {level}", output="emitted.mlir")
    assert package(source="emitted.mlir") == direct


def test_a_mesh_gives_the_same_bits_under_mpi():
    model = mlp(rows=48, layers=4)
    check(model, f"--chips 4 --tiles 4 {with_mesh(replicas=2, stages=2, microbatches=3)}")
    mpirun(4, "model.pkg", "--input", "inputs.npz", "--output-dir", "ranks")
    np.testing.assert_array_equal(np.load("ranks/output_0.npy"), simulate(model)[0])


@pytest.mark.parametrize("seed", range(4))
def test_more_chips_are_never_slower_than_one(seed):
    random = np.random.default_rng(seed)
    length, width = int(random.integers(2, 200)), 16 * int(random.integers(1, 8))
    (decoder(length, width) if seed % 2 else mlp(length, width)).save(Path())
    cycles = []
    for chips in (1, 2, 5):
        tilec(f"--chips {chips} --tiles 16 --no-weights")
        cycles.append(read_json("stats.json")["cycles"])
    assert max(cycles[1:]) <= cycles[0]


@pytest.mark.parametrize(
    ("mesh", "words"),
    [
        ({"replicas": 3}, "needs 3 chips"),
        ({"replicas": 2}, "1 independent item"),
        ({"stages": 0}, "from 1"),
        ({"rings": 2}, "replicas, stages, parts, microbatches"),
    ],
)
def test_an_impossible_mesh_is_refused(mesh, words):
    decoder().save(Path())
    error = tilec(f"--chips 2 --tiles 4 {with_mesh(**mesh)}", exit_code=1).stderr
    assert error.startswith("mesh.json: error:")
    assert words in error
