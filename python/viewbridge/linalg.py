"""Linear algebra for any array: LAPACK on the host, and cuSOLVER on the GPU."""

from numpy.linalg import LinAlgError

from viewbridge._core import EigResult, EighResult, QRResult, SVDResult, SlogdetResult, cho_solve, cholesky, det, eig, eigh, eigvals, eigvalsh, inv, lstsq, lu_factor, lu_solve, matmul, pinv, qr, slogdet, solve, solve_triangular, svd, svdvals

__all__ = ['EigResult', 'EighResult', 'LinAlgError', 'QRResult', 'SVDResult', 'SlogdetResult', 'cho_solve', 'cholesky', 'det', 'eig', 'eigh', 'eigvals', 'eigvalsh', 'inv', 'lstsq', 'lu_factor', 'lu_solve', 'matmul', 'pinv', 'qr', 'slogdet', 'solve', 'solve_triangular', 'svd', 'svdvals']
