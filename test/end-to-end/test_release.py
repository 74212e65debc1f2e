"""What release 0.1 wrote still opens."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from compiling import read_json, repeat_counts, run_package, tilec
from models import save_weights
from programs import ROOT

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(5, 48)).astype("f4")
WEIGHTS = [RANDOM.normal(size=(48, 48)).astype("f4") / 7 for _ in range(3)]


@pytest.fixture(autouse=True)
def samples(scratch_folder):
    shutil.copytree(ROOT / "test" / "samples" / "release-0.1", ".", dirs_exist_ok=True)
    named = {f"layer.{number}.weight": w for number, w in enumerate(WEIGHTS)}
    save_weights(Path("weights.safetensors"), named)


def assert_applies(weights):
    x = X
    for w in weights:
        x = np.tanh(x @ w)
    np.testing.assert_allclose(run_package([X])[0], x, atol=1e-5)


@pytest.mark.parametrize("level", ["graph", "mid", "tile", "exchange"])
def test_emitted_text_resumes(level):
    tilec(source=f"layers.{level}.mlir")
    assert_applies(WEIGHTS)
    assert repeat_counts() == [3, 2]


@pytest.mark.parametrize(("model", "weights"), [("layers", WEIGHTS), ("steps", WEIGHTS[:1] * 2)])
def test_a_saved_plan_applies(model, weights):
    tilec(f"--tiles 4 --plan {model}.plan.json --save-plan now.json", source=f"{model}.mlir")
    assert_applies(weights)
    before, now = (read_json(name)["operations"] for name in (f"{model}.plan.json", "now.json"))
    assert now == {name: before[name] for name in now}
