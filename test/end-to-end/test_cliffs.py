"""Cycles that tell of the machine: no problem costs much more than its neighbours."""

from pathlib import Path

import numpy as np
import pytest

import cliffs
import problems
from compiling import calls_of, check, read_json, tilec, write_plan
from models import Model
from programs import BIN

pytestmark = pytest.mark.usefixtures("scratch_folder")


def stats_of(text, flags=""):
    Path("model.mlir").write_text(text)
    tilec(f"--no-weights {flags}")
    return read_json("stats.json")


@pytest.mark.parametrize("seed", [1, 2, 4, 7, 8])
def test_random_problems_keep_the_laws(seed):
    assert [found for found in cliffs.findings(BIN / "tilec", seed) if not found.holds] == []


@pytest.mark.parametrize("sizes", [(511, 1024, 1024), (509, 1024, 1024), (512, 1023, 1021)])
def test_an_odd_product_costs_what_the_next_even_one_does(sizes):
    odd = stats_of(problems.product(*sizes))
    assert odd["cycles"] <= 1.1 * stats_of(problems.product(512, 1024, 1024))["cycles"]
    assert odd["estimated_cycles"] == pytest.approx(odd["cycles"], rel=0.05)


@pytest.mark.parametrize("sizes", [(1, 384, 51865), (1, 512, 32128), (2, 64, 100_000)])
def test_the_host_reads_little_padding_with_a_result(sizes):
    rows, _, cols = sizes
    stats = stats_of(problems.product(*sizes), "--precision f16")
    # At 7 GB/s and 1.5 GHz.
    assert stats["io_cycles"] <= 2.5 * rows * cols * 4 / (7 / 1.5)


def test_a_long_inner_axis_is_delivered_where_it_is_multiplied():
    model = Model()
    a, b = model.input("left", (3, 200_000)), model.input("right", (200_000, 5))
    stats = check(model.returning(model.einsum("rk,kc->rc", a, b)), "--tiles 36", 1e-4)
    assert stats["cycles_by_kind"]["gemm"] > 0.9 * stats["cycles"]


def test_layers_that_all_differ_are_refused_for_that():
    f = problems.Function(8, 16)
    x = f.input
    for width in range(17, 217):
        x = f.elementwise("math.tanh", f.linear(x, width))
    Path("model.mlir").write_text(f.text(x))
    error = tilec("--no-weights --tiles 16 --set base_code_bytes=180000", exit_code=3).stderr
    assert "no loop formed around" in error
    assert "--chips" not in error


@pytest.mark.parametrize(("precision", "tolerance"), [("f32", 1e-5), ("f16", 2e-3)])
def test_the_norm_of_one_long_row_is_shared_out(precision, tolerance):
    model = Model()
    x = model.map("tanh", model.input("x", (1, 8191)))
    stats = check(model.returning(model.rms_norm("norm", x)), f"--precision {precision}", tolerance)
    assert stats["cycles"] < 8000


@pytest.mark.parametrize("rows", [17, 31])
@pytest.mark.parametrize(("mean", "spread"), [(0, 1), (3, 1), (0, 2000), (0, 1e-5)])
@pytest.mark.parametrize("centred", [False, True])
def test_norms_of_a_few_more_rows_than_tiles_go_by_moments(centred, mean, spread, rows):
    model = Model()
    data = np.random.default_rng(0).normal(mean, spread, (rows, 768))
    x = model.input("x", data.astype("f2").astype("f4"))
    if centred:
        x = model.apply("subf", x, model.apply("divf", model.reduce("addf", x), 768), by_row=True)
    check(model.returning(model.rms_norm("norm", x, 1e-12)), "--tiles 14 --precision f16", 3e-3)
    assert {call["shape"]["form"] for call in calls_of("norm")} == {"moments"}


@pytest.mark.parametrize("length", [32, 37])
def test_values_that_come_with_the_keys_are_turned_by_the_matrix_unit(length):
    model = Model()
    x = model.input("x", (length, 64))
    q, k, v = (model.split_heads(model.linear(name, x, 64), 2) for name in "qkv")
    model.returning(model.attention(q, k, v, causal=False))
    check(model, "--tiles 8 --precision f16 --save-plan saved.json", 4e-3)
    assert any(name.endswith("/values") for name in read_json("saved.json")["operations"])
    assert not calls_of("transpose")


@pytest.mark.parametrize("parts", [13, 32, 64])
@pytest.mark.parametrize("queries", [1, 5])
def test_attention_merges_many_parts_of_its_keys(parts, queries):
    model = Model()
    q, k, v = (
        model.input(n, (2, rows, 16))
        for n, rows in zip("qkv", [queries, *[16 * parts] * 2], strict=True)
    )
    plan = write_plan({"*attention": {"grid": {"keys": parts}, "finish": {"swap": True}}})
    check(model.returning(model.attention(q, k, v, causal=False)), f"--tiles 200 {plan}")
    assert calls_of("reduce_rows")


def test_a_mask_of_padding_is_added_by_the_matrix_unit():
    model = Model()
    q, k, v = (model.input(name, (2, 100, 16)) for name in "qkv")
    hidden = np.where(np.arange(100) % 7 < 3, [[-np.inf], [-3.4e38]], 0.5).astype(np.float32)
    scores, mask = model.einsum("hqd,hkd->hqk", q, k), model.input("mask", hidden)
    body, data = ["%r = arith.addf %a, %b : f32"], scores.data + hidden[:, None]
    masked = model.generic("hqk,hk->hqk", [scores, mask], body, data)
    y = model.einsum("hqk,hkd->hqd", model.softmax(masked), v)
    check(model.returning(y), "--tiles 2 --precision f16", 5e-3)
    assert len(calls_of("gemm")) == 3 * len(calls_of("softmax"))


def test_thousands_of_outputs():
    whole, row = "tensor<3000x4xf32>", "tensor<4xf32>"
    body = "".join(
        f"%y{n} = tensor.extract_slice %y[{n}, 0] [1, 4] [1, 1] : {whole} to {row}\n"
        for n in range(3000)
    )
    results, types = ", ".join(f"%y{n}" for n in range(3000)), ", ".join([row] * 3000)
    text = f"""func.func @main(%x: {whole}) -> ({types}) {{
      %y = math.tanh %x : {whole}
      {body} return {results} : {types}
    }}"""
    assert stats_of(text)["cycles"] < 20_000
