"""No command loses a file, and a long one shows its progress."""

import os
import pty
import select
import subprocess
import sys
from pathlib import Path

import pytest

from compiling import tilec
from models import mlp
from programs import BIN, run

pytestmark = pytest.mark.usefixtures("scratch_folder")


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture(autouse=True)
def files(scratch_folder):
    mlp(layers=1).save(Path())
    tilec("--tiles 2 --save-plan plan.json")
    Path("link.pkg").symlink_to("model.pkg")
    Path("hard.pkg").hardlink_to("model.pkg")
    Path("here").symlink_to(".")
    Path("output_0.npy").write_bytes(Path("input_0.npy").read_bytes())
    Path("problem.csv").write_text("id,lower,upper,size\na,0,1,8\n")


@pytest.mark.parametrize(
    "command",
    [
        "tile-inspect model.pkg --report model.pkg",
        "tile-inspect model.pkg --trace link.pkg",
        "tile-inspect model.pkg --report new --trace here/new",
        "tile-sim model.pkg --timing-only --stats hard.pkg",
        "tile-sim model.pkg --input input_0.npy --stats ./model.pkg",
        "tile-sim model.pkg --input output_0.npy --output-dir here",
        "tilec model.mlir -o model.pkg --stats model.pkg",
        "tilec model.mlir -o new.pkg --report here/new.pkg",
        "tilec model.mlir -o new.pkg --plan plan.json --stats plan.json",
        "tilec model.mlir -o input_0.npy --tiles 2 --verify .",
        "tile-opt model.mlir -o here/model.mlir",
        "bench-alloc problem.csv --capacity 8 -o here/problem.csv",
    ],
)
def test_no_command_writes_over_its_own_files(command):
    before = contents()
    assert "overwritten" in run(*command.split(), exit_code=2).stderr
    assert contents() == before


@pytest.mark.parametrize(
    "command",
    [
        "tilec model.mlir --tiles 4 -o model.pkg --save-plan plan.json --report none/report.html",
        "tile-opt problem.csv -o plan.json",
        "tile-inspect model.pkg --report plan.json --trace none/trace.json",
        "tile-sim model.pkg --input input_0.npy --output-dir . --stats none/stats.json",
    ],
)
def test_a_failure_leaves_every_earlier_output(command):
    before = contents()
    run(*command.split(), exit_code=1)
    assert contents() == before


def test_tile_opt_writes_to_a_file_what_it_prints():
    run("tile-opt", "model.mlir", "--to-graph", "-o", "graph.mlir")
    assert Path("graph.mlir").read_text() == run("tile-opt", "model.mlir", "--to-graph").stdout


def test_a_model_that_does_not_fit_gets_only_its_stats_and_its_report():
    mlp(rows=3000, layers=1).save(Path())
    before = contents()
    flags = "--tiles 2 --no-stream --save-plan plan.json --audit audit --report report.html"
    tilec(flags, exit_code=3)
    changed = {path.name for path, data in contents().items() if before.get(path) != data}
    assert changed == {"stats.json", "report.html"}


def test_python_does_not_write_over_the_model():
    package = pytest.importorskip("tilec")
    Path("model.onnx").write_text("kept")
    with pytest.raises(package.Error, match="overwritten"):
        package.compile("model.onnx", stats="here/model.onnx")
    with pytest.raises(package.Error, match="overwritten"):
        package.importer.import_file("model.mlir", "here")


@pytest.mark.parametrize(
    ("command", "source"),
    [
        ([BIN / "tilec", "model.mlir", "-o", "new.pkg", "--tiles=2", "--plan=slow"], "plan.json"),
        ([BIN / "tile-sim", "slow", "--input", "input_0.npy"], "model.pkg"),
        (
            [
                sys.executable,
                "-c",
                "import tilec; tilec.compile('model.mlir', tiles=2, plan='slow')",
            ],
            "plan.json",
        ),
    ],
    ids=["tilec", "tile-sim", "python"],
)
def test_a_long_run_shows_progress_on_a_terminal(command, source):
    if command[0] == sys.executable:
        pytest.importorskip("tilec")
    # The run lasts until its input arrives through the pipe.
    os.mkfifo("slow")
    screen, terminal = pty.openpty()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=terminal) as process:
        shown = os.read(screen, 4096) if select.select([screen], [], [], 60)[0] else b""
        assert process.poll() is None, shown
        Path("slow").write_bytes(Path(source).read_bytes())
    os.close(screen)
    os.close(terminal)
    assert process.returncode == 0
    assert shown.startswith(b"\r[")
