"""Ordering between Kokkos and the frameworks, proved with slow kernels.

Each scenario returns what was read, which should be 1. It runs with events, with the fences that
other back ends use, and with the ordering taken out, where it has to read something else.
"""

import types

import pytest
import torch

import viewbridge as vb
from hooks import OrderingMode
from project import HAS_CUDA, address, needs_cuda
from scenes import CALLS, SLOW, CuPy, Scene, Torch, ordered_by

if HAS_CUDA:
    import cupy as cp

pytestmark = needs_cuda


@pytest.fixture(scope="module", params=[CuPy, Torch])
def framework(request):
    return request.param()


@pytest.fixture(params=["default-default", "default-own", "own-default", "own-own"])
def scene(request, framework):
    yield Scene(framework, *request.param.split("-"))
    torch.cuda.synchronize()


def prove(scene, scenario, can_race=True):
    def outcome(mode):
        scene.reset()
        with ordered_by(mode):
            return scenario()

    outcome(OrderingMode.events)  # loading a kernel or allocating may itself wait for the GPU
    assert (outcome(OrderingMode.events), outcome(OrderingMode.fences)) == (1, 1)
    # CUDA itself orders the two default streams, so that pair cannot lose a race.
    if can_race and (scene.kokkos_has_own_stream or scene.python_has_own_stream):
        assert outcome(OrderingMode.none) != 1, "this test would pass without any ordering"


@pytest.mark.parametrize(("how", "reader"), CALLS)
def test_python_sees_earlier_kernels(scene, how, reader):
    function = scene.callee(reader, scene.copy_to_result)

    def scenario():
        scene.simulation.write(1, SLOW)
        scene.simulation.call(how, function)
        return scene.python_saw()

    prove(scene, scenario)


@pytest.mark.parametrize(("how", "reader"), CALLS)
def test_the_next_kernel_sees_pythons_work(scene, how, reader):
    function = scene.callee(reader, scene.write_slowly)

    def scenario():
        scene.simulation.call(how, function)
        return scene.kokkos_sees()

    prove(scene, scenario)


@pytest.mark.parametrize(("how", "reader"), [*CALLS, ("out", "takes")])
def test_the_host_does_not_wait(scene, how, reader):
    function = scene.callee(reader, lambda x: x + 1 if how == "out" else scene.copy_to_result(x))
    for cycles in (0, 0, 10 * SLOW):
        scene.simulation.write(1, cycles)
        scene.simulation.call(how, function)
    assert scene.simulation.is_busy()
    with ordered_by(OrderingMode.fences):
        scene.simulation.call(how, function)
    assert not scene.simulation.is_busy(), "no wait fails this test"


@pytest.mark.parametrize("how", ["function", "instance"])
def test_a_thousand_rounds_lose_no_update(scene, how):
    def add_slowly(x):
        scene.framework.spin(20_000)
        x += 1

    function = scene.callee("takes", add_slowly)
    for turn in range(1000):
        scene.simulation.write(turn, 20_000)
        scene.simulation.call(how, function)
        assert scene.kokkos_sees() == turn + 1


def test_work_queued_before_an_exception_is_ordered(scene):
    function = scene.callee("takes", lambda x: (scene.write_slowly(x), 1 / 0))

    def scenario():
        with pytest.raises(RuntimeError, match="ZeroDivisionError"):
            scene.simulation.call("instance", function)
        return scene.kokkos_sees()

    prove(scene, scenario)


def test_an_array_kept_from_an_earlier_call_is_ordered(scene):
    kept = scene.framework.readers["to"](scene.simulation.view())

    def decrease_slowly():
        with scene.stream():
            scene.copy_to_result(kept)
            scene.framework.spin(2 * SLOW)
            kept[...] = scene.result - 1

    def scenario():
        scene.simulation.write(2, SLOW)
        scene.simulation.call("no_arguments", decrease_slowly)
        return scene.kokkos_sees()

    prove(scene, scenario)


def test_a_bare_call_that_keeps_its_array_is_ordered(scene):
    kept = []
    function = scene.callee("to", lambda x: (kept.append(x), scene.write_slowly(x)))

    def scenario():
        scene.simulation.call("pybind11", function)
        return scene.kokkos_sees()

    prove(scene, scenario)


def test_a_bare_call_that_keeps_its_view_as_well_is_ordered(scene):
    kept = []

    def function(view):
        with scene.stream():
            kept.extend([view, scene.framework.readers["to"](view)])
            scene.write_slowly(kept[-1])

    def scenario():
        scene.simulation.call("pybind11", function)
        return scene.kokkos_sees()

    prove(scene, scenario)


def test_wait_orders_work_outside_of_any_call(scene):
    view = scene.simulation.view()
    kept = scene.framework.readers["to"](view)

    def scenario():
        with scene.stream():
            scene.write_slowly(kept)
        scene.simulation.wait(view)
        return scene.kokkos_sees()

    prove(scene, scenario)


def test_a_returned_array_fills_out_in_order(scene):
    def function(view):
        return scene.slow_array()

    def scenario():
        scene.simulation.call("out", function)
        return scene.kokkos_sees()

    for _ in range(8):  # the next audit, which would wait, is call 16
        scenario()
    prove(scene, scenario)


@pytest.mark.parametrize("how", ["result", "argument", "interface"])
def test_kokkos_reads_an_array_after_its_producer(scene, how):
    def scenario():
        if how == "result":
            scene.simulation.call("result", scene.slow_array)
        elif how == "argument":
            scene.simulation.keep(scene.slow_array())
        else:
            array = scene.slow_array()
            with scene.stream():
                interface = array.__cuda_array_interface__
            scene.simulation.keep(
                types.SimpleNamespace(__cuda_array_interface__=interface, array=array)
            )
        scene.simulation.read_kept(0)
        seen = scene.simulation.seen()
        scene.simulation.drop_kept()
        return seen

    prove(scene, scenario)


def test_python_sees_the_kernels_of_a_bound_function(scene):
    array = scene.framework.empty()

    def scenario():
        array[...] = 0
        torch.cuda.synchronize()
        scene.simulation.write_array(array, 1, SLOW)
        with scene.stream():
            scene.copy_to_result(array)
        return scene.python_saw()

    prove(scene, scenario)


def test_memory_is_not_reused_while_a_kernel_reads_it(scene):
    def scenario():
        with scene.stream():
            scene.simulation.keep(scene.result * 0 + 1)
            torch.cuda.synchronize()
            scene.simulation.read_kept(SLOW)
            scene.simulation.drop_kept()
            successors = [scene.result * 0 for _ in range(4)]
        seen = scene.simulation.seen()
        del successors
        return seen

    prove(scene, scenario)


@pytest.mark.parametrize("reader", ["element", "deep_copy", "data"])
def test_viewbridges_own_reads_follow_both_sides(scene, reader):
    def read(view):
        if reader == "element":
            return view[0]
        if reader == "deep_copy":
            vb.deep_copy(target, view)
        else:
            cp.cuda.runtime.memcpy(address(scene.result), view.data.ptr, 8, 4)  # any direction
        return scene.python_saw()

    def after_kokkos():
        scene.simulation.write(1, SLOW)
        return read(field)

    def after_python():
        with scene.stream():
            scene.write_slowly(kept)
        return read(field)

    field, target = scene.simulation.view(), vb.asview(scene.result)
    kept = scene.framework.readers["to"](field)
    # These run on the legacy stream, which CUDA itself orders against the default ones.
    prove(scene, after_kokkos, scene.kokkos_has_own_stream)
    prove(scene, after_python, scene.python_has_own_stream)


def test_the_next_kernel_sees_a_deep_copy(scene):
    field, source = scene.simulation.view(), vb.asview(scene.result)

    def scenario():
        scene.slow_array()
        vb.deep_copy(field, source)
        return scene.kokkos_sees()

    prove(scene, scenario)


@pytest.mark.parametrize("space", ["CudaUVM", "CudaHostPinned"])
@pytest.mark.parametrize("reader", ["takes", "to_numpy", "memoryview", "kept"])
def test_the_host_reads_shared_memory_after_kernels(space, reader):
    scene = Scene(Torch(), "own", "default", space)
    seen = []
    kept = scene.simulation.view().to_numpy() if reader == "kept" else None
    how, function = {
        "takes": ("instance", vb.takes("numpy")(lambda x: seen.append(x[0]))),
        "to_numpy": ("pybind11", lambda view: seen.append(view.to_numpy()[0])),
        "memoryview": ("function", lambda view: seen.append(memoryview(view)[0])),
        "kept": ("no_arguments", lambda: seen.append(kept[0])),
    }[reader]

    def scenario():
        scene.simulation.write(1, SLOW)
        scene.simulation.call(how, function)
        return seen[-1]

    prove(scene, scenario)


@pytest.mark.parametrize("how", ["function", "instance"])
def test_a_function_may_capture_and_replay_a_cuda_graph(how):
    scene = Scene(Torch(), "own", "default")
    graphs = []

    @scene.takes
    def add(x):
        if not graphs:
            graphs.append(torch.cuda.CUDAGraph())
            with torch.cuda.graph(graphs[0]):
                x += 1
        graphs[0].replay()

    scene.simulation.write(1, SLOW)
    for _ in range(3):
        scene.simulation.call(how, add)
    assert scene.kokkos_sees() == 4


@pytest.mark.parametrize("way", ["generic", "set_stream", "accelerator", "use"])
def test_each_way_to_enter_a_stream_is_noticed(way):
    scene = Scene(CuPy() if way == "use" else Torch(), "own", "default")
    side = torch.Stream("cuda") if way in ("generic", "accelerator") else scene.framework.side

    @scene.takes
    def add(x):
        if way == "generic":
            with side:
                return scene.write_slowly(x)
        if way == "use":
            side.use()
        else:
            (torch.cuda if way == "set_stream" else torch.accelerator).set_stream(side)
        return scene.write_slowly(x)

    for expected in range(1, 7):
        scene.simulation.call("instance", add)
        assert scene.kokkos_sees() == expected
    assert torch.cuda.current_stream().cuda_stream == cp.cuda.get_current_stream().ptr == 0


@pytest.mark.parametrize("graph", [False, True])
def test_a_compiled_function_runs_on_the_instance(graph):
    scene = Scene(Torch(), "own", "default")
    double = vb.takes("torch", graph=graph)(torch.compile(lambda x: x * 2))
    for value in range(6):
        scene.simulation.write(value, SLOW)
        scene.simulation.call("out", double)
        assert scene.kokkos_sees() == 2 * value
