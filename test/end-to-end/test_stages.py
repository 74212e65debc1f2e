"""Stopping and resuming, consolidation, and what must not change a package."""

import json
from pathlib import Path

import numpy as np
import pytest

from compiling import check, package, read_json, simulate, tilec
from models import decoder
from programs import run

pytestmark = pytest.mark.usefixtures("scratch_folder")

LEVELS = ["graph", "mid", "tile", "exchange"]
WAYS = {
    "as written": ({}, "--tiles 7"),
    "f8": ({}, "--tiles 16 --precision f8 --calibrate ."),
    "dynamic on two chips": ({"dynamic": True}, "--tiles 4 --chips 2 --dynamic 24,40"),
    "streamed": ({"width": 128, "words": 1000}, "--tiles 3"),
}


@pytest.fixture(params=WAYS)
def way(request, scratch_folder):
    sizes, flags = WAYS[request.param]
    model = decoder(**sizes)
    model.save(Path())
    return model, flags


def test_resuming_from_each_level_gives_the_same_bits_and_cycles(way):
    model, flags = way
    tilec(flags)
    expected, cycles = simulate(model), read_json("stats.json")["cycles"]
    for level in LEVELS:
        run("tilec", "model.mlir", "--emit", level, "-o", "stop.mlir", *flags.split())
        assert f"{level}." in Path("stop.mlir").read_text()
        tilec(source="stop.mlir")
        np.testing.assert_array_equal(simulate(model), expected, err_msg=level)
        assert read_json("stats.json")["cycles"] == cycles, level


def test_one_level_at_a_time():
    model = decoder()
    cycles = check(model, "--tiles 5")["cycles"]
    expected, source = simulate(model), "model.mlir"
    for level in LEVELS:
        text = run("tilec", source, "--emit", level, "--tiles", "5").stdout
        source = f"{level}.mlir"
        Path(source).write_text(text)
    tilec(source=source)
    np.testing.assert_array_equal(simulate(model), expected)
    assert read_json("stats.json")["cycles"] == cycles


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--emit graph", "already at the mid level"),
        ("--tiles 5", "another machine"),
        ("--precision f16", "the model itself"),
    ],
)
def test_what_is_decided_cannot_be_changed_on_resuming(flags, words):
    decoder(layers=1).save(Path())
    tilec("--tiles 4 --emit mid", output="mid.mlir")
    assert words in run("tilec", "mid.mlir", "-o", "next", *flags.split(), exit_code=2).stderr


def test_threads_do_not_change_the_package(way):
    _, flags = way
    assert package(f"{flags} --threads 1") == package(f"{flags} --threads 2")


def test_a_saved_plan_reproduces_the_package(way):
    _, flags = way
    assert package(f"{flags} --save-plan a.json") == package(
        f"{flags} --plan a.json --save-plan b.json"
    )
    assert read_json("a.json") == read_json("b.json")


def test_weights_do_not_change_the_plan(way):
    _, flags = way
    tilec(f"{flags} --save-plan with.json")
    cycles = read_json("stats.json")["cycles"]
    tilec(f"{flags.removesuffix('--calibrate .')} --save-plan without.json --no-weights")
    assert read_json("with.json") == read_json("without.json")
    assert read_json("stats.json")["cycles"] == cycles


def test_consolidation_keeps_the_bits_and_never_costs_cycles(way):
    model, flags = way
    tilec(flags)
    expected, merged = simulate(model), read_json("stats.json")
    tilec(f"{flags} --no-consolidate")
    np.testing.assert_array_equal(simulate(model), expected)
    plain = read_json("stats.json")
    assert merged["cycles"] <= plain["cycles"] == merged["before_consolidation"]["cycles"]
    assert merged["exchange_phases"] <= plain["exchange_phases"]


def test_the_audit_describes_each_boundary_and_changes_nothing():
    decoder(width=128, words=1000).save(Path())
    boundaries = []
    for flags in (f"--tiles {tiles} --precision f16" for tiles in (9, 16, 32)):
        assert package(f"{flags} --audit audit.jsonl") == package(flags)
        boundaries += map(json.loads, Path("audit.jsonl").read_text().splitlines())
    assert boundaries
    for boundary in boundaries:
        assert boundary["first"]["step"] < boundary["second"]["step"]
        for copies in boundary["copies"]:
            assert copies["bytes"] > 0
            assert all(0 <= first <= last < 32 for first, last in copies["tiles"])
            assert not (copies["can_hoist"] and any(copies["first_hazards"].values()))
            assert not (copies["can_sink"] and any(copies["second_hazards"].values()))


def test_what_is_printed():
    decoder(layers=1).save(Path())
    usual = tilec("--tiles 4")
    stats = read_json("stats.json")
    assert f"{stats['cycles']:,}" in usual.stdout
    assert f"{stats['peak_tile_bytes']:,}" in usual.stdout
    assert usual.stderr == ""
    assert sum(stats["cycles_by_kind"].values()) == stats["cycles"] >= stats["roofline_cycles"]
    quiet = tilec("--tiles 4 -q")
    assert quiet.stdout + quiet.stderr == ""
    log = tilec("--tiles 4 -v").stderr
    for words in (*stats["seconds"].keys() - {"total"}, "candidates", "shards", "transfers"):
        assert words in log
