from collections.abc import Sequence

import numpy as np

class Input:
    def __init__(
        self, data: np.ndarray, type: str, shape: Sequence[int], is_unsigned: bool, /
    ) -> None: ...

class Output:
    shape: list[int]
    type: str
    def __buffer__(self, flags: int, /) -> memoryview: ...

class Package:
    input_names: list[str]
    output_names: list[str]
    def __init__(self, path: bytes, /) -> None: ...

class Simulator:
    def __init__(self, package: Package, check: bool, pad: bool, /) -> None: ...
    def run(self, inputs: Sequence[Input], threads: int, /) -> list[Output]: ...
