import os

import pytest

from project import NO_CUDA, load, on_gpu

# JAX would otherwise take most of a GPU's memory, and OpenMP builds of Kokkos would warn.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
os.environ.setdefault("OMP_PROC_BIND", "false")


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
    if report.skipped and NO_CUDA not in str(report.longrepr):
        report.outcome = "failed"
        report.longrepr = f"Unexpected skip: {report.longrepr}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    report = yield
    if report.skipped:
        report.outcome = "failed"
    return report
