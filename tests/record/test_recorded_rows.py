"""`Recording.rows`."""

import pickle
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.utils.data import DataLoader

import viewbridge as vb
from project import ROOT
from recorded_runs import record

# Two runs on two ranks. The second starts again from step 4, and counts of rows vary.
JOB = """
def physics(*arguments):
    name, x, levels, y, dt = arguments
    y[...] = 1e5 + 1e-3 * x.to_numpy()

def simulate(run, rank):
    for step in range(4 * run, 4 * run + 6):
        vb.set_step(step, 0.5 * step)
        rows = [7, 7, 7, 0, 30, 9][step % 6]
        x = vb.zeros((rows, 3), label=f"x of rank {rank}", layout=vb.LayoutLeft)
        x[...] = (run * 1e4 + rank * 1e3 + step * 1e2 + np.arange(rows))[:, None] + [0, 0.25, 0.5]
        y, levels = vb.zeros((rows, 3), label="y"), vb.asview(np.arange(4.0))
        call(physics, "name", read(x), read(levels), out(y), 0.1 * step)

for run in range(2):
    for rank in range(2):
        assert in_child(lambda: simulate(run, rank), PMI_RANK=rank, PMI_SIZE=2) == 0
"""
X = "x_of_rank_0"


@pytest.fixture(scope="module")
def calls(tmp_path_factory):
    return vb.Recording(record(tmp_path_factory.mktemp("rows"), JOB))


@pytest.fixture(scope="module")
def inputs(calls):
    return np.concatenate([call["inputs"][f"x_of_rank_{call['rank']}"] for call in calls])


def joined(batches):
    return np.concatenate([np.asarray(batch["inputs"][X]) for batch in batches])


def test_it_has_every_row_of_every_call_in_order(calls, inputs):
    rows = calls.rows()
    whole = rows[:]
    assert (len(rows), list(whole["inputs"])) == (240, [X, "argument5"])
    np.testing.assert_equal(whole["inputs"][X], inputs)
    np.testing.assert_equal(whole["outputs"], {"y": 1e5 + 1e-3 * inputs})
    origin = (whole["run"] - 1) * 1e4 + whole["rank"] * 1e3 + whole["step"] * 1e2
    np.testing.assert_equal(origin, inputs[:, 0] // 100 * 100)
    np.testing.assert_equal(whole["inputs"]["argument5"], 0.2 * whole["time"])
    np.testing.assert_equal([row["inputs"][X] for row in rows], inputs)
    np.testing.assert_equal(pickle.loads(pickle.dumps(rows))[-1]["inputs"][X], inputs[-1])
    levels = calls.rows(fields=["y", "argument3"])[-1]["inputs"]
    np.testing.assert_equal(levels, {"argument3": range(4)})
    with pytest.raises(IndexError):
        rows[240]


def test_rows_may_lie_along_any_axis_in_either_format():
    for sample in sorted((ROOT / "tests/python/stored").glob("recording_*.h5")):
        calls = vb.Recording(sample, "model.step")
        columns = calls.rows(-1, fields=["heat"])[:]["outputs"]["heat"]
        np.testing.assert_equal(columns, np.concatenate([c["outputs"]["heat"].T for c in calls]))
        row = calls.rows()[1]
        assert (row["inputs"]["fields.mask"], "tendency" in row["inputs"]) == (False, False)
    tracers = vb.Recording(sample, "model.blocks").rows()[0]["inputs"]["tracers"]
    np.testing.assert_equal(tracers, range(65))


def test_fields_keep_their_names_in_a_later_run_and_need_not_have_every_axis(tmp_path):
    code = """
def physics(t, ps): pass
t, ps = read(vb.asview(np.arange(6.0).reshape(2, 3))), read(vb.asview(np.arange(7.0, 10)))
in_child(lambda: call(physics, t, ps))
def physics(ps, t): pass
in_child(lambda: call(physics, ps, t))
"""
    inputs = vb.Recording(record(tmp_path, code)).rows(axis=1)[:]["inputs"]
    np.testing.assert_equal(inputs, {"t": [[0, 3], [1, 4], [2, 5]] * 2, "ps": [7, 8, 9] * 2})


@settings(max_examples=20)
@given(size=st.integers(1, 300), buffer=st.integers(1, 30_000), seed=st.integers(0, 9))
def test_an_epoch_has_every_row_once(calls, inputs, size, buffer, seed):
    batches = calls.rows().batches(size, seed=seed, buffer=buffer + 2000)
    epoch = list(batches)
    assert len(epoch) == len(batches)
    assert sum(len(batch["call"]) != size for batch in epoch) <= 1
    np.testing.assert_equal(np.sort(joined(epoch), axis=0), np.sort(inputs, axis=0))
    for batch in epoch[:3]:
        np.testing.assert_equal(batch["outputs"]["y"], 1e5 + 1e-3 * batch["inputs"][X])


def test_a_seed_fixes_the_orders_and_each_epoch_has_its_own(calls, inputs):
    one, other = (calls.rows().batches(16, seed=1, buffer=5000) for _ in range(2))
    first, second = joined(one), joined(one)
    assert np.array_equal(first, joined(other))
    assert abs(np.corrcoef(first[:, 0], second[:, 0])[0, 1]) < 0.3
    assert abs(np.corrcoef(first[:, 0], inputs[:, 0])[0, 1]) < 0.3
    assert np.array_equal(joined(calls.rows().batches(16, shuffle=False, buffer=5000)), inputs)


def test_a_data_loader_with_workers_gives_every_row_once(calls, inputs):
    rows = calls.rows()
    by_batch = DataLoader(rows.batches(16, seed=0, buffer=5000), batch_size=None, num_workers=2)
    epochs = [joined(by_batch), joined(by_batch)]
    epochs.append(joined(DataLoader(rows, batch_size=16, shuffle=True, num_workers=2)))
    assert not np.array_equal(epochs[0], epochs[1])
    for epoch in epochs:
        np.testing.assert_equal(np.sort(epoch, axis=0), np.sort(inputs, axis=0))


def test_the_manuals_training_loop_gets_normalized_targets(calls):
    targets = []
    train, test = calls.rows().split(0.8)  # the earlier times, and the later ones
    mean, spread = train.mean()["outputs"]["y"], train.std()["outputs"]["y"]
    for batch in DataLoader(train.batches(16), batch_size=None, num_workers=2):
        target = (batch["outputs"]["y"].numpy() - mean) / spread
        targets.extend(target)
    assert len(targets) + len(test) == 240
    np.testing.assert_allclose([np.mean(targets), np.std(targets)], [0, 1], atol=1e-9)


@pytest.mark.parametrize("where", [{"fraction": 0.65}, {"time": 2.5}, {"step": 5}])
def test_a_split_keeps_each_moment_on_one_side(calls, where):
    earlier, later = (part[:]["step"] for part in calls.rows().split(**where))
    assert len(earlier) + len(later) == 240
    assert (earlier.max(), later.min()) == (4, 5)


def test_without_steps_a_split_goes_by_calls():
    rows = vb.Recording(ROOT / "tests/python/stored/recording_format_1.h5", "model.step").rows()
    assert [part[:]["call"].tolist() for part in rows.split(0.7)] == [[0] * 3 + [1] * 3, [2] * 3]
    assert [list(part.batches(4)) for part in rows.split(1)][1] == []
    with pytest.raises(ValueError, match="calls with a time, got none"):
        rows.split(time=1.0)


def test_it_gives_the_mean_spread_and_range_of_each_element(calls, inputs):
    rows = calls.rows()
    for figure in "mean", "std", "min", "max":
        found = getattr(rows, figure)()
        for values, expected in (
            (found["inputs"][X], inputs),
            (found["outputs"]["y"], rows[:]["outputs"]["y"]),
        ):
            np.testing.assert_allclose(values, getattr(expected, figure)(axis=0), rtol=1e-10)


def test_a_large_recording_takes_only_the_memory_of_its_buffer(tmp_path):
    code = """
x = np.random.default_rng(0).normal(size=(8000, 16))
x[::2, 0], x[:, 1], x[:, 2] = np.nan, np.inf, 0.1
for step in range(40):
    call(len, read(vb.asview(x + step * (np.arange(16) == 3))))
"""
    rows = vb.Recording(record(tmp_path, code)).rows(fields="obj")
    tracemalloc.start()
    assert sum(len(batch["call"]) for batch in rows.batches(256, buffer=4 << 20)) == 320_000
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 6 << 20
    spread = rows.std()["inputs"]["obj"][:4]
    np.testing.assert_allclose(spread, [1, np.nan, 0, np.hypot(np.arange(40).std(), 1)], rtol=0.03)


@pytest.mark.parametrize(
    ("function", "options", "cause"),
    [
        (None, {}, "calls of one function"),
        ("model.step", {"axis": 2}, "an array with an axis 2"),
        ("model.step", {"fields": ["haet"]}, "a field among .*'heat'.*got 'haet'"),
    ],
)
def test_a_wrong_choice_is_refused(function, options, cause):
    with pytest.raises(ValueError, match=cause):
        vb.Recording(ROOT / "tests/python/stored/recording_format_2.h5", function).rows(**options)


def test_rows_that_vary_in_shape_are_refused(calls):
    with pytest.raises(ValueError, match=f"rows of one shape for {X}"):
        calls.rows(axis=1)
