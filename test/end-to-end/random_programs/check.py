"""Compiles and simulates a program, and compares it with the reference."""

import json
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from .generate import Program

SECONDS = 120


def write_case(program: Program, expected: Sequence[np.ndarray], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    heading = f"// Seed {program.seed}: {', '.join(program.recipes)}.\n"
    (folder / "model.mlir").write_text(heading + program.text)
    for stem, arrays in (("input", program.input_arrays()), ("expected", expected)):
        for i, array in enumerate(arrays):
            np.save(folder / f"{stem}_{i}.npy", array)
    tolerances = [{"rtol": 0, "atol": atol} for atol in program.tolerances()]
    (folder / "tolerance.json").write_text(json.dumps(tolerances))


def failure_of(*command: str | Path) -> str | None:
    tool = Path(command[0]).name
    try:
        done = subprocess.run(
            command, capture_output=True, text=True, errors="replace", timeout=SECONDS
        )
    except subprocess.TimeoutExpired:
        return f"{tool} gave no answer in {SECONDS} s"
    first_line = done.stderr.partition("\n")[0][:300]
    return f"{tool} exited {done.returncode}: {first_line}" if done.returncode else None


def difference(got: np.ndarray, want: np.ndarray, tolerance: float) -> str | None:
    if (got.shape, got.dtype) != (want.shape, want.dtype):
        return f"is {got.dtype}{list(got.shape)}, not {want.dtype}{list(want.shape)}"
    close = abs(got.astype("f8") - want) <= tolerance if want.dtype.kind == "f" else got == want
    if np.all(close):
        return None
    at = tuple(map(int, np.unravel_index(np.argmin(close), want.shape)))
    first = f"at {at} it is {got[at]}, not {want[at]} ± {tolerance:.2g}"
    return f"differs in {np.sum(~close)} of {want.size}: {first}"


def check(
    program: Program,
    expected: Sequence[np.ndarray],
    tools: Path,
    flags: list[str],
    plan: dict[str, Any],
) -> str | None:
    """What went wrong, if anything."""
    with tempfile.TemporaryDirectory() as scratch:
        case = Path(scratch)
        write_case(program, expected, case)
        (case / "plan.json").write_text(json.dumps(plan))
        flags = [*flags, f"--plan={case}/plan.json"]
        package, common = case / "model.pkg", ["-q", "--threads=1"]
        inputs = [f"--input={case}/input_{i}.npy" for i in range(len(program.inputs))]
        failure = failure_of(
            tools / "tilec", case / "model.mlir", "-o", package, *flags, *common
        ) or failure_of(
            tools / "tile-sim", package, *inputs, "--output-dir", case, "--check", *common
        )
        if failure:
            return failure.replace(f"{case}/", "")
        for i, (want, tolerance) in enumerate(zip(expected, program.tolerances(), strict=True)):
            if fault := difference(np.load(case / f"output_{i}.npy"), want, tolerance):
                return f"result {i} {fault}"
    return None
