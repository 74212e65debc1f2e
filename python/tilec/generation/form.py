"""The sizes that a generator is compiled for, and the inputs of its entries."""

import inspect
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import torch
import transformers
from torch import Tensor
from transformers.cache_utils import (
    CacheLayerMixin,
    LinearAttentionCacheLayerMixin,
    StaticLayer,
    StaticSlidingWindowLayer,
)

from tilec.errors import Error

# A larger chunk reads a long prompt sooner and a short one later, and needs more memory.
PROMPT_CHUNK = 64
# Behind an encoder, a prompt is a start token and perhaps a language and a task.
DECODER_PROMPT_CHUNK = 4
# Of all sequences together. The mask, which is an input, has an element for each.
MOST_TOKENS = 2**24
CACHE_KEYWORDS = ("past_key_values", "cache_params")


@dataclass(frozen=True)
class Encoder:
    input_name: str
    # Without the batch.
    shape: tuple[int, ...]
    # Whisper hears a window of one length, in which padding is silence.
    ignores_mask: bool = False

    @property
    def reads_tokens(self) -> bool:
        return self.input_name == "input_ids"


@dataclass(frozen=True)
class Form:
    batch: int
    length: int
    chunk: int
    attends: bool
    is_recurrent: bool
    takes_positions: bool
    encoder: Encoder | None

    def step_inputs(
        self, entry: str, start: int, tokens: Tensor, mask: Tensor, positions: Tensor
    ) -> dict[str, Tensor]:
        """For a run that reads whole sequences from `start` on, as far as it can."""
        count = 1 if entry == "decode" else self.chunk
        inputs = {"input_ids": padded(tokens[:, start : start + count], count)}
        if self.takes_positions:
            inputs["position_ids"] = padded(positions[:, start : start + count], count)
        if self.attends:
            inputs["attention_mask"] = padded(mask[:, : start + count], self.length)
            inputs["start"] = torch.tensor(start)
        if count > 1:
            inputs["last"] = torch.tensor([min(count, tokens.shape[1] - start) - 1])
        if self.is_recurrent and entry == "prefill":
            inputs["is_first"] = ~mask[:, :start].any(1)
        return inputs

    def check_source(self, source: Tensor) -> None:
        """Of the encoder, if there is one."""
        if not (encoder := self.encoder):
            return
        if not encoder.reads_tokens and (given := tuple(source.shape[1:])) != encoder.shape:
            raise Error(f"'{encoder.input_name}' has the shape {given}, not {encoder.shape}")
        if not 0 < source.shape[1] <= encoder.shape[0]:
            raise Error(
                f"the input has {source.shape[1]} tokens, and the encoder reads from 1 to "
                f"{encoder.shape[0]}\n  note: max_length gives that limit, or else encoder_shape"
            )

    def check_length(self, prompt: int, new: int) -> None:
        if prompt < 1:
            raise Error("the prompt has no tokens")
        if prompt + new > self.length:
            raise Error(
                f"a prompt of {prompt} tokens and {new} new ones make {prompt + new}, "
                f"and max_length is {self.length}\n"
                "  note: ask for fewer new tokens, or compile for a greater length"
            )


def padded(rows: Tensor, length: int) -> Tensor:
    return torch.nn.functional.pad(rows, (0, length - rows.shape[1]))


def parameters_of(model: Any) -> set[str]:
    return set(inspect.signature(model.forward).parameters)


def decoder_keyword(model: Any, name: str) -> str:
    return f"decoder_{name}" if model.config.is_encoder_decoder else name


def cache_keyword(model: Any) -> str:
    for keyword in parameters_of(model).intersection(CACHE_KEYWORDS):
        return keyword
    raise Error(f"{type(model).__name__} takes no Hugging Face Cache, so none can be kept for it")


def static_cache(model: Any, length: int) -> Any:
    """A sliding layer counts tokens in Python. A full one serves, as the mask holds the window."""
    cache = transformers.StaticCache(model.config, length)
    cache.layers = [
        StaticLayer(length) if type(layer) is StaticSlidingWindowLayer else layer
        for layer in cache.layers
    ]
    return cache


def within_positions(config: Any, length: int) -> int:
    """A table of positions has an end. Rotary angles have none."""
    if getattr(config, "rope_parameters", None):
        return length
    names = ("max_position_embeddings", "max_target_positions")
    limits = (getattr(config, name, None) or 0 for name in names)
    return min([length, *(limit for limit in limits if limit > 0)])


def encoder_of(model: Any, length: int, shape: Sequence[int] | None) -> Encoder | None:
    if not model.config.is_encoder_decoder:
        if shape is not None:
            raise Error(f"{type(model).__name__} has no encoder, and so no encoder_shape")
        return None
    encoder, config = model.get_encoder(), model.config
    name = getattr(encoder, "main_input_name", model.main_input_name)
    if name == "input_ids":
        if len(shape := shape or [length]) > 1:
            raise Error(f"the encoder reads tokens, so encoder_shape is one length, not {shape}")
        return Encoder(name, (within_positions(encoder.config, shape[0]),))
    if hasattr(config, "num_mel_bins") and hasattr(encoder, "conv2"):
        frames = config.max_source_positions * encoder.conv1.stride[0] * encoder.conv2.stride[0]
        return Encoder(name, tuple(shape or (config.num_mel_bins, frames)), ignores_mask=True)
    if not shape:
        raise Error(f"the encoder reads '{name}': give the shape of one as encoder_shape")
    return Encoder(name, tuple(shape))


def form_of(
    model: Any, length: int, batch: int, chunk: int | None, encoder_shape: Sequence[int] | None
) -> Form:
    if not isinstance(model, transformers.GenerationMixin):
        raise Error(
            f"{type(model).__name__} cannot generate\n"
            "  note: give a model from AutoModelForCausalLM, AutoModelForSeq2SeqLM or the like"
        )
    cache_keyword(model)
    sizes = [("max_length", length), ("batch", batch)]
    sizes += [] if chunk is None else [("prefill_chunk_size", chunk)]
    for name, size in sizes + [("encoder_shape", n) for n in encoder_shape or ()]:
        if not isinstance(size, Integral) or size < 1:
            raise Error(f"{name} must be a whole number from 1, not {size!r}")

    encoder = encoder_of(model, length, encoder_shape)
    length = within_positions(model.config.get_text_config(decoder=True), length)
    if batch * length > MOST_TOKENS:
        raise Error(f"batch × max_length is {batch * length:,}, and the limit is {MOST_TOKENS:,}")
    layers = static_cache(model, length).layers
    is_recurrent = any(isinstance(layer, LinearAttentionCacheLayerMixin) for layer in layers)
    # Hugging Face's scans over several tokens may start from nothing, whatever the cache holds.
    if is_recurrent and (chunk or 1) > 1:
        raise Error("a recurrent model reads one token at a time: leave out prefill_chunk_size")
    usual = 1 if is_recurrent else DECODER_PROMPT_CHUNK if encoder else PROMPT_CHUNK
    return Form(
        batch,
        length,
        chunk=min(chunk or usual, length),
        attends=any(isinstance(layer, CacheLayerMixin) for layer in layers),
        is_recurrent=is_recurrent,
        takes_positions=decoder_keyword(model, "position_ids") in parameters_of(model),
        encoder=encoder,
    )
