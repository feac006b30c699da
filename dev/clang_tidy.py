"""Runs clang-tidy on the project's own files in the given build folders."""

import argparse
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
FOLDERS = [ROOT / name for name in ("src", "tests", "examples", "benchmarks")]


def sources_in(build: Path) -> list[Path]:
    entries = json.loads((build / "compile_commands.json").read_text())
    files = {Path(entry["file"]).resolve() for entry in entries}
    return sorted(file for file in files if any(map(file.is_relative_to, FOLDERS)))


def is_clean(job: tuple[Path, Path]) -> bool:
    build, source = job
    # The commands are GCC's, and may hold optimization flags that Clang lacks.
    options = ["--quiet", "--extra-arg=-Wno-ignored-optimization-argument", f"-p={build}"]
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
    jobs = [(build, source) for build in arguments.builds for source in sources_in(build)]
    with ThreadPoolExecutor(arguments.jobs) as pool:
        clean = sum(pool.map(is_clean, jobs))
    print(f"clang-tidy: {clean} of {len(jobs)} files are clean")
    return 0 if clean == len(jobs) else 1


if __name__ == "__main__":
    sys.exit(main())
