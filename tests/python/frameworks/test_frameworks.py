"""Views of every space, handed to each library."""

import weakref

import numpy as np
import pytest
import torch

import viewbridge as vb
from project import HAS_CUDA, address, load, needs_cuda, run_python

if HAS_CUDA:
    import cupy as cp

HOST = {"Host", "CudaUVM", "CudaHostPinned"}
GPU = {"Cuda", "CudaUVM", "CudaHostPinned"}

# Each way to read a View, and the spaces whose memory it shares.
READERS = {
    "to_numpy": (vb.to_numpy, HOST),
    "View.to_numpy": (lambda v: v.to_numpy(), HOST),
    "np.asarray": (np.asarray, HOST),
    "np.array": (lambda v: np.array(v, copy=False), HOST),
    "np.from_dlpack": (np.from_dlpack, HOST),
    "memoryview": (lambda v: np.asarray(memoryview(v)), HOST),
    "to_torch": (vb.to_torch, HOST | GPU),
    "View.to_torch": (lambda v: v.to_torch(), HOST | GPU),
    "torch.from_dlpack": (torch.from_dlpack, HOST | GPU),
    "to_xp": (vb.to_xp, HOST | GPU),
    "View.to_xp": (lambda v: v.to_xp(), HOST | GPU),
    "to_cupy": (vb.to_cupy, GPU),
    "View.to_cupy": (lambda v: v.to_cupy(), GPU),
}
CUPY_READERS = {
    "cp.from_dlpack": (lambda v: cp.from_dlpack(v), {"Cuda", "CudaUVM"}),
    "cp.asarray": (lambda v: cp.asarray(v), GPU),
    "cp.array": (lambda v: cp.array(v, copy=False), GPU),
}


@pytest.mark.parametrize("name", READERS)
def test_a_reader_shares_or_refuses(space, space_name, name):
    reader, spaces = READERS[name]
    if space_name in spaces:
        reader(space.held())[1, 2] = 9
        assert space.read(1, 2) == 9
    else:
        with pytest.raises((TypeError, BufferError, RuntimeError), match=r"Space|device"):
            reader(space.held())
    assert space.use_count() == 1


@needs_cuda
@pytest.mark.parametrize(
    ("name", "where"), [(n, s) for n in CUPY_READERS for s in sorted(CUPY_READERS[n][1])]
)
def test_cupy_shares(name, where):
    space = getattr(load("with_pybind11"), where)
    space.hold(space.generate(2, 3))
    CUPY_READERS[name][0](space.held())[1, 2] = 9
    assert (space.read(1, 2), space.use_count()) == (9, 1)


def test_xp_and_torch_choose_by_space(space, space_name):
    on_gpu = space_name in {"Cuda", "CudaUVM"}
    assert type(space.held().to_xp()).__module__ == ("cupy" if on_gpu else "numpy")
    assert space.held().to_torch().is_cuda == on_gpu
    assert hasattr(space.held(), "__cuda_array_interface__") == (space_name in GPU)


@pytest.mark.parametrize(
    "convert",
    [vb.to_numpy, vb.to_torch, vb.to_xp, np.array, pytest.param(vb.to_cupy, marks=needs_cuda)],
)
def test_copy_gives_writable_memory_of_its_own(space, convert):
    copy = convert(space.held_readonly(), copy=True)
    copy[0, 0] = 9
    assert copy.tolist() == [[9, 1, 2], [3, 4, 5]]
    assert (space.read(0, 0), space.use_count()) == (0, 1)


@needs_cuda
@pytest.mark.parametrize("reader", [vb.to_numpy, np.asarray, memoryview])
def test_the_host_refuses_device_memory_and_names_the_remedy(reader):
    view = load("with_pybind11").Cuda.generate(1, 1)
    with pytest.raises(
        (vb.ConversionError, BufferError), match=r'"field" is in CudaSpace.*to_cupy.*copy=True'
    ):
        reader(view)


@needs_cuda
def test_a_strided_device_array_is_copied_to_the_host():
    array = cp.arange(24.0).reshape(4, 6)[::-2, 1::2]
    assert vb.to_numpy(array, copy=True).tolist() == array.tolist()


def test_torch_asarray_never_misreads(space):
    try:
        tensor = torch.asarray(space.held())
    except (RuntimeError, TypeError, BufferError):
        tensor = space.held().to_torch()
    assert (tensor.dtype, tensor.tolist()) == (torch.float64, [[0, 1, 2], [3, 4, 5]])


def test_torch_refuses_negative_strides():
    with pytest.raises(vb.ConversionError, match=r"to_torch: .*negative strides, got \(-8,\)"):
        vb.to_torch(np.ones(2)[::-1])


def test_torch_refuses_a_misaligned_array():
    with pytest.raises(vb.ConversionError, match="to_torch: expected an alignment of 8"):
        vb.to_torch(np.zeros(17, "u1")[1:].view("f8"))


@pytest.mark.parametrize("convert", [vb.to_numpy, vb.to_torch])
def test_converting_again_holds_no_earlier_array(convert):
    first = convert(np.ones(2))
    watch = weakref.ref(first)
    second = convert(first)
    del first
    assert (watch(), second.tolist()) == (None, [1, 1])


def test_attributes(space, space_name):
    view = space.held()
    assert (view.shape, view.strides, view.ndim, view.size) == ((2, 3), (24, 8), 2, 6)
    assert (view.dtype, view.layout) == (np.float64, vb.LayoutRight)
    assert view.space is getattr(vb, f"{space_name}Space")
    assert repr(view).startswith(
        f"<viewbridge.View 'field' shape=(2, 3) dtype=float64 {space_name}"
    )


def test_bfloat16_crosses_between_torch_and_numpy():
    tensor = torch.tensor([1.5, -2], dtype=torch.bfloat16)
    array = np.asarray(vb.asview(tensor))
    assert (array.dtype.name, array.tolist(), address(array)) == (
        "bfloat16",
        [1.5, -2],
        address(tensor),
    )
    assert vb.to_torch(array).tolist() == [1.5, -2]


@needs_cuda
@pytest.mark.parametrize("rank", [0, 1])
def test_a_ranks_tensors_are_on_its_own_gpu(rank):
    device = rank % torch.cuda.device_count()
    output = run_python(f"""
import ported, viewbridge as vb
vb.initialize(["--kokkos-device-id={device}"])
tensors = [view.to_torch() for view in (ported.in_CudaSpace(3), vb.zeros(1, space=vb.CudaSpace))]
print([tensor.device.index for tensor in tensors], (tensors[0] + tensors[1]).square().sum().item())
del tensors
vb.finalize()
""")
    assert output == f"{[device, device]} 10.0\n"
