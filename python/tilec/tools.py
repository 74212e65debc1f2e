"""Finds and runs the programs that were built with this package."""

import contextlib
import importlib.metadata
import os
import shutil
import subprocess
import warnings
from collections.abc import Iterator
from pathlib import Path

from tilec.errors import DoesNotFitError, Error

StrPath = str | os.PathLike[str]

EXIT_DOES_NOT_FIT = 3
STDERR = 2
# Under mpirun, these would make a child take itself for one of the job's processes.
MPI_VARIABLES = ("PMI_", "OMPI_COMM_WORLD_")


def candidates(name: str) -> Iterator[Path]:
    if folder := os.environ.get("TILEC_BIN"):
        yield Path(folder, name)
    # A build folder's package links to its programs, and pip records where it installed them.
    yield Path(__file__).parent / "bin" / name
    for distribution in importlib.metadata.distributions(name="tilec"):
        yield from (Path(file.locate()) for file in distribution.files or () if file.name == name)
    if found := shutil.which(name):
        yield Path(found)


def find_tool(name: str) -> Path:
    for path in candidates(name):
        if path.is_file():
            return path
    raise Error(f"cannot find the program '{name}': set TILEC_BIN to the folder that holds it")


def run_tool(name: str, *arguments: StrPath) -> subprocess.CompletedProcess[str]:
    """Its errors become exceptions, and its warnings Python's."""
    command = [find_tool(name), *arguments]
    environment = {k: v for k, v in os.environ.items() if not k.startswith(MPI_VARIABLES)}
    # What the program prints is captured, so its progress needs another way to the terminal.
    with contextlib.ExitStack() as cleanup:
        terminal = [os.dup(STDERR)] if os.isatty(STDERR) else []
        for descriptor in terminal:
            cleanup.callback(os.close, descriptor)
            environment["TILEC_PROGRESS_FD"] = str(descriptor)
        done = subprocess.run(
            command,
            env=environment,
            pass_fds=terminal,
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
        )
    if done.returncode:
        kind = DoesNotFitError if done.returncode == EXIT_DOES_NOT_FIT else Error
        raise kind(done.stderr.strip() or f"{name} ended with status {done.returncode}")
    for warning in f"\n{done.stderr}".split("\nwarning: ")[1:]:
        warnings.warn(warning.strip(), stacklevel=3)
    return done
