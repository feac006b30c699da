"""The threads that share a batch on the host."""

import concurrent.futures

import numpy as np

from project import run_python
from viewbridge import linalg

PRELUDE = """
import os, pathlib, numpy as np, viewbridge as vb
os.environ.pop("OMP_NUM_THREADS", None)
cores = os.sched_getaffinity(0)
a = np.random.default_rng(0).normal(size=(5000, 8, 8))
def ours():
    tasks = pathlib.Path("/proc/self/task").iterdir()
    return [task for task in tasks if (task / "comm").read_text() == "viewbridge\\n"]
"""


def test_they_stay_within_the_affinity_mask_and_omp_num_threads():
    run_python(f"""{PRELUDE}
os.environ["OMP_NUM_THREADS"] = "1"
alone = vb.linalg.inv(a)
os.environ["OMP_NUM_THREADS"] = "64,2"
os.sched_setaffinity(0, [min(cores)])
vb.linalg.inv(a)
assert ours() == []
os.sched_setaffinity(0, sorted(cores)[:2])
assert np.array_equal(vb.linalg.inv(a), alone)
masks = [os.sched_getaffinity(int(task.name)) for task in ours()]
assert masks == [os.sched_getaffinity(0)] * (len(cores) > 1)
""")


def test_the_child_of_a_fork_has_its_own():
    run_python(f"""{PRELUDE}
import warnings; warnings.simplefilter("ignore")
expected = vb.linalg.inv(a)
if os.fork() == 0:
    os._exit(not np.array_equal(vb.linalg.inv(a), expected) or bool(ours()) != (len(cores) > 1))
assert os.wait()[1] == 0
""")


def test_floating_point_traps_stay_on_and_do_not_fire():
    run_python(f"""{PRELUDE}
import ctypes
libm, zeros = ctypes.CDLL("libm.so.6"), a * 0
libm.feenableexcept(1)
traps = libm.fegetexcept()
vb.linalg.svd(zeros), vb.linalg.inv(zeros, check=False)
assert libm.fedisableexcept(1) == traps
""")


def test_they_round_as_the_caller_does():
    run_python(f"""{PRELUDE}
import ctypes, platform
nearest = vb.linalg.inv(a)
ctypes.CDLL("libm.so.6").fesetround(0xC00 if platform.machine() == "x86_64" else 0xC00000)
shared = vb.linalg.inv(a)
os.environ["OMP_NUM_THREADS"] = "1"
assert np.array_equal(vb.linalg.inv(a), shared) and not np.array_equal(nearest, shared)
""")


def test_several_callers_share_them():
    stacks = np.random.default_rng(0).normal(size=(4, 3000, 6, 6))
    expected = [linalg.svdvals(a) for a in stacks]
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        np.testing.assert_array_equal(list(pool.map(linalg.svdvals, [*stacks] * 10)), expected * 10)
