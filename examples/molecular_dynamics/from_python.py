"""Runs the same simulation as a library, in this interpreter."""

import ctypes
import os
import sys
from pathlib import Path

library = ctypes.CDLL(str(Path(__file__).absolute().with_name("libmolecular_dynamics_library.so")))
arguments = (ctypes.c_char_p * (len(sys.argv) + 1))(*map(os.fsencode, sys.argv))
sys.exit(library.simulate(len(sys.argv), arguments))
