"""RNN, GRU and LSTM. The products of the inputs are made at once, before the loop over time."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from tilec.importer.linalg.builder import Tensor
from tilec.importer.linalg.control import Tensors, require_equal, scan_steps, with_shape
from tilec.importer.linalg.dtypes import UnsupportedError
from tilec.importer.linalg.loops import elementwise, full, generate
from tilec.importer.linalg.scalars import Scalar, where
from tilec.importer.linalg.sizes import Size
from tilec.importer.linalg.views import concat, move_axis, narrow, permute, select, unsqueeze
from tilec.importer.onnx.operators import arithmetic
from tilec.importer.onnx.operators.products import multiply
from tilec.importer.onnx.table import lowers
from tilec.importer.onnx.values import numbers_of

Direction = Literal["forward", "reverse", "bidirectional"]
Activation = Callable[[Scalar], Scalar]

# Each formula, and the defaults of the alpha and the beta that it takes.
ACTIVATIONS: dict[str, tuple[Callable[..., Scalar], list[float]]] = {
    "affine": (lambda x, alpha, beta: x * alpha + beta, [1, 0]),
    "elu": (arithmetic.elu, [1]),
    "hardsigmoid": (arithmetic.hard_sigmoid, [0.2, 0.5]),
    "leakyrelu": (arithmetic.leaky_relu, [0.01]),
    "relu": (arithmetic.relu, []),
    "scaledtanh": (lambda x, alpha, beta: (x * beta).apply("math.tanh") * alpha, [1, 1]),
    "sigmoid": (arithmetic.sigmoid, []),
    "softplus": (arithmetic.softplus, []),
    "softsign": (lambda x: x / (abs(x) + 1), []),
    "tanh": (lambda x: x.apply("math.tanh"), []),
    "thresholdedrelu": (arithmetic.thresholded_relu, [1]),
}


def activations_of(
    names: Sequence[str], alphas: Sequence[float], betas: Sequence[float]
) -> list[Activation]:
    """Only the functions that take an alpha or a beta use one up."""
    supplies = iter(alphas), iter(betas)

    def bound(name: str) -> Activation:
        if name.lower() not in ACTIVATIONS:
            raise UnsupportedError(f"it has the activation '{name}'")
        formula, defaults = ACTIVATIONS[name.lower()]
        settings = [
            next(given, default) for given, default in zip(supplies, defaults, strict=False)
        ]
        return lambda x: formula(x, *settings)

    return [bound(name) for name in names]


@dataclass(frozen=True)
class Cell:
    """One direction of a layer."""

    number: int
    # [hidden, gates × hidden], and the bias that goes with it.
    recurrence: Tensor
    bias: Tensor | None
    activations: list[Activation]
    clip: float | None

    def gates(self, x: Tensor, first: int, count: int = 1) -> Tensor:
        hidden = self.recurrence.shape[0]
        return narrow(x, x.rank - 1, first * hidden, count * hidden)

    def activate(self, which: int, x: Scalar) -> Scalar:
        return self.activations[which](
            x if self.clip is None else arithmetic.clamp(x, -self.clip, self.clip)
        )


# From a cell, one step's products of the input and the states, to the next states.
Update = Callable[[Cell, Tensor, Tensors], Tensors]


@dataclass(frozen=True)
class Layer:
    direction: str
    layout: int
    clip: float | None
    activations: list[Activation]

    def run(
        self,
        update: Update,
        operands: tuple[Tensor, Tensor, Tensor, Tensor | None, Tensor | None],
        initial: Sequence[Tensor | None],
        adds_both_biases: bool = True,
    ) -> tuple[Tensor, ...]:
        """Every step's hidden state, and then the last value of each state."""
        x, weights, recurrences, biases, lengths = operands
        directions = 1 + (self.direction == "bidirectional")
        require_equal(
            x.function, weights.shape[0], directions, "the directions of it and its weights"
        )
        x, width = move_axis(x, self.layout, 0), weights.shape[1]
        shape, each, passes = (
            [x.shape[1], recurrences.shape[2]],
            len(self.activations) // directions,
            [],
        )
        for d in range(directions):
            products, late = multiply(x, permute(select(weights, 0, d), [1, 0])), None
            if biases is not None:
                early, late = (
                    narrow(select(biases, 0, d), 0, start, width) for start in (0, width)
                )
                bias = elementwise(operator.add, early, late) if adds_both_biases else early
                products = elementwise(operator.add, products, bias)
            recurrence = permute(select(recurrences, 0, d), [1, 0])
            cell = Cell(d, recurrence, late, self.activations[d * each :], self.clip)
            states = [
                with_shape(select(y, self.layout, d), shape, "the input's batch and the state's")
                if y
                else full(x.function, shape, 0, x.dtype)
                for y in initial
            ]
            backwards = d == 1 or self.direction == "reverse"
            passes.append(over_time(update, cell, products, states, lengths, backwards))
        outputs, *finals = zip(*passes, strict=True)
        y = concat([unsqueeze(output, 1) for output in outputs], 1)
        last = (
            concat([unsqueeze(s, self.layout) for s in states], self.layout) for states in finals
        )
        return permute(y, [2, 0, 1, 3]) if self.layout else y, *last


def over_time(
    update: Update,
    cell: Cell,
    products: Tensor,
    states: Tensors,
    lengths: Tensor | None,
    backwards: bool,
) -> list[Tensor]:
    """Past the end of its sequence, a row keeps its states and gives zeros."""
    f, (steps, batch, _), known = products.function, products.shape, numbers_of(lengths)
    is_live = None
    if lengths is not None and (known is None or any(n != steps for n in known.tolist())):
        is_live = generate(f, [steps, batch, 1], lambda point: point[0] < lengths.at(point[1]))

    def step(t: Size, old: Tensors) -> tuple[Tensors, Tensors]:
        new = update(cell, select(products, 0, t), old)
        if is_live is not None:
            new = [
                elementwise(where, select(is_live, 0, t), *pair)
                for pair in zip(new, old, strict=True)
            ]
        return new, new[:1]

    last, (outputs,) = scan_steps(f, steps, states, states[:1], step, backwards)
    return [outputs if is_live is None else elementwise(where, is_live, outputs, 0), *last]


@lowers("RNN")
def rnn(
    x: Tensor,
    weights: Tensor,
    recurrences: Tensor,
    biases: Tensor | None = None,
    lengths: Tensor | None = None,
    initial: Tensor | None = None,
    *,
    activation_alpha: Sequence[float] = (),
    activation_beta: Sequence[float] = (),
    activations: Sequence[str] = (),
    clip: float | None = None,
    direction: Direction = "forward",
    hidden_size: int = 0,
    layout: Literal[0, 1] = 0,
) -> tuple[Tensor, ...]:
    def update(cell: Cell, inputs: Tensor, states: Tensors) -> Tensors:
        recurrent = multiply(states[0], cell.recurrence)
        return [elementwise(lambda a, b: cell.activate(0, a + b), inputs, recurrent)]

    names = activations or ["Tanh"] * (1 + (direction == "bidirectional"))
    layer = Layer(direction, layout, clip, activations_of(names, activation_alpha, activation_beta))
    return layer.run(update, (x, weights, recurrences, biases, lengths), [initial])


@lowers("GRU")
def gru(
    x: Tensor,
    weights: Tensor,
    recurrences: Tensor,
    biases: Tensor | None = None,
    lengths: Tensor | None = None,
    initial: Tensor | None = None,
    *,
    activation_alpha: Sequence[float] = (),
    activation_beta: Sequence[float] = (),
    activations: Sequence[str] = (),
    clip: float | None = None,
    direction: Direction = "forward",
    hidden_size: int = 0,
    layout: Literal[0, 1] = 0,
    linear_before_reset: Literal[0, 1] = 0,
) -> tuple[Tensor, ...]:
    def update(cell: Cell, inputs: Tensor, states: Tensors) -> Tensors:
        (h,) = states
        recurrent = multiply(h, cell.gates(cell.recurrence, 0, 2 + linear_before_reset))
        if linear_before_reset and cell.bias:
            recurrent = elementwise(operator.add, recurrent, cell.bias)
        kept, reset = (
            elementwise(
                lambda a, b: cell.activate(0, a + b),
                cell.gates(inputs, i),
                cell.gates(recurrent, i),
            )
            for i in (0, 1)
        )
        if linear_before_reset:
            past = elementwise(operator.mul, reset, cell.gates(recurrent, 2))
        else:
            past = multiply(elementwise(operator.mul, reset, h), cell.gates(cell.recurrence, 2))

        def mixed(z: Scalar, own: Scalar, earlier: Scalar, old: Scalar) -> Scalar:
            return (1 - z) * cell.activate(1, own + earlier) + z * old

        return [elementwise(mixed, kept, cell.gates(inputs, 2), past, h)]

    names = activations or ["Sigmoid", "Tanh"] * (1 + (direction == "bidirectional"))
    layer = Layer(direction, layout, clip, activations_of(names, activation_alpha, activation_beta))
    operands = x, weights, recurrences, biases, lengths
    return layer.run(update, operands, [initial], adds_both_biases=not linear_before_reset)


@lowers("LSTM")
def lstm(
    x: Tensor,
    weights: Tensor,
    recurrences: Tensor,
    biases: Tensor | None = None,
    lengths: Tensor | None = None,
    initial_h: Tensor | None = None,
    initial_c: Tensor | None = None,
    peepholes: Tensor | None = None,
    *,
    activation_alpha: Sequence[float] = (),
    activation_beta: Sequence[float] = (),
    activations: Sequence[str] = (),
    clip: float | None = None,
    direction: Direction = "forward",
    hidden_size: int = 0,
    input_forget: Literal[0, 1] = 0,
    layout: Literal[0, 1] = 0,
) -> tuple[Tensor, ...]:
    def update(cell: Cell, inputs: Tensor, states: Tensors) -> Tensors:
        h, old = states
        recurrent = multiply(h, cell.recurrence)

        def gate(number: int, which: int, seen: Tensor | None) -> Tensor:
            """The gates are stored as input, output, forget and candidate."""
            total = elementwise(
                operator.add, cell.gates(inputs, number), cell.gates(recurrent, number)
            )
            if peepholes and seen:
                gain = cell.gates(select(peepholes, 0, cell.number), number)
                total = elementwise(lambda a, p, c: a + p * c, total, gain, seen)
            return elementwise(lambda a: cell.activate(which, a), total)

        admitted = gate(0, 0, old)
        kept = elementwise(lambda a: 1 - a, admitted) if input_forget else gate(2, 0, old)
        c = elementwise(lambda f, c, i, g: f * c + i * g, kept, old, admitted, gate(3, 1, None))
        return [elementwise(lambda o, c: o * cell.activations[2](c), gate(1, 0, c), c), c]

    names = activations or ["Sigmoid", "Tanh", "Tanh"] * (1 + (direction == "bidirectional"))
    layer = Layer(direction, layout, clip, activations_of(names, activation_alpha, activation_beta))
    return layer.run(update, (x, weights, recurrences, biases, lengths), [initial_h, initial_c])
