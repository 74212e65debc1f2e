"""A compiled model."""

import functools
import json
import os
import shutil
import tempfile
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from tilec import _simulator
from tilec.arrays import from_output, is_torch, to_input
from tilec.calling import Convention, PortCall
from tilec.errors import Error
from tilec.tools import StrPath, run_tool


class Program:
    """Call it to run the simulator. Its weights are loaded by the first call, and stay loaded.

    Its state lasts from call to call. A call that fails or is interrupted leaves it as it was.
    """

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
        self.entries = self._package.entries
        self.input_names = self._package.input_names(self.entries[0])
        self.output_names = self._package.output_names(self.entries[0])
        self._convention = convention
        self._check, self._pad, self._threads = check, pad, threads
        self._running = threading.Lock()

    @functools.cached_property
    def _machine(self) -> _simulator.Simulator:
        return _simulator.Simulator(self._package, self._check, self._pad)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        """The results are torch tensors if any input is one, and otherwise numpy arrays."""
        if len(self.entries) > 1:
            raise Error(f"the program has the entries {self.entries}: use run(entry, *inputs)")
        return self.run(self.entries[0], *args, **kwargs)

    def run(self, entry: str, /, *args: Any, **kwargs: Any) -> Any:
        """Calls one of `entries`. They share their weights and their state."""
        names = self._package.input_names(entry)
        convention = self._convention or PortCall(names, self._package.output_names(entry))
        values = convention.flatten(args, kwargs)
        inputs = [to_input(*port) for port in zip(names, values, strict=True)]
        with self._running:
            outputs = self._machine.run(entry, inputs, self._threads)
        arrays = [from_output(output) for output in outputs]
        return convention.unflatten(arrays, any(map(is_torch, values)))

    @property
    def state(self) -> dict[str, np.ndarray]:
        """Copies of the current values, by name."""
        if not self._package.has_state:
            return {}
        with self._running:
            return {name: from_output(value) for name, value in self._machine.state()}

    def load_state(self, state: Mapping[str, Any]) -> None:
        """Sets all of the state, or else raises and changes nothing."""
        values = {name: to_input(name, value) for name, value in state.items()}
        with self._running:
            self._machine.load_state(values)

    def reset(self) -> None:
        """Gives the state its initial values."""
        if self._package.has_state:
            with self._running:
                self._machine.reset()

    @functools.cached_property
    def stats(self) -> dict[str, Any]:
        """What `tilec --stats` writes or, for a loaded package, `tile-sim --stats`."""

        def timed(*flags: str) -> dict[str, Any]:
            done = run_tool("tile-sim", self._path, "--timing-only", "-q", "--stats=-", *flags)
            return json.loads(done.stdout)

        entries = {entry: timed(f"--entry={entry}") for entry in self.entries}
        first = timed() if len(entries) == 1 else entries[self.entries[0]]
        return first | {
            "entries": {
                entry: {key: stats[key] for key in ("cycles", "io_cycles")}
                for entry, stats in entries.items()
            }
        }

    def report(self, path: StrPath) -> None:
        """Writes the HTML report."""
        run_tool("tile-inspect", self._path, f"--report={os.fspath(path)}")

    def save(self, path: StrPath) -> None:
        """Writes the package, with the initial state. A failure leaves the old file as it was."""
        folder = Path(path).parent.resolve(strict=True)
        with tempfile.TemporaryDirectory(dir=folder, prefix=".save-") as scratch:
            shutil.copyfile(self._path, Path(scratch, "model.pkg")).replace(path)


def load(path: StrPath, *, check: bool = False, pad: bool = False, threads: int = 0) -> Program:
    """Opens a package. The keywords are tile-sim's flags."""
    return Program(path, check=check, pad=pad, threads=threads)
