"""Checks a range of seeds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from .check import check, write_case
from .generate import generate
from .reference import breaks_bounds, run_reference

TILE_COUNTS = (1, 7, 64, 1472, 2, 13, 333)


@dataclass
class Settings:
    tools: Path
    # Where each failing program is left, as a case.
    keep: Path
    tile_counts: Sequence[int] = TILE_COUNTS
    # How many of those each program runs on. They rotate with the seed.
    machines: int = 2

    def tiles_for(self, seed: int) -> Iterator[int]:
        count = len(self.tile_counts)
        return (self.tile_counts[(seed + i) % count] for i in range(min(self.machines, count)))


def check_seeds(settings: Settings, seeds: range) -> list[str]:
    """One line for each program that fails."""
    programs, failures = [generate(seed) for seed in seeds], []
    for program, expected in zip(programs, run_reference(programs), strict=True):
        failure = breaks_bounds(program, expected)
        for tiles in settings.tiles_for(program.seed):
            if not failure and (fault := check(program, expected, settings.tools, tiles)):
                failure = f"--tiles {tiles}: {fault}"
        if failure:
            case = settings.keep / f"seed-{program.seed}"
            write_case(program, expected, case)
            (case / "failure.txt").write_text(failure + "\n")
            failures.append(f"FAIL {case} {failure}")
    return failures
