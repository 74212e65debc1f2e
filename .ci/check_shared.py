#!/usr/bin/env python3
"""Runs the conformance cases and the referee of a folder of shared material."""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BIN = ROOT / "build" / "bin"
MACHINES = ("", "--tiles 7")
REFEREED_GRAPHS = {
    "matmul-1024-f16": "",
    "minilm-b1": "--precision f16",
    "minilm-1-layer-eager": "--tiles 333 --chips 2",
    "mlp-3-blocks-b2": "--precision f8",
}
# The cycles that these had when they were last recorded. None may rise by more than TOLERANCE.
GUARDED = Path(__file__).with_name("cycles.json")
TOLERANCE = 1.01


def check_guarded(shared: Path, record: bool) -> list[str]:
    recorded, measured = json.loads(GUARDED.read_text()), {}
    with tempfile.TemporaryDirectory() as scratch:
        for command in recorded:
            name, *flags = command.split()
            files = ["-o", f"{scratch}/pkg", "--stats", "-", "--no-weights", "-q"]
            stats = subprocess.check_output(
                [BIN / "tilec", shared / "graphs" / name, *flags, *files]
            )
            measured[command] = json.loads(stats)["cycles"]
    if record:
        GUARDED.write_text(json.dumps(measured, indent=2) + "\n")
    print(f"{len(measured)} cycle counts guarded")
    return [
        f"{command}: {cycles:,} cycles, up from {recorded[command]:,}"
        for command, cycles in measured.items()
        if cycles > TOLERANCE * recorded[command]
    ]


def check_cases(shared: Path, flags: str) -> list[str]:
    """A case may fail only by a clean refusal, and only if the manual names it."""
    documented = set(re.findall(r"`(\w+)`", (ROOT / "docs" / "unsupported.md").read_text()))
    runner = [sys.executable, str(shared / "tools" / "run_cases.py"), str(shared / "cases")]
    options = [f"--bin={BIN}", f"--tilec={flags}", "--sim=--check"]
    done = subprocess.run(runner + options, capture_output=True, text=True, check=False)
    machine = flags or "the default machine"
    summary = re.search(r"^(\d+) passed, (\d+) failed$", done.stdout, re.MULTILINE)
    if not summary:
        return [f"run_cases.py did not finish with {machine}: {done.stderr}"]
    print(f"cases with {machine}: {summary[1]} right, {summary[2]} not")
    return [
        f"{name} with {machine}: {cause}"
        for name, cause in re.findall(r"^FAIL (\S+): (.*)$", done.stdout, re.MULTILINE)
        if not (name in documented and re.match(r"tilec exited [13]:", cause))
    ]


def check_cycles(shared: Path, model: Path, flags: str) -> list[str]:
    """The referee accepts the schedule, and counts what the compiler and the simulator count."""
    with tempfile.TemporaryDirectory() as scratch:
        package, compiled, simulated = (Path(scratch, name) for name in ("pkg", "a.json", "b.json"))
        options = ["--no-weights", "-q", *flags.split()]
        try:
            subprocess.check_call(
                [BIN / "tilec", model, "-o", package, "--stats", compiled, *options]
            )
            subprocess.check_call(
                [BIN / "tile-sim", package, "--timing-only", "-q", "--stats", simulated]
            )
            schedule = subprocess.check_output([BIN / "tile-inspect", package, "--schedule"])
            verdict = subprocess.check_output(
                [sys.executable, shared / "tools" / "referee.py"], input=schedule
            )
        except subprocess.CalledProcessError as error:
            return [f"{model} {flags}: {error}"]
        counts = [
            json.loads(text)["cycles"]
            for text in (verdict, compiled.read_bytes(), simulated.read_bytes())
        ]
    if len(set(counts)) > 1:
        return [f"{model} {flags}: the referee, the compiler and the simulator count {counts}"]
    return []


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("--record", action="store_true", help="only record the guarded cycles")
    options = parser.parse_args()
    shared = options.shared
    if options.record:
        print(*check_guarded(shared, record=True), sep="\n")
        return 0

    small = [ROOT / "examples/digits/model.mlir", *sorted(shared.glob("cases/edge/*/model.mlir"))]
    refereed = [(model, flags) for model in small for flags in MACHINES]
    refereed += [
        (shared / "graphs" / f"{name}.mlir", flags) for name, flags in REFEREED_GRAPHS.items()
    ]
    with ThreadPoolExecutor(len(MACHINES)) as pool:
        jobs = [pool.submit(check_cases, shared, flags) for flags in MACHINES]
        jobs += [pool.submit(check_cycles, shared, model, flags) for model, flags in refereed]
    faults = [fault for job in jobs for fault in job.result()] + check_guarded(shared, record=False)
    print(f"{len(refereed)} schedules given to the referee")
    for fault in faults:
        print(f"error: {fault}", file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
