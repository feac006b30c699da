#pragma once

#include <Python.h>

#include <cstdint>

#include "python/frameworks/framework.hpp"

namespace viewbridge::python {

/// What `viewbridge.takes` asked for.
struct Convention {
  Library library;
  bool grad;
  std::uint8_t precision;  // the bytes of a real number, or 0 to leave types as they are
  PyObject* buffers;       // a list of Views to stage in, or null if nothing is ever staged
};

}  // namespace viewbridge::python
