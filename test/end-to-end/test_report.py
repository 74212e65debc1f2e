"""The HTML report in a real browser, and the trace and the diff beside it."""

import json

import pytest

from programs import DIGITS, run

DEMO = DIGITS / "model.mlir"
VIEWS = ["Summary", "Operations", "Memory", "Time"]
MARKUP = "</script><b>"
OPERATION_ROWS = ".operations tr[aria-expanded]"

# An operation takes its name from its weight.
PRODUCT = """
ml_program.global private @"NAME.weight"(#ml_program.extern<TYPE>) : TYPE
func.func @main(%x: TYPE) -> TYPE {
  %w = ml_program.global_load_const @"NAME.weight" : TYPE
  %zero = arith.constant dense<0.0> : TYPE
  %y = linalg.matmul ins(%x, %w : TYPE, TYPE) outs(%zero : TYPE) -> TYPE
  return %y : TYPE
}
"""


def compile_into(folder, model, *flags, exit_code=0):
    outputs = ["-o", folder / "model.pkg", "--report", folder / "report.html"]
    return run(
        "tilec", model, *outputs, "--stats", folder / "stats.json", *flags, exit_code=exit_code
    )


def write_product(folder, name, size):
    model = folder / "model.mlir"
    model.write_text(PRODUCT.replace("NAME", name).replace("TYPE", f"tensor<{size}x{size}xf32>"))
    return model


def stats_in(folder):
    return json.loads((folder / "stats.json").read_text())


def numbers(texts):
    return [int(text.split()[0].replace(",", "")) for text in texts]


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    compile_into(folder, DEMO)
    return folder


def assert_totals_equal(page, stats):
    keys = ["cycles", "io_cycles", "peak_tile_bytes", "resident_bytes", "streamed_bytes"]
    for key in [*keys, "exchange_phases", "transfers"]:
        assert numbers(page.each("#" + key.replace("_", "-"))) == [stats[key]], key


def test_totals_equal_the_stats(page, demo):
    page.open(demo / "report.html")
    assert_totals_equal(page, stats_in(demo))
    assert len(page.each("#largest-costs li")) == 3


def test_a_package_alone_gives_the_same_totals(page, demo, tmp_path):
    run("tile-inspect", demo / "model.pkg", "--report", tmp_path / "report.html")
    page.open(tmp_path / "report.html")
    assert_totals_equal(page, stats_in(demo))


def test_each_view_is_drawn_in_both_themes(page, demo):
    page.open(demo / "report.html")
    for view in VIEWS:
        page.click("nav a", view)
        assert page.each(".view:not([hidden])", "node.className") == [f"view {view.lower()}"]
    pixels = "node.getContext('2d').getImageData(0, 0, node.width, node.height).data.buffer"
    colours = f"new Set(new Uint32Array({pixels})).size"
    assert [count > 1 for count in page.each("canvas", colours)] == [True] * 4

    before = page.each("#timeline canvas", "node.toDataURL()")
    page.click("#theme")
    assert page.each("#timeline canvas", "node.toDataURL()") != before


def test_operations_sort_and_open(page, demo):
    page.open(demo / "report.html")
    page.click("nav a", "Operations")
    while page.each(".operations .controls > button:not([hidden])"):
        page.click(".operations button", "Show more")
    cycles = numbers(page.each(f"{OPERATION_ROWS} > td:nth-child(6)"))
    assert cycles == sorted(cycles, reverse=True)
    assert sum(cycles) == stats_in(demo)["cycles"]

    page.click(OPERATION_ROWS, "train.py:")
    assert len(page.each("tr.detail [role=img]")) == 1
    page.click(OPERATION_ROWS, "train.py:")
    assert page.each("tr.detail") == []

    page.click(".operations th button", "Cycles")
    ascending = numbers(page.each(f"{OPERATION_ROWS} > td:nth-child(6)"))
    assert ascending == sorted(cycles)[: len(ascending)]


def test_a_cost_leads_to_its_operation(page, demo):
    page.open(demo / "report.html")
    name = page.each("#largest-costs a")[0]
    page.click("#largest-costs a")
    assert page.each("tr[aria-expanded=true] > td:first-child") == [name]


def test_memory_names_the_peak_and_any_other_step(page, demo):
    page.open(demo / "report.html")
    page.click("nav a", "Memory")
    assert page.each("#live-tensors h3")[0].startswith("The peak.")
    assert page.each("#live-tensors tbody tr")
    page.click(".memory .plot canvas")
    [heading] = page.each("#live-tensors h3")
    assert page.each("#tooltip")[0].splitlines()[0] in heading
    page.point_at("#tile-map")
    assert "Weights: " in page.each("#tooltip")[0]


def test_the_timeline_zooms_and_picks_a_step(page, demo):
    def span():
        ticks = numbers(page.each("#timeline .x-axis .tick"))
        return ticks[-1] - ticks[0]

    page.open(demo / "report.html")
    page.click("nav a", "Time")
    whole = span()
    page.click("#timeline button", "Zoom in")
    half = span()
    page.pinch("#timeline canvas")
    assert whole > half > span()
    page.click("#timeline canvas")
    assert page.each("#step h2") == page.each("#tooltip")[0].splitlines()[:1]
    page.click("#timeline button", "Show all")
    assert span() == whole
    page.click(".time tr.active")
    assert page.each("#step h2")[0].startswith(f"Step {page.each('.time tr.active td')[0]}:")


def test_markup_in_a_name_stays_text(page, tmp_path):
    compile_into(tmp_path, write_product(tmp_path, MARKUP, 64), "--no-weights", "--tiles", "16")
    page.open(tmp_path / "report.html")
    for view in reversed(VIEWS):
        page.click("nav a", view)
    page.click("nav a", "Operations")
    page.click(OPERATION_ROWS, MARKUP)
    assert MARKUP in page.each("tr[aria-expanded=true] > td:first-child")[0]
    assert page.each("b") == []


def test_a_rejected_plan_is_reported(page, tmp_path):
    flags = ["--no-weights", "--no-stream", "--tiles", "4"]
    error = compile_into(tmp_path, write_product(tmp_path, "wide", 512), *flags, exit_code=3).stderr
    page.open(tmp_path / "report.html")
    [explanation] = page.each(".rejected pre")
    assert explanation.splitlines()[0] in error
    assert_totals_equal(page, stats_in(tmp_path))
    for view in VIEWS:
        page.click("nav a", view)
    assert "too many" in page.each(".memory .alarm")[0]
    assert page.each("#live-tensors tbody tr")


def test_the_trace_covers_the_run(demo, tmp_path):
    run("tile-inspect", demo / "model.pkg", "--trace", tmp_path / "trace.json")
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    steps = [event["args"] for event in events if "step" in event["args"]]
    stats = stats_in(demo)
    assert sum(step["cycles"] for step in steps) == stats["cycles"] + stats["io_cycles"]


def test_the_diff_gives_both_totals(demo, tmp_path):
    compile_into(tmp_path, DEMO, "--precision", "f16")
    diff = run("tile-inspect", demo / "model.pkg", "--diff", tmp_path / "model.pkg").stdout
    [line] = [line for line in diff.splitlines() if line.endswith("  modelled cycles")]
    assert numbers(line.split()[:2]) == [stats_in(demo)["cycles"], stats_in(tmp_path)["cycles"]]
