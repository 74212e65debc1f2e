"""What every front end produces, and how it becomes files."""

import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from torch_mlir import ir
from torch_mlir.dialects import torch as torch_dialect

from tilec.errors import Error


def new_context() -> ir.Context:
    context = ir.Context()
    torch_dialect.register_dialect(context)
    return context


def operations(parent: Any) -> Iterator[Any]:
    """Innermost first, so that the caller may erase the op that it is given."""
    for region in parent.regions:
        for block in region.blocks:
            for op in list(block.operations):
                yield from operations(op)
                yield op.operation


def is_public(function: Any) -> bool:
    return "sym_visibility" not in function.attributes or function.visibility.value == "public"


def entry_function(module: ir.Module) -> Any:
    """The only public function, else `main`."""
    functions = [op for op in module.body.operations if op.operation.name == "func.func"]
    public = [op for op in functions if is_public(op)]
    entries = public if len(public) == 1 else [op for op in public if op.name.value == "main"]
    if not entries:
        raise Error(f"expected one public function or one named main, but found {len(public)}")
    return entries[0]


def update_function_type(function: Any) -> None:
    """After arguments were added to its body, or erased."""
    inputs = [argument.type for argument in function.entry_block.arguments]
    function_type = ir.FunctionType.get(inputs, function.type.results)
    function.attributes["function_type"] = ir.TypeAttr.get(function_type)


@dataclass
class Signature:
    """What the entry function's arguments and results stand for. A name may be empty."""

    # The key of a weight, or the name of an input.
    arguments: list[str]
    is_weight: list[bool]
    results: list[str]

    def input_names(self) -> list[str]:
        return list(compress(self.arguments, (not is_weight for is_weight in self.is_weight)))

    def weight_keys(self) -> list[str]:
        return list(compress(self.arguments, self.is_weight))


@dataclass
class TorchModel:
    """A function in the `torch` dialect that takes its weights as arguments.

    torch-mlir so never sees their data, which it would copy, fold and sometimes crash on.
    """

    module: ir.Module
    signature: Signature
    weights: dict[str, np.ndarray]

    def write(self, folder: Path) -> None:
        """Writes model.mlir and weights.safetensors, or on failure leaves both as they were."""
        linalg, used = self._lower()
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder, prefix=".import-") as scratch:
            model, weights = Path(scratch, "model.mlir"), Path(scratch, "weights.safetensors")
            model.write_text(linalg, encoding="utf-8")
            kept = self.weights.keys() & used
            arrays = {key: np.asarray(self.weights[key], order="C") for key in kept}
            try:
                safetensors.numpy.save_file(arrays, weights)
            except safetensors.SafetensorError as error:
                raise Error(f"cannot write '{folder / weights.name}': {error}") from None
            weights.chmod(model.stat().st_mode)
            for file in (weights, model):
                file.replace(folder / file.name)

    def _lower(self) -> tuple[str, list[str]]:
        """Runs in a child process, because torch-mlir aborts on some valid models."""
        request = {
            "text": self.module.operation.get_asm(enable_debug_info=True),
            "signature": asdict(self.signature),
        }
        child = subprocess.run(
            [sys.executable, "-P", "-m", "tilec.importer.lowering"],
            input=json.dumps(request),
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
        )
        if child.returncode < 0:
            cause = signal.strsignal(-child.returncode)
            raise Error(
                f"torch-mlir stopped while lowering the model ({cause})\n"
                "  note: the usual cause is a shape that depends on data, as in nonzero or x[mask]"
            )
        if child.returncode:
            raise Error(child.stderr.strip())
        answer = json.loads(child.stdout)
        return answer["text"], answer["weights"]
