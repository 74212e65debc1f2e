"""ONNX Runtime's own operators for decoders: rotary positions, and attention with a cache."""

from typing import Literal

from tilec.importer.linalg.builder import Tensor
from tilec.importer.linalg.dtypes import INT64, UnsupportedError
from tilec.importer.linalg.indexing import take, take_along
from tilec.importer.linalg.loops import Point, elementwise, generate
from tilec.importer.linalg.products import attention
from tilec.importer.linalg.scalars import Scalar, where
from tilec.importer.linalg.sizes import Size, larger
from tilec.importer.linalg.views import (
    broadcast,
    concat,
    narrow,
    pad,
    permute,
    reshape,
    unsqueeze,
)
from tilec.importer.onnx.operators.arithmetic import clamp
from tilec.importer.onnx.table import lowers
from tilec.importer.onnx.values import element, known_items


def split_heads(x: Tensor, heads: Size) -> Tensor:
    """From [batch, positions, all channels] to [batch, heads, positions, channels]."""
    return permute(reshape(x, [*x.shape[:2], heads, x.shape[2] // heads]), [0, 2, 1, 3])


def join_heads(x: Tensor) -> Tensor:
    batch, heads, length, channels = x.shape
    return reshape(permute(x, [0, 2, 1, 3]), [batch, length, heads * channels])


def rotated(x: Tensor, positions: Tensor, cosines: Tensor, sines: Tensor, pairs: int) -> Tensor:
    """Turns the first channels of each head, which are in pairs or else in two halves."""
    half = cosines.shape[1]
    cos, sin = (unsqueeze(take(table, [positions], wraps=False), 1) for table in (cosines, sines))
    a, b = (narrow(x, 3, start, half, 1 + pairs) for start in (0, 1 if pairs else half))
    parts = (
        elementwise(lambda a, b, c, s: a * c - b * s, a, b, cos, sin),
        elementwise(lambda a, b, c, s: a * s + b * c, a, b, cos, sin),
    )
    axis = 3 + pairs
    turned = reshape(concat([unsqueeze(y, axis) for y in parts], axis), [*x.shape[:3], 2 * half])
    return concat([turned, narrow(x, 3, 2 * half, x.shape[3] - 2 * half)], 3)


@lowers("com.microsoft.RotaryEmbedding")
def rotary_embedding(
    x: Tensor,
    positions: Tensor,
    cosines: Tensor,
    sines: Tensor,
    *,
    interleaved: Literal[0, 1] = 0,
    is_packed_batching: Literal[0] = 0,
    num_heads: int = 0,
    rotary_embedding_dim: int = 0,
    scale: Literal[1] = 1,
) -> Tensor:
    if rotary_embedding_dim:
        cosines, sines = (narrow(y, 1, 0, rotary_embedding_dim // 2) for y in (cosines, sines))
    heads = x if x.rank == 4 else split_heads(x, num_heads or x.shape[2] // (2 * cosines.shape[1]))
    if positions.rank < 2:
        first = element(positions)
        positions = generate(x.function, [1, heads.shape[2]], lambda point: point[1] + first)
    y = rotated(heads, positions, cosines, sines, interleaved)
    return y if x.rank == 4 else join_heads(y)


def appended(past: Tensor | None, new: Tensor, starts: Tensor, length: Size) -> Tensor:
    """For each row of the batch: its past, the new entries from its start on, and then zeros."""
    f, shape, count = new.function, [*new.shape[:2], length, new.shape[3]], new.shape[2]
    if past is None:
        return pad(new, [0] * 4, [0, 0, length - count, 0])
    steps = generate(f, [shape[0], 1, length, 1], lambda point: point[2] - starts.at(point[0]))
    places = broadcast(elementwise(lambda i: clamp(i, 0, count - 1), steps), shape)
    return elementwise(
        lambda i, old, own: where(i < 0, old, where(i < count, own, 0)),
        steps,
        pad(past, [0] * 4, [0, 0, length - past.shape[2], 0]),
        take_along(new, places, 2, wraps=False),
    )


@lowers("com.microsoft.GroupQueryAttention")
def grouped_attention(
    query: Tensor,
    key: Tensor | None,
    value: Tensor | None,
    past_keys: Tensor | None,
    past_values: Tensor | None,
    last_positions: Tensor,
    total_length: Tensor,
    cosines: Tensor | None = None,
    sines: Tensor | None = None,
    *others: Tensor | None,
    kv_num_heads: int,
    num_heads: int,
    do_rotary: Literal[0, 1] = 0,
    local_window_size: Literal[-1] = -1,
    rotary_interleaved: Literal[0, 1] = 0,
    scale: float = 0,
    smooth_softmax: Literal[-1, 0] = 0,
    softcap: Literal[0] = 0,
) -> tuple[Tensor, Tensor, Tensor]:
    if any(others):
        raise UnsupportedError("it is not supported with position ids, a bias or a head sink")
    f, (batch, count, _), groups = query.function, query.shape, kv_num_heads
    if key and value:
        q, k, v = (
            split_heads(query, num_heads),
            split_heads(key, groups),
            split_heads(value, groups),
        )
    else:
        packed = split_heads(query, num_heads + 2 * groups)
        q = narrow(packed, 1, 0, num_heads)
        k, v = (narrow(packed, 1, num_heads + i * groups, groups) for i in (0, 1))

    past, total = past_keys.shape[2] if past_keys else 0, known_items(total_length)[0]
    if total is None:
        total, given = past + count, element(total_length).to(INT64)
        for holds in (given >= total, given <= total):
            f.require(holds, "total_sequence_length must count the past and the new tokens")
    length, lasts = larger(total, past), reshape(last_positions, [batch])
    # A first prompt is padded at its end, so all its rows start together.
    starts = elementwise(
        lambda last: where(f.scalar(total).eq(count), 0, last.to(INT64) + 1 - count), lasts
    )
    positions = generate(f, [batch, count], lambda point: point[1] + starts.at(point[0]))
    if do_rotary and cosines and sines:
        q, k = (rotated(x, positions, cosines, sines, rotary_interleaved) for x in (q, k))
    keys, values = appended(past_keys, k, starts, length), appended(past_values, v, starts, length)

    def is_seen(point: Point) -> Scalar:
        return point[4] <= positions.at(point[0], point[3])

    mask = generate(f, [batch, 1, 1, count, length], is_seen)
    grouped = reshape(q, [batch, groups, num_heads // groups, *q.shape[2:]])
    y = attention(grouped, unsqueeze(keys, 2), unsqueeze(values, 2), mask, scale or None)
    return join_heads(reshape(y, q.shape)), keys, values
