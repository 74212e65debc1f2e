"""Modules, functions and tensors, as text."""

from __future__ import annotations

import functools
import itertools
import operator
import re
import tempfile
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import safetensors.numpy

from tilec.errors import Error
from tilec.importer.linalg.dtypes import BOOL, INT64, DType, literal, type_name
from tilec.importer.linalg.scalars import Operand, Scalar
from tilec.importer.linalg.sizes import Factor, Formula, Shape, Size

# A smaller tensor may be a scale, a bound or an exponent, whose value the compiler should see.
SMALLEST_WEIGHT = 17


def quoted(text: str) -> str:
    data = text.encode(errors="surrogateescape")
    return '"' + re.sub(rb'[^ -~]|["\\]', lambda m: b"\\%02X" % m[0][0], data).decode() + '"'


def symbol(name: str) -> str:
    return "@" + (name if re.fullmatch(r"[A-Za-z_][\w.]*", name, re.ASCII) else quoted(name))


def tensor_type(shape: Sequence[Size | None], dtype: DType) -> str:
    sizes = "".join(f"{n}x" if isinstance(n, int) else "?x" for n in shape)
    return f"tensor<{sizes}{type_name(dtype)}>"


def is_blank(array: np.ndarray) -> bool:
    """Whether every bit is zero, as in an empty cache."""
    return not array.view(f"u{array.itemsize}").any()


def write_files(folder: Path, text: str, weights: Mapping[str, np.ndarray]) -> None:
    """Writes model.mlir and weights.safetensors, or on failure leaves both as they were."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".import-") as scratch:
        model, data = Path(scratch, "model.mlir"), Path(scratch, "weights.safetensors")
        model.write_text(text, encoding="utf-8")
        arrays = {key: np.asarray(array, order="C") for key, array in weights.items()}
        try:
            safetensors.numpy.save_file(arrays, data)
        except safetensors.SafetensorError as error:
            raise Error(f"cannot write '{folder / data.name}': {error}") from None
        data.chmod(model.stat().st_mode)
        for file in (data, model):
            file.replace(folder / file.name)


@dataclass(frozen=True, eq=False)
class Tensor:
    function: Function
    name: str
    shape: Shape
    dtype: DType
    # The axes along which it is known only to repeat itself.
    repeats: frozenset[int] = frozenset()

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def type(self) -> str:
        return tensor_type(self.shape, self.dtype)

    def at(self, *subscripts: Scalar | Size) -> Scalar:
        """One element. A subscript that is out of range gives some other element."""
        places = ", ".join(map(self.function.index, subscripts))
        name = self.function.emit(f"tensor.extract {self.name}[{places}] : {self.type}")
        return Scalar(self.function, name, self.dtype)


@dataclass
class Block:
    """Prints as a region."""

    label: str = ""
    lines: list[str] = field(default_factory=list)
    # The values that need not be made again, by the text of their op.
    known: dict[str, str] = field(default_factory=dict)

    def declare(self, *arguments: Scalar) -> None:
        self.label = f"^bb0({', '.join(f'{a.name}: {a.type}' for a in arguments)}):"

    def __str__(self) -> str:
        body = textwrap.indent("\n".join(self.lines), "  ")
        return "\n".join(filter(None, ["{", self.label, body, "}"]))


class Function:
    """Ops go to the end of its innermost open block."""

    def __init__(self, module: Module, name: str) -> None:
        self.module, self.name = module, name
        self._blocks = [Block()]
        self._numbers = itertools.count()
        self._location = "unknown"
        self._inputs: list[str] = []
        self._results: list[str] = []

    def new_name(self) -> str:
        return f"%{next(self._numbers)}"

    def emit_all(self, op: str, results: int) -> list[str]:
        names = [self.new_name() for _ in range(results)]
        assignment = f"{', '.join(names)} = " if names else ""
        self._blocks[-1].lines.append(f"{assignment}{op} loc({self._location})")
        return names

    def emit(self, op: str) -> str:
        """Appends an op with one result, and gives that result's name."""
        return self.emit_all(op, 1)[0]

    def emit_once(self, op: str) -> str:
        """As `emit`, for an op whose earlier result serves as well."""
        for block in self._blocks:
            if op in block.known:
                return block.known[op]
        return self._blocks[-1].known.setdefault(op, self.emit(op))

    def tensor(self, op: str, shape: Sequence[Size], dtype: DType) -> Tensor:
        """Appends an op whose text lacks only the type of its result."""
        name = self.emit(f"{op} {tensor_type(shape, dtype)}")
        return Tensor(self, name, tuple(shape), dtype)

    @contextmanager
    def block(self) -> Iterator[Block]:
        """Collects the ops of a region."""
        self._blocks.append(Block())
        try:
            yield self._blocks[-1]
        finally:
            self._blocks.pop()

    @contextmanager
    def located(self, owner: str = "", line: tuple[str, int] | None = None) -> Iterator[None]:
        """The compiler names operations after their owner, and gives the line in its errors."""
        place = f"{quoted(line[0])}:{line[1]}:0" if line else "unknown"
        outer = self._location
        self._location = self.module.alias(f"{quoted(owner)}({place})" if owner else place)
        try:
            yield
        finally:
            self._location = outer

    def scalar(self, value: Operand, dtype: DType = INT64) -> Scalar:
        if isinstance(value, Scalar):
            return value.to(dtype)
        if isinstance(value, Formula):
            terms = [
                functools.reduce(operator.mul, map(self._factor, factors), self.scalar(n))
                for factors, n in value.terms
            ]
            return functools.reduce(operator.add, terms).to(dtype)
        name = self.emit_once(f"arith.constant {literal(value, dtype)} : {type_name(dtype)}")
        return Scalar(self, name, dtype)

    def _factor(self, factor: Factor) -> Scalar:
        if isinstance(factor, str):
            return Scalar(self, factor, INT64)
        return self.scalar(factor.left).apply(f"arith.{factor.op}", factor.right)

    def index(self, value: Scalar | Size) -> str:
        """The name of the value, as an `index`."""
        if isinstance(value, int):
            return self.emit_once(f"arith.constant {value} : index")
        return self.emit_once(f"arith.index_cast {self.scalar(value).name} : i64 to index")

    def from_index(self, name: str) -> Scalar:
        return Scalar(self, self.emit(f"arith.index_cast {name} : index to i64"), INT64)

    def mixed(self, values: Sequence[Scalar | Size]) -> str:
        """A list of offsets or sizes, with those that are known written as numbers."""
        return f"[{', '.join(str(n) if isinstance(n, int) else self.index(n) for n in values)}]"

    def require(self, condition: Scalar, message: str) -> None:
        """The compiler checks a fact about sizes, and the simulator a bound on an input."""
        self.emit_all(f"cf.assert {condition.to(BOOL).name}, {quoted(message)}", 0)

    def input(self, name: str, shape: Sequence[int | None], dtype: DType) -> Tensor:
        """`None` leaves a size open."""
        value, declared = self.new_name(), tensor_type(shape, dtype)
        self._inputs.append(f"{value}: {_port(declared, name)}")

        def size(axis: int) -> Size:
            extent = self.emit(f"tensor.dim {value}, {self.index(axis)} : {declared}")
            return Formula.of(self.from_index(extent).name)

        sizes = tuple(size(axis) if n is None else int(n) for axis, n in enumerate(shape))
        return Tensor(self, value, sizes, dtype)

    def constant(self, array: np.ndarray) -> Tensor:
        """A tensor that is written into the text."""
        if array.size == 1 or array.dtype == BOOL or not array.size:
            numbers = np.array([literal(n, array.dtype) for n in array.ravel().tolist()], object)
            data = str(numbers.reshape(array.shape).tolist()).replace("'", "") if array.size else ""
        else:
            data = f'"0x{array.tobytes().hex()}"'
        return self.tensor(f"arith.constant dense<{data}> :", array.shape, array.dtype)

    def weight(self, key: str, array: np.ndarray) -> Tensor:
        """A tensor that is stored under this key in the weights file."""
        self.module.weights[key] = array
        return self.load(key, array.shape, array.dtype)

    def load(self, key: str, shape: Sequence[int], dtype: DType) -> Tensor:
        """A weight whose data may be missing. For state, this is its value on entry."""
        declared = self.module.globals[key] = tensor_type(shape, dtype)
        name = self.emit_once(f"ml_program.global_load {symbol(key)} : {declared}")
        return Tensor(self, name, tuple(shape), dtype)

    def store(self, key: str, value: Tensor) -> None:
        """Makes the weight state, and sets it for the next run. It must follow every `load`."""
        self.module.state.add(key)
        self.emit_all(f"ml_program.global_store {symbol(key)} = {value.name} : {value.type}", 0)

    def finish_block(self, terminator: str, values: Sequence[Tensor | Scalar]) -> None:
        self.emit_all(f"{terminator} {typed_list(values)}" if values else terminator, 0)

    def returns(self, results: Sequence[tuple[str, Tensor]]) -> None:
        """A name may be empty."""
        self._results = [_port(value.type, name) for name, value in results]
        self.finish_block("return", [value for _, value in results])

    def __str__(self) -> str:
        name = self.name
        # Weights and functions share one set of names.
        while name in self.module.globals:
            name += "_"
        signature = f"({', '.join(self._inputs)}) -> ({', '.join(self._results)})"
        return f"func.func {symbol(name)}{signature} {self._blocks[0]} loc(unknown)"


def typed_list(values: Sequence[Tensor | Scalar]) -> str:
    """`%a, %b : f32, i64`"""
    return f"{', '.join(v.name for v in values)} : {', '.join(v.type for v in values)}"


def _port(declared: str, name: str) -> str:
    return f"{declared} {{ml_program.identifier = {quoted(name)}}}" if name else declared


class Module:
    """Functions that share their weights and state."""

    def __init__(self) -> None:
        self.functions: list[Function] = []
        # By key, each global's type, and the data of those that have any.
        self.globals: dict[str, str] = {}
        self.weights: dict[str, np.ndarray] = {}
        self.state: set[str] = set()
        # The weights that the text holds, so that a checkpoint need not.
        self.embedded: set[str] = set()
        self._aliases: dict[str, str] = {}

    def function(self, name: str = "main") -> Function:
        self.functions.append(Function(self, name))
        return self.functions[-1]

    def alias(self, location: str) -> str:
        return self._aliases.setdefault(location, f"#loc{len(self._aliases)}")

    def __str__(self) -> str:
        body, resources = Block(), []
        for key, declared in self.globals.items():
            value = "#ml_program.extern"
            if key in self.embedded and is_blank(array := self.weights[key]):
                value = f"dense<{literal(0, array.dtype)}>"
            elif key in self.embedded:
                value = f"dense_resource<{quoted(key)}>"
                # The first four bytes give the alignment.
                resources.append(f'{quoted(key)}: "0x08000000{self.weights[key].tobytes().hex()}"')
            head = f"ml_program.global private {'mutable ' * (key in self.state)}{symbol(key)}"
            body.lines.append(f"{head}({value} : {declared}) : {declared} loc(unknown)")
        body.lines += map(str, self.functions)
        aliases = "".join(f"{name} = loc({place})\n" for place, name in self._aliases.items())
        listed = ",\n".join(resources)
        trailer = (
            f"{{-# dialect_resources: {{builtin: {{\n{listed}\n}}}} #-}}\n" if resources else ""
        )
        return f"{aliases}module {body} loc(unknown)\n{trailer}"

    def write(self, folder: Path) -> None:
        stored = {key: array for key, array in self.weights.items() if key not in self.embedded}
        write_files(folder, str(self), stored)
