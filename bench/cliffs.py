#!/usr/bin/env python3
"""Looks for cliffs: a random problem that costs more than a harder one, or on a better machine."""

import argparse
import json
import random
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from measure import print_table
from problems import Problem, random_problem

ROOT = Path(__file__).resolve().parent.parent
DOES_NOT_FIT = 3
# The most that each ratio may be.
LIMITS = {
    "sizes rounded up to 16": 1.10,
    "more tiles": 1.03,
    "more memory": 1.03,
    "faster links": 1.03,
    "twice the batch": 1.03,
    "a smaller problem fits": 1.0,
    "the estimate": 1.10,
}


@dataclass(frozen=True)
class Finding:
    law: str
    ratio: float
    case: str

    @property
    def holds(self) -> bool:
        return self.ratio <= LIMITS[self.law]


def stats_of(tilec: Path, problem: Problem, flags: str) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as scratch:
        model, stats = Path(scratch, "model.mlir"), Path(scratch, "stats.json")
        model.write_text(problem.make(*problem.sizes))
        files = [model, "-o", Path(scratch, "model.pkg"), "--stats", stats]
        command: list[Any] = [tilec, *files, "--no-weights", "--no-stream", "-q", *flags.split()]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode not in (0, DOES_NOT_FIT):
            raise RuntimeError(f"{problem} {flags}: {done.stderr}")
        return json.loads(stats.read_bytes())


def findings(tilec: Path, seed: int) -> Iterator[Finding]:
    chance = random.Random(seed)
    problem, tiles = random_problem(chance), chance.choice([46, 147, 368, 1000])
    machine = f"--tiles {tiles}"

    def cycles(which: Problem = problem, flags: str = machine) -> float:
        stats = stats_of(tilec, which, flags)
        return stats["cycles"] if stats["fits"] else float("inf")

    def finding(law: str, ratio: float) -> Finding:
        return Finding(law, ratio, f"seed {seed}: {problem} {machine}")

    stats = stats_of(tilec, problem, machine)
    own, (rows, *others) = stats["cycles"], problem.sizes
    rounded = replace(problem, sizes=tuple(-(-size // 16) * 16 for size in problem.sizes))
    yield finding("sizes rounded up to 16", own / cycles(rounded))
    yield finding("more tiles", cycles(flags=f"--tiles {tiles + chance.randint(1, 400)}") / own)
    yield finding("more memory", cycles(flags=f"{machine} --set tile_memory_bytes=1000000") / own)
    linked = f"{machine} --chips 2"
    quicker = cycles(flags=f"{linked} --set link_bytes_per_cycle=68")
    yield finding("faster links", quicker / cycles(flags=linked))
    if problem.has_batch:
        yield finding(
            "twice the batch", cycles(replace(problem, sizes=(2 * rows, *others))) / own / 2
        )
    yield finding("the estimate", 1 + abs(stats["estimated_cycles"] / own - 1))

    cramped = f"--tiles {chance.randint(2, 8)}"
    smaller = replace(problem, sizes=tuple(size - chance.randint(0, 20) for size in problem.sizes))
    if stats_of(tilec, problem, cramped)["fits"]:
        yield finding(
            "a smaller problem fits",
            1 if stats_of(tilec, smaller, cramped)["fits"] else float("inf"),
        )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0, help="that of the first problem")
    parser.add_argument("--bin", type=Path, default=ROOT / "build" / "bin")
    options = parser.parse_args()
    seeds = range(options.seed, options.seed + options.count)
    found = [finding for seed in seeds for finding in findings(options.bin / "tilec", seed)]
    for finding in found:
        if not finding.holds:
            print(f"{finding.case}: {finding.law}: {finding.ratio:.3f}")
    rows = []
    for law, limit in LIMITS.items():
        own = [finding for finding in found if finding.law == law]
        worst = max((float(finding.ratio) for finding in own), default=0.0)
        held = sum(finding.holds for finding in own)
        rows.append({"law": law, "limit": limit, "tried": len(own), "held": held, "worst": worst})
    print_table(rows)
    return int(not all(finding.holds for finding in found))


if __name__ == "__main__":
    sys.exit(main())
