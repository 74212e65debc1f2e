"""For the front ends that hold MLIR as objects. torch-mlir's and jaxlib's have one interface."""

import re
from collections.abc import Iterator
from typing import Any

from tilec.errors import Error


def operations(parent: Any) -> Iterator[Any]:
    """Innermost first, so that the caller may erase the op that it is given."""
    for region in parent.regions:
        for block in region.blocks:
            for op in list(block.operations):
                yield from operations(op)
                yield op.operation


def is_public(function: Any) -> bool:
    return "sym_visibility" not in function.attributes or function.visibility.value == "public"


def entry_function(module: Any) -> Any:
    """The only public function, else `main`."""
    functions = [op for op in module.body.operations if op.operation.name == "func.func"]
    public = [op for op in functions if is_public(op)]
    entries = public if len(public) == 1 else [op for op in public if op.name.value == "main"]
    if not entries:
        raise Error(f"expected one public function or one named main, but found {len(public)}")
    return entries[0]


def describe(location: Any) -> str:
    """`loc("name"("file":1:0))` as a person would write it."""
    text = str(location)
    name = re.search(r'"([^"]+)"(?!:)(?=[()])', text)
    line = re.search(r'"([^"]+)":(\d+)', text)
    words = [f"in '{name[1]}'" if name else "", f"at {line[1]}:{line[2]}" if line else ""]
    return " ".join(filter(None, words)) or "in the model"
