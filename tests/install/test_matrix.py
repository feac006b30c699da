"""Each way to install, with each Python, NumPy, compiler and standard, in as few builds as can be.

It needs a package index, and about 20 minutes of one core.
"""

import subprocess
import tarfile

import pytest

from installation import Cell, Installation, checkout_files, make_sdist
from outside import Environment, clean_variables

# CI's own Python, 3.11, is left to tests/product/test_clean_install.py.
FREE_THREADED = Cell("sdist", "3.14t", 2, "g++", 20)
CELLS = [
    Cell("sdist", "3.10", 1, "g++", 17),
    Cell("subdirectory", "3.12", 1, "g++", 20),
    Cell("git", "3.13", 2, "clang++", 17),
    Cell("wheel", "3.14", 2, "clang++", 20, "Release"),
    FREE_THREADED,
    Cell("wheel", "3.15", 2, "g++", 17),
]
free_threaded = pytest.mark.parametrize("cell", [FREE_THREADED], ids=str)
RUN_MODULE = "import sys, host; host.run(sys.argv[1])"


@pytest.fixture(params=CELLS, ids=str)
def cell(request):
    return request.param


@pytest.fixture(scope="module")
def installations():
    return {}


@pytest.fixture
def installation(cell, installations, find_python, tmp_path_factory):
    """Each is built once, also if that fails."""
    if cell not in installations:
        installations[cell] = None
        folder = tmp_path_factory.mktemp("cell")
        installations[cell] = Installation(cell, find_python(cell.python), folder)
    return installations[cell] or pytest.fail("The installation failed in an earlier test.")


def failure(host, *command, **variables):
    options = {"cwd": host.folder, "env": clean_variables(**variables)}
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode != 0, result.stdout
    return " ".join(result.stderr.split())


def test_the_sdist_holds_the_checkout_and_nothing_else(tmp_path):
    with tarfile.open(make_sdist(tmp_path)) as sdist:
        names = {name.partition("/")[2] for name in sdist.getnames()}
    assert names == checkout_files() | {"PKG-INFO"}


def test_it_has_the_cells_compiler_and_numpy(cell, installation):
    code = "import kokkos, numpy; print(kokkos.build_info['compiler_id'], numpy.__version__)"
    compiler = {"g++": "GNU", "clang++": "Clang"}[cell.compiler]
    output = installation.host.run(installation.host.python, "-c", code).stdout
    assert output.startswith(f"{compiler} {cell.numpy}.")


def test_it_links_nothing_of_cuda_kokkos_or_python(installation):
    libraries = list((installation.packages / "viewbridge").glob("*.so"))
    assert len(libraries) == 3
    needed = installation.host.run("ldd", *libraries).stdout
    for name in "libcu", "libnv", "kokkos", "libpython", "not found":
        assert name not in needed


def test_it_works_without_a_host(installation):
    host = installation.host
    host.run(host.python, "python_only.py")
    report = host.run(host.python, "-m", "viewbridge", "doctor", "numpy", "scipy").stdout
    assert report.endswith("Problems: 0\n")


def test_a_module_runs_the_job(installation):
    host = installation.host
    host.check_job(host.python, "-c", RUN_MODULE, "", packages=installation.packages)


def test_a_program_runs_the_job_or_says_that_python_has_no_library(installation, tmp_path):
    host, packages = installation.host, installation.packages
    if not installation.can_embed:
        assert "needs_a_python_with_a_shared_libpython" in failure(host, "cmake", "-DEMBED=ON", ".")
        return
    assert host.check_job("./app", packages=packages).stderr == ""

    with_tool = [host.python, "-m", "viewbridge", "run", "--tool", "tool.py", "--", "./app"]
    assert "temperature\n" in host.check_job(*with_tool, packages=packages).stderr

    host.run("cmake", "-DCMAKE_INSTALL_RPATH_USE_LINK_PATH=ON", ".")
    host.run("cmake", "--build", ".")
    host.run("cmake", "--install", ".", "--prefix", tmp_path)
    host.check_job(tmp_path / "bin" / "app", packages=packages)


@free_threaded
def test_importing_turns_the_gil_on(installation):
    code = (
        "import sys; a = sys._is_gil_enabled(); import viewbridge; print(a, sys._is_gil_enabled())"
    )
    assert installation.environment.run("-c", code).stdout == "False True\n"


@free_threaded
def test_it_refuses_to_run_without_the_gil(installation):
    host = installation.host
    reason = "expected the GIL, which guards its state, got PYTHON_GIL=0 or -X gil=0."
    assert reason in failure(host, host.python, "-Xgil=0", "-c", "import viewbridge")
    assert reason in failure(host, "./app", PYTHON_GIL="0")


@free_threaded
def test_a_running_python_finds_the_packages_of_a_free_threaded_environment(installation, tmp_path):
    host = installation.host
    empty = Environment(tmp_path / "empty", host.python, "--without-pip")
    command = [empty.python, "-c", RUN_MODULE, installation.environment.folder]
    host.check_job(*command, packages=installation.packages)


@free_threaded
def test_the_doctor_accepts_a_free_threaded_search_path(installation):
    command = ["-m", "viewbridge", "doctor", "numpy"]
    report = installation.environment.run(*command, PYTHONPATH=str(installation.packages)).stdout
    assert report.endswith("Problems: 0\n")
