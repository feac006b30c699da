"""initialize and finalize, each time in a new process."""

import pytest

import viewbridge as vb
from own_kokkos import copy_with_own_kokkos
from project import needs_cuda, on_gpu, run_python


def test_without_any_kokkos_they_only_keep_track():
    output = run_python("""
import kokkos
for step in (kokkos.initialize, kokkos.initialize, kokkos.finalize, kokkos.finalize):
    print(step(), kokkos.is_initialized(), kokkos.is_finalized())
""")
    assert output.splitlines() == [
        "True True False",
        "False True False",
        "True False True",
        "False False True",
    ]


@pytest.mark.parametrize(
    "start", ["import ported, kokkos; kokkos.initialize()", "import kokkos; kokkos.initialize()"]
)
@pytest.mark.parametrize(("before", "warns"), [([], False), (["--"], True)])
def test_an_extension_is_driven_whenever_it_is_imported(start, before, warns):
    code = f"""{start}
import ported
print(ported.is_initialized(), ported.shows_warnings(), ported.in_HostSpace(3)[2, 1])
kokkos.finalize()
print(ported.is_initialized())
"""
    output = run_python(code, *before, "--kokkos-disable-warnings")
    assert output == f"True {warns} 2.0\nFalse\n"


@pytest.mark.parametrize("order", ["first, second", "second, first"])
def test_two_extensions_each_run_and_finalize_once(order, tmp_path):
    for package in ("first", "second"):
        copy_with_own_kokkos("ported", tmp_path / package)
    output = run_python(f"""
import importlib, sys, viewbridge as vb
sys.path.append({str(tmp_path)!r})
vb.initialize()
modules = [importlib.import_module(name + ".ported") for name in {order!r}.split(", ")]
views = [module.in_HostSpace(2) for module in modules]
for module in modules:
    module.print_at_finalize()
vb.finalize()
print([view[1, 1].item() for view in views], [module.is_initialized() for module in modules])
""")
    assert output == "end\nend\n[1.0, 1.0] [False, False]\n"


@pytest.mark.parametrize(
    "option",
    [
        "--kokkos-num-threads=0",
        "--kokkos-num-threads4",
        "--kokkos-device-id=x",
        "--kokkos-map-device-id-by",
        "--kokkos-disable-warnings=on",
        "--kokkos-tools-args=",
    ],
)
def test_an_option_on_which_kokkos_would_abort_raises(option):
    with pytest.raises(ValueError, match=f"^initialize: expected .*got '{option}'"):
        vb.initialize([option])


@needs_cuda
@pytest.mark.parametrize("space", ["CudaSpace", "CudaUVMSpace"])
@pytest.mark.parametrize("extension", ["", "import ported"])
def test_cupy_shares_a_new_array_which_outlives_finalize(space, extension):
    output = run_python(f"""{extension}
import cupy as cp, kokkos
kokkos.initialize()
view = kokkos.array("view", [5], dtype=kokkos.double, space=kokkos.{space})
arr = cp.array(view, copy=False)
kokkos.finalize()
print(arr, arr.data.ptr == view.data.ptr, view[4])
""")
    assert output == "[0. 0. 0. 0. 0.] True 0.0\n"


@pytest.mark.parametrize("space", ["HostSpace", on_gpu("CudaUVMSpace"), on_gpu("CudaSpace")])
def test_numpy_shares_or_copies_what_an_extension_generates(space):
    output = run_python(f"""
import kokkos, numpy as np
from ported import in_{space} as generate_view
kokkos.initialize()
view = generate_view(2)
print(np.array(view, copy=True).tolist(), view.shape, view.create_mirror_view()[[1, 0]])
try:
    print(np.array(view, copy=False).ctypes.data == view.data.ptr)
except ValueError as error:
    print("to_cupy" in str(error) and view.space == kokkos.CudaSpace)
kokkos.finalize()
""")
    assert output == "[[0.0, 0.0], [-1.0, 1.0]] [2, 2] -1.0\nTrue\n"
