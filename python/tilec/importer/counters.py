"""Finds a Python counter that a model consults, as in `if self.calls > 10`.

Two traces of such a model agree, and yet a later call would differ.
"""

from collections.abc import Callable, Sequence
from typing import Any

from tilec.importer.objects import Change

STEPS = ("add", "radd", "sub")
QUESTIONS = ("lt", "le", "gt", "ge", "eq", "ne", "bool", "mod", "and", "floordiv", "truediv", "mul")


def watched(number: float, on_question: Callable[[], None]) -> float:
    """The same number. It can be counted on unnoticed, and so can its successors."""
    kind = type(number)

    def step(name: str) -> Callable[..., Any]:
        def method(self: float, other: Any) -> Any:
            result = getattr(kind, name)(self, other)
            return type(self)(result) if type(result) is kind else result

        return method

    def question(name: str) -> Callable[..., Any]:
        def method(*operands: Any) -> Any:
            on_question()
            return getattr(kind, name)(*operands)

        return method

    methods = {f"__{name}__": step(f"__{name}__") for name in STEPS}
    methods |= {f"__{n}__": question(f"__{n}__") for n in QUESTIONS if hasattr(kind, f"__{n}__")}
    return type(kind.__name__, (kind,), methods | {"__hash__": kind.__hash__})(number)


class Counters:
    """Watches, during a second call, the numbers that a first call changed."""

    def __init__(self, changes: Sequence[Change]) -> None:
        self.asked = list[Change]()
        for change in changes:
            if type(change.new) in (int, float) and isinstance(change.container, dict | list):
                self.watch(change)

    def watch(self, change: Change) -> None:
        change.container[change.key] = watched(change.new, lambda: self.asked.append(change))

    def consulted(self) -> list[str]:
        """Those that were asked about, and have changed again. A cached size has not."""
        return [c.path for c in list(self.asked) if c.container[c.key] != c.new]
