#!/usr/bin/env python3
"""Runs clang-tidy on each C++ file of a finished build, skipping those that passed unchanged."""

import argparse
import functools
import hashlib
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CLANG_TIDY = "clang-tidy-22"
PASSED = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "tilec" / "tidy"


@functools.cache
def digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def project_files_by_source(build: Path) -> dict[Path, list[Path]]:
    """Our own files that each compilation read, as Ninja recorded them."""
    log = subprocess.check_output(["ninja", "-C", build, "-t", "deps"], text=True)
    resolve = functools.cache(lambda line: (build / line.strip()).resolve())
    files = {}
    for record in log.split("\n\n"):
        if paths := [resolve(line) for line in record.splitlines()[1:]]:
            files[paths[0]] = [path for path in paths if path.is_relative_to(ROOT)]
    return files


def check(source: Path, build: Path, facts: list[str]) -> str:
    """The findings in one file. `facts` is everything that they depend on."""
    # Without the root, a clone in another folder shares the cache.
    stamp = PASSED / hashlib.sha256(str(facts).replace(str(ROOT), "").encode()).hexdigest()
    if stamp.exists():
        return ""
    command = [CLANG_TIDY, "--quiet", "-p", str(build), str(source)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        return done.stdout or f"{source}: clang-tidy failed\n{done.stderr}"
    stamp.touch()
    return ""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    build = parser.parse_args().build.resolve()

    PASSED.mkdir(parents=True, exist_ok=True)
    version = subprocess.check_output([CLANG_TIDY, "--version"], text=True)
    files = project_files_by_source(build)
    facts = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source = Path(entry["file"]).resolve()
        if source in files and not source.is_relative_to(build):
            read = [ROOT / ".clang-tidy", *files[source]]
            facts[source] = [version, entry["command"], *map(digest, read)]

    failed = 0
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for findings in pool.map(lambda source: check(source, build, facts[source]), facts):
            print(findings, end="", flush=True)
            failed += bool(findings)
    print(f"clang-tidy: findings in {failed} of {len(facts)} files")
    return 1 if failed or not facts else 0


if __name__ == "__main__":
    sys.exit(main())
