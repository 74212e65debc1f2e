"""The operators of a backward pass that PyTorch does not decompose, for a model that holds one."""

import functools
import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch._decomp import decomposition_table
from torch.nn import functional

from tilec.importer.aten.rewrites import apply_along, matrix_of, widened
from tilec.importer.aten.table import IS_RANDOM, rewrites
from tilec.importer.linalg.dtypes import UnsupportedError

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


def scores_of(
    query: Tensor, key: Tensor, is_causal: bool, attn_mask: Tensor | None, scale: float | None
) -> Tensor:
    key = widened(key).repeat_interleave(query.shape[1] // key.shape[1], 1)
    scores = widened(query) @ key.mT * (query.shape[-1] ** -0.5 if scale is None else scale)
    if is_causal:
        scores = scores.masked_fill(torch.ones_like(scores, dtype=torch.bool).triu(1), -math.inf)
    return scores if attn_mask is None else scores + attn_mask


@rewrites("_scaled_dot_product_flash_attention_for_cpu")
def attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    dropout: float = 0.0,
    is_causal: bool = False,
    *,
    attn_mask: Tensor | None = None,
    scale: float | None = None,
) -> tuple[Tensor, Tensor]:
    """In place of the second result, which a backward pass reads, PyTorch's own has another."""
    own = decomposition_table[aten._scaled_dot_product_flash_attention_for_cpu.default]
    result, _ = own(query, key, value, dropout, is_causal, attn_mask=attn_mask, scale=scale)
    totals = scores_of(query, key, is_causal, attn_mask, scale).logsumexp(-1)
    return result, totals.masked_fill(totals == -math.inf, 0)


@rewrites("_scaled_dot_product_flash_attention_for_cpu_backward")
def through_attention(
    gradient: Tensor,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    result: Tensor,
    log_totals: Tensor,
    dropout: float,
    is_causal: bool,
    *,
    attn_mask: Tensor | None = None,
    scale: float | None = None,
) -> tuple[Tensor, Tensor, Tensor]:
    """The gradients of the query, the key and the value. Several heads may share a key."""
    if dropout:
        raise UnsupportedError(IS_RANDOM)
    gradient, group = widened(gradient), query.shape[1] // key.shape[1]
    keys, values = (widened(x).repeat_interleave(group, 1) for x in (key, value))
    shares = (scores_of(query, key, is_causal, attn_mask, scale) - log_totals[..., None]).exp()
    slopes = shares * (gradient @ values.mT - (gradient * result).sum(-1, keepdim=True))
    slopes = slopes * (query.shape[-1] ** -0.5 if scale is None else scale)
    by_head = slopes.mT @ widened(query), shares.mT @ gradient
    of_key, of_value = (x.unflatten(1, (-1, group)).sum(2) for x in by_head)
    return slopes @ keys, of_key, of_value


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
