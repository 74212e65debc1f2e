"""Runs a program for its time and peak memory, and prints tables of the results."""

import json
import os
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Command = Sequence[str | Path]


class Failed(Exception):
    """A command that gave no figure, and why."""


@dataclass
class Usage:
    seconds: float
    mebibytes: float


def measure(command: Command, timeout: float) -> Usage:
    """A child's peak memory starts at its parent's, so this process must stay small."""
    with tempfile.TemporaryFile("w+", errors="replace") as errors:
        start = time.perf_counter()
        child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=errors)
        alarm = threading.Timer(timeout, child.kill)
        alarm.start()
        try:
            _, status, resources = os.wait4(child.pid, 0)
        finally:
            alarm.cancel()
        seconds = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode:
            errors.seek(0)
            cause = next(
                (line.strip() for line in errors if "error" in line), f"status {child.returncode}"
            )
            cause = f"no answer in {timeout:g} s" if seconds >= timeout else cause[:200]
            raise Failed(f"{Path(command[0]).name}: {cause}")
    return Usage(seconds, resources.ru_maxrss / 1024)


def typical(runs: Sequence[Usage]) -> Usage:
    """The median time, and the most memory."""
    return Usage(statistics.median(run.seconds for run in runs), max(run.mebibytes for run in runs))


def measure_with_stats(command: Command, timeout: float) -> tuple[Usage, dict[str, Any]]:
    """For tilec and tile-sim."""
    with tempfile.TemporaryDirectory() as scratch:
        stats = Path(scratch, "stats.json")
        return measure([*command, "-q", "--stats", stats], timeout), json.loads(stats.read_bytes())


def cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
    return f"{value:,}" if isinstance(value, int) else str(value)


def print_table(rows: Sequence[Mapping[str, object]]) -> None:
    """As Markdown. A row may lack some columns."""
    columns = list(dict.fromkeys(column for row in rows for column in row))
    lines = [columns, *([cell(row.get(column, "")) for column in columns] for row in rows)]
    widths = [max(map(len, cells)) for cells in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    for line in lines:
        print("|", " | ".join(map(str.ljust, line, widths)), "|")
