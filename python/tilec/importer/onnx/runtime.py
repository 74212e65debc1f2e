"""ONNX Runtime's answer, for `verify=`."""

import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
import onnxruntime

from tilec.errors import Error
from tilec.importer.onnx.reading import inputs_of
from tilec.importer.onnx.values import dtype_of
from tilec.verification import Reference

ONLY_FATAL_ERRORS = 4


def runtime_reference(path: Path) -> Reference | None:
    """Runs the model as it is written, since some of the runtime's fusions change the numbers."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = ONLY_FATAL_ERRORS
    try:
        session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
    except Exception as error:  # The runtime's exceptions have no base class of their own.
        warnings.warn(f"ONNX Runtime cannot load '{path}' to compare with: {error}", stacklevel=4)
        return None
    ports = inputs_of(onnx.load(path, format="protobuf", load_external_data=False).graph)

    def run(inputs: Sequence[np.ndarray]) -> list[np.ndarray]:
        feed = {
            port.name: x.astype(dtype_of(port.type.tensor_type.elem_type))
            for port, x in zip(ports, inputs, strict=True)
        }
        try:
            return session.run(None, feed)
        except Exception as error:
            raise Error(f"ONNX Runtime cannot run '{path}' on a sample: {error}") from None

    return run
