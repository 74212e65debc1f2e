"""`compile`: import the model if need be, and run the tilec program on it."""

import contextlib
import functools
import json
import os
import shutil
import sys
import tempfile
import weakref
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, Unpack, overload

import numpy as np

from tilec.arrays import as_numpy, is_torch
from tilec.calling import Convention, split_arguments
from tilec.errors import Error, require_extra
from tilec.flags import Flags, check_keywords, open_sizes, protect, spell_all
from tilec.importer import import_file, mentions, needs_import, reference_of
from tilec.program import Program
from tilec.tools import StrPath, run_tool
from tilec.verification import NARROW_TYPES, ROUNDING, Reference, compare_with_source, read_samples

Stage = Literal["graph", "mid", "tile", "exchange"]

OPEN_SIZE = rb"tensor<[0-9x]*\?"


def checkpoint_keys(weights: StrPath | None) -> set[str]:
    """The names in a safetensors file, or in those of a folder. The compiler reports a bad one."""
    if not weights:
        return set()
    import safetensors

    path, keys = Path(weights), set[str]()
    folder = path.parent if path.suffix == ".json" else path
    for file in folder.glob("*.safetensors") if folder.is_dir() else [path]:
        with contextlib.suppress(OSError, safetensors.SafetensorError):
            keys.update(safetensors.safe_open(file, "numpy").keys())
    return keys


def import_module(
    module: Any,
    examples: Any,
    dynamic_axes: Mapping[str, int] | int,
    flags: Mapping[str, Any],
    folder: Path,
) -> Convention:
    if not hasattr(module, "named_modules"):
        raise TypeError(f"expected an nn.Module or a path, not {type(module).__name__}")
    require_extra("torch", "compiling an nn.Module")
    from tilec.importer import from_module

    if examples is None:
        raise Error("an nn.Module needs example inputs: tilec.compile(model, example_inputs)")
    args, kwargs = split_arguments(examples)
    dynamic = (dynamic_axes, functools.partial(open_sizes, flags)) if flags.get("dynamic") else None
    keys = checkpoint_keys(flags.get("weights"))
    model, call = from_module.import_module(module, args, kwargs, dynamic, keys)
    model.write(folder)
    return call


def is_jax_function(model: Any, examples: Any) -> bool:
    args, kwargs = split_arguments(examples)
    is_module = hasattr(model, "named_modules")
    return callable(model) and not is_module and not any(map(is_torch, [*args, *kwargs.values()]))


def import_jax(function: Any, examples: Any, is_dynamic: bool, folder: Path) -> Convention:
    require_extra("jax", "compiling a function")
    from tilec.importer.jax.from_function import import_function

    if examples is None:
        raise Error("a function needs example inputs: tilec.compile(function, example_inputs)")
    if is_dynamic:
        raise Error("a JAX function is traced at one size: compile it once for each")
    return import_function(function, *split_arguments(examples), folder)


def import_if_needed(
    model: Path,
    dims: Mapping[str, int] | None,
    shapes: Mapping[str | int, Sequence[int]],
    folder: Path,
) -> Path:
    """The file to give to the compiler."""
    if needs_import(model):
        import_file(model, folder, dims, shapes)
        return folder / "model.mlir"
    if dims:
        raise Error(f"'{model}' has no named dimensions: fix its sizes with shape=")
    return model.absolute()


def example_shapes(examples: Any) -> dict[str | int, Sequence[int]]:
    """By name or number. A scalar has no size to fix."""
    args, kwargs = split_arguments(() if examples is None else examples)
    values: list[tuple[str | int, Any]] = [*enumerate(args), *kwargs.items()]
    return {key: tuple(np.shape(value)) for key, value in values if np.shape(value)}


def write_samples(samples: Any, convention: Convention | None, folder: Path) -> Path:
    """One tensor or one mapping is one sample. Anything else yields several."""
    is_single = isinstance(samples, np.ndarray | Mapping) or is_torch(samples)
    for k, sample in enumerate([samples] if is_single else samples):
        args, kwargs = split_arguments(sample)
        if kwargs and not convention:
            raise Error("a sample for a model from a file lists its inputs in order, not by name")
        (folder / str(k)).mkdir(parents=True)
        for n, value in enumerate(convention.flatten(args, kwargs) if convention else args):
            np.save(folder / str(k) / f"input_{n}.npy", as_numpy(value))
    return folder


def prepare(
    model: Any,
    example_inputs: Any,
    dims: Mapping[str, int] | None,
    dynamic_axes: Mapping[str, int] | int,
    options: dict[str, Any],
    scratch: Path,
) -> tuple[Path, Convention | None]:
    """Imports the model and writes its samples into `scratch`, and points `options` at them."""
    is_dynamic, convention = bool(options.get("dynamic")), None
    if isinstance(model, str | os.PathLike):
        protect(model, options)
        shapes = {} if is_dynamic else example_shapes(example_inputs)
        source = import_if_needed(Path(model), dims, shapes, scratch)
        if shapes and mentions(source, OPEN_SIZE):
            options.setdefault("shape", shapes)
    elif dims:
        raise Error("a module has no named dimensions: its example inputs give its sizes")
    elif is_jax_function(model, example_inputs):
        source = scratch / "model.mlir"
        convention = import_jax(model, example_inputs, is_dynamic, scratch)
    else:
        source = scratch / "model.mlir"
        convention = import_module(model, example_inputs, dynamic_axes, options, scratch)

    for keyword in ("calibrate", "verify"):
        if not isinstance(samples := options.get(keyword), str | os.PathLike | bool | None):
            options[keyword] = write_samples(samples, convention, scratch / keyword)
    return source, convention


@overload
def compile(
    model: Any,
    example_inputs: Any = None,
    *,
    emit: None = None,
    dims: Mapping[str, int] | None = None,
    dynamic_axes: Mapping[str, int] | int = 1,
    check: bool = False,
    pad: bool = False,
    **flags: Unpack[Flags],
) -> Program: ...
@overload
def compile(
    model: Any,
    example_inputs: Any = None,
    *,
    emit: Stage,
    dims: Mapping[str, int] | None = None,
    dynamic_axes: Mapping[str, int] | int = 1,
    **flags: Unpack[Flags],
) -> str: ...
def compile(
    model: Any,
    example_inputs: Any = None,
    *,
    emit: Stage | None = None,
    dims: Mapping[str, int] | None = None,
    dynamic_axes: Mapping[str, int] | int = 1,
    check: bool = False,
    pad: bool = False,
    **flags: Unpack[Flags],
) -> Program | str:
    """Compiles an `nn.Module`, a JAX function, or the path of an .onnx, .pt2 or .mlir file.

    `example_inputs` is one tensor, a tuple of arguments or a mapping of keywords. A module needs
    them; for a file they fix the sizes that it leaves open, as `dims` does by a dimension's name.
    With `dynamic`, `dynamic_axes` says which axis of a module's inputs varies. `check` and `pad`
    are tile-sim's flags. With `emit`, the result is that stage's MLIR.
    """
    check_keywords(flags)
    options: dict[str, Any] = dict(flags)
    with tempfile.TemporaryDirectory(prefix="tilec-") as name:
        scratch = Path(name)
        source, convention = prepare(model, example_inputs, dims, dynamic_axes, options, scratch)
        if emit:
            run_compiler(source, scratch / "emitted.mlir", options | {"emit": emit}, scratch)
            return (scratch / "emitted.mlir").read_text(encoding="utf-8")
        program = build_program(source, options, scratch, convention, check, pad)
        # With other weights than its own, the framework would be running another model.
        if options.get("verify") and not options.get("weights"):
            reference = (
                getattr(convention, "reference", None) if convention else reference_of(model)
            )
            if reference:
                verify(program, reference, source, options)
        return program


def verify(program: Program, reference: Reference, source: Path, flags: Mapping[str, Any]) -> None:
    ports = Program(program._path, threads=flags.get("threads") or 0)

    def run(inputs: Sequence[np.ndarray]) -> Sequence[np.ndarray]:
        ports.reset()
        outputs = ports(*inputs)
        return outputs if isinstance(outputs, tuple) else [outputs]

    samples = read_samples(Path(flags["verify"]), len(program.input_names))
    as_written = "f16" if mentions(source, NARROW_TYPES) else None
    tolerance = max(ROUNDING[flags.get("precision")], ROUNDING[as_written])
    compare_with_source(run, reference, samples, program.output_names, tolerance)


def run_compiler(source: Path, output: Path, options: Mapping[str, Any], scratch: Path) -> None:
    try:
        done = run_tool("tilec", source, "-o", output, *spell_all(options, scratch))
    except Error as error:
        # The imported text is gone by the time that anyone reads this.
        raise type(error)(str(error).replace(str(scratch / "model.mlir"), "model")) from None
    if options.get("verbose") or options.get("verify"):
        sys.stderr.write(done.stderr)
        sys.stdout.write(done.stdout)


def build_program(
    source: Path,
    options: Mapping[str, Any],
    scratch: Path,
    convention: Convention | None = None,
    check: bool = False,
    pad: bool = False,
) -> Program:
    """The package lies in a folder of its own, which lasts as long as the program."""
    stats = Path(options.get("stats") or scratch / "stats.json")
    home = Path(tempfile.mkdtemp(prefix="tilec-"))
    try:
        run_compiler(source, home / "model.pkg", {**options, "stats": stats}, scratch)
        threads = options.get("threads") or 0
        program = Program(home / "model.pkg", convention, check=check, pad=pad, threads=threads)
    except BaseException:
        shutil.rmtree(home)
        raise
    weakref.finalize(program, shutil.rmtree, home, ignore_errors=True)
    program.stats = json.loads(stats.read_bytes())
    return program
