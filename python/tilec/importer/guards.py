"""What a trace assumed of its open sizes. It is right only for sizes of which all that holds."""

from collections.abc import Sequence
from typing import Any

import sympy
import torch

from tilec.errors import Error
from tilec.importer.aten.symbols import Symbols
from tilec.importer.linalg.builder import Module
from tilec.importer.linalg.dtypes import UnsupportedError
from tilec.importer.linalg.sizes import Size

Shapes = Sequence[Sequence[Size]]
# The tracer takes any open size to be at least this, without asking, and records no guard.
LEAST_ASSUMED = 2


def expression_of(size: Any) -> Any:
    return sympy.Integer(size) if isinstance(size, int) else size.node.expr


class Guards:
    def __init__(
        self, program: Any, shape_env: Any, names: Sequence[str], inputs: Sequence[torch.Tensor]
    ) -> None:
        self.shape_env = shape_env
        self.shapes = [list(map(expression_of, x.shape)) for x in inputs]
        # How a message spells each symbol: by the first axis that has it.
        self.spelling = {
            size: sympy.Symbol(f"{name}.shape[{axis}]")
            for name, shape in reversed(list(zip(names, self.shapes, strict=True)))
            for axis, size in enumerate(shape)
            if size.is_Symbol
        }
        self.symbols = {s for shape in self.shapes for size in shape for s in size.free_symbols}
        # These may be in terms of symbols that were later found equal to others.
        recorded = self._recorded()
        self.exported, self.seen = (
            list(map(shape_env.replace, recorded)) if recorded else [],
            set(recorded),
        )
        for size, bounds in program.range_constraints.items():
            if bounds.lower > LEAST_ASSUMED:
                self.exported.append(sympy.Ge(size, bounds.lower, evaluate=False))
            if bounds.upper.is_Integer:
                self.exported.append(sympy.Le(size, bounds.upper, evaluate=False))

    def _recorded(self) -> list[Any]:
        if not self.symbols:
            return []
        deferred = self.shape_env.deferred_runtime_asserts.values()
        return [fact.expr for facts in (self.shape_env.guards, *deferred) for fact in facts]

    def conditions(self) -> list[Any]:
        """Those of the export, and those that decompositions have added since."""
        facts = self.exported + [fact for fact in self._recorded() if fact not in self.seen]
        return [fact for fact in dict.fromkeys(facts) if fact.free_symbols <= self.symbols]

    def _axes(self, shapes: Shapes) -> list[tuple[Any, Size]]:
        pairs = zip(self.shapes, shapes, strict=True)
        axes = [axis for pair in pairs for axis in zip(*pair, strict=True) if axis[0].free_symbols]
        return sorted(axes, key=lambda axis: (len(axis[0].free_symbols), not axis[0].is_Symbol))

    def bind(self, symbols: Symbols, shapes: Shapes) -> None:
        for expression, size in self._axes(shapes):
            symbols.bind_size(expression, size)

    def hold_for(self, shapes: Shapes) -> bool:
        symbols = Symbols(Module().function())
        self.bind(symbols, shapes)
        sizes = {symbol: sympy.Integer(size) for symbol, size in symbols.sizes.items()}
        facts = [sympy.Eq(*axis) for axis in self._axes(shapes)] + self.conditions()
        is_large = all(size >= LEAST_ASSUMED for size in sizes.values())
        return is_large and all(fact.xreplace(sizes) == sympy.true for fact in facts)

    def require(self, symbols: Symbols, shapes: Shapes) -> None:
        """Has the compiler check them, once it knows the sizes."""
        f = symbols.f
        for expression, size in self._axes(shapes):
            if (wanted := symbols.size(expression)) != size:
                message = f"the export takes a size of an input to be {self.spelled(expression)}"
                f.require(f.scalar(size).eq(wanted), message)
        for fact in self.conditions():
            message = f"the export holds only if {self.spelled(fact)}; export it at this size"
            try:
                f.require(symbols.truth(fact), message)
            except UnsupportedError:
                raise Error(
                    f"the export holds only if {self.spelled(fact)}, which cannot be checked\n"
                    "  note: fix its sizes with tilec-import --dim, or dims="
                ) from None

    def spelled(self, expression: Any) -> str:
        if expression.is_Relational:
            return (
                f"{self.spelled(expression.lhs)} {expression.rel_op} {self.spelled(expression.rhs)}"
            )
        text = str(expression)
        for symbol in sorted(self.spelling, key=lambda s: -len(s.name)):
            text = text.replace(symbol.name, self.spelling[symbol].name)
        return text
