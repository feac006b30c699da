// The callable that `viewbridge.takes` puts around a function.
#pragma once

#include "python/convention.hpp"
#include "python/errors.hpp"

namespace viewbridge::python {

struct Takes {
  PyObject base;
  vectorcallfunc vectorcall;
  PyObject* function;
  PyObject* attributes;
  PyObject* weak_references;
  Convention convention;
};

/// Null for any other object.
const Takes* as_takes(PyObject* object);

void add_takes(nb::module_& module);

}  // namespace viewbridge::python
