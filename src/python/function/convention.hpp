#pragma once

#include <Python.h>

#include <cstddef>

#include "call/arguments.hpp"
#include "call/checks/usage.hpp"
#include "python/frameworks/framework.hpp"

namespace viewbridge::python {

/// What `viewbridge.takes` asked for.
struct Convention {
  Library library;
  bool grad;
  /// Null, the bytes of a real number, or a dict of such values by position, keyword or key.
  PyObject* precision;

  bool stages_by_type() const { return precision != nullptr || library == Library::jax; }
  bool is_by_argument() const { return precision != nullptr && PyDict_Check(precision); }
};

/// Whether only a copy is safe with what the function does: JAX and autograd take it that what
/// they hold never changes, and a tensor that PyTorch resizes writes over the gaps in its View.
bool needs_own_copy(const Convention& convention, const call::Usage& usage, const vb_array& array,
                    bool keeps_result);

/// The bytes of a real number that `dtype=` gives an array, or 0. Only a dict needs `arguments`.
/// `shift` counts the arguments before the caller's own.
long precision_for(const Convention& convention, const call::Arguments& arguments,
                   std::size_t number, std::size_t shift);
vb_dtype with_precision(vb_dtype given, long wants);

}  // namespace viewbridge::python
