"""The table of the StableHLO ops that are tested. Any other is refused."""

from collections.abc import Callable, Sequence
from typing import Any

from jaxlib.mlir import ir

from tilec.importer.jax import control, rewrites

# The converter takes these as they are.
CONVERTED = """
    abs add and atan2 bitcast_convert broadcast_in_dim cbrt ceil clamp compare concatenate constant
    convert cosine count_leading_zeros divide dynamic_slice dynamic_update_slice exponential
    exponential_minus_one floor gather iota is_finite log log_plus_one logistic minimum
    multiply negate not or pad popcnt power reduce reduce_precision remainder reshape return reverse
    round_nearest_afz round_nearest_even rsqrt select select_and_scatter shift_left
    shift_right_arithmetic shift_right_logical sign sine slice sqrt subtract tan tanh transpose xor
"""

# Each gives the values that replace the op's results, or None to leave it to the converter.
REWRITES: dict[str, Callable[[Any], Sequence[ir.Value] | None]] = {
    **{f"chlo.{name}": rewrites.math_function for name in rewrites.MATH_FUNCTIONS},
    "sdy.sharding_constraint": rewrites.operands,
    "sdy.mesh": rewrites.operands,
    "stablehlo.case": control.branches,
    "stablehlo.composite": rewrites.composite,
    "stablehlo.convolution": rewrites.wide_product,
    "stablehlo.custom_call": rewrites.operands,
    "stablehlo.dot_general": rewrites.wide_product,
    "stablehlo.if": control.branches,
    "stablehlo.maximum": rewrites.needless_maximum,
    "stablehlo.optimization_barrier": rewrites.operands,
    "stablehlo.reduce_window": rewrites.running_total,
    "stablehlo.scatter": rewrites.scatter,
    "stablehlo.sort": rewrites.sort,
    "stablehlo.while": control.loop,
}

TESTED = {f"stablehlo.{name}" for name in CONVERTED.split()} | REWRITES.keys()
NO_COMPLEX_NUMBERS = "the machine has no complex numbers; keep the two parts in real arrays"
# Why some of the other ops are missing, and what to do instead.
REFUSED = {
    NO_COMPLEX_NUMBERS: "complex fft imag real",
    "it needs a matrix factorisation; compute it outside the model": "cholesky triangular_solve",
    "it leaves its algorithm open; use jax.random with its default keys": "rng rng_bit_generator",
    "it spans devices; export for one, since tilec does the sharding": (
        "all_gather all_reduce all_to_all collective_broadcast collective_permute reduce_scatter"
    ),
}
REASONS = {f"stablehlo.{op}": reason for reason, names in REFUSED.items() for op in names.split()}
# These need no conversion.
PLAIN_DIALECTS = ("arith.", "func.", "math.", "ml_program.", "tensor.")


def fault_of(op: Any) -> str | None:
    """Why the op cannot be compiled."""
    if op.name == "stablehlo.custom_call":
        target = op.attributes["call_target_name"].value
        return None if target == "Sharding" else f"it calls '{target}', which is outside the model"
    if op.name not in TESTED and not op.name.startswith(PLAIN_DIALECTS):
        return REASONS.get(op.name, "it is not supported")
    if op.name == "stablehlo.scatter" and len(op.results) > 1:
        return "it is not supported with several results"
    for value in (*op.operands, *op.results):
        if not isinstance(value.type, ir.RankedTensorType):
            return f"{value.type} is not supported: only tensors are"
        if isinstance(value.type.element_type, ir.ComplexType):
            return NO_COMPLEX_NUMBERS
        if not value.type.has_static_shape:
            return "sizes that vary are not supported: export with fixed ones"
    return None
