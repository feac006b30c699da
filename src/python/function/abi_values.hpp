// Between Python's objects and the ABI's values.
#pragma once

#include <viewbridge/abi.h>

#include "array/bindings.hpp"
#include "python/errors.hpp"

namespace viewbridge::python {

/// For a number, a string, an array, an object or nothing.
nb::object to_object(const vb_argument& value);

/// What `viewbridge::to_python` gives.
nb::object export_array(vb_array array);

/// The interned `str` for a named argument. Recent ones are remembered.
nb::object name_of(const vb_named& named);

/// An object in the form that a host wants. `instance` may be null.
class Converted {
 public:
  Converted(nb::handle object, const vb_wanted& wanted, const vb_instance* instance);
  Converted(const Converted&) = delete;
  Converted& operator=(const Converted&) = delete;
  ~Converted();

  vb_argument argument;

 private:
  vb_scalar scalar_{};
  vb_text text_{};
  vb_array array_{};
  core::Kept kept_;
};

}  // namespace viewbridge::python
