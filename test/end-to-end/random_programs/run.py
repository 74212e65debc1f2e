"""Checks a range of seeds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from .check import check, write_case
from .generate import Program, generate
from .reference import breaks_bounds, run_reference

TILE_COUNTS = (1, 7, 64, 1472, 2, 13, 333)
CHIP_COUNTS = (1, 2, 1, 3)


@dataclass
class Settings:
    tools: Path
    # Where each failing program is left, as a case.
    keep: Path
    tile_counts: Sequence[int] = TILE_COUNTS
    # How many of those each program runs on. They rotate with the seed.
    machines: int = 2

    def flags_for(self, program: Program) -> Iterator[list[str]]:
        count = len(self.tile_counts)
        precision = [f"--precision={program.precision}"] if program.precision else []
        for turn in range(program.seed, program.seed + min(self.machines, count)):
            tiles = self.tile_counts[turn % count]
            # Several whole chips take long to plan, and show nothing that small ones do not.
            chips = CHIP_COUNTS[turn % len(CHIP_COUNTS)] if tiles <= 64 else 1
            yield [f"--tiles={tiles}", f"--chips={chips}", *precision]


def check_seeds(settings: Settings, seeds: range) -> list[str]:
    """One line for each program that fails."""
    programs, failures = [generate(seed) for seed in seeds], []
    for program, expected in zip(programs, run_reference(programs), strict=True):
        failure = breaks_bounds(program, expected)
        for flags in settings.flags_for(program):
            if not failure and (fault := check(program, expected, settings.tools, flags)):
                failure = f"{' '.join(flags)}: {fault}"
        if failure:
            case = settings.keep / f"seed-{program.seed}"
            write_case(program, expected, case)
            (case / "failure.txt").write_text(failure + "\n")
            failures.append(f"FAIL {case} {failure}")
    return failures
