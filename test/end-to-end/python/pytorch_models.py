"""What the PyTorch tests share."""

import pytest

pytest.importorskip("tilec._simulator", reason="this build has no Python package")
torch = pytest.importorskip("torch")
import tilec


class Function(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.forward = function
        self.eval()


def assert_close(got, want, **limits):
    limits = {"rtol": 1e-4, "atol": 1e-5} | limits
    torch.testing.assert_close(got, want, equal_nan=True, **limits)


def assert_agrees(model, *inputs, limits=None, **flags):
    """Compiles a module or a function, and holds it to PyTorch's answer."""
    model = model.eval() if isinstance(model, torch.nn.Module) else Function(model)
    with torch.no_grad():
        want = model(*(x.clone() for x in inputs))
    program = tilec.compile(model, inputs, **{"tiles": 8, "check": True} | flags)
    assert_close(program(*inputs), want, **limits or {})
    return program
