"""`python -m viewbridge doctor`: what this environment can do, and what is wrong with it."""

import argparse
import ctypes
import importlib.metadata
import importlib.util
import json
import os
import subprocess
import sys
import sysconfig
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Literal, NamedTuple

from viewbridge import _core
from viewbridge._commands import probes
from viewbridge._recording.writing.options import read_options

PROBE_SECONDS = 120
ORDERING_DRIVER = 12050


class Finding(NamedTuple):
    """One line of the report. Only a problem makes the command fail."""

    verdict: Literal["ok", "absent", "note", "problem"]
    subject: str
    text: str


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description = (
        "Examine the interpreter and the back ends, and try numpy, scipy, torch, jax, cupy, dpnp "
        "and mpi4py. The exit status is 1 if there is a problem."
    )
    parser.add_argument("names", nargs="*", metavar="LIBRARY", help="probe only these libraries")


def main(options: argparse.Namespace) -> None:
    """Print the findings, and exit with 1 if any is a problem."""
    for name in options.names:
        if name not in probes.LIBRARIES:
            raise ValueError(
                f"doctor: expected one of {', '.join(probes.LIBRARIES)}, got {name!r}."
            )
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        back_ends = pool.submit(_probe, "spaces")
        libraries = pool.map(_examine_library, options.names or probes.LIBRARIES)
        sections = {
            "Installation": [*_examine_python(), *_examine_variables(), *_examine_switches()],
            "Back ends": [*back_ends.result(), *_examine_driver()],
            "Libraries": [finding for findings in libraries for finding in findings],
        }
    problems = 0
    for title, findings in sections.items():
        print(title)
        for verdict, subject, text in findings:
            print(f"  {verdict:8}{subject}: {text}")
            problems += verdict == "problem"
    print(f"Problems: {problems}")
    sys.exit(1 if problems else 0)


def _examine_python() -> Iterator[Finding]:
    package = Path(_core.__file__).parent
    yield Finding("ok", "viewbridge", f"{_core.__version__} in {package}")
    yield Finding("ok", "Python", f"{sys.version.split()[0]} at {sys.executable}")

    if not Path(sysconfig.get_path("include"), "Python.h").exists():
        yield Finding("note", "Python.h", "missing, so no host can be built. Install python3-dev.")
    setting = sysconfig.get_config_var
    folders = [Path(sys.base_prefix, "lib"), setting("LIBDIR"), setting("LIBPL")]
    candidates = (
        Path(folder, f"libpython{setting('LDVERSION')}.so") for folder in folders if folder
    )
    if library := next(filter(Path.exists, candidates), None):
        yield Finding("ok", "libpython", str(library))
    else:
        remedy = "Install python3-dev, or use a Python built with --enable-shared."
        yield Finding("note", "libpython", f"not shared, so no host can embed it. {remedy}")

    kokkos = importlib.util.find_spec("kokkos")
    if kokkos is not None and kokkos.submodule_search_locations is not None:
        yield Finding(
            "note", "import kokkos", "finds another package, and not viewbridge's module."
        )


def _examine_variables() -> Iterator[Finding]:
    if home := os.environ.get("PYTHONHOME"):
        yield Finding("note", "PYTHONHOME", f"{home} also applies to an embedded Python. Unset it.")
    threading = "t" if sysconfig.get_config_var("Py_GIL_DISABLED") else ""
    version = f"python{sys.version_info.major}.{sys.version_info.minor}{threading}"
    for folder in os.environ.get("PYTHONPATH", "").split(os.pathsep):
        if any(part.startswith("python3.") and part != version for part in Path(folder).parts):
            yield Finding("problem", "PYTHONPATH", f"{folder} is not for {version}. Take it out.")
    tool = os.environ.get("KOKKOS_TOOLS_LIBS", "").partition(";")[0]
    if "/" in tool and not Path(tool).exists():
        yield Finding(
            "problem", "KOKKOS_TOOLS_LIBS", f"{tool} does not exist. Correct or unset it."
        )


def _read_switch(variable: str) -> bool | None:
    return _core.parse_switch(os.environ.get(variable, ""))


def _examine_switches() -> Iterator[Finding]:
    """The import of the package has already refused a bad value of those that it reads."""
    if _read_switch("VIEWBRIDGE_CHECK"):
        yield Finding("note", "VIEWBRIDGE_CHECK", "on, so each call reads all of its arguments.")
    if _read_switch("VIEWBRIDGE_AWAIT_PYTHON") is None:
        yield Finding("problem", "VIEWBRIDGE_AWAIT_PYTHON", "not understood. Use on or off.")
    if _read_switch("VIEWBRIDGE_RECORD") is not False:
        try:
            yield Finding("note", "VIEWBRIDGE_RECORD", f"calls are saved in {read_options().path}")
        except ValueError as error:
            yield Finding("problem", "VIEWBRIDGE_RECORD", str(error))


def _examine_driver() -> Iterator[Finding]:
    version = ctypes.c_int()
    try:
        ctypes.CDLL("libcuda.so.1").cuDriverGetVersion(ctypes.byref(version))
    except OSError:
        return
    text = f"for CUDA {version.value // 1000}.{version.value % 1000 // 10}"
    if version.value >= ORDERING_DRIVER:
        yield Finding("ok", "NVIDIA driver", text)
    else:
        yield Finding("note", "NVIDIA driver", f"{text}, so every call fences. 12.5 avoids that.")


def _examine_library(name: str) -> list[Finding]:
    if importlib.util.find_spec(name) is None:
        return [Finding("absent", name, "not installed")]
    findings = _probe(name)
    if name == "cupy":
        builds = sorted(set(importlib.metadata.packages_distributions().get(name, [])))
        if len(builds) > 1:
            text = f"{' and '.join(builds)} overwrite one another. Uninstall all, and install one."
            findings.append(Finding("problem", name, text))
    return findings


def _probe(name: str) -> list[Finding]:
    """In a process of its own, since a broken library may crash or hang."""
    command = [sys.executable, "-m", probes.__name__, name]
    environment = {"XLA_PYTHON_CLIENT_PREALLOCATE": "false", **os.environ}
    try:
        result = subprocess.run(
            command,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=PROBE_SECONDS,
            env=environment,
        )
    except subprocess.TimeoutExpired:
        return [Finding("problem", name, f"it did not answer in {PROBE_SECONDS} s.")]
    reports = [line for line in result.stdout.splitlines() if line.startswith(probes.MARK)]
    findings = [Finding(*json.loads(line.removeprefix(probes.MARK))) for line in reports]
    if result.returncode != 0:
        reason = (result.stderr.strip().splitlines() or [f"status {result.returncode}"])[-1]
        text = f"it fails with {reason.rstrip('.')}. See why with: {' '.join(command)}"
        findings.append(Finding("problem", name, text))
    return findings
