"""--precision, --calibrate and --verify."""

import re
from pathlib import Path

import numpy as np
import pytest

from compiling import check, error_of, gemm_modes, repeat_counts, simulate, tilec, write_plan
from models import Model, decoder

pytestmark = pytest.mark.usefixtures("scratch_folder")


def test_each_precision_trades_accuracy_for_memory():
    model, resident = decoder(width=128), []
    for precision, tolerance, modes in [
        ("f32", 1e-5, {"f32"}),
        ("f16", 4e-3, {"f16"}),
        ("f8 --calibrate .", 0.12, {"f8", "f16"}),
    ]:
        stats = check(model, f"--tiles 5 --precision {precision}", tolerance)
        resident.append(stats["resident_bytes"])
        assert gemm_modes() == modes
        assert 3 in repeat_counts()
    assert resident[0] > resident[1] > resident[2]


def uneven_layers(gains, loudness=1):
    """Each layer's first product is louder by its gain, which the second undoes."""
    model = Model()
    x = model.input("x", loudness * model.random.standard_normal((24, 64), np.float32))
    for layer, gain in enumerate(gains):
        hidden = model.linear(f"layers.{layer}.up", x, 96, gain)
        hidden = model.apply("maximumf", hidden, 0)
        x = model.apply("addf", x, model.linear(f"layers.{layer}.down", hidden, 64, 1 / gain))
    return model.returning(x)


def test_each_layer_of_a_repeat_has_scales_of_its_own():
    check(uneven_layers([1, 500, 1 / 500, 1]), "--tiles 8 --precision f8 --calibrate .", 0.1)
    assert repeat_counts() == [4]


def test_calibration_covers_every_sample():
    quiet, loud = (uneven_layers([1, 1], loudness) for loudness in (1, 100))
    loud.save(Path())
    quiet.save(Path("samples/0"))
    flags = "--tiles 8 --precision f8 --calibrate samples"
    tilec(flags)
    assert error_of(loud) > 0.3
    assert "first to go wrong" in tilec(f"{flags} --verify .").stdout
    loud.save(Path("samples/1"))
    tilec(flags)
    assert max(error_of(quiet), error_of(loud)) < 0.1


def test_a_plan_keeps_one_product_out_of_f8():
    model, flags = uneven_layers([1]), "--tiles 8 --precision f8 --calibrate ."
    check(model, flags, 0.1)
    assert gemm_modes() == {"f8"}
    narrow = error_of(model)
    check(model, f"{flags} {write_plan({'*.down': {'precision': 'f16'}})}", narrow)
    assert gemm_modes() == {"f8", "f16"}


@pytest.mark.parametrize(
    ("precision", "tolerance"), [("f16", 4e-3), ("f8 --calibrate .", 0.1)], ids=["f16", "f8"]
)
def test_verify_names_the_layer_that_overflows_and_its_plan_mends_it(precision, tolerance):
    model, flags = uneven_layers([1, 1, 5e4, 1]), f"--tiles 8 --precision {precision} --verify ."
    model.save(Path())
    printed = tilec(flags).stdout
    assert "'layers.2.up' is the first to go wrong" in printed
    assert error_of(model) > 0.1
    Path("plan.json").write_text(re.search(r"^\{$.*^\}$", printed, re.M | re.S)[0])
    assert "No operation goes wrong" in tilec(f"{flags} --plan plan.json").stdout
    assert error_of(model) < tolerance


def test_verify_covers_each_sample_and_passes_a_sound_model():
    model = decoder()
    for folder in (".", "samples/0", "samples/1"):
        model.save(Path(folder))
    printed = tilec("--tiles 8 --precision f16 --verify samples").stdout
    assert "No operation goes wrong" in printed
    assert "2 samples" in printed
    assert re.search(r"^layers.2.mlp.down +f16 +(0.9999|1.0000)", printed, re.M)
    (got,) = simulate(model)
    agreement = np.mean(got.argmax(-1) == model.outputs[0].data.argmax(-1))
    assert f"agrees in {agreement:.1%} of rows" in printed
