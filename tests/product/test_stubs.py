"""The types that the package ships are those of the compiled module."""

import ast
import runpy
from pathlib import Path

import pytest

from project import ROOT
from stubs import STUB, declarations_in, outline, outline_at_run_time
from viewbridge import _core

CLASSES = {name: node for name, node in STUB.items() if isinstance(node, ast.ClassDef)}
SCOPES = {
    "_core": (_core, STUB),
    **{name: (getattr(_core, name), declarations_in(node)) for name, node in CLASSES.items()},
}


def public(names):
    return {name for name in names if not name.startswith("_")}


def test_the_package_is_marked_as_typed():
    assert Path(_core.__file__).with_name("py.typed").is_file()


@pytest.mark.parametrize("name", SCOPES)
def test_the_stub_has_the_same_names(name):
    scope, declared = SCOPES[name]
    assert public(declared) == public(vars(scope))


def test_the_stub_has_the_same_parameters():
    functions = {
        f"{prefix}.{name}": (node, getattr(scope, name))
        for prefix, (scope, declared) in SCOPES.items()
        for name, node in declared.items()
        if hasattr(getattr(scope, name, None), "__nb_signature__")
    }
    assert {"_core.solve", "View.to_numpy"} <= set(functions)
    in_the_stub = {name: outline(node) for name, (node, _) in functions.items()}
    assert in_the_stub == {name: outline_at_run_time(real) for name, (_, real) in functions.items()}


def test_the_typed_program_runs():
    """mypy checks it, and this shows that the types which it passes with are the real ones."""
    runpy.run_path(str(ROOT / "tests" / "programs" / "typed_user.py"), run_name="__main__")
