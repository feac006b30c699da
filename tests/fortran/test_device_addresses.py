"""A host with no Kokkos passes its own device addresses and its own stream."""

import os
from pathlib import Path

import pytest

from plain_hosts import C_FLAGS
from project import ROOT, needs_cuda, run

HERE = Path(__file__).parent
MODELS = [ROOT / "tests/library/root.onnx", "device_models:with_torch", "device_models:with_cupy"]


@pytest.fixture(scope="module")
def device_host(tmp_path_factory):
    program = tmp_path_factory.mktemp("device_host") / "device_host"
    source = HERE / "device_host.c"
    run("cc", "-std=c99", "-Wall", "-Wextra", "-Werror", source, "-o", program, *C_FLAGS)
    return program


def test_the_host_builds_without_a_cuda_toolkit(device_host):
    assert "libcuda" not in run("ldd", device_host).stdout


@needs_cuda
@pytest.mark.parametrize("model", MODELS, ids=["file", "torch", "cupy"])
def test_a_model_runs_on_the_hosts_stream(device_host, model):
    environment = os.environ | {"PYTHONPATH": str(HERE)}
    assert run(device_host, model, env=environment).stdout == "all roots are right\n"
