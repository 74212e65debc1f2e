"""What a PyTorch model's ops, weights and results are called in MLIR."""

import functools
import re
import sysconfig
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch.utils import _pytree as pytree

# The attribute under which a wrapper holds the user's module. Names leave it out.
WRAPPED = "tilec_wrapped"
TORCH_FOLDER = Path(torch.__file__).parent
PYTHON_FOLDER = Path(sysconfig.get_path("stdlib"))
OUR_FOLDER = Path(__file__).parent.parent


def without_wrapper(path: str) -> str:
    return ".".join(part for part in path.split(".") if part != WRAPPED)


def module_path(node: torch.fx.Node) -> str:
    stack = list(node.meta.get("nn_module_stack", {}).values())
    return without_wrapper(stack[-1][0]) if stack else ""


@functools.cache
def is_users(name: str) -> bool:
    """PyTorch gives the code that it generates names like `<eval_with_key>.3`."""
    folders = (TORCH_FOLDER, OUR_FOLDER)
    if (path := Path(name)).is_relative_to(PYTHON_FOLDER) and "site-packages" not in path.parts:
        return False
    is_generated = name.startswith(("<eval", "<string>"))
    return not is_generated and not any(map(path.is_relative_to, folders))


def users_line(frames: Sequence[tuple[str, int]]) -> tuple[str, int] | None:
    """The innermost line of the model's own code."""
    for name, line in reversed(frames):
        if is_users(name):
            file, here = Path(name), Path.cwd()
            return str(file.relative_to(here) if file.is_relative_to(here) else file), line
    return None


def source_line(node: torch.fx.Node) -> tuple[str, int] | None:
    frames = re.findall(r'File "([^"]+)", line (\d+)', node.stack_trace or "")
    return users_line([(name, int(line)) for name, line in frames])


def place(owner: str, line: tuple[str, int] | None) -> str:
    words = [f"in '{owner}'" if owner else "", f"at {line[0]}:{line[1]}" if line else ""]
    return " ".join(filter(None, words)) or "in the model"


def place_of(node: torch.fx.Node) -> str:
    return place(module_path(node), source_line(node))


def leaves_by_path(value: Any, path: tuple[Any, ...] = ()) -> dict[tuple[Any, ...], Any]:
    """Some libraries, such as diffusers, let PyTorch open their classes but name no keys."""
    kind = pytree.SUPPORTED_NODES.get(pytree._get_node_type(value))
    if kind is None:
        return {path: value}
    if kind.flatten_with_keys_fn:
        pairs = kind.flatten_with_keys_fn(value)[0]
    else:
        parts = kind.flatten_fn(value)[0]
        is_keyed = isinstance(value, dict) and len(value) == len(parts)
        keys = value if is_keyed else range(len(parts))
        pairs = zip(map(pytree.MappingKey, keys), parts, strict=True)
    return {k: x for key, part in pairs for k, x in leaves_by_path(part, (*path, key)).items()}


def result_name(path: Sequence[Any]) -> str:
    """A name for a leaf of a nested result. A mere position is none."""
    keys = [getattr(key, "key", getattr(key, "name", getattr(key, "idx", ""))) for key in path]
    return ".".join(map(str, keys)) if any(isinstance(key, str) for key in keys) else ""
