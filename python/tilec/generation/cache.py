"""The tensors of a Hugging Face cache as a module's buffers, which a program keeps as state."""

import copy
from collections.abc import Callable, Iterator
from typing import Any

import torch
import transformers
from torch import Tensor

from tilec.errors import Error

# A name for a value of a cache, the dictionary that holds it, and its key there.
Slot = tuple[str, dict[Any, Any], Any]
# The values that have a row for each token.
GROWING = ("keys", "values")


def slots_of(cache: Any) -> Iterator[Slot]:
    if isinstance(cache, transformers.EncoderDecoderCache):
        yield from slots_of(cache.self_attention_cache)
        yield from cross_slots_of(cache)
        return
    for number, layer in enumerate(cache.layers):
        for name, value in vars(layer).items():
            if isinstance(value, dict):
                yield from ((f"{name}_{key}_{number}", value, key) for key in value)
            else:
                yield f"{name}_{number}", vars(layer), name


def cross_slots_of(cache: Any) -> Iterator[Slot]:
    for name, holder, key in slots_of(cache.cross_attention_cache):
        yield f"cross_{name}", holder, key


class CacheBuffers(torch.nn.Module):
    def __init__(self, cache: Any) -> None:
        """The cache has met a token, and so has its shapes. It is emptied of its tensors."""
        super().__init__()
        self.counters = set[str]()
        for name, holder, key in slots_of(cache):
            if torch.is_tensor(tensor := holder[key]):
                holder[key] = None
                if tensor.ndim:
                    self.register_buffer(name, tensor.new_zeros(tensor.shape), persistent=False)
                else:
                    self.counters.add(name)
        if not self._buffers:
            raise Error("the model keeps nothing in the cache that it is given")
        self.blank: Callable[[], Any] = lambda: copy.deepcopy(cache)

    def lend(self, start: Tensor | None, is_first: Tensor | None) -> Any:
        """A cache of `start` tokens. A row whose first token comes now forgets what it held."""
        cache = self.blank()
        for name, holder, key in slots_of(cache):
            if name in self.counters and start is not None:
                holder[key] = start.clone()
            elif name in self._buffers:
                holder[key] = buffer = self.get_buffer(name)
                # Of old keys and values, the mask hides all that it must.
                if is_first is not None and key not in GROWING:
                    buffer.masked_fill_(is_first.view(-1, *[1] * (buffer.ndim - 1)), 0)
        return cache

    def keep(self, slots: Iterator[Slot]) -> None:
        """Takes over the tensors that the model replaced, where it did not write in place."""
        blank = {name: holder[key] for name, holder, key in slots_of(self.blank())}
        for name, holder, key in slots:
            value, buffer = holder[key], self._buffers.get(name)
            if value is buffer or name in self.counters:
                continue
            if buffer is not None and torch.is_tensor(value) and value.shape == buffer.shape:
                buffer.copy_(value)
            elif buffer is not None or torch.is_tensor(value) or value != blank.get(name):
                raise Error(f"the model's cache changes its '{key}', which a program cannot keep")
