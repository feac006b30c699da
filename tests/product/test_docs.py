"""Runs the examples in the docs, each page as a project outside this one. `make docs` checks links.

A comment before a code block gives its part:

    <!-- run -->            a Python script of its own
    <!-- file: NAME -->     a file of the page's project
    <!-- output -->         what that project prints
    <!-- then -->           commands to run next, of which the last prints the same
    <!-- excerpt: PAGE -->  lines from the examples of that page
    <!-- step: NAME -->     a command that test_life_cycle.py runs

A page with no CMakeLists.txt gets that of first-call.md or of cpp.md, by the header that it uses.
"""

import os
import re
import sys
from pathlib import Path

import pybind11
import pytest

from project import BUILD, HAS_CUDA, ROOT, needs_fortran, run

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^(?:<!-- (.*?) -->\n)?```(\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def blocks_of(page):
    return {part: text for part, _, text in BLOCK.findall(page.read_text()) if part}


def pages_with(part):
    return [
        pytest.param(page, id=page.name, marks=[needs_fortran] * (page.name == "fortran.md"))
        for page in PAGES
        if part in blocks_of(page)
    ]


def test_no_example_goes_untested():
    for page in PAGES:
        for part, language, text in BLOCK.findall(page.read_text()):
            assert part or language in {"sh", "text"}, f"{page.name}:\n{text}"


def test_excerpts_are_lines_of_tested_code():
    for page in PAGES:
        for part, _, text in BLOCK.findall(page.read_text()):
            if part.startswith("excerpt: "):
                source = (ROOT / part.removeprefix("excerpt: ")).read_text()
                assert [line for line in text.splitlines() if line.strip() not in source] == []


@pytest.mark.parametrize("page", pages_with("run"))
def test_script(page, tmp_path):
    scripts = [text for part, _, text in BLOCK.findall(page.read_text()) if part == "run"]
    assert run(sys.executable, "-c", "\n".join(scripts), cwd=tmp_path).stderr == ""


@pytest.mark.parametrize("page", pages_with("output"))
def test_project(page, tmp_path):
    folder = tmp_path / ("project" if HAS_CUDA else "a project")  # nvcc_wrapper splits at spaces
    folder.mkdir()
    like = "first-call.md" if "<viewbridge/kokkos.hpp>" in page.read_text() else "cpp.md"
    default = blocks_of(ROOT / "docs" / like)["file: CMakeLists.txt"]
    blocks = {"file: CMakeLists.txt": default} | blocks_of(page)
    for part, text in blocks.items():
        if part.startswith("file: "):
            (folder / part.removeprefix("file: ")).write_text(text)

    package = run(sys.executable, "-m", "viewbridge", "--cmake-dir").stdout.strip()
    settings = [f"-Dviewbridge_DIR={package}", f"-Dpybind11_DIR={pybind11.get_cmake_dir()}"]
    run("cmake", "-C", BUILD / "kokkos.cmake", *settings, ".", cwd=folder)
    run("cmake", "--build", folder)
    command = [sys.executable, "main.py"] if "file: main.py" in blocks else ["./app"]
    # The program must find its environment without any help.
    environment = {name: value for name, value in os.environ.items() if name != "VIRTUAL_ENV"}
    assert run(*command, cwd=folder, env=environment).stdout == blocks["output"]
    if "then" in blocks:
        commands = blocks["then"].replace("build/app", "./app")
        environment["PATH"] = f"{Path(sys.executable).parent}:{environment['PATH']}"
        printed = run("bash", "-ec", commands, cwd=folder, env=environment).stdout
        assert printed.endswith(blocks["output"])


def test_each_environment_variable_is_in_the_reference():
    """No tool generates that page."""
    patterns = ["include/**/*.h*", "src/**/*.[ch]pp", "python/**/*.py"]
    code = "".join(file.read_text() for pattern in patterns for file in ROOT.glob(pattern))
    page = (ROOT / "docs" / "reference" / "environment.md").read_text()
    assert {name for name in re.findall(r'"(VIEWBRIDGE_\w+)"', code) if name not in page} == set()
