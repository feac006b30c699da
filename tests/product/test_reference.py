"""docs/reference names all that is public, and gives Python's signatures as they are."""

import enum
import inspect
import re
import sys

import pytest

import kokkos
import viewbridge as vb
from project import ROOT
from stubs import outline, outline_at_run_time, parse
from viewbridge.__main__ import main

HEADERS = ROOT / "include" / "viewbridge"
KOKKOS_VIEW = type(kokkos.array([1]))
# For each page, its modules and any class that is public with no name of its own.
PYTHON = {
    "python": [vb, vb.torch],
    "linalg": [vb.linalg],
    "tools": [vb.tools],
    "kokkos": [kokkos, KOKKOS_VIEW],
}


def text_of(page):
    return (ROOT / "docs" / "reference" / f"{page}.md").read_text()


def code_in(text):
    return re.findall("`([^`]+)`", text)


def missing_from(text, names):
    assert names
    return sorted(set(names) - set(re.findall(r"[\w-]+", " ".join(code_in(text)))))


def members_of(scope):
    """What a module or class offers, as pairs of a name and a value, down through its classes."""
    if inspect.ismodule(scope):
        found = {name: getattr(scope, name) for name in scope.__all__}
    else:
        ours = [base for base in scope.__mro__ if base.__module__.startswith("viewbridge")]
        names = {name for base in ours for name in vars(base) if not name.startswith("_")}
        if scope is KOKKOS_VIEW:
            names &= set(vars(scope))
        if issubclass(scope, enum.Enum):
            names = scope.__members__
        found = {name: getattr(scope, name) for name in names}
    for name, value in found.items():
        yield name, value
        if inspect.ismodule(scope) and inspect.isclass(value):
            yield from members_of(value)


@pytest.mark.parametrize("page", PYTHON)
def test_it_has_each_python_name(page):
    names = [name for scope in PYTHON[page] for name, _ in members_of(scope)]
    names = [re.sub(r"^set_(\w+)_callback$", r"\1", name) for name in names]
    assert missing_from(text_of(page), names) == []


@pytest.mark.parametrize("page", PYTHON)
def test_its_python_signatures_are_the_real_ones(page):
    implied = ["out=None", "check=True"] if page == "linalg" else []
    calls = [re.fullmatch(r"(\w+)\((.*)\)", code) for code in code_in(text_of(page))]
    for name, value in (member for scope in PYTHON[page] for member in members_of(scope)):
        documented = [outline(parse(call[2])) for call in calls if call and call[1] == name]
        if documented and callable(value):
            real = [one for one in outline_at_run_time(value) if one not in implied]
            assert (real[:-1] if real[-1:] == ["*"] else real) in documented, name


def without_comments(header):
    return re.sub(r'//.*|(?s:/\*.*?\*/)|".*?"', "", header.read_text())


def cpp_names_in(header):
    """What it declares outside `detail`, function bodies, and the private parts of classes."""
    text = re.sub(
        r"#(?:.*\\\n)*.*|\[\[.*?\]\]|__attribute__\S*|template <.*>\n", "", without_comments(header)
    )
    is_public = [True]  # for each brace that is open
    for statement, end in re.findall(r"([^{};]*)([{};])", text):
        *labels, statement = re.split(r"\b(public|private):", statement)
        if labels and all(is_public[:-1]):
            is_public[-1] = labels[-1] == "public"
        scope = re.match(r"\s*(namespace|class|struct|enum(?: class)?) (\w+(?:::\w+)*)", statement)
        declared = scope or re.search(r"()(\w+)\s*(?:[(=]|$)", statement)
        if declared and all(is_public) and declared[1] != "namespace":
            yield declared[2].rpartition("::")[2]
        if end == "{":
            is_public.append(bool(scope) and "detail" not in scope[2].split("::"))
        elif end == "}":
            is_public.pop()


def test_it_has_each_cpp_name_and_header():
    names = {name for header in HEADERS.rglob("*.hpp") for name in cpp_names_in(header)}
    assert {"Model", "call", "module_paths", "to_pykokkos", "space_code", "fallbacks"} <= names
    assert missing_from(text_of("cpp"), names) == []
    for header in HEADERS.glob("*.hpp"):
        assert f"<viewbridge/{header.name}>" in text_of("cpp")


def test_it_has_each_c_name():
    code = "".join(map(without_comments, HEADERS.glob("*.h")))
    assert missing_from(text_of("c"), re.findall(r"\b(?:VB_|vb_(?!detail))\w+", code)) == []


def test_it_has_each_command_and_option(monkeypatch, capsys):
    def help_for(*command):
        monkeypatch.setattr(sys, "argv", ["viewbridge", *command, "--help"])
        with pytest.raises(SystemExit):
            main()
        return capsys.readouterr().out

    top, *rest = re.split(r"^## (.*)", text_of("command-line"), flags=re.M)
    sections = dict(zip(rest[::2], rest[1::2], strict=True))
    assert set(sections) == set(re.search("{(.*?)}", help_for())[1].split(","))
    for command, text in [([], top), *(([name], text) for name, text in sections.items())]:
        options = re.findall(r"--\w[\w-]*", help_for(*command))
        assert missing_from(f"`--help` {text}", options) == []


def test_it_has_each_environment_variable():
    patterns = ["include/**/*.h*", "src/**/*.[ch]pp", "python/**/*.py"]
    code = "".join(file.read_text() for pattern in patterns for file in ROOT.glob(pattern))
    names = re.findall(r'"(VIEWBRIDGE_\w+)"', code)
    names += re.findall(r'(?:getenv|environ\.get|variable)\("(\w+)"', code)
    assert missing_from(text_of("environment"), names) == []
