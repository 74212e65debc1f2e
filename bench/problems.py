"""Products, MLPs and transformer layers of any size, as MLIR text in f16."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass


def tensor(*shape: int) -> str:
    return f"tensor<{''.join(f'{size}x' for size in shape)}f16>"


@dataclass(frozen=True)
class Value:
    name: str
    shape: tuple[int, ...]

    @property
    def type(self) -> str:
        return tensor(*self.shape)


class Function:
    def __init__(self, *shape: int) -> None:
        self.input = Value("%x", shape)
        self.weights, self.lines = list[str](), list[str]()

    def emit(self, text: str, shape: Sequence[int]) -> Value:
        """With the result's type in place of TYPE."""
        value = Value(f"%v{len(self.lines)}", tuple(shape))
        self.lines.append(f"  {value.name} = {text.replace('TYPE', value.type)}")
        return value

    def named(self, op: str, operands: Sequence[Value], shape: Sequence[int], end: str) -> Value:
        zeros = self.emit("arith.constant dense<0.0> : TYPE", shape)
        names, types = (", ".join(getattr(x, key) for x in operands) for key in ("name", "type"))
        return self.emit(f"{op} ins({names} : {types}) outs({zeros.name} : TYPE) {end}", shape)

    def elementwise(self, op: str, *operands: Value) -> Value:
        return self.emit(f"{op} {', '.join(x.name for x in operands)} : TYPE", operands[0].shape)

    def linear(self, x: Value, width: int) -> Value:
        key, shape = f"@w{len(self.weights)}", (x.shape[1], width)
        extern = f"#ml_program.extern<{tensor(*shape)}>"
        self.weights.append(f"ml_program.global private {key}({extern}) : {tensor(*shape)}")
        weight = self.emit(f"ml_program.global_load_const {key} : TYPE", shape)
        return self.named("linalg.matmul", [x, weight], (x.shape[0], width), "-> TYPE")

    def batched(self, a: Value, b: Value) -> Value:
        return self.named("linalg.batch_matmul", [a, b], (*a.shape[:2], b.shape[2]), "-> TYPE")

    def transpose(self, x: Value, *order: int) -> Value:
        shape = [x.shape[axis] for axis in order]
        return self.named("linalg.transpose", [x], shape, f"permutation = {list(order)}")

    def text(self, result: Value) -> str:
        head = f"func.func @main(%x: {self.input.type}) -> {result.type} {{"
        return "\n".join(
            [*self.weights, head, *self.lines, f"  return {result.name} : {result.type}", "}"]
        )


def feed_forward(f: Function, x: Value, hidden: int) -> Value:
    wide = f.elementwise("math.tanh", f.linear(x, hidden))
    return f.elementwise("arith.addf", x, f.linear(wide, x.shape[1]))


def product(rows: int, inner: int, columns: int) -> str:
    f = Function(rows, inner)
    return f.text(f.linear(f.input, columns))


def mlp(rows: int, width: int, hidden: int) -> str:
    f = Function(rows, width)
    return f.text(feed_forward(f, feed_forward(f, f.input, hidden), hidden))


def transformer(length: int, width: int, hidden: int, heads: int = 6, depth: int = 64) -> str:
    f = Function(length, width)

    def project(*order: int) -> Value:
        x, shape = f.linear(f.input, heads * depth), [length, heads, depth]
        split = f"tensor.expand_shape {x.name} [[0], [1, 2]] output_shape {shape}"
        return f.transpose(f.emit(f"{split} : {x.type} into TYPE", shape), *order)

    scores = f.batched(project(1, 0, 2), project(1, 2, 0))
    shares = f.named("linalg.softmax dimension(2)", [scores], scores.shape, "-> TYPE")
    mixed = f.transpose(f.batched(shares, project(1, 0, 2)), 1, 0, 2)
    join = f"tensor.collapse_shape {mixed.name} [[0], [1, 2]] : {mixed.type} into TYPE"
    attended = f.linear(f.emit(join, (length, heads * depth)), width)
    return f.text(feed_forward(f, f.elementwise("arith.addf", f.input, attended), hidden))


@dataclass(frozen=True)
class Problem:
    make: Callable[[int, int, int], str]
    sizes: tuple[int, ...]

    def __str__(self) -> str:
        return f"{self.make.__name__}{self.sizes}"

    @property
    def has_batch(self) -> bool:
        """Whether the first size counts independent items."""
        return self.make is not transformer


def random_problem(chance: random.Random) -> Problem:
    sizes = tuple(round(2 ** chance.uniform(5, 10.5)) for _ in range(3))
    makers: list[Callable[[int, int, int], str]] = [product, mlp, transformer]
    return Problem(chance.choice(makers), sizes)
