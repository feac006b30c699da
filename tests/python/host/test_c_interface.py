"""viewbridge.h, through its Cython declarations."""

import importlib
import sys

import numpy as np
import pytest
import torch

import viewbridge as vb
from project import MODULES, on_gpu


@pytest.fixture
def host(monkeypatch):
    monkeypatch.syspath_prepend(MODULES)
    return importlib.import_module("c_host")


def test_memory_is_shared_and_holds_its_owner(host):
    owner = object()
    before = sys.getrefcount(owner)
    array = host.first_row(owner).to_numpy()
    array[:] = [1, 2]
    assert (host.read()[:4], sys.getrefcount(owner)) == ([1, 0, 2, 0], before + 1)
    del array
    assert sys.getrefcount(owner) == before


@pytest.mark.parametrize("dtype", [None, "float32"])
def test_a_call_takes_lists_and_names_and_fills_its_out_arguments(host, dtype):
    host.first_row(None)[:] = [1, 2]
    host.step(vb.takes("torch", dtype=dtype)(lambda xs, *, y: y.zero_() + 3 * xs[0]))
    assert host.read()[4:] == [3, 0, 6, 0]


@pytest.mark.parametrize("dtype", [None, "float32"])
@pytest.mark.parametrize(("device", "space"), [("cpu", vb.HostSpace), on_gpu("cuda", vb.CudaSpace)])
def test_a_model_updates_memory_where_it_is(host, device, space, dtype):
    memory = torch.arange(4, dtype=torch.float64, device=device)
    host.update(memory[1::2], space.value, vb.takes("torch", dtype=dtype)(lambda x: x.fill_(7)))
    assert memory.tolist() == [0, 7, 2, 7]


def test_any_array_is_read_and_released(host):
    array = np.zeros(3)
    before = sys.getrefcount(array)
    host.set_last(array[::2], 1)
    host.set_last(torch.from_numpy(array)[:2], 2)
    assert (array.tolist(), sys.getrefcount(array)) == ([0, 2, 1], before)


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda host: host.set_last(np.zeros(1, "f4"), 0), "vb_from_python: .*got float32"),
        (lambda host: host.set_last(np.broadcast_to(0.0, 2), 0), "read-only"),
        (lambda host: host.describe(10, 1), "vb_describe: .*vb_space from 0 to 9, got 10"),
        (lambda host: host.describe(vb.HIPSpace.value, 1), "nothing in this process"),
        (lambda host: host.describe(0, -1), "got -1"),
        (lambda host: host.step(lambda xs, y: np.ones(3)), r"step, argument y: .*\(3,\)"),
    ],
)
def test_misuse_is_explained(host, misuse, message):
    with pytest.raises(vb.ConversionError, match=message):
        misuse(host)
