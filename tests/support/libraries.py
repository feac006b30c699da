"""Each array library as a producer and as a consumer, through its own interface."""

import dataclasses
from collections.abc import Callable, Sequence

import jax
import ml_dtypes
import numpy as np
import torch

import viewbridge as vb
from project import HAS_CUDA, HAS_MPI, HAS_SYCL, needs_cuda, needs_mpi, needs_sycl
from spaces import CUDA, DTYPES, SYCL, marks_for, ramp

if HAS_CUDA:
    import cupy
    import numba.cuda
if HAS_SYCL:
    import dpctl.memory
    import dpnp
if HAS_MPI:
    from mpi4py import MPI


@dataclasses.dataclass
class Kind:
    """One kind of array: a part of a 4 x 6 one."""

    letter: str
    key: object = ...
    dtype: object = "f4"
    transposed: bool = False
    readonly: bool = False

    def whole(self):
        return ramp((4, 6), self.dtype)

    def part_of(self, whole):
        part = whole if self.key is ... else whole[self.key]
        return part.T if self.transposed else part


KINDS = [
    *(Kind("d", dtype=dtype) for dtype in DTYPES),
    Kind("b", dtype=ml_dtypes.bfloat16),
    Kind("t", transposed=True),
    Kind("o", np.s_[1:]),
    Kind("s", np.s_[:, ::2]),
    Kind("n", np.s_[::-1]),
    Kind("r", readonly=True),
    Kind("e", np.s_[:0]),
    Kind("z", np.s_[0, 0, ...]),
]


def aligned(values, memory=None):
    """NumPy's own alignment varies from run to run, and with it what JAX takes."""
    raw = np.frombuffer(bytearray(values.nbytes + 64) if memory is None else memory, "u1")
    start = -raw.ctypes.data % 64
    array = raw[start : start + values.nbytes].view(values.dtype).reshape(values.shape)
    array[...] = values
    return array


def from_numpy(kind):
    array = kind.part_of(aligned(kind.whole()))
    array.flags.writeable = not kind.readonly
    return array


def from_torch(move):
    def make(kind):
        values = kind.whole()
        if kind.letter == "b":
            return move(torch.tensor(values.astype("f4")).bfloat16())
        return kind.part_of(move(torch.tensor(values)))

    return make


def from_jax(platform):
    return lambda kind: jax.device_put(kind.part_of(kind.whole()).copy(), jax.devices(platform)[0])


def from_dpnp(usm_type):
    def make(kind):
        array = kind.part_of(dpnp.asarray(kind.whole(), usm_type=usm_type))
        array.flags["W"] = not kind.readonly
        return array

    return make


def from_viewbridge(space):
    def make(kind):
        return kind.part_of(vb.create_mirror(kind.whole(), space=space, copy=True))

    return make


def from_mpi(kind):
    values = kind.whole()
    memory = MPI.buffer.allocate(values.nbytes + 64)
    start = aligned(values, memory).ctypes.data - memory.address
    part = memoryview(memory)[start : start + values.nbytes]
    return (part.toreadonly() if kind.readonly else part).cast(values.dtype.char, values.shape)


@dataclasses.dataclass
class Producer:
    make: Callable
    space: vb.MemorySpace
    lacks: str  # the letters of the kinds that this library does not have
    marks: Sequence = ()

    def arrays(self):
        for kind in KINDS:
            # A memoryview has neither halves nor complex numbers.
            is_missing = self.make is from_mpi and kind.dtype in ("f2", "c8", "c16")
            if kind.letter not in self.lacks and not is_missing:
                yield kind, self.make(kind)


PRODUCERS = {
    "NumPy": Producer(from_numpy, vb.HostSpace, ""),
    "PyTorch, CPU": Producer(from_torch(lambda x: x), vb.HostSpace, "nr"),
    "PyTorch, pinned": Producer(
        from_torch(torch.Tensor.pin_memory), vb.CudaHostPinnedSpace, "nre", [needs_cuda]
    ),
    "PyTorch, GPU": Producer(from_torch(torch.Tensor.cuda), vb.CudaSpace, "nr", [needs_cuda]),
    "JAX, CPU": Producer(from_jax("cpu"), vb.HostSpace, "tosnr"),
    "JAX, GPU": Producer(from_jax("gpu"), vb.CudaSpace, "tosnr", [needs_cuda]),
    "CuPy": Producer(
        lambda kind: kind.part_of(cupy.asarray(kind.whole())), vb.CudaSpace, "br", [needs_cuda]
    ),
    "Numba": Producer(
        lambda kind: kind.part_of(numba.cuda.to_device(kind.whole())),
        vb.CudaSpace,
        "btrz",
        [needs_cuda],
    ),
    "mpi4py": Producer(from_mpi, vb.HostSpace, "btosnez", [needs_mpi]),
    **{
        f"dpnp, {usm_type}": Producer(from_dpnp(usm_type), space, "b", [needs_sycl])
        for usm_type, space in zip(["device", "shared", "host"], SYCL, strict=True)
    },
    **{
        f"`{space.name}`": Producer(from_viewbridge(space), space, "r", marks_for(space))
        for space in [vb.HostSpace, *CUDA, *SYCL]
    },
}


def address_of(array):
    """Of the first element, as the array's own library gives it."""
    if isinstance(array, torch.Tensor):
        return array.data_ptr()
    if isinstance(array, jax.Array):
        return array.unsafe_buffer_pointer()
    if isinstance(array, np.ndarray | memoryview):
        return np.asarray(array).ctypes.data
    if interface := getattr(array, "__sycl_usm_array_interface__", None):
        return interface["data"][0] + interface["offset"] * array.dtype.itemsize
    if interface := getattr(array, "__cuda_array_interface__", None):
        return interface["data"][0]
    return array.data.ptr


def read_torch(view):
    tensor = vb.to_torch(view)
    if tensor.dtype == torch.bfloat16:
        return address_of(tensor), tensor.float().cpu().numpy().astype(ml_dtypes.bfloat16)
    return address_of(tensor), tensor.cpu().numpy()


def reader(convert, to_host):
    def read(view):
        array = convert(view)
        return address_of(array), to_host(array)

    return read


def read_numba(view):
    array = numba.cuda.as_cuda_array(view)
    # Numba copies only contiguous arrays to the host.
    return address_of(array), cupy.asarray(array).get()


def read_dpctl(view):
    """dpctl has no arrays, only the bytes that one spans."""
    memory = dpctl.memory.as_usm_memory(view)
    below = -sum(min(0, (n - 1) * s) for n, s in zip(view.shape, view.strides, strict=True))
    values = np.ndarray(view.shape, view.dtype, memory.copy_to_host(), below, view.strides)
    return memory._pointer + below, values


def read_mpi(view):
    address = MPI.Get_address(view)
    if view.space in (vb.CudaSpace, vb.CudaUVMSpace, vb.SYCLDeviceUSMSpace):
        # A transfer would need an MPI that knows the device.
        return address, view.to_numpy(copy=True)
    received = np.empty(view.shape, view.dtype, "F" if view.layout is vb.LayoutLeft else "C")
    MPI.COMM_SELF.Sendrecv([view, MPI.BYTE], 0, recvbuf=[received.ravel("K").view("u1"), MPI.BYTE])
    return address, received


@dataclasses.dataclass
class Consumer:
    read: Callable  # gives the address that the library got, and the values that it sees
    refusals: tuple = (vb.ConversionError,)
    marks: Sequence = ()


CONSUMERS = {
    "NumPy": Consumer(reader(vb.to_numpy, np.array)),
    "PyTorch": Consumer(read_torch),
    "JAX": Consumer(reader(vb.to_jax, np.array)),
    "CuPy": Consumer(reader(vb.to_cupy, lambda array: array.get())),
    "dpnp": Consumer(reader(vb.to_dpnp, lambda array: array.asnumpy())),
    "dpctl": Consumer(read_dpctl, (ValueError,), [needs_sycl]),
    "Numba": Consumer(read_numba, (TypeError,), [needs_cuda]),
    "mpi4py": Consumer(read_mpi, (BufferError,), [needs_mpi]),
}
