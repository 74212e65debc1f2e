"""The front end for ONNX files.

- `reading` loads the file, fixes its sizes, and has ONNX's converter raise an old opset.
- `interpreter` walks the graph. For each node it finds the operator in `table`, and calls its
  lowering or expands the function body that the standard gives it. It refuses whatever the table
  lacks.
- `values` and `folding` follow the small constants and sizes from which a model computes shapes.
- `declarations` takes a shape from the file where data decides it.
- The modules of `operators` hold the lowerings, which are written with `importer.linalg`.
"""
