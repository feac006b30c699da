"""The Python side of call_overhead.cpp: each case through viewbridge, and as hand-written glue."""

import importlib.util
from collections.abc import Callable
from typing import Any

import torch

import viewbridge as vb

if importlib.util.find_spec("cupy"):
    import cupy


def empty(a: Any, b: Any, c: Any, d: Any) -> None:
    pass


def empty_dict(fields: dict[str, Any]) -> None:
    pass


def add(a: Any, b: Any, c: Any, d: Any) -> None:
    a += b


def cupy_from_address(array: Any) -> Any:
    """`array` is a NumPy array that lies about a device pointer."""
    memory = cupy.cuda.UnownedMemory(array.__array_interface__["data"][0], array.nbytes, array)
    pointer = cupy.cuda.MemoryPointer(memory, 0)
    return cupy.ndarray(array.shape, array.dtype, pointer, strides=array.strides)


def torch_from_address(array: Any) -> Any:
    return torch.from_dlpack(cupy_from_address(array))


def glue_empty(convert: Callable[[Any], Any]) -> Callable[..., None]:
    def function(a: Any, b: Any, c: Any, d: Any) -> None:
        a, b, c, d = convert(a), convert(b), convert(c), convert(d)

    return function


def glue_add(convert: Callable[[Any], Any]) -> Callable[..., None]:
    def function(a: Any, b: Any, c: Any, d: Any) -> None:
        a, b, c, d = convert(a), convert(b), convert(c), convert(d)
        a += b

    return function


class Bridge:
    empty_numpy = vb.takes("numpy")(empty)
    dict_numpy = vb.takes("numpy")(empty_dict)
    named_numpy = empty_numpy
    empty_torch = vb.takes("torch")(empty)
    empty_cupy = vb.takes("cupy")(empty)
    empty_gpu_torch = empty_torch
    add_cupy = vb.takes("cupy")(add)
    add_gpu_torch = vb.takes("torch")(add)


class Glue:
    empty_numpy = empty
    dict_numpy = empty_dict
    named_numpy = empty
    empty_torch = glue_empty(torch.from_numpy)
    empty_cupy = glue_empty(cupy_from_address)
    empty_gpu_torch = glue_empty(torch_from_address)
    add_cupy = glue_add(cupy_from_address)
    add_gpu_torch = glue_add(torch_from_address)
