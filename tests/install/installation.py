"""Installs the checkout as a user would. Every path has a space, and every warning is an error."""

import dataclasses
import shutil
import sys
from pathlib import Path

from outside import Environment, Host, packages_of
from project import ROOT, run

OLDEST_LIBRARIES = ["numpy==1.26.*", "scipy==1.11.*", "cuda-pathfinder==1.1.*"]
PIP_INSTALL = ["-m", "pip", "install", "--no-compile", "--no-cache-dir"]


@dataclasses.dataclass(frozen=True)
class Cell:
    source: str
    python: str
    numpy: int
    compiler: str
    standard: int
    build_type: str = "None"  # which is not optimized, and takes half the time

    def __str__(self):
        return f"{self.source}-py{self.python}-numpy{self.numpy}-{self.compiler}-{self.standard}"


def checkout_files():
    listed = run("git", "ls-files", "-zco", "--exclude-standard", cwd=ROOT).stdout.split("\0")
    return {name for name in listed if (ROOT / name).is_file()}


def copy_checkout(folder):
    for name in checkout_files():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name)
    return folder


def make_sdist(folder):
    code = "import sys, scikit_build_core.build as backend; backend.build_sdist(sys.argv[1])"
    run(sys.executable, "-c", code, folder, cwd=ROOT)
    return next(folder.glob("viewbridge-*.tar.gz"))


def make_repository(folder):
    copy_checkout(folder)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for command in ["init"], ["add", "."], ["commit", "--no-gpg-sign", "--message=test"]:
        run(*git, *command, cwd=folder)
    return f"git+{folder.as_uri()}"


class Installation:
    """The package of one cell, and the host project built against it."""

    def __init__(self, cell, base, folder):
        self.cell = cell
        self.folder = folder
        self.environment = Environment(folder / "an environment", base)
        (folder / "temporary files").mkdir()
        self.variables = {
            "CXX": cell.compiler,
            "TMPDIR": str(folder / "temporary files"),
            "SKBUILD_CMAKE_BUILD_TYPE": cell.build_type,
            "SKBUILD_CMAKE_DEFINE": f"CMAKE_CXX_STANDARD={cell.standard};CMAKE_CXX_FLAGS=-Werror",
        }
        self.libraries = OLDEST_LIBRARIES if cell.numpy == 1 else []
        self.can_embed = self._has_libpython()
        settings = self._add_source() if cell.source == "subdirectory" else self._install()
        self.host = Host(folder / "a project").build(
            self.variables, CMAKE_CXX_STANDARD=cell.standard, EMBED=self.can_embed, **settings
        )
        self.packages = packages_of(self.host.python)

    def _has_libpython(self):
        code = "import sysconfig; print(*sysconfig.get_config_vars('LIBDIR', 'LDVERSION'), end='')"
        folder, _, version = self.environment.run("-c", code).stdout.rpartition(" ")
        return Path(folder, f"libpython{version}.so").exists()

    def _add_source(self):
        """The environment has all that the build needs, so that uses its NumPy."""
        self.environment.run(*PIP_INSTALL, "scikit-build-core", "nanobind", *self.libraries)
        self.variables["PIP_NO_INDEX"] = "1"
        source = copy_checkout(self.folder / "a checkout")
        return {"VIEWBRIDGE_SOURCE": source, "Python_EXECUTABLE": self.environment.python}

    def _install(self):
        make = {"wheel": self._make_wheel, "sdist": make_sdist, "git": make_repository}
        source = self.folder / "a source"
        requirement = make[self.cell.source](source)
        self.environment.run(*PIP_INSTALL, requirement, *self.libraries, **self.variables)
        shutil.rmtree(source)  # nothing that was installed may need it
        return {
            "viewbridge_DIR": self.environment.run("-mviewbridge", "--cmake-dir").stdout.strip()
        }

    def _make_wheel(self, folder):
        options = ["--no-deps", "--wheel-dir", folder]
        self.environment.run(
            "-m", "pip", "wheel", *options, copy_checkout(folder), **self.variables
        )
        return next(folder.glob("viewbridge-*.whl"))
