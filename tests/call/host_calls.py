"""Calls as a C++ host makes them, in each library and on each side."""

import itertools

import numpy as np
import pytest
import torch

import viewbridge as vb
from project import needs_cuda, needs_sycl
from viewbridge._core import call_as_host

# What `takes` is told, and where the Views are.
NUMPY = [pytest.param(("numpy", vb.HostSpace), id="numpy")]
TORCH = [
    pytest.param(("torch", vb.HostSpace), id="torch"),
    pytest.param(("torch", vb.CudaSpace), id="torch-cuda", marks=needs_cuda),
]
CUPY = [pytest.param(("cupy", vb.CudaSpace), id="cupy", marks=needs_cuda)]
DPNP = [pytest.param(("dpnp", vb.SYCLDeviceUSMSpace), id="dpnp", marks=needs_sycl)]
JAX = [
    pytest.param(("jax", vb.HostSpace), id="jax"),
    pytest.param(("jax", vb.CudaSpace), id="jax-cuda", marks=needs_cuda),
]
MUTABLE = NUMPY + TORCH + CUPY


class Marked:
    def __init__(self, view, intent):
        self.view, self.intent = view[...], intent


def given(view):
    return Marked(view, "in")


def out(view):
    return Marked(view, "out")


def call(function, *arguments, wants_result=False, **named):
    intents = {}

    def unmarked(value):
        if isinstance(value, Marked):
            intents[id(value.view)] = value.intent
            return value.view
        if isinstance(value, dict):
            return {key: unmarked(entry) for key, entry in value.items()}
        return list(map(unmarked, value)) if type(value) is list else value

    unnamed, named = unmarked(list(arguments)), unmarked(named)
    return call_as_host("step", function, unnamed, named, intents, wants_result)


def field(values, space=vb.HostSpace, label="", **options):
    values = np.asarray(values, options.pop("dtype", "f8"))
    view = vb.empty(values.shape, values.dtype, space=space, label=label, **options)
    view[...] = values
    return view


def values_of(view):
    return view.to_numpy(copy=True).tolist()


def model(framework, source, **options):
    """`def step` with that source after its name. `xp` is the library; `calls` counts from 1."""
    scope = {"np": np, "torch": torch, "vb": vb, "calls": itertools.count(1)}
    module = {"jax": "jax.numpy", None: "numpy"}.get(framework, framework)
    imports = "import jax" if framework == "jax" else ""
    exec(f"import {module} as xp\n{imports}\ndef step{source}", scope)
    return vb.takes(framework, **options)(scope["step"]) if framework else scope["step"]
