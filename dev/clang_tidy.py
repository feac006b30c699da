"""Runs clang-tidy on the project's own files in the given build folders.

Most of a file's time goes to its headers, so files that are compiled alike are joined. Their text
is pasted and not included, because several checks look at the main file alone.
"""

import argparse
import json
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
FOLDERS = [ROOT / name for name in ("src", "tests", "examples", "benchmarks", "dev")]
# The steps for each function. The default is five times as many, and CI has no time for them.
ANALYZER_BUDGET = "-Xclang -analyzer-config -Xclang max-nodes=45000"


def sources_of(unit: Path) -> list[Path]:
    """The file itself, or those that CMake has joined in it."""
    if unit.parent.name != "Unity":
        return [unit]
    return [Path(name) for name in re.findall(r'#include "(.*)"', unit.read_text())]


def commands_in(builds: list[Path]) -> dict[Path, str]:
    """One for each file, even if it is compiled in several ways."""
    commands = {
        file.resolve(): entry["command"]
        for build in builds
        for entry in json.loads((build / "compile_commands.json").read_text())
        for file in sources_of(Path(entry["file"]))
    }
    return {file: text for file, text in commands.items() if any(map(file.is_relative_to, FOLDERS))}


def groups_of(commands: dict[Path, str]) -> list[tuple[str, list[Path]]]:
    """The flags and the files, for each folder of each target. The longest come first."""
    groups = defaultdict(list)
    for file, command in sorted(commands.items()):
        flags, output = command.split(maxsplit=1)[1].rsplit(" -o ", 1)
        flags = re.sub(r"-include \S+cmake_pch\.hxx", "", flags)  # Clang cannot read GCC's
        flags = flags.replace("-fsched-pressure", "")
        target = output.partition(".dir/")[0]
        configures_its_headers = file.read_text().startswith("#define")
        groups[flags, target, file if configures_its_headers else file.parent].append(file)
    found = [(flags, files) for (flags, *_), files in groups.items()]
    return sorted(found, key=lambda group: -sum(file.stat().st_size for file in group[1]))


def is_clean(flags: str, files: list[Path]) -> bool:
    options = ["--quiet", f"--config-file={ROOT / '.clang-tidy'}"]
    if not files[0].is_relative_to(ROOT / "src"):
        options.append("--checks=-clang-analyzer-*")  # it would spend its time inside Kokkos
    # The flags are GCC's, and may hold optimizations that Clang lacks.
    compiler = shlex.split(f"{flags} {ANALYZER_BUDGET} -Wno-ignored-optimization-argument")
    # The build reaches src/ through links, in a folder whose headers are not checked.
    folders = [f"-iquote{files[0].parent}", f"-iquote{ROOT / 'src'}"]
    lines = {
        f"{file}:{number}": line
        for file in files
        for number, line in enumerate(file.read_text().splitlines(), 1)
    }
    with tempfile.TemporaryDirectory() as folder:
        joined = Path(folder, f"joined{files[0].suffix}")
        joined.write_text("\n".join([*lines.values(), ""]))
        tool = Path(sys.executable).with_name("clang-tidy")
        result = subprocess.run(
            [tool, *options, joined, "--", *compiler, *folders],
            capture_output=True,
            text=True,
        )
    if result.returncode != 0:
        places = list(lines)
        pattern = re.escape(str(joined)) + r":(\d+)"
        report = re.sub(pattern, lambda at: places[int(at[1]) - 1], result.stdout + result.stderr)
        print(report, flush=True)
    return result.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int)
    parser.add_argument("builds", type=Path, nargs="+")
    arguments = parser.parse_args()
    commands = commands_in(arguments.builds)
    with ThreadPoolExecutor(arguments.jobs) as pool:
        are_clean = all(list(pool.map(lambda group: is_clean(*group), groups_of(commands))))
    print(f"clang-tidy: {len(commands)} files,", "all clean" if are_clean else "with faults")
    return 0 if are_clean else 1


if __name__ == "__main__":
    sys.exit(main())
