"""`grid_sample`, where PyTorch's decomposition is missing or rounds unlike its kernel."""

import functools
import itertools
import math
import operator
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch._decomp import decomposition_table

from tilec.importer.aten.table import rewrites

GRID_SAMPLER_2D = torch.ops.aten.grid_sampler_2d.default
LINEAR, NEAREST, CUBIC = range(3)
ZEROS, BORDER, REFLECTION = range(3)
# The slope of the cubic kernel at 1.
SLOPE = -0.75


@dataclass
class Axis:
    size: int
    padding: int
    aligns_corners: bool

    def in_pixels(self, place: Tensor) -> Tensor:
        if self.aligns_corners:
            return (place + 1) * ((self.size - 1) / 2)
        return (place + 1) * (self.size / 2) - 0.5

    def padded(self, place: Tensor) -> Tensor:
        edge, period = (0, 2 * self.size - 2) if self.aligns_corners else (-0.5, 2 * self.size)
        if self.padding == REFLECTION and period:
            distance = (place - edge).abs()
            phase = distance - (distance / period).trunc() * period
            place = torch.minimum(phase, period - phase) + edge
        return place if self.padding == ZEROS else place.clamp(0, self.size - 1)

    def taps(self, place: Tensor, mode: int) -> list[tuple[Tensor, Tensor]]:
        """The pixels that a place reads, each with its weight."""
        place = self.in_pixels(place) if mode == CUBIC else self.padded(self.in_pixels(place))
        if mode == NEAREST:
            return [(place.round(), torch.ones_like(place))]
        low = place.floor()
        t = place - low
        if mode == LINEAR:
            return [(low, 1 - t), (low + 1, t)]
        near = [((SLOPE + 2) * x - (SLOPE + 3)) * x * x + 1 for x in (t, 1 - t)]
        far = [((SLOPE * x - 5 * SLOPE) * x + 8 * SLOPE) * x - 4 * SLOPE for x in (t + 1, 2 - t)]
        return [(self.padded(low + k), w) for k, w in enumerate([far[0], *near, far[1]], -1)]


def sample(x: Tensor, grid: Tensor, mode: int, padding: int, aligns_corners: bool) -> Tensor:
    """Every step is in the type of x. The grid names the last axis first."""
    axes = [Axis(n, padding, aligns_corners) for n in x.shape[2:]]
    taps = [axis.taps(grid[..., -1 - i], mode) for i, axis in enumerate(axes)]
    batch = torch.arange(len(x), device=x.device).view(-1, *[1] * len(axes))

    def term(chosen: tuple[tuple[Tensor, Tensor], ...], weight: Tensor) -> Tensor:
        pairs = [(place.long(), axis.size) for (place, _), axis in zip(chosen, axes, strict=True)]
        inside = functools.reduce(operator.and_, ((i >= 0) & (i < n) for i, n in pairs))
        pixels = x.movedim(1, -1)[(batch, *(i.clamp(0, n - 1) for i, n in pairs))]
        return torch.where(inside[..., None], pixels, 0) * weight[..., None]

    def total(terms: list[Tensor]) -> Tensor:
        return functools.reduce(operator.add, terms)

    if mode == CUBIC:
        rows = [(total([term((y, t), t[1]) for t in taps[1]]), y[1]) for y in taps[0]]
        return total([row * weight[..., None] for row, weight in rows]).movedim(-1, 1)
    corners = itertools.product(*taps)
    return total([term(c, math.prod(w for _, w in c)) for c in corners]).movedim(-1, 1)


@rewrites("grid_sampler_2d")
def sample_image(x: Tensor, grid: Tensor, *settings: Any) -> Tensor:
    """PyTorch's kernel rounds each place to a narrow float, which its decomposition does not."""
    define = sample if x.element_size() < 4 else decomposition_table[GRID_SAMPLER_2D]
    return define(x, grid, *settings)


@rewrites("grid_sampler_3d")
def sample_volume(x: Tensor, grid: Tensor, *settings: Any) -> Tensor:
    return sample(x, grid, *settings) if x.element_size() >= 4 else NotImplemented
