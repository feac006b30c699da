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
    """An ONNX file, run on the CPU or an NVIDIA GPU with the same bits for a row everywhere.

    Call it with the inputs, in order or by name, as arrays of any library. It returns the
    output, or a tuple of them, in that library. `out=` gives arrays to fill instead.

    If an array is in CUDA memory, the model runs on that GPU, on CuPy's or PyTorch's current
    stream, and the call does not wait for it. The results then take that array's library.
    """

    path: str
    """The file, as it was given."""
    inputs: tuple[Parameter, ...]
    """For each input, its `name`, `dtype`, `shape` and `row_axis`. None is a free extent."""
    outputs: tuple[Parameter, ...]
    """The same for each output."""
    metadata: dict[str, str]
    """The file's `metadata_props`."""

    def __init__(self, path: str | os.PathLike[str], *, threads: int = 1) -> None:
        if threads < 1:
            raise ValueError(f"Model: expected at least 1 as threads, got {threads}.")
        super().__init__(os.fsencode(path), threads)
        self._adopt(os.fspath(path), "")

    def tangent(self) -> "Model":
        """Return the tangent-linear model, which multiplies the Jacobian with a vector.

        It takes the inputs and then a tangent for each real input, and returns the tangent of each
        real output. It is made on first use, and has derivatives of its own.
        """
        return self._derivative("tangent")

    def adjoint(self) -> "Model":
        """Return the adjoint, which multiplies the transposed Jacobian with a vector.

        It takes the inputs and then a weight for each real output, and returns the gradient of the
        weighted sum for each real input. It is made on first use, and has derivatives of its own.
        """
        return self._derivative("adjoint")

    def _derivative(self, kind: str) -> "Model":
        if kind not in self._derivatives:
            derived = Model.__new__(Model)
            _core.Network.__init__(derived, self, kind == "adjoint")
            derived._adopt(self.path, f"{self._lineage}.{kind}()")
            self._derivatives[kind] = derived
        return self._derivatives[kind]

    def _adopt(self, path: str, lineage: str) -> None:
        inputs, outputs, metadata = self._describe()
        self.path = path
        self.inputs = tuple(Parameter(*described) for described in inputs)
        self.outputs = tuple(Parameter(*described) for described in outputs)
        self.metadata = metadata
        self._lineage = lineage
        self._derivatives: dict[str, Model] = {}

    def __repr__(self) -> str:
        return f"viewbridge.Model({self.path!r}){self._lineage}"
