"""`python -m viewbridge replay`."""

import re
import subprocess
import sys

import ml_dtypes  # noqa: F401  for the name of its type
import numpy as np
import onnx
import pytest

from project import ROOT, needs_cuda, needs_sycl, on_gpu
from recorded_runs import record
from spaces import DTYPES, ramp
from viewbridge import _core
from viewbridge.__main__ import main

STORED = ROOT / "tests/python/stored/recording_format_1.h5"
MODEL = """
import numpy as np
import viewbridge as vb

@vb.takes("numpy")
def step(heat, tendency, fields, dt, name, *rest, flag, log):
    assert (heat.strides, tendency.strides, name, flag) == ((64, 8), (8, 24), "ü", True)
    assert not fields["mask"].flags.writeable
    assert rest[:4] == (1 + 2j, None, 2**64 - 1, "a\\0b") and rest[4][0].dtype == "f4"
    heat += dt
    return heat[:, :2] * fields["mask"][:, None]

def on_gpu(heat, tendency, fields, dt, *rest, **named):
    assert "Host" not in heat.space.name
    assert (heat.label, heat.strides, tendency.layout) == ("heat", (64, 8), vb.LayoutLeft)
    heat.to_xp()[...] += dt
    return heat.to_xp()[:, :2] * fields["mask"].to_xp()[:, None]

@vb.takes("numpy")
def drifts(heat, *rest, **named):
    result = step(heat, *rest, **named)
    heat[1, 4] += 1e-3 * (heat[0, 0] > 0.7)
    return result

def spoils(heat, *rest, **named):
    heat[0, 0] = np.nan
    return rest[0]

def logs(*rest, log, flag):
    log("hello")

def total(values):
    return {"sum": values.to_numpy().sum(), "twice": 2 * values.to_numpy()}

def forgets(values):
    pass

def broken(x):
    raise KeyError("again")

def short(values):
    return total(values[1:])
"""


@pytest.fixture
def replay(tmp_path, monkeypatch, capsys):
    """Gives the exit status and all output."""
    (tmp_path / "model.py").write_text(MODEL)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.chdir(tmp_path)

    def run(*arguments, path=STORED):
        monkeypatch.setattr(sys, "argv", ["viewbridge", "replay", str(path), *arguments])
        with pytest.raises(SystemExit) as end:
            main()
        return end.value.code, "".join(capsys.readouterr())

    yield run
    sys.modules.pop("model", None)


STEP = ["--function", "model.step"]


@pytest.mark.parametrize(
    ("arguments", "status", "pattern"),
    [
        (["model:step", "--rtol=0"], 0, r"0  tendency\n.*ms a call.*passed: 3 calls.*3 of 3"),
        (["model:total"], 0, r"-  result.twice\n.*passed"),
        (["model:drifts", *STEP], 1, r"1.000e-03.* -  heat\n.*2 of 3 .*call 1 of rank 0.*in heat"),
        (["model:drifts", *STEP, "--atol=2e-3"], 0, "passed"),
        (["model:drifts", *STEP, "--rtol=2e-3"], 0, "passed"),
        (["model:drifts", *STEP, "--calls=:1"], 0, "passed: 1 calls"),
        (["model:spoils", *STEP, "--atol=inf"], 1, "inf .* heat"),
        (["model:short", "--function=model.total"], 1, r"expected shape \(4,\), got \(3,\)"),
        (["model:logs", *STEP], 1, "raised in call 0.*argument log was a builtin"),
        (["model:logs", "--function=model.broken"], 1, "When recorded, it raised KeyError"),
        (["model:drifts"], 2, "Choose one with --function"),
        (["model:absent", *STEP], 2, "cannot load model:absent"),
        (["model.step"], 2, "expected module:function"),
        (["absent.onnx", *STEP], 2, "absent.onnx"),
        (["./model.py", *STEP], 2, "model.py"),
        (["model.onnx", *STEP, "--pdb"], 2, "no Python to debug"),
        (["model:step", "--calls=7:"], 2, "none of the 3 calls"),
        (["model:step", "--rank=1"], 2, "expected a rank among"),
        ([".model:step", *STEP], 2, "expected module:function"),
        (["model:step", "--plot=error.csv"], 2, "^replay: expected --plot to end in .*png"),
        (["model:step", "--plot=absent/error.png"], 2, "^replay: expected --plot in a folder"),
        (["model:step", "--atol=small"], 2, "expected a number from 0"),
        (["model:step", "--rtol=nan"], 2, "expected a number from 0"),
    ],
)
def test_status_and_report(replay, arguments, status, pattern):
    found, output = replay(*arguments)
    assert found == status, output
    assert re.search(pattern, output, re.DOTALL), output


@pytest.mark.parametrize(
    "vendor", [pytest.param("cuda", marks=needs_cuda), pytest.param("sycl", marks=needs_sycl)]
)
def test_a_host_recording_replays_on_a_gpu(replay, vendor):
    status, output = replay("model:on_gpu", *STEP, "--device=gpu")
    assert status == 0, output


def test_it_plots_the_error(replay, tmp_path):
    assert replay("model:drifts", *STEP, "--plot=error.png")[0] == 1
    assert (tmp_path / "error.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("target", "command", "answer"),
    [("drifts", "p heat[0, 0] * 100", "50.0"), ("logs", "up\np flag * 1234", "1234")],
)
def test_the_debugger_stops_in_the_function(replay, target, command, answer):
    arguments = ["-m", "viewbridge", "replay", STORED, f"model:{target}", *STEP, "--pdb"]
    result = subprocess.run(
        [sys.executable, *arguments], input=f"{command}\nc\n", capture_output=True, text=True
    )
    assert (result.returncode, answer in result.stdout) == (1, True), result.stdout + result.stderr


def test_an_array_that_was_passed_twice_is_one_array_again(replay, tmp_path):
    function = "def both(a, b):\n    b[...] = a[0] + 1\n"
    (tmp_path / "model.py").write_text(function)
    path = record(tmp_path, function + "x = vb.zeros(3)\ncall(both, x, x[:])")
    assert replay("model:both", path=path)[0] == 0


def test_it_names_the_run_and_the_step_of_the_worst_element(replay, tmp_path):
    (tmp_path / "model.py").write_text("def count(x, step):\n    x[...] = 1\n")
    code = """
for step in 3, 9, 5:
    in_child(lambda: (vb.set_step(step), call(count, vb.zeros(2), step)))
"""
    output = replay("model:count", path=record(tmp_path, code))[1]
    assert "worst of x is in call 0 of rank 0 in run 2, at step 9 (--calls 1:2)" in output


def compare(actual, expected, rtol=0, atol=0):
    """The elements outside the tolerance, and the other figures."""
    figures = _core.Figures()
    figures.element_tolerance("", atol, rtol)
    outside = figures.add("y", actual, expected, None, False, 0, 0)[2]
    return outside, figures.fields()["y"]


@pytest.mark.parametrize("dtype", [*DTYPES, "bfloat16"])
def test_errors_are_measured_as_numpy_would(dtype):
    actual = (ramp((4, 5), "c16" if dtype[0] == "c" else "f8") / 7).astype(dtype)
    expected = ramp((4, 5)) / 5
    errors = actual.astype("c16") - expected
    squares = (abs(errors) ** 2).mean()
    outside, found = compare(actual, expected, atol=0.5)
    assert outside == (abs(errors) > 0.5).sum()
    assert [found[key] for key in ("max_error", "rms_error", "bias", "r_squared")] == pytest.approx(
        [abs(errors).max(), squares**0.5, errors.real.mean(), 1 - squares / expected.var()]
    )


@pytest.mark.parametrize("scale", [1e-30, 1, 1e30])
def test_figures_by_level_keep_their_digits_over_many_calls_at_any_scale(scale):
    random = np.random.default_rng(17)
    truth = scale * (1e5 + random.normal(size=(40, 6, 3)) * [1, 2, 30])
    errors = scale * random.normal(0.1, 0.5, truth.shape)
    figures = _core.Figures()
    figures.along(-1)
    for call, part in enumerate(np.split(np.arange(40), [1, 1, 7, 30])):
        figures.add("y", (truth + errors)[part], truth[part], None, False, call, 0)
    levels = figures.fields()["y"]["levels"]
    for key, wanted in {
        "bias": errors.mean((0, 1)),
        "scale": truth.std((0, 1)),
        "r_squared": 1 - (errors**2).mean((0, 1)) / truth.var((0, 1)),
    }.items():
        np.testing.assert_allclose([level[key] for level in levels], wanted, rtol=1e-8)


def test_the_columns_of_a_surface_field_are_not_its_levels():
    figures = _core.Figures()
    figures.along(-1)
    for name, shape in {"rain": 50, "heat": (50, 3), "profile": 3}.items():
        figures.add(name, np.ones(shape), np.ones(shape), None, False, 0, 0)
    assert [len(field["levels"]) for field in figures.fields().values()] == [0, 3, 3]


def test_special_values_and_large_integers_compare_exactly():
    special = np.array([np.nan, np.inf, -np.inf, -6e-8, 65504], "f2")
    assert compare(special, special.astype("f8"))[1]["max_error"] == 0
    assert compare(special[:3], special[2::-1], 1, 1)[0] == 2
    assert compare(2**62 + 1, 2**62)[1]["max_error"] == 1
    assert compare(np.array([10**9 + 1]), np.array([10**9]), rtol=1e-7)[0] == 1


@pytest.mark.parametrize("fill", [np.nan, -9999, 1e20, -1e34, 1e36, 9.969209968386869e36])
def test_a_land_mask_hides_no_error_at_sea(fill):
    truth = np.array([-1e-8, 1e-8, *[fill] * 98])
    actual = np.where(np.arange(100) < 2, truth + 3e-9, truth).astype("f4")
    figures = _core.Figures()
    figures.tolerance("", 0.2)
    figures.add("y", actual, truth, None, False, 0, 0)
    found = figures.fields()["y"]
    shares = [found[key] / 1e-8 for key in ("scale", "rms_error", "bias")]
    assert (shares, "RMS error" in found["fault"]) == (pytest.approx([1, 0.3, 0.3]), True)
    assert compare(np.zeros(100), truth, atol=1)[0] == 98


def test_a_call_may_raise_again_but_not_lose_its_result(replay):
    assert replay("model:broken")[0] == 0
    status, output = replay("model:forgets", "--function", "model.total")
    assert (status, "got NoneType" in output) == (1, True)


SCALINGS = """
@vb.takes("numpy")
def fills(x, factor, y):
    y[...] = factor * x

@vb.takes("numpy")
def returns(x, factor):
    return factor * x

for rows in range(3):
    x = np.arange(rows * 2.0).reshape(rows, 2)
    call(fills, read(vb.asview(x)), 3.0, out(vb.zeros((rows, 2), layout=vb.LayoutLeft)))
    vb._core.call_as_host("model.returns", returns, [x, 3.0], {}, {}, True)
"""


@pytest.mark.parametrize("device", ["cpu", on_gpu("gpu")])
@pytest.mark.parametrize("function", ["model.fills", "model.returns"])
def test_an_onnx_file_replays_the_calls_of_a_function(replay, tmp_path, function, device):
    path = record(tmp_path, SCALINGS)
    for inputs, node, status, pattern in [
        ("double[n, 2] x, double a", "Mul(x, a)", 0, "passed: 3 calls"),
        ("double[n, 2] x, double a", "Add(x, a)", 1, "FAILED: 2 of 3 calls"),
        ("double[n, 2] x", "Neg(x)", 1, "expected one argument for each input"),
    ]:
        graph = f"g ({inputs}) => (double[n, 2] y) {{ y = {node} }}"
        model = onnx.parser.parse_model('<ir_version: 8, opset_import: ["" : 17]>' + graph)
        onnx.save(model, tmp_path / "model.onnx")
        found, output = replay(
            "model.onnx", f"--function={function}", f"--device={device}", "--rtol=0", path=path
        )
        assert (found, pattern in output) == (status, True), output


STEADY = """
import numpy as np
import viewbridge as vb

@vb.takes("numpy")
def step(t, q, dt, dq, mask, warms=1.0, moistens=1.0):
    t += warms * 1e-6 * q
    dt[...] = 100 * q
    dq[...] = moistens * 1e-8 * q
    mask[...] = q > 1

def variant(**factors):
    return vb.takes("numpy")(lambda *fields: step(*fields, **factors))
dry, cold = variant(moistens=0.7), variant(warms=0)

def idle(t, q, *outs):
    return outs

@vb.takes("numpy")
def most(t, q, dt, dq, mask):
    step(t[:, 1:], q[:, 1:], dt[:, 1:], dq[:, 1:], mask[:, 1:])
    t[:, 0] += 1e-6 * q[:, 0]
"""
STEADY_RUN = """
from model import step
t, q = vb.asview(np.full((4, 3), 280.0)), read(vb.asview(np.arange(12.0).reshape(4, 3)))
outs = [out(vb.zeros((4, 3), dtype)) for dtype in ("f8", "f4", "bool")]
for _ in range(3):
    call(step, t, q, *outs)
"""


@pytest.fixture(scope="module")
def steady(tmp_path_factory):
    """A run whose outputs are the same in each call, so that the old values would pass."""
    folder = tmp_path_factory.mktemp("steady")
    (folder / "model.py").write_text(STEADY)
    return record(folder, STEADY_RUN)


@pytest.mark.parametrize(
    ("arguments", "status", "pattern"),
    [
        ("step --along=1", 0, r"level of dq\n.*  2\n.*passed"),
        ("idle --calls=1: --tolerance=inf", 1, "dt: 24 of 24 .*dq: 24 of 24 .*mask: 24 of 24"),
        ("most --atol=inf", 1, "FAILED: dq: 12 of 36 elements were not written"),
        ("cold --tolerance=0.9", 1, "FAILED: t: its RMS error"),
        ("dry", 1, r"worst of dq .* at \(3, 2\) in call 0.*FAILED: dq: its largest.*3 of 3 calls"),
        ("dry --atol=1e-3", 1, "FAILED: dq: .* too wide for this one"),
        ("dry --tolerance=0.1", 1, "FAILED: dq: its RMS error is .* 0.564 of its scale"),
        ("dry --tolerance=0.1 --tolerance dq=0.6", 0, "passed"),
        ("dry --atol dq=4e-8", 0, "passed"),
        ("dry --rtol dq=0.29", 1, "FAILED: dq: 33 of 36 elements are past"),
        ("dry --tolerance dT=1", 2, r"\['t', 'dt', 'dq', 'mask'\], got one for 'dT'"),
        ("dry --steps=5:", 2, "have the host call set_step"),
        ("dry --along=level", 2, "expected an axis"),
    ],
)
def test_no_field_hides_behind_old_values_or_a_larger_one(
    replay, steady, tmp_path, arguments, status, pattern
):
    (tmp_path / "model.py").write_text(STEADY)
    found, output = replay(*f"model:{arguments}".split(), path=steady)
    assert found == status, output
    assert re.search(pattern, output, re.DOTALL), output
