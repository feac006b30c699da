"""zeros, empty and the mirrors."""

import gc
import resource

import numpy as np
import pytest
import torch

import viewbridge as vb
from project import needs_cuda, needs_sycl, run_python
from spaces import DEVICE_ONLY, DTYPES, assert_holds, holding, ramp


@pytest.mark.parametrize(("layout", "order"), [(vb.LayoutRight, "C"), (vb.LayoutLeft, "F")])
def test_zeros_is_labelled_aligned_and_zero(memory_space, layout, order):
    for dtype in DTYPES:
        holding(ramp((5, 3), dtype), memory_space)  # dirties the memory that comes next
        view = vb.zeros((5, 3), dtype, space=memory_space, layout=layout, label="température")
        expected = np.zeros((5, 3), dtype, order)
        assert (view.label, view.space, view.layout) == ("température", memory_space, layout)
        assert (view.strides, view.readonly, view.data.ptr % 64) == (expected.strides, False, 0)
        assert_holds(view, expected)


@pytest.mark.parametrize("shape", [(), (0,), (3, 0, 2), (2,) * 8])
def test_every_rank_and_empty_shapes(memory_space, shape):
    assert_holds(vb.zeros(shape, space=memory_space), np.zeros(shape))


def test_arguments_come_in_the_usual_spellings():
    view = vb.empty(np.int32(3), torch.bfloat16, space="HostSpace", layout="LayoutLeft")
    assert (view.shape, view.dtype.name, view.layout) == ((3,), "bfloat16", vb.LayoutLeft)
    assert vb.empty(np.array([2, 3]), int).dtype == np.int64


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"shape": (2, -1)}, r"extents from 0.*\(2, -1\)"),
        ({"shape": (2**40, 2**40)}, "63 bits"),
        ({"shape": (0, 2**62, 2**62)}, "63 bits"),
        ({"shape": 2**64}, "63 bits"),
        ({"shape": (1.5,)}, "an extent.*1.5"),
        ({"shape": None}, "a shape.*None"),
        ({"shape": (1,) * 9}, "rank from 0 to 8, got 9"),
        ({"dtype": "U3"}, "got <U3"),
        ({"dtype": "real"}, "a dtype.*'real'"),
        ({"space": "GPU"}, "a memory space.*'GPU'"),
        ({"space": vb.HIPSpace}, "HIPSpace is not available.*Use one of: HostSpace"),
        ({"layout": vb.LayoutStride}, "LayoutRight or LayoutLeft"),
        ({"device": 1}, "expected device.*got 1"),
        ({"label": 3}, "a str as the label, got int"),
    ],
)
def test_a_bad_request_is_refused(options, message):
    with pytest.raises(vb.ConversionError, match=f"^zeros: .*{message}"):
        vb.zeros(**{"shape": 2} | options)


def test_a_missing_device_is_refused(memory_space):
    with pytest.raises(vb.ConversionError, match=r"expected device .*got 99"):
        vb.empty(1, space=memory_space, device=99)


def test_running_out_of_memory_raises_and_the_next_allocation_works(memory_space):
    with pytest.raises(MemoryError, match=f"^empty: .*{2**53} bytes.*{memory_space.name}"):
        vb.empty(2**50, space=memory_space)
    assert_holds(vb.zeros(1, space=memory_space), np.zeros(1))


def test_an_array_outlives_its_view(memory_space):
    array = holding(ramp(1000), memory_space).to_xp()
    gc.collect()
    successors = [vb.zeros(1000, space=memory_space) for _ in range(8)]
    assert_holds(vb.asview(array), ramp(1000))
    del successors


def test_half_a_million_fresh_views_hold_memory_flat():
    @vb.takes("numpy")
    def increase(x, turn):
        assert x[0] == turn
        x[0] += 1

    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    for turn in range(500_000):
        view = vb.empty(10_000)
        memory = memoryview(view)
        memory[0] = turn
        increase(view, turn)
        assert memory[0] == turn + 1
    assert resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before < 50_000  # kB


@pytest.mark.parametrize("copy", [False, True])
def test_create_mirror_is_always_new_host_memory(memory_space, copy):
    view = holding(ramp((2, 3)), memory_space, vb.LayoutLeft)
    mirror = vb.create_mirror(view, copy=copy)
    assert (mirror.space, mirror.layout) == (vb.HostSpace, vb.LayoutLeft)
    assert (mirror.label, mirror.data.ptr == view.data.ptr) == ("field_mirror", False)
    assert_holds(mirror, ramp((2, 3)) * copy)


def test_create_mirror_view_shares_what_the_host_can_reach(memory_space):
    view = holding(ramp(3), memory_space)
    mirror = vb.create_mirror_view(view, copy=True)
    assert (mirror is view) == (memory_space not in DEVICE_ONLY)
    assert mirror.to_numpy().tolist() == [1, 2, 3]
    assert vb.create_mirror_view(view, space=memory_space) is view


def test_a_mirror_of_a_read_only_array_is_writable(memory_space):
    mirror = vb.create_mirror_view(np.frombuffer(ramp(3).tobytes()), space=memory_space, copy=True)
    mirror[0] = 9
    assert_holds(mirror, np.array([9.0, 2, 3]))


def test_cpp_takes_what_python_allocated(bound_space, space_name):
    bound_space.hold(holding(ramp((2, 3)), vb.MemorySpace[f"{space_name}Space"]))
    gc.collect()
    assert (bound_space.read(1, 2), bound_space.held().label) == (6, "field")


@needs_cuda
def test_cuda_needs_no_kokkos_and_no_framework():
    output = run_python("""
import sys, viewbridge as vb
view = vb.zeros((2, 4), space=vb.CudaSpace)
view[:, ::2] = 1.5
print(view.to_numpy(copy=True).tolist(), {"cupy", "torch"} & set(sys.modules))
""")
    assert output == "[[1.5, 0.0, 1.5, 0.0], [1.5, 0.0, 1.5, 0.0]] set()\n"


@needs_cuda
def test_dead_arrays_are_all_freed_once_too_many_wait():
    output = run_python("""
import viewbridge as vb
from cupy.cuda.runtime import pointerGetAttributes
views = [vb.empty(300 << 20, "u1", space=vb.CudaSpace) for _ in range(4)]
addresses = [view.data.ptr for view in views]
while views:
    views.pop()
    print(sum(pointerGetAttributes(address).type != 0 for address in addresses))
""")
    assert output.split() == ["4", "4", "4", "0"]


@needs_sycl
def test_the_error_for_a_missing_space_lists_those_that_are_there():
    with pytest.raises(vb.ConversionError, match="SYCLDeviceUSMSpace, SYCLSharedUSMSpace"):
        vb.zeros(1, space=vb.HIPManagedSpace)
