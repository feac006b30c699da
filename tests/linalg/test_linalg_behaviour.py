"""Failures, `out`, overwriting, strides, types and threads."""

import concurrent.futures
import itertools
import pickle

import numpy as np
import pytest
import torch

import hooks
import viewbridge as vb
from linalg_libraries import (
    assert_near,
    assert_orthonormal,
    conditioned,
    definite,
    libraries,
    noise,
)
from project import address, needs_cuda, needs_sycl, run_python
from viewbridge import linalg

on_both = pytest.mark.parametrize("la", libraries("numpy", "cupy"))
on_every_route = pytest.mark.parametrize("la", libraries("numpy", "cupy", "fused", "fused-gpu"))

# Each operation as a function of one stack of positive definite matrices.
OPERATIONS = {
    **{
        name: lambda la, a, name=name, **options: getattr(la, name)(a, **options)
        for name in [
            "inv",
            "det",
            "slogdet",
            "cholesky",
            "lu_factor",
            "qr",
            "svd",
            "svdvals",
            "pinv",
            "eigh",
            "eigvalsh",
            "eig",
            "eigvals",
        ]
    },
    **{
        name: lambda la, a, name=name, **options: getattr(la, name)(a, a, **options)
        for name in ["solve", "solve_triangular", "lstsq", "matmul"]
    },
    "solve_one": lambda la, a, **options: la.solve(a, a[..., :1], **options),
    "cho_solve": lambda la, a, **options: la.cho_solve((a, True), a, **options),
    "lu_solve": lambda la, a, **options: la.lu_solve(la.lu_factor(a, check=False), a, **options),
    "generalized": lambda la, a, **options: la.eigh(a, b=a, **options),
}
ITERATIVE = ["svd", "svdvals", "pinv", "lstsq", "eigh", "eigvalsh", "eig", "eigvals"]


def parts_of(results):
    return results if isinstance(results, tuple) else (results,)


def on_host(results):
    return [
        vb.to_numpy(part[...] if np.isscalar(part) else part, copy=True)
        for part in parts_of(results)
    ]


@on_every_route
@pytest.mark.parametrize("name", OPERATIONS)
@pytest.mark.parametrize("shape", [(0, 0), (0, 3, 3), (2, 0, 0)])
def test_empty_input_gives_numpys_shapes(la, name, shape):
    a = np.zeros(shape, "f4")
    found = parts_of(OPERATIONS[name](la, a))
    assert all(part.shape[: len(shape) - 2] == shape[:-2] for part in found)
    if hasattr(np.linalg, name) and name not in ("lstsq", "eig", "eigvals"):
        for part, expected in zip(found, parts_of(OPERATIONS[name](np.linalg, a)), strict=True):
            np.testing.assert_array_equal(part, expected, strict=True)


def test_no_pivots_may_be_an_empty_list():
    assert linalg.lu_solve((np.empty((0, 0)), []), np.empty((0, 2))).shape == (0, 2)


@on_both
@pytest.mark.parametrize("name", OPERATIONS)
def test_any_strides_give_the_same_results_and_change_no_input(la, name):
    for n in (4, 12):
        a = definite((2, 3, n, n))
        expected = parts_of(OPERATIONS[name](la, a))
        for steps, order in itertools.product([(1, 1, 2, 1), (1, 2, 1, 3), (-1, 1, -1, -1)], "CF"):
            key = tuple(slice(None, None, step) for step in steps)
            whole = np.zeros(np.abs(steps) * a.shape, order=order)
            whole[key] = a
            moved = la.put(whole)
            for found, part in zip(
                on_host(OPERATIONS[name](linalg, moved[key])), expected, strict=True
            ):
                assert_near(found.astype("c16"), part, slack=100)
            np.testing.assert_array_equal(on_host(moved)[0], whole)


@on_every_route
@pytest.mark.parametrize(
    "name",
    [
        "inv",
        "solve",
        "solve_one",
        "cholesky",
        "lu_factor",
        "solve_triangular",
        "cho_solve",
        "lu_solve",
        "generalized",
    ],
)
@pytest.mark.parametrize(("count", "n"), [(2, 3), (3, 3), (3, 12), (2, 140)])
def test_a_bad_matrix_is_named_or_spoiled_alone(la, name, count, n):
    a = definite((count, n, n))
    expected = parts_of(OPERATIONS[name](la, a))
    a[1, -1, :] = a[1, :, -1] = 0
    with pytest.raises(np.linalg.LinAlgError, match="the matrix at index 1 "):
        OPERATIONS[name](la, a)
    for found, good in zip(parts_of(OPERATIONS[name](la, a, check=False)), expected, strict=True):
        assert np.all(found[1] == -1 if found.dtype.kind == "i" else np.isnan(found[1]))
        assert_near(np.delete(found, 1, 0) * 1.0, np.delete(good, 1, 0), slack=100)


@on_every_route
def test_the_index_has_every_batch_dimension(la):
    a = definite((2, 3, 2, 2))
    a[1, 2] = 0
    with pytest.raises(linalg.LinAlgError, match=r"^inv: the matrix at index \(1, 2\) is singular"):
        la.inv(a)
    assert (la.det(a)[1, 2], la.slogdet(a).logabsdet[1, 2]) == (0, -np.inf)


@on_every_route
@pytest.mark.parametrize("name", OPERATIONS)
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_nan_and_infinity_never_hang_or_spread(la, name, bad):
    for shape in [(2, 3, 3), (2, 40, 40)]:
        a = definite(shape)
        expected = parts_of(OPERATIONS[name](la, a))
        a[1, 2, 0] = a[1, 0, 2] = bad
        for found, good in zip(
            parts_of(OPERATIONS[name](la, a, check=False)), expected, strict=True
        ):
            assert_near(found[0].astype("c16"), good[0], slack=100)
        if name in ITERATIVE:
            with pytest.raises(
                linalg.LinAlgError, match="index 1 has an element that is infinite or NaN"
            ):
                OPERATIONS[name](la, a)


@on_every_route
@pytest.mark.parametrize("batch", [(), (5,)])
def test_matrices_that_have_tripped_other_solvers(la, batch):
    a = np.broadcast_to([[0.0, 0, 0], [1, 2, 5], [2, 4, 3]], (*batch, 3, 3))
    u, s, vh = la.svd(a)
    assert_near(u * s[..., None, :] @ vh, a)
    assert_orthonormal(u)
    for n in (3, 40):
        assert_orthonormal(la.svd(np.zeros((*batch, n, n))).U)
        assert_orthonormal(la.svd(np.ones((*batch, n, n))).U)
    assert_near(la.solve(np.broadcast_to([[0.0, 4], [5, 0]], (*batch, 2, 2)), [8.0, 5]), [1, 2])


@on_both
def test_small_elements_survive_beside_large_ones(la):
    assert_near(la.lstsq(np.eye(2), [[1e200, 1e-200]] * 2)[0][:, 1], 1e-200)
    assert_near(la.lstsq(np.diag([1e-300, 1e-305]), [1e-300] * 2)[0], [1, 1e5])
    assert_near(np.sort(abs(la.eigvals([[1, 1e160], [1e-160, 1]]))), [0, 2])


@on_both
def test_a_failed_matrix_leaves_the_residuals_of_the_others(la):
    a = noise((2, 4, 2))
    a[1] = np.nan
    assert np.isnan(la.lstsq(a, np.ones(4), check=False)[1]).tolist() == [[False], [True]]
    with pytest.raises(linalg.LinAlgError, match="infinite or NaN"):
        la.eigh(np.eye(2), b=np.diag([np.inf, 1]))


@on_both
def test_qr_of_more_rows_than_cusolver_can_count(la):
    a = np.tile(noise((1000, 2), "c8"), (17_000, 1))
    q, r = la.qr(a)
    assert_near(q[-1000:] @ r, a[-1000:], slack=1000)
    assert_near((q.conj().T.astype("c16") @ q).astype("c8"), np.eye(2), slack=1000)


def test_a_long_column_in_single_precision_keeps_its_digits():
    a = noise((1_000_000, 2), "f4")
    exact = a.astype("f8")
    assert_near(linalg.qr(a, "r"), np.linalg.qr(exact, "r"))
    assert_near(linalg.svdvals(a.T), np.linalg.svdvals(exact))
    assert_near(linalg.lstsq(a, a)[0], np.eye(2))
    assert_near((linalg.pinv(a) @ exact).astype("f4"), np.eye(2))


def test_a_field_of_a_packed_record_is_an_array_too():
    records = np.zeros((2, 2), "f8,u1")
    records["f0"] = 2 * np.eye(2)
    assert linalg.solve_triangular(records["f0"], [2, 4], trans=True).tolist() == [1, 2]


@on_every_route
def test_a_wrong_pivot_is_caught_before_it_is_used(la):
    with pytest.raises(linalg.LinAlgError, match="not one of its rows"):
        la.lu_solve((np.eye(2), [0, 2]), [1.0, 2])


@on_every_route
@pytest.mark.parametrize(
    ("a", "b", "result"),
    [
        ("?", "?", "f8"),
        ("i1", "u2", "f8"),
        ("u4", "i8", "f8"),
        ("f4", "i4", "f8"),
        ("f4", "c8", "c8"),
        ("c8", "f8", "c16"),
    ],
)
def test_types_are_promoted_as_in_numpy(la, a, b, result):
    x = la.solve(np.array([[1, 1], [0, 1]], a), np.array([1, 1], b))
    np.testing.assert_array_equal(x, np.array([0, 1], result), strict=True)


@on_both
def test_pinv_takes_a_tolerance_for_each_matrix(la):
    found = la.pinv(np.diag([1, 0.25]), rtol=np.array([0.1, 0.5]))
    assert_near(found, [np.diag([1, 4]), np.diag([1, 0])])


@on_both
@pytest.mark.parametrize("name", OPERATIONS)
def test_out_gets_each_result_in_its_own_layout(la, name):
    a = definite((2, 4, 4))
    expected = parts_of(OPERATIONS[name](la, a))
    outs = tuple(la.put(np.zeros((*part.shape, 2), part.dtype))[..., 0] for part in expected)
    results = parts_of(OPERATIONS[name](linalg, la.put(a), out=outs))
    assert all(result is out for result, out in zip(results, outs, strict=True))
    for found, part in zip(on_host(outs), expected, strict=True):
        assert_near(found.astype("c16"), part)


@on_both
def test_out_may_be_an_argument_and_is_kept_when_the_call_raises(la):
    a, singular = la.put(np.array([[1.0, 2], [3, 4]])), la.put(np.zeros((2, 2)))
    linalg.matmul(a, a, out=a)
    with pytest.raises(linalg.LinAlgError):
        linalg.inv(singular, out=a)
    assert a.tolist() == [[7, 10], [15, 22]]


def test_out_writes_into_a_view_that_cpp_owns(space):
    a = space.generate(2, 2)  # rows (0, 1) and (2, 3)
    space.call_function(lambda held: linalg.solve(a, held, out=held))
    assert [space.read(0, 0), space.read(1, 2), space.use_count()] == [1.5, 2, 1]


@on_both
@pytest.mark.parametrize("name", [name for name in OPERATIONS if name not in ("lstsq", "matmul")])
@pytest.mark.parametrize("order", "CF")
def test_permission_to_overwrite_changes_no_result(la, name, order):
    a = np.asarray(definite((12, 12), "c16"), order=order)
    flag = "overwrite_b" if name in ("solve_triangular", "cho_solve", "lu_solve") else "overwrite_a"
    found = parts_of(OPERATIONS[name](la, a, **{flag: True}))
    for part, expected in zip(found, parts_of(OPERATIONS[name](la, a)), strict=True):
        assert_near(part.astype("c16"), expected)


@on_both
def test_overwriting_uses_the_arguments_memory_unless_it_is_read_only(la):
    a, b = la.put(np.diag([2.0, 4])), la.put(np.array([2.0, 2]))
    assert address(linalg.solve(a, b, overwrite_b=True)) == address(b)
    assert b.tolist() == [1, 0.5]
    locked = np.frombuffer(np.ones(2).tobytes())
    assert (linalg.solve(2 * np.eye(2), locked, overwrite_b=True)[0], locked[0]) == (0.5, 1)


EYE = np.eye(2)


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda: linalg.inv(np.ones((2, 3))), r"^inv: .*square, got a of shape \(2, 3\)"),
        (lambda: linalg.qr(np.ones(2)), "at least two dimensions"),
        (lambda: linalg.solve(EYE, np.ones(3)), r"expected 2 rows .* got b of shape \(3,\)"),
        (lambda: linalg.solve(np.ones((2, 2, 2)), np.ones((3, 2, 2))), "broadcast"),
        (lambda: linalg.matmul(np.ones(3), EYE), r"x1 of shape \(3,\) and x2"),
        (lambda: linalg.inv(None), "^inv: a: .*object"),
        (lambda: linalg.inv(torch.eye(2, requires_grad=True)), "requires a gradient"),
        (
            lambda: linalg.inv(EYE, out=np.zeros((2, 2), "f4")),
            "out: expected dtype float64, got float32",
        ),
        (lambda: linalg.inv(EYE, out=np.zeros((2, 3))), r"out: expected extents \(2, 2\)"),
        (lambda: linalg.inv(EYE, out=np.broadcast_to(0.0, (2, 2))), "out: .*read-only"),
        (lambda: linalg.inv(EYE, out=[[0.0] * 2] * 2), "out: expected an array.*list"),
        (lambda: linalg.eigh(EYE, out=EYE.copy()), "out: expected 2"),
        (lambda: linalg.eigh(EYE, EYE), "Pass it as b="),
        (lambda: linalg.eigh(EYE, b=np.eye(3)), "one order"),
        (lambda: linalg.qr(EYE, "thin"), "reduced, complete, r, raw as mode, got 'thin'"),
        (lambda: linalg.cho_solve(EYE, EYE), r"the pair \(c, lower\)"),
        (lambda: linalg.lu_solve((EYE, [0.0, 1]), EYE), "2 integers"),
        (lambda: linalg.lstsq(EYE, EYE, np.nan), "a number as the tolerance"),
        (lambda: linalg.solve(EYE, EYE, refine_from="int8"), "as refine_from"),
        (lambda: linalg.solve_triangular(EYE * np.nan, EYE), "infinite or NaN"),
    ],
)
def test_bad_arguments_are_explained(action, message):
    with pytest.raises(ValueError, match=message):
        action()


def test_a_result_that_does_not_fit_raises():
    huge = np.broadcast_to(1.0, (2**20, 2**14, 2**14))
    with pytest.raises(MemoryError):
        linalg.det(huge)


def test_the_first_argument_chooses_the_library():
    assert type(linalg.solve(torch.eye(2), EYE)) is torch.Tensor
    assert type(linalg.solve(memoryview(EYE), torch.eye(2))) is vb.View
    assert pickle.loads(pickle.dumps(linalg.slogdet([[-1]]))).sign == -1


@needs_cuda
def test_nothing_crosses_the_bus():
    on_gpu = vb.zeros((2, 2), space=vb.CudaSpace)
    for action in (lambda: linalg.solve(EYE, on_gpu), lambda: linalg.inv(EYE, out=on_gpu)):
        with pytest.raises(
            vb.ConversionError, match=r"one device, got a in HostSpace and .* CudaSpace"
        ):
            action()


@needs_sycl
def test_sycl_device_memory_is_refused():
    with pytest.raises(vb.ConversionError, match="host or CUDA memory"):
        linalg.inv(vb.zeros((2, 2), space=vb.SYCLDeviceUSMSpace))


@on_both
@pytest.mark.parametrize("dtype", ["f8", "c16", "f4", "c8"])
@pytest.mark.parametrize("lowest", ["float32", "tensorfloat32", "float16", "bfloat16"])
def test_refinement_reaches_full_precision(la, dtype, lowest):
    a, b = conditioned((200, 200), dtype), noise((200, 2), dtype)
    assert_near(a @ la.solve(a, b, refine_from=lowest), b)
    with pytest.raises(linalg.LinAlgError, match="singular"):
        la.solve(a * 0, b, refine_from=lowest)


@pytest.mark.parametrize("dtype", ["f4", "c16"])
def test_a_workspace_past_lapacks_count_goes_to_other_routines(dtype):
    a = definite((30, 30), dtype)
    with hooks.setting(longest_workspace=100):
        (u, s, vh), (values, vectors), (x, *_) = linalg.svd(a), linalg.eigh(a), linalg.lstsq(a, a)
    assert_near(u * s @ vh, a)
    assert_near(a @ vectors, vectors * values)
    assert_near(x, np.eye(30))


@pytest.mark.parametrize("la", libraries("numpy", "cupy", "vendor-gpu"))
@pytest.mark.parametrize("name", ["eigh", "solve", "cholesky", "svd", "matmul"])
@pytest.mark.parametrize(("count", "n"), [(250_000, 4), (70_000, 9)])
def test_batches_past_the_vendors_limits(la, name, count, n):
    few = definite((7, n, n), "f4")
    a = few[np.arange(count if la.is_on_gpu else 7000) % 7]
    for found, expected in zip(*(parts_of(OPERATIONS[name](la, x)) for x in (a, few)), strict=True):
        assert_near(abs(found), abs(expected)[np.arange(len(a)) % 7], slack=100)


@pytest.mark.parametrize("la", libraries("cupy"))
@pytest.mark.parametrize("shape", [(3, 20, 12), (50, 40), (40, 50)])
@pytest.mark.parametrize("dtype", ["f4", "c16"])
def test_a_jacobi_iteration_that_does_not_converge_goes_to_another_routine(la, shape, dtype):
    a = noise(shape, dtype) * 2.0**40
    with hooks.setting(most_jacobi_sweeps=1):
        (u, s, vh), values = la.svd(a, False), la.svdvals(a)
    assert_orthonormal(u)
    assert_near(u * s[..., None, :] @ vh, a)
    assert_near(values, s)


@needs_cuda
def test_eigh_of_a_complex_matrix_of_order_16384():
    a = torch.randn(16384, 16384, dtype=torch.complex128, device="cuda")
    a = a + a.mH
    values, vectors = linalg.eigh(a)
    some = slice(None, None, 257)
    assert (a @ vectors[:, some] - vectors[:, some] * values[some]).abs().max() < 1e-9
    assert (vectors[:, some].norm(dim=0) - 1).abs().max() < 1e-10
    del a, vectors
    torch.cuda.empty_cache()


@on_both
def test_threads_work_at_once(la):
    def work(seed):
        a = definite((60, 60), seed=seed)
        for _ in range(10):
            assert_near(la.solve(a, a), np.eye(60))
            assert_near(la.eigvalsh(a).sum(), a.trace(), slack=60)

    # The threads restore the route in any order, so it is restored once more after them.
    with hooks.setting(route=hooks.Route.fastest), concurrent.futures.ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(8)))


def test_scipy_is_imported_only_when_it_is_needed():
    code = "import sys, viewbridge as vb; print('scipy' in sys.modules, vb.linalg.svdvals([[2]]))"
    assert run_python(code) == "False [2.]\n"


@needs_cuda
def test_the_gpu_needs_no_array_library():
    output = run_python("""
import sys, viewbridge as vb
a = vb.zeros((9, 9), space=vb.CudaUVMSpace)
for i in range(9): a[i, i] = 4
factor = vb.linalg.cholesky(a)
print(factor[8, 8], factor.space.name, {"cupy", "torch"} & set(sys.modules))
""")
    assert output == "2.0 CudaUVMSpace set()\n"
