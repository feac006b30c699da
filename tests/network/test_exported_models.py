"""A model of each kind agrees with PyTorch, whichever exporter wrote it."""

import numpy as np
import pytest
import torch

import viewbridge as vb
from exported_files import EXPORTERS, assert_close, export_with, randoms
from torch_models import KINDS, trained


def parts_of(result):
    return result if isinstance(result, tuple) else (result,)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=["float32", "float64"])
@pytest.mark.parametrize("exporter", [*EXPORTERS, "viewbridge"])
@pytest.mark.parametrize("kind", KINDS)
def test_it_agrees_with_pytorch_and_a_row_has_the_same_bits_alone(kind, exporter, dtype, tmp_path):
    module, path = trained(kind, dtype), tmp_path / "model.onnx"
    example = (randoms(11, *kind.ROW, dtype=dtype, seed=1),)
    if exporter == "viewbridge":
        vb.export(module, example, path)
    else:
        export_with(exporter, module, example, path)
    # PyTorch's exporters round a norm's epsilon to float32.
    tolerance = 2e-5 if dtype == torch.float32 else 1e-13 if exporter == "viewbridge" else 1e-7

    model, x = vb.Model(path), randoms(37, *kind.ROW, dtype=dtype)
    assert {edge.row_axis for edge in model.inputs + model.outputs} == {0}
    together, alone, nothing = (parts_of(model(rows.numpy())) for rows in (x, x[20:21], x[:0]))
    for at, expected in enumerate(parts_of(module(x))):
        assert_close(together[at], expected, tolerance)
        np.testing.assert_array_equal(alone[at], together[at][20:21])
        assert nothing[at].shape == (0, *expected.shape[1:])
