"""The one error that lists all that a front end cannot compile."""

from collections.abc import Iterable
from typing import NamedTuple

from tilec.errors import Error


class Refusal(NamedTuple):
    operator: str
    # Such as "in 'blocks.0' at model.py:12".
    place: str
    cause: str


def refusal_error(refusals: Iterable[Refusal]) -> Error:
    """An operator that is refused for one cause in many places is named once."""
    places: dict[tuple[str, str], dict[str, None]] = {}
    for operator, place, cause in refusals:
        places.setdefault((operator, cause), {})[place] = None
    lines = [f"cannot compile {', '.join(dict.fromkeys(operator for operator, _ in places))}"]
    for (operator, cause), (first, *others) in places.items():
        more = f" (and in {len(others)} more)" if others else ""
        lines.append(f"  note: {operator} {first}{more}: {cause}")
    return Error("\n".join(lines))
