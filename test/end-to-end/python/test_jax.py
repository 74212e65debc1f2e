"""JAX functions and StableHLO files, against JAX."""

import functools
import re

import numpy as np
import pytest

from programs import ROOT, run, table_rows

pytest.importorskip("tilec._simulator", reason="this build has no Python package")
jax, linen, _ = map(pytest.importorskip, ("jax", "flax.linen", "torch_mlir"))
from safetensors.numpy import load_file

import tilec
from tilec.importer.jax.operators import REFUSED, TESTED

jnp, lax = jax.numpy, jax.lax


def normal(*shape):
    return np.random.default_rng(shape).standard_normal(shape, np.float32)


def assert_same(got, expected, tolerance=2e-5):
    assert jax.tree.structure(got) == jax.tree.structure(expected)
    for (path, a), b in zip(jax.tree.leaves_with_path(got), jax.tree.leaves(expected), strict=True):
        assert (a.shape, a.dtype) == (b.shape, b.dtype), path
        limit = 0 if b.dtype.kind in "iub" else tolerance if b.dtype.itemsize == 4 else 1e-2
        np.testing.assert_allclose(np.float64(a), np.float64(b), limit, limit, err_msg=str(path))


def assert_agrees(function, *inputs):
    program = tilec.compile(function, inputs, tiles=4, check=True)
    assert_same(program(*inputs), jax.jit(function)(*inputs))


def floats(x):
    unit, wild = jnp.tanh(x), x.at[0, :3].set(jnp.array([jnp.nan, jnp.inf, -0.0]))
    names = "sin cos tan exp expm1 cbrt sinh cosh arctan arcsinh square negative"
    return {
        **{name: getattr(jnp, name)(x) for name in names.split()},
        **{
            name: getattr(jnp, name)(wild)
            for name in ("floor", "ceil", "sign", "round", "isfinite")
        },
        "inverse": (jnp.arcsin(unit), jnp.arccos(unit), jnp.arctanh(unit), jnp.arccosh(2 + unit)),
        "roots": (jnp.sqrt(x), lax.rsqrt(x), jnp.log(x), jnp.log1p(x), abs(x) ** x),
        "gates": (jax.nn.gelu(x), jax.nn.gelu(x, False), jax.nn.sigmoid(x), lax.erf(x)),
        "pairs": (jnp.arctan2(x, unit), jnp.fmod(1e8 * x, 7), x % 0.3, lax.round(x * 2.5)),
        "NaN": (lax.clamp(0.0, wild, 1.0), jnp.maximum(wild, 0), jnp.minimum(0, wild), wild.max(1)),
        "narrow": (lax.reduce_precision(x, 5, 10), lax.bitcast_convert_type(x, jnp.int32)),
        "saturated": ((wild * 1e10).astype(jnp.int32), (wild * 200).astype(jnp.uint8)),
    }


def integers(a, b):
    results = {}
    for x, y in ((a, b), (a.astype("u4"), b.astype("u4")), (a.astype("u1"), b.astype("u1"))):
        results[x.dtype.name] = [
            (x // y, x % y, lax.div(x, y), lax.rem(x, y), x * y, jnp.maximum(x, y), x < y, x.min()),
            (x & y, x | y, x ^ y, ~x, x << y, x >> y, lax.shift_right_logical(x, y), jnp.sign(x)),
            (lax.population_count(x), lax.clz(x), x.astype("f4"), jnp.sort(x), x.argmax(), x @ y),
        ]
    return results, lax.pow(a.astype("f4") % 3, b % 4), (a > 0) | (b > 3), jnp.all(a > 0)


def indexing(x, i):
    rows = jnp.array([[0, 2], [1, 1], [4, -1], [3, 0]])
    return {
        "get": (x[i], x[:, i], x[i, i], x.at[i].get(mode="fill"), jnp.take_along_axis(x, rows, 1)),
        "views": (x[::-2, 1:4].T, jnp.roll(x, 7, 1), lax.pad(x, 2.0, [(1, -1, 1), (0, 2, 0)])),
        "windows": (
            lax.dynamic_slice(x, i[:2], (2, 3)),
            lax.dynamic_update_slice(x, x[:2, :2], i[2:]),
        ),
        "set": (
            x.at[i[1:]].set(7.0),
            x.at[:, jnp.array([0, -1])].set(0.0),
            x.at[1:3, i[1]].set(1.0),
        ),
        "combine": (
            x.at[i].add(x),
            x.at[i, i].max(0.5),
            x.at[::2].multiply(3.0),
            jnp.bincount(i, length=4),
        ),
        "batched": jax.vmap(lambda row, k: row.at[k].add(1.0))(x, i),
        "joined": (jnp.concatenate([x, x[:0], x]), jnp.tril(x), jax.nn.one_hot(i, 5)),
    }


def ordering(x):
    wild = x.at[1, 2].set(jnp.nan).at[2, 1:3].set(9.0)
    return {
        "sort": (
            jnp.sort(wild),
            jnp.argsort(wild, 0),
            lax.top_k(wild, 2),
            wild.argmax(1),
            x.argmin(),
        ),
        "running": (x.cumsum(1), lax.cumprod(x, 0, reverse=True), lax.cummax(wild, 1)),
        "sums": (x.sum(0), x.prod(), x.var(1), jax.nn.logsumexp(100 * x), jax.nn.softmax(x)),
    }


def images(x, w):
    def convolve(x, w, **options):
        numbers = ("NHWC", "HWIO", "NHWC")
        return lax.conv_general_dilated(x, w, dimension_numbers=numbers, **options)

    same = {"window_strides": (2, 1), "padding": "SAME"}
    pool = functools.partial(linen.max_pool, window_shape=(2, 2), strides=(2, 2), padding="SAME")
    return {
        "plain": (convolve(x, w, **same), convolve(x, w, rhs_dilation=(2, 2), **same)),
        "groups": [convolve(x, w[:, :, :n], feature_group_count=4 // n, **same) for n in (1, 2)],
        "transposed": lax.conv_transpose(x, w, (2, 2), "SAME"),
        "pooled": (pool(x), linen.avg_pool(x, (3, 3), padding="SAME")),
        "gradients": jax.grad(lambda x, w: pool(convolve(x, w, **same)).var(), (0, 1))(x, w),
        "resized": jax.image.resize(x, (2, 9, 4, 4), "linear"),
    }


def narrow_sums(x):
    half, brain = x.astype(jnp.float16), x.astype(jnp.bfloat16)
    gains = normal(40).astype(jnp.bfloat16), normal(40, 4).astype(jnp.bfloat16)
    return (half * half).mean(), half.T @ half, brain * gains[0], brain @ gains[1]


def control(x, i):
    def doubling(state):
        return 2 * state[0], state[1] + x

    return {
        "cond": [lax.cond(sign * x[0, 0] > 0, jnp.sin, jnp.cos, x) for sign in (1, -1)],
        "switch": [lax.switch(k, [jnp.sin, jnp.cos, jnp.tanh], x) for k in i],
        "scan": lax.scan(lambda total, row: (total / 2 + row, total), x[0], x, reverse=True),
        "for": lax.fori_loop(1, 6, lambda k, total: total + k * x[k - 2], x[0]),
        "while": lax.while_loop(lambda state: state[0] < 9, doubling, (1, x)),
        "barrier": lax.optimization_barrier(x),
        "random": jax.random.uniform(jax.random.key(i[0]), (3,)),
    }


INDICES = np.int32([1, -1, 7, 1])
CASES = {
    floats: [normal(4, 5)],
    integers: [np.int32([123456789, -7, 200, 5, -(2**31), 9]), np.int32([10, 2, -3, 40, -1, 0])],
    indexing: [normal(4, 5), INDICES],
    ordering: [normal(4, 5)],
    images: [normal(2, 6, 5, 4), normal(3, 3, 4, 8)],
    narrow_sums: [10 * normal(100, 40)],
    control: [normal(4, 5), INDICES],
}


@pytest.mark.parametrize("function", CASES)
def test_a_family_of_operators_agrees_with_jax(function):
    assert_agrees(function, *CASES[function])


# JAX does not write these ops for one device, but other producers do.
BY_HAND = """
sdy.mesh @mesh = <["x"=1]>
func.func @main(%x: tensor<3xf32>, %p: tensor<i1>) -> tensor<3xf32> {
  %0 = stablehlo.custom_call @Sharding(%x) : (tensor<3xf32>) -> tensor<3xf32>
  %1 = sdy.sharding_constraint %0 <@mesh, [{}]> : tensor<3xf32>
  %2 = "stablehlo.if"(%p) ({
    %3 = stablehlo.logistic %1 : tensor<3xf32>
    stablehlo.return %3 : tensor<3xf32>
  }, {
    stablehlo.return %1 : tensor<3xf32>
  }) : (tensor<i1>) -> tensor<3xf32>
  return %2 : tensor<3xf32>
}"""


def test_ops_of_other_producers(tmp_path):
    (tmp_path / "model.mlir").write_text(BY_HAND)
    program, x = tilec.compile(tmp_path / "model.mlir", tiles=4), normal(3)
    assert_same([program(x, True), program(x, False)], [jax.nn.sigmoid(x), x])


def test_each_op_of_the_table_is_tested():
    texts = [jax.jit(function).lower(*inputs).as_text() for function, inputs in CASES.items()]
    used = set(re.findall(r"\b(?:stablehlo|chlo|sdy)\.\w+", BY_HAND + "".join(texts)))
    # The test of files has this one.
    assert TESTED - used <= {"stablehlo.composite"}


class Block(linen.Module):
    @linen.compact
    def __call__(self, x):
        mask = linen.make_causal_mask(x[..., 0])
        x += linen.MultiHeadDotProductAttention(4)(linen.LayerNorm()(x), mask=mask)
        hidden = linen.gelu(linen.Dense(128, name="up")(linen.LayerNorm()(x)))
        return x + linen.Dense(32, name="down")(hidden)


@functools.cache
def block():
    x = normal(2, 12, 32)
    shapes = jax.eval_shape(Block().init, jax.random.key(0), x)
    return jax.tree.map(lambda weight: normal(*weight.shape) / 8, shapes), x


def test_a_flax_block_closes_over_its_weights():
    parameters, x = block()
    function = functools.partial(Block().apply, parameters)
    assert_agrees(function, x)
    graph = tilec.compile(function, x, emit="graph")
    assert '"Block.up.weight"' in graph and "graph.attention" in graph


def test_a_scan_of_500_steps():
    w, u = normal(8, 16) / 4, normal(16, 16) / 8

    def step(h, x):
        h = jnp.tanh(x @ w + h @ u)
        return h, h

    assert_agrees(lambda xs: lax.scan(step, jnp.zeros((2, 16)), xs), normal(500, 2, 8))


def test_a_program_is_called_like_its_function():
    def function(pair, unused, scale=2):
        return {"sum": (pair["a"] + pair["b"]) * scale, "nothing": None}

    pair = {"a": np.float64([1, 2]), "b": np.uint8([200, 3])}
    program = tilec.compile(function, (pair, normal(1), 3), tiles=4)
    assert program.input_names == ["pair.a", "pair.b", "unused"]
    assert_same(
        program(pair, scale=3, unused=normal(1)), {"sum": np.float32([603, 15]), "nothing": None}
    )
    with pytest.raises(tilec.Error, match="'scale' was fixed at 3"):
        program(pair, normal(1), 4)


@pytest.mark.parametrize("form", ["lowered", "exported", "bytecode"])
def test_a_stablehlo_file(tmp_path, form):
    w, x, source = normal(5, 6), normal(4, 5), tmp_path / "model.mlir"
    function = jax.jit(lambda x: (lax.erf(x @ w), lax.top_k(x, 2)[0]))
    exported = jax.export.export(function)(x)
    texts = {"lowered": function.lower(x).as_text(), "exported": exported.mlir_module()}
    source.write_bytes(texts[form].encode() if form in texts else exported.mlir_module_serialized)
    run("tilec-import", source, "-o", tmp_path / "out")
    (weight,) = load_file(tmp_path / "out" / "weights.safetensors").values()
    np.testing.assert_array_equal(weight, w)
    program = tilec.compile(tmp_path / "out" / "model.mlir", tiles=4)
    assert_same(tuple(program(x)), function(x))


def test_one_error_lists_what_is_not_supported():
    def function(x):
        with jax.named_scope("noise"):
            noise = lax.rng_uniform(0.0, 1.0, (4,))
        return noise, jnp.linalg.cholesky(x), jnp.fft.fft(x).real

    with pytest.raises(tilec.Error) as error:
        tilec.compile(function, normal(4, 4))
    assert re.search(r"stablehlo.rng in 'noise' at .*test_jax.py:\d+: it leaves", str(error.value))
    assert re.search("stablehlo.fft .* no complex numbers", str(error.value))
    assert "it calls 'lapack_spotrf" in str(error.value)


def test_the_docs_list_what_the_table_refuses():
    assert table_rows(REFUSED) in (ROOT / "docs" / "jax.md").read_text(), table_rows(REFUSED)


def test_a_loop_that_depends_on_data_is_refused():
    with pytest.raises(tilec.Error, match=r"test_jax.py:\d+.*depends on data"):
        tilec.compile(lambda x: lax.while_loop(lambda y: y[0] < 9, jnp.exp, x), normal(2))
