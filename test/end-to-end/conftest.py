import os
import shutil
import sys
from collections import defaultdict
from pathlib import Path

import pytest

from browser import CHROMIUM, Browser
from programs import BIN, PYTHON_PACKAGE

# For the tests and for the processes that they start.
sys.path.insert(0, str(PYTHON_PACKAGE))
os.environ["PYTHONPATH"] = str(PYTHON_PACKAGE)
os.environ["TILEC_PYTHON"] = sys.executable
os.environ["TILEC_BIN"] = str(BIN)


pytest.register_assert_rewrite("compiling")


HOW_TO_IMPORT = """To run those that lack a Python module:
  tools/install-frameworks
  TILEC_PYTHON=~/.cache/tilec/frameworks/bin/python tools/dev test"""


def pytest_terminal_summary(terminalreporter):
    """pytest's own count takes a skipped file for one test, which hides how much did not run."""
    skipped = defaultdict(set)
    for report in terminalreporter.stats.get("skipped", []):
        reason = report.longrepr[-1].removeprefix("Skipped: ").split(": No module")[0]
        part = "all" if report.when == "collect" else "part"
        skipped[reason].add(f"{part} of {Path(report.fspath).name}")
    if skipped:
        terminalreporter.section("tests that did not run", yellow=True)
    for reason, files in sorted(skipped.items()):
        terminalreporter.line(f"{reason}\n  {', '.join(sorted(files))}")
    if any(reason.startswith("could not import") for reason in skipped):
        terminalreporter.line(HOW_TO_IMPORT)


@pytest.fixture
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def chromium(tmp_path_factory):
    if not shutil.which(CHROMIUM):
        pytest.skip("no browser: install chromium, or name it in TILEC_CHROMIUM")
    browser = Browser(tmp_path_factory.mktemp("profile"))
    yield browser
    browser.close()


@pytest.fixture
def page(chromium):
    """Whatever a test does, the console stays empty and only the page itself is loaded."""
    chromium.resize(1440)
    yield chromium
    assert chromium.complaints() == []
    [request] = set(chromium.requests())
    assert request.startswith("file:")
    chromium.evaluate("localStorage.clear()")
