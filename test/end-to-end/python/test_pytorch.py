"""Modules, by `tilec.compile` and by `torch.compile`."""

import warnings
from dataclasses import dataclass

import pytest
from pytorch_models import Function, assert_close, tilec, torch

transformers = pytest.importorskip("transformers")
nn = torch.nn


@pytest.fixture(autouse=True)
def fresh_state():
    torch.manual_seed(0)
    torch.compiler.reset()
    with torch.no_grad():
        yield


def network():
    model = nn.Sequential(nn.Linear(6, 9), nn.BatchNorm1d(9), nn.ReLU(), nn.Linear(9, 3))
    model[1].running_mean.normal_()
    return model.eval()


def on_tilec(model):
    return torch.compile(model, backend="tilec", options={"tiles": 7})


def tiny_llama(**options):
    sizes = {
        "hidden_size": 32,
        "intermediate_size": 48,
        "num_attention_heads": 4,
        "num_key_value_heads": 2,
    }
    config = transformers.LlamaConfig(vocab_size=50, num_hidden_layers=2, **sizes, **options)
    return transformers.LlamaForCausalLM(config).eval()


def tokens(length):
    ids = torch.randint(50, (2, length))
    return {"input_ids": ids, "attention_mask": torch.ones_like(ids)}


def test_the_backend_keeps_modules_of_one_structure_apart():
    first, second, x = network(), network(), torch.randn(4, 6)
    for model in (first, second, first):
        assert_close(on_tilec(model)(x), model(x))


def test_the_backend_follows_changed_weights():
    model, x = network(), torch.randn(4, 6)
    compiled = on_tilec(model)
    assert_close(compiled(x), model(x))
    model.load_state_dict(network().state_dict())
    assert_close(compiled(x), model(x))
    # PyTorch does not count a change through `data` in the tensor's version.
    model[0].weight.data.mul_(2)
    assert_close(compiled(x), model(x))


def test_the_backend_takes_other_shapes():
    model = network()
    compiled = on_tilec(model)
    for rows in (4, 7, 9, 4):
        x = torch.randn(rows, 6)
        assert_close(compiled(x), model(x))


def test_the_backend_takes_floats_that_may_vary_and_graph_breaks():
    def normalise(x, epsilon):
        y = nn.functional.layer_norm(x, [6], eps=epsilon)
        return y + 1 if y[0, 0] > 0 else y

    compiled = torch.compile(normalise, backend="tilec", dynamic=True, options={"tiles": 4})
    x = torch.randn(4, 6)
    for epsilon in (0.1, 0.5):
        assert_close(compiled(x, epsilon), normalise(x, epsilon))


def test_the_backend_refuses_training():
    with pytest.raises(tilec.Error, match=r"model\.eval\(\)"):
        on_tilec(network().train())(torch.randn(4, 6))
    with pytest.raises(tilec.Error, match=r"model\.eval\(\)"):
        on_tilec(nn.Sequential(nn.Linear(6, 6), nn.Dropout()))(torch.randn(4, 6))


def test_the_backend_warns_that_it_has_no_gradients():
    model, x = network(), torch.randn(4, 6)
    with warnings.catch_warnings(action="error", category=UserWarning):
        on_tilec(model)(x)
    with torch.enable_grad(), pytest.warns(UserWarning, match="no gradients"):
        on_tilec(model)(x)


def test_the_backend_keeps_strides_and_aliases():
    def views(x):
        y = (x + 1).t()
        return x[1:, 1], y, y[0], y.sum().expand(2, 2), x.t() * 2

    x = torch.randn(4, 3)[1:]
    got = torch.compile(views, backend="tilec", mode="reduce-overhead")(x)
    assert_close(got, views(x), check_stride=True)
    got[0].zero_(), got[2].zero_()
    assert not x[1:, 1].any() and not got[1][0].any()


def test_training_mode_is_refused():
    with pytest.raises(tilec.Error, match="training mode"):
        tilec.compile(network().train(), torch.randn(4, 6))


def test_arguments_and_results_keep_their_nesting():
    class Nested(nn.Module):
        def forward(self, pair, scale, extra=None):
            return {"sum": (pair[0] + pair[1]) * scale, "rest": [None, pair[0].to(torch.uint8)]}

    model, a = Nested().eval(), torch.tensor([1.0, 200.0])
    program = tilec.compile(model, ((a, a), 3), tiles=4)
    assert_close(program((a, -2 * a), 3), model((a, -2 * a), 3))
    assert program(pair=(a.numpy(), a.numpy()))["sum"].tolist() == [6, 1200]
    with pytest.raises(tilec.Error, match="'scale' was compiled as 3, but is now 4"):
        program((a, a), 4)


def test_a_position_means_what_it_does_to_the_module():
    model = Function(lambda a, unused=None, b=None, c=None: a - b - 2 * c)
    a, b, c = torch.randn(3, 2)
    program = tilec.compile(model, {"c": c, "b": b, "a": a}, tiles=4)
    assert_close(program(a, c=c, b=b), a - b - 2 * c)
    with pytest.raises(tilec.Error, match="was given 'unused'"):
        program(a, b, c)


def test_a_dictionary_may_come_in_another_order_and_an_array_reversed():
    a, b = torch.randn(2, 3)
    model, reversed_array = Function(lambda x: x["a"] - x["b"]), a.numpy()[::-1]
    program = tilec.compile(model, ({"a": reversed_array, "b": b},), tiles=4)
    assert_close(program({"b": b, "a": a}), a - b)


def test_tensors_in_an_unknown_container_are_refused():
    @dataclass
    class Box:
        x: torch.Tensor

    with pytest.raises(tilec.Error, match="the result keeps tensors in a Box"):
        tilec.compile(Function(lambda x: Box(x + 1)), torch.ones(2))
    with pytest.raises(tilec.Error, match="argument 'box' keeps tensors in a Box"):
        tilec.compile(Function(lambda box: box.x + 1), Box(torch.ones(2)))


@pytest.mark.parametrize("axis", [0, -2])
def test_an_example_of_size_one_leaves_its_axis_open(axis):
    model, x = network(), torch.randn(4, 6)
    program = tilec.compile(model, x[:1], dynamic=[1, 4], dynamic_axes=axis, tiles=4)
    for rows in (x[:1], x):
        assert_close(program(rows), model(rows))


def test_bytes_stay_unsigned():
    def pixels(u):
        promoted = u > 250, u == 200, u / 255, u * 0.5, u + u.long(), torch.cat([u, u * 1.0])
        return *promoted, u.sum(), (u * 1.0).byte(), u.max(), u // 3, u % 7, u >> 1, u.sort()[0]

    u = torch.tensor([200, 3, 255], dtype=torch.uint8)
    assert_close(tilec.compile(Function(pixels), u, tiles=4)(u), pixels(u))


def test_masks_unbatched_pools_and_integer_powers():
    def mixed(x, n):
        y = x.clone()
        y[x > 1] = 0
        y[:, x[0, :, 0] < 0] = 5
        pooled = nn.functional.max_pool2d(x, 2), nn.functional.avg_pool2d(x, 2)
        return y, *pooled, n**0, n**2, n**5

    inputs = torch.randn(3, 4, 6), torch.arange(-3, 4)
    assert_close(tilec.compile(Function(mixed), inputs, tiles=4)(*inputs), mixed(*inputs))


def test_a_view_of_attentions_result():
    config = transformers.GPT2Config(vocab_size=50, n_embd=16, n_layer=1, n_head=2)
    model, inputs = transformers.GPT2LMHeadModel(config).eval(), tokens(6)
    assert_close(tilec.compile(model, inputs, tiles=4)(**inputs).logits, model(**inputs).logits)


def test_a_weight_may_be_called_main():
    model, x = Function(lambda x: x * model.main), torch.randn(3)
    model.main = nn.Parameter(torch.randn(3))
    assert_close(tilec.compile(model, x, tiles=4)(x), model(x))


def test_a_shape_that_depends_on_data_is_refused():
    class Positive(nn.Module):
        def forward(self, x):
            return x[x > 0]

    with pytest.raises(tilec.Error, match="depends on data"):
        tilec.compile(Positive().eval(), torch.ones(2))


def test_a_decoder_works_with_its_cache_on():
    model, inputs = tiny_llama(use_cache=True, tie_word_embeddings=True), tokens(9)
    assert_close(tilec.compile(model, inputs, tiles=16)(**inputs).logits, model(**inputs).logits)


def test_bf16_weights_and_tuple_results():
    model, inputs = tiny_llama().bfloat16(), tokens(9) | {"return_dict": False}
    (logits,) = tilec.compile(model, inputs, tiles=16)(**inputs)
    torch.testing.assert_close(logits, model(**inputs)[0], rtol=0.05, atol=0.01)


def test_one_program_takes_several_lengths():
    model = tiny_llama()
    program = tilec.compile(model, tokens(9), dynamic=[8, 24], tiles=16)
    for inputs in (tokens(8), tokens(24)):
        assert_close(program(**inputs).logits, model(**inputs).logits)
