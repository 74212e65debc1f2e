"""tilec-sweep, its page, and the same from Python."""

import csv
import signal
import subprocess
from pathlib import Path

import pytest

from compiling import read_json, tilec
from models import mlp
from programs import BIN, run

pytestmark = pytest.mark.usefixtures("scratch_folder")

# The last size fits no machine here.
GRID = "--vary dynamic=8,64,100000000 --vary chips=1,2 --tiles 4 --no-weights --no-stream"


def sweep(flags, exit_code=0, model="model.mlir"):
    return run("tilec-sweep", model, "-o", "out", *flags.split(), exit_code=exit_code)


def rows_in(folder="out"):
    with Path(folder, "sweep.csv").open(newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(autouse=True)
def model(scratch_folder):
    mlp(layers=1, dynamic=True).save(Path())


def test_each_row_equals_a_single_compile():
    varied = "--vary precision=f32,f16 --vary clock_hz=1e9,2e9 --vary dynamic=16"
    sweep(f"{varied} --tiles 4 --set exchange_scale=2 --no-consolidate")
    rows = rows_in()
    assert len({(row["precision"], row["clock_hz"]) for row in rows}) == 4
    for row in rows:
        point = f"--precision {row['precision']} --set clock_hz={row['clock_hz']} --dynamic 16"
        tilec(f"{point} --tiles 4 --set exchange_scale=2 --no-consolidate")
        stats = read_json("stats.json")
        for key in ("cycles", "io_cycles", "peak_tile_bytes"):
            assert int(row[key]) == stats[key]
        runs = int(row["clock_hz"]) / (stats["cycles"] + stats["io_cycles"])
        assert float(row["runs_per_second"]) == pytest.approx(runs)
        assert float(row["items_per_second"]) == pytest.approx(16 * runs)
        assert (row["fits"], row["error"]) == ("true", "")


def test_a_point_that_fails_is_a_row():
    varied = "--vary dynamic=8,100000000 --vary precision=f16,f8"
    summary = sweep(f"{varied} --tiles 4 --no-stream").stdout
    assert "1 fit, 1 do not, 2 failed" in summary
    fitting, uncalibrated, large, _ = rows_in()
    assert (fitting["fits"], fitting["pareto"]) == ("true", "true")
    assert (uncalibrated["fits"], uncalibrated["cycles"]) == ("false", "")
    assert "--calibrate" in uncalibrated["error"]
    assert (large["fits"], large["limit"]) == ("false", "memory for transients")
    assert "does not fit" in large["error"]


def test_the_limit_follows_the_machine():
    keys = "--vary matrix_unit_scale=0.01,1 --vary host_bytes_per_second=1e6,7e9"
    sweep(f"{keys} --tiles 4 --dynamic 64")
    _, slow_units, slow_host, _ = rows_in()
    assert (slow_units["limit"], slow_host["limit"]) == ("matrix units", "input and output")


def test_the_pareto_front_is_the_points_that_none_beats():
    sweep("--vary dynamic=8,32,128 --vary tiles=1,8 --no-weights")
    rows = rows_in()
    merits = [(-float(row["latency_seconds"]), float(row["items_per_second"])) for row in rows]
    for row, own in zip(rows, merits, strict=True):
        beaten = any(other != own and other[0] >= own[0] and other[1] >= own[1] for other in merits)
        assert row["pareto"] == str(not beaten).lower()
    assert {row["pareto"] for row in rows} == {"true", "false"}


def test_an_interrupted_sweep_resumes():
    flags = f"--vary dynamic={','.join(map(str, range(8, 24)))} --tiles 4 --no-weights"
    command = [BIN / "tilec-sweep", "model.mlir", "-o", "out", "-v", *flags.split()]
    with subprocess.Popen([*command, "--threads=1"], stderr=subprocess.PIPE) as process:
        process.stderr.readline()
        process.terminate()
    assert process.returncode == -signal.SIGTERM
    assert not Path("out/sweep.csv").exists()
    assert "dynamic=8: done before" in sweep(f"{flags} -v").stderr
    assert [row["fits"] for row in rows_in()] == ["true"] * 16


@pytest.mark.parametrize("change", ["model", "target", "flag", "record"])
def test_only_what_would_come_out_the_same_is_reused(change):
    flags = "--vary dynamic=8 --target target.json"
    Path("target.json").write_text('{"tiles": 4}')
    sweep(flags)
    assert "resumed" in sweep(flags).stdout
    if change == "model":
        mlp(layers=2, dynamic=True).save(Path())
    elif change == "target":
        Path("target.json").write_text('{"tiles": 2}')
    elif change == "flag":
        flags += " --precision f16"
    else:
        Path("out", rows_in()[0]["folder"], ".finished").write_text("{")
    assert "resumed" not in sweep(flags).stdout


MANY = ",".join(map(str, range(1, 102)))


@pytest.mark.parametrize(
    ("flags", "exit_code", "words"),
    [
        ("--vary hbm=1,2", 1, "tile_memory_bytes"),
        ("--vary chips=1,0", 1, "from 1 to 256"),
        ("--vary precision=f16,f4", 1, "f32, f16 or f8"),
        ("--vary dynamic=8,1.5", 1, "whole number"),
        (f"--vary chips={MANY} --vary tiles={MANY}", 1, "10,000"),
        ("--vary chips", 2, "KEY=A,B,C"),
        ("--vary chips=1,,2", 2, "empty"),
        ("--vary chips=1,1", 2, "twice"),
        ("--vary chips=1 --vary chips=2", 2, "twice"),
        ("--vary chips=1,2 --set chips=4", 2, "fixes"),
        ("--vary chips=1 --fast", 2, "--fast"),
        ("--vary chips=1 --emit mid", 2, "--emit"),
        ("--vary chips=1 --report ../report.html", 2, "plain name"),
        ("--vary chips=1 --plan missing.json", 1, "missing.json"),
        ("", 2, "--vary"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_mistakes_are_refused_before_the_first_compile(flags, exit_code, words):
    error = sweep(flags, exit_code).stderr
    assert "error: " in error.splitlines()[0]
    assert words in error
    assert not Path("out").exists()


def test_a_sweep_without_any_answer_fails_and_leaves_the_last_results():
    sweep("--vary dynamic=8 --tiles 4")
    before = rows_in()
    Path("model.mlir").write_text("func.func @main(")
    assert "model.mlir:1:" in sweep("--vary dynamic=8 --tiles 4", exit_code=1).stderr
    assert rows_in() == before


def test_an_input_is_not_overwritten():
    Path("out").mkdir()
    Path("out/sweep.json").write_text("{}")
    assert "overwritten" in sweep("--vary dynamic=8 --target out/./sweep.json", exit_code=2).stderr
    assert Path("out/sweep.json").read_text() == "{}"


def test_names_stay_text(page):
    names = ["=1+1", '"</script><b>', "@x;y"]
    sweep(f"--vary name={','.join(names)} --vary chips=1 --tiles 4 --dynamic 8")
    assert [row["name"] for row in rows_in()] == ["'=1+1", names[1], "'@x;y"]
    page.open(Path("out/sweep.html").absolute())
    assert page.each("#points tbody td:first-child") == names
    assert page.each("b") == []


def test_the_page_leads_to_the_best_point(page):
    summary = sweep(f"{GRID} --report report.html").stdout
    rows = [row for row in rows_in() if row["fits"] == "true"]
    best = max(rows, key=lambda row: float(row["items_per_second"]))
    label = f"dynamic={best['dynamic']}, chips={best['chips']}"
    assert f"best throughput  {label}:" in summary

    page.open(Path("out/sweep.html").absolute())
    assert page.each("#best-throughput + span a") == [label]
    assert page.each(".chart", "node.querySelectorAll('circle').length") == [4] * 5
    assert len(page.each("#front li")) == sum(row["pareto"] == "true" for row in rows)
    page.click("#best-throughput + span a")
    page.reload()
    assert best["limit"] in page.each("tr[aria-expanded=true]")[0]
    report, _ = page.each("tr.detail a", "node.getAttribute('href')")
    assert Path("out", report).is_file()
    page.click("#points tr.active", "does not fit")
    assert "does not fit" in page.each("tr.detail pre")[0]
    page.resize(420)
    assert page.evaluate("document.documentElement.scrollWidth") <= 420


def test_python_gives_the_rows_of_the_command():
    package = pytest.importorskip("tilec")
    vary = {"dynamic": [8, 64], "exchange_scale": (1, 0.5)}
    rows = package.sweep("model.mlir", vary=vary, output="python", set={"tiles": 4})
    sweep("--vary dynamic=8,64 --vary exchange_scale=1,0.5 --tiles 4")
    assert [row["cycles"] for row in rows] == [int(row["cycles"]) for row in rows_in()]
    assert [row["exchange_scale"] for row in rows] == [1, 0.5, 1, 0.5]
    assert Path("python/sweep.html").is_file()
    with pytest.raises(package.Error, match="no field 'hbm'"):
        package.sweep("model.mlir", vary={"hbm": [1]})
