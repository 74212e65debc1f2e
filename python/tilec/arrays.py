"""Numpy arrays and torch tensors, to and from the simulator."""

import sys
from typing import Any

import numpy as np

from tilec import _simulator
from tilec.errors import Error

NUMPY_TYPES = {
    "i1": "bool",
    **{f"i{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
    **{f"f{bits}": f"float{bits}" for bits in (16, 32, 64)},
}
# `void16` is how numpy stores bf16 in a file. The last three are those of ml_dtypes.
MACHINE_TYPES = {dtype: name for name, dtype in NUMPY_TYPES.items()} | {
    "void16": "bf16",
    "bfloat16": "bf16",
    "float8_e4m3fnuz": "f8e4m3",
    "float8_e5m2fnuz": "f8e5m2",
}


def is_torch(value: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Tensor)


def as_numpy(value: Any) -> np.ndarray:
    if not is_torch(value):
        return np.asarray(value)
    tensor = value.detach().cpu()
    numpy_lacks_type = str(tensor.dtype).startswith(("torch.bfloat16", "torch.float8"))
    return (tensor.float() if numpy_lacks_type else tensor).numpy()


def to_input(name: str, value: Any) -> _simulator.Input:
    array = as_numpy(value)
    machine_type = MACHINE_TYPES.get(array.dtype.name.removeprefix("u"))
    if machine_type is None:
        raise Error(f"input '{name}' has type {array.dtype}, which the machine does not have")
    native = np.ascontiguousarray(array, array.dtype.newbyteorder("="))
    data = native.reshape(-1).view(np.uint8)
    return _simulator.Input(data, machine_type, array.shape, array.dtype.kind == "u")


def from_output(output: _simulator.Output) -> np.ndarray:
    dtype = NUMPY_TYPES[output.type]
    if 0 in output.shape:
        return np.empty(output.shape, dtype)
    return np.frombuffer(memoryview(output), dtype).reshape(output.shape)
