"""Fails if a public Python name of the last release has gone, or takes other arguments."""

import subprocess
import sys

import griffe
from griffe import BreakageKind, ParameterKind

RELEASE = "6a6b02c"
NAMELESS = (ParameterKind.positional_only, ParameterKind.var_positional, ParameterKind.var_keyword)


def breaks_programs(breakage: griffe.Breakage) -> bool:
    """Griffe also reports names that no program uses, and values that one side left out."""
    old, new = breakage.old_value, breakage.new_value
    match breakage.kind:
        case BreakageKind.PARAMETER_REMOVED | BreakageKind.PARAMETER_ADDED_REQUIRED:
            return (old or new).kind not in NAMELESS
        case BreakageKind.OBJECT_REMOVED:
            return old.name not in ("__getstate__", "__setstate__")
        case BreakageKind.PARAMETER_CHANGED_DEFAULT:
            return str(old.default) != "..."
        case BreakageKind.ATTRIBUTE_CHANGED_VALUE:
            return old is not None and new is not None
    return True


if subprocess.run(["git", "cat-file", "-e", RELEASE], capture_output=True).returncode != 0:
    print(f"This clone's history lacks the release {RELEASE}, so its names are not compared.")
    sys.exit()
options = {"search_paths": ["python"], "allow_inspection": False, "resolve_aliases": True}
released = griffe.load_git("viewbridge", ref=RELEASE, **options)
current = griffe.load("viewbridge", **options)
broken = filter(breaks_programs, griffe.find_breaking_changes(released, current))
sys.exit("\n".join(breakage.explain() for breakage in broken) or None)
