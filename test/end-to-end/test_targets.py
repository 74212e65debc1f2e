"""Each key of a target moves the cost that it names, and the answers stay right."""

from pathlib import Path

import pytest

from compiling import check, tilec
from models import mlp
from programs import ROOT, run

pytestmark = pytest.mark.usefixtures("scratch_folder")


def cycles_of(stats, kind):
    return stats["cycles_by_kind"].get(kind, 0)


@pytest.mark.parametrize(
    ("setting", "kind"), [("matrix_unit_scale=4", "gemm"), ("exchange_scale=4", "exchange")]
)
def test_a_scale_makes_its_unit_quicker(setting, kind):
    model = mlp(rows=96)
    usual = check(model, "--tiles 8 --save-plan plan.json")
    quicker = check(model, f"--tiles 8 --plan plan.json --set {setting}")
    assert cycles_of(quicker, kind) < 0.9 * cycles_of(usual, kind)
    other = {"gemm": "exchange", "exchange": "gemm"}[kind]
    assert cycles_of(quicker, other) == cycles_of(usual, other)


def test_more_memory_ends_streaming_and_an_hbm_makes_it_cheap():
    model = mlp(width=256)
    usual = check(model, "--tiles 4")
    assert usual["streamed_bytes"] > 0
    assert check(model, "--tiles 4 --set tile_memory_bytes=2000000")["streamed_bytes"] == 0
    hbm = check(model, f"--tiles 4 --target {ROOT / 'examples/targets/hbm.json'}")
    assert 0 < cycles_of(hbm, "stream") < cycles_of(usual, "stream") / 10


def test_the_hosts_latency_moves_input_and_output():
    usual = check(mlp(), "--tiles 4")
    assert check(mlp(), "--tiles 4 --set host_latency_cycles=10")["io_cycles"] < usual["io_cycles"]


def test_the_links_latency_moves_phases_between_chips():
    flags = "--tiles 4 --chips 2 --no-stream"
    usual = check(mlp(width=256), flags)
    slower = check(mlp(width=256), f"{flags} --set link_latency_cycles=100000")
    assert slower["link_bound_cycles"] > usual["link_bound_cycles"] + 50_000


def test_large_tiles_compute_the_same():
    check(mlp(), f"--target {ROOT / 'examples/targets/large-tiles.json'}")


def test_the_values_of_c600_change_nothing():
    values = "tile_memory_bytes=637872 matrix_unit_scale=1 exchange_scale=1 "
    values += "host_latency_cycles=15000 link_latency_cycles=375"
    settings = [f"--set={value}" for value in values.split()]
    assert run("tilec", "--print-target", *settings).stdout == run("tilec", "--print-target").stdout


@pytest.mark.parametrize(
    ("setting", "words"), [("hbm=1", "host_latency_cycles"), ("exchange_scale=0", "from 0.01 to")]
)
def test_a_bad_setting_is_refused_with_the_keys_or_the_range(setting, words):
    mlp(layers=1).save(Path())
    assert words in tilec(f"--set {setting}", exit_code=1).stderr
