"""tile-sim and tile-inspect on the sample package: three layers on two chips."""

import json
from pathlib import Path

import numpy as np
import pytest

from programs import ROOT, mpirun, run

PACKAGE = ROOT / "test" / "samples" / "version-1.pkg"
CYCLES = 91_236
X = (np.arange(128, dtype=np.float32) % 7 - 3).reshape(8, 16)


def layers(x):
    identity = np.eye(16, dtype=np.float32)
    for layer in range(3):
        x = x @ (2 * np.roll(identity, layer, 1) - np.roll(identity, -5, 1))
        x += np.arange(16) % 3 - layer
    return x


@pytest.fixture(autouse=True)
def arrays(scratch_folder):
    np.save("x.npy", X)
    np.save("y.npy", layers(X))
    np.save("doubled.npy", 2 * layers(X))
    np.save("a=b.npy", X.astype(">f8"))
    np.save("short.npy", X[:7])
    np.savez("named.npz", extra=X[0], x=X)
    np.savez("misnamed.npz", a=X, b=X)


@pytest.mark.parametrize("argument", ["x.npy", "x=x.npy", "0=x.npy", "a=b.npy", "named.npz"])
def test_each_way_to_give_an_input(argument):
    run("tile-sim", "--input", argument, PACKAGE, "--check", "--output-dir", "new/folder")
    np.testing.assert_array_equal(np.load("new/folder/output_0.npy"), layers(X))


def test_timing_alone_counts_the_same_cycles():
    for arguments in (["--input", "x.npy"], ["--timing-only"]):
        stats = json.loads(run("tile-sim", PACKAGE, *arguments, "-q", "--stats", "-").stdout)
        assert (stats["cycles"], set(stats["seconds"])) == (CYCLES, {"load", "run"})
    assert f"{CYCLES:,} modelled" in run("tile-inspect", PACKAGE).stdout


def test_expect_accepts_the_right_answer():
    assert "matches" in run("tile-sim", PACKAGE, "--input", "x.npy", "--expect", "y=y.npy").stdout


@pytest.mark.parametrize(
    ("arguments", "exit_code", "words"),
    [
        ("", 1, "input 'x' is missing"),
        ("--input short.npy", 1, "[7, 16], and the model takes [8, 16]"),
        ("--input z=x.npy", 1, "no input 'z'"),
        ("--input misnamed.npz", 1, "it has 'a', 'b'"),
        ("--input x.npy --input x.npy", 1, "too many"),
        ("--input x=x.npy --input named.npz", 1, "given twice"),
        ("--timing-only --size 4", 1, "without --dynamic"),
        ("--rtol 1", 2, "--expect"),
        ("--threads 0", 2, "--threads"),
        ("--input x.npy --expect doubled.npy", 4, "at [0, 0]"),
        ("--input x.npy --expect doubled.npy --cosine 0.9", 4, "relative length 0.5"),
        ("--input x.npy --expect short.npy", 4, "7x16xf32 was expected"),
    ],
)
def test_mistakes(arguments, exit_code, words):
    done = run("tile-sim", PACKAGE, *arguments.split(), exit_code=exit_code)
    error = next(line for line in done.stderr.splitlines() if not line.startswith("warning"))
    assert error.startswith("error: ")
    assert words in error


def test_an_unsigned_expectation_is_shown_as_unsigned():
    identity = "func.func @main(%x: tensor<1xi32>) -> tensor<1xi32> { return %x : tensor<1xi32> }"
    Path("same.mlir").write_text(identity)
    run("tilec", "same.mlir", "-o", "same.pkg")
    np.save("given.npy", np.int32([-56]))
    np.save("wanted.npy", np.uint8([200]))
    done = run("tile-sim", "same.pkg", "--input=given.npy", "--expect=wanted.npy", exit_code=4)
    assert "200 was expected" in done.stderr


@pytest.mark.parametrize("ranks", [2, 3])
def test_mpi_gives_the_same_bits_and_cycles(ranks):
    done = mpirun(ranks, PACKAGE, "--input", "x.npy", "--check", "--output-dir", ".")
    assert done.returncode == 0, done.stderr
    assert done.stdout.count(f"{CYCLES:,} modelled cycles") == 1
    np.testing.assert_array_equal(np.load("output_0.npy"), layers(X))


def test_mpi_reports_a_failure_once():
    done = mpirun(2, PACKAGE, "--input", "x.npy", "--expect", "missing.npy")
    assert (done.returncode, done.stderr.count("error:")) == (1, 1)
