import os
import subprocess
from pathlib import Path

import pytest

ASK_VERSION = (
    "import sys; print('%d.%d' % sys.version_info[:2] + 't' * ('t' in sys.abiflags), end='')"
)


def pytest_addoption(parser):
    parser.addoption(
        "--python", action="append", default=[], help="an interpreter that is not on PATH"
    )


@pytest.fixture(scope="session")
def find_python(pytestconfig):
    """Gives the interpreter of a version such as "3.14t"."""

    def find(version):
        on_path = [Path(folder, f"python{version}") for folder in os.get_exec_path()]
        for python in [*map(Path, pytestconfig.getoption("python")), *on_path]:
            # It is asked, because pyenv's scripts exist also for versions that are not enabled.
            if python.exists():
                answer = subprocess.run([python, "-c", ASK_VERSION], capture_output=True, text=True)
                if answer.stdout == version:
                    return python.absolute()
        pytest.fail(
            f"There is no python{version}. Put it on PATH, name it with --python=, or leave its "
            "tests out with -k.",
            pytrace=False,
        )

    return find
