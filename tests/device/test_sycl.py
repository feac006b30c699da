"""SYCL memory with no Kokkos. tests/cpp/ports_test.cpp has what needs one."""

import numpy as np
import pytest
import torch

import viewbridge as vb
from project import HAS_SYCL, ROOT, needs_sycl, run_python

if HAS_SYCL:
    import dpctl
    import dpnp

pytestmark = needs_sycl
ROOTS = ROOT / "tests/library/root.onnx"


def test_without_icpx_a_model_refuses_device_memory_and_runs_shared_memory_on_the_cpu():
    run_python(f"""
import os, dpnp, pytest, viewbridge as vb
os.environ["PATH"] = ""
model = vb.Model({str(ROOTS)!r})
with pytest.raises(vb.ConversionError, match="SYCLDeviceUSMSpace needs oneAPI.*icpx on PATH"):
    model(dpnp.full((2, 3), 4.0))
x = dpnp.zeros((100_000, 3), usm_type="shared")
x += 4
y = model(x)
assert isinstance(y, dpnp.ndarray) and y.usm_type == "shared" and (y == 2).all()
""")


def test_an_xpu_tensor_is_given_no_queue_as_its_stream():
    array = dpnp.arange(4, dtype="f4")

    class OnXpu(torch.Tensor):
        def __dlpack_device__(self):
            return array.__dlpack_device__()

        def __dlpack__(self, stream=None, **options):
            assert stream is None
            return array.__dlpack__()

    view = vb.asview(torch.zeros(4).as_subclass(OnXpu))
    assert view.space == vb.SYCLDeviceUSMSpace
    assert view.to_numpy(copy=True).tolist() == [0, 1, 2, 3]


def test_a_cast_stays_on_the_device():
    x = vb.asview(dpnp.asarray([[0.1, 2.0, np.nan], [3.0, 4.0, 5.0]]))[:, ::2]
    seen = vb.takes("dpnp", dtype="float32")(lambda x: x.asnumpy())(x)
    np.testing.assert_array_equal(seen, np.array([[0.1, np.nan], [3, 5]], "f"), strict=True)
    with pytest.raises(vb.ConversionError, match="too large for float32"):
        vb.takes("dpnp", dtype="float32")(lambda x: None)(vb.asview(dpnp.full(3, 1e300)))


def test_results_and_copies_are_on_the_queue_of_their_input():
    """dpnp would refuse to combine them with that input otherwise."""
    x = dpnp.full((2, 3), 4.0, usm_type="shared", sycl_queue=dpctl.SyclQueue())
    view = vb.asview(x)
    assert (vb.Model(ROOTS)(x) + x == 6).all()
    assert (view.to_dpnp(copy=True) + x == 8).all()

    @vb.takes("dpnp", dtype={"narrow": "float32"})
    def add(narrow, wide):
        assert narrow.dtype == "float32"
        wide += narrow

    total = dpnp.zeros_like(x)
    for _ in range(3):
        add(view, vb.asview(total))
    assert (total == 12).all()
