"""Compile a model for a tiled machine, and run it on the simulator.

program = tilec.compile(model, example_inputs, precision="f16")
outputs = program(*inputs)
print(program.stats["cycles"])
"""

from tilec.calling import Outputs
from tilec.compiler import compile
from tilec.errors import DoesNotFitError, Error, MissingExtraError
from tilec.flags import Flags
from tilec.generation import compile_generator
from tilec.program import Program, load
from tilec.sweeps import sweep

__all__ = [
    "DoesNotFitError",
    "Error",
    "Flags",
    "MissingExtraError",
    "Outputs",
    "Program",
    "compile",
    "compile_generator",
    "load",
    "sweep",
]
