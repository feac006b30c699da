"""Projects outside this one, which find viewbridge as a user's would."""

from pathlib import Path

from project import BUILD, run
from viewbridge import _core

PACKAGE = Path(_core.__file__).parent
COMMAND = PACKAGE / "bin" / "viewbridge-header"
START = """cmake_minimum_required(VERSION 3.22)
project(app LANGUAGES CXX)
set(CMAKE_CXX_EXTENSIONS OFF)
"""


def configure(folder, *lines, viewbridge="find_package(viewbridge REQUIRED)"):
    (folder / "CMakeLists.txt").write_text(START + "\n".join([viewbridge, *lines]))
    package = f"-Dviewbridge_DIR={PACKAGE / 'cmake'}"
    run("cmake", "-C", BUILD / "kokkos.cmake", package, "-S", folder, "-B", folder / "build")


def build(folder, target="app"):
    return run("cmake", "--build", folder / "build", "--target", target).stdout
