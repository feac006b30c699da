"""Describes the public Python names, and finds what a change to one would break.

Run as a script, it prints the lines of stored/public_names.txt. Add a new name's line there.
"""

import ast
import enum
import inspect
from inspect import Parameter

import kokkos
import viewbridge as vb

POSITIONAL = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)
VARIADIC = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)
CALLED_WITH_KEYWORDS = ("__array__", "__dlpack__")
# The rest of a class's special names come and go with the version of Python.
PROTOCOLS = """
    add array_interface bool call contains copy cuda_array_interface deepcopy dlpack_c_exchange_api
    dlpack_device enter exit getitem int iter len radd reversed setitem sub sycl_usm_array_interface
"""
SPECIAL = {*CALLED_WITH_KEYWORDS, *(f"__{name}__" for name in PROTOCOLS.split())}


class Text(str):
    __repr__ = str.__str__


def parse(text):
    """The signature "(a, b=1)", with each default as its text."""
    definition = ast.parse(f"def function{text}: pass")
    arguments = definition.body[0].args
    for node in ast.walk(arguments):
        if isinstance(node, ast.arg):
            node.annotation = None
    definition.body[0].returns = None
    for defaults in arguments.defaults, arguments.kw_defaults:
        defaults[:] = [node and ast.Constant(ast.unparse(node)) for node in defaults]
    scope = {}
    exec(ast.unparse(definition), scope)
    return with_defaults(inspect.signature(scope["function"]), Text)


def with_defaults(signature, convert):
    return inspect.Signature(
        Parameter(p.name, p.kind, default=p.empty if p.default is p.empty else convert(p.default))
        for p in signature.parameters.values()
        if p.name != "self"
    )


def default_text(value):
    if isinstance(value, enum.Enum):
        return Text(f"{type(value).__name__}.{value.name}")
    return Text(repr(value) if isinstance(value, str | int | float | tuple | None) else "...")


def signature_of(function):
    if hasattr(function, "__nb_signature__"):  # which inspect cannot read
        line = function.__doc__.splitlines()[0]
        return str(parse(line[line.index("(") :]))
    return str(with_defaults(inspect.signature(function), default_text))


def is_ours(kind):
    return kind.__module__.partition(".")[0] == "viewbridge"


def describe_class(name, kind):
    if issubclass(kind, enum.Enum):
        yield name, ""
        for member, value in kind.__members__.items():
            yield f"{name}.{member}", f" = {value.value}"
        return
    has_constructor = inspect.isfunction(kind.__init__) or inspect.isfunction(kind.__new__)
    yield name, signature_of(kind) if has_constructor else ""
    for member in {member for base in kind.__mro__ if is_ours(base) for member in vars(base)}:
        if not member.startswith("_") or member in CALLED_WITH_KEYWORDS:
            yield from describe(f"{name}.{member}", getattr(kind, member))
        elif member in SPECIAL:
            yield f"{name}.{member}", ""


def describe(name, value):
    if isinstance(value, type) and is_ours(value):
        yield from describe_class(name, value)
    elif isinstance(value, enum.Enum):
        yield name, f" = {value.value}" if ".Default" not in name else ""  # those follow the host
    else:
        is_function = callable(value) and not isinstance(value, type)
        yield name, signature_of(value) if is_function else ""


def describe_package():
    """From each name to its signature, to " = value" for an enumerator, or to ""."""
    roots = {
        f"{module.__name__}.{name}": getattr(module, name)
        for module in (vb, vb.linalg, vb.tools, vb.torch, kokkos)
        for name in module.__all__
    }
    # Classes that have no public name, by what gives one.
    roots["kokkos.array.result"] = type(kokkos.array("", [1]))
    roots["viewbridge.MemoryPointer.device.result"] = type(vb.zeros(1).data.device)
    return dict(line for name, value in roots.items() for line in describe(name, value))


def accepts_every_call(new, old):
    """Whether each call that fits the signature `old` means the same to `new`."""
    unmatched = dict(new.parameters)
    positional = [p for p in new.parameters.values() if p.kind in POSITIONAL]
    for position, before in enumerate(old.parameters.values()):
        if before.kind in VARIADIC:
            after = next((p for p in new.parameters.values() if p.kind == before.kind), None)
        elif before.kind in POSITIONAL:
            after = positional[position] if position < len(positional) else None
        else:
            after = new.parameters.get(before.name)
        if after is None or unmatched.pop(after.name, None) is None:
            return False
        by_name = (Parameter.POSITIONAL_OR_KEYWORD, Parameter.KEYWORD_ONLY)
        if before.kind in by_name and (after.name != before.name or after.kind not in by_name):
            return False
        if before.default not in (Parameter.empty, after.default):
            return False
    return all(p.default is not p.empty or p.kind in VARIADIC for p in unmatched.values())


def is_kept(new, old):
    """Compares two descriptions of a name. `new` is None if it is gone."""
    if new is not None and new.startswith("(") and old.startswith("("):
        return accepts_every_call(parse(new), parse(old))
    return new is not None and old in ("", new)


if __name__ == "__main__":
    for name, description in sorted(describe_package().items()):
        print(name + description)
