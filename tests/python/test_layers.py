"""Includes and imports run one way, as the table of folders in docs/architecture.md has it."""

import ast
import graphlib
import os
import re

import pytest

from project import ROOT

ARCHITECTURE = (ROOT / "docs" / "architecture.md").read_text()
ROWS = re.findall(r"^\| (`.*?) \|.*?\|(.*?)\|.*?\|$", ARCHITECTURE, re.M)
MAY_USE = {
    part: re.findall("`(.*?)`", used)
    for parts, used in ROWS
    for part in re.findall("`(.*?)`", parts)
}
SOURCES = {
    str(path.relative_to(ROOT)): path.read_text()
    for folder in ("include", "src", "python", "examples", "benchmarks", "tests")
    for path in (ROOT / folder).rglob("*")
    if path.suffix in (".h", ".hpp", ".c", ".cpp", ".py", ".pyi")
}


def part_of(file):
    parts = [part for part in MAY_USE if file.startswith(part)]
    assert parts, f"docs/architecture.md has no row for {file}"
    return max(parts, key=len)


def first_source(*candidates):
    return next((file for file in map(os.path.normpath, candidates) if file in SOURCES), None)


def file_of_module(name):
    stem = f"python/{name.replace('.', '/')}"
    return first_source(f"{stem}.py", f"{stem}.pyi", f"{stem}/__init__.py")


def includes_of(file):
    for name in re.findall(r'^\s*#\s*include [<"](.*?)[>"]', SOURCES[file], re.M):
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
    """For each C or C++ file and each module of the package, the project's files that it names."""
    found = {file: includes_of(file) for file in SOURCES if ".py" not in file}
    found |= {file: imports_of(file) for file in SOURCES if file.startswith("python/")}
    return {file: set(filter(None, used)) for file, used in found.items()}


def test_each_part_uses_what_its_row_allows(uses):
    assert "src/array/array.hpp" in uses["src/array/array.cpp"]
    assert "python/viewbridge/_core.pyi" in uses["python/kokkos.py"]
    forbidden = [
        f"{file} uses {other}"
        for file, others in uses.items()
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


def test_the_rows_form_no_cycle():
    assert cycle_in({part: set(map(part_of, used)) for part, used in MAY_USE.items()}) == []


def test_the_files_form_no_cycle(uses):
    """A source file counts as one with its header."""
    units = {}
    for file, others in uses.items():
        unit = file.replace(".cpp", ".hpp")
        units.setdefault(unit, set()).update(others - {unit})
    assert cycle_in(units) == []


def test_each_module_that_cpp_calls_back_is_listed():
    code = "".join(text for file, text in SOURCES.items() if file.startswith(("include/", "src/")))
    called = set(re.findall(r'(?:import_|ImportModule|Function)\("(viewbridge\.[\w.]+)"', code))
    assert called == set(re.findall(r"`(viewbridge\.[\w.]+)`", ARCHITECTURE))
