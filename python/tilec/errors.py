"""The exceptions of this package."""

import importlib.util


class Error(Exception):
    """A failure that the user can act on. The text is the compiler's or the simulator's."""


class DoesNotFitError(Error):
    """The model needs more memory than the machine has."""


class MissingExtraError(Error, ImportError):
    """An optional dependency is not installed."""


_MODULES_OF_EXTRA = {
    "generate": ("torch", "transformers", "safetensors", "ml_dtypes"),
    "jax": ("jax", "torch_mlir", "safetensors", "ml_dtypes"),
    "mlir": ("torch_mlir", "safetensors", "ml_dtypes"),
    "onnx": ("onnx", "onnxruntime", "safetensors", "ml_dtypes"),
    "torch": ("torch", "safetensors", "ml_dtypes"),
}


def require_extra(extra: str, purpose: str) -> None:
    missing = [name for name in _MODULES_OF_EXTRA[extra] if not importlib.util.find_spec(name)]
    if missing:
        raise MissingExtraError(
            f"{purpose} needs {', '.join(missing)}\n"
            f"  note: run pip install '.[{extra}]' in a clone of tilec"
        )
