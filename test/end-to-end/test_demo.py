import subprocess
import sys

from programs import BIN, DIGITS


def test_the_demo_agrees_with_pytorch_and_writes_a_report(tmp_path):
    command = [sys.executable, DIGITS / "demo.py", "--bin", BIN, "--output-dir", tmp_path]
    output = subprocess.check_output(command, text=True)
    assert "32 of 32 predictions agree" in output
    assert "modelled cycles" in output
    assert "<html" in (tmp_path / "report.html").read_text().lower()
