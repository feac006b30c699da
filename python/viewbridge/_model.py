"""`Model`: an exported model that viewbridge runs itself."""

import os
from typing import NamedTuple

from viewbridge import _core


class Parameter(NamedTuple):
    """An input or an output. `shape` has None for the rows, and for any other free extent."""

    name: str
    dtype: str | None
    shape: tuple[int | None, ...]
    row_axis: int | None


class Model(_core.Network):
    """An ONNX file, run on the CPU with the same bits for a row wherever that row is.

    Call it with the inputs, in order or by name, as host arrays of any library. It returns the
    output, or a tuple of them, in that library. `out=` gives arrays to fill instead.
    """

    _most_vector_bytes = 64  # the tests lower it, to reach the older instruction sets

    def __init__(self, path: str | os.PathLike[str], *, threads: int = 1) -> None:
        if threads < 1:
            raise ValueError(f"Model: expected at least 1 as threads, got {threads}.")
        super().__init__(os.fsencode(path), threads, self._most_vector_bytes)
        inputs, outputs, metadata = self._describe()
        self.path = os.fspath(path)
        self.inputs = tuple(Parameter(*described) for described in inputs)
        self.outputs = tuple(Parameter(*described) for described in outputs)
        self.metadata = metadata

    def __repr__(self) -> str:
        return f"viewbridge.Model({self.path!r})"
