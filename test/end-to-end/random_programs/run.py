"""Checks a range of seeds."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .check import check, write_case
from .generate import Program, generate
from .reference import breaks_bounds, run_reference

TILE_COUNTS = (1, 7, 64, 1472, 2, 13, 333)
CHIP_COUNTS = (1, 2, 1, 3)
# The programs are small, so a plan says how little room they have: (piece_bytes, live_bytes).
ROOMS = ((32, 64), (256, 0), (128, 512), (1024, 1024), (64, 4096))


@dataclass
class Settings:
    tools: Path
    # Where each failing program is left, as a case.
    keep: Path
    tile_counts: Sequence[int] = TILE_COUNTS
    # How many of those each program runs on. They rotate with the seed.
    machines: int = 2

    def runs_of(self, program: Program) -> Iterator[tuple[list[str], dict[str, Any]]]:
        """The flags and the plan of each run. The last one loops over pieces, and spills."""
        count = len(self.tile_counts)
        precision = [f"--precision={program.precision}"] if program.precision else []
        for turn in range(program.seed, program.seed + min(self.machines, count)):
            tiles = self.tile_counts[turn % count]
            # Several whole chips take long to plan, and show nothing that small ones do not.
            chips = CHIP_COUNTS[turn % len(CHIP_COUNTS)] if tiles <= 64 else 1
            piece, live = ROOMS[program.seed % len(ROOMS)]
            cramped = {"memory": {"piece_bytes": piece, "live_bytes": live}}
            plan = cramped if turn == program.seed + self.machines - 1 else {}
            yield [f"--tiles={tiles}", f"--chips={chips}", *precision], plan


def check_seeds(settings: Settings, seeds: range) -> list[str]:
    """One line for each program that fails."""
    programs, failures = [generate(seed) for seed in seeds], []
    for program, expected in zip(programs, run_reference(programs), strict=True):
        failure = breaks_bounds(program, expected)
        for flags, plan in settings.runs_of(program):
            if not failure and (fault := check(program, expected, settings.tools, flags, plan)):
                failure = f"{' '.join(flags)}, plan {json.dumps(plan)}: {fault}"
        if failure:
            case = settings.keep / f"seed-{program.seed}"
            write_case(program, expected, case)
            (case / "failure.txt").write_text(failure + "\n")
            failures.append(f"FAIL {case} {failure}")
    return failures
