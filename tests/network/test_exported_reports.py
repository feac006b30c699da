"""Faults that users have reported to other projects, each with the input that showed it."""

import numpy as np
import onnx
import pytest
import torch
from torch import nn

import viewbridge as vb
from exported_files import EXPORTERS, assert_close, edges_of, export_with, randoms


@pytest.fixture
def path(tmp_path):
    torch.manual_seed(0)
    return tmp_path / "model.onnx"


def singles(*shape):
    return randoms(*shape, dtype=torch.float32)


def assert_agrees(path, module, x, tolerance=1e-5):
    assert_close(vb.Model(path)(x.numpy()), module(x), tolerance)


@pytest.mark.parametrize("exporter", [*EXPORTERS, "viewbridge"])
def test_an_example_of_one_row_does_not_fix_the_rows(exporter, path):
    """pytorch/pytorch#157621"""
    layer = nn.Linear(4, 2).eval()
    if exporter == "viewbridge":
        vb.export(layer, (singles(1, 4),), path)
        assert edges_of(path) == ({"input": "float32 rows 4"}, {"return": "float32 rows 2"})
    else:
        export_with(exporter, layer, (singles(1, 4),), path, free_rows=False)
    for rows in (0, 1, 7):
        assert_agrees(path, layer, singles(rows, 4))


def test_a_gru_with_a_fixed_first_state_runs_on_other_rows(path):
    """microsoft/onnxruntime#19270"""

    class Column(nn.Module):
        def __init__(self):
            super().__init__()
            self.gru = nn.GRU(3, 8, batch_first=True)
            self.register_buffer("h0", torch.rand(1, 1, 8))

        def forward(self, x):
            return self.gru(x, self.h0)[0]

    column, x = Column().eval(), singles(5, 4, 3)
    export_with("torchscript", column, (x[:1],), path, free_rows=False)
    assert_close(vb.Model(path)(x.numpy()), torch.cat([column(row[None]) for row in x]), 1e-5)


def test_external_weights_are_found_from_another_folder(tmp_path, monkeypatch):
    """microsoft/onnxruntime#6696"""
    layer = nn.Linear(40, 30).eval()
    (tmp_path / "m").mkdir()
    export_with("dynamo", layer, (singles(3, 40),), tmp_path / "m/net.onnx", external_data=True)
    assert (tmp_path / "m/net.onnx").stat().st_size < layer.weight.nbytes
    monkeypatch.chdir(tmp_path)
    assert_agrees("m/net.onnx", layer, singles(5, 40))


def test_a_convolution_runs_in_float64(path):
    """microsoft/onnxruntime#11453"""
    layer = nn.Conv1d(2, 3, 3).double().eval()
    export_with("torchscript", layer, (randoms(3, 2, 9),), path)
    assert_agrees(path, layer, randoms(5, 2, 9), 1e-14)


@pytest.mark.parametrize(("opset", "inputs"), [(17, 1), (18, 2)])
def test_the_axes_of_a_reduction_are_an_attribute_or_an_input(opset, inputs, path):
    """onnx/tensorflow-onnx#2141"""

    class Mean(nn.Module):
        def forward(self, x):
            return x.mean(1)

    export_with("torchscript", Mean().eval(), (singles(3, 4, 2),), path, opset_version=opset)
    assert len(onnx.load(path).graph.node[-1].input) == inputs
    assert_agrees(path, Mean(), singles(5, 4, 2))


def test_dropout_is_off_in_an_export_and_refused_where_it_was_left_on(path):
    """pytorch/pytorch#103681"""
    network, x = nn.Sequential(nn.Linear(4, 6), nn.Dropout(0.5)), singles(9, 4)
    vb.export(network, (x,), path)
    assert all(module.training for module in network.modules())
    assert_agrees(path, network[0], x)

    training = {"training": torch.onnx.TrainingMode.TRAINING, "do_constant_folding": False}
    export_with("torchscript", network, (x,), path, **training)
    with pytest.raises(ValueError, match="Dropout"):
        vb.Model(path)(x.numpy())


@pytest.mark.parametrize("exporter", [*EXPORTERS, "viewbridge"])
def test_instance_norm_treats_a_row_alike_alone_and_in_a_batch(exporter, path):
    """microsoft/onnxscript#1262"""
    norm, x = nn.InstanceNorm1d(3, affine=True).eval(), singles(6, 3, 7)
    if exporter == "viewbridge":
        vb.export(norm, (x,), path)
    else:
        export_with(exporter, norm, (x,), path)
    assert_agrees(path, norm, x)
    model = vb.Model(path)
    np.testing.assert_array_equal(model(x[2:3].numpy()), model(x.numpy())[2:3])


def test_the_last_digits_do_not_change_with_the_batch(path):
    """microsoft/onnxruntime#7642"""
    network = nn.Sequential(nn.Linear(300, 200), nn.Tanh(), nn.Linear(200, 3)).eval()
    export_with("torchscript", network, (singles(2, 300),), path)
    model, row = vb.Model(path), singles(1, 300).numpy()
    for copies in (2, 17, 200):
        assert model(row.repeat(copies, 0)).tobytes() == model(row).tobytes() * copies


def test_a_column_major_array_keeps_its_indices(path):
    """Cambridge-ICCS/FTorch#414"""
    export_with("torchscript", nn.Identity().eval(), (singles(2, 3),), path)
    x = np.asfortranarray(np.arange(6, dtype=np.float32).reshape(2, 3))
    for order in "CF":
        y = np.zeros((2, 3), np.float32, order)
        vb.Model(path)(x, out=y)
        assert y.tolist() == [[0, 1, 2], [3, 4, 5]]
