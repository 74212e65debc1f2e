"""Where the programs under test are, and the Python package that was built with them."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("TILEC_BIN", ROOT / "build" / "bin")).absolute()
PYTHON_PACKAGE = BIN.parent / "python"
DIGITS = ROOT / "examples" / "digits"


def run(tool, *arguments, exit_code=0):
    done = subprocess.run([BIN / tool, *arguments], capture_output=True, text=True, check=False)
    assert done.returncode == exit_code, done.stderr
    return done


def table_rows(refused):
    """An importer's refused operators and their reasons, as the docs list them."""
    return "".join(
        f"| {', '.join(f'`{name}`' for name in names.split())} | {reason} |\n"
        for reason, names in refused.items()
    )


def mpirun(ranks, *arguments, under=()):
    launcher = shutil.which("mpiexec.hydra") or pytest.skip("no mpirun: install MPICH")
    local = ["-launcher", "fork", "-hosts", "127.0.0.1", "-iface", "lo", "-n", str(ranks)]
    command = [*under, launcher, *local, BIN / "tile-sim", *arguments]
    environment = os.environ | {"UCX_TLS": "sm,self"}
    done = subprocess.run(command, capture_output=True, text=True, env=environment, check=False)
    if "built without MPI" in done.stderr:
        pytest.skip("tile-sim was built without MPI")
    return done
