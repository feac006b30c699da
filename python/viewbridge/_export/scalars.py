"""Lets a function treat a traced scalar as the Python number that a host passes."""

import builtins
import contextlib
import functools
import math
import operator
from collections.abc import Callable, Iterator
from typing import Any, NoReturn
from unittest import mock

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_map_only

_MATH = ["exp", "expm1", "log", "log1p", "log2", "log10", "sqrt", "pow"]
_MATH += ["sin", "cos", "tan", "tanh", "atan", "erf"]
_ARITHMETIC = ["add", "sub", "mul", "truediv", "floordiv", "mod", "pow"]
_COMPARISONS = ["lt", "le", "gt", "ge", "eq", "ne"]
_FACTORS = {"add": "alpha", "sub": "alpha", "addcmul": "value", "addcdiv": "value"}


class ValueNeededError(Exception):
    """Python needs the value of a scalar, which in a file changes from call to call."""

    def __init__(self, names: frozenset[str]) -> None:
        super().__init__(", ".join(sorted(names)))
        self.names = names


class Scalar:
    """A tensor of rank 0 that is immutable and computes in double precision, as Python does."""

    def __init__(self, tensor: torch.Tensor, names: frozenset[str]) -> None:
        self.tensor = tensor
        self.names = names  # of the arguments that it comes from

    @classmethod
    def __torch_function__(
        cls, function: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        args, kwargs = tree_map_only(Scalar, lambda one: one.tensor, (args, kwargs or {}))
        return function(*args, **kwargs)

    def __array_ufunc__(self, ufunc: Any, method: str, *operands: Any) -> Any:
        """For `np.exp(dt)`, and for a NumPy scalar on the left of an operator."""
        name = "pow" if ufunc.__name__ == "power" else ufunc.__name__
        is_real = name == "divide" or (name in _MATH and name != "pow")
        plain = [one.item() if hasattr(one, "item") else one for one in operands]
        return _apply(getattr(torch, name), *plain, is_real=is_real)

    def _refuse(self) -> NoReturn:
        if not self.names:
            raise TypeError("Python needs the value of a tensor's item()")
        raise ValueNeededError(self.names)

    __bool__ = __float__ = __index__ = __hash__ = _refuse

    def __format__(self, specification: str) -> str:
        return "?"  # in a message that the function prints

    def __pos__(self) -> "Scalar":
        return self

    def __neg__(self) -> "Scalar":
        return Scalar(-self.tensor, self.names)

    def __abs__(self) -> "Scalar":
        return Scalar(self.tensor.abs(), self.names)


def _apply(function: Callable[..., Any], *operands: Any, is_real: bool = False) -> Any:
    if any(isinstance(one, torch.Tensor) for one in operands):
        return function(*(one.tensor if isinstance(one, Scalar) else one for one in operands))
    plain = [one.tensor if isinstance(one, Scalar) else one for one in operands]
    is_real = is_real or any(
        one.is_floating_point() if torch.is_tensor(one) else isinstance(one, float | torch.SymFloat)
        for one in plain
    )
    dtype = torch.float64 if is_real else torch.int64
    tensors = [
        one.to(dtype) if torch.is_tensor(one) else torch.scalar_tensor(one, dtype=dtype)
        for one in plain
    ]
    names = [one.names for one in operands if isinstance(one, Scalar)]
    return Scalar(function(*tensors), frozenset().union(*names))


def _define(name: str) -> None:
    apply = functools.partial(_apply, getattr(operator, name), is_real=name == "truediv")
    setattr(Scalar, f"__{name}__", lambda self, other: apply(self, other))
    if name in _ARITHMETIC:
        setattr(Scalar, f"__r{name}__", lambda self, other: apply(other, self))


for _name in _ARITHMETIC + _COMPARISONS:
    _define(_name)


class _AsTensors(TorchFunctionMode):
    """Keeps a Scalar a tensor where PyTorch would take a number, which it exports as float32."""

    def __torch_function__(
        self, function: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        args, kwargs, name = list(args), dict(kwargs or {}), getattr(function, "__name__", "")
        if name == "item" and args[0].is_floating_point():
            return Scalar(args[0].double().reshape(()), frozenset())
        if name in ("tensor", "as_tensor") and args and isinstance(args[0], Scalar):
            tensor = args[0].tensor
            default = torch.get_default_dtype() if tensor.is_floating_point() else tensor.dtype
            return tensor.to(kwargs.get("dtype") or default, copy=True)
        if name in ("full", "full_like", "new_full"):
            value = kwargs.pop("fill_value") if "fill_value" in kwargs else args.pop()
            if isinstance(value, Scalar):
                blank = function(*args, 0.0 if value.tensor.is_floating_point() else 0, **kwargs)
                return blank.copy_(value.tensor)
            args.append(value)
        factor = _FACTORS.get(name.rstrip("_"))
        if factor and isinstance(kwargs.get(factor), Scalar) and len(args) > 1:
            args[1] = args[1] * kwargs.pop(factor)
        return function(*args, **kwargs)


def _accepting_scalars(plain: Any, traced: Any, is_real: bool = False) -> Callable[..., Any]:
    def either(*operands: Any, **keywords: Any) -> Any:
        if any(isinstance(one, Scalar) for one in operands):
            return _apply(traced, *operands, is_real=is_real)
        return plain(*operands, **keywords)

    return either


@contextlib.contextmanager
def symbolic_python() -> Iterator[None]:
    """Make `math`, `min` and `max` take a Scalar, and keep `len` from fixing the rows."""
    plain_len = len

    def free_len(sized: Any, /) -> Any:
        return (
            sized.shape[0] if isinstance(sized, torch.Tensor) and sized.ndim else plain_len(sized)
        )

    functions: dict[str, Any] = {
        name: _accepting_scalars(getattr(math, name), getattr(torch, name), is_real=True)
        for name in _MATH
    }
    smallest = _accepting_scalars(min, lambda *parts: functools.reduce(torch.minimum, parts))
    largest = _accepting_scalars(max, lambda *parts: functools.reduce(torch.maximum, parts))
    with (
        mock.patch.multiple(math, **functions),
        mock.patch.multiple(builtins, len=free_len, min=smallest, max=largest),
        _AsTensors(),
    ):
        yield
