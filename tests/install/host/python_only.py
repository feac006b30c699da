"""One use of each part of the package that depends on the version of Python, NumPy or SciPy."""

import ctypes
import pickle

import numpy as np

import kokkos
import viewbridge as vb

view = vb.zeros((2, 3), "float32", label="field")
view[1] = [1, 2, 3]
for shared in np.asarray(view), np.from_dlpack(view), np.asarray(memoryview(view)):
    assert (shared.ctypes.data, shared.dtype, shared[1, 2]) == (view.data.ptr, np.float32, 3)
for dtype in "bool", "int16", "uint64", "float16", "complex128":
    array = np.ones((3, 2), dtype).T
    for imported in vb.asview(array), vb.from_dlpack(array):
        assert (imported.dtype, imported.strides) == (array.dtype, array.strides)
assert pickle.loads(pickle.dumps(view, 5)).to_numpy().tolist() == [[0, 0, 0], [1, 2, 3]]
assert np.asarray(kokkos.array("ported", [2, 5], dtype=kokkos.int32)).shape == (2, 5)

random = np.random.default_rng(0)
for shape in (40, 3, 3), (70, 70):  # the fused kernels, and SciPy's LAPACK
    a = random.normal(size=shape) + 20 * np.eye(shape[-1])
    np.testing.assert_allclose(vb.linalg.inv(a), np.linalg.inv(a), atol=1e-12)
    np.testing.assert_allclose(vb.linalg.svdvals(a), np.linalg.svd(a, compute_uv=False))

with vb.tools.Timer() as timer, vb.tools.region("step"):
    vb.fence()
assert "step" in [row["name"] for row in timer.tables()["times"]]

try:
    ctypes.CDLL("libcuda.so.1")
except OSError:
    refusal = ""
    try:
        vb.zeros(1, space=vb.CudaSpace)
    except vb.ConversionError as error:
        refusal = str(error)
    assert "needs an NVIDIA GPU and its driver" in refusal
