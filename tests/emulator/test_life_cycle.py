"""Runs the commands of docs/life-cycle.md."""

import os
import re
import shutil
import sys
from pathlib import Path

from project import BUILD, ROOT, run


def test_the_tutorial(tmp_path):
    for name in "life_cycle", "closure.py", "training.py":
        shutil.copy(BUILD / "lorenz96" / name, tmp_path)
    page = (ROOT / "docs" / "life-cycle.md").read_text()
    commands = re.findall(r"^<!-- step -->\n```sh\n(.*?)^```$", page, re.MULTILINE | re.DOTALL)
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    recorded, trained, replayed, shadowed, switched, tuned = (
        run("sh", "-ec", command, cwd=tmp_path, env=environment).stdout for command in commands
    )

    assert trained == "trained on 300 calls\n"
    assert (tmp_path / "error.png").exists()
    errors = [
        [float(number) for number in re.search(r"^(.{36}).* coupling$", text, re.M)[1].split()]
        for text in (replayed, shadowed)
    ]
    assert errors[0] == errors[1]
    assert errors[0][1] < errors[0][2] / 2
    assert shadowed.splitlines()[0] == recorded.strip() != switched.splitlines()[0]
    assert int(re.search(r"fallbacks: (\d+) of 300", switched)[1]) < 100
    before, after = map(float, re.search(r"(\S+) before, (\S+) after", tuned).groups())
    assert after < before
