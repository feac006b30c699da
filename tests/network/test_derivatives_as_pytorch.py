"""Derivatives have PyTorch's values, at kinks too."""

import re

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from torch.autograd.functional import jvp, vjp
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

import viewbridge as vb
from call_site import HostModel, Out
from derivative_checks import assert_transposes
from exported_files import assert_close, randoms
from onnx_files import as_tuple, load
from torch_models import KINDS, trained


def arrays(*tensors):
    return [tensor.numpy() for tensor in tensors]


@pytest.mark.parametrize("kind", KINDS)
def test_a_model_of_each_kind_agrees_to_second_order(kind, tmp_path):
    module, x = trained(kind, torch.float64), randoms(7, *kind.ROW)
    vb.export(module, (x,), tmp_path / "model.onnx")
    model, dx = vb.Model(tmp_path / "model.onnx"), randoms(*x.shape, seed=1)
    dy = tuple(randoms(*y.shape, seed=2) for y in as_tuple(module(x)))

    def function(x):
        return as_tuple(module(x))

    def gradient(x):
        return vjp(function, x, dy, create_graph=True)[1]

    with sdpa_kernel(SDPBackend.MATH):  # the others have no second derivative
        tangents, first, second = jvp(function, x, dx)[1], gradient(x), vjp(gradient, x, dx)[1]
    for found, expected in zip(as_tuple(model.tangent()(*arrays(x, dx))), tangents, strict=True):
        assert_close(found, expected, 1e-12)
    assert_close(model.adjoint()(*arrays(x, *dy)), first, 1e-12)
    still = map(torch.zeros_like, dy)
    assert_close(model.adjoint().tangent()(*arrays(x, *dy, dx, *still)), second, 1e-11)
    assert_close(model.adjoint().adjoint()(*arrays(x, *dy, dx))[0], second, 1e-11)
    assert_close(model.tangent().adjoint()(*arrays(x, dx, *dy))[0], second, 1e-11)
    assert_transposes(model, x.numpy())


# Zeros, ties, bounds and values whose exponentials overflow.
X = [[0, 0, 0, 0], [1, 1, -1, 0], [-3, 3, 3, 2], [800, -800, 0.5, -0.25], [2, 0, 2, -2]]
Z = [[2, 1, 3, -2], [1, 2, -1, 1], [-3, 2, 3, 1], [2, 3, 0.5, 1], [1, 2, 2, -2]]
CONSTANTS = {"low": -1.0, "high": 1.0, "one": [1], "square": [0, 1, 2, 2]}
CONSTANTS |= {"plane": [2, 3], "three": 3.0, "zero": 0.0}
SQUARE = "s = Reshape(x, square)  y = "
CASES = {
    "y = Relu(x)": torch.relu,
    "y = LeakyRelu<alpha = 0.25>(x)": lambda x: functional.leaky_relu(x, 0.25),
    "y = Elu<alpha = 0.5>(x)": lambda x: functional.elu(x, 0.5),
    "y = Celu<alpha = 0.5>(x)": lambda x: functional.celu(x, 0.5),
    "y = Softplus(x)": functional.softplus,
    "y = Softsign(x)": functional.softsign,
    "y = Gelu(x)": functional.gelu,
    "y = Sigmoid(x)": torch.sigmoid,
    "y = ThresholdedRelu(x)": lambda x: functional.threshold(x, 1, 0),
    "y = HardSigmoid<alpha = 0.5>(x)": lambda x: functional.hardtanh(x / 2 + 0.5, 0, 1),
    "y = HardSwish(x)": lambda x: x * functional.relu6(x + 3) / 6,
    "y = Clip(x, low, high)": functional.hardtanh,
    "y = Abs(x)": torch.abs,
    "s = Sign(x)  y = Mul(s, x)": lambda x: x.sign() * x,
    "f = Floor(x)  r = Round(x)  y = Sum(f, r, x)": lambda x: x.floor() + x.round() + x,
    "y = Softmax(x)": lambda x: x.softmax(1),
    "y = LogSoftmax(x)": lambda x: x.log_softmax(1),
    "y = ReduceLogSumExp(x, one)": lambda x: x.logsumexp(1, True),
    "y = ReduceL1(x, one)": lambda x: x.abs().sum(1, True),
    "y = ReduceProd(x, one)": lambda x: (x[:, 0] * x[:, 1] * x[:, 2] * x[:, 3])[:, None],
    "y = ReduceMin(x, one)": lambda x: x.amin(1, True),
    SQUARE + "ReduceMax(s, plane)": lambda x: x.view(-1, 1, 2, 2).amax((2, 3), True),
    SQUARE + "MaxPool<kernel_shape = [2, 2]>(s)": lambda x: torch.max_pool2d(
        x.view(-1, 1, 2, 2), 2
    ),
    SQUARE + "GlobalMaxPool(s)": lambda x: functional.adaptive_max_pool2d(x.view(-1, 1, 2, 2), 1),
    "y = Pow(x, three)": lambda x: x**3,
    "y = Pow(x, zero)": lambda x: x**0,
    "y = PRelu(x, z)": lambda x, z: torch.where(x > 0, x, x * z),
    "y = Max(x, z)": torch.maximum,
    "y = Min(x, z)": torch.minimum,
    "y = Div(x, z)": torch.div,
    "y = Mod<fmod = 1>(x, z)": torch.fmod,
    "a = Abs(z)  l = Log1p(a)  e = Expm1(z)  y = Mul(l, e)": lambda x, z: (
        z.abs().log1p() * z.expm1()
    ),
    "a = Abs(z)  t = Cos(x)  y = Pow(a, t)": lambda x, z: z.abs() ** x.cos(),
    "c = GreaterOrEqual(x, z)  y = Where(c, x, z)": lambda x, z: torch.where(x >= z, x, z),
}
# PyTorch's second derivatives are NaN at some of these points.
FIRST_ORDER_CASES = {
    "y = ReduceL2(x, one)": lambda x: torch.linalg.vector_norm(x, dim=1, keepdim=True),
    "y = Mish(x)": functional.mish,
    "a = Abs(x)  e = Abs(z)  s = Add(e, high)  y = Pow(a, s)": lambda x, z: (
        x.abs() ** (z.abs() + 1)
    ),
}


@pytest.mark.parametrize("body", CASES | FIRST_ORDER_CASES)
def test_an_operator_has_pytorchs_rule(tmp_path, body):
    given = (CASES | FIRST_ORDER_CASES)[body]
    model = load(
        tmp_path, f"(double[N, 4] x, double[N, 4] z) => (double[] y) {{{body}}}", **CONSTANTS
    )

    def function(x, z):
        return given(x, z) if re.search(r"\bz\b", body) else given(x)

    inputs = tuple(torch.tensor(values, dtype=torch.float64) for values in (X, Z))
    directions = randoms(5, 4, seed=1), randoms(5, 4, seed=2)
    dy = randoms(*function(*inputs).shape, seed=3)

    def gradients(x, z):
        return vjp(function, (x, z), dy, create_graph=True)[1]

    def check(found, expected):
        wanted = [part.numpy(force=True) for part in expected]
        assert_allclose(found, wanted, 1e-12, 1e-14, equal_nan=False)

    check(model.adjoint()(*arrays(*inputs, dy)), gradients(*inputs))
    assert_transposes(model, *arrays(*inputs))
    if body in CASES:
        second = vjp(gradients, inputs, directions)[1]
        check(model.adjoint().tangent()(*arrays(*inputs, dy, *directions, 0 * dy)), second)
        check(model.adjoint().adjoint()(*arrays(*inputs, dy, *directions))[:2], second)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_an_exported_clamp_has_no_slope_at_a_bound(tmp_path, dtype):
    def clamps(x):
        bounded = x.clamp(-1, 1) + 2 * x.clamp(min=0) + 4 * x.clamp(max=2.0)
        return bounded + functional.hardtanh(x) + functional.hardswish(x) + x.clamp(min=x.flip(1))

    def with_same_slopes(x):  # in any version of PyTorch
        bounded = 2 * functional.hardtanh(x) + 2 * x.relu() + 4 * (2 - (2 - x).relu())
        return bounded + x * functional.relu6(x + 3) / 6 + torch.maximum(x, x.flip(1))

    vb.export(clamps, (randoms(5, 4, dtype=dtype),), tmp_path / "model.onnx")
    x, dy = torch.tensor(X, dtype=dtype), randoms(5, 4, dtype=dtype)
    found = vb.Model(tmp_path / "model.onnx").adjoint()(*arrays(x, dy))
    assert_close(found, vjp(with_same_slopes, x, dy)[1], 1e-6)


def test_a_remainder_has_slope_one_at_a_multiple(tmp_path):
    text = "(double[N] x, double[N] z) => (double[N] y) { y = Mod(x, z) }"
    x, z = np.array([0.0, 4, -4, 4, -3]), np.array([2.0, 2, 2, -2, 2])
    assert_allclose(load(tmp_path, text).adjoint()(x, z, 1.0), [np.ones(5), -np.floor(x / z)])


def test_the_adjoint_of_an_exported_step_takes_the_files_inputs(tmp_path):
    @vb.takes("torch")
    def step(t, heating, dt, scheme):
        heating[...] = t.sin()
        t += dt * heating

    t, weight = randoms(6, 3).numpy(), randoms(6, 3, seed=1).numpy()
    vb.export(step, (t, np.zeros_like(t), 2.0, "deep"), tmp_path / "step.onnx")
    adjoint = vb.Model(tmp_path / "step.onnx").adjoint()
    names = [edge.name for edge in adjoint.inputs]
    assert names == ["t", "dt", "grad_t:out", "grad_heating"]
    by_t, by_dt = np.zeros_like(t), np.zeros(())
    HostModel(tmp_path / "step.onnx").adjoint()(t, 0.5, weight, 0 * t, Out(by_t), Out(by_dt))
    assert_allclose(by_t, weight * (1 + 0.5 * np.cos(t)), rtol=1e-13)
    assert_allclose(by_dt, (weight * np.sin(t)).sum(), rtol=1e-13)
