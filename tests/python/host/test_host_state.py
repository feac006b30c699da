"""A model leaves the host's OpenMP settings, CPUs and floating-point state as they were.

The host's OpenMP is in a library of its own, which the code that calls Python knows nothing of.
"""

import importlib.metadata
import os
import re
import sys

import pytest

from plugin_steps import LOADER, PLUGIN, run_plugin
from project import MODULES, PROGRAMS, needs_sycl, run

OPENMP = PROGRAMS / "libopenmp_host.so"
LIBRARIES = f"import ctypes, os; omp, libm = map(ctypes.CDLL, [{str(OPENMP)!r}, 'libm.so.6'])"
PIN = "os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])"
DIVIDE = "import torch; assert (1 / torch.zeros(1 << 20)).isinf().all()"
REPORT = "omp.run_step(b'report')"
MEDDLE = (
    "omp.omp_set_num_threads(2); omp.omp_set_dynamic(1); omp.omp_set_max_active_levels(3); "
    "omp.omp_set_schedule(3, 7); libm.sched_setaffinity(0, 128, "
    "(1 << min(os.sched_getaffinity(0))).to_bytes(128, 'little'))"
)


@pytest.fixture(autouse=True)
def _with_default_openmp(monkeypatch):
    for name in "OMP_NUM_THREADS", "MKL_NUM_THREADS":
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("OMP_WAIT_POLICY", "passive")


def state_without_python(host, **variables):
    return run(LOADER, OPENMP, *host, "report", env=os.environ | variables).stdout


def assert_host_is_unchanged(host, *steps, **variables):
    after = run_plugin(OPENMP, *host, PLUGIN, "session", *steps, OPENMP, "report", **variables)
    assert after == state_without_python(host, **variables)


@pytest.mark.parametrize(
    "host",
    [["5"], ["3", "trap_everywhere", "1"], ["2", "trap_in_workers"]],
    ids=" ".join,
)
def test_pytorch_borrows_the_team_and_gives_it_back(host):
    assert_host_is_unchanged(host, "import torch", f"torch.set_flush_denormal(True); {DIVIDE}")


def assert_traps_were_off_and_host_is_unchanged(output, host, **variables):
    """`output` is a report from inside a call, and then one from the host."""
    after = state_without_python(host, **variables)
    assert output == re.sub(r"traps \d+", "traps 0", after) + after


def test_each_setting_is_restored():
    host = ["3", "trap_here"]
    output = run_plugin(
        OPENMP, *host, PLUGIN, "session", LIBRARIES, REPORT, MEDDLE, OPENMP, "report"
    )
    assert_traps_were_off_and_host_is_unchanged(output, host)


@needs_sycl
def test_intels_runtime_is_restored_too():
    files = importlib.metadata.files("intel-openmp")
    (runtime,) = (str(file.locate()) for file in files if file.name == "libiomp5.so")
    host = ["3", "trap_everywhere"]
    steps = [PLUGIN, "session", LIBRARIES, REPORT, "omp = ctypes.CDLL(None)", MEDDLE]
    output = run_plugin(OPENMP, *host, *steps, OPENMP, "report", LD_PRELOAD=runtime)
    assert_traps_were_off_and_host_is_unchanged(output, host, LD_PRELOAD=runtime)


def test_workers_that_start_in_a_call_inherit_nothing_from_the_model():
    model = f"{PIN}; omp.run_step(b'round_up'); {REPORT}"
    output = run_plugin(OPENMP, "3", PLUGIN, "session", LIBRARIES, model, OPENMP, "report")
    assert output.endswith(state_without_python(["3"]))


@pytest.mark.parametrize(
    "change",
    [
        "omp.omp_set_num_threads(2)",
        PIN,
        f"[{PIN.replace('(0, ', '(int(thread), ')} for thread in os.listdir('/proc/self/task')]",
        "__import__('meddler')",
    ],
    ids=["team size", "cpus", "cpus of the team", "import"],
)
def test_a_change_deep_in_a_tight_loop_is_undone(change, tmp_path):
    (tmp_path / "meddler.py").write_text(f"{LIBRARIES}; {MEDDLE}")
    model = f"def model(call):\n  if call == 1500: {change}"
    host = ["3", "report"]
    assert_host_is_unchanged(host, LIBRARIES, model, "tight_loop", PYTHONPATH=str(tmp_path))


def test_a_runtime_that_python_loads_does_not_bind_the_host():
    count = "import os; print(len(os.sched_getaffinity(0)))"
    output = run_plugin(PLUGIN, "session", count, LIBRARIES, count, OMP_PROC_BIND="true")
    before, after = output.split()
    assert after == before


def test_a_runtime_that_the_host_loads_later_is_found():
    steps = [PLUGIN, "session", OPENMP, "3", PLUGIN, LIBRARIES, MEDDLE, OPENMP, "report"]
    assert run_plugin(*steps) == state_without_python(["3"])


def test_a_model_keeps_its_own_team_size():
    steps = ["import torch; torch.set_num_threads(1)", "assert torch.get_num_threads() == 1"]
    assert_host_is_unchanged(["3"], *steps)


def test_a_callback_has_the_hosts_team_size():
    model = (
        "omp.omp_set_num_threads(1); model = lambda host: print(host(), omp.omp_get_max_threads())"
    )
    assert (
        run_plugin(OPENMP, "3", PLUGIN, "session", LIBRARIES, model, "offer_team_size") == "3 1\n"
    )


def test_the_c_interface_takes_the_same_care():
    script = f"""
{LIBRARIES}
import c_host
omp.run_step(b'3'), omp.run_step(b'trap_everywhere')
def model(xs, y):
    {REPORT}
    {MEDDLE}
    y[:] = 1
c_host.step(model)
{REPORT}
os._exit(0)  # Python's own end is not made for traps
"""
    output = run(sys.executable, "-c", script, cwd=MODULES).stdout
    assert_traps_were_off_and_host_is_unchanged(output, ["3", "trap_everywhere"])


def test_the_wrapped_function_still_pickles_and_refuses():
    check = (
        "import os, pickle, pytest\n"
        "assert pickle.loads(pickle.dumps(os.sched_setaffinity)) is os.sched_setaffinity\n"
        "pytest.raises(TypeError, os.sched_setaffinity, 'self', [0])\n"
        "pytest.raises(TypeError, os.sched_setaffinity)\n"
        "print('checked')"
    )
    assert run_plugin(PLUGIN, "session", check) == "checked\n"
