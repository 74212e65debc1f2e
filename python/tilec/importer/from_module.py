"""The front end for an `nn.Module`, which `torch.export` traces."""

import inspect
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import is_dataclass
from typing import Any

import torch
from torch.utils import _pytree as pytree

from tilec.errors import Error
from tilec.importer.from_pytorch import from_exported
from tilec.importer.model import TorchModel
from tilec.importer.module_call import ModuleCall, Nesting, is_array
from tilec.importer.pytorch_names import WRAPPED

CONSTANT_TYPES = (bool, int, float, str)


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
        result = module(*args, **kwargs)
        refuse_hidden_tensors("the result", result)
        call.result, outputs = Nesting.of(pytree.tree_map(drop_if_opaque, result))
        return tuple(outputs)


def has_cache_switched_on(module: torch.nn.Module) -> bool:
    """Hugging Face's decoders fill a cache unless told not to."""
    is_on = getattr(getattr(module, "config", None), "use_cache", False)
    return bool(is_on) and "use_cache" in inspect.signature(module.forward).parameters


def drop_if_opaque(leaf: Any) -> Any:
    """An object such as a cache would hold the tracer's tensors, which have no values."""
    return leaf if isinstance(leaf, (torch.Tensor, *CONSTANT_TYPES)) else None


def refuse_hidden_tensors(what: str, value: Any) -> None:
    """In a container that PyTorch cannot open, a tensor would be frozen or lost."""
    for leaf in pytree.tree_leaves(value):
        if isinstance(leaf, Mapping) or is_dataclass(leaf):
            members = dict(leaf) if isinstance(leaf, Mapping) else getattr(leaf, "__dict__", {})
            if any(map(is_array, pytree.tree_leaves(members))):
                raise Error(
                    f"{what} keeps tensors in a {type(leaf).__name__}, which PyTorch cannot open\n"
                    "  note: use a tuple or a dict, or torch.export.register_dataclass"
                )


def positional_parameters(module: torch.nn.Module) -> list[str]:
    parameters = inspect.signature(module.forward).parameters.values()
    return [p.name for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]


def refuse_training_mode(module: torch.nn.Module) -> None:
    for path, part in module.named_modules():
        if part.training:
            what = f"the model's part '{path}'" if path else "the model"
            raise Error(f"{what} is in training mode: call model.eval() before compiling it")


def open_axes(examples: Mapping[str, Any], axes: Mapping[str, int] | int) -> dict[str, int]:
    """By input, the axis to leave open, counted from the front."""
    if isinstance(axes, int):
        axes = {name: axes for name, t in examples.items() if -t.ndim <= axes < t.ndim}
    for name, axis in axes.items():
        if name not in examples:
            raise Error(f"the model has no input '{name}'; its inputs are: {', '.join(examples)}")
        if not -examples[name].ndim <= axis < examples[name].ndim:
            raise Error(f"input '{name}' has rank {examples[name].ndim}, and so no axis {axis}")
    return {name: axis % examples[name].ndim for name, axis in axes.items()}


def export(module: FlatModule, examples: dict[str, Any], axes: Mapping[str, int]) -> Any:
    # The exporter would take one tensor given twice for one input.
    tensors = {
        name: tensor.detach().clone(memory_format=torch.contiguous_format)
        for name, tensor in examples.items()
    }
    for name, axis in axes.items():
        # It would also take a size of one for a constant.
        if tensors[name].shape[axis] == 1:
            tensors[name] = tensors[name].repeat_interleave(2, axis)
    shapes = tuple({axes[n]: torch.export.Dim.DYNAMIC} if n in axes else None for n in tensors)
    try:
        with torch.no_grad(), warnings.catch_warnings():
            # PyTorch's own recurrent layers cause this warning.
            warnings.filterwarnings("ignore", r"The tensor attributes? \S+\._flat_weights")
            arguments = tuple(tensors.values())
            return torch.export.export(
                module, arguments, dynamic_shapes=(shapes,) if axes else None
            )
    except Error:
        raise
    except Exception as error:  # Tracing runs the user's code.
        raise Error(f"torch.export cannot trace the model: {error}") from error


def trace_module(
    module: torch.nn.Module,
    args: Sequence[Any],
    kwargs: Mapping[str, Any],
    dynamic_axes: Mapping[str, int] | int | None = None,
    may_change_inputs: bool = True,
) -> tuple[TorchModel, ModuleCall]:
    """`dynamic_axes` gives the axis to leave open: one for all inputs, or one for each by name."""
    if isinstance(module, torch.jit.ScriptModule):
        raise Error("TorchScript cannot be traced: give the nn.Module that it was made from")
    refuse_training_mode(module)
    call, tensors = ModuleCall(positional_parameters(module), len(args)), []
    for name, value in call.by_name(args, kwargs).items():
        refuse_hidden_tensors(f"argument '{name}'", value)
        call.arguments[name], found = Nesting.of(value)
        tensors += found
    examples = dict(zip(call.input_names(), tensors, strict=True))
    axes = {} if dynamic_axes is None else open_axes(examples, dynamic_axes)
    program = export(FlatModule(module, call), examples, axes)
    return from_exported(program, list(examples), call.result.names, may_change_inputs), call
