"""Feeds sequences to the entries, and remembers how much of them the cache holds."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from tilec.errors import Error
from tilec.generation.form import Form, padded


class Session:
    """For one call of `generate`. `run(entry, **inputs)` runs an entry."""

    def __init__(self, form: Form, run: Callable[..., Any]) -> None:
        self.form, self.run = form, run
        # The tokens, the mask and the positions that the cache was filled from, stacked.
        self.held: Tensor | None = None
        self.encoded: dict[str, Tensor] = {}

    def filled(self, rows: Tensor) -> Tensor:
        """A batch that is too small repeats its last row."""
        if len(rows) > self.form.batch:
            raise Error(f"there are {len(rows)} sequences, and batch is {self.form.batch}")
        return rows[torch.arange(self.form.batch).clamp(max=len(rows) - 1)]

    def encode(self, source: Tensor, mask: Tensor | None) -> None:
        """Runs the encoder, unless the cache is for this input already."""
        encoder = self.form.encoder
        assert encoder
        self.form.check_source(source)
        if encoder.reads_tokens:
            mask = torch.ones_like(source) if mask is None else mask.expand_as(source)
            inputs = {"encoder_input": source, "encoder_mask": mask.bool()}
            inputs = {name: padded(rows, *encoder.shape) for name, rows in inputs.items()}
        elif encoder.ignores_mask or mask is None or mask.all():
            inputs = {"encoder_input": source}
        else:
            raise Error(f"an attention_mask that hides part of '{encoder.input_name}' is refused")
        inputs = {name: self.filled(rows) for name, rows in inputs.items()}
        if not (self.encoded and all(map(torch.equal, inputs.values(), self.encoded.values()))):
            self.run("encode", **inputs)
            self.held, self.encoded = None, inputs

    def next_logits(self, tokens: Tensor, mask: Tensor | None, positions: Tensor | None) -> Tensor:
        """After each whole sequence. Only what the cache lacks is computed."""
        form, (rows, length) = self.form, tokens.shape
        form.check_length(length, 0)
        mask = torch.ones_like(tokens) if mask is None else mask
        positions = torch.arange(length)[None] if positions is None else positions
        for name, given in (("attention_mask", mask), ("position_ids", positions)):
            if given.shape not in (tokens.shape, (1, length)):
                raise Error(f"{name} has the shape {list(given.shape)}, not {[rows, length]}")
        if positions.max() >= form.length:
            raise Error(f"position_ids reach {positions.max()}, and max_length is {form.length}")
        parts = [self.filled(x.long()) for x in (tokens, mask.bool(), positions)]
        if form.is_recurrent and (parts[1].diff() < 0).any():
            raise Error("a recurrent model takes padding only on the left")

        sequences = torch.stack(parts)
        start = 0 if self.held is None else self.held.shape[2]
        if start >= length or self.held is None or not self.held.equal(sequences[..., :start]):
            start = 0
        self.held = sequences
        while start < length:
            start, logits = self.step(start, parts[0], parts[1].bool(), parts[2])
        return logits[:rows]

    def step(
        self, start: int, tokens: Tensor, mask: Tensor, positions: Tensor
    ) -> tuple[int, Tensor]:
        """Runs one entry. Gives the place of the next, and the logits."""
        is_next_token = start == tokens.shape[1] - 1 and mask[:, :start].any(1).all()
        entry, count = ("decode", 1) if is_next_token else ("prefill", self.form.chunk)
        # A chunk that would pass the cache's end begins earlier, and writes some rows again.
        start = min(start, self.form.length - count)
        inputs = self.form.step_inputs(entry, start, tokens, mask, positions)
        return start + count, self.run(entry, **inputs, **self.shared_inputs)

    @property
    def shared_inputs(self) -> dict[str, Tensor]:
        """Those of the encoder that the decoder takes too."""
        return {name: x for name, x in self.encoded.items() if name == "encoder_mask"}
