"""What becomes of each operator."""

import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import torch

from tilec.importer.linalg.builder import Function, Tensor
from tilec.importer.linalg.dtypes import DType, UnsupportedError, type_name
from tilec.importer.linalg.sizes import Shape
from tilec.importer.linalg.views import reshape

Definition = TypeVar("Definition", bound=Callable[..., Any])

# By an overload's name, such as `aten.add.Tensor`.
LOWERINGS: dict[str, Callable[..., Any]] = {}
REWRITES: dict[str, Callable[..., Any]] = {}
OTHER_NAMESPACES = ("prims.", "quantized_decomposed.", "transformers.")

DEPENDS_ON_DATA = "the shape of its result depends on data; keep a fixed shape, as torch.where does"
IS_RANDOM = (
    "it draws random numbers, which the machine cannot do; "
    "pass them as an input or, if the model is in training mode, call model.eval()"
)
# What is known to be missing, by the reason that an error gives. Any other operator that has
# neither a lowering nor a decomposition is refused too.
REFUSED = {
    DEPENDS_ON_DATA: "bincount masked_select nonzero _unique2 unique_consecutive unique_dim",
    "its result is a Python value that depends on data; keep it a tensor": "allclose equal",
    IS_RANDOM: "bernoulli multinomial native_dropout normal poisson rand rand_like randint "
    "randint_like randn randn_like randperm",
    "the machine has no complex numbers; keep the two parts in real tensors": "complex _fft_c2c "
    "_fft_c2r _fft_r2c polar view_as_complex view_as_real",
    "it needs a matrix factorisation; compute it outside the model": "linalg_cholesky_ex "
    "linalg_eig _linalg_eigh linalg_inv_ex linalg_lstsq linalg_lu_factor_ex linalg_matrix_exp "
    "linalg_qr _linalg_solve_ex _linalg_svd",
    "the machine lacks this special function; compute it outside the model": "digamma erfinv i0 "
    "igamma igammac lgamma polygamma special_log_ndtr special_ndtri special_zeta",
    "the machine has no kernel for it; compute it outside the model": "_ctc_loss embedding_renorm "
    "fractional_max_pool2d fractional_max_pool3d hash_tensor resize resize_",
}
REASONS = {name: reason for reason, names in REFUSED.items() for name in names.split()}

# The type of a result comes with the `Call`, and the rest say only where and how it is stored.
IGNORED = {"dtype", "layout", "device", "pin_memory", "memory_format", "non_blocking"}


@dataclass(frozen=True)
class Call:
    """What a lowering is given before the operator's own arguments.

    Its results are then converted and reshaped to the types that PyTorch gives them. So it need not
    heed `keepdim`, and may take a tensor without axes for a vector.
    """

    f: Function
    # Of the first result.
    shape: Shape
    dtype: DType
    # The arguments as the graph has them.
    nodes: Sequence[Any]

    @property
    def traced(self) -> Sequence[Any]:
        """The arguments as PyTorch traced them: tensors with strides, but no data."""
        return torch.fx.map_arg(self.nodes, lambda node: node.meta["val"])


@dataclass(frozen=True)
class Selection:
    """`whole[..., mask]`, whose shape depends on data, with the mask's axes from `axis` on.

    It can be computed on, element by element, and written back under the same mask.
    """

    whole: Tensor
    mask: Tensor
    axis: int


def _register(table: dict[str, Any], names: str) -> Callable[[Definition], Definition]:
    def register(definition: Definition) -> Definition:
        for name in names.split():
            full = name if name.startswith(OTHER_NAMESPACES) else f"aten.{name}"
            table[full if full.count(".") == 2 else f"{full}.default"] = definition
        return definition

    return register


def lowers(names: str) -> Callable[[Definition], Definition]:
    """For a function of a `Call` and the operator's arguments, which gives linalg tensors."""
    return _register(LOWERINGS, names)


def rewrites(names: str) -> Callable[[Definition], Definition]:
    """For a function of the operator's arguments in PyTorch, where PyTorch's own will not do."""
    return _register(REWRITES, names)


@functools.cache
def _capacity(definition: Callable[..., Any]) -> int | None:
    """How many arguments it takes, if there is a limit."""
    kinds = [parameter.kind for parameter in inspect.signature(definition).parameters.values()]
    if inspect.Parameter.VAR_POSITIONAL in kinds:
        return None
    return kinds.count(inspect.Parameter.POSITIONAL_OR_KEYWORD)


def in_order(op: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> list[Any]:
    """The arguments that a lowering takes: by position, and with their defaults.

    One that it does not declare must have its default, so that none is silently ignored.
    """
    formals = op._schema.arguments
    given = {formal.name: value for formal, value in zip(formals, args, strict=False)} | {**kwargs}
    pairs = [(f, given.get(f.name, f.default_value)) for f in formals if f.name not in IGNORED]
    capacity = _capacity(LOWERINGS[str(op)])
    count = len(pairs) if capacity is None else capacity - 1
    for formal, value in pairs[count:]:
        if value != formal.default_value:
            raise UnsupportedError(f"it is not supported with {formal.name}={value}")
    return [value for _, value in pairs[:count]]


@functools.cache
def numpy_type(dtype: torch.dtype) -> DType:
    name = str(dtype).removeprefix("torch.")
    if name not in np.sctypeDict:
        raise UnsupportedError(f"the machine has no {name}")
    type_name(np.dtype(name))
    return np.dtype(name)


def to_numpy(tensor: torch.Tensor) -> np.ndarray:
    data = tensor.detach().cpu().resolve_neg().contiguous().reshape(-1)
    as_bytes = data.as_strided(data.shape, [1]).view(torch.uint8).numpy()
    return as_bytes.view(numpy_type(tensor.dtype)).reshape(tensor.shape)


def with_axis(x: Tensor, dim: int) -> tuple[Tensor, int]:
    """The axis from the front. PyTorch lets a tensor without axes pass for a vector."""
    return (x, dim % x.rank) if x.rank else (reshape(x, [1]), 0)
