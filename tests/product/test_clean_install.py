"""The installed wheel, packed again and put in an empty environment. tests/install has the rest."""

import importlib.metadata
import re
import shutil
import subprocess
import sys
import zipfile

import pytest

from outside import Environment, Host, clean_variables
from project import HAS_CUDA, ROOT

SPACE = "_" if HAS_CUDA else " "  # nvcc_wrapper splits at spaces


def repack(folder):
    """Building it anew would take minutes."""
    distribution = importlib.metadata.distribution("viewbridge")
    tag = re.search(r"^Tag: (.*)", distribution.read_text("WHEEL"), re.MULTILINE)[1]
    path = folder / f"viewbridge-{distribution.version}-{tag}.whl"
    with zipfile.ZipFile(path, "w") as wheel:
        for file in distribution.files:
            if file.suffix != ".pyc":
                wheel.write(file.locate(), str(file))
    return path


def lend(name, packages):
    """Links to an installed distribution, so that no network is needed."""
    distribution = importlib.metadata.distribution(name)
    for top in {file.parts[0] for file in distribution.files} - {".."}:
        (packages / top).symlink_to(distribution.locate_file(top))


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    folder = tmp_path_factory.mktemp("outside")
    environment = Environment(folder / f"an{SPACE}environment", sys.executable, "--without-pip")
    for name in "pip", "numpy", "scipy":
        lend(name, environment.packages)
    environment.run("-m", "pip", "install", "--no-index", "--no-deps", repack(folder))
    return environment


@pytest.fixture
def host(tmp_path):
    return Host(tmp_path / f"a{SPACE}project")


def refusal(host, **settings):
    command = host.configure_command(**settings)
    result = subprocess.run(command, capture_output=True, text=True, env=clean_variables())
    assert result.returncode != 0, result.stdout
    return " ".join(result.stderr.split())


def test_a_project_finds_it_and_runs_the_job(environment, host):
    host.build(CMAKE_PREFIX_PATH=environment.packages)
    assert host.check_job("./app", packages=environment.packages).stderr == ""


def test_a_project_adds_the_source_and_uses_the_installed_package(environment, host):
    host.build(VIEWBRIDGE_SOURCE=ROOT, Python_EXECUTABLE=environment.python)
    assert host.check_job("./app", packages=environment.packages).stderr == ""


def test_a_project_with_another_python_is_refused(environment, host):
    settings = {"CMAKE_PREFIX_PATH": environment.packages, "Python3_VERSION": "3.9.2"}
    assert "This build found Python 3.9, but" in refusal(host, **settings)


def test_a_package_that_no_python_imports_is_refused(environment, host, tmp_path):
    stray = shutil.copytree(environment.packages / "viewbridge" / "cmake", tmp_path / "stray/cmake")
    assert "Name the one that does in Python_EXECUTABLE" in refusal(host, viewbridge_DIR=stray)


def test_the_python_that_the_user_names_wins(environment, host, tmp_path):
    """Through PYTHONPATH, the package's own environment and the Python on PATH import it too."""
    named = Environment(tmp_path / "named", sys.executable, "--without-pip").python
    settings = {"CMAKE_PREFIX_PATH": environment.packages, "Python_EXECUTABLE": named}
    host.run(*host.configure_command(**settings), PYTHONPATH=str(environment.packages))
    assert host.python == named
