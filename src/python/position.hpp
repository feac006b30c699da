// Where an array stands among the arguments of a call.
#pragma once

#include <viewbridge/abi.h>

#include <cstddef>
#include <string>

#include "python/errors.hpp"

namespace viewbridge::python {

struct Position {
  std::size_t index = 0;
  nb::object keyword;  // empty for a positional argument
  nb::object entry;    // the key or index in the innermost dict or list, if there is one
};

/// `argument 2 ("humidity")` or `argument fields['qv']`, for messages.
std::string name_argument(const Position& position, const vb_array* array = nullptr);

/// The interned `str` for a named argument. Recent ones are remembered.
nb::object name_of(const vb_named& named);

}  // namespace viewbridge::python
