"""What viewbridge's header adds to the time that one file takes to compile."""

import resource
import shlex
import subprocess
import sys
from pathlib import Path

LEVELS = ("Kokkos and Python", "and viewbridge.hpp", "and a call with two Views")
ROUNDS = 3
TARGET = 0.25


def compile_command(build: Path, target: str = "compile_time") -> str:
    """The build's own command, which has Kokkos's launcher for nvcc in front where it needs one."""
    for built in build.glob(f"benchmarks/**/{target}.dir/compile_time.cpp.o"):
        built.unlink()
    command = ["cmake", "--build", build, "--target", target, "--verbose"]
    lines = subprocess.run(command, check=True, capture_output=True, text=True).stdout.splitlines()
    return next(line for line in lines if " -c " in line and "compile_time.cpp" in line)


def cpu_seconds(command: str) -> float:
    def used() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = used()
    subprocess.run(command, shell=True, check=True)
    return used() - before


def main() -> None:
    build = Path(sys.argv[1]).resolve()
    command = f"cd {shlex.quote(str(build))} && {compile_command(build)}"
    rounds = [
        [cpu_seconds(f"{command} -DUSE_VIEWBRIDGE={level}") for level in range(len(LEVELS))]
        for _ in range(ROUNDS)
    ]
    best = [min(times) for times in zip(*rounds, strict=True)]
    print(f"\n{'Compiling one file':<36} {'seconds':>9} {'added':>9} {'target':>8}")
    print(f"{LEVELS[0]:<36} {best[0]:9.2f}")
    for name, seconds in zip(LEVELS[1:], best[1:], strict=True):
        added = seconds / best[0] - 1
        verdict = "" if added <= TARGET else "  MISSED"
        print(f"{name:<36} {seconds:9.2f} {added:9.0%} {TARGET:8.0%}{verdict}")


if __name__ == "__main__":
    main()
