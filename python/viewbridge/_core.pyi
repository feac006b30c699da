# Written by `make stub` from the bindings in src/python. Do not edit.
from collections.abc import Callable, Iterator, Sequence
import enum
from typing import (
    Any,
    ClassVar,
    NamedTuple,
    SupportsIndex,
    TypeVar,
    overload
)

import numpy as np
from numpy import typing as npt
from typing_extensions import Self


_View = TypeVar("_View", bound="View")

__version__: str

build_info: dict[str, str] = {}

class ConversionError(TypeError, ValueError):
    """
    An array or an option cannot be used as it is. The message says what to do.
    """

class MemorySpace(enum.Enum):
    """Where a View's memory is."""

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

HostSpace: MemorySpace = MemorySpace.HostSpace

CudaSpace: MemorySpace = MemorySpace.CudaSpace

CudaUVMSpace: MemorySpace = MemorySpace.CudaUVMSpace

CudaHostPinnedSpace: MemorySpace = MemorySpace.CudaHostPinnedSpace

HIPSpace: MemorySpace = MemorySpace.HIPSpace

HIPManagedSpace: MemorySpace = MemorySpace.HIPManagedSpace

HIPHostPinnedSpace: MemorySpace = MemorySpace.HIPHostPinnedSpace

SYCLDeviceUSMSpace: MemorySpace = MemorySpace.SYCLDeviceUSMSpace

SYCLSharedUSMSpace: MemorySpace = MemorySpace.SYCLSharedUSMSpace

SYCLHostUSMSpace: MemorySpace = MemorySpace.SYCLHostUSMSpace

class Layout(enum.Enum):
    """How a View's indices map to memory."""

    LayoutRight = 0

    LayoutLeft = 1

    LayoutStride = 2

LayoutRight: Layout = Layout.LayoutRight

LayoutLeft: Layout = Layout.LayoutLeft

LayoutStride: Layout = Layout.LayoutStride

class View:
    """
    An array in any Kokkos memory space, which it keeps alive.

    A View has no constructor: it comes from C++, or from a function such as `asview` or `zeros`. It supports NumPy's basic indexing, `len`, iteration and pickling. Its operators work as they do on `to_xp()`, and raise `ConversionError` if no library can compute in its memory.
    """

    def __hash__(self) -> int: ...

    def __lt__(self, other: object, /) -> Any: ...

    def __le__(self, other: object, /) -> Any: ...

    def __eq__(self, other: object, /) -> Any: ...

    def __ne__(self, other: object, /) -> Any: ...

    def __gt__(self, other: object, /) -> Any: ...

    def __ge__(self, other: object, /) -> Any: ...

    def __iter__(self) -> Iterator[Any]: ...

    def __add__(self, other: object, /) -> Any: ...

    def __radd__(self, other: object, /) -> Any: ...

    def __sub__(self, other: object, /) -> Any: ...

    def __rsub__(self, other: object, /) -> Any: ...

    def __mul__(self, other: object, /) -> Any: ...

    def __rmul__(self, other: object, /) -> Any: ...

    def __mod__(self, other: object, /) -> Any: ...

    def __rmod__(self, other: object, /) -> Any: ...

    def __divmod__(self, other: object, /) -> Any: ...

    def __rdivmod__(self, other: object, /) -> Any: ...

    def __pow__(self, other: object, /) -> Any: ...

    def __rpow__(self, other: object, /) -> Any: ...

    def __neg__(self) -> Any: ...

    def __pos__(self) -> Any: ...

    def __abs__(self) -> Any: ...

    def __bool__(self) -> bool: ...

    def __invert__(self) -> Any: ...

    def __lshift__(self, other: object, /) -> Any: ...

    def __rlshift__(self, other: object, /) -> Any: ...

    def __rshift__(self, other: object, /) -> Any: ...

    def __rrshift__(self, other: object, /) -> Any: ...

    def __and__(self, other: object, /) -> Any: ...

    def __rand__(self, other: object, /) -> Any: ...

    def __xor__(self, other: object, /) -> Any: ...

    def __rxor__(self, other: object, /) -> Any: ...

    def __or__(self, other: object, /) -> Any: ...

    def __ror__(self, other: object, /) -> Any: ...

    def __iadd__(self, other: object, /) -> Self: ...

    def __isub__(self, other: object, /) -> Self: ...

    def __imul__(self, other: object, /) -> Self: ...

    def __imod__(self, other: object, /) -> Self: ...

    def __ipow__(self, other: object, /) -> Self: ...

    def __ilshift__(self, other: object, /) -> Self: ...

    def __irshift__(self, other: object, /) -> Self: ...

    def __iand__(self, other: object, /) -> Self: ...

    def __ixor__(self, other: object, /) -> Self: ...

    def __ior__(self, other: object, /) -> Self: ...

    def __floordiv__(self, other: object, /) -> Any: ...

    def __rfloordiv__(self, other: object, /) -> Any: ...

    def __truediv__(self, other: object, /) -> Any: ...

    def __rtruediv__(self, other: object, /) -> Any: ...

    def __ifloordiv__(self, other: object, /) -> Self: ...

    def __itruediv__(self, other: object, /) -> Self: ...

    def __matmul__(self, other: object, /) -> Any: ...

    def __rmatmul__(self, other: object, /) -> Any: ...

    def __imatmul__(self, other: object, /) -> Self: ...

    def __len__(self) -> int: ...

    def __getitem__(self, other: object, /) -> Any: ...

    def __setitem__(self, key: object, values: object, /) -> None: ...

    def __contains__(self, other: object, /) -> bool: ...

    def __dlpack__(self, *, stream: object = None, max_version: tuple[int, int] | None = None, dl_device: tuple[int, int] | None = None, copy: bool | None = None) -> Any: ...

    @property
    def shape(self) -> tuple[int, ...]:
        """The extents."""

    @property
    def strides(self) -> tuple[int, ...]:
        """The strides, in bytes."""

    @property
    def ndim(self) -> int:
        """The rank."""

    @property
    def size(self) -> int:
        """The number of elements."""

    @property
    def nbytes(self) -> int:
        """The bytes in the elements, without any gaps."""

    @property
    def dtype(self) -> np.dtype[Any]:
        """The element type. For bfloat16 it needs `ml_dtypes`."""

    @property
    def label(self) -> str:
        """The Kokkos label, or an empty string."""

    @property
    def space(self) -> MemorySpace:
        """The memory space."""

    @property
    def layout(self) -> Layout:
        """The layout. Left and right ones may be padded."""

    @property
    def readonly(self) -> bool:
        """True for const elements, `vb::in` and read-only arrays."""

    @property
    def T(self) -> View:
        """The same memory, with the axes reversed."""

    @property
    def data(self) -> MemoryPointer:
        """The address of the first element."""

    @property
    def __array_interface__(self) -> dict[str, Any]:
        pass

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        pass

    @property
    def __sycl_usm_array_interface__(self) -> dict[str, Any]:
        pass

    __dlpack_c_exchange_api__: ClassVar[object]

    def __reversed__(self) -> Iterator[Any]: ...

    def item(self) -> Any:
        """
        The only element, as a Python number. `float`, `int` and `complex` work too. A View of another size raises `ConversionError`.
        """

    def __index__(self) -> int: ...

    def __int__(self) -> int: ...

    def __float__(self) -> float: ...

    def __complex__(self) -> complex: ...

    def __array__(self, dtype: npt.DTypeLike | None = None, copy: bool | None = None) -> npt.NDArray[Any]: ...

    def __dlpack_device__(self) -> tuple[int, int]: ...

    def to_numpy(self, *, copy: bool = False) -> npt.NDArray[Any]:
        """
        A NumPy array over the same memory, or with `copy` a new one on the host.
        """

    def to_cupy(self, *, copy: bool = False) -> Any:
        """
        A CuPy array over the same memory, or with `copy` a new one on the GPU.
        """

    def to_torch(self, *, copy: bool = False) -> Any:
        """
        A tensor over the same memory, or with `copy` a new one on the same device.

        Negative strides are refused, since PyTorch has none.
        """

    def to_jax(self, *, copy: bool = False) -> Any:
        """
        A JAX array over the same memory, or with `copy` a new one on the same device.

        It refuses what JAX would silently copy or narrow: gaps between elements, an address that is not aligned to 64 bytes (16 on a GPU), and 64-bit types while `jax_enable_x64` is off. JAX assumes that an array never changes, so convert again after a write, and write only once JAX's results are ready.
        """

    def to_dpnp(self, *, copy: bool = False) -> Any:
        """
        A dpnp array over the same memory, or with `copy` a new one on a SYCL device.
        """

    def to_xp(self, *, copy: bool = False) -> Any:
        """
        `to_numpy` for host and pinned memory, and `to_cupy` or `to_dpnp` for device and managed memory.
        """

    def copy(self) -> View:
        """A new, dense, writable View with the same values, in the same space."""

    def __copy__(self) -> View: ...

    def __deepcopy__(self, arg: object, /) -> View: ...

    def __buffer__(self, flags: int, /) -> memoryview: ...

def view_as(arg0: type[_View], arg1: object, /) -> _View: ...

def set_extension_view_class(arg: object, /) -> None: ...

class MemoryPointer:
    """
    `view.data`: the address of a View's first element. It keeps the memory alive.

    It has the members of CuPy's and dpnp's pointers. Sizes and offsets count bytes, and `data + n` is a pointer `n` bytes further. One that reaches past the View is refused. `size` reaches to the end of the last element, and `device` is -1 in `HostSpace`.

    The other side of a copy is a pointer, a contiguous array, or a bare address. Without a size the memory has to be contiguous, and a bare address always needs one. `copy_to_host()` returns its target, by default a new NumPy array of bytes. The `_async` forms ignore `stream`, since each operation is ordered on every stream.
    """

    @property
    def ptr(self) -> int: ...

    @property
    def _pointer(self) -> int: ...

    def __int__(self) -> int: ...

    @property
    def size(self) -> int: ...

    @property
    def nbytes(self) -> int: ...

    @property
    def device_id(self) -> int: ...

    @property
    def device(self) -> Device: ...

    @property
    def mem(self) -> MemoryPointer: ...

    def __add__(self, arg: int, /) -> MemoryPointer: ...

    def __radd__(self, arg: int, /) -> MemoryPointer: ...

    def __sub__(self, arg: int, /) -> MemoryPointer: ...

    def tobytes(self) -> bytes: ...

    def copy_from(self, mem: object, size: int | None = None) -> None: ...

    def copy_from_async(self, mem: object, size: int | None = None, stream: object = None) -> None: ...

    def copy_from_host(self, mem: object, size: int | None = None) -> None: ...

    def copy_from_host_async(self, mem: object, size: int | None = None, stream: object = None) -> None: ...

    def copy_from_device(self, src: object, size: int | None = None) -> None: ...

    def copy_from_device_async(self, src: object, size: int | None = None, stream: object = None) -> None: ...

    def copy_to_host(self, mem: object = None, size: int | None = None) -> Any: ...

    def copy_to_host_async(self, mem: object = None, size: int | None = None, stream: object = None) -> Any: ...

    def memset(self, value: int = 0, size: int | None = None) -> None: ...

    def memset_async(self, value: int = 0, size: int | None = None, stream: object = None) -> None: ...

class Device(int):
    @property
    def id(self) -> int: ...

def to_numpy(array: object, *, copy: bool = False) -> npt.NDArray[Any]:
    """
    A NumPy array over the same memory, or with `copy` a new one on the host.
    """

def to_cupy(array: object, *, copy: bool = False) -> Any:
    """
    A CuPy array over the same memory, or with `copy` a new one on the GPU.
    """

def to_torch(array: object, *, copy: bool = False) -> Any:
    """
    A tensor over the same memory, or with `copy` a new one on the same device.

    Negative strides are refused, since PyTorch has none.
    """

def to_jax(array: object, *, copy: bool = False) -> Any:
    """
    A JAX array over the same memory, or with `copy` a new one on the same device.

    It refuses what JAX would silently copy or narrow: gaps between elements, an address that is not aligned to 64 bytes (16 on a GPU), and 64-bit types while `jax_enable_x64` is off. JAX assumes that an array never changes, so convert again after a write, and write only once JAX's results are ready.
    """

def to_dpnp(array: object, *, copy: bool = False) -> Any:
    """
    A dpnp array over the same memory, or with `copy` a new one on a SYCL device.
    """

def to_xp(array: object, *, copy: bool = False) -> Any:
    """
    `to_numpy` for host and pinned memory, and `to_cupy` or `to_dpnp` for device and managed memory.
    """

def from_dlpack(array: object) -> View:
    """A View over the memory of a DLPack producer or capsule."""

def asview(array: object) -> View:
    """
    A View over the memory of any array, which it keeps alive. It never copies.

    It reads DLPack, the CUDA and SYCL array interfaces, the buffer protocol, `__array_interface__`, `__array_struct__` and `__array__`.
    """

def zeros(shape: SupportsIndex | Sequence[SupportsIndex], dtype: object = 'float64', *, space: MemorySpace | str = MemorySpace.HostSpace, layout: Layout | str = Layout.LayoutRight, device: SupportsIndex | None = None, label: str = '') -> View:
    """
    A new View of zeros, aligned to 64 bytes.

    `dtype` is whatever `numpy.dtype` takes, or PyTorch's dtype. `space` and `layout` may be given by name, and the layout is right or left.

    For CUDA the default `device` is Kokkos's, else that of `--kokkos-device-id`, else the current one. For SYCL it is Kokkos's, else dpctl's, and the numbers are those of `get_device_id()`. For HIP it is Kokkos's, else the current one.
    """

def empty(shape: SupportsIndex | Sequence[SupportsIndex], dtype: object = 'float64', *, space: MemorySpace | str = MemorySpace.HostSpace, layout: Layout | str = Layout.LayoutRight, device: SupportsIndex | None = None, label: str = '') -> View:
    """Like `zeros`, but the values are not set."""

def create_mirror(array: object, *, space: MemorySpace | str = MemorySpace.HostSpace, copy: bool = False) -> View:
    """
    A new View like the array, in `space`. It holds zeros unless `copy` is set.
    """

def create_mirror_view(array: object, *, space: MemorySpace | str = MemorySpace.HostSpace, copy: bool = False) -> View:
    """
    The array's own memory if it is writable in that space, and otherwise a new mirror.
    """

def reshape_memory(arg0: object, arg1: object, arg2: object, /) -> View: ...

def is_available(arg: object, /) -> bool: ...

def deep_copy(dst: object, src: object) -> None:
    """
    Copy between two arrays of one shape and dtype, in any spaces and with any strides.

    The arrays may overlap. A number, or an array of rank 0, fills `dst`.
    """

def restore_view(*state: Any) -> View: ...

def initialize(arg0: Sequence[bytes], arg1: int, /) -> bool: ...

def finalize(arg: bool, /) -> bool: ...

def is_initialized() -> bool:
    """Whether `initialize` is in force, or any attached Kokkos is running."""

def is_finalized() -> bool:
    """Whether Kokkos has run, and has been stopped."""

def fence() -> None:
    """Wait for every attached Kokkos, and for all work on the GPUs in use."""

def describe_runtimes() -> list[tuple[list[str], str, int]]: ...

class Takes:
    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any: ...

class Library(enum.Enum):
    numpy = 0

    torch = 1

    cupy = 2

    jax = 3

    dpnp = 4

    xp = 5

def make_takes(arg0: Callable[..., Any], arg1: Library, arg2: bool, arg3: object, arg4: bool, /) -> Any: ...

def set_takes_code(arg0: object, arg1: object, /) -> None: ...

def takes_behind(arg: object, /) -> Takes | None: ...

def is_shared_with_view(arg: int, /) -> bool: ...

hosts_containers: list[object]

def parse_switch(arg: object, /) -> bool | None: ...

def set_step(step: int, time: float = float('nan')) -> None:
    """
    Attach a step number and a model time to the calls that are recorded from now on.

    A thread that has never set a step uses the latest that any thread has set.
    """

def open_queue(arg0: bytes, arg1: int, arg2: bool, /) -> None: ...

def next_batch(arg: float, /) -> list[Any]: ...

def close_queue() -> None: ...

def finish_queue() -> None: ...

def stop_recording(arg: object, /) -> None: ...

def gather(arg0: object, arg1: object, /) -> npt.NDArray[Any]: ...

def rebuild(arg0: object, arg1: tuple[Any, ...], arg2: object, arg3: object, arg4: str, /) -> Any: ...

def open_model(arg: bytes, /) -> Any: ...

def call_as_host(arg0: str, arg1: object, arg2: list[Any], arg3: dict[Any, Any], arg4: dict[Any, Any], arg5: bool, /) -> Any: ...

def mark_unwritten(arg: object, /) -> None: ...

class Figures:
    def __init__(self) -> None: ...

    @staticmethod
    def unpack(arg: bytes, /) -> Figures: ...

    def along(self, arg: float, /) -> None: ...

    def tolerance(self, arg0: str, arg1: float, /) -> None: ...

    def element_tolerance(self, arg0: str, arg1: float, arg2: float, /) -> None: ...

    def add(self, field: str, actual: object, expected: object, before: object, was_marked: bool, call: int, rank: int) -> tuple[Any, ...]: ...

    def fields(self) -> dict[Any, Any]:
        """Also fixes the tolerances that `fault` goes by."""

    def fault(self, arg0: str, arg1: int, arg2: int, arg3: int, arg4: float, arg5: float, /) -> str: ...

    def tables(self) -> str: ...

    def report(self) -> str: ...

    def has_failed(self) -> bool: ...

def profile_library_loaded() -> bool:
    """Whether any tool listens, a native one or one of viewbridge's."""

def push_region(name: str) -> None:
    """Open a region on this thread."""

def pop_region() -> None:
    """Close this thread's innermost region."""

def mark_event(name: str) -> None:
    """Mark this moment."""

def create_profile_section(name: str) -> int:
    """Make a section, which need not nest, and return its index."""

def start_section(index: int) -> None:
    """Start a section."""

def stop_section(index: int) -> None:
    """Stop a section."""

def destroy_profile_section(index: int) -> None:
    """End the use of a section."""

def declare_metadata(key: str, value: str) -> None:
    """Tell the tools something about this run."""

class Collector:
    def stop(self) -> None: ...

    def tables(self) -> str: ...

def start_timer(arg: bool, /) -> Collector: ...

def start_memory() -> Collector: ...

def start_trace(arg0: bytes, arg1: int, arg2: bool, /) -> Collector: ...

def start_nvtx(arg: bytes, /) -> Collector: ...

callback_positions: dict[str, int]

def set_argument_classes(arg: object, /) -> None: ...

class Callbacks:
    def __init__(self) -> None: ...

    def update(self, arg0: dict[Any, Any], arg1: bool, /) -> None: ...

    def stop(self, arg: bool, /) -> None: ...

class SlogdetResult(NamedTuple):
    sign: Any
    logabsdet: Any

def solve(a: object, b: object, *, refine_from: str | None = None, overwrite_a: bool = False, overwrite_b: bool = False, out: object = None, check: bool = True) -> Any:
    """
    Solve `a @ x = b`. `b` is a vector only if it has one dimension.

    `refine_from` factorizes in float32, tensorfloat32, float16 or bfloat16, and refines the solution to the precision of the arguments. The plain solver is used where that does not converge, on the host, for batches of small matrices, and for more than 32 right-hand sides.
    """

def inv(a: object, *, overwrite_a: bool = False, out: object = None, check: bool = True) -> Any:
    """The inverse."""

def det(a: object, *, overwrite_a: bool = False, out: object = None, check: bool = True) -> Any:
    """The determinant."""

def slogdet(a: object, *, overwrite_a: bool = False, out: object = None, check: bool = True) -> SlogdetResult:
    """The determinant's sign, and the logarithm of its size."""

def lu_factor(a: object, overwrite_a: bool = False, check_finite: bool = True, *, out: object = None, check: bool = True) -> tuple[Any, Any]:
    """
    The LU factors in one matrix, and the pivots, which count from 0. A singular matrix raises, where SciPy warns.
    """

def lu_solve(lu_and_piv: tuple[object, object], b: object, trans: int | str = 0, overwrite_b: bool = False, check_finite: bool = True, *, out: object = None, check: bool = True) -> Any:
    """Solve with the pair that `lu_factor` gave."""

def cholesky(a: object, *, upper: bool = False, overwrite_a: bool = False, out: object = None, check: bool = True) -> Any:
    """The lower Cholesky factor, or the upper one."""

def cho_solve(c_and_lower: tuple[object, bool], b: object, overwrite_b: bool = False, check_finite: bool = True, *, out: object = None, check: bool = True) -> Any:
    """Solve with a Cholesky factor, paired with whether it is the lower one."""

def solve_triangular(a: object, b: object, trans: int | str = 0, lower: bool = False, unit_diagonal: bool = False, overwrite_b: bool = False, check_finite: bool = True, *, out: object = None, check: bool = True) -> Any:
    """Solve with one triangle of a."""

def solve_tridiagonal(lower: object, diagonal: object, upper: object, b: object, *, out: object = None, check: bool = True) -> Any:
    """
    Solve real systems of any length along the last axis. The other axes broadcast.

    `lower` and `upper` are one shorter than `diagonal`, or as long, and then `lower[..., 0]` and `upper[..., -1]` are ignored.

    It does not pivot, which is stable for a matrix that is diagonally dominant or positive definite. A system whose elimination grows too much raises `LinAlgError`. Each system has one thread, so a single long one gains nothing from a GPU.
    """

def matmul(x1: object, x2: object, *, out: object = None, check: bool = True) -> Any:
    """
    The matrix product, with NumPy's result type. It is exact for integers and bools, and a sum that does not fit wraps around.
    """

class QRResult(NamedTuple):
    Q: Any
    R: Any

class SVDResult(NamedTuple):
    U: Any
    S: Any
    Vh: Any

class EigResult(NamedTuple):
    eigenvalues: Any
    eigenvectors: Any

class EighResult(NamedTuple):
    eigenvalues: Any
    eigenvectors: Any

def qr(a: object, mode: str = 'reduced', *, overwrite_a: bool = False, out: object = None, check: bool = True) -> Any:
    """
    A `QRResult` for the modes reduced and complete, `R` alone for r, and the reflectors and their factors for raw.
    """

def svd(a: object, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False, *, overwrite_a: bool = False, out: object = None, check: bool = True) -> Any:
    """An `SVDResult`, or the singular values alone."""

def svdvals(x: object, *, overwrite_a: bool = False, out: object = None, check: bool = True) -> Any:
    """The singular values, from the largest."""

def pinv(a: object, rcond: object = None, hermitian: bool = False, *, rtol: object = ..., overwrite_a: bool = False, out: object = None, check: bool = True) -> Any:
    """
    The pseudo-inverse. In single precision the default cutoff is `max(m, n) * eps`.
    """

def lstsq(a: object, b: object, rcond: float | None = None, *, out: object = None, check: bool = True) -> tuple[Any, Any, Any, Any]:
    """
    The least-squares solution, its residuals, the rank and the singular values. The residuals are empty unless every matrix is tall and of full rank.
    """

def eigh(a: object, UPLO: str = 'L', *, b: object = None, overwrite_a: bool = False, overwrite_b: bool = False, out: object = None, check: bool = True) -> EighResult:
    """
    The eigenvalues and vectors of a Hermitian matrix. With a positive definite `b`, they solve `a @ v = w * b @ v`.
    """

def eigvalsh(a: object, UPLO: str = 'L', *, b: object = None, overwrite_a: bool = False, overwrite_b: bool = False, out: object = None, check: bool = True) -> Any:
    """The eigenvalues of `eigh` alone."""

def eig(a: object, *, overwrite_a: bool = False, out: object = None, check: bool = True) -> EigResult:
    """The eigenvalues and right vectors, always complex."""

def eigvals(a: object, *, overwrite_a: bool = False, out: object = None, check: bool = True) -> Any:
    """The eigenvalues, always complex."""

class Network:
    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any: ...

    @overload
    def __init__(self, arg0: bytes, arg1: int, /) -> None: ...

    @overload
    def __init__(self, arg0: Network, arg1: bool, /) -> None: ...

    def _describe(self) -> tuple[Any, ...]: ...

def inspect_network(arg: bytes, /) -> tuple[Any, ...]: ...
