"""What PyTorch's exporter gets wrong without a word, and `vb.export` gets right."""

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional

import viewbridge as vb
from exported_files import assert_close, randoms


def assert_each_agrees(functions, x, rtol, path):
    """One export holds them all, since each takes a second."""
    vb.export(lambda x: [function(x) for function in functions.values()], (x.abs() + 1,), path)
    for (name, function), actual in zip(functions.items(), vb.Model(path)(x.numpy()), strict=True):
        np.testing.assert_allclose(actual, function(x), rtol=rtol, atol=0, err_msg=name)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_small_constants_and_small_values_are_kept(dtype, tmp_path):
    functions = {
        "sum": lambda x: torch.log(x + 1e-8),
        "difference": lambda x: x - 1e-9,
        "quotient": lambda x: x / (x + 1e-30),
        "product": lambda x: x * 1.000005,
        "log1p": torch.log1p,
        "expm1": torch.expm1,
    }
    x = torch.tensor([[0, 1e-20, 3e-8, -1e-3, 0.7, -1, -2, 30, 1e30, torch.inf]], dtype=dtype)
    assert_each_agrees(functions, x, 8 * torch.finfo(dtype).eps, tmp_path / "model.onnx")


def test_numbers_keep_their_digits_in_float64(tmp_path):
    statistics = randoms(4), randoms(4).abs()
    functions = {
        "product": lambda x: 0.1 * x,
        "tiny": lambda x: 1e-60 * x,
        "huge": lambda x: x / 1e40,
        "power": lambda x: x.abs() ** 0.1 + 0.1**x,
        "alpha": lambda x: torch.add(x, x, alpha=0.1),
        "clamp": lambda x: x.clamp(-0.1, 0.1),
        "where": lambda x: torch.where(x > 0.1, 0.3, x).masked_fill(x < -0.1, 0.7),
        "full": lambda x: torch.full_like(x, 0.1) + x.new_full((4,), 0.3) + x.clone().fill_(0.7),
        "range": lambda x: x * torch.linspace(0.1, 0.7, 4, dtype=x.dtype),
        "pad": lambda x: functional.pad(x, (1, 0), value=0.1),
        "leaky_relu": lambda x: functional.leaky_relu(x, 0.1),
        "elu": lambda x: functional.elu(x, 0.3) + functional.selu(x),
        "gelu": lambda x: functional.gelu(x) + functional.gelu(x, approximate="tanh"),
        "softplus": lambda x: functional.softplus(x, 0.3),
        "hard": lambda x: functional.hardtanh(x, -0.1, 0.1) + functional.hardsigmoid(x),
        "layer_norm": lambda x: functional.layer_norm(x, (4,), eps=0.1),
        "batch_norm": lambda x: functional.batch_norm(x, *statistics, eps=0.1),
        "group_norm": lambda x: functional.group_norm(x, 2, eps=0.1),
        "instance_norm": lambda x: functional.instance_norm(x[:, None], eps=0.1),
    }
    assert_each_agrees(functions, randoms(7, 4), 1e-12, tmp_path / "model.onnx")


def test_an_einsum_of_three_operands_keeps_its_rows_free(tmp_path):
    assert torch.backends.opt_einsum.is_available()  # JAX brings it
    form = randoms(3, 3, seed=1)

    def bilinear(x):
        return torch.einsum("nia,ab,njb->nij", x, form, x)

    vb.export(bilinear, (randoms(7, 4, 3),), tmp_path / "model.onnx")
    x = randoms(2, 4, 3)
    assert_close(vb.Model(tmp_path / "model.onnx")(x.numpy()), bilinear(x), 1e-13)
    assert torch.backends.opt_einsum.enabled


def test_a_module_that_a_function_hides_is_exported_in_eval_mode_and_left_as_it_was(tmp_path):
    network = nn.Sequential(nn.Linear(3, 4), nn.BatchNorm1d(4), nn.Dropout(0.5))
    network[0].eval()
    hidden, x = {"network": network}, randoms(6, 3, dtype=torch.float32)
    vb.export(vb.takes("torch")(lambda x: hidden["network"](x)), (x,), tmp_path / "model.onnx")

    assert [layer.training for layer in network] == [False, True, True]
    assert network[1].num_batches_tracked == 0
    actual = vb.Model(tmp_path / "model.onnx")(x.numpy())
    np.testing.assert_allclose(actual, network.eval()(x).detach(), atol=1e-6)


def test_rounding_that_the_function_magnifies_is_no_disagreement(tmp_path):
    torch.manual_seed(0)
    layer = nn.Linear(64, 64)

    def step(x):
        return (layer(x) * 1e4).floor() % 2, layer(x)[:, :1].squeeze()

    vb.export(step, (randoms(50, 64, dtype=torch.float32),), tmp_path / "model.onnx")
    actual = vb.Model(tmp_path / "model.onnx")(np.ones((1, 64), np.float32))[1]
    assert actual.item() == pytest.approx(step(torch.ones(1, 64))[1].item(), abs=1e-5)
