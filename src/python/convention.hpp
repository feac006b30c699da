#pragma once

#include <Python.h>

#include "python/frameworks/framework.hpp"

namespace viewbridge::python {

/// What `viewbridge.takes` asked for.
struct Convention {
  Library library;
  bool grad;
  /// Null, the bytes of a real number, or a dict of such values by position, keyword or key.
  PyObject* precision;
  PyObject* buffers;  // a list of Views to stage in

  bool stages_by_type() const { return precision != nullptr || library == Library::jax; }
};

}  // namespace viewbridge::python
