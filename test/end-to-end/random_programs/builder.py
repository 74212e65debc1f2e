"""Values with error bounds, and the text of the function that computes them."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

Shape = tuple[int, ...]

# Significand bits, and the spacing of subnormals. The machine computes f64 as f32.
FLOATS = {
    "f16": (11, 2.0**-24),
    "bf16": (8, 2.0**-126),
    "f32": (24, 2.0**-126),
    "f64": (24, 2.0**-126),
}
INTEGERS = ("i8", "i16", "i32", "i64")
DTYPES = {
    "i1": np.bool_, "i8": np.int8, "i16": np.int16, "i32": np.int32, "i64": np.int64,
    "f16": np.float16, "f32": np.float32, "f64": np.float64,
}  # fmt: skip
MOST_ELEMENTS = 8000


class Rejected(Exception):
    """The op would be too large, or its result too sensitive to rounding to check."""


def require(holds) -> None:
    if not holds:
        raise Rejected


def bit_width(element: str) -> int:
    return int(element.lstrip("bfi"))


def round_to(element: str, data):
    """To the nearest float of that type, in an f64."""
    if element == "bf16":
        fraction, exponent = np.frexp(data)
        return np.ldexp(np.rint(fraction * 256), exponent - 8)
    return np.asarray(data).astype("f2" if FLOATS[element] == FLOATS["f16"] else "f4").astype("f8")


def ulp(element: str, data):
    """At least one unit in the last place, so twice what one rounding can add."""
    bits, subnormal = FLOATS[element]
    return np.abs(data) * 2.0 ** (1 - bits) + subnormal


def tensor_type(shape: Sequence[int], element: str) -> str:
    return f"tensor<{''.join(f'{n}x' for n in shape)}{element}>"


def literal(number, element: str) -> str:
    if element == "i1":
        return "true" if number else "false"
    if element not in FLOATS:
        return str(int(number))
    if np.isinf(number):
        infinity = {"f16": 0x7C00, "bf16": 0x7F80, "f32": 0x7F8 << 20, "f64": 0x7FF << 52}[element]
        return f"0x{infinity | (int(number < 0) << infinity.bit_length()):X}"
    return f"{float(round_to(element, number)):.17e}"


def listed(items) -> str:
    return ", ".join(map(str, items))


def dims(rank: int) -> list[str]:
    return [f"d{axis}" for axis in range(rank)]


@dataclass(eq=False)
class Value:
    name: str
    element: str
    # Floats are held in f64, as if computed without rounding.
    data: np.ndarray
    error: np.ndarray

    @property
    def shape(self) -> Shape:
        return self.data.shape

    @property
    def rank(self) -> int:
        return self.data.ndim

    @property
    def type(self) -> str:
        return tensor_type(self.shape, self.element)

    @property
    def is_float(self) -> bool:
        return self.element in FLOATS


def operands(values: Sequence[Value]) -> str:
    return f"{listed(v.name for v in values)} : {listed(v.type for v in values)}"


class Builder:
    def __init__(self, seed: int) -> None:
        self.random = np.random.default_rng(seed)
        self.lines: list[str] = []
        self.inputs: list[Value] = []
        self.values: list[Value] = []
        self.names = (f"%v{n}" for n in itertools.count())

    def choose(self, options):
        return options[self.random.integers(len(options))]

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def between(self, least: int, most: int) -> int:
        return int(self.random.integers(least, most + 1))

    def emit(self, text: str) -> str:
        name = next(self.names)
        self.lines.append(f"{name} = {text}")
        return name

    def record(self, name: str, element: str, data, error=0.0) -> Value:
        data = np.asarray(data).astype("f8" if element in FLOATS else DTYPES[element])
        require(data.size <= MOST_ELEMENTS and data.ndim <= 6 and not np.isnan(data).any())
        # Far from where f16 saturates. An infinity is a mask, and exact.
        finite = np.isfinite(data)
        require(element not in FLOATS or np.all(np.abs(data[finite]) < 20_000))
        error = np.where(finite, error, 0.0)
        require(np.isfinite(error).all())
        self.values.append(Value(name, element, data, error))
        return self.values[-1]

    def define(self, text: str, element: str, data, error=0.0) -> Value:
        """`text` is an op that lacks only the type of its result."""
        name = self.emit(f"{text} {tensor_type(np.shape(data), element)}")
        return self.record(name, element, data, error)

    def scalar(self, number, element: str) -> str:
        suffix = "" if element == "i1" else f" : {element}"
        return self.emit(f"arith.constant {literal(number, element)}{suffix}")

    def empty(self, shape: Shape, element: str) -> Value:
        name = self.emit(f"tensor.empty() : {tensor_type(shape, element)}")
        return Value(name, element, np.zeros(shape), np.zeros(shape))

    def fill(self, shape: Shape, element: str, number) -> Value:
        scalar, into = self.scalar(number, element), self.empty(shape, element)
        text = f"linalg.fill ins({scalar} : {element}) outs({operands([into])}) ->"
        return self.define(text, element, np.full(shape, number))

    def sample(self, shape: Shape, element: str) -> np.ndarray:
        require(np.prod(shape) <= MOST_ELEMENTS)
        if element == "i1":
            return self.random.random(shape) < 0.5
        if element in INTEGERS:
            most = np.iinfo(DTYPES[element]).max if self.chance(0.3) else 9
            return self.random.integers(-most, most, shape, endpoint=True)
        # Sums of whole numbers are exact in any order, which lets narrow types have long ones.
        if self.chance(0.15 if FLOATS[element][0] == 24 else 0.6):
            return self.random.integers(-3, 4, shape).astype("f8")
        return round_to(element, self.random.normal(size=shape))

    def input(self, data, element: str) -> Value:
        self.inputs.append(self.record(next(self.names), element, data))
        return self.inputs[-1]

    def constant(self, data, element: str) -> Value:
        def nested(part) -> str:
            return f"[{listed(map(nested, part))}]" if np.ndim(part) else literal(part, element)

        if element in DTYPES and element != "i1" and np.size(data) > 8:
            elements = f'"0x{np.asarray(data).astype(DTYPES[element]).tobytes().hex()}"'
        else:
            elements = nested(data)
        return self.define(f"arith.constant dense<{elements}> :", element, data)

    def source(self, data, element: str) -> Value:
        """An input or a constant. An .npy file cannot hold bf16."""
        is_input = element != "bf16" and self.chance(0.55)
        return self.input(data, element) if is_input else self.constant(data, element)

    def fresh(self, shape: Shape, element: str) -> Value:
        return self.source(self.sample(shape, element), element)

    def generic(self, ins, outs, maps, iterators, body: Sequence[str]) -> str:
        """A linalg.generic up to its arrow. The body's arguments are %a0, %a1, …"""
        loops = listed(dims(len(iterators)))
        maps = listed(f"affine_map<({loops}) -> ({listed(results)})>" for results in maps)
        kinds = listed(f'"{kind}"' for kind in iterators)
        arguments = listed(f"%a{i}: {v.element}" for i, v in enumerate([*ins, *outs]))
        return (
            f"linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}}\n      "
            + (f"ins({operands(ins)}) " if ins else "")
            + f"outs({operands(outs)}) {{\n  ^bb0({arguments}):\n"
            + "".join(f"    {line}\n" for line in body)
            + "  } ->"
        )

    def map(self, ins, maps, body: Sequence[str], element: str, data, error=0.0) -> Value:
        """A parallel loop nest whose body defines %r."""
        shape = np.shape(data)
        text = self.generic(
            ins,
            [self.empty(shape, element)],
            [*maps, dims(len(shape))],
            ["parallel"] * len(shape),
            [*body, f"linalg.yield %r : {element}"],
        )
        return self.define(text, element, data, error)

    def function(self, results: Sequence[Value]) -> str:
        arguments = listed(f"{v.name}: {v.type}" for v in self.inputs)
        body = "".join(f"  {line}\n" for line in [*self.lines, f"return {operands(results)}"])
        return f"func.func @main({arguments}) -> ({listed(v.type for v in results)}) {{\n{body}}}\n"
