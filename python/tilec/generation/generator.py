"""A compiled generator, and how one is built."""

import copy
import json
import os
import tempfile
import threading
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch

from tilec.arrays import as_numpy
from tilec.compiler import build_program, checkpoint_keys
from tilec.errors import Error
from tilec.flags import spell
from tilec.generation.entries import import_entries
from tilec.generation.figures import Figures
from tilec.generation.form import Form
from tilec.generation.rotary import steady_frequencies
from tilec.generation.session import Session
from tilec.generation.stand_in import refuse_settings, stand_in
from tilec.importer.module_call import as_tensor
from tilec.program import Program
from tilec.tools import run_tool

# Of each prompt that calibrates, this many tokens are also given to `decode`.
DECODED_SAMPLES = 4


class Generator:
    """Use `compile_generator`. `figures` describes the last `generate`, or else a short prompt."""

    def __init__(self, model: Any, form: Form, program: Program, flags: Mapping[str, Any]) -> None:
        self.program, self.max_length, self.batch = program, form.length, form.batch
        self.stats, self.report, self.save = program.stats, program.report, program.save
        self._model, self._form, self._has_weights = model, form, not flags.get("no_weights")
        self._clock_hz, self._generating = clock_of(flags), threading.Lock()
        self.figures = self.figures_for(1)

    def figures_for(self, prompt_tokens: int) -> Figures:
        """For a prompt of this length. Nothing is simulated, so no weights are needed."""
        self._form.check_length(prompt_tokens, 0)
        runs = ["encode"] if self._form.encoder else []

        def record(entry: str, **_: Any) -> torch.Tensor:
            runs.append(entry)
            return torch.empty(0)

        tokens = torch.zeros(1, prompt_tokens, dtype=torch.long)
        Session(self._form, record).next_logits(tokens, None, None)
        return Figures.of(self.stats, runs, self._clock_hz)

    def generate(self, *args: Any, **kwargs: Any) -> Any:
        """Takes and gives what the model's own `generate` does."""
        if not self._has_weights:
            raise Error("the generator was compiled without weights, so it has only figures")
        refuse_settings(kwargs)
        args, kwargs = tuple(map(as_tensor, args)), {k: as_tensor(x) for k, x in kwargs.items()}
        if not self._form.encoder or self._form.encoder.reads_tokens:
            for tokens in (*args[:1], kwargs.get("inputs"), kwargs.get("input_ids")):
                check_tokens(tokens)
        runs, first_runs = list[str](), list[str]()

        def run(entry: str, **inputs: Any) -> Any:
            runs.append(entry)
            return self.program.run(entry, **inputs)

        twin = stand_in(
            self._model,
            Session(self._form, run),
            lambda: first_runs.extend(() if first_runs else runs),
        )
        with self._generating:
            # The mask hides an old row by a weight of 0, which would not hide a NaN.
            self.program.reset()
            result = twin.generate(*args, **kwargs)
            self.figures = Figures.of(self.stats, first_runs, self._clock_hz)
        return result


def check_tokens(tokens: Any) -> None:
    is_tensor = torch.is_tensor(tokens)
    if tokens is None or (is_tensor and tokens.ndim == 2 and not tokens.is_floating_point()):
        return
    given = f"{tokens.dtype} {list(tokens.shape)}" if is_tensor else f"a {type(tokens).__name__}"
    raise Error(
        f"a prompt is a tensor of integers with a row for each sequence, not {given}\n"
        '  note: give **tokenizer(text, return_tensors="pt")'
    )


def clock_of(flags: Mapping[str, Any]) -> float:
    with tempfile.TemporaryDirectory(prefix="tilec-") as name:
        words = [w for key in ("target", "set") for w in spell(key, flags.get(key), Path(name))]
        return json.loads(run_tool("tilec", "--print-target", *words).stdout)["clock_hz"]


def write_samples(prompts: Iterable[Any], model: Any, form: Form, folder: Path) -> Path:
    """The entries' inputs for these prompts. Those of `decode`, the first, lie at the top."""
    counts = Counter[str]()

    def record(entry: str, **inputs: Any) -> torch.Tensor:
        sample = folder / ("" if entry == "decode" else entry) / str(counts[entry])
        sample.mkdir(parents=True)
        for number, value in enumerate(inputs.values()):
            np.save(sample / f"input_{number}.npy", as_numpy(value))
        counts[entry] += 1
        return torch.empty(0)

    for prompt in prompts:
        session, tokens = Session(form, record), torch.atleast_2d(torch.as_tensor(prompt))
        if form.encoder:
            session.encode(tokens, None)
            start = model.generation_config.decoder_start_token_id
            tokens = torch.full((len(tokens), 1), start or 0)
        # Each sample meets an empty cache, so only a first chunk is a true one.
        session.next_logits(tokens[:, : form.chunk], None, None)
        for token in tokens.T[:DECODED_SAMPLES, :, None]:
            token = session.filled(token)
            inputs = form.step_inputs("decode", 0, token, token >= 0, token * 0)
            record("decode", **inputs, **session.shared_inputs)
    return folder


def build_generator(model: Any, form: Form, check: bool, flags: Mapping[str, Any]) -> Generator:
    if model.device.type == "meta" and not flags.get("no_weights"):
        raise Error("a model on the meta device has no weights: compile it with no_weights=True")
    if flags.get("precision") == "f8" and not (flags.get("calibrate") or flags.get("no_weights")):
        raise Error("f8 needs prompts to choose its scales: give calibrate=[input_ids, ...]")
    # The machine has no bf16, and would round to it after each operation.
    is_widened = flags.get("precision") and model.dtype == torch.bfloat16
    traced = copy.deepcopy(model).float() if is_widened else model
    with steady_frequencies(traced, form.length):
        module = import_entries(traced, form, checkpoint_keys(flags.get("weights")))
    options = {**flags, "entry": [function.name for function in module.functions]}
    with tempfile.TemporaryDirectory(prefix="tilec-") as name:
        scratch = Path(name)
        module.write(scratch)
        for keyword in ("calibrate", "verify"):
            if not isinstance(prompts := options.get(keyword), str | os.PathLike | None):
                options[keyword] = write_samples(prompts, model, form, scratch / keyword)
        with warnings.catch_warnings():
            # A recurrent state stays in f32, as in Hugging Face's own kernels. Nothing is trained.
            warnings.filterwarnings("ignore", "the state .* adds up small updates")
            program = build_program(scratch / "model.mlir", options, scratch, check=check)
    return Generator(model, form, program, flags)
