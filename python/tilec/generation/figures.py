"""What a generation would take on the machine."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Figures:
    """Modelled, with input and output counted. The host's choice of each token is left out."""

    # Of the runs that gave the first logits: the encoder's, and those that read the prompt.
    first_token_cycles: int
    # Of one run of `decode`, which gives a token for each sequence of the batch.
    token_cycles: int
    token_io_cycles: int
    cache_bytes: int
    clock_hz: float

    @staticmethod
    def of(stats: Mapping[str, Any], first_runs: Sequence[str], clock_hz: float) -> "Figures":
        entries = stats["entries"]
        whole = {name: entry["cycles"] + entry["io_cycles"] for name, entry in entries.items()}
        first, io = sum(whole[name] for name in first_runs), entries["decode"]["io_cycles"]
        return Figures(first, whole["decode"], io, stats["state_bytes"], clock_hz)

    @property
    def first_token_seconds(self) -> float:
        return self.first_token_cycles / self.clock_hz

    @property
    def tokens_per_second(self) -> float:
        """For each sequence."""
        return self.clock_hz / self.token_cycles

    def __str__(self) -> str:
        return (
            f"time to the first token  {self.first_token_seconds * 1e3:.3g} ms "
            f"({self.first_token_cycles:,} modelled cycles)\n"
            f"tokens a second          {self.tokens_per_second:,.0f} ({self.token_cycles:,} "
            f"modelled cycles a token, {self.token_io_cycles:,} of them for input and output)\n"
            f"memory for the cache     {self.cache_bytes / 1e6:.3g} MB"
        )
