"""Where the programs under test are, and the Python package that was built with them."""

import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("TILEC_BIN", ROOT / "build" / "bin")).absolute()
PYTHON_PACKAGE = BIN.parent / "python"
DIGITS = ROOT / "examples" / "digits"


def run(tool, *arguments, exit_code=0):
    done = subprocess.run([BIN / tool, *arguments], capture_output=True, text=True, check=False)
    assert done.returncode == exit_code, done.stderr
    return done
