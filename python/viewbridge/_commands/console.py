"""Labels and paths are any text, and a terminal's encoding may lack some of it."""

import io
import sys


def escape_what_cannot_be_encoded() -> None:
    """Make stdout do as stderr does, in place of raising."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
