"""A virtual environment and a user's CMake project, both outside the checkout."""

import os
import shutil
from pathlib import Path

from project import BUILD, ROOT, run

HOST = ROOT / "tests" / "install" / "host"
JOB_OUTPUT = "humidity 490\nkept 1330\ninverse 0.25\nread-only 1\npackage {}\n"
LEAKS = ("PYTHONPATH", "PYTHONHOME", "PYTHON_GIL", "VIRTUAL_ENV", "CONDA_PREFIX")


def clean_variables(**variables):
    return {name: value for name, value in os.environ.items() if name not in LEAKS} | variables


def packages_of(python):
    """The site-packages of an environment's interpreter."""
    code = "import sysconfig; print(sysconfig.get_path('purelib'), end='')"
    return Path(run(python, "-c", code, env=clean_variables()).stdout)


class Environment:
    def __init__(self, folder, base, *options):
        run(base, "-m", "venv", *options, folder, env=clean_variables())
        self.folder = folder
        self.python = folder / "bin" / "python"
        self.packages = packages_of(self.python)

    def run(self, *arguments, **variables):
        return run(self.python, *arguments, cwd=self.folder, env=clean_variables(**variables))


class Host:
    """A copy of tests/install/host, which is its own build folder."""

    def __init__(self, folder):
        self.folder = shutil.copytree(HOST, folder)

    def configure_command(self, **settings):
        definitions = [f"-D{name}={value}" for name, value in settings.items()]
        return ["cmake", "-C", BUILD / "kokkos.cmake", *definitions, self.folder, "-B", self.folder]

    def build(self, variables=(), **settings):
        self.run(*self.configure_command(**settings), **dict(variables))
        self.run("cmake", "--build", ".", **dict(variables))
        return self

    def run(self, *command, **variables):
        return run(*command, cwd=self.folder, env=clean_variables(**variables))

    @property
    def python(self):
        """viewbridge_PYTHON_EXECUTABLE."""
        return Path((self.folder / "python.txt").read_text())

    def check_job(self, *command, packages, **variables):
        """The command must run job.cpp, with the viewbridge that is in `packages`."""
        result = self.run(*command, **variables)
        assert result.stdout == JOB_OUTPUT.format(packages / "viewbridge"), result
        return result
