"""Each LAPACK that the host can use, in a process of its own, and what loading it leaves alone."""

import ctypes.util
import os
import sys

import pytest

from project import NO_TPETRA, needs_sycl, run
from viewbridge._mkl import installed_folder

needs_mkl = needs_sycl  # both come from dev/requirements/intel.txt
# Tpetra's packages bring Debian's.
needs_system_lapack = pytest.mark.skipif(not ctypes.util.find_library("lapack"), reason=NO_TPETRA)
DISPATCHER = str(max(installed_folder().glob("libmkl_rt.so*"), default=""))

PRELUDE = """
import ctypes, os, sys, numpy as np, viewbridge as vb
from pathlib import Path
la, cores = vb.linalg, os.sched_getaffinity(0)
a = np.random.default_rng(0).normal(size=(400, 400)) + 100 * np.eye(400)
def work():
    assert np.allclose(la.matmul(a, la.inv(a)), np.eye(400))
    return sys.modules["viewbridge._lapack"].chosen().name
def mapped():
    return Path("/proc/self/maps").read_text()
def threads():
    return len(os.listdir("/proc/self/task"))
def host_product(blas):
    n, one, zero = (ctypes.byref(x) for x in (ctypes.c_int(400), *map(ctypes.c_double, (1, 0))))
    c = np.empty_like(a)
    blas.dgemm_(b"N", b"N", n, n, n, one, a.ctypes, n, a.ctypes, n, zero, c.ctypes, n)
    assert np.allclose(c, a @ a)
"""


def output_of(code, lapack="", **variables):
    unset = ("MKL_NUM_THREADS", "OMP_NUM_THREADS", "OMP_PROC_BIND")
    environment = {name: value for name, value in os.environ.items() if name not in unset}
    environment |= {"VIEWBRIDGE_LAPACK": lapack, "OPENBLAS_NUM_THREADS": "1", **variables}
    return run(sys.executable, "-c", PRELUDE + code, env=environment).stdout


EVERY_ROUTINE = """
for dtype in "f4", "f8", "c8", "c16":
    x = (a[:70, :70] + 1j * a[70:140, :70]) / 100
    x = (x if dtype[0] == "c" else x.real).astype(dtype)
    def check(found, expected):
        assert found.dtype.char in (x.dtype.char, x.real.dtype.char, x.dtype.char.upper())
        np.testing.assert_allclose(found, expected, atol=1000 * np.finfo(dtype).eps)
    h, column = la.matmul(x, x.conj().T), x[:, 0]
    check(la.matmul(h, column), h @ column)
    check(x @ la.solve(x, h), h)
    check(x.T @ la.lu_solve(la.lu_factor(x), column, trans=1), column)
    for b in x, column:
        check(h @ la.cho_solve((la.cholesky(h), True), b), b)
    check(x @ la.lstsq(x, h)[0], h)
    check(np.matmul(*la.qr(x)), x)
    u, s, vh = la.svd(x)
    check(u * s @ vh, x)
    for matrix, (values, vectors) in (h, la.eigh(h)), (x, la.eig(x)):
        check(matrix @ vectors, vectors * values)
print(work())
"""


@pytest.mark.parametrize(
    ("lapack", "variables", "name"),
    [
        ("scipy", {}, "SciPy's LAPACK"),
        pytest.param("", {}, "MKL in /", marks=needs_mkl),
        pytest.param("mkl", {"OMP_NUM_THREADS": "1"}, "on 1 thread\n", marks=needs_mkl),
        pytest.param("liblapack.so.3", {}, "liblapack.so.3", marks=needs_system_lapack),
    ],
)
def test_every_routine_works_with_each(lapack, variables, name):
    assert name in output_of(EVERY_ROUTINE, lapack, **variables)


def test_without_mkl_it_is_scipys(tmp_path):
    hide = f"""
import importlib.metadata, scipy.linalg
sys.prefix, sys.path[:] = {str(tmp_path)!r}, []
"""
    assert output_of(hide + "print(work())") == "SciPy's LAPACK\n"
    with pytest.raises(AssertionError, match=r"MKL is not installed.*viewbridge\[mkl\]"):
        output_of(hide + "work()", "mkl")


@pytest.mark.parametrize(
    ("lapack", "reason"),
    [("libm.so.6", "is not a LAPACK"), ("/no such/liblapack.so", "No such file")],
)
def test_a_wrong_name_is_refused_and_nothing_stands_in(lapack, reason):
    with pytest.raises(AssertionError, match=f"VIEWBRIDGE_LAPACK: expected .*{reason}.*Unset it"):
        output_of("work()", lapack)


@needs_mkl
def test_integers_of_64_bits_are_refused():
    host = f"ctypes.CDLL({DISPATCHER!r}, os.RTLD_GLOBAL); work()"
    with pytest.raises(AssertionError, match="not a LAPACK with 32-bit integers"):
        output_of(host, DISPATCHER, MKL_INTERFACE_LAYER="ILP64")


@needs_mkl
@pytest.mark.parametrize("lapack", ["", DISPATCHER], ids=["found", "named"])
def test_mkl_shows_no_name_to_later_libraries_and_brings_no_openmp(lapack):
    code = """
before = dict(os.environ)
assert work().startswith("MKL in")
for name in "dgemm_", "cblas_dgemm", "xerbla_", "fftw_execute", "GOMP_parallel", "mkl_serv_malloc":
    assert not hasattr(ctypes.CDLL(None), name), name
assert "libiomp" not in mapped() and "libgomp" not in mapped()
assert os.sched_getaffinity(0) == cores and os.environ == before
assert [line.split()[1] for line in mapped().splitlines() if "[stack]" in line] == ["rw-p"]
"""
    output_of(code, lapack, OMP_PROC_BIND="true")


@needs_mkl
@needs_system_lapack
def test_a_hosts_blas_and_openmp_stay_its_own():
    output_of("""
blas, openmp = (ctypes.CDLL(name, os.RTLD_GLOBAL) for name in ("libblas.so.3", "libgomp.so.1"))
openmp.omp_set_num_threads(3)
def team():
    members = set()
    def join(_): members.add(os.readlink("/proc/thread-self"))
    openmp.GOMP_parallel(ctypes.CFUNCTYPE(None, ctypes.c_void_p)(join), None, 0, 0)
    return members
before = team()
assert work().startswith("MKL in")
assert team() == before and len(before) == 3
address = lambda library: ctypes.cast(library.dgemm_, ctypes.c_void_p).value
assert address(ctypes.CDLL(None)) == address(blas) != vb._lapack.chosen().address_of("dgemm")
host_product(blas)
""")


@needs_mkl
@pytest.mark.parametrize("is_first", [True, False])
def test_a_hosts_own_mkl_is_shared_and_keeps_working(is_first):
    host = f"host_product(ctypes.CDLL({DISPATCHER!r}, os.RTLD_GLOBAL))\n"
    name = output_of(f"{host * is_first}print(work())\n{host}work()")
    assert name.startswith("the process's own MKL" if is_first else "MKL in")


@needs_mkl
def test_pytorch_and_dpnp_bring_their_own_mkl_later():
    code = """
assert work().startswith("MKL in")
import dpnp, torch
assert np.allclose(torch.linalg.inv(torch.from_numpy(a)), la.inv(a))
assert np.allclose(dpnp.linalg.inv(dpnp.asarray(a)).asnumpy(), la.inv(a))
"""
    output_of(code)


@needs_mkl
@pytest.mark.parametrize("variable", ["MKL_NUM_THREADS", "OMP_NUM_THREADS"])
def test_mkl_starts_no_more_threads_than_it_may(variable):
    count = "before = threads(); work(); print(threads() - before + 1)"
    assert output_of(count, **{variable: "1"}) == "1\n"
    assert int(output_of(count, **{variable: "2"})) == min(len(os.sched_getaffinity(0)), 2)


@pytest.mark.parametrize("lapack", ["scipy", pytest.param("mkl", marks=needs_mkl)])
def test_a_fork_and_the_exit_come_while_it_uses_its_threads(lapack):
    code = """
import scipy.linalg, threading, warnings; warnings.simplefilter("ignore")
work()
def repeat():
    while True: la.inv(a)
threading.Thread(target=repeat, daemon=True).start()
for _ in range(5):
    if os.fork() == 0:
        os._exit(len(cores) > 1 and work() != "SciPy's LAPACK")
    assert os.wait()[1] == 0
"""
    output_of(code, lapack, OPENBLAS_NUM_THREADS="2")
