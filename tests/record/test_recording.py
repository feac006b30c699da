"""VIEWBRIDGE_RECORD, and `vb.Recording`."""

import pickle

import h5py
import ml_dtypes  # noqa: F401  for the name of its type
import numpy as np
import pytest
import torch

import viewbridge as vb
from project import ROOT, needs_xarray
from recorded_runs import EVERY_KIND, LATER_KINDS, assert_counts, record, run_script
from spaces import DTYPES, SPACES, ramp

STORED = ROOT / "tests/python/stored"
COUNTS = """
x = vb.zeros(int(sys.argv[1]))
for step in range(int(sys.argv[2])):
    call(count, x, step)
print(x[0])
"""


@pytest.fixture(scope="module", params=["new", "format_2", "format_1"])
def every_kind(request, tmp_path_factory):
    if request.param != "new":
        return STORED / f"recording_{request.param}.h5"
    return record(tmp_path_factory.mktemp("recording"), EVERY_KIND + LATER_KINDS)


def test_it_holds_each_call_in_order(every_kind):
    calls = vb.Recording(every_kind)[:6]
    assert [call["function"] for call in calls] == ["model.step", "model.total"] * 3
    assert [call["call"] for call in calls[::2]] == [0, 1, 2]
    before = np.full((3, 2), 1.0) * [[1], [0], [1]]
    inputs = {"heat": np.ones((3, 5)), "tendency": before, "fields.mask": [True, False, True]}
    inputs |= {"dt": 0.5, "name": "ü", "flag": True, "argument6": 1 + 2j, "argument8": 2**64 - 1}
    inputs |= {"argument9": "a\0b", "argument10.0": [0, 1], "argument10.1": 7}
    if "format_1" not in every_kind.name:
        del inputs["tendency"]  # an out argument
    np.testing.assert_equal(calls[-2]["inputs"], inputs)
    assert (calls[0]["run"], calls[0]["step"], np.isnan(calls[0]["time"])) == (1, -1, True)
    outputs = {"heat": np.full((3, 5), 1.5), "tendency": 1.5 * before, "argument10.0": [0, 1]}
    np.testing.assert_equal(calls[-2]["outputs"], outputs)
    for index, call in enumerate(vb.Recording(every_kind, "model.total")):
        values = np.arange(4 + index)
        np.testing.assert_equal(
            call["outputs"],
            {"values": values, "result.sum": values.sum(), "result.twice": 2 * values},
        )
    failure = vb.Recording(every_kind, failed=True)[6]
    assert (failure["error"], failure["outputs"]) == ("KeyError: 'no such field'", {})
    with pytest.raises(IndexError):
        vb.Recording(every_kind)[8]
    with pytest.raises(ValueError, match=r"among .*model\.step.*got 'other'"):
        vb.Recording(every_kind, "other")


@pytest.mark.parametrize("every_kind", ["new", "format_2"], indirect=True)
def test_it_holds_steps_labels_and_long_lists(every_kind):
    calls = vb.Recording(every_kind, "model.blocks")
    assert [(call["step"], call["time"]) for call in calls] == [(10, 0), (11, 0.25)]
    inputs = {"levels": [0, 0], "notes.65": [0, 1, 2]}
    inputs |= {f"tracers.{at}": [at, at] for at in range(65)}
    inputs |= {f"notes.{at}": str(at) for at in range(65)}
    np.testing.assert_equal(calls[1]["inputs"], inputs)
    assert calls[1]["outputs"] == {f"result.{at}": 0.5 for at in range(70)}
    assert calls._read(1).signature["arguments"]["items"][0]["label"] == "block 1"
    with h5py.File(every_kind) as file:
        assert "tendency" not in file["model.step"]
        assert file["model.blocks/tracers"].shape == (2, 65, 2)
        assert list(file["model.blocks/host_step"]) == [10, 11]


def test_it_is_plain_hdf5(every_kind):
    with h5py.File(every_kind) as file:
        tendency = file["model.step/tendency_after"]
        assert tendency.shape == (3, 3, 2)
        facts = [tendency.attrs[key] for key in ("label", "layout", "space", "intent")]
        assert facts == ["d/dt", "LayoutLeft", "HostSpace", "out"]
        assert list(file["model.step/geometry"][0, :4]) == [3, 5, 8, 1]


@needs_xarray
@pytest.mark.parametrize("engine", ["h5netcdf", "netcdf4"])
@pytest.mark.filterwarnings("ignore:numpy.ndarray size changed")
def test_xarray_opens_it(every_kind, engine):
    import xarray

    with xarray.open_datatree(every_kind, engine=engine) as tree:
        step = tree["model.step"].ds
        assert (step.heat_after - step.heat).sel(call=2).mean() == 0.5
        assert step["fields.mask"].dtype == bool
        assert tree["model.total"]["values"][0].values.tolist() == [0, 1, 2, 3, 0, 0]


IN_SPACE = """
import ml_dtypes
def bump(arrays):
    for x in arrays:
        x[...] = 1
def numbered(shape, dtype, layout):
    x = vb.zeros(shape, dtype, space=sys.argv[1], layout=layout)
    x[...] = (np.arange(1, x.size + 1).reshape(shape) % 127).astype(dtype)
    return x
arrays = [numbered((3, 4), dtype, vb.LayoutLeft)[:, ::2] for dtype in sys.argv[2:]]
call(bump, arrays + [numbered(shape, "f8", vb.LayoutRight) for shape in [(), (0, 3), (2, 3)]])
"""


@pytest.mark.parametrize("memory_space", SPACES[:5])
def test_every_type_and_shape_in_a_space(memory_space, tmp_path):
    dtypes = [*DTYPES, "bfloat16"] if memory_space == vb.HostSpace else ["f4"]
    (call,) = vb.Recording(record(tmp_path, IN_SPACE, memory_space.name, *dtypes))
    expected = [ramp((3, 4)).astype(dtype)[:, ::2] for dtype in dtypes]
    expected += [ramp(shape) for shape in [(), (0, 3), (2, 3)]]
    sides = zip(expected, call["inputs"].values(), call["outputs"].values(), strict=True)
    for values, before, after in sides:
        np.testing.assert_array_equal(before, values, strict=True)
        np.testing.assert_array_equal(after, np.ones_like(values), strict=True)


def test_large_arrays_may_change_their_extents(tmp_path):
    shapes = [(1001, 600), (1001, 600), (1100, 600), (900, 610), (3, 2), (501, 600)]
    code = f"""
for shape in {shapes}:
    call(id, read(vb.asview(np.arange(float(np.prod(shape))).reshape(shape))))
"""
    calls = vb.Recording(record(tmp_path, code))
    for shape, call in zip(shapes, calls, strict=True):
        (found,) = call["inputs"].values()
        assert np.array_equal(found, np.arange(np.prod(shape)).reshape(shape))


def test_options_choose_functions_and_calls(tmp_path):
    options = {"VIEWBRIDGE_RECORD_FUNCTIONS": "x, *.tot*", "VIEWBRIDGE_RECORD_EVERY": "2"}
    calls = vb.Recording(record(tmp_path, EVERY_KIND, **options))
    assert (calls.functions, [call["call"] for call in calls]) == (["model.total"], [0, 2])


def test_the_file_stays_under_its_limit(tmp_path):
    result = run_script(tmp_path, COUNTS, 1000, 500, VIEWBRIDGE_RECORD_LIMIT="1M")
    calls = vb.Recording(tmp_path / "run.h5")
    assert result.stderr.endswith(f"LIMIT, 1048576 bytes. {len(calls)} calls are saved.\n")
    assert 0.8 * 2**20 < (tmp_path / "run.h5").stat().st_size <= 2**20
    assert_counts(calls)


def test_a_choice_of_no_function_gives_a_warning(tmp_path):
    result = run_script(tmp_path, COUNTS, 4, 50, VIEWBRIDGE_RECORD_FUNCTIONS="other")
    assert result.stderr.endswith("matches none of model.count.\n")
    assert (result.stdout, list(tmp_path.iterdir())) == ("50.0\n", [])


def test_memory_is_bounded_behind_a_slow_disk(tmp_path):
    code = """
import resource
write = os.pwrite
os.pwrite = lambda *arguments: (time.sleep(0.004 * (len(arguments[1]) > 1e6)), write(*arguments))[1]
x = vb.zeros(1 << 17)
for step in range(60):
    call(count, x, step)
    if step == 0:
        start = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
assert resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - start < 60 << 10
"""
    assert len(vb.Recording(record(tmp_path, code))) == 60


def test_threads_and_forked_children_leave_it_whole(tmp_path):
    code = """
import threading, warnings
warnings.simplefilter("ignore")
def work():
    x = vb.zeros(5000)
    for step in range(100):
        call(count, x, step)
threads = [threading.Thread(target=work) for _ in range(3)]
[thread.start() for thread in threads], [thread.join() for thread in threads]
if os.fork() != 0:
    assert os.wait()[1] == 0
work()
"""
    calls = vb.Recording(record(tmp_path, code))
    assert sorted(call["call"] for call in calls) == list(range(400))
    assert all((call["outputs"]["x"] == call["inputs"]["step"] + 1).all() for call in calls)


def test_ranks_read_as_one_dataset_in_a_data_loader(tmp_path):
    for rank in 2, 10:
        path = record(tmp_path, COUNTS, 6, 4, PMI_RANK=str(rank), PMI_SIZE="11")
    with pytest.warns(UserWarning, match="2 of 11 ranks"):
        calls = vb.Recording(path)
    assert_counts(vb.Recording(path, rank=10))
    assert [call["rank"] for call in pickle.loads(pickle.dumps(calls))][::4] == [2, 10]
    loader = torch.utils.data.DataLoader(calls, batch_size=4, num_workers=2)
    batches = list(loader)
    assert [batch["rank"].tolist() for batch in batches] == [[rank] * 4 for rank in (2, 10)]
    assert batches[1]["outputs"]["x"][:, 0].tolist() == [1, 2, 3, 4]
