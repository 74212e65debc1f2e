"""What a trace assumes: about sizes, about the objects around a model, and about its operators."""

import dataclasses
import functools
import re
import warnings
import zipfile
from collections import OrderedDict
from types import SimpleNamespace
from typing import ClassVar

import pytest
from pytorch_models import Function, assert_agrees, assert_close, tilec, torch

from programs import run

nn, F, Dim = torch.nn, torch.nn.functional, torch.export.Dim


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)
    with torch.no_grad():
        yield


def by_size(x):
    return x * 2 if x.shape[1] > 10 else x + 1


def by_parity(x):
    return x.sum(1) if x.shape[1] % 2 else x.amax(1)


def arithmetic_of_sizes(x):
    n = x.shape[1]
    moved = x[:, 1:], x[:, -3:], x[:, : n // 2], x[:, -1], x.roll(3, 1), F.pad(x, (2, 1), "reflect")
    pooled = (
        F.max_pool2d(x[None], (1, 3), 2, ceil_mode=True),
        F.avg_pool1d(x, 3, 2, 1),
        x.topk(2)[0],
    )
    scaled = x / n**0.5, x.var(1), x + torch.arange(n), F.interpolate(x[None], scale_factor=1.5)
    return *moved, *pooled, *scaled, x.cumsum(1), x.repeat(1, 2), (x.T @ x).tril()


DEPENDING_ON_SIZE = {
    "number": lambda x: sum(x[:, : i + 1].sum() for i in range(len(x[0]))) * x,
    "pool": lambda x: F.adaptive_avg_pool1d(x, 4),
    "size": by_size,
    "parity": by_parity,
    "one": lambda x: x * 2 if x.shape[1] == 1 else -x,
    "squeeze": lambda x: x[:1].squeeze(1).softmax(0).flatten(),
    "inexact": lambda x: F.interpolate(x[None], scale_factor=1.3, mode="linear"),
}


@pytest.mark.parametrize("name", DEPENDING_ON_SIZE)
def test_each_dynamic_size_gets_its_own_answer(name):
    model, sizes = Function(DEPENDING_ON_SIZE[name]), [1, 7, 16, 18]
    program = tilec.compile(model, torch.ones(2, 16), dynamic=sizes, tiles=4)
    for x in (torch.randn(2, n) for n in sizes):
        assert_close(program(x), model(x))


def test_a_size_with_a_trace_of_its_own_is_still_trimmed():
    program = tilec.compile(Function(by_size), torch.ones(2, 16), dynamic=[8], pad=True, tiles=4)
    assert_close(program(torch.ones(2, 5)), torch.full((2, 5), 2.0))


def test_sizes_that_the_shape_flag_gives_are_checked_too():
    model = Function(lambda x, y: x * 2 if y.shape[1] == 1 else x[:, :1] + y.sum())
    inputs, shape = (torch.ones(2, 4), torch.ones(2, 4)), {"y": "2x?-2"}
    program = tilec.compile(model, inputs, dynamic=[3, 5], shape=shape, tiles=4)
    assert_close(program(torch.ones(2, 3), torch.ones(2, 1)), torch.full((2, 3), 2.0))


def save(model, path, *inputs, shapes=None):
    shapes = shapes or tuple({1: Dim.DYNAMIC} for _ in inputs)
    torch.export.save(torch.export.export(model, inputs, dynamic_shapes=shapes), path)
    return path


def test_an_export_takes_other_sizes(tmp_path):
    model = Function(lambda x: (*arithmetic_of_sizes(x), DEPENDING_ON_SIZE["pool"](x)))
    file = save(model, tmp_path / "model.pt2", torch.ones(2, 16))
    program = tilec.compile(file, dynamic=[16, 19], tiles=4)
    for x in (torch.randn(2, 16), torch.randn(2, 19)):
        assert_close(tuple(program(x)), model(x))


@pytest.mark.parametrize("function, good, bad", [(by_size, 11, 10), (by_parity, 18, 17)])
def test_the_guards_of_an_export_are_checked(tmp_path, function, good, bad):
    file = save(Function(function), tmp_path / "model.pt2", torch.ones(2, 16))
    x = torch.randn(2, good)
    assert_close(tilec.compile(file, x, tiles=4)(x), function(x))
    with pytest.raises(tilec.Error, match=r"holds only if .*x\.shape\[1\]"):
        tilec.compile(file, torch.ones(2, bad), tiles=4)
    (symbol,) = torch.export.load(file).range_constraints
    with pytest.raises(tilec.Error, match="does not accept the sizes"):
        tilec.compile(file, dims={str(symbol): bad}, tiles=4)


def test_the_sizes_that_an_export_relates_are_checked(tmp_path):
    model, n = Function(lambda x, y: x.sum() + y.sum()), Dim("n", max=20)
    inputs, shapes = (torch.ones(8), torch.ones(4)), ({0: 2 * n}, {0: n})
    file = save(model, tmp_path / "model.pt2", *inputs, shapes=shapes)
    inputs = torch.ones(10), torch.ones(5)
    assert tilec.compile(file, inputs, tiles=4)(*inputs) == 15
    for sizes in ((10, 6), (42, 21)):
        with pytest.raises(tilec.Error, match="the export"):
            tilec.compile(file, tuple(map(torch.ones, sizes)), tiles=4)


@pytest.mark.parametrize("library", ["torch", "transformers"])
def test_an_export_opens_without_the_class_of_its_result(tmp_path, library):
    @dataclasses.dataclass
    class Result(pytest.importorskip(library).utils.ModelOutput if library != "torch" else object):
        unused: torch.Tensor = None
        logits: torch.Tensor = None
        states: tuple = None

    if library == "torch":
        torch.export.register_dataclass(Result, serialized_type_name="elsewhere.Result")
    x = Result(logits=torch.randn(2, 16)).logits
    model = Function(lambda x: Result(logits=x + 1, states=(x * 2,)))
    file = save(model, tmp_path / "model.pt2", x)
    torch.utils._pytree._deregister_pytree_node(Result)
    results = tilec.compile(file, x, verify=[x], tiles=4)(x)
    assert_close((results["logits"], results["states.0"]), (x + 1, x * 2))


def test_a_damaged_export_gets_one_line(tmp_path, capfd):
    with zipfile.ZipFile(tmp_path / "model.pt2", "w") as archive:
        archive.writestr("model/other", "")
    with pytest.raises(tilec.Error, match="cannot import") as error:
        tilec.compile(tmp_path / "model.pt2")
    assert "above" not in str(error.value)
    assert capfd.readouterr().err == ""


class Remembering(nn.Module):
    def __init__(self, step, memory):
        super().__init__()
        self.step, self.memory = step, memory
        self.eval()

    def forward(self, x):
        return self.step(self, x)


def accumulate(model, x):
    model.memory = x if model.memory is None else model.memory + x
    return model.memory * 1


def warm_up(model, x):
    model.memory += 1
    return x if model.memory < 10 else -x


def count(model, x):
    model.memory += 1
    return x * model.memory


def append(model, x):
    model.memory.history.append(x)
    return sum(model.memory.history)


@pytest.mark.parametrize(
    "step, memory",
    [
        (accumulate, lambda: torch.zeros(2)),
        (accumulate, lambda: None),
        (count, lambda: 0),
        (warm_up, lambda: 0),
        (append, lambda: SimpleNamespace(history=[])),
    ],
)
def test_an_attribute_that_a_later_answer_reads_is_refused(step, memory):
    model = Remembering(step, memory())
    with pytest.raises(tilec.Error, match=r"changes 'memory(.|\n)*register_buffer"):
        tilec.compile(model, torch.ones(2))
    assert repr(model.memory) == repr(memory())


def test_a_write_to_a_tensor_that_is_no_buffer_is_refused():
    for memory in (torch.zeros(2), SimpleNamespace(total=torch.zeros(2))):
        model = Remembering(lambda m, x: getattr(m.memory, "total", m.memory).add_(1) + x, memory)
        with pytest.raises(tilec.Error, match="buffer"):
            tilec.compile(model, torch.ones(2))
        assert not getattr(memory, "total", memory).any()


def test_an_attribute_may_record_or_cache():
    def step(model, x):
        if model.memory is None:
            model.memory = torch.arange(len(x)) * torch.tensor([2.0])
        model.last, model.calls = x, getattr(model, "calls", 0) + 1
        return x + model.memory

    model = Remembering(step, None)
    assert tilec.compile(model, torch.ones(2), tiles=4)(torch.ones(2)).tolist() == [1, 3]
    assert model.memory is None and not hasattr(model, "last")


def test_what_a_hook_or_a_closure_keeps_is_left_as_it_was():
    model, seen, total = nn.Linear(2, 2).eval(), {}, torch.zeros(2)
    model.register_forward_hook(lambda module, inputs, output: seen.update(output=output))
    tilec.compile(model, torch.ones(2), tiles=4)
    assert not seen

    def add(x):
        nonlocal total
        total = total + x
        return total

    with pytest.raises(tilec.Error, match="changes 'total'"):
        tilec.compile(Function(add), torch.ones(2))
    assert total.tolist() == [0, 0]


@functools.cache
def ramp(length):
    return torch.arange(length)


def test_what_a_class_or_a_function_caches_is_left_as_it_was():
    class Caching(nn.Module):
        tables: ClassVar = {}

        def table(self, length):
            return self.tables.setdefault(length, ramp(length) * 2)

        def forward(self, x):
            return x + self.table(len(x))

    program = tilec.compile(Caching().eval(), torch.ones(2), tiles=4)
    assert not Caching.tables
    assert program(torch.ones(2)).tolist() == Caching()(torch.ones(2)).tolist() == [1, 3]


TOTAL = 0


def test_a_global_variable_that_a_later_answer_reads_is_refused():
    def add(x):
        global TOTAL
        TOTAL = TOTAL + x
        return TOTAL

    with pytest.raises(tilec.Error, match="changes 'TOTAL'"):
        tilec.compile(Function(add), torch.ones(2))
    assert TOTAL == 0


def test_an_object_that_holds_tensors_is_refused():
    class Slotted:
        __slots__ = ("parts",)

    slotted, model = Slotted(), Function(lambda x, holder: x)
    slotted.parts = {"deep": [torch.ones(2)]}
    for holder in (SimpleNamespace(x=torch.ones(2)), slotted):
        with pytest.raises(tilec.Error, match="argument 'holder' keeps tensors"):
            tilec.compile(model, (torch.ones(2), holder))


def test_an_object_that_has_changed_is_not_taken_for_the_old_one():
    settings, x = SimpleNamespace(scale=2), torch.ones(2)
    program = tilec.compile(Function(lambda x, how: x * how.scale), (x, settings), tiles=4)
    assert program(x, settings).tolist() == [2, 2]
    settings.scale = 3
    with pytest.raises(tilec.Error, match=r"'how\.scale' has changed"):
        program(x, settings)


def test_a_cache_is_refused_and_left_as_it_was():
    transformers = pytest.importorskip("transformers")
    config = transformers.GPT2Config(vocab_size=50, n_embd=16, n_layer=1, n_head=2)
    model, cache = transformers.GPT2Model(config).eval(), transformers.DynamicCache()
    inputs = {"input_ids": torch.tensor([[1, 2]]), "past_key_values": cache, "use_cache": True}
    for length in (0, 2):
        with pytest.raises(tilec.Error, match="past_key_values"):
            tilec.compile(model, inputs)
        assert cache.get_seq_length() == length
        assert type(model(**inputs).last_hidden_state) is torch.Tensor


def test_a_class_of_results_that_names_no_keys():
    """As diffusers registers its own."""

    class Output(OrderedDict):
        pass

    torch.utils._pytree.register_pytree_node(
        Output, lambda x: ([*x.values()], [*x]), lambda xs, keys: Output(zip(keys, xs, strict=True))
    )
    program = assert_agrees(lambda x: Output(sample=x + 1), torch.ones(2))
    assert program.output_names == ["sample"] and type(program(torch.ones(2))) is Output


def test_one_error_lists_every_refused_operator(capfd):
    class Layer(nn.Module):
        def forward(self, x):
            y = torch.lgamma(x).nonzero().sum() + torch.rand_like(x)
            return torch.linalg.inv(y).digamma() + x[x > 0].sum()

    with pytest.raises(tilec.Error) as error:
        tilec.compile(nn.Sequential(Layer(), Layer()).eval(), torch.ones(2, 2))
    line = Layer.forward.__code__.co_firstlineno
    notes = re.findall(
        r"note: aten\.(\w+) in '0' at \S+tracing\.py:(\d+) \(and in 1", str(error.value)
    )
    assert [(name, int(n) - line) for name, n in notes] == [
        *((name, 1) for name in ("lgamma", "nonzero", "rand_like")),
        *((name, 2) for name in ("linalg_inv", "digamma", "sum")),
    ]
    assert "torch.where" in str(error.value) and not capfd.readouterr().err


def test_a_branch_on_data_is_refused_with_its_line(capfd):
    with pytest.raises(tilec.Error, match=r"tracing\.py:\d+ depends on data\n.*torch\.cond[^\n]*$"):
        tilec.compile(Function(lambda x: x if x.sum() > 0 else -x), torch.ones(2))
    assert not capfd.readouterr().err


def test_the_backend_names_the_line_too():
    def function(x):
        return x.lgamma()

    line = function.__code__.co_firstlineno + 1
    with pytest.raises(tilec.Error, match=rf"aten\.lgamma .*at \S+tracing\.py:{line}:"):
        torch.compile(function, backend="tilec")(torch.ones(2))


def test_f64_inside_a_model_is_warned_of():
    with pytest.warns(UserWarning, match="no f64"):
        tilec.compile(Function(lambda n: (n.double() / 3).long()), torch.arange(3), tiles=4)


@pytest.mark.parametrize("saved", ["embedding.weight", "head.weight"])
def test_a_checkpoint_lacks_tied_weights_and_what_is_not_persistent(tmp_path, saved):
    from safetensors.torch import save_file

    model = Function(lambda ids: model.head(model.embedding(ids) * model.scale * model.mask))
    model.embedding, model.head = nn.Embedding(5, 3).eval(), nn.Linear(3, 5, bias=False).eval()
    model.head.weight, model.mask = model.embedding.weight, torch.tensor([True, False, True])
    model.register_buffer("scale", torch.randn(3), persistent=False)
    ids, weights, table = torch.tensor([4, 0]), tmp_path / "model.safetensors", torch.randn(5, 3)
    save_file({saved: table}, weights)
    programs = [tilec.compile(model, ids, weights=weights, tiles=4)]
    if saved == "embedding.weight":
        torch.export.save(torch.export.export(model, (ids,)), tmp_path / "model.pt2")
        run(
            "tilec", tmp_path / "model.pt2", "--weights", weights, "--tiles=4", "-o", tmp_path / "p"
        )
        programs.append(tilec.load(tmp_path / "p"))
    model.embedding.weight.copy_(table)
    for program in programs:
        assert_close(program(ids), model(ids))


def test_a_model_on_the_meta_device_can_be_planned():
    with torch.device("meta"):
        model, x = nn.TransformerEncoderLayer(8, 2, 16).eval(), torch.ones(5, 2, 8)
    assert tilec.compile(model, x, no_weights=True, tiles=4).stats["cycles"] > 0


def test_verify_runs_pytorch_too(tmp_path, capsys):
    x, model = torch.randn(2, 3), nn.Linear(3, 3).eval()
    with warnings.catch_warnings(action="error", category=UserWarning):
        for source in (model, save(model, tmp_path / "model.pt2", x, shapes=({0: Dim.DYNAMIC},))):
            tilec.compile(source, x, verify=[x], precision="f16", tiles=4)
            assert "own framework" in capsys.readouterr().out
    two_faced = Function(lambda x: x + torch.compiler.is_exporting())
    with pytest.warns(UserWarning, match="differs from the framework's answer"):
        tilec.compile(two_faced, x, verify=[x], tiles=4)
