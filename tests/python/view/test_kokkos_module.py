"""`import kokkos`: pykokkos-base's interface, without its faults."""

import gc
import itertools
import pickle
import weakref

import numpy as np
import pytest

import kokkos
import viewbridge as vb
from project import run_python

NAMES = """
    initialize finalize is_initialized is_finalized array unmanaged_array deep_copy create_mirror
    create_mirror_view convert_dtype read_dtype get_dtype get_layout get_execution_space
    get_memory_space get_memory_trait get_host_accessible get_device_available
    get_execution_space_available get_memory_space_available get_layout_available
    get_memory_trait_available version version_info build_info max_concrete_rank backend_version
    complex_float32 complex_float64 dtype dtypes device devices memory_space memory_spaces layout
    layouts memory_trait memory_traits signed_char short int long unsigned_char unsigned_short
    unsigned unsigned_int unsigned_long float double complex_float_dtype complex_double_dtype Serial
    Threads OpenMP Cuda HPX HIP SYCL OpenMPTarget DefaultExecutionSpace DefaultHostExecutionSpace
    Host HBWSpace OpenMPTargetSpace DefaultMemorySpace DefaultHostMemorySpace Managed Unmanaged
    Aligned Atomic RandomAccess Restrict
"""


def test_every_name_is_there_and_in_libpykokkos():
    from kokkos import libpykokkos

    for name in NAMES.split():
        assert getattr(kokkos, name) is getattr(libpykokkos, name)
    assert (len(kokkos.dtypes), kokkos.float, kokkos.int) == (12, kokkos.float32, kokkos.int32)
    assert isinstance(kokkos.backend_version.openmp, int)


@pytest.mark.parametrize("name", ["random_pool", "KokkosExecutionSpace_OpenMP", "KokkosView_int8"])
def test_what_only_pykokkos_kernels_use_says_so(name):
    with pytest.raises(AttributeError, match="original pykokkos-base"):
        getattr(kokkos, name)


@pytest.mark.parametrize(
    ("query", "members"),
    [
        (kokkos.get_dtype, kokkos.dtypes),
        (kokkos.get_layout, kokkos.layouts),
        (kokkos.get_execution_space, kokkos.devices),
        (kokkos.get_memory_space, kokkos.memory_spaces),
        (kokkos.get_memory_trait, kokkos.memory_traits),
    ],
)
def test_a_value_gives_its_name_and_a_name_its_integer(query, members):
    assert [query(query(member)) for member in members] == list(range(len(members)))
    with pytest.raises(ValueError, match="got 'nothing'"):
        query("nothing")


def test_dtypes_convert_to_numpy_and_back():
    assert kokkos.convert_dtype(kokkos.float) is np.float32
    assert all(kokkos.read_dtype(kokkos.convert_dtype(d)) is d for d in kokkos.dtypes)


def test_whatever_is_reported_available_can_be_allocated():
    for space, layout, trait, dynamic in itertools.product(
        filter(kokkos.get_memory_space_available, kokkos.memory_spaces),
        filter(kokkos.get_layout_available, kokkos.layouts),
        filter(kokkos.get_memory_trait_available, kokkos.memory_traits),
        [False, True],
    ):
        view = kokkos.array("v", [2, 3], space=space, layout=layout, trait=trait, dynamic=dynamic)
        view[[1, 2]] = 4
        assert (view.memory_space, view.layout, view.memory_trait) == (space, layout, trait)
        assert (view.shape, view.dynamic, view[1, 2], view[0, 0]) == ([2, 3], dynamic, 4, 0)
        assert hasattr(view, "__array_interface__") == kokkos.get_host_accessible(space)


def test_the_first_argument_is_a_label_a_shape_or_an_array():
    assert kokkos.array("name", (2,)).label == kokkos.array([2], label="name").label == "name"
    view = kokkos.array([2, 3], dtype=kokkos.int, order="F", space=kokkos.Serial)
    assert view.cpp_type == "Kokkos::View<int32_t**, Kokkos::LayoutLeft, Kokkos::HostSpace>"
    assert (type(view.shape), kokkos.array([1] * 8).ndim) == (type(kokkos.array(view).shape), 8)
    assert isinstance(view.shape, list)


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (["name"], {}, "a shape or an array"),
        ([[2]], {"order": "K"}, "'C' or 'F'"),
        ([[2]], {"space": kokkos.HBWSpace}, "HBWSpace is not available. Use one of: HostSpace"),
        ([[2]], {"layout": kokkos.LayoutStride}, "LayoutRight or LayoutLeft"),
        ([np.ones(2), [3]], {}, "room for shape"),
    ],
)
def test_a_bad_array_is_refused(arguments, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        kokkos.array(*arguments, **options)


def test_a_wrapped_array_is_held_and_keeps_its_strides():
    array = np.arange(12, dtype="i4").reshape(3, 4)[:, ::2]
    watch, view = weakref.ref(array), kokkos.unmanaged_array(array, dtype=kokkos.int32)
    del array
    gc.collect()
    view[0, 0] = 9
    assert (view[2, 1], watch()[0, 0]) == (10, 9)
    with pytest.warns(UserWarning, match="LayoutLeft cannot apply"):
        assert kokkos.array(watch(), layout=kokkos.LayoutLeft)[2, 1] == 10


def test_mirrors_copy_as_methods_and_not_as_functions():
    view = kokkos.array(np.ones(2))
    assert (view.create_mirror()[0], kokkos.create_mirror(view)[0]) == (1, 0)
    assert kokkos.create_mirror_view(view).data.ptr == view.data.ptr
    other = kokkos.array([2])
    other.deep_copy(view)
    kokkos.deep_copy(view, 3)
    assert (list(other), list(view)) == ([1, 1], [3, 3])


def test_complex_elements_are_kokkos_scalars():
    view = kokkos.array([1], dtype=kokkos.complex_float32_dtype)
    view[0] = kokkos.complex_float32(1, 2)
    value = view[0] * 2 + view[0]
    value.imag_set(5)
    assert (type(value), value.real_const(), value.imag_const()) == (kokkos.complex_float32, 3, 5)


def test_its_views_are_viewbridges_too():
    view = pickle.loads(pickle.dumps(kokkos.array("name", [2], trait=kokkos.Atomic)))
    assert (view.label, view.trait, view.space == vb.HostSpace) == ("name", kokkos.Atomic, True)
    assert type(vb.asview(view)) is vb.View
    assert vb.asview(view).shape == (2,)


def test_importing_it_leaves_the_environment_alone():
    code = "import os; before = dict(os.environ); import kokkos; print(before == dict(os.environ))"
    assert run_python(code) == "True\n"
