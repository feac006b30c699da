"""Pickles, also those that earlier releases stored."""

import pickle

import numpy as np
import pytest

import kokkos
import viewbridge as vb
from project import ROOT
from spaces import DTYPES, assert_holds, holding, ramp
from viewbridge._core import restore_view

STORED = ROOT / "tests" / "python" / "stored"


@pytest.mark.parametrize("layout", [vb.LayoutRight, vb.LayoutLeft])
def test_a_view_comes_back_as_it_was(memory_space, layout):
    for dtype in DTYPES:
        view = pickle.loads(pickle.dumps(holding(ramp((2, 3), dtype), memory_space, layout)))
        assert (view.label, view.space, view.layout) == ("field", memory_space, layout)
        assert_holds(view, ramp((2, 3), dtype))


@pytest.mark.parametrize("key", [np.s_[::-1, ::2], np.s_[:0], np.s_[1, 2, ...]])
@pytest.mark.parametrize("protocol", [0, pickle.HIGHEST_PROTOCOL])
def test_a_subview_stores_its_own_elements(memory_space, key, protocol):
    stored = pickle.dumps(holding(ramp((4, 6)), memory_space)[key], protocol)
    assert_holds(pickle.loads(stored), ramp((4, 6))[key])


def test_format_1_opens():
    plain, compatible = pickle.loads((STORED / "format_1.pickle").read_bytes())
    assert (plain.label, plain.layout) == ("field", vb.LayoutLeft)
    assert_holds(plain, ramp((2, 3)))
    assert (compatible.shape, compatible.trait, compatible.dynamic) == ([2], kokkos.Atomic, True)
    assert list(compatible) == [7, 8]


def test_values_from_a_missing_space_arrive_on_the_host():
    with pytest.warns(RuntimeWarning, match="restored in HostSpace: HIPSpace is not available"):
        view = restore_view(1, "", "uint8", (2,), "LayoutRight", "HIPSpace", 0, b"\1\2")
    assert (view.space, list(view)) == (vb.HostSpace, [1, 2])


@pytest.mark.parametrize(
    ("state", "message"),
    [
        ((2, "a later format"), "format 1, got format 2. Upgrade"),
        ((1, "", "uint8", (3,), "LayoutRight", "HostSpace", 0, b"\1"), "3 bytes.*damaged"),
    ],
)
def test_what_cannot_be_restored_is_refused(state, message):
    with pytest.raises(vb.ConversionError, match=f"^unpickling: .*{message}"):
        restore_view(*state)
