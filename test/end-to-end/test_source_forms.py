"""Models, plans and targets as people really have them."""

import re
from pathlib import Path

import numpy as np
import pytest

from compiling import error_of, package, read_json, simulate, tilec
from models import mlp
from programs import run

pytestmark = pytest.mark.usefixtures("scratch_folder")

SPELLINGS = {
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "byte-order mark": lambda text: "\ufeff" + text,
    "trailing blanks": lambda text: text.replace("\n", " \t\n").rstrip(),
}


@pytest.fixture
def model(scratch_folder):
    model = mlp(layers=2)
    model.save(Path())
    return model


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_spelling_does_not_change_the_package(model, spelling):
    Path("target.json").write_text(run("tilec", "--print-target", "--tiles", "4").stdout)
    tilec("--tiles 4 --save-plan plan.json")
    expected = package("--tiles 4 --plan plan.json")
    for path in map(Path, ("model.mlir", "plan.json", "target.json")):
        path.write_bytes(SPELLINGS[spelling](path.read_text()).encode())
    assert package("--target target.json --plan plan.json") == expected


@pytest.mark.parametrize("flag", ["--mlir-print-op-generic", "--mlir-print-debuginfo"])
def test_other_printed_forms(model, flag):
    tilec("--tiles 4")
    cycles = read_json("stats.json")["cycles"]
    run("tile-opt", "model.mlir", flag, "-o", "printed.mlir")
    tilec("--tiles 4", "printed.mlir")
    assert error_of(model) < 1e-5
    assert read_json("stats.json")["cycles"] == cycles


def test_locations_name_operations_and_place_errors():
    text = """
    func.func @main(%x: tensor<64xf32>) -> tensor<64xf32> {
      %y = math.exp %x : tensor<64xf32> loc("tête.gate"("net.py":12:3))
      return %y : tensor<64xf32>
    }"""
    Path("model.mlir").write_bytes(text.encode())
    tilec("--tiles 4 --save-plan plan.json")
    assert list(read_json("plan.json")["operations"]) == ["tête.gate/exp"]
    Path("model.mlir").write_bytes(text.replace("64", "6400000").encode())
    error = tilec("--tiles 4 --no-stream", exit_code=3).stderr
    assert re.match(r"net.py:12:3: error: 'tête.gate/exp'", error)


def test_paths_with_spaces_and_accents(model):
    folder = Path("mes modèles (été)")
    model.save(folder)
    Path("weights.safetensors").unlink()
    source, built = (folder / "model.mlir").rename(folder / "réseau 1.mlir"), folder / "é 1.pkg"
    flags = ["--tiles", "4", "--precision", "f8", "--calibrate", folder, "--verify", folder]
    run("tilec", source, "-o", built, *flags, "--save-plan", folder / "plan é.json")
    run("tilec", source, "-o", "model.pkg", *flags, "--plan", folder / "plan é.json")
    run("tile-sim", built, "--input", folder / "input_0.npy", "--output-dir", folder / "résultats")
    np.testing.assert_array_equal(np.load(folder / "résultats/output_0.npy"), simulate(model)[0])
    assert error_of(model) < 0.1
