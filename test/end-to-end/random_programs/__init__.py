"""Seeded random linalg programs, whose answers come from upstream's mlir-runner.

The generator evaluates each value in numpy as it writes the op, with a bound on what rounding can
do to each element in any order of evaluation. The bounds give each result its tolerance, and let
the generator avoid a comparison that rounding could turn.
"""
