"""The released C ABI, Python names and command line may only grow."""

import ctypes
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

import viewbridge as vb
from public_names import describe_package, is_kept
from viewbridge.__main__ import main

STORED = Path(__file__).with_name("stored")
HEADERS = Path(vb._core.__file__).with_name("include")


def abi_errors(headers):
    includes = [f"-I{headers}", f"-I{sysconfig.get_path('include')}"]
    command = ["cc", "-std=c11", "-fsyntax-only", *includes, STORED / "abi.c"]
    result = subprocess.run(command, capture_output=True, text=True)
    return result.stderr if result.returncode != 0 else ""


def test_the_c_abi_is_kept():
    assert abi_errors(HEADERS) == ""


@pytest.mark.parametrize(
    ("old", "new", "error"),
    [
        ("  int32_t readonly;", "  int64_t more;\n  int32_t readonly;", "vb_array.data"),
        ("int32_t readonly;", "float readonly;", "vb_array.readonly"),
        ("(*is_array)(PyObject* object)", "(*is_array)(PyObject*, int)", "vb_api.is_array"),
        ("VB_LAYOUT_LEFT = 1", "VB_LAYOUT_LEFT = 3", "VB_LAYOUT_LEFT"),
        ("  void* value;", "  void* value;\n  int more;", "sizeof(struct vb_argument)"),
        ("  double squared_value;", "  double squared_value, more;", None),
    ],
)
def test_only_an_addition_to_the_c_abi_passes(tmp_path, old, new, error):
    header = shutil.copytree(HEADERS, tmp_path / "include") / "viewbridge" / "abi.h"
    assert old in header.read_text()
    header.write_text(header.read_text().replace(old, new))
    errors = abi_errors(tmp_path / "include")
    assert error in errors if error else errors == ""


def test_the_wheel_fills_the_released_table():
    class Table(ctypes.Structure):
        _fields_ = (
            ("size", ctypes.c_uint32),
            ("version", ctypes.c_uint32),
            ("functions", ctypes.c_void_p * 15),
        )

    prototype = ctypes.PYFUNCTYPE(ctypes.POINTER(Table), ctypes.c_char_p, ctypes.c_int)
    table = prototype(("PyCapsule_Import", ctypes.pythonapi))(b"viewbridge._core._C_API", 0)[0]
    assert table.size >= ctypes.sizeof(Table)
    assert table.version >= 3
    assert all(table.functions)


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
        ("repair", "--help"),
        ("doctor", "--help"),
    ],
)
def test_the_command_line_is_kept(monkeypatch, capsys, command, options):
    monkeypatch.setattr(sys, "argv", ["viewbridge", *command.split(), "--help"])
    with pytest.raises(SystemExit, match="0"):
        main()
    assert set(options.split()) <= set(re.findall(r"--[\w-]+", capsys.readouterr().out))
