"""A model in the `torch` dialect, and how it becomes files."""

import json
import os
import signal
import subprocess
import sys
from dataclasses import asdict, dataclass
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
from torch_mlir import ir
from torch_mlir.dialects import torch as torch_dialect

from tilec.errors import Error
from tilec.importer.linalg.builder import write_files


def new_context() -> ir.Context:
    context = ir.Context()
    torch_dialect.register_dialect(context)
    return context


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
        write_files(folder, linalg, {key: self.weights[key] for key in self.weights.keys() & used})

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
            raise Error(f"torch-mlir stopped while lowering the model ({cause})")
        if child.returncode:
            raise Error(child.stderr.strip())
        answer = json.loads(child.stdout)
        return answer["text"], answer["weights"]
