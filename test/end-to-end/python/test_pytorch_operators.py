"""Operators at the edges where importers go wrong, which PyTorch's own samples seldom reach."""

import math

import pytest
from pytorch_models import Function, assert_agrees, assert_close, tilec, torch

nn, F, tensor = torch.nn, torch.nn.functional, torch.tensor
NAN, INF = math.nan, math.inf
HALF = {"rtol": 4e-3, "atol": 1e-3}


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def assigned(x, index, value):
    y = x.clone()
    y[index] = value
    return y


def test_indices_count_from_the_end_and_have_any_type():
    def indexed(x, i, j, k, values):
        everything = slice(None)
        return (
            assigned(x, (everything, [0, -1]), 7.0),
            assigned(x, (i, everything, j), values),
            assigned(x, (everything, i, j), values[0, :2]),
            assigned(x, k, 1.0),
            x.index_put((i[[0, 0, 1]],), x, accumulate=True),
            x.index_add(-1, j[:1].int(), x[..., :1]),
            x[i.int()],
            x[i, :, j],
            x[:, i[:, None], j],
            x[k],
            x[:, k] * k.item(),
        )

    indices = tensor([0, -1]), tensor([4, -4]), tensor(-1)
    assert_agrees(indexed, torch.randn(3, 4, 5), *indices, torch.randn(2, 4))


def test_writes_under_a_mask():
    def masked(x, z, rows):
        y = x.clone()
        y[y < 0] *= 2
        mask, picked = x > 0.5, rows > 0
        return (
            y,
            assigned(x, mask, F.silu(z[mask]) + x[mask].half()),
            assigned(x, picked, x[picked] * z[0]),
            assigned(x, x > 0, z[x > 0]),
            assigned(x, picked, z[:2]),
            assigned(x, (slice(None), x[0] < 0), 5.0),
            x.masked_scatter(mask, z),
        )

    assert_agrees(masked, torch.randn(3, 4), torch.randn(3, 4), tensor([1, 0, 2]))


def test_writes_through_views():
    def written(x):
        y, z, square = x.clone(), x.t().clone(), x @ x.T
        y[1:, ::2] += 1
        y.view(-1)[3] = 9
        y.diagonal(1).zero_()
        z[0].mul_(2)
        z.unbind(1)[1].fill_(3)
        return y, z, square.fill_diagonal_(0.0), x.t().as_strided((2, 2), (1, 2), 1)

    assert_agrees(written, torch.randn(4, 3))


def seen_by_an_earlier_view(x):
    y = x + 1
    row = y[0]
    return y.mul_(2), row


def seen_through_dropout(x):
    y = x + 1
    F.dropout(y, training=False).add_(1)
    return y.type_as(x).relu_(), y


def unseen(x):
    y, z = (x * 2).relu_(), (x + 1).t()
    return y.add_(x).index_fill_(0, torch.tensor([1]), 5), z.sub_(1), x.add_(1) * 2


def of_another_type(x):
    return x.clone().lt_(0.1), x.half().add_(x * 1e-3)


@pytest.mark.parametrize(
    "function", [seen_by_an_earlier_view, seen_through_dropout, unseen, of_another_type]
)
def test_writes_to_whole_tensors(function):
    assert_agrees(function, torch.randn(4, 3))


def test_scatters_along_any_axis():
    def scattered(x, rows):
        values, index = x.topk(2)
        spread = rows[:, None].expand(-1, 9)
        return (
            torch.zeros_like(x).scatter(-1, index, values),
            x.scatter(-1, index, 2.0, reduce="multiply"),
            x.scatter(-1, index, values, reduce="add"),
            x.new_zeros(2, 9).scatter_add(-2, spread, x),
            x.scatter_reduce(0, spread, x, "mean", include_self=False),
            x.scatter_reduce(0, spread[:, :4], x, "amax"),
        )

    assert_agrees(scattered, torch.randn(3, 9), tensor([1, 0, 1]))


def test_integers_stay_exact():
    def exact(a, b):
        rounded = [torch.div(a, b, rounding_mode=mode) for mode in ("floor", "trunc")]
        sums = a.sum(), a.cumsum(0), a @ b, a.max(), a.argmax(), a.sort()[0], (a + 1) == a
        others = a.clamp(max=16777217), a.abs(), b**5, a.gcd(b), a.ceil(), a << 3, a >> 3
        return a // b, a // 10, a % b, a.fmod(b), *rounded, *sums, *others

    a, b = tensor([16777217, 1700000000123, -123456789, 1700000000124]), tensor([1, 1000, 10, -7])
    assert_agrees(exact, a, b, limits={"rtol": 0, "atol": 0})


def test_remainders_are_exact():
    a, b = tensor([1.0, 1e8, -1e8, 5.0, 1.0]), tensor([0.1, 7.0, 7.0, -INF, 0.0])
    assert_agrees(lambda a, b: (a.fmod(b), a % b, a // b), a, b)
    assert_agrees(lambda a: (a.fmod(0.1), a % 0.1), a[:1].half())


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_narrow_floats_are_summed_in_f32(dtype):
    def sums(small, large):
        norms = F.rms_norm(large, [1024]), F.layer_norm(large, [1024]), large.norm(dim=1)
        pooled = F.adaptive_avg_pool2d(small[None], 1), F.avg_pool2d(small[None], 150)
        spread = large.var(), large.std(1), F.group_norm(large[None], 1), F.mse_loss(large, -large)
        totals = small.mean(), small.sum(), small[:20].flatten().cumsum(0), small @ small[0]
        return *norms, *pooled, *spread, *totals, small.flatten().softmax(0).sum(), large * 1e-7

    inputs = (torch.rand(300, 300) * 0.1).to(dtype), (torch.randn(2, 1024) * 10).to(dtype)
    limits = HALF if dtype == torch.float16 else {"rtol": 2e-2, "atol": 1e-2}
    assert_agrees(sums, *inputs, limits=limits, tiles=32)


@pytest.mark.parametrize("length", [6, 600])
def test_nan_propagates(length):
    def extremes(x):
        bounded = (
            x.clamp(0, 1),
            x.clamp(x[2]),
            x.clamp(max=x[0]),
            x.relu(),
            F.hardtanh(x),
            F.relu6(x),
        )
        pairs = x.maximum(x[2]), x[2].minimum(x), x.fmax(x[2]), F.leaky_relu(x), x.sign()
        best = *x.max(1), *x.min(1), x.argmax(), x.argmin(1), x.amax(0), *x.cummax(1)
        orders = *x.sort(stable=True), *x.sort(stable=True, descending=True), x.median(1)[0]
        few = x.topk(1)[0], x.topk(3)[0], x.topk(length // 6, largest=False)[0], x.nanmedian(1)[0]
        pooled = *F.max_pool1d(x, 3, return_indices=True), F.adaptive_max_pool1d(x, 7)
        return *bounded, *pairs, *best, *orders, *few, *pooled

    x = torch.randn(4, length)
    x[0, 2] = x[0, 4] = x[1, 0] = NAN
    x[3], x[2, 1], x[2, 3] = -INF, INF, INF
    assert_agrees(extremes, x, tiles=32)


def test_the_top_few_are_distinct_places_among_ties():
    x = tensor([[-INF] * 16, [1.0] * 15 + [NAN], [NAN] * 15 + [2.0]])
    program = assert_agrees(lambda x: x.topk(3)[1].sort()[0].diff().gt(0), x)
    assert program(x).all()


def test_extremes_are_found_under_f16():
    x = torch.randperm(900).view(3, 300) / 7
    assert_agrees(lambda x: ((x * 1.1).argmax(1), (x * x).topk(2)[1]), x, precision="f16")


def test_pads_crop_and_rolls_wrap():
    def moved(x):
        pads = [F.pad(x, amounts, value=2) for amounts in [(0, 0, 1, -1), (-1, 2), (-2, -1, 0, 1)]]
        modes = [F.pad(x, (2, -1, 1, 2), mode) for mode in ("reflect", "replicate", "circular")]
        return *pads, *modes, x.roll(7, 1), x.roll(-9, -1), x.roll(2), x.roll((1, -1), (1, 1))

    assert_agrees(moved, torch.randn(1, 3, 4))


def test_tensors_without_elements_or_axes():
    linear = nn.Linear(4, 6)

    def edges(none, y, one):
        products = torch.cat([linear(none), y], 1), none.mT @ none, none.sum(1), none.prod()
        lone = one.softmax(0), one.log_softmax(-1), one.cumsum(0), *one.sort(), *one.max(0)
        return *products, none.mean(1), none.softmax(1), *lone

    assert_agrees(edges, torch.randn(1, 0, 4), torch.randn(1, 2, 6), tensor(1.5))


@pytest.mark.parametrize(
    "layer, shape",
    [
        (lambda: nn.Conv3d(4, 4, 3, padding=1, groups=4), (1, 4, 3, 4, 4)),
        (lambda: nn.Conv1d(4, 8, 4, padding="same", dilation=3, groups=4), (2, 4, 9)),
        (lambda: nn.ConvTranspose2d(4, 4, 4, 2, 1, groups=4), (1, 4, 3, 5)),
        (lambda: nn.ConvTranspose1d(4, 6, 2, 3, 2, 2, groups=2), (4, 5)),
        (lambda: nn.AvgPool2d(3, 2, 1, ceil_mode=True), (2, 6, 7)),
        (lambda: nn.AvgPool3d(3, 2, 1, ceil_mode=True, count_include_pad=False), (1, 4, 6, 5)),
        (lambda: nn.AdaptiveMaxPool3d((2, 3, 5), return_indices=True), (2, 5, 7, 3)),
        (lambda: nn.LSTM(3, 5, 2, bidirectional=True, proj_size=2), (4, 2, 3)),
        (lambda: nn.GRU(3, 5, 2, bias=False, batch_first=True, bidirectional=True), (2, 4, 3)),
        (lambda: nn.RNN(3, 5), (4, 3)),
        (lambda: nn.RNN(3, 5, nonlinearity="relu"), (4, 1, 3)),
        (lambda: nn.TransformerEncoderLayer(8, 2, 16, batch_first=True), (2, 5, 8)),
    ],
)
def test_layers(layer, shape):
    assert_agrees(layer(), torch.randn(shape))


def test_narrow_floats_round_where_pytorchs_kernels_do():
    def rounding(x, grid):
        sampled = [
            F.grid_sample(x, grid, mode, padding, align_corners=padding == "border")
            for mode in ("bilinear", "nearest", "bicubic")
            for padding in ("zeros", "border", "reflection")
        ]
        return *sampled, torch.addbmm(x[0, 0, :, :5], x[0], x[0].mT)

    inputs = torch.randn(1, 2, 5, 9) * 9, torch.randn(1, 4, 6, 2)
    assert_agrees(rounding, *(x.half() for x in inputs), limits={"rtol": 1e-2, "atol": 1e-2})


def test_a_narrow_transposed_convolution_rounds_after_each_tap():
    x, weight = ((torch.randn(shape) * 9).half() for shape in [(1, 2, 5, 9), (2, 2, 3, 3)])
    got = tilec.compile(Function(F.conv_transpose2d), (x, weight), tiles=4)(x, weight)
    with torch.backends.mkldnn.flags(enabled=False):
        assert_close(got, F.conv_transpose2d(x, weight), rtol=1e-3, atol=1e-3)


def test_strides_are_those_of_the_example():
    x = torch.randn(4, 6).t()
    assert_agrees(lambda x: (x * 2).as_strided((2, 2), (1, 2), 1), x)


def test_a_transformer_takes_a_mask_without_a_hint():
    model = nn.TransformerEncoder(nn.TransformerEncoderLayer(8, 2, 8, batch_first=True), 1)
    assert_agrees(model, torch.randn(1, 4, 8), nn.Transformer.generate_square_subsequent_mask(4))


def test_a_write_to_windows_is_right_or_refused():
    def add_to_windows(step, x):
        y = x.clone()
        y.unfold(1, 2, step)[0].add_(1)
        return y

    assert_agrees(lambda x: add_to_windows(2, x), torch.randn(2, 6))
    with pytest.raises(tilec.Error, match=r"write to the result of unfold at .*operators\.py"):
        assert_agrees(lambda x: add_to_windows(3, x), torch.randn(2, 6))


def test_functions_that_are_mapped_or_differentiated_forwards():
    def transformed(x):
        mapped = torch.vmap(lambda row: row @ row.T)(F.rrelu(x))
        return mapped, torch.func.jvp(torch.sin, (x,), (x * 2,))

    assert_agrees(transformed, torch.randn(3, 4, 5))


@pytest.mark.parametrize("mode", ["sum", "mean", "max"])
def test_bags_of_embeddings(mode):
    def bags(table, rows, offsets):
        return (
            F.embedding_bag(rows, table, mode=mode),
            F.embedding_bag(rows, table, mode=mode, padding_idx=-1),
            F.embedding_bag(rows.flatten(), table, offsets, mode=mode),
            F.embedding_bag(rows.flatten(), table, offsets, mode=mode, include_last_offset=True),
        )

    rows = tensor([[1, 4, 1], [4, 4, 4], [0, 2, 3]])
    assert_agrees(bags, torch.randn(5, 3), rows, tensor([0, 2, 2, 9]))


def test_a_branch_on_data_computes_both_sides():
    def branching(x):
        return torch.cond(x.sum() > 0, lambda x: (x.sin(), x.sum()), lambda x: (-x, x.max()), [x])

    program = assert_agrees(branching, torch.ones(3))
    torch.testing.assert_close(program(-torch.ones(3)), branching(-torch.ones(3)))


def test_a_scan_is_one_loop():
    def loops(x, weight):
        def step(h, row):
            h = torch.tanh(h @ weight + row)
            return h, h.sum() > 0

        operators = torch._higher_order_ops
        last, signs = operators.scan(step, x[:, 0] * 0, x, dim=1, reverse=True)
        return last, signs, operators.map(lambda rows: rows @ weight, x)

    assert_agrees(loops, torch.randn(2, 30, 4), torch.randn(4, 4) / 3)


def test_gradients_that_a_model_takes_itself():
    def loss(x, weight):
        y = F.conv2d(x, weight, weight[:, 0, 0, 0], stride=2, padding=1, groups=2)
        return F.adaptive_avg_pool2d(F.avg_pool2d(F.max_pool2d(y, 2, 1), 2, 1), 2).square().sum()

    inputs = torch.randn(2, 4, 10, 9), torch.randn(6, 2, 3, 3)
    graph = torch.fx.experimental.proxy_tensor.make_fx(torch.func.grad(loss, (0, 1)))(*inputs)
    assert_agrees(graph, *inputs)


@pytest.mark.parametrize("is_causal", [False, True])
def test_gradients_of_attention(is_causal):
    def loss(*operands):
        mask = None if is_causal else torch.arange(5) < torch.arange(3)[:, None] * 2
        options = {"is_causal": is_causal, "scale": 0.3 if is_causal else None, "enable_gqa": True}
        return F.scaled_dot_product_attention(*operands, mask, **options).sin().sum()

    inputs = torch.randn(2, 4, 3, 8), *torch.randn(2, 2, 2, 5, 8)
    graph = torch.fx.experimental.proxy_tensor.make_fx(torch.func.grad(loss, (0, 1, 2)))(*inputs)
    assert "flash_attention_for_cpu_backward" in graph.code
    assert_agrees(graph, *inputs)


def test_quantisation():
    from torch.ao.quantization.fx import _decomposed  # noqa: F401

    def quantised(x, scales, zeros):
        ops, bounds = torch.ops.quantized_decomposed, (0, 255, torch.uint8)
        whole, each = (0.05, 128, *bounds), (scales, zeros, 0, *bounds)
        return (
            ops.dequantize_per_tensor(ops.quantize_per_tensor(x, *whole), *whole),
            ops.dequantize_per_channel(ops.quantize_per_channel(x, *each), *each),
            torch.fake_quantize_per_tensor_affine(x, 0.1, 3, 0, 15),
            torch.fake_quantize_per_tensor_affine(x, scales[0], zeros[0], 0, 15),
            torch.fake_quantize_per_channel_affine(x, scales, zeros, 0, 0, 255),
        )

    assert_agrees(quantised, torch.randn(2, 9), tensor([0.1, 0.02]), tensor([3, 200]).int())


def test_operators_that_the_samples_leave_out():
    def rare(x, n):
        return (
            torch.erfc(x) + x.cummax(1).values + torch.hypot(x * 1e30, x) / 1e30,
            *x.kthvalue(2, 1),
            x.view(torch.int32),
            (-n).to(torch.int8).view(torch.uint8) // 3,
            3 ** (n * 70).byte(),
            torch.xlogy(x, 3),
            torch.linspace(-2, 5, 50, dtype=torch.int64) + n[0],
            (torch.arange(0, 3, 0.1) * 10).floor(),
            torch.linalg.det(x),
            *torch.linalg.slogdet(x.flip(0)),
            torch.repeat_interleave(n, output_size=5),
            F.interpolate(x[None, None], (2, 5), mode="bicubic", antialias=True),
            F.interpolate(x[None, None], scale_factor=0.7, mode="bilinear", antialias=True),
        )

    assert_agrees(rare, torch.randn(3, 3), tensor([2, 0, 3]))
