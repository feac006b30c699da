"""Traces a function that writes into its arguments as one that only returns values."""

import dataclasses
from collections.abc import Callable
from typing import Any

import torch
from torch.export import Dim
from torch.fx.experimental.proxy_tensor import make_fx

from viewbridge._export.arguments import Call, ExportError, Values
from viewbridge._export.original import Original, as_output
from viewbridge._export.scalars import Scalar, ValueNeededError, symbolic_python
from viewbridge._export.usage import Usage

_SCALAR_TYPES = {float: torch.float64, int: torch.int64}


@dataclasses.dataclass
class Trace:
    program: torch.export.ExportedProgram
    inputs: list[str]
    outputs: list[str]
    frozen: list[str]

    def row_extents(self, axes: dict[str, int]) -> list[Any]:
        nodes = self.program.graph.find_nodes(op="placeholder")[-len(self.inputs) :]
        shapes = {
            name: node.meta["val"].shape for name, node in zip(self.inputs, nodes, strict=False)
        }
        return [shapes[name][axis] for name, axis in axes.items() if name in shapes]

    def has_free_rows(self, axes: dict[str, int]) -> bool:
        return all(
            isinstance(extent, torch.SymInt) and not extent.node.expr.is_number
            for extent in self.row_extents(axes)
        )

    def other_branches(self, axes: dict[str, int]) -> set[int]:
        """Return numbers of rows that break what the trace assumed, as in `if len(x) < 100`."""
        counts = set()
        for extent in self.row_extents(axes)[:1]:
            for guard in extent.node.shape_env.guards:
                symbols = guard.expr.free_symbols
                limits = sorted(abs(int(one)) for one in guard.expr.atoms() if one.is_Integer)
                for count in (limit + step for limit in limits for step in (0, 1, -1)):
                    if count > 0 and not guard.expr.subs(dict.fromkeys(symbols, count)):
                        counts.add(count)
                        break
        return counts


@dataclasses.dataclass
class _Functional:
    """The function, from the inputs of the file to its outputs."""

    original: Original
    call: Call
    values: Values
    usage: Usage
    axes: dict[str, int]
    frozen: list[str]

    def __post_init__(self) -> None:
        needed = set(self.usage.read)
        if self.axes and not needed & set(self.axes):
            needed.add(next(iter(self.axes)))  # nothing else tells the number of rows
        # These stay float64 in the file, so that an element that is not written keeps its digits.
        partly_written = (self.usage.read & self.usage.written) - self.usage.updated
        self._widened = partly_written & self.call.narrowed.keys()
        self.examples = {}
        for name, value in self.values.items():
            if name in needed:
                self.examples[name] = value.double() if name in self._widened else value
            elif type(value) in _SCALAR_TYPES and name not in self.frozen:
                self.examples[name] = torch.tensor(value, dtype=_SCALAR_TYPES[type(value)])
        self.output_names: list[str] = []

    def run(self, *tensors: torch.Tensor) -> tuple[torch.Tensor, ...]:
        inputs = dict(zip(self.examples, tensors, strict=True))
        passed = self._arguments_from(inputs)
        with symbolic_python():
            result = self.original.call(self.call, passed)
        outputs = {name: passed[name] for name in passed if name in self.usage.written}
        for name in (name for name in inputs if name in self._widened):
            before, after = inputs[name], outputs[name]
            outputs[name] = torch.where(after == before.float(), before, after.double())
        for name, part in result.items():
            outputs[name] = as_output(name, part.tensor if isinstance(part, Scalar) else part)
        self.output_names = list(outputs)
        return tuple(outputs.values())

    def _arguments_from(self, inputs: dict[str, torch.Tensor]) -> Values:
        rows = [inputs[name].shape[axis] for name, axis in self.axes.items() if name in inputs]
        for extent in rows[1:]:
            torch._check(extent == rows[0])
        passed = dict(self.values)
        for name, value in self.values.items():
            if name in inputs and torch.is_tensor(value):
                passed[name] = inputs[name].to(value.dtype, copy=name in self.usage.written)
            elif name in inputs:
                passed[name] = Scalar(inputs[name], frozenset([name]))
            elif torch.is_tensor(value):
                shape = list(value.shape)
                if name in self.axes:
                    shape[self.axes[name]] = rows[0]
                passed[name] = torch.zeros(shape, dtype=value.dtype)
        return passed


class _AsModule(torch.nn.Module):
    def __init__(self, run: Callable[..., tuple[torch.Tensor, ...]]) -> None:
        super().__init__()
        self._run = run

    def forward(self, *tensors: torch.Tensor) -> tuple[torch.Tensor, ...]:
        return self._run(*tensors)


def _program_of(function: _Functional) -> torch.export.ExportedProgram:
    run, examples, axes = function.run, tuple(function.examples.values()), function.axes
    if function.original.has_gradients:
        # This tracer sees the operations of a backward pass, which torch.export does not.
        tracer = make_fx(_AsModule(run), tracing_mode="symbolic", _allow_non_fake_inputs=True)
        run = tracer(*examples).forward
    free = [{axes[name]: Dim.AUTO} if name in axes else None for name in function.examples]
    shapes = (tuple(free),) if axes else None
    return torch.export.export(_AsModule(run), examples, dynamic_shapes=shapes, strict=False)


def trace(
    original: Original, call: Call, values: Values, usage: Usage, axes: dict[str, int]
) -> Trace:
    frozen = [name for name, value in values.items() if value is None or type(value) in (bool, str)]
    while True:
        function = _Functional(original, call, values, usage, axes, frozen)
        try:
            # To choose the order of an einsum, opt_einsum would fix the number of rows.
            with torch.backends.opt_einsum.flags(enabled=False if axes else None):
                program = _program_of(function)
            return Trace(program, list(function.examples), function.output_names, frozen)
        except ValueNeededError as error:
            if reals := sorted(name for name in error.names if type(values[name]) is float):
                raise ExportError(
                    f'the function needs the value of "{reals[0]}" in Python, as for an `if` or '
                    "float(), and in a file it changes from call to call. Use torch.where, or "
                    "make it a constant of the function."
                ) from error
            frozen += error.names
        except ExportError:
            raise
        except Exception as error:
            raise ExportError(
                f"PyTorch cannot trace the function: {first_line_of(error)}\nA file holds only "
                "operations on tensors. Use torch.where for an `if` on their values, and keep "
                "NumPy and other libraries out of the function."
            ) from error


def first_line_of(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".strip().splitlines()[0]
