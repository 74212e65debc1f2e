#!/usr/bin/env python3
"""Modelled figures of generators, and the simulator's rate beside PyTorch's `generate` in f32.

example: bench/generate.py smollm2 t5-small --precision f32
"""

import argparse
import os
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import torch
import transformers

import tilec
from measure import print_table

NEW_TOKENS = 32
PROMPT = "translate English to German: The house by the river had stood empty for many years, and"


@dataclass
class Case:
    make: Callable[[], Any]
    inputs: Callable[[], dict[str, Any]] | None
    flags: dict[str, Any] = field(default_factory=dict)


def text_model(kind: Any, name: str) -> Case:
    return Case(
        lambda: kind.from_pretrained(name, dtype=torch.float32),
        lambda: {**transformers.AutoTokenizer.from_pretrained(name)(PROMPT, return_tensors="pt")},
    )


def llama_8b() -> Any:
    sizes = {"vocab_size": 128_256, "intermediate_size": 14_336, "num_key_value_heads": 8}
    with torch.device("meta"):
        return transformers.LlamaForCausalLM(transformers.LlamaConfig(**sizes)).eval()


CASES = {
    "distilgpt2": text_model(transformers.AutoModelForCausalLM, "distilbert/distilgpt2"),
    "smollm2": text_model(transformers.AutoModelForCausalLM, "HuggingFaceTB/SmolLM2-135M-Instruct"),
    "t5-small": text_model(transformers.AutoModelForSeq2SeqLM, "google-t5/t5-small"),
    "whisper-tiny": Case(
        lambda: transformers.AutoModelForSpeechSeq2Seq.from_pretrained("openai/whisper-tiny"),
        lambda: {"input_features": torch.randn(1, 80, 3000) / 4, "language": "en"},
    ),
    "llama-8b": Case(
        llama_8b,
        None,
        {"precision": "f8", "chips": 16, "no_stream": True, "no_weights": True, "max_length": 2048},
    ),
}


def race(model: Any, generator: Any, inputs: dict[str, Any], repeats: int) -> dict[str, object]:
    """They take turns, after one round that warms both up. The prompt's time counts."""
    keywords = {"max_new_tokens": NEW_TOKENS, "min_new_tokens": NEW_TOKENS, "do_sample": False}
    seconds, tokens = (list[float](), list[float]()), {}
    for _ in range(repeats + 1):
        for number, each in enumerate((generator, model)):
            start = time.perf_counter()
            tokens[number] = each.generate(**inputs, **keywords)
            seconds[number].append(time.perf_counter() - start)
    ours, theirs = (NEW_TOKENS / statistics.median(times[1:]) for times in seconds)
    return {
        "simulated tokens/s": ours,
        "× PyTorch": ours / theirs,
        "same tokens": "yes" if tokens[0].equal(tokens[1]) else "no",
    }


def measure(name: str, options: argparse.Namespace) -> dict[str, object]:
    torch.manual_seed(0)
    case = CASES[name]
    flags = {"precision": options.precision, "threads": options.threads} | case.flags
    model, start = case.make(), time.perf_counter()
    generator = tilec.compile_generator(model, **flags)
    figures = generator.figures
    row = {
        "model": name,
        "precision": flags["precision"],
        "cycles a token": figures.token_cycles - figures.token_io_cycles,
        "and for I/O": figures.token_io_cycles,
        "tokens/s": figures.tokens_per_second,
        "first token, ms": figures.first_token_seconds * 1e3,
        "cache MB": figures.cache_bytes / 1e6,
        "compile s": time.perf_counter() - start,
    }
    return row | (race(model, generator, case.inputs(), options.repeats) if case.inputs else {})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", help=f"of {', '.join(CASES)}; default: all")
    parser.add_argument("--precision", choices=("f16", "f32"), default="f16")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    if unknown := set(options.models) - CASES.keys():
        parser.error(f"there is no model '{unknown.pop()}'")
    torch.set_num_threads(options.threads)
    transformers.logging.set_verbosity_error()
    print_table([measure(name, options) for name in options.models or CASES])


if __name__ == "__main__":
    main()
