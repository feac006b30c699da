"""A program that was built for this Python runs in a conda environment that it names at run time.

conda-forge's Python is another build, and its packages need a newer libstdc++ and OpenSSL than
most systems have. This needs micromamba.
"""

import sys
import sysconfig
from pathlib import Path

import viewbridge as vb
from outside import Host, clean_variables, packages_of
from project import run

DEMANDING_IMPORTS = """
import hashlib, ssl
import h5py, scipy.interpolate, scipy.optimize
assert scipy.optimize.linprog([1], bounds=(2, 3)).fun == 2
"""


def test_a_program_runs_the_job_there(tmp_path):
    conda = tmp_path / "conda"
    wanted = [f"python={sysconfig.get_python_version()}", "numpy", "scipy", "h5py"]
    create = ["micromamba", "create", "--yes", "--override-channels", "--channel", "conda-forge"]
    run(*create, "--prefix", conda, *wanted, env=clean_variables())
    packages = packages_of(conda / "bin" / "python")
    package = Path(vb.__file__).parent
    (packages / "viewbridge").symlink_to(package)

    host = Host(tmp_path / "a project")
    host.build(viewbridge_DIR=package / "cmake", Python_EXECUTABLE=sys.executable)
    with (host.folder / "emulator.py").open("a") as model:
        model.write(DEMANDING_IMPORTS)
    assert host.check_job("./app", conda, packages=packages).stderr == ""
