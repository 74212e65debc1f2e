"""Compiles a model of models.py in the current folder, and runs it."""

import json
import shutil
from pathlib import Path

import numpy as np

from programs import run


def read_json(path):
    return json.loads(Path(path).read_text())


def write_plan(operations):
    Path("plan.json").write_text(json.dumps({"operations": operations}))
    return "--plan plan.json"


def tilec(flags="", source="model.mlir", output="model.pkg", exit_code=0):
    """Also writes stats.json."""
    arguments = [source, "-o", output, "--stats", "stats.json", *flags.split()]
    return run("tilec", *arguments, exit_code=exit_code)


def package(flags="", source="model.mlir"):
    tilec(flags, source)
    return Path("model.pkg").read_bytes()


def simulate(model, *flags):
    """The results of model.pkg under --check, whose cycles go to run.json."""
    np.savez("inputs.npz", **{name: value.data for name, value in model.inputs.items()})
    files = ["--input", "inputs.npz", "--output-dir", "results", "--stats", "run.json"]
    run("tile-sim", "model.pkg", *files, "--check", *flags)
    return [np.load(f"results/output_{number}.npy") for number in range(len(model.outputs))]


def run_package(inputs, *flags, exit_code=0):
    """The results of model.pkg under --check, or what it says if it is to fail."""
    np.savez("inputs.npz", **{f"input_{number}": array for number, array in enumerate(inputs)})
    shutil.rmtree("results", ignore_errors=True)
    files = ["--input", "inputs.npz"] * bool(inputs) + ["--output-dir", "results"]
    done = run("tile-sim", "model.pkg", *files, "--check", *flags, exit_code=exit_code)
    count = len(list(Path("results").glob("*.npy")))
    return done.stderr if exit_code else [np.load(f"results/output_{i}.npy") for i in range(count)]


def run_text(text, inputs, flags=""):
    Path("model.mlir").write_text(text)
    tilec(flags)
    return run_package(inputs)


def error_of(model, *flags):
    """The largest of the results' distances from numpy's, each relative to its length."""
    errors = []
    for got, value in zip(simulate(model, *flags), model.outputs, strict=True):
        assert (got.shape, got.dtype) == (value.data.shape, value.data.dtype)
        want = value.data.astype(np.float64)
        errors.append(np.linalg.norm(got - want) / np.linalg.norm(want))
    return np.max(errors)


def check(model, flags, tolerance=1e-5):
    """Compiles the model, holds its results to numpy's, and returns its stats."""
    model.save(Path())
    tilec(flags)
    assert error_of(model) <= tolerance
    stats = read_json("stats.json")
    assert read_json("run.json")["cycles"] == stats["cycles"]
    return stats


def schedule():
    lines = run("tile-inspect", "model.pkg", "--schedule").stdout.splitlines()
    return [json.loads(line) for line in lines]


def repeat_counts():
    return [step["count"] for step in schedule() if step["step"] == "repeat"]


def calls_of(kernel):
    calls = (call for step in schedule() for call in step.get("calls", []))
    return [call for call in calls if call["kernel"] == kernel]


def gemm_modes():
    return {call["shape"]["mode"] for call in calls_of("gemm")}
