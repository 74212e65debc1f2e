"""Rotary embeddings whose frequencies change once a sequence outgrows the trained length."""

import contextlib
from collections.abc import Iterator
from typing import Any
from unittest import mock

from tilec.errors import Error


def steady_length(rotary: Any) -> int | None:
    """The length up to which its frequencies stay as they are, if they ever change."""
    match getattr(rotary, "rope_type", None):
        case "dynamic":
            return rotary.original_max_seq_len
        case "longrope":
            return rotary.config.rope_parameters["original_max_position_embeddings"]
    return None


@contextlib.contextmanager
def steady_frequencies(model: Any, length: int) -> Iterator[None]:
    """Within that length, the model need not branch on its positions."""
    with contextlib.ExitStack() as patches:
        for part in model.modules():
            if not (limit := steady_length(part)):
                continue
            if length > limit:
                raise Error(
                    f"max_length is {length}, and the model's '{part.rope_type}' rotary embedding "
                    f"changes its frequencies past {limit} tokens\n"
                    f"  note: compile for at most {limit}"
                )
            patches.enter_context(mock.patch.object(part, "rope_type", "default"))
            patches.enter_context(mock.patch.dict(part._buffers, inv_freq=part.original_inv_freq))
        yield
