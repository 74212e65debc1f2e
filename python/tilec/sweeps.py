"""`sweep`: import the model if need be, and run the tilec-sweep program on it."""

import json
import os
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Unpack

from tilec.compiler import prepare
from tilec.errors import Error
from tilec.flags import Flags, check_keywords, spell_all
from tilec.tools import StrPath, run_tool


def spell_values(key: str, values: Iterable[Any]) -> str:
    words = [values] if isinstance(values, str) else [str(value) for value in values]
    return f"--vary={key}={','.join(words)}"


def sweep(
    model: Any,
    example_inputs: Any = None,
    *,
    vary: Mapping[str, Iterable[Any]],
    output: StrPath | None = None,
    dims: Mapping[str, int] | None = None,
    dynamic_axes: Mapping[str, int] | int = 1,
    **flags: Unpack[Flags],
) -> list[dict[str, Any]]:
    """Compiles every combination of the values in `vary`, and returns a row for each.

    A key is a key of the target, "precision" or "dynamic". The folder `output` gets sweep.html and
    sweep.csv, and lets a later call resume. The other arguments are those of `compile`.
    """
    check_keywords(flags)
    varied = {key: spell_values(key, values) for key, values in vary.items()}
    options: dict[str, Any] = dict(flags)
    if "dynamic" in varied:
        if options.get("dynamic"):
            raise Error("'dynamic' is varied, and another flag fixes it")
        # One import must hold for all the sizes.
        options["dynamic"] = varied["dynamic"].rpartition("=")[2]
    with tempfile.TemporaryDirectory(prefix="tilec-") as name:
        scratch = Path(name)
        folder = scratch / "sweep" if output is None else Path(output)
        source, _ = prepare(model, example_inputs, dims, dynamic_axes, options, scratch)
        if "dynamic" in varied:
            del options["dynamic"]
        title = os.fspath(model) if isinstance(model, str | os.PathLike) else type(model).__name__
        words = [*varied.values(), *spell_all(options, scratch), f"--title={title}"]
        run_tool("tilec-sweep", source, f"--output={folder}", *words)
        return json.loads((folder / "sweep.json").read_bytes())["rows"]
