"""The flags of the tilec program, as keywords."""

import contextlib
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, TypedDict

from tilec.errors import Error
from tilec.tools import StrPath

OUTPUTS = ("stats", "report", "audit", "save_plan")


class Flags(TypedDict, total=False):
    """`no_stream=True` is `--no-stream`, and so on. `tilec --help` explains each."""

    weights: StrPath
    no_weights: bool
    entry: str | Sequence[str]
    # A file, or what its JSON would hold.
    target: StrPath | Mapping[str, Any]
    plan: StrPath | Mapping[str, Any]
    set: Mapping[str, float | str] | Sequence[str]
    tiles: int
    chips: int
    precision: Literal["f32", "f16", "f8"] | None
    # A folder, or samples, each in the form of the example inputs.
    calibrate: StrPath | Sequence[Any]
    verify: StrPath | Sequence[Any]
    dynamic: str | int | Sequence[int]
    shape: str | Sequence[str] | Mapping[str | int, str | Sequence[int | None]]
    no_stream: bool
    no_consolidate: bool
    save_plan: StrPath
    audit: StrPath
    report: StrPath
    stats: StrPath
    threads: int
    verbose: bool
    quiet: bool


def spell_shape(shape: str | Sequence[int | None]) -> str:
    return (
        shape if isinstance(shape, str) else "x".join("?" if n is None else str(n) for n in shape)
    )


def open_sizes(flags: Mapping[str, Any], name: str, number: int, axis: int) -> list[int]:
    """An input's size along its open axis in each program, or none if the flags are malformed."""
    words = spell("dynamic", flags["dynamic"], Path())[0].partition("=")[2].split(",")
    own = "?"
    for flag in spell("shape", flags.get("shape"), Path()):
        key, _, shape = flag.removeprefix("--shape=").rpartition("=")
        own = "".join(shape.split("x")[axis : axis + 1]) if key in (name, str(number)) else own
    try:
        extra = int(own.removeprefix("?") or 0)
        return [int(word) * own.startswith("?") + extra for word in words]
    except ValueError:
        return []


def spell(keyword: str, value: Any, scratch: Path) -> list[str]:
    """The words of one flag. A mapping is written to a file in `scratch`."""
    flag = {"verbose": "-v", "quiet": "-q"}.get(keyword, "--" + keyword.replace("_", "-"))
    match keyword, value:
        case _, None | False:
            values = []
        case _, True:
            return [flag]
        case "shape", {}:
            values = [f"{name}={spell_shape(shape)}" for name, shape in value.items()]
        case "shape" | "entry" | "set", [*each]:
            values = each
        case "set", {}:
            values = [f"{key}={setting}" for key, setting in value.items()]
        case "dynamic", [*sizes]:
            values = [",".join(map(str, sizes))]
        case _, {}:
            file = scratch / f"{keyword}.json"
            file.write_text(json.dumps(value))
            values = [str(file)]
        case _:
            values = [value]
    # Joined to its flag, a value that starts with a dash is still a value.
    return [f"{flag}={value}" for value in values]


def spell_all(flags: Mapping[str, Any], scratch: Path) -> list[str]:
    return [word for keyword, value in flags.items() for word in spell(keyword, value, scratch)]


def protect(model: StrPath, flags: Mapping[str, Any]) -> None:
    """The compiler guards its own inputs, but never sees a file that was imported for it."""
    for keyword in OUTPUTS:
        with contextlib.suppress(OSError):
            if (path := flags.get(keyword)) and Path(path).samefile(model):
                raise Error(f"'{path}' is an input, and would be overwritten")


def check_keywords(flags: Mapping[str, Any]) -> None:
    if unknown := sorted(flags.keys() - Flags.__optional_keys__):
        known = ", ".join(sorted(Flags.__optional_keys__))
        raise TypeError(f"compile() has no keyword '{unknown[0]}'; the flags are: {known}")
