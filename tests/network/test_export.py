"""`vb.export`: the arguments of a call become the inputs and outputs of a file."""

import math

import numpy as np
import pytest
import torch
from torch import nn

import viewbridge as vb
from exported_files import assert_close, edges_of, metadata_of, randoms, run_by_name
from project import needs_cuda, run_python


@pytest.fixture
def path(tmp_path):
    torch.manual_seed(0)
    return tmp_path / "model.onnx"


def test_names_and_types_follow_the_call(path):
    class Physics:
        layer = nn.Linear(3, 3)

        @vb.takes("torch", dtype={"fields": {"q": "float32"}, "heating": "float32"})
        def step(self, fields, tracers, spare, dt, moist, scheme, log, title, *, heating, gain=2.0):
            heating[:, :2] = self.layer(fields["q"])[:, :2] * gain
            heating[:, 2] = 0
            if moist and scheme == "deep, 'wet'":
                tracers[1] += dt * fields["t"][:, 0]
            return None, {"sum": fields["t"].sum(1), "none": None}, dt / 2

    fields = {"t": randoms(5, 3), "q": vb.asview(randoms(5, 3, seed=1).numpy())}
    tracers, heating = [np.ones(5), np.ones(5)], np.ones((5, 3))
    args = (fields, tracers, np.ones(5), 0.5, True, "deep, 'wet'", print, "unused")
    vb.export(Physics().step, args, path, kwargs={"heating": heating})

    assert (tracers[1] == 1).all()
    assert (heating == 1).all()
    inputs, outputs = edges_of(path)
    assert list(inputs.items()) == [
        ("fields.t", "float64 rows 3"),
        ("fields.q", "float32 rows 3"),
        ("tracers.1", "float64 rows"),
        ("dt", "float64"),
    ]
    assert list(outputs.items()) == [
        ("tracers.1:out", "float64 rows"),
        ("heating", "float32 rows 3"),
        ("return.1.sum", "float64 rows"),
        ("return.2", "float64"),
    ]
    assert metadata_of(path) == {
        "viewbridge.format": "1",
        "viewbridge.parameters": "fields,tracers,spare,dt,moist,scheme,log,title,heating,gain",
        "viewbridge.defaults": "gain",
        "viewbridge.frozen.moist": "true",
        "viewbridge.frozen.scheme": "deep, 'wet'",
        "viewbridge.frozen.gain": "2.0",
        "viewbridge.frozen.tracers": "2",
    }
    for local in (__file__, str(path.parent), "site-packages"):
        assert local.encode() not in path.read_bytes()
    assert [entry.name for entry in path.parent.iterdir()] == [path.name]


def test_the_size_of_a_dict_is_frozen_only_where_more_entries_would_matter(path):
    def step(summed, spread, asked, indexed):
        total = sum(summed.values()) + torch.add(**spread) + asked.get("absent", 0)
        return total + indexed["input"] + indexed.get("other")

    vb.export(step, [{"input": randoms(5), "other": randoms(5)}] * 4, path)
    frozen = {
        key.split(".")[-1]: text for key, text in metadata_of(path).items() if "frozen" in key
    }
    assert frozen == {"summed": "2", "spread": "2", "asked": "2"}


def test_each_kind_of_write_gives_what_the_function_leaves(path):
    def step(x, whole, halves, through_out, spread, part, strided, masked, late):
        whole[...] = x * 2
        whole += whole.sin()  # reads only what it wrote
        halves[:, :1], halves[:, 1:] = x[:, -1:], 7
        torch.mul(x, 3, out=through_out)
        spread.copy_(x[:, :1])
        part[:, -3:-1] = x[:, :2]
        strided[:, ::2] = x[:, 1::2]
        masked[...] = torch.where(x > 0, x, masked)
        x.T[1].zero_()
        late.fill_(0.1)

    names = step.__code__.co_varnames
    vb.export(step, [randoms(5, 4, seed=seed) for seed in range(len(names))], path)
    assert list(edges_of(path)[0]) == ["x", "part", "strided", "masked"]

    values = {name: randoms(9, 4, seed=seed) for seed, name in enumerate(names)}
    outputs = run_by_name(path, values)
    step(**values)
    assert len(outputs) == len(names)
    for name, actual in outputs.items():
        assert_close(actual, values[name.removesuffix(":out")], 1e-15)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_a_float32_function_keeps_the_digits_of_what_it_leaves_unchanged(dtype, path):
    @vb.takes("torch", dtype="float32")
    def step(x, y):
        y[:, 1:] = x * 3

    vb.export(step, (randoms(5, 2, dtype=dtype), randoms(5, 3, dtype=dtype)), path)
    x, y = randoms(20, 2).float().numpy(), randoms(20, 3).numpy()
    actual = run_by_name(path, {"x": x, "y": y})["y:out"]
    np.testing.assert_array_equal(actual, np.column_stack([y[:, 0], x * 3]))


def test_scalars_stay_inputs_and_compute_as_python_does(path):
    def step(x, dt, count, repeats):
        dt *= 0.1
        x = x + np.float64(0.1) * np.sqrt(dt)
        for _ in range(repeats):
            x = x * (1 - count / 7) + math.exp(-dt) + max(dt, 0.2) * (count % 4) ** 2
        x = x.sub(x.sin(), alpha=dt) + torch.full_like(x, dt) * x.mean().item()
        return x.addcmul(x, x, value=dt).clamp(min=-dt) + torch.tensor(dt, dtype=x.dtype)

    vb.export(step, (randoms(5, 2), 0.3, np.int32(3), 2), path)
    assert edges_of(path)[0] == {"x": "float64 rows 2", "dt": "float64", "count": "int64"}
    assert metadata_of(path)["viewbridge.frozen.repeats"] == "2"
    values = {"x": randoms(4, 2), "dt": 2.7, "count": -5}
    assert_close(run_by_name(path, values)["return"], step(**values, repeats=2), 1e-14)


def test_rows_are_found_on_any_axis_and_told_from_an_equal_extent(path):
    def step(pressure, t, memory, y):
        y[...] = (t * pressure + memory[0]) / len(t)

    vb.export(step, (randoms(4), randoms(4, 4), randoms(2, 4, 4), randoms(4, 4)), path)
    assert edges_of(path) == (
        {"pressure": "float64 4", "t": "float64 rows 4", "memory": "float64 2 rows 4"},
        {"y": "float64 rows 4"},
    )


def test_an_output_without_rows_does_not_decide_them(path, capfd):
    vb.export(lambda x: (torch.ones(3), x.mean(0), len(x)), (randoms(5, 3),), path)
    assert capfd.readouterr() == ("", "")
    ones, mean, count = vb.Model(path)(np.full((8, 3), 2.0))
    assert (ones.tolist(), mean.tolist(), count) == ([1, 1, 1], [2, 2, 2], 8)


def test_rows_may_come_last(path):
    weights = randoms(2, 3)
    vb.export(lambda x: weights @ x, (randoms(3, 5),), path, rows=-1)
    assert edges_of(path) == ({"x": "float64 3 rows"}, {"return": "float64 2 rows"})


def test_a_function_of_one_column_keeps_its_shapes(path):
    vb.export(torch.compile(nn.Linear(3, 2), backend="eager"), (torch.ones(3),), path)
    assert edges_of(path) == ({"input": "float32 3"}, {"return": "float32 2"})


def test_forces_from_autograd_are_exported(path):
    energy = nn.Sequential(nn.Linear(3, 8), nn.Tanh(), nn.Linear(8, 1)).double()

    def gradient(positions):
        positions = positions.detach().requires_grad_()
        return torch.autograd.grad(energy(positions).sum(), positions)[0]

    vb.export(vb.takes("torch", grad=True)(gradient), (randoms(5, 3),), path)
    assert_close(vb.Model(path)(randoms(9, 3).numpy()), gradient(randoms(9, 3)), 1e-14)


def test_a_function_that_names_a_gpu_is_traced_on_the_cpu(path):
    def step(x):
        return x.to("cuda") + x.cuda() + torch.ones(2, device="cuda:0").to(torch.device("cuda"))

    vb.export(step, (torch.ones(3, 2),), path)
    assert vb.Model(path)(np.float32([[1, 2]])).tolist() == [[3, 5]]


@needs_cuda
def test_weights_and_examples_on_a_gpu_stay_there(path):
    gru, scale = nn.GRU(3, 4, batch_first=True).cuda(), torch.rand(4, device="cuda")

    @vb.takes("torch", dtype="float32")
    def step(x, y):
        y[...] = gru(x)[0][:, -1] * scale

    x = randoms(5, 6, 3)
    vb.export(step, (x.cuda(), vb.zeros((5, 4), space=vb.CudaSpace)), path)
    assert gru.weight_hh_l0.is_cuda
    expected = gru.cpu()(x.float())[0][:, -1] * scale.cpu()
    assert_close(vb.Model(path)(x.float().numpy()), expected, 1e-5)


def test_importing_viewbridge_loads_no_exporter():
    code = "import sys; from viewbridge import *; print({'torch', 'onnx'} & set(sys.modules))"
    assert run_python(code) == "set()\n"
