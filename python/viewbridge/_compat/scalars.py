"""Kokkos::complex as pykokkos-base shows it: a mutable number with methods for its parts."""

import operator
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
import numpy.typing as npt


def _arithmetic(operation: Callable[[Any, Any], Any], *, reflected: bool = False) -> Any:
    def method(self: "_Complex", other: object) -> Any:
        if not isinstance(other, (_Complex, int, float, complex, np.number)):
            return NotImplemented
        operands = [self._value, self._scalar(complex(other))]
        return type(self)(operation(*(reversed(operands) if reflected else operands)))

    return method


class _Complex:
    _scalar: ClassVar[type[np.complex64] | type[np.complex128]]

    def __init__(self, real: complex, imag: float = 0) -> None:
        self._value = self._scalar(complex(real.real, real.imag + imag))

    @property
    def real(self) -> float:
        return float(self._value.real)

    @property
    def imag(self) -> float:
        return float(self._value.imag)

    def real_const(self) -> float:
        return self.real

    def imag_const(self) -> float:
        return self.imag

    def real_set(self, value: float) -> None:
        self._value = self._scalar(complex(value, self.imag))

    def imag_set(self, value: float) -> None:
        self._value = self._scalar(complex(self.real, value))

    real_mutable = real_const
    imag_mutable = imag_const
    __add__ = __radd__ = _arithmetic(operator.add)
    __mul__ = __rmul__ = _arithmetic(operator.mul)
    __sub__ = _arithmetic(operator.sub)
    __rsub__ = _arithmetic(operator.sub, reflected=True)
    __truediv__ = _arithmetic(operator.truediv)
    __rtruediv__ = _arithmetic(operator.truediv, reflected=True)

    def __eq__(self, other: object) -> bool:
        return bool(self._value == (other._value if isinstance(other, _Complex) else other))

    def __complex__(self) -> complex:
        return complex(self._value)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> npt.NDArray[Any]:
        return np.array(self._value, dtype)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.real}, {self.imag})"


class complex_float32(_Complex):
    """`Kokkos::complex<float>`: a mutable number with the four operations."""

    _scalar = np.complex64


class complex_float64(_Complex):
    """`Kokkos::complex<double>`: a mutable number with the four operations."""

    _scalar = np.complex128
