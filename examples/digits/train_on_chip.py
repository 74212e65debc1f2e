#!/usr/bin/env python3
"""Trains the digit transformer on the simulator, with its weights and Adam's averages on the chip.

PyTorch's own Adam trains a copy on the same batches. Needs tilec with the `torch` extra.
"""

import argparse
import copy
import sys
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.fx.experimental.proxy_tensor import make_fx
from train import DigitTransformer

import tilec

HERE = Path(__file__).parent
RATE, BETAS, EPSILON = 1e-3, (0.9, 0.999), 1e-8
BATCH, NOISE = 16, 0.15
# How far the two losses may drift apart, as a share of PyTorch's.
TOLERANCE = 0.01


def loss_of(model: nn.Module, weights: dict[str, Tensor], images: Tensor, labels: Tensor) -> Tensor:
    logits = torch.func.functional_call(model, weights, images)["logits"]
    return nn.functional.cross_entropy(logits, labels)


class TrainingStep(nn.Module):
    """What it writes in place becomes the program's state."""

    def __init__(self, model: nn.Module, images: Tensor, labels: Tensor) -> None:
        super().__init__()
        self.model, self.steps = model, nn.Buffer(torch.zeros(()))
        self.means, self.squares = (
            nn.ParameterList(map(torch.zeros_like, model.parameters())) for _ in range(2)
        )
        # torch.export cannot trace a backward pass, but it can trace the graph of one.
        gradients = torch.func.grad_and_value(lambda *args: loss_of(model, *args))
        self.gradients = make_fx(gradients)(dict(model.named_parameters()), images, labels)

    def forward(self, images: Tensor, labels: Tensor) -> Tensor:
        weights = dict(self.model.named_parameters())
        gradients, loss = self.gradients(weights, images, labels)
        self.steps += 1
        mean_bias, square_bias = (1 - beta**self.steps for beta in BETAS)
        for name, mean, square in zip(weights, self.means, self.squares, strict=True):
            mean.lerp_(gradients[name], 1 - BETAS[0])
            square.lerp_(gradients[name].square(), 1 - BETAS[1])
            weights[name].sub_(RATE / mean_bias * mean / ((square / square_bias).sqrt() + EPSILON))
        return loss


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=50)
    parser.add_argument("--tiles", type=int, help="default: the whole chip")
    options = parser.parse_args()
    torch.manual_seed(0)
    images, labels = (torch.tensor(np.load(HERE / f"{n}.npy")) for n in ("input_0", "labels"))
    model = DigitTransformer()
    theirs = copy.deepcopy(model)
    optimiser = torch.optim.Adam(theirs.parameters(), RATE, BETAS, EPSILON)

    example = images[:BATCH], labels[:BATCH]
    step = TrainingStep(model.requires_grad_(False), *example).eval()
    program = tilec.compile(step, example, precision="f32", tiles=options.tiles)

    print("step  simulator  PyTorch")
    drift = 0.0
    for number in range(1, options.steps + 1):
        chosen = torch.randperm(len(images))[:BATCH]
        batch = images[chosen] + NOISE * torch.randn(BATCH, 8, 8), labels[chosen]
        loss, expected = program(*batch), loss_of(theirs, {}, *batch)
        optimiser.zero_grad()
        expected.backward()
        optimiser.step()
        drift = np.maximum(drift, abs(loss.item() / expected.item() - 1))
        if number == 1 or number % 10 == 0:
            print(f"{number:4}  {loss.item():9.5f}  {expected.item():7.5f}")

    state = program.state
    model.load_state_dict({n: torch.tensor(state[f"model.{n}"]) for n in model.state_dict()})
    right = (model(images)["logits"].argmax(1) == labels).sum()
    print(f"The losses differ by at most {drift:.4%}.")
    print(f"The chip's weights read {right} of the {len(labels)} training images rightly.")
    stats = program.stats
    print(f"A step takes {stats['cycles']:,} modelled cycles, and {stats['io_cycles']:,} for input")
    print(f"and output. The state is {stats['state_bytes']:,} bytes.")
    return 0 if drift <= TOLERANCE else 4


if __name__ == "__main__":
    sys.exit(main())
