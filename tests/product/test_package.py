"""What the wheel installs."""

import runpy
import sys
import sysconfig
from pathlib import Path

import viewbridge as vb
from project import ROOT, run, run_python


def query(option):
    return run(sys.executable, "-m", "viewbridge", option).stdout.strip()


def files_under(folder):
    return {path.relative_to(folder) for path in folder.rglob("*") if path.is_file()}


def test_it_carries_the_headers_and_the_cmake_package():
    assert files_under(Path(query("--include-dir"))) == files_under(ROOT / "include")
    assert (Path(query("--cmake-dir")) / "viewbridgeConfig.cmake").is_file()
    assert query("--version") == vb.__version__


def test_it_carries_its_types():
    package = Path(vb.__file__).parent
    assert (package / "py.typed").is_file()
    assert (package / "_core.pyi").is_file()


def test_the_typed_program_runs():
    """mypy checks it, and this shows that the types which it passes with are the real ones."""
    runpy.run_path(str(ROOT / "tests" / "programs" / "typed_user.py"), run_name="__main__")


def test_importing_loads_no_framework_and_no_driver():
    output = run_python("""
import sys, viewbridge
viewbridge.takes("torch")(print)
print({"torch", "cupy", "jax"} & set(sys.modules), "libcuda" in open("/proc/self/maps").read())
""")
    assert output == "set() False\n"


def test_the_tools_are_imported_on_first_use():
    code = "import sys, viewbridge as vb; print('viewbridge.tools' in sys.modules, vb.tools.Tool)"
    assert run_python(code) == "False <class 'viewbridge.tools._tool.Tool'>\n"


def test_recordings_are_imported_on_first_use():
    code = "import sys, viewbridge; print([m for m in sys.modules if '_recording' in m])"
    assert run_python(code) == "[]\n"


def test_the_c_headers_are_c():
    includes = [f"-I{query('--include-dir')}", f"-I{sysconfig.get_path('include')}"]
    command = ["cc", "-std=c11", "-Wall", "-Werror", "-fsyntax-only", *includes, "-xc", "-"]
    assert run(*command, input="#include <viewbridge/viewbridge.h>\n").stderr == ""
