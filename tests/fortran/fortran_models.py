"""The Python side of the Fortran scenes."""

import sys

import numpy as np

import viewbridge as vb


@vb.takes("numpy")
def require(expression, *a, **named):
    assert eval(expression, {"a": a, "named": named}), f"{expression}\n{a}\n{named}"


@vb.takes("numpy")
def count_up(*arrays):
    """From 1, in Fortran's order of the elements."""
    for array in arrays:
        array[...] = np.arange(1, array.size + 1).reshape(array.shape, order="F")


@vb.takes("numpy")
def flatten(array, size_and_values):
    size_and_values[: array.size + 1] = [array.size, *array.ravel("F")]


@vb.takes("numpy")
def address_of(array, address):
    address[...] = array.ctypes.data


@vb.takes("numpy")
def add(*terms):
    return sum(np.sum(term) for term in terms)


@vb.takes("numpy")
def root(x, root):
    return np.sqrt(x)


@vb.takes("numpy")
def divide_by_zero(x, y):
    with np.errstate(all="ignore"):
        y[...] = x / 0


def fail():
    raise ValueError("too cold")


def counted():
    pass


def count_open_models():
    return sys.getrefcount(counted) - REFERENCES_WITH_NO_MODEL


REFERENCES_WITH_NO_MODEL = sys.getrefcount(counted)
