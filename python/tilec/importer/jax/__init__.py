"""The front end for JAX functions and StableHLO files.

JAX writes StableHLO, and StableHLO's own converter writes linalg. Around the converter:

- `from_stablehlo` refuses the ops that no test covers, and takes the weights out.
- `rewrites` and `control` replace what the converter lacks. These steps use jaxlib's MLIR.
- `to_linalg` runs the converter, which comes with torch-mlir and its own MLIR.
"""
