"""The C ABI changes only with its version. Python's names and the command line may only grow."""

import ctypes
import hashlib
import re
import sys
from pathlib import Path

import pytest

import viewbridge as vb
from project import ROOT, run
from public_names import describe_package, is_kept
from viewbridge.__main__ import main

STORED = ROOT / "tests/python/stored"
PACKAGE = Path(vb._core.__file__).parent
HEADERS = PACKAGE / "include"
# The library's table, and the Python package's.
ABI = "".join((HEADERS / "viewbridge" / name).read_text() for name in ("abi.h", "python/table.h"))
ABI_VERSION = int(re.search(r"#define VB_ABI_VERSION (\d+)", ABI)[1])
# Add a line for each new version, and never change that of a released one.
ABI_DIGESTS = {
    5: "ba58104b25d913ec",
}


def digest_of(code):
    declarations = re.sub(r"/\*.*?\*/|\\\n|\s", "", code, flags=re.S)
    return hashlib.sha256(declarations.encode()).hexdigest()[:16]


@pytest.mark.parametrize("header", ["abi.h", "core.h"])
def test_the_c_header_is_strict_c99_and_needs_no_python(header):
    command = ["cc", "-std=c99", "-pedantic-errors", "-Wall", "-Wextra", "-Werror", f"-I{HEADERS}"]
    source = f"#include <viewbridge/{header}>\n"
    included = run(*command, "-fsyntax-only", "-H", "-xc", "-", input=source).stderr
    assert "abi.h" in included
    assert "Python.h" not in included


def test_the_c_abi_changes_only_with_its_version():
    assert digest_of(ABI) == ABI_DIGESTS.get(ABI_VERSION), (
        "The C ABI has changed. Raise VB_ABI_VERSION, and add that version to ABI_DIGESTS."
    )


@pytest.mark.parametrize(
    ("old", "new", "is_change"),
    [
        ("int32_t readonly;", "int64_t more; int32_t readonly;", True),
        ("int32_t readonly;", "float readonly;", True),
        ("VB_LAYOUT_LEFT = 1", "VB_LAYOUT_LEFT = 3", True),
        ("(*is_array)(PyObject* object)", "(*is_array)(PyObject* object, int)", True),
        ("int32_t readonly;", "int32_t\n  readonly; /* a\n comment */", False),
    ],
)
def test_only_declarations_count_as_the_c_abi(old, new, is_change):
    assert old in ABI
    assert (digest_of(ABI.replace(old, new)) != digest_of(ABI)) == is_change


def test_the_library_serves_its_own_version_alone():
    table_for = ctypes.CDLL(str(PACKAGE / "libviewbridge.so")).vb_library_table
    table_for.restype = ctypes.c_void_p
    assert [version for version in range(ABI_VERSION + 3) if table_for(version)] == [ABI_VERSION]


def test_the_python_names_are_kept():
    lines = (STORED / "public_names.txt").read_text().splitlines()
    released = dict(re.fullmatch(r"([\w.]+)(.*)", line).groups() for line in lines)
    now = describe_package()
    assert [
        f"{name}{old} is {name + now[name] if name in now else 'gone'}"
        for name, old in released.items()
        if not is_kept(now.get(name), old)
    ] == []


@pytest.mark.parametrize(
    ("old", "new", "passes"),
    [
        ("(a, b=1)", "(a, b=1, c=2, *, d=3, **more)", True),
        ("(a, /, *, b)", "(renamed, b=1)", True),
        ("(*, a=1, b=2)", "(*, b=2, a=1)", True),
        ("", "(a)", True),
        ("", None, False),
        (" = 1", " = 2", False),
        ("(a)", "", False),
        ("(a)", "(renamed)", False),
        ("(a)", "(a, /)", False),
        ("(a)", "(*, a)", False),
        ("(a)", "(a, b)", False),
        ("(a, b)", "(b, a)", False),
        ("(a, b=1)", "(a)", False),
        ("(a, b=1)", "(a, b)", False),
        ("(a, b=1)", "(a, b=2)", False),
        ("(a, *, b=1)", "(a, *, c=1)", False),
        ("(a, *more)", "(a)", False),
    ],
)
def test_only_an_addition_to_a_python_name_passes(old, new, passes):
    assert is_kept(new, old) == passes


@pytest.mark.parametrize(
    ("command", "options"),
    [
        ("", "--version --cmake-dir --include-dir"),
        ("run", "--tool --output --print-env --await-python"),
        ("report", "--json"),
        ("replay", "--function --rank --calls --device --rtol --atol --plot --pdb"),
        ("export", "--like --output --function --rows"),
        ("inspect", "--help"),
        ("repair", "--help"),
        ("doctor", "--help"),
    ],
)
def test_the_command_line_is_kept(monkeypatch, capsys, command, options):
    monkeypatch.setattr(sys, "argv", ["viewbridge", *command.split(), "--help"])
    with pytest.raises(SystemExit, match="0"):
        main()
    assert set(options.split()) <= set(re.findall(r"--[\w-]+", capsys.readouterr().out))
