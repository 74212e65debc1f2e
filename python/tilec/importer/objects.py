"""The Python objects around a model, which tracing runs through and must leave as they were."""

import copyreg
import logging
import types
from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

# What they refer to belongs to the whole process.
OPAQUE = (type, types.ModuleType, types.FunctionType, logging.Logger, torch.Tensor, np.ndarray)
PLAIN = (str, bytes, int, float, type(None))
MISSING = object()


def slot_names(value: Any) -> list[str]:
    return copyreg._slotnames(type(value))  # type: ignore[attr-defined]


def members(value: Any) -> dict[Any, Any]:
    """What a container holds, or an object's slots. Its other attributes are in a container."""
    if isinstance(value, dict):
        return dict(value.items())
    if isinstance(value, list | tuple | set | deque):
        return dict(enumerate(value))
    return {name: getattr(value, name) for name in slot_names(value) if hasattr(value, name)}


def walk(roots: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """Every object that can be reached, once, with the shortest path to it."""
    queue, seen = deque(roots.items()), dict[int, Any]()
    while queue:
        path, value = queue.popleft()
        if isinstance(value, PLAIN) or id(value) in seen:
            continue
        seen[id(value)] = value
        yield path, value
        if not isinstance(value, OPAQUE):
            queue.append((path, getattr(value, "__dict__", None)))
            queue.extend((child_path(path, key), part) for key, part in members(value).items())


def child_path(path: str, key: Any) -> str:
    """A module's parts are named as its attributes."""
    return path if key in ("_modules", "_buffers", "_parameters") else f"{path}.{key}".lstrip(".")


def holds_arrays(value: Any) -> bool:
    return any(isinstance(part, torch.Tensor | np.ndarray) for _, part in walk({"": value}))


def is_same(a: Any, b: Any) -> bool:
    return a is b or (isinstance(a, PLAIN) and type(a) is type(b) and a == b)


@dataclass
class Change:
    path: str
    container: Any
    old: Any
    new: Any


class Snapshot:
    """What each object held, to compare with and to go back to."""

    def __init__(self, roots: Mapping[str, Any]) -> None:
        found = ((path, x) for path, x in walk(roots) if not isinstance(x, OPAQUE))
        self.saved = [(path, value, members(value)) for path, value in found]

    def changes(self) -> list[Change]:
        changes = []
        for path, value, old in self.saved:
            new = members(value)
            for key in old | new:
                before, after = old.get(key, MISSING), new.get(key, MISSING)
                if not is_same(before, after):
                    changes.append(Change(child_path(path, key), value, before, after))
        return changes

    def restore(self) -> None:
        changed = {id(change.container) for change in self.changes()}
        for _, value, old in self.saved:
            if id(value) in changed:
                put_back(value, old)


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
