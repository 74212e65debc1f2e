"""The model's own `forward`, traced once for each entry."""

import contextlib
import dataclasses
import math
import os
from collections.abc import Collection, Iterator
from typing import Any

import torch
import transformers
from torch import Tensor
from transformers.modeling_outputs import BaseModelOutput

from tilec.arrays import as_numpy
from tilec.errors import Error
from tilec.generation.cache import GROWING, CacheBuffers, cross_slots_of, slots_of
from tilec.generation.form import Form, cache_keyword, decoder_keyword, parameters_of, static_cache
from tilec.generation.session import Session
from tilec.importer.from_module import describe_call, explain, refuse_training_mode, trace
from tilec.importer.from_pytorch import Importer
from tilec.importer.linalg.builder import Module
from tilec.importer.objects import Snapshot
from tilec.importer.pytorch_names import WRAPPED
from tilec.verification import relative_error

Inputs = dict[str, Tensor]
# How far rounding may take logits from those without a cache, in f32 and in 16 bits.
TOLERANCE, NARROW_TOLERANCE = 2e-3, 0.2


def run_model(model: Any, form: Form, cache: Any, inputs: Inputs, **more: Any) -> Any:
    """Calls it with an entry's inputs, under the model's own names for them."""
    names = ("input_ids", "position_ids", "attention_mask")
    more |= {decoder_keyword(model, name): inputs[name] for name in names if name in inputs}
    if form.encoder and "encoder_input" in inputs:
        more[form.encoder.input_name] = inputs["encoder_input"]
    if "encoder_mask" in inputs:
        more["attention_mask"] = inputs["encoder_mask"]
    return model(**more, **{cache_keyword(model): cache}, use_cache=True, return_dict=True)


class Entry(torch.nn.Module):
    def __init__(self, model: Any, form: Form, cache: CacheBuffers) -> None:
        super().__init__()
        self.add_module(WRAPPED, model)
        self.form, self.cache = form, cache
        # `eval()` would change the model too.
        self.training = cache.training = False


class Step(Entry):
    """Adds tokens to the cache, and gives the logits of the last."""

    def __init__(self, model: Any, form: Form, cache: CacheBuffers, encoded: Tensor | None) -> None:
        super().__init__(model, form, cache)
        # A decoder wants to be given the encoder's result, though its cache has all that it needs.
        unread = None if encoded is None else torch.full_like(encoded, math.nan)
        self.register_buffer("encoded", unread, persistent=False)

    def forward(self, **inputs: Tensor) -> Inputs:
        model, last, more = self.get_submodule(WRAPPED), inputs.get("last"), dict[str, Any]()
        if self.encoded is not None:
            more["encoder_outputs"] = BaseModelOutput(self.encoded)
        if last is not None and "logits_to_keep" in parameters_of(model):
            more["logits_to_keep"], last = last, None
        cache = self.cache.lend(inputs.get("start"), inputs.get("is_first"))
        logits = run_model(model, self.form, cache, inputs, **more).logits
        self.cache.keep(slots_of(cache))
        return {"logits": (logits if last is None else logits[:, last])[:, 0].float()}


class Encode(Entry):
    """Keeps the keys and values of cross-attention. The rest of the decoder's work is dead code."""

    def forward(self, **inputs: Tensor) -> Inputs:
        model = self.get_submodule(WRAPPED)
        cache = transformers.EncoderDecoderCache(*(transformers.DynamicCache() for _ in range(2)))
        token = torch.zeros(self.form.batch, 1, dtype=torch.long, device=model.device)
        run_model(model, self.form, cache, inputs | {"input_ids": token})
        self.cache.keep(cross_slots_of(cache))
        return {}


def example_inputs(model: Any, form: Form) -> dict[str, Inputs]:
    """The entry that runs most often comes first, so that weights and state are laid out for it."""
    zeros, encoder, shared = torch.zeros(form.batch, 1, dtype=torch.long), form.encoder, {}
    examples = {
        entry: form.step_inputs(entry, 0, zeros, zeros == 0, zeros)
        for entry in ("decode", "prefill")
    }
    if encoder:
        dtype = torch.long if encoder.reads_tokens else model.dtype
        source = torch.zeros(form.batch, *encoder.shape, dtype=dtype)
        examples["encode"] = {"encoder_input": source}
        shared = {"encoder_mask": source == 0} if encoder.reads_tokens else {}
    return {
        entry: {name: x.to(model.device) for name, x in (inputs | shared).items()}
        for entry, inputs in examples.items()
    }


@contextlib.contextmanager
def trial_of(model: Any) -> Iterator[None]:
    """For running the model in PyTorch, and leaving it as it was."""
    before = Snapshot({"": model}, enters_code=True)
    buffers = [(buffer, buffer.clone()) for buffer in model.buffers() if not buffer.is_meta]
    try:
        with torch.no_grad():
            yield
    except Error:
        raise
    except Exception as error:  # The model's code may raise anything.
        raise explain(error, "the model does not run with a static cache") from error
    finally:
        before.restore()
        for buffer, value in buffers:
            if not buffer.equal(value):
                buffer.data.copy_(value)


def first_use(model: Any, form: Form) -> tuple[Any, Tensor | None]:
    """A cache that has met one token, and the result of the encoder if there is one."""
    examples = example_inputs(model, form)
    inputs = examples["decode"] | examples.get("encode", {})
    # Hugging Face would look at its values, and on the meta device it has none.
    inputs.pop("encoder_mask", None)
    cache = static_cache(model, form.length)
    if form.encoder:
        cache = transformers.EncoderDecoderCache(cache, transformers.DynamicCache())
    return cache, run_model(model, form, cache, inputs).get("encoder_last_hidden_state")


def refuse_large_cache(model: Any, form: Form) -> None:
    """The trial in PyTorch holds the cache twice, and the simulator holds it once more."""
    cache, _ = first_use(model, dataclasses.replace(form, batch=1, length=1, chunk=1))
    size = form.batch * sum(
        holder[key].nbytes * (form.length if name.startswith(GROWING) else 1)
        for name, holder, key in slots_of(cache)
        if torch.is_tensor(holder[key])
    )
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    if 3 * size > memory:
        raise Error(
            f"a cache for {form.batch} × {form.length:,} tokens takes {size / 1e9:,.1f} GB, "
            f"over a third of this host's {memory / 1e9:.1f} GB\n"
            "  note: lower max_length or batch, or plan from the meta device with no_weights=True"
        )


def check_against_uncached(model: Any, form: Form, entries: dict[str, Entry], source: Any) -> None:
    """Some models, such as GPT-Neo, take a static cache and misread it."""
    session = Session(form, lambda entry, **inputs: entries[entry](**inputs).get("logits"))
    # A whole chunk, a part of one, and a token.
    tokens = torch.arange(1, min(form.chunk + 3, form.length) + 1)[None]
    tokens %= model.config.get_text_config(decoder=True).vocab_size
    inputs = {decoder_keyword(model, "input_ids"): tokens, "use_cache": False}
    inputs[decoder_keyword(model, "attention_mask")] = torch.ones_like(tokens)
    if form.encoder:
        session.encode(source, None)
        inputs[form.encoder.input_name] = source
    if tokens.shape[1] > 1:
        session.next_logits(tokens[:, :-1], None, None)
    got, want = session.next_logits(tokens, None, None), model(**inputs, return_dict=True).logits
    tolerance = TOLERANCE if model.dtype.itemsize > 2 else NARROW_TOLERANCE
    if relative_error(as_numpy(got), as_numpy(want[:, -1])) > tolerance:
        raise Error(f"in PyTorch, {type(model).__name__} answers wrongly with a static cache")


def import_entries(model: Any, form: Form, checkpoint: Collection[str] = ()) -> Module:
    refuse_training_mode(model)
    examples, importer = example_inputs(model, form), Importer(checkpoint)
    with trial_of(model):
        if model.device.type != "meta":
            refuse_large_cache(model, form)
        cache, encoded = first_use(model, form)
    buffers = CacheBuffers(cache)
    step, encode = Step(model, form, buffers, encoded), Encode(model, form, buffers)
    entries = {"decode": step, "prefill": step, "encode": encode}
    if model.device.type != "meta":
        source = examples["encode"]["encoder_input"][:1] if form.encoder else None
        with trial_of(model):
            check_against_uncached(model, form, entries, source)
        for buffer in buffers.buffers():
            buffer.zero_()
    for name, inputs in examples.items():
        importer.add(trace(*describe_call(entries[name], (), inputs)), name)
    if encoded is not None and "encoded" in importer.module.globals:
        raise Error("the model does not keep the keys and values of its cross-attention in a cache")
    return importer.module
