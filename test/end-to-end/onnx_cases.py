"""What ONNX's own tests leave out: each kind of fault that the importer has had, and its kin."""

import numpy as np

from onnx_models import Input, ints, normal, one_node, parsed

BYTES = np.uint8([[[[3, 200], [255, 100]]]])
IMAGE, ROWS = normal(1, 4, 7, 6), normal(3, 5)
WILD = np.float32([[0.5, np.nan, 2, -3], [np.inf, -np.inf, 0, 1]])
LARGE = ints(16777217, 1700000000123, -123456789, 7)
HALVES = (10 * normal(2, 1024)).astype(np.float16)
f32, i8, u8 = np.float32, np.int8, np.uint8

INTEGERS = {
    "large quotients": one_node("Div", 17, LARGE, Input(ints(1, 1000, 10, -2))),
    "large remainders": one_node("Mod", 17, LARGE, Input(ints(3, -1000, 10, -2))),
    "large powers": one_node("Pow", 17, ints(3, -7, 2), ints(33, 11, 0)),
    "large sum": one_node("ReduceSum", 17, LARGE),
    "large running sum": one_node("CumSum", 17, LARGE, np.array(0)),
    "large product": one_node("MatMul", 17, LARGE[None], ints(3, 1, 5, 7)[:, None]),
    "mean of integers": one_node("ReduceMean", 17, np.int32([[-7, 2], [7, 2]]), axes=[1]),
    "unsigned quotient": one_node("Div", 17, np.uint32([4_000_000_000, 9]), np.uint32([7, 2**31])),
    "unsigned order": one_node("Less", 17, np.uint64([2**63, 1]), np.uint64([5, 2**63])),
    "unsigned maximum": one_node("Max", 17, np.uint32([2**31, 1]), np.uint32([5, 2**31])),
    "unsigned to float": one_node("Cast", 17, np.uint32([4_000_000_000]), to=1),
    "float to byte": one_node("Cast", 17, f32([200.5, 3]), to=2),
    "bytes divided": one_node("Div", 17, BYTES, u8(7)),
    "bytes located": one_node("ArgMax", 17, BYTES, axis=3),
    "bytes pooled": one_node("MaxPool", 17, BYTES, kernel_shape=[2, 1]),
    "negative bytes pooled": one_node(
        "MaxPool", 17, ~i8(BYTES // 2), kernel_shape=[2, 2], pads=[1] * 4
    ),
    "long constant of booleans": one_node("And", 17, normal(150) > 0, normal(1, 150) > 0),
}

FLOATS = {
    "inexact fmod": one_node("Mod", 17, f32([1, 1e8]), f32([0.1, 7]), fmod=1),
    "large logarithm of a sum": one_node("ReduceLogSumExp", 17, 100 * ROWS, axes=[1]),
    "large softplus": one_node("Softplus", 17, f32([-30, 1, 100])),
    "exclusive sum": one_node("CumSum", 17, f32([1, 1e9, 2]), np.array(0), exclusive=1),
    "norm of zeros": one_node("LpNormalization", 17, f32([[0, 0], [3, -4]])),
    "norm with signs": one_node("LpNormalization", 17, ROWS, p=1, axis=0),
    "f16 mean of many": one_node("ReduceMean", 17, np.full((300, 300), 1.5, np.float16)),
    "f16 length": one_node("ReduceL2", 17, HALVES, axes=[1]),
    "f16 RMS norm": one_node("RMSNormalization", 23, HALVES, HALVES[0] / 10),
    "f16 layer norm": one_node("LayerNormalization", 17, HALVES, HALVES[0] / 10),
    "f16 pooled": one_node("GlobalAveragePool", 17, HALVES[None] + np.float16(100)),
    "NaN clipped": one_node("Clip", 17, WILD, f32(0), f32(1)),
    "NaN in a maximum": one_node("Max", 17, WILD, Input(WILD[::-1])),
    "NaN in a minimum": one_node("Min", 17, WILD, Input(WILD[::-1])),
    "NaN rectified": one_node("LeakyRelu", 17, WILD),
    "no infinities sought": one_node("IsInf", 17, WILD, detect_negative=0, detect_positive=0),
}

INDICES = {
    "negative rows": one_node("Gather", 17, ROWS, Input(np.int32([[-1, 0], [2, -3]]))),
    "one row": one_node("Gather", 17, ROWS, Input(-2), axis=-1),
    "negative elements": one_node("GatherElements", 17, ROWS, Input([[-1, 0], [2, -5]]), axis=-1),
    "writes on a negative axis": one_node(
        "ScatterElements", 17, ROWS, Input([[-1], [1]]), normal(2, 1), axis=-1
    ),
    "backwards from past the end": one_node(
        "Slice", 17, ROWS, ints(99), ints(-99), ints(1), ints(-2)
    ),
    "pad that shifts": one_node("Pad", 17, ROWS, ints(1, -2, -1, 3)),
    "wrap": one_node("Pad", 19, ROWS, ints(0, 5, 2, 1), mode="wrap"),
    "reflection of inner axes": one_node(
        "Pad", 17, IMAGE, ints(0, 2, 1, 0, 0, 1, 0, 0), mode="reflect"
    ),
    "unsorted top": one_node("TopK", 17, ROWS, ints(1), sorted=0, outputs=2),
    "softmax of one": one_node("Softmax", 17, f32([1.5])),
    "product of no rows": one_node("MatMul", 17, normal(1, 0, 4), normal(4, 6)),
    "implicit einsum": one_node("Einsum", 17, ROWS, Input(normal(5, 2)), equation="cb,ba"),
    "einsum of three": one_node(
        "Einsum", 17, IMAGE, normal(6, 3), Input(ROWS), equation="...ij,jk,kl->...li"
    ),
    "weighted mean loss": one_node(
        "SoftmaxCrossEntropyLoss", 17, ROWS, Input([0, 4, -100]), abs(normal(5)), ignore_index=-100
    ),
}

GRID = 1.5 * normal(1, 5, 5, 2)
OVERHANG = {"kernel_shape": [3, 3], "strides": [2, 2], "pads": [1] * 4, "ceil_mode": 1}
IMAGES = {
    "overhang": one_node("AveragePool", 19, IMAGE, count_include_pad=1, **OVERHANG),
    "maxima located": one_node("MaxPool", 17, IMAGE, outputs=2, **OVERHANG),
    "global norm": one_node("GlobalLpPool", 17, IMAGE, p=3),
    "depthwise in 3-D": one_node(
        "Conv", 17, normal(1, 4, 3, 4, 4), normal(4, 1, 3, 3, 3), group=4, pads=[1] * 6
    ),
    "depthwise transposed": one_node(
        "ConvTranspose", 17, IMAGE, normal(4, 1, 4, 4), group=4, strides=[2, 2], pads=[1] * 4
    ),
    "points outside": one_node("GridSample", 17, IMAGE, GRID),
    "nearest points": one_node("GridSample", 17, IMAGE, GRID, mode="nearest", align_corners=1),
    "cubic points": one_node(
        "GridSample", 17, IMAGE, GRID, mode="bicubic", padding_mode="reflection"
    ),
    "bilinear points": one_node(
        "GridSample", 17, IMAGE, GRID, mode="bilinear", padding_mode="border"
    ),
    "group norm": one_node("GroupNormalization", 21, IMAGE, normal(4), -normal(4), num_groups=2),
    "attention": one_node("Attention", 23, IMAGE, IMAGE[:, :2], IMAGE[:, 2:], is_causal=1),
    "Runtime's RMS norm": one_node("SimplifiedLayerNormalization", 17, IMAGE, normal(6)),
    "alpha without a bias": one_node("Gemm", 17, normal(3, 8), normal(8, 4), alpha=2.0),
}

OLD_OPSETS = {
    "old hardmax": one_node("Hardmax", 11, IMAGE, axis=2),
    "old softmax": one_node("Softmax", 11, IMAGE),
    "old log softmax": one_node("LogSoftmax", 11, IMAGE, axis=2),
    "old upsample": one_node("Upsample", 9, IMAGE, f32([1, 1, 2, 3]), mode="linear"),
    "older upsample": one_node("Upsample", 7, IMAGE, scales=[1.0, 1.0, 1.5, 2.0]),
    "old resize up": one_node("Resize", 10, IMAGE, f32([1, 1, 1.5, 3])),
    "old resize down": one_node("Resize", 10, IMAGE, f32([1, 1, 0.6, 0.8])),
    "old pad": one_node("Pad", 10, ROWS, pads=[1, 0, 0, 2], value=3.0),
    "old slice": one_node("Slice", 9, ROWS, starts=[1], ends=[-1], axes=[1]),
    "old dropout": one_node("Dropout", 10, ROWS, ratio=0.5),
    "old batch norm": one_node("BatchNormalization", 7, IMAGE, *abs(normal(4, 4))),
    "old boxes": one_node("RoiAlign", 10, IMAGE, f32([[0, 1, 4, 5]]), ints(0), sampling_ratio=2),
}

PIXELS, FILTERS = u8(abs(IMAGE) * 60), i8(normal(3, 4, 2, 2) * 30)
SCALED_FILTERS = FILTERS, f32([0.01, 0.02, 0.03]), i8([0, 0, 0])
QUANTIZED = {
    "zero points": one_node("DequantizeLinear", 17, BYTES, normal(2), BYTES[0, 0, 0], axis=2),
    "no zero point": one_node("QuantizeLinear", 17, 100 * ROWS, f32(0.5)),
    "scales of channels": one_node(
        "QLinearConv",
        17,
        PIXELS,
        f32(0.1),
        u8(50),
        *SCALED_FILTERS,
        f32(0.2),
        u8(128),
        np.int32([500, -900, 0]),
        pads=[1] * 4,
    ),
    "zero points of columns": one_node(
        "MatMulInteger", 17, PIXELS, PIXELS[0, 0, :6, :3], u8(9), u8([1, 200, 3])
    ),
}


def extension(op, *operands, **attributes):
    return one_node(op, 17, *operands, domain="com.microsoft", **attributes)


TOKENS, GAIN = normal(2, 3, 16), normal(16)
FINE, COARSE = (f32(0.031), u8(50)), (f32(0.173), u8(128))
WITH_SUM = ["y", "", "", "sum"]
TURNS = np.cos(normal(9, 4)), np.sin(normal(9, 4))
HEADS = {"num_heads": 4, "kv_num_heads": 2}
QKV = normal(2, 1, 64), Input(normal(2, 1, 32)), Input(-normal(2, 1, 32))
PAST = Input(normal(2, 2, 4, 16)), Input(-normal(2, 2, 4, 16))
EXTENSIONS = {
    "scaled product": extension("FusedMatMul", ROWS, normal(2, 4, 5), alpha=0.3, transB=1),
    "Runtime's GELU": extension("Gelu", TOKENS),
    "GELU with a bias": extension("BiasGelu", TOKENS, GAIN),
    "tanh GELU with a bias": extension("FastGelu", TOKENS, GAIN),
    "norm of a sum": extension(
        "SkipLayerNormalization", TOKENS, Input(TOKENS**2), GAIN, -GAIN, GAIN**2, outputs=WITH_SUM
    ),
    "RMS norm of a sum": extension(
        "SkipSimplifiedLayerNormalization", TOKENS, Input(TOKENS**2), GAIN, outputs=WITH_SUM
    ),
    "quantized sum": extension("QLinearAdd", PIXELS, *FINE, PIXELS[0, 0, 0], *COARSE, *COARSE),
    "quantized product": extension("QLinearMul", PIXELS, *FINE, PIXELS[0, 0, 0], *FINE, f32(0.011)),
    "quantized sigmoid": extension("QLinearSigmoid", PIXELS, *FINE, f32(0.004), u8(0)),
    "quantized leak": extension("QLinearLeakyRelu", PIXELS, *COARSE, *FINE, alpha=0.1),
    "quantized parts": extension("QLinearConcat", *FINE, PIXELS, *FINE, PIXELS, *COARSE, axis=1),
    "quantized mean": extension(
        "QLinearGlobalAveragePool", PIXELS, *FINE, f32(0.007), u8(99), channels_last=1
    ),
    "quantized pool": extension(
        "QLinearAveragePool", PIXELS, *FINE, *COARSE, kernel_shape=[3, 2], pads=[1] * 4
    ),
    "rotation": extension("RotaryEmbedding", TOKENS, Input([[0, 1, 2], [8, 4, 5]]), *TURNS),
    "rotation of pairs": extension(
        "RotaryEmbedding",
        normal(1, 2, 3, 12),
        Input([5]),
        *TURNS,
        interleaved=1,
        rotary_embedding_dim=8,
        num_heads=2,
    ),
    "a prompt of grouped attention": extension(
        "GroupQueryAttention",
        normal(1, 3, 128),
        *[None] * 4,
        Input(np.int32([2])),
        Input(np.int32(3)),
        np.cos(normal(9, 8)),
        np.sin(normal(9, 8)),
        outputs=3,
        do_rotary=1,
        **HEADS,
    ),
    "a step of grouped attention": extension(
        "GroupQueryAttention", *QKV, *PAST, Input(np.int32([4, 2])), np.int32(5), outputs=3, **HEADS
    ),
}

SUM = "body = b (float[?] s, float[?] r) => (float[?] t, float[?] u) { t = Add(s, r) u = Neg(t) }"
STEP = "body = b (int64 i, bool c, float[?, ?] s)"
CONTROL = {
    "both sides": parsed(
        """(float[3, 5] x) => (float[3, 5] y) {
          m = ReduceMin<keepdims = 0>(x)  n = ReduceMax<keepdims = 0>(x)  c = Less(m, n)
          y = If(c) <then_branch = a () => (float[3, 5] p) { p = Exp(x) },
                     else_branch = b () => (float[3, 5] q) { q = Neg(x) }> }""",
        ROWS,
    ),
    "a branch on a size": parsed(
        """(float[3, 5] x) => (float[?, ?] y) <int64[1] four = {4}> {
          n = Shape<end = 1>(x)  c = Greater(n, four)
          y = If(c) <then_branch = a () => (float[?, ?] p) { p = Exp(x) },
                     else_branch = b () => (float[?, ?] q) { q = Concat<axis = 0>(x, x) }> }""",
        ROWS,
    ),
    "a loop that stops early": parsed(
        f"""(float[3, 5] x) => (float[3, 5] y)
        <int64 n = {{9}}, bool go = {{1}}, float top = {{9}}> {{
          y = Loop(n, go, x) <{STEP} => (bool d, float[?, ?] t) {{
            t = Add(s, s)  m = ReduceMax<keepdims = 0>(t)  d = Less(m, top) }}> }}""",
        ROWS,
    ),
    "a loop that never starts": parsed(
        f"""(float[3, 5] x, bool go) => (float[3, 5] y) <int64 n = {{2}}> {{
          y = Loop(n, go, x) <{STEP} => (bool d, float[?, ?] t) {{
            t = Exp(s)  d = Identity(c) }}> }}""",
        ROWS,
        np.array(False),
    ),
    "a loop over rows": parsed(
        f"""(float[3, 5] x) => (float[3, 5] y, float[3, 5] z)
        <bool go = {{1}}, int64 first = {{0}}> {{
          shape = Shape(x)  n = Gather(shape, first)
          y, z = Loop(n, go, x) <{STEP} => (bool d, float[?, ?] t, float[?] u) {{
            u = Gather(s, i)  t = Mul(s, u)  d = Identity(c) }}> }}""",
        ROWS,
    ),
    "a loop that counts": parsed(
        f"""(float[3, 5] x) => (float[?, 5] y) <bool go = {{1}}, int64 last = {{2}}> {{
          y = Loop("", go, x) <{STEP} => (bool d, float[?, ?] t) {{
            t = Concat<axis = 0>(s, x)  d = Less(i, last) }}> }}""",
        ROWS,
    ),
    "a loop that fills a sequence": parsed(
        """(float[3, 5] x) => (float[2, 5] y) <bool go = {1}, int64 n = {2}> {
          none = SequenceEmpty()
          all = Loop(n, go, none) <body = b (int64 i, bool c, seq(float[?]) s)
                                  => (bool d, seq(float[?]) t) {
            row = Gather(x, i)  t = SequenceInsert(s, row)  d = Identity(c) }>
          y = ConcatFromSequence<axis = 0, new_axis = 1>(all) }""",
        ROWS,
    ),
    "a scan backwards": parsed(
        f"""(float[5] h, float[3, 5] x) => (float[5] y, float[3, 5] z) {{
          y, z = Scan<num_scan_inputs = 1, scan_input_directions = [1], {SUM}>(h, x) }}""",
        normal(5),
        ROWS,
    ),
    "a scan on other axes": parsed(
        f"""(float[3] h, float[3, 5] x) => (float[3] y, float[3, 5] z) {{
          y, z = Scan<num_scan_inputs = 1, scan_input_axes = [-1], scan_output_axes = [1],
                      scan_output_directions = [1], {SUM}>(h, x) }}""",
        normal(3),
        ROWS,
    ),
    "computed shapes": parsed(
        """(float[3, 5] x, float[1, 5] w) => (float[?, ?, ?] y, float[?, ?] z, int64[?] r)
        <int64[1] one = {1}, int64[1] rest = {-1}, int64[1] copy = {0},
         int64 back = {-2}, int64 end = {0}> {
          n = Shape<end = 1>(x)  fewer = Sub(n, one)  minus = Sub(fewer, n)
          shape = Concat<axis = 0>(copy, minus, one)  column = Reshape(x, shape)
          wide = Concat<axis = 0>(one, one, fewer)  y = Expand(column, wide)
          sum = Add(x, w)  z = Slice(sum, minus, n)
          size = Size(x)  r = Range(size, end, back) }""",
        ROWS,
        normal(1, 5),
    ),
}

# These need their sizes during the import.
FIXED = {
    "negative points": one_node("GatherND", 17, IMAGE, Input([[0, -1, -7], [-1, 2, 3]])),
    "negative writes": one_node("ScatterND", 17, ROWS, Input([[0, -1], [-2, 0]]), f32([7, 8])),
    "sequences": parsed(
        """(float[3, 5] x) => (float[?, ?] y, int64 n, float[5] r)
        <int64 two = {2}, int64 last = {-1}> {
          rows = SplitToSequence<keepdims = 0>(x)  r = SequenceAt(rows, last)
          parts = SplitToSequence<axis = 1, keepdims = 1>(x, two)  fewer = SequenceErase(parts)
          mapped = SequenceMap<body = b (float[?, ?] a) => (float[?, ?] e) { e = Exp(a) }>(fewer)
          y = ConcatFromSequence<axis = 1, new_axis = 0>(mapped)
          pair = SequenceConstruct(x, x)  n = SequenceLength(pair) }""",
        ROWS,
    ),
    "an optional value": parsed(
        """(float[3, 5] x) => (float[3, 5] y, bool has) {
          o = Optional(x)  has = OptionalHasElement(o)  y = OptionalGetElement(o) }""",
        ROWS,
    ),
}

CASES = INTEGERS | FLOATS | INDICES | IMAGES | OLD_OPSETS | QUANTIZED | EXTENSIONS
CASES |= CONTROL | FIXED
