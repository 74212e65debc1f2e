"""Plans that a user has written or edited."""

import json
import re
from pathlib import Path

import pytest

from compiling import (
    calls_of,
    check,
    gemm_modes,
    package,
    read_json,
    repeat_counts,
    tilec,
    write_plan,
)
from models import decoder, mlp
from programs import ROOT

pytestmark = pytest.mark.usefixtures("scratch_folder")

GRID = {"rows": 2, "cols": 2, "inner": 2}


def choices(model, operations, tolerance=1e-5):
    check(model, f"--tiles 8 {write_plan(operations)} --save-plan saved.json", tolerance)
    return read_json("saved.json")["operations"]


@pytest.mark.parametrize("name", ["layers.*.up", "layers.*.down"])
@pytest.mark.parametrize("grid", [GRID, {"rows": 3, "cols": 2, "inner": 1}])
def test_only_the_grid_of_a_saved_plan_needs_editing(name, grid):
    check(mlp(), "--tiles 8 --save-plan saved.json")
    plan = read_json("saved.json")
    plan["operations"][name]["grid"] = grid
    Path("plan.json").write_text(json.dumps(plan))
    check(mlp(), "--tiles 8 --plan plan.json --save-plan saved.json")
    assert read_json("saved.json")["operations"][name]["grid"] == grid


@pytest.mark.parametrize(
    "entry",
    [
        {"grid": GRID},
        {"chunks": 2},
        {"swap": True},
        {"grid": GRID, "tile_order": ["inner", "cols", "rows"]},
    ],
    ids=" and ".join,
)
def test_a_pattern_pins_each_match_and_the_search_does_the_rest(entry):
    saved = choices(mlp(), {"*.up|*.down": entry})
    for name in ("layers.*.up", "layers.*.down"):
        assert {key: saved[name][key] for key in entry} == entry
    assert "grid" in saved["layers.*.up/tanh"]


def test_blocks_set_the_size_of_the_calls():
    choices(mlp(), {"*.up": {"blocks": {"rows": 12, "cols": 48, "inner": 64}, "swap": False}})
    assert {"mode": "f32", "rows": 12, "inner": 64, "cols": 48} in [
        call["shape"] for call in calls_of("gemm")
    ]


def test_an_elementwise_operation_can_be_pinned():
    grid = {"d0": 3, "d1": 2}
    assert choices(mlp(), {"*/tanh": {"grid": grid}})["layers.*.up/tanh"]["grid"] == grid


def test_only_the_precision_of_a_saved_plan_needs_editing():
    flags = "--tiles 8 --precision f8 --calibrate ."
    check(mlp(), f"{flags} --save-plan plan.json", tolerance=0.1)
    plan = read_json("plan.json")
    plan["operations"]["layers.*.down"]["precision"] = "f16"
    Path("plan.json").write_text(json.dumps(plan))
    check(mlp(), f"{flags} --plan plan.json", tolerance=0.1)
    assert gemm_modes() == {"f8", "f16"}


@pytest.mark.parametrize(
    "operations", [{"*.up": {"grid": {"rows": 3}}}, {"*/tanh": {"precision": "f32"}}], ids=str
)
def test_a_partial_plan_once_completed_reproduces_its_package(operations):
    mlp().save(Path())
    flags = "--tiles 8 --precision f16"
    first = package(f"{flags} {write_plan(operations)} --save-plan saved.json")
    assert package(f"{flags} --plan saved.json") == first


def test_the_last_matching_entry_counts():
    saved = choices(mlp(), {"*.up": {"chunks": 4}, "layers.?.up": {"chunks": 2}})
    assert saved["layers.*.up"]["chunks"] == 2


def test_pinning_some_layers_parts_them_from_the_repeat():
    model = mlp(layers=7)
    choices(model, {"layers.{0..2}.up": {"precision": "f16"}}, tolerance=2e-3)
    assert gemm_modes() == {"f16", "f32"}
    assert len(repeat_counts()) >= 2
    first = Path("model.pkg").read_bytes()
    assert package("--tiles 8 --plan saved.json") == first


def test_the_example_in_the_manual():
    manual = (ROOT / "docs" / "plans.md").read_text(encoding="utf-8")
    Path("plan.json").write_text(re.search(r"```json(.*?)```", manual, re.S)[1])
    check(decoder(), "--tiles 8 --precision f16 --plan plan.json", tolerance=4e-3)
    assert gemm_modes() == {"f16", "f32"}


def test_a_plan_that_cannot_fit_is_blamed():
    mlp(rows=3000).save(Path())
    plan = write_plan({"*.up": {"blocks": {"rows": 3000, "cols": 256, "inner": 64}}})
    assert "leaving out --plan" in tilec(f"--tiles 8 {plan}", exit_code=3).stderr
    tilec("--tiles 8")


@pytest.mark.parametrize(
    ("name", "entry", "words"),
    [
        ("layers.9.up", {"chunks": 1}, "names no operation"),
        ("layers.*.up", {"grid": {"rows": 3, "cols": 4}}, "8 tiles"),
        ("layers.*.up", {"grid": {"heads": 2}}, "rows, cols, inner"),
        ("layers.*.up", {"grid": {"rows": 0}}, "whole number"),
        ("layers.*.up", {"grid": {"rows": "2"}}, "whole number"),
        ("layers.*.up", {"grid": {"rows": 25}}, "24 elements"),
        ("layers.*.up", {"blocks": {"inner": 5}}, "multiple of 8"),
        ("layers.*.up", {"tile_order": ["heads"]}, "no axis 'heads'"),
        ("layers.*.up", {"precision": "f4"}, '"f4"'),
        ("layers.*.up", {"gird": {}}, "unknown key 'gird'"),
        ("layers.*.up", {"chunks": 100}, "chunks"),
        ("layers.*.up/tanh", {"chunks": 2}, "cannot run in chunks"),
    ],
)
def test_a_stale_or_impossible_entry_is_named(name, entry, words):
    mlp().save(Path())
    error = tilec(f"--tiles 8 {write_plan({name: entry})}", exit_code=1).stderr
    assert f"'{name}'" in error
    assert words in error


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "not JSON"),
        ('{"operations": {', "line 1"),
        ("[]", "must be an object"),
        ('{"version": 3}', "version 3"),
        ('{"layers.*.up": {}}', 'under "operations"'),
    ],
)
def test_a_malformed_plan_is_refused(text, words):
    mlp().save(Path())
    Path("plan.json").write_text(text)
    error = tilec("--plan plan.json", exit_code=1).stderr
    assert error.startswith("plan.json: error: ")
    assert words in error
