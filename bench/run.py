#!/usr/bin/env python3
"""Modelled cycles, compile time and simulation time, beside the peers'.

example: bench/run.py minilm 'matmul-*' --columns cycles,compile

columns:
  cycles     modelled, beside the roofline and any figure published for real hardware
  compile    tilec's time and peak memory
  simulate   tile-sim's run time and peak memory, for models with weights
  pytorch, onnxruntime
             that peer's f32 forward pass, in turns with the simulator
  iree       iree-compile's time and peak memory, for this machine's CPU

Run it in a Python that has what make_model.py needs, and iree-base-compiler for that column.
"""

import argparse
import fnmatch
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from measure import Command, Failed, Usage, measure, measure_with_stats, print_table, typical
from workloads import GRAPHS, MODELS, Workload

ROOT = Path(__file__).resolve().parent.parent
PEER = ROOT / "bench" / "peer.py"
PEERS = ("pytorch", "onnxruntime")
COLUMNS = ("cycles", "compile", "simulate", *PEERS, "iree")
# A peer's threads spin for a while after a pass, and would slow whatever runs next.
SETTLE_SECONDS = 0.3

Row = dict[str, object]


def find_model(workload: Workload, options: argparse.Namespace) -> Path:
    """A pretrained model is exported on first use."""
    if workload in GRAPHS:
        return options.shared / "graphs" / f"{workload.name}.mlir"
    case = options.models / workload.name
    if not (case / "calibration" / "2").exists():
        measure([sys.executable, options.shared / "tools/make_model.py", workload.name, case], 3600)
    return case / "model.mlir"


def compile_model(
    workload: Workload, model: Path, package: Path, options: argparse.Namespace
) -> Row:
    command = [options.bin / "tilec", model, "-o", package, f"--threads={options.threads}"]
    command += workload.flags.split()
    if workload in GRAPHS:
        command.append("--no-weights")
    elif "f8" in command:
        command += ["--calibrate", model.parent / "calibration"]
    repeats = options.repeats if "compile" in options.columns else 1
    runs = [measure_with_stats(command, options.timeout) for _ in range(repeats)]
    usage, stats = typical([usage for usage, _ in runs]), runs[0][1]

    row: Row = {}
    if "cycles" in options.columns:
        row |= {"modelled cycles": stats["cycles"], "roofline": round(stats["roofline_cycles"])}
        row["× roofline"] = stats["cycles"] / max(stats["roofline_cycles"], 1)
        row["published"] = "{:,} ({})".format(*workload.published) if workload.published else ""
    if "compile" in options.columns:
        row |= {"compile s": usage.seconds, "compile MiB": usage.mebibytes}
    return row


def time_pass(name: str, peer: subprocess.Popen[bytes]) -> float:
    assert peer.stdin and peer.stdout
    peer.stdin.write(b"\n")
    if not (answer := peer.stdout.readline()):
        raise Failed(f"{name} could not run the model")
    time.sleep(SETTLE_SECONDS)
    return float(answer)


def simulate(case: Path, package: Path, options: argparse.Namespace) -> Row:
    """The simulator and its peers take turns, so that a busy moment slows them alike."""
    threads = f"--threads={options.threads}"
    command = [options.bin / "tile-sim", package, threads, "--output-dir", package.parent]
    command += [f"--input={file}" for file in sorted(case.glob("input_*.npy"))]
    runs, peers = [], {}
    times: dict[str, list[float]] = {name: [] for name in PEERS if name in options.columns}
    with ExitStack() as stack:
        for name in times:
            peer: Command = [sys.executable, PEER, name, case, "--shared", options.shared]
            child = subprocess.Popen(
                [*peer, threads], 0, stdin=subprocess.PIPE, stdout=subprocess.PIPE
            )
            peers[name] = stack.enter_context(child)
            time_pass(name, child)  # The first loads the model and warms the caches.
        for _ in range(options.repeats):
            usage, stats = measure_with_stats(command, options.timeout)
            runs.append(Usage(stats["seconds"]["run"], usage.mebibytes))
            for name, child in peers.items():
                times[name].append(time_pass(name, child))

    ours = typical(runs)
    row: Row = {"simulate s": ours.seconds, "simulate MiB": ours.mebibytes}
    for name, seconds in times.items():
        median = statistics.median(seconds)
        row |= {f"{name} s": median, f"× {name}": ours.seconds / median}
    return row


def with_iree_parameters(text: str) -> str:
    """IREE has its own spelling for weights that arrive at run time."""
    declaration = r'ml_program\.global private @("?([^"(]+)"?)\(.*\) :'
    text = re.sub(
        declaration, r'util.global private @\1 = #flow.parameter.named<"model"::"\2"> :', text
    )
    return text.replace("ml_program.global_load_const", "util.global.load")


def compile_with_iree(model: Path, scratch: Path, options: argparse.Namespace) -> Row:
    search = f"{Path(sys.executable).parent}{os.pathsep}{os.environ.get('PATH', '')}"
    if not (program := shutil.which("iree-compile", path=search)):
        raise Failed("iree-compile is missing: pip install iree-base-compiler")
    target = ["--iree-hal-target-device=local", "--iree-hal-local-target-device-backends=llvm-cpu"]
    source, output = scratch / "iree.mlir", scratch / "iree.vmfb"
    source.write_text(with_iree_parameters(model.read_text()))
    usage = measure(
        [program, source, *target, "--iree-llvmcpu-target-cpu=host", "-o", output], options.timeout
    )
    return {"IREE s": usage.seconds, "IREE MiB": usage.mebibytes}


def benchmark(workload: Workload, options: argparse.Namespace, failures: list[str]) -> Row:
    row: Row = {"workload": workload.name, "flags": workload.flags}
    simulates = workload in MODELS and options.columns & {"simulate", *PEERS}
    try:
        with tempfile.TemporaryDirectory() as scratch:
            model, package = find_model(workload, options), Path(scratch, "model.pkg")
            if simulates or options.columns & {"cycles", "compile"}:
                row |= compile_model(workload, model, package, options)
            if simulates:
                row |= simulate(model.parent, package, options)
            if "iree" in options.columns:
                row |= compile_with_iree(model, Path(scratch), options)
    except (Failed, OSError) as failure:
        failures.append(f"{workload.name}: {failure}")
    return row


def parse_options() -> tuple[list[Workload], argparse.Namespace]:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
    parser.add_argument("names", nargs="*", default=["*"], help="globs, or 'models' or 'graphs'")
    parser.add_argument("--columns", type=lambda text: set(text.split(",")), default=set(COLUMNS))
    parser.add_argument("--repeats", type=int, default=3, help="times are medians of this many")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--timeout", type=float, default=600, help="seconds for one command")
    parser.add_argument("--bin", type=Path, default=ROOT / "build" / "bin")
    parser.add_argument(
        "--shared", type=Path, default=ROOT.parent / "shared", help="has graphs/ and tools/"
    )
    parser.add_argument(
        "--models", type=Path, default=cache / "tilec" / "models", help="for exports"
    )
    parser.add_argument("--json", type=Path, help="also write the rows here")
    options = parser.parse_args()
    if unknown := options.columns - set(COLUMNS):
        parser.error(f"no column '{unknown.pop()}'; there are: {', '.join(COLUMNS)}")
    if options.repeats < 1:
        parser.error("--repeats must be at least 1")

    chosen: list[Workload] = []
    for name in options.names:
        matches = [w for w in MODELS + GRAPHS if fnmatch.fnmatch(w.name, name)]
        if not (group := {"models": MODELS, "graphs": GRAPHS}.get(name, matches)):
            parser.error(
                f"no workload '{name}'; there are: {', '.join(w.name for w in MODELS + GRAPHS)}"
            )
        chosen += group
    return list(dict.fromkeys(chosen)), options


def main() -> int:
    workloads, options = parse_options()
    rows, failures = [], list[str]()
    for workload in workloads:
        print(f"measuring {workload.name}", file=sys.stderr)
        rows.append(benchmark(workload, options, failures))
    print_table(rows)
    if options.json:
        options.json.write_text(json.dumps(rows, indent=2, ensure_ascii=False) + "\n")
    for failure in failures:
        print(f"error: {failure}", file=sys.stderr)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
