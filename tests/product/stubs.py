"""Reads the installed stub of the compiled module, and puts signatures in one form."""

import ast
import inspect
import re
from pathlib import Path

from viewbridge import _core


def declarations_in(scope):
    """The nodes of a module or class, by the name that each declares."""
    found = {}
    for node in scope.body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            found[node.name] = node
        elif isinstance(node, ast.AnnAssign):
            found[node.target.id] = node
        elif isinstance(node, ast.Assign):
            found[node.targets[0].id] = node
    return found


STUB = declarations_in(ast.parse(Path(_core.__file__).with_name("_core.pyi").read_text()))


def parse(parameters):
    """The node of a function, from text such as `a, *, b=1`."""
    return ast.parse(f"def function({parameters}): ...").body[0]


def outline(function):
    """A node's parameters, without types or `self`. A default that is no literal is `...`."""

    def spell(name, default):
        if default is None:
            return name
        return f"{name}={ast.unparse(default) if isinstance(default, ast.Constant) else '...'}"

    given = function.args
    names = ["_"] * len(given.posonlyargs) + [one.arg for one in given.args]
    defaults = [None] * (len(names) - len(given.defaults)) + given.defaults
    spelled = list(map(spell, names, defaults))
    if spelled and (given.posonlyargs + given.args)[0].arg == "self":
        del spelled[0]
    keywords = list(map(spell, [one.arg for one in given.kwonlyargs], given.kw_defaults))
    return spelled + ["*"] * bool(keywords) + keywords


def outline_at_run_time(function):
    """The same for a function of Python's or of nanobind's."""
    if not hasattr(function, "__nb_signature__"):
        parameters = inspect.signature(function).parameters.values()
        bare = inspect.Signature([one.replace(annotation=one.empty) for one in parameters])
        return outline(parse(re.sub("<.*?>", "...", str(bare)[1:-1])))
    ((text, _, defaults),) = function.__nb_signature__

    def default(match):
        value = defaults[int(match[1])]
        return repr(value) if isinstance(value, str | int | float | None) else "..."

    return outline(ast.parse(re.sub(r"\\=?(\d+)", default, text) + ": ...").body[0])
