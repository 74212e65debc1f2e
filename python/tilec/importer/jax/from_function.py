"""Traces a JAX function, and calls its program as the function is called."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jax
import numpy as np

from tilec.errors import Error
from tilec.importer.jax.from_stablehlo import import_module


def is_array(value: Any) -> bool:
    return isinstance(value, jax.Array | np.ndarray | np.generic | jax.ShapeDtypeStruct)


def bound_leaves(
    function: Callable[..., Any], args: Sequence[Any], kwargs: Mapping[str, Any]
) -> tuple[dict[str, Any], Any]:
    """Each leaf of the arguments by its path, such as `params.dense.kernel`, and their tree."""
    signature = inspect.signature(function)
    try:
        arguments = signature.bind(*args, **kwargs).arguments
    except TypeError as error:
        raise Error(f"the function takes {signature}: {error}") from None
    paths, tree = jax.tree.flatten_with_path(arguments)
    return {jax.tree_util.keystr(p, simple=True, separator="."): leaf for p, leaf in paths}, tree


@dataclass
class FunctionCall:
    """Arrays are inputs. Any other leaf of the arguments is fixed at its example's value."""

    function: Callable[..., Any]
    tree: Any
    fixed: dict[str, Any]
    # The shape and type of each input, by its path.
    inputs: dict[str, Any]
    paths: list[str]
    results: Any = None

    def flatten(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> list[Any]:
        leaves, tree = bound_leaves(self.function, args, kwargs)
        if tree != self.tree:
            raise Error(f"the program takes arguments like {self.tree}, but was given {tree}")
        for path, value in self.fixed.items():
            if is_array(leaves[path]) or leaves[path] != value:
                raise Error(f"'{path}' was fixed at {value!r}, but was given {leaves[path]!r}")
        return [as_jax_would(leaves[path]) for path in self.inputs]

    def unflatten(self, outputs: Sequence[np.ndarray], as_torch: bool) -> Any:
        """The simulator's results are signed, and it widens bf16."""
        results, tree = jax.tree.flatten(self.results)
        pairs = zip(outputs, results, strict=True)
        return tree.unflatten([output.astype(result.dtype) for output, result in pairs])

    def on_inputs(self, *inputs: Any) -> Any:
        """The function of its input ports alone."""
        leaves = self.fixed | dict(zip(self.inputs, inputs, strict=True))
        arguments = self.tree.unflatten([leaves[path] for path in self.paths])
        bound = inspect.BoundArguments(inspect.signature(self.function), arguments)
        return self.function(*bound.args, **bound.kwargs)

    def reference(self, inputs: Sequence[np.ndarray]) -> list[np.ndarray]:
        """JAX's own answer, for each output port."""
        typed = (x.astype(y.dtype) for x, y in zip(inputs, self.inputs.values(), strict=True))
        return [np.asarray(leaf) for leaf in jax.tree.leaves(jax.jit(self.on_inputs)(*typed))]


def as_jax_would(value: Any) -> np.ndarray:
    """Unless told otherwise, JAX narrows arrays of 64 bits."""
    array = np.asarray(value)
    return array.astype(jax.dtypes.canonicalize_dtype(array.dtype), copy=False)


def import_function(
    function: Callable[..., Any], args: Sequence[Any], kwargs: Mapping[str, Any], folder: Path
) -> FunctionCall:
    leaves, tree = bound_leaves(function, args, kwargs)
    fixed = {path: leaf for path, leaf in leaves.items() if not is_array(leaf)}
    inputs = {path: leaf for path, leaf in leaves.items() if is_array(leaf)}
    for path, leaf in inputs.items():
        if jax.dtypes.issubdtype(leaf.dtype, jax.dtypes.prng_key):
            raise Error(f"'{path}' is a typed key: pass jax.random.key_data of it, and wrap that")
        inputs[path] = jax.ShapeDtypeStruct(leaf.shape, jax.dtypes.canonicalize_dtype(leaf.dtype))
    call = FunctionCall(function, tree, fixed, inputs, list(leaves))
    try:
        traced = jax.jit(call.on_inputs, keep_unused=True).trace(*inputs.values())
        lowered = traced.lower(lowering_platforms=("cpu",))
    except Exception as error:  # The function may raise anything.
        raise Error(f"JAX cannot trace the function: {error}") from error
    call.results = lowered.out_info
    import_module(lowered.compiler_ir("stablehlo"), folder, list(inputs))
    return call
