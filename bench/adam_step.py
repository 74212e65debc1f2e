#!/usr/bin/env python3
"""The time to compile an Adam step of a transformer that `make_fx` traced, and its error."""

import argparse
import time
from typing import Any

import torch
from torch import Tensor, nn
from torch.fx.experimental.proxy_tensor import make_fx
from torch.utils._pytree import tree_leaves

import tilec
from measure import print_table

WORDS, BATCH, LENGTH, HEADS = 256, 8, 32, 4
Tensors = dict[str, Tensor]


def traced_step(layers: int, width: int) -> tuple[nn.Module, tuple[Any, ...]]:
    """A function from weights and Adam's averages to new ones, and its arguments."""
    blocks = (
        nn.TransformerEncoderLayer(width, HEADS, 4 * width, 0.0, "gelu", batch_first=True)
        for _ in range(layers)
    )
    model = nn.Sequential(nn.Embedding(WORDS, width), *blocks, nn.Linear(width, WORDS))

    def loss_of(weights: Tensors, tokens: Tensor) -> Tensor:
        logits = torch.func.functional_call(model, weights, tokens[:, :-1])
        return nn.functional.cross_entropy(logits.flatten(0, 1), tokens[:, 1:].flatten())

    def step(weights: Tensors, means: Tensors, squares: Tensors, tokens: Tensor) -> Any:
        gradients, loss = torch.func.grad_and_value(loss_of)(weights, tokens)
        means = {k: 0.9 * x + 0.1 * gradients[k] for k, x in means.items()}
        squares = {k: 0.999 * x + 0.001 * gradients[k] ** 2 for k, x in squares.items()}
        weights = {k: x - 1e-3 * means[k] / (squares[k].sqrt() + 1e-8) for k, x in weights.items()}
        return loss, weights, means, squares

    weights = {name: weight.detach() for name, weight in model.named_parameters()}
    means, squares = ({k: torch.rand_like(x) * s for k, x in weights.items()} for s in (1e-4, 1e-6))
    arguments = weights, means, squares, torch.randint(WORDS, (BATCH, LENGTH + 1))
    return make_fx(step)(*arguments), arguments


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--layers", type=int, default=2)
    parser.add_argument("--width", type=int, default=128)
    options = parser.parse_args()
    torch.manual_seed(0)
    graph, arguments = traced_step(options.layers, options.width)
    start = time.perf_counter()
    program = tilec.compile(graph, arguments, precision="f32")
    seconds = time.perf_counter() - start
    pairs = zip(tree_leaves(program(*arguments)), tree_leaves(graph(*arguments)), strict=True)
    error = max(float((got - want).norm() / want.norm()) for got, want in pairs)
    cycles = program.stats["cycles"]
    print_table([{"compile s": seconds, "modelled cycles": cycles, "worst relative error": error}])


if __name__ == "__main__":
    main()
