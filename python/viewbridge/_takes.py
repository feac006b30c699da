"""The decorator that turns Views into a framework's arrays."""

import copyreg
import dataclasses
import functools
import inspect
import operator
import types
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal, TypeAlias, TypeVar

import numpy as np

from viewbridge import _core

Result = TypeVar("Result")
# The bytes of a real number, 0 to leave types as they are, or such values by argument or entry.
Precision: TypeAlias = "int | dict[int | str, Precision]"


def takes(
    framework: Literal["numpy", "cupy", "torch", "jax", "dpnp", "xp"],
    *,
    grad: bool = False,
    dtype: object = None,
    graph: bool = False,
) -> Callable[[Callable[..., Result]], Callable[..., Result]]:
    """Hand the decorated function `framework` arrays over the memory of its View arguments.

    Views in a list or dict from C++ convert too. All else passes through, Python's own containers
    included. "xp" is NumPy for host and pinned memory, and CuPy or dpnp for a GPU's. PyTorch
    records no gradients during the call, unless `grad` is true. A call from Python that has no
    View reaches the function untouched.

    With `dtype`, "float32" or "float64", Views of the other precision are converted, and the
    elements that the function changes are written back, which `vb::in` saves. A returned array may
    have either precision. Integers and bools are shared as they are. Half precision is refused, and
    so are two writable arguments that may share elements. A dict gives the type by parameter, as in
    `{"t": "float64", "q": "float32"}`, leaves the others as they are, and nests for an argument
    that is a dict. "jax" gets a copy of each View that is padded, strided or misaligned.

    With `graph`, for "torch", "cupy" or "xp", a call on a CUDA device that repeats its addresses,
    shapes and scalars is captured as a CUDA graph, and then replayed without running Python. The
    function keeps its 64 latest sets of arguments. Anywhere else it is a plain call.

    Arrays are reused between calls, which shows only in `id` and in a tensor's `_version`. Tensors
    are never inference tensors.

    Raises:
        ValueError: For another framework, an option that the framework does not have, or a key of
            `dtype` that is no parameter.
    """
    libraries = _core.Library.__members__
    if not isinstance(framework, str) or framework not in libraries:
        raise ValueError(
            f"takes: expected one of {', '.join(map(repr, libraries))}, got {framework!r}. "
            'Write, for example, @takes("numpy").'
        )
    if grad and framework != "torch":
        raise ValueError(f"takes: grad=True needs 'torch', got {framework!r}. Leave it out.")
    if graph and framework not in ("torch", "cupy", "xp"):
        raise ValueError(
            f"takes: graph=True needs 'torch', 'cupy' or 'xp', got {framework!r}. Leave it out."
        )
    precision = _precision_of(dtype)

    def decorate(function: Callable[..., Result]) -> Callable[..., Result]:
        if not callable(function):
            raise TypeError(
                f"takes: expected a callable, got {type(function).__name__}. "
                "Put @takes directly above the def."
            )
        by_argument = _with_positions(precision, function)
        wrapper: Callable[..., Result] = _wrap(
            function, framework, bool(grad), by_argument, bool(graph)
        )
        return _as_function(wrapper) if isinstance(function, types.FunctionType) else wrapper

    return decorate


@dataclasses.dataclass(frozen=True)
class Options:
    """What `takes` was told. The function of a bound method is bound too."""

    function: Callable[..., Any]
    framework: str
    grad: bool
    precision: Precision
    shift: int = 0

    def precision_for(self, position: int, keyword: str | None, keys: Iterable[Any] = ()) -> int:
        found = self.precision
        for key in (keyword or position + self.shift, *keys):
            found = found.get(key, 0) if isinstance(found, dict) else found
        return 0 if isinstance(found, dict) else found


def options_of(function: object) -> Options | None:
    options: Options | None = getattr(_core.takes_behind(function), "_options", None)
    if options is None or not inspect.ismethod(function):
        return options
    bound = types.MethodType(options.function, function.__self__)
    return dataclasses.replace(options, function=bound, shift=1)


def _precision_of(dtype: Any) -> Precision:
    if dtype is None:
        return 0
    if isinstance(dtype, Mapping):
        return {key: _precision_of(value) for key, value in dtype.items()}
    try:
        name = np.dtype(dtype).name
    except TypeError:
        name = str(dtype).removeprefix("torch.")
    if name not in ("float32", "float64"):
        raise ValueError(
            f"takes: expected dtype 'float32' or 'float64', got {dtype!r}. "
            "Cast to any other type inside the function."
        )
    return 4 if name == "float32" else 8


def _with_positions(precision: Precision, function: Callable[..., Any]) -> Precision:
    """A host may pass a parameter by its name or by its position."""
    if not isinstance(precision, dict):
        return precision
    parameters = inspect.signature(getattr(function, "forward", function)).parameters.values()
    named = [one for one in parameters if one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD)]
    names = [one.name for one in named]
    takes_any_name = any(one.kind == one.VAR_KEYWORD for one in parameters)
    for key in precision:
        if key not in names and not (takes_any_name and isinstance(key, str)):
            raise ValueError(
                f"takes: expected dtype to name parameters among {names}, got {key!r}. For an "
                'entry of a dict, write dtype={"fields": {"t": "float64"}}.'
            )
    return precision | {
        position: precision[one.name]
        for position, one in enumerate(named)
        if one.name in precision and one.kind != one.KEYWORD_ONLY
    }


def _wrap(
    function: Callable[..., Any],
    framework: str,
    grad: bool,
    precision: Precision = 0,
    graph: bool = False,
) -> Any:
    """Stored pickles name this function."""
    wrapper: Any = _core.make_takes(
        function, _core.Library[framework], grad, precision or None, graph
    )
    functools.update_wrapper(wrapper, function, updated=[])
    wrapper._options = Options(function, framework, grad, precision)
    wrapper._reduced = (_wrap, (function, framework, grad, precision, graph))
    return wrapper


def _as_function(_takes_views: Any) -> Any:
    """PyTorch's compilers and exporters can trace a function, but not the core's callable.

    A host calls past it: the core finds `_takes_views` in the first cell.
    """
    function = _takes_views.__wrapped__
    is_instance, view, containers, hosts = (
        isinstance,
        _core.View,
        (list, dict),
        _core.hosts_containers,
    )

    def takes_function(*args: Any, **kwargs: Any) -> Any:
        for value in (*args, *kwargs.values()):
            if is_instance(value, view) or (is_instance(value, containers) and hosts):
                return _takes_views(*args, **kwargs)
        return function(*args, **kwargs)

    # Those tools keep their results by code object, and look names up in a function's globals.
    code = takes_function.__code__.replace(co_name=function.__name__)
    wrapper = types.FunctionType(code, function.__globals__, closure=takes_function.__closure__)
    _core.set_takes_code(_takes_views, code)
    return functools.update_wrapper(wrapper, function)


copyreg.pickle(_core.Takes, operator.attrgetter("_reduced"))
