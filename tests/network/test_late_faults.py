"""A fault in a model's last call on a GPU, for which the host did not wait, is not lost."""

import gc
import sys

import pytest

import viewbridge as vb
from gpu_cases import NEGATE
from onnx_files import parse, save
from project import needs_cuda, run
from scenes import SLOW, SPIN

pytestmark = needs_cuda

SCRIPT = f"""
SPIN, SLOW = {SPIN!r}, {SLOW}
import cupy, viewbridge as vb
x, y = cupy.ones((4, 1)), cupy.ones((4, 1))
if path:
    model = vb.Model(path)
    call = lambda: model(x, out=y)
else:
    def step(x, y):
        y[...] = -x
    model = vb.takes("cupy", dtype="float32")(step)
    call = lambda: model(vb.asview(x), vb.asview(y))
call(), call()
x[0, 0] = 1e300
(spin := cupy.RawKernel(SPIN, "spin"))((1,), (1,), (10 * SLOW,))
call()
"""


@pytest.fixture(params=["file", "cast"])
def path(request, tmp_path):
    return str(save(tmp_path, parse(NEGATE.format("float")))) if request.param == "file" else None


@pytest.fixture
def words(path):
    if path:
        return f"{path}: in an earlier call on the GPU: input 1"
    return "step, argument 1: a finite value was too large for float32"


def after_fault(path):
    scope = {"path": path}
    exec(SCRIPT, scope)
    return scope


@pytest.mark.parametrize(
    "wait", ["vb.fence()", "vb.asview(y)[1, 0]", "vb.asview(y).to_numpy(copy=True)"]
)
def test_the_next_wait_raises_it_once(path, words, wait):
    scope = after_fault(path)
    with pytest.raises(vb.ConversionError, match=words):
        exec(wait, scope)
    exec(f"{wait}; x[0, 0] = 1; call(); vb.fence()", scope)


def test_the_models_release_prints_it(path, words, capfd):
    scope = after_fault(path)
    scope["cupy"].cuda.Device().synchronize()
    scope.clear()
    gc.collect()
    assert capfd.readouterr().err.count(words) == 1
    vb.fence()


def test_it_outlasts_a_model_that_is_released_before_its_kernel_runs(path, words):
    scope = after_fault(path)
    del scope["model"]
    with pytest.raises(vb.ConversionError, match=words):
        vb.fence()


def test_the_end_of_the_process_prints_it(path, words):
    never_released = "import ctypes; ctypes.pythonapi.Py_IncRef(ctypes.py_object(model)); y.get()"
    result = run(sys.executable, "-c", f"path = {path!r}{SCRIPT}{never_released}")
    assert result.stderr.startswith("viewbridge: ")
    assert result.stderr.count(words) == 1
