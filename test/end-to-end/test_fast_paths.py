"""Work that has a slow general form and a quick special one. Each must still be exact."""

from pathlib import Path

import numpy as np
import pytest

from compiling import calls_of, gemm_modes, read_json, run_text, tilec

pytestmark = pytest.mark.usefixtures("scratch_folder")

NAMES = {"float32": "f32", "float16": "f16", "int64": "i64", "int32": "i32", "int8": "i8"}


def tensor(shape, element):
    return f"tensor<{''.join(f'{n}x' for n in shape)}{element}>"


def type_of(array):
    return tensor(array.shape, NAMES[array.dtype.name])


def cycles_of(text, flags=""):
    Path("model.mlir").write_text(text)
    tilec(flags)
    return read_json("stats.json")["cycles"]


def sorting(rows, length, wanted, predicate="olt"):
    """Sorts keys, and a payload with them, and gives the first `wanted` of each row."""
    keys, loads = (tensor((rows, length), element) for element in ("f32", "i8"))
    first_keys, first_loads = (tensor((rows, wanted), element) for element in ("f32", "i8"))
    return f"""
func.func @main(%x: {keys}, %y: {loads}) -> ({first_keys}, {first_loads}) {{
  %s:2 = tm_tensor.sort dimension(1) outs(%x, %y : {keys}, {loads}) {{
  ^bb0(%a: f32, %b: f32, %c: i8, %d: i8):
    %goes_first = arith.cmpf {predicate}, %a, %b : f32
    tm_tensor.yield %goes_first : i1
  }} -> {keys}, {loads}
  %k = tensor.extract_slice %s#0[0, 0] [{rows}, {wanted}] [1, 1] : {keys} to {first_keys}
  %l = tensor.extract_slice %s#1[0, 0] [{rows}, {wanted}] [1, 1] : {loads} to {first_loads}
  return %k, %l : {first_keys}, {first_loads}
}}"""


@pytest.mark.parametrize("seed", range(16))
def test_a_sort_is_stable_and_puts_nans_last(seed):
    rng = np.random.default_rng(seed)
    rows, length = rng.choice([1, 3, 10]), int(2 ** rng.uniform(1, 10.5))
    wanted = length if seed % 2 else int(length ** rng.uniform(0, 0.7))
    predicate = rng.choice(["olt", "ole", "ugt", "oge"])
    keys = rng.integers(-length // 3, length // 3 + 1, (rows, length)).astype(np.float32)
    for special in (np.nan, np.inf, -np.inf, -0.0):
        keys[rng.random(keys.shape) < 0.03] = special
    loads = rng.integers(-128, 128, keys.shape, np.int8)
    text = sorting(rows, length, wanted, predicate)
    got = run_text(text, [keys, loads], f"--tiles {rng.choice([3, 16, 64])}")
    order = np.argsort(keys if "l" in predicate else -keys, kind="stable")[:, :wanted]
    for result, source in zip(got, (keys, loads), strict=True):
        np.testing.assert_array_equal(result, np.take_along_axis(source, order, 1))
    assert np.array_equal(np.signbit(got[0]), np.signbit(np.take_along_axis(keys, order, 1)))


def test_the_cycles_of_a_sort_grow_slowly_and_its_first_few_cost_less():
    short, long = (cycles_of(sorting(1, n, n), "--tiles 16") for n in (1024, 4096))
    # n log² n grows 5.8 times, and n² 16 times.
    assert long < 6 * short
    assert cycles_of(sorting(1, 4096, 10), "--tiles 16") < long / 10


def scattering(target, updates, combine):
    element, indices = NAMES[target.dtype.name], tensor((len(updates), 1), "i64")
    return f"""
func.func @main(%x: {type_of(target)}, %i: {indices}, %u: {type_of(updates)})
    -> {type_of(target)} {{
  %y = tm_tensor.scatter {{dimension_map = array<i64: 0>}} unique_indices(false)
      ins(%u, %i : {type_of(updates)}, {indices}) outs(%x : {type_of(target)}) {{
  ^bb0(%new: {element}, %old: {element}):
    {f"%both = arith.{combine} %old, %new : {element}" if combine else ""}
    tm_tensor.yield {"%both" if combine else "%new"} : {element}
  }} -> {type_of(target)}
  return %y : {type_of(target)}
}}"""


@pytest.mark.parametrize(
    ("combine", "dtype", "function"),
    [
        ("addf", np.float32, np.add),
        ("addf", np.float16, np.add),
        ("maximumf", np.float32, np.maximum),
        ("addi", np.int8, np.add),
        ("minsi", np.int64, np.minimum),
        ("muli", np.int32, np.multiply),
        ("andi", np.int32, np.bitwise_and),
        (None, np.float32, lambda old, new: new),
        (None, np.int8, lambda old, new: new),
    ],
)
@pytest.mark.parametrize("width", [1, 9])
def test_the_tiles_share_out_a_scatter(combine, dtype, function, width):
    rng = np.random.default_rng(0)
    target, updates = (rng.integers(-50, 50, (n, width)).astype(dtype) for n in (101, 999))
    # Some rows get nothing, and what is not finite must stay in its own.
    indices = rng.integers(0, 90, (len(updates), 1))
    if target.dtype.kind == "f":
        updates[[5, -1], 0] = np.nan, np.inf
    (got,) = run_text(
        scattering(target, updates, combine), [target, indices, updates], "--tiles 48"
    )
    for (index,), update in zip(indices, updates, strict=True):
        target[index] = function(target[index], update)
    np.testing.assert_array_equal(got, target)
    assert max(call["shape"]["serial"] for call in calls_of("loop")) < len(updates) / 4


def multiplying(rows, inner, columns, extend, result):
    left, right = tensor((rows, inner), "i8"), tensor((inner, columns), "i8")
    sums = tensor((rows, columns), result)
    return f"""
func.func @main(%a: {left}, %b: {right}) -> {sums} {{
  %zeros = arith.constant dense<0> : {sums}
  %y = linalg.matmul {{cast = #linalg.type_fn<{extend}>}} ins(%a, %b : {left}, {right})
      outs(%zeros : {sums}) -> {sums}
  return %y : {sums}
}}"""


@pytest.mark.parametrize(
    ("source", "result", "flags"),
    [
        (np.uint8, np.int32, ""),
        (np.uint8, np.int64, "--precision f16"),
        (np.int8, np.int32, "--precision f32"),
        (np.int8, np.int8, ""),
    ],
)
def test_bytes_are_multiplied_exactly_on_the_matrix_unit(source, result, flags):
    rng, limits = np.random.default_rng(0), np.iinfo(source)
    a, b = (rng.integers(limits.min, limits.max + 1, s, source) for s in [(5, 2500), (2500, 19)])
    # This sum is odd, and far past 2^24.
    a[0], b[:, 0], a[0, 0] = limits.max, limits.max, 2
    extend = "cast_unsigned" if source is np.uint8 else "cast_signed"
    text = multiplying(*a.shape, b.shape[1], extend, NAMES[np.dtype(result).name])
    (got,) = run_text(text, [a, b], f"--tiles 8 {flags}")
    np.testing.assert_array_equal(got, (a.astype(np.int64) @ b).astype(result))
    assert gemm_modes() == {"f16_f32"}


@pytest.mark.parametrize(("height", "width", "tiles"), [(7, 7, 32), (1, 75, 32), (9, 5, 2)])
def test_a_large_depthwise_window_is_mapped_and_keeps_its_channels_apart(height, width, tiles):
    rng = np.random.default_rng(0)
    x = rng.integers(-9, 9, (1, 13 + height, 15 + width, 16)).astype(np.float32)
    w = rng.integers(-9, 9, (height, width, 16)).astype(np.float32)
    x[0, 0, 0, 3] = np.nan
    windows = np.lib.stride_tricks.sliding_window_view(x, (height, width), (1, 2))
    want = np.einsum("nyxcij,ijc->nyxc", windows, w)
    text = f"""
func.func @main(%x: {type_of(x)}, %w: {type_of(w)}) -> {type_of(want)} {{
  %zeros = arith.constant dense<0.0> : {type_of(want)}
  %y = linalg.depthwise_conv_2d_nhwc_hwc ins(%x, %w : {type_of(x)}, {type_of(w)})
      outs(%zeros : {type_of(want)}) -> {type_of(want)}
  return %y : {type_of(want)}
}}"""
    np.testing.assert_array_equal(run_text(text, [x, w], f"--tiles {tiles}")[0], want)
    stats = read_json("stats.json")
    assert stats["cycles_by_kind"].get("loop", 0) < stats["cycles"] / 4


def test_a_warning_names_what_runs_in_the_slow_kernel():
    target, updates = np.zeros((101, 8), np.float32), np.zeros((999, 8), np.float32)
    Path("model.mlir").write_text(scattering(target, updates, "subf"))
    warning = tilec("--tiles 8").stderr
    assert warning.startswith("warning: the slow kernel `loop` takes 9")
    assert (
        "in 'scatter' alone\n  note: at model.mlir:4:8: it applies its updates in order" in warning
    )

    Path("model.mlir").write_text(multiplying(64, 256, 64, "cast_signed", "i32"))
    assert tilec("--tiles 8").stderr == ""
