"""NumPy's own tests of these functions, with ours in their place, on both back ends."""

import numpy as np
import pytest
from numpy.linalg.tests import test_linalg as theirs

import viewbridge as vb
from linalg_libraries import LIBRARIES, taking
from project import on_gpu

NAMES = "solve inv det slogdet cholesky qr lstsq svd svdvals pinv eigh eigvalsh eig eigvals matmul"


def through(library, name):
    def call(*arguments, **options):
        results = getattr(LIBRARIES[library], name)(*arguments, **options)
        model = arguments[1 if name in ("solve", "lstsq") else 0]

        def as_subclass(result):
            has_one = isinstance(model, np.ndarray) and isinstance(result, np.ndarray)
            return model.__array_wrap__(result) if has_one else result

        if not isinstance(results, tuple):
            return as_subclass(results)
        parts = list(map(as_subclass, results))
        return results._make(parts) if hasattr(results, "_make") else tuple(parts)

    return call


@pytest.fixture(autouse=True, params=["host", "fused", on_gpu("cupy"), on_gpu("fused-gpu")])
def _with_ours_in_their_place(request, monkeypatch):
    is_on_host = request.param in ("host", "fused")
    # Their thousands of other strides would not survive the way to a GPU.
    if request.param != "host":
        unstrided = [case for case in theirs.CASES if "strided" not in case.tags]
        monkeypatch.setattr(theirs.LinalgTestCase, "TEST_CASES", unstrided)
    for name in NAMES.split():
        ours = getattr(vb.linalg, name) if is_on_host else through(request.param, name)
        monkeypatch.setattr(np.linalg, name, ours)
    with taking("fused" if request.param == "fused" else "fastest"):
        yield


TestSolve = theirs.TestSolve
TestInv = theirs.TestInv
TestDet = theirs.TestDet
TestCholesky = theirs.TestCholesky
TestQR = theirs.TestQR
TestLstsq = theirs.TestLstsq
TestSVD = theirs.TestSVD
TestSVDHermitian = theirs.TestSVDHermitian
TestPinv = theirs.TestPinv
TestPinvHermitian = theirs.TestPinvHermitian
TestEigh = theirs.TestEigh
TestEighCases = theirs.TestEighCases
TestEigvalsh = theirs.TestEigvalsh
TestEigvalshCases = theirs.TestEigvalshCases
test_pinv_rtol_arg = theirs.test_pinv_rtol_arg
test_byteorder_check = theirs.test_byteorder_check
test_generalized_raise_multiloop = theirs.test_generalized_raise_multiloop
test_unsupported_commontype = theirs.test_unsupported_commontype
test_matmul = theirs.test_matmul


# Without their tests of dtypes, since ours are always complex.
class TestEig(theirs.EigCases):
    pass


class TestEigvals(theirs.EigvalsCases):
    pass
