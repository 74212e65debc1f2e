"""Element types. They are numpy's, since MLIR's integers have no sign."""

import math
from typing import Any

import ml_dtypes
import numpy as np

from tilec.errors import Error

DType = np.dtype[Any]
Number = bool | int | float

BOOL: DType = np.dtype(np.bool_)
INT32: DType = np.dtype(np.int32)
INT64: DType = np.dtype(np.int64)
BFLOAT16: DType = np.dtype(ml_dtypes.bfloat16)
FLOAT16: DType = np.dtype(np.float16)
FLOAT32: DType = np.dtype(np.float32)
FLOAT64: DType = np.dtype(np.float64)

_FLOAT_NAMES: dict[DType, str] = {
    np.dtype(ml_dtypes.float8_e4m3fnuz): "f8E4M3FNUZ",
    np.dtype(ml_dtypes.float8_e5m2fnuz): "f8E5M2FNUZ",
    BFLOAT16: "bf16",
    FLOAT16: "f16",
    FLOAT32: "f32",
    FLOAT64: "f64",
}


class UnsupportedError(Error):
    """An operator has no lowering in this form. The front end adds its name and place."""


def is_float(dtype: DType) -> bool:
    return dtype in _FLOAT_NAMES


def is_unsigned(dtype: DType) -> bool:
    return dtype.kind in "bu"


def widened(dtype: DType) -> DType:
    """The type in which values of this one are summed."""
    return FLOAT32 if is_float(dtype) and dtype.itemsize < 4 else dtype


def limits(dtype: DType) -> tuple[Number, Number]:
    """The least and the greatest value."""
    if is_float(dtype):
        return -math.inf, math.inf
    return (False, True) if dtype == BOOL else (np.iinfo(dtype).min, np.iinfo(dtype).max)


def type_name(dtype: DType) -> str:
    if dtype.kind in "biu":
        return "i1" if dtype == BOOL else f"i{8 * dtype.itemsize}"
    if not is_float(dtype):
        raise UnsupportedError(f"the machine has no {dtype.name}")
    return _FLOAT_NAMES[dtype]


def literal(value: Number, dtype: DType) -> str:
    """The nearest float, or the integer that the value wraps to."""
    bits = 8 * dtype.itemsize
    if dtype == BOOL:
        return str(int(bool(value)))
    if not is_float(dtype):
        return str((int(value) + 2 ** (bits - 1)) % 2**bits - 2 ** (bits - 1))
    with np.errstate(over="ignore"):
        rounded = np.array(float(value)).astype(dtype)
    if math.isfinite(rounded):
        return np.format_float_scientific(float(rounded), trim="0")
    return hex(rounded.view(f"u{dtype.itemsize}").item())
