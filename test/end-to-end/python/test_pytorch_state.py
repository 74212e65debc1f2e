"""The buffers and parameters that a module writes are its program's state."""

import copy
import runpy
import sys

import pytest
from pytorch_models import assert_close, tilec, torch

from programs import ROOT

nn = torch.nn


class Stateful(nn.Module):
    def __init__(self, step):
        super().__init__()
        torch.manual_seed(0)
        self.step, self.cells = step, nn.GRU(3, 3)
        self.h, self.weight = nn.Buffer(torch.randn(1, 3)), nn.Parameter(torch.randn(3))
        self.rows = nn.Buffer(torch.zeros(4, 3), persistent=False)
        self.length = nn.Buffer(torch.tensor(0))
        self.eval()

    def forward(self, x):
        return self.step(self, x)


def in_place(model, x):
    return model.h.mul_(0.5).add_(x) * 2


def assigned(model, x):
    old, model.h = model.h, model.h + x
    return old


def recurrent(model, x):
    y, model.h = model.cells(x, model.h)
    return y


def learning(model, x):
    model.weight.sub_(x[0])
    return x * model.weight


def through_data(model, x):
    model.weight.data.copy_(model.weight.data + x[0])
    model.h.data.add_(1)
    return model.h * model.weight


def through_data_in_place(model, x):
    model.weight.data -= x[0]
    return x * model.weight


def on_lists(model, x):
    tensors = [model.h, model.weight]
    torch._foreach_addcmul_(tensors, [x, x[0]], torch._foreach_norm(tensors), [0.5, 2])
    torch._foreach_mul_(tensors, 0.5)
    return model.h * model.weight


def cached(model, x):
    model.rows[model.length] = x[0]
    model.length += 1
    return model.rows * model.length


def cached_by_index(model, x):
    model.rows.index_copy_(0, model.length[None], x)
    model.length.add_(1)
    return model.rows.sum(0)


STEPS = [in_place, assigned, recurrent, learning, through_data, through_data_in_place, on_lists]


@pytest.mark.parametrize("step", [*STEPS, cached, cached_by_index])
@torch.no_grad()
def test_each_call_meets_what_the_last_one_left(step):
    model, inputs = Stateful(step), torch.randn(3, 1, 3)
    before, eager = copy.deepcopy(model), copy.deepcopy(model)
    program = tilec.compile(model, inputs[0], verify=list(inputs), tiles=4, check=True)
    for x in inputs:
        assert_close(program(x), eager(x).clone())
    tensors = dict([*eager.named_buffers(), *eager.named_parameters()])
    assert program.state
    for name, value in program.state.items():
        assert_close(torch.from_numpy(value), tensors[name].data)
    assert_close([*model.buffers(), *model.parameters()], [*before.buffers(), *before.parameters()])
    program.reset()
    assert_close(program(inputs[0]), before(inputs[0]).clone())


@torch.no_grad()
def test_an_export_has_state_too(tmp_path):
    model, x = Stateful(in_place), torch.randn(1, 3)
    torch.export.save(torch.export.export(model, (x,)), tmp_path / "model.pt2")
    program = tilec.compile(tmp_path / "model.pt2", tiles=4)
    for _ in range(2):
        assert_close(program(x), model(x))


def test_a_buffer_that_grows_is_refused():
    def growing(model, x):
        model.h = torch.cat([model.h, x])
        return model.h.sum(0)

    with pytest.raises(tilec.Error, match="changes 'h'"):
        tilec.compile(Stateful(growing), torch.ones(1, 3))


def test_a_buffer_that_shares_its_memory_is_refused():
    model = Stateful(lambda model, x: model.h.add_(x) + model.rows)
    model.h = model.rows[:1]
    with pytest.raises(tilec.Error, match="shares memory"):
        tilec.compile(model, torch.ones(1, 3))


def test_a_buffer_that_comes_to_share_its_memory_is_refused():
    def sharing(model, x):
        model.rows.add_(x)
        old, model.h = model.h * 2, model.rows[:1]
        return old

    with pytest.raises(tilec.Error, match="'h' shares memory with 'rows'"):
        tilec.compile(Stateful(sharing), torch.ones(1, 3))


@pytest.mark.parametrize("part", [..., slice(1, None)])
@torch.no_grad()
def test_a_tied_weight_is_one_state(part):
    def learning_tied(model, x):
        model.weight[part].mul_(0.5)
        return x * model.tied

    model, x = Stateful(learning_tied), torch.randn(1, 3)
    model.tied = model.weight
    program = tilec.compile(model, x, verify=[x], tiles=4)
    for _ in range(2):
        assert_close(program(x), model(x))
    assert len(program.state) == 1


@pytest.mark.parametrize("step", [in_place, assigned, learning, cached_by_index])
@torch.no_grad()
def test_the_backend_changes_the_module_as_pytorch_would(step, monkeypatch):
    from tilec import backend

    torch.compiler.reset()
    model, eager = Stateful(step), Stateful(step)
    compiled = torch.compile(model, backend="tilec", options={"tiles": 4})
    for number, x in enumerate(torch.randn(4, 1, 3)):
        assert_close(compiled(x), eager(x))
        assert_close([*model.buffers(), model.weight], [*eager.buffers(), eager.weight])
        if number == 1:
            # From here on nothing compiles, whatever the values.
            monkeypatch.delattr(backend, "build_program")
            model.h.zero_(), eager.h.zero_()


def test_the_backend_changes_an_input_as_pytorch_would():
    def add_to_row(x, y):
        x[0] += y
        return x[1], x.sum()

    compiled = torch.compile(add_to_row, backend="tilec", options={"tiles": 4})
    x, y = torch.randn(3, 4), torch.randn(3)
    ours, theirs = x.clone().t(), x.clone().t()
    for _ in range(2):
        assert_close(compiled(ours, y), add_to_row(theirs, y))
        assert_close(ours, theirs)
    with pytest.raises(tilec.Error, match="shares memory"):
        compiled(ours, ours.t().flatten()[:3])


def test_the_training_example_follows_pytorch(monkeypatch, capsys):
    folder = ROOT / "examples" / "digits"
    monkeypatch.syspath_prepend(folder)
    monkeypatch.setattr(sys, "argv", ["", "--tiles=16"])
    assert runpy.run_path(str(folder / "train_on_chip.py"))["main"]() == 0
    losses = [float(line.split()[1]) for line in capsys.readouterr().out.splitlines()[1:7]]
    assert losses[-1] < losses[0] / 2


def test_f16_warns_of_small_updates():
    with pytest.warns(UserWarning, match="'weight' adds up small updates"):
        tilec.compile(Stateful(learning), torch.ones(1, 3), precision="f16", tiles=4)


def test_a_backward_pass_that_cannot_be_traced_points_to_make_fx():
    def descend(model, x):
        with torch.enable_grad():
            (x * model.weight).softmax(1)[0, 0].backward()
        return model.weight.grad

    model = Stateful(descend)
    with pytest.raises(tilec.Error, match="make_fx"):
        tilec.compile(model, torch.ones(1, 3))
    assert model.weight.grad is None
    with pytest.raises(tilec.Error, match="make_fx"):
        tilec.compile(Stateful(lambda _, x: torch.func.grad(torch.norm)(x)), torch.ones(1, 3))
