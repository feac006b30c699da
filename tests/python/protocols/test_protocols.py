"""DLPack, the buffer protocol and the array interfaces, in both directions."""

import io
import types
import weakref

import jax.numpy as jnp
import numpy as np
import pytest
import torch

import viewbridge as vb
from c_structs import Legacy, pointer_in
from project import HAS_CUDA, address, load, needs_cuda, needs_sycl
from spaces import CUDA, DEVICE_ONLY, DTYPES, SYCL, assert_holds, holding, ramp

if HAS_CUDA:
    import cupy as cp

SLICES = [np.s_[...], np.s_[1:, ::2], np.s_[::-1], np.s_[:0], np.s_[1, 2, ...]]


class Producer:
    """Offers one array through DLPack alone."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


class OldProducer(Producer):
    def __dlpack__(self, stream=None):
        return self.array.__dlpack__()


class LegacyAnswer(Producer):
    def __dlpack__(self, **options):
        return self.array.__dlpack__()


def with_interface(array):
    return types.SimpleNamespace(__array_interface__=array.__array_interface__, array=array)


def with_struct(array):
    return types.SimpleNamespace(__array_struct__=array.__array_struct__)


def with_method(array):
    return types.SimpleNamespace(__array__=array.__array__)


HOST_PRODUCERS = [np.asarray, Producer, memoryview, with_interface, with_struct, with_method]
PRODUCERS = [*HOST_PRODUCERS, OldProducer, LegacyAnswer]


@pytest.mark.parametrize("producer", PRODUCERS)
@pytest.mark.parametrize("consumer", [vb.to_numpy, np.asarray, np.from_dlpack])
def test_round_trips_share_memory(producer, consumer):
    for dtype in DTYPES:
        for index in SLICES:
            source = np.arange(12).reshape(3, 4).astype(dtype)[index]
            result = consumer(vb.asview(producer(source)))
            np.testing.assert_array_equal(result, source, strict=True)
            assert source.size == 0 or address(result) == address(source)


@pytest.mark.parametrize("producer", HOST_PRODUCERS)
def test_read_only_survives(producer):
    view = vb.asview(producer(np.frombuffer(bytes(8))))
    assert view.readonly
    assert not any(read(view).flags.writeable for read in (vb.to_numpy, np.asarray, np.from_dlpack))
    with pytest.raises(BufferError, match="read-only"):
        view.__dlpack__()


def test_each_protocol_is_offered_only_where_it_is_true(memory_space):
    view = vb.zeros(2, space=memory_space)
    names = ["__array_interface__", "__cuda_array_interface__", "__sycl_usm_array_interface__"]
    offered = [memory_space not in DEVICE_ONLY, memory_space in CUDA, memory_space in SYCL]
    assert [hasattr(view, name) for name in names] == offered
    # None of the three has a word for bfloat16.
    assert not any(hasattr(vb.zeros(2, "bfloat16", space=memory_space), name) for name in names)
    if memory_space in DEVICE_ONLY:
        for reader in (memoryview, np.asarray):
            with pytest.raises((BufferError, vb.ConversionError), match="device memory"):
                reader(view)


def test_from_dlpack_reads_dlpack_alone(memory_space):
    view = holding(ramp((2, 3)), memory_space)[::-1]
    shared = vb.from_dlpack(Producer(view))
    assert shared.data.ptr == view.data.ptr
    assert_holds(shared, ramp((2, 3))[::-1])
    with pytest.raises(vb.ConversionError, match=r"__dlpack__, got bytes\. Use asview"):
        vb.from_dlpack(b"bytes")


@needs_sycl
def test_dpnp_and_dlpack_share_in_both_directions():
    import dpnp

    array = dpnp.arange(6.0)[::-2]
    shared = dpnp.from_dlpack(vb.from_dlpack(Producer(array)))
    shared += 1
    assert array.asnumpy().tolist() == [6, 4, 2]


@needs_sycl
def test_a_dpnp_array_is_read_after_its_own_queue_and_comes_back_on_it():
    import dpctl
    import dpnp

    queue = dpctl.SyclQueue(property="in_order")
    array = dpnp.zeros(4_000_000, usm_type="shared", sycl_queue=queue)
    view = vb.asview(array)
    for _ in range(20):
        array += 1
    assert view[-1] == 20
    assert view.to_dpnp().sycl_queue == queue


def test_a_jax_array_is_read_only():
    view = vb.asview(jnp.arange(3.0))
    assert view.readonly
    assert vb.to_numpy(view, copy=True).tolist() == [0, 1, 2]


@pytest.mark.parametrize("max_version", [None, (1, 0)])
@pytest.mark.parametrize("consumed", [False, True])
def test_a_capsule_releases_its_view_once(max_version, consumed):
    space = load("with_pybind11").Host
    space.hold(space.generate(1, 1))
    capsule = space.held().__dlpack__(max_version=max_version)
    assert ("versioned" in repr(capsule)) == (max_version is not None)
    if consumed:
        view = vb.asview(capsule)
        with pytest.raises(vb.ConversionError, match="unused DLPack capsule"):
            vb.asview(capsule)
        assert space.use_count() == 2
        del view
    del capsule
    assert space.use_count() == 1


def test_an_imported_producer_is_released():
    array = np.ones(1)
    watch = weakref.ref(array)
    view = vb.asview(Producer(array))
    del array
    assert watch() is not None
    del view
    assert watch() is None


def test_dlpack_copies_to_the_host_only_if_it_must(memory_space):
    view = holding(ramp((2, 3)), memory_space)
    array = np.from_dlpack(view.T, device="cpu")
    assert array.tolist() == ramp((2, 3)).T.tolist()
    assert (array.ctypes.data != view.data.ptr) == (memory_space in DEVICE_ONLY)
    if memory_space in DEVICE_ONLY:
        with pytest.raises(BufferError, match="leave out copy=False"):
            np.from_dlpack(view, device="cpu", copy=False)


def test_dlpack_copies_to_the_host_on_request(space):
    copy = np.from_dlpack(space.held(), device="cpu", copy=True)
    copy[0, 0] = 9
    assert (copy[1, 2], space.read(0, 0)) == (5, 0)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"dl_device": (2, 7)}, "cannot move"),
        ({"dl_device": "cpu"}, "two integers"),
        ({"max_version": 1}, "two integers"),
        ({"stream": "default"}, "stream must be"),
    ],
)
def test_dlpack_refuses_bad_requests(space, options, message):
    with pytest.raises(BufferError, match=message):
        space.held().__dlpack__(**options)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: None, "expected an array, got NoneType"),
        (lambda: np.ones(2, ">f8"), "native byte order"),
        (lambda: np.ones(2, np.longdouble), "float128"),
        (lambda: np.array(["a"]), "<U1"),
        (lambda: np.zeros(2, "f8,u1")["f0"], r"whole elements of 8 bytes.*\(9,\)"),
        (lambda: np.ones([1] * 9), "rank from 0 to 8, got 9"),
        (lambda: np.ma.ones(2), "mask"),
        (lambda: torch.ones(2, dtype=torch.complex64).conj(), "resolve_conj"),
        (lambda: torch.ones(2, dtype=torch.complex64).conj().imag, "resolve_neg"),
        (lambda: torch.ones(2).to_sparse(), "did not share.*strided"),
        (lambda: torch.ones(2).to(torch.float8_e5m2), "DLPack type"),
    ],
)
def test_what_no_view_can_be_is_refused_by_name(make, message):
    with pytest.raises(vb.ConversionError, match=f"^asview: .*{message}"):
        vb.asview(make())


def test_a_buffer_reader_that_ignores_the_type_is_refused():
    view = vb.asview(np.ones(1))
    with pytest.raises(BufferError, match="memoryview"):
        io.BytesIO().write(view)
    assert io.BytesIO().write(memoryview(view)) == 8


def test_a_cast_is_never_silent():
    view = vb.asview(torch.ones(2, dtype=torch.bfloat16))
    assert np.asarray(view, np.float32).tolist() == [1, 1]
    with pytest.raises(ValueError, match="copies"):
        view.__array__(np.float32, copy=False)


@needs_cuda
def test_an_array_on_another_device_is_refused():
    capsule = cp.ones((1, 2)).__dlpack__()
    Legacy.from_address(pointer_in(capsule, Legacy.name)).tensor.device[1] = 5
    with pytest.raises(TypeError, match="expected device 0, got device 5"):
        load("with_pybind11").Cuda.hold(capsule)


@needs_cuda
def test_the_default_stream_is_1_and_never_0():
    class Recorder(Producer):
        def __dlpack__(self, **options):
            self.stream = options["stream"]
            return super().__dlpack__(**options)

    recorder = Recorder(cp.ones(1))
    view = vb.asview(recorder)
    assert recorder.stream == 1
    with pytest.raises(BufferError, match="default stream is 1"):
        view.__dlpack__(stream=0)


def test_a_host_address_in_the_cuda_interface_is_refused():
    array = np.ones(2)
    producer = types.SimpleNamespace(__cuda_array_interface__=array.__array_interface__)
    with pytest.raises(vb.ConversionError, match="not CUDA memory"):
        vb.asview(producer)


@needs_cuda
def test_a_reversed_cupy_array_has_its_values():
    view = vb.asview(cp.arange(6.0).reshape(2, 3)[:, ::-1])
    assert view.to_numpy(copy=True).tolist() == [[2, 1, 0], [5, 4, 3]]
