"""How `vb.Model` takes its arguments and gives its results."""

import ctypes
import os
import sys
from concurrent.futures import ThreadPoolExecutor

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal

import viewbridge as vb
from onnx_files import dense, load, numbers, parse, reference, save
from project import run

STEP = """(float[N, 3] t, float[N, 3] q, float dt) => (float[N, 3] heated, bool[N, 3] is_wet) {
    change = Mul(q, dt)  heated = Add(t, change)  is_wet = Greater(q, t) }"""
IDENTITY = "(float[N, 3] x) => (float[N, 3] y) { y = Identity(x) }"
T, Q = numbers(5, 3), numbers(5, 3, seed=1)


@pytest.fixture
def step(tmp_path):
    return load(tmp_path, STEP)


@pytest.fixture
def square(tmp_path):
    return vb.Model(save(tmp_path, dense([8, 20, 8])))


def test_a_dense_network_agrees_with_the_reference(square):
    x = numbers(37, 8)
    assert_allclose(square(x), reference(dense([8, 20, 8]), x)[0], atol=1e-6)


def test_the_signature_and_the_metadata(tmp_path):
    proto = parse(STEP)
    proto.metadata_props.add(key="units", value="K")
    model = vb.Model(save(tmp_path, proto))
    assert model.inputs[1:] == (("q", "float32", (None, 3), 0), ("dt", "float32", (), None))
    assert model.outputs[1] == ("is_wet", "bool", (None, 3), 0)
    assert model.metadata == {"units": "K"}


def test_inputs_go_in_order_or_by_name(step):
    for heated, is_wet in [step(T, Q, 2), step(T, dt=2, q=Q)]:
        assert_array_equal(heated, T + Q * 2, strict=True)
        assert_array_equal(is_wet, Q > T, strict=True)


@pytest.mark.parametrize("dt", [-2, -2.0, True, *(np.array(2, kind) for kind in "efdbhilBHIL")])
def test_a_scalar_may_have_any_number_type(step, dt):
    assert_array_equal(step(T, Q, dt)[0], T + Q * np.float32(dt))


def test_a_scalar_serves_every_row(tmp_path):
    model = load(tmp_path, "(float[N, 3] x, float[N, 1] s) => (float[N, 3] y) { y = Mul(x, s) }")
    assert_array_equal(model(T, 4), T * 4)


def to_jax_on_cpu(array):
    return jax.device_put(array, jax.devices("cpu")[0])


@pytest.mark.parametrize("convert", [torch.from_numpy, to_jax_on_cpu, vb.asview])
def test_results_are_of_the_callers_library(step, convert):
    heated, _ = step(convert(T), Q, 2)
    assert type(heated) is type(convert(T))
    assert_array_equal(np.asarray(heated), T + Q * 2)


def test_out_is_filled_and_returned(step):
    given = np.zeros((3, 5)).T
    heated, is_wet = step(T, Q, 2, out=(given, None))
    assert heated is given
    assert_array_equal(given, T + Q * 2)
    assert_array_equal(is_wet, Q > T)


def test_zero_rows(step):
    assert [result.shape for result in step(T[:0], Q[:0], 1)] == [(0, 3), (0, 3)]


def test_a_column_major_array_keeps_its_indices(tmp_path):
    x = np.asfortranarray(numbers(2, 3))  # FTorch 414
    assert_array_equal(load(tmp_path, IDENTITY)(x), x)


def test_padding_is_left_alone(square):
    padded = np.full((40, 11), 7.0)
    square(numbers(37, 8), out=padded[1:38, 2:10])
    padded[1:38, 2:10] = 7
    assert (padded == 7).all()


OVERLAPS = {
    "the same": (np.s_[:70, :8], np.s_[:70, :8]),
    "other columns": (np.s_[:70, :8], np.s_[:70, 3:11]),
    "later rows": (np.s_[:70, :8], np.s_[5:75, :8]),
    "earlier rows": (np.s_[5:75, :8], np.s_[:70, :8]),
    "mirrored": (np.s_[:70, :8], np.s_[69::-1, :8]),
    "every other row": (np.s_[:35, :8], np.s_[:70:2, :8]),
}


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize(("source", "target"), OVERLAPS.values(), ids=OVERLAPS)
def test_an_output_may_overlap_an_input(square, source, target, order):
    state = np.array(numbers(75, 12), order=order)
    expected = square(state[source].copy())
    assert_array_equal(square(state[source], out=state[target]), expected)


def test_an_output_may_overwrite_what_the_rows_share(tmp_path):
    model = load(tmp_path, "(float[N, 3] x, float[3] s) => (float[N, 3] y) { y = Sub(x, s) }")
    x = numbers(70, 3)
    expected = x - x[0]
    assert_array_equal(model(x, x[0], out=x), expected)


REFUSALS = {
    r'inputs \("t", "q", "dt"\) once, got nothing for "dt"': lambda m: m(T, Q),
    r"once, got 4": lambda m: m(T, Q, 1, 1),
    r'once, got "t" twice': lambda m: m(T, Q, 1, t=T),
    r'once, got "td"': lambda m: m(T, Q, td=1),
    r'input 2 \("q"\): expected the shape \(\*, 3\), got \(3, 5\)': lambda m: m(T, Q.T, 1),
    r'input 2 \("q"\): expected 5 rows, as input 1 \("t"\) has, got 1': lambda m: m(T, Q[:1], 1),
    r'input 1 \("t"\): expected float32 or float64, got int64': lambda m: m(T.astype(int), Q, 1),
    r"got a complex one": lambda m: m(T, Q, 1j),
    r"requires a gradient": lambda m: m(torch.ones(5, 3, requires_grad=True), Q, 1),
    r"out: expected 2 for the outputs, got 1": lambda m: m(T, Q, 1, out=T.copy()),
    r"output 1 .*shape \(5, 3\), got \(4, 3\)": lambda m: m(T, Q, 1, out=(T[:4].copy(), None)),
    r"output 2 .*expected bool, got float32": lambda m: m(T, Q, 1, out=(None, T.copy())),
    r"output 1 .*read-only": lambda m: m(T, Q, 1, out=(jnp.asarray(T), None)),
    r'input 3 \("dt"\): expected values that fit the model\'s float32': lambda m: m(T, Q, 1e39),
}


@pytest.mark.parametrize(("message", "call"), REFUSALS.items(), ids=range(len(REFUSALS)))
def test_a_wrong_call_is_refused(step, message, call):
    with pytest.raises(vb.ConversionError, match=rf"model\.onnx: .*{message}"):
        call(step)


def test_two_outputs_cannot_be_one_array(tmp_path):
    model = load(tmp_path, "(float[N] x) => (float[N] y, float[N] z) { y = Neg(x) z = Abs(x) }")
    with pytest.raises(vb.ConversionError, match="an array of its own"):
        model(T[0], out=(np.empty(3),) * 2)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("place", [(0, 0), (17, 5), (20, 8)])
def test_an_overflow_in_a_cast_is_an_error_and_an_infinity_is_not(tmp_path, order, place):
    single = load(tmp_path, "(float[N, 9] x) => (float[N, 9] y) { y = Neg(x) }")
    double = load(tmp_path, "(double[N, 9] x) => (double[N, 9] y) { y = Neg(x) }")
    x, y = np.ones((21, 9), order=order), np.ones((21, 9), "float32", order=order)
    x[place] = np.inf
    assert single(x)[place] == double(x, out=y)[place] == -np.inf
    x[place] = 1e300
    with pytest.raises(vb.ConversionError, match=r"input 1 .*float32, got a larger one"):
        single(x)
    with pytest.raises(vb.ConversionError, match=r"output 1 .*Pass float64"):
        double(x, out=y)


def test_an_index_out_of_range_is_an_error(tmp_path):
    model = load(tmp_path, "(int64[N] i) => (float[N, 3] y) { y = Gather(table, i) }", table=T)
    assert_array_equal(model(np.array([4, -5, 2], "int32")), T[[4, 0, 2]])
    with pytest.raises(vb.ConversionError, match="got one outside"):
        model(np.array([4, 5, 2]))


def test_many_threads_call_one_model(tmp_path, square):
    whole = load(tmp_path, "(float[N, 8] x) => (float[N, 8] y) { y = Softmax<axis = 0>(x) }")
    batches = [numbers(rows, 8, seed=rows) for rows in range(1, 40)] * 5
    for model in square, whole:
        with ThreadPoolExecutor(4) as pool:
            for x, y in zip(batches, pool.map(model, batches), strict=True):
                assert_array_equal(y, model(x))


def test_no_thread_starts_unasked(square):
    before = set(os.listdir("/proc/self/task"))  # noqa: PTH208
    square(numbers(20_000, 8))
    assert set(os.listdir("/proc/self/task")) <= before  # noqa: PTH208


COUNTER = """
#include <stddef.h>
void* __libc_malloc(size_t);
long allocations;
void* malloc(size_t size) { return ++allocations, __libc_malloc(size); }
"""
STEADY = """
import ctypes, sys, numpy, viewbridge
allocations = ctypes.c_long.in_dll(ctypes.CDLL(None), "allocations")
state = numpy.ones((101, 8))
for path in sys.argv[1:]:
    start = allocations.value
    model = viewbridge.Model(path)
    calls = [(state[:n], state[shift : n + shift]) for n in (100, 1, 7) for shift in (0, 1)]
    for repeat in range(3):
        before = allocations.value
        for x, y in calls:
            model(x, out=y)
    print(before > start, allocations.value - before)
"""


def test_a_steady_call_allocates_nothing(tmp_path):
    (tmp_path / "counter.c").write_text(COUNTER)
    run("cc", "-shared", "-fPIC", "counter.c", "-o", "counter.so", cwd=tmp_path)
    by_row = save(tmp_path, dense([8, 20, 8])).rename(tmp_path / "by_row.onnx")
    whole = save(tmp_path, parse("(float[N, 8] x) => (float[N, 8] y) { y = Softmax<axis = 0>(x) }"))
    environment = os.environ | {"LD_PRELOAD": "./counter.so", "OPENBLAS_NUM_THREADS": "1"}
    result = run(sys.executable, "-c", STEADY, by_row, whole, cwd=tmp_path, env=environment)
    assert result.stdout == "True 0\n" * 2


def test_the_callers_traps_rounding_and_denormals_change_nothing(tmp_path):
    text = """(float[N, 3] x) => (float[N, 3] y, float[N, 3] z) {
        third = Div(one, three)  y = Mul(x, third)  z = Log(x) }"""
    path = save(tmp_path, parse(text, one=np.float32(1), three=np.float32(3)))
    x = np.tile(np.array([1e-40, 0, -0.7]), (50_000, 1))
    expected = vb.Model(path)(x)
    library = ctypes.CDLL("libm.so.6")
    saved, during, after = (ctypes.create_string_buffer(64) for _ in range(3))
    library.fegetenv(saved)
    try:
        torch.set_flush_denormal(True)
        assert any(library.fesetround(toward_zero) == 0 for toward_zero in (0xC00, 0xC00000))
        library.feenableexcept(0x0D)
        library.fegetmode(during)
        found = vb.Model(path, threads=2)(x)
        library.fegetmode(after)
    finally:
        library.fesetenv(saved)
    assert after.raw[:2] + after.raw[4:] == during.raw[:2] + during.raw[4:]
    assert [result.tobytes() for result in found] == [result.tobytes() for result in expected]


def test_inspect(tmp_path):
    save(tmp_path, dense([8, 20, 4]))
    result = run(sys.executable, "-m", "viewbridge", "inspect", "model.onnx", cwd=tmp_path)
    assert result.stdout.splitlines() == [
        "model.onnx: opset 20, 1,056 bytes of weights",
        "input       x: float32 (rows, 8)",
        "output      y: float32 (rows, 4)",
        "rows        independent",
        "work        260 operations a row",
    ]
