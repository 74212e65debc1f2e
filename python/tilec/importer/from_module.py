"""The front end for an `nn.Module`, which `torch.export` traces."""

import contextlib
import inspect
import io
import sys
import traceback
import warnings
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any
from unittest import mock

import torch
from torch.fx.experimental import symbolic_shapes

from tilec.errors import Error
from tilec.importer.flat_module import FlatModule, refuse_hidden_tensors, refuse_memory
from tilec.importer.from_pytorch import Importer, Shapes
from tilec.importer.linalg.builder import Module
from tilec.importer.module_call import ModuleCall, Nesting
from tilec.importer.objects import Snapshot
from tilec.importer.pytorch_names import place, users_line, without_wrapper
from tilec.importer.traces import TAKES_GRADIENTS, Trace, summary
from tilec.importer.tracing_aids import trusting_causal_hints

# Given an input's name, its number and its open axis, the size there in each program.
Sizes = Callable[[str, int, int], Sequence[int]]


def positional_parameters(module: torch.nn.Module) -> list[str]:
    if inspect.isbuiltin(module.forward):
        return []
    parameters = inspect.signature(module.forward).parameters.values()
    return [p.name for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]


def refuse_training_mode(module: torch.nn.Module) -> None:
    for path, part in module.named_modules():
        # A traced graph has its mode built in.
        if part.training and not isinstance(part, torch.fx.GraphModule):
            what = f"the model's part '{name}'" if (name := without_wrapper(path)) else "the model"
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


def explain(error: Exception, failure: str = "torch.export cannot trace the model") -> Error:
    frames = traceback.extract_tb(error.__traceback__)
    where = place("", users_line([(frame.filename, frame.lineno or 0) for frame in frames]))
    if isinstance(error, symbolic_shapes.GuardOnDataDependentSymNode):
        return Error(
            f"a branch or a shape {where} depends on data\n"
            "  note: use torch.where or torch.cond for a branch, and a mask for a shape"
        )
    return Error(f"{failure}: {summary(error)}\n  note: it failed {where}")


def export(flat: FlatModule, examples: Mapping[str, Any], axes: Mapping[str, int]) -> Trace:
    # The exporter would take one tensor given twice for one input.
    tensors = {name: tensor.detach().clone() for name, tensor in examples.items()}
    for name, axis in axes.items():
        # It would also take a size of one for a constant.
        if tensors[name].shape[axis] == 1:
            tensors[name] = tensors[name].repeat_interleave(2, axis)
    shapes = tuple({axes[n]: torch.export.Dim.DYNAMIC} if n in axes else None for n in tensors)
    try:
        with (
            torch.no_grad(),
            warnings.catch_warnings(),
            without_graph_dumps(),
            trusting_causal_hints(),
        ):
            # PyTorch's own recurrent layers cause this warning.
            warnings.filterwarnings("ignore", r"The tensor attributes? \S+\._flat_weights")
            arguments = tuple(tensors.values())
            program = torch.export.export(
                flat, arguments, dynamic_shapes=(shapes,) if axes else None
            )
    except Error:
        raise
    except Exception as error:  # Tracing runs the user's code.
        frames = traceback.extract_tb(error.__traceback__)
        if flat.aids().saw_gradients or any(f.name == "grad_and_value_impl" for f in frames):
            raise Error(TAKES_GRADIENTS) from error
        raise explain(error) from error
    return Trace(program, list(examples), flat.call().result.names)


@contextlib.contextmanager
def without_graph_dumps() -> Iterator[None]:
    """When it fails, the exporter prints all that it has traced, and logs its own symbols."""
    with (
        contextlib.redirect_stderr(io.StringIO()) as printed,
        mock.patch.object(symbolic_shapes.log, "disabled", True),
    ):
        yield
    sys.stderr.write(printed.getvalue())


def trace(
    call: ModuleCall, examples: Mapping[str, Any], axes: Mapping[str, int] | None = None
) -> Trace:
    """Of one call of the module, which must answer the next call in the same way."""
    flat = FlatModule(call)
    once = export(flat, examples, axes or {})
    if changed := flat.changed():
        refuse_memory(changed, once, export(FlatModule(call, is_second=True), examples, axes or {}))
    call.state.update(once.state)
    return once


def describe_call(
    module: torch.nn.Module, args: Sequence[Any], kwargs: Mapping[str, Any]
) -> tuple[ModuleCall, dict[str, torch.Tensor]]:
    """The form of the call, and its tensors by the names of their ports."""
    if isinstance(module, torch.jit.ScriptModule):
        raise Error("TorchScript cannot be traced: give the nn.Module that it was made from")
    refuse_training_mode(module)
    call, tensors = ModuleCall(module, positional_parameters(module), len(args)), []
    for name, value in call.by_name(args, kwargs).items():
        refuse_hidden_tensors(f"argument '{name}'", value)
        call.arguments[name], found = Nesting.of(value)
        tensors += found
    leaves = {name: list(nesting.leaves.values()) for name, nesting in call.arguments.items()}
    call.constants = Snapshot({name: xs[0] if len(xs) == 1 else xs for name, xs in leaves.items()})
    return call, dict(zip(call.input_names(), tensors, strict=True))


def shapes_of_programs(
    examples: Mapping[str, torch.Tensor], axes: Mapping[str, int], sizes: Sizes
) -> list[Shapes]:
    names = list(examples)
    columns = [sizes(name, names.index(name), axis) for name, axis in axes.items()]
    programs: list[Shapes] = []
    for row in dict.fromkeys(zip(*columns, strict=False)):
        shapes = {name: list(tensor.shape) for name, tensor in examples.items()}
        for (name, axis), size in zip(axes.items(), row, strict=True):
            shapes[name][axis] = size
        programs.append(list(shapes.values()))
    return programs


def suitability(general: Trace, cases: Sequence[Shapes]) -> list[bool]:
    """Whether the trace can be lowered, and then holds, for each of these shapes of its inputs."""
    if not cases:
        return []
    try:
        # Decomposing adds to what is assumed.
        Importer().add(general)
    except Error:
        return [False] * len(cases)
    return [general.guards.hold_for(shapes) for shapes in cases]


def import_module(
    module: torch.nn.Module,
    args: Sequence[Any],
    kwargs: Mapping[str, Any],
    dynamic: tuple[Mapping[str, int] | int, Sizes] | None = None,
    checkpoint: Collection[str] = (),
) -> tuple[Module, ModuleCall]:
    """`dynamic` gives the axis to leave open, for all inputs or for each by name, and its sizes.

    One trace serves all the sizes for which what it assumed holds. Each other size gets its own.
    """
    call, examples = describe_call(module, args, kwargs)
    axes = open_axes(examples, dynamic[0]) if dynamic else {}
    cases = shapes_of_programs(examples, axes, dynamic[1]) if dynamic else []
    try:
        general = trace(call, examples, axes)
        suits = suitability(general, cases)
    except Error:
        # The model may need its sizes as numbers, as `len` and `nn.GRU` do.
        if not cases:
            raise
        general, suits = trace(call, examples), [False] * len(cases)
    result, special = call.result, []
    for shapes in (shapes for shapes, is_suited in zip(cases, suits, strict=True) if not is_suited):
        pairs = zip(examples.items(), shapes, strict=True)
        special.append((shapes, trace(call, {n: x.new_zeros(s) for (n, x), s in pairs})))
        if call.result != result:
            raise Error("the form of the model's result depends on the sizes of its inputs")
    importer = Importer(checkpoint)
    importer.add(general, special=special, is_general=any(suits), open_axes=axes)
    return importer.module, call
