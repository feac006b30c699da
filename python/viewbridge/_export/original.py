"""Calls the function that is being exported: on the CPU, and with its modules in eval mode."""

import contextlib
import dis
import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_map

from viewbridge._export.arguments import Call, ExportError, Values, bind, leaves_of, tensors_in
from viewbridge._takes import options_of


class _OnCpu(TorchFunctionMode):
    """Stands a copy in for each tensor on a GPU, so that the user's weights stay where they are."""

    def __init__(self) -> None:
        # Each entry keeps its original alive, and so its id.
        self._copies: dict[int, tuple[torch.Tensor, torch.Tensor]] = {}

    def __torch_function__(
        self, function: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        args, kwargs = tree_map(self._moved, (args, kwargs or {}))
        if function is torch.Tensor.cuda:
            return args[0]
        if function is torch.Tensor.to and len(args) > 1 and isinstance(args[1], str | int):
            args = (args[0], "cpu", *args[2:])
        if kwargs.get("device") not in (None, "meta", torch.device("meta")):
            kwargs["device"] = "cpu"
        return function(*args, **kwargs)

    def _moved(self, value: Any) -> Any:
        if isinstance(value, torch.device) and value.type != "meta":
            return torch.device("cpu")
        if not isinstance(value, torch.Tensor) or value.is_cpu or value.is_meta:
            return value
        if id(value) not in self._copies:
            self._copies[id(value)] = value, value.detach().cpu()
        return self._copies[id(value)][1]


class Original:
    def __init__(self, step: Callable[..., Any]) -> None:
        self._step = step = getattr(step, "_orig_mod", step)  # what torch.compile wrapped
        self._options = options_of(step)
        inner = self._options.function if self._options else step
        self._owner = getattr(step, "__self__", inner)
        self._named = inner.forward if isinstance(inner, torch.nn.Module) else step
        self._options = self._options or options_of(self._named)
        self.has_gradients = bool(self._options and self._options.grad)
        self._on_cpu = _OnCpu()
        self._in_training: list[torch.nn.Module] = []
        if self._options and self._options.framework != "torch":
            raise ExportError(
                f'expected a takes("torch") function, got takes("{self._options.framework}"). '
                "Write it in PyTorch, or export it with its own framework's tools."
            )

    def bind(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Call:
        precision_for = self._options.precision_for if self._options else lambda *_: 0
        return bind(inspect.signature(self._named), args, kwargs, precision_for)

    def ignores(self, name: str) -> bool:
        """Say whether the code never mentions the parameter that this value belongs to."""
        options = options_of(self._named)
        function = options.function if options else self._named
        function = getattr(function, "__func__", function)
        if not inspect.isfunction(function):
            return False
        code, parameter = function.__code__, name.partition(".")[0]
        # From Python 3.13, one instruction may name two variables.
        mentioned = {
            word
            for step in dis.get_instructions(code)
            for word in (step.argval if isinstance(step.argval, tuple) else (step.argval,))
        }
        own = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
        return parameter in own and not mentioned & {parameter, "locals", "vars"}

    @contextlib.contextmanager
    def evaluating(self) -> Iterator[None]:
        """Turn off training in each module as it is called, wherever the function keeps it."""
        hook = torch.nn.modules.module.register_module_forward_pre_hook(self._stop_training)
        try:
            for held in (self._owner, *getattr(self._owner, "__dict__", {}).values()):
                if isinstance(held, torch.nn.Module):
                    self._stop_training(held)
            with torch.random.fork_rng(devices=[]), torch.compiler.set_stance("force_eager"):
                yield
        finally:
            hook.remove()
            for module in self._in_training:
                module.training = True

    def _stop_training(self, module: torch.nn.Module, *_: object) -> None:
        for part in module.modules():
            if part.training:
                self._in_training.append(part)
                part.training = False

    def call(self, call: Call, values: Values) -> Values:
        """Call it on these very values, and return the parts of its result."""
        args, kwargs = call.arguments_from(values)
        with torch.set_grad_enabled(self.has_gradients), self._on_cpu:
            result = self._step(*args, **kwargs)
        return {
            name: part for name, part in leaves_of(result, "return").items() if part is not None
        }

    def run(self, call: Call, values: Values) -> dict[str, torch.Tensor]:
        """Call it on copies, and return each array afterwards and each part of the result."""
        copies = {name: tensor.clone() for name, tensor in tensors_in(values).items()}
        result = self.call(call, values | copies)
        parts = copies | {name: as_output(name, part) for name, part in result.items()}
        return {name: part.detach().clone() for name, part in parts.items()}


def as_output(name: str, part: Any) -> torch.Tensor:
    if isinstance(part, torch.Tensor):
        return part
    if isinstance(part, float | torch.SymFloat):
        return torch.scalar_tensor(part, dtype=torch.float64)
    if isinstance(part, bool | torch.SymBool):
        return torch.scalar_tensor(part, dtype=torch.bool)
    if isinstance(part, int | torch.SymInt):
        return torch.scalar_tensor(part, dtype=torch.int64)
    raise ExportError(
        f'expected tensors, numbers or None as results, got {type(part).__name__} as "{name}". '
        "Export a function that leaves it out."
    )
