"""The Python objects around a model, which tracing runs through and must leave as they were."""

import contextlib
import copyreg
import dis
import functools
import logging
import sysconfig
import types
from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from tilec.importer.pytorch_names import OUR_FOLDER

# What they refer to belongs to the whole process.
OPAQUE = (type, types.ModuleType, types.FunctionType, logging.Logger, torch.Tensor, np.ndarray)
PLAIN = (str, bytes, int, float, type(None))
MISSING = object()
LIBRARIES = [OUR_FOLDER, *(Path(sysconfig.get_path(n)) for n in ("stdlib", "purelib", "platlib"))]


class GlobalCell:
    """A global variable, in the form that a closure's has."""

    __slots__ = ("name", "scope")

    def __init__(self, scope: dict[str, Any], name: str) -> None:
        self.scope, self.name = scope, name

    @property
    def cell_contents(self) -> Any:
        return self.scope[self.name]

    @cell_contents.setter
    def cell_contents(self, value: Any) -> None:
        self.scope[self.name] = value


def slot_names(value: Any) -> list[str]:
    if isinstance(value, types.CellType | GlobalCell):
        return ["cell_contents"]
    return copyreg._slotnames(type(value))  # type: ignore[attr-defined]


def members(value: Any) -> dict[Any, Any]:
    """What a container holds, or an object's slots. Its other attributes are in a container."""
    if isinstance(value, dict):
        # A subclass may make its values on demand.
        return dict(dict.items(value))
    if isinstance(value, list | tuple | set | deque):
        return dict(enumerate(value))
    slots = {}
    for name in slot_names(value):
        with contextlib.suppress(AttributeError, ValueError):  # It is empty.
            slots[name] = getattr(value, name)
    return slots


@functools.cache
def is_library(file: str) -> bool:
    return any(map(Path(file).is_relative_to, LIBRARIES))


def is_users_class(kind: type) -> bool:
    functions = (x for x in vars(kind).values() if isinstance(x, types.FunctionType))
    return any(not is_library(function.__code__.co_filename) for function in functions)


def variables(value: Any) -> dict[str, Any]:
    """What the user's own function or module can reach without an argument, as a hook does."""
    if isinstance(value, torch.nn.Module):
        kinds = (kind for kind in reversed(type(value).__mro__) if is_users_class(kind))
        return {k: x for kind in kinds for k, x in vars(kind).items() if not k.startswith("__")}
    if not isinstance(value, types.FunctionType) or is_library(value.__code__.co_filename):
        return {}
    code, outer = value.__code__, value.__globals__
    cells = dict(zip(code.co_freevars, value.__closure__ or (), strict=True))
    found = {name: outer[name] for name in code.co_names if name in outer}
    stored = {step.argval for step in dis.get_instructions(code) if step.opname == "STORE_GLOBAL"}
    return found | {name: GlobalCell(outer, name) for name in stored & found.keys()} | cells


def walk(roots: Mapping[str, Any], enters_code: bool = False) -> Iterator[tuple[str, Any]]:
    """Every object that can be reached, once, with the shortest path to it."""
    queue, seen = deque(roots.items()), dict[int, Any]()
    while queue:
        path, value = queue.popleft()
        if isinstance(value, PLAIN) or id(value) in seen:
            continue
        seen[id(value)] = value
        yield path, value
        if enters_code:
            queue.extend(variables(value).items())
        if not isinstance(value, OPAQUE):
            queue.append((path, getattr(value, "__dict__", None)))
            queue.extend((child_path(path, key), part) for key, part in members(value).items())


def child_path(path: str, key: Any) -> str:
    """A module's parts are named as its attributes."""
    is_silent = key in ("_modules", "_buffers", "_parameters", "cell_contents")
    return path if is_silent else f"{path}.{key}".lstrip(".")


def holds_arrays(value: Any) -> bool:
    return any(isinstance(part, torch.Tensor | np.ndarray) for _, part in walk({"": value}))


def is_same(a: Any, b: Any) -> bool:
    return a is b or (isinstance(a, PLAIN) and type(a) is type(b) and a == b)


@dataclass
class Change:
    path: str
    container: Any
    key: Any
    old: Any
    new: Any


class Snapshot:
    """What each object held, to compare with and to go back to."""

    def __init__(self, roots: Mapping[str, Any], enters_code: bool = False) -> None:
        found = ((path, x) for path, x in walk(roots, enters_code) if not isinstance(x, OPAQUE))
        self.saved = [(path, value, members(value)) for path, value in found]
        memos = (x for _, x, _ in self.saved if isinstance(x, functools._lru_cache_wrapper))
        self.misses = {memo: memo.cache_info().misses for memo in memos}

    def changes(self) -> list[Change]:
        changes = []
        for path, value, old in self.saved:
            new = members(value)
            for key in old | new:
                before, after = old.get(key, MISSING), new.get(key, MISSING)
                if not is_same(before, after):
                    changes.append(Change(child_path(path, key), value, key, before, after))
        return changes

    def restore(self) -> None:
        changed = {id(change.container) for change in self.changes()}
        for _, value, old in self.saved:
            if id(value) in changed:
                put_back(value, old)
        for memo, misses in self.misses.items():
            if memo.cache_info().misses != misses:
                memo.cache_clear()


def put_back(value: Any, old: dict[Any, Any]) -> None:
    if isinstance(value, dict | list | set | deque):
        value.clear()
        fill = value.update if isinstance(value, dict | set) else value.extend
        fill(old if isinstance(value, dict) else old.values())
        return
    for name in members(value).keys() - old.keys():
        delattr(value, name)
    for name, part in old.items():
        setattr(value, name, part)
