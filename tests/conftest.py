import os
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, configuration, settings

import viewbridge as vb
from project import BUILD, EXPECTED_SKIPS, load, on_gpu
from spaces import SPACES
from unsanitized import is_left_out
from viewbridge._core import set_extension_view_class

# JAX would otherwise take most of a GPU's memory, and OpenMP builds of Kokkos would warn.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
os.environ.setdefault("OMP_PROC_BIND", "false")
# Intel's OpenCL package registers its device only when its environment is activated.
if (opencl := Path(sys.prefix, "lib", "libintelocl.so")).exists():
    os.environ.setdefault("OCL_ICD_FILENAMES", str(opencl))

configuration.set_hypothesis_home_dir(BUILD / "hypothesis")
settings.register_profile(
    "quick",
    max_examples=60,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
# By hand, with --hypothesis-profile=thorough. Each run tries other examples.
settings.register_profile(
    "thorough", settings.get_profile("quick"), max_examples=3_000, derandomize=False
)
settings.load_profile("quick")


def pytest_addoption(parser):
    parser.addoption("--update-docs", action="store_true", help="rewrite generated tables")
    parser.addoption("--sanitized", action="store_true", help="leave out those in unsanitized.py")


def pytest_collection_modifyitems(config, items):
    if config.getoption("--sanitized"):
        config.hook.pytest_deselected(items=list(filter(is_left_out, items)))
        items[:] = [item for item in items if not is_left_out(item)]


@pytest.fixture(scope="session", autouse=True)
def _with_plain_views():
    """Some tests import `kokkos`, which would change the class of every extension's Views."""
    set_extension_view_class(vb.View)


@pytest.fixture(params=SPACES)
def memory_space(request):
    """Each space in which Python can allocate."""
    return request.param


@pytest.fixture(params=["with_pybind11", "with_nanobind"])
def extension(request):
    return load(request.param)


@pytest.fixture(params=["Host", on_gpu("Cuda"), on_gpu("CudaUVM"), on_gpu("CudaHostPinned")])
def space_name(request):
    return request.param


def holding(extension, name):
    space = getattr(extension, name)
    space.hold(space.generate(2, 3))
    return space


@pytest.fixture
def space(space_name):
    """A memory space of the pybind11 module, in which C++ holds a 2 x 3 View of 0 to 5."""
    return holding(load("with_pybind11"), space_name)


@pytest.fixture
def bound_space(extension, space_name):
    """The same, in each module."""
    return holding(extension, space_name)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and not any(reason in str(report.longrepr) for reason in EXPECTED_SKIPS):
        report.outcome = "failed"
        report.longrepr = f"Unexpected skip: {report.longrepr}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    report = yield
    if report.skipped:
        report.outcome = "failed"
    return report
