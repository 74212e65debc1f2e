"""A twin of the model that computes on the simulator, so that its own `generate` can drive it.

`generate` is told that there is no cache. It then passes whole sequences, and the session finds
what is new in them.
"""

import copy
import functools
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from transformers.generation import GenerationMode
from transformers.modeling_outputs import BaseModelOutput, CausalLMOutput

from tilec.errors import Error
from tilec.generation.form import decoder_keyword
from tilec.generation.session import Session

MODES = (GenerationMode.GREEDY_SEARCH, GenerationMode.SAMPLE)
NEEDS_MORE = "only the last position's logits leave the chip"
IS_ON_CHIP = "the cache is the generator's own, and stays on the chip"
# Keywords of `generate`, and settings of its configuration.
REFUSED = {
    "assistant_model": "assisted generation needs the logits of several positions",
    "custom_generate": "it decodes greedily or by sampling",
    "guidance_scale": "guidance needs a second cache",
    "output_attentions": NEEDS_MORE,
    "output_hidden_states": NEEDS_MORE,
    "return_token_timestamps": NEEDS_MORE,
    "no_speech_threshold": NEEDS_MORE,
    "past_key_values": IS_ON_CHIP,
    "cache_params": IS_ON_CHIP,
    "encoder_outputs": IS_ON_CHIP,
    "inputs_embeds": "the entries read tokens",
}
# What `generate` tells a model about the form of its answer.
IGNORED = {"return_dict", "use_cache", "logits_to_keep"}


def refuse_settings(settings: dict[str, Any]) -> None:
    for name, reason in REFUSED.items():
        value = settings.get(name)
        is_off = value is None or value is False or (name == "guidance_scale" and value == 1)
        if not is_off:
            raise Error(f"a generator does not support {name}: {reason}")
    if (kind := settings.get("cache_implementation")) in ("quantized", "paged"):
        raise Error(f"a generator does not support cache_implementation='{kind}': {IS_ON_CHIP}")


class LateEncoder(torch.nn.Module):
    """Passes its input on, as `generate` may yet repeat its rows, or refuse its length."""

    def __init__(self, input_name: str) -> None:
        super().__init__()
        self.input_name = input_name

    def forward(self, **kwargs: Any) -> BaseModelOutput:
        return BaseModelOutput(kwargs[self.input_name])


class OnSimulator:
    """Goes before the model's own class."""

    session: Session
    # Called whenever logits have been computed.
    on_token: Callable[[], None]

    def __call__(self, **kwargs: Any) -> CausalLMOutput:
        given = {name: x for name, x in kwargs.items() if x is not None and name not in IGNORED}
        names = ("input_ids", "attention_mask", "position_ids")
        decoders = [given.pop(decoder_keyword(self, name), None) for name in names]
        encoders: list[Tensor] = []
        if encoder := self.session.form.encoder:
            late = given.pop("encoder_outputs", None)
            source = late[0] if late else given.pop(encoder.input_name)
            encoders = [source, given.pop("attention_mask", None)]
        if unknown := [name for name, value in given.items() if value is not False]:
            raise Error(f"a generator does not support the input {unknown[0]}")
        if encoders:
            self.session.encode(*encoders)
        logits = self.session.next_logits(*decoders)
        self.on_token()
        return CausalLMOutput(logits=logits[:, None])

    def get_encoder(self, *_: Any, **__: Any) -> LateEncoder:
        assert self.session.form.encoder
        return LateEncoder(self.session.form.encoder.input_name)

    def _prepare_generation_config(self, *args: Any, **kwargs: Any) -> tuple[Any, dict[str, Any]]:
        config, inputs = super()._prepare_generation_config(*args, **kwargs)  # type: ignore[misc]
        refuse_settings(vars(config))
        if (mode := config.get_generation_mode()) not in MODES:
            beams = f" (num_beams={config.num_beams})" if (config.num_beams or 1) > 1 else ""
            raise Error(
                f"a generator does not support {mode.value.replace('_', ' ')}{beams}\n"
                "  note: it decodes greedily or by sampling, with num_beams=1"
            )
        return config, inputs

    def _validate_generated_length(self, config: Any, prompt: int, *rest: Any) -> None:
        self.session.form.check_length(prompt, config.max_length - prompt)
        super()._validate_generated_length(config, prompt, *rest)  # type: ignore[misc]

    def _prepare_cache_for_generation(self, config: Any, *_: Any) -> None:
        config.use_cache, config.prefill_chunk_size = False, None


@functools.cache
def twin_class(original: type) -> type:
    return type(original.__name__, (OnSimulator, original), {"__module__": original.__module__})


def stand_in(model: Any, session: Session, on_token: Callable[[], None]) -> Any:
    twin = copy.copy(model)
    twin.__class__ = twin_class(model.__class__)
    twin.session, twin.on_token = session, on_token
    return twin
