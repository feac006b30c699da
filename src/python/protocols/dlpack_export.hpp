#pragma once

#include <viewbridge/abi.h>

#include "python/errors.hpp"
#include "python/protocols/dlpack_abi.hpp"

namespace viewbridge::python::dlpack {

/// The device that a View claims. PyTorch, CuPy and JAX each refuse the pinned or the managed
/// code, so pinned memory is presented as the host's, and managed memory as the GPU's.
Device device_of(const vb_array& array);

/// These hold `view`, and order nothing.
Versioned* make_versioned(nb::handle view, Device device);
nb::object make_legacy_capsule(nb::handle view, Device device);

/// A capsule that owns `managed`, which anyone may have made.
nb::object make_capsule(Versioned* managed);

/// `View.__dlpack__`, as a plain method: nanobind's keywords would cost a third of the call.
PyObject* export_method(PyObject* view, PyObject* const* values, Py_ssize_t positional,
                        PyObject* keywords);

}  // namespace viewbridge::python::dlpack
