"""What the benchmark measures."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Workload:
    name: str
    flags: str = ""
    # Cycles that others measured on a real card, and whose they are.
    published: tuple[int, str] | None = None


SIGLIP_BY_HAND = (10_088_124, "ipu-stack")
RESNET_BY_VENDOR = (481_000, "Graphcore")

# Pretrained models, under make_model.py's names.
MODELS = (
    Workload("minilm", "--precision f16"),
    Workload("bert-base", "--precision f16"),
    Workload("vit-base", "--precision f16"),
    Workload("dinov2-small", "--precision f16"),
    Workload("resnet50", "--precision f16", RESNET_BY_VENDOR),
    Workload("distilgpt2", "--precision f16"),
    Workload("t5-small-encoder", "--precision f16"),
    Workload("whisper-tiny-encoder", "--precision f16"),
    Workload("smollm2", "--precision f16"),
    Workload("siglip-so400m", "--precision f8", SIGLIP_BY_HAND),
)

# Exports without weights, under their files' names.
GRAPHS = (
    Workload("matmul-1024-f16"),
    Workload("matmul-2048-f16"),
    Workload("matmul-2048-f32"),
    Workload("matmul-4096-f16"),
    Workload("mlp-3-blocks-b2", "--precision f8"),
    Workload("minilm-1-layer-eager", "--precision f16"),
    Workload("minilm-b1", "--precision f16"),
    Workload("bert-base-b16", "--precision f16"),
    Workload("vit-base-b8", "--precision f16"),
    Workload("resnet50-b1", "--precision f16", RESNET_BY_VENDOR),
    Workload("siglip-4-layers", "--precision f8"),
    Workload("siglip-b1", "--precision f8", SIGLIP_BY_HAND),
    Workload("siglip-b2", "--precision f8", (16_065_444, "ipu-stack")),
    Workload("siglip-b4", "--precision f8"),
    Workload("llama-8b-b4-dynamic", "--chips 8 --dynamic 16,512,2048"),
)
