"""The tilec-import program."""

import argparse
import importlib.metadata
import sys
import warnings
from pathlib import Path
from typing import NoReturn

from tilec.errors import Error
from tilec.importer import import_file


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """As in the other programs, the first line holds the error."""
        self.exit(2, f"error: {message}\n{self.format_usage()}")


def dimension(text: str) -> tuple[str, int]:
    name, _, size = text.rpartition("=")
    if not (name and size.isdecimal() and int(size) < 2**63):
        raise argparse.ArgumentTypeError(f"expected NAME=N, not '{text}'")
    return name, int(size)


def main() -> int:
    parser = Parser(
        prog="tilec-import",
        description="Write a model as model.mlir and weights.safetensors, for tilec.",
        epilog="example: tilec-import model.onnx -o model --dim batch_size=1",
    )
    parser.add_argument("source", type=Path, help="ONNX, .pt2, StableHLO or torch-dialect MLIR")
    parser.add_argument("-o", dest="folder", type=Path, required=True, metavar="DIR")
    parser.add_argument(
        "--dim",
        type=dimension,
        action="append",
        default=[],
        metavar="NAME=N",
        help="fix a symbolic dimension",
    )
    version = importlib.metadata.version("tilec")
    parser.add_argument("--version", action="version", version=f"tilec-import {version}")
    arguments = parser.parse_args()
    warnings.showwarning = lambda message, *_, **__: print(f"warning: {message}", file=sys.stderr)
    try:
        import_file(arguments.source, arguments.folder, dict(arguments.dim))
    except (Error, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
