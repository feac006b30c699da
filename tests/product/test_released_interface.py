"""The C ABI changes only with its version. The command line may only grow."""

import ctypes
import hashlib
import re
import sys
from pathlib import Path

import pytest

import viewbridge as vb
from project import run
from viewbridge.__main__ import main

PACKAGE = Path(vb._core.__file__).parent
HEADERS = PACKAGE / "include"
# The library's table and functions, and the Python package's.
ABI = "".join(
    (HEADERS / "viewbridge" / name).read_text()
    for name in ("abi.h", "c/symbols.h", "python/table.h")
)
ABI_VERSION = int(re.search(r"#define VB_ABI_VERSION (\d+)", ABI)[1])
# Add a line for each new version, and never change that of a released one.
ABI_DIGESTS = {
    5: "ba58104b25d913ec",
    6: "12003651e3d6d856",
    7: "4ff3ed0f46080702",
    8: "080346cd80df7f69",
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


def test_the_library_serves_its_own_version_alone():
    table_for = ctypes.CDLL(str(PACKAGE / "libviewbridge.so")).vb_library_table
    table_for.restype = ctypes.c_void_p
    assert [version for version in range(ABI_VERSION + 3) if table_for(version)] == [ABI_VERSION]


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
