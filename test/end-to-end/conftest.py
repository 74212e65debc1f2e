import os
import sys

import pytest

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
