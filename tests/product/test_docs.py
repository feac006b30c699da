"""Runs the examples in the docs, each page as a project outside this one.

A comment before a code block gives its part: `<!-- file: NAME -->` is a file of the page's project,
`<!-- output -->` is what that prints, and `<!-- run -->` is a Python script of its own.
A page with no CMakeLists.txt gets that of cpp.md.
test_life_cycle.py runs each `<!-- step -->` of its page.
"""

import os
import re
import sys

import pybind11
import pytest

from project import BUILD, HAS_CUDA, ROOT, run

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^(?:<!-- (.*?) -->\n)?```(\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def blocks_of(page):
    return {part: text for part, _, text in BLOCK.findall(page.read_text()) if part}


def pages_with(part):
    return [pytest.param(page, id=page.name) for page in PAGES if part in blocks_of(page)]


def test_no_example_goes_untested():
    for page in PAGES:
        for part, language, text in BLOCK.findall(page.read_text()):
            assert part or language in {"sh", "text"}, f"{page.name}:\n{text}"


def test_links_lead_somewhere():
    for page in [*PAGES, ROOT / "CONTRIBUTING.md"]:
        prose = BLOCK.sub("", page.read_text())
        for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", prose):
            text = (page.parent / (target or page.name)).read_text(errors="replace")  # or an image
            titles = re.findall(r"^#+ (.*)", text, re.M)
            headings = [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]
            assert not anchor or anchor in headings, f"{page.name}: {target}#{anchor}"


@pytest.mark.parametrize("page", pages_with("run"))
def test_script(page):
    assert run(sys.executable, "-c", blocks_of(page)["run"], cwd=ROOT).stderr == ""


@pytest.mark.parametrize("page", pages_with("output"))
def test_project(page, tmp_path):
    folder = tmp_path / ("project" if HAS_CUDA else "a project")  # nvcc_wrapper splits at spaces
    folder.mkdir()
    default = blocks_of(ROOT / "docs" / "cpp.md")["file: CMakeLists.txt"]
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
