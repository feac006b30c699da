"""Linear algebra for any array: LAPACK on the host, and cuSOLVER on the GPU.

The functions follow NumPy 2, or SciPy where NumPy has none. All take batch dimensions, which
broadcast, and any strides. They share these keywords:

`out`
    An array of the result's shape and dtype, or a tuple with an array or None for each result. It
    may be an argument, and is unchanged if the call raises. Without it, results are contiguous in
    some order, and most are column-major.
`check`
    With False, a matrix that fails gets NaN in its results, or -1 in its integers, and nothing is
    raised.
`overwrite_a`, `overwrite_b`
    The argument may be used as work space, or be the result. That saves a copy if it is
    column-major.
`check_finite`
    With False, the search for infinity and NaN is skipped.
`trans`
    Solves with the matrix for 0 or "N", its transpose for 1 or "T", and its adjoint for 2 or "C".

The types are float32, float64, complex64 and complex128. Integers and bools count as float64,
except in `matmul`. As in NumPy, some single-precision calls are computed in double precision and
rounded: `eig` and `eigvals`; up to 64 matrices of up to 8 x 8; and on the host `qr`, `lstsq`,
`pinv` and the SVD with a side of more than 16,384.

NumPy's `LinAlgError` is raised for a wrong shape, and for a singular, indefinite or unconverged
matrix, with its batch index. So it is for infinity or NaN in a function that iterates or has
`check_finite`, and for NaN in `cholesky`. In the other functions, those spread to that matrix's
result. `ConversionError` is raised for any other wrong argument, such as arrays on different
devices or a tensor that requires a gradient. Pinned memory counts as the host's, and managed
memory as the GPU's.
"""

from numpy.linalg import LinAlgError

from viewbridge._core import (
    EighResult,
    EigResult,
    QRResult,
    SlogdetResult,
    SVDResult,
    cho_solve,
    cholesky,
    det,
    eig,
    eigh,
    eigvals,
    eigvalsh,
    inv,
    lstsq,
    lu_factor,
    lu_solve,
    matmul,
    pinv,
    qr,
    slogdet,
    solve,
    solve_triangular,
    solve_tridiagonal,
    svd,
    svdvals,
)

__all__ = [
    "EigResult",
    "EighResult",
    "LinAlgError",
    "QRResult",
    "SVDResult",
    "SlogdetResult",
    "cho_solve",
    "cholesky",
    "det",
    "eig",
    "eigh",
    "eigvals",
    "eigvalsh",
    "inv",
    "lstsq",
    "lu_factor",
    "lu_solve",
    "matmul",
    "pinv",
    "qr",
    "slogdet",
    "solve",
    "solve_triangular",
    "solve_tridiagonal",
    "svd",
    "svdvals",
]
