"""Runs clang-tidy on the project's own files in the given build folders."""

import argparse
import functools
import json
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
FOLDERS = [ROOT / name for name in ("src", "tests", "examples", "benchmarks", "dev")]
# The steps for each function. The default is five times as many, and CI has no time for them.
ANALYZER_BUDGET = "-Xclang -analyzer-config -Xclang max-nodes=45000"


def commands_in(builds: list[Path]) -> dict[Path, dict[str, str]]:
    """One for each file, even if it is compiled in several ways."""
    entries = [
        entry
        for build in builds
        for entry in json.loads((build / "compile_commands.json").read_text())
    ]
    for entry in entries:  # Clang cannot read GCC's precompiled header
        entry["command"] = re.sub(r"-include \S+cmake_pch\.hxx", "", entry["command"])
    by_file = {Path(entry["file"]).resolve(): entry for entry in entries}
    return {
        file: entry for file, entry in by_file.items() if any(map(file.is_relative_to, FOLDERS))
    }


def is_clean(build: Path, source: Path) -> bool:
    # The commands are GCC's, and may hold optimization flags that Clang lacks.
    options = ["--quiet", "--extra-arg=-Wno-ignored-optimization-argument", f"-p={build}"]
    options += [f"--extra-arg={word}" for word in ANALYZER_BUDGET.split()]
    if not source.is_relative_to(ROOT / "src"):
        options.append("--checks=-clang-analyzer-*")  # it would spend its time inside Kokkos
    tool = Path(sys.executable).with_name("clang-tidy")
    result = subprocess.run([tool, *options, source], capture_output=True, text=True)
    if result.returncode != 0:
        print(result.stdout, result.stderr, sep="", flush=True)
    return result.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int)
    parser.add_argument("builds", type=Path, nargs="+")
    arguments = parser.parse_args()
    jobs = commands_in(arguments.builds)
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(arguments.jobs) as pool:
        Path(folder, "compile_commands.json").write_text(json.dumps(list(jobs.values())))
        clean = sum(pool.map(functools.partial(is_clean, Path(folder)), sorted(jobs, reverse=True)))
    print(f"clang-tidy: {clean} of {len(jobs)} files are clean")
    return 0 if clean == len(jobs) else 1


if __name__ == "__main__":
    sys.exit(main())
