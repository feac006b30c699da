"""An environment that was made for another build of Python than the program has loaded.

tests/install/test_conda.py has a real one from conda-forge.
"""

import os
import re
import sys
import sysconfig
from pathlib import Path

import pytest

from plugin_steps import PLUGIN, run_plugin
from project import run

PYTHON = f"python{sysconfig.get_python_version()}"


@pytest.fixture
def prefix(tmp_path):
    """Its standard library has a module that does not suit the program's libpython."""
    library = tmp_path / "lib" / PYTHON
    (library / "site-packages").mkdir(parents=True)
    (library / "site-packages" / "base.pth").write_text(
        "\n".join(folder for folder in sys.path if folder.endswith("-packages"))
    )
    (library / "colorsys.py").write_text("raise TypeError('made for another build')")
    for entry in Path(os.__file__).parent.iterdir():
        if not (library / entry.name).exists():
            (library / entry.name).symlink_to(entry)
    for folder in "bin", "conda-meta":
        (tmp_path / folder).mkdir()
    (tmp_path / "bin" / PYTHON).touch(0o755)
    return tmp_path


def run_in(prefix, *steps, **variables):
    return run_plugin(PLUGIN, "session_in_environment", *steps, ENVIRONMENT=prefix, **variables)


def test_libpython_gets_its_own_standard_library_after_pythonpath(prefix):
    step = "import colorsys, sys; print(sys.prefix, sys.path[0])"
    assert run_in(prefix, step, PYTHONPATH=prefix / "bin") == f"{prefix} {prefix}/bin\n"


def test_a_failed_import_names_both(prefix):
    output = run_in(prefix, "explain_missing_module")
    assert f"lib{PYTHON}.so" in output
    assert f"made for the Python in {prefix}." in output


def test_a_package_gets_what_only_the_environments_cpp_library_has(prefix):
    def link(name, code, *options):
        (prefix / "code.c").write_text(code)
        command = ["cc", "-shared", "-fPIC", "code.c", "-o", f"lib/{name}", *options]
        run(*command, cwd=prefix)

    own = Path(run("c++", "-print-file-name=libstdc++.so.6").stdout.strip()).read_bytes()
    older = sorted(set(re.findall(rb"\0((?:GLIBCXX|CXXABI)_[\w.]+)(?=\0)", own)))
    versions = b"".join(name + b" {};" for name in older) + b"GLIBCXX_3.4.999 { newest; };"
    (prefix / "versions").write_bytes(versions)
    newer = "libstdc++.so.6.0.999"
    options = "-Wl,-soname,libstdc++.so.6,--version-script,versions"
    link(newer, "int newest(void) { return 42; }", options)
    (prefix / "lib" / "libstdc++.so.6").symlink_to(newer)
    link("package.so", "int newest(void); int answer(void) { return newest(); }", f"lib/{newer}")
    step = f"import ctypes; print(ctypes.CDLL({str(prefix / 'lib/package.so')!r}).answer())"
    assert run_in(prefix, step) == "42\n"
