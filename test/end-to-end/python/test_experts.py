"""Mixtures of experts, as `transformers` writes them."""

import pytest
from pytorch_models import assert_agrees, torch

moe = pytest.importorskip("transformers.integrations.moe")
from types import SimpleNamespace

TOKENS, WIDTH, INNER, EXPERTS, CHOSEN = 6, 16, 8, 5, 2


def mixture(implementation, **form):
    @moe.use_experts_implementation(**form)
    class Experts(torch.nn.Module):
        def __init__(self, config):
            super().__init__()
            self.num_experts, self.act_fn = EXPERTS, torch.nn.SiLU()
            shapes = {"gate_up_proj": (2 * INNER, WIDTH), "up_proj": (INNER, WIDTH)}
            for name, shape in (shapes | {"down_proj": (WIDTH, INNER)}).items():
                stored = shape[::-1] if form.get("is_transposed") else shape
                self.register_buffer(name, torch.randn(EXPERTS, *stored) / 4)
                self.register_buffer(f"{name}_bias", torch.randn(EXPERTS, shape[0]))

    return Experts(SimpleNamespace(_experts_implementation=implementation))


def routed_tokens():
    weights, choices = torch.rand(TOKENS, EXPERTS).topk(CHOSEN)
    # One expert gets every token, and so must not drop any.
    choices[:, 0] = 3
    return torch.randn(TOKENS, WIDTH), choices, weights


@pytest.mark.parametrize(
    ("implementation", "form"),
    [
        ("grouped_mm", {}),
        ("grouped_mm", {"is_transposed": True, "has_bias": True}),
        ("batched_mm", {"has_gate": False, "has_bias": True}),
    ],
)
def test_each_token_meets_each_expert_once(implementation, form):
    torch.manual_seed(0)
    before = dict(moe.ALL_EXPERTS_FUNCTIONS)
    program = assert_agrees(mixture(implementation, **form), *routed_tokens())
    assert dict(moe.ALL_EXPERTS_FUNCTIONS) == before
    # Padding included, which is at most as much again.
    assert program.stats["multiply_adds"] < 2 * TOKENS * EXPERTS * 3 * INNER * WIDTH


def test_the_librarys_own_form_compiles_too():
    """It is what a .pt2 file holds."""
    torch.manual_seed(0)
    experts = mixture("grouped_mm")
    experts.forward = lambda *inputs: moe.grouped_mm_experts_forward(experts, *inputs)
    assert_agrees(experts, *routed_tokens())
