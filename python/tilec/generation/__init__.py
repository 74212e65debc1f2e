"""Text from a Hugging Face model, with its cache on the chip.

`form` works out the sizes and the inputs of the entries. `entries` traces the model's own `forward`
for each, with the tensors of its cache as state. To generate, Hugging Face's own `generate` runs on
a `stand_in` for the model, which asks a `session` for the next logits.

PyTorch is imported late, since it is an optional extra.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Unpack

from tilec.errors import Error, require_extra
from tilec.flags import Flags, check_keywords

if TYPE_CHECKING:
    from tilec.generation.generator import Generator

DEFAULT_LENGTH = 512
# A generator chooses its own entries and their sizes.
FIXED_FLAGS = ("entry", "dynamic", "shape")


def compile_generator(
    model: Any,
    max_length: int = DEFAULT_LENGTH,
    batch: int = 1,
    *,
    prefill_chunk_size: int | None = None,
    encoder_shape: Sequence[int] | None = None,
    check: bool = False,
    **flags: Unpack[Flags],
) -> Generator:
    """Compiles a model that has `generate`, for `batch` sequences of up to `max_length` tokens.

    A run of `prefill` reads `prefill_chunk_size` tokens of a prompt. `encoder_shape` is that of one
    input of an encoder, without the batch. `calibrate` and `verify` may list prompts.
    """
    check_keywords(flags)
    if fixed := [name for name in FIXED_FLAGS if name in flags]:
        raise Error(f"a generator takes no {fixed[0]}=: max_length and batch give its sizes")
    require_extra("generate", "generating text")
    from tilec.generation.form import form_of
    from tilec.generation.generator import build_generator

    form = form_of(model, max_length, batch, prefill_chunk_size, encoder_shape)
    return build_generator(model, form, check, flags)
