"""Turns a framework's model into the compiler's input: model.mlir and weights.safetensors.

Each front end is imported late, since each is an optional extra.
"""

import functools
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from tilec.errors import Error, require_extra
from tilec.verification import Reference

# An op in text, or the producer's name at the start of portable bytecode.
STABLEHLO = rb'= "?(stablehlo|chlo)\.|^ML\xefR.StableHLO'


def mentions(path: Path, pattern: bytes) -> bool:
    """Whether the file exists, and a line of it matches."""
    if not path.is_file():
        return False
    with path.open("rb") as lines:
        return any(map(re.compile(pattern).search, lines))


def needs_import(path: Path) -> bool:
    """Whether the file is one for the importer, and not for the compiler itself."""
    is_framework_file = path.suffix.lower() in (".onnx", ".pt2")
    return is_framework_file or mentions(path, rb"!torch\.vtensor|" + STABLEHLO)


def import_file(
    source: str | os.PathLike[str],
    folder: str | os.PathLike[str],
    dims: Mapping[str, int] | None = None,
    shapes: Mapping[str | int, Sequence[int]] | None = None,
) -> None:
    """Imports an .onnx or .pt2 file, StableHLO, or MLIR in the `torch` dialect into `folder`.

    `dims` fixes symbolic dimensions by name. `shapes` fixes an ONNX file's inputs, by name or
    number. A dimension that neither fixes stays `?`.
    """
    path = Path(source)
    if not path.is_file():
        raise Error(f"cannot read '{path}': no such file")
    if (output := Path(folder, "model.mlir")).exists() and output.samefile(path):
        raise Error(f"'{output}' is an input, and would be overwritten")
    match path.suffix.lower():
        case ".onnx":
            require_extra("onnx", "importing an ONNX file")
            from tilec.importer.onnx.reading import import_onnx

            import_onnx(path, Path(folder), dims or {}, shapes or {})
        case ".pt2":
            require_extra("torch", "importing a .pt2 file")
            from tilec.importer.from_pt2 import read_pt2

            read_pt2(path, dims or {}).write(Path(folder))
        case _ if mentions(path, STABLEHLO):
            require_extra("jax", "importing StableHLO")
            from tilec.importer.jax.from_stablehlo import import_stablehlo

            check_dims(dims or {}, set())
            import_stablehlo(path, Path(folder))
        case ".mlir":
            require_extra("mlir", "importing the torch dialect")
            from tilec.importer.from_text import read_torch_dialect

            if dims:
                raise Error(f"'{path}' has no named dimensions: fix its sizes with tilec --shape")
            read_torch_dialect(path).write(Path(folder))
        case _:
            raise Error(f"cannot import '{path}': expected a name ending in .onnx, .pt2 or .mlir")


def reference_of(source: str | os.PathLike[str]) -> Reference | None:
    """What runs an imported file in its own framework, if anything does."""
    path = Path(source)
    match path.suffix.lower():
        case ".pt2":
            from tilec.importer.from_pt2 import run_reference

            return functools.partial(run_reference, path)
        case ".onnx":
            from tilec.importer.onnx.runtime import runtime_reference

            return runtime_reference(path)
    return None


def check_dims(dims: Mapping[str, int], known: set[str]) -> None:
    if unknown := sorted(dims.keys() - known):
        names = ", ".join(sorted(known)) or "none"
        raise Error(f"the model has no dimension '{unknown[0]}'; its symbolic ones are: {names}")
