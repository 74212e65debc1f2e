"""What a PyTorch model's ops, weights and results are called in MLIR."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch_mlir import ir
from torch_mlir.extras.fx_importer import ContextCache

# The attribute under which a wrapper holds the user's module. Names leave it out.
WRAPPED = "tilec_wrapped"
TORCH_FOLDER = Path(torch.__file__).parent
OUR_FOLDER = Path(__file__).parent.parent


def without_wrapper(path: str) -> str:
    return path.removeprefix(WRAPPED).removeprefix(".")


def module_path(node: torch.fx.Node) -> str:
    stack = list(node.meta.get("nn_module_stack", {}).values())
    return without_wrapper(stack[-1][0]) if stack else ""


def source_line(node: torch.fx.Node) -> tuple[Path, int] | None:
    """The innermost line of the model's own code."""
    for name, line in reversed(re.findall(r'File "([^"]+)", line (\d+)', node.stack_trace or "")):
        file = Path(name)
        if not (file.is_relative_to(TORCH_FOLDER) or file.is_relative_to(OUR_FOLDER)):
            is_local = file.is_relative_to(Path.cwd())
            return file.relative_to(Path.cwd()) if is_local else file, int(line)
    return None


class ModuleLocations(ContextCache):
    """Locates each op by its module's path, which torch-mlir would drop."""

    def get_node_location(self, node: torch.fx.Node) -> ir.Location:
        line = source_line(node)
        with self._c:
            place = ir.Location.file(str(line[0]), line[1], 0) if line else ir.Location.unknown()
            return ir.Location.name(path, place) if (path := module_path(node)) else place


def result_name(path: Sequence[Any]) -> str:
    """A name for a leaf of a nested result. A mere position is none."""
    keys = [getattr(key, "key", getattr(key, "name", getattr(key, "idx", ""))) for key in path]
    return ".".join(map(str, keys)) if any(isinstance(key, str) for key in keys) else ""
