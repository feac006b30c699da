"""Prints python/viewbridge/_core.pyi for the installed module. `make stub` runs it.

The bindings take and return plain objects, so that they can word their own errors. stubgen calls
those `object`, and the two tables below narrow them by name.
"""

import re
from pathlib import Path

from nanobind.stubgen import StubGen, load_pattern_file

from viewbridge import _core

# "function.parameter" comes before "parameter". What is not listed takes any object.
PARAMETERS = {
    "SupportsIndex | Sequence[SupportsIndex]": "shape",
    "MemorySpace | str": "space",
    "Layout | str": "layout",
    "SupportsIndex | None": "device",
    "str": "label name mode UPLO declare_metadata.key declare_metadata.value",
    "str | None": "refine_from",
    "int": "index memset.value memset_async.value",
    "int | None": "size",
    "int | str": "trans",
    "float | None": "lstsq.rcond",
    "tuple[object, object]": "lu_and_piv",
    "tuple[object, bool]": "c_and_lower",
    "npt.DTypeLike | None": "__array__.dtype",
    "bool | None": "__array__.copy",
    "type[_View]": "view_as.arg0",
}
# What is not listed returns Any, as the arrays of PyTorch, CuPy, JAX and dpnp do.
RESULTS = {
    "View": "zeros empty create_mirror create_mirror_view asview from_dlpack reshape_memory "
    "copy __copy__ __deepcopy__ T",
    "_View": "view_as",
    "Takes | None": "takes_behind",
    "npt.NDArray[Any]": "to_numpy __array__ gather",
    "np.dtype[Any]": "dtype",
    "MemorySpace": "space",
    "Layout": "layout",
    "MemoryPointer": "data mem",
    "Device": "device",
    "None": "copy_from copy_from_host copy_from_device memset copy_from_async "
    "copy_from_host_async copy_from_device_async memset_async",
    "bool": "readonly __bool__ __contains__",
    "bool | None": "parse_switch",
    "int": "ndim size nbytes __len__ __hash__ __int__ __index__",
    "float": "__float__",
    "complex": "__complex__",
    "str": "label",
    "bytes": "tobytes",
    "tuple[int, ...]": "shape strides",
    "tuple[int, int]": "__dlpack_device__",
    "dict[str, Any]": "__array_interface__ __cuda_array_interface__ __sycl_usm_array_interface__",
    "Iterator[Any]": "__iter__ __reversed__",
    "list[tuple[list[str], str, int]]": "describe_runtimes",
    "SlogdetResult": "slogdet",
    "EighResult": "eigh",
    "EigResult": "eig",
    "tuple[Any, Any]": "lu_factor",
    "tuple[Any, Any, Any, Any]": "lstsq",
}
UNSPECIFIED = {
    "object": "Any",
    "tuple": "tuple[Any, ...]",
    "list": "list[Any]",
    "dict": "dict[Any, Any]",
    "Callable": "Callable[..., Any]",
    "Iterator": "Iterator[Any]",
}


def look_up(table: dict[str, str], *names: str) -> str | None:
    types = {name: kind for kind, listed in table.items() for name in listed.split()}
    return next((types[name] for name in names if name in types), None)


def narrow(signature: re.Match[str]) -> str:
    function, parameters, result = signature.groups()

    def narrow_parameter(found: re.Match[str]) -> str:
        name, kind = found.groups()
        if kind != "object":
            return f"{name}: {UNSPECIFIED[kind]}"
        return f"{name}: {look_up(PARAMETERS, f'{function}.{name}', name) or kind}"

    vague = r"(\w+): (object|tuple|list|dict|Callable)\b(?!\[)(?:(?<=object) \| None)?"
    if result in UNSPECIFIED:
        result = look_up(RESULTS, function) or UNSPECIFIED[result]
    return f"def {function}({re.sub(vague, narrow_parameter, parameters)}) -> {result}:"


class Stub(StubGen):
    """What calls itself by its public name, as `View` does, would be taken for an import."""

    def put_function(self, fn, name=None, parent=None):
        if hasattr(fn, "__nb_signature__"):
            self.put_nb_func(fn, name)
        else:
            super().put_function(fn, name, parent)


def main() -> None:
    for value in vars(_core).values():
        if isinstance(value, type) and value.__module__ != _core.__name__:
            value.__module__ = _core.__name__
    patterns = load_pattern_file(str(Path(__file__).with_name("patterns.txt")))
    stub = Stub(_core, patterns=patterns, include_private=True)
    stub.put(_core)
    text = stub.get().replace("= Ellipsis", "= ...")
    text = re.sub(r"(\*\w+)(?=[,)].* -> )", r"\1: Any", text)  # *args and **kwargs
    print("# Written by `make stub` from the bindings in src/python. Do not edit.")
    print(re.sub(r"def (\w+)\((.*)\) -> (.*):", narrow, text), end="")


if __name__ == "__main__":
    main()
