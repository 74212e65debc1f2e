import os
import sys

from programs import BIN, PYTHON_PACKAGE

# For the tests and for the processes that they start.
sys.path.insert(0, str(PYTHON_PACKAGE))
os.environ["PYTHONPATH"] = str(PYTHON_PACKAGE)
os.environ["TILEC_PYTHON"] = sys.executable
os.environ["TILEC_BIN"] = str(BIN)
