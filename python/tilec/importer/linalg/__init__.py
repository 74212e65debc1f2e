"""Writes MLIR text in the dialects that the compiler reads. It knows no framework.

    module = Module()
    f = module.function("main")
    x = f.input("x", [None, 8], FLOAT32)
    y = products.matmul(x, f.weight("w", array))
    f.returns([("y", elementwise(lambda a: maximum(a, 0), y))])
    module.write(folder)

A `Tensor` is an SSA value with a numpy type and a shape of `Size`s, each a number or a formula of
the inputs' open sizes. A `Scalar` is one element, and Python's operators on it emit `arith` ops.

All that computes is one of three loop nests, in `loops`: `elementwise`, `generate` and `fold`.
Their bodies may read any element of any tensor. The compiler makes a view of a subscript that is
affine, and a product of a sum of products, so the other modules are short definitions in those
terms. They expect axes to count from the front and, unless they say so, operands of one type.
"""
