"""Lowers the graphs of `torch.export`, whose operators are ATen's.

`table` says what becomes of each operator. Some are *lowered*, straight to linalg. Any other is
*decomposed* into those, by PyTorch's own definition or by a rewrite of ours, or else *refused*.
`graph` walks a graph and applies the table to one node at a time, so that an error names the
operators that the user wrote, and all of them. The modules imported here fill the table.
"""

from tilec.importer.aten import (  # noqa: F401
    elementwise,
    gradients,
    indexing,
    layers,
    quantisation,
    recurrent,
    reductions,
    rewrites,
    sampling,
    shapes,
)
