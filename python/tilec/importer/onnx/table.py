"""The one table of the ONNX operators that are tested. Whatever it lacks is refused.

An entry is a function. Its positional parameters are the operator's inputs, and its keywords the
attributes, with their defaults. A keyword of type `Literal[…]` lists the values that are tested.
"""

import inspect
import typing
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from tilec.importer.linalg.builder import Function

Lowering = TypeVar("Lowering", bound=Callable[..., Any])


@dataclass(frozen=True)
class Site:
    """The node that is being lowered. An entry gets it by having the keyword `site`."""

    function: Function
    # Whether each output is asked for.
    outputs: list[bool]
    # The version of the standard in which the model was written, before any conversion.
    opset: int
    # The shape of its result, if data decides that and the file declares it.
    declared: list[int] | None


@dataclass(frozen=True)
class Operator:
    # None if the function body in the standard defines it.
    lower: Callable[..., Any] | None
    # Each attribute's tested values, or None for any.
    attributes: Mapping[str, tuple[Any, ...] | None]
    # Whether the compiler names the operations that it becomes after the node.
    names_operations: bool = True

    def faults(self, attributes: Mapping[str, Any]) -> list[str]:
        if self.lower is None:
            return []
        return [
            f"{name}={value!r}" if name in self.attributes else f"the attribute '{name}'"
            for name, value in attributes.items()
            if name not in self.attributes or value not in (self.attributes[name] or [value])
        ]


# By name, which outside the standard domain starts with the domain's.
OPERATORS: dict[str, Operator] = {}


def lowers(*names: str) -> Callable[[Lowering], Lowering]:
    def enter(lower: Lowering) -> Lowering:
        attributes = {
            name: typing.get_args(p.annotation)
            if typing.get_origin(p.annotation) is Literal
            else None
            for name, p in inspect.signature(lower).parameters.items()
            if p.kind == p.KEYWORD_ONLY
        }
        OPERATORS.update(dict.fromkeys(names, Operator(lower, attributes)))
        return lower

    return enter


def expands(names: str, names_operations: bool = True) -> None:
    OPERATORS.update(dict.fromkeys(names.split(), Operator(None, {}, names_operations)))


# Why the other operators of the standard are missing, and what to do instead.
REFUSED = {
    "the shape of its result depends on data; keep a fixed size and a mask": (
        "Compress NonMaxSuppression NonZero Unique"
    ),
    "it draws random numbers; pass them in as an input": (
        "Bernoulli Multinomial RandomNormal RandomNormalLike RandomUniform RandomUniformLike"
    ),
    "it works on text or on a file; do that outside the model": (
        "ImageDecoder RegexFullMatch StringConcat StringNormalizer StringSplit TfIdfVectorizer"
    ),
    "it has no lowering; use RoiAlign": "MaxRoiPool",
}
REASONS = {name: reason for reason, names in REFUSED.items() for name in names.split()}
