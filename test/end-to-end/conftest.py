import os
import sys

import pytest

from browser import Browser
from programs import BIN, PYTHON_PACKAGE

# For the tests and for the processes that they start.
sys.path.insert(0, str(PYTHON_PACKAGE))
os.environ["PYTHONPATH"] = str(PYTHON_PACKAGE)
os.environ["TILEC_PYTHON"] = sys.executable
os.environ["TILEC_BIN"] = str(BIN)


pytest.register_assert_rewrite("compiling")


@pytest.fixture
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def chromium(tmp_path_factory):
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
