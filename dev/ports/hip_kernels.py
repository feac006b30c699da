"""Compiles the library's kernels to code objects with hipRTC, which needs no GPU."""

import os
import sys
import tempfile
from pathlib import Path

import viewbridge as vb

TESTS = Path(__file__).parents[2] / "tests"
sys.path += [str(TESTS / "network"), str(TESTS / "support")]

import hooks  # noqa: E402
from gpu_cases import HARD_CASES  # noqa: E402
from gpu_kernels import Kernel, Tile  # noqa: E402
from onnx_files import save  # noqa: E402

CASES = [
    ("functions in float32", Tile(4, 64, 2048), "gfx90a:sramecc+:xnack-"),
    ("wide doubles", Tile(4, is_split=True), "gfx90a:sramecc+:xnack-"),
    ("recurrent", Tile(16, shared_bytes=30_000), "gfx942"),
    ("integers", Tile(1, 64, 1024), "gfx942"),
]

with tempfile.TemporaryDirectory() as folder:
    os.environ["VIEWBRIDGE_CACHE_DIR"] = folder
    for name, tile, target in CASES:
        graph, inputs = HARD_CASES[name]()
        kernel = Kernel(vb.Model(save(Path(folder), graph)), inputs, tile)
        for code in hooks.compile_for_hip(kernel.source, target):
            if not code.startswith(b"\x7fELF") or target.encode() not in code:
                sys.exit(f"{name}: expected a code object for {target}.")
print("The kernels of networks, guards, casts and copies compile with hipRTC.")
