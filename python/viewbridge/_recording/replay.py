"""Makes a recorded call again, and compares what it gives."""

import time
from collections.abc import Iterator
from typing import Any, NamedTuple, NoReturn

from viewbridge import _core
from viewbridge._recording.layout import Node, build, entries_of, leaves_of
from viewbridge._recording.stored_call import StoredCall

_LIBRARIES = {
    "numpy": "to_xp",
    "cupy": "to_xp",
    "dpnp": "to_xp",
    "torch": "to_torch",
    "jaxlib": "to_jax",
}


class Output(NamedTuple):
    """One value that a call gave, beside the recorded one."""

    name: str
    actual: Any
    expected: Any
    before: Any  # of an array that is updated in place, and otherwise None
    was_marked: bool  # whether it started with every element marked as unwritten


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
    for space in ("CudaSpace", "HIPSpace", "SYCLDeviceUSMSpace"):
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
        # What each array starts from. An out argument has nothing, unless it is an input too.
        self._starts = {
            self._first_twin(node)["name"]: call.inputs[node["name"]]
            for node in self._arrays
            if node["intent"] != "out"
        }
        self._had_gpu = any(_is_on_gpu(node["space"]) for node in self._arrays)
        self._unnamed, self._named = build(arguments, self._leaf), build(keywords, self._leaf)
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

    def outputs(self) -> Iterator[Output]:
        results = dict(_paired(self._call.signature["result"], self._result))
        twins = {node["name"]: self._first_twin(node)["name"] for node in self._arrays}
        for name, expected in self._call.outputs.items():
            if name in twins:
                before = self._starts.get(twins[name])
                yield Output(name, self._views[name], expected, before, before is None)
            else:
                yield Output(name, results.get(name), expected, None, was_marked=False)

    def _first_twin(self, node: Node) -> Node:
        first: Node = self._arrays[node["same_as"]] if node["same_as"] >= 0 else node
        return first

    def _space_for(self, recorded: str) -> str:
        if self._device == "cpu" or (self._device is None and not _core.is_available(recorded)):
            return "HostSpace"
        # Beside arrays on a GPU, one on the host was put there on purpose.
        if self._device is None or (self._had_gpu and _core.is_available(recorded)):
            return recorded
        return "HostSpace" if self._had_gpu and not _is_on_gpu(recorded) else _first_gpu_space()

    def _leaf(self, node: Node) -> Any:
        if node["kind"] == "array":
            return self._build_array(node)
        return Unrecorded(node) if node["kind"] == "unrecorded" else self._call.inputs[node["name"]]

    def _build_array(self, node: Node) -> Any:
        name = node["name"]
        if node["same_as"] >= 0:
            view = _core.view_as(_core.View, self._views[self._first_twin(node)["name"]])
        else:
            values = self._starts.get(name)
            if values is None:
                values = _core.empty(self._call.shapes[name], node["dtype"])
                _core.mark_unwritten(values)
            strides, space = self._call.strides[name], self._space_for(node["space"])
            view = _core.rebuild(values, strides, space, node["layout"], node["label"])
        self._views[name] = view
        self._intents[id(view)] = node["intent"]
        conversion = _LIBRARIES.get(node["module"].partition(".")[0])
        return getattr(view, conversion)() if conversion and not self._only_views else view


def _paired(node: Node, value: Any) -> Iterator[tuple[str, Any]]:
    """Yield the parts of a result under the names of the recorded one's."""
    if node["kind"] == "dict":
        entries = entries_of(value) or {}
        for key, entry in node["entries"].items():
            yield from _paired(entry, entries.get(key))
    elif node["kind"] in ("list", "tuple"):
        if isinstance(value, list | tuple) and len(value) == len(node["items"]):
            for item, part in zip(node["items"], value, strict=True):
                yield from _paired(item, part)
    elif node["kind"] != "none":
        yield node["name"], value
