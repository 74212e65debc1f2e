#!/usr/bin/env python3
"""Trains the demo's transformer, and writes it beside this file with images that it has not seen.

Needs scikit-learn, and tilec with the `torch` extra. Run it from the root of the project.
`train_on_chip.py` uses its model too.
"""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from tilec.importer.from_module import import_module

WIDTH, HEADS, LAYERS = 48, 4, 3
HELD_OUT, SHOWN = 297, 32
EPOCHS, BATCH = 40, 50


class Layer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.attention_norm, self.mlp_norm = nn.LayerNorm(WIDTH), nn.LayerNorm(WIDTH)
        self.query, self.key, self.value, self.mix = (nn.Linear(WIDTH, WIDTH) for _ in range(4))
        self.up, self.down = nn.Linear(WIDTH, 2 * WIDTH), nn.Linear(2 * WIDTH, WIDTH)

    def forward(self, x: Tensor) -> Tensor:
        normed = self.attention_norm(x)
        heads = [
            projection(normed).unflatten(-1, (HEADS, -1)).transpose(1, 2)
            for projection in (self.query, self.key, self.value)
        ]
        attended = nn.functional.scaled_dot_product_attention(*heads)
        x = x + self.mix(attended.transpose(1, 2).flatten(2))
        return x + self.down(nn.functional.gelu(self.up(self.mlp_norm(x))))


class DigitTransformer(nn.Module):
    """Each of an image's eight rows is a token."""

    def __init__(self) -> None:
        super().__init__()
        self.embed = nn.Linear(8, WIDTH)
        self.position = nn.Parameter(0.2 * torch.randn(8, WIDTH))
        self.layers = nn.Sequential(*(Layer() for _ in range(LAYERS)))
        self.norm = nn.LayerNorm(WIDTH)
        self.classify = nn.Linear(WIDTH, 10)

    def forward(self, images: Tensor) -> dict[str, Tensor]:
        tokens = self.layers(self.embed(images) + self.position)
        return {"logits": self.classify(self.norm(tokens).mean(1))}


def train(images: Tensor, labels: Tensor) -> DigitTransformer:
    model = DigitTransformer()
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=0.1)
    steps = EPOCHS * len(images) // BATCH
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, total_steps=steps)
    for _ in range(steps):
        batch = torch.randint(len(images), (BATCH,))
        logits = model(images[batch] + 0.15 * torch.randn(BATCH, 8, 8))["logits"]
        optimiser.zero_grad()
        nn.functional.cross_entropy(logits, labels[batch], label_smoothing=0.1).backward()
        optimiser.step()
        schedule.step()
    return model.eval().requires_grad_(False)


def main() -> None:
    from sklearn.datasets import load_digits

    torch.manual_seed(0)
    torch.set_num_threads(1)
    digits = load_digits()
    images, labels = torch.tensor(digits.images / 16).float(), torch.tensor(digits.target)
    model = train(images[HELD_OUT:], labels[HELD_OUT:])
    right = model(images[:HELD_OUT])["logits"].argmax(1) == labels[:HELD_OUT]
    print(f"{right.sum()} of {HELD_OUT} held-out images are classified correctly")

    folder, shown = Path(__file__).parent, images[:SHOWN]
    import_module(model, [shown], {})[0].write(folder)
    np.save(folder / "input_0.npy", shown.numpy())
    np.save(folder / "expected_0.npy", model(shown)["logits"].numpy())
    np.save(folder / "labels.npy", labels[:SHOWN].numpy())


if __name__ == "__main__":
    main()
