"""The kernels of networks, and a way to run their source with no GPU."""

import contextlib
import ctypes
import os
import re
import subprocess
from ctypes import c_int64, c_uint32, c_void_p
from pathlib import Path
from typing import NamedTuple

import numpy as np

import hooks
from onnx_files import as_tuple

DEVICE = "namespace viewbridge::network::device {"
ENTRY = """
#undef device
#undef viewbridge_network
namespace viewbridge::network::device{0} {{
char (*shared_pointer)[];
extern "C" bool run{0}(const gpu::Launch* launch, const Fields* fields, unsigned blocks,
                       char* shared, unsigned shared_bytes) {{
  shared_pointer = reinterpret_cast<char (*)[]>(shared);
  return emulated::run<kernel{0}>(launch, fields, blocks, block_threads, shared, shared_bytes);
}}
}}
"""
MARGIN = 4096


class Tile(NamedTuple):
    """With no rows, the library chooses. With no `shared_bytes`, a block has all there is."""

    rows: int = 0
    threads: int = 128
    chunk_bytes: int = 8192
    is_split: bool = False
    shared_bytes: int = 0


@contextlib.contextmanager
def forced(tile):
    hooks.force_tile(*tile)
    try:
        yield
    finally:
        hooks.force_tile(*Tile())


class Launch(ctypes.Structure):
    _fields_ = (
        *((name, c_void_p) for name in ("constants", "scratch", "fault")),
        *((name, c_int64) for name in ("first_row", "end_row")),
        *((name, c_uint32) for name in ("stage", "parts")),
    )


class Kernel:
    """For a call on these arrays of the host, with new outputs in the layout that `like` gives.

    The model's file is read again.
    """

    def __init__(self, model, inputs, tile=Tile(), like=np.copy):  # noqa: B008
        self.inputs = inputs
        self.expected = tuple(like(np.asarray(y)) for y in as_tuple(model(*inputs)))
        self.outputs = tuple(like(y) for y in self.expected)
        for output in self.outputs:
            output[...] = 77
        derivatives = "".join(re.findall(r"\.(.)", model._lineage))
        with forced(tile):
            arrays = tuple(map(np.asarray, inputs))
            written = hooks.write_kernel(model.path, derivatives, arrays, self.outputs)
        self.source, self.constants, self.words, self.rows, self.tile_rows = written[:5]
        self.shared_bytes, self.scratch_bytes, self.parts = written[5:]

    def emulate(self, function):
        """Fills `outputs`, and gives the fault that the kernel reports."""
        tiles = -(-self.rows // self.tile_rows)
        constants = np.frombuffer(self.constants, "u1").copy()
        words, fault = np.array(self.words, "i8"), np.zeros(1, "i4")
        sizes = self.shared_bytes, tiles * self.scratch_bytes
        shared, scratch = (np.full(size + MARGIN, 255, "u1") for size in sizes)
        places = [array.ctypes.data for array in (constants, scratch, fault)]
        for stage, parts in enumerate(self.parts):
            launch = ctypes.byref(Launch(*places, 0, self.rows, stage, parts))
            memory = c_void_p(shared.ctypes.data), self.shared_bytes
            assert function(launch, c_void_p(words.ctypes.data), tiles * parts, *memory) & 1
        assert (shared[-MARGIN:] == 255).all()
        assert (scratch[-MARGIN:] == 255).all()
        return fault[0]

    def has_the_bits_of_the_cpu(self):
        pairs = zip(self.outputs, self.expected, strict=True)
        return all(found.tobytes() == wanted.tobytes() for found, wanted in pairs)


def emulate(kernels, folder):
    """Runs them all, from one compilation, and gives their faults."""
    parts = [kernels[0].source.partition(DEVICE)[0]]
    for number, kernel in enumerate(kernels):
        parts.append(f"#define device device{number}\n#define viewbridge_network kernel{number}\n")
        parts += [*kernel.source.partition(DEVICE)[1:], ENTRY.format(number)]
    source, library = folder / "kernels.cpp", folder / "kernels.so"
    source.write_text("".join(parts))
    flags = "-std=c++17 -shared -fPIC -w -ffp-contract=off -fno-gnu-unique -include".split()  # noqa: SIM905
    header = Path(__file__).with_name("emulated_gpu.hpp")
    subprocess.run(
        [os.environ.get("CXX", "g++"), *flags, header, source, "-o", library], check=True
    )
    loaded = ctypes.CDLL(str(library))
    return [kernel.emulate(loaded[f"run{number}"]) for number, kernel in enumerate(kernels)]
