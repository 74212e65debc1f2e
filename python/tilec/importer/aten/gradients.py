"""The operators of a backward pass that PyTorch does not decompose, for a model that holds one."""

import functools
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from tilec.importer.aten.rewrites import apply_along, matrix_of
from tilec.importer.aten.table import rewrites

aten = torch.ops.aten
Sizes = Sequence[int]


def for_each(axes: int, sizes: Sizes) -> Sizes:
    return list(sizes) * axes if len(sizes) == 1 else sizes


@rewrites("convolution_backward")
def through_convolution(
    gradient: Tensor, x: Tensor, weight: Tensor, _: Any, *settings: Any
) -> tuple[Tensor, Tensor, Tensor]:
    """The gradients of the input, the weight and the bias."""
    *sliding, is_transposed, _, groups, _ = settings
    stride, padding, dilation = (for_each(x.ndim - 2, sizes) for sizes in sliding)
    kernel, (wide, narrow) = weight.shape[2:], (gradient, x) if is_transposed else (x, gradient)
    axes = zip(wide.shape[2:], narrow.shape[2:], kernel, stride, padding, dilation, strict=True)
    unread = [n + 2 * p - (m - 1) * s - (k - 1) * d - 1 for n, m, k, s, p, d in axes]
    none = [0] * len(kernel)
    back = stride, padding, dilation, not is_transposed, none if is_transposed else unread, groups
    # With the batch in the place of the channels, the weight's gradient is a convolution too.
    images = wide.unflatten(1, (groups, -1)).transpose(0, 2).flatten(1, 2)
    across = dilation, padding, stride, False, none, groups
    taps = aten.convolution(images, narrow.transpose(0, 1), None, *across).transpose(0, 1)
    return (
        aten.convolution(gradient, weight, None, *back)[(..., *map(slice, x.shape[2:]))],
        taps[(..., *map(slice, kernel))],
        gradient.sum([0, *range(2, x.ndim)]),
    )


def through_max_pool(axes: int, gradient: Tensor, x: Tensor, *settings: Any) -> Tensor:
    places = settings[-1].flatten(-axes)
    return torch.zeros_like(x.flatten(-axes)).scatter_add(-1, places, gradient.flatten(-axes))


def through_average_pool(axes: int, gradient: Tensor, x: Tensor, *settings: Any) -> Tensor:
    kernel, stride, padding, ceil_mode, counts_padding, divisor = settings
    windows = zip(
        *(for_each(axes, sizes) for sizes in (kernel, stride or kernel, padding)), strict=True
    )
    for axis, window in enumerate(windows, -axes):
        shares = matrix_of(functional.avg_pool1d, x.shape[axis], *window, ceil_mode, counts_padding)
        gradient = apply_along(gradient, axis, shares.T.sign() if divisor else shares.T)
    return gradient / (divisor or 1)


def through_adaptive_pool(axes: int, gradient: Tensor, x: Tensor) -> Tensor:
    for axis in range(-axes, 0):
        shares = matrix_of(functional.adaptive_avg_pool1d, x.shape[axis], gradient.shape[axis])
        gradient = apply_along(gradient, axis, shares.T)
    return gradient


for axes in (2, 3):
    rewrites(f"max_pool{axes}d_with_indices_backward")(functools.partial(through_max_pool, axes))
    rewrites(f"avg_pool{axes}d_backward")(functools.partial(through_average_pool, axes))
    rewrites(f"_adaptive_avg_pool{axes}d_backward")(functools.partial(through_adaptive_pool, axes))
