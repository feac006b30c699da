"""Checks of a model's tangent and adjoint that need no other library."""

import numpy as np

from onnx_files import as_tuple, numbers


def reals(arrays):
    return [array for array in map(np.asarray, as_tuple(arrays)) if array.dtype.kind == "f"]


def like(arrays, seed):
    """A direction for each real one."""
    return [
        numbers(*array.shape, dtype=array.dtype, seed=seed + at)
        for at, array in enumerate(reals(arrays))
    ]


def assert_transposes(model, *inputs, tolerance=1e-12, name=""):
    """The dot-product test: <J dx, dy> = <dx, J' dy>."""
    dx, dy = like(inputs, 100), like(model(*inputs), 200)
    tangents, gradients = reals(model.tangent()(*inputs, *dx)), reals(model.adjoint()(*inputs, *dy))
    assert [gradient.shape for gradient in gradients] == [one.shape for one in dx]
    assert [tangent.shape for tangent in tangents] == [one.shape for one in dy]
    pairs = [*zip(tangents, dy, strict=True), *zip(gradients, (-one for one in dx), strict=True)]
    terms = np.concatenate([np.ravel(a * b) for a, b in pairs])
    assert abs(terms.sum()) <= tolerance * (np.abs(terms).sum() + 1e-3), name


def assert_matches_differences(model, *inputs, step=1e-6):
    dx = like(inputs, 300)

    def moved(by):
        shifts = iter(dx)
        return reals(model(*(x + by * next(shifts) if reals(x) else x for x in inputs)))

    tangents = reals(model.tangent()(*inputs, *dx))
    for tangent, ahead, behind in zip(tangents, moved(step), moved(-step), strict=True):
        scale = max(np.abs(tangent).max(initial=1), np.abs(ahead).max(initial=1))
        np.testing.assert_allclose(tangent, (ahead - behind) / (2 * step), 0, 1e-6 * scale)
