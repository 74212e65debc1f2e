#!/usr/bin/env python3
"""How the time and memory of tilec and tile-sim grow with ten times the layers, batch or tiles."""

import argparse
import json
import struct
import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from measure import Command, Failed, Usage, measure, print_table, typical

ROOT = Path(__file__).resolve().parent.parent
WIDTH = 256
GROWTH = 10

WEIGHT = "ml_program.global private @{key}(#ml_program.extern<{type}>) : {type}\n"
FUNCTION = """
func.func @main(%x0: {x} {{ml_program.identifier = "x"}}) -> {x} {{{body}
  return %x{last} : {x}
}}
"""
LAYER = """
  %up{n} = ml_program.global_load_const @layer{n}.up : {up}
  %down{n} = ml_program.global_load_const @layer{n}.down : {down}
  %zero{n} = arith.constant dense<0.0> : {hidden}
  %h{n} = linalg.matmul ins(%x{n}, %up{n} : {x}, {up}) outs(%zero{n} : {hidden}) -> {hidden}
  %a{n} = linalg.tanh ins(%h{n} : {hidden}) outs(%zero{n} : {hidden}) -> {hidden}
  %x{next} = linalg.matmul ins(%a{n}, %down{n} : {hidden}, {down}) outs(%x{n} : {x}) -> {x}"""


@dataclass(frozen=True)
class Size:
    layers: int = 8
    batch: int = 256
    tiles: int = 1472


SMALL_SIZES = {"layers": Size(), "batch": Size(), "tiles": Size(tiles=147)}


def tensor(rows: int, columns: int) -> str:
    return f"tensor<{rows}x{columns}xf16>"


def network(size: Size) -> tuple[str, dict[str, tuple[int, int]]]:
    """Residual MLPs, and their weights' shapes. No two have one width, so no repeat forms."""
    x, body, weights = tensor(size.batch, WIDTH), "", dict[str, tuple[int, int]]()
    for n in range(size.layers):
        # Alternately above and below, so that the mean width does not grow with the depth.
        width = 2 * WIDTH + (n + 1) // 2 * (-4 if n % 2 else 4)
        weights |= {f"layer{n}.up": (WIDTH, width), f"layer{n}.down": (width, WIDTH)}
        types = {
            "up": tensor(WIDTH, width),
            "down": tensor(width, WIDTH),
            "hidden": tensor(size.batch, width),
        }
        body += LAYER.format(n=n, next=n + 1, x=x, **types)
    declarations = "".join(WEIGHT.format(key=key, type=tensor(*n)) for key, n in weights.items())
    return declarations + FUNCTION.format(x=x, body=body, last=size.layers), weights


def write_tensors(path: Path, shapes: dict[str, tuple[int, int]]) -> None:
    """A safetensors file of small f16 values. No time depends on them."""
    header, end = {}, 0
    for key, (rows, columns) in shapes.items():
        start, end = end, end + 2 * rows * columns
        header[key] = {"dtype": "F16", "shape": [rows, columns], "data_offsets": [start, end]}
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    with path.open("wb") as file:
        file.write(struct.pack("<Q", len(text)) + text)
        for rows, columns in shapes.values():
            file.write(struct.pack("<4e", 0.03, -0.01, 0.02, -0.04) * (rows * columns // 4))


def measure_size(size: Size, options: argparse.Namespace) -> dict[str, Usage]:
    with tempfile.TemporaryDirectory() as name:
        model, package, inputs = (
            Path(name, f) for f in ("model.mlir", "model.pkg", "x.safetensors")
        )
        text, weights = network(size)
        model.write_text(text)
        write_tensors(model.with_name("weights.safetensors"), weights)
        write_tensors(inputs, {"x": (size.batch, WIDTH)})
        commands: dict[str, Command] = {
            "tilec": [model, "-o", package, f"--tiles={size.tiles}"],
            "tile-sim": [package, "--input", inputs, "--output-dir", name],
        }
        return {
            tool: typical(
                [measure([options.bin / tool, *words], 600) for _ in range(options.repeats)]
            )
            for tool, words in commands.items()
        }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3, help="times are medians of this many")
    parser.add_argument("--bin", type=Path, default=ROOT / "build" / "bin")
    options = parser.parse_args()

    rows = []
    for axis, small in SMALL_SIZES.items():
        count = getattr(small, axis)
        before = measure_size(small, options)
        after = measure_size(replace(small, **{axis: GROWTH * count}), options)
        rows += [
            {
                "grows": f"{axis}, {count} to {GROWTH * count}",
                "program": tool,
                "s before": before[tool].seconds,
                "s after": after[tool].seconds,
                "× time": after[tool].seconds / before[tool].seconds,
                "MiB before": before[tool].mebibytes,
                "MiB after": after[tool].mebibytes,
                "× memory": after[tool].mebibytes / before[tool].mebibytes,
            }
            for tool in before
        ]
    print_table(rows)
    return 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (Failed, OSError) as failure:
        sys.exit(f"error: {failure}")
