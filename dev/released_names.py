"""Fails if a public Python name of the last release has gone, or takes other arguments."""

import sys

import griffe
from griffe import BreakageKind, ParameterKind

RELEASE = "4bc084a"
NAMELESS = (ParameterKind.positional_only, ParameterKind.var_positional, ParameterKind.var_keyword)


def breaks_programs(breakage: griffe.Breakage) -> bool:
    """Griffe also reports a new name that no call can use, and a value that a stub had left out."""
    old, new = breakage.old_value, breakage.new_value
    match breakage.kind:
        case BreakageKind.PARAMETER_REMOVED | BreakageKind.PARAMETER_ADDED_REQUIRED:
            return (old or new).kind not in NAMELESS
        case BreakageKind.PARAMETER_CHANGED_DEFAULT:
            return str(old.default) != "..."
        case BreakageKind.ATTRIBUTE_CHANGED_VALUE:
            return old is not None
    return True


options = {"search_paths": ["python"], "allow_inspection": False, "resolve_aliases": True}
released = griffe.load_git("viewbridge", ref=RELEASE, **options)
current = griffe.load("viewbridge", **options)
broken = filter(breaks_programs, griffe.find_breaking_changes(released, current))
sys.exit("\n".join(breakage.explain() for breakage in broken) or None)
