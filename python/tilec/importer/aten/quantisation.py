"""Quantisation, simulated in floats or written out with integer tensors."""

from typing import Any

from torch import Tensor

from tilec.importer.aten.table import rewrites


def by_channel(x: Tensor, axis: int, values: Tensor | None) -> Any:
    return 0 if values is None else values.float().view(-1, *[1] * (x.ndim - 1 - axis % x.ndim))


@rewrites(
    "quantized_decomposed.quantize_per_tensor quantized_decomposed.quantize_per_tensor.tensor"
)
def quantise(x: Tensor, scale: Any, zero: Any, low: int, high: int, dtype: Any = None) -> Tensor:
    return ((x.float() * (1 / scale)).round() + zero).clamp(low, high)


@rewrites(
    "quantized_decomposed.dequantize_per_tensor quantized_decomposed.dequantize_per_tensor.tensor"
)
def dequantise(codes: Tensor, scale: Any, zero: Any, *_: Any, **_types: Any) -> Tensor:
    return (codes.float() - zero) * scale


@rewrites("quantized_decomposed.quantize_per_channel")
def quantise_channels(x: Tensor, scales: Tensor, zeros: Tensor, axis: int, *rest: Any) -> Tensor:
    return quantise(x, by_channel(x, axis, scales), by_channel(x, axis, zeros), *rest)


@rewrites("quantized_decomposed.dequantize_per_channel")
def dequantise_channels(
    x: Tensor, scales: Tensor, zeros: Tensor | None, axis: int, *_: Any, **_types: Any
) -> Tensor:
    return dequantise(x, by_channel(x, axis, scales), by_channel(x, axis, zeros))


@rewrites("fake_quantize_per_tensor_affine fake_quantize_per_tensor_affine.tensor_qparams")
def simulate(x: Tensor, scale: Any, zero: Any, low: int, high: int) -> Tensor:
    return dequantise(quantise(x, scale, zero, low, high), scale, zero)


@rewrites("fake_quantize_per_channel_affine")
def simulate_channels(x: Tensor, scales: Tensor, zeros: Tensor, axis: int, *bounds: int) -> Tensor:
    return simulate(x, by_channel(x, axis, scales), by_channel(x, axis, zeros), *bounds)
