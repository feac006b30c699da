"""What each way to run the column network costs a process, from its start to the first result.

    python benchmarks/start_up.py

Each case is a new Python process, so the first row is a floor that a host without Python is spared.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import torch

from networks import NETWORKS, export

BEGIN = "import sys, time, numpy, viewbridge as vb; x = numpy.ones((96, 61), 'float32')"
END = "print(time.process_time(), open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
CASES = {
    "Python, NumPy and viewbridge alone": "",
    "And the exported file": "vb.Model(sys.argv[1])(x)",
    "And ONNX Runtime": "import onnxruntime as ort\n"
    "ort.InferenceSession(sys.argv[1]).run(None, {'x': x})",
    "And a PyTorch function": "import torch\n"
    "vb.takes('torch')(torch.load(sys.argv[2], weights_only=False))(vb.asview(x))",
}


def main():

    make, shape, _ = NETWORKS["column"]
    network = make().eval()
    with tempfile.TemporaryDirectory() as folder:
        files = export(network, shape, Path(folder, "column.onnx")), Path(folder, "column.pt")
        torch.save(network, files[1])
        variables = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        # The first run of each case compiles its modules, also where pip has not.
        variables |= {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": folder}
        print("| Process | CPU seconds | Peak MB |\n|---|---|---|")
        for name, code in CASES.items():
            command = [sys.executable, "-c", f"{BEGIN}\n{code}\n{END}", *files]
            runs = [subprocess.check_output(command, env=variables).split() for _ in range(3)]
            seconds, kilobytes = min(tuple(map(float, run)) for run in runs)
            print(f"| {name} | {seconds:.2f} | {kilobytes / 1024:.0f} |")


if __name__ == "__main__":
    main()
