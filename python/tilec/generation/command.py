"""The tilec-generate program."""

import argparse
import contextlib
import importlib.metadata
import math
import os
import sys
import typing
import warnings
from pathlib import Path
from typing import Any

from tilec.errors import DoesNotFitError, Error, require_extra
from tilec.flags import OUTPUTS, Flags
from tilec.generation import DEFAULT_LENGTH, FIXED_FLAGS, compile_generator
from tilec.importer.command import Parser
from tilec.tools import EXIT_DOES_NOT_FIT

SHORT_FLAGS = {"verbose": ["-v"], "quiet": ["-q"]}
# What Hugging Face reads of a model's folder.
MODEL_FILES = (
    "*config.json",
    "*token*",
    "vocab*",
    "merges*",
    "*.model",
    "*.safetensors*",
    "*.bin*",
)


def count(text: str) -> int:
    if not (text.isdecimal() and 0 < int(text) < 2**31):
        raise argparse.ArgumentTypeError(f"expected a whole number from 1, not '{text}'")
    return int(text)


def temperature(text: str) -> float:
    if not 0 <= float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"expected a number from 0, not '{text}'")
    return float(text)


def add_compilers_flags(parser: Parser) -> None:
    group = parser.add_argument_group("flags of tilec, which tilec --help explains")
    for name, kind in typing.get_type_hints(Flags).items():
        options: dict[str, Any] = {"default": argparse.SUPPRESS}
        if kind is bool:
            options["action"] = "store_true"
        elif name == "set":
            options |= {"action": "append", "metavar": "KEY=VALUE"}
        elif name == "precision":
            options["choices"] = typing.get_args(typing.get_args(kind)[0])
        elif kind is int:
            options["type"] = count
        if name not in FIXED_FLAGS:
            group.add_argument(*SHORT_FLAGS.get(name, []), "--" + name.replace("_", "-"), **options)


def parse_arguments() -> argparse.Namespace:
    parser = Parser(
        prog="tilec-generate",
        description="Generate text on the simulator, and say how long the machine would take.",
        epilog="example: tilec-generate distilbert/distilgpt2 --prompt 'Once upon' --precision f16",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("model", help="a name on the Hugging Face hub, or a folder")
    add("--prompt", required=True, metavar="TEXT")
    add("--max-new-tokens", type=count, default=32, metavar="N", help="default: %(default)s")
    length = "of the cache, in tokens (default: %(default)s)"
    add("--max-length", type=count, default=DEFAULT_LENGTH, metavar="N", help=length)
    add("--prefill-chunk-size", type=count, metavar="N", help="tokens that one run reads")
    add("--raw", action="store_true", help="leave out the model's chat template")
    add("--temperature", type=temperature, default=0, metavar="T", help="default: 0, for greedy")
    add("--seed", type=count, default=1, metavar="N", help="for sampling")
    add("-o", "--output", type=Path, metavar="FILE", help="also write the package")
    add("--version", action="version", version=f"%(prog)s {importlib.metadata.version('tilec')}")
    add_compilers_flags(parser)
    arguments = parser.parse_args()
    check_outputs(arguments)
    return arguments


def check_outputs(arguments: argparse.Namespace) -> None:
    """The compiler guards the files that it sees, which are neither the model nor the package."""
    flags, folder = vars(arguments), Path(arguments.model)
    inputs = [file for pattern in MODEL_FILES for file in folder.glob(pattern)]
    inputs += [Path(flags[name]) for name in ("weights", "target", "plan") if name in flags]
    taken = {path.resolve(): "an input" for path in inputs}
    for path in (Path(flags[name]) for name in (*OUTPUTS, "output") if flags.get(name)):
        if path.is_dir() or not path.absolute().parent.is_dir():
            cause = "it is a folder" if path.is_dir() else "its folder does not exist"
            raise Error(f"cannot write '{path}': {cause}")
        if role := taken.get(path.resolve()):
            raise Error(f"'{path}' is {role}, and would be overwritten")
        taken[path.resolve()] = "another output"


def load(name: str, has_weights: bool) -> tuple[Any, Any]:
    """The model, in f32, and its tokenizer. No code of a repository's own is run."""
    import torch
    import transformers

    from tilec.importer.traces import summary

    transformers.logging.disable_progress_bar()
    safely = {"trust_remote_code": False}
    try:
        config = transformers.AutoConfig.from_pretrained(name, **safely)
        kind = transformers.AutoModelForCausalLM
        if config.is_encoder_decoder:
            kind = transformers.AutoModelForSeq2SeqLM
        if type(config) not in kind._model_mapping:
            raise Error(
                f"'{name}' is a {config.model_type} model, which does not make text from text\n"
                "  note: for speech or images, use tilec.compile_generator in Python"
            )
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, **safely)
        if has_weights:
            return kind.from_pretrained(name, dtype=torch.float32, **safely), tokenizer
        with torch.device("meta"):
            return kind.from_config(config, dtype=torch.float32, **safely).eval(), tokenizer
    except Error:
        raise
    except Exception as error:  # Each format's reader has errors of its own.
        raise Error(f"cannot load '{name}': {summary(error)}") from error


def tokenize(tokenizer: Any, prompt: str, is_raw: bool) -> Any:
    # An argument's bytes need not be UTF-8.
    prompt = prompt.encode(errors="replace").decode()
    if is_raw or not tokenizer.chat_template:
        return tokenizer(prompt, return_tensors="pt")["input_ids"]
    chat = [{"role": "user", "content": prompt}]
    options = {"add_generation_prompt": True, "return_dict": True, "return_tensors": "pt"}
    return tokenizer.apply_chat_template(chat, **options)["input_ids"]


def generate(arguments: argparse.Namespace) -> None:
    require_extra("generate", "generating text")
    import torch
    import transformers

    from tilec.generation.form import form_of

    flags = {name: x for name, x in vars(arguments).items() if name in Flags.__optional_keys__}
    has_weights, chunk = not flags.get("no_weights"), arguments.prefill_chunk_size
    model, tokenizer = load(arguments.model, has_weights)
    tokens = tokenize(tokenizer, arguments.prompt, arguments.raw)
    form = form_of(model, arguments.max_length, 1, chunk, None)
    form.check_source(tokens)
    prompt_length = 1 if form.encoder else tokens.shape[1]
    form.check_length(prompt_length, arguments.max_new_tokens)
    if flags.get("precision") == "f8" and has_weights:
        flags.setdefault("calibrate", [tokens])

    # Standard output is for the text.
    with contextlib.redirect_stdout(sys.stderr):
        generator = compile_generator(model, form.length, prefill_chunk_size=chunk, **flags)
    if arguments.output:
        generator.save(arguments.output)
    if has_weights:
        torch.manual_seed(arguments.seed)
        sampling = {"temperature": arguments.temperature} if arguments.temperature else {}
        generator.generate(
            tokens,
            attention_mask=torch.ones_like(tokens),
            max_new_tokens=arguments.max_new_tokens,
            num_beams=1,
            do_sample=bool(sampling),
            streamer=transformers.TextStreamer(tokenizer, True, skip_special_tokens=True),
            **sampling,
        )
    if not flags.get("quiet"):
        print(f"tokens in the prompt     {tokens.shape[1]}", file=sys.stderr)
        print(generator.figures_for(prompt_length), file=sys.stderr)


def main() -> int:
    warnings.showwarning = lambda message, *_, **__: print(f"warning: {message}", file=sys.stderr)
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    try:
        generate(parse_arguments())
    except BrokenPipeError:
        # The reader has had enough, as `head` does. Python would flush once more as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (Error, OSError) as error:
        print(
            error if "error:" in str(error).partition("\n")[0] else f"error: {error}",
            file=sys.stderr,
        )
        return EXIT_DOES_NOT_FIT if isinstance(error, DoesNotFitError) else 1
    except KeyboardInterrupt:
        return 130
    return 0
