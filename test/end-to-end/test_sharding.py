"""Repeats, and operations that are too large for one tile or for one pass."""

import numpy as np
import pytest

from compiling import calls_of, check, read_json, repeat_counts, write_plan
from models import Model, Value, mlp

pytestmark = pytest.mark.usefixtures("scratch_folder")


def check_pinned(model, flags, name, entry, tolerance=1e-5):
    check(model, f"{flags} {write_plan({name: entry})} --save-plan saved.json", tolerance)
    assert read_json("saved.json")["operations"][name]["chunks"] == entry["chunks"]


def tiles_that_run(kernel):
    return len({tile for call in calls_of(kernel) for tile in call["tiles"]})


@pytest.mark.parametrize("tiles", [1, 7, 64])
def test_a_repeat_carries_several_values(tiles):
    model = Model()
    x, y, fixed = (model.input(name, (19, 40)) for name in ("x", "y", "fixed"))
    z = model.input("z", (19, 24))
    for name in (f"layers.{layer}" for layer in range(6)):
        gate = model.map("tanh", model.apply("mulf", model.linear(f"{name}.gate", x, 40), fixed))
        x, y, z = (
            model.linear(f"{name}.x", model.apply("addf", y, gate), 40),
            model.linear(f"{name}.y", z, 40),
            model.linear(f"{name}.z", model.apply("addf", x, gate), 24),
        )
    check(model.returning(x, y, z), f"--tiles {tiles}")
    assert max(repeat_counts()) >= 4


def test_a_value_from_the_middle_of_a_run_of_layers_is_a_result():
    model = Model()
    states = [model.input("x", (19, 40))]
    for layer in range(8):
        states.append(model.map("tanh", model.linear(f"layers.{layer}", states[-1], 40)))
    check(model.returning(states[4], states[7], states[8]), "--tiles 6")


def test_depth_costs_no_code():
    shallow, deep = (check(mlp(width=16, layers=layers), "--tiles 4") for layers in (3, 60))
    assert repeat_counts() == [60]
    assert deep["fullest_tile"]["code"] == shallow["fullest_tile"]["code"]


def test_a_loop_that_a_front_end_has_tiled():
    model = Model()
    x, row = model.input("x", (6, 40)), "tensor<2x40xf32>"
    text = f"""scf.forall (%i) = (0) to (6) step (2) shared_outs(%out = %x) -> TYPE {{
      %old = tensor.extract_slice %out[%i, 0] [2, 40] [1, 1] : TYPE to {row}
      %new = scf.execute_region -> {row} {{
        %power = math.exp %old : {row}
        scf.yield %power : {row}
      }}
      scf.forall.in_parallel {{
        tensor.parallel_insert_slice %new into %out[%i, 0] [2, 40] [1, 1] : {row} into TYPE
      }}
    }}"""
    check(model.returning(model.emit(text, np.exp(x.data))), "--tiles 4")


def attention(length, heads, shared_heads, causal, depth=24):
    model = Model()
    q = model.input("q", (heads, length, depth))
    k, v = (model.input(name, (shared_heads, length, depth)) for name in "kv")
    return model.returning(model.attention(q, k, v, causal))


@pytest.mark.parametrize(("precision", "tolerance"), [("f32", 1e-5), ("f16", 3e-3)])
@pytest.mark.parametrize("key_parts", [1, 2])
@pytest.mark.parametrize(("shared_heads", "causal"), [(4, False), (4, True), (2, True), (1, False)])
def test_attention_in_chunks_of_keys(shared_heads, causal, key_parts, precision, tolerance):
    model = attention(181, 4, shared_heads, causal)
    entry = {"grid": {"keys": key_parts}, "chunks": 3}
    check_pinned(model, f"--tiles 12 --precision {precision}", "attention", entry, tolerance)


def test_attention_whose_scores_and_mask_outgrow_the_machine():
    # The mask alone is 5.8 MB, and four tiles have 2.6 MB.
    check(attention(1200, 2, 1, causal=True, depth=16), "--tiles 4")


@pytest.mark.parametrize(("precision", "tolerance"), [("f16", 3e-3), ("f8 --calibrate .", 0.06)])
@pytest.mark.parametrize("swap", [False, True])
@pytest.mark.parametrize("inner_parts", [1, 2])
def test_a_product_in_chunks(inner_parts, swap, precision, tolerance):
    model = Model()
    model.returning(model.linear("dense", model.input("x", (37, 371)), 53))
    entry = {"grid": {"inner": inner_parts}, "chunks": 3, "swap": swap}
    check_pinned(model, f"--tiles 6 --precision {precision}", "dense", entry, tolerance)


def test_a_product_whose_factors_cannot_be_replicated():
    model = Model()
    x, y = model.input("x", (33, 9001)), model.input("y", (9001, 35))
    check(model.returning(model.einsum("ik,kj->ij", x, y)), "--tiles 7")


def look_up(words, width):
    model = Model()
    ids = model.input("ids", np.append(model.random.integers(0, words, 75), [0, words - 1]))
    return model.returning(model.look_up(model.weight("table.weight", (words, width)), ids))


def test_a_table_that_no_tile_can_hold():
    check(look_up(20_011, 30), "--tiles 7 --no-stream", tolerance=0)
    assert tiles_that_run("gather") > 1


@pytest.mark.parametrize("inner_parts", [1, 2])
def test_a_gather_in_chunks(inner_parts):
    entry = {"grid": {"inner": inner_parts}, "chunks": 3}
    check_pinned(look_up(1001, 30), "--tiles 6", "table", entry, tolerance=0)


@pytest.mark.parametrize("op", ["addf", "maximumf"])
def test_a_reduction_that_no_tile_can_hold(op):
    model = Model()
    x = model.input("x", model.random.integers(-9, 10, 500_003).astype(np.float32))
    check(model.returning(model.reduce(op, x)), "--tiles 9", tolerance=0)


def polynomial_hash(rows, length):
    """A reduction whose steps cannot be reordered."""
    model = Model()
    x = model.input("x", model.random.integers(0, 5, (rows, length)).astype(np.float32))
    body = [
        "%base = arith.constant 31.0 : f32",
        "%prime = arith.constant 8191.0 : f32",
        "%shifted = arith.mulf %out, %base : f32",
        "%sum = arith.addf %shifted, %a : f32",
        "%r = arith.remf %sum, %prime : f32",
    ]
    hashes = np.ones(rows, np.float32)
    for column in x.data.T:
        hashes = (hashes * 31 + column) % 8191
    return model.returning(model.generic("ij->i", [x], body, hashes, start=1))


def test_a_fold_in_chunks():
    check_pinned(polynomial_hash(21, 301), "--tiles 5", "fold", {"chunks": 4}, tolerance=0)


def test_a_fold_that_no_tile_can_hold():
    check(polynomial_hash(2, 170_001), "--tiles 8", tolerance=0)


def region(element, op):
    return f"""{{
    ^bb0(%a: {element}, %b: {element}):
      %r = arith.{op} %a, %b : {element}
      tm_tensor.yield %r : {element}
    }}"""


def scattered(rows, updates, op, function):
    model = Model()
    target, values = model.input("target", (rows, 10)), model.input("values", (updates, 10))
    places = model.input("places", model.random.integers(0, rows, (updates, 1)))
    expected = target.data.copy()
    for place, value in zip(places.data[:, 0], values.data, strict=True):
        expected[place] = function(value, expected[place])
    text = (
        "tm_tensor.scatter {dimension_map = array<i64: 0>} unique_indices(false) "
        f"ins({model.typed(values, places)}) outs({model.typed(target)}) "
        f"{region('f32', op)} -> TYPE"
    )
    return model.returning(model.emit(text, expected))


# Only the updates of a sum may be shared out.
@pytest.mark.parametrize(("op", "function"), [("addf", np.add), ("subf", np.subtract)])
def test_a_scatter_in_chunks(op, function):
    check_pinned(scattered(51, 301, op, function), "--tiles 5", "scatter", {"chunks": 4})


def test_a_scatter_into_more_than_a_tile_can_hold():
    check(scattered(20_011, 301, "addf", np.add), "--tiles 8")


@pytest.mark.parametrize(("rows", "length"), [(3, 1025), (1, 300_007)])
@pytest.mark.parametrize(("op", "function"), [("addi", np.add), ("maxsi", np.maximum)])
def test_a_long_scan(rows, length, op, function):
    model = Model()
    x = model.input("x", model.random.integers(-(10**6), 10**6, (rows, length), np.int32))
    expected = function.accumulate(x.data, 1, np.int32)
    outs = model.empty(expected), model.empty(expected[:, 0])
    kinds = ", ".join(model.type_of(out.data) for out in outs)
    model.lines.append(
        f"%scan:2 = tm_tensor.scan dimension(1) inclusive(true) ins({model.typed(x)}) "
        f"outs({model.typed(*outs)}) {region('i32', op)} -> {kinds}"
    )
    model.returning(Value("%scan#0", expected), Value("%scan#1", expected[:, -1]))
    check(model, "--tiles 16", tolerance=0)
    assert tiles_that_run("loop") > 1
