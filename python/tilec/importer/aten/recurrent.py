"""Recurrent layers, each as one loop over time. The products of the inputs are made before it."""

import functools
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from tilec.importer.aten.table import IS_RANDOM, Call, lowers
from tilec.importer.linalg.builder import Tensor
from tilec.importer.linalg.control import Tensors, scan_steps
from tilec.importer.linalg.dtypes import UnsupportedError, widened
from tilec.importer.linalg.loops import cast, elementwise
from tilec.importer.linalg.products import matmul
from tilec.importer.linalg.scalars import Scalar, maximum
from tilec.importer.linalg.sizes import Size
from tilec.importer.linalg.views import concat, narrow, permute, select, unsqueeze

# From the input's and the hidden value's shares of the gates, and the state, to the next state.
Cell = Callable[[Tensor, Tensor, Tensors], Tensors]


@dataclass
class Weights:
    """Those of one direction of one layer."""

    of_input: Tensor
    of_hidden: Tensor
    input_bias: Tensor | None
    hidden_bias: Tensor | None
    projection: Tensor | None

    @staticmethod
    def of(listed: Tensors, has_biases: bool) -> "Weights":
        rest: list[Tensor | None] = [*([] if has_biases else [None, None]), *listed[2:], None]
        return Weights(listed[0], listed[1], rest[0], rest[1], rest[2])


def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    y = matmul(x, permute(weight, [1, 0]))
    return y if bias is None else elementwise(operator.add, y, bias)


def sigmoid(a: Scalar) -> Scalar:
    return 1 / ((-a).apply("math.exp") + 1)


def tanh(a: Scalar) -> Scalar:
    return a.apply("math.tanh")


def gates(x: Tensor, count: int) -> list[Tensor]:
    width = x.shape[1] // count
    return [narrow(x, 1, i * width, width) for i in range(count)]


def update(body: Callable[..., Scalar], *operands: Tensor) -> Tensor:
    dtype = operands[0].dtype
    return elementwise(lambda *xs: body(*(x.to(widened(dtype)) for x in xs)).to(dtype), *operands)


def lstm_cell(fed: Tensor, hidden: Tensor, state: Tensors) -> Tensors:
    admit, keep, fresh, show = (
        elementwise(operator.add, *shares)
        for shares in zip(gates(fed, 4), gates(hidden, 4), strict=True)
    )
    memory = update(
        lambda i, f, g, c: sigmoid(f) * c + sigmoid(i) * tanh(g), admit, keep, fresh, state[1]
    )
    return update(lambda o, c: sigmoid(o) * tanh(c), show, memory), memory


def gru_cell(fed: Tensor, hidden: Tensor, state: Tensors) -> Tensors:
    def blend(*values: Scalar) -> Scalar:
        fed_reset, fed_keep, fed_fresh, reset, keep, fresh, old = values
        new = tanh(fed_fresh + sigmoid(fed_reset + reset) * fresh)
        return (old - new) * sigmoid(fed_keep + keep) + new

    return [update(blend, *gates(fed, 3), *gates(hidden, 3), state[0])]


def plain_cell(activation: Callable[[Scalar], Scalar]) -> Cell:
    return lambda fed, hidden, _: [update(lambda a, b: activation(a + b), fed, hidden)]


def run_direction(
    cell: Cell, x: Tensor, initial: Tensors, weights: Weights, backwards: bool
) -> tuple[Tensors, Tensor]:
    """The last state, and the hidden value of every step."""
    fed, late_bias = linear(x, weights.of_input, weights.input_bias), weights.hidden_bias
    # Only a GRU scales the hidden value's share before it adds the two.
    if late_bias and cell is not gru_cell:
        fed, late_bias = elementwise(operator.add, fed, late_bias), None

    def step(time: Size, state: Tensors) -> tuple[Tensors, Tensors]:
        shares = linear(state[0], weights.of_hidden, late_bias)
        hidden, *rest = cell(select(fed, 0, time), shares, state)
        hidden = linear(hidden, weights.projection) if weights.projection else hidden
        return [hidden, *rest], [hidden]

    last, (outputs,) = scan_steps(x.function, x.shape[0], initial, initial[:1], step, backwards)
    return last, outputs


def run_layers(
    cell: Cell,
    call: Call,
    x: Tensor,
    initial: Tensor | Sequence[Tensor],
    weights: Tensors,
    has_biases: bool,
    layers: int,
    dropout: float,
    is_training: bool,
    is_bidirectional: bool,
    is_batch_first: bool,
) -> list[Tensor]:
    if dropout and is_training and layers > 1:
        raise UnsupportedError(IS_RANDOM)
    states = [initial] if isinstance(initial, Tensor) else initial
    directions, order = 1 + is_bidirectional, [1, 0, 2] if is_batch_first else [0, 1, 2]
    each, finals = len(weights) // (layers * directions), []
    x = permute(x, order)
    for layer in range(layers):
        outputs = []
        for backwards in range(directions):
            k = layer * directions + backwards
            own = Weights.of(weights[k * each : (k + 1) * each], has_biases)
            start = [cast(select(state, 0, k), x.dtype) for state in states]
            last, hidden = run_direction(cell, x, start, own, bool(backwards))
            finals.append([unsqueeze(state, 0) for state in last])
            outputs.append(hidden)
        x = concat(outputs, 2)
    return [permute(x, order), *(concat(parts, 0) for parts in zip(*finals, strict=True))]


CELLS: dict[str, Cell] = {
    "lstm.input": lstm_cell,
    "gru.input": gru_cell,
    "rnn_tanh.input": plain_cell(tanh),
    "rnn_relu.input": plain_cell(lambda a: maximum(a, 0)),
}
for name, cell in CELLS.items():
    lowers(name)(functools.partial(run_layers, cell))
