"""However a process ends, its status is 0 and nothing is on stderr.

A step is the name of one in tests/cpp/plugin.cpp, or Python that sees lifetime_scenes.py.
"""

import itertools
import os
import re
import sys
import venv
from pathlib import Path

import numpy as np
import pytest

import viewbridge as vb
from own_kokkos import copy_with_own_kokkos
from project import BUILD, HAS_CUDA, MODULES, SUPPORT, needs_cuda, run, run_python
from recorded_runs import run_script

PLUGIN = BUILD / "tests" / "cpp" / "libplugin.so"
SCENES = "from lifetime_scenes import *"
# What a Kokkos with CUDA says to any process that exits without finalizing it.
UNFINALIZED = "Kokkos::Cuda ERROR: Failed to call Kokkos::Cuda::finalize()\n"
SCRIPT = f"""{SCENES}
for text in sys.argv[1:]:
    step(text) if text.isidentifier() else exec(text)
"""


def run_steps(*command, **variables):
    variables |= {"PLUGIN": str(PLUGIN), "PYTHONPATH": str(SUPPORT)}
    result = run(*command, env=os.environ | variables)
    assert result.stderr.replace(UNFINALIZED, "") == ""
    return result.stdout


def embedded(*steps, start=("kokkos", "session"), **variables):
    return run_steps(PLUGIN.with_name("plugin_loader"), PLUGIN, *start, SCENES, *steps, **variables)


def extension(*steps, start=("kokkos", "session"), **variables):
    return run_steps(sys.executable, "-c", SCRIPT, *start, *steps, **variables)


def assert_only_late_calls_failed(output):
    assert all("Python is not running" in line for line in output.splitlines()), output


in_each_host = pytest.mark.parametrize("host", [embedded, extension])


def with_drops_between(ends):
    """Each holder loses its last reference before the first end, after each one, and at exit."""
    steps = ["hold", "hold", "give"] * (len(ends) + 2) + ["drop", "drop_on_thread", "drop()"]
    for index, end in enumerate(ends):
        has_python = "end_python" not in ends[: index + 1]
        steps += [end, "drop", "drop_on_thread"] + ["drop()"] * has_python
    return steps


@pytest.mark.parametrize(
    ("host", "ends"),
    [
        *(
            (embedded, e)
            for e in itertools.permutations(["end_kokkos", "end_session", "end_python"])
        ),
        *((embedded, e) for e in itertools.permutations(["end_kokkos", "end_session"])),
        *((extension, e) for e in itertools.permutations(["end_kokkos", "end_session"])),
    ],
    ids=lambda value: "-".join(value) if isinstance(value, tuple) else None,
)
def test_the_last_reference_dies_anywhere_in_every_order_of_ending(host, ends):
    assert host(*with_drops_between(ends)) == ""


def test_so_does_that_of_pytorch_and_jax():
    frameworks = "frameworks += [vb.to_torch, vb.to_jax]"
    steps = with_drops_between(["end_kokkos", "end_session"])
    assert embedded(frameworks, *steps, JAX_ENABLE_X64="1") == ""


def test_a_stray_environment_that_is_active_is_not_the_one_embedded(tmp_path, monkeypatch):
    stray = tmp_path / ".venv"
    venv.create(stray, symlinks=True)
    (next(stray.glob("lib/python*/site-packages")) / "numpy.py").touch()
    monkeypatch.chdir(tmp_path)
    variables = {"VIRTUAL_ENV": str(stray), "PATH": f"{stray}/bin:{os.environ['PATH']}"}
    assert Path(embedded("print(np.__file__, end='')", **variables)).samefile(np.__file__)


@in_each_host
def test_a_use_after_kokkos_has_ended_is_an_error(host):
    output = host("end_kokkos", "convert", "assert vb.linalg.inv(2 * np.eye(1)) == 0.5")
    assert re.fullmatch(r"error: __main__.seven, result: Kokkos is not initialized.*\n", output)


def test_a_use_after_python_has_ended_is_an_error():
    output = embedded("hold", "end_python", "sum", "session", "restart_python", "sum", "drop")
    reasons = re.findall(r"^error: viewbridge: Python (is not running|has ended)", output, re.M)
    assert reasons == ["is not running", "has ended", "has ended"]


DAEMONS = {
    "takes": "f = vb.takes('numpy')(nap); repeat(lambda: f(vb.zeros(1)))",
    "function": "model = nap; repeat(lambda: step('call'))",
    "callback": "model, inner = lambda x, f: f(False), nap; repeat(lambda: step('call'))",
    "producer": "repeat(lambda: vb.asview(SlowProducer()))",
    "release": "repeat(lambda: vb.asview(seven().view(SlowArray)))",
    "copy": "a, b = vb.zeros((2, 1 << 20)); repeat(lambda: vb.deep_copy(a, b))",
    "pool": "a = np.eye(4) + np.zeros((10_000, 1, 1)); repeat(lambda: vb.linalg.inv(a))",
    "tool": "vb.tools.set_allocate_data_callback(lambda *_: time.sleep(0.03)); "
    "repeat(lambda: vb.zeros(1))",
}


@in_each_host
@pytest.mark.parametrize("inside", DAEMONS)
def test_python_exits_while_a_daemon_thread_is_inside(host, inside):
    assert_only_late_calls_failed(host(DAEMONS[inside], "linger()"))


@in_each_host
def test_a_fork_and_the_exit_come_while_lapack_uses_its_threads(host):
    daemon = "a = np.eye(600); repeat(lambda: vb.linalg.matmul(a, a))"
    assert (
        host(
            daemon,
            "fork(lambda: vb.linalg.matmul(a, a))",
            OPENBLAS_NUM_THREADS="2",
            VIEWBRIDGE_LAPACK="scipy",
        )
        == ""
    )


@in_each_host
@pytest.mark.parametrize("model", ["nap", "lambda *_: None"])
def test_the_process_exits_while_a_thread_of_the_host_calls(host, model):
    assert host(f"model = {model}", "call_forever", "linger(); time.sleep(0.02)") == ""


@in_each_host
def test_the_process_exits_while_a_thread_that_it_will_join_releases(host):
    slowly = "seven = lambda: np.full(1, 7.0).view(SlowArray)"
    assert host(slowly, *["hold"] * 50, "linger()", "drop_all_on_worker") == ""


@in_each_host
def test_kokkos_ends_while_another_thread_releases(host):
    assert host("end_kokkos_during_release") == ""


def test_a_finalize_hook_may_import_a_view():
    steps = ["import_in_finalize_hook", "end_kokkos"]
    assert embedded(*steps, start=["session", "kokkos", "sum"]) == "hook\n"


@in_each_host
@pytest.mark.parametrize("call", ["call", "call_on_thread"])
def test_the_host_exits_inside_a_call(host, call):
    assert host("hold", "give", "model = lambda x, f: f(True)", call, "print('too far')") == ""


@in_each_host
def test_sys_exit_and_ctrl_c_inside_a_call_reach_the_host(host):
    output = host(
        "take_ctrl_c(); model = lambda x, f: f(False)",
        *("inner = lambda: sys.exit(3)", "call"),
        *("inner = lambda: signal.raise_signal(signal.SIGINT)", "call"),
        *("convert_after_ctrl_c", "sum", "end_kokkos"),
    )
    assert output.splitlines() == [
        "error: __main__.model: SystemExit: 3",
        "error: __main__.model: KeyboardInterrupt: ",
        "error: from_python: KeyboardInterrupt: ",
    ]


@pytest.mark.parametrize("module", ["with_pybind11", "with_nanobind"])
def test_they_pass_through_a_bound_function_as_themselves(module):
    output = run_python(f"""
import signal, sys, {module} as module
signal.signal(signal.SIGINT, signal.default_int_handler)
module.Host.hold(module.Host.generate(1, 1))
for model in lambda x: signal.raise_signal(signal.SIGINT), lambda x: sys.exit("3"):
    try:
        module.Host.call_function(model)
    except (KeyboardInterrupt, SystemExit) as request:
        print(repr(request))
module.Host.call_function(lambda x: module.finalize() or sys.exit())
print("too far")
""")
    assert output == "KeyboardInterrupt()\nSystemExit('3')\n"


@pytest.mark.parametrize("session", ["session", "session_on_thread"])
def test_a_child_that_python_knows_nothing_of_exits(session):
    handler = "import atexit; atexit.register(print, 'once')"
    steps = [handler, "hold", "give", "fork_while_gil_is_taken", "drop", "end_kokkos"]
    assert embedded(*steps, start=["kokkos", session]) == "once\n"


@in_each_host
def test_a_child_of_python_goes_on_whatever_other_threads_were_doing(host):
    steps = ["hold", "give", DAEMONS["pool"], "repeat(lambda: step('convert'))"]
    child = "lambda: (step('drop'), step('convert'), drop(), vb.linalg.inv(a))"
    output = host(*steps, f"fork({child}, 5)")
    output, refusals = re.subn(r".*not in the child of a fork\.\n", "", output)
    assert refusals == 5 * HAS_CUDA
    assert_only_late_calls_failed(output)


@needs_cuda
def test_a_child_loses_the_gpu_and_keeps_its_host_arrays():
    script = f"""
sys.path.append({str(MODULES)!r})
import with_pybind11 as module
views = [module.Host.generate(1, 2), module.Cuda.generate(1, 2), vb.zeros(2, space=vb.CudaSpace)]

def child():
    print(views[0].to_numpy().tolist())
    try:
        views[1].to_numpy(copy=True)
    except (RuntimeError, vb.ConversionError):
        print("no GPU")
    views.clear()
    vb.finalize()

fork(child)
print(views[1].to_numpy(copy=True).tolist())
"""
    assert extension(script, start=[]) == "[[0.0, 1.0]]\nno GPU\n[[0.0, 1.0]]\n"


@in_each_host
def test_a_recording_is_whole_after_a_fork_and_an_exit_in_mid_call(host, tmp_path):
    steps = ["model = lambda *_: None", "repeat(lambda: step('call'))", "fork(lambda: 0, 3)"]
    variables = {"VIEWBRIDGE_RECORD_FUNCTIONS": "__main__.model"}
    output = host(*steps, "linger()", VIEWBRIDGE_RECORD=str(tmp_path / "run.h5"), **variables)
    assert_only_late_calls_failed(output)
    numbers = [call["call"] for call in vb.Recording(tmp_path / "run.h5")]
    assert numbers == list(range(max(len(numbers), 1)))


def test_a_recording_cannot_begin_in_an_exit_handler(tmp_path):
    result = run_script(tmp_path, "import atexit; atexit.register(call, count, vb.zeros(1), 0)")
    assert "recording stopped: the first call came while Python" in result.stderr


def test_two_extensions_share_arrays_while_one_kokkos_has_ended(tmp_path):
    copy_with_own_kokkos("with_pybind11", tmp_path / "other")
    output = run_python(f"""
import sys; sys.path.append({str(tmp_path)!r})
import with_pybind11 as first, other.with_pybind11 as second
for giver, taker in (first, second), (second, first):
    taker.Host.hold(giver.Host.generate(1, 2))
arrays = [module.Host.held().to_numpy() for module in (first, second)]
first.finalize()
print(second.Host.multiply(*arrays).to_numpy().tolist(), second.Host.read(0, 1))
del arrays[0]
second.finalize()
print(arrays[0].tolist())
""")
    assert output == "[[0.0, 1.0]] 1.0\n[[0.0, 1.0]]\n"


def test_a_child_has_the_tools_whatever_another_thread_was_telling_them():
    steps = [
        f"sys.path.append({str(MODULES)!r}); import profiled; vb.initialize()",
        "vb.tools.Trace(os.devnull).start(); kernels = profiled.run_kernels_on_a_thread",
        "threading.Thread(target=kernels, args=('k', 1 << 30)).start(); time.sleep(0.02)",
        "fork(lambda: vb.zeros(1), 5)",
        "print('done', flush=True); os._exit(0)",
    ]
    assert extension(*steps, start=[]) == "done\n"
