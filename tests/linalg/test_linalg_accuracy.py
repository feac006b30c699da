"""Residuals and orthogonality of every operation, in every type, for every library."""

import itertools

import numpy as np
import pytest
import scipy.linalg

from linalg_libraries import (
    DTYPES,
    adjoint,
    assert_near,
    assert_orthonormal,
    conditioned,
    definite,
    largest,
    libraries,
    noise,
)

pytestmark = [pytest.mark.parametrize("la", libraries()), pytest.mark.parametrize("dtype", DTYPES)]

# Single matrices and batches, on both sides of each size at which another routine takes over.
SQUARES = [(1, 1), (8, 8), (9, 9), (70, 70), (2, 3, 4, 4), (3, 20, 20), (2, 40, 40), (2, 130, 130)]
RECTANGLES = [*SQUARES, (7, 3), (3, 7), (1, 5), (2, 12, 5), (2, 5, 12), (2, 50, 35), (35, 50)]
LONG = [(1030, 3), (3, 1030)]


def cases(shapes, dtype, make=conditioned):
    """Each shape in a seeded layout, condition and scale."""
    random = np.random.default_rng(len(dtype) + ord(dtype[0]))
    digits = np.finfo(dtype).precision
    for shape in shapes:
        a = make(shape, dtype, 10 ** random.uniform(0, digits / 2))
        yield np.asarray(a * 2.0 ** int(random.integers(-12, 12)), order=random.choice(["C", "F"]))


def assert_solves(a, x, b):
    assert x.dtype == a.dtype
    product = (a @ x[..., None])[..., 0] if b.ndim == 1 else a @ x
    assert_near(product, b, largest(a) * largest(x), slack=a.shape[-1] ** 0.5)


def sides_for(a):
    n = a.shape[-2]
    return [
        noise(shape, a.dtype, 1) for shape in [(n,), (n, 17), (*a.shape[:-1], 1), (2, 1, 1, n, 2)]
    ]


def test_solve_and_inv(la, dtype):
    for a in cases(SQUARES, dtype):
        for b in sides_for(a):
            assert_solves(a, la.solve(a, b), b)
        assert_solves(a, la.inv(a), np.eye(a.shape[-1]))


def test_det_and_slogdet(la, dtype):
    for shape in SQUARES:
        a = conditioned(shape, dtype, 2)
        exact = a.astype("c16" if a.dtype.kind == "c" else "f8")
        sign, logarithm = la.slogdet(a * 2.0**20)
        assert (sign.dtype, logarithm.dtype) == (a.dtype, a.real.dtype)
        assert_near(sign, np.linalg.slogdet(exact).sign, slack=shape[-1])
        assert_near(logarithm, np.linalg.slogdet(exact * 2.0**20).logabsdet)
        assert_near(la.det(a), np.linalg.det(exact), slack=shape[-1])


def test_lu_factor_gives_scipys_form(la, dtype):
    for a in cases(RECTANGLES, dtype):
        lu, pivots = la.lu_factor(a)
        k = min(a.shape[-2:])
        assert (pivots.dtype, pivots.shape) == (np.int32, (*a.shape[:-2], k))
        for index in np.ndindex(a.shape[:-2]):
            permuted = a[index].copy()
            for row, pivot in enumerate(pivots[index]):
                permuted[[row, pivot]] = permuted[[pivot, row]]
            lower = np.tril(lu[index][:, :k], -1) + np.eye(a.shape[-2], k, dtype=dtype)
            assert largest(lower) < 1.5
            assert_near(lower @ np.triu(lu[index][:k]), permuted)


def test_lu_solve(la, dtype):
    for a in cases(SQUARES, dtype):
        factors = la.lu_factor(a)
        forms = [(0, a), (1, a.swapaxes(-1, -2)), (2, adjoint(a)), (0, a)]
        for (trans, matrix), b in zip(forms, sides_for(a), strict=True):
            assert_solves(matrix, la.lu_solve(factors, b, trans), b)
    a = conditioned((12, 12), dtype)
    assert_solves(a, la.lu_solve(scipy.linalg.lu_factor(a), a[0]), a[0])


@pytest.mark.parametrize("upper", [False, True])
def test_cholesky_and_cho_solve_read_one_triangle(la, dtype, upper):
    keep = np.triu if upper else np.tril
    for a in cases(SQUARES, dtype, definite):
        factor = la.cholesky(keep(a) + (a - keep(a)) * 7, upper=upper)
        np.testing.assert_array_equal(factor, keep(factor))
        assert_near(adjoint(factor) @ factor if upper else factor @ adjoint(factor), a)
        for b, order, flag in zip(sides_for(a), "CFFC", [bool, int, np.bool_, bool], strict=True):
            dirty = np.asarray(factor + (a - keep(a)), order=order)
            assert_solves(a, la.cho_solve((dirty, flag(not upper)), b), b)


def test_solve_triangular(la, dtype):
    options = itertools.cycle(itertools.product("CF", [False, True], [False, True], "NTC"))
    for shape in SQUARES * 3:
        order, lower, unit, trans = next(options)
        n = shape[-1]
        a = np.asarray(noise(shape, dtype) / n + 2 * np.eye(n, dtype=dtype), order=order)
        used = np.tril(a) if lower else np.triu(a)
        if unit:
            used[..., range(n), range(n)] = 1
        used = {"N": used, "T": used.swapaxes(-1, -2), "C": adjoint(used)}[trans]
        for b in sides_for(a)[:2]:
            assert_solves(used, la.solve_triangular(a, b, trans, lower, unit), b)


def test_qr(la, dtype):
    for a in cases(RECTANGLES, dtype):
        for mode in ("complete", "reduced"):
            q, r = la.qr(a, mode)
            assert (q.shape, r.shape) == tuple(part.shape for part in np.linalg.qr(a, mode))
            assert_orthonormal(q)
            assert_near(q @ np.triu(r), a)
            np.testing.assert_array_equal(r, np.triu(r))
        assert_near(la.qr(a, "r"), r)
        assert_near(np.triu(la.qr(a, "raw")[0].swapaxes(-1, -2))[..., : r.shape[-2], :], r)


def test_svd(la, dtype):
    for a in cases(RECTANGLES + LONG, dtype):
        k = min(a.shape[-2:])
        for is_full in (True, False):
            u, s, vh = la.svd(a, is_full)
            assert (u.shape[-1], vh.shape[-2]) == (a.shape[-2:] if is_full else (k, k))
            assert_orthonormal(u)
            assert_orthonormal(adjoint(vh))
            assert_near(u[..., :k] * s[..., None, :] @ vh[..., :k, :], a, largest(s))
        assert_near(s, np.linalg.svd(a, compute_uv=False))
        assert_near(la.svdvals(a), s)


def deficient(shape, dtype, rank):
    return noise((*shape[:-1], rank), dtype) @ noise((rank, shape[-1]), dtype, 1)


@pytest.mark.parametrize("shape", [(9, 6), (6, 9), (3, 9, 6), (40, 40), (70, 40)])
def test_a_deficient_rank(la, dtype, shape):
    a, b = deficient(shape, dtype, 3), noise((shape[-2], 2), dtype)
    u, s, vh = la.svd(a)
    assert_orthonormal(u)
    assert_orthonormal(vh)
    ratio = np.finfo(dtype).eps * 100
    inverse = np.linalg.pinv(a, ratio)
    assert_near(la.pinv(a, ratio), inverse, slack=10)
    x, residuals, rank, values = la.lstsq(a, b, ratio)
    assert (np.all(rank == 3), residuals.shape[-1]) == (True, 0)
    assert_near(x, inverse @ b, slack=10)
    assert_near(values, s)


def test_lstsq_and_pinv(la, dtype):
    for shape in RECTANGLES:
        a = conditioned(shape, dtype) * 1024
        inverse = np.linalg.pinv(a)
        assert_near(la.pinv(a), inverse, slack=10)
        b = noise((shape[-2], 2), dtype) / 4096
        x, residuals, rank, _ = la.lstsq(a, b)
        assert_near(x, inverse @ b, slack=10)
        assert np.all(rank == min(shape[-2:]))
        expected = (np.abs(a @ x - b) ** 2).sum(-2)
        assert_near(residuals, expected if shape[-2] > shape[-1] else expected[..., :0], slack=10)


@pytest.mark.parametrize("triangle", "LU")
def test_eigh_also_generalized(la, dtype, triangle):
    keep = np.tril if triangle == "L" else np.triu
    for a in cases(SQUARES, dtype):
        a = a + adjoint(a)
        values, vectors = la.eigh(keep(a), triangle)
        assert (values.dtype, np.all(np.diff(values) >= 0)) == (a.real.dtype, True)
        assert_orthonormal(vectors)
        assert_near(a @ vectors, vectors * values[..., None, :], largest(values))
        assert_near(la.eigvalsh(keep(a), triangle), values)

        b = definite(a.shape[-2:], dtype)
        values, vectors = la.eigh(keep(a), triangle, b=keep(b))
        assert_near(adjoint(vectors) @ b @ vectors, np.eye(len(b)), slack=10)
        assert_near(a @ vectors, b @ vectors * values[..., None, :], largest(values), slack=10)
        assert_near(la.eigvalsh(keep(a), triangle, b=keep(b)), values, slack=10)


def test_eig_is_always_complex(la, dtype):
    for a in cases(SQUARES[:-1], dtype):
        values, vectors = la.eig(a)
        assert values.dtype == vectors.dtype == np.promote_types(dtype, "c8")
        assert_near(np.linalg.norm(vectors, axis=-2), 1)
        assert_near(
            a @ vectors, vectors * values[..., None, :], largest(a), slack=a.shape[-1] ** 0.5
        )
        assert_near(la.eigvals(a).sum(-1), a.trace(0, -1, -2), largest(a), slack=a.shape[-1] ** 2)


def test_eig_of_badly_scaled_rows(la, dtype):
    a = (noise((20, 20), dtype) * np.geomspace(1e-8, 1e8, 20)[:, None]).astype(dtype)
    values, vectors = la.eig(a)
    assert largest(a.astype("c16") @ vectors - vectors * values) <= 1e-5 * largest(a)


def test_matmul(la, dtype):
    lefts, rights = [(5,), (1, 5), (40, 5), (2, 1, 3, 5)], [(5,), (5, 1), (5, 40), (3, 5, 2)]
    for left, right, order in itertools.product(lefts, rights, ["CC", "CF", "FC"]):
        a, b = (
            np.asarray(noise(left, dtype), order=order[0]),
            np.asarray(noise(right, dtype, 1), order=order[1]),
        )
        product = la.matmul(a, b)
        assert (product.shape, product.dtype) == ((a @ b).shape, a.dtype)
        assert_near(product, a @ b, 10)
    assert la.matmul(np.ones((2, 0), dtype), np.ones((0, 3), dtype)).tolist() == [[0] * 3] * 2


@pytest.mark.parametrize("shape", [(6, 6), (3, 6, 6), (40, 40)])
def test_extreme_scales(la, dtype, shape):
    a = definite(shape, dtype)
    for scale in (np.finfo(dtype).max ** 0.75, np.finfo(dtype).tiny ** 0.75):
        assert_near(la.svdvals(a * scale) / scale, np.linalg.svd(a, compute_uv=False))
        assert_near(np.sort(abs(la.eigvals(a * scale) / scale)), np.linalg.eigvalsh(a))
        assert_near(la.lstsq(a * scale, a * scale)[0], np.eye(shape[-1]), slack=10)
        assert_near(la.eigvalsh(a * scale) / scale, np.linalg.eigvalsh(a))
        assert_near(la.solve(a * scale, a * scale), np.eye(shape[-1]), slack=10)
        assert_near(la.pinv(a * scale) * scale, np.linalg.inv(a), slack=10)
