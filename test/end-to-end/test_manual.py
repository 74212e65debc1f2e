"""The README's and the tutorial's commands do what the pages say, and links lead somewhere."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from programs import BIN, DIGITS, ROOT

pytestmark = pytest.mark.usefixtures("scratch_folder")

README = ROOT / "README.md"
PAGES = [README, *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(\w*).*?\n(.*?)^```", re.DOTALL | re.MULTILINE)


def run_command(line):
    """Its output. A comment may give another exit code than 0."""
    environment = os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(
        line, shell=True, env=environment, capture_output=True, text=True, check=False
    )
    expected = re.search(r"# exits with (\d)", line)
    assert done.returncode == (int(expected[1]) if expected else 0), (line, done.stderr)
    return done.stdout + done.stderr


def without_figures(line):
    """Figures change with the compiler, and so may what a sweep finds to be the limit."""
    return re.sub(r"(?<![a-z_])\d[\d.,]*( [mµ]s\b)?|limited by .*", "#", line)


def readme_commands():
    blocks = BLOCK.findall(README.read_text())
    return "".join(text for language, text in blocks if language == "sh").splitlines()


def test_the_readmes_commands():
    files = {"model.mlir": "model.mlir", "weights.safetensors": "weights.safetensors"}
    for name, source in (
        files | {"pixels.npy": "input_0.npy", "logits.npy": "expected_0.npy"}
    ).items():
        Path(name).symlink_to(DIGITS / source)
    Path("build").symlink_to(BIN.parent)
    for line in readme_commands():
        if line.startswith("tools/dev"):
            assert line.split("#")[0].strip() in (ROOT / ".ci/run").read_text()
        elif not line.startswith("tilec-generate"):
            run_command(line)
    assert Path("model.html").exists()


def test_the_readmes_generation():
    pytest.importorskip("transformers")
    pytest.importorskip("tilec._simulator", reason="this build has no Python package")
    [line] = (line for line in readme_commands() if line.startswith("tilec-generate"))
    assert "Paris" in run_command(line)


def test_the_tutorial():
    pytest.importorskip("transformers")
    pytest.importorskip("tilec._simulator", reason="this build has no Python package")
    output = ""
    for language, text in BLOCK.findall((ROOT / "docs/tutorial.md").read_text()):
        if language == "python":
            subprocess.run([sys.executable, "-c", text], check=True)
        elif language == "sh":
            output = "".join(map(run_command, text.splitlines()))
        else:
            printed = list(map(without_figures, output.splitlines()))
            for line in text.splitlines():
                assert without_figures(line) in printed


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings}


def links_of(page):
    text = re.sub(r"`[^`\n]*`", "", BLOCK.sub("", page.read_text()))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        yield (page.parent / path).resolve() if path else page, anchor


def test_each_link_leads_somewhere():
    broken = [
        f"{page.name}: {target.name}#{anchor}"
        for page in PAGES
        for target, anchor in links_of(page)
        if not target.exists() or (anchor and anchor not in anchors_of(target))
    ]
    assert broken == []


def test_each_page_is_linked_to():
    assert set(PAGES[1:]) <= {
        target for page in PAGES for target, _ in links_of(page) if target != page
    }
