"""A mixture of experts of `transformers`, in the form that suits a machine with fixed costs.

That library repeats each token for each of its experts, and sorts the copies. No cost here may
depend on data, so every copy would meet every expert. With this form each token meets each once.
"""

import contextlib
import sys
from collections.abc import Iterator
from typing import Any

import torch

IMPLEMENTATIONS = ("grouped_mm", "batched_mm")


def dense_experts(
    experts: Any,
    hidden_states: torch.Tensor,
    top_k_index: torch.Tensor,
    top_k_weights: torch.Tensor,
) -> torch.Tensor:
    """Two products, between which the experts that a token did not choose are set to zero."""
    name = "gate_up_proj" if experts.has_gate else "up_proj"
    up, down = getattr(experts, name), experts.down_proj
    # [experts, outputs, inputs] and [experts, inputs, outputs]
    up, down = (up.mT, down) if experts.is_transposed else (up, down.mT)
    count = len(up)
    chosen = top_k_index[..., None] == torch.arange(count, device=top_k_index.device)
    shares = torch.where(chosen, top_k_weights[..., None], 0).sum(1)

    inner = hidden_states.to(up.dtype) @ up.flatten(0, 1).T
    if experts.has_bias:
        inner = inner + getattr(experts, f"{name}_bias").flatten()
    inner = inner.reshape(-1, up.shape[1])
    inner = experts._apply_gate(inner) if experts.has_gate else experts.act_fn(inner)
    share = shares.reshape(-1, 1)
    inner = torch.where(share != 0, inner * share, 0).to(down.dtype)
    result = inner.reshape(-1, count * down.shape[1]) @ down.flatten(0, 1)
    if experts.has_bias:
        result = result + shares.to(down.dtype) @ experts.down_proj_bias
    return result.to(hidden_states.dtype)


@contextlib.contextmanager
def using_dense_experts() -> Iterator[None]:
    """The library lets an implementation be overridden for a while. The user's own is kept."""
    library = sys.modules.get("transformers.integrations.moe")
    table: Any = getattr(library, "ALL_EXPERTS_FUNCTIONS", {})
    with contextlib.ExitStack() as overrides:
        for name in IMPLEMENTATIONS:
            if name in table and table[name] is getattr(library, f"{name}_experts_forward", None):
                table[name] = dense_experts
                overrides.callback(table.__delitem__, name)
        yield
