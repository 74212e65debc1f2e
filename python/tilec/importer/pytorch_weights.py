"""The parameters, buffers and constants of exported programs, as the globals of one module."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass

import torch
from torch.export import ExportedProgram
from torch.export.graph_signature import InputKind

from tilec.errors import Error
from tilec.importer.aten.table import numpy_type, to_numpy
from tilec.importer.linalg.builder import Function, Tensor, is_blank
from tilec.importer.linalg.dtypes import UnsupportedError
from tilec.importer.linalg.loops import cast
from tilec.importer.linalg.views import broadcast
from tilec.importer.pytorch_names import without_wrapper

# A constant that is larger than this goes to the weights file, though no checkpoint has it.
MOST_EMBEDDED_BYTES = 2**24


@dataclass
class Weight:
    key: str
    tensor: torch.Tensor
    # Whether a checkpoint of the model has it.
    is_saved: bool = False

    def load(self, f: Function) -> Tensor:
        tensor = self.tensor
        try:
            if tensor.layout != torch.strided:
                raise UnsupportedError("it is sparse; call to_dense() on it")
            if tensor.is_meta:
                return f.load(self.key, tensor.shape, numpy_type(tensor.dtype))
            array = to_numpy(tensor)
            if not self.is_saved and (array.nbytes <= MOST_EMBEDDED_BYTES or is_blank(array)):
                f.module.embedded.add(self.key)
            return f.weight(self.key, array)
        except UnsupportedError as error:
            raise Error(f"cannot compile the weight '{self.key}': {error}") from None


def memory_of(tensor: torch.Tensor) -> Hashable:
    tensor = torch.func.debug_unwrap(tensor)
    return tensor.untyped_storage()._cdata if tensor.layout == torch.strided else id(tensor)


def identity_of(tensor: torch.Tensor) -> Hashable:
    if tensor.layout != torch.strided:
        return id(tensor)
    return memory_of(tensor), tensor.storage_offset(), tensor.dtype, tensor.shape, tensor.stride()


def may_overlap(a: torch.Tensor, b: torch.Tensor) -> bool:
    def stretch(x: torch.Tensor) -> tuple[int, int]:
        span = sum((n - 1) * stride for n, stride in zip(x.shape, x.stride(), strict=True)) + 1
        return x.storage_offset() * x.itemsize, (x.storage_offset() + span) * x.itemsize

    if memory_of(a) != memory_of(b) or not (a.numel() and b.numel()):
        return False
    starts, ends = zip(stretch(a), stretch(b), strict=True)
    return max(starts) < min(ends)


def shared_memory_error(name: str, other: str) -> Error:
    return Error(
        f"'{name}' shares memory with '{other}', and the model changes it\n"
        "  note: clone it, or keep one buffer and take the view of it in forward"
    )


class Weights:
    """Tied weights, such as an embedding and a head, are one."""

    def __init__(self, checkpoint: Collection[str]) -> None:
        """Of the names of a tied weight, one that the checkpoint has becomes its key."""
        self.checkpoint = checkpoint
        self.known: dict[Hashable, Weight] = {}

    def of(self, program: ExportedProgram) -> dict[str, Weight]:
        """By the export's own names."""
        tensors, found = {**program.state_dict, **program.constants}, {}
        specs = program.graph_signature.input_specs
        specs = [spec for spec in specs if torch.is_tensor(tensors.get(spec.target))]
        for spec in sorted(specs, key=lambda s: without_wrapper(s.target) not in self.checkpoint):
            weight = found[spec.target] = self.find(
                without_wrapper(spec.target), tensors[spec.target]
            )
            weight.is_saved |= spec.kind == InputKind.PARAMETER or bool(spec.persistent)
        return found

    def find(self, key: str, tensor: torch.Tensor) -> Weight:
        if (identity := identity_of(tensor)) not in self.known:
            # Each export numbers its own constants from 0.
            while any(weight.key == key for weight in self.known.values()):
                key += "_"
            self.known[identity] = Weight(key, tensor)
        return self.known[identity]

    def store(self, weight: Weight, value: Tensor) -> None:
        for other in self.known.values():
            if other is not weight and may_overlap(other.tensor, weight.tensor):
                raise shared_memory_error(weight.key, other.key)
        old = weight.load(value.function)
        value.function.store(weight.key, broadcast(cast(value, old.dtype), old.shape))
