"""Reads from a function's code what it does with a parameter, for VIEWBRIDGE_CHECK."""

import dis
import inspect
from typing import Literal

# PyTorch's own end in an underscore.
_WRITERS = {"copyto", "deep_copy", "fill", "put", "putmask"}


def use_of(function: object, parameter: int | str) -> Literal["dropped", "updated", "unknown"]:
    """Say whether it ignores or rebinds a parameter, or has code that may write into it."""
    if inspect.ismethod(function):
        function = function.__func__
        parameter = parameter + 1 if isinstance(parameter, int) else parameter
    if not inspect.isfunction(function):
        return "unknown"
    code = function.__code__
    names = dict(enumerate(code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]))
    name = parameter if isinstance(parameter, str) else names.get(parameter)
    is_variadic = isinstance(parameter, int) and parameter >= code.co_argcount
    # An inner function, or one that calls locals(), may write to it out of sight.
    is_hidden = name in code.co_cellvars or "locals" in code.co_names
    if is_variadic or is_hidden or name not in names.values():
        return "unknown"

    uses = []
    instructions = (step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG")
    is_in_place = False
    # Such a write may change nothing, as with an empty mask.
    keywords = [word for words in code.co_consts if isinstance(words, tuple) for word in words]
    writes = "out" in keywords or any(
        word in _WRITERS or word[-1] == "_" != word[0] for word in code.co_names
    )
    for step in instructions:
        # From Python 3.13, one instruction may name two variables, as in STORE_FAST_LOAD_FAST.
        variables = step.argval if isinstance(step.argval, tuple) else (step.argval,)
        for action, variable in zip(step.opname.split("_FAST")[:-1], variables, strict=False):
            if variable == name and "DELETE" not in action:
                uses.append("load" if "LOAD" in action else "update" if is_in_place else "store")
        writes = writes or step.opname in ("STORE_SUBSCR", "STORE_SLICE")
        is_in_place = step.opname.startswith("INPLACE_") or (
            step.opname == "BINARY_OP" and step.argrepr.endswith("=")
        )
    if not uses or "store" in (uses[0], uses[-1]):
        return "dropped"
    return "updated" if writes or "update" in uses else "unknown"
