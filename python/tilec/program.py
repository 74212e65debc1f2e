"""A compiled model."""

import functools
import json
import os
import shutil
import tempfile
import threading
from pathlib import Path
from typing import Any

from tilec import _simulator
from tilec.arrays import from_output, is_torch, to_input
from tilec.calling import Convention, PortCall
from tilec.tools import StrPath, run_tool


class Program:
    """Call it to run the simulator. Its weights are loaded by the first call, and stay loaded."""

    def __init__(
        self,
        path: StrPath,
        convention: Convention | None = None,
        *,
        check: bool = False,
        pad: bool = False,
        threads: int = 0,
    ) -> None:
        """Use `compile` or `load`."""
        self._path = Path(path).absolute()
        self._package = _simulator.Package(os.fsencode(path))
        self.input_names = self._package.input_names
        self.output_names = self._package.output_names
        self._convention = convention or PortCall(self.input_names, self.output_names)
        self._check, self._pad, self._threads = check, pad, threads
        self._running = threading.Lock()

    @functools.cached_property
    def _machine(self) -> _simulator.Simulator:
        return _simulator.Simulator(self._package, self._check, self._pad)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        """The results are torch tensors if any input is one, and otherwise numpy arrays."""
        values = self._convention.flatten(args, kwargs)
        inputs = [to_input(*port) for port in zip(self.input_names, values, strict=True)]
        with self._running:
            outputs = self._machine.run(inputs, self._threads)
        arrays = [from_output(output) for output in outputs]
        return self._convention.unflatten(arrays, any(map(is_torch, values)))

    @functools.cached_property
    def stats(self) -> dict[str, Any]:
        """What `tilec --stats` writes or, for a loaded package, `tile-sim --stats`."""
        with tempfile.TemporaryDirectory() as scratch:
            file = Path(scratch, "stats.json")
            run_tool("tile-sim", self._path, "--timing-only", f"--stats={file}")
            return json.loads(file.read_bytes())

    def report(self, path: StrPath) -> None:
        """Writes the HTML report."""
        run_tool("tile-inspect", self._path, f"--report={os.fspath(path)}")

    def save(self, path: StrPath) -> None:
        """Writes the package, or on failure leaves the previous file as it was."""
        folder = Path(path).parent.resolve(strict=True)
        with tempfile.TemporaryDirectory(dir=folder, prefix=".save-") as scratch:
            shutil.copyfile(self._path, Path(scratch, "model.pkg")).replace(path)


def load(path: StrPath, *, check: bool = False, pad: bool = False, threads: int = 0) -> Program:
    """Opens a package. The keywords are tile-sim's flags."""
    return Program(path, check=check, pad=pad, threads=threads)
