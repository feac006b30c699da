"""Work in a space that is really full raises MemoryError, and goes on once there is room."""

import pytest

from project import needs_cuda, on_gpu, run_python

SCRIPT = """
import os, resource, sys, numpy as np, viewbridge as vb
space = vb.MemorySpace[sys.argv[1]]

def twice_the_identity(*shape):
    values = np.broadcast_to(2 * np.eye(shape[-1]), shape).copy()
    return vb.create_mirror(values, space=space, copy=True)

def corner(array):
    return vb.asview(array)[(0,) * array.ndim]

small, large = twice_the_identity(1_100_000, 3, 3), twice_the_identity(150, 256, 256)
staged = vb.takes("xp", dtype="float32")(lambda x: float(x[0, 0, 0]))

def in_place():  # they overlap, so the copy needs a buffer
    vb.deep_copy(large[1:], large[-2::-1])
    return corner(large)

tasks = [
    (lambda: corner(vb.zeros(small.shape, space=space)), 0),
    (lambda: corner(vb.create_mirror(small, space=space, copy=True)), 2),
    (lambda: corner(vb.linalg.inv(small)), 0.5),
    (lambda: corner(vb.linalg.inv(large)), 0.5),
    (lambda: corner(vb.linalg.matmul(large, large)), 4),
    (lambda: staged(small), 2),
    (in_place, 2),
]
# Libraries that start without memory end the process.
for matrices in small[:5000], large[:1]:
    vb.linalg.matmul(vb.linalg.inv(matrices), matrices), staged(matrices)
staged(small)  # leaves an idle buffer, which the ballast has to get

if space is vb.HostSpace:
    pages = int(open("/proc/self/statm").read().split()[0])
    room = 2**29 + len(os.sched_getaffinity(0)) * 2**27  # each thread reserves a stack and a heap
    resource.setrlimit(resource.RLIMIT_AS, (pages * resource.getpagesize() + room, -1))
ballast = []
for size in 2**30, 2**23:
    try:
        while True:
            ballast.append(vb.empty(size, "u1", space=space))
    except MemoryError:
        pass
ballast.pop()

for index, (task, _) in enumerate(tasks):
    try:
        sys.exit(f"task {index} gave {task()} without memory")
    except MemoryError as error:
        assert space.name in str(error) and "bytes" in str(error), error
ballast.clear()
for task, expected in tasks:
    assert task() == expected
"""


@pytest.mark.parametrize("space", ["HostSpace", on_gpu("CudaSpace")])
def test_normal_work_follows_running_out(space):
    run_python(SCRIPT, space)


@needs_cuda
def test_a_call_frees_dead_arrays_once_they_hold_more_than_is_left():
    output = run_python("""
import slow_kernels, viewbridge as vb
from cupy.cuda.runtime import memGetInfo, pointerGetAttributes
simulation = slow_kernels.Cuda(True)
simulation.call("instance", lambda _: None)
for share in 0.1, 0.6:
    view = vb.empty(int(share * memGetInfo()[0]), "u1", space=vb.CudaSpace)
    address = view.data.ptr
    del view
    simulation.call("instance", lambda _: vb.empty(int(share * 2**25), space="CudaSpace"))
    print(pointerGetAttributes(address).type != 0)
del simulation
slow_kernels.finalize()
""")
    assert output.split() == ["True", "False"]


@needs_cuda
def test_a_fence_frees_a_dropped_result_of_linalg():
    output = run_python("""
import viewbridge as vb
from cupy.cuda.runtime import memGetInfo
matrices = vb.zeros((2**25, 4, 4), space=vb.CudaSpace)
vb.linalg.matmul(matrices, matrices)
before = memGetInfo()[0]
vb.fence()
print((memGetInfo()[0] - before) / 2**30)
""")
    assert float(output) > 2  # of 4 GiB, the driver's pool may keep one
