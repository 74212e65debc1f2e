"""How a Python call corresponds to a program's ports."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from tilec.errors import Error


class Convention(Protocol):
    def flatten(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> list[Any]:
        """One value for each input port."""

    def unflatten(self, outputs: Sequence[np.ndarray], as_torch: bool) -> Any:
        """What the call returns, given one array for each output port."""


def split_arguments(inputs: Any) -> tuple[Sequence[Any], Mapping[str, Any]]:
    """Example inputs are a mapping of keywords, a tuple or list of arguments, or one argument."""
    if isinstance(inputs, Mapping):
        return (), dict(inputs)
    return (inputs if isinstance(inputs, tuple | list) else (inputs,)), {}


def bind(
    names: Sequence[str],
    args: Sequence[Any],
    kwargs: Mapping[str, Any],
    defaults: Mapping[str, Any],
) -> list[Any]:
    """The value of each name, by Python's rules for a call."""
    takes = f"the program takes {len(names)} inputs ({', '.join(names)})"
    if len(args) > len(names):
        raise Error(f"{takes}, but was given {len(args)}")
    rest = names[len(args) :]
    for name in kwargs:
        if name not in rest:
            raise Error(f"{takes}, but was given '{name}'{' twice' if name in names else ''}")
    values = {**defaults, **kwargs}
    if missing := [name for name in rest if name not in values]:
        raise Error(f"{takes}, but '{missing[0]}' is missing")
    return [*args, *(values[name] for name in rest)]


class Outputs(tuple[Any, ...]):
    """Several results, by position or by name."""

    names: Sequence[str] = ()

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, str):
            return dict(zip(self.names, self, strict=True))[key]
        return super().__getitem__(key)


@dataclass
class PortCall:
    """The convention of a model from a file: an argument for each port."""

    inputs: Sequence[str]
    outputs: Sequence[str]

    def flatten(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> list[Any]:
        return bind(self.inputs, args, kwargs, {})

    def unflatten(self, outputs: Sequence[np.ndarray], as_torch: bool) -> Any:
        results = Outputs(map(sys.modules["torch"].from_numpy, outputs) if as_torch else outputs)
        results.names = self.outputs
        return results[0] if len(results) == 1 else results
