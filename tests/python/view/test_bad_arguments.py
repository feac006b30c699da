"""Junk for the arguments of an allocation, an index or a pickle."""

import warnings

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import viewbridge as vb
from claims import JUNK
from viewbridge._core import restore_view

STATE = (1, "field", "int16", (2, 3), "LayoutRight", "HostSpace", 0, bytes(range(12)))
OTHERS = st.sampled_from(
    [2, "uint8", "float32", (6,), (3, 2), (0, 2**61), (2**61,), (-2, -3), "LayoutLeft", bytes(12)]
)


@given(st.dictionaries(st.integers(0, 7), JUNK | OTHERS, max_size=3), st.sampled_from([8, 8, 7, 0]))
def test_a_damaged_pickle_is_refused_or_holds_what_it_says(changes, length):
    state = [changes.get(index, entry) for index, entry in enumerate(STATE)][:length]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "A pickled View is restored in HostSpace")
        try:
            view = restore_view(*state)
        except vb.ConversionError:
            assert changes or length != 8
            return
    order = "F" if state[4] == "LayoutLeft" else "C"
    assert (view.label, view.to_numpy().tobytes(order)) == (state[1], state[7])


OPTIONS = ["shape", "dtype", "space", "layout", "device", "label"]


@given(st.dictionaries(st.sampled_from(OPTIONS), JUNK, min_size=1, max_size=2))
def test_junk_for_an_allocation_is_refused_or_means_what_it_does_to_numpy(junk):
    options = {"shape": 2, "dtype": "f4"} | junk
    try:
        view = vb.zeros(**options)
    except vb.ConversionError:
        return
    shape = options["shape"]
    assert view.dtype == np.dtype(options["dtype"])
    assert view.shape == tuple(shape if hasattr(shape, "__len__") else [shape])


@pytest.mark.parametrize("key", [np.True_, np.array(True), torch.tensor(True)], ids=type)
def test_no_librarys_bool_is_taken_for_an_index(key):
    with pytest.raises(IndexError, match="For masks and lists"):
        vb.zeros(2)[key]


@pytest.mark.parametrize(
    ("action", "error", "message"),
    [
        (lambda huge: vb.zeros(huge), vb.ConversionError, "^zeros: .*63 bits, got a huge int"),
        (lambda huge: vb.zeros(2)[huge], IndexError, "a huge int is out of bounds"),
        (lambda huge: vb.deep_copy(vb.zeros(2), huge), vb.ConversionError, "float64 can hold"),
        (lambda huge: vb.zeros(2, "x" * 10**6), vb.ConversionError, r"got 'x{199}\.\.\.\.$"),
    ],
)
def test_a_value_too_long_to_print_still_gets_its_own_error(action, error, message):
    with pytest.raises(error, match=message):
        action(10**5000)
