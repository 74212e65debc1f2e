"""Runs programs on upstream's mlir-runner, many to a process."""

import io
import os
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from .builder import DTYPES, Value, listed
from .generate import Program

LLVM = Path(os.environ.get("TILEC_LLVM", "/usr/lib/llvm-22"))
PASSES = (
    "--one-shot-bufferize=bufferize-function-boundaries allow-return-allocs-from-loops"
    " function-boundary-type-conversion=identity-layout-map",
    "--convert-linalg-to-loops",
    "--expand-strided-metadata",
    "--lower-affine",
    "--arith-expand",
    "--convert-scf-to-cf",
    "--convert-math-to-llvm",
    "--convert-math-to-libm",
    "--convert-to-llvm",
    "--reconcile-unrealized-casts",
)
# The C library's own functions move the tensors, as raw bytes on standard input and output.
PRELUDE = """
func.func private @read(i32, i64, i64) -> i64
func.func private @write(i32, i64, i64) -> i64
"""


def is_mlir_21() -> bool:
    return b"version 21." in subprocess.check_output([LLVM / "bin" / "mlir-opt", "--version"])


def size_in_bytes(value: Value) -> int:
    return value.data.size * np.dtype(DTYPES[value.element]).itemsize


def memref(value: Value) -> str:
    return value.type.replace("tensor", "memref")


def transfer(call: str, descriptor: int, name: str, value: Value) -> Iterator[str]:
    yield f"{name}.at = memref.extract_aligned_pointer_as_index {name} : {memref(value)} -> index"
    yield f"{name}.address = arith.index_cast {name}.at : index to i64"
    yield f"{name}.file = arith.constant {descriptor} : i32"
    yield f"{name}.bytes = arith.constant {size_in_bytes(value)} : i64"
    yield f"func.call @{call}({name}.file, {name}.address, {name}.bytes) : (i32, i64, i64) -> i64"


def driver(program: Program) -> Iterator[str]:
    yield program.text.replace("@main", f"@program{program.seed}")
    yield f"func.func @drive{program.seed}() {{"
    for i, v in enumerate(program.inputs):
        yield f"%in{i} = memref.alloc() : {memref(v)}"
        yield from transfer("read", 0, f"%in{i}", v)
        yield f"%x{i} = bufferization.to_tensor %in{i} restrict writable : {memref(v)} to {v.type}"
    arguments = listed(f"%x{i}" for i in range(len(program.inputs)))
    signature = (
        f"({listed(v.type for v in program.inputs)}) -> ({listed(v.type for v in program.results)})"
    )
    yield f"%y:{len(program.results)} = func.call @program{program.seed}({arguments}) : {signature}"
    for i, v in enumerate(program.results):
        yield f"%out{i} = memref.alloc() : {memref(v)}"
        yield (
            f"bufferization.materialize_in_destination %y#{i} in writable %out{i}"
            f" : ({v.type}, {memref(v)}) -> ()"
        )
        yield from transfer("write", 1, f"%out{i}", v)
    yield "return\n}"


def run_reference(programs: Sequence[Program]) -> list[list[np.ndarray]]:
    """The results of each program."""
    calls = "".join(f"func.call @drive{program.seed}() : () -> ()\n" for program in programs)
    drivers = "\n".join(line for program in programs for line in driver(program))
    text = f"{PRELUDE}{drivers}\nfunc.func @main() {{\n{calls}return\n}}\n"
    with tempfile.TemporaryDirectory() as scratch:
        lowered, inputs, outputs = (Path(scratch, name) for name in ("code.mlir", "in", "out"))
        lower = [LLVM / "bin/mlir-opt", *PASSES, "--mlir-disable-threading", "-o", lowered]
        subprocess.run(lower, input=text, text=True, check=True)
        inputs.write_bytes(b"".join(a.tobytes() for p in programs for a in p.input_arrays()))
        run = [LLVM / "bin/mlir-runner", lowered, "-O0", "--entry-point-result=void"]
        run.append(f"--shared-libs={next(LLVM.glob('lib/libmlir_c_runner_utils.so*'))}")
        # Files, since a pipe may move fewer bytes than were asked for.
        with inputs.open("rb") as stdin, outputs.open("wb") as stdout:
            subprocess.run(run, stdin=stdin, stdout=stdout, check=True)
        stream = io.BytesIO(outputs.read_bytes())

    def read(value: Value) -> np.ndarray:
        data = stream.read(size_in_bytes(value))
        if value.element == "i1":  # Only the lowest bit is defined.
            return (np.frombuffer(data, np.uint8) % 2 == 1).reshape(value.shape)
        return np.frombuffer(data, DTYPES[value.element]).reshape(value.shape)

    return [[read(value) for value in program.results] for program in programs]


def breaks_bounds(program: Program, results: Sequence[np.ndarray]) -> str | None:
    """If the reference strays further than the generator allows, one of the two is wrong."""
    for i, (value, result) in enumerate(zip(program.results, results, strict=True)):
        within = abs(result - value.data) <= value.error if value.is_float else result == value.data
        if not np.all(within):
            return f"mlir-runner's result {i} is outside the generator's error bounds"
    return None
