"""How the nested arguments and results of an `nn.Module` correspond to flat ports."""

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch.utils import _pytree as pytree

from tilec.arrays import as_numpy
from tilec.calling import bind
from tilec.errors import Error
from tilec.importer.objects import Snapshot
from tilec.importer.pytorch_names import leaves_by_path, result_name


def is_array(value: object) -> bool:
    return isinstance(value, torch.Tensor | np.ndarray)


def as_tensor(array: Any) -> torch.Tensor:
    """PyTorch has neither negative strides nor a second byte order."""
    if isinstance(array, np.ndarray):
        return torch.from_numpy(array.astype(array.dtype.newbyteorder("="), order="C"))
    return array


@dataclass
class Hole:
    dtype: torch.dtype


@dataclass
class Nesting:
    """A nested value, with holes where its tensors were."""

    spec: Any
    # By its path, each leaf: a constant or a `Hole`.
    leaves: dict[Any, Any]

    @staticmethod
    def of(value: Any) -> tuple["Nesting", list[Any]]:
        found, spec = leaves_by_path(value), pytree.tree_structure(value)
        tensors = {path: as_tensor(leaf) for path, leaf in found.items() if is_array(leaf)}
        holes = {path: Hole(tensor.dtype) for path, tensor in tensors.items()}
        return Nesting(spec, found | holes), list(tensors.values())

    @property
    def holes(self) -> list[Hole]:
        return [leaf for leaf in self.leaves.values() if isinstance(leaf, Hole)]

    @property
    def names(self) -> list[str]:
        """One for each tensor."""
        return [result_name(path) for path, leaf in self.leaves.items() if isinstance(leaf, Hole)]

    def fill(self, tensors: Sequence[Any]) -> Any:
        rest = iter(tensors)
        leaves = [next(rest) if isinstance(leaf, Hole) else leaf for leaf in self.leaves.values()]
        return pytree.tree_unflatten(leaves, self.spec)

    def match(self, name: str, value: Any) -> list[Any]:
        """The tensors of a value that has this nesting and these constants."""
        leaves = leaves_by_path(value)
        if leaves.keys() != self.leaves.keys():
            raise Error(f"argument '{name}' is not nested as its example was")
        tensors = []
        for path, example in self.leaves.items():
            leaf = leaves[path]
            if isinstance(example, Hole):
                tensors.append(leaf)
            elif is_array(leaf) or leaf != example:
                raise Error(f"argument '{name}' was compiled as {example!r}, but is now {leaf!r}")
        return tensors


def weights_of(module: torch.nn.Module) -> dict[str, torch.Tensor]:
    """Under every name that they have."""
    kinds = module.named_buffers, module.named_parameters
    return {name: x for named in kinds for name, x in named(remove_duplicate=False)}


def has_cache_switched_on(module: torch.nn.Module) -> bool:
    """Hugging Face's decoders fill a cache unless told not to."""
    is_on = getattr(getattr(module, "config", None), "use_cache", False)
    return bool(is_on) and "use_cache" in inspect.signature(module.forward).parameters


@dataclass
class ModuleCall:
    """How a call of the module corresponds to the ports of its program."""

    module: torch.nn.Module
    # The names of those parameters of `forward` that a position can stand for.
    parameters: list[str]
    # How many of the example's arguments were given by position.
    positional: int
    arguments: dict[str, Nesting] = field(default_factory=dict)
    result: Nesting = field(init=False)
    # The buffers and parameters that the module writes.
    state: set[str] = field(default_factory=set)
    # The objects among the arguments, as they were compiled.
    constants: Snapshot = field(init=False)

    def fill(self, tensors: Sequence[Any]) -> tuple[tuple[Any, ...], dict[str, Any]]:
        """The module's arguments, given one tensor for each port."""
        rest = iter(tensors)
        values = [
            (name, nesting.fill([next(rest) for _ in nesting.names]))
            for name, nesting in self.arguments.items()
        ]
        kwargs = dict(values[self.positional :])
        if "use_cache" not in self.arguments and has_cache_switched_on(self.module):
            kwargs["use_cache"] = False
        return tuple(value for _, value in values[: self.positional]), kwargs

    def input_names(self) -> list[str]:
        return [
            name if nesting.spec.is_leaf() else f"{name}.{inner or i}"
            for name, nesting in self.arguments.items()
            for i, inner in enumerate(nesting.names)
        ]

    def by_name(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> dict[str, Any]:
        """A position means what it does to the module, whatever the order of the ports."""
        names = [*self.parameters, *(f"input_{i}" for i in range(len(self.parameters), len(args)))]
        named = dict(zip(names, args, strict=False))
        if twice := sorted(named.keys() & kwargs.keys()):
            raise Error(f"the program was given '{twice[0]}' twice")
        return {**named, **kwargs}

    def flatten(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> list[Any]:
        """An argument that holds only constants may be left out."""
        constants = {name: nest.fill([]) for name, nest in self.arguments.items() if not nest.names}
        if changes := self.constants.changes():
            raise Error(f"argument '{changes[0].path}' has changed since it was compiled")
        values = bind(list(self.arguments), (), self.by_name(args, kwargs), constants)
        pairs = zip(self.arguments.items(), values, strict=True)
        return [tensor for (name, nest), value in pairs for tensor in nest.match(name, value)]

    def unflatten(self, outputs: Sequence[np.ndarray], as_torch: bool) -> Any:
        """A port knows neither unsigned types nor, as numpy has none, bf16."""
        pairs = zip(outputs, self.result.holes, strict=True)
        tensors = [torch.from_numpy(array).to(hole.dtype) for array, hole in pairs]
        if not as_torch:
            tensors = [(t.float() if t.dtype == torch.bfloat16 else t).numpy() for t in tensors]
        return self.result.fill(tensors)

    def reference(self, inputs: Sequence[np.ndarray]) -> list[np.ndarray]:
        """PyTorch's own answer, from port to port. The module runs on copies of its state."""
        holes = [hole for nesting in self.arguments.values() for hole in nesting.holes]
        tensors = [
            as_tensor(array).to(hole.dtype) for array, hole in zip(inputs, holes, strict=True)
        ]
        named = weights_of(self.module).items()
        copies = {name: tensor.clone() for name, tensor in named if name in self.state}
        before = Snapshot({"": self.module}, enters_code=True)
        try:
            with torch.no_grad():
                result = torch.func.functional_call(self.module, copies, *self.fill(tensors))
        finally:
            before.restore()
        return [as_numpy(leaf) for leaf in pytree.tree_leaves(result) if torch.is_tensor(leaf)]
