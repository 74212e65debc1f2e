"""Small models, written as MLIR text and evaluated by numpy as they are built."""

import json
import struct
from dataclasses import dataclass

import numpy as np

ELEMENTS = {"float32": "f32", "float16": "f16", "int32": "i32", "int64": "i64", "bool": "i1"}
ARITHMETIC = {
    "addf": np.add,
    "subf": np.subtract,
    "mulf": np.multiply,
    "divf": np.divide,
    "maximumf": np.maximum,
}
FUNCTIONS = {"exp": np.exp, "tanh": np.tanh, "rsqrt": lambda x: 1 / np.sqrt(x)}
AXES = "abcdefgh"


@dataclass
class Value:
    name: str
    data: np.ndarray

    @property
    def element(self):
        return ELEMENTS[self.data.dtype.name]


def save_weights(path, weights):
    header, data = {}, b""
    for key, array in weights.items():
        offsets = [len(data), len(data) + array.nbytes]
        kind = ELEMENTS[array.dtype.name].upper()
        header[key] = {"dtype": kind, "shape": array.shape, "data_offsets": offsets}
        data += array.tobytes()
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    path.write_bytes(struct.pack("<Q", len(text)) + text + data)


class Model:
    """Every axis of `open_size` elements is written as `?`. The first input must lead with one."""

    def __init__(self, open_size=None):
        self.open_size = open_size
        self.lines, self.inputs, self.weights, self.outputs = [], {}, {}, []
        self.random = np.random.default_rng(0)

    def type_of(self, data):
        sizes = "".join("?x" if size == self.open_size else f"{size}x" for size in data.shape)
        return f"tensor<{sizes}{ELEMENTS[data.dtype.name]}>"

    def typed(self, *values):
        names = ", ".join(value.name for value in values)
        return f"{names} : {', '.join(self.type_of(value.data) for value in values)}"

    def emit(self, text, data):
        """Adds an op, with its result's type in place of TYPE."""
        value = Value(f"%v{len(self.lines)}", np.asarray(data))
        self.lines.append(f"{value.name} = {text.replace('TYPE', self.type_of(value.data))}")
        return value

    def input(self, name, data):
        """Takes an array, or the shape of a random one."""
        if isinstance(data, tuple):
            data = np.random.default_rng(len(self.inputs) + 1).standard_normal(data, np.float32)
        value = self.inputs[name] = Value(f"%{name}", data)
        if self.open_size and len(self.inputs) == 1:
            self.lines.append("%axis = arith.constant 0 : index")
            self.lines.append(f"%size = tensor.dim {value.name}, %axis : {self.type_of(data)}")
        return value

    def weight(self, key, shape, scale=1.0, mean=0.0):
        data = self.weights[key] = self.random.normal(mean, scale, shape).astype(np.float32)
        return self.emit(f"ml_program.global_load_const @{key} : TYPE", data)

    def returning(self, *values):
        self.outputs = values
        return self

    def empty(self, data):
        sizes = ", ".join("%size" for size in data.shape if size == self.open_size)
        return self.emit(f"tensor.empty({sizes}) : TYPE", data)

    def filled(self, data, number):
        out = self.empty(data)
        bits = np.float32(number).view(np.uint32)
        self.lines.append(f"{out.name}_fill = arith.constant 0x{bits:08X} : f32")
        text = f"linalg.fill ins({out.name}_fill : f32) outs({self.typed(out)}) -> TYPE"
        return self.emit(text, np.full_like(data, number))

    def generic(self, subscripts, operands, body, data, start=None):
        """Takes einsum's subscripts. `body` makes %r of the operands %a, %b, … and of %out."""
        left, result = subscripts.split("->")
        accesses = [*(left.split(",") if operands else []), result]
        loops = list(dict.fromkeys(result + left.replace(",", "")))
        maps = [f"affine_map<({', '.join(loops)}) -> ({', '.join(axes)})>" for axes in accesses]
        kinds = ['"parallel"' if loop in result else '"reduction"' for loop in loops]
        out = self.empty(data) if start is None else self.filled(data, start)
        arguments = [f"%{AXES[i]}: {value.element}" for i, value in enumerate(operands)]
        arguments.append(f"%out: {out.element}")
        lines = [
            f"linalg.generic {{indexing_maps = [{', '.join(maps)}],",
            f"    iterator_types = [{', '.join(kinds)}]}}",
            f"    {f'ins({self.typed(*operands)}) ' if operands else ''}outs({self.typed(out)}) {{",
            f"^bb0({', '.join(arguments)}):",
            *(f"  {line}" for line in body),
            f"  linalg.yield %r : {out.element}",
            "} -> TYPE",
        ]
        return self.emit("\n  ".join(lines), data)

    def map(self, function, x):
        axes = AXES[: x.data.ndim]
        body = [f"%r = math.{function} %a : f32"]
        return self.generic(f"{axes}->{axes}", [x], body, FUNCTIONS[function](x.data))

    def apply(self, op, x, y, by_row=False):
        """`y` is a number, or has the last axes of `x`, or with `by_row` its first."""
        axes = AXES[: x.data.ndim]
        body = [f"%r = arith.{op} %a, %b : f32"]
        if not isinstance(y, Value):
            body.insert(0, f"%b = arith.constant {y:.9e} : f32")
            return self.generic(f"{axes}->{axes}", [x], body, ARITHMETIC[op](x.data, np.float32(y)))
        own = axes[:-1] if by_row else axes[-y.data.ndim :]
        data = ARITHMETIC[op](x.data, y.data[..., None] if by_row else y.data)
        return self.generic(f"{axes},{own}->{axes}", [x, y], body, data)

    def reduce(self, op, x):
        axes = AXES[: x.data.ndim]
        start = 0 if op == "addf" else -np.inf
        body = [f"%r = arith.{op} %a, %out : f32"]
        data = ARITHMETIC[op].reduce(x.data, -1)
        return self.generic(f"{axes}->{axes[:-1]}", [x], body, data, start)

    def einsum(self, subscripts, x, y):
        body = ["%p = arith.mulf %a, %b : f32", "%r = arith.addf %out, %p : f32"]
        data = np.einsum(subscripts, x.data, y.data, optimize=True)
        return self.generic(subscripts, [x, y], body, data, start=0)

    def rearrange(self, subscripts, x, data=None):
        """A transpose or, given its result, a broadcast."""
        data = np.einsum(subscripts, x.data) if data is None else data
        return self.generic(subscripts, [x], ["%r = arith.bitcast %a : f32 to f32"], data)

    def join(self, x, axis):
        """Makes one axis of `axis` and the next."""
        shape = x.data.shape
        data = x.data.reshape(*shape[:axis], -1, *shape[axis + 2 :])
        groups = [[i, i + 1] if i == axis else [i + (i > axis)] for i in range(data.ndim)]
        text = f"tensor.collapse_shape {x.name} {groups} : {self.type_of(x.data)} into TYPE"
        return self.emit(text, data)

    def split_heads(self, x, heads):
        data = x.data.reshape(len(x.data), heads, -1)
        sizes = ", ".join("%size" if size == self.open_size else str(size) for size in data.shape)
        text = f"tensor.expand_shape {x.name} [[0], [1, 2]] output_shape [{sizes}]"
        split = self.emit(f"{text} : {self.type_of(x.data)} into TYPE", data)
        return self.rearrange("thd->htd", split)

    def linear(self, name, x, width, gain=1.0):
        inner = x.data.shape[-1]
        weight = self.weight(f"{name}.weight", (width, inner), gain / np.sqrt(inner))
        return self.einsum("ik,jk->ij", x, weight)

    def rms_norm(self, name, x, epsilon=1e-6):
        width = x.data.shape[-1]
        mean = self.apply("divf", self.reduce("addf", self.apply("mulf", x, x)), width)
        scaled = self.apply("mulf", x, self.map("rsqrt", self.apply("addf", mean, epsilon)), True)
        return self.apply("mulf", scaled, self.weight(f"{name}.weight", (width,), 0.1, mean=1))

    def softmax(self, x):
        powers = self.map("exp", self.apply("subf", x, self.reduce("maximumf", x), by_row=True))
        return self.apply("divf", powers, self.reduce("addf", powers), by_row=True)

    def causal_mask(self, length):
        body = [
            "%query = linalg.index 0 : index",
            "%key = linalg.index 1 : index",
            "%sees = arith.cmpi sle, %key, %query : index",
            "%zero = arith.constant 0.0 : f32",
            "%never = arith.constant 0xFF800000 : f32",
            "%r = arith.select %sees, %zero, %never : f32",
        ]
        data = np.triu(np.full((length, length), -np.inf, np.float32), 1)
        return self.generic("->ij", [], body, data)

    def attention(self, q, k, v, causal):
        """As exports have it: keys and values are repeated for each head, and the mask is built."""
        copies = len(q.data) // len(k.data)
        if copies > 1:
            k, v = (
                self.join(self.rearrange("htd->hgtd", x, np.repeat(x.data[:, None], copies, 1)), 0)
                for x in (k, v)
            )
        scores = self.apply("mulf", self.einsum("hqd,hkd->hqk", q, k), q.data.shape[-1] ** -0.5)
        if causal:
            scores = self.apply("addf", scores, self.causal_mask(q.data.shape[1]))
        return self.einsum("hqk,hkd->hqd", self.softmax(scores), v)

    def look_up(self, table, ids):
        body = [
            "%row = arith.index_cast %a : i64 to index",
            "%column = linalg.index 1 : index",
            f"%r = tensor.extract {table.name}[%row, %column] : {self.type_of(table.data)}",
        ]
        return self.generic("i->ij", [ids], body, table.data[ids.data])

    def text(self):
        header = [
            f"ml_program.global private @{key}(#ml_program.extern : {kind}) : {kind}"
            for key, data in self.weights.items()
            for kind in [self.type_of(data)]
        ]
        arguments = ", ".join(
            f'{self.typed(value)} {{ml_program.identifier = "{name}"}}'
            for name, value in self.inputs.items()
        )
        results = ", ".join(self.type_of(value.data) for value in self.outputs)
        body = [f"  {line}" for line in (*self.lines, f"return {self.typed(*self.outputs)}")]
        return "\n".join([*header, f"func.func @main({arguments}) -> ({results}) {{", *body, "}\n"])

    def save(self, folder):
        """Writes model.mlir, its weights, and its inputs as one sample."""
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "model.mlir").write_text(self.text())
        save_weights(folder / "weights.safetensors", self.weights)
        for number, value in enumerate(self.inputs.values()):
            np.save(folder / f"input_{number}.npy", value.data)


def mlp(rows=24, width=64, layers=3, dynamic=False):
    model = Model(rows if dynamic else None)
    x = model.input("x", (rows, width))
    for layer in range(layers):
        hidden = model.map("tanh", model.linear(f"layers.{layer}.up", x, 2 * width))
        x = model.apply("addf", x, model.linear(f"layers.{layer}.down", hidden, width))
    return model.returning(x)


def decoder(length=24, width=64, layers=3, words=100, dynamic=False):
    """A causal language model, with four heads that share two of keys and values."""
    model = Model(length if dynamic else None)
    ids = model.input("ids", np.arange(length, dtype=np.int64) * 37 % words)
    x = model.look_up(model.weight("embedding.weight", (words, width)), ids)
    for name in (f"layers.{layer}" for layer in range(layers)):
        normal = model.rms_norm(f"{name}.norm1", x)
        q, k, v = (
            model.split_heads(
                model.linear(f"{name}.attn.{part}", normal, heads * width // 4), heads
            )
            for part, heads in (("q", 4), ("k", 2), ("v", 2))
        )
        mixed = model.join(model.rearrange("htd->thd", model.attention(q, k, v, causal=True)), 1)
        x = model.apply("addf", x, model.linear(f"{name}.attn.out", mixed, width))
        hidden = model.linear(f"{name}.mlp.up", model.rms_norm(f"{name}.norm2", x), 3 * width)
        x = model.apply(
            "addf", x, model.linear(f"{name}.mlp.down", model.map("tanh", hidden), width)
        )
    return model.returning(model.linear("head", x, words))
