#!/usr/bin/env python3
"""Compiles the digit transformer, runs it on the simulator, and compares with PyTorch's answers."""

import argparse
import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np

HERE = Path(__file__).parent
SHADES = " .:+#"
DRAWN = 5
LEAST_COSINE = 0.999


def run(*command: str | Path) -> None:
    print(f"\n$ {shlex.join(map(str, command))}", flush=True)
    if status := subprocess.call(command):
        sys.exit(f"error: {Path(command[0]).name} ended with status {status}")


def draw(images: np.ndarray, predictions: np.ndarray) -> None:
    """Side by side, with each pixel two characters wide."""
    shades = np.rint(images * (len(SHADES) - 1)).astype(int)
    for rows in shades.transpose(1, 0, 2):
        print("".join(SHADES[shade] * 2 for shade in rows.flat).rstrip())
    print("".join(f"reads {digit}".center(16) for digit in predictions).rstrip())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--bin", type=Path, default=Path("build/bin"), help="where the programs are"
    )
    parser.add_argument("--output-dir", type=Path, default=Path("build/demo"))
    options = parser.parse_args()
    out, here = options.output_dir, Path(os.path.relpath(HERE))
    out.mkdir(parents=True, exist_ok=True)
    package, report, stats = out / "digits.pkg", out / "report.html", out / "stats.json"

    flags = ["--precision", "f16", "--report", report, "--stats", stats]
    run(options.bin / "tilec", here / "model.mlir", "-o", package, *flags)
    run(options.bin / "tile-sim", package, "--input", here / "input_0.npy", "--output-dir", out)

    logits, expected = np.load(out / "output_0.npy"), np.load(here / "expected_0.npy")
    labels, predictions = np.load(here / "labels.npy"), logits.argmax(1)
    agreeing = np.sum(predictions == expected.argmax(1))
    cosine = np.vdot(logits, expected) / (np.linalg.norm(logits) * np.linalg.norm(expected))
    print()
    draw(np.load(here / "input_0.npy")[:DRAWN], predictions[:DRAWN])
    print("\nsimulator ", *predictions)
    print("PyTorch   ", *expected.argmax(1))
    print("label     ", *labels)
    print(f"\n{agreeing} of {len(labels)} predictions agree with PyTorch's (cosine {cosine:.6f}),")
    print(f"and {np.sum(predictions == labels)} match their labels.")
    print(f"The batch takes {json.loads(stats.read_text())['cycles']:,} modelled cycles.")
    print(f"Open {report} to see where they go.")
    if agreeing < len(labels) or not cosine >= LEAST_COSINE:
        print("error: the simulator's results differ from PyTorch's", file=sys.stderr)
        return 4
    return 0


if __name__ == "__main__":
    sys.exit(main())
