"""Lays out the results of a `torch.compile` graph as PyTorch would have, for the code around it."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.fx.experimental.symbolic_shapes import ShapeEnv


def storage_of(value: Any) -> int | None:
    return value.untyped_storage()._cdata if torch.is_tensor(value) else None


class ResultLayout:
    """Each result's strides, and the argument or the other results whose memory it shares."""

    def __init__(self, graph: Callable[..., Sequence[Any]], args: Sequence[Any]) -> None:
        mode = FakeTensorMode(allow_non_fake_inputs=True, shape_env=ShapeEnv(), static_shapes=True)
        self.args = [mode.from_tensor(x) if torch.is_tensor(x) else x for x in args]
        with mode, torch.no_grad():
            self.results = graph(*self.args)

    def arrange(self, values: Sequence[Any], args: Sequence[Any]) -> list[Any]:
        memory: dict[int | None, torch.Tensor] = {}
        return [
            self.place(like, value, args, memory) if torch.is_tensor(like) else value
            for like, value in zip(self.results, values, strict=True)
        ]

    def place(
        self, like: torch.Tensor, value: Any, args: Sequence[Any], memory: dict[int | None, Any]
    ) -> torch.Tensor:
        storage, start = storage_of(like), like.storage_offset()
        # A view at a position that data gives is a copy.
        if not isinstance(start, int):
            return torch.as_tensor(value)
        for traced, given in zip(self.args, args, strict=True):
            if traced is like:
                return given
            if storage_of(traced) == storage and traced.dtype == like.dtype:
                start += given.storage_offset() - traced.storage_offset()
                return given.as_strided(like.shape, like.stride(), start)
        if storage not in memory:
            memory[storage] = torch.UntypedStorage(like.untyped_storage().nbytes())
        result = torch.empty(0, dtype=like.dtype)
        result.set_(memory[storage], start, like.shape, like.stride())
        # PyTorch will not write to an element that an axis repeats.
        once = tuple(slice(None if stride else 1) for stride in like.stride())
        result[once] = torch.as_tensor(value, dtype=like.dtype)[once]
        return result
