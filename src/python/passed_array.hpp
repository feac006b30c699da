#pragma once

#include <viewbridge/abi.h>

#include <string>

#include "python/errors.hpp"
#include "python/position.hpp"

namespace viewbridge::python {

/// An array argument of a call that stages or checks. Other calls keep no such record.
struct PassedArray {
  const vb_array* identity;  // the caller's own description, which is only compared
  vb_array original;
  vb_array seen;  // what the function works on
  Position position;
  bool is_out;
  bool is_writable;          // by this function
  nb::object keeper;         // of `original`, since a callback may resize the host's View
  bool has_result = false;   // even if that is the argument itself
  bool is_returned = false;  // whether a result fills it
  nb::object buffer{};       // behind `seen`, if that is a copy

  std::string name() const { return name_argument(position, &original); }
};

}  // namespace viewbridge::python
