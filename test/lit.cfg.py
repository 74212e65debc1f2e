"""The lit suite. Run it from the build folder: lit -sv build/test, or build/test/Dialect/Mid."""

import os
import shlex
from pathlib import Path

import lit.formats

here = Path(__file__).parent

config.name = "tilec"
config.test_format = lit.formats.ShTest()
config.test_source_root = str(here)
config.suffixes = [".mlir", ".test"]
config.excludes = ["end-to-end", "fuzz", "samples", "unit"]
config.environment["PATH"] = os.pathsep.join([*config.tool_folders, os.environ["PATH"]])

config.substitutions += [
    ("%docs", shlex.quote(str(here.parent / "docs"))),
    # Prints every case of a file, then reads that back, in the generic form too.
    (
        "%round-trip",
        "tile-opt --split-input-file %s"
        " | tile-opt --split-input-file --mlir-print-op-generic"
        " | tile-opt --split-input-file",
    ),
]
