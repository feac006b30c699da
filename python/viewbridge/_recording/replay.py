"""Makes a recorded call again, and compares what it gives."""

import dataclasses
import math
import time
from collections.abc import Iterator
from typing import Any, NoReturn

from viewbridge import _core
from viewbridge._recording.layout import Node, leaves_of
from viewbridge._recording.reader import StoredCall

_LIBRARIES = {"numpy": "to_numpy", "torch": "to_torch", "cupy": "to_cupy", "jaxlib": "to_jax"}


@dataclasses.dataclass
class Difference:
    count: int = 0
    outside: int = 0
    max_error: float = 0
    squared_error: float = 0
    squared_value: float = 0
    reason: str = ""  # why the two cannot be compared

    def add(self, other: "Difference") -> None:
        self.count += other.count
        self.outside += other.outside
        self.max_error = max(self.max_error, other.max_error)
        self.squared_error += other.squared_error
        self.squared_value += other.squared_value


class Unrecorded:
    """Stands for an argument such as a callback. It is an error only if the function uses it."""

    def __init__(self, node: Node) -> None:
        self._node = node

    def __call__(self, *arguments: object, **keywords: object) -> NoReturn:
        raise RuntimeError(
            f"replay: argument {self._node['name']} was a {self._node['type']}, which cannot be "
            "recorded. Replay a function that passes a stand-in to this one."
        )

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_"):
            raise AttributeError(name)
        self()


def _is_on_gpu(space: str) -> bool:
    return "Host" not in space


def _first_gpu_space() -> str:
    for space in ("CudaSpace", "SYCLDeviceUSMSpace"):
        if _core.is_available(space):
            return space
    raise ValueError("replay: --device gpu needs a GPU, and none was found. Use --device cpu.")


class Replay:
    """The arguments of one call, in new memory."""

    def __init__(self, call: StoredCall, device: str | None, only_views: bool = False) -> None:
        self._call = call
        self._device = device
        self._only_views = only_views  # as a file needs; a function gets each recorded library
        self._views: dict[str, _core.View] = {}
        self._intents: dict[int, str] = {}
        arguments, keywords = call.signature["arguments"], call.signature["keywords"]
        self._arrays = [
            node for node in leaves_of(arguments) + leaves_of(keywords) if node["kind"] == "array"
        ]
        self._had_gpu = any(_is_on_gpu(node["space"]) for node in self._arrays)
        self._unnamed, self._named = self._build(arguments), self._build(keywords)
        self._result: Any = None

    def run(self, name: str, model: Any, runner: Any = None) -> float:
        """Call a function, or what open_model gave, and return the seconds that it took.

        A `runner` is given the call to make.
        """
        wants_result = self._call.signature["result"]["kind"] != "none"
        call = (name, model, self._unnamed, self._named, self._intents, wants_result)
        _core.fence()
        start = time.perf_counter()
        self._result = runner(_core.call_as_host, *call) if runner else _core.call_as_host(*call)
        _core.fence()
        return time.perf_counter() - start

    def differences(self, rtol: float, atol: float) -> dict[str, Difference]:
        results = dict(_paired(self._call.signature["result"], self._result))
        return {
            name: _difference((results | self._views).get(name), expected, rtol, atol)
            for name, expected in self._call.outputs.items()
        }

    def _space_for(self, recorded: str) -> str:
        if self._device == "cpu" or (self._device is None and not _core.is_available(recorded)):
            return "HostSpace"
        # Beside arrays on a GPU, one on the host was put there on purpose.
        if self._device is None or (self._had_gpu and _core.is_available(recorded)):
            return recorded
        return "HostSpace" if self._had_gpu and not _is_on_gpu(recorded) else _first_gpu_space()

    def _build(self, node: Node) -> Any:
        kind = node["kind"]
        if kind in ("list", "tuple"):
            return (list if kind == "list" else tuple)(map(self._build, node["items"]))
        if kind == "dict":
            return {key: self._build(entry) for key, entry in node["entries"].items()}
        if kind == "array":
            return self._build_array(node)
        if kind == "unrecorded":
            return Unrecorded(node)
        return None if kind == "none" else self._call.inputs[node["name"]]

    def _build_array(self, node: Node) -> Any:
        name = node["name"]
        if node["same_as"] >= 0:
            view = _core.view_as(_core.View, self._views[self._arrays[node["same_as"]]["name"]])
        else:
            values, strides = self._call.inputs[name], self._call.strides[name]
            space = self._space_for(node["space"])
            view = _core.rebuild(values, strides, space, node["layout"], node["label"])
        self._views[name] = view
        self._intents[id(view)] = node["intent"]
        conversion = _LIBRARIES.get(node["module"].partition(".")[0])
        if conversion in ("to_numpy", "to_cupy"):
            conversion = "to_xp"
        return getattr(view, conversion)() if conversion and not self._only_views else view


def _paired(node: Node, value: Any) -> Iterator[tuple[str, Any]]:
    """Yield the parts of a result under the names of the recorded one's."""
    if node["kind"] == "dict":
        for key, entry in node["entries"].items():
            yield from _paired(entry, value.get(key) if isinstance(value, dict) else None)
    elif node["kind"] in ("list", "tuple"):
        if isinstance(value, list | tuple) and len(value) == len(node["items"]):
            for item, part in zip(node["items"], value, strict=True):
                yield from _paired(item, part)
    elif node["kind"] != "none":
        yield node["name"], value


def _difference(actual: Any, expected: Any, rtol: float, atol: float) -> Difference:
    if isinstance(expected, str) or (isinstance(expected, int) and expected.bit_length() > 63):
        if type(actual) is type(expected) and actual == expected:
            return Difference(1)
        reason = f"expected {expected!r}, got {actual!r}."
    else:
        try:
            return Difference(*_core.compare(actual, expected, rtol, atol))
        except _core.ConversionError as error:
            reason = str(error)
    return Difference(1, 1, math.inf, math.inf, reason=reason)
