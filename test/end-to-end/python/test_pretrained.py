"""Real models, from the Hugging Face hub."""

import runpy

import numpy as np
import pytest

from programs import ROOT

pytest.importorskip("tilec._simulator", reason="this build has no Python package")
torch, transformers, onnxruntime, _ = map(
    pytest.importorskip, ("torch", "transformers", "onnxruntime", "torch_mlir")
)
from huggingface_hub import hf_hub_download

import tilec

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
EXAMPLE = ROOT / "examples" / "similarity.py"


def cosine(a, b):
    a, b = np.ravel(a).astype("f8"), np.ravel(b).astype("f8")
    return a @ b / (np.linalg.norm(a) * np.linalg.norm(b))


def padded_sentence(kind):
    tokenizer = transformers.AutoTokenizer.from_pretrained(MINILM)
    text = "Every tile has its own memory."
    return dict(tokenizer(text, padding="max_length", max_length=128, return_tensors=kind))


def assert_as_good_as_our_export(file, module, inputs):
    feed = {name: tensor.numpy() for name, tensor in inputs.items()}
    (expected,) = onnxruntime.InferenceSession(file).run(None, feed)
    assert cosine(tilec.compile(file, feed)(**feed), expected) >= 0.9999
    theirs, ours = (
        tilec.compile(model, inputs, precision="f16", no_weights=True).stats["cycles"]
        for model in (file, module)
    )
    assert theirs <= 1.25 * ours


def test_the_readme_shows_the_example():
    text = EXAMPLE.read_text()
    assert len(text.splitlines()) <= 10
    assert text in (ROOT / "README.md").read_text()


def test_the_example_gives_pytorchs_similarities(capsys):
    example = runpy.run_path(str(EXAMPLE))
    assert f"{example['program'].stats['cycles']} modelled cycles" in capsys.readouterr().out
    tokens, vectors = example["tokens"], example["vectors"]
    states = transformers.AutoModel.from_pretrained(MINILM)(**tokens).last_hidden_state
    expected = torch.nn.functional.normalize((states * tokens.attention_mask[..., None]).sum(1))
    torch.testing.assert_close(vectors @ vectors.T, expected @ expected.T, rtol=0, atol=0.002)


def test_an_onnx_file_that_others_exported():
    file = hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
    module = transformers.AutoModel.from_pretrained(MINILM, add_pooling_layer=False)
    assert_as_good_as_our_export(file, module, padded_sentence("pt"))


def test_resnet_by_way_of_onnx(tmp_path):
    module = transformers.AutoModelForImageClassification.from_pretrained("microsoft/resnet-50")
    image = torch.rand(1, 3, 224, 224, generator=torch.Generator().manual_seed(0))
    torch.onnx.export(module, (image,), tmp_path / "resnet.onnx", verbose=False)
    assert_as_good_as_our_export(tmp_path / "resnet.onnx", module, {"pixel_values": image})


def test_a_quantised_model_uses_the_matrix_unit():
    file = hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model_quantized.onnx")
    feed = padded_sentence("np")
    (expected,) = onnxruntime.InferenceSession(file).run(None, feed)
    program = tilec.compile(file, feed)
    assert cosine(program(**feed), expected) >= 0.995
    assert program.stats["cycles"] <= 1_000_000
