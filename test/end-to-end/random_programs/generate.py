"""Strings recipes together into a program."""

from dataclasses import dataclass
from unittest import mock

import numpy as np

from . import elementwise, idioms, loops, recipes
from .builder import DTYPES, FLOATS, Builder, Rejected, Value, bit_width, require

# How often each is tried, relative to the others.
RECIPES = {
    recipes.function: 3, recipes.arithmetic: 6, recipes.choice: 2, recipes.conversion: 2,
    recipes.position: 1, recipes.reshaping: 2, recipes.rearranging: 4, recipes.slicing: 3,
    recipes.padding: 2, recipes.joining: 2, recipes.gathering: 3, recipes.reduction: 4,
    recipes.argmax: 2, recipes.product: 8, recipes.convolution: 4, recipes.pooling: 2,
    idioms.normalisation: 4, idioms.softmax: 3, idioms.attention: 6, idioms.gelu: 2,
    loops.loop: 5, loops.nested_loops: 4, loops.layers: 3,
}  # fmt: skip
FIRST_TYPES = ("f32",) * 9 + ("f16",) * 4 + ("i32", "i32", "i64", "i8", "i16", "i1")
# The greatest error that leaves a value worth comparing, as a share of its largest element.
SHARPNESS = {"f16": 2e-2, "bf16": 4e-2, "f32": 2e-3, "f64": 2e-3}
PRECISIONS = (None, "f16", None, "f32", None)
# Inputs, constants and results are each whole on the machine, which may have one tile.
MOST_BYTES = 160_000


@dataclass
class Program:
    seed: int
    text: str
    inputs: list[Value]
    results: list[Value]
    recipes: list[str]
    # The `--precision` that it is compiled with, whose rounding the bounds allow for.
    precision: str | None

    def input_arrays(self) -> list[np.ndarray]:
        return [v.data.astype(DTYPES[v.element]) for v in self.inputs]

    def tolerances(self) -> list[float]:
        """The reference and the simulator may each be off by the bound, in opposite directions."""
        return [2 * float(v.error.max()) for v in self.results]


def is_checkable(value: Value, sharpness: float) -> bool:
    if not recipes.is_certain(value):
        return False
    return not value.is_float or value.error.max() <= sharpness * abs(value.data).max()


def sharpness_of(b: Builder) -> float:
    """The narrowest float so far has left its errors in the wider ones."""
    return max([SHARPNESS["f32"], *(SHARPNESS[v.element] for v in b.values if v.is_float)])


def try_recipe(b: Builder, recipe, x: Value) -> Value | None:
    lists = (b.lines, b.inputs, b.values)
    lengths = [len(items) for items in lists]
    try:
        y = recipe(b, x)
        require(y is not x and is_checkable(y, sharpness_of(b)))
        return y
    except Rejected:
        for items, length in zip(lists, lengths, strict=True):
            del items[length:]
        return None


def stored_bytes(b: Builder, results: list[Value]) -> int:
    constants = {line.split()[0] for line in b.lines if "arith.constant dense" in line}
    stored = [*b.inputs, *results, *(v for v in b.values if v.name in constants)]
    return sum(v.data.size * max(bit_width(v.element) // 8, 1) for v in stored)


def grow(b: Builder) -> tuple[list[Value], list[str]]:
    """Returns the values that no later recipe took as its subject, and the recipes used."""
    element = b.choose(FIRST_TYPES)
    shape = recipes.random_shape(b, b.choose([0, 1, 1, 2, 2, 2, 2, 3, 3, 3, 4, 4]))
    steps = [b.input(b.sample(shape, element), element)]
    leaves, used, wanted = list(steps), [], b.between(1, 9)
    menu = [recipe for recipe, weight in RECIPES.items() for _ in range(weight)]
    while len(used) < wanted and stored_bytes(b, leaves) < MOST_BYTES / 2:
        x, recipe = steps[-1] if b.chance(0.7) else b.choose(steps), b.choose(menu)
        if (y := try_recipe(b, recipe, x)) is not None:
            steps.append(y)
            leaves = [leaf for leaf in leaves if leaf is not x] + [y]
            used.append(recipe.__name__)
    return leaves, used


def generate(seed: int) -> Program:
    precision = PRECISIONS[seed % len(PRECISIONS)]
    # Under f16, a value that is written as f32 or f64 has the bounds of an f16.
    narrowed = ("f32", "f64") if precision == "f16" else ()
    with (
        mock.patch.dict(FLOATS, dict.fromkeys(narrowed, FLOATS["f16"])),
        mock.patch.dict(SHARPNESS, dict.fromkeys(narrowed, SHARPNESS["f16"])),
    ):
        return build(seed, precision)


def build(seed: int, precision: str | None) -> Program:
    b = Builder(seed)
    with np.errstate(all="ignore"):
        while True:
            results, used = grow(b)
            # Any value may be a result too: an idiom's intermediate, an input, or a result again.
            extras = [b.choose(b.values) for _ in range(b.choose([0, 0, 1, 2]))]
            results += [v for v in extras if is_checkable(v, sharpness_of(b))]
            results = [elementwise.cast(b, v, "f32") if v.element == "bf16" else v for v in results]
            if stored_bytes(b, results) <= MOST_BYTES:
                return Program(seed, b.function(results), b.inputs, results, used, precision)
            b.lines, b.inputs, b.values = [], [], []
