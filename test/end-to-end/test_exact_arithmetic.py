"""Scalar ops that are more than one instruction of the machine."""

import numpy as np
import pytest

from compiling import run_package, run_text

pytestmark = pytest.mark.usefixtures("scratch_folder")

RANDOM = np.random.default_rng(0)
NAMES = {"float32": "f32", "float16": "f16", "int32": "i32", "int64": "i64"}


def apply(op, arrays, result):
    """`op` computes %r from the scalars %a0, %a1, …"""
    types = [NAMES[array.dtype.name] for array in arrays]
    tensors = [f"tensor<{len(arrays[0])}x{element}>" for element in (*types, result)]
    names = ", ".join(f"%x{i}" for i in range(len(arrays)))
    maps = ", ".join(["affine_map<(i) -> (i)>"] * len(tensors))
    text = f"""
    func.func @main({", ".join(f"%x{i}: {t}" for i, t in enumerate(tensors[:-1]))})
        -> {tensors[-1]} {{
      %out = tensor.empty() : {tensors[-1]}
      %y = linalg.generic {{indexing_maps = [{maps}], iterator_types = ["parallel"]}}
          ins({names} : {", ".join(tensors[:-1])}) outs(%out : {tensors[-1]}) {{
      ^bb0({", ".join(f"%a{i}: {t}" for i, t in enumerate([*types, result]))}):
        {op}
        linalg.yield %r : {result}
      }} -> {tensors[-1]}
      return %y : {tensors[-1]}
    }}"""
    return run_text(text, arrays, "--tiles 2")[0]


@pytest.mark.parametrize("dtype", ["f4", "f2"])
def test_fma_rounds_once(dtype):
    a, b, c = RANDOM.normal(size=(3, 2000)).astype(dtype)
    c[::2] = -(a * b)[::2]
    a[1], c[3] = np.inf, -np.inf
    element = NAMES[a.dtype.name]
    got = apply(f"%r = math.fma %a0, %a1, %a2 : {element}", [a, b, c], element)
    np.testing.assert_array_equal(got, (a.astype("f8") * b + c).astype(dtype))


@pytest.mark.parametrize(
    ("mode", "steps"),
    [
        ("to_nearest_even", [0, 0, 1, 0, 0, -1]),
        ("to_nearest_away", [0, 1, 1, 0, -1, -1]),
        ("toward_zero", [0, 0, 0, 0, 0, 0]),
        ("upward", [1, 1, 1, 0, 0, 0]),
        ("downward", [0, 0, 0, -1, -1, -1]),
    ],
)
def test_truncf_keeps_its_rounding_mode(mode, steps):
    # Between 1,024 and 2,048 the f16 values are the whole numbers.
    x = np.float32([1024.25, 1024.5, 1024.75, -1024.25, -1024.5, -1024.75, 3, np.inf, np.nan])
    got = apply(f"%r = arith.truncf %a0 {mode} : f32 to f16", [x], "f16")
    np.testing.assert_array_equal(got, np.trunc(x) + np.pad(steps, (0, 3)))


def test_fpowi_keeps_the_sign_of_a_large_odd_power():
    x, n = np.float32([-1, -1, -2, 2, 0]), np.int32([2**24 + 1, 2**24 + 2, 3, -2, 0])
    got = apply("%r = math.fpowi %a0, %a1 : f32, i32", [x, n], "f32")
    np.testing.assert_allclose(got, [-1, 1, -8, 0.25, 1], rtol=1e-6)


INDEX_OPS = {
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    "shl": np.left_shift,
    "shrs": np.right_shift,
    "shru": lambda a, b: (a.view("u8") >> b.view("u8")).view("i8"),
    "floordivs": np.floor_divide,
    "ceildivs": lambda a, b: -(-a // b),
    "ceildivu": lambda a, b: ((a.view("u8") - 1) // b.view("u8") + 1).view("i8"),
}


@pytest.mark.parametrize("op", [*INDEX_OPS, "cmp slt", "cmp uge"])
def test_the_index_dialect(op):
    a, b = np.int64([-17, 17, 5, 40]), np.int64([3, 5, 5, 7])
    casts = "%a = index.casts %a0 : i64 to index  %b = index.casts %a1 : i64 to index"
    if op in INDEX_OPS:
        code = f"%c = index.{op} %a, %b  %r = index.casts %c : index to i64"
        expected = INDEX_OPS[op](a, b)
    else:
        code = f"%c = index.{op}(%a, %b)  %r = arith.extui %c : i1 to i64"
        expected = a < b if op == "cmp slt" else a.view("u8") >= b.view("u8")
    np.testing.assert_array_equal(apply(f"{casts} {code}", [a, b], "i64"), expected)


def test_an_input_that_indexes_a_scatter_must_be_in_range():
    text = """
    func.func @main(%t: tensor<4xf32>, %at: tensor<2x1xi32>, %u: tensor<2xf32>) -> tensor<4xf32> {
      %y = tm_tensor.scatter {dimension_map = array<i64: 0>} unique_indices(false)
          ins(%u, %at : tensor<2xf32>, tensor<2x1xi32>) outs(%t : tensor<4xf32>) {
      ^bb0(%new: f32, %old: f32):
        tm_tensor.yield %new : f32
      } -> tensor<4xf32>
      return %y : tensor<4xf32>
    }"""
    target, updates = np.zeros(4, "f4"), np.float32([5, 6])
    (got,) = run_text(text, [target, np.int32([[3], [0]]), updates], "--tiles 2")
    np.testing.assert_array_equal(got, [6, 0, 0, 5])
    assert "input_1" in run_package([target, np.int32([[4], [0]]), updates], exit_code=1)
