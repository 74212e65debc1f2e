"""The front end for an `nn.Module`: its nested arguments and results become flat ports."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch.utils import _pytree as pytree

from tilec.calling import bind
from tilec.errors import Error
from tilec.importer.from_pytorch import from_exported
from tilec.importer.model import TorchModel
from tilec.importer.pytorch_names import WRAPPED, result_name

CONSTANT_TYPES = (bool, int, float, str)


def is_array(value: object) -> bool:
    return isinstance(value, torch.Tensor | np.ndarray)


@dataclass
class Nesting:
    """A nested value, with holes where its tensors were."""

    spec: Any
    # For each leaf: a constant, or a tensor's dtype.
    leaves: list[Any]
    # For each tensor.
    names: list[str]

    @staticmethod
    def of(value: Any) -> tuple["Nesting", list[Any]]:
        found, spec = pytree.tree_flatten_with_path(value)
        tensors = [torch.as_tensor(leaf) for _, leaf in found if is_array(leaf)]
        dtypes = (tensor.dtype for tensor in tensors)
        leaves = [Hole(next(dtypes)) if is_array(leaf) else leaf for _, leaf in found]
        names = [result_name(path) for path, leaf in found if is_array(leaf)]
        return Nesting(spec, leaves, names), tensors

    def fill(self, tensors: Sequence[Any]) -> Any:
        rest = iter(tensors)
        leaves = [next(rest) if isinstance(leaf, Hole) else leaf for leaf in self.leaves]
        return pytree.tree_unflatten(leaves, self.spec)

    def match(self, name: str, value: Any) -> list[Any]:
        """The tensors of a value that has this nesting and these constants."""
        leaves, spec = pytree.tree_flatten(value)
        if spec != self.spec:
            raise Error(f"argument '{name}' is not nested as its example was")
        tensors = []
        for leaf, example in zip(leaves, self.leaves, strict=True):
            if isinstance(example, Hole):
                tensors.append(leaf)
            elif is_array(leaf) or leaf != example:
                raise Error(f"argument '{name}' was compiled as {example!r}, but is now {leaf!r}")
        return tensors


@dataclass
class Hole:
    dtype: torch.dtype


@dataclass
class ModuleCall:
    """How a call of the module corresponds to the ports of its program."""

    arguments: dict[str, Nesting] = field(default_factory=dict)
    # How many of those were given by position.
    positional: int = 0
    result: Nesting = field(init=False)

    def input_names(self) -> list[str]:
        return [
            name if nesting.spec.is_leaf() else f"{name}.{inner or i}"
            for name, nesting in self.arguments.items()
            for i, inner in enumerate(nesting.names)
        ]

    def flatten(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> list[Any]:
        """An argument that holds only constants may be left out."""
        constants = {name: nest.fill([]) for name, nest in self.arguments.items() if not nest.names}
        values = bind(list(self.arguments), args, kwargs, constants)
        pairs = zip(self.arguments.items(), values, strict=True)
        return [tensor for (name, nest), value in pairs for tensor in nest.match(name, value)]

    def unflatten(self, outputs: Sequence[np.ndarray], as_torch: bool) -> Any:
        """A port knows neither unsigned types nor, as numpy has none, bf16."""
        holes = [leaf for leaf in self.result.leaves if isinstance(leaf, Hole)]
        pairs = zip(outputs, holes, strict=True)
        tensors = [torch.from_numpy(array).to(hole.dtype) for array, hole in pairs]
        if not as_torch:
            tensors = [(t.float() if t.dtype == torch.bfloat16 else t).numpy() for t in tensors]
        return self.result.fill(tensors)


class FlatModule(torch.nn.Module):
    """The module as a function from tensors to tensors. Tracing it records the result's nesting."""

    def __init__(self, module: torch.nn.Module, call: ModuleCall) -> None:
        super().__init__()
        self.add_module(WRAPPED, module)
        # A closure, since the exporter undoes changes to a module's attributes.
        self.call: Callable[[], ModuleCall] = lambda: call

    def forward(self, *tensors: torch.Tensor) -> tuple[torch.Tensor, ...]:
        call, module, rest = self.call(), self.get_submodule(WRAPPED), iter(tensors)
        values = [
            (name, nesting.fill([next(rest) for _ in nesting.names]))
            for name, nesting in call.arguments.items()
        ]
        args, kwargs = (
            [value for _, value in values[: call.positional]],
            dict(values[call.positional :]),
        )
        if "use_cache" not in call.arguments and has_cache_switched_on(module):
            kwargs["use_cache"] = False
        result = pytree.tree_map(drop_if_opaque, module(*args, **kwargs))
        call.result, outputs = Nesting.of(result)
        return tuple(outputs)


def has_cache_switched_on(module: torch.nn.Module) -> bool:
    """Hugging Face's decoders fill a cache unless told not to."""
    is_on = getattr(getattr(module, "config", None), "use_cache", False)
    return bool(is_on) and "use_cache" in inspect.signature(module.forward).parameters


def drop_if_opaque(leaf: Any) -> Any:
    """An object such as a cache would hold the tracer's tensors, which have no values."""
    return leaf if isinstance(leaf, (torch.Tensor, *CONSTANT_TYPES)) else None


def positional_names(module: torch.nn.Module, count: int) -> list[str]:
    parameters = inspect.signature(module.forward).parameters.values()
    names = [p.name for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    return [names[i] if i < len(names) else f"input_{i}" for i in range(count)]


def refuse_training_mode(module: torch.nn.Module) -> None:
    for path, part in module.named_modules():
        if part.training:
            what = f"the model's part '{path}'" if path else "the model"
            raise Error(f"{what} is in training mode: call model.eval() before compiling it")


def dynamic_shapes(names: list[str], examples: list[Any], axes: Mapping[str, int] | int) -> Any:
    if isinstance(axes, int):
        axes = {name: axes for name, t in zip(names, examples, strict=True) if t.ndim > axes}
    if unknown := sorted(axes.keys() - set(names)):
        raise Error(f"the model has no input '{unknown[0]}'; its inputs are: {', '.join(names)}")
    return (tuple({axes[n]: torch.export.Dim.DYNAMIC} if n in axes else None for n in names),)


def trace_module(
    module: torch.nn.Module,
    args: Sequence[Any],
    kwargs: Mapping[str, Any],
    dynamic_axes: Mapping[str, int] | int | None = None,
    may_change_inputs: bool = True,
) -> tuple[TorchModel, ModuleCall]:
    """`dynamic_axes` gives the axis to leave open: one for all inputs, or one for each by name."""
    refuse_training_mode(module)
    call, examples = ModuleCall(positional=len(args)), []
    for name, value in [
        *zip(positional_names(module, len(args)), args, strict=True),
        *kwargs.items(),
    ]:
        call.arguments[name], tensors = Nesting.of(value)
        # The exporter would take one tensor given twice for one input.
        examples += [t.detach().clone(memory_format=torch.contiguous_format) for t in tensors]
    names = call.input_names()
    shapes = None if dynamic_axes is None else dynamic_shapes(names, examples, dynamic_axes)
    try:
        with torch.no_grad():
            flat = FlatModule(module, call)
            program = torch.export.export(flat, tuple(examples), dynamic_shapes=shapes)
    except Exception as error:  # Tracing runs the user's code.
        raise Error(f"torch.export cannot trace the model: {error}") from error
    return from_exported(program, names, call.result.names, may_change_inputs), call
