"""Compare the compiler and the simulator with mlir-runner on random programs.

example: PYTHONPATH=test/end-to-end build/venv/bin/python -m random_programs --count 5000
"""

import argparse
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from .run import TILE_COUNTS, Settings, check_seeds

BATCH = 25


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="random_programs", description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0, help="that of the first program")
    parser.add_argument("--tiles", type=int, nargs="+", default=TILE_COUNTS)
    parser.add_argument(
        "--machines",
        type=int,
        default=2,
        help="tile counts for each program; 0 checks the reference alone",
    )
    parser.add_argument("--bin", type=Path, default=Path(os.environ.get("TILEC_BIN", "build/bin")))
    parser.add_argument("--keep", type=Path, default=Path("build/random"), help="for failing cases")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    options = parser.parse_args()

    settings = Settings(options.bin, options.keep, options.tiles, options.machines)
    seeds, failed = range(options.seed, options.seed + options.count), 0
    batches = [seeds[i : i + BATCH] for i in range(0, len(seeds), BATCH)]
    with ProcessPoolExecutor(options.jobs) as pool:
        for failures in pool.map(partial(check_seeds, settings), batches):
            failed += len(failures)
            for failure in failures:
                print(failure, flush=True)
    print(f"{len(seeds) - failed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
