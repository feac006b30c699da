"""A library that reads any array, and imports none of the libraries that make them.

It stands for one that hands a raw pointer to C, CUDA or SYCL code.
"""

import ctypes
import zlib

import numpy as np

import viewbridge as vb


def checksum(array: object) -> int:
    """Give the CRC-32 of an array's elements in row-major order, wherever they are."""
    view = vb.asview(array)
    if view.size == 0:
        return 0
    # `ptr` is the first element, and a negative stride leads to others below it.
    reaches = [(n - 1) * stride for n, stride in zip(view.shape, view.strides, strict=True)]
    below = -sum(reach for reach in reaches if reach < 0)
    memory = ctypes.create_string_buffer(sum(map(abs, reaches)) + view.dtype.itemsize)

    data = view.data  # what reads the address from now on runs after the producer's work
    if view.space == vb.CudaSpace:
        _read_from_cuda(memory, data.ptr - below, data.device)
    elif view.space == vb.SYCLDeviceUSMSpace:
        _read_from_sycl(memory, data.ptr - below, data.device)
    elif view.space == vb.HIPSpace:
        raise NotImplementedError("checksum: this example has no reader for HIPSpace.")
    else:
        ctypes.memmove(memory, data.ptr - below, len(memory))
    return zlib.crc32(np.ndarray(view.shape, view.dtype, memory, below, view.strides).tobytes())


def _read_from_cuda(memory: ctypes.Array[ctypes.c_char], address: int, device: int) -> None:
    def check(status: int) -> None:
        if status != 0:
            raise RuntimeError(f"checksum: the CUDA driver failed with status {status}.")

    driver, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
    check(driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), int(device)))
    check(driver.cuCtxPushCurrent_v2(context))
    status = driver.cuMemcpy(memory, ctypes.c_void_p(address), ctypes.c_size_t(len(memory)))
    driver.cuCtxPopCurrent_v2(ctypes.byref(context))
    driver.cuDevicePrimaryCtxRelease_v2(int(device))
    check(status)


def _read_from_sycl(memory: ctypes.Array[ctypes.c_char], address: int, device: int) -> None:
    import dpctl

    queue = dpctl.get_device_cached_queue(dpctl.get_devices()[device])
    queue.memcpy(memory, type(memory).from_address(address), len(memory))


if __name__ == "__main__":
    print(f"{checksum(np.arange(6.0).reshape(2, 3).T):08x}")
