"""Chooses the host's LAPACK. The bindings import this at the first call that needs a routine."""

import contextlib
import ctypes
import dataclasses
import functools
import importlib
import os
from collections.abc import Callable

from viewbridge import _mkl


@dataclasses.dataclass(frozen=True)
class Lapack:
    name: str
    find: Callable[[str], int | None]
    survives_fork: bool = True

    def address_of(self, routine: str) -> int:
        if address := self.find(routine):
            return address
        raise RuntimeError(
            f"{self.name} has no {routine} with 32-bit integers. "
            "Set VIEWBRIDGE_LAPACK to a whole LAPACK that has them."
        )


@functools.cache
def _from_scipy() -> Lapack:
    """SciPy exports its LAPACK and BLAS for Cython, each under the name of its signature."""
    capsules = {
        **importlib.import_module("scipy.linalg.cython_blas").__pyx_capi__,
        **importlib.import_module("scipy.linalg.cython_lapack").__pyx_capi__,
    }
    name_of = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(
        ("PyCapsule_GetName", ctypes.pythonapi)
    )
    pointer_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
        ("PyCapsule_GetPointer", ctypes.pythonapi)
    )

    def find(routine: str) -> int | None:
        signature = name_of(capsules[routine])
        return None if b"int64" in signature else int(pointer_of(capsules[routine], signature))

    return Lapack("SciPy's LAPACK", find)


def _from_library(name: str, library: ctypes.CDLL) -> Lapack:
    def find(routine: str) -> int | None:
        return ctypes.cast(getattr(library, f"{routine}_", 0), ctypes.c_void_p).value

    # Each part of the version overwrites one of these, or two if integers have 64 bits.
    parts = [(ctypes.c_int32 * 2)(-1, -1) for _ in range(3)]
    if find("ilaver"):
        library.ilaver_(*parts)
    if list(parts[0]) != [3, -1]:
        raise OSError(f"{name} is not a LAPACK with 32-bit integers")
    return Lapack(name, find, survives_fork=not _mkl.has_threads(library))


def _from_mkl() -> Lapack:
    return _from_library(
        *(_mkl.share() if _mkl.is_in_process() else _mkl.load(_mkl.installed_folder()))
    )


def _from_file(name: str) -> Lapack:
    had_mkl = _mkl.is_in_process()
    library = ctypes.CDLL(name)
    # That is only MKL's dispatcher so far. Its first call would load the rest for all to see.
    if not had_mkl and (dispatcher := _mkl.loaded_file("libmkl_rt")):
        return _from_library(*_mkl.load(dispatcher.parent))
    return _from_library(name, library)


def _choose() -> Lapack:
    wanted = os.environ.get("VIEWBRIDGE_LAPACK", "")
    if not wanted:
        with contextlib.suppress(OSError):
            return _from_mkl()
    if wanted.lower() in ("", "scipy"):
        return _from_scipy()
    try:
        return _from_mkl() if wanted.lower() == "mkl" else _from_file(wanted)
    except OSError as error:
        raise RuntimeError(
            f"VIEWBRIDGE_LAPACK: expected mkl, scipy or a LAPACK's shared library, got {wanted!r}: "
            f"{error}. Unset it for the best LAPACK that is installed."
        ) from None


# The import's lock sees to it that only one thread chooses.
_first_choice, _chooser = _choose(), os.getpid()


def chosen() -> Lapack:
    return (
        _first_choice if _first_choice.survives_fork or os.getpid() == _chooser else _from_scipy()
    )
