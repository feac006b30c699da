import numpy as np
import pytest
import scipy.linalg

from linalg_libraries import assert_near, libraries, noise
from viewbridge import linalg

on_both = pytest.mark.parametrize("la", libraries("numpy", "cupy"))


def system(shape, dtype="f8"):
    """Lower, diagonal, upper and b, all of one length."""
    lower, upper, b = (noise(shape, dtype, seed) for seed in range(3))
    return [lower, (abs(lower) + abs(upper) + 0.25) * np.sign(b), upper, b]


def lapacks(lower, diagonal, upper, b):
    x = np.empty_like(b)
    for i in np.ndindex(b.shape[:-1]):
        bands = np.stack([np.roll(upper[i], 1), diagonal[i], np.roll(lower[i], -1)])
        x[i] = scipy.linalg.solve_banded((1, 1), bands, b[i])
    return x


@pytest.mark.parametrize("la", libraries())
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_any_length_and_layout_agrees_with_lapack(la, dtype):
    for shape in [(1,), (3, 2), (67, 16), (5, 17), (3, 7, 72), (17, 256), (9, 257), (5000,)]:
        lower, diagonal, upper, b = system(shape, dtype)
        expected = lapacks(lower, diagonal, upper, b)
        x = la.solve_tridiagonal(lower[..., 1:], diagonal, upper[..., :-1], b)
        assert (x.dtype, x.shape) == (b.dtype, b.shape)
        assert_near(x[..., None, None], expected[..., None, None])
        lower[..., 0] = upper[..., -1] = np.nan  # outside the matrix
        left = map(np.asfortranarray, (lower, diagonal, upper, b))
        np.testing.assert_array_equal(la.solve_tridiagonal(*left), x)


@on_both
def test_a_matrix_broadcasts_over_its_right_hand_sides(la):
    *bands, _ = (x[:, None] for x in system((4, 30)))
    b = noise((4, 3, 30))
    assert_near(la.solve_tridiagonal(*bands, b), lapacks(*np.broadcast_arrays(*bands, b)))
    assert_near(la.solve_tridiagonal([-1, -1], [2, 2, 2], [-1, -1], [1, 0, 1]), [1, 1, 1])
    for shape in [(0,), (0, 5), (5, 0)]:
        assert la.solve_tridiagonal(*[np.ones(shape)] * 4).shape == shape


@on_both
@pytest.mark.parametrize("scale", [1e-150, 1e150])
def test_scaled_rows_change_nothing(la, scale):
    lines = system((20, 40))
    rows = scale ** np.linspace(-1, 1, 40)
    assert_near(la.solve_tridiagonal(*(x * rows for x in lines)), lapacks(*lines))


@on_both
@pytest.mark.parametrize("pivot", [0, 1e-9])
def test_a_system_that_needs_pivoting_is_named_or_spoiled_alone(la, pivot):
    lines = system((70, 300))
    expected = la.solve_tridiagonal(*lines)
    lines[0][33, 280], lines[1][33, 280] = 0, pivot
    with pytest.raises(linalg.LinAlgError, match=r"index 33 .* not diagonally dominant"):
        la.solve_tridiagonal(*lines)
    expected[33] = np.nan
    np.testing.assert_array_equal(la.solve_tridiagonal(*lines, check=False), expected)


@on_both
@pytest.mark.parametrize("check", [True, False])
def test_out_may_be_the_right_hand_side_or_another_array(la, check):
    lines = system((40, 300))
    moved = [la.put(np.asfortranarray(x)) for x in lines]
    for out in (moved[3] * 0, moved[3]):
        assert linalg.solve_tridiagonal(*moved, out=out, check=check) is out
        assert out.tolist() == la.solve_tridiagonal(*lines).tolist()


ONES = np.ones(4)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((ONES[2:], ONES, ONES, ONES), r"one shorter, got lower of shape \(2,\) for diagonal"),
        ((ONES, ONES, ONES, np.ones((4, 2))), "lies along the last axis"),
        ((1.0, ONES, ONES, ONES), "at least one dimension, got lower"),
        (
            (ONES, np.ones((2, 4)), ONES, np.ones((3, 4))),
            r"broadcast, got diagonal of shape \(2, 4\)",
        ),
        ((ONES, ONES * 1j, ONES, ONES), "expected real numbers"),
    ],
)
def test_bad_arguments_are_explained(arguments, message):
    with pytest.raises(ValueError, match=f"^solve_tridiagonal: .*{message}"):
        linalg.solve_tridiagonal(*arguments)
