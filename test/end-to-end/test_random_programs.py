"""A quick run of the random programs, and checks of the generator itself."""

import numpy as np
import pytest

from programs import BIN
from random_programs.check import difference
from random_programs.generate import RECIPES, generate
from random_programs.reference import breaks_bounds, run_reference
from random_programs.run import Settings, check_seeds

COUNT, BATCH = 100, 25


@pytest.mark.parametrize("first", range(0, COUNT, BATCH))
def test_the_simulator_agrees_with_mlir_runner(first):
    settings = Settings(tools=BIN, keep=BIN.parent / "random")
    failures = check_seeds(settings, range(first, first + BATCH))
    assert not failures, "\n".join(failures)


@pytest.mark.parametrize(
    "seed",
    [
        pytest.param(530, id="rows that the host cannot step through"),
        pytest.param(1413, id="a scalar in parts"),
        pytest.param(2137, id="attention whose diagonal alone changes in its loop"),
    ],
)
def test_rare_programs(seed):
    assert check_seeds(Settings(tools=BIN, keep=BIN.parent / "random"), range(seed, seed + 1)) == []


def test_the_quick_run_uses_every_recipe():
    used = {name for seed in range(COUNT) for name in generate(seed).recipes}
    assert used == {recipe.__name__ for recipe in RECIPES}


def test_a_seed_gives_one_program():
    assert generate(5).text == generate(5).text != generate(6).text


def test_the_tolerances_notice_one_wrong_element():
    programs = [generate(seed) for seed in range(BATCH)]
    for program, results in zip(programs, run_reference(programs), strict=True):
        assert breaks_bounds(program, results) is None
        for right, tolerance in zip(results, program.tolerances(), strict=True):
            wrong = right.copy()
            if right.dtype.kind == "f":
                wrong.flat[-1] += 0.1 * np.abs(right).max() or 0.1
            else:
                wrong.flat[-1] = ~wrong.flat[-1]
            assert difference(right, right, tolerance) is None
            assert difference(wrong, right, tolerance)
