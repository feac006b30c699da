"""`python -m viewbridge run`: any Kokkos program, with tools."""

import argparse
import os
import shlex
import signal
import sys
import sysconfig
from pathlib import Path

from viewbridge import _core
from viewbridge.tools._built_in import find_nvtx

_BUILT_IN = ("timer", "memory", "trace", "nvtx")
_LIBRARY = Path(_core.__file__).absolute().with_name("libviewbridge_tools.so")
# Kokkos 3 reads only the second. Later versions warn about it, and abort unless the two agree.
_KOKKOS_VARIABLES = ("KOKKOS_TOOLS_LIBS", "KOKKOS_PROFILE_LIBRARY")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description = (
        "Run any Kokkos program with tools. The exit status is the program's, or 127 if the "
        "program is not found, and 126 if it cannot start."
    )
    parser.add_argument(
        "--tool",
        action="append",
        default=[],
        help=f"{', '.join(_BUILT_IN)}, a Python file, or a native library; may be repeated",
    )
    parser.add_argument(
        "--output", default="viewbridge-profile", help="the folder for the built-in tools' files"
    )
    parser.add_argument(
        "--print-env",
        action="store_true",
        help="print the variables for a batch script, and run nothing",
    )
    parser.add_argument(
        "--await-python", action="store_true", help="for a program that loads Python with dlopen"
    )
    parser.add_argument("command", nargs=argparse.REMAINDER, help="-- PROGRAM [ARGUMENT ...]")


def main(options: argparse.Namespace) -> None:
    command = options.command[1:] if options.command[:1] == ["--"] else options.command
    if options.print_env == bool(command):
        raise ValueError("run: expected either --print-env, or -- and a program.")
    if command[:1] == [""]:
        raise ValueError("run: expected a program, got an empty name. Is its variable set?")
    if not options.tool and command:
        raise ValueError("run: expected a tool, got none. Add, for example, --tool timer.")
    variables = _variables(options.tool, Path(options.output))
    if options.await_python or options.print_env:
        variables["VIEWBRIDGE_AWAIT_PYTHON"] = "1" if options.await_python else "0"
    if options.print_env:
        for name, value in variables.items():
            # The shell needs a path's own bytes, which need not be text in any encoding.
            sys.stdout.buffer.write(os.fsencode(f"export {name}={shlex.quote(value)}\n"))
    else:
        _become(command, os.environ | variables)


def _become(command: list[str], environment: dict[str, str]) -> None:
    """Replace this process, so that signals and the exit status need no passing on."""
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    try:
        os.execvpe(command[0], command, environment)
    except OSError as error:
        print(f"run: cannot start {command[0]}: {error.strerror}.", file=sys.stderr)
        sys.exit(127 if isinstance(error, FileNotFoundError) else 126)  # as a shell does


def _variables(names: list[str], output: Path) -> dict[str, str]:
    tools = list(dict.fromkeys([*map(_resolve, names), *_inherited_library()]))
    scripts = [tool for tool in tools if tool.endswith(".py")]
    libraries = [tool for tool in tools if tool not in (*_BUILT_IN, *scripts)]
    if len(libraries) > 1:
        raise ValueError(f"run: expected one native tool at most, got {' and '.join(libraries)}.")
    libpython = _find_libpython()
    if scripts and not libpython:
        raise ValueError(
            f"run: a Python tool needs a shared libpython, and {sys.executable} has none. Install "
            "python3-dev, use a Python built with --enable-shared, or use a built-in tool."
        )
    variables = {
        **dict.fromkeys(_KOKKOS_VARIABLES, str(_LIBRARY)),
        "VIEWBRIDGE_TOOLS": ":".join(tools),
        "VIEWBRIDGE_OUTPUT": str(output.absolute()),
        "VIEWBRIDGE_PYTHON": sys.executable,
        "VIEWBRIDGE_LIBPYTHON": libpython,
    }
    return variables | ({"VIEWBRIDGE_NVTX_LIBRARY": find_nvtx()} if "nvtx" in tools else {})


def _resolve(name: str) -> str:
    if name in _BUILT_IN:
        return name
    path = Path(name).absolute()
    if path.suffix != ".py" and ".so" not in path.suffixes:
        choices = ", ".join(_BUILT_IN)
        raise ValueError(f"run: expected {choices}, a .py file or a .so file, got {name!r}.")
    if not path.is_file():
        raise ValueError(f"run: the tool {path} is not a file.")
    if ":" in str(path):
        raise ValueError(f"run: expected a tool without a colon in its path, got {path}. Move it.")
    if path.suffix == ".py":
        try:  # now, and not once the job has left the queue
            compile(path.read_bytes(), path, "exec")
        except (SyntaxError, ValueError) as error:
            raise ValueError(f"run: {path} does not compile: {error}") from None
    return str(path)


def _inherited_library() -> list[str]:
    """A native tool that the environment names goes on running, beside ours."""
    named = next(filter(None, map(os.environ.get, _KOKKOS_VARIABLES)), "")
    if ";" in named:
        raise ValueError(f"run: expected one native tool at most, got {named}. Unset that list.")
    return [named] if named and Path(named).name != _LIBRARY.name else []


def _find_libpython() -> str:
    value = sysconfig.get_config_var
    names = [value("INSTSONAME"), f"libpython{value('LDVERSION')}.so"]
    for folder in filter(None, [Path(sys.base_prefix, "lib"), value("LIBDIR")]):
        for name in names:
            if name and ".so" in name and Path(folder, name).is_file():
                return str(Path(folder, name))
    return ""
