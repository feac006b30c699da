"""Runs guard_overhead.cpp on the column network of networks.py.

python benchmarks/guard.py BUILD
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from networks import NETWORKS, export

make, shape, _ = NETWORKS["column"]
with tempfile.TemporaryDirectory() as folder:
    path = export(make().eval(), shape, Path(folder, "column.onnx"))
    subprocess.run([Path(sys.argv[1], "benchmarks", "guard_overhead"), path], check=True)
