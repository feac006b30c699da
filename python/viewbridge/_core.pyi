import enum
from collections.abc import Callable
from typing import Any, final

import numpy as np
import numpy.typing as npt

__version__: str

class ConversionError(TypeError, ValueError): ...

class MemorySpace(enum.Enum):
    HostSpace = 0
    CudaSpace = 1
    CudaUVMSpace = 2
    CudaHostPinnedSpace = 3
    HIPSpace = 4
    HIPManagedSpace = 5
    HIPHostPinnedSpace = 6
    SYCLDeviceUSMSpace = 7
    SYCLSharedUSMSpace = 8
    SYCLHostUSMSpace = 9

HostSpace: MemorySpace
CudaSpace: MemorySpace
CudaUVMSpace: MemorySpace
CudaHostPinnedSpace: MemorySpace
HIPSpace: MemorySpace
HIPManagedSpace: MemorySpace
HIPHostPinnedSpace: MemorySpace
SYCLDeviceUSMSpace: MemorySpace
SYCLSharedUSMSpace: MemorySpace
SYCLHostUSMSpace: MemorySpace

class Layout(enum.Enum):
    LayoutRight = 0
    LayoutLeft = 1
    LayoutStride = 2

LayoutRight: Layout
LayoutLeft: Layout
LayoutStride: Layout

@final
class View:
    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def strides(self) -> tuple[int, ...]: ...
    @property
    def ndim(self) -> int: ...
    @property
    def size(self) -> int: ...
    @property
    def dtype(self) -> np.dtype[Any]: ...
    @property
    def label(self) -> str: ...
    @property
    def space(self) -> MemorySpace: ...
    @property
    def layout(self) -> Layout: ...
    @property
    def readonly(self) -> bool: ...
    def to_numpy(self, *, copy: bool = False) -> npt.NDArray[Any]: ...
    def to_cupy(self, *, copy: bool = False) -> Any: ...
    def to_torch(self, *, copy: bool = False) -> Any: ...
    def to_xp(self, *, copy: bool = False) -> Any: ...
    def __array__(
        self, dtype: npt.DTypeLike | None = None, copy: bool | None = None
    ) -> npt.NDArray[Any]: ...
    def __buffer__(self, flags: int, /) -> memoryview: ...
    @property
    def __cuda_array_interface__(self) -> dict[str, Any]: ...
    def __dlpack__(
        self,
        *,
        stream: object = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any: ...
    def __dlpack_device__(self) -> tuple[int, int]: ...

def asview(array: object) -> View: ...
def to_numpy(array: object, *, copy: bool = False) -> npt.NDArray[Any]: ...
def to_cupy(array: object, *, copy: bool = False) -> Any: ...
def to_torch(array: object, *, copy: bool = False) -> Any: ...
def to_xp(array: object, *, copy: bool = False) -> Any: ...

class Library(enum.Enum):
    numpy = 0
    torch = 1
    cupy = 2
    xp = 3

@final
class Takes: ...

def make_takes(function: Callable[..., Any], library: Library, grad: bool, /) -> Any: ...
