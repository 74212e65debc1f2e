"""Holds a model in PyTorch or ONNX Runtime. Each line of input has it time a forward pass."""

import argparse
import importlib
import sys
import time
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import torch


def load_module(options: argparse.Namespace) -> Any:
    """The module that the case was exported from, with the case's inputs."""
    sys.path.append(str(options.shared / "tools"))
    make_model = importlib.import_module("make_model")
    settings = make_model.Options(batch=1, seq=128, layers=None, attention="sdpa", sample=0)
    return make_model.build(options.case.name, settings)


def in_pytorch(options: argparse.Namespace) -> Callable[[], object]:
    torch.set_num_threads(options.threads)
    module = load_module(options)
    return torch.inference_mode()(lambda: module(*module.inputs.values()))


def in_onnx_runtime(options: argparse.Namespace) -> Callable[[], object]:
    file = options.case / "onnx" / "model.onnx"
    if not file.exists():
        module = load_module(options).eval()
        file.parent.mkdir(exist_ok=True)
        torch.onnx.export(module, tuple(module.inputs.values()), file, verbose=False)
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = options.threads
    session = onnxruntime.InferenceSession(file, settings, providers=["CPUExecutionProvider"])
    ports = enumerate(session.get_inputs())
    feed = {port.name: np.load(options.case / f"input_{i}.npy") for i, port in ports}
    return lambda: session.run(None, feed)


PEERS = {"pytorch": in_pytorch, "onnxruntime": in_onnx_runtime}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=PEERS)
    parser.add_argument("case", type=Path)
    parser.add_argument("--shared", type=Path, required=True)
    parser.add_argument("--threads", type=int, required=True)
    options = parser.parse_args()
    with redirect_stdout(sys.stderr):
        forward = PEERS[options.peer](options)
    for _ in sys.stdin:
        start = time.perf_counter()
        forward()
        print(time.perf_counter() - start, flush=True)


if __name__ == "__main__":
    main()
