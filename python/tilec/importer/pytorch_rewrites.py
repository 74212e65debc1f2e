"""Rewrites an exported program into ops that torch-mlir lowers.

Each rewrite takes an op's arguments, and answers `NotImplemented` to leave the op as it is.
"""

import functools
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.export import ExportedProgram
from torch_mlir.extras.fx_decomp_util import get_decomposition_table

aten = torch.ops.aten


def assign_under_mask(
    x: Tensor, indices: Sequence[Tensor | None], value: Tensor, accumulate: bool = False
) -> Any:
    """For `x[mask] = 0`, torch-mlir would list the places, whose number depends on data."""
    *whole_axes, mask = indices
    if mask is None or mask.dtype != torch.bool or any(index is not None for index in whole_axes):
        return NotImplemented
    if value.ndim or accumulate:
        return NotImplemented
    later_axes = x.ndim - len(whole_axes) - mask.ndim
    return torch.where(mask[(..., *[None] * later_axes)], value, x)


def integer_power(x: Tensor, exponent: float) -> Any:
    if x.is_floating_point() or not isinstance(exponent, int) or exponent < 0:
        return NotImplemented
    if exponent < 2:
        return x * 1 if exponent else torch.ones_like(x * 1)
    root = integer_power(x, exponent // 2)
    return root * root * x if exponent % 2 else root * root


def pool_without_batch(pool: Callable[..., Any], axes: int, x: Tensor, *args: Any) -> Any:
    if x.ndim != axes + 1:
        return NotImplemented
    result = pool(x[None], *args)
    return result[0] if isinstance(result, Tensor) else tuple(part[0] for part in result)


POOLED_AXES = {
    aten.avg_pool2d.default: 2,
    aten.avg_pool3d.default: 3,
    aten.max_pool2d_with_indices.default: 2,
    aten.max_pool3d_with_indices.default: 3,
}
REWRITES = {
    aten.index_put.default: assign_under_mask,
    aten.pow.Tensor_Scalar: integer_power,
    **{op: functools.partial(pool_without_batch, op, axes) for op, axes in POOLED_AXES.items()},
}


def let_views_copy(program: ExportedProgram) -> None:
    """Once decomposed, attention has other strides, of which the model's view may not exist."""
    for node in program.graph.nodes:
        if node.target is aten.view.default:
            node.target = aten.reshape.default
    program.graph_module.recompile()


def decompose(program: ExportedProgram) -> ExportedProgram:
    let_views_copy(program)
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        return program.run_decompositions(get_decomposition_table() | REWRITES)
