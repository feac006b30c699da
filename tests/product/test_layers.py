"""Includes and imports run one way. CMake enforces the layers of src/, and this does the rest."""

import ast
import graphlib
import os
import re

import pytest

from project import ROOT

HEADERS = "include/viewbridge/"
PACKAGE = "python/viewbridge/"
PROCESS, CORE = f"{HEADERS}process/", f"{HEADERS}core/"
KOKKOS, PYTHON = f"{HEADERS}kokkos/", f"{HEADERS}python/"
MATH, KERNEL = f"{HEADERS}math/", f"{HEADERS}kernel/"
ABI, BINDINGS = f"{HEADERS}abi.h", f"{PACKAGE}_core.pyi"
TOOLS, RECORDING = f"{PACKAGE}tools/", f"{PACKAGE}_recording/"
COMPAT, COMMANDS = f"{PACKAGE}_compat/", f"{PACKAGE}_commands/"

# A file belongs to the part with the longest match, and may use its own part too.
MAY_USE = {
    ABI: [],
    PROCESS: [],
    CORE: [ABI, PROCESS],
    KOKKOS: [ABI, PROCESS, CORE, "Kokkos"],
    MATH: [],
    KERNEL: [ABI, PROCESS, CORE, MATH, "Kokkos"],
    PYTHON: [ABI, PROCESS, CORE, KOKKOS, "Kokkos", "Python"],
    f"{HEADERS}c/": [ABI],
    f"{HEADERS}core.h": [ABI, f"{HEADERS}c/"],
    f"{HEADERS}communicator.h": [ABI],
    f"{HEADERS}core.hpp": [CORE],
    f"{HEADERS}kernel.hpp": [f"{HEADERS}core.hpp", KERNEL, "Kokkos"],
    f"{HEADERS}kokkos.hpp": [f"{HEADERS}core.hpp", KOKKOS],
    f"{HEADERS}viewbridge.h": [PROCESS, f"{PYTHON}table.h"],
    f"{HEADERS}viewbridge.hpp": [CORE, KOKKOS, PYTHON, "Python"],
    HEADERS: [f"{HEADERS}viewbridge.hpp", PROCESS, CORE, KOKKOS, PYTHON, "Kokkos", "Python"],
    BINDINGS: [],
    TOOLS: [BINDINGS],
    RECORDING: [BINDINGS],
    COMPAT: [BINDINGS],
    PACKAGE: [BINDINGS, TOOLS, RECORDING],
    COMMANDS: [BINDINGS, TOOLS, RECORDING, PACKAGE],
    f"{PACKAGE}__main__.py": [BINDINGS, COMMANDS],
    "python/kokkos.py": [BINDINGS, COMPAT, PACKAGE],
}
SOURCES = {
    str(path.relative_to(ROOT)): path.read_text()
    for folder in ("include", "src", "python")
    for path in (ROOT / folder).rglob("*")
    if path.suffix in (".h", ".hpp", ".cpp", ".py", ".pyi")
}


def part_of(file):
    parts = [
        part for part in MAY_USE if part == file or (part[-1] == "/" and file.startswith(part))
    ]
    return max(parts, key=len, default=file)


def first_source(*candidates):
    return next((file for file in map(os.path.normpath, candidates) if file in SOURCES), None)


def file_of_module(name):
    stem = f"python/{name.replace('.', '/')}"
    return first_source(f"{stem}.py", f"{stem}.pyi", f"{stem}/__init__.py")


def includes_of(file):
    for name in re.findall(r'^\s*#\s*include [<"](.*?)[>"]', SOURCES[file], re.M):
        yield from re.findall(r"^(?:impl/)?(Kokkos|Python)", name)
        yield first_source(f"{file}/../{name}", f"src/{name}", f"include/{name}")


def imports_of(file):
    for node in ast.walk(ast.parse(SOURCES[file])):
        if isinstance(node, ast.Import):
            yield from (file_of_module(alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{file} has a relative import, which this test cannot follow"
            for alias in node.names:
                yield file_of_module(f"{node.module}.{alias.name}") or file_of_module(node.module)


@pytest.fixture(scope="module")
def uses():
    """For each file, the project's files that it names, and "Kokkos" or "Python" for theirs."""
    found = {file: imports_of(file) if ".py" in file else includes_of(file) for file in SOURCES}
    return {file: set(filter(None, used)) for file, used in found.items()}


def test_headers_and_modules_use_only_what_their_part_may(uses):
    assert {"Python", ABI} <= uses[f"{PYTHON}table.h"]
    assert BINDINGS in uses["python/kokkos.py"]
    forbidden = [
        f"{file} uses {other}"
        for file, others in uses.items()
        if not file.startswith("src/")
        for other in others
        if not {other, part_of(other)} & {part_of(file), *MAY_USE[part_of(file)]}
    ]
    assert forbidden == []


def cycle_in(graph):
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        return error.args[1]
    return []


def test_the_files_form_no_cycle(uses):
    """A source file counts as one with its header."""
    assert "src/array/array.hpp" in uses["src/array/array.cpp"]
    units = {}
    for file, others in uses.items():
        unit = file.replace(".cpp", ".hpp")
        units.setdefault(unit, set()).update(others - {unit})
    assert cycle_in(units) == []
