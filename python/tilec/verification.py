"""`verify=`, against the framework that the model came from.

The compiler compares a program with the MLIR that it was given. Only this would see a fault in the
making of that MLIR.
"""

import warnings
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

# From one array for each input port, to one for each output port.
Reference = Callable[[Sequence[np.ndarray]], Sequence[np.ndarray]]

# The error that rounding explains, as a share of the result's length, by `precision`.
ROUNDING = {None: 1e-3, "f32": 1e-3, "f16": 0.05, "f8": 0.25}
# A model that is written in f16 or bf16 rounds as much as one that is compiled so.
NARROW_TYPES = rb"[<x]b?f16>"


def read_samples(folder: Path, inputs: int) -> list[list[np.ndarray]]:
    is_single = not inputs or (folder / "input_0.npy").exists()
    folders = [folder] if is_single else sorted(p.parent for p in folder.glob("*/input_0.npy"))
    return [[np.load(path / f"input_{n}.npy") for n in range(inputs)] for path in folders]


def relative_error(got: np.ndarray, want: np.ndarray) -> float:
    """The length of the difference over that of `want`. Integers must be equal."""
    if got.shape != want.shape:
        return np.inf
    if want.dtype.kind in "biu":
        return float(np.count_nonzero(got.astype(want.dtype) != want)) / max(want.size, 1)
    got, want = got.astype(np.float64), want.astype(np.float64)
    differs = (got != want) & ~(np.isnan(got) & np.isnan(want))
    gap = np.linalg.norm(got[differs] - want[differs])
    scale = float(np.linalg.norm(want[np.isfinite(want)]))
    return float(gap / max(scale, 1e-4)) if np.isfinite(gap) else np.inf


def compare_with_source(
    run: Reference,
    reference: Reference,
    samples: Sequence[Sequence[np.ndarray]],
    names: Sequence[str],
    tolerance: float,
) -> None:
    """Prints each result's worst error, and warns of one that rounding does not explain."""
    worst = [0.0] * len(names)
    for sample in samples:
        pairs = zip(run(sample), map(np.asarray, reference(sample)), worst, strict=True)
        worst = [max(relative_error(got, want), error) for got, want, error in pairs]
    print("\nAgainst the model's own framework, at worst:")
    for name, error in zip(names, worst, strict=True):
        print(f"  {name}: relative error {error:.3g}")
        if error > tolerance:
            message = f"'{name}' differs from the framework's answer, by {error:.3g} of its size"
            warnings.warn(message, stacklevel=4)
