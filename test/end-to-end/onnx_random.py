"""Random forms of the operators that have the most attributes.

Each function takes a `random.Random`, and gives a model with its inputs. They keep to the forms
that ONNX Runtime computes as the standard says.
"""

import numpy as np

from onnx_models import Input, ints, normal, one_node

PADDINGS = ["NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"]


def several(r, count, low, high):
    return [r.randint(low, high) for _ in range(count)]


def window(r):
    """The sizes of an image, and the attributes of a window on it."""
    rank, padding = r.randint(1, 3), r.choice(PADDINGS)
    kernel = several(r, rank, 2, 3)
    attributes = {"kernel_shape": kernel, "strides": several(r, rank, 1, 2), "auto_pad": padding}
    if padding == "NOTSET":
        attributes |= {"pads": several(r, 2 * rank, 0, 1), "dilations": several(r, rank, 1, 2)}
    return several(r, rank, 5, 7), attributes


def convolution(r):
    (image, attributes), groups = window(r), r.choice([1, 2, 4])
    weight = normal(4, 4 // groups, *attributes["kernel_shape"])
    return one_node("Conv", 22, normal(2, 4, *image), weight, normal(4), group=groups, **attributes)


def transposed_convolution(r):
    (image, attributes), groups = window(r), r.choice([1, 2])
    if attributes["auto_pad"] == "NOTSET":
        attributes["output_padding"] = [r.randrange(n) for n in attributes["strides"]]
    weight, bias = normal(2, 2, *attributes["kernel_shape"]), normal(2 * groups)
    return one_node(
        "ConvTranspose", 22, normal(1, 2, *image), weight, bias, group=groups, **attributes
    )


def integer_convolution(r):
    image, attributes = window(r)
    x, weight = np.uint8(abs(normal(1, 2, *image)) * 60), normal(3, 2, *attributes["kernel_shape"])
    weight, zeros = np.uint8(abs(weight) * 60), (np.uint8(30), np.uint8(70))
    return one_node("ConvInteger", 17, x, weight, *zeros, **attributes)


def quantized_convolution(r):
    image, attributes = window(r)
    x, weight = np.uint8(abs(normal(1, 2, *image)) * 60), normal(3, 2, *attributes["kernel_shape"])
    grid = np.float32(0.125), np.uint8(40)
    operands = x, *grid, np.uint8(abs(weight) * 60), *grid, np.float32(2), np.uint8(128)
    return one_node("QLinearConv", 17, *operands, **attributes)


def pool(op, **choices):
    def generate(r):
        image, attributes = window(r)
        attributes |= {key: r.choice(values) for key, values in choices.items()}
        attributes["ceil_mode"] = r.randint(0, 1) if attributes["auto_pad"] == "NOTSET" else 0
        outputs = r.randint(1, 2) if op == "MaxPool" else 1
        return one_node(op, 22, normal(2, 2, *image), outputs=outputs, **attributes)

    return generate


def resize(r):
    x, mode = normal(1, 2, *several(r, 2, 1, 7)), r.choice(["nearest", "linear", "cubic"])
    mappings = ["half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "asymmetric"]
    mappings += ["align_corners", "tf_half_pixel_for_nn"]
    attributes = {"mode": mode, "coordinate_transformation_mode": r.choice(mappings)}
    if mode == "nearest":
        roundings = ["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"]
        attributes["nearest_mode"] = r.choice(roundings)
    if mode == "cubic":
        attributes |= {"exclude_outside": r.randint(0, 1), "cubic_coeff_a": r.choice([-0.5, -0.75])}
    if r.random() < 0.5:
        return one_node(
            "Resize", 19, x, None, None, ints(1, 2, *several(r, 2, 1, 12)), **attributes
        )
    scales = np.float32([1, 1, r.choice([1.3, 2, 2.5]), r.choice([1.5, 3])])
    return one_node("Resize", 19, x, None, scales, **attributes)


def grid_sample(r):
    rank, mode = r.choice([(2, "linear"), (2, "nearest"), (2, "cubic"), (3, "linear")])
    padding, corners = r.choice(["zeros", "border", "reflection"]), r.randint(0, 1)
    x, grid = normal(2, 2, *several(r, rank, 2, 5)), Input(normal(2, *several(r, rank, 2, 3), rank))
    return one_node(
        "GridSample", 20, x, grid, mode=mode, padding_mode=padding, align_corners=corners
    )


def strided_slice(r):
    starts, ends = (ints(*r.choices([*range(-5, 9), 2**62], k=2)) for _ in range(2))
    steps = ints(*r.choices([-3, -1, 1, 2], k=2))
    return one_node("Slice", 17, normal(5, 2, 6), starts, ends, ints(-1, 0), steps)


def pad(r):
    mode = r.choice(["constant", "edge", "reflect", "wrap"])
    pads = ints(*several(r, 4, -1 if mode == "constant" else 0, 3))
    return one_node("Pad", 19, normal(4, 2, 5), pads, np.float32(7), ints(-1, 0), mode=mode)


def recurrent(op, gates, functions, **choices):
    def generate(r):
        direction = r.choice(["forward", "reverse", "bidirectional"])
        ways, hidden = 1 + (direction == "bidirectional"), 3
        attributes = {key: r.choice(values) for key, values in choices.items()}
        attributes |= {"direction": direction, "hidden_size": hidden, "clip": r.choice([None, 0.7])}
        if r.random() < 0.3:
            names = r.choices(["Relu", "Softsign", "LeakyRelu", "HardSigmoid"], k=functions * ways)
            settings = {
                "activation_alpha": [0.3] * len(names),
                "activation_beta": [0.4] * len(names),
            }
            attributes |= {"activations": names, **settings}
        optional = [
            normal(ways, 2 * gates * hidden),
            Input(np.int32([4, 2])),
            Input(normal(ways, 2, hidden)),
        ]
        optional += [Input(-normal(ways, 2, hidden)), normal(ways, 3 * hidden)] * (op == "LSTM")
        weights = normal(ways, gates * hidden, 5), normal(ways, gates * hidden, hidden) / 2
        given = [r.choice([operand, operand, None]) for operand in optional]
        return one_node(
            op, 22, normal(4, 2, 5), *weights, *given, outputs=2 + (op == "LSTM"), **attributes
        )

    return generate


def reduction(r):
    names = "L1 L2 LogSum LogSumExp Max Mean Min Prod Sum SumSquare"
    axes, keep = ints(*r.sample([-3, 1, -1], r.randint(0, 3))), r.randint(0, 1)
    op, x = f"Reduce{r.choice(names.split())}", abs(normal(2, 3, 4))
    return one_node(op, 18, x, axes, keepdims=keep, noop_with_empty_axes=r.randint(0, 1))


FAMILIES = {
    "Conv": convolution,
    "ConvTranspose": transposed_convolution,
    "ConvInteger": integer_convolution,
    "QLinearConv": quantized_convolution,
    "MaxPool": pool("MaxPool", storage_order=[0, 1]),
    "AveragePool": pool("AveragePool", count_include_pad=[0, 1]),
    "LpPool": pool("LpPool", p=[1, 2, 3]),
    "Resize": resize,
    "GridSample": grid_sample,
    "Slice": strided_slice,
    "Pad": pad,
    "RNN": recurrent("RNN", 1, 1),
    "GRU": recurrent("GRU", 3, 2, linear_before_reset=[0, 1]),
    "LSTM": recurrent("LSTM", 4, 3, input_forget=[0, 1]),
    "Reduce": reduction,
}
