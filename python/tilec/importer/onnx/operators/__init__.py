"""The lowerings. Importing a module enters its operators in the table."""

from tilec.importer.onnx.operators import (
    arithmetic,
    control,
    decoders,
    extensions,
    indexing,
    products,
    quantization,
    recurrent,
    reductions,
    resizing,
    sampling,
    shapes,
    windows,
)
from tilec.importer.onnx.table import OPERATORS, expands

__all__ = [
    "OPERATORS", "arithmetic", "control", "decoders", "extensions", "indexing", "products",
    "quantization", "recurrent", "reductions", "resizing", "sampling", "shapes", "windows",
]  # fmt: skip

# The function bodies of these are exact, and as quick as a lowering of our own would be.
expands("""
    AffineGrid BlackmanWindow CausalConvWithState CenterCropPad DynamicQuantizeLinear HammingWindow
    HannWindow LinearAttention Mish NegativeLogLikelihoodLoss RotaryEmbedding SequenceMap Shrink
    SoftmaxCrossEntropyLoss Softsign Swish ai.onnx.preview.FlexAttention
""")
# Saved plans know the operations of these without their node's name.
expands("Attention GroupNormalization MeanVarianceNormalization", names_operations=False)
