"""Writes the array seeds with numpy and safetensors themselves.

The unit tests read them too, as files that we did not write.
Each `values` is [[0, 1, 2], [3, 4, 5]].
"""

from pathlib import Path
from unittest import mock

import numpy as np
from safetensors.numpy import save_file

SEEDS = Path(__file__).parent
VALUES = np.arange(6, dtype=np.float32).reshape(2, 3)


def write_npy(name: str, array: np.ndarray, version: int = 1) -> None:
    with (SEEDS / "npy" / f"{name}.npy").open("wb") as file:
        np.lib.format.write_array(file, array, version=(version, 0))


def main() -> None:
    write_npy("f32", VALUES)
    write_npy("f16-version-2", VALUES.astype(np.float16), version=2)
    write_npy("f64-version-3", VALUES.astype(np.float64), version=3)
    write_npy("i32-big-endian-fortran", np.asfortranarray(VALUES.astype(">i4")))
    write_npy("u8", VALUES.astype(np.uint8))
    write_npy("bf16", (VALUES.view(np.uint32) >> 16).astype(np.uint16).view("V2"))
    write_npy("bool-scalar", np.array(True))
    write_npy("empty", np.zeros((0, 3), np.int64))

    arrays = {"values": VALUES, "ids": np.array([7, -1])}
    np.savez(SEEDS / "npz" / "stored.npz", **arrays)
    np.savez_compressed(SEEDS / "npz" / "deflated.npz", **arrays)
    with mock.patch("zipfile.ZIP64_LIMIT", 0):  # The form that an archive over 2 GiB takes.
        np.savez(SEEDS / "npz" / "zip64.npz", **arrays)
    save_file(arrays, SEEDS / "safetensors" / "two.safetensors", metadata={"format": "pt"})


if __name__ == "__main__":
    main()
