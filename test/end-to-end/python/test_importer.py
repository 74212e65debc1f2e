"""What tilec-import writes, and what it refuses."""

import numpy as np
import pytest

from programs import run

pytest.importorskip("tilec._simulator", reason="this build has no Python package")
torch, onnx, _ = map(pytest.importorskip, ("torch", "onnx", "torch_mlir"))
from safetensors.numpy import load_file
from torch_mlir import fx

import tilec
from tilec.importer import import_file

nn = torch.nn


class Attention(nn.Module):
    def __init__(self):
        super().__init__()
        self.block = nn.Sequential(nn.Linear(8, 8), nn.GELU("tanh"))

    def forward(self, tokens):
        x = self.block(tokens)
        return {"mixed": nn.functional.scaled_dot_product_attention(x, x, x)}


def save_onnx(path, nodes, opset, weights=(), shape=("batch", 8), **options):
    def port(name):
        return onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)

    graph = onnx.helper.make_graph(nodes, "a graph", [port("x")], [port("y")], weights)
    opsets = [onnx.helper.make_opsetid("", opset)]
    onnx.save(onnx.helper.make_model(graph, opset_imports=opsets), path, **options)
    return path


def save(model, example, path):
    """In the form that the name says."""
    match path.name:
        case "model.pt2":
            torch.export.save(torch.export.export(model, (example,)), path)
        case "model.onnx":
            torch.onnx.export(model, (example,), path, opset_version=20, verbose=False)
        case "model.mlir":
            path.write_text(str(fx.export_and_import(model, example, decomposition_table={})))
    return path


FILES = ["model.pt2", "model.onnx", "model.mlir"]


@pytest.mark.parametrize("name", FILES[:2])
def test_names_survive(tmp_path, name):
    source = save(Attention().eval(), torch.randn(1, 2, 5, 8), tmp_path / name)
    run("tilec-import", source, "-o", tmp_path / "out")
    text = (tmp_path / "out" / "model.mlir").read_text()
    assert 'identifier = "tokens"' in text
    assert 'loc("block.0"' in text
    assert "block.0.weight" in load_file(tmp_path / "out" / "weights.safetensors")


@pytest.mark.parametrize("name", FILES)
def test_each_file_gives_pytorchs_answer(tmp_path, name):
    model, x = Attention().eval().requires_grad_(False), torch.randn(1, 2, 5, 8)
    program = tilec.compile(save(model, x, tmp_path / name), tiles=7)
    torch.testing.assert_close(program(x), model(x)["mixed"], rtol=1e-4, atol=1e-5)
    import_file(tmp_path / name, tmp_path / "out")
    assert (8, 8) in [w.shape for w in load_file(tmp_path / "out" / "weights.safetensors").values()]


@pytest.mark.parametrize("way", [*FILES, "module", "backend"])
def test_tanh_gelu_is_exact(tmp_path, way):
    """torch-mlir's own constant is off by enough to move a result by 6e-5."""
    model, x = nn.GELU("tanh").eval(), torch.linspace(-4, 4, 200)
    if way == "backend":
        program = torch.compile(model, backend="tilec", options={"tiles": 4})
    else:
        program = tilec.compile(
            model if way == "module" else save(model, x, tmp_path / way), x, tiles=4
        )
    torch.testing.assert_close(program(x), model(x), rtol=0, atol=2e-6)


def test_flash_attention_for_cpu_lowers(tmp_path):
    t, sums = "!torch.vtensor<[1,2,4,8],f32>", "!torch.vtensor<[1,2,4],f32>"
    (tmp_path / "flash.mlir").write_text(f"""
func.func @main(%x: {t}) -> {t} {{
  %dropout = torch.constant.float 0.0
  %causal = torch.constant.bool true
  %none = torch.constant.none
  %y:2 = torch.operator "torch.aten._scaled_dot_product_flash_attention_for_cpu"
      (%x, %x, %x, %dropout, %causal, %none, %none)
      : ({t}, {t}, {t}, !torch.float, !torch.bool, !torch.none, !torch.none) -> ({t}, {sums})
  return %y#0 : {t}
}}""")
    x = torch.randn(1, 2, 4, 8)
    expected = nn.functional.scaled_dot_product_attention(x, x, x, is_causal=True)
    torch.testing.assert_close(tilec.compile(tmp_path / "flash.mlir", tiles=4)(x), expected)


def test_an_old_opset_with_external_data_and_a_named_dimension(tmp_path):
    weight = np.random.default_rng(0).normal(size=(8, 8)).astype("f4")
    nodes = [
        onnx.helper.make_node("MatMul", ["x", "w"], ["h"]),
        onnx.helper.make_node("Clip", ["h"], ["y"], min=0.0),
    ]
    external = {"save_as_external_data": True, "size_threshold": 0}
    source = save_onnx(
        tmp_path / "old.onnx", nodes, 9, [onnx.numpy_helper.from_array(weight, "w")], **external
    )
    x = weight[:3]
    program = tilec.compile(source, dims={"batch": 3}, tiles=4)
    np.testing.assert_allclose(program(x=x), np.maximum(x @ weight, 0), atol=1e-5)
    error = run("tilec-import", source, "-o", tmp_path, "--dim", "bach=3", exit_code=1).stderr
    assert error.startswith("error: the model has no dimension 'bach'") and "batch" in error


def test_a_dimension_of_an_export_is_fixed_by_its_symbol(tmp_path):
    shapes = ({0: torch.export.Dim.DYNAMIC},)
    program = torch.export.export(nn.Linear(8, 4), (torch.ones(5, 8),), dynamic_shapes=shapes)
    torch.export.save(program, tmp_path / "model.pt2")
    (symbol,) = program.range_constraints
    import_file(tmp_path / "model.pt2", tmp_path, {str(symbol): 7})
    assert "-> (tensor<7x4xf32>) {" in (tmp_path / "model.mlir").read_text()


def test_an_export_keeps_the_case_of_its_inputs(tmp_path):
    class Shift(nn.Module):
        def forward(self, Pixels):
            return Pixels + 1

    import_file(save(Shift(), torch.ones(2), tmp_path / "model.pt2"), tmp_path)
    assert 'identifier = "Pixels"' in (tmp_path / "model.mlir").read_text()


def test_an_export_in_training_mode_is_refused(tmp_path):
    source = save(nn.Sequential(nn.BatchNorm1d(8)), torch.ones(3, 8), tmp_path / "model.pt2")
    with pytest.raises(tilec.Error, match="'0' was exported in training mode"):
        import_file(source, tmp_path)


def test_tilec_runs_the_importer(tmp_path):
    source = save_onnx(
        tmp_path / "a b.onnx", [onnx.helper.make_node("Neg", ["x"], ["y"])], 17, shape=[2]
    )
    run("tilec", source, "-o", tmp_path / "model.pkg", "--tiles", "4")
    assert tilec.load(tmp_path / "model.pkg")(np.array([1.0, -2.0])).tolist() == [-1, 2]


def test_an_operator_that_does_not_lower_is_named(tmp_path):
    node = onnx.helper.make_node("Mystery", ["x"], ["y"], name="/head/Mystery")
    source = save_onnx(tmp_path / "model.onnx", [node], 17, shape=[2])
    error = run("tilec-import", source, "-o", tmp_path / "out", exit_code=1).stderr
    assert "onnx.Mystery in '/head/Mystery': it is not supported" in error
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("name", [*FILES, "model.h5"])
def test_a_malformed_file_gets_one_error(tmp_path, name):
    (tmp_path / name).write_bytes(b"\xff not a model")
    error = run("tilec-import", tmp_path / name, "-o", tmp_path / "out", exit_code=1).stderr
    assert error.startswith("error: ") and name in error and "Traceback" not in error
