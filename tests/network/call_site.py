"""Calls a model through libviewbridge's table, as a host does. The structs are those of abi.h."""

import ctypes
import dataclasses
import re
from ctypes import c_char_p, c_double, c_int32, c_int64, c_size_t, c_uint16, c_uint32, c_void_p
from pathlib import Path

import numpy as np

import viewbridge as vb

PACKAGE = Path(vb.__file__).parent
ABI = (PACKAGE / "include" / "viewbridge" / "abi.h").read_text()
CODES = {name: int(code) for name, code in re.findall(r"\bVB_(\w+) (?:= )?(\d+)\b", ABI)}
KINDS = {"f": CODES["FLOAT"], "i": CODES["INT"], "b": CODES["BOOL"]}


def struct(**fields):
    return type("Struct", (ctypes.Structure,), {"_fields_": list(fields.items())})


def function(*parameters):
    return ctypes.CFUNCTYPE(c_int32, *parameters)


Dtype = struct(kind=c_uint16, itemsize=c_uint16)
Scalar = struct(dtype=Dtype, integer=c_int64, real=c_double, imaginary=c_double)
Text = struct(data=c_char_p, length=c_size_t)
Argument = struct(kind=c_int32, value=c_void_p)
Named = struct(size=c_uint32, length=c_uint32, name=c_char_p, value=Argument)
Group = struct(size=c_uint32, count=c_uint32, items=c_void_p)
Take = function(c_void_p, ctypes.POINTER(Argument))
Result = struct(kind=c_int32, dtype=Dtype, requirement=c_void_p, take=Take)
Call = struct(
    count=c_uint32,
    arguments=c_void_p,
    name=c_char_p,
    runtime=c_void_p,
    instance=c_void_p,
    result=c_void_p,
)
Instance = struct(device=c_int32, threads=c_int32, stream=c_void_p, handle=c_void_p, fence=c_void_p)
Error = struct(status=c_int32, text=c_char_p)
Keeper = struct(count=ctypes.c_long, destroy=ctypes.CFUNCTYPE(None, c_void_p))
Library = struct(
    error=ctypes.CFUNCTYPE(c_void_p),
    fail=c_void_p,
    attach=c_void_p,
    before_finalize=c_void_p,
    with_counts_locked=c_void_p,
    describe=function(c_char_p, c_void_p, Dtype, c_int32, c_int32, c_void_p, c_void_p, c_void_p),
    convert=c_void_p,
    open=function(c_char_p, c_char_p, c_void_p),
    run=function(c_void_p, c_void_p),
    derive=function(c_void_p, c_int32, c_void_p),
)
ArrayRoom = c_int64 * 64  # more than a vb_array, which only the library reads

_table = ctypes.CDLL(str(PACKAGE / "libviewbridge.so")).vb_library_table
_table.restype = c_void_p
LIBRARY = Library.from_address(_table(CODES["ABI_VERSION"]))


@dataclasses.dataclass
class Out:
    """`vb::out`, of an array, a list or a dict."""

    value: object


class HostError(Exception):
    pass


def check(status):
    if status != 0:
        raise HostError(Error.from_address(LIBRARY.error()).text.decode())


class Arguments:
    """Keeps all that it makes alive."""

    def __init__(self):
        self.kept = []

    def keep(self, value):
        self.kept.append(value)
        return ctypes.addressof(value)

    def of_kind(self, kind, value):
        return Argument(CODES[f"{kind}_ARGUMENT"], None if value is None else self.keep(value))

    def group(self, values, named, is_out=False):
        items = [self.erase(value, is_out) for value in values]
        for name, value in named.items():
            entry = Named(0, len(name), name.encode(), self.erase(value, is_out))
            items.append(self.of_kind("NAMED", entry))
        return Group(0, len(items), self.keep((Argument * len(items))(*items)))

    def erase(self, value, is_out):
        if isinstance(value, Out):
            return self.erase(value.value, True)
        if isinstance(value, list):
            return self.of_kind("LIST", self.group(value, {}, is_out))
        if isinstance(value, dict):
            return self.of_kind("DICT", self.group([], value, is_out))
        if isinstance(value, str):
            return self.of_kind("TEXT", Text(value.encode(), len(value)))
        if value is None:
            return self.of_kind("NONE", None)
        is_on_gpu = hasattr(value, "__cuda_array_interface__")  # CuPy's
        array = value if is_on_gpu else np.asarray(value)
        dtype = Dtype(KINDS[array.dtype.kind], array.itemsize)
        if array is not value:
            numbers = (0, value) if isinstance(value, float) else (value, 0)
            return self.of_kind("SCALAR", Scalar(dtype, *numbers))
        axes, room = c_int64 * array.ndim, ArrayRoom()
        strides = axes(*(stride // array.itemsize for stride in array.strides))
        layout = (array.ndim, axes(*array.shape), strides)
        data, space = (array.data.ptr, "CUDA") if is_on_gpu else (array.ctypes.data, "HOST")
        check(LIBRARY.describe(b"test", data, dtype, CODES[f"{space}_SPACE"], *layout, room))
        return self.of_kind("OUT" if is_out else "ARRAY", room)


class HostModel:
    def __init__(self, path):
        self.model = c_void_p()
        check(LIBRARY.open(bytes(path), None, ctypes.byref(self.model)))

    def __del__(self):
        if self.model:
            Keeper.from_address(self.model.value).destroy(self.model)

    def __call__(self, *args, **kwargs):
        self._run(None, args, kwargs)

    def adjoint(self):
        derived = HostModel.__new__(HostModel)
        derived.model = c_void_p()
        check(LIBRARY.derive(self.model, CODES["ADJOINT"], ctypes.byref(derived.model)))
        return derived

    def on(self, stream, *args):
        """With an instance that has this stream of CuPy's."""
        instance = Instance(0, 1, stream.ptr)
        self._run(None, args, {}, ctypes.addressof(instance))

    def number(self, *args, **kwargs):
        """`call<double>`."""
        taken = []

        def take(result, value):
            assert value.contents.kind == CODES["SCALAR_ARGUMENT"]
            taken.append(Scalar.from_address(value.contents.value).real)
            return 0

        result = Result(CODES["SCALAR_ARGUMENT"], Dtype(KINDS["f"], 8), None, Take(take))
        self._run(ctypes.addressof(result), args, kwargs)
        (number,) = taken
        return number

    def _run(self, result, args, kwargs, instance=None):
        arguments = Arguments()
        group = arguments.group(args, kwargs)
        call = Call(group.count, group.items, b"step", None, instance, result)
        check(LIBRARY.run(self.model, ctypes.byref(call)))
