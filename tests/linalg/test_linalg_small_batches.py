"""The fused kernels, for each set of instructions: accuracy, layouts, tails and bad matrices."""

import dataclasses
import functools
import re

import numpy as np
import pytest

import hooks
import viewbridge as vb
from linalg_errors import ERRORS, Lapack, families
from linalg_libraries import (
    LIBRARIES,
    adjoint,
    assert_near,
    assert_orthonormal,
    definite,
    libraries,
    noise,
    taking,
)
from test_linalg_behaviour import OPERATIONS, on_host, parts_of
from viewbridge import linalg

NARROWER = [
    pytest.param(dataclasses.replace(LIBRARIES["fused"], vector_bytes=width), id=f"{width}-bytes")
    for width in (32, 16)
]
on_each_build = pytest.mark.parametrize("la", [*libraries("fused", "fused-gpu"), *NARROWER])
on_both = pytest.mark.parametrize("la", libraries("fused", "fused-gpu"))
in_both_types = pytest.mark.parametrize("dtype", ["f4", "f8"])
FUSED = [*ERRORS, "solve_one", "det", "slogdet", "eigvalsh", "svdvals"]
EVERY_ORDER = range(1, 33)


@functools.cache
def hard_cases(name, dtype, n):
    kind, errors_of = ERRORS[name]
    # LAPACK's error is a matter of luck for a few tiny matrices, and even nothing.
    stacks = families(3 if n > 8 else 19, n, dtype, kind)
    return [
        (family, a, np.maximum(errors_of(Lapack, a), np.finfo(dtype).eps))
        for family, a in stacks.items()
    ]


@on_each_build
@in_both_types
@pytest.mark.parametrize("name", ERRORS)
def test_the_backward_error_is_within_ten_times_lapacks(la, name, dtype):
    for n in EVERY_ORDER:
        for family, a, lapacks in hard_cases(name, dtype, n):
            assert np.all(np.array(ERRORS[name][1](la, a)) <= 10 * lapacks), (n, family)


@on_each_build
@in_both_types
def test_determinants_never_overflow_on_the_way(la, dtype):
    reach = np.finfo(dtype).maxexp // 2
    for n in EVERY_ORDER:
        a = definite((5, n, n), dtype, 2)[:, ::-1]
        exact = np.linalg.slogdet(a.astype("f8"))
        sign, logarithm = la.slogdet(a * 2.0**reach)
        np.testing.assert_array_equal(sign, exact.sign)
        assert_near(logarithm, exact.logabsdet + n * reach * np.log(2))
        columns = 2.0 ** (reach * np.sign(np.arange(n) - (n - 1) / 2))
        assert_near(la.det((a * columns).astype(dtype)), exact.sign * np.exp(exact.logabsdet))


@on_each_build
@in_both_types
def test_numbers_at_the_ends_of_the_range(la, dtype):
    a = np.array([[[2, 1], [1, 3]]] * 3, dtype)
    for scale in (np.finfo(dtype).smallest_normal / 8, np.finfo(dtype).max / 8):
        assert_near(la.solve(a * scale, a * scale), np.eye(2))
        assert_near(la.slogdet(a * scale)[1], np.log(5) + 2 * np.log(scale))
        assert_near(la.eigvalsh(a * scale) / scale, np.linalg.eigvalsh(a))
        assert_near(la.svdvals(a * scale) / scale, np.linalg.svdvals(a))
        assert_near(la.qr(a * scale, "r") / scale, np.linalg.qr(a, "r"))
        assert_near(la.cholesky(a * scale) / np.sqrt(scale), np.linalg.cholesky(a))


@on_both
@pytest.mark.parametrize("copies", [1, 4])
def test_a_small_block_keeps_its_digits_beside_a_large_one(la, copies):
    a = np.kron(np.diag([1e-150, 1e150] * copies), [[2, 1], [1, 2]])
    expected = np.repeat([1e-150, 3e-150, 1e150, 3e150], copies)
    assert_near(la.eigvalsh(a) / expected, 1)
    assert_near(la.svdvals(a)[::-1] / expected, 1)


@on_both
@pytest.mark.parametrize(
    "shape", [(1, 4), (4, 1), (3, 2), (5, 9), (32, 3), (13, 15), (17, 32), (32, 31)]
)
def test_rectangles(la, shape):
    a, k = noise((21, *shape)), min(shape)
    for mode in ("reduced", "complete"):
        for found, expected in zip(la.qr(a, mode), np.linalg.qr(a, mode), strict=True):
            assert_near(found, expected, slack=100)
    for is_full in (False, True):
        u, s, vh = la.svd(a, is_full)
        assert_orthonormal(u)
        assert_orthonormal(adjoint(vh))
        assert_near(u[..., :k] * s[:, None] @ vh[:, :k], a)


@on_each_build
@in_both_types
def test_equal_rows_and_columns_are_singular(la, dtype):
    a = noise((70, 11, 11), dtype)
    a[:, 7] = a[:, 2]
    for singular in (a, np.tile(np.array([[3, 3], [1, 1]], dtype), (70, 1, 1))):
        assert np.all(la.det(singular) == 0)
        assert np.isnan(la.solve(singular, singular[..., :1], check=False)).all()


@on_each_build
def test_many_tiny_rotations_leave_the_vectors_orthogonal(la):
    beside = 10 ** np.random.default_rng(0).uniform(-150, 150, (400, 32, 1))
    vectors = la.eigh(beside * np.eye(32, k=-1))[1]
    assert np.abs(adjoint(vectors) @ vectors - np.eye(32)).max() < 30 * np.finfo("f8").eps


@on_both
def test_ties_between_pivots_go_as_in_lapack(la):
    for n in (4, 11):
        a = np.tril(np.sign(noise((9, n, n))))
        np.testing.assert_array_equal(la.lu_factor(a[:, ::-1])[1][:, 0], 0)
        np.testing.assert_array_equal(la.lu_factor(a)[1], Lapack.lu_factor(a)[1])


def assert_same(found, expected):
    for part, other in zip(found, expected, strict=True):
        np.testing.assert_array_equal(part, other, strict=True)


@on_each_build
@pytest.mark.parametrize("name", FUSED)
@pytest.mark.parametrize(("n", "dtype"), [(3, "f4"), (3, "f8"), (9, "f4"), (20, "f8")])
def test_a_result_depends_on_neither_the_batch_nor_its_layout(la, name, n, dtype):
    a = definite((260, n, n), dtype)
    expected = parts_of(OPERATIONS[name](la, a))
    for count in (65, 79, 127, 129):  # fewer in single precision would be widened
        assert_same(parts_of(OPERATIONS[name](la, a[:count])), [x[:count] for x in expected])

    grid = a.reshape(13, 20, n, n)
    padded = np.zeros((260, n + 1, 2 * n), dtype)
    padded[:, :n, ::-2] = a
    for given in [
        la.put(np.asfortranarray(a)),
        la.put(np.asfortranarray(grid)),
        la.put(adjoint(adjoint(a).copy())),
        la.put(a[::-1].copy())[::-1],
        la.put(padded)[:, :n, ::-2],
        la.put(grid.swapaxes(0, 1)[::-1].copy())[::-1].swapaxes(0, 1),
    ]:
        with taking("fused", la.vector_bytes):
            found = on_host(OPERATIONS[name](linalg, given))
        assert_same([x.reshape(y.shape) for x, y in zip(found, expected, strict=True)], expected)


@on_both
@pytest.mark.parametrize("name", FUSED)
@pytest.mark.parametrize("check", [True, False])
def test_out_is_written_in_any_layout_and_nothing_beside_it(la, name, check):
    for count, order in [(1, "C"), (7, "F"), (33, "C"), (130, "F")]:
        a = definite((count, 9, 9))
        expected = parts_of(OPERATIONS[name](la, a))
        rooms = [
            la.put(np.full((count + 20, *x.shape[1:]), 7, x.dtype, order=order)) for x in expected
        ]
        with taking("fused"):
            OPERATIONS[name](linalg, la.put(a), out=tuple(x[:count] for x in rooms), check=check)
        assert_same([x[:count] for x in on_host(tuple(rooms))], expected)
        assert all(np.all(x[count:] == 7) for x in on_host(tuple(rooms)))


def handing_over(size, rotations):
    return hooks.setting(most_handover_bytes=size, most_recorded_rotations=rotations)


@pytest.mark.parametrize("la", libraries("fused-gpu"))
@pytest.mark.parametrize("name", ["eigh", "svd", "eigvalsh"])
@pytest.mark.parametrize(("n", "dtype"), [(12, "f4"), (16, "f8"), (32, "f8")])
def test_the_stages_give_the_same_bits_in_parts_and_past_their_record(la, name, n, dtype):
    a = np.concatenate(list(families(9, n, dtype, "symmetric").values()))
    expected = parts_of(OPERATIONS[name](la, a))
    for size, rotations in (1, n * n), (2**30, n * n // 4), (2**30, 0):
        with handing_over(size, rotations):
            assert_same(parts_of(OPERATIONS[name](la, a)), expected)
    a[70] = np.inf
    with handing_over(1, n * n):
        assert "index 70 " in outcome(name, la, a)


@on_both
@in_both_types
def test_larger_orders_at_the_ends_of_the_range(la, dtype):
    a = np.array([np.eye(16) + 1] * 3, dtype)
    for scale in (np.finfo(dtype).smallest_normal / 8, np.finfo(dtype).max / 32):
        assert_near(la.eigh(a * scale)[0] / scale, [1] * 15 + [17])
        assert_near(la.svd(a * scale)[1] / scale, [17] + [1] * 15)


@pytest.mark.parametrize(("name", "is_single"), [("eigh", False), ("svd", True)])
def test_the_stages_for_a_gpu_compile(name, is_single):
    assert hooks.compile_fused(hooks.Fused[name], 12, is_single, "sm_75").count(b"\x7fELF") == 3


@on_both
def test_out_may_overlap_an_argument(la):
    a = noise((301, 5, 5))
    shared = la.put(a)
    linalg.inv(shared[:-1], out=shared[1:], check=False)
    assert_same(on_host(shared[1:]), [la.inv(a[:-1])])


def outcome(name, la, a):
    try:
        OPERATIONS[name](la, a)
    except linalg.LinAlgError as error:
        return str(error)
    return None


@on_each_build
@pytest.mark.parametrize("name", FUSED)
@pytest.mark.parametrize("n", [3, 20])
def test_a_bad_matrix_changes_no_bit_of_the_others(la, name, n):
    good = definite((150, n, n))
    expected = parts_of(OPERATIONS[name](la, good))
    places = [41, 42, 149]
    for bad in (0, np.nan, -np.inf):
        a = good.copy()
        a[places, :, 1] = a[places, 1] = bad
        found = parts_of(OPERATIONS[name](la, a, check=False))
        assert_same(*([np.delete(x, places, 0) for x in parts] for parts in (found, expected)))
        message = outcome(name, la, a)
        assert message == outcome(name, dataclasses.replace(la, route="vendor"), a)
        if message:
            assert "index 41 " in message
            assert all(np.all(np.isnan(x[places]) | (x[places] == -1)) for x in found)
    assert outcome(name, la, good) is None


@on_both
def test_a_bad_matrix_in_layout_left_is_named_by_its_index(la):
    a = np.asfortranarray(definite((5, 7, 3, 3)))
    a[3, 2] = 1
    with pytest.raises(linalg.LinAlgError, match=re.escape("index (3, 2) is singular")):
        la.inv(a)


@pytest.mark.parametrize(
    "la", libraries("torch", "jax", "view", "torch-gpu", "jax-gpu", "numba", "view-gpu")
)
def test_every_library_reaches_the_kernels(la):
    a = definite((300, 3, 3))
    reference = LIBRARIES["fused-gpu" if la.is_on_gpu else "fused"]
    for name in ("solve", "svd"):
        assert_same(*(parts_of(OPERATIONS[name](one, a)) for one in (la, reference)))


def test_one_matrix_of_another_type_serves_a_whole_batch():
    x = vb.linalg.solve(np.array([[0, 4], [5, 0]], "i1"), np.full((1000, 2, 1), [[8], [5]], "f4"))
    np.testing.assert_array_equal(x, np.full((1000, 2, 1), [[1.0], [2]]), strict=True)
