"""Hard matrices, and the backward errors by which the fused kernels are compared with LAPACK."""

import numpy as np
import scipy.linalg

from linalg_libraries import adjoint


def families(count, n, dtype, kind):
    """Stacks by name, of the kind "invertible", "definite", "symmetric" or "any"."""
    random = np.random.default_rng([count, n])
    digits, reach = (15, 150) if dtype == "f8" else (6, 18)
    noise = random.normal(size=(count, n, n))
    left, right = np.linalg.qr(random.normal(size=(2, count, n, n)))[0]
    is_symmetric = kind in ("definite", "symmetric")

    def with_values(values):
        return left * np.asarray(values)[..., None, :] @ adjoint(left if is_symmetric else right)

    plain = with_values(random.uniform(0.1, 1, (count, n))) if kind == "definite" else noise
    grades = np.geomspace(10 ** (-reach / 2), 10 ** (reach / 2), n)[:, None]
    shuffled = 10 ** random.uniform(-reach / 2, reach / 2, (count, n, 1))
    found = {
        "random": plain,
        "ill-conditioned": with_values(np.geomspace(1, 10.0 ** (2 - digits), n)),
        "scaled": plain * np.geomspace(10.0**-reach, 10.0**reach, count)[:, None, None],
        "graded upwards": grades * plain * grades.T,
        "graded downwards": grades[::-1] * plain * grades[::-1].T,
        "graded at random": shuffled * plain * adjoint(shuffled),
        "repeated": with_values(random.integers(1, 3, (count, n))),
        "clustered": with_values(1 + noise[:, 0] * 10.0**-digits),
    }
    if kind in ("symmetric", "any"):
        found |= {
            "deficient": with_values(random.integers(0, 2, (count, n)) * noise[:, 0]),
            "rank one": noise[:, :1] * adjoint(noise[:, :1]),
            "sparse": np.round(noise * random.uniform(0, 0.5, (count, 1, 1))),
            "banded": np.tril(np.triu(np.round(noise), -int(is_symmetric)), 1),
        }
    if is_symmetric:
        found = {name: np.tril(a) + adjoint(np.tril(a, -1)) for name, a in found.items()}
    return {name: a.astype(dtype) for name, a in found.items()}


def wide(a):
    """In the precision in which a residual is exact enough, and no product overflows."""
    return np.asarray(a, np.longdouble if a.dtype == "f8" else "f8")


def size(a):
    return np.abs(a).max((-1, -2), initial=np.finfo(a.dtype).tiny)


def gap(a, product):
    return (np.abs(wide(a) - product).max((-1, -2)) / size(wide(a))).max()


def skew(columns):
    return np.abs(adjoint(wide(columns)) @ wide(columns) - np.eye(columns.shape[-1])).max()


def solution_error(a, x, b):
    return (size(wide(a) @ wide(x) - b) / (size(wide(a)) * size(wide(x)))).max()


def lu_error(a, lu, pivots):
    rows, every = a.copy(), np.arange(len(a))
    for row, other in enumerate(pivots.T):
        rows[every, row], rows[every, other] = rows[every, other], rows[every, row].copy()
    assert np.abs(np.tril(lu, -1)).max() <= 1
    return gap(rows, wide(np.tril(lu, -1) + np.eye(a.shape[-1], dtype=a.dtype)) @ wide(np.triu(lu)))


def sides(a):
    return (a @ np.cos(np.arange(2 * a.shape[-1])).reshape(-1, 2)).astype(a.dtype)


def solve_errors(la, a):
    return [solution_error(a, la.solve(a, b), b) for b in (sides(a), sides(a)[..., :1])]


def qr_errors(la, a):
    q, r = la.qr(a)
    return gap(a, wide(q) @ wide(np.triu(r))), skew(q)


def eigh_errors(la, a):
    values, vectors = la.eigh(a)
    assert np.all(np.diff(values) >= 0)
    return gap(a, wide(vectors) * values[:, None] @ adjoint(wide(vectors))), skew(vectors)


def svd_errors(la, a):
    u, values, vh = la.svd(a)
    assert np.all(np.diff(values, append=0) <= 0)
    return gap(a, wide(u) * values[:, None] @ wide(vh)), skew(u), skew(vh)


def cholesky_error(la, a):
    factor = wide(la.cholesky(a))
    return gap(a, factor @ adjoint(factor))


# For each operation: the kind of matrix, and its backward errors with some library.
ERRORS = {
    "solve": ("invertible", solve_errors),
    "inv": ("invertible", lambda la, a: solution_error(a, la.inv(a), np.eye(a.shape[-1]))),
    "lu_factor": ("invertible", lambda la, a: lu_error(a, *la.lu_factor(a))),
    "lu_solve": (
        "invertible",
        lambda la, a: solution_error(a, la.lu_solve(Lapack.lu_factor(a), sides(a)), sides(a)),
    ),
    "cholesky": ("definite", cholesky_error),
    "cho_solve": (
        "definite",
        lambda la, a: solution_error(
            a, la.cho_solve((Lapack.cholesky(a), True), sides(a)), sides(a)
        ),
    ),
    "qr": ("any", qr_errors),
    "eigh": ("symmetric", eigh_errors),
    "svd": ("any", svd_errors),
}


def each(function):
    def call(*stacks):
        results = [function(*matrices) for matrices in zip(*stacks, strict=True)]
        is_tuple = isinstance(results[0], tuple)
        return tuple(map(np.array, zip(*results, strict=True))) if is_tuple else np.array(results)

    return call


def gesv(a, b):
    return scipy.linalg.get_lapack_funcs("gesv", (a,))(a, b)[2]


class Lapack:
    """Through SciPy, since NumPy would compute float32 in double precision."""

    solve = each(gesv)
    inv = each(lambda a: gesv(a, np.eye(len(a), dtype=a.dtype)))
    lu_factor = each(scipy.linalg.lu_factor)
    cholesky = each(lambda a: scipy.linalg.cholesky(a, lower=True))
    qr = each(scipy.linalg.qr)
    eigh = each(lambda a: scipy.linalg.eigh(a, driver="evd"))
    svd = each(scipy.linalg.svd)

    @staticmethod
    def lu_solve(factors, b):
        return each(lambda lu, pivots, x: scipy.linalg.lu_solve((lu, pivots), x))(*factors, b)

    @staticmethod
    def cho_solve(factor, b):
        return each(lambda lower, x: scipy.linalg.cho_solve((lower, True), x))(factor[0], b)
